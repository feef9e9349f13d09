//! Giving the values of one feature their branches.

use boscage_data::CodedColumn;
use smallvec::SmallVec;

use super::MultiwayRule;
use super::cells::{Cell, Size, by_code};
use super::mdl::Mdl;
use crate::{LeafLimits, Sums};

/// A [`MultiwayRule`] on codes.
#[derive(Clone, Debug, Default)]
pub(super) struct Partition {
    by_level: bool,
    /// The levels that have a branch, or the last code of each interval but the final one.
    codes: Vec<u32>,
    /// The branch of missing values.
    missing: usize,
}

impl Partition {
    /// Gives each level a branch. Those too small for a leaf go with the missing values; if even
    /// together they are too small, so does the lightest of the rest.
    pub(super) fn set_levels(&mut self, cells: &[Cell], limits: LeafLimits) {
        self.by_level = true;
        self.codes.clear();
        let (mut others, mut lightest) = (Size::default(), (0, f64::INFINITY));
        for level in by_code(cells) {
            let (code, size) = (level[0].code, Size::of(level));
            if code == 0 || !size.meets(limits) {
                others += size;
                continue;
            }
            if size.weight < lightest.1 {
                lightest = (self.codes.len(), size.weight);
            }
            self.codes.push(code);
        }
        if others.n_rows > 0 && !others.meets(limits) && !self.codes.is_empty() {
            self.codes.remove(lightest.0);
        }
        self.missing = self.codes.len();
    }

    /// Gives each interval a branch. Missing values too few for a leaf join the heaviest.
    pub(super) fn set_intervals(
        &mut self,
        cells: &[Cell],
        n_classes: usize,
        limits: LeafLimits,
        mdl: &mut Mdl,
    ) {
        let (missing, present) = cells.split_at(cells.partition_point(|cell| cell.code == 0));
        self.by_level = false;
        mdl.cut(present, n_classes, limits, &mut self.codes);
        self.missing = self.codes.len() + 1;
        let stands_alone = |cells| Size::of(cells).meets(limits);
        if !(missing.is_empty() || stands_alone(missing) && stands_alone(present)) {
            let intervals = present.chunk_by(|a, b| self.branch(a.code) == self.branch(b.code));
            let weights = intervals.map(|cells| Size::of(cells).weight).enumerate();
            self.missing = weights.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(at, _)| at);
        }
    }

    pub(super) fn n_branches(&self) -> usize {
        self.codes.len().max(self.missing) + 1
    }

    #[inline]
    pub(super) fn branch(&self, code: u32) -> usize {
        let at = self.codes.partition_point(|&listed| listed < code);
        let is_listed = if self.by_level { self.codes.get(at) == Some(&code) } else { code != 0 };
        if is_listed { at } else { self.missing }
    }

    /// The branches that have rows, written to `buffer`.
    pub(super) fn children<'a>(
        &self,
        cells: &[Cell],
        n_classes: usize,
        buffer: &'a mut Vec<f64>,
    ) -> SmallVec<[Sums<'a>; 8]> {
        buffer.clear();
        buffer.resize(self.n_branches() * n_classes, 0.0);
        for value in by_code(cells) {
            let sums = &mut buffer[self.branch(value[0].code) * n_classes..];
            value.iter().for_each(|cell| sums[cell.class as usize] += cell.size.weight);
        }
        let children =
            buffer.chunks(n_classes).map(|sums| Sums { weight: sums.iter().sum(), sums });
        children.filter(|child| child.weight > 0.0).collect()
    }

    /// The same partition on values. `cells` are those that it was set from.
    pub(super) fn rule(
        &self,
        feature: usize,
        column: &CodedColumn,
        cells: &[Cell],
    ) -> MultiwayRule {
        let (feature, codes) = (feature as u32, self.codes.iter().copied());
        if self.by_level {
            let levels = codes.map(|code| column.value(code) as u32).collect();
            return MultiwayRule::Levels { feature, levels };
        }
        let threshold = |code| {
            let next = cells[cells.partition_point(|cell| cell.code <= code)].code;
            between(column.value(code), column.value(next))
        };
        let thresholds = codes.map(threshold).collect();
        MultiwayRule::Intervals { feature, thresholds, missing: self.missing as u32 }
    }
}

/// A number from `low` up to, but not including, `high`: their middle, rounded to read well.
fn between(low: f64, high: f64) -> f64 {
    let middle = low / 2.0 + high / 2.0;
    let rounded = format!("{middle:.6e}").parse().unwrap_or(middle);
    [rounded, middle].into_iter().find(|&cut| low < cut && cut < high).unwrap_or(low)
}
