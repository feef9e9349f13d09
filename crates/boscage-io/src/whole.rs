//! Reading a whole table, with the kinds of its columns guessed.

use boscage_data::{Categories, Column, MAX_ROWS, Table};

use crate::draft::{Context, Draft};
use crate::error::Result;
use crate::gather::{Finder, Gathered, Mode, Raw, Sheet};
use crate::guess::{categories, guess};
use crate::settle::Evidence;
use crate::source::Opened;
use crate::texts::Texts;
use crate::{Error, Places, Problem, ReadOptions, Source, Spelling, libsvm};

/// A table that was read whole.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// Every column but the target and the ignored ones, named as in the file.
    pub table: Table<'static>,
    /// The column that [`ReadOptions::target`] names.
    pub target: Option<TargetColumn>,
    /// What a user should be told, such as lines that were passed over.
    pub notices: Vec<String>,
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
                let spell = |_: &u64| spelled.levels[spelled.codes[current.get()] as usize].clone();
                Categories::from_keys(keys, spell)
            }
        };
        Self { name: name.into(), column, labels }
    }
}

/// Reads a whole table, and guesses the kind of each column that `options` does not force.
pub fn read(source: &Source, options: &ReadOptions) -> Result<Loaded, Error> {
    load(&source.rereadable()?, options).map_err(|problem| source.error(problem))
}

fn load(source: &Source, options: &ReadOptions) -> Result<Loaded> {
    let lists = [&options.categorical, &options.numeric, &options.ignore, &options.only];
    let named: Vec<&str> =
        lists.into_iter().flatten().chain(&options.target).map(String::as_str).collect();
    let reopen = || match source.open(options, &named)? {
        Opened::Sheet(sheet) => Ok(sheet),
        Opened::Libsvm(_) => Err(Problem::Changed),
    };
    match source.open(options, &named)? {
        Opened::Sheet(sheet) => load_sheet(sheet, reopen, options),
        Opened::Libsvm(chunks) => libsvm::load(chunks, options),
    }
}

/// Reads a sheet, and reads it again for any column that began as numbers but is text.
pub(crate) fn load_sheet(
    mut sheet: Sheet,
    reopen: impl FnOnce() -> Result<Sheet>,
    options: &ReadOptions,
) -> Result<Loaded> {
    let names = sheet.names();
    let finder = Finder::new(&names);
    let target = options.target.as_ref().map(|name| finder.require(name)).transpose()?;
    let mut wanted = plan(&names, &finder, target, options)?;
    wanted.extend(target.map(|at| (at, Mode::Texts)));

    let Gathered { mut columns, places, .. } = gather_all(&mut sheet, wanted.clone(), options)?;
    let mixed: Vec<_> = (0..columns.len()).filter(|&i| matches!(columns[i], Raw::Mixed)).collect();
    if !mixed.is_empty() {
        let as_texts = mixed.iter().map(|&i| (wanted[i].0, Mode::Texts)).collect();
        let mut reopened = Some(reopen()?).filter(|reopened| reopened.header == sheet.header);
        let again = gather_all(reopened.as_mut().ok_or(Problem::Changed)?, as_texts, options)?;
        if again.places.n_rows() != places.n_rows() {
            return Err(Problem::Changed);
        }
        mixed.iter().zip(again.columns).for_each(|(&i, raw)| columns[i] = raw);
    }
    let spelled = target.and_then(|_| columns.pop());

    let ids: Vec<_> = options.ids.iter().filter_map(|name| finder.find(name)).collect();
    let drafts = options.runner.map(wanted.iter().zip(columns), |(&(at, mode), raw)| {
        let mode = if ids.contains(&at) { Mode::Texts } else { mode };
        draft(raw, mode, at == 0, Context { name: &names[at], places: &places, options })
    });
    let mut named_drafts = Vec::new();
    for (draft, &(at, _)) in drafts.into_iter().zip(&wanted) {
        let (draft, notice) = draft?;
        sheet.notices.extend(notice);
        named_drafts.push((names[at].as_str(), draft));
    }
    let mut evidence = Evidence::new(sheet.delimiter, Spelling::default());
    let columns = evidence.settle(named_drafts, &places, options, &mut sheet.notices)?;

    let (mut features, mut target_column) = (Vec::new(), None);
    let first_named = sheet.header.iter().position(|name| !name.is_empty());
    for (column, &(at, mode)) in columns.into_iter().zip(&wanted) {
        let unasked = sheet.header[at].is_empty() && mode == Mode::Guess;
        match &spelled {
            Some(Raw::Texts(spelled)) if target == Some(at) => {
                target_column = Some(TargetColumn::new(&names[at], column, spelled));
            }
            _ if unasked && column.n_missing() == column.n_rows() => {}
            _ if unasked
                && Some(at) < first_named
                && features.is_empty()
                && is_row_numbers(&column) =>
            {
                sheet.notices.push(format!(
                    "the unnamed first column numbers the rows, and is left out; --numeric x{at} keeps it"
                ));
            }
            _ => features.push((names[at].as_str(), column)),
        }
    }
    let table = match features.is_empty() {
        true => Table::without_columns(places.n_rows()),
        false => Table::from_columns(features)?,
    };
    let (notices, spelling) = (sheet.notices, evidence.spelling(options));
    Ok(Loaded { table, target: target_column, notices, places, spelling })
}

