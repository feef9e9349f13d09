//! Reading a whole sheet, with the kinds of its columns guessed.

use boscage_data::{Categories, Column, MAX_ROWS, Notice, Table, Topic};

use super::names::Finder;
use crate::error::{Problem, Result};
use crate::format::sheet::{Gathered, Sheet, Want, check_room};
use crate::interpret::draft::Context;
use crate::interpret::training::{self, Declared, Given};
use crate::options::{ReadOptions, Spelling};
use crate::places::Places;
use crate::raw::Raw;
use crate::raw::texts::{TextKind, Texts};

/// A table that was read whole.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// Every column but the target and the ignored ones, named as in the file.
    pub table: Table<'static>,
    /// The column that [`ReadOptions::target`] names.
    pub target: Option<TargetColumn>,
    /// What a user should be told, such as lines that were passed over.
    pub notices: Vec<Notice>,
    /// Where each row was.
    pub places: Places,
    /// For a model to keep, and to give to [`Request::spelling`](crate::Request::spelling).
    pub spelling: Spelling,
}

/// The column to predict.
#[derive(Clone, Debug)]
pub struct TargetColumn {
    /// Its name in the file.
    pub name: String,
    /// Its values, of the kind guessed or forced.
    pub column: Column<'static>,
    /// Its values as class labels, each spelled as where it first occurs: `TRUE`, `01`, `1.0`.
    pub labels: Categories,
}

impl TargetColumn {
    fn new(name: &str, column: Column<'static>, spelled: &Texts) -> Self {
        let labels = match &column {
            Column::Categorical(categories) => categories.clone(),
            _ => {
                let current = std::cell::Cell::new(0);
                let keys = (0..column.n_rows()).map(|row| {
                    current.set(row);
                    Some(column.number(row) + 0.0).filter(|v| !v.is_nan()).map(f64::to_bits)
                });
                let spell = |_: &u64| spelled.cell(current.get()).trim().into();
                Categories::from_keys(keys, spell)
            }
        };
        Self { name: name.into(), column, labels }
    }
}

/// Reads a sheet, and reads it again for any column that began as numbers but is text.
pub(super) fn load(
    mut sheet: Sheet,
    reopen: impl FnOnce() -> Result<Sheet>,
    options: &ReadOptions,
) -> Result<Loaded> {
    let names = sheet.names();
    let finder = Finder::new(&names);
    let target = options.target.as_ref().map(|name| finder.require(name)).transpose()?;
    let planned = plan(&names, &finder, target, options)?;
    let want = |&(at, declared): &(usize, Declared)| match declared {
        Declared::Numeric => (at, Want::Numbers),
        Declared::Categorical => (at, Want::Texts),
        Declared::Nothing | Declared::Ids => (at, Want::Any),
    };
    let wanted = Vec::from_iter(planned.iter().map(want).chain(target.map(|at| (at, Want::Texts))));

    let Gathered { mut columns, places, .. } = gather_all(&mut sheet, wanted.clone(), options)?;
    let mixed: Vec<_> = (0..columns.len()).filter(|&i| matches!(columns[i], Raw::Mixed)).collect();
    if !mixed.is_empty() {
        let as_texts = mixed.iter().map(|&i| (wanted[i].0, Want::Texts)).collect();
        let mut reopened = Some(reopen()?).filter(|reopened| reopened.header == sheet.header);
        let again = gather_all(reopened.as_mut().ok_or(Problem::Changed)?, as_texts, options)?;
        if again.places.n_rows() != places.n_rows() {
            return Err(Problem::Changed);
        }
        mixed.iter().zip(again.columns).for_each(|(&i, raw)| columns[i] = raw);
    }
    let spelled = target.and_then(|_| columns.pop()).map(Raw::into_texts);

    let given = planned.iter().zip(columns).map(|(&(at, declared), mut raw)| {
        // Labels and ids mean the same whether or not a writer stored them as a dictionary.
        if let (Raw::Texts(texts), true) =
            (&mut raw, target == Some(at) || declared == Declared::Ids)
        {
            texts.kind = TextKind::Cells;
        }
        Given { name: &names[at], raw, declared }
    });
    let context = Context { name: "", places: &places, options, is_frame: false };
    let guessed = training::read(given.collect(), sheet.delimiter, context)?;
    let mut notices = sheet.notices;
    notices.extend(guessed.notices);

    let (mut features, mut meanings, mut target_column) = (Vec::new(), Vec::new(), None);
    let first_named = sheet.header.iter().position(|name| !name.is_empty());
    for ((column, meaning), &(at, declared)) in guessed.columns.into_iter().zip(&planned) {
        let unasked =
            sheet.header[at].is_empty() && matches!(declared, Declared::Nothing | Declared::Ids);
        match &spelled {
            Some(spelled) if target == Some(at) => {
                target_column = Some(TargetColumn::new(&names[at], column, spelled));
            }
            _ if unasked && column.is_blank() => {}
            _ if unasked
                && Some(at) < first_named
                && features.is_empty()
                && is_row_numbers(&column) =>
            {
                notices.push(Topic::UnusedColumn.notice(format!(
                    "the unnamed first column numbers the rows, and is left out; --numeric x{at} keeps it"
                )));
            }
            _ => {
                features.push((names[at].as_str(), column));
                meanings.push(meaning);
            }
        }
    }
    let mut table = match features.is_empty() {
        true => Table::without_columns(places.n_rows()),
        false => Table::from_columns(features)?,
    };
    meanings.into_iter().enumerate().for_each(|(at, meaning)| table.set_meaning(at, meaning));
    Ok(Loaded { table, target: target_column, notices, places, spelling: guessed.spelling })
}

