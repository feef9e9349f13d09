//! LIBSVM: on each line a label, and then `index:value` for each entry that is not zero.
//!
//! The label's column is `label`, and index 7 is `x7` whether a file counts from 0 or from 1.

use boscage_data::{Error as TableError, SparseMatrix, Table};
use foldhash::{HashMap, HashSet};

use crate::csv::{Chunk, Chunks};
use crate::error::{Result, excerpt};
use crate::gather::{Block, Blocks, Job, Sheet};
use crate::numbers::Numbers;
use crate::texts::{Piece, Texts};
use crate::{
    Loaded, MAX_SPARSE_COLUMNS, Place, Places, Problem, ReadOptions, Request, stream, whole,
};

const LABEL: &str = "label";

/// Whether the first lines of a file are LIBSVM.
pub(crate) fn recognise(sample: &[u8]) -> bool {
    let text = String::from_utf8_lossy(sample);
    let starts = text.lines().filter_map(|line| {
        let mut tokens = tokens(line);
        Some((tokens.next()?, tokens.next()))
    });
    let starts: Vec<_> = starts.take(3).collect();
    let is_label = |label: &str| label.split(',').all(|label| label.parse::<f64>().is_ok());
    let is_entry = |token: &str| token.starts_with("qid:") || entry(token).is_some();
    starts.iter().all(|&(label, first)| is_label(label) && first.is_none_or(is_entry))
        && text.lines().any(|line| tokens(line).nth(1).is_some_and(is_entry))
}

fn tokens(line: &str) -> impl Iterator<Item = &str> {
    line.split_once('#').map_or(line, |(data, _)| data).split_ascii_whitespace()
}

fn entry(token: &str) -> Option<(u64, f64)> {
    let (index, value) = token.split_once(':')?;
    Some((index.parse().ok()?, fast_float2::parse(value).ok()?))
}

fn index_of(name: &str) -> Option<u32> {
    name.strip_prefix(['x', 'X'])?.parse().ok()
}

/// Some lines of a file.
#[derive(Default)]
struct Rows {
    labels: Texts,
    places: Places,
    lengths: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
}

impl Rows {
    fn parse(chunk: &Chunk) -> Result<Self> {
        let (text, mut rows) = (String::from_utf8_lossy(&chunk.text), Self::default());
        let mut labels = Vec::new();
        for (line, number) in text.lines().zip(chunk.first_line..) {
            let place = Place::Line(number);
            let wrong = |token: &str, expected| {
                let token = excerpt(token);
                let cause = format!("{place} has `{token}`; expected {expected}");
                Problem::Format { format: "LIBSVM", cause }
            };
            let mut tokens = tokens(line);
            let Some(label) = tokens.next() else { continue };
            if label.contains([',', ':']) {
                return Err(wrong(label, "one label"));
            }
            let start = rows.indices.len();
            for token in tokens.filter(|token| !token.starts_with("qid:")) {
                let (index, value) = entry(token).ok_or_else(|| wrong(token, "index:value"))?;
                if index >= MAX_SPARSE_COLUMNS as u64 {
                    return Err(Problem::Limit {
                        place,
                        what: "columns",
                        limit: MAX_SPARSE_COLUMNS,
                    });
                }
                rows.indices.push(index as u32);
                rows.values.push(value);
            }
            labels.push(label.as_bytes());
            rows.lengths.push(rows.indices.len() - start);
            rows.places.push(place, 1);
        }
        rows.labels.append(Piece::collect(labels.into_iter(), |label| label));
        Ok(rows)
    }

    /// Adds a round of chunks. Returns false if none were left.
    fn gather(&mut self, chunks: &mut Chunks, options: &ReadOptions) -> Result<bool> {
        options.runner.check()?;
        let round = std::iter::from_fn(|| chunks.next(512 << 10, b'\n').transpose()).take(32);
        let round: Vec<Chunk> = round.collect::<Result<_>>()?;
        for rows in options.runner.map(&round, Self::parse) {
            let rows = rows?;
            self.labels.append(rows.labels.into());
            self.places.append(&rows.places);
            self.lengths.extend(rows.lengths);
            self.indices.extend(rows.indices);
            self.values.extend(rows.values);
        }
        Ok(!round.is_empty())
    }

