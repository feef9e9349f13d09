//! The list of a tree's rows, in which each node is a range, and the kernel that splits a range.

use std::ops::Range;

use boscage_data::Labels;
use boscage_sample::Bag;
use fearless_simd::{Level, dispatch, prelude::*};

use super::choice::{Choice, Partition};
use super::orders::MISSING_LAST;
use super::search::TINY;

/// The distinct rows of a bag, class by class. Padding follows, so that kernels need no scalar tail.
///
/// Beside each row is a *tag*, with its class in the low bits and its count above them, so that
/// neither has to be looked up. A count that does not fit is cut short, and is then not used.
#[derive(Debug, Default)]
pub(super) struct RowList {
    /// Every entry of `rows` and `spare_rows` is below this, padding too. Reads of codes rely on it.
    bound: usize,
    rows: Vec<u32>,
    tags: Vec<u32>,
    class_bits: u32,
    spare_rows: Vec<u32>,
    spare_tags: Vec<u32>,
}

/// One node's part of a [`RowList`]. Each slice goes on for at least [`TINY`] past `len`.
#[derive(Clone, Copy)]
pub(super) struct NodeRows<'a> {
    pub(super) len: usize,
    bound: usize,
    padded_rows: &'a [u32],
    pub(super) tags: &'a [u32],
    pub(super) class_bits: u32,
}

impl<'a> NodeRows<'a> {
    #[inline]
    pub(super) fn rows(&self) -> &'a [u32] {
        &self.padded_rows[..self.len]
    }

    /// The rows and their padding, and a number that all are below.
    #[inline]
    pub(super) fn padded(&self) -> (&'a [u32], usize) {
        (self.padded_rows, self.bound)
    }

    /// The rows at some of the positions.
    #[inline]
    pub(super) fn part(&self, Range { start, end }: Range<usize>) -> Self {
        Self {
            len: end - start,
            padded_rows: &self.padded_rows[start..],
            tags: &self.tags[start..],
            ..*self
        }
    }

    #[inline]
    pub(super) fn class_mask(&self) -> u32 {
        (1 << self.class_bits) - 1
    }

    /// For one output of classes, the class of all the rows if they have the same.
    #[inline]
    pub(super) fn only_class(&self) -> Option<u32> {
        let [first, last] =
            [self.tags[0], self.tags[self.len - 1]].map(|tag| tag & self.class_mask());
        (first == last).then_some(first)
    }
}

/// Every row of a data set and its class, sorted by class. Without classes, all have class 0.
#[derive(Debug)]
pub(super) struct ByClass {
    pub(super) rows: Vec<u32>,
    pub(super) classes: Vec<u32>,
    /// The bits that a class takes.
    pub(super) class_bits: u32,
}

impl ByClass {
    pub(super) fn new(n_rows: usize, labels: Option<&Labels>) -> Self {
        let Some(Labels { n_classes, classes }) = labels else {
            return Self {
                rows: (0..n_rows as u32).collect(),
                classes: vec![0; n_rows],
                class_bits: 0,
            };
        };
        let mut starts = vec![0; *n_classes];
        classes.iter().for_each(|&class| starts[class as usize] += 1);
        starts.iter_mut().fold(0, |before, start| before + std::mem::replace(start, before));
        let class_bits = n_classes.next_power_of_two().ilog2();
        let mut sorted = Self { rows: vec![0; n_rows], classes: vec![0; n_rows], class_bits };
        for (&class, row) in classes.iter().zip(0..) {
            let at = &mut starts[class as usize];
            (sorted.rows[*at], sorted.classes[*at]) = (row, class);
            *at += 1;
        }
        sorted
    }
}

impl RowList {
    /// Starts a tree of `n_rows`, from data that has `bound` of them.
    pub(super) fn start(&mut self, n_rows: usize, bound: usize, class_bits: u32) {
        if bound != self.bound {
            *self = Self { bound, ..Self::default() };
        }
        self.class_bits = class_bits;
        for list in [&mut self.rows, &mut self.tags, &mut self.spare_rows, &mut self.spare_tags] {
            list.resize(list.len().max(n_rows + TINY + 1), 0);
        }
    }

    /// Lists the rows of a bag.
    pub(super) fn write_all(&mut self, order: &ByClass, bag: &Bag) {
        self.write(0, order.rows.iter().copied().zip(order.classes.iter().copied()), bag);
    }

    /// Lists those of some rows and classes that are in the bag, from position `start`.
    #[inline]
    pub(super) fn write(
        &mut self,
        start: usize,
        rows: impl Iterator<Item = (u32, u32)>,
        bag: &Bag,
    ) {
        let (row_list, tags, counts, class_bits) =
            (&mut self.rows[..], &mut self.tags[..], &bag.counts()[..self.bound], self.class_bits);
        let mut end = start;
        for (row, class) in rows {
            let count = counts[row as usize];
            (row_list[end], tags[end]) = (row, count << class_bits | class);
            end += usize::from(count > 0);
        }
    }

