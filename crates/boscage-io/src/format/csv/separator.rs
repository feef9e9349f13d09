//! What stands between the cells of a row.

use csv_nose::Sniffer;

use super::chunks::Chunk;
use crate::cell::word;
use crate::format::header::is_value;
use crate::options::ReadOptions;

/// What a separator of several bytes is rewritten to.
const UNIT_SEPARATOR: u8 = 0x1f;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Separator {
    Byte(u8),
    /// `user::item::rating`
    Colons,
    /// Any run of spaces and tabs, as in aligned columns.
    Spaces,
}

impl Separator {
    /// The separator that the options name, or else that the first lines show.
    pub(super) fn find(sample: &[u8], options: &ReadOptions) -> Self {
        let text = String::from_utf8_lossy(sample);
        let lines = Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty()));
        match options.delimiter {
            None | Some(b':') if has_colons(&lines, options.delimiter.is_some()) => Self::Colons,
            Some(b' ') if aligned(&lines).is_some() => Self::Spaces,
            Some(byte) => Self::Byte(byte),
            None if seems_aligned(&lines) => Self::Spaces,
            None => {
                let found = options.runner.install(|| Sniffer::new().sniff_bytes(sample).ok());
                let found = found.map(|found| found.dialect.delimiter);
                let is_used =
                    |&byte: &u8| b";\t".contains(&byte) || byte == b'|' && !are_tags(&lines);
                Self::Byte(found.filter(is_used).unwrap_or(b','))
            }
        }
    }

    /// The byte that the file has.
    pub(super) fn shown(self) -> u8 {
        match self {
            Self::Byte(byte) => byte,
            Self::Colons => b':',
            Self::Spaces => b' ',
        }
    }

    /// The one byte that is between cells after [`rewrite`](Self::rewrite).
    pub(super) fn byte(self) -> u8 {
        if let Self::Byte(byte) = self { byte } else { UNIT_SEPARATOR }
    }

    pub(super) fn rewrite(self, chunk: &mut Chunk) {
        if !matches!(self, Self::Byte(_)) {
            chunk.text = self.rewritten(&chunk.text);
        }
    }

    fn rewritten(self, mut text: &[u8]) -> Vec<u8> {
        let mut new = Vec::with_capacity(text.len());
        let (mut is_quoted, mut was_quoted) = (false, false);
        while let [byte, rest @ ..] = text {
            let starts_cell = matches!(new.last(), None | Some(&(b'\n' | UNIT_SEPARATOR)));
            let closed = std::mem::take(&mut was_quoted);
            text = rest;
            match (self, byte, rest.first()) {
                (_, b'"', _) => {
                    (is_quoted, was_quoted) = (!is_quoted && (starts_cell || closed), is_quoted);
                    new.push(b'"');
                }
                _ if is_quoted => new.push(*byte),
                (Self::Colons, b':', Some(b':')) => {
                    text = &rest[1..];
                    new.push(UNIT_SEPARATOR);
                }
                (Self::Spaces, b' ' | b'\t', next) => {
                    let ends_run = next.is_some_and(|next| !next.is_ascii_whitespace());
                    new.extend((ends_run && !starts_cell).then_some(UNIT_SEPARATOR));
                }
                _ => new.push(*byte),
            }
        }
        new
    }
}

/// Whether lines are a header and then any number of `a|b` tags.
fn are_tags(lines: &[&str]) -> bool {
    let mut counts = lines.iter().map(|line| line.matches('|').count());
    let has_header = counts.next() == Some(0);
    counts.filter(|&count| count > 0).collect::<Vec<_>>().windows(2).any(|two| two[0] != two[1])
        && has_header
}

fn has_colons(lines: &[&str], is_asked: bool) -> bool {
    let Some(first) = lines.first() else { return false };
    let count = first.matches("::").count();
    let is_first = first.split("::").next().is_some_and(|it| !it.contains([',', ';', '\t', '|']));
    (count > 1 && is_first || count == 1 && (is_asked || !first.contains([',', ';', '\t', '|'])))
        && lines.iter().all(|line| line.matches("::").count() == count)
}

/// The cells of some lines, if spaces cut them into as many each. R leaves its row names unnamed.
fn aligned(lines: &[&str]) -> Option<Vec<Vec<String>>> {
    let cells = |line: &&str| {
        let line = Separator::Spaces.rewritten(line.as_bytes());
        let cells = line.split(|&byte| byte == UNIT_SEPARATOR);
        Vec::from_iter(cells.map(|cell| String::from_utf8_lossy(cell).into_owned()))
    };
    let rows = Vec::from_iter(lines.iter().map(cells));
    let width = rows.last()?.len();
    let fits =
        |(at, row): (usize, &Vec<_>)| row.len() == width || at == 0 && row.len() + 1 == width;
    (width > 1 && rows.iter().enumerate().all(fits)).then_some(rows)
}

/// Whether lines are columns with spaces between them, and not one column of phrases or dates.
fn seems_aligned(lines: &[&str]) -> bool {
    let Some(rows) = aligned(lines).filter(|rows| rows.len() > 1) else { return false };
    let is_quoted =
        |cell: &String| cell.starts_with('"') && cell.ends_with('"') && !cell.contains("\",\"");
    let (top, below) = (&rows[0], &rows[1..]);
    let is_number = |cell: &String| cell.parse::<f64>().is_ok() || word::is_missing(cell);
    let n_numeric =
        (0..below[0].len()).filter(|&at| below.iter().all(|row| is_number(&row[at]))).count();
    let is_padded = lines.iter().any(|line| line.trim().contains("  "));
    // Tabs alone are a delimiter of their own, between cells that may hold spaces.
    let has_tabs = lines.iter().any(|line| line.contains('\t'));
    let has_others =
        rows.iter().flatten().any(|cell| !is_quoted(cell) && cell.contains([',', ';', '|']));
    let starts_with_numbers = |line: &&str| {
        let first = line.split('\t').next().unwrap_or_default().split_ascii_whitespace();
        first.filter(|cell| cell.parse::<f64>().is_ok()).count() > 2
    };
    if has_others || has_tabs && !lines[1..].iter().all(starts_with_numbers) {
        return false;
    }
    top.iter().all(is_quoted)
        || top.len() == below[0].len()
            && !lines[1..].iter().all(|line| is_value(line.trim()))
            && (n_numeric > 1 || n_numeric == 1 && (is_padded || top.len() > 2))
}
