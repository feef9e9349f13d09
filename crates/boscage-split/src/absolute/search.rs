//! The search of one node for the split of least absolute error.

use boscage_data::CodedColumn;
use boscage_sample::Rng;

use super::deviations::Deviations;
use crate::{
    BinaryRule, CategorySplits, Growth, Monotone, NodeView, RuleTables, SplitOptions, Thresholds,
};

/// A split of an [`AbsoluteErrorSplitter`](super::AbsoluteErrorSplitter) that has been chosen.
#[derive(Clone, Debug)]
pub struct Cut {
    pub(super) feature: usize,
    test: Test,
    missing_right: bool,
    /// The children's medians of the last output.
    pub(super) medians: [f64; 2],
}

#[derive(Clone, Debug)]
enum Test {
    Presence,
    /// A threshold, and the values on either side of it.
    Threshold(f64, [f64; 2]),
    /// The levels that go the other way from missing values.
    Levels(Vec<u32>),
}

impl Cut {
    pub(super) fn into_rule(self, column: &CodedColumn, tables: &mut RuleTables) -> BinaryRule {
        let Self { feature, missing_right, .. } = self;
        match self.test {
            Test::Presence => BinaryRule::by_presence(feature),
            Test::Threshold(at, gap) => BinaryRule::near(feature, at, gap, missing_right, tables),
            Test::Levels(levels) => {
                BinaryRule::by_levels(feature, column.n_levels(), levels, missing_right, tables)
            }
        }
    }
}

/// A row of the node in one feature's order.
#[derive(Clone, Copy)]
struct Entry {
    code: u32,
    place: usize,
    weight: f64,
}

/// The two sides of one way to cut some entries.
#[derive(Clone, Copy, Default)]
struct Sides {
    loss: f64,
    medians: [f64; 2],
}

pub(super) struct Search<'a> {
    node: NodeView<'a>,
    growth: Growth<'a>,
    options: &'a SplitOptions,
    targets: &'a [Vec<f64>],
    outputs: Vec<Deviations>,
    /// The node's loss if it is not split.
    loss: f64,
    best: Option<(f64, Cut)>,
    entries: Vec<Entry>,
    cuts: Vec<Sides>,
}

impl<'a> Search<'a> {
    /// A loss must be lower by this share of the node's to win, so that rounding settles no tie.
    const ROUNDING: f64 = 1e-12;
    /// A median of fewer rows than this mostly ranks noise.
    const ROWS_FOR_A_MEDIAN: usize = 50;

    pub(super) fn new(
        node: NodeView<'a>,
        growth: Growth<'a>,
        targets: &'a [Vec<f64>],
        options: &'a SplitOptions,
    ) -> Self {
        let outputs = targets.iter().map(|values| Deviations::new(&node, values)).collect();
        Self {
            node,
            growth,
            options,
            targets,
            outputs,
            loss: super::loss(&node, targets),
            best: None,
            entries: Vec::new(),
            cuts: Vec::new(),
        }
    }

    /// The best cut so far, with the fall in the sum of all outputs' losses.
    pub(super) fn finish(self) -> Option<(f64, Cut)> {
        self.best.map(|(loss, cut)| ((self.loss - loss).max(0.0), cut))
    }

    /// Tries a feature, and says whether it varies in the node.
    pub(super) fn try_feature(&mut self, feature: usize, rng: &mut Rng) -> bool {
        let column = &self.node.data().columns()[feature];
        let entry = |(place, (row, weight))| Entry { code: column.code(row), place, weight };
        let mut entries = std::mem::take(&mut self.entries);
        entries.clear();
        entries.extend(self.node.weighted_rows().enumerate().map(entry));
        entries.sort_unstable_by_key(|entry| u64::from(entry.code) << 32 | entry.place as u64);
        let varies = entries[0].code != entries[entries.len() - 1].code;
        if varies {
            self.try_sorted(feature, &mut entries, rng);
        }
        self.entries = entries;
        varies
    }

    fn try_sorted(&mut self, feature: usize, entries: &mut [Entry], rng: &mut Rng) {
        let column = &self.node.data().columns()[feature];
        let n_missing = entries.partition_point(|entry| entry.code == 0);
        let present = &mut entries[n_missing..];
        if column.is_categorical() {
            self.order_levels(present, rng);
        }
        let drawn =
            (self.options.thresholds == Thresholds::Random).then(|| draw(column, present, rng));
        if n_missing > 0 {
            self.try_cuts(feature, entries, n_missing, drawn);
            entries.rotate_left(n_missing);
        }
        self.try_cuts(feature, entries, 0, drawn);
    }

