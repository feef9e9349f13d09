//! A [`BinaryRule`] spelled out, before it is packed into a tree.

use boscage_data::Row;

use super::{BinaryRule, RuleTables};
use crate::{NodeView, ProposedRule};

/// A test of one feature, which a [`FindRule`](crate::FindRule) returns to grow trees of the
/// built-in [`BinaryRule`]. Those trees are predicted with SIMD, explained, exported and saved as
/// the built-in ones are.
#[derive(Clone, Debug, PartialEq)]
pub struct BinaryTest {
    feature: usize,
    condition: Condition,
    missing_right: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum Condition {
    Above(f64),
    /// The levels that go right, rising.
    Among(Vec<u32>),
}

impl BinaryTest {
    /// A number goes right if it is above `threshold`. The tree keeps the threshold in single
    /// precision where that divides the node's rows in the same way.
    pub fn threshold(feature: usize, threshold: f64, missing_right: bool) -> Self {
        // No number is above NaN, and `min` makes it the threshold that says the same.
        Self { feature, condition: Condition::Above(threshold.min(f64::INFINITY)), missing_right }
    }

    /// A category goes right if its [level](Row::level) is one of `levels`.
    ///
    /// # Panics
    /// When the split is made, unless the feature is categorical.
    pub fn levels(feature: usize, mut levels: Vec<u32>, missing_right: bool) -> Self {
        levels.sort_unstable();
        Self { feature, condition: Condition::Among(levels), missing_right }
    }

    /// Whether a row goes right, which is branch 1.
    pub fn goes_right(&self, row: &impl Row) -> bool {
        self.sends_right(row.value(self.feature))
    }

    fn sends_right(&self, value: f64) -> bool {
        match &self.condition {
            _ if value.is_nan() => self.missing_right,
            Condition::Above(threshold) => value > *threshold,
            Condition::Among(levels) => levels.binary_search(&(value as u32)).is_ok(),
        }
    }
}

impl ProposedRule for BinaryTest {
    type Rule = BinaryRule;

    fn route(&self, row: &impl Row) -> usize {
        self.goes_right(row).into()
    }

    fn into_rule(self, node: &NodeView<'_>, tables: &mut RuleTables) -> BinaryRule {
        let Self { feature, missing_right, .. } = self;
        let column = &node.data().columns()[feature];
        match self.condition {
            Condition::Above(threshold) if !column.is_categorical() => {
                if threshold == f64::INFINITY {
                    return BinaryRule::by_presence(feature);
                }
                let values = node.rows().iter().map(|&row| node.row(row as usize).value(feature));
                let low =
                    values.clone().filter(|&it| it <= threshold).fold(-f64::INFINITY, f64::max);
                let high = values.filter(|&it| it > threshold).fold(f64::INFINITY, f64::min);
                BinaryRule::near(feature, threshold, [low, high], missing_right, tables)
            }
            // A threshold on a category divides its levels by their positions.
            _ => {
                assert!(column.is_categorical(), "feature {feature} has no levels to test");
                let levels = (0..column.n_levels())
                    .filter(|&level| self.sends_right(level.into()) != missing_right);
                BinaryRule::by_levels(
                    feature,
                    column.n_levels(),
                    levels.collect(),
                    missing_right,
                    tables,
                )
            }
        }
    }
}
