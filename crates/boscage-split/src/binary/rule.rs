//! The eight-byte rule of the built-in trees.

mod binary_test;
pub mod layout;
mod level_test;

use boscage_data::{ColumnKind, Row, Schema};
use serde::{Deserialize, Serialize};

pub use self::binary_test::BinaryTest;
use self::layout::{
    DOUBLE, KIND_SHIFT, LISTED, MASK, MISSING_RIGHT, ORDERED, SHUFFLED, SINGLE, shuffled_key,
};
pub use self::level_test::LevelTest;
use crate::Rule;

/// A test of one feature, with a side for missing values. Branch 0 is left and 1 is right.
///
/// Prediction is bound by the memory that nodes take, so the usual tests fit in 32 bits and the
/// rest point into the tree's [`RuleTables`]; see [`layout`]. A [`FindRule`](crate::FindRule) makes
/// one by returning a [`BinaryTest`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
#[repr(C)]
pub struct BinaryRule {
    tag: u32,
    payload: u32,
}

/// A rule in a file: the tag with its flags moved low, so that it is a short number, and the payload.
#[derive(Serialize, Deserialize)]
struct Stored(u32, [u8; 4]);

impl From<BinaryRule> for Stored {
    fn from(rule: BinaryRule) -> Self {
        Self(rule.tag.rotate_left(4), rule.payload.to_le_bytes())
    }
}

impl From<Stored> for BinaryRule {
    fn from(Stored(tag, payload): Stored) -> Self {
        Self { tag: tag.rotate_right(4), payload: u32::from_le_bytes(payload) }
    }
}

/// What the [`BinaryRule`]s of one tree share.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RuleTables {
    /// The seed of the tree's shuffled orders of levels.
    pub(crate) salt: u32,
    thresholds: Vec<f64>,
    /// For some features, the place of each level in the tree's order.
    orders: Vec<Vec<u16>>,
    /// Sorted lists of levels.
    lists: Vec<Vec<u32>>,
}

impl BinaryRule {
    /// The most levels that [`by_mask`](Self::by_mask) takes.
    pub(crate) const MASK_LEVELS: u32 = u32::BITS;

    #[inline]
    fn new(kind: u32, feature: usize, missing_right: bool, payload: u32) -> Self {
        let missing = if missing_right { MISSING_RIGHT } else { 0 };
        Self { tag: kind << KIND_SHIFT | missing | feature as u32, payload }
    }

    /// Sends `low` left and `high` right, with the threshold half way between them.
    #[inline]
    pub fn between(
        feature: usize,
        [low, high]: [f64; 2],
        missing_right: bool,
        tables: &mut RuleTables,
    ) -> Self {
        Self::near(feature, low / 2.0 + high / 2.0, [low, high], missing_right, tables)
    }

    /// Sends `low` left and `high` right, with the threshold at `wanted` or as near as is cheap.
    #[inline]
    pub fn near(
        feature: usize,
        wanted: f64,
        [low, high]: [f64; 2],
        missing_right: bool,
        tables: &mut RuleTables,
    ) -> Self {
        let single = wanted as f32;
        if (low as f32) < single && single < high as f32 {
            return Self::new(SINGLE, feature, missing_right, single.to_bits());
        }
        // Next to infinity, every finite value goes with the finite one.
        let otherwise = if high == f64::INFINITY { f64::MAX } else { low };
        let threshold = if low <= wanted && wanted < high { wanted } else { otherwise };
        Self::by_table(feature, threshold, missing_right, tables)
    }

    #[inline]
    pub(crate) fn by_table(
        feature: usize,
        threshold: f64,
        missing_right: bool,
        tables: &mut RuleTables,
    ) -> Self {
        tables.thresholds.push(threshold);
        Self::new(DOUBLE, feature, missing_right, tables.thresholds.len() as u32 - 1)
    }

