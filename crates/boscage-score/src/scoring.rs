//! The settings of a scoring.

use boscage_data::{Column, Table};
use boscage_metric::{
    NamedMetric, Ranking, RankingScore, Ties, UsersWithoutRelevant, ZeroDivision,
};

use crate::dates::{Dates, TextReader};
use crate::source::Source;

/// How to score tables of predictions: the metrics, the columns and the conventions.
#[derive(Clone, Debug)]
pub struct Scoring<'t> {
    pub(crate) metrics: Vec<NamedMetric>,
    pub(crate) on: Vec<String>,
    pub(crate) dates: Option<Dates<'t>>,
    pub(crate) actual_name: String,
    pub(crate) actual_column: Option<String>,
    pub(crate) predicted_column: Option<String>,
    pub(crate) weight_column: Option<String>,
    pub(crate) threshold: Option<f64>,
    pub(crate) predicted_threshold: Option<f64>,
    pub(crate) positive: Option<String>,
    pub(crate) zero_division: ZeroDivision,
    pub(crate) ranks: Option<bool>,
    pub(crate) ties: Ties,
    pub(crate) without_relevant: UsersWithoutRelevant,
    pub(crate) history: Option<Source<'t>>,
    pub(crate) items: Option<Source<'t>>,
    pub(crate) confidence: f64,
    pub(crate) with_intervals: bool,
    pub(crate) by_class: bool,
    pub(crate) by_user: bool,
    pub(crate) whole_values: Vec<Column<'static>>,
    pub(crate) whole_weights: Option<Vec<f64>>,
}

impl<'t> Scoring<'t> {
    /// Scores with these metrics. With none: RMSE and MAE for numbers, and accuracy otherwise.
    pub fn new(metrics: impl IntoIterator<Item = NamedMetric>) -> Self {
        Self {
            metrics: metrics.into_iter().collect(),
            on: Vec::new(),
            dates: None,
            actual_name: "the actual table".into(),
            actual_column: None,
            predicted_column: None,
            weight_column: None,
            threshold: None,
            predicted_threshold: None,
            positive: None,
            zero_division: ZeroDivision::default(),
            ranks: None,
            ties: Ties::default(),
            without_relevant: UsersWithoutRelevant::default(),
            history: None,
            items: None,
            confidence: 0.95,
            with_intervals: true,
            by_class: false,
            by_user: false,
            whole_values: Vec::new(),
            whole_weights: None,
        }
    }

    /// Joins rows on these columns; for lists the first is the user. With none, rows pair by
    /// position.
    pub fn on(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { on: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// Joins a key that is text as dates, if `reader` finds dates in it in every table. Each table
    /// may then spell them its own way.
    pub fn dates_by(self, reader: &'t TextReader<'t>) -> Self {
        Self { dates: Some(Dates(reader)), ..self }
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

    /// The label that is scored against the rest. Of two labels, the default is the
    /// [`positive_class`](boscage_metric::positive_class) of the actual table.
    pub fn positive<'n>(self, label: impl Into<Option<&'n str>>) -> Self {
        Self { positive: label.into().map(String::from), ..self }
    }

    /// Sets what a precision, recall or F-score of 0/0 counts as.
    pub fn zero_division(self, zero_division: ZeroDivision) -> Self {
        Self { zero_division, ..self }
    }

    /// Whether the predictions in lists are ranks, lowest first, or scores, highest first.
    ///
    /// By default a column named `rank` or `position` holds ranks and any other scores, but values
    /// that run from 1 to k for every user are refused.
    pub fn ranks(self, are_ranks: impl Into<Option<bool>>) -> Self {
        Self { ranks: are_ranks.into(), ..self }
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

    /// The rows, or the weight, that each of the actual [`whole_values`](Self::whole_values) has in
    /// the whole table, so that every part takes the same label for positive. By default 1 each.
    pub fn whole_weights(self, weights: impl Into<Option<Vec<f64>>>) -> Self {
        Self { whole_weights: weights.into(), ..self }
    }

    pub(crate) fn ranking(&self, score: RankingScore, k: usize) -> Ranking {
        score.at(k).ties(self.ties).users_without_relevant(self.without_relevant)
    }
}
