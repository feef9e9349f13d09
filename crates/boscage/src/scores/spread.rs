//! How widely a row's target is likely to be spread.

use boscage_cpu::{Cancelled, Runner};
use boscage_data::{Dataset, Inputs};
use boscage_ensemble::{Ensemble, Forest, LeafFold};
use boscage_sample::Sampler;
use boscage_split::BinaryRule;
use boscage_tree::{DecisionTree, RegressionLeaves};
use ndarray::{Array2, s};
use serde::{Deserialize, Serialize};

use super::Basis;
use super::conformal::median;
use crate::error::Error;
use crate::examples::{Examples, Targets};
use crate::settings::CriterionKind;

/// What the width of a row's interval is in proportion to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Scale {
    /// The spread of its leaves. Each output's squares are measured from the number here.
    Leaves(Vec<f64>),
    /// The usual error at its prediction. Each output has that at a few rising predictions.
    Prediction(Vec<Vec<[f64; 2]>>),
}

impl Scale {
    /// What [`Leaves`](Self::Leaves) holds. The median keeps precision despite offsets and outliers.
    pub(crate) fn centres(examples: &Examples<'_>) -> Vec<f64> {
        let centre = |targets: &Targets| median(targets.to_column().to_numbers()).unwrap_or(0.0);
        examples.targets.iter().map(centre).collect()
    }

    /// What [`Prediction`](Self::Prediction) holds, from predictions of unseen rows, or NaN.
    pub(crate) fn errors(
        predictions: &Array2<f64>,
        examples: &Examples<'_>,
        basis: Basis,
    ) -> Vec<Vec<[f64; 2]>> {
        const FEWEST_ROWS: usize = 100;
        // Like predictions of later rows are often those of one period, and share its luck.
        let most_bins = if basis == Basis::LaterRows { 3 } else { 10 };
        let errors = |(targets, predicted): (&Targets, ndarray::ArrayView1<'_, f64>)| {
            let pairs = predicted.into_iter().zip(targets.to_column().to_numbers());
            let mut rows = Vec::from_iter(pairs.map(|(&own, actual)| [own, (own - actual).abs()]));
            rows.retain(|[_, error]| error.is_finite());
            rows.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
            let n_bins = (rows.len() / FEWEST_ROWS).clamp(1, most_bins);
            let middle = |bin: &[[f64; 2]]| {
                [0, 1].map(|at| median(bin.iter().map(|row| row[at]).collect()).unwrap_or(0.0))
            };
            rows.chunks(rows.len().div_ceil(n_bins).max(1)).map(middle).collect()
        };
        examples.targets.iter().zip(predictions.columns()).map(errors).collect()
    }

    pub(super) fn n_outputs(&self) -> usize {
        match self {
            Self::Leaves(centres) => centres.len(),
            Self::Prediction(errors) => errors.len(),
        }
    }
}

/// For each row: the number of trees that were asked, and each output's mean and variance.
pub(crate) struct Spreads(Array2<f64>);

impl Spreads {
    /// Of the leaves of all the trees. Their impurity is by the `criterion`.
    pub(crate) fn of_leaves(
        forest: &Forest<BinaryRule, RegressionLeaves>,
        (centres, criterion): (&[f64], Option<CriterionKind>),
        inputs: &Inputs<'_>,
        runner: &Runner,
    ) -> Result<Self, Error> {
        Ok(Self(forest.fold_leaves(&Moments::new(forest, centres, criterion), inputs, runner)?))
    }

    /// The same for the training rows, each by the trees that did not see it.
    pub(crate) fn out_of_bag(
        forest: &Forest<BinaryRule, RegressionLeaves>,
        (centres, criterion): (&[f64], Option<CriterionKind>),
        sampler: &dyn Sampler,
        data: &Dataset,
        runner: &Runner,
    ) -> Result<Self, Error> {
        Ok(Self(forest.fold_out_of_bag(
            &Moments::new(forest, centres, criterion),
            sampler,
            data,
            runner,
        )?))
    }

    /// Of some predictions, between whose usual `errors` theirs are interpolated.
    pub(crate) fn of_predictions(predictions: &Array2<f64>, errors: &[Vec<[f64; 2]>]) -> Self {
        /// The variance is as steady as that of so many trees.
        const N_TREES: f64 = 50.0;
        let error = |points: &[[f64; 2]], at: f64| {
            let above = points.partition_point(|point| point[0] <= at);
            match (points.get(above.wrapping_sub(1)), points.get(above)) {
                (Some([x0, y0]), Some([x1, y1])) => y0 + (y1 - y0) * (at - x0) / (x1 - x0),
                (low, high) => low.or(high).map_or(0.0, |point| point[1]),
            }
        };
        let shape = (predictions.nrows(), 1 + 2 * errors.len());
        Self(Array2::from_shape_fn(shape, |(row, at)| {
            let output = at.saturating_sub(1) / 2;
            match predictions[[row, output]] {
                predicted if at == 0 => N_TREES * f64::from(!predicted.is_nan()),
                predicted if at % 2 == 1 => predicted,
                predicted => error(&errors[output], predicted).powi(2),
            }
        }))
    }

    /// Of so many rows and outputs, about which no tree has been asked.
    pub(crate) fn none((n_rows, n_outputs): (usize, usize)) -> Self {
        Self(Array2::zeros((n_rows, 1 + 2 * n_outputs)))
    }

    /// Gives some of its `rows` those of `part`.
    pub(crate) fn set(&mut self, rows: &[usize], part: &Self) {
        rows.iter().zip(part.0.rows()).for_each(|(&row, own)| self.0.row_mut(row).assign(&own));
    }

    /// The predictions; NaN for a row that no tree was asked about.
    pub(crate) fn means(&self) -> Array2<f64> {
        self.0.slice(s![.., 1..;2]).to_owned()
    }

    pub(super) fn n_trees(&self, row: usize) -> f64 {
        self.0[[row, 0]]
    }

    pub(crate) fn mean(&self, row: usize, output: usize) -> f64 {
        self.0[[row, 1 + 2 * output]]
    }

    /// The variance between the trees, plus that within their leaves.
    pub(crate) fn variance(&self, row: usize, output: usize) -> f64 {
        self.0[[row, 2 + 2 * output]]
    }
}

/// A row's cells are its number of trees and the sum of its leaves' variances, and then each
/// output's sum and sum of squares.
struct Moments<'a> {
    trees: &'a [DecisionTree<BinaryRule, RegressionLeaves>],
    /// What squares are measured from.
    origins: &'a [f64],
    /// What a leaf's impurity measures; `None` if it mixes several outputs.
    criterion: Option<CriterionKind>,
}

impl<'a> Moments<'a> {
    fn new(
        forest: &'a Forest<BinaryRule, RegressionLeaves>,
        origins: &'a [f64],
        criterion: Option<CriterionKind>,
    ) -> Self {
        let criterion = criterion.unwrap_or(CriterionKind::SquaredError);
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
