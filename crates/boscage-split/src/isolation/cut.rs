//! Drawing a rule on one feature, and putting a node's rows in order by it.

use boscage_data::{ColumnKind, Row, Rows};
use boscage_sample::Rng;
use fearless_simd::{dispatch, prelude::*};

use super::{Cut, IsolationSplitter, Node, Scratch};
use crate::{BinaryRule, RuleTables};

impl<R: Rows> IsolationSplitter<'_, R> {
    /// `None` if the feature is the same in all the node's rows.
    #[inline]
    pub(super) fn cut(
        &self,
        feature: usize,
        node: &Node,
        rng: &mut Rng,
        scratch: &mut Scratch,
    ) -> Option<Cut> {
        if self.schema.kind(feature) != ColumnKind::Categorical
            && let Some(cut) =
                dispatch!(self.level, simd => self.cut_singles(simd, feature, node, rng, scratch))
        {
            return Some(cut);
        }
        self.cut_exactly(feature, node, rng, scratch)
    }

    pub(super) fn varies(&self, feature: usize, rows: &[u32]) -> bool {
        let first = self.value(rows[0], feature);
        let mut values = rows.iter().map(|&row| self.value(row, feature));
        values.any(|value| value != first && !(value.is_nan() && first.is_nan()))
    }

    #[inline(always)]
    fn value(&self, row: u32, feature: usize) -> f64 {
        self.values.row(row as usize).value(feature)
    }

    /// The usual cut: of finite numbers that single precision tells apart.
    #[inline(always)]
    fn cut_singles<S: Simd>(
        &self,
        simd: S,
        feature: usize,
        Node { range, .. }: &Node,
        rng: &mut Rng,
        Scratch { list, tables, .. }: &mut Scratch,
    ) -> Option<Cut> {
        let found = list.read(
            simd,
            range.clone(),
            #[inline(always)]
            |row| self.value(row, feature) as f32,
        );
        let ends = [found.lowest, found.highest].map(f64::from);
        let threshold = anywhere(ends, rng) as f32;
        if !(found.lowest < threshold && threshold < found.highest) {
            return None;
        }
        let missing_right = found.has_missing && toss(rng);
        let n_left = list.divide(simd, range.clone(), threshold, missing_right);
        let missing_right = missing_right | (!found.has_missing & (2 * n_left <= range.len()));
        let rule = BinaryRule::near(feature, threshold.into(), ends, missing_right, tables);
        Some(Cut { rule, n_left })
    }

    #[inline(never)]
    fn cut_exactly(
        &self,
        feature: usize,
        Node { range, .. }: &Node,
        rng: &mut Rng,
        Scratch { list, exact, tables, .. }: &mut Scratch,
    ) -> Option<Cut> {
        let rows = list.rows(range.clone());
        if !self.varies(feature, rows) {
            return None;
        }
        exact.clear();
        exact.extend(rows.iter().map(|&row| self.value(row, feature)));
        let rule = match self.schema.levels(feature).len() {
            0 => of_numbers(feature, exact, rng, tables),
            n_levels => of_levels(feature, n_levels as u32, exact, rng, tables),
        };
        list.set(exact.iter().map(|&value| rule.goes_right(value, tables).into()));
        let n_left = dispatch!(self.level, simd => list.divide(simd, range.clone(), 0.5, false));
        Some(Cut { rule, n_left })
    }
}

/// A rule that divides numbers, which are not all the same.
fn of_numbers(
    feature: usize,
    values: &[f64],
    rng: &mut Rng,
    tables: &mut RuleTables,
) -> BinaryRule {
    let lowest =
        |values: &mut dyn Iterator<Item = &f64>| values.fold(f64::INFINITY, |a, b| b.min(a));
    let highest =
        |values: &mut dyn Iterator<Item = &f64>| values.fold(-f64::INFINITY, |a, b| b.max(a));
    let ends = [lowest(&mut values.iter()), highest(&mut values.iter())];
    if ends[0] == ends[1] {
        return BinaryRule::by_presence(feature);
    }
    let wanted = anywhere(ends.map(|end| end.clamp(f64::MIN, f64::MAX)), rng);
    let wanted = wanted.clamp(ends[0], ends[1].next_down());
    let left = values.iter().filter(|&&value| value <= wanted);
    let right = values.iter().filter(|&&value| value > wanted);
    let (n_left, n_right) = (left.clone().count(), right.clone().count());
    let has_missing = n_left + n_right < values.len();
    let missing_right = if has_missing { toss(rng) } else { n_left <= n_right };
    let neighbours = [highest(&mut { left }), lowest(&mut { right })];
    BinaryRule::near(feature, wanted, neighbours, missing_right, tables)
}

/// A rule that divides levels, which are not all the same.
fn of_levels(
    feature: usize,
    n_levels: u32,
    values: &[f64],
    rng: &mut Rng,
    tables: &mut RuleTables,
) -> BinaryRule {
    const MISSING: u32 = u32::MAX;
    let level_of = |&value: &f64| if value.is_nan() { MISSING } else { value as u32 };
    let mut levels: Vec<u32> = values.iter().map(level_of).collect();
    levels.sort_unstable();
    levels.dedup();
    loop {
        // Fair coins would halve many levels every time, and so make every row's path short.
        let (coins, share) = (Rng::new(rng.bits()), rng.unit());
        let goes_right = |level: u32| coins.child(level.into()).unit() < share;
        let n_right = values.iter().filter(|value| goes_right(level_of(value))).count();
        if n_right == 0 || n_right == values.len() {
            continue;
        }
        let missing_right = match levels.last() {
            Some(&MISSING) => goes_right(MISSING),
            // Among ids, a new level is nothing unusual, so it goes as some row does.
            _ if 2 * levels.len() > values.len() => rng.below(values.len()) < n_right,
            _ => 2 * n_right <= values.len(),
        };
        levels.retain(|&level| goes_right(level) != missing_right);
        return BinaryRule::by_levels(feature, n_levels, levels, missing_right, tables);
    }
}

#[inline(always)]
fn anywhere([low, high]: [f64; 2], rng: &mut Rng) -> f64 {
    let share = rng.unit();
    low * (1.0 - share) + high * share
}

#[inline(always)]
fn toss(rng: &mut Rng) -> bool {
    rng.bits() & 1 == 1
}
