//! Each tree's order of the levels of each category, which makes every split a threshold on a key.
//!
//! A *key* is what the search compares: 0 for a missing value, the code itself for a number, and
//! for a level its place in the tree's order, from 1.

use boscage_data::{CodedColumn, Dataset, Target};
use boscage_sample::{Bag, Rng};
use fearless_simd::{Level, dispatch};

use super::layout::shuffled_key;
use super::{BinaryRule, CategorySplits, RuleTables};

/// Above every key of a value that is present. Keys fit an `i32`, which AVX2 compares faster.
pub(super) const ALL_PRESENT: u32 = i32::MAX as u32 - 1;

/// The key of a missing value that is to go right.
pub(super) const MISSING_LAST: u32 = i32::MAX as u32;

/// How the codes of one feature become keys.
#[derive(Clone, Copy, Debug)]
pub(super) enum Keys<'a> {
    /// They are keys already.
    Codes,
    /// By a table with an entry for each code.
    Table(&'a [u32]),
    /// By [`shuffled_key`], which costs nothing for each level that the tree never meets.
    Shuffled { salt: u32, feature: usize },
}

impl Keys<'_> {
    #[inline]
    pub(super) fn of(self, code: u32) -> u32 {
        match self {
            Self::Codes => code,
            Self::Table(keys) => keys[code as usize],
            Self::Shuffled { .. } if code == 0 => 0,
            Self::Shuffled { salt, feature } => shuffled_key(salt, feature, code - 1),
        }
    }

    /// Turns codes into keys. Each arm is a loop of its own, so that it can be vectorised.
    #[inline(always)]
    pub(super) fn replace(self, level: Level, codes: &mut [u32]) {
        match self {
            Self::Codes => {}
            Self::Table(_) => codes.iter_mut().for_each(|code| *code = self.of(*code)),
            Self::Shuffled { .. } => {
                dispatch!(level, _ => codes.iter_mut().for_each(|code| *code = self.of(*code)))
            }
        }
    }
}

/// Whether a feature's keys may differ from its codes. Two levels divide only one way.
pub(super) fn needs_an_order(column: &CodedColumn) -> bool {
    column.is_categorical() && column.n_levels() > 2
}

#[derive(Clone, Copy, Debug)]
enum Order {
    Codes,
    Table { start: usize, end: usize, saved_as: Option<u16> },
    Shuffled,
}

/// One tree's orders, and the tables that its rules need.
#[derive(Debug, Default)]
pub(super) struct Orders {
    /// One for each feature, or none if no feature needs one.
    orders: Vec<Order>,
    keys: Vec<u32>,
    pub(super) tables: RuleTables,
    /// The rules whose thresholds are still to be found, each with the codes on either side.
    for_later: Vec<(BinaryRule, [u32; 2])>,
}

impl Orders {
    /// Up to here, a shuffle is a table: keys then lie close together, so that none share a bin.
    const FEW_LEVELS: u32 = 64;
    /// A mean of fewer rows than this mostly ranks noise.
    const ROWS_FOR_A_MEAN: usize = 50;
    /// A rule has 16 bits for a place in a table, and 16 for the table.
    const MAX_PLACES: u32 = u16::MAX as u32;

