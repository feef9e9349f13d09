//! An ensemble of any rules and leaves, behind one pointer.

use std::any::Any;
use std::fmt::Debug;
use std::ops::Range;

use boscage_cpu::Runner;
use boscage_data::{Dataset, Inputs, Outputs, Schema};
use boscage_ensemble::{
    Aggregation, Ensemble, Error as ForestError, Forest, LeafFold, Link, Voting,
};
use boscage_explain::{HeldOut, Places, Predict, ShapCache, Shuffled, Shuffling};
use boscage_sample::{Bag, Sampler};
use boscage_split::Rule;
use boscage_tree::{DecisionTree, Leaves};
use ndarray::{Array2, Array3};
use serde::Serialize;

use crate::file::{FileError, Kind, ModelFile};
use crate::model::AnyTree;

type Result<T> = std::result::Result<T, ForestError>;

/// The trees of a [`Model`](crate::Model): a [`Forest`] whose rules and leaves can be saved. A call
/// is dispatched once, and then runs the code that was compiled for those types.
///
/// Each method is the one of the same name on [`Forest`], [`Ensemble`] or in `explain`.
#[expect(missing_docs, reason = "they are documented where they are defined")]
pub trait AnyForest: Any + Debug + Send + Sync {
    fn schema(&self) -> &Schema;
    fn outputs(&self) -> &Outputs;
    fn voting(&self) -> Voting;
    fn aggregation(&self) -> &Aggregation;
    fn total_weight(&self) -> f64;
    fn n_trees(&self) -> usize;
    fn tree(&self, tree: usize) -> &dyn AnyTree;
    fn weight(&self, tree: usize) -> f64;
    fn first_output(&self, tree: usize) -> Option<usize>;
    fn origin(&self, tree: usize) -> (u64, usize);
    fn is_bagged(&self) -> bool;
    fn bag(&self, tree: usize, sampler: &dyn Sampler, data: &Dataset) -> Bag;
    fn reads_rows(&self) -> bool;

