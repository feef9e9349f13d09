//! Where in its file each row was.

use std::fmt;

/// A position in a file, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A line of text, or a row of a spreadsheet.
    Line(u64),
    /// A row of a file that has no lines.
    Row(u64),
}

impl Place {
    fn after(self, n_rows: usize) -> Self {
        match self {
            Self::Line(line) => Self::Line(line + n_rows as u64),
            Self::Row(row) => Self::Row(row + n_rows as u64),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Row(row) => write!(f, "row {row}"),
        }
    }
}

/// Maps the rows of a table to their places in its file.
#[derive(Clone, Debug, Default)]
pub struct Places {
    /// The first row of each run of rows that follow each other in the file.
    runs: Vec<(usize, Place)>,
    n_rows: usize,
}

impl Places {
    /// Where a row, counted from 0, begins.
    pub fn of(&self, row: usize) -> Place {
        let runs = &self.runs[..self.runs.partition_point(|&(first, _)| first <= row)];
        let (first, place) = runs.last().copied().unwrap_or((0, Place::Row(1)));
        place.after(row - first)
    }

    /// So many rows that follow each other from `place` on.
    pub(crate) fn starting_at(place: Place, n_rows: usize) -> Self {
        Self { runs: vec![(0, place)], n_rows }
    }

    pub(crate) fn n_bytes(&self) -> usize {
        size_of_val(&self.runs[..])
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// Adds `n_rows` rows that follow each other from `place` on.
    pub(crate) fn push(&mut self, place: Place, n_rows: usize) {
        if self.runs.last().is_none_or(|&(first, from)| from.after(self.n_rows - first) != place) {
            self.runs.push((self.n_rows, place));
        }
        self.n_rows += n_rows;
    }

    pub(crate) fn append(&mut self, other: &Self) {
        self.runs.extend(other.runs.iter().map(|&(first, place)| (self.n_rows + first, place)));
        self.n_rows += other.n_rows;
    }
}
