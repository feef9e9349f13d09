use std::ops::Range;

use roaring::RoaringBitmap;

use crate::{IndexSet, word};

/// A compressed bitmap from the `roaring` crate: each stretch of 65,536 rows is an array or a
/// bitmap, whichever is smaller.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Roaring(RoaringBitmap);

impl IndexSet for Roaring {
    fn from_sorted(rows: impl IntoIterator<Item = u32>) -> Self {
        Self(RoaringBitmap::from_sorted_iter(rows).expect("rows are strictly ascending"))
    }

    fn len(&self) -> usize {
        self.0.len() as usize
    }

    fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.iter()
    }

    fn contains(&self, row: u32) -> bool {
        self.0.contains(row)
    }

    fn intersection(&self, other: &Self) -> Self {
        Self(&self.0 & &other.0)
    }

    fn difference(&self, other: &Self) -> Self {
        Self(&self.0 - &other.0)
    }

    fn union(&self, other: &Self) -> Self {
        Self(&self.0 | &other.0)
    }

    fn intersection_len(&self, other: &Self) -> usize {
        self.0.intersection_len(&other.0) as usize
    }

    fn words_in(&self, range: Range<u32>) -> impl Iterator<Item = (u32, u64)> {
        word::group(self.0.range(range))
    }

    fn count_by_segment(&self, other: &Self, ends: &[u32], counts: &mut [u32]) {
        assert_eq!(counts.len(), ends.len(), "one count for each segment");
        let both = &self.0 & &other.0;
        let mut start = 0;
        for (count, &end) in counts.iter_mut().zip(ends) {
            *count = both.range_cardinality(start..end) as u32;
            start = end;
        }
    }
}
