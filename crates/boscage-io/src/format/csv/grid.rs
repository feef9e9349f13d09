//! A chunk of text, split into cells.

use super::chunks::Chunk;
use super::layout::Layout;
use super::rows::{Row, Rows};
use super::unquoted::cell_starts;
use crate::cell::time;
use crate::cell::word::unguard;
use crate::error::{Problem, Result, excerpt};
use crate::format::sheet::{Block, Want};
use crate::limits::MAX_CELL_BYTES;
use crate::options::ReadOptions;
use crate::places::{Place, Places};
use crate::raw::Raw;
use crate::raw::numbers::Numbers;
use crate::raw::texts::Texts;
use crate::raw::times::Times;

/// Rows of one width.
pub(super) struct Grid {
    bytes: Vec<u8>,
    /// Cell `i` starts at `bounds[i]`, and ends `gap` bytes before the next does.
    bounds: Vec<u32>,
    gap: u32,
    width: usize,
    places: Places,
    passed_over: Vec<(u64, &'static str)>,
}

impl Grid {
    pub(super) fn new(chunk: Chunk, layout: &Layout) -> Result<Self> {
        let width = layout.header.width;
        let starts = (width > 1).then(|| cell_starts(&chunk.text, layout.separator.byte(), width));
        let Some(bounds) = starts.flatten().filter(|_| chunk.text.len() <= MAX_CELL_BYTES) else {
            return Self::parse(&chunk, layout);
        };
        let Chunk { text: bytes, first_line } = chunk;
        let places = Places::starting_at(Place::Line(first_line), bounds.len() / width);
        let grid = Self { bytes, bounds, gap: 1, width, places, passed_over: Vec::new() };
        let is_data = |row: usize| {
            let cells = || (0..width).map(|column| grid.cell(row, column).trim_ascii());
            !cells().all(<[u8]>::is_empty) && !layout.header.is_repeated(cells())
        };
        match (0..grid.places.n_rows()).all(is_data) {
            true => Ok(grid),
            false => Self::parse(&Chunk { text: grid.bytes, first_line }, layout),
        }
    }

    /// Passes over empty rows, and a header that comes again with any title above it.
    fn parse(chunk: &Chunk, layout: &Layout) -> Result<Self> {
        let (width, delimiter) = (layout.header.width, layout.separator.byte());
        let ragged = |rows: &Rows, row: Row| {
            let start = excerpt(&String::from_utf8_lossy(rows.cells(row).next().unwrap_or(&[])));
            let (line, found, delimiter) = (row.line, row.n_cells, layout.separator.shown().into());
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
            } else if layout.header.is_repeated(rows.cells(row)) {
                repeated_header.get_or_insert(row.line);
                title = None;
                rows.resize(row, 0);
            } else if row.n_cells == 1 && layout.header.min_width > 1 {
                title.get_or_insert_with(|| ragged(&rows, row));
                rows.resize(row, 0);
            } else if let Some(title) = title {
                return Err(title);
            } else {
                if row.n_cells != width {
                    if row.n_cells < layout.header.min_width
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
        Ok(Self { bytes: rows.bytes, bounds: rows.bounds, gap: 0, width, places, passed_over })
    }

    #[inline]
    fn cell(&self, row: usize, column: usize) -> &[u8] {
        let at = row * self.width + column;
        let cell = &self.bytes[self.bounds[at] as usize..(self.bounds[at + 1] - self.gap) as usize];
        if column + 1 == self.width { cell.strip_suffix(b"\r").unwrap_or(cell) } else { cell }
    }

    fn cells(&self, column: usize) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.places.n_rows()).map(move |row| self.cell(row, column))
    }

    /// The column, if it is all ISO dates: a short cut past its texts, which are mostly distinct.
    fn iso_times(&self, column: usize) -> Option<Times> {
        let mut times = Times::default();
        for cell in self.cells(column) {
            let (seconds, offset) =
                if cell.is_empty() { (f64::NAN, None) } else { time::iso(cell)? };
            times.push(seconds, offset);
        }
        Some(times)
    }
}

impl Block for Grid {
    fn places(&self) -> &Places {
        &self.places
    }

    fn column(&self, at: usize, want: Want, options: &ReadOptions) -> Result<Raw<'static>> {
        if matches!(want, Want::Any | Want::Numbers | Want::Ticks) {
            let numbers = Numbers::parse(self.cells(at), options, want == Want::Any);
            if want != Want::Any || numbers.are_convincing() {
                return Ok(Raw::Numbers(numbers));
            }
            if let Some(times) = options.missing.is_empty().then(|| self.iso_times(at)).flatten() {
                return Ok(Raw::Times(times));
            }
        }
        Ok(Raw::Texts(Texts::collect(self.cells(at).map(Some), |text| unguard(text.trim()))))
    }

    fn passed_over(&self) -> Vec<(u64, &'static str)> {
        self.passed_over.clone()
    }
}
