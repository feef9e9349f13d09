use std::ops::Range;

use boscage_cpu::simd::level;

use crate::IndexSet;
use crate::kernel::pack::{self, Step};

/// A plan that renumbers chosen rows densely. It is built once and applied to many sets.
///
/// Each *position* `0..len()` has a source row, or is padding. A row may be the source of several
/// positions.
///
/// ```
/// use boscage_index::{Bitset, IndexSet, Packing};
///
/// let mut packing = Packing::new();
/// packing.append(&Bitset::from_sorted([3, 5, 70]), 0..128);
/// packing.append(&Bitset::from_sorted([5]), 0..128); // row 5 again
///
/// let packed = Bitset::from_sorted([4, 5]).pack(&packing);
/// assert_eq!(packed.iter().collect::<Vec<_>>(), [1, 3]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Packing {
    /// In order of destination. Every word of positions has a step that starts at its first bit.
    steps: Vec<Step>,
    len: u32,
    source_end: u32,
}

impl Packing {
    /// A packing with no positions.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives the next free positions, in order, to those of `rows` within `range`, whose bounds are
    /// multiples of 64.
    ///
    /// # Panics
    /// If the positions no longer fit a `u32`.
    pub fn append(&mut self, rows: &impl IndexSet, range: Range<u32>) {
        debug_assert!(range.start.is_multiple_of(64) && range.end.is_multiple_of(64));
        self.len = pack::plan(level(), rows.words_in(range), self.len, &mut self.steps);
        if let Some(last) = self.steps.last() {
            self.source_end = self.source_end.max((last.source + 1) * 64);
        }
    }

    /// Pads the positions to a multiple of 64.
    #[inline]
    pub fn align(&mut self) {
        self.len = self.len.next_multiple_of(64);
    }

    /// The number of positions, padding included. This is also the next free position.
    #[inline]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// Whether there are no positions.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Forgets every position, and keeps the memory.
    #[inline]
    pub fn clear(&mut self) {
        self.steps.clear();
        self.len = 0;
        self.source_end = 0;
    }

    /// Fills `packed` with one value for each position: that of `values` at its source row. Padding,
    /// and a source row past the end of `values`, get `padding`.
    pub fn gather(&self, values: &[u32], padding: u32, packed: &mut Vec<u32>) {
        pack::gather(level(), self.steps.iter().copied(), self.len(), values, padding, packed);
    }

    /// A range of whole words that holds every source row.
    pub(crate) fn source_rows(&self) -> Range<u32> {
        0..self.source_end
    }

    #[inline]
    pub(crate) fn n_words(&self) -> usize {
        self.len().div_ceil(64)
    }

    /// Overwrites all [`n_words`](Self::n_words) words of `packed`.
    #[inline]
    pub(crate) fn pack_words(&self, source: &[u64], packed: &mut [u64]) {
        pack::pack_words(level(), &self.steps, source, packed);
    }
}
