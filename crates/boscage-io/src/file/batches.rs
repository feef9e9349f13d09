//! Reading a table batch by batch, by a model's schema.

use boscage_data::{Column, Table};

use super::converted::{Columns, Reader};
use super::names::Finder;
use super::open::{Opened, open};
use super::request::{Batch, Request};
use super::source::Source;
use super::sparse::Stream;
use crate::error::{Error, Result};
use crate::options::ReadOptions;
use crate::places::Places;
use crate::write::types::StoredType;

/// The rows of a table, in order and in constant memory.
///
/// A table without rows gives one empty batch. Nothing follows an error.
pub struct Batches<'a> {
    source: Source,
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
        let reader =
            open(source, options, &named(&request)).and_then(|opened| -> Result<Box<dyn Reader>> {
                Ok(match opened {
                    Opened::Sheet(sheet) => Box::new(Columns::new(sheet, &request, options)?),
                    Opened::Libsvm(chunks) => Box::new(Stream::new(chunks, request, options)?),
                })
            });
        let reader = Some(reader.map_err(|problem| source.error(problem))?);
        Ok(Self { source: source.clone(), reader, started: false })
    }

    /// All the rows that are left, as one batch.
    pub fn joined(mut self) -> Result<Batch, Error> {
        let mut batches: Vec<Batch> = self.by_ref().collect::<Result<_, _>>()?;
        let mut places = Places::default();
        batches.iter().for_each(|batch| places.append(&batch.places));
        let take =
            |batch: &mut Batch| std::mem::replace(&mut batch.table, Table::without_columns(0));
        let table = Table::stack(&batches.iter_mut().map(take).collect::<Vec<_>>());
        let table = table.map_err(|error| self.source.error(error.into()))?;
        let targets = batches.iter().filter_map(|batch| batch.target.as_ref());
        let kept = |(at, (name, _)): (usize, &(String, _))| {
            (name.clone(), Column::stack(batches.iter().map(|batch| &batch.kept[at].1)))
        };
        Ok(Batch {
            table,
            target: batches[0].target.is_some().then(|| Column::stack(targets)),
            kept: batches[0].kept.iter().enumerate().map(kept).collect(),
            places,
            notices: batches.iter().flat_map(|batch| batch.notices.clone()).collect(),
        })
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

fn named<'r>(request: &Request<'r>) -> Vec<&'r str> {
    let fields = request.features.iter().chain(&request.target).map(|field| field.name);
    fields.chain(request.keep.iter().map(String::as_str)).collect()
}

/// The name and type of each column that a request keeps, for [`Writer::with_types`].
///
/// A column whose format declares no type is read to its end, so `source` must be
/// [rereadable](Source::rereadable).
///
/// [`Writer::with_types`]: crate::Writer::with_types
pub fn kept_types(
    source: &Source,
    request: &Request<'_>,
    options: &ReadOptions,
) -> Result<Vec<(String, StoredType)>, Error> {
    let find = || -> Result<_> {
        let Opened::Sheet(sheet) = open(source, options, &named(request))? else {
            return Ok(Vec::new());
        };
        let (names, mut types, mut untyped) = (sheet.names(), Vec::new(), Vec::new());
        for at in Finder::new(&names).require_all(request.keep)? {
            #[cfg(feature = "parquet")]
            if let Some(kind) = sheet.blocks.stored_type(at).filter(|_| request.keep_types) {
                types.push((
                    names[at].clone(),
                    StoredType(crate::write::types::Stored::Arrow(kind)),
                ));
                continue;
            }
            untyped.push(names[at].clone());
        }
        let first = types.len();
        types.extend(untyped.iter().map(|name| (name.clone(), StoredType::of([]))));
        let mut columns =
            Columns::new(sheet, &Request { keep: &untyped, ..Request::default() }, options)?;
        while !untyped.is_empty()
            && let batch = columns.next()?
            && batch.places.n_rows() > 0
        {
            for ((_, kind), (_, column)) in types[first..].iter_mut().zip(&batch.kept) {
                kind.widen(column.to_categories().as_given().0.iter());
            }
        }
        Ok(types)
    };
    find().map_err(|problem| source.error(problem))
}
