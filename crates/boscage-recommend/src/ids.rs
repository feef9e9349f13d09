//! The ids of users or items, numbered.

use std::borrow::Cow;
use std::sync::OnceLock;

use boscage::{Categories, Column, ColumnKind, Table};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::error::Error;

/// The number of an id that training never saw. No list is this long, so every lookup misses it.
pub(crate) const NEW: u32 = u32::MAX;

/// A column that has an id in every row.
pub(crate) struct IdColumn {
    /// Only levels that some row has, each once.
    pub(crate) categories: Categories,
    is_numeric: bool,
}

impl IdColumn {
    pub(crate) fn read(table: &Table<'_>, name: &str) -> Result<Self, Error> {
        let column = table.column(table.position(name)?);
        let digits =
            if let Column::F32(_) = *column { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
        let is_numeric = column.kind() == ColumnKind::Numeric;
        for row in 0..column.n_rows() {
            let expected = match column.number(row).abs() {
                id if id.is_nan() => "an id",
                id if is_numeric && id >= (1u64 << digits) as f64 => {
                    "an id that a float holds exactly; give long ids as text"
                }
                _ => continue,
            };
            return Err(Error::cell(name, &column, row, expected));
        }
        Ok(Self { categories: column.to_categories().sorted(), is_numeric })
    }
}

/// Ids as they were spelled. An id's number is its place.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Ids {
    texts: Vec<String>,
    /// Whether they came as numbers, which have no spelling of their own.
    are_numbers: bool,
    #[serde(skip)]
    by_text: OnceLock<HashMap<String, u32>>,
    /// [`NEW`] where several ids spell one number.
    #[serde(skip)]
    by_number: OnceLock<HashMap<u64, u32>>,
}

impl Ids {
    /// The ids in a column, and each row's number.
    pub(crate) fn of(column: &IdColumn) -> (Self, Vec<u32>) {
        Self { are_numbers: column.is_numeric, ..Self::default() }.extended(column)
    }

    /// These ids followed by the new ones in a column, and each row's number.
    pub(crate) fn extended(&self, column: &IdColumn) -> (Self, Vec<u32>) {
        let (levels, mut numbers) = (column.categories.levels(), self.find_levels(column));
        let mut new: Vec<_> = (0..levels.len()).filter(|&level| numbers[level] == NEW).collect();
        // The levels are sorted as text, so this puts whole numbers in their own order.
        new.sort_by_key(|&level| levels[level].len());
        let mut texts = self.texts.clone();
        for level in new {
            numbers[level] = texts.len() as u32;
            texts.push(levels[level].clone());
        }
        let ids = Self { texts, are_numbers: self.are_numbers, ..Self::default() };
        (ids, column.categories.codes().iter().map(|&code| numbers[code as usize]).collect())
    }

    /// The number of each row's id, or [`NEW`].
    pub(crate) fn find(&self, column: &IdColumn) -> Vec<u32> {
        let numbers = self.find_levels(column);
        column.categories.codes().iter().map(|&code| numbers[code as usize]).collect()
    }

    /// Text matches text exactly. Where either side came as numbers, `7` also matches `007`.
    fn find_levels(&self, column: &IdColumn) -> Vec<u32> {
        let by_text = self.by_text.get_or_init(|| self.texts.iter().cloned().zip(0..).collect());
        let by_value = |text: &str| {
            let number = number(text).filter(|_| self.are_numbers || column.is_numeric)?;
            self.by_number.get_or_init(|| self.numbered()).get(&number)
        };
        let find = |text: &String| by_text.get(text).or_else(|| by_value(text)).map_or(NEW, |&n| n);
        column.categories.levels().iter().map(find).collect()
    }

    fn numbered(&self) -> HashMap<u64, u32> {
        let mut by_number = HashMap::default();
        for (text, place) in self.texts.iter().zip(0..) {
            if let Some(number) = number(text) {
                by_number.entry(number).and_modify(|found| *found = NEW).or_insert(place);
            }
        }
        by_number
    }

    pub(crate) fn len(&self) -> usize {
        self.texts.len()
    }

    pub(crate) fn texts(&self) -> &[String] {
        &self.texts
    }

    /// A column of the ids that have these numbers.
    pub(crate) fn column(&self, numbers: impl Iterator<Item = u32>) -> Column<'static> {
        Categories::from_keys(numbers.map(Some), |&id| self.texts[id as usize].clone()).into()
    }
}

fn number(text: &str) -> Option<u64> {
    let is_exact = |number: &f64| number.abs() < (1u64 << f64::MANTISSA_DIGITS) as f64;
    text.parse().ok().filter(is_exact).map(|number: f64| (number + 0.0).to_bits())
}

/// A column that has a date or a number in every row.
pub(crate) fn times<'t>(table: &'t Table<'_>, name: &str) -> Result<Cow<'t, [f64]>, Error> {
    let expected = "a date or a number";
    let times = numbers(table, name, expected)?;
    match times.iter().position(|time| time.is_nan()) {
        Some(row) => {
            Err(Error::Cell { column: name.into(), row, found: "nothing".into(), expected })
        }
        None => Ok(times),
    }
}

/// A column of numbers, booleans or times as numbers, with NaN where one is missing.
pub(crate) fn numbers<'t>(
    table: &'t Table<'_>,
    name: &str,
    expected: &'static str,
) -> Result<Cow<'t, [f64]>, Error> {
    let column = table.column(table.position(name)?);
    let numbers: Cow<[f64]> = match &column {
        Cow::Borrowed(Column::F64(values)) => Cow::Borrowed(values),
        other => other.to_numbers().into(),
    };
    let is_text = column.kind() == ColumnKind::Categorical;
    let is_wrong = |&number: &f64| number.abs() > 1e100 || is_text && !number.is_nan();
    match numbers.iter().position(is_wrong) {
        Some(row) => Err(Error::cell(name, &column, row, expected)),
        None if numbers.iter().all(|number| number.is_nan()) => Err(Error::NoValues(name.into())),
        None => Ok(numbers),
    }
}
