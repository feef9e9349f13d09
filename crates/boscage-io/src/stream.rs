//! Reading a table batch by batch, by a model's schema.

use boscage_data::{Column, ColumnKind, Table};

use crate::draft::{Context, Draft, Times};
use crate::error::Result;
use crate::gather::{Finder, Gathered, Mode, Raw, Sheet};
use crate::levels::KnownLevels;
use crate::settle::Evidence;
use crate::source::Opened;
use crate::{Error, Places, Problem, ReadOptions, Source, Spelling, libsvm};

/// A column as a model knows it.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    /// Its name.
    pub name: &'a str,
    /// What it held in training.
    pub kind: ColumnKind,
    /// The levels of a categorical column. A cell that respells one, as `1.0` does `1`, is given
    /// the known spelling; and `NA` is missing unless it is among them.
    pub levels: &'a [String],
}

/// What to read from a table.
#[derive(Clone, Debug, Default)]
pub struct Request<'a> {
    /// The model's features.
    pub features: Vec<Field<'a>>,
    /// The true values, if predictions are to be scored.
    pub target: Option<Field<'a>>,
    /// Columns to pass on as they are spelled; only an empty cell is missing.
    pub keep: &'a [String],
    /// How the training file was spelled.
    pub spelling: Spelling,
}

/// Some rows of a table.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The features, with the names, kinds and order of the request.
    pub table: Table<'static>,
    /// The target, if one was requested.
    pub target: Option<Column<'static>>,
    /// The kept columns, by their names in the file. Each is categorical.
    pub kept: Vec<(String, Column<'static>)>,
    /// Where each row was.
    pub places: Places,
    /// What a user should be told, since the batch before.
    pub notices: Vec<String>,
}

/// The rows of a table, in order and in constant memory.
///
/// A table without rows gives one empty batch. Nothing follows an error.
pub struct Batches<'a> {
    pub(crate) source: Source,
    reader: Option<Box<dyn Reader + 'a>>,
    started: bool,
}

impl<'a> Batches<'a> {
    /// Opens a table, and fails if it lacks any of the columns requested.
    pub fn open(
        source: &Source,
        request: Request<'a>,
        options: &ReadOptions,
    ) -> Result<Self, Error> {
        let fields = request.features.iter().chain(&request.target).map(|field| field.name);
        let named: Vec<&str> = fields.chain(request.keep.iter().map(String::as_str)).collect();
        let reader = source.open(options, &named).and_then(|opened| -> Result<Box<dyn Reader>> {
            Ok(match opened {
                Opened::Sheet(sheet) => Box::new(Columns::new(sheet, request, options)?),
                Opened::Libsvm(chunks) => Box::new(libsvm::Stream::new(chunks, request, options)?),
            })
        });
        let reader = Some(reader.map_err(|problem| source.error(problem))?);
        Ok(Self { source: source.clone(), reader, started: false })
    }
}

impl Iterator for Batches<'_> {
    type Item = Result<Batch, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = self.reader.as_mut()?.next();
        let is_end = batch.as_ref().is_ok_and(|batch| batch.places.n_rows() == 0);
        if is_end || batch.is_err() {
            self.reader = None;
        }
        let started = std::mem::replace(&mut self.started, true);
        (!(is_end && started)).then(|| batch.map_err(|problem| self.source.error(problem)))
    }
}

pub(crate) trait Reader: Send {
    /// The next batch, which is empty at the end.
    fn next(&mut self) -> Result<Batch>;
}

/// Reads a request from a table of named columns.
pub(crate) struct Columns<'a> {
    sheet: Sheet,
    /// The features, and then any target.
    fields: Vec<(Field<'a>, KnownLevels<'a>)>,
    n_features: usize,
    kept_names: Vec<String>,
    wanted: Vec<(usize, Mode)>,
    evidence: Evidence,
    options: ReadOptions,
}

impl<'a> Columns<'a> {
    pub(crate) fn new(sheet: Sheet, request: Request<'a>, options: &ReadOptions) -> Result<Self> {
        let names = sheet.names();
        let finder = Finder::new(&names);
        let fields: Vec<Field> = request.features.iter().copied().chain(request.target).collect();
        let (mut wanted, mut absent) = (Vec::new(), Vec::new());
        // A column that is one field's exact match cannot stand in for another field.
        let exact: foldhash::HashSet<_> = fields.iter().map(|field| field.name).collect();
        for field in &fields {
            let is_free = |&at: &usize| names[at] == field.name || !exact.contains(&*names[at]);
            let mode = if field.kind == ColumnKind::Numeric { Mode::Numbers } else { Mode::Texts };
            match finder.find(field.name).filter(is_free) {
                Some(at) => wanted.push((at, mode)),
                None => absent.push(field.name),
            }
        }
        if !absent.is_empty() {
            return Err(boscage_data::Error::absent_columns(&absent).into());
        }
        for name in request.keep {
            wanted.push((finder.require(name)?, Mode::Texts));
        }
        finder.check_unique(wanted.iter().map(|&(at, _)| at))?;
        Ok(Self {
            kept_names: wanted[fields.len()..].iter().map(|&(at, _)| names[at].clone()).collect(),
            fields: fields.iter().map(|&field| (field, KnownLevels::new(field.levels))).collect(),
            n_features: request.features.len(),
            evidence: Evidence::new(sheet.delimiter, request.spelling),
            options: options.clone(),
            sheet,
            wanted,
        })
    }
}

impl Reader for Columns<'_> {
    fn next(&mut self) -> Result<Batch> {
        let options = &self.options;
        let mut gathered = Gathered::new(self.wanted.clone());
        while gathered.places.n_rows() == 0 && self.sheet.gather(&mut gathered, options)? {}
        let Gathered { mut columns, places, .. } = gathered;
        let kept = columns.split_off(self.fields.len()).into_iter().map(|raw| match raw {
            Raw::Texts(texts) => texts.into_verbatim().into(),
            _ => unreachable!("kept columns are read as texts"),
        });
        let drafts =
            options.runner.map(self.fields.iter().zip(columns), |((field, known), raw)| {
                let context = Context { name: field.name, places: &places, options };
                let draft = match (raw, field.kind) {
                    (Raw::Numbers(mut numbers), _) => match numbers.stray.take() {
                        Some(example) => Err(example),
                        None => Ok(Draft::Numbers(numbers)),
                    },
                    (Raw::Texts(texts), ColumnKind::Boolean) => context.booleans(&texts),
                    (Raw::Texts(texts), ColumnKind::Time) => context
                        .readings(&texts)
                        .map(|readings| Draft::Times(Times { readings, texts })),
                    (Raw::Texts(texts), _) => Ok(Draft::Done(known.read(texts, context).into())),
                    (Raw::Times(_) | Raw::Mixed, _) => unreachable!("no column was guessed"),
                };
                let wrong =
                    |example| Problem::WrongKind { cell: context.cell(example), kind: field.kind };
                Ok((field.name, draft.map_err(wrong)?))
            });
        let drafts = drafts.into_iter().collect::<Result<_>>()?;
        let mut columns =
            self.evidence.settle(drafts, &places, options, &mut self.sheet.notices)?;
        let target = columns.split_off(self.n_features).pop();
        let names = self.fields.iter().map(|(field, _)| field.name);
        let table = match self.n_features {
            0 => Table::without_columns(places.n_rows()),
            _ => Table::from_columns(names.zip(columns))?,
        };
        let kept = self.kept_names.iter().cloned().zip(kept).collect();
        Ok(Batch { table, target, kept, places, notices: std::mem::take(&mut self.sheet.notices) })
    }
}
