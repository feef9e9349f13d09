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
    pub(crate) fn reread(&self, column: &str, as_text: bool) -> Result<Column<'static>> {
        let only = vec![column.to_owned()];
        let categorical = if as_text { only.clone() } else { Vec::new() };
        let options = ReadOptions { only, categorical, ids: Vec::new(), ..self.options.clone() };
        let table = boscage_io::read(&self.source, &options)?.table;
        if table.n_rows() != self.table.n_rows() {
            return Err(Failure::Failed(format!("{} changed while it was read", self.name)));
        }
        Ok(table.column(0).into_owned())
    }
}

/// Reads a key as it is spelled in every file that has it, if as numbers it would merge ids that
/// some file tells apart, as it would `1.1` and `1.10`.
pub(crate) fn keep_ids_apart<'f>(files: impl Iterator<Item = &'f mut File>, key: &str) -> Result {
    let keyed: Vec<_> =
        files.filter_map(|file| Some((file.table.position(key).ok()?, file))).collect();
    let has_fractions = |(at, file): &(usize, &mut File)| matches!(&*file.table.column(*at), Column::F64(ids) if ids.iter().any(|id| id.fract() != 0.0));
    if !keyed.iter().any(has_fractions) {
        return Ok(());
    }
    let spelled: Vec<_> =
        keyed.iter().map(|(_, file)| file.reread(key, true)).collect::<Result<_>>()?;
    let n_ids = |column: &Column| column.to_categories().n_levels();
    let are_merged = |((at, file), texts): (&(usize, &mut File), _)| {
        let ids = file.table.column(*at);
        ids.kind() == ColumnKind::Categorical || n_ids(&ids) < n_ids(texts)
    };
    if !keyed.iter().zip(&spelled).any(are_merged) {
        return Ok(());
    }
    keyed.into_iter().zip(spelled).try_for_each(|((at, file), texts)| file.replace(at, texts))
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
