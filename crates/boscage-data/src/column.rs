//! One column of a table, as given.

use std::borrow::Cow;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ColumnKind {
    /// Ordered numbers.
    Numeric,
    /// True or false.
    Boolean,
    /// Unordered levels, known by their text.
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
    /// Seconds since 1970-01-01 00:00, on the clock that the user's data shows.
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
            Self::Categorical(categories) => categories.codes.len(),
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
        (0..self.n_rows()).filter(|&row| self.number(row).is_nan()).count()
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
            Self::Categorical(Categories { levels, codes }) => {
                Categories { levels: levels.clone(), codes: pick(codes, rows) }.into()
            }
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

/// A categorical column: its levels, and which of them each row has.
///
/// Only the text of a level has meaning. The order of the levels, and any that no row has, never
/// change a result.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Categories {
    levels: Vec<String>,
    codes: Vec<u32>,
}

impl Categories {
    /// The code of a missing value.
    pub const MISSING: u32 = u32::MAX;

    /// Row `i` has the level `levels[codes[i]]`, or is missing if there is no such level.
    pub fn new(levels: Vec<String>, codes: Vec<u32>) -> Self {
        Self { levels, codes }
    }

    /// One level for each distinct key, spelled by `spell`; `None` is missing.
    pub fn from_keys<K: Eq + std::hash::Hash>(
        keys: impl IntoIterator<Item = Option<K>>,
        mut spell: impl FnMut(&K) -> String,
    ) -> Self {
        let mut levels = Vec::new();
        let mut known = HashMap::default();
        let mut code_of = |key| {
            *known.entry(key).or_insert_with_key(|key| {
                levels.push(spell(key));
                levels.len() as u32 - 1
            })
        };
        let codes = keys.into_iter().map(|key| key.map_or(Self::MISSING, &mut code_of)).collect();
        Self { levels, codes }
    }

    /// The text of each level.
    pub fn levels(&self) -> &[String] {
        &self.levels
    }

    /// For each row, its place in [`levels`](Self::levels), or a larger number if it is missing.
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// A row's place in [`levels`](Self::levels).
    #[inline]
    pub fn code(&self, row: usize) -> Option<u32> {
        Some(self.codes[row]).filter(|&code| (code as usize) < self.levels.len())
    }

    /// A row's level.
    pub fn level(&self, row: usize) -> Option<&str> {
        self.levels.get(self.codes[row] as usize).map(String::as_str)
    }

    /// The levels that some row has, each once, sorted by their text.
    pub fn sorted_levels(&self) -> Vec<String> {
        let mut occurs = vec![false; self.levels.len()];
        let codes = (0..self.codes.len()).filter_map(|row| self.code(row));
        codes.for_each(|code| occurs[code as usize] = true);
        let used = self.levels.iter().zip(occurs).filter(|&(_, occurs)| occurs);
        let mut levels: Vec<String> = used.map(|(level, _)| level.clone()).collect();
        levels.sort_unstable();
        levels.dedup();
        levels
    }

    /// The same rows with only the [`sorted_levels`](Self::sorted_levels).
    pub fn sorted(&self) -> Self {
        let levels = self.sorted_levels();
        let new_code = |level| levels.binary_search(level).map_or(Self::MISSING, |at| at as u32);
        let new_codes: Vec<u32> = self.levels.iter().map(new_code).collect();
        let recode = |&code: &u32| new_codes.get(code as usize).copied().unwrap_or(Self::MISSING);
        Self { codes: self.codes.iter().map(recode).collect(), levels }
    }
}
