//! What can be wrong with a file.

use std::fmt;

use boscage_data::ColumnKind;

use crate::places::Place;

/// A file that cannot be read as a table.
#[derive(Debug, thiserror::Error)]
#[error("{file}: {problem}")]
pub struct Error {
    /// The file's path, or "standard input".
    pub file: String,
    /// What is wrong, where, and the way out.
    pub problem: Problem,
}

/// What is wrong with a file. The way out is given by the command's option names.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message explains its variant and fields")]
pub enum Problem {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Table(#[from] boscage_data::Error),
    #[error(transparent)]
    Cancelled(#[from] boscage_cpu::Cancelled),
    #[error("the file holds no table")]
    Empty,
    #[error("the table has a header but no rows")]
    NoRows,
    #[error("the file changed while it was read")]
    Changed,
    #[error("this is not CSV, Parquet, xlsx or LIBSVM; save the table as one of them")]
    UnknownFormat,
    #[error("this is {0}; save the table as CSV, Parquet, xlsx or LIBSVM")]
    OtherFormat(&'static str),
    #[error("this folder cannot be read as a table of Parquet parts: {0}")]
    Folder(String),
    #[error(
        "there is not enough memory: {n_rows} rows need {megabytes} MB more. Leave columns out \
         with --ignore, or use fewer rows"
    )]
    Memory { n_rows: usize, megabytes: usize },
    #[error(
        "the formula in line {line}, column `{column}`, has no stored value; open the workbook in \
         a spreadsheet and save it, so that it is calculated"
    )]
    Formula { line: u64, column: String },
    #[error("this {format} file cannot be read: {cause}")]
    Format { format: &'static str, cause: String },
    #[error(
        "line {line}, which begins `{start}`, has {found} cell(s); expected {expected}. Mend the \
         line, or name the separator with --delimiter if it is not {delimiter:?}"
    )]
    Ragged { line: u64, start: String, found: usize, expected: usize, delimiter: char },
    #[error("line {line} opens a quote that is not closed; close it, or remove it")]
    OpenQuote { line: u64 },
    #[error("{place} has more than {limit} {what}, which is the limit")]
    Limit { place: Place, what: &'static str, limit: usize },
    #[error(
        "two columns are named `{0}`; rename one, or give --no-header if that line is not a header"
    )]
    RepeatedName(String),
    #[error(
        "{cell} is not {}, as most of the column is. Mend it, or give --missing to read it as \
         missing, or --categorical to read the column as text", a(*kind)
    )]
    Stray { cell: Cell, kind: ColumnKind },
    #[error(
        "{cell} is not {expected}, as the column was in training. Mend it, or give --missing to \
         read it as missing"
    )]
    WrongKind { cell: Cell, expected: String },
    #[error(
        "{cell} is not a number in {unit}, as most of the column is. Give the column one unit, or \
         give --categorical to read it as text"
    )]
    Unit { cell: Cell, unit: String },
    #[error(
        "{0} may hold a decimal mark or a thousands separator; give --decimal . or --decimal ,"
    )]
    AmbiguousNumber(Cell),
    #[error("the commas in line {line} may be decimal marks; name the separator with --delimiter")]
    AmbiguousDelimiter { line: u64 },
    #[error("{0} may have its day or its month first; give --day-first or --month-first")]
    AmbiguousDate(Cell),
    #[error("{0} may have its year first; give --year-first, --day-first or --month-first")]
    AmbiguousYear(Cell),
    #[error(
        "the model and the file leave open whether its first column has the index 0 or 1; give \
         --first-index 0 or --first-index 1"
    )]
    AmbiguousIndex,
    #[error("{0} has its day first, but {1} has its month first; write all dates one way")]
    MixedDates(Box<Cell>, Box<Cell>),
    #[error("{0} seems to begin a row of totals. Delete the row, or give --categorical to keep it")]
    Totals(Cell),
}

impl Problem {
    /// The cell that is at fault, if one is.
    pub fn cell(&self) -> Option<&Cell> {
        match self {
            Self::Stray { cell, .. } | Self::WrongKind { cell, .. } | Self::Unit { cell, .. } => {
                Some(cell)
            }
            Self::AmbiguousNumber(cell)
            | Self::AmbiguousDate(cell)
            | Self::AmbiguousYear(cell)
            | Self::Totals(cell) => Some(cell),
            Self::MixedDates(cell, _) => Some(cell),
            _ => None,
        }
    }
}

/// What a cell of a kind is called in a sentence.
pub(crate) fn a(kind: ColumnKind) -> &'static str {
    match kind {
        ColumnKind::Numeric => "a number",
        ColumnKind::Boolean => "true or false",
        ColumnKind::Categorical => "text",
        ColumnKind::Time => "a date or time",
    }
}

/// A cell that a message is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    /// Its line or row.
    pub place: Place,
    /// Its column's name.
    pub column: String,
    /// Its text.
    pub value: String,
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` ({}, column `{}`)", excerpt(&self.value), self.place, self.column)
    }
}

/// The start of a text, fit to print.
pub(crate) fn excerpt(text: &str) -> String {
    text.chars().take(60).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

pub(crate) type Result<T, E = Problem> = std::result::Result<T, E>;

/// Runs a library's reader, which may panic on a damaged file.
#[cfg(any(feature = "parquet", feature = "xlsx"))]
pub(crate) fn guarded<T, E: fmt::Display>(
    format: &'static str,
    read: impl FnOnce() -> Result<T, E>,
) -> Result<T> {
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(read));
    let result = result.map_or(Err("it is damaged".into()), |r| r.map_err(|e| e.to_string()));
    result.map_err(|cause| Problem::Format { format, cause })
}
