//! Scoring tables of predictions against a table of what happened.

mod ids;
mod join;
mod lists;
mod paired;
mod parts;
mod report;
mod run;
mod source;
mod text;

use boscage_cpu::Runner;
use boscage_data::{Column, Table};

pub use parts::PartialReport;
pub use report::{ClassReport, LabelScores, ModelReport, Report, Score, UserReport, Users};

use self::run::Run;
use self::source::Source;
use crate::named::ListKind;
use crate::{
    Error, NamedMetric, Partial, Ranking, RankingScore, Ties, UsersWithoutRelevant, ZeroDivision,
};

/// How to score tables of predictions: the metrics, the columns and the conventions.
///
/// ```
/// use boscage_cpu::Runner;
/// use boscage_data::Table;
/// use boscage_metric::{NamedMetric, Scoring};
///
/// let actual = Table::from_columns([
///     ("user", vec!["ann", "ann"].into()),
///     ("item", vec![1.0, 2.0].into()),
///     ("rating", vec![5.0, 2.0].into()),
/// ])?;
/// let predicted = Table::from_columns([
///     ("user", vec!["ann", "ann", "ann"].into()),
///     ("item", vec!["2", "3", "1"].into()),
///     ("rating", vec![3.0, 4.5, 4.0].into()),
/// ])?;
/// let scoring = Scoring::new(NamedMetric::parse_all(["rmse", "mrr@10"])?).on(["user", "item"]);
/// let report = scoring.score(&actual, &[("mine", &predicted)], &Runner::new())?;
///
/// let mine = &report.models[0];
/// assert_eq!((mine.value("rmse"), mine.value("mrr@10")), (Some(1.0), Some(0.5)));
/// assert_eq!(mine.n_only_predicted, 1);
/// # Ok::<(), boscage_metric::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scoring<'t> {
    metrics: Vec<NamedMetric>,
    on: Vec<String>,
    actual_name: String,
    actual_column: Option<String>,
    predicted_column: Option<String>,
    weight_column: Option<String>,
    threshold: Option<f64>,
    predicted_threshold: Option<f64>,
    positive: Option<String>,
    zero_division: ZeroDivision,
    ties: Ties,
    without_relevant: UsersWithoutRelevant,
    history: Option<Source<'t>>,
    items: Option<Source<'t>>,
    confidence: f64,
    with_intervals: bool,
    by_class: bool,
    by_user: bool,
    whole_values: Vec<Column<'static>>,
}

impl<'t> Scoring<'t> {
    /// Scores with these metrics. With none: RMSE and MAE for numbers, and accuracy otherwise.
    pub fn new(metrics: impl IntoIterator<Item = NamedMetric>) -> Self {
        Self {
            metrics: metrics.into_iter().collect(),
            on: Vec::new(),
            actual_name: "the actual table".into(),
            actual_column: None,
            predicted_column: None,
            weight_column: None,
            threshold: None,
            predicted_threshold: None,
            positive: None,
            zero_division: ZeroDivision::default(),
            ties: Ties::default(),
            without_relevant: UsersWithoutRelevant::default(),
            history: None,
            items: None,
            confidence: 0.95,
            with_intervals: true,
            by_class: false,
            by_user: false,
            whole_values: Vec::new(),
        }
    }

    /// Joins rows on these columns; for lists the first is the user. With none, rows pair by
    /// position.
    pub fn on(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { on: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// What messages call the actual table, such as the name of its file.
    pub fn actual_name(self, name: impl Into<String>) -> Self {
        Self { actual_name: name.into(), ..self }
    }

    /// The column of actual values. By default it is the one that is not a key or the weight; for
    /// lists there may be none, and then every row is relevant.
    pub fn actual_column<'n>(self, name: impl Into<Option<&'n str>>) -> Self {
        Self { actual_column: name.into().map(String::from), ..self }
    }

    /// The column of predictions. By default it is the one that is not a key, or else the one
    /// named `prediction`.
    pub fn predicted_column<'n>(self, name: impl Into<Option<&'n str>>) -> Self {
        Self { predicted_column: name.into().map(String::from), ..self }
    }

