//! A column of levels.

use std::fmt;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use crate::{Interner, TextList};

/// A categorical column: its levels, and which of them each row has.
///
/// Only the text of a level has meaning. Unless the column is [ordered](crate::Meaning::ordered),
/// the order of the levels, and any that no row has, never change a result.
#[derive(Clone, Default)]
pub struct Categories {
    given: Coded,
    /// `None` if `given` is to be shown as it is. Otherwise its equal texts are merged, but only
    /// when codes are asked for: a column of ids is often just copied, or left out.
    merged: Option<Arc<OnceLock<Coded>>>,
}

#[derive(Clone, Default)]
struct Coded {
    levels: Arc<Levels>,
    codes: Vec<u32>,
}

#[derive(Default)]
struct Levels {
    texts: TextList,
    strings: OnceLock<Vec<String>>,
}

impl Coded {
    fn new(texts: TextList, codes: Vec<u32>) -> Self {
        Self { levels: Arc::new(Levels { texts, strings: OnceLock::new() }), codes }
    }

    /// The same rows, with each text that occurs as one level.
    fn merged(&self) -> Self {
        let mut texts = TextList::default();
        let mut interner = Interner::with_capacity(self.levels.texts.len().min(self.codes.len()));
        let codes = self.map(Categories::MISSING, |text| interner.intern(&mut texts, text));
        Self::new(texts, codes)
    }

    fn map<T: Copy>(&self, missing: T, mut of_text: impl FnMut(&str) -> T) -> Vec<T> {
        let (texts, codes) = (&self.levels.texts, self.codes.iter().map(|&code| code as usize));
        // One row of a column with many levels must not pay for them all.
        if self.codes.len() < 16 {
            return codes.map(|code| texts.get(code).map_or(missing, &mut of_text)).collect();
        }
        let mut known = vec![None; texts.len()];
        let of_code = |code: usize| match known.get_mut(code) {
            Some(known) => *known.get_or_insert_with(|| of_text(&texts[code])),
            None => missing,
        };
        codes.map(of_code).collect()
    }
}

impl Categories {
    /// The code of a missing value.
    pub const MISSING: u32 = u32::MAX;

    /// Row `i` has the level `levels[codes[i]]`, or is missing if there is no such level.
    pub fn new(levels: Vec<String>, codes: Vec<u32>) -> Self {
        let levels = Levels { texts: levels.iter().collect(), strings: levels.into() };
        Self { given: Coded { levels: levels.into(), codes }, merged: None }
    }

    /// As [`new`](Self::new), from a list that has each text once.
    pub fn from_levels(levels: TextList, codes: Vec<u32>) -> Self {
        Self { given: Coded::new(levels, codes), merged: None }
    }

    /// As [`new`](Self::new), from a list that may have a text many times. They are one level.
    pub fn from_texts(texts: TextList, codes: Vec<u32>) -> Self {
        Self { given: Coded::new(texts, codes), merged: Some(Arc::default()) }
    }

    /// One level for each distinct key, spelled by `spell`; `None` is missing.
    pub fn from_keys<K: Eq + std::hash::Hash>(
        keys: impl IntoIterator<Item = Option<K>>,
        mut spell: impl FnMut(&K) -> String,
    ) -> Self {
        let (mut levels, mut known) = (TextList::default(), HashMap::default());
        let mut code_of =
            |key| *known.entry(key).or_insert_with_key(|key| levels.push(&spell(key)));
        let codes = keys.into_iter().map(|key| key.map_or(Self::MISSING, &mut code_of)).collect();
        Self::from_levels(levels, codes)
    }

    #[inline]
    fn coded(&self) -> &Coded {
        match &self.merged {
            None => &self.given,
            Some(merged) => merged.get_or_init(|| self.given.merged()),
        }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.given.codes.len()
    }

    /// The number of levels.
    pub fn n_levels(&self) -> usize {
        self.coded().levels.texts.len()
    }

    /// The text of each level. [`level_text`](Self::level_text) spares the strings.
    pub fn levels(&self) -> &[String] {
        let Levels { texts, strings } = &*self.coded().levels;
        strings.get_or_init(|| texts.iter().map(String::from).collect())
    }

    /// The text of the level that has a code.
    #[inline]
    pub fn level_text(&self, code: u32) -> &str {
        &self.coded().levels.texts[code as usize]
    }

    /// For each row, its place in [`levels`](Self::levels), or a larger number if it is missing.
    #[inline]
    pub fn codes(&self) -> &[u32] {
        &self.coded().codes
    }

