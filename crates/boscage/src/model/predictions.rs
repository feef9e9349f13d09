//! Predicting.

use boscage_cpu::Runner;
use boscage_data::{Column, Inputs, Table, Unseen};
use boscage_ensemble::Link;
use ndarray::Array2;

use crate::error::Error;
use crate::model::Model;

impl Model {
    /// Predicts each row of a table, on every core. Columns are matched by name if both have names.
    pub fn predict(&self, table: &Table<'_>) -> Result<Predictions<'_>, Error> {
        self.predict_on(table, &Runner::new())
    }

    /// As [`predict`](Self::predict), on `runner`'s threads.
    pub fn predict_on(&self, table: &Table<'_>, runner: &Runner) -> Result<Predictions<'_>, Error> {
        self.predict_inputs(&Inputs::new(self.schema(), table)?, runner)
    }

    /// As [`predict_on`](Self::predict_on), for a table that has been read by its schema.
    pub fn predict_inputs(
        &self,
        inputs: &Inputs<'_>,
        runner: &Runner,
    ) -> Result<Predictions<'_>, Error> {
        let values = self.predictions_of(self.forest.predict_inputs(inputs, runner)?);
        Ok(Predictions { model: self, values, unseen: inputs.unseen().to_vec() })
    }

    /// The prediction for one row, given as the value of each feature.
    pub fn predict_row(&self, row: &[f64]) -> Vec<f64> {
        self.prediction_of(self.forest.predict_row(row))
    }

    /// The predicted class of each output for each row, by its number. It is what
    /// [`Predictions::classes`] gives, without the memory of every probability.
    pub fn classify(&self, table: &Table<'_>, runner: &Runner) -> Result<Array2<u32>, Error> {
        self.classify_inputs(&Inputs::new(self.schema(), table)?, runner)
    }

    /// As [`classify`](Self::classify), for a table that has been read by its schema.
    pub fn classify_inputs(
        &self,
        inputs: &Inputs<'_>,
        runner: &Runner,
    ) -> Result<Array2<u32>, Error> {
        let is_plain = self.calibration().is_none() && self.decision().is_likeliest();
        if is_plain && matches!(self.link(), Link::Identity | Link::Log) {
            return Ok(self.forest.classify_inputs(inputs, runner)?);
        }
        let classes = ndarray::Array1::from(self.predict_inputs(inputs, runner)?.classes(0));
        Ok(classes.insert_axis(ndarray::Axis(1)))
    }
}

/// What a model predicts for the rows of a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Predictions<'m> {
    /// The model.
    pub model: &'m Model,
    /// A row for each of the table's: the probability of each class of each output, or a number
    /// for each output.
    pub values: Array2<f64>,
    /// The levels that training never saw, which were treated as missing.
    pub unseen: Vec<Unseen>,
}

impl<'m> Predictions<'m> {
    /// The predicted class of an output for each row, by its number; empty for regression.
    pub fn classes(&self, output: usize) -> Vec<u32> {
        let Some(range) = self.model.form().class_ranges().nth(output) else { return Vec::new() };
        let rows = self.values.rows().into_iter().filter_map(|row| row.to_slice());
        rows.map(|shares| self.model.decision().of(&shares[range.clone()]) as u32).collect()
    }

    /// The predicted class of an output for each row, spelled as in training; empty for regression.
    pub fn labels(&self, output: usize) -> Vec<&'m str> {
        let label = |class: u32| self.model.outputs()[output].classes[class as usize].as_str();
        self.classes(output).into_iter().map(label).collect()
    }

    /// The predictions as the named [columns](super::Head::columns) of the model's head.
    pub fn columns(&self, probabilities: bool) -> Vec<(String, Column<'static>)> {
        self.model.head().columns(self, probabilities)
    }
}
