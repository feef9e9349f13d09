//! What a caller can say about a file.

use boscage_cpu::Runner;
use serde::{Deserialize, Serialize};

/// How to read a table. Whatever is left unset is found from the file.
///
/// A name finds the column spelled so, or else its one match in another letter case. The columns
/// of a file without a header are `x0`, `x1` and so on. [`Batches`](crate::Batches) has its
/// columns from a model, and does not look at the first six fields. In a list, neighbours that
/// make one column's name when joined by commas stand for that column.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The column to return [apart](crate::Loaded::target), both as guessed and as spelled.
    pub target: Option<String>,
    /// Columns to read as levels, spelled as in the file.
    pub categorical: Vec<String>,
    /// Columns to read as numbers; any other cell in them is missing.
    pub numeric: Vec<String>,
    /// Columns to leave out unread.
    pub ignore: Vec<String>,
    /// If any are given, the only columns to read besides the target.
    pub only: Vec<String>,
    /// Columns of ids, if the file has them: numbers if all their cells are, and otherwise levels.
    pub ids: Vec<String>,
    /// Texts that mean a missing value in any column, besides the usual ones.
    pub missing: Vec<String>,
    /// The character between cells.
    pub delimiter: Option<u8>,
    /// Whether the columns have a row of names.
    pub header: Option<bool>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Whether `01/02/2024` is the first of February.
    pub day_first: Option<bool>,
    /// Whether `24-03-05` begins with its year.
    pub year_first: bool,
    /// The index of a LIBSVM file's first column: 0 or 1.
    pub first_index: Option<u8>,
    /// The sheet of a workbook, by name or counted from 1.
    pub sheet: Option<String>,
    /// The threads to use, and who may cancel.
    pub runner: Runner,
}

/// The mark before a number's fraction. The other one separates thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl Decimal {
    pub(crate) fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }
}

impl std::str::FromStr for Decimal {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "." | "point" => Ok(Self::Point),
            "," | "comma" => Ok(Self::Comma),
            _ => Err(format!("the decimal mark is `{text}`; expected `.` or `,`")),
        }
    }
}

/// How a file spelled its numbers and dates.
///
/// A model keeps this from training, for later files that are too short to show their own way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spelling {
    /// The character between cells. `decimal` holds only for files with the same one.
    pub delimiter: Option<u8>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Whether dates had the day before the month.
    pub day_first: Option<bool>,
}