/// The columns to read, and how.
fn plan(
    names: &[String],
    finder: &Finder,
    target: Option<usize>,
    options: &ReadOptions,
) -> Result<Vec<(usize, Mode)>> {
    let mut modes = vec![Mode::Guess; names.len()];
    for (list, mode) in [(&options.numeric, Mode::Numbers), (&options.categorical, Mode::Texts)] {
        list.iter().try_for_each(|name| finder.require(name).map(|at| modes[at] = mode))?;
    }
    let ignored = options.ignore.iter().map(|name| Ok(&names[finder.require(name)?]));
    let ignored: foldhash::HashSet<_> = ignored.collect::<Result<_>>()?;
    let only = options.only.iter().map(|name| finder.require(name));
    let only: foldhash::HashSet<_> = only.collect::<Result<_>>()?;
    let is_read = |&(at, _): &(usize, Mode)| {
        target == Some(at)
            || !ignored.contains(&names[at]) && (only.is_empty() || only.contains(&at))
    };
    let wanted: Vec<_> = modes.into_iter().enumerate().filter(is_read).collect();
    finder.check_unique(wanted.iter().map(|&(at, _)| at))?;
    Ok(wanted)
}

fn gather_all(
    sheet: &mut Sheet,
    wanted: Vec<(usize, Mode)>,
    options: &ReadOptions,
) -> Result<Gathered> {
    let mut gathered = Gathered::new(wanted);
    while sheet.gather(&mut gathered, options)? {
        if gathered.places.n_rows() > MAX_ROWS {
            let place = gathered.places.of(MAX_ROWS);
            return Err(Problem::Limit { place, what: "rows before it", limit: MAX_ROWS });
        }
    }
    if gathered.places.n_rows() == 0 { Err(Problem::NoRows) } else { Ok(gathered) }
}

fn draft(raw: Raw, mode: Mode, first: bool, context: Context) -> Result<(Draft, Option<String>)> {
    match raw {
        Raw::Numbers(mut numbers) => {
            let notice = numbers.stray.take().map(|example| {
                let (cell, count) = (context.cell(example), numbers.n_strays);
                format!("{cell} is not a number, and is read as missing; {count} in all")
            });
            Ok((Draft::Numbers(numbers), notice))
        }
        Raw::Times(times) => Ok((Draft::Done(Column::Time(times)), None)),
        Raw::Texts(texts) if mode == Mode::Texts => {
            Ok((Draft::Done(categories(texts, context).into()), None))
        }
        Raw::Texts(texts) if first && ends_in_totals(&texts) => {
            Err(Problem::Totals(context.cell(texts.example(texts.levels.len() - 1))))
        }
        Raw::Texts(texts) => guess(texts, context),
        Raw::Mixed => unreachable!("mixed columns were read again as texts"),
    }
}

/// Whether the last row, and no other, says "Total".
fn ends_in_totals(texts: &Texts) -> bool {
    let (row, text) = texts.example(texts.levels.len() - 1);
    let is_it = |word: &&str| word.eq_ignore_ascii_case(text.trim_end_matches(':'));
    row + 1 == texts.codes.len() && ["total", "totals", "grand total", "sum"].iter().any(is_it)
}

/// Whether a column is distinct whole numbers, as the index that pandas and R write is.
fn is_row_numbers(column: &Column) -> bool {
    let mut seen = foldhash::HashSet::default();
    let is_new = |&value: &f64| value >= 0.0 && value.fract() == 0.0 && seen.insert(value as u64);
    matches!(column, Column::F64(values) if values.iter().all(is_new))
}
