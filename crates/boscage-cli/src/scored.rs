//! The files that `score` compares, each of which is read without a model's schema.

use std::path::Path;

use boscage::data::Lookup;
use boscage::{Categories, Column, ColumnKind, Table};
use boscage_io::{Places, ReadOptions, Source};

use crate::failure::{Failure, Result};
use crate::progress::Progress;
use crate::terminal;

/// A table that was read.
pub(crate) struct File {
    pub(crate) name: String,
    pub(crate) table: Table<'static>,
    pub(crate) places: Places,
    source: Source,
    options: ReadOptions,
}

impl File {
    pub(crate) fn read(path: &Path, options: ReadOptions, progress: &Progress) -> Result<Self> {
        let source = Source::path(path).rereadable()?;
        let loaded = boscage_io::read(&source, &options)?;
        let name = terminal::plain(source.name()).into_owned();
        loaded.notices.iter().for_each(|notice| progress.note(format!("{name}: {notice}")));
        Ok(Self { name, table: loaded.table, places: loaded.places, source, options })
    }

    /// The column of values, if it is of `kind`: `prediction`, or the first that is not in `others`.
    fn values(&self, kind: ColumnKind, others: &[&String]) -> Option<usize> {
        let position = |name: &str| self.table.position(name).ok();
        let others: Vec<_> = others.iter().filter_map(|name| position(name)).collect();
        let mut columns = position("prediction").into_iter().chain(0..self.table.n_columns());
        columns.find(|at| !others.contains(at)).filter(|&at| self.table.column(at).kind() == kind)
    }

    /// Gives each label of a column the spelling of its one match in `known`.
    fn respell(&mut self, column: usize, known: &[String]) -> Result {
        let (table, lookup) = (&self.table, Lookup::new(known));
        let old = table.column(column).to_categories().into_owned();
        let own = Lookup::new(old.levels());
        // A file that has both `hid` and `hId` means two labels by them.
        let is_free = |text: &&String| own.find(text).is_some_and(|at| old.levels()[at] != **text);
        let new = |text| lookup.find(text).map(|at| &known[at]).filter(is_free).map_or(text, |l| l);
        if old.levels().iter().all(|text| new(text) == text) {
            return Ok(());
        }
        let labels = (0..table.n_rows()).map(|row| old.level(row).map(new));
        let labels = Column::from(Categories::from_keys(labels, |&text| text.into()));
        self.replace(column, labels)
    }

    fn replace(&mut self, column: usize, new: Column<'static>) -> Result {
        let (table, mut new) = (&self.table, Some(new));
        let columns = (0..table.n_columns()).map(|at| {
            let cells = new.take_if(|_| at == column);
            (table.name(at), cells.unwrap_or_else(|| table.column(at).into_owned()))
        });
        self.table = Table::from_columns(columns).map_err(boscage::Error::from)?;
        Ok(())
    }

    /// One column read anew: as it is spelled, or as whatever it is guessed to be.
    fn reread(&self, column: usize, as_text: bool) -> Result<Column<'static>> {
        let only = vec![self.table.name(column).into_owned()];
        let categorical = if as_text { only.clone() } else { Vec::new() };
        let options = ReadOptions { only, categorical, ids: Vec::new(), ..self.options.clone() };
        let table = boscage_io::read(&self.source, &options)?.table;
        if table.n_rows() != self.table.n_rows() {
            return Err(Failure::Failed(format!("{} changed while it was read", self.name)));
        }
        Ok(table.column(0).into_owned())
    }
}

/// Makes a key column mean the same in every file that has it.
///
/// Dates are joined as dates, however each file spells them. Numbers are joined as numbers, unless
/// that would merge ids that some file tells apart, as it would `1.1` and `1.10`.
pub(crate) fn match_keys<'f>(files: impl Iterator<Item = &'f mut File>, key: &str) -> Result {
    let mut keyed: Vec<_> =
        files.filter_map(|file| Some((file.table.position(key).ok()?, file))).collect();
    let new = match as_dates(&keyed) {
        Some(dates) => dates,
        None => as_spelled(&keyed)?,
    };
    keyed.iter_mut().zip(new).try_for_each(|((at, file), column)| file.replace(*at, column))
}

/// Each file's column as dates, if all are.
fn as_dates(keyed: &[(usize, &mut File)]) -> Option<Vec<Column<'static>>> {
    let dates = |(at, file): &(usize, &mut File)| match &*file.table.column(*at) {
        Column::Time(dates) => Some(Column::Time(dates.clone())),
        Column::Categorical(texts)
            if file.table.n_rows() > 0 && texts.level(0).is_some_and(may_be_date) =>
        {
            let dates = file.reread(*at, false).ok()?;
            (dates.kind() == ColumnKind::Time && dates.n_missing() == 0).then_some(dates)
        }
        _ => None,
    };
    keyed.iter().map(dates).collect()
}

/// Spares most ids a second reading: a date is short, and has two or more runs of digits.
fn may_be_date(text: &str) -> bool {
    let runs = text.split(|letter: char| !letter.is_ascii_digit()).filter(|run| !run.is_empty());
    text.len() < 36 && runs.count() >= 2
}

/// Each file's column as it is spelled, if some file spells one number in two ways; or else none.
fn as_spelled(keyed: &[(usize, &mut File)]) -> Result<Vec<Column<'static>>> {
    let has_fractions = |(at, file): &(usize, &mut File)| matches!(&*file.table.column(*at), Column::F64(ids) if ids.iter().any(|id| id.fract() != 0.0));
    if !keyed.iter().any(has_fractions) {
        return Ok(Vec::new());
    }
    let spelled: Vec<_> =
        keyed.iter().map(|(at, file)| file.reread(*at, true)).collect::<Result<_>>()?;
    let n_ids = |column: &Column| column.to_categories().levels().len();
    let are_merged = |((at, file), texts): (&(usize, &mut File), _)| {
        let ids = file.table.column(*at);
        ids.kind() == ColumnKind::Categorical || n_ids(&ids) < n_ids(texts)
    };
    Ok(if keyed.iter().zip(&spelled).any(are_merged) { spelled } else { Vec::new() })
}

/// Makes equal labels equal in every file. `others` are the columns that do not hold the values.
pub(crate) fn spell_alike(actual: &mut File, predicted: &mut [File], others: &[&String]) -> Result {
    let words = |file: &File| file.values(ColumnKind::Categorical, others);
    // `Y` and `N` are true and false, but `Y` alone or beside `Maybe` is a word.
    if predicted.iter().chain([&*actual]).any(|file| words(file).is_some()) {
        for file in predicted.iter_mut().chain([&mut *actual]) {
            if let Some(at) = file.values(ColumnKind::Boolean, others) {
                file.options.categorical = vec![file.table.name(at).into()];
                file.table = boscage_io::read(&file.source, &file.options)?.table;
            }
        }
    }
    let Some(known) = words(actual).map(|at| actual.table.column(at)) else { return Ok(()) };
    for file in predicted {
        words(file).map_or(Ok(()), |at| file.respell(at, known.to_categories().levels()))?;
    }
    Ok(())
}
