//! A column as its distinct texts.

use std::borrow::Cow;
use std::ops::Range;

use boscage_data::Categories;
use foldhash::fast::RandomState;
use foldhash::{HashMap, HashMapExt};
use indexmap::IndexSet;

use crate::numbers::Example;

/// Each distinct text once, in order of appearance, and which one each row has.
#[derive(Clone, Default)]
pub(crate) struct Texts {
    pub(crate) levels: IndexSet<String, RandomState>,
    pub(crate) codes: Vec<u32>,
}

impl Texts {
    pub(crate) fn append(&mut self, piece: Piece) {
        // Once most levels prove new, looking first would only hash each twice.
        let mostly_new = 2 * self.levels.len() > self.codes.len();
        let add = |level: &str| {
            let known = if mostly_new { None } else { self.levels.get_index_of(level) };
            known.unwrap_or_else(|| self.levels.insert_full(level.into()).0) as u32
        };
        let new_codes: Vec<u32> = piece.levels().map(add).collect();
        self.codes.extend(piece.codes.iter().map(|&code| new_codes[code as usize]));
    }

    pub(crate) fn cells(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.codes.iter().map(|&code| self.levels[code as usize].as_bytes())
    }

    /// For each row, the entry of `by_level` for its level.
    pub(crate) fn spread<T: Copy>(&self, by_level: &[T]) -> Vec<T> {
        self.codes.iter().map(|&code| by_level[code as usize]).collect()
    }

    /// The first row that has a level.
    pub(crate) fn example(&self, level: usize) -> Example {
        let row = self.codes.iter().position(|&code| code as usize == level);
        (row.unwrap_or(0), self.levels[level].clone())
    }

    /// The column with each level as `respell` gives it; `None` is missing.
    pub(crate) fn into_categories(
        mut self,
        mut respell: impl FnMut(&str) -> Option<Cow<'_, str>>,
    ) -> Categories {
        let mut levels = Vec::with_capacity(self.levels.len());
        let mut new_codes = Vec::with_capacity(self.levels.len());
        let mut changed = false;
        for level in self.levels {
            let Some(new) = respell(&level) else {
                new_codes.push(Categories::MISSING);
                continue;
            };
            let new = (new != level).then(|| new.into_owned());
            changed |= new.is_some();
            new_codes.push(levels.len() as u32);
            levels.push(new.unwrap_or(level));
        }
        self.codes.iter_mut().for_each(|code| *code = new_codes[*code as usize]);
        let categories = Categories::new(levels, self.codes);
        // Two levels may have become one.
        if changed { categories.sorted() } else { categories }
    }

    /// The column as it is spelled: only an empty cell is missing.
    pub(crate) fn into_verbatim(self) -> Categories {
        self.into_categories(|level| (!level.is_empty()).then_some(level.into()))
    }
}

/// Some rows of a column of texts. A level may occur twice.
#[derive(Clone, Default)]
pub(crate) struct Piece {
    /// The levels end to end, which spares an allocation for each.
    text: String,
    spans: Vec<Range<usize>>,
    codes: Vec<u32>,
}

impl Piece {
    pub(crate) fn new(levels: impl IntoIterator<Item: AsRef<str>>, codes: Vec<u32>) -> Self {
        let mut piece = Self { codes, ..Self::default() };
        levels.into_iter().for_each(|level| _ = piece.add(level.as_ref()));
        piece
    }

    pub(crate) fn blank(n_rows: usize) -> Self {
        Self::new((n_rows > 0).then_some(""), vec![0; n_rows])
    }

    /// Collects cells, each distinct one as `spell` gives it.
    pub(crate) fn collect<'a>(
        cells: impl ExactSizeIterator<Item = &'a [u8]>,
        spell: impl Fn(&str) -> &str,
    ) -> Self {
        let mut piece = Self::default();
        let mut long = HashMap::with_capacity(cells.len().min(2048));
        // A short cell packs into an integer, which is quicker to hash and to compare.
        let mut short = HashMap::new();
        let pack = |cell: &[u8]| cell.iter().fold(1, |key, &byte| key << 8 | u64::from(byte));
        let code = |cell: &'a [u8]| {
            let add = || match str::from_utf8(cell) {
                Ok(text) => piece.add(spell(text)),
                Err(_) => piece.add(spell(&String::from_utf8_lossy(cell))),
            };
            match cell.len() {
                ..8 => *short.entry(pack(cell)).or_insert_with(add),
                _ => *long.entry(cell).or_insert_with(add),
            }
        };
        let codes = cells.map(code).collect();
        Self { codes, ..piece }
    }

    fn add(&mut self, level: &str) -> u32 {
        self.spans.push(self.text.len()..self.text.len() + level.len());
        self.text += level;
        self.spans.len() as u32 - 1
    }

    fn levels(&self) -> impl Iterator<Item = &str> {
        self.spans.iter().map(|span| &self.text[span.clone()])
    }

    pub(crate) fn cells(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.codes.iter().map(|&code| &self.text.as_bytes()[self.spans[code as usize].clone()])
    }
}

impl From<Texts> for Piece {
    fn from(texts: Texts) -> Self {
        Self::new(&texts.levels, texts.codes)
    }
}
