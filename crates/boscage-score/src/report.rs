//! What scoring tables found.

use boscage_data::Notice;
use boscage_metric::{
    ClassScore, Comparison, Confusion, ConfusionCell, Evaluation, Interval, NamedMetric,
    UsersWithoutRelevant, ZeroDivision,
};
use serde::{Deserialize, Serialize, Serializer};

use crate::error::Error;

/// The scores of one or more tables of predictions. It displays as a table for a terminal.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Each metric's name and its value for the first table. It serialises as a map.
    #[serde(serialize_with = "as_map")]
    pub metrics: Vec<(String, f64)>,
    /// The confidence of the intervals.
    pub confidence: f64,
    /// The number of actual rows.
    pub n_actual: usize,
    /// The number of rows that every table has, if rating or label metrics were taken from them.
    pub n_scored: Option<usize>,
    /// The label that was scored against the rest, if any.
    pub positive: Option<String>,
    /// The users, if there were list metrics.
    pub users: Option<Users>,
    /// One for each table of predictions.
    pub models: Vec<ModelReport>,
}

impl Report {
    pub(crate) fn new(
        models: Vec<ModelReport>,
        confidence: f64,
        (n_actual, n_scored): (usize, Option<usize>),
        positive: Option<String>,
        users: Option<Users>,
    ) -> Self {
        let first = models.iter().take(1).flat_map(|model| &model.scores);
        let metrics = first.map(|score| (score.metric.name().into(), score.interval.value));
        Self { metrics: metrics.collect(), confidence, n_actual, n_scored, positive, users, models }
    }
}

/// The users of all the tables together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Users {
    /// How many there are.
    pub n_users: usize,
    /// How many have no relevant item.
    pub n_without_relevant: usize,
    /// What became of those.
    pub without_relevant: UsersWithoutRelevant,
}

/// The scores of one table of predictions.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ModelReport {
    /// The table's name.
    pub name: String,
    /// The number of its rows.
    pub n_rows: usize,
    /// The number of its rows that the actual table has too.
    pub n_matched: usize,
    /// The number of actual rows that it lacks.
    pub n_only_actual: usize,
    /// The number of its rows that the actual table lacks.
    pub n_only_predicted: usize,
    /// The number of users with relevant items who got no list, if there were list metrics.
    pub n_users_without_list: Option<usize>,
    #[serde(skip)]
    pub(crate) maybe_ranks: Option<Notice>,
    /// One for each metric, in the order asked.
    pub scores: Vec<Score>,
    /// The details for each label, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by_class: Option<ClassReport>,
    /// The details for each user, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by_user: Option<UserReport>,
}

impl ModelReport {
    /// The value of the metric that was asked for by this name.
    pub fn value(&self, metric: &str) -> Option<f64> {
        self.scores
            .iter()
            .find(|score| score.metric.name() == metric)
            .map(|score| score.interval.value)
    }
}

/// One metric of one table.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// The metric.
    pub metric: NamedMetric,
    /// Whether a higher value is better.
    pub higher_is_better: bool,
    /// Its value and confidence interval.
    #[serde(flatten)]
    pub interval: Interval,
    /// For every table but the first, its paired test against the first.
    pub versus_first: Option<Comparison>,
    /// The most by which the value can differ from the exact one: 0, but for an area that was
    /// [merged from parts](crate::PartialReport).
    #[serde(skip_serializing_if = "is_zero")]
    pub error_bound: f64,
}

impl Score {
    pub(crate) fn new(
        metric: &NamedMetric,
        evaluation: &Evaluation,
        first: Option<&Evaluation>,
        confidence: f64,
    ) -> Result<Self, Error> {
        Ok(Self {
            metric: metric.clone(),
            higher_is_better: metric.higher_is_better(),
            interval: evaluation.interval(confidence)?,
            versus_first: first.map(|first| evaluation.versus(first, confidence)).transpose()?,
            error_bound: 0.0,
        })
    }
}

fn is_zero(number: &f64) -> bool {
    *number == 0.0
}

/// The scores of each label, and the confusion matrix. It displays as tables for a terminal.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClassReport {
    /// One for each class, in the order of their numbers.
    pub labels: Vec<LabelScores>,
    /// The cells of the confusion matrix that are above zero.
    pub confusion: Vec<ConfusionCell>,
}

/// The scores of one label against the rest.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LabelScores {
    /// The label.
    pub label: String,
    /// Its precision.
    pub precision: f64,
    /// Its recall.
    pub recall: f64,
    /// Its F1.
    pub f1: f64,
    /// The weight of the rows that have it.
    pub support: f64,
}

impl ClassReport {
    /// The report for a matrix whose classes have these `labels`.
    pub fn new(labels: &[String], confusion: &Confusion, zero_division: ZeroDivision) -> Self {
        let totals = confusion.totals();
        let scores = |(label, class): (&String, u32)| {
            let total = totals.class(class);
            let [precision, recall, f1] =
                [ClassScore::Precision, ClassScore::Recall, ClassScore::F(1.0)]
                    .map(|score| score.of(total, zero_division));
            LabelScores { label: label.clone(), precision, recall, f1, support: total.actual }
        };
        Self {
            labels: labels.iter().zip(0..).map(scores).collect(),
            confusion: confusion.cells().collect(),
        }
    }
}

/// The list metrics of each user, as columns.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct UserReport {
    /// The users' ids.
    pub users: Vec<String>,
    /// Each metric's name and its value for each user, NaN for one who is left out. It serialises
    /// as a map.
    #[serde(serialize_with = "as_map")]
    pub metrics: Vec<(String, Vec<f64>)>,
}

fn as_map<S: Serializer>(
    pairs: &[(String, impl Serialize)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}