    /// Orders the levels of the `categorical` features for a new tree. `target` is asked for only
    /// if some are sorted by their mean.
    pub(super) fn draw<'t>(
        &mut self,
        data: &Dataset,
        target: impl Fn() -> &'t Target,
        categorical: &[usize],
        method: CategorySplits,
        bag: &Bag,
        rng: &mut Rng,
    ) {
        self.tables = RuleTables::default();
        self.for_later.clear();
        self.orders.clear();
        self.keys.clear();
        if categorical.is_empty() || method == CategorySplits::EachNode {
            return;
        }
        self.tables.salt = rng.bits() as u32;
        self.orders.resize(data.n_features(), Order::Codes);

        let mut n_large_tables = 0;
        for &feature in categorical.iter().filter(|&&at| needs_an_order(&data.columns()[at])) {
            let column = &data.columns()[feature];
            let n_levels = column.n_levels();
            let is_worth_sorting =
                n_levels > 4 && data.n_rows() >= Self::ROWS_FOR_A_MEAN * n_levels as usize;
            let by_target = match method {
                CategorySplits::Mixed => is_worth_sorting && rng.below(2) == 0,
                method => method == CategorySplits::ByTarget,
            };
            let is_large = n_levels > BinaryRule::MASK_LEVELS;
            let fits =
                !is_large || (n_levels <= Self::MAX_PLACES && n_large_tables < Self::MAX_PLACES);
            let start = self.keys.len();
            if fits && by_target {
                self.keys.extend(keys_by_mean(column, target(), bag, rng));
            } else if fits && n_levels <= Self::FEW_LEVELS {
                self.keys.extend(0..=n_levels);
                rng.shuffle(&mut self.keys[start + 1..]);
            } else {
                self.orders[feature] = Order::Shuffled;
                continue;
            }
            n_large_tables += u32::from(is_large);
            self.orders[feature] = Order::Table { start, end: self.keys.len(), saved_as: None };
        }
    }

    #[inline]
    pub(super) fn keys(&self, feature: usize) -> Keys<'_> {
        match self.orders.get(feature) {
            None | Some(Order::Codes) => Keys::Codes,
            Some(&Order::Table { start, end, .. }) => Keys::Table(&self.keys[start..end]),
            Some(Order::Shuffled) => Keys::Shuffled { salt: self.tables.salt, feature },
        }
    }

    /// The rule between two codes of a number. Their values are read at the tree's [end](Self::finish),
    /// when those of all its rules can be waited for at once.
    #[inline]
    pub(super) fn rule_for_later(
        &mut self,
        feature: usize,
        codes: [u32; 2],
        missing_right: bool,
    ) -> BinaryRule {
        let rule = BinaryRule::by_table(feature, f64::NAN, missing_right, &mut self.tables);
        self.for_later.push((rule, codes));
        rule
    }

    /// Hands over the tree's tables.
    pub(super) fn finish(&mut self, data: &Dataset) -> RuleTables {
        let gap = |(rule, codes): &(BinaryRule, [u32; 2])| {
            codes.map(|code| data.columns()[rule.feature()].value(code))
        };
        let gaps = Vec::from_iter(self.for_later.iter().map(gap));
        for ((rule, _), gap) in self.for_later.drain(..).zip(gaps) {
            rule.move_between(gap, &mut self.tables);
        }
        std::mem::take(&mut self.tables)
    }

    /// The rule that sends left the levels whose keys are at most `last_left`.
    pub(super) fn rule(
        &mut self,
        feature: usize,
        n_levels: u32,
        last_left: u32,
        missing_right: bool,
    ) -> BinaryRule {
        if n_levels <= BinaryRule::MASK_LEVELS {
            let keys = self.keys(feature);
            let mask = (0..n_levels)
                .fold(0, |mask, level| mask | u32::from(keys.of(level + 1) > last_left) << level);
            return BinaryRule::by_mask(feature, mask, missing_right);
        }
        let Order::Table { start, end, saved_as } = &mut self.orders[feature] else {
            return BinaryRule::by_shuffle(feature, last_left, missing_right);
        };
        let places = || self.keys[*start + 1..*end].iter().map(|&key| key as u16).collect();
        let order = *saved_as.get_or_insert_with(|| self.tables.push_order(places()));
        BinaryRule::by_order(feature, order, last_left.min(n_levels) as u16, missing_right)
    }
}

/// For each code, its key when the levels are sorted by the smoothed mean target of a bag.
fn keys_by_mean(column: &CodedColumn, target: &Target, bag: &Bag, rng: &mut Rng) -> Vec<u32> {
    /// Each level's mean is pulled toward the overall mean by this many rows' weight.
    const SMOOTHING: f64 = 10.0;
    /// More rows for each level would not change the order enough to pay for reading them.
    const ROWS_PER_LEVEL: usize = 256;
    let (n_rows, n_codes) = (bag.counts().len(), column.n_levels() as usize + 1);
    let (output, class_scores) = (rng.below(target.n_outputs()), rng.child(0));
    let score = |row: usize| match target {
        Target::Classes(outputs) => class_scores.child(outputs[output].classes[row].into()).unit(),
        Target::Values(outputs) => outputs[output][row],
    };
    let first = bag.rows().next().unwrap_or(0) as usize;
    let (origin, mut n_in_bag, mut sums) = (score(first), 0, vec![(0.0, 0.0); n_codes]);
    for row in (first..n_rows).step_by(n_rows.div_ceil(ROWS_PER_LEVEL * n_codes)) {
        let (level_weight, sum) = &mut sums[column.code(row) as usize];
        // A row that is out of bag has weight 0, so its target adds nothing.
        *level_weight += bag.weight(row);
        *sum += bag.weight(row) * (score(row) - origin);
        n_in_bag += u32::from(bag.counts()[row] > 0);
    }
    let (weight, sum) =
        sums.iter().fold((0.0, 0.0), |all, level| (all.0 + level.0, all.1 + level.1));
    let (mean, prior) = (sum / weight, SMOOTHING * weight / f64::from(n_in_bag));
    let excess: Vec<f64> =
        sums.iter().map(|(weight, sum)| (sum - weight * mean) / (weight + prior)).collect();
    let mut codes: Vec<usize> = (1..n_codes).collect();
    codes.sort_by(|&a, &b| excess[a].total_cmp(&excess[b]));
    let mut keys = vec![0; n_codes];
    codes.into_iter().zip(1..).for_each(|(code, key)| keys[code] = key);
    keys
}
