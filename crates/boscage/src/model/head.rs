//! What the sums of a model's trees mean.

use std::any::Any;
use std::fmt::Debug;

use boscage_cpu::Runner;
use boscage_data::{Categories, Column, ColumnKind, Inputs, Outputs, SettingError};
use boscage_ensemble::Link;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::examples::{Examples, Output, Task};
use crate::file::{FileError, Kind, Tagged};
use crate::model::{Diagnose, Model, Predictions, Saved};

/// Says what the sums of an ensemble mean: probabilities, values, anomaly scores or anything else.
///
/// A model without one has a [`TargetHead`]. One of your own also needs serde's traits and a
/// [`Kind`], to be saved.
pub trait Head: Any + Debug + Send + Sync {
    /// What makes predictions of the sums.
    fn link(&self) -> Link {
        Link::Identity
    }

    /// `None` if a prediction estimates the target. Otherwise this says what the model is, such
    /// as `an isolation forest`, and it has scores and importance only by a [`diagnoser`](Self::diagnoser).
    fn without_target(&self) -> Option<&str> {
        None
    }

    /// What judges a model that has targets but does not predict them.
    fn diagnoser(&self) -> Option<&dyn Diagnose> {
        None
    }

    /// Whether it gives [`standard_errors`](Self::standard_errors). The model's intervals are then
    /// normal confidence intervals.
    fn has_standard_errors(&self) -> bool {
        false
    }

    /// For each row, its one prediction and the standard error of that.
    fn standard_errors(
        &self,
        _model: &Model,
        _inputs: &Inputs<'_>,
        _runner: &Runner,
    ) -> Result<Array2<f64>, Error> {
        Err(SettingError::needs("a standard error", "a head that gives it").into())
    }

    /// The prediction that ignores the features, which scores are shown beside. By default it is each
    /// class's share of the weight, or the mean.
    fn guess(&self, examples: &Examples<'_>) -> Vec<f64> {
        examples.prior()
    }

    /// The names of the numbers in a prediction of this `form`, by a model that learned `targets`.
    fn outputs(&self, targets: &[Output], _form: &Outputs) -> Vec<Output> {
        targets.to_vec()
    }

    /// The names of the metrics that an output is scored by, unless others are asked for. The first
    /// is the headline.
    fn default_metrics(&self, output: &Output) -> Vec<String> {
        usual_metrics(output)
    }

    /// The predictions as named columns. By default they are `prediction`, and with `probabilities`
    /// `probability_LABEL` for each class. Of several outputs, each puts its name after the first word.
    fn columns(
        &self,
        predictions: &Predictions<'_>,
        probabilities: bool,
    ) -> Vec<(String, Column<'static>)> {
        let outputs = predictions.model.outputs();
        let (mut columns, mut numbers) = (Vec::new(), predictions.values.columns().into_iter());
        for (number, Output { name, kind, classes, .. }) in outputs.iter().enumerate() {
            let suffix = if outputs.len() == 1 { String::new() } else { format!("_{name}") };
            let prediction = match (predictions.model.task(), kind) {
                (Task::Classification, _) => {
                    Categories::new(classes.clone(), predictions.classes(number)).into()
                }
                (_, ColumnKind::Time) => Column::Time(predictions.values.column(number).to_vec()),
                _ => predictions.values.column(number).to_vec().into(),
            };
            columns.push((format!("prediction{suffix}"), prediction));
            for (label, shares) in classes.iter().filter(|_| probabilities).zip(&mut numbers) {
                columns.push((format!("probability{suffix}_{label}"), shares.to_vec().into()));
            }
        }
        columns
    }
}

fn usual_metrics(output: &Output) -> Vec<String> {
    let names: &[&str] = match output.classes.len() {
        0 => &["rmse", "mae", "r2"],
        2 => &["accuracy", "balanced_accuracy", "roc_auc"],
        _ => &["accuracy", "balanced_accuracy"],
    };
    names.iter().map(|&name| name.to_owned()).collect()
}

/// The head of a model that predicts its target: the probability of each class, or a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TargetHead {
    /// What makes those of the sums.
    pub link: Link,
    /// Which quantile of the target a number is, if it is one. The pinball loss then scores it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quantile: Option<f64>,
}

impl Kind for TargetHead {
    const KIND: &str = "target";
}

impl Head for TargetHead {
    fn guess(&self, examples: &Examples<'_>) -> Vec<f64> {
        use boscage_boost::{Objective, QuantileLoss};
        let Some(level) = self.quantile else { return examples.prior() };
        let weights = Vec::from_iter((0..examples.n_rows()).map(|row| examples.weight(row)));
        QuantileLoss(level).base_score(&examples.target(), &weights)
    }

    fn link(&self) -> Link {
        self.link
    }

    fn default_metrics(&self, output: &Output) -> Vec<String> {
        match self.quantile {
            Some(level) => vec![format!("pinball@{level}")],
            None => usual_metrics(output),
        }
    }
}

impl Saved<dyn Head> {
    pub(crate) fn head<H: Head + Kind + Serialize>(head: H) -> Result<Self, FileError> {
        Ok(Self { tagged: Tagged::of(&head)?, value: Some(std::sync::Arc::new(head)) })
    }
}
