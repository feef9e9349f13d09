use std::fmt;
use std::ops::Range;

use boscage_cpu::simd::level;
use smallvec::SmallVec;

use crate::kernel::dense;
use crate::{IndexSet, Packing, word};

/// One bit for each row up to the largest: the fastest set unless very few rows are in it.
///
/// A set of rows below 512 needs no allocation.
#[derive(Default)]
pub struct Bitset {
    words: SmallVec<[u64; 8]>,
}

impl Bitset {
    /// The words, in the form of [`IndexSet::from_words`]. The last ones may be empty.
    #[inline]
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// A copy of `words`, with `operation` applied wherever `others` has a word too.
    #[inline]
    fn combine(words: &[u64], others: &[u64], operation: impl Fn(u64, u64) -> u64) -> Self {
        let mut set = Self::from_words(words);
        dense::combine(level(), &mut set.words, others, operation);
        set
    }

    #[inline]
    fn shorter_and_longer<'a>(&'a self, other: &'a Self) -> (&'a [u64], &'a [u64]) {
        let (a, b) = (self.words(), other.words());
        if a.len() <= b.len() { (a, b) } else { (b, a) }
    }
}

impl IndexSet for Bitset {
    fn from_sorted(rows: impl IntoIterator<Item = u32>) -> Self {
        let mut words = SmallVec::new();
        for (index, word) in word::group(rows.into_iter()) {
            words.resize(words.len().max(index as usize + 1), 0);
            words[index as usize] |= word;
        }
        Self { words }
    }

    #[inline]
    fn len(&self) -> usize {
        self.intersection_len(self)
    }

    #[inline]
    fn iter(&self) -> impl Iterator<Item = u32> {
        word::all_rows(&self.words)
    }

    #[inline]
    fn contains(&self, row: u32) -> bool {
        self.words.get(row as usize / 64).is_some_and(|word| word >> (row % 64) & 1 == 1)
    }

    #[inline]
    fn intersection(&self, other: &Self) -> Self {
        let (shorter, longer) = self.shorter_and_longer(other);
        Self::combine(shorter, longer, |a, b| a & b)
    }

    #[inline]
    fn difference(&self, other: &Self) -> Self {
        Self::combine(&self.words, &other.words, |a, b| a & !b)
    }

    #[inline]
    fn union(&self, other: &Self) -> Self {
        let (shorter, longer) = self.shorter_and_longer(other);
        Self::combine(longer, shorter, |a, b| a | b)
    }

    #[inline]
    fn intersection_len(&self, other: &Self) -> usize {
        dense::count(level(), &self.words, &other.words) as usize
    }

    #[inline]
    fn is_empty(&self) -> bool {
        self.words.iter().all(|&word| word == 0)
    }

    #[inline]
    fn list_into(&self, rows: &mut Vec<u32>) {
        dense::list(level(), &self.words, rows);
    }

    fn bytes_needed(n_sets: u64, _n_rows: u64, end: u32) -> u64 {
        n_sets * (size_of::<Self>() as u64 + u64::from(end) / 8)
    }

    #[inline]
    fn from_words(words: &[u64]) -> Self {
        Self { words: SmallVec::from_slice(words) }
    }

    #[inline]
    fn words_in(&self, range: Range<u32>) -> impl Iterator<Item = (u32, u64)> {
        let words = self.words.get(range.start as usize / 64..).unwrap_or_default();
        (range.start / 64..range.end / 64).zip(words.iter().copied()).filter(|&(_, word)| word != 0)
    }

    #[inline]
    fn count_by_segment(&self, other: &Self, ends: &[u32], counts: &mut [u32]) {
        assert_eq!(counts.len(), ends.len(), "one count for each segment");
        Self::weigh_by_segment(std::slice::from_ref(self), [other].into_iter(), ends, counts);
    }

    #[inline]
    fn weigh_by_segment<'a>(
        planes: &[Self],
        others: impl Iterator<Item = &'a Self>,
        ends: &[u32],
        sums: &mut [u32],
    ) {
        let planes: SmallVec<[&[u64]; 4]> = planes.iter().map(Self::words).collect();
        dense::weigh_segments(level(), &planes, others.map(Self::words), ends, sums);
    }

    #[inline]
    fn pack(&self, packing: &Packing) -> Self {
        let mut words = SmallVec::from_elem(0, packing.n_words());
        packing.pack_words(&self.words, &mut words);
        Self { words }
    }

    #[inline]
    fn pack_into(&self, packing: &Packing, packed: &mut Self) {
        packed.words.resize(packing.n_words(), 0);
        packing.pack_words(&self.words, &mut packed.words);
    }
}

// The derived `Clone` would copy word by word.
impl Clone for Bitset {
    #[inline]
    fn clone(&self) -> Self {
        Self::from_words(&self.words)
    }
}

impl PartialEq for Bitset {
    fn eq(&self, other: &Self) -> bool {
        let (shorter, longer) = self.shorter_and_longer(other);
        longer.strip_prefix(shorter).is_some_and(|rest| rest.iter().all(|&word| word == 0))
    }
}

impl Eq for Bitset {}

impl fmt::Debug for Bitset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
