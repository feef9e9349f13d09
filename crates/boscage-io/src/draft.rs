//! A column of a known kind, before the file as a whole settles how it is spelled.

use boscage_data::{Column, ColumnKind};

use crate::cell::{number, time, word};
use crate::numbers::{Example, Numbers};
use crate::texts::Texts;
use crate::{Cell, Places, ReadOptions};

pub(crate) enum Draft {
    Numbers(Numbers),
    Times(Times),
    Done(Column<'static>),
}

/// What a column's messages need to know.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) name: &'a str,
    pub(crate) places: &'a Places,
    pub(crate) options: &'a ReadOptions,
}

impl Context<'_> {
    pub(crate) fn cell(&self, (row, value): Example) -> Cell {
        Cell { place: self.places.of(row), column: self.name.into(), value }
    }

    pub(crate) fn is_declared_missing(&self, text: &str) -> bool {
        self.options.missing.iter().any(|marker| marker == text)
    }

    /// Whether the text means "missing" in a column of `kind`.
    pub(crate) fn is_missing(&self, text: &str, kind: ColumnKind) -> bool {
        self.is_declared_missing(text)
            || match kind {
                ColumnKind::Categorical => word::is_missing(text),
                _ => word::is_no_value(text),
            }
    }

    /// Reads texts as true and false, or finds one that is neither.
    pub(crate) fn booleans(&self, texts: &Texts) -> Result<Draft, Example> {
        let read = |(level, text): (usize, &String)| match number::parse(text) {
            _ if self.is_missing(text, ColumnKind::Boolean) => Ok(None),
            Some((value, _)) if value == 0.0 || value == 1.0 => Ok(Some(value == 1.0)),
            _ => word::boolean(text).map(|(truth, _)| Some(truth)).ok_or(level),
        };
        let truths: Result<Vec<_>, _> = texts.levels.iter().enumerate().map(read).collect();
        let truths = truths.map_err(|level| texts.example(level))?;
        Ok(Draft::Done(Column::Boolean(texts.spread(&truths))))
    }

    /// Reads texts as dates and times, or finds one that is not.
    pub(crate) fn readings(&self, texts: &Texts) -> Result<Vec<[Option<f64>; 2]>, Example> {
        let read = |level: usize| match texts.levels[level].as_str() {
            text if self.is_missing(text, ColumnKind::Time) => Ok([None; 2]),
            text => time::parse(text).ok_or(level),
        };
        let starts = (0..texts.levels.len()).step_by(4096);
        let runs = self.options.runner.map(starts, |start| {
            (start..texts.levels.len()).take(4096).map(read).collect::<Result<Vec<_>, _>>()
        });
        let runs: Result<Vec<_>, _> = runs.into_iter().collect();
        Ok(runs.map_err(|level| texts.example(level))?.concat())
    }
}

/// Dates, each read with its day first and with its month first.
pub(crate) struct Times {
    /// One for each level.
    pub(crate) readings: Vec<[Option<f64>; 2]>,
    pub(crate) texts: Texts,
}

impl Times {
    fn find(&self, test: impl Fn(&[Option<f64>; 2]) -> bool) -> Option<Example> {
        self.readings.iter().position(test).map(|level| self.texts.example(level))
    }

    /// A cell that is a date only with its day first, and one only with its month first.
    pub(crate) fn proofs(&self) -> [Option<Example>; 2] {
        [0, 1].map(|way| self.find(|dates| dates[way].is_some() && dates[1 - way].is_none()))
    }

    /// A cell that is two different dates.
    pub(crate) fn doubt(&self) -> Option<Example> {
        self.find(|dates| matches!(dates, [Some(one), Some(other)] if one != other))
    }

    pub(crate) fn settle(self, day_first: bool) -> Vec<f64> {
        let way = usize::from(!day_first);
        let pick = |dates: &[Option<f64>; 2]| dates[way].or(dates[1 - way]).unwrap_or(f64::NAN);
        self.texts.spread(&self.readings.iter().map(pick).collect::<Vec<_>>())
    }
}
