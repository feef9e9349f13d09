//! What leaves hold.

mod lists;
mod means;
mod median;
mod shares;

use boscage_data::{Row, Rows, Schema, Target};
use boscage_split::{Error, NodeView};
pub use lists::{Grids, Held, KeepTargets, PackedTargets};
pub use means::{MeanValue, Means};
pub use median::MedianValue;
pub use shares::{ClassShares, Shares};

use crate::tree::add_each;

/// Fits what a leaf predicts, from the rows that reached it.
///
/// # Laws
/// - `fit` appends exactly one leaf, of the target's width, and changes no earlier one.
/// - A leaf depends on its rows and their weights alone: up to rounding, not on their order.
/// - A prediction is finite for any row whose values are finite or missing.
/// - Leaves that read the row [`describe`](Leaves::describe) themselves.
pub trait LeafModel: Sync {
    /// How a tree keeps its leaves.
    type Leaves: Leaves;

    /// Says why the model does not suit a target.
    fn check(&self, _target: &Target) -> Result<(), Error> {
        Ok(())
    }

    /// The leaves of a tree that has none yet.
    fn empty(&self, target: &Target) -> Self::Leaves;

    /// Fits one more leaf, and appends it.
    fn fit(&self, node: &NodeView<'_>, leaves: &mut Self::Leaves);
}

/// All the leaves of one tree, numbered in the order that they were fitted. They are kept together
/// so that none needs an allocation of its own.
pub trait Leaves: Send + Sync {
    /// The length of a prediction, which is the [`width`](boscage_data::Outputs::width) of the target.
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

    /// Frees spare memory, once the tree is grown.
    fn shrink_to_fit(&mut self) {}
}
