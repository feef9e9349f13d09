//! The shape of the rows of a delimited file.

use boscage_data::Notice;
use foldhash::HashSet;

use super::chunks::{Chunk, count_lines};
use super::rows::Rows;
use super::separator::Separator;
use crate::cell::{number, word};
use crate::error::{Problem, Result};
use crate::format::header::{Header, Line, SAMPLE, is_value};

pub(super) struct Layout {
    pub(super) separator: Separator,
    pub(super) header: Header,
}

impl Layout {
    /// Finds the layout in a file's first chunk, and takes all that is above the data out of it.
    pub(super) fn find(
        chunk: &mut Chunk,
        separator: Separator,
        header: Option<bool>,
        named: &[&str],
    ) -> Result<(Self, Vec<Notice>)> {
        let (mut rows, mut lines, mut spans) = (Rows::new(chunk, separator.byte()), vec![], vec![]);
        let mut start = 0;
        while lines.len() < SAMPLE
            && let Some(row) = rows.next()?
        {
            let cells = rows.cells(row).map(|cell| String::from_utf8_lossy(cell).into()).collect();
            let (line, end) =
                (Line { number: row.line, cells }, chunk.text.len() - rows.rest.len());
            if line.reach() > 0 {
                lines.push(line);
                spans.push(start..end);
            }
            start = end;
        }
        let is_quoted = |at: usize| chunk.text[spans[at].clone()].trim_ascii().starts_with(b"\"");
        if header != Some(false) && has_row_names(&lines, separator, is_quoted) {
            lines[0].cells.insert(0, String::new());
        }
        let (header, notices) = Header::find(&lines, header, named).ok_or(Problem::Empty)?;
        let span = &spans[header.line];
        let data = if header.names.is_some() { span.end } else { span.start };
        chunk.first_line += count_lines(&chunk.text[..data]);
        chunk.text.drain(..data);
        Ok((Self { separator, header }, notices))
    }

    /// Whether nothing but the choice of delimiter says that `1,5;2,5` is not two numbers.
    pub(super) fn may_cut_numbers(&self, chunk: &Chunk) -> bool {
        let is_number =
            |cell: &str| word::is_no_value(cell) || is_value(cell) && !cell.ends_with(',');
        let are_numbers = |line: &[u8]| {
            let line = String::from_utf8_lossy(line);
            line.contains([';', '\t', '|'])
                && line.split([';', '\t', '|']).map(str::trim).all(is_number)
        };
        let mut lines = chunk.text.trim_ascii().split(|&byte| byte == b'\n').take(SAMPLE);
        self.header.names.is_none() && self.separator.byte() == b',' && lines.all(are_numbers)
    }
}

/// Whether each row begins with a name for which the header has no cell, as R writes a table.
fn has_row_names(lines: &[Line], separator: Separator, is_quoted: impl Fn(usize) -> bool) -> bool {
    let [top, below @ ..] = lines else { return false };
    let mut names = HashSet::default();
    let has_name = |line: &Line| {
        line.cells.len() == top.cells.len() + 1 && names.insert(line.cells[0].clone())
    };
    // Unquoted, a surplus cell may as well come from a decimal comma.
    let counts_rows = separator != Separator::Byte(b',')
        && below.iter().all(|line| number::is_digits(&line.cells[0]));
    let ends_empty = below.iter().all(|line| line.reach() < line.cells.len());
    !ends_empty
        && top.cells.iter().all(|cell| !cell.is_empty() && !is_value(cell))
        && below.iter().all(has_name)
        && (counts_rows
            || (0..lines.len()).all(is_quoted)
                && (top.cells.len() > 1 || is_value(&below[0].cells[1])))
}
