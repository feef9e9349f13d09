//! The two ways to read a LIBSVM file, whose indices may start at 0 or at 1.

use boscage_data::{Error as TableError, Meaning, Topic};
use foldhash::HashSet;

use super::converted::{Columns, Reader};
use super::guessed::{self, Loaded};
use super::request::{Batch, Request};
use crate::error::{Problem, Result};
use crate::format::csv::Chunks;
use crate::format::libsvm::Rows;
use crate::format::sheet::check_room;
use crate::options::ReadOptions;

fn index_of(name: &str) -> Option<u32> {
    name.strip_prefix(['x', 'X'])?.parse().ok()
}

/// Reads a whole file. Index 7 is the column `x7`, and the label is never among the table's.
pub(super) fn load(mut chunks: Chunks, options: &ReadOptions) -> Result<Loaded> {
    if options.categorical.iter().any(|name| index_of(name).is_some()) {
        return Err(TableError::Sparse("its columns cannot be categorical".into()).into());
    }
    let mut rows = Rows::default();
    while rows.gather(&mut chunks, options)? {
        check_room(12 * rows.indices.len() + 12 * rows.n_rows(), rows.n_rows())?;
    }
    let ignored: HashSet<u32> = options.ignore.iter().filter_map(|name| index_of(name)).collect();
    let first = if rows.indices.contains(&0) { 0 } else { options.first_index.unwrap_or(1) };
    let all = u32::from(first)..=rows.indices.iter().copied().max().unwrap_or(0);
    let indices = Vec::from_iter(all.filter(|index| !ignored.contains(index)));
    let (matrix, labels) = rows.split(&indices)?;
    let mut table = matrix.with_names(indices.iter().map(|index| format!("x{index}")).collect())?;
    if !indices.is_empty() {
        table.set_meaning(0, Meaning { first_index: Some(first), ..Meaning::default() });
    }
    let mut options = options.clone();
    options.ignore.retain(|name| index_of(name).is_none());
    options.numeric.retain(|name| index_of(name).is_none());
    // One block cannot have mixed columns, so it is never opened again.
    Ok(Loaded { table, ..guessed::load(labels, || Err(Problem::Changed), &options)? })
}

/// Reads a request from a file, in which any index that is absent is zero.
pub(super) struct Stream<'a> {
    chunks: Chunks,
    names: Vec<String>,
    /// The index in the name of each feature.
    indices: Vec<u32>,
    /// Where the file's indices start, once that is known.
    first: Option<u8>,
    labels: Request<'a>,
    options: ReadOptions,
}

impl<'a> Stream<'a> {
    pub(super) fn new(
        chunks: Chunks,
        mut request: Request<'a>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let names = Vec::from_iter(request.features.drain(..).map(|field| field.name.to_owned()));
        let absent = Vec::from_iter(names.iter().filter(|name| index_of(name).is_none()));
        if !absent.is_empty() {
            return Err(TableError::absent_columns(&absent).into());
        }
        let indices = names.iter().filter_map(|name| index_of(name)).collect();
        let (first, options) = (options.first_index, options.clone());
        Ok(Self { chunks, names, indices, first, labels: request, options })
    }

    /// What to add to the index in a feature's name to find it in the file, and any doubt of it.
    fn shift(&mut self, rows: &Rows) -> Result<(i32, Option<&'static str>)> {
        let schema = self.labels.schema;
        let recorded = schema.and_then(|schema| schema.meaning(0).first_index);
        let trained = recorded.unwrap_or(u8::from(!self.indices.contains(&0)));
        let beyond = self.indices.iter().max().map(|last| last + 1);
        let shown = match rows.indices.iter().copied().max() {
            None => return Ok((0, None)),
            _ if rows.indices.contains(&0) => Some(0),
            last => (trained == 0 && last == beyond).then_some(1),
        };
        let first = match self.first {
            Some(first) if self.options.first_index.is_some() || first == 0 || shown != Some(0) => {
                Some(first)
            }
            Some(_) => None,
            // The columns of a matrix have no indices, so only the file can tell.
            None if schema.is_some_and(|schema| schema.names().is_none()) => shown,
            None if shown.is_none_or(|shown| shown == trained) => Some(trained),
            None if recorded.is_some() => None,
            None => {
                let doubt = "the model and this file seem to count their columns differently; \
                             --first-index says where the file starts";
                self.first = Some(trained).filter(|_| trained == 0);
                return Ok((0, Some(doubt)));
            }
        };
        self.first = Some(first.ok_or(Problem::AmbiguousIndex)?);
        Ok((first.map_or(0, i32::from) - i32::from(trained), None))
    }
}

impl Reader for Stream<'_> {
    fn next(&mut self) -> Result<Batch> {
        let mut rows = Rows::default();
        while rows.n_rows() == 0 && rows.gather(&mut self.chunks, &self.options)? {}
        let (shift, doubt) = self.shift(&rows)?;
        let indices =
            Vec::from_iter(self.indices.iter().map(|index| index.wrapping_add_signed(shift)));
        let (matrix, mut sheet) = rows.split(&indices)?;
        sheet.notices.extend(doubt.map(|doubt| Topic::Layout.notice(doubt)));
        // The file has no name for its label, so it answers to the model's.
        self.labels.target.iter().for_each(|target| sheet.header = vec![target.name.into()]);
        let labels = Columns::new(sheet, &self.labels, &self.options)?.next()?;
        Ok(Batch { table: matrix.with_names(self.names.clone())?, ..labels })
    }
}
