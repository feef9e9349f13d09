//! What can be wrong with a table.

use crate::ColumnKind;
use crate::words::list;

/// A table, target or weight that cannot be used. Rows are counted from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message explains its variant and fields")]
pub enum Error {
    #[error("there is no column `{name}`; the columns are {known}")]
    UnknownColumn { name: String, known: String },
    #[error("the table lacks columns that the model needs: {0}")]
    AbsentColumns(String),
    #[error("two columns are named `{0}`")]
    RepeatedColumn(String),
    #[error("the table has {found} columns; expected {expected}")]
    ColumnCount { found: usize, expected: usize },
    #[error("column `{name}` is {found}, but it was {expected} in training")]
    Kind { name: String, found: ColumnKind, expected: ColumnKind },
    #[error("column `{name}` holds {found}; expected {expected}")]
    ColumnType { name: String, found: String, expected: &'static str },
    #[error("{} (row {row}, column `{name}`) {problem}", crate::words::quoted(value))]
    Cell { name: String, row: usize, value: String, problem: String },
    #[error("{what} has {found} rows; expected {expected}")]
    Length { what: String, found: usize, expected: usize },
    #[error("the table has no rows")]
    NoRows,
    #[error("there are {found} {what}; the limit is {limit}")]
    TooMany { what: &'static str, found: usize, limit: usize },
    #[error("the weight of row {row} is {weight}; expected a finite number that is not negative")]
    Weight { row: usize, weight: f64 },
    #[error("every weight is zero; expected at least one above zero")]
    ZeroWeights,
    #[error("the target of row {row} is {value:?}; expected a number between -1e100 and 1e100")]
    TargetValue { row: usize, value: f64 },
    #[error("the class of row {row} is {class}; expected one below {n_classes}")]
    Class { row: usize, class: u32, n_classes: usize },
    #[error("the time of row {row} is missing, so it has no place in time order")]
    MissingTime { row: usize },
    #[error("feature `{name}`{} {problem}", row.map_or(String::new(), |row| format!(" of row {row}")))]
    Feature { name: String, row: Option<usize>, problem: String },
    #[error("the time zone `{0}` is unknown; expected a name such as Europe/Paris, or +01:00")]
    Zone(String),
    #[error("the target has no outputs")]
    NoOutputs,
    #[error("the sparse matrix cannot be used: {0}")]
    Sparse(String),
    #[error(transparent)]
    Cancelled(#[from] boscage_cpu::Cancelled),
}

impl Error {
    /// No column has the name `name`.
    pub fn unknown_column(name: &str, known: &[impl AsRef<str>]) -> Self {
        Self::UnknownColumn { name: name.into(), known: list(known) }
    }

    /// A model needs these columns, which a table lacks.
    pub fn absent_columns(names: &[impl AsRef<str>]) -> Self {
        Self::AbsentColumns(list(names))
    }

    /// Fails unless `what` has the `expected` number of rows.
    pub fn check_length(what: &str, found: usize, expected: usize) -> Result<(), Self> {
        if found == expected {
            Ok(())
        } else {
            Err(Self::Length { what: what.into(), found, expected })
        }
    }

    /// Fails if there are more of `what` than the `limit`.
    pub fn check_limit(what: &'static str, found: usize, limit: usize) -> Result<(), Self> {
        if found <= limit { Ok(()) } else { Err(Self::TooMany { what, found, limit }) }
    }
}
