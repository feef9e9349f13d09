//! The built-in metrics by name.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Agreement, Area, Average, ClassScore, Error, Explained, ProbabilityLoss, RatingLoss};

/// What a metric is computed from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Input {
    /// Actual and predicted numbers.
    Values,
    /// Actual and predicted classes.
    Classes,
    /// Actual classes, and probabilities or, for the areas, any scores.
    Probabilities,
    /// Each user's graded and scored items.
    Lists,
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Values => "actual and predicted numbers",
            Self::Classes => "actual and predicted classes",
            Self::Probabilities => "actual classes and predicted probabilities",
            Self::Lists => "a list for each user, from rows keyed by user and item",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Rating(RatingLoss),
    Explained(Explained),
    Accuracy,
    Agreement(Agreement),
    /// Without an average, the score of the positive class.
    Class(ClassScore, Option<Average>),
    Probability(ProbabilityLoss),
    Area(Area),
}

const PLAIN: [(&str, Kind); 13] = [
    ("rmse", Kind::Rating(RatingLoss::Rmse)),
    ("mae", Kind::Rating(RatingLoss::Mae)),
    ("mse", Kind::Rating(RatingLoss::Mse)),
    ("r2", Kind::Explained(Explained::R2)),
    ("explained_variance", Kind::Explained(Explained::Variance)),
    ("accuracy", Kind::Accuracy),
    ("balanced_accuracy", Kind::Agreement(Agreement::BalancedAccuracy)),
    ("mcc", Kind::Agreement(Agreement::Mcc)),
    ("kappa", Kind::Agreement(Agreement::Kappa)),
    ("roc_auc", Kind::Area(Area::RocAuc)),
    ("average_precision", Kind::Area(Area::AveragePrecision)),
    ("log_loss", Kind::Probability(ProbabilityLoss::Log)),
    ("brier", Kind::Probability(ProbabilityLoss::Brier)),
];

const AVERAGES: [(&str, Average); 3] =
    [("_macro", Average::Macro), ("_micro", Average::Micro), ("_weighted", Average::Weighted)];

/// A built-in metric, parsed from a name such as `rmse`, `f1_macro` or `ndcg@10`.
///
/// It serialises as its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct NamedMetric {
    name: String,
    pub(crate) kind: Kind,
}

impl NamedMetric {
    /// Parses each of `names`.
    pub fn parse_all(names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<Self>, Error> {
        names.into_iter().map(|name| name.as_ref().parse()).collect()
    }

    /// The names that parse, in words for a help text.
    pub fn known_names() -> String {
        format!(
            "{}, pinball@Q; precision, recall and f1 (or f2, f0.5, ...), each also with _macro, \
             _micro or _weighted",
            PLAIN.map(|(name, _)| name).join(", ")
        )
    }

    /// The name, as it was asked for.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether a higher value means better predictions.
    pub fn higher_is_better(&self) -> bool {
        !matches!(self.kind, Kind::Rating(_) | Kind::Probability(_))
    }

    /// What the metric is computed from.
    pub fn input(&self) -> Input {
        match self.kind {
            Kind::Rating(_) | Kind::Explained(_) => Input::Values,
            Kind::Accuracy | Kind::Agreement(_) | Kind::Class(..) => Input::Classes,
            Kind::Probability(_) | Kind::Area(_) => Input::Probabilities,
        }
    }

    pub(crate) fn lacks_input(&self) -> Error {
        Error::Needs { metric: self.name.clone(), needs: self.input() }
    }
}

impl FromStr for NamedMetric {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let name = name.trim().to_owned();
        let lower = name.to_lowercase().replace('-', "_");
        let wrong = |reason| Error::MetricName { name: name.clone(), reason };
        let kind = match lower.split_once('@') {
            Some(("pinball", quantile)) => {
                let quantile = quantile.parse().ok().filter(|q| (0.0..=1.0).contains(q));
                let quantile = quantile.ok_or_else(|| wrong("expected a quantile from 0 to 1"))?;
                Some(Kind::Rating(RatingLoss::Pinball(quantile)))
            }
            Some(_) => None,
            None => row_kind(&lower),
        };
        match kind {
            Some(kind) => Ok(Self { name, kind }),
            None => Err(Error::UnknownMetric { name, known: Self::known_names() }),
        }
    }
}

fn row_kind(name: &str) -> Option<Kind> {
    let name = match name {
        "pinball" => return Some(Kind::Rating(RatingLoss::Pinball(0.5))),
        "auc" => "roc_auc",
        "logloss" => "log_loss",
        _ => name,
    };
    if let Some((_, kind)) = PLAIN.iter().find(|(plain, _)| *plain == name) {
        return Some(*kind);
    }
    let averaged = |&(suffix, average)| Some((name.strip_suffix::<&str>(suffix)?, Some(average)));
    let (stem, average) = AVERAGES.iter().find_map(averaged).unwrap_or((name, None));
    let score = match stem {
        "precision" => ClassScore::Precision,
        "recall" => ClassScore::Recall,
        _ => ClassScore::F(beta(stem)?),
    };
    Some(Kind::Class(score, average))
}

/// The beta in a name such as `f0.5`.
fn beta(name: &str) -> Option<f64> {
    name.strip_prefix('f')?.parse().ok().filter(|beta| (0.0..1e100).contains(beta))
}

impl TryFrom<String> for NamedMetric {
    type Error = Error;

    fn try_from(name: String) -> Result<Self, Error> {
        name.parse()
    }
}

impl From<NamedMetric> for String {
    fn from(metric: NamedMetric) -> Self {
        metric.name
    }
}

impl fmt::Display for NamedMetric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name)
    }
}
