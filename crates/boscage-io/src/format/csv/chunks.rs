//! Cutting text between rows, so that threads can parse the pieces.

use memchr::{memchr, memchr_iter, memrchr};

use super::decode::{Decoder, Input};
use crate::error::{Problem, Result};
use crate::limits::{MAX_CELL_BYTES, MAX_ROW_BYTES};
use crate::places::Place;

/// Whole rows of text.
pub(crate) struct Chunk {
    pub(crate) text: Vec<u8>,
    pub(crate) first_line: u64,
}

pub(crate) struct Chunks {
    decoder: Decoder,
    /// Text that is read but not yet handed out, and the line where it begins.
    text: Vec<u8>,
    line: u64,
}

impl Chunks {
    pub(crate) fn new(input: Input) -> Self {
        Self { decoder: Decoder::new(input), text: Vec::new(), line: 1 }
    }

    /// Reads more, and makes each lone carriage return a line feed.
    fn read(&mut self, n_bytes: usize) -> Result<()> {
        let mut from = self.text.len().saturating_sub(1);
        self.decoder.read(n_bytes, &mut self.text)?;
        while let Some(at) = memchr(b'\r', &self.text[from..]) {
            from += at + 1;
            if self.text.get(from).map_or(self.decoder.at_end, |&next| next != b'\n') {
                self.text[from - 1] = b'\n';
            }
        }
        Ok(())
    }

    /// The first lines: many short ones, or a few long ones.
    pub(crate) fn sample(&mut self) -> Result<&[u8]> {
        loop {
            let mut ends = memchr_iter(b'\n', &self.text).enumerate();
            if let Some((_, end)) = ends.find(|&(n, end)| n >= 60 || (n >= 4 && end > 16 << 10)) {
                return Ok(&self.text[..=end]);
            }
            if self.decoder.at_end || self.text.len() >= 1 << 20 {
                return Ok(&self.text);
            }
            self.read(self.text.len().max(64 << 10))?;
        }
    }

    /// The next rows, of about `size` bytes.
    pub(crate) fn next(&mut self, size: usize, delimiter: u8) -> Result<Option<Chunk>> {
        let mut n_bytes = size;
        let cut = loop {
            if !self.decoder.at_end {
                self.read(n_bytes)?;
            }
            let scanned = scan(&mut self.text, delimiter);
            let line = |at: usize| self.line + count_lines(&self.text[..at]);
            let limit =
                |at, what, limit| Problem::Limit { place: Place::Line(line(at)), what, limit };
            let unclosed = |at| Problem::OpenQuote { line: line(at) };
            match scanned.map_err(unclosed)? {
                (_, Some(at)) if self.text.len() - at > MAX_CELL_BYTES + 1 => {
                    return Err(limit(at, "bytes after an opening quote", MAX_CELL_BYTES));
                }
                (_, Some(at)) if self.decoder.at_end => return Err(unclosed(at)),
                _ if self.decoder.at_end => break self.text.len(),
                (Some(cut), _) => break cut,
                _ if self.text.len() > MAX_ROW_BYTES => {
                    return Err(limit(0, "bytes", MAX_ROW_BYTES));
                }
                _ => n_bytes = self.text.len().min(MAX_ROW_BYTES / 4),
            }
        };
        let rest = self.text.split_off(cut);
        let chunk = Chunk { text: std::mem::replace(&mut self.text, rest), first_line: self.line };
        self.line += count_lines(&chunk.text);
        Ok((cut > 0).then_some(chunk))
    }
}

pub(super) fn count_lines(text: &[u8]) -> u64 {
    memchr_iter(b'\n', text).count() as u64
}

/// Finds the end of the last whole row, and a quote that is still open at the end of the text.
/// Fails at a quote that swallows rows: one that is closed in the middle of a later line's cell.
///
/// The parser takes a quote for an opening one only at the very start of a cell, so one that
/// follows padding is moved before the padding.
fn scan(text: &mut [u8], delimiter: u8) -> Result<(Option<usize>, Option<usize>), usize> {
    let (mut cut, mut from, mut open_quote) = (None, 0, None);
    let mut unquoted = 0;
    while let Some(at) = memchr(b'"', &text[from..]).map(|at| from + at) {
        from = at + 1;
        if let Some(start) = open_quote {
            let goes_on = |byte: &u8| *byte != delimiter && !byte.is_ascii_whitespace();
            let after_padding =
                || text[from..].iter().find(|&&byte| byte != b' ' || byte == delimiter);
            match text.get(from) {
                Some(b'"') => from += 1,
                _ if after_padding().is_some_and(goes_on) && text[start..at].contains(&b'\n') => {
                    return Err(start);
                }
                _ => (open_quote, unquoted) = (None, from),
            }
            continue;
        }
        let is_padding = |byte: &&u8| **byte != delimiter && b" \t".contains(byte);
        let start = at - text[..at].iter().rev().take_while(is_padding).count();
        if start == 0 || [delimiter, b'\n'].contains(&text[start - 1]) {
            text.swap(start, at);
            open_quote = Some(start);
            cut = last_row_end(&text[unquoted..start], delimiter).map(|end| unquoted + end).or(cut);
        }
    }
    if open_quote.is_none() {
        cut = last_row_end(&text[unquoted..], delimiter).map(|end| unquoted + end).or(cut);
    }
    Ok((cut, open_quote))
}

/// Where to cut text that has no quoted cell. A title stays with the header that follows it.
fn last_row_end(text: &[u8], delimiter: u8) -> Option<usize> {
    let last = memrchr(b'\n', text)?;
    let in_last_row = memrchr(delimiter, &text[..last]);
    Some(in_last_row.and_then(|at| Some(at + memchr(b'\n', &text[at..])?)).unwrap_or(last) + 1)
}
