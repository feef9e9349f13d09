//! The built-in metrics by name.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{
    Agreement, Area, Average, ClassScore, Coverage, Error, Explained, Gain, ProbabilityLoss,
    Quality, RankingScore, RatingLoss,
};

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
    List(ListMetric),
}

/// A built-in metric of ranked lists. Each number is its k.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ListMetric {
    /// How well the first k places hold the relevant items.
    Ranking(RankingScore, usize),
    /// What the first k places are like, apart from being right.
    Quality(Quality, usize),
    /// How much of what was asked for got an answer.
    Coverage(Coverage),
    /// The share of all items that are in the first k places of some list.
    CatalogueCoverage(usize),
}

impl ListMetric {
    /// How many places of a list the metric reads.
    pub fn depth(&self) -> usize {
        match *self {
            Self::Ranking(_, k)
            | Self::Quality(_, k)
            | Self::CatalogueCoverage(k)
            | Self::Coverage(Coverage::Users(k)) => k,
            Self::Coverage(Coverage::Predictions) => 1,
        }
    }
}

fn at_k(k: usize) -> [(&'static str, ListMetric); 14] {
    let ranking = |score| ListMetric::Ranking(score, k);
    let quality = |quality| ListMetric::Quality(quality, k);
    [
        ("precision", ranking(RankingScore::Precision)),
        ("recall", ranking(RankingScore::Recall)),
        ("hit_rate", ranking(RankingScore::HitRate)),
        ("map", ranking(RankingScore::AveragePrecision)),
        ("map_min", ranking(RankingScore::AveragePrecisionMin)),
        ("mrr", ranking(RankingScore::ReciprocalRank)),
        ("ndcg", ranking(RankingScore::Ndcg(Gain::Linear))),
        ("ndcg_exp", ranking(RankingScore::Ndcg(Gain::Exponential))),
        ("catalogue_coverage", ListMetric::CatalogueCoverage(k)),
        ("user_coverage", ListMetric::Coverage(Coverage::Users(k))),
        ("novelty", quality(Quality::Novelty)),
        ("diversity", quality(Quality::Diversity)),
        ("serendipity", quality(Quality::Serendipity)),
        ("popularity_bias", quality(Quality::PopularityBias)),
    ]
}

const PLAIN: [(&str, Kind); 14] = [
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
    ("prediction_coverage", Kind::List(ListMetric::Coverage(Coverage::Predictions))),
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
             _micro or _weighted; and for lists f1@K, {}@K",
            PLAIN.map(|(name, _)| name).join(", "),
            at_k(1).map(|(name, _)| name).join("@K, ")
        )
    }

    /// The name, as it was asked for.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether a higher value means better predictions.
    pub fn higher_is_better(&self) -> bool {
        !matches!(
            self.kind,
            Kind::Rating(_)
                | Kind::Probability(_)
                | Kind::List(ListMetric::Quality(Quality::PopularityBias, _))
        )
    }

    /// What the metric is computed from.
    pub fn input(&self) -> Input {
        match self.kind {
            Kind::Rating(_) | Kind::Explained(_) => Input::Values,
            Kind::Accuracy | Kind::Agreement(_) | Kind::Class(..) => Input::Classes,
            Kind::Probability(_) | Kind::Area(_) => Input::Probabilities,
            Kind::List(_) => Input::Lists,
        }
    }

    /// Whether the value depends on which class is [positive](crate::positive_class), so that it
    /// should be shown with that class's label.
    pub fn has_positive_class(&self) -> bool {
        matches!(self.kind, Kind::Class(_, None) | Kind::Area(_))
    }

    /// The metric, if it is one of lists.
    pub fn list_metric(&self) -> Option<ListMetric> {
        if let Kind::List(kind) = self.kind { Some(kind) } else { None }
    }

    /// The error that says why this metric cannot be used.
    pub fn unusable(&self, reason: &'static str) -> Error {
        Error::Unusable { metric: self.name.clone(), reason }
    }

    /// The error for scoring one of `n_classes` against the rest when none is named.
    pub fn not_binary(&self, n_classes: usize) -> Error {
        let advice = match self.kind {
            Kind::Class(..) => {
                "add _macro, _micro or _weighted to its name, or name the positive class; a threshold turns ratings into two"
            }
            _ => "name the positive class; a threshold turns ratings into two",
        };
        Error::NotBinary { metric: self.name.clone(), n_classes, advice }
    }

    /// The error for rows that lack this metric's [`input`](Self::input).
    pub fn lacks_input(&self) -> Error {
        Error::Needs { metric: self.name.clone(), needs: self.input() }
    }
}

impl FromStr for NamedMetric {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let name = name.trim().to_owned();
        let lower = name.to_lowercase().replace('-', "_");
        let wrong = |reason| Error::Unusable { metric: name.clone(), reason };
        let kind = match lower.split_once('@') {
            Some(("pinball", quantile)) => {
                let quantile = quantile.parse().ok().filter(|q| (0.0..=1.0).contains(q));
                let quantile = quantile.ok_or_else(|| wrong("expected a quantile from 0 to 1"))?;
                Some(Kind::Rating(RatingLoss::Pinball(quantile)))
            }
            Some((stem, k)) => {
                let k = k.parse().ok().filter(|&k| k > 0);
                list_kind(
                    stem,
                    k.ok_or_else(|| wrong("expected a whole number above 0 after the @"))?,
                )
            }
            None => row_kind(&lower).or_else(|| whole_list_kind(&lower)),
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

fn list_kind(name: &str, k: usize) -> Option<Kind> {
    let name = name.replace("catalog_", "catalogue_");
    let known = at_k(k).into_iter().find(|(known, _)| *known == name).map(|(_, kind)| kind);
    known.or_else(|| Some(ListMetric::Ranking(RankingScore::F(beta(&name)?), k))).map(Kind::List)
}

/// Without a k, any list covers a user, and the metrics that do not divide by k read whole lists.
fn whole_list_kind(name: &str) -> Option<Kind> {
    match name {
        "user_coverage" => list_kind(name, 1),
        "serendipity" => None,
        _ => list_kind(name, usize::MAX),
    }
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
