//! What leaves hold.

mod lists;
mod median;
mod probabilities;
mod regression;
mod shared;

use boscage_data::{Outputs, Row, Rows, Schema, SettingError, Target};
use boscage_split::NodeView;
pub use lists::{Grids, KeepTargets, LeafTargets, PackedTargets};
pub use median::MedianValue;
pub use probabilities::{ClassShares, ProbabilityLeaves};
pub use regression::{MeanValue, RegressionLeaves};
pub use shared::{PackedPlaces, SharedTargets};

use crate::tree::add_each;

/// Fits what a leaf predicts, from the rows that reached it.
///
/// # Laws
/// - `fit` appends exactly one leaf, as wide as the `outputs`, and changes no earlier one.
/// - Where the outputs are classes, a leaf's probabilities are not negative and add up to 1.
/// - A leaf depends on its rows and their weights alone: up to rounding, not on their order.
/// - A prediction is finite for any row whose values are finite or missing.
/// - Leaves that read the row [`describe`](Leaves::describe) themselves.
pub trait LeafModel: Sync {
    /// How a tree keeps its leaves.
    type Leaves: Leaves;

    /// Says why the model does not suit a target.
    fn check(&self, _target: &Target) -> Result<(), SettingError> {
        Ok(())
    }

    /// The form of its predictions. By default that of the target; a survival curve from a time and
    /// an event, or one margin from two classes, has another.
    fn outputs(&self, target: &Target) -> Outputs {
        target.outputs()
    }

    /// The leaves of a tree that has none yet.
    fn empty(&self, target: &Target) -> Self::Leaves;

    /// Fits one more leaf, and appends it.
    fn fit(&self, node: &NodeView<'_>, leaves: &mut Self::Leaves);
}

/// Says why a leaf model cannot be fitted to a target.
pub(crate) fn check_leaves(model: &impl LeafModel, target: &Target) -> Result<(), crate::Error> {
    model.check(target)?;
    let width = model.outputs(target).width();
    if !(1..=boscage_data::MAX_CLASSES).contains(&width) {
        let expected = format!("from 1 to {}", boscage_data::MAX_CLASSES);
        return Err(SettingError::setting("the width of a prediction", width, expected).into());
    }
    crate::Error::check_width(model.empty(target).width(), width)
}

/// All the leaves of one tree, numbered in the order that they were fitted. They are kept together
/// so that none needs an allocation of its own.
pub trait Leaves: Send + Sync {
    /// The length of a prediction, which is the width of its model's [`outputs`](LeafModel::outputs).
    fn width(&self) -> usize;

    /// Adds `weight` times what a leaf predicts for a row to `sums`.
    fn add_prediction(&self, leaf: usize, row: &impl Row, weight: f64, sums: &mut [f64]);

    /// [`Tree::add_predictions`](crate::Tree::add_predictions). Override it only to do the same faster.
    fn add_predictions(
        &self,
        arrived: impl ExactSizeIterator<Item = (usize, usize)>,
        rows: &impl Rows,
        weight: f64,
        sums: &mut [f64],
    ) {
        add_each(arrived, self.width(), sums, |row, leaf, sums| {
            self.add_prediction(leaf, &rows.row(row), weight, sums);
        });
    }

    /// Whether leaves that were read from a file are `n_leaves` that can be used without a panic.
    fn is_sound(&self, n_leaves: usize, schema: &Schema) -> bool;

    /// In words, what a leaf predicts, for leaves that read the row, as linear ones do. `None`
    /// promises one prediction for every row, which is then what a printed tree shows.
    fn describe(&self, _leaf: usize, _schema: &Schema) -> Option<String> {
        None
    }

    /// What a leaf predicts, if that is one number for every row. A tree keeps no gains that follow
    /// from these.
    fn value(&self, _leaf: usize) -> Option<f64> {
        None
    }

    /// The memory that they hold, or less. A forest that would not fit is refused by it.
    fn heap_bytes(&self) -> usize {
        0
    }

    /// Takes no more memory than the leaves need, once the tree is grown. No prediction changes.
    fn shrink_to_fit(&mut self) {}
}
