//! What the sums of a model's trees mean.

use std::any::Any;
use std::fmt::Debug;

use boscage_data::{Categories, Column, ColumnKind, Outputs};
use boscage_ensemble::Link;
use serde::{Deserialize, Serialize};

use crate::examples::{Output, Task};
use crate::file::{FileError, Kind, Tagged};
use crate::model::{Predictions, Saved};

/// Says what the sums of an ensemble mean: probabilities, values, anomaly scores or anything else.
///
/// A model without one has a [`TargetHead`]. One of your own also needs serde's traits and a
/// [`Kind`], to be saved.
pub trait Head: Any + Debug + Send + Sync {
    /// What makes predictions of the sums.
    fn link(&self) -> Link {
        Link::Identity
    }

    /// `None` if a prediction estimates the target. Otherwise the model has no scores, permutation
    /// importance, intervals or report, and this says what it is, such as `an isolation forest`.
    fn without_target(&self) -> Option<&str> {
        None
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
