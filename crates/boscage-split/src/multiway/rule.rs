//! The rule of an ID3 tree.

use boscage_data::{ColumnKind, Row, Schema, spell_time};
use serde::{Deserialize, Serialize};

use crate::Rule;

/// A test of one feature, with any number of branches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum MultiwayRule {
    /// A branch for each listed level of a category or a boolean, and a last one for missing values
    /// and all other levels.
    Levels {
        /// The feature that is tested.
        feature: u32,
        /// Positions among the schema's levels, rising; for a boolean, 0 is false and 1 is true.
        levels: Box<[u32]>,
    },
    /// A branch for each interval of a number.
    Intervals {
        /// The feature that is tested.
        feature: u32,
        /// The highest value of each interval but the last, rising.
        thresholds: Box<[f64]>,
        /// The branch of missing values: one more after the intervals, unless the node had some
        /// that were too few for a leaf.
        missing: u32,
    },
}

impl MultiwayRule {
    /// The feature that is tested.
    #[inline]
    pub fn feature(&self) -> usize {
        let (Self::Levels { feature, .. } | Self::Intervals { feature, .. }) = self;
        *feature as usize
    }

    /// The branch that a value of the feature takes: a number, a level's position, or NaN.
    #[inline]
    pub fn branch_of(&self, value: f64) -> usize {
        match self {
            Self::Levels { levels, .. } if value.is_nan() => levels.len(),
            Self::Levels { levels, .. } => {
                levels.binary_search(&(value as u32)).unwrap_or(levels.len())
            }
            Self::Intervals { missing, .. } if value.is_nan() => *missing as usize,
            Self::Intervals { thresholds, .. } => thresholds.partition_point(|&high| high < value),
        }
    }
}

impl Rule for MultiwayRule {
    type Tables = ();

    #[inline]
    fn n_branches(&self) -> usize {
        match self {
            Self::Levels { levels, .. } => levels.len() + 1,
            Self::Intervals { thresholds, missing, .. } => {
                thresholds.len().max(*missing as usize) + 1
            }
        }
    }

    #[inline]
    fn branch(&self, row: &impl Row, (): &()) -> usize {
        self.branch_of(row.value(self.feature()))
    }

    fn features(&self) -> impl Iterator<Item = usize> {
        std::iter::once(self.feature())
    }

    fn describe(&self, branch: usize, schema: &Schema, (): &()) -> String {
        let (name, known) = (schema.name(self.feature()), schema.levels(self.feature()));
        let is_boolean = schema.kind(self.feature()) == ColumnKind::Boolean;
        match self {
            Self::Levels { levels, .. } => match levels.get(branch) {
                Some(&level) if is_boolean => format!("{name} is {}", level == 1),
                Some(&level) => format!("{name} is {}", known[level as usize]),
                None if levels.len() == if is_boolean { 2 } else { known.len() } => {
                    format!("{name} is missing")
                }
                None => format!("{name} is another or missing"),
            },
            Self::Intervals { thresholds, .. } if branch > thresholds.len() => {
                format!("{name} is missing")
            }
            Self::Intervals { thresholds, missing, .. } => {
                let spell = |threshold: f64| match schema.kind(self.feature()) {
                    ColumnKind::Time => spell_time(threshold),
                    _ => Short(threshold).to_string(),
                };
                let low = branch.checked_sub(1).map(|before| spell(thresholds[before]));
                let test = match (low, thresholds.get(branch).copied().map(spell)) {
                    (None, None) => format!("{name} is present"),
                    (None, Some(high)) => format!("{name} <= {high}"),
                    (Some(low), None) => format!("{name} > {low}"),
                    (Some(low), Some(high)) => format!("{low} < {name} <= {high}"),
                };
                if branch == *missing as usize { test + " or missing" } else { test }
            }
        }
    }

    fn is_sound(&self, schema: &Schema, (): &()) -> bool {
        let kind = schema.kind(self.feature());
        let fits_its_kind = match self {
            Self::Levels { levels, .. } => {
                let n_levels = match kind {
                    ColumnKind::Boolean => 2,
                    _ => schema.levels(self.feature()).len(),
                };
                levels.is_sorted_by(|a, b| a < b)
                    && levels.iter().all(|&level| (level as usize) < n_levels)
            }
            Self::Intervals { thresholds, missing, .. } => {
                kind != ColumnKind::Categorical
                    && thresholds.is_sorted_by(|a, b| a < b)
                    && *missing as usize <= thresholds.len() + 1
            }
        };
        self.feature() < schema.n_features() && self.n_branches() >= 2 && fits_its_kind
    }
}

/// A number without a needless `.0`, and with an exponent if it is very large or small.
struct Short(f64);

impl std::fmt::Display for Short {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(format!("{:?}", self.0).trim_end_matches(".0"))
    }
}
