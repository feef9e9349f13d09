//! A column of a known kind, before the table as a whole settles how it is spelled.

use boscage_data::{Categories, Column, ColumnKind, words};

use super::dates::Dates;
use crate::cell::time::{self, Reading};
use crate::cell::{duration, number, word};
use crate::error::Cell;
use crate::options::ReadOptions;
use crate::places::Places;
use crate::raw::numbers::{Example, Numbers};
use crate::raw::texts::Texts;
use crate::raw::times::Times;

pub(crate) enum Draft<'a> {
    Numbers(Numbers),
    Dates(Dates),
    Times(Times),
    Done(Column<'a>),
}

/// What reading a column needs to know besides its cells.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) name: &'a str,
    pub(crate) places: &'a Places,
    pub(crate) options: &'a ReadOptions,
    /// A frame has no options to point to, and its text may always stay text.
    pub(crate) is_frame: bool,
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

    /// Reads each level of some texts, or finds a cell that `parse` cannot read.
    fn each<T: Copy + Send + Sync>(
        &self,
        texts: &Texts,
        missing: T,
        parse: impl Fn(&str) -> Option<T> + Sync,
    ) -> Result<Vec<T>, Example> {
        const RUN: usize = 4096;
        let read = |level: usize| match &texts.levels[level] {
            text if self.is_missing(text, ColumnKind::Numeric) => Ok(missing),
            text => parse(text).ok_or(level),
        };
        let runs = self.options.runner.map((0..texts.levels.len()).step_by(RUN), |start| {
            (start..texts.levels.len()).take(RUN).map(read).collect::<Result<Vec<_>, _>>()
        });
        let runs: Result<Vec<_>, _> = runs.into_iter().collect();
        Ok(runs.map_err(|level| texts.example(level))?.concat())
    }

    pub(crate) fn booleans(&self, texts: &Texts) -> Result<Column<'static>, Example> {
        let parse = |text: &str| match number::parse(text) {
            Some((value, _)) if value == 0.0 || value == 1.0 => Some(Some(value == 1.0)),
            _ => words::boolean(text).map(|(truth, _)| Some(truth)),
        };
        Ok(Column::Boolean(texts.spread(&self.each(texts, None, parse)?, None)))
    }

    pub(crate) fn durations(&self, texts: &Texts) -> Result<Column<'static>, Example> {
        Ok(texts.spread(&self.each(texts, f64::NAN, duration::parse)?, f64::NAN).into())
    }

    /// Reads dates and times, trying `first` before the usual spellings.
    pub(crate) fn readings(
        &self,
        texts: &Texts,
        first: impl Fn(&str) -> Option<f64> + Sync,
    ) -> Result<Vec<Reading>, Example> {
        let certain = |text: &str| first(text).map(|seconds| Reading::certain((seconds, None)));
        self.each(texts, Reading::MISSING, |text| certain(text).or_else(|| time::parse(text)))
    }

    /// Reads texts as levels, with the usual spellings of a missing value.
    pub(crate) fn categories(&self, texts: Texts) -> Categories {
        let others = || texts.levels.iter().filter(|text| !word::is_missing(text));
        // Namibia, or North America.
        let na_is_code = texts.levels.iter().any(|text| text == "NA")
            && 2 * others().filter(|text| word::is_code(text)).count() > others().count()
            && !self.is_declared_missing("NA");
        let is_tidy = word::is_plain(texts.levels.joined());
        texts.into_categories(|text| {
            let missing = self.is_missing(text, ColumnKind::Categorical);
            let level = || if is_tidy { text.into() } else { word::tidy(text) };
            (!missing || (na_is_code && text == "NA")).then(level)
        })
    }
}
