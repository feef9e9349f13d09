//! Rules that can be put down to one column.

use std::any::Any;

use boscage_data::Row;
use boscage_split::{BinaryRule, Rule};

/// What SHAP values and partial dependence ask of a rule that reads one feature.
pub(crate) trait OneFeature: Rule {
    /// The feature that is tested.
    #[inline]
    fn feature(&self) -> usize {
        self.features().next().unwrap_or(0)
    }

    /// The branch that a value takes: a number, a level's position, or NaN.
    #[inline]
    fn branch_of(&self, value: f64, tables: &Self::Tables) -> usize {
        self.branch(&Constant(value), tables)
    }

    /// The highest number that takes the first of two branches, which lets rows go in vectors.
    #[inline]
    fn threshold(&self, tables: &Self::Tables) -> Option<f64> {
        let rule: &BinaryRule = (self as &dyn Any).downcast_ref()?;
        BinaryRule::threshold(rule, (tables as &dyn Any).downcast_ref()?)
    }
}

impl<R: Rule> OneFeature for R {}

/// A row with one value in every feature.
struct Constant(f64);

impl Row for Constant {
    #[inline]
    fn value(&self, _feature: usize) -> f64 {
        self.0
    }
}
