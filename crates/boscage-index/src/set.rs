use std::ops::Range;

use smallvec::SmallVec;

use crate::{Packing, word};

/// A set of row numbers.
///
/// A set holds a row once. Where a sample repeats rows, each bit of their counts is a set of its own:
/// see [`weigh_by_segment`](Self::weigh_by_segment).
///
/// # Laws
/// - A set holds exactly the rows that it was built from, and `iter` gives them in ascending order.
/// - `len`, `is_empty` and `contains` agree with `iter`.
/// - `intersection`, `difference` and `union` are those of mathematics, for any two sets: empty ones,
///   and ones whose largest rows are far apart, included.
/// - `intersection_len` is the `len` of the `intersection`, and never allocates.
/// - A method that overrides a default body gives the same result as that body.
pub trait IndexSet: Clone + Send + Sync {
    /// The set of `rows`, which are strictly ascending.
    fn from_sorted(rows: impl IntoIterator<Item = u32>) -> Self;

    /// The number of rows.
    fn len(&self) -> usize;

    /// The rows, ascending.
    fn iter(&self) -> impl Iterator<Item = u32>;

    /// Whether `row` is in the set.
    fn contains(&self, row: u32) -> bool;

    /// The rows in both sets.
    fn intersection(&self, other: &Self) -> Self;

    /// The rows of this set that are not in `other`.
    fn difference(&self, other: &Self) -> Self;

    /// The rows in either set.
    fn union(&self, other: &Self) -> Self;

    /// The number of rows in both sets.
    fn intersection_len(&self, other: &Self) -> usize;

    /// Whether the set has no rows.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Overwrites `rows` with the rows, ascending.
    fn list_into(&self, rows: &mut Vec<u32>) {
        rows.clear();
        rows.extend(self.iter());
    }

    /// About the most bytes that `n_sets` sets take, if they hold `n_rows` between them and every row
    /// is below `end`.
    fn bytes_needed(n_sets: u64, n_rows: u64, end: u32) -> u64 {
        let _ = end;
        n_sets * size_of::<Self>() as u64 + 4 * n_rows
    }

    /// The set that holds row `64 * w + b` when bit `b` of `words[w]` is set.
    fn from_words(words: &[u64]) -> Self {
        Self::from_sorted(word::all_rows(words))
    }

    /// The rows within `range`, whose bounds are multiples of 64, as ascending pairs `(w, word)` in
    /// the form of [`from_words`](Self::from_words). Empty words are left out.
    fn words_in(&self, range: Range<u32>) -> impl Iterator<Item = (u32, u64)> {
        let from_start = self.iter().skip_while(move |&row| row < range.start);
        word::group(from_start.take_while(move |&row| row < range.end))
    }

    /// Sets `counts[i]` to the number of rows of both sets within `ends[i - 1]..ends[i]`.
    ///
    /// The first segment starts at row 0. `ends` are multiples of 64 that never decrease; they may
    /// stop short of the sets' last rows, or run past them.
    ///
    /// # Panics
    /// If `counts` is not as long as `ends`.
    fn count_by_segment(&self, other: &Self, ends: &[u32], counts: &mut [u32]) {
        assert_eq!(counts.len(), ends.len(), "one count for each segment");
        let both = self.intersection(other);
        let mut rows = both.iter().peekable();
        for (count, &end) in counts.iter_mut().zip(ends) {
            *count = std::iter::from_fn(|| rows.next_if(|&row| row < end)).count() as u32;
        }
    }

    /// The weight of each of `others` within each segment: that of the `j`th and segment `i` goes to
    /// `sums[j * ends.len() + i]`. Segments are as in [`count_by_segment`](Self::count_by_segment).
    ///
    /// `planes[k]` holds the rows whose weight has bit `k` set, so a row in no plane weighs nothing.
    /// Every sum must fit a `u32`.
    ///
    /// # Panics
    /// May panic if `sums` does not have one place for each of `others` and each segment.
    fn weigh_by_segment<'a>(
        planes: &[Self],
        others: impl Iterator<Item = &'a Self>,
        ends: &[u32],
        sums: &mut [u32],
    ) where
        Self: 'a,
    {
        let mut counts = SmallVec::<[u32; 32]>::from_elem(0, ends.len());
        sums.fill(0);
        for (other, sums) in others.zip(sums.chunks_exact_mut(ends.len().max(1))) {
            for (bit, plane) in planes.iter().enumerate() {
                plane.count_by_segment(other, ends, &mut counts);
                sums.iter_mut().zip(&counts).for_each(|(sum, count)| *sum += count << bit);
            }
        }
    }

    /// The positions of `packing` whose source row is in this set.
    fn pack(&self, packing: &Packing) -> Self {
        let source_rows = packing.source_rows();
        let mut source = vec![0; source_rows.end as usize / 64];
        for (index, word) in self.words_in(source_rows) {
            source[index as usize] = word;
        }
        let mut packed = vec![0; packing.n_words()];
        packing.pack_words(&source, &mut packed);
        Self::from_words(&packed)
    }

    /// [`pack`](Self::pack) into an existing set, whose memory may be used again.
    fn pack_into(&self, packing: &Packing, packed: &mut Self) {
        *packed = self.pack(packing);
    }
}
