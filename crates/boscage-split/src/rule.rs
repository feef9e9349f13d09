//! What a node asks of a row.

use boscage_data::{Row, Schema};

/// Sends a row down one of a node's branches. It works on values, so prediction needs no splitter.
///
/// # Laws
/// - There are at least two branches, and `branch` is below `n_branches` for every row: one with
///   missing or infinite values, or with a level that the node never saw, too.
/// - `branch` depends on nothing but the tables and the row's values of the rule's `features`.
pub trait Rule: Send + Sync + Sized + 'static {
    /// What the rules of one tree share, so that each can stay small. Most rules need only `()`.
    type Tables: Default + Send + Sync + 'static;

    /// The number of branches.
    fn n_branches(&self) -> usize {
        2
    }

    /// The branch that a row takes.
    fn branch(&self, row: &impl Row, tables: &Self::Tables) -> usize;

    /// The features that the rule reads. They share its gain in the impurity importance.
    fn features(&self) -> impl Iterator<Item = usize>;

    /// In words, the rows that take a branch, such as `Age <= 9.5 or missing`.
    fn describe(&self, branch: usize, schema: &Schema, _tables: &Self::Tables) -> String {
        let names: Vec<_> = self.features().map(|feature| schema.name(feature)).collect();
        format!("branch {branch} on {}", names.join(", "))
    }

    /// May put all the rules of a tree that has just been built in a quicker form. No row's branch changes.
    fn simplify<'r>(_rules: impl Iterator<Item = &'r mut Self>, _tables: &mut Self::Tables) {}

    /// Whether a rule that was read from a file can be used on rows of `schema` without a panic.
    fn is_sound(&self, schema: &Schema, _tables: &Self::Tables) -> bool {
        self.features().all(|feature| feature < schema.n_features())
    }
}
