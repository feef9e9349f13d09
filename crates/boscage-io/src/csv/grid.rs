//! A chunk of text, split into cells.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::chunks::Chunk;
use super::layout::Layout;
use crate::cell::time;
use crate::cell::word::unguard;
use crate::error::{Result, excerpt};
use crate::gather::Block;
use crate::numbers::Numbers;
use crate::texts::Piece;
use crate::{MAX_CELL_BYTES, MAX_COLUMNS, Place, Places, Problem, ReadOptions};

/// Reads the rows of a chunk one by one, and keeps their cells end to end.
pub(super) struct Rows<'a> {
    reader: Reader,
    /// The text that is still to be read.
    pub(super) rest: &'a [u8],
    bytes: Vec<u8>,
    /// Cell `i` is `bytes[bounds[i]..bounds[i + 1]]`.
    bounds: Vec<u32>,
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
    fn next_line(&self, chunk: &Chunk) -> u64 {
        let read = &chunk.text[..chunk.text.len() - self.rest.len()];
        self.reader.line()
            + u64::from(
                read.last().is_none_or(|&byte| byte == b'\r') && self.rest.starts_with(b"\n"),
            )
    }

    /// Cuts or pads the last row to `n_cells`.
    fn resize(&mut self, row: Row, n_cells: usize) {
        self.bounds.resize(row.first_cell + n_cells + 1, self.bounds[self.bounds.len() - 1]);
    }
}

/// Rows of one width.
pub(super) struct Grid {
    bytes: Vec<u8>,
    bounds: Vec<u32>,
    width: usize,
    places: Places,
    passed_over: Vec<(u64, &'static str)>,
}

impl Grid {
    /// Passes over empty rows, and a header that comes again with any title above it.
    pub(super) fn new(chunk: &Chunk, layout: &Layout) -> Result<Self> {
        let (width, delimiter) = (layout.width, layout.delimiter);
        let ragged = |rows: &Rows, row: Row| {
            let start = excerpt(&String::from_utf8_lossy(rows.cells(row).next().unwrap_or(&[])));
            let (line, found, delimiter) = (row.line, row.n_cells, delimiter.into());
            Problem::Ragged { line, start, found, expected: width, delimiter }
        };
        let mut rows = Rows::new(chunk, delimiter);
        let (mut places, mut title, mut repeated_header) = (Places::default(), None, None);
        // An empty row may have been one of missing values, unless it ends the table.
        let (mut empty, mut inner_empty, mut next_line) = (None, None, rows.next_line(chunk));
        while let Some(row) = rows.next()? {
            if width == 1 {
                empty = empty.or((row.line > next_line).then_some(next_line));
                next_line = rows.next_line(chunk);
            }
            // In a table of one column, an empty cell is a missing value.
            if width > 1 && rows.cells(row).all(<[u8]>::is_empty) {
                empty = empty.or((row.n_cells > 1).then_some(row.line));
                rows.resize(row, 0);
            } else if layout.is_header(rows.cells(row)) {
                repeated_header.get_or_insert(row.line);
                title = None;
                rows.resize(row, 0);
            } else if row.n_cells == 1 && layout.min_width > 1 {
                title.get_or_insert_with(|| ragged(&rows, row));
                rows.resize(row, 0);
            } else if let Some(title) = title {
                return Err(title);
            } else {
                if row.n_cells != width {
                    if row.n_cells < layout.min_width
                        || !rows.cells(row).skip(width).all(<[u8]>::is_empty)
                    {
                        return Err(ragged(&rows, row));
                    }
                    rows.resize(row, width);
                }
                places.push(Place::Line(row.line), 1);
                inner_empty = empty;
            }
        }
        if let Some(title) = title {
            return Err(title);
        }
        let passed_over = [(repeated_header, "repeats the header"), (inner_empty, "is empty")];
        let passed_over =
            passed_over.iter().filter_map(|&(line, why)| Some((line?, why))).collect();
        Ok(Self { bytes: rows.bytes, bounds: rows.bounds, width, places, passed_over })
    }

    fn cells(&self, column: usize) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.places.n_rows()).map(move |row| {
            let at = row * self.width + column;
            &self.bytes[self.bounds[at] as usize..self.bounds[at + 1] as usize]
        })
    }
}

impl Block for Grid {
    fn places(&self) -> &Places {
        &self.places
    }

    fn numbers(&self, column: usize, options: &ReadOptions, guessing: bool) -> Numbers {
        Numbers::parse(self.cells(column), options, guessing)
    }

    fn texts(&self, column: usize) -> Piece {
        Piece::collect(self.cells(column), |text| unguard(text.trim()))
    }

    fn iso_times(&self, column: usize) -> Option<Vec<f64>> {
        let read = |cell: &[u8]| if cell.is_empty() { Some(f64::NAN) } else { time::iso(cell) };
        self.cells(column).map(read).collect()
    }

    fn passed_over(&self) -> Vec<(u64, &'static str)> {
        self.passed_over.clone()
    }
}