    /// The column of the actual table that weighs the rows.
    pub fn weight_column<'n>(self, name: impl Into<Option<&'n str>>) -> Self {
        Self { weight_column: name.into().map(String::from), ..self }
    }

    /// Turns ratings into labels, `good` from this value up and `bad` below. In lists, the good
    /// items are the relevant ones, each with grade 1.
    pub fn threshold(self, threshold: impl Into<Option<f64>>) -> Self {
        Self { threshold: threshold.into(), ..self }
    }

    /// A threshold for the predictions alone, where they are on another scale.
    pub fn predicted_threshold(self, threshold: impl Into<Option<f64>>) -> Self {
        Self { predicted_threshold: threshold.into(), ..self }
    }

    /// The label that is scored against the rest. Of two labels, the default is the later in order.
    pub fn positive<'n>(self, label: impl Into<Option<&'n str>>) -> Self {
        Self { positive: label.into().map(String::from), ..self }
    }

    /// Sets what a precision, recall or F-score of 0/0 counts as.
    pub fn zero_division(self, zero_division: ZeroDivision) -> Self {
        Self { zero_division, ..self }
    }

    /// Sets how equal scores in a list are ordered. Items are compared as text.
    pub fn ties(self, ties: Ties) -> Self {
        Self { ties, ..self }
    }

    /// Sets what becomes of users who have no relevant item.
    pub fn users_without_relevant(self, without_relevant: UsersWithoutRelevant) -> Self {
        Self { without_relevant, ..self }
    }

    /// The training interactions, with the key columns, which tell how popular each item is.
    pub fn history<'a: 't>(self, table: impl Into<Option<&'t Table<'a>>>) -> Self {
        Self { history: table.into().map(|table| Source { name: "the history", table }), ..self }
    }

    /// A table of items, with the item's key column. All its other columns are features.
    pub fn items<'a: 't>(self, table: impl Into<Option<&'t Table<'a>>>) -> Self {
        Self { items: table.into().map(|table| Source { name: "the item table", table }), ..self }
    }

    /// The confidence of the intervals; 0.95 by default.
    pub fn confidence(self, confidence: f64) -> Self {
        Self { confidence, ..self }
    }

    /// Whether rating and label metrics get intervals and tests, as they do by default.
    pub fn intervals(self, with_intervals: bool) -> Self {
        Self { with_intervals, ..self }
    }

    /// Whether to report the confusion matrix and the scores of each label.
    pub fn by_class(self, by_class: bool) -> Self {
        Self { by_class, ..self }
    }

    /// Whether to report the list metrics of each user.
    pub fn by_user(self, by_user: bool) -> Self {
        Self { by_user, ..self }
    }

    /// For [`partial`](Self::partial): the distinct values of each whole table, the actual one
    /// first, so that every part numbers the labels alike. Where a table holds scores, any one
    /// with a fraction stands for them all.
    pub fn whole_values(self, columns: impl IntoIterator<Item = Column<'static>>) -> Self {
        Self { whole_values: columns.into_iter().collect(), ..self }
    }

    /// Scores each named table of predictions, and tests each later one against the first.
    ///
    /// Rating and label metrics use the rows that every table has. List metrics use all rows.
    pub fn score(
        &self,
        actual: &Table,
        predicted: &[(&str, &Table)],
        runner: &Runner,
    ) -> Result<Report, Error> {
        Run::new(self, actual, predicted, runner)?.report()
    }

    /// As [`score`](Self::score), for a part of the tables: all the rows of some keys or, for list
    /// metrics, of some users. It may be empty.
    ///
    /// Label metrics need a threshold or the [`whole_values`](Self::whole_values). Of the metrics
    /// beyond accuracy, only `user_coverage` and `prediction_coverage` can be taken in parts.
    pub fn partial(
        &self,
        actual: &Table,
        predicted: &[(&str, &Table)],
        runner: &Runner,
    ) -> Result<PartialReport, Error> {
        for metric in &self.metrics {
            if let Some(ListKind::Quality(..) | ListKind::CatalogueCoverage(_)) = metric.list_kind()
            {
                return Err(metric.unusable("it needs the whole tables on one machine"));
            }
        }
        Run::new(self, actual, predicted, runner)?.partial()
    }

    /// The mergeable state of each metric, all of them ranking metrics, for tables that hold all
    /// the rows of some of the users.
    pub fn partial_rankings(
        &self,
        actual: &Table,
        predicted: &Table,
        runner: &Runner,
    ) -> Result<Vec<Partial>, Error> {
        let is_ranking =
            |metric: &&NamedMetric| matches!(metric.list_kind(), Some(ListKind::Ranking(..)));
        if let Some(other) = self.metrics.iter().find(|metric| !is_ranking(metric)) {
            return Err(other.unusable("it is not a ranking metric"));
        }
        let report = self.partial(actual, &[("the predicted table", predicted)], runner)?;
        Ok(report.models.into_iter().flat_map(|model| model.states).collect())
    }

    fn ranking(&self, score: RankingScore, k: usize) -> Ranking {
        score.at(k).ties(self.ties).users_without_relevant(self.without_relevant)
    }
}