    #[inline]
    pub(super) fn node(&self, Range { start, end }: Range<usize>) -> NodeRows<'_> {
        NodeRows {
            len: end - start,
            bound: self.bound,
            padded_rows: &self.rows[start..],
            tags: &self.tags[start..],
            class_bits: self.class_bits,
        }
    }

    /// Moves the rows that go left to the front of `range`, keeping the order on both sides. `keys`
    /// has the side key of each, then a vector of anything.
    #[inline]
    pub(super) fn partition(
        &mut self,
        level: Level,
        range: Range<usize>,
        keys: &[u32],
        choice: &Choice,
    ) -> Partition {
        let (last_left, missing_right) = (choice.test.last_left(), choice.missing_right);
        dispatch!(level, simd => self.partition_by_keys(simd, range, keys, last_left, missing_right))
    }

    /// As [`partition`](Self::partition), for a tiny node with a bit for each row that goes left.
    #[inline]
    pub(super) fn partition_tiny(&mut self, level: Level, range: Range<usize>, lefts: u32) {
        dispatch!(level, simd => self.move_rows(simd, range, #[inline(always)] |at, _| SimdMask::from_bitmask(simd, u64::from(lefts) >> at)));
    }

    #[inline(always)]
    fn partition_by_keys<S: Simd>(
        &mut self,
        simd: S,
        range: Range<usize>,
        keys: &[u32],
        last_left: u32,
        missing_right: bool,
    ) -> Partition {
        let missing = S::u32s::splat(simd, if missing_right { MISSING_LAST } else { 0 });
        let (mut highest_left, mut lowest_right) =
            (S::u32s::splat(simd, 0), S::u32s::splat(simd, MISSING_LAST));
        let n_left = self.move_rows(
            simd,
            range,
            #[inline(always)]
            |at, is_row| {
                let keys = load(simd, keys, at);
                let keys = keys.simd_eq(0).select(missing, keys);
                let is_low = keys.simd_le(last_left);
                highest_left = (is_row & is_low).select(highest_left.max(keys), highest_left);
                lowest_right = (is_row & !is_low).select(lowest_right.min(keys), lowest_right);
                is_low
            },
        );
        Partition {
            n_left,
            highest_left: highest_left.reduce_max(),
            lowest_right: lowest_right.reduce_min(),
        }
    }

    /// `goes_left` is asked about each vector of positions, and told which of its lanes are rows.
    /// Returns how many went left.
    #[inline(always)]
    fn move_rows<S: Simd>(
        &mut self,
        simd: S,
        range: Range<usize>,
        mut goes_left: impl FnMut(usize, S::mask32s) -> S::mask32s,
    ) -> usize {
        let (lanes, len) = (S::u32s::LEN, range.len());
        let (rows, tags) = (
            &mut self.rows[range.start..][..len + lanes],
            &mut self.tags[range.start..][..len + lanes],
        );
        let lane = S::u32s::from_fn(simd, |lane| lane as u32);
        if len <= lanes {
            // One store of each, from which the children's loads need not wait for the cache.
            let is_row = lane.simd_lt(len as u32);
            let is_low = goes_left(0, is_row);
            let (left, right) = (is_row & is_low, is_row & !is_low);
            let n_left = left.to_bitmask().count_ones();
            let after_left = is_row & lane.simd_ge(n_left);
            for list in [rows, tags] {
                let these = load(simd, list, 0);
                let moved = these
                    .compress(right)
                    .expand_merge(after_left, these.compress_merge(left, these));
                moved.store_slice(&mut list[..lanes]);
            }
            return n_left as usize;
        }
        let (spare_rows, spare_tags) =
            (&mut self.spare_rows[..len + lanes], &mut self.spare_tags[..len + lanes]);
        // Whole vectors are stored, which spills into the next node; its rows are put back last.
        let (next_rows, next_tags) = (load(simd, rows, len), load(simd, tags, len));
        let (mut n_left, mut n_right) = (0, 0);
        for at in (0..len.div_ceil(lanes)).map(|vector| vector * lanes) {
            let (these_rows, these_tags) = (load(simd, rows, at), load(simd, tags, at));
            let is_row = lane.simd_lt((len - at) as u32);
            let is_low = goes_left(at, is_row);
            let (left, right) = (is_row & is_low, is_row & !is_low);
            these_rows.compress(left).store_slice(&mut rows[n_left..n_left + lanes]);
            these_tags.compress(left).store_slice(&mut tags[n_left..n_left + lanes]);
            these_rows.compress(right).store_slice(&mut spare_rows[n_right..n_right + lanes]);
            these_tags.compress(right).store_slice(&mut spare_tags[n_right..n_right + lanes]);
            n_left += left.to_bitmask().count_ones() as usize;
            n_right += right.to_bitmask().count_ones() as usize;
        }
        for at in (0..n_right.div_ceil(lanes)).map(|vector| vector * lanes) {
            load(simd, spare_rows, at).store_slice(&mut rows[n_left + at..][..lanes]);
            load(simd, spare_tags, at).store_slice(&mut tags[n_left + at..][..lanes]);
        }
        next_rows.store_slice(&mut rows[len..]);
        next_tags.store_slice(&mut tags[len..]);
        n_left
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, list: &[u32], at: usize) -> S::u32s {
    S::u32s::from_slice(simd, &list[at..at + S::u32s::LEN])
}
