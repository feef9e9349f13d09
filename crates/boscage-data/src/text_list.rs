//! Many texts in one allocation.

use std::fmt;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

/// A list of texts, kept end to end.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct TextList {
    text: String,
    ends: Vec<usize>,
}

impl TextList {
    /// The number of texts.
    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The text at a position, if there is one.
    #[inline]
    pub fn get(&self, at: usize) -> Option<&str> {
        let end = *self.ends.get(at)?;
        Some(&self.text[at.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }

    /// Each text in turn.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        let mut start = 0;
        self.ends.iter().map(move |&end| &self.text[std::mem::replace(&mut start, end)..end])
    }

    /// All the texts, with nothing between them.
    pub fn joined(&self) -> &str {
        &self.text
    }

    /// Adds a text, and returns its position.
    #[inline]
    pub fn push(&mut self, text: &str) -> u32 {
        self.text.push_str(text);
        self.ends.push(self.text.len());
        self.ends.len() as u32 - 1
    }

    /// Adds all of another list.
    pub fn append(&mut self, other: &Self) {
        let start = self.text.len();
        self.text.push_str(&other.text);
        self.ends.extend(other.ends.iter().map(|end| start + end));
    }
}

impl std::ops::Index<usize> for TextList {
    type Output = str;

    #[inline]
    fn index(&self, at: usize) -> &str {
        self.get(at).expect("the position is in the list")
    }
}

impl<T: AsRef<str>> FromIterator<T> for TextList {
    fn from_iter<I: IntoIterator<Item = T>>(texts: I) -> Self {
        let mut list = Self::default();
        texts.into_iter().for_each(|text| _ = list.push(text.as_ref()));
        list
    }
}

impl fmt::Debug for TextList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// Adds each text to a [`TextList`] only once. It must be given the same list at every call.
#[derive(Clone, Default)]
pub struct Interner {
    /// A position and half of its text's hash, so that growing reads no text.
    known: HashTable<(u32, u32)>,
    hasher: RandomState,
}

impl Interner {
    /// One with room for `n_texts`.
    pub fn with_capacity(n_texts: usize) -> Self {
        Self { known: HashTable::with_capacity(n_texts), hasher: RandomState::default() }
    }

    /// The position of a text, which is added if it is new.
    #[inline]
    pub fn intern(&mut self, list: &mut TextList, text: &str) -> u32 {
        let widen = |half: u32| u64::from(half) << 32 | u64::from(half);
        let half = self.hasher.hash_one(text) as u32;
        let is_it = |&(at, other): &(u32, u32)| other == half && &list[at as usize] == text;
        match self.known.entry(widen(half), is_it, |&(_, half)| widen(half)) {
            Entry::Occupied(found) => found.get().0,
            Entry::Vacant(free) => free.insert((list.push(text), half)).get().0,
        }
    }
}