    /// Puts the levels of a category in the order of their medians, or else in a random one.
    fn order_levels(&self, present: &mut [Entry], rng: &mut Rng) {
        let levels = present.chunk_by(|a, b| a.code == b.code);
        let by_median = match self.options.categories {
            CategorySplits::EachNode | CategorySplits::ByTarget => true,
            CategorySplits::Mixed => {
                present.len() >= Self::ROWS_FOR_A_MEDIAN * levels.clone().count()
            }
            CategorySplits::Shuffled => false,
        };
        let values = &self.targets[rng.below(self.targets.len())];
        let mut key = |level: &[Entry]| {
            let rows: Vec<u32> = level.iter().map(|entry| self.node.rows()[entry.place]).collect();
            if by_median {
                NodeView::new(self.node.data(), self.growth, &rows).median(values)
            } else {
                rng.unit()
            }
        };
        let mut levels: Vec<_> = levels.map(|level| (key(level), level)).collect();
        levels.sort_by(|a, b| a.0.total_cmp(&b.0));
        let ordered: Vec<Entry> = levels.iter().flat_map(|(_, level)| *level).copied().collect();
        present.copy_from_slice(&ordered);
    }

    /// Tries to send left the first so many `entries`, of which `n_skipped` missing values lead.
    fn try_cuts(
        &mut self,
        feature: usize,
        entries: &[Entry],
        n_skipped: usize,
        drawn: Option<Drawn>,
    ) {
        let n_rows = entries.len();
        let is_cut = |n_left: usize| {
            (n_skipped + 1..n_rows).contains(&n_left)
                && entries[n_left - 1].code != entries[n_left].code
                && drawn.is_none_or(|drawn| {
                    drawn.n_left == n_left - n_skipped || entries[n_left].code == 0
                })
        };
        let cuts = &mut self.cuts;
        cuts.clear();
        cuts.resize(n_rows, Sides::default());
        for output in &mut self.outputs {
            let places = entries.iter().map(|entry| entry.place);
            let mut n_left = n_rows;
            output.sweep(places.clone().skip(1).rev(), |left| {
                n_left -= 1;
                cuts[n_left].loss += left.loss;
                cuts[n_left].medians[0] = left.median;
            });
            output.sweep(places.take(n_rows - 1), |right| {
                cuts[n_left].loss += right.loss;
                cuts[n_left].medians[1] = right.median;
                n_left += 1;
            });
        }
        let cuts = &self.cuts;
        let (limits, weight) = (self.node.limits(), self.node.weight());
        let mut to_beat = self.best.as_ref().map_or(f64::INFINITY, |(loss, _)| *loss);
        let (mut left_weight, mut best) = (0.0, None);
        for (n_left, sides) in cuts.iter().enumerate() {
            if sides.loss < to_beat - Self::ROUNDING * self.loss
                && is_cut(n_left)
                && limits.allow(n_left, left_weight)
                && limits.allow(n_rows - n_left, (weight - left_weight).max(0.0))
                && self.is_monotone(feature, sides.medians)
            {
                (to_beat, best) = (sides.loss, Some((n_left, left_weight)));
            }
            left_weight += entries[n_left].weight;
        }
        let Some((n_left, left_weight)) = best else { return };
        let (left, right) = entries.split_at(n_left);
        let missing_right =
            n_skipped == 0 && (entries[n_rows - 1].code == 0 || 2.0 * left_weight < weight);
        let column = &self.node.data().columns()[feature];
        let test = if column.is_categorical() {
            let others = if missing_right { left } else { right }.chunk_by(|a, b| a.code == b.code);
            let mut levels: Vec<u32> = others.map(|level| level[0].code - 1).collect();
            levels.sort_unstable();
            Test::Levels(levels)
        } else if right[0].code == 0 {
            Test::Presence
        } else {
            let [low, high] = [left[n_left - 1], right[0]].map(|entry| column.value(entry.code));
            Test::Threshold(drawn.map_or(low.midpoint(high), |drawn| drawn.threshold), [low, high])
        };
        self.best =
            Some((to_beat, Cut { feature, test, missing_right, medians: cuts[n_left].medians }));
    }

    fn is_monotone(&self, feature: usize, [left, right]: [f64; 2]) -> bool {
        let is_within = |median: f64| self.node.bounds().clamp(median) == median;
        match super::direction(self.options, feature) {
            Monotone::Free => true,
            Monotone::Rising => left <= right && is_within(left) && is_within(right),
            Monotone::Falling => left >= right && is_within(left) && is_within(right),
        }
    }
}

/// A threshold drawn at random, and how many of the rows that are present lie left of it.
#[derive(Clone, Copy)]
struct Drawn {
    threshold: f64,
    n_left: usize,
}

fn draw(column: &CodedColumn, present: &[Entry], rng: &mut Rng) -> Drawn {
    let is_gap = |&n_left: &usize| present[n_left - 1].code != present[n_left].code;
    let gaps: Vec<usize> = (1..present.len()).filter(is_gap).collect();
    let [low, high] = [0, present.len() - 1].map(|at| column.value(present[at].code));
    let threshold = low + rng.unit() * (high - low);
    let n_left = if column.is_categorical() || !(low..high).contains(&threshold) {
        gaps.get(rng.below(gaps.len())).copied().unwrap_or(0)
    } else {
        present.partition_point(|entry| column.value(entry.code) <= threshold)
    };
    Drawn { threshold, n_left }
}