    fn predict_row(&self, row: &[f64]) -> Vec<f64>;
    fn predict_inputs(&self, inputs: &Inputs<'_>, runner: &Runner) -> Result<Array2<f64>>;
    fn classify_inputs(&self, inputs: &Inputs<'_>, runner: &Runner) -> Result<Array2<u32>>;
    fn out_of_bag(
        &self,
        sampler: &dyn Sampler,
        data: &Dataset,
        runner: &Runner,
    ) -> Result<Array2<f64>>;

    fn impurity_importance(&self) -> Vec<f64>;
    fn permutation_importance(&self, rows: TestRows<'_>, shuffling: &Shuffling)
    -> Result<Shuffled>;
    fn error_by_trees(&self, rows: TestRows<'_>) -> Result<Vec<f64>>;
    fn expected_losses(&self, rows: TestRows<'_>, n_trees: usize) -> Result<Vec<f64>>;
    fn expected_value(&self, cache: &ShapCache) -> Result<Vec<f64>>;
    fn leaf_deviations(&self, tree: usize) -> Array2<f64>;
    fn shap_values(
        &self,
        cache: &ShapCache,
        inputs: &Inputs<'_>,
        places: Places<'_>,
        runner: &Runner,
    ) -> Result<Array3<f64>>;
    fn partial_dependence(
        &self,
        predict: Option<Predict<'_>>,
        inputs: &Inputs<'_>,
        column: usize,
        grid: &[f64],
        weights: Option<&[f64]>,
        runner: &Runner,
    ) -> Result<Array2<f64>>;

    fn slice(&self, trees: Range<usize>) -> Box<dyn AnyForest>;
    fn merge(&mut self, other: Box<dyn AnyForest>) -> Result<()>;
    /// Sets the sections of a file that hold it.
    fn put_in(&self, file: &mut ModelFile) -> std::result::Result<(), FileError>;
}

impl dyn AnyForest {
    /// The forest itself, if it has these rules and leaves.
    pub fn downcast<R: Rule, L: 'static>(&self) -> Option<&Forest<R, L>> {
        (self as &dyn Any).downcast_ref()
    }

    /// Each of its trees.
    pub fn trees(&self) -> impl ExactSizeIterator<Item = &dyn AnyTree> + Clone {
        (0..self.n_trees()).map(|tree| self.tree(tree))
    }
}

impl Clone for Box<dyn AnyForest> {
    fn clone(&self) -> Self {
        self.slice(0..self.n_trees())
    }
}

/// Rows with targets to score a forest on: what a [`HeldOut`] is made from.
#[derive(Clone, Copy)]
pub struct TestRows<'a> {
    /// The rows, coded by the forest's schema.
    pub data: &'a Dataset,
    /// What each counts for, or `None` if all count alike.
    pub weights: Option<&'a [f64]>,
    /// If they are the training rows, what draws those that each tree must not be scored on.
    pub seen: Option<&'a dyn Sampler>,
    /// Only so many of the first trees take part.
    pub n_trees: usize,
    /// What makes predictions of the sums.
    pub link: Link,
    /// The threads.
    pub runner: &'a Runner,
}

impl<'a> TestRows<'a> {
    /// Rows that no tree saw, with the data's weights.
    pub fn new(data: &'a Dataset, link: Link, runner: &'a Runner) -> Self {
        Self { data, weights: data.weights(), seen: None, n_trees: usize::MAX, link, runner }
    }

    /// Each row's weight, or 0 if its prediction is NaN.
    pub fn weights_of(&self, predictions: &[f64]) -> Vec<f64> {
        let weight = |row: usize| self.weights.map_or(1.0, |weights| weights[row]);
        (0..predictions.len())
            .map(|row| if predictions[row].is_nan() { 0.0 } else { weight(row) })
            .collect()
    }

    /// The numbers that `fold` makes for each row, from its leaves in the trees that have not seen it.
    pub fn fold<R: Rule, L: Leaves>(
        self,
        forest: &Forest<R, L>,
        fold: &impl LeafFold,
    ) -> Result<Array2<f64>> {
        match self.seen {
            Some(sampler) => forest.fold_out_of_bag(fold, sampler, self.data, self.runner),
            None => forest.fold_data(fold, self.data, self.runner),
        }
    }

    fn of<R: Rule, L: Leaves>(self, forest: &'a Forest<R, L>) -> Result<HeldOut<'a, R, L>> {
        let all = HeldOut::linked(forest, self.link, self.data)?.weights(self.weights)?;
        let all = all.first_trees(self.n_trees);
        self.seen.into_iter().try_fold(all, |all, sampler| all.out_of_bag(sampler, self.runner))
    }
}

impl<R: Rule + Kind, L: Leaves + Kind + 'static> AnyForest for Forest<R, L>
where
    DecisionTree<R, L>: Clone + Serialize,
{
    fn schema(&self) -> &Schema {
        Ensemble::schema(self)
    }

    fn outputs(&self) -> &Outputs {
        Ensemble::outputs(self)
    }

    fn voting(&self) -> Voting {
        Ensemble::voting(self)
    }

    fn aggregation(&self) -> &Aggregation {
        Ensemble::aggregation(self)
    }

    fn total_weight(&self) -> f64 {
        Ensemble::total_weight(self)
    }

    fn n_trees(&self) -> usize {
        self.members().len()
    }

    fn tree(&self, tree: usize) -> &dyn AnyTree {
        &self.members()[tree]
    }

    fn weight(&self, tree: usize) -> f64 {
        Ensemble::weight(self, tree)
    }

    fn first_output(&self, tree: usize) -> Option<usize> {
        Ensemble::first_output(self, tree)
    }

    fn origin(&self, tree: usize) -> (u64, usize) {
        Self::origin(self, tree)
    }

    fn is_bagged(&self) -> bool {
        Self::is_bagged(self)
    }

    fn bag(&self, tree: usize, sampler: &dyn Sampler, data: &Dataset) -> Bag {
        Self::bag(self, tree, sampler, data)
    }

    fn reads_rows(&self) -> bool {
        boscage_explain::reads_rows(self)
    }

    fn predict_row(&self, row: &[f64]) -> Vec<f64> {
        Ensemble::predict_row(self, &row)
    }

    fn predict_inputs(&self, inputs: &Inputs<'_>, runner: &Runner) -> Result<Array2<f64>> {
        Ensemble::predict_inputs(self, inputs, runner)
    }

    fn classify_inputs(&self, inputs: &Inputs<'_>, runner: &Runner) -> Result<Array2<u32>> {
        Ensemble::classify_inputs(self, inputs, runner)
    }

    fn out_of_bag(
        &self,
        sampler: &dyn Sampler,
        data: &Dataset,
        runner: &Runner,
    ) -> Result<Array2<f64>> {
        Self::out_of_bag(self, sampler, data, runner)
    }

    fn impurity_importance(&self) -> Vec<f64> {
        Self::impurity_importance(self)
    }

    fn permutation_importance(
        &self,
        rows: TestRows<'_>,
        shuffling: &Shuffling,
    ) -> Result<Shuffled> {
        rows.of(self)?.permutation_importance(shuffling, rows.runner)
    }

    fn error_by_trees(&self, rows: TestRows<'_>) -> Result<Vec<f64>> {
        rows.of(self)?.error_by_trees(rows.runner)
    }

    fn expected_losses(&self, rows: TestRows<'_>, n_trees: usize) -> Result<Vec<f64>> {
        rows.of(self)?.expected_losses(n_trees, rows.runner)
    }

    fn expected_value(&self, cache: &ShapCache) -> Result<Vec<f64>> {
        cache.expected_value(self)
    }

    fn leaf_deviations(&self, tree: usize) -> Array2<f64> {
        boscage_explain::leaf_deviations(self, tree)
    }

    fn shap_values(
        &self,
        cache: &ShapCache,
        inputs: &Inputs<'_>,
        places: Places<'_>,
        runner: &Runner,
    ) -> Result<Array3<f64>> {
        cache.shap_values(self, inputs, places, runner)
    }

    fn partial_dependence(
        &self,
        predict: Option<Predict<'_>>,
        inputs: &Inputs<'_>,
        column: usize,
        grid: &[f64],
        weights: Option<&[f64]>,
        runner: &Runner,
    ) -> Result<Array2<f64>> {
        boscage_explain::linked_dependence(self, predict, inputs, column, grid, weights, runner)
    }

    fn slice(&self, trees: Range<usize>) -> Box<dyn AnyForest> {
        Box::new(Self::slice(self, trees))
    }

    fn merge(&mut self, other: Box<dyn AnyForest>) -> Result<()> {
        let other = (other as Box<dyn Any>).downcast();
        Self::merge(self, *other.map_err(|_| ForestError::Mismatch("rules or leaves"))?)
    }

    fn put_in(&self, file: &mut ModelFile) -> std::result::Result<(), FileError> {
        file.put_forest(self)
    }
}
