//! Predictions beside the targets, for charts of how they differ.

use boscage_cpu::Runner;
use ndarray::Array2;

use crate::error::Error;
use crate::examples::{Examples, Targets};
use crate::model::Model;
use crate::scores::{Basis, Scores, Scoring};

/// A prediction and a target for each of some [`Examples::labelled_rows`], and their scores.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Assessment {
    /// The default scores.
    pub scores: Scores,
    /// Each row's number, or the place of its class in [`Scores::classes`].
    pub actual: Vec<f64>,
    /// As in [`Predictions::values`](crate::Predictions::values), or NaN for a row without one.
    pub predictions: Array2<f64>,
    /// Each row's weight; 0 if it has no prediction.
    pub weights: Vec<f64>,
}

impl Model {
    /// Scores predictions that this model's trees made for the [`Examples::labelled_rows`], such as
    /// those out of bag. `None` if no row has both a prediction and some weight.
    pub fn assess(
        &self,
        examples: &Examples<'_>,
        predictions: Array2<f64>,
        basis: Basis,
        runner: &Runner,
    ) -> Result<Option<Assessment>, Error> {
        self.check_assessable(examples)?;
        let (examples, prior) = (examples.labelled()?, &self.metadata.prior);
        examples.check_length("the predictions", predictions.nrows())?;
        boscage_data::Error::check_length("a prediction", predictions.ncols(), prior.len())?;
        let targets = examples.targets[0].in_classes_of(&self.outputs()[0]);
        let weight =
            |(row, first): (usize, &f64)| if first.is_nan() { 0.0 } else { examples.weight(row) };
        let weights: Vec<f64> = predictions.column(0).iter().enumerate().map(weight).collect();
        let positive = self.positive_for(&examples)?;
        let scoring = Scoring { positive, ..self.scoring(&targets, Some(&weights), basis) };
        let scores = scoring.of(predictions.view(), runner)?;
        let actual = targets.to_column().to_numbers();
        Ok(scores.map(|scores| Assessment { scores, actual, predictions, weights }))
    }

    /// Fails unless the model and the examples have one output, for the same task, and some target.
    pub fn check_assessable(&self, examples: &Examples<'_>) -> Result<(), Error> {
        self.check_one_output(examples)?;
        examples.labelled_rows().next().map_or_else(|| examples.labelled().map(drop), |_| Ok(()))
    }

    pub(super) fn check_one_output(&self, examples: &Examples<'_>) -> Result<(), Error> {
        let outputs = self.targets("scoring")?;
        if let Some(second) = outputs.get(1) {
            return Err(Error::target(&second.name, "is a second output, but scores are for one"));
        }
        examples.only_target()?;
        examples.check_form(outputs)
    }

    /// How its predictions are scored by default. The targets are in its classes.
    pub(crate) fn scoring<'a>(
        &'a self,
        targets: &'a Targets,
        weights: Option<&'a [f64]>,
        basis: Basis,
    ) -> Scoring<'a> {
        let guesses = ndarray::aview1(&self.metadata.prior).insert_axis(ndarray::Axis(0));
        let defaults = self.head().default_metrics(&targets.output);
        Scoring {
            defaults,
            targets,
            weights,
            guesses,
            positive: self.positive(),
            decision: self.decision(),
            basis,
            metrics: &[],
        }
    }
}
