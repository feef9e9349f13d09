//! The rows of a chunk, one by one.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::chunks::Chunk;
use crate::error::{Problem, Result};
use crate::limits::{MAX_CELL_BYTES, MAX_COLUMNS};
use crate::places::Place;

/// Reads the rows of a chunk one by one, and keeps their cells end to end.
pub(super) struct Rows<'a> {
    reader: Reader,
    /// The text that is still to be read.
    pub(super) rest: &'a [u8],
    pub(super) bytes: Vec<u8>,
    /// Cell `i` is `bytes[bounds[i]..bounds[i + 1]]`.
    pub(super) bounds: Vec<u32>,
    ends: Vec<usize>,
}

/// A row that was just read.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub(super) line: u64,
    first_cell: usize,
    pub(super) n_cells: usize,
}

impl<'a> Rows<'a> {
    pub(super) fn new(chunk: &'a Chunk, delimiter: u8) -> Self {
        let mut reader = ReaderBuilder::new().delimiter(delimiter).build();
        reader.set_line(chunk.first_line);
        let bytes = vec![0; chunk.text.len() + 1];
        Self { reader, rest: &chunk.text, bytes, bounds: vec![0], ends: vec![0; 1024] }
    }

    pub(super) fn next(&mut self) -> Result<Option<Row>> {
        // The parser would skip these too, but then the row's own line would not be known.
        while let [end @ (b'\r' | b'\n'), rest @ ..] = self.rest {
            self.reader.set_line(self.reader.line() + u64::from(*end == b'\n'));
            self.rest = rest;
        }
        let (line, first_cell) = (self.reader.line(), self.bounds.len() - 1);
        let limit = |what, limit| Err(Problem::Limit { place: Place::Line(line), what, limit });
        let start = self.bounds[first_cell];
        let mut end = start as usize;
        loop {
            let (result, n_read, n_written, n_ends) =
                self.reader.read_record(self.rest, &mut self.bytes[end..], &mut self.ends);
            self.rest = &self.rest[n_read..];
            end += n_written;
            self.bounds.extend(self.ends[..n_ends].iter().map(|&end| start + end as u32));
            let bounds = &self.bounds[first_cell..];
            match result {
                _ if bounds.len() - 1 > MAX_COLUMNS => return limit("columns", MAX_COLUMNS),
                ReadRecordResult::End => return Ok(None),
                ReadRecordResult::Record => {
                    let too_long = |cell: &[u32]| (cell[1] - cell[0]) as usize > MAX_CELL_BYTES;
                    if end - start as usize > MAX_CELL_BYTES && bounds.windows(2).any(too_long) {
                        return limit("bytes in a cell", MAX_CELL_BYTES);
                    }
                    return Ok(Some(Row { line, first_cell, n_cells: bounds.len() - 1 }));
                }
                _ => {}
            }
        }
    }

    pub(super) fn cells(&self, row: Row) -> impl Iterator<Item = &[u8]> {
        let bounds = &self.bounds[row.first_cell..=row.first_cell + row.n_cells];
        bounds.windows(2).map(|cell| self.bytes[cell[0] as usize..cell[1] as usize].trim_ascii())
    }

    /// The line after the last row. The parser stops between a carriage return and its line feed.
    pub(super) fn next_line(&self, chunk: &Chunk) -> u64 {
        let read = &chunk.text[..chunk.text.len() - self.rest.len()];
        self.reader.line()
            + u64::from(
                read.last().is_none_or(|&byte| byte == b'\r') && self.rest.starts_with(b"\n"),
            )
    }

    /// Cuts or pads the last row to `n_cells`.
    pub(super) fn resize(&mut self, row: Row, n_cells: usize) {
        self.bounds.resize(row.first_cell + n_cells + 1, self.bounds[self.bounds.len() - 1]);
    }
}