/// The columns to read, and what the options say of each.
fn plan(
    names: &[String],
    finder: &Finder,
    target: Option<usize>,
    options: &ReadOptions,
) -> Result<Vec<(usize, Declared)>> {
    let mut declared = vec![Declared::Nothing; names.len()];
    options
        .ids
        .iter()
        .filter_map(|name| finder.find(name))
        .for_each(|at| declared[at] = Declared::Ids);
    for (list, kind) in
        [(&options.numeric, Declared::Numeric), (&options.categorical, Declared::Categorical)]
    {
        finder.require_all(list)?.into_iter().for_each(|at| declared[at] = kind);
    }
    let ignored = finder.require_all(&options.ignore)?.into_iter().map(|at| &names[at]);
    let ignored = foldhash::HashSet::from_iter(ignored);
    let only = foldhash::HashSet::from_iter(finder.require_all(&options.only)?);
    let is_read = |&(at, _): &(usize, Declared)| {
        target == Some(at)
            || !ignored.contains(&names[at]) && (only.is_empty() || only.contains(&at))
    };
    let planned: Vec<_> = declared.into_iter().enumerate().filter(is_read).collect();
    finder.check_unique(planned.iter().map(|&(at, _)| at))?;
    Ok(planned)
}

fn gather_all(
    sheet: &mut Sheet,
    wanted: Vec<(usize, Want)>,
    options: &ReadOptions,
) -> Result<Gathered> {
    let mut gathered = Gathered::new(wanted);
    while sheet.gather(&mut gathered, options)? {
        let n_rows = gathered.places.n_rows();
        if n_rows > MAX_ROWS {
            let place = gathered.places.of(MAX_ROWS);
            return Err(Problem::Limit { place, what: "rows before it", limit: MAX_ROWS });
        }
        // The columns may be about to double, and training needs as much again.
        let n_bytes: usize = gathered.columns.iter().map(Raw::n_bytes).sum();
        check_room(n_bytes + gathered.places.n_bytes(), n_rows)?;
    }
    if gathered.places.n_rows() == 0 { Err(Problem::NoRows) } else { Ok(gathered) }
}

/// Whether a column is distinct whole numbers, as the index that pandas and R write is.
fn is_row_numbers(column: &Column) -> bool {
    let mut seen = foldhash::HashSet::default();
    let is_new = |&value: &f64| value >= 0.0 && value.fract() == 0.0 && seen.insert(value as u64);
    matches!(column, Column::F64(values) if values.iter().all(is_new))
}
