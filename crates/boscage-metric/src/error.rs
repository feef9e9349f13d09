//! What can go wrong in scoring.

use crate::Input;

/// A name or an input that cannot be scored. Rows are counted from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message explains its variant and fields")]
pub enum Error {
    #[error("there is no metric `{name}`; the metrics are {known}")]
    UnknownMetric { name: String, known: String },
    #[error("the metric `{metric}` cannot be used: {reason}")]
    Unusable { metric: String, reason: &'static str },
    #[error("the metric `{metric}` needs {needs}")]
    Needs { metric: String, needs: Input },
    #[error(
        "the metric `{metric}` scores one class against the rest, but there are {n_classes}; {advice}"
    )]
    NotBinary { metric: String, n_classes: usize, advice: &'static str },
    #[error("the states are of different metrics, and cannot be merged")]
    DifferentMetrics,
    #[error("the parts have different labels; give each part the values of the whole tables")]
    DifferentLabels,
    #[error("{name} is {value}; expected {expected}")]
    Setting { name: &'static str, value: f64, expected: &'static str },
    #[error("{what} have {found} values; expected {expected}")]
    Length { what: &'static str, found: usize, expected: usize },
    #[error("the {what} of row {row} is {value}; expected {expected}")]
    Value { what: &'static str, row: usize, value: f64, expected: &'static str },
    #[error("there is no class {class}; there are {n_classes}, numbered from 0")]
    Class { class: u32, n_classes: usize },
    #[error("item {item} has more than one {what} in the list")]
    RepeatedItem { what: &'static str, item: u32 },
    #[error("{table}: {error}")]
    Within { table: String, error: Box<Error> },
    #[error("column `{column}` has {found} in row {row} (counting from 0); expected {expected}")]
    Cell { column: String, row: usize, found: String, expected: &'static str },
    #[error("the key {key} is in both row {} and row {} (counting from 0)", rows[0], rows[1])]
    RepeatedKey { key: String, rows: [usize; 2] },
    #[error(
        "the number {id} could be any of `{spellings}`; give the column as text in every table"
    )]
    AmbiguousId { id: String, spellings: String },
    #[error("there is no label `{label}`; the labels include `{known}`")]
    UnknownLabel { label: String, known: String },
    #[error("there is no column of values besides the keys")]
    NoValueColumn,
    #[error("the values could be in any of `{0}`; name their column, or the key columns")]
    ValueColumns(String),
    #[error("there are {found} rows for {expected} actual ones; name key columns to join them on")]
    RowCount { found: usize, expected: usize },
    #[error("no key is in every table: {0}")]
    NothingShared(String),
    #[error("there is no table of predictions to score")]
    NoPredictions,
    #[error(transparent)]
    Data(#[from] boscage_data::Error),
    #[error(transparent)]
    Cancelled(#[from] boscage_cpu::Cancelled),
}

impl Error {
    pub(crate) fn within(self, table: &str) -> Self {
        Self::Within { table: table.into(), error: Box::new(self) }
    }

    pub(crate) fn check_length(
        what: &'static str,
        found: usize,
        expected: usize,
    ) -> Result<(), Self> {
        if found == expected { Ok(()) } else { Err(Self::Length { what, found, expected }) }
    }
}
