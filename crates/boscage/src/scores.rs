//! How good some predictions are, beside always guessing the same.

use std::borrow::Cow;

use boscage_cpu::Runner;
use boscage_data::likeliest;
use boscage_metric::{Confusion, Estimate, Input, NamedMetric, Rows};
use ndarray::{Array2, ArrayView1, s};
use serde::{Deserialize, Serialize};

use crate::output::Given;
use crate::{Answers, Error};

/// One metric of some predictions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// The metric's name, as it was asked for.
    pub name: String,
    /// Its value, or NaN where it is undefined.
    pub value: f64,
    /// How much the value would vary between samples of this size.
    pub standard_error: f64,
    /// Its value for always predicting the training rows' commonest class, class shares or mean.
    pub guess: f64,
}

/// The scores of predictions for one output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    /// The number of rows scored: those with an answer, a prediction and some weight.
    pub n_rows: usize,
    /// Each metric. The first of the defaults is `accuracy` or `rmse`.
    pub metrics: Vec<Score>,
    /// The labels that the confusion matrix numbers: the model's, then any that it never saw.
    pub classes: Vec<String>,
    /// The confusion matrix; empty for regression.
    pub confusion: Confusion,
}

impl Scores {
    /// The value of the metric with this name.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.metrics.iter().find(|score| score.name == name).map(|score| score.value)
    }

    /// Tries `metrics` on one row, so that any which does not suit the task fails before training.
    pub(crate) fn check(
        answers: &Answers,
        prior: &[f64],
        metrics: &[NamedMetric],
    ) -> Result<(), Error> {
        let guess = ArrayView1::from(prior).insert_axis(ndarray::Axis(0));
        Self::new(&answers.select(&[0]), None, &guess.to_owned(), guess, metrics, &Runner::new())
            .map(drop)
    }

    /// Scores the rows whose prediction is not NaN, by `metrics` or else by the defaults for the
    /// task; `None` if there is no such row. `guesses` has one row for each, or one for all.
    pub(crate) fn new(
        answers: &Answers,
        weights: Option<&[f64]>,
        predictions: &Array2<f64>,
        guesses: ndarray::ArrayView2<'_, f64>,
        metrics: &[NamedMetric],
        runner: &Runner,
    ) -> Result<Option<Self>, Error> {
        let classes = answers.output.classes.clone();
        let firsts = predictions.column(0).into_iter().enumerate();
        let weight = |(row, first): (usize, &f64)| {
            if first.is_nan() { 0.0 } else { weights.map_or(1.0, |weights| weights[row]) }
        };
        let weights: Vec<f64> = firsts.map(weight).collect();
        let n_rows = weights.iter().filter(|&&weight| weight > 0.0).count();
        if n_rows == 0 {
            return Ok(None);
        }
        let weights = weights.iter().any(|&weight| weight != 1.0).then_some(&weights[..]);
        let defaults = NamedMetric::parse_all(match classes.len() {
            0 => &["rmse", "mae", "r2"][..],
            2 => &["accuracy", "balanced_accuracy", "roc_auc"],
            _ => &["accuracy", "balanced_accuracy"],
        })?;
        let metrics = if metrics.is_empty() { &defaults } else { metrics };
        let needs_shares = metrics.iter().any(|metric| metric.input() == Input::Probabilities);

        let guesses =
            guesses.broadcast(predictions.dim()).expect("a guess is as wide as a prediction");
        let [predicted, guessed] = [predictions.view(), guesses]
            .map(|matrix| Predicted::new(matrix, classes.len(), needs_shares));
        let [rows, guess_rows] =
            [&predicted, &guessed].map(|predicted| predicted.beside(answers).weights(weights));
        let score = |metric: &NamedMetric| {
            let Estimate { value, standard_error } = metric.estimate(&rows, runner)?;
            Ok(Score {
                name: metric.name().into(),
                value,
                standard_error,
                guess: metric.value(&guess_rows, runner)?,
            })
        };
        let metrics = metrics.iter().map(score).collect::<Result<_, Error>>()?;
        let confusion =
            if classes.is_empty() { Confusion::default() } else { rows.confusion(runner)? };
        Ok(Some(Self { n_rows, metrics, classes, confusion }))
    }
}

/// Predictions in the forms that metrics read.
struct Predicted<'a> {
    classes: Vec<u32>,
    /// The values, or else the probabilities if they are needed.
    numbers: Option<Cow<'a, [f64]>>,
}

impl<'a> Predicted<'a> {
    fn new(matrix: ndarray::ArrayView2<'a, f64>, n_classes: usize, needs_shares: bool) -> Self {
        let class = |shares: ArrayView1<'_, f64>| shares.as_slice().map_or(0, likeliest) as u32;
        let classes = if n_classes == 0 {
            Vec::new()
        } else {
            matrix.rows().into_iter().map(class).collect()
        };
        let numbers = (n_classes == 0 || needs_shares).then(|| match matrix.to_slice() {
            Some(numbers) if n_classes <= matrix.ncols() => numbers.into(),
            _ => {
                // A class that training never saw has probability 0.
                let mut wider = Array2::zeros((matrix.nrows(), n_classes.max(1)));
                wider.slice_mut(s![.., ..matrix.ncols()]).assign(&matrix);
                wider.into_raw_vec_and_offset().0.into()
            }
        });
        Self { classes, numbers }
    }

    fn beside<'r>(&'r self, answers: &'r Answers) -> Rows<'r> {
        match (&answers.given, self.numbers.as_deref()) {
            (Given::Values(actual), numbers) => Rows::values(actual, numbers.unwrap_or_default()),
            (Given::Classes(actual), shares) => {
                let rows =
                    Rows::classes(actual, answers.output.classes.len()).predicted(&self.classes);
                shares.map_or(rows, |shares| rows.probabilities(shares))
            }
        }
    }
}
