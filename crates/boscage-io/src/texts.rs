//! A column as its distinct texts.

use std::borrow::Cow;

use boscage_data::Categories;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::numbers::Example;

/// Each distinct text once, in order of appearance, and which one each row has.
#[derive(Clone, Default)]
pub(crate) struct Texts {
    pub(crate) levels: IndexSet<String, RandomState>,
    pub(crate) codes: Vec<u32>,
}

impl Texts {
    /// Collects cells, each distinct one as `spell` gives it.
    pub(crate) fn collect<'a>(
        cells: impl Iterator<Item = &'a [u8]>,
        spell: impl Fn(&str) -> &str,
    ) -> Piece {
        let mut distinct = IndexSet::<_, RandomState>::default();
        let codes = cells.map(|cell| distinct.insert_full(cell).0 as u32).collect();
        let levels = distinct.iter().map(|cell| spell(&String::from_utf8_lossy(cell)).to_owned());
        Piece { levels: levels.collect(), codes }
    }

    pub(crate) fn append(&mut self, piece: Piece) {
        let add = |level| self.levels.insert_full(level).0 as u32;
        let new_codes: Vec<u32> = piece.levels.into_iter().map(add).collect();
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
#[derive(Clone)]
pub(crate) struct Piece {
    pub(crate) levels: Vec<String>,
    pub(crate) codes: Vec<u32>,
}

impl From<Texts> for Piece {
    fn from(texts: Texts) -> Self {
        Self { levels: texts.levels.into_iter().collect(), codes: texts.codes }
    }
}

impl Piece {
    pub(crate) fn blank(n_rows: usize) -> Self {
        Self { levels: vec![String::new(); n_rows.min(1)], codes: vec![0; n_rows] }
    }
}
