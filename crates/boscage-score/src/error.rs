//! What can go wrong in scoring tables.

/// Tables that cannot be scored. Rows are counted from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message explains its variant and fields")]
pub enum Error {
    #[error("{table}: {error}")]
    Within { table: String, error: Box<Error> },
    #[error("column `{column}` has {found} in row {row} (counting from 0); expected {expected}")]
    Cell { column: String, row: usize, found: String, expected: &'static str },
    #[error("column `{0}` has no values: it is missing in every row")]
    AllMissing(String),
    #[error("the key {key} is in both row {} and row {} (counting from 0)", rows[0], rows[1])]
    RepeatedKey { key: String, rows: [usize; 2] },
    #[error(
        "the number {id} could be any of `{spellings}`; give the column as text in every table"
    )]
    AmbiguousId { id: String, spellings: String },
    #[error(
        "every user's values count the places of the list, so they may be ranks (lowest first) \
         and not scores (highest first); say which by the option `ranks`"
    )]
    MaybeRanks,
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
    #[error("the parts have different labels; give each part the values of the whole tables")]
    DifferentLabels,
    #[error(transparent)]
    Metric(#[from] boscage_metric::Error),
    #[error(transparent)]
    Data(#[from] boscage_data::Error),
    #[error(transparent)]
    Cancelled(#[from] boscage_cpu::Cancelled),
}

impl Error {
    pub(crate) fn within(self, table: &str) -> Self {
        Self::Within { table: table.into(), error: Box::new(self) }
    }
}
