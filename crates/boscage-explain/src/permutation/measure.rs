//! What falls when a column is shuffled.

use std::fmt;

use boscage_metric::{Input, NamedMetric};
use boscage_split::Error;

/// What permutation importance is the worsening of.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Measure {
    /// Twice the covariance of the target and the predictions, over the target's variance. It falls
    /// as [`R2`](Self::R2) does while the predictions vary as much as before.
    ///
    /// Shuffling one of several correlated columns makes rows that deep trees answer erratically.
    /// That lowers any score, even if the target is noise, but it leaves the covariance alone.
    #[default]
    Covariance,
    /// The share of rows whose likeliest class is right, in every output.
    Accuracy,
    /// The share of the variance that is explained, as a mean over the outputs. For classes it is
    /// that of their probabilities: the Brier skill score.
    R2,
    /// Any other metric of one output. It needs every shuffled prediction in memory.
    Metric(NamedMetric),
}

impl Measure {
    /// The name of the score that stands beside the importances.
    pub fn score_name(&self) -> &str {
        match self {
            Self::Covariance | Self::R2 => "r2",
            Self::Accuracy => "accuracy",
            Self::Metric(metric) => metric.name(),
        }
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Covariance { "covariance" } else { self.score_name() })
    }
}

/// Reads `covariance`, the name of a metric, or scikit-learn's name for its scorer.
impl std::str::FromStr for Measure {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let ours = match name.strip_prefix("neg_").unwrap_or(name) {
            "covariance" => return Ok(Self::Covariance),
            "accuracy" => return Ok(Self::Accuracy),
            "r2" => return Ok(Self::R2),
            "mean_squared_error" => "mse",
            "root_mean_squared_error" => "rmse",
            "mean_absolute_error" => "mae",
            "brier_score" => "brier",
            "matthews_corrcoef" => "mcc",
            "roc_auc_ovr" => "roc_auc",
            other => other,
        };
        let metric = ours.parse::<NamedMetric>().ok().filter(|found| found.input() != Input::Lists);
        let expected = "covariance, or a metric of rows such as accuracy, roc_auc, f1 or rmse";
        metric.map(Self::Metric).ok_or_else(|| Error::setting("the measure", name, expected))
    }
}
