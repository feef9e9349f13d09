//! How widely the targets in a row's leaves are spread.

use boscage_cpu::{Cancelled, Runner};
use boscage_data::{Dataset, Inputs};
use boscage_ensemble::{Ensemble, Forest, LeafFold};
use boscage_sample::Sampler;
use boscage_split::BinaryRule;
use boscage_tree::{DecisionTree, Means};
use ndarray::{Array2, s};

use super::calibration::median;
use crate::{Answers, CriterionKind, Error, Examples, Model, Task};

/// For each row: the number of trees that were asked, and each output's mean and variance.
pub(crate) struct Spreads(Array2<f64>, Vec<f64>);

impl Spreads {
    /// By all the trees.
    pub(super) fn of(
        forest: &Forest<BinaryRule, Means>,
        model: &Model,
        centres: &[f64],
        inputs: &Inputs<'_>,
        runner: &Runner,
    ) -> Result<Self, Error> {
        let moments = Moments::new(forest, model, centres);
        Ok(Self(forest.fold_leaves(&moments, inputs, runner)?, centres.to_vec()))
    }

    /// Of the training rows, each by the trees that did not see it.
    pub(crate) fn out_of_bag(
        forest: &Forest<BinaryRule, Means>,
        model: &Model,
        examples: &Examples<'_>,
        sampler: &dyn Sampler,
        data: &Dataset,
        runner: &Runner,
    ) -> Result<Self, Error> {
        let centre = |answers: &Answers| median(answers.to_column().to_numbers()).unwrap_or(0.0);
        let centres: Vec<f64> = examples.answers.iter().map(centre).collect();
        let moments = Moments::new(forest, model, &centres);
        Ok(Self(forest.fold_out_of_bag(&moments, sampler, data, runner)?, centres))
    }

    /// For each output, what squares were measured from.
    pub(super) fn centres(&self) -> &[f64] {
        &self.1
    }

    /// The predictions; NaN for a row that no tree was asked about.
    pub(crate) fn means(&self) -> Array2<f64> {
        self.0.slice(s![.., 1..;2]).to_owned()
    }

    pub(super) fn n_trees(&self, row: usize) -> f64 {
        self.0[[row, 0]]
    }

    pub(super) fn mean(&self, row: usize, output: usize) -> f64 {
        self.0[[row, 1 + 2 * output]]
    }

    /// The variance between the trees, plus that within their leaves.
    pub(super) fn variance(&self, row: usize, output: usize) -> f64 {
        self.0[[row, 2 + 2 * output]]
    }
}

/// A row's cells are its number of trees and the sum of its leaves' variances, and then each
/// output's sum and sum of squares.
struct Moments<'a> {
    trees: &'a [DecisionTree<BinaryRule, Means>],
    /// Squares are measured from the median target, so that neither a large offset nor an outlier
    /// costs precision.
    origins: &'a [f64],
    /// What a leaf's impurity measures; `None` if it mixes several outputs.
    criterion: Option<CriterionKind>,
}

impl<'a> Moments<'a> {
    fn new(forest: &'a Forest<BinaryRule, Means>, model: &Model, origins: &'a [f64]) -> Self {
        let criterion = model.learner().criterion_for(Task::Regression);
        Self {
            trees: forest.members(),
            origins,
            criterion: (origins.len() == 1).then_some(criterion),
        }
    }
}

impl LeafFold for Moments<'_> {
    type Cell = [f64; 2];

    fn n_cells(&self) -> usize {
        1 + self.origins.len()
    }

    fn n_numbers(&self) -> usize {
        1 + 2 * self.origins.len()
    }

    #[inline]
    fn add(&self, tree: usize, leaf: usize, cells: &mut [[f64; 2]]) {
        let ([[n_trees, within], outputs @ ..], tree) = (cells, &self.trees[tree]) else { return };
        let (values, impurity) = (tree.leaves().get(leaf), tree.leaf_cover(leaf).impurity);
        *n_trees += 1.0;
        *within += match self.criterion {
            None => 0.0,
            Some(CriterionKind::AbsoluteError) => impurity * impurity,
            Some(CriterionKind::Poisson) => 2.0 * values[0] * impurity,
            Some(_) => impurity,
        };
        for (([sum, squares], value), origin) in outputs.iter_mut().zip(values).zip(self.origins) {
            *sum += value;
            *squares += (value - origin) * (value - origin);
        }
    }

    fn finish(&self, cells: &[[f64; 2]], numbers: &mut [f64], _: &Runner) -> Result<(), Cancelled> {
        for (cells, numbers) in
            cells.chunks(self.n_cells()).zip(numbers.chunks_mut(self.n_numbers()))
        {
            let [n_trees, within] = cells[0];
            numbers[0] = n_trees;
            let outputs = cells[1..].iter().zip(self.origins).zip(numbers[1..].chunks_mut(2));
            for (([sum, squares], origin), numbers) in outputs {
                let mean = if n_trees > 0.0 { sum / n_trees } else { f64::NAN };
                let between = (squares - n_trees * (mean - origin) * (mean - origin)).max(0.0);
                numbers.copy_from_slice(&[
                    mean,
                    between / (n_trees - 1.0).max(1.0) + within / n_trees,
                ]);
            }
        }
        Ok(())
    }
}
