//! Rules that can be put down to one column.

use boscage_split::{BinaryRule, MultiwayRule, Rule};

/// A rule that reads one feature. SHAP values and partial dependence are defined for trees of these.
///
/// # Laws
/// - `branch_of` agrees with [`Rule::branch`], given a row's value of the `feature`.
/// - With a `threshold` there are two branches, and just the numbers above it take the second.
pub trait OneFeature: Rule {
    /// The feature that is tested.
    fn feature(&self) -> usize;

    /// The branch that a value takes: a number, a level's position, or NaN.
    fn branch_of(&self, value: f64, tables: &Self::Tables) -> usize;

    /// The highest number that takes the first of two branches. Giving it is only for speed.
    fn threshold(&self, _tables: &Self::Tables) -> Option<f64> {
        None
    }
}

impl OneFeature for BinaryRule {
    #[inline]
    fn feature(&self) -> usize {
        self.feature()
    }

    #[inline]
    fn branch_of(&self, value: f64, tables: &Self::Tables) -> usize {
        self.goes_right(value, tables).into()
    }

    #[inline]
    fn threshold(&self, tables: &Self::Tables) -> Option<f64> {
        self.threshold(tables)
    }
}

impl OneFeature for MultiwayRule {
    #[inline]
    fn feature(&self) -> usize {
        self.feature()
    }

    #[inline]
    fn branch_of(&self, value: f64, (): &()) -> usize {
        self.branch_of(value)
    }
}
