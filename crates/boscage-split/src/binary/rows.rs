//! The list of a tree's rows, in which each node is a range, and the kernel that splits a range.

use std::ops::Range;

use boscage_sample::Bag;
use fearless_simd::{Level, dispatch, prelude::*};

use super::choice::Division;
use super::orders::MISSING_LAST;
use crate::criterion::LANES;

/// The distinct rows of a bag, class by class, each with its count and class beside it so that
/// neither has to be looked up. A vector of padding follows, so that kernels need no scalar tail.
#[derive(Debug, Default)]
pub(super) struct RowList {
    /// Rows, counts and classes.
    lists: [Vec<u32>; 3],
    spare: [Vec<u32>; 3],
}

/// One node's part of a [`RowList`]. Each slice goes on for at least a vector past `len`.
pub(super) struct NodeRows<'a> {
    pub(super) len: usize,
    pub(super) padded_rows: &'a [u32],
    pub(super) counts: &'a [u32],
    pub(super) classes: &'a [u32],
}

impl<'a> NodeRows<'a> {
    #[inline]
    pub(super) fn rows(&self) -> &'a [u32] {
        &self.padded_rows[..self.len]
    }

    /// For one output of classes, whether all rows have the same.
    #[inline]
    pub(super) fn has_one_class(&self) -> bool {
        self.classes[0] == self.classes[self.len - 1]
    }
}

/// Every row of a data set and its class, sorted by class. Without classes, all have class 0.
#[derive(Debug)]
pub(super) struct ByClass {
    pub(super) rows: Vec<u32>,
    pub(super) classes: Vec<u32>,
}

impl ByClass {
    pub(super) fn new(n_rows: usize, classes: Option<&[u32]>) -> Self {
        let class = |row: &u32| classes.map_or(0, |classes| classes[*row as usize]);
        let mut rows: Vec<u32> = (0..n_rows as u32).collect();
        rows.sort_by_key(class);
        Self { classes: rows.iter().map(class).collect(), rows }
    }
}

impl RowList {
    /// Makes room for `n_rows`.
    pub(super) fn reserve(&mut self, n_rows: usize) {
        for list in self.lists.iter_mut().chain(&mut self.spare) {
            list.resize(list.len().max(n_rows + 2 * LANES), 0);
        }
    }

    /// Lists those of `rows` that are in the bag, from position `start`, and returns where they end.
    #[inline]
    pub(super) fn write(
        &mut self,
        start: usize,
        rows: impl Iterator<Item = (u32, u32)>,
        bag: &Bag,
    ) -> usize {
        let [row_list, count_list, class_list] = &mut self.lists;
        let mut end = start;
        for (row, class) in rows {
            let count = bag.counts()[row as usize];
            (row_list[end], count_list[end], class_list[end]) = (row, count, class);
            end += usize::from(count > 0);
        }
        end
    }

    #[inline]
    pub(super) fn node(&self, range: Range<usize>) -> NodeRows<'_> {
        let [padded_rows, counts, classes] = self.lists.each_ref().map(|list| &list[range.start..]);
        NodeRows { len: range.len(), padded_rows, counts, classes }
    }

    /// Moves the rows whose key is at most `last_left` to the front of `range`, keeping the order
    /// on both sides. `keys` has one for each row, then a vector of anything.
    #[inline]
    pub(super) fn partition(
        &mut self,
        level: Level,
        range: Range<usize>,
        keys: &[u32],
        last_left: u32,
        missing_right: bool,
    ) -> Division {
        dispatch!(level, simd => self.partition_with(simd, range, keys, last_left, missing_right))
    }

    #[inline(always)]
    fn partition_with<S: Simd>(
        &mut self,
        simd: S,
        range: Range<usize>,
        keys: &[u32],
        last_left: u32,
        missing_right: bool,
    ) -> Division {
        let (lanes, len) = (S::u32s::LEN, range.len());
        let load = |list: &[u32], at: usize| S::u32s::from_slice(simd, &list[at..at + lanes]);
        let [a, b, c] = &mut self.lists;
        let mut lists = [&mut a[range.start..], &mut b[range.start..], &mut c[range.start..]];
        // Whole vectors are stored, which spills into the next node; its rows are put back last.
        let beyond = [load(lists[0], len), load(lists[1], len), load(lists[2], len)];
        let lane = S::u32s::from_fn(simd, |lane| lane as u32);
        let missing = S::u32s::splat(simd, if missing_right { MISSING_LAST } else { 0 });
        let (mut highest_left, mut lowest_right) =
            (S::u32s::splat(simd, 0), S::u32s::splat(simd, MISSING_LAST));
        let (mut n_left, mut n_right) = (0, 0);
        for at in (0..len).step_by(lanes) {
            let keys = load(keys, at);
            let keys = keys.simd_eq(0).select(missing, keys);
            let (is_row, is_low) = (lane.simd_lt((len - at) as u32), keys.simd_le(last_left));
            let (left, right) = (is_row & is_low, is_row & !is_low);
            highest_left = left.select(highest_left.max(keys), highest_left);
            lowest_right = right.select(lowest_right.min(keys), lowest_right);
            for (list, spare) in lists.iter_mut().zip(&mut self.spare) {
                let values = load(list, at);
                values.compress(left).store_slice(&mut list[n_left..n_left + lanes]);
                values.compress(right).store_slice(&mut spare[n_right..n_right + lanes]);
            }
            n_left += left.to_bitmask().count_ones() as usize;
            n_right += right.to_bitmask().count_ones() as usize;
        }
        for at in (0..n_right).step_by(lanes) {
            for (list, spare) in lists.iter_mut().zip(&self.spare) {
                load(spare, at).store_slice(&mut list[n_left + at..][..lanes]);
            }
        }
        for (list, beyond) in lists.iter_mut().zip(beyond) {
            beyond.store_slice(&mut list[len..len + lanes]);
        }
        Division {
            n_left,
            highest_left: highest_left.reduce_max(),
            lowest_right: lowest_right.reduce_min(),
        }
    }
}
