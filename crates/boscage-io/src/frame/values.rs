//! One column, as a program holds it.

use boscage_data::{Categories, Column, Error, Meaning, Quantity};

use crate::raw::Raw;
use crate::raw::texts::{TextKind, Texts};
use crate::raw::times::Times;
use crate::raw::value::{self, Value};

/// The cells of one column of a [`Frame`](crate::Frame). Times are seconds since 1970.
///
/// What is wrong with them is told only if the column is read.
pub struct Values<'a>(Held<'a>);

enum Held<'a> {
    Raw(Raw<'a>),
    Wrong(Error),
    #[cfg(feature = "arrow")]
    Arrow(&'a arrow_schema::Field, Vec<&'a arrow_array::ArrayRef>),
}

impl<'a> Values<'a> {
    fn new(raw: Result<Raw<'a>, Error>) -> Self {
        Self(raw.map_or_else(Held::Wrong, Held::Raw))
    }

    /// Values of a known kind. The levels of a category are never parsed in training.
    pub fn typed(column: Column<'a>) -> Self {
        Self::new(Raw::of(column, Meaning::plain(), TextKind::Levels))
    }

    pub(super) fn meant(column: Column<'a>, meaning: &Meaning) -> Self {
        let kind = if meaning.declared { TextKind::Levels } else { TextKind::Cells };
        Self::new(Raw::of(column, meaning, kind))
    }

    /// Text, which is read as a file's cells are.
    pub fn text(cells: Categories) -> Self {
        Self(Held::Raw(Raw::Texts(Texts::of(&cells, TextKind::Cells))))
    }

    /// Whole numbers, which keep all their digits if they are ids.
    pub fn wholes(wholes: impl IntoIterator<Item = Option<i128>>) -> Self {
        Self(Held::Raw(Raw::wholes(wholes.into_iter())))
    }

    /// Times in UTC, which belong to a zone such as `America/New_York` or `+05:30`.
    pub fn instants(seconds: Vec<f64>, zone: &str) -> Self {
        Self::new(Times::zoned(seconds, zone).map(Raw::Times))
    }

    /// Lengths of time, in seconds.
    pub fn durations(seconds: Vec<f64>) -> Self {
        Self(Held::Raw(Raw::Doubles(seconds.into(), Quantity::Duration)))
    }

    /// Seconds since midnight.
    pub fn times_of_day(seconds: Vec<f64>) -> Self {
        Self(Held::Raw(Raw::Times(Times::naive(seconds, Quantity::TimeOfDay))))
    }

    /// Periods as pandas numbers them, of a frequency such as `M` or `Q-DEC`.
    pub fn periods(ordinals: Vec<Option<i64>>, frequency: &str) -> Self {
        Self::new(Raw::periods(ordinals.into_iter(), frequency).ok_or_else(|| Error::ColumnType {
            name: String::new(),
            found: format!("periods of the frequency `{frequency}`"),
            expected: "one such as `M` or `Q-DEC`",
        }))
    }

    /// A category in which row `i` has the row `codes[i]` of `levels`, or is missing if there is no
    /// such row. If it is `ordered`, the levels rise.
    pub fn dictionary(levels: Self, codes: Vec<u32>, ordered: bool) -> Self {
        let codes = codes.into_iter().map(|code| code as usize);
        Self::new(levels.into_raw("").map(|raw| raw.into_dictionary(codes, ordered)))
    }

    /// Cells that each have a type of their own.
    pub fn cells(cells: &[Value<'_>]) -> Self {
        Self(Held::Raw(value::column(cells)))
    }

    /// The chunks of an Arrow column. Floats that lie in one piece are not copied.
    #[cfg(feature = "arrow")]
    pub fn arrow(
        field: &'a arrow_schema::Field,
        chunks: impl IntoIterator<Item = &'a arrow_array::ArrayRef>,
    ) -> Self {
        Self(Held::Arrow(field, chunks.into_iter().collect()))
    }

    pub(super) fn n_rows(&self) -> usize {
        match &self.0 {
            Held::Raw(raw) => raw.n_rows(),
            Held::Wrong(_) => 0,
            #[cfg(feature = "arrow")]
            Held::Arrow(_, chunks) => chunks.iter().map(|chunk| chunk.len()).sum(),
        }
    }

    pub(super) fn into_raw(self, name: &str) -> Result<Raw<'a>, Error> {
        match self.0 {
            Held::Raw(raw) => Ok(raw),
            Held::Wrong(Error::ColumnType { found, expected, .. }) => {
                Err(Error::ColumnType { name: name.into(), found, expected })
            }
            Held::Wrong(error) => Err(error),
            #[cfg(feature = "arrow")]
            Held::Arrow(field, chunks) => crate::raw::arrow::column(field, &chunks),
        }
    }
}
