//! Reading checked columns out of a named table.

use std::borrow::Cow;
use std::fmt::Debug;
use std::ops::Deref;

use boscage_cpu::Runner;
use boscage_cpu::bulk::{self, CHUNK};
use boscage_data::{Column, Table, spell_time};

use crate::error::Error;
use crate::ids::EXACT_LIMIT;

/// A table, and what messages call it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Source<'t> {
    pub(crate) name: &'t str,
    pub(crate) table: &'t dyn AnyTable,
}

/// A [`Table`] with its lifetime hidden. That lifetime is invariant, so tables that borrow from
/// different places could not otherwise be listed together.
pub(crate) trait AnyTable: Debug + Sync {
    fn n_rows(&self) -> usize;
    fn n_columns(&self) -> usize;
    fn name(&self, column: usize) -> Cow<'_, str>;
    fn position(&self, name: &str) -> Result<usize, boscage_data::Error>;
    fn column(&self, column: usize) -> AnyColumn<'_>;
}

impl AnyTable for Table<'_> {
    fn n_rows(&self) -> usize {
        self.n_rows()
    }

    fn n_columns(&self) -> usize {
        self.n_columns()
    }

    fn name(&self, column: usize) -> Cow<'_, str> {
        self.name(column)
    }

    fn position(&self, name: &str) -> Result<usize, boscage_data::Error> {
        self.position(name)
    }

    fn column(&self, column: usize) -> AnyColumn<'_> {
        match self.column(column) {
            Cow::Borrowed(column) => AnyColumn::Borrowed(column),
            Cow::Owned(column) => AnyColumn::Owned(column),
        }
    }
}

/// As `Cow<Column>`, but covariant.
pub(crate) enum AnyColumn<'t> {
    Borrowed(&'t Column<'t>),
    Owned(Column<'t>),
}

impl<'t> Deref for AnyColumn<'t> {
    type Target = Column<'t>;

    fn deref(&self) -> &Column<'t> {
        match self {
            Self::Borrowed(column) => column,
            Self::Owned(column) => column,
        }
    }
}

/// One column of a [`Source`], without missing values.
pub(crate) struct Field<'t> {
    pub(crate) table: &'t str,
    pub(crate) name: String,
    pub(crate) column: AnyColumn<'t>,
}

impl<'t> Source<'t> {
    pub(crate) fn position(&self, column: &str) -> Result<usize, Error> {
        self.table.position(column).map_err(|error| Error::from(error).within(self.name))
    }

    /// The positions of the columns that are not among `taken`.
    pub(crate) fn other_columns(&self, taken: &[&String]) -> Vec<usize> {
        let taken: Vec<_> =
            taken.iter().filter_map(|name| self.table.position(name).ok()).collect();
        (0..self.table.n_columns()).filter(|column| !taken.contains(column)).collect()
    }

    fn unchecked(&self, at: usize) -> Field<'t> {
        Field { table: self.name, name: self.table.name(at).into(), column: self.table.column(at) }
    }

    pub(crate) fn field(&self, at: usize, runner: &Runner) -> Result<Field<'t>, Error> {
        let field = self.unchecked(at);
        match field.find(f64::is_nan, runner) {
            Some(0)
                if field.column.n_missing() == field.column.n_rows() && self.table.n_rows() > 1 =>
            {
                Err(Error::AllMissing(field.name).within(self.name))
            }
            Some(row) => Err(field.wrong(row, "a value")),
            None => Ok(field),
        }
    }

    /// A column of ids, which must not have lost digits on the way here.
    pub(crate) fn key(&self, name: &str, runner: &Runner) -> Result<Field<'t>, Error> {
        let field = self.unchecked(self.position(name)?);
        let limit = match *field.column {
            Column::F32(_) => (1 << f32::MANTISSA_DIGITS) as f64,
            _ => EXACT_LIMIT,
        };
        match field.find(|id| id.is_nan() | (id.abs() >= limit), runner) {
            Some(row) if field.column.is_missing(row) => Err(field.wrong(row, "an id")),
            Some(row) => {
                Err(field.wrong(row, "an id that a float holds exactly; give long ids as text"))
            }
            None => Ok(field),
        }
    }
}

impl Field<'_> {
    /// The first row whose [number](Column::number) is `wrong`.
    pub(crate) fn find(
        &self,
        wrong: impl Fn(f64) -> bool + Sync,
        runner: &Runner,
    ) -> Option<usize> {
        // The numbers of levels would cost a pass to find, and only a missing one can be wrong.
        if let Column::Categorical(texts) = &*self.column {
            let ((texts, codes), is_wrong) = (texts.as_given(), wrong(f64::NAN));
            let is_missing = |row: usize| codes[row] as usize >= texts.len();
            return bulk::find(if is_wrong { codes.len() } else { 0 }, runner, is_missing);
        }
        // A search with no early exit vectorises, and nearly always finds nothing.
        if let Column::F64(values) = &*self.column {
            let has_wrong =
                |piece: &[f64]| piece.iter().fold(false, |any, &value| any | wrong(value));
            if !runner.map(values.chunks(CHUNK), has_wrong).contains(&true) {
                return None;
            }
        }
        bulk::find(self.column.n_rows(), runner, |row| wrong(self.column.number(row)))
    }

    pub(crate) fn text(&self, row: usize) -> Option<String> {
        if let Column::Time(times) = &*self.column
            && !times[row].is_nan()
        {
            return Some(spell_time(times[row]));
        }
        self.column.select(&[row]).to_categories().level(0).map(String::from)
    }

    pub(crate) fn wrong(&self, row: usize, expected: &'static str) -> Error {
        let found = self.text(row).map_or("a missing value".into(), |text| format!("`{text}`"));
        Error::Cell { column: self.name.clone(), row, found, expected }.within(self.table)
    }

    /// The values as numbers, where true is 1.
    pub(crate) fn numbers(&self) -> Result<Cow<'_, [f64]>, Error> {
        let rows = 0..self.column.n_rows();
        match &*self.column {
            Column::F64(values) => Ok(Cow::Borrowed(values)),
            Column::Categorical(categories) => {
                let numbers: Vec<_> =
                    categories.levels().iter().map(|text| crate::ids::number(text)).collect();
                let number = |row| {
                    numbers[categories.codes()[row] as usize]
                        .ok_or_else(|| self.wrong(row, "a number"))
                };
                rows.map(number).collect()
            }
            column => Ok(rows.map(|row| column.number(row)).collect()),
        }
    }

    /// The [`numbers`](Self::numbers), if all are finite.
    pub(crate) fn finite_numbers(&self, runner: &Runner) -> Result<Cow<'_, [f64]>, Error> {
        match self.find(f64::is_infinite, runner) {
            Some(row) => Err(self.wrong(row, "a finite number")),
            None => self.numbers(),
        }
    }
}