    /// The entries as a table whose columns have `names`, and the labels as a sheet of their own.
    fn split(self, names: Vec<String>) -> Result<(Table<'static>, Sheet)> {
        let by_index = names.iter().zip(0..).filter_map(|(name, at)| Some((index_of(name)?, at)));
        let by_index: HashMap<u32, u32> = by_index.collect();
        let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        let mut entries = self.indices.iter().zip(self.values);
        for &length in &self.lengths {
            for (index, value) in entries.by_ref().take(length) {
                if let Some(&column) = by_index.get(index) {
                    columns.push(column);
                    values.push(value);
                }
            }
            starts.push(columns.len());
        }
        let matrix = SparseMatrix::new(names.len(), starts, columns, values)?;
        Ok((Table::from(matrix).with_names(names)?, label_sheet(self.labels, self.places)))
    }
}

fn label_sheet(labels: Texts, places: Places) -> Sheet {
    let blocks = Box::new(Some(Labels(labels.into(), places)));
    Sheet { header: vec![LABEL.into()], delimiter: None, notices: Vec::new(), blocks }
}

struct Labels(Piece, Places);

impl Blocks for Option<Labels> {
    fn next(&mut self, _: &[usize]) -> Result<Option<Job>> {
        Ok(self.take().map(|labels| -> Job { Box::new(move || Ok(Box::new(labels))) }))
    }
}

impl Block for Labels {
    fn places(&self) -> &Places {
        &self.1
    }

    fn numbers(&self, _: usize, options: &ReadOptions, guessing: bool) -> Numbers {
        Numbers::parse(self.0.cells(), options, guessing)
    }

    fn texts(&self, _: usize) -> Piece {
        self.0.clone()
    }
}

/// Reads a whole file. The label is never among the table's columns.
pub(crate) fn load(mut chunks: Chunks, options: &ReadOptions) -> Result<Loaded> {
    if options.categorical.iter().any(|name| index_of(name).is_some()) {
        return Err(TableError::Sparse("its columns cannot be categorical".into()).into());
    }
    let mut rows = Rows::default();
    while rows.gather(&mut chunks, options)? {}
    let ignored: HashSet<u32> = options.ignore.iter().filter_map(|name| index_of(name)).collect();
    let first = u32::from(!rows.indices.contains(&0));
    let indices = first..=rows.indices.iter().copied().max().unwrap_or(0);
    let names = indices.filter(|index| !ignored.contains(index)).map(|index| format!("x{index}"));
    let (table, labels) = rows.split(names.collect())?;
    let mut options = options.clone();
    options.ignore.retain(|name| index_of(name).is_none());
    options.numeric.retain(|name| index_of(name).is_none());
    // One block cannot have mixed columns, so it is never opened again.
    Ok(Loaded { table, ..whole::load_sheet(labels, || Err(Problem::Changed), &options)? })
}

/// Reads a request from a file, in which any index that is absent is zero.
pub(crate) struct Stream<'a> {
    chunks: Chunks,
    names: Vec<String>,
    labels: Request<'a>,
    options: ReadOptions,
}

impl<'a> Stream<'a> {
    pub(crate) fn new(
        chunks: Chunks,
        mut request: Request<'a>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let names: Vec<String> =
            request.features.drain(..).map(|field| field.name.into()).collect();
        let absent: Vec<_> = names.iter().filter(|name| index_of(name).is_none()).collect();
        if !absent.is_empty() {
            return Err(TableError::absent_columns(&absent).into());
        }
        Ok(Self { chunks, names, labels: request, options: options.clone() })
    }
}

impl stream::Reader for Stream<'_> {
    fn next(&mut self) -> Result<crate::Batch> {
        let mut rows = Rows::default();
        while rows.lengths.is_empty() && rows.gather(&mut self.chunks, &self.options)? {}
        let shifted = self.names.first().is_some_and(|name| name == "x0")
            && !rows.indices.contains(&0)
            && rows.indices.iter().max() == Some(&(self.names.len() as u32));
        let (table, mut sheet) = rows.split(self.names.clone())?;
        let notice = "the model counts columns from 0, but this file seems to count from 1";
        sheet.notices.extend(shifted.then(|| notice.into()));
        // The file has no name for its label, so it answers to the model's.
        self.labels.target.iter().for_each(|target| sheet.header = vec![target.name.into()]);
        let labels = stream::Columns::new(sheet, self.labels.clone(), &self.options)?.next()?;
        Ok(crate::Batch { table, ..labels })
    }
}
