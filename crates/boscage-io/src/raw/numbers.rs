//! A column of numbers, before its decimal mark is settled.

use boscage_data::words;

use crate::cell::number::{self, Clue};
use crate::cell::word;
use crate::options::{Decimal, ReadOptions};

/// A row and its text.
pub(crate) type Example = (usize, String);

#[derive(Clone, Default)]
pub(crate) struct Numbers {
    pub(crate) values: Vec<f64>,
    /// For each [`Decimal`], whether a cell is a number only with that mark.
    pub(crate) proofs: [bool; 2],
    /// For each [`Decimal`] not proved, the rows whose value takes it for the decimal mark.
    pub(crate) doubts: [Vec<usize>; 2],
    /// The first cell that is neither a number nor missing, and how many there are.
    pub(crate) stray: Option<Example>,
    pub(crate) n_strays: usize,
    has_id: bool,
    has_missing_word: bool,
}

impl Numbers {
    /// Reads cells. While `guessing`, it gives up at the first stray.
    pub(crate) fn parse<'a>(
        cells: impl ExactSizeIterator<Item = &'a [u8]>,
        options: &ReadOptions,
        guessing: bool,
    ) -> Self {
        let mut numbers = Self { values: Vec::with_capacity(cells.len()), ..Self::default() };
        let usual = options.missing.is_empty();
        for cell in cells {
            let plain = match numbers.proofs[Decimal::Point as usize] {
                true => fast_float2::parse(cell).ok(),
                false => small_integer(cell),
            };
            let value = match plain {
                Some(value) if usual => value,
                _ if cell.is_empty() => f64::NAN,
                _ => match numbers.read(&String::from_utf8_lossy(cell), options, guessing) {
                    None if guessing => break,
                    value => value.unwrap_or(f64::NAN),
                },
            };
            numbers.values.push(value);
        }
        numbers.drop_settled_doubts();
        numbers
    }

    #[inline(never)]
    fn read(&mut self, text: &str, options: &ReadOptions, guessing: bool) -> Option<f64> {
        let (text, row) = (text.trim(), self.values.len());
        let declared_missing = options.missing.iter().any(|marker| marker == text);
        let allowed = |&(_, clue): &(f64, Clue)| match clue {
            Clue::Proof(mark) => options.decimal != Some(mark.other()),
            _ => true,
        };
        if !declared_missing && let Some((value, clue)) = number::parse(text).filter(allowed) {
            match clue {
                Clue::Nothing => self.has_id |= number::is_id(text),
                Clue::Proof(mark) => self.proofs[mark as usize] = true,
                Clue::Doubt(mark) => self.doubts[mark as usize].push(row),
            }
            return Some(value);
        }
        if declared_missing || word::is_no_value(text) {
            self.has_missing_word |= !text.is_empty();
            return Some(f64::NAN);
        }
        if !guessing && let Some((truth, _)) = words::boolean(text).filter(|_| text.len() > 1) {
            return Some(truth.into());
        }
        self.stray.get_or_insert_with(|| (row, text.into()));
        self.n_strays += 1;
        None
    }

    /// Whether the cells are digits, some of which a number would not keep.
    pub(crate) fn are_ids(&self) -> bool {
        self.has_id && self.proofs == [false; 2] && self.doubts.iter().all(Vec::is_empty)
    }

    /// Whether nothing speaks against reading the cells as numbers.
    pub(crate) fn are_convincing(&self) -> bool {
        self.stray.is_none() && !self.are_ids() && !(self.has_missing_word && self.are_blank())
    }

    pub(crate) fn are_blank(&self) -> bool {
        self.stray.is_none() && self.values.iter().all(|value| value.is_nan())
    }

    pub(crate) fn append(&mut self, other: Self) {
        let offset = self.values.len();
        self.values.extend_from_slice(&other.values);
        for mark in 0..2 {
            self.proofs[mark] |= other.proofs[mark];
            self.doubts[mark].extend(other.doubts[mark].iter().map(|row| offset + row));
        }
        self.stray = self.stray.take().or(other.stray.map(|(row, text)| (offset + row, text)));
        self.n_strays += other.n_strays;
        self.drop_settled_doubts();
    }

    fn drop_settled_doubts(&mut self) {
        (0..2).filter(|&mark| self.proofs[mark]).for_each(|mark| self.doubts[mark] = Vec::new());
    }

    /// The values, given the decimal mark.
    pub(crate) fn settle(mut self, mark: Option<Decimal>) -> Vec<f64> {
        let Some(mark) = mark else { return self.values };
        for &row in &self.doubts[mark.other() as usize] {
            self.values[row] = (self.values[row] * 1000.0).round();
        }
        self.values
    }
}

impl From<Vec<f64>> for Numbers {
    fn from(values: Vec<f64>) -> Self {
        Self { values, ..Self::default() }
    }
}

/// The commonest cell of all: a whole number that cannot be an id.
#[inline]
fn small_integer(cell: &[u8]) -> Option<f64> {
    let (sign, digits) = cell.strip_prefix(b"-").map_or((1.0, cell), |digits| (-1.0, digits));
    if !(1..=15).contains(&digits.len()) || (digits.len() > 2 && digits[0] == b'0') {
        return None;
    }
    let add =
        |sum: i64, byte: &u8| byte.is_ascii_digit().then(|| sum * 10 + i64::from(byte - b'0'));
    Some(sign * digits.iter().try_fold(0, add)? as f64)
}
