//! Text in aligned columns.

use std::fmt;

use boscage::metric::aligned;
use console::{measure_text_width, style};

/// A heading and rows, aligned by the width that each cell takes on a terminal.
pub(crate) struct Grid {
    /// `<` or `>` for each column; the last holds for any further ones.
    alignments: &'static str,
    rows: Vec<Vec<String>>,
}

impl Grid {
    pub(crate) fn new(
        alignments: &'static str,
        heading: impl IntoIterator<Item = impl fmt::Display>,
    ) -> Self {
        let heading = heading.into_iter().map(|cell| style(cell).cyan().to_string());
        Self { alignments, rows: vec![heading.collect()] }
    }

    pub(crate) fn push(&mut self, row: impl IntoIterator<Item = String>) {
        self.rows.push(row.into_iter().collect());
    }

    pub(crate) fn width(&self) -> usize {
        self.to_string().lines().map(measure_text_width).max().unwrap_or(0)
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&aligned(&self.rows, self.alignments))
    }
}
