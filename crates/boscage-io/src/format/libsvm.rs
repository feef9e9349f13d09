//! LIBSVM: on each line a label, and then `index:value` for each entry that is not zero.

use boscage_data::{SparseMatrix, Table};
use foldhash::HashMap;

use super::csv::{Chunk, Chunks};
use super::sheet::{Held, Sheet};
use crate::error::{Problem, Result, excerpt};
use crate::limits::MAX_SPARSE_COLUMNS;
use crate::options::ReadOptions;
use crate::places::{Place, Places};
use crate::raw::Raw;
use crate::raw::texts::Texts;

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

/// Some lines of a file.
#[derive(Default)]
pub(crate) struct Rows {
    labels: Texts,
    places: Places,
    lengths: Vec<usize>,
    pub(crate) indices: Vec<u32>,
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
        rows.labels = Texts::collect(labels.into_iter().map(Some), |label| label);
        Ok(rows)
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.lengths.len()
    }

    /// Adds a round of chunks. Returns false if none were left.
    pub(crate) fn gather(&mut self, chunks: &mut Chunks, options: &ReadOptions) -> Result<bool> {
        options.runner.check()?;
        let round = std::iter::from_fn(|| chunks.next(512 << 10, b'\n').transpose()).take(32);
        let round: Vec<Chunk> = round.collect::<Result<_>>()?;
        for rows in options.runner.map(&round, Self::parse) {
            let rows = rows?;
            self.labels.append(rows.labels);
            self.places.append(&rows.places);
            self.lengths.extend(rows.lengths);
            self.indices.extend(rows.indices);
            self.values.extend(rows.values);
        }
        Ok(!round.is_empty())
    }

    /// The entries as a table with a column for each of `indices`, and the labels as a sheet.
    pub(crate) fn split(self, indices: &[u32]) -> Result<(Table<'static>, Sheet)> {
        let by_index: HashMap<u32, u32> = indices.iter().copied().zip(0..).collect();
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
        let matrix = SparseMatrix::new(indices.len(), starts, columns, values)?;
        let labels =
            Held { columns: vec![Raw::Texts(self.labels)], places: self.places, ..<_>::default() };
        let (header, blocks) = (vec![LABEL.into()], Box::new(Some(labels)));
        Ok((matrix.into(), Sheet { header, delimiter: None, notices: Vec::new(), blocks }))
    }
}
