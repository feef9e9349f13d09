//! The levels of one categorical column, and which of them a model may keep.

use std::sync::OnceLock;

use foldhash::HashMap;

use crate::lookup::{fold, folded};
use crate::{Categories, Meaning};

/// A column's levels, ready to be searched.
#[derive(Clone, Debug)]
pub(super) struct Levels {
    pub(super) texts: Vec<String>,
    /// The positions in the order of their texts, unless that is their own.
    by_text: Option<Vec<usize>>,
    folded: OnceLock<HashMap<String, Option<usize>>>,
}

impl Levels {
    pub(super) fn new(texts: Vec<String>) -> Self {
        let by_text = (!texts.is_sorted()).then(|| {
            let mut positions = Vec::from_iter(0..texts.len());
            positions.sort_by_key(|&at| &texts[at]);
            positions
        });
        Self { texts, by_text, folded: OnceLock::new() }
    }

    pub(super) fn exactly(&self, text: &str) -> Option<usize> {
        match &self.by_text {
            None => self.texts.binary_search_by(|level| level.as_str().cmp(text)).ok(),
            Some(positions) => {
                let found = positions.binary_search_by(|&at| self.texts[at].as_str().cmp(text));
                found.ok().map(|found| positions[found])
            }
        }
    }

    pub(super) fn find(&self, text: &str) -> Option<usize> {
        if self.texts.is_empty() {
            return None;
        }
        let all = || folded(self.texts.iter().map(String::as_str).zip(0..));
        self.exactly(text).or_else(|| *self.folded.get_or_init(all).get(&fold(text))?)
    }

    pub(super) fn is_sound(&self, ordered: bool) -> bool {
        match &self.by_text {
            None => self.texts.is_sorted_by(|a, b| a < b),
            Some(at) => ordered && at.is_sorted_by(|&a, &b| self.texts[a] < self.texts[b]),
        }
    }
}

/// How often the levels of a column occur.
#[derive(Clone, Copy, Debug, Default)]
pub struct LevelCounts {
    /// The levels that occur once.
    pub n_once: usize,
    /// The levels that occur more often.
    pub n_repeated: usize,
    /// The rows that have a level.
    pub n_cells: usize,
}

impl LevelCounts {
    /// Whether the column is one of names, ids or free text, in a table of `n_rows`. What occurs
    /// once in it predicts nothing, and may identify a person, so no model keeps it.
    pub fn are_identifying(&self, n_rows: usize) -> bool {
        const FEWEST_ROWS: usize = 100;
        /// Fewer than this, among rows that mostly repeat, are just rare levels.
        const MANY: usize = 10;
        n_rows >= FEWEST_ROWS
            && self.n_once > self.n_repeated
            && (self.n_once >= MANY || 2 * self.n_once > self.n_cells)
    }
}

/// The levels that a model keeps of a column. Its `meaning` is told whether any were left out, and
/// whether the column is text, if it `may_be_text`.
pub(super) fn kept(
    name: &str,
    column: &Categories,
    meaning: &mut Meaning,
    n_rows: usize,
    may_be_text: bool,
) -> Vec<String> {
    let (mut counts, mut levels) = (LevelCounts::default(), Vec::new());
    let mut once = crate::TextList::default();
    column.count_levels(|text, count| {
        counts.n_cells += count;
        if count > 1 {
            levels.push(text.to_owned());
        } else {
            once.push(text);
        }
    });
    (counts.n_once, counts.n_repeated) = (once.len(), levels.len());
    if !may_be_text {
        meaning.text = None;
    } else if !meaning.declared && !meaning.ordered {
        meaning.text = meaning.text.or_else(|| crate::text::detect(name, column, counts));
    }
    let hides_rare = meaning.text.is_some() || !meaning.declared && counts.are_identifying(n_rows);
    meaning.hides_rare = hides_rare;
    if meaning.text.is_some() {
        // As levels, `a|b` and `b|a` would differ, and a sentence that recurs would be kept whole.
        return Vec::new();
    }
    if !hides_rare {
        levels.extend(once.iter().map(String::from));
    }
    levels.sort_unstable();
    if meaning.ordered {
        // A level that no row has still has its place in the order.
        let is_kept = |text: &&String| !hides_rare || levels.binary_search(text).is_ok();
        let mut seen = foldhash::HashSet::default();
        let in_order = column.levels().iter().filter(is_kept).filter(|&text| seen.insert(text));
        return in_order.cloned().collect();
    }
    levels
}
