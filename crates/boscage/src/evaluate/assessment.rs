//! Predictions beside the right answers, for charts of how they differ.

use boscage_cpu::Runner;
use boscage_data::{Categories, Column, ColumnKind, Table};
use ndarray::Array2;

use super::scores::Scoring;
use crate::output::Given;
use crate::{Answers, Basis, Error, Examples, Model, Scores};

/// A prediction and an answer for each of some [`Examples::answered_rows`], and their scores.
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
    /// Scores predictions that this model's trees made for the [`Examples::answered_rows`], such as
    /// those out of bag. `None` if no row has both a prediction and some weight.
    pub fn assess(
        &self,
        examples: &Examples<'_>,
        predictions: Array2<f64>,
        basis: Basis,
        runner: &Runner,
    ) -> Result<Option<Assessment>, Error> {
        self.check_assessable(examples)?;
        let (examples, prior) = (examples.answered()?, &self.about.prior);
        examples.check_length("the predictions", predictions.nrows())?;
        boscage_data::Error::check_length("a prediction", predictions.ncols(), prior.len())?;
        let answers = examples.answers[0].in_classes_of(&self.outputs()[0]);
        let weight =
            |(row, first): (usize, &f64)| if first.is_nan() { 0.0 } else { examples.weight(row) };
        let weights: Vec<f64> = predictions.column(0).iter().enumerate().map(weight).collect();
        let positive = self.positive_for(&examples)?;
        let scoring = Scoring { positive, ..self.scoring(&answers, Some(&weights), basis) };
        let scores = scoring.of(predictions.view(), runner)?;
        let actual = answers.to_column().to_numbers();
        Ok(scores.map(|scores| Assessment { scores, actual, predictions, weights }))
    }

    /// Fails unless the model and the examples have one output, for the same task, and some answer.
    pub fn check_assessable(&self, examples: &Examples<'_>) -> Result<(), Error> {
        self.check_one_output(examples)?;
        examples.answered_rows().next().map_or_else(|| examples.answered().map(drop), |_| Ok(()))
    }

    pub(super) fn check_one_output(&self, examples: &Examples<'_>) -> Result<(), Error> {
        let (task, name) = (self.task(), &examples.only_answers()?.output.name);
        match self.outputs() {
            [_, second, ..] => {
                Err(Error::target(&second.name, "is a second output, but scores are for one"))
            }
            _ if examples.task() != task => {
                Err(Error::target(name, format!("does not suit a model for {task}")))
            }
            _ => Ok(()),
        }
    }
}

impl Answers {
    /// The answers as a column: of labels, numbers or times.
    pub fn to_column(&self) -> Column<'_> {
        match &self.given {
            Given::Classes(classes) => {
                Categories::new(self.output.classes.clone(), classes.clone()).into()
            }
            Given::Values(times) if self.output.kind == ColumnKind::Time => {
                Column::Time(times.clone())
            }
            Given::Values(values) => Column::F64(values.into()),
        }
    }
}

impl Examples<'_> {
    /// The same answers, weights and groups for another table of as many rows.
    pub fn with_table<'t>(&self, table: Table<'t>) -> Result<Examples<'t>, Error> {
        let Examples { table, answers, .. } = Examples::new(table, self.answers.clone())?;
        let (weights, groups) = (self.weights.clone(), self.groups.clone());
        Ok(Examples { table, answers, weights, groups, positive: self.positive.clone() })
    }
}
