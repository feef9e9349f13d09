use std::ops::Range;

use boscage_cpu::simd::level;

use crate::kernel::sorted;
use crate::{IndexSet, word};

/// The rows as an ascending vector: four bytes a row, however far apart the rows lie.
///
/// Sets of like size are intersected block by block with SIMD, a small set gallops through a far
/// larger one, and tiny sets are merged.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SortedVec {
    rows: Vec<u32>,
}

impl SortedVec {
    /// The rows, ascending.
    pub fn as_slice(&self) -> &[u32] {
        &self.rows
    }
}

impl IndexSet for SortedVec {
    fn from_sorted(rows: impl IntoIterator<Item = u32>) -> Self {
        let rows = Vec::from_iter(rows);
        debug_assert!(rows.is_sorted_by(|a, b| a < b), "rows are strictly ascending");
        Self { rows }
    }

    fn len(&self) -> usize {
        self.rows.len()
    }

    fn iter(&self) -> impl Iterator<Item = u32> {
        self.rows.iter().copied()
    }

    fn contains(&self, row: u32) -> bool {
        self.rows.binary_search(&row).is_ok()
    }

    fn intersection(&self, other: &Self) -> Self {
        let (smaller, larger) =
            if self.len() <= other.len() { (self, other) } else { (other, self) };
        Self { rows: sorted::filter(level(), &smaller.rows, &larger.rows, true) }
    }

    fn difference(&self, other: &Self) -> Self {
        Self { rows: sorted::filter(level(), &self.rows, &other.rows, false) }
    }

    fn union(&self, other: &Self) -> Self {
        Self { rows: sorted::union(&self.rows, &other.rows) }
    }

    fn intersection_len(&self, other: &Self) -> usize {
        sorted::count(level(), &self.rows, &other.rows)
    }

    fn words_in(&self, range: Range<u32>) -> impl Iterator<Item = (u32, u64)> {
        let (_, from_start) = split_at_row(&self.rows, range.start);
        word::group(split_at_row(from_start, range.end).0.iter().copied())
    }

    fn count_by_segment(&self, other: &Self, ends: &[u32], counts: &mut [u32]) {
        assert_eq!(counts.len(), ends.len(), "one count for each segment");
        let (mut ours, mut theirs) = (self.as_slice(), other.as_slice());
        for (count, &end) in counts.iter_mut().zip(ends) {
            let (our_segment, their_segment);
            (our_segment, ours) = split_at_row(ours, end);
            (their_segment, theirs) = split_at_row(theirs, end);
            *count = sorted::count(level(), our_segment, their_segment) as u32;
        }
    }
}

/// The rows below `row`, and the rest.
fn split_at_row(rows: &[u32], row: u32) -> (&[u32], &[u32]) {
    rows.split_at(rows.partition_point(|&other| other < row))
}
