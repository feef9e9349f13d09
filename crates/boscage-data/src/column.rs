//! One column of a table, as given.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::Categories;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ColumnKind {
    /// Ordered numbers.
    Numeric,
    /// True or false.
    Boolean,
    /// Levels, known by their text.
    Categorical,
    /// Dates and times.
    Time,
}

impl std::fmt::Display for ColumnKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Numeric => "numeric",
            Self::Boolean => "boolean",
            Self::Categorical => "categorical",
            Self::Time => "time",
        })
    }
}

/// The values of one column. Among floats, NaN is a missing value.
#[derive(Clone, Debug, PartialEq)]
pub enum Column<'a> {
    /// Numbers in double precision.
    F64(Cow<'a, [f64]>),
    /// Numbers in single precision.
    F32(Cow<'a, [f32]>),
    /// True, false or missing.
    Boolean(Vec<Option<bool>>),
    /// Levels, known by their text.
    Categorical(Categories),
    /// Seconds since 1970-01-01 00:00, on the clock of the column's [zone](crate::Meaning::zone).
    Time(Vec<f64>),
}

impl Column<'_> {
    /// What the column holds.
    pub fn kind(&self) -> ColumnKind {
        match self {
            Self::F64(_) | Self::F32(_) => ColumnKind::Numeric,
            Self::Boolean(_) => ColumnKind::Boolean,
            Self::Categorical(_) => ColumnKind::Categorical,
            Self::Time(_) => ColumnKind::Time,
        }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        match self {
            Self::F64(values) => values.len(),
            Self::F32(values) => values.len(),
            Self::Boolean(values) => values.len(),
            Self::Categorical(categories) => categories.n_rows(),
            Self::Time(values) => values.len(),
        }
    }

    /// A row as a number: 0 or 1 for a boolean, the code of a level, and NaN if it is missing.
    #[inline]
    pub fn number(&self, row: usize) -> f64 {
        match self {
            Self::F64(values) => values[row],
            Self::F32(values) => values[row].into(),
            Self::Boolean(values) => values[row].map_or(f64::NAN, f64::from),
            Self::Categorical(categories) => categories.code(row).map_or(f64::NAN, f64::from),
            Self::Time(values) => values[row],
        }
    }

    /// Every row as a [`number`](Self::number).
    pub fn to_numbers(&self) -> Vec<f64> {
        (0..self.n_rows()).map(|row| self.number(row)).collect()
    }

    /// The number of rows whose value is missing.
    pub fn n_missing(&self) -> usize {
        (0..self.n_rows()).filter(|&row| self.is_missing(row)).count()
    }

    /// Whether a row's value is missing.
    #[inline]
    pub fn is_missing(&self, row: usize) -> bool {
        match self {
            Self::Categorical(categories) => categories.level(row).is_none(),
            _ => self.number(row).is_nan(),
        }
    }

    /// Whether every value is missing.
    pub fn is_blank(&self) -> bool {
        (0..self.n_rows()).all(|row| self.is_missing(row))
    }

    /// The same column, with any numbers borrowed and not copied.
    pub fn borrowed(&self) -> Column<'_> {
        match self {
            Self::F64(values) => Column::F64(Cow::Borrowed(values)),
            Self::F32(values) => Column::F32(Cow::Borrowed(values)),
            other => other.clone(),
        }
    }

    /// The column as levels. A number's level is its shortest spelling, so `1.0` is `"1"`.
    pub fn to_categories(&self) -> Cow<'_, Categories> {
        // Adding zero turns -0.0 into 0.0.
        let spell = |number: f64| match self {
            Self::Boolean(_) => (number != 0.0).to_string(),
            Self::F32(_) => (number as f32 + 0.0).to_string(),
            _ => (number + 0.0).to_string(),
        };
        match self {
            Self::Categorical(categories) => Cow::Borrowed(categories),
            _ => {
                let numbers = (0..self.n_rows()).map(|row| self.number(row) + 0.0);
                let keys = numbers.map(|number| (!number.is_nan()).then_some(number.to_bits()));
                Cow::Owned(Categories::from_keys(keys, |&bits| spell(f64::from_bits(bits))))
            }
        }
    }

    /// The given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Column<'static> {
        fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| values[row]).collect()
        }
        match self {
            Self::F64(values) => pick(values, rows).into(),
            Self::F32(values) => pick(values, rows).into(),
            Self::Boolean(values) => Column::Boolean(pick(values, rows)),
            Self::Time(values) => Column::Time(pick(values, rows)),
            Self::Categorical(categories) => categories.select(rows).into(),
        }
    }
}

impl From<Vec<f64>> for Column<'_> {
    fn from(values: Vec<f64>) -> Self {
        Self::F64(values.into())
    }
}

impl From<Vec<f32>> for Column<'_> {
    fn from(values: Vec<f32>) -> Self {
        Self::F32(values.into())
    }
}

impl From<Vec<i32>> for Column<'_> {
    fn from(values: Vec<i32>) -> Self {
        Self::F64(values.into_iter().map(f64::from).collect())
    }
}

impl From<Vec<bool>> for Column<'_> {
    fn from(values: Vec<bool>) -> Self {
        Self::Boolean(values.into_iter().map(Some).collect())
    }
}

impl From<Vec<&str>> for Column<'_> {
    fn from(values: Vec<&str>) -> Self {
        Categories::from_keys(values.into_iter().map(Some), |text| text.to_string()).into()
    }
}

impl From<Categories> for Column<'_> {
    fn from(categories: Categories) -> Self {
        Self::Categorical(categories)
    }
}