    /// A row's place in [`levels`](Self::levels).
    #[inline]
    pub fn code(&self, row: usize) -> Option<u32> {
        let Coded { levels, codes } = self.coded();
        Some(codes[row]).filter(|&code| (code as usize) < levels.texts.len())
    }

    /// A row's level.
    #[inline]
    pub fn level(&self, row: usize) -> Option<&str> {
        self.given.levels.texts.get(self.given.codes[row] as usize)
    }

    /// The texts, of which some may be equal, and each row's place among them.
    pub fn as_given(&self) -> (&TextList, &[u32]) {
        (&self.given.levels.texts, &self.given.codes)
    }

    /// For each row, what `of_level` gives for its level. It is asked about no other level.
    pub fn map_rows<T: Copy>(&self, missing: T, of_level: impl FnMut(&str) -> T) -> Vec<T> {
        self.given.map(missing, of_level)
    }

    /// The same rows with each level as `respell` gives it; `None` is missing.
    pub fn respelled<T: AsRef<str>>(&self, mut respell: impl FnMut(&str) -> Option<T>) -> Self {
        let mut texts = TextList::default();
        let add = |text: &str| respell(text).map_or(Self::MISSING, |new| texts.push(new.as_ref()));
        let codes = self.map_rows(Self::MISSING, add);
        Self::from_texts(texts, codes)
    }

    /// The given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Self {
        let pick = |Coded { levels, codes }: &Coded| Coded {
            levels: levels.clone(),
            codes: rows.iter().map(|&row| codes[row]).collect(),
        };
        match self.merged.as_ref().map(|merged| merged.get()) {
            None => Self { given: pick(&self.given), merged: None },
            Some(Some(merged)) => Self { given: pick(merged), merged: None },
            Some(None) => Self { given: pick(&self.given), merged: Some(Arc::default()) },
        }
    }

    /// The rows of each piece in turn.
    pub fn stack<'p>(pieces: impl IntoIterator<Item = &'p Self>) -> Self {
        let (mut texts, mut codes) = (TextList::default(), Vec::new());
        for piece in pieces {
            codes.extend(piece.map_rows(Self::MISSING, |text| texts.push(text)));
        }
        Self::from_texts(texts, codes)
    }

    /// Calls `visit` with each level that some row has, once, and the number of its rows.
    pub fn count_levels(&self, mut visit: impl FnMut(&str, usize)) {
        // Levels that the caller gave may repeat too.
        let own = self.merged.is_none().then(|| self.given.merged());
        let Coded { levels, codes } = own.as_ref().unwrap_or_else(|| self.coded());
        let mut counts = vec![0; levels.texts.len()];
        for &code in codes.iter().filter(|&&code| code != Self::MISSING) {
            counts[code as usize] += 1;
        }
        levels.texts.iter().zip(counts).for_each(|(text, count)| visit(text, count));
    }

    /// The levels that some row has, each once, sorted by their text.
    pub fn sorted_levels(&self) -> Vec<String> {
        let mut levels = Vec::new();
        self.count_levels(|text, _| levels.push(text.to_owned()));
        levels.sort_unstable();
        levels
    }

    /// The same rows with only the [`sorted_levels`](Self::sorted_levels).
    pub fn sorted(&self) -> Self {
        let levels = self.sorted_levels();
        let new_code = |text: &str| levels.partition_point(|level| level.as_str() < text) as u32;
        let codes = self.map_rows(Self::MISSING, new_code);
        Self::new(levels, codes)
    }
}

impl PartialEq for Categories {
    fn eq(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.coded(), other.coded());
        ours.levels.texts == theirs.levels.texts && ours.codes == theirs.codes
    }
}

impl Eq for Categories {}

impl fmt::Debug for Categories {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Coded { levels, codes } = self.coded();
        f.debug_struct("Categories").field("levels", &levels.texts).field("codes", codes).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_texts_are_one_level() {
        for n_copies in [1, 9] {
            let texts = TextList::from_iter(["unused", "b", "a", "b"]);
            let column = Categories::from_texts(texts, [1, 2, 7, 3].repeat(n_copies));
            assert_eq!(column.select(&[3, 0]).codes(), [0, 0]);
            assert_eq!(column.levels(), ["b", "a"]);
            assert_eq!(column.codes(), [0, 1, Categories::MISSING, 0].repeat(n_copies));
            assert_eq!(column.sorted_levels(), ["a", "b"]);
        }
    }
}