    /// Makes a rule [by table](Self::by_table) do as the one [`between`](Self::between) two numbers does.
    #[inline]
    pub(crate) fn move_between(self, gap: [f64; 2], tables: &mut RuleTables) {
        let len = tables.thresholds.len();
        let threshold = Self::between(0, gap, false, tables).threshold(tables);
        tables.thresholds.truncate(len);
        tables.thresholds[self.payload as usize] = threshold.unwrap_or(f64::NAN);
    }

    /// Sends every number left, and missing values right.
    pub fn by_presence(feature: usize) -> Self {
        Self::new(SINGLE, feature, true, f32::INFINITY.to_bits())
    }

    /// Sends `levels`, which are sorted, the other way from missing values and all other levels.
    pub fn by_levels(
        feature: usize,
        n_levels: u32,
        levels: Vec<u32>,
        missing_right: bool,
        tables: &mut RuleTables,
    ) -> Self {
        if n_levels <= Self::MASK_LEVELS {
            let mask = levels.iter().fold(0, |mask, level| mask | 1 << level);
            return Self::by_mask(feature, if missing_right { !mask } else { mask }, missing_right);
        }
        tables.lists.push(levels);
        Self::new(LISTED, feature, missing_right, tables.lists.len() as u32 - 1)
    }

    pub(crate) fn by_mask(feature: usize, right_levels: u32, missing_right: bool) -> Self {
        Self::new(MASK, feature, missing_right, right_levels)
    }

    pub(crate) fn by_shuffle(feature: usize, last_left: u32, missing_right: bool) -> Self {
        Self::new(SHUFFLED, feature, missing_right, last_left)
    }

    pub(crate) fn by_order(
        feature: usize,
        order: u16,
        last_left: u16,
        missing_right: bool,
    ) -> Self {
        Self::new(ORDERED, feature, missing_right, u32::from(order) << 16 | u32::from(last_left))
    }

    /// The feature that is tested.
    #[inline]
    pub fn feature(&self) -> usize {
        (self.tag % MISSING_RIGHT) as usize
    }

    /// Whether missing values go right.
    #[inline]
    pub fn missing_right(&self) -> bool {
        self.tag & MISSING_RIGHT != 0
    }

    /// The highest number that goes left; `None` if the feature is categorical.
    pub fn threshold(&self, tables: &RuleTables) -> Option<f64> {
        match self.kind() {
            SINGLE => Some(last_that_rounds_to(f32::from_bits(self.payload))),
            DOUBLE => Some(tables.thresholds[self.payload as usize]),
            _ => None,
        }
    }

    /// Whether a value of the feature goes right: a number, a level's position, or NaN.
    #[inline]
    pub fn goes_right(&self, value: f64, tables: &RuleTables) -> bool {
        if self.kind() != SINGLE || value.is_nan() {
            return self.goes_right_otherwise(value, tables);
        }
        value as f32 > f32::from_bits(self.payload)
    }

    #[inline]
    fn kind(&self) -> u32 {
        self.tag >> KIND_SHIFT
    }

    #[inline(never)]
    fn goes_right_otherwise(&self, value: f64, tables: &RuleTables) -> bool {
        let (level, payload) = (value as u32, self.payload as usize);
        match self.kind() {
            _ if value.is_nan() => self.missing_right(),
            MASK => self.payload.wrapping_shr(level) & 1 == 1,
            DOUBLE => value > tables.thresholds[payload],
            SHUFFLED => shuffled_key(tables.salt, self.feature(), level) > self.payload,
            ORDERED => tables.orders[payload >> 16]
                .get(level as usize)
                .map_or(self.missing_right(), |&place| place > payload as u16),
            _ => tables.lists[payload].binary_search(&level).is_ok() != self.missing_right(),
        }
    }

