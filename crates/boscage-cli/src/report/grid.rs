//! Text in aligned columns.

use std::fmt;

use console::{Alignment, measure_text_width, pad_str, style};

const GAP: &str = "  ";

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

    fn widths(&self) -> Vec<usize> {
        let widest = |at: usize| self.rows.iter().map(|row| measure_text_width(&row[at])).max();
        (0..self.rows[0].len()).filter_map(widest).collect()
    }

    pub(crate) fn width(&self) -> usize {
        self.widths().iter().map(|width| width + GAP.len()).sum::<usize>() - GAP.len()
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths = self.widths();
        let pad = |(at, cell): (usize, &String)| {
            let is_left = self.alignments.bytes().take(at + 1).next_back() == Some(b'<');
            let alignment = if is_left { Alignment::Left } else { Alignment::Right };
            pad_str(cell, widths[at], alignment, None).into_owned()
        };
        let lines = self.rows.iter().map(|row| {
            row.iter().enumerate().map(pad).collect::<Vec<_>>().join(GAP).trim_end().to_owned()
        });
        f.write_str(&lines.collect::<Vec<_>>().join("\n"))
    }
}
