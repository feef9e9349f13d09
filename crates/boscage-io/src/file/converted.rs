//! Reading a sheet in batches, converted to what a model expects.

use boscage_data::{ColumnKind, ColumnSchema, Meaning, Quantity, Schema, Table};

use super::names::Finder;
use super::request::{Batch, Field, Request};
use crate::error::Result;
use crate::format::sheet::{Gathered, Sheet, Want};
use crate::interpret::draft::Context;
use crate::interpret::prediction::Converter;
use crate::interpret::settle::Evidence;
use crate::options::ReadOptions;

pub(super) trait Reader: Send {
    /// The next batch, which is empty at the end.
    fn next(&mut self) -> Result<Batch>;
}

/// Reads a request from a table of named columns.
pub(super) struct Columns {
    sheet: Sheet,
    /// Of the features, and then any target.
    converter: Converter,
    n_features: usize,
    kept_names: Vec<String>,
    wanted: Vec<(usize, Want)>,
    evidence: Evidence,
    options: ReadOptions,
}

impl Columns {
    pub(super) fn new(sheet: Sheet, request: &Request<'_>, options: &ReadOptions) -> Result<Self> {
        let names = sheet.names();
        let finder = Finder::new(&names);
        let fields: Vec<Field> = request.features.iter().copied().chain(request.target).collect();
        let n_features = request.features.len();
        let meaning = |at: usize| {
            let schema = request.schema.filter(|it| at < n_features.min(it.n_columns()));
            schema.map_or(Meaning::plain(), |schema| schema.meaning(at))
        };
        // A model of format 1 or 2 that was trained on a file knows durations by their ticks.
        let is_old = request.schema.is_some_and(|schema| !schema.has_meanings());
        let wants_ticks = is_old && request.spelling.is_some();
        let (mut wanted, mut absent) = (Vec::new(), Vec::new());
        // A column that is one field's exact match cannot stand in for another field.
        let exact: foldhash::HashSet<_> = fields.iter().map(|field| field.name).collect();
        for (number, field) in fields.iter().enumerate() {
            let is_free = |&at: &usize| names[at] == field.name || !exact.contains(&*names[at]);
            let Some(at) = finder.find(field.name).filter(is_free) else {
                absent.push(field.name);
                continue;
            };
            wanted.push(match (field.kind, &meaning(number).quantity) {
                (ColumnKind::Numeric, _) if wants_ticks => (at, Want::Ticks),
                (ColumnKind::Numeric, Quantity::Plain) => (at, Want::Numbers),
                (ColumnKind::Categorical, _) => (at, Want::Texts),
                _ => (at, Want::Cells),
            });
        }
        if !absent.is_empty() {
            return Err(boscage_data::Error::absent_columns(&absent).into());
        }
        let kept = finder.require_all(request.keep)?;
        let as_kept = if request.keep_types { Want::Lossless } else { Want::Texts };
        wanted.extend(kept.iter().map(|&at| (at, as_kept)));
        finder.check_unique(wanted.iter().map(|&(at, _)| at))?;

        let columns = fields.iter().enumerate().map(|(at, field)| ColumnSchema {
            meaning: meaning(at).clone(),
            levels: field.levels.to_vec(),
            ..ColumnSchema::of_kind(field.kind)
        });
        let field_names = Vec::from_iter(fields.iter().map(|field| field.name.to_owned()));
        let mut converter = Converter::new(Schema::new(Some(&field_names), columns));
        converter.n_recorded =
            request.schema.filter(|_| !is_old).map_or(0, |it| it.n_columns().min(n_features));
        Ok(Self {
            kept_names: kept.iter().map(|&at| names[at].clone()).collect(),
            evidence: Evidence::new(sheet.delimiter, request.spelling.unwrap_or_default()),
            options: options.clone(),
            converter,
            n_features,
            sheet,
            wanted,
        })
    }
}

impl Reader for Columns {
    fn next(&mut self) -> Result<Batch> {
        let (options, schema) = (&self.options, &self.converter.schema);
        let mut gathered = Gathered::new(self.wanted.clone());
        while gathered.places.n_rows() == 0 && self.sheet.gather(&mut gathered, options)? {}
        let Gathered { mut columns, places, .. } = gathered;
        let kept = columns.split_off(schema.n_columns()).into_iter();
        let kept = kept.map(|raw| raw.into_texts().into_verbatim().into());
        let context = Context { name: "", places: &places, options, is_frame: false };
        let (columns, notices) =
            (columns.into_iter().map(|raw| || Ok(raw)), &mut self.sheet.notices);
        let mut columns = self.converter.read(columns, &mut self.evidence, context, notices)?;
        let target = columns.split_off(self.n_features).pop();
        let table = match self.n_features {
            0 => Table::without_columns(places.n_rows()),
            _ => Table::from_columns(
                (0..).map(|at| schema.name(at)).take(columns.len()).zip(columns),
            )?,
        };
        let kept = self.kept_names.iter().cloned().zip(kept).collect();
        Ok(Batch { table, target, kept, places, notices: std::mem::take(notices) })
    }
}