    fn describe_levels(&self, right: bool, schema: &Schema, tables: &RuleTables) -> String {
        const SHOWN: usize = 8;
        let levels = schema.levels(self.feature()).iter().zip(0u32..);
        let (here, there): (Vec<_>, Vec<_>) =
            levels.partition(|&(_, level)| self.goes_right(level.into(), tables) == right);
        let is_negated = here.len() > SHOWN && there.len() < here.len();
        let (verb, listed) = if is_negated { ("not in", there) } else { ("in", here) };
        let mut shown: Vec<_> =
            listed.iter().take(SHOWN).map(|(text, _)| text.to_string()).collect();
        if listed.len() > SHOWN {
            shown.push(format!("and {} more", listed.len() - SHOWN));
        }
        format!("{verb} {{{}}}", shown.join(", "))
    }
}

impl Rule for BinaryRule {
    type Tables = RuleTables;

    #[inline(always)]
    fn branch(&self, row: &impl Row, tables: &RuleTables) -> usize {
        self.goes_right(row.value(self.feature()), tables).into()
    }

    fn features(&self) -> impl Iterator<Item = usize> {
        std::iter::once(self.feature())
    }

    /// A threshold that single precision can stand for moves from the table into its rule.
    fn simplify<'r>(rules: impl Iterator<Item = &'r mut Self>, tables: &mut RuleTables) {
        let thresholds = std::mem::take(&mut tables.thresholds);
        if thresholds.is_empty() {
            return;
        }
        for rule in rules.filter(|rule| rule.kind() == DOUBLE) {
            let (feature, missing_right) = (rule.feature(), rule.missing_right());
            let threshold = thresholds[rule.payload as usize];
            let single = threshold as f32;
            *rule = match single.is_finite() && last_that_rounds_to(single) == threshold {
                true => Self::new(SINGLE, feature, missing_right, single.to_bits()),
                false => Self::by_table(feature, threshold, missing_right, tables),
            };
        }
    }

    fn describe(&self, branch: usize, schema: &Schema, tables: &RuleTables) -> String {
        let (name, right) = (schema.name(self.feature()), branch == 1);
        if let Some((column, word)) = schema.word(self.feature()) {
            return format!(
                "{} {} {word}",
                schema.name(column),
                if right { "has" } else { "lacks" }
            );
        }
        let sign = if right { ">" } else { "<=" };
        let words =
            self.threshold(tables).and_then(|at| schema.spell_threshold(self.feature(), at));
        let test = match self.kind() {
            _ if *self == Self::by_presence(self.feature()) => {
                return format!("{name} is {}", if right { "missing" } else { "present" });
            }
            SINGLE | DOUBLE if let Some(words) = words => format!("{sign} {words}"),
            SINGLE if schema.kind(self.feature()) == ColumnKind::Boolean => format!("is {right}"),
            SINGLE => format!("{sign} {}", f32::from_bits(self.payload)),
            DOUBLE => format!("{sign} {:?}", tables.thresholds[self.payload as usize]),
            _ => self.describe_levels(right, schema, tables),
        };
        format!("{name} {test}{}", if self.missing_right() == right { " or missing" } else { "" })
    }

    fn is_sound(&self, schema: &Schema, tables: &RuleTables) -> bool {
        let payload = self.payload as usize;
        let is_categorical = schema.kind(self.feature()) == ColumnKind::Categorical;
        let is_ranked = !is_categorical || schema.meaning(self.feature()).ordered;
        self.feature() < schema.n_features()
            && match self.kind() {
                SINGLE => is_ranked,
                DOUBLE => is_ranked && payload < tables.thresholds.len(),
                MASK | SHUFFLED => is_categorical,
                ORDERED => is_categorical && payload >> 16 < tables.orders.len(),
                LISTED => is_categorical && payload < tables.lists.len(),
                _ => false,
            }
    }
}

impl RuleTables {
    /// Keeps an order of levels, and returns its number.
    pub(crate) fn push_order(&mut self, places: Vec<u16>) -> u16 {
        self.orders.push(places);
        (self.orders.len() - 1) as u16
    }
}

/// The highest `f64` that rounds to `single`.
fn last_that_rounds_to(single: f32) -> f64 {
    let half_way = f64::from(single) / 2.0 + f64::from(single.next_up()) / 2.0;
    if half_way as f32 == single { half_way } else { half_way.next_down() }
}
