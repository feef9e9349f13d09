//! The rows of a tree in one list, of which each node has a range.
//!
//! Work goes in whole vectors, past the end of a range if need be: most nodes then take one turn of
//! each loop, and no branch is mispredicted.

use std::ops::Range;

use boscage_sample::Bag;
use fearless_simd::{f32x16, mask32x16, prelude::*, u32x16};

const LANES: usize = 16;

#[derive(Debug, Default)]
pub(super) struct RowList {
    /// Followed by a spare vector.
    rows: Vec<u32>,
    /// Those of the range that was last read.
    values: Vec<[f32; LANES]>,
    rights: Vec<u32>,
}

/// What some values range over.
pub(super) struct ValueRange {
    pub(super) lowest: f32,
    pub(super) highest: f32,
    pub(super) has_missing: bool,
}

impl RowList {
    /// Lists the rows of a bag, and returns their number.
    pub(super) fn start(&mut self, bag: &Bag) -> usize {
        self.rows.clear();
        self.rows.resize(bag.counts().len() + LANES, 0);
        let mut n_rows = 0;
        for (row, &count) in (0..).zip(bag.counts()) {
            self.rows[n_rows] = row;
            n_rows += usize::from(count > 0);
        }
        self.values.resize(n_rows.div_ceil(LANES), [0.0; LANES]);
        self.rights.resize(n_rows + LANES, 0);
        n_rows
    }

    #[inline]
    pub(super) fn rows(&self, range: Range<usize>) -> &[u32] {
        &self.rows[range]
    }

    /// Reads a value for each row of a range.
    #[inline(always)]
    pub(super) fn read<S: Simd>(
        &mut self,
        simd: S,
        range: Range<usize>,
        value_of: impl Fn(u32) -> f32,
    ) -> ValueRange {
        let (mut lowest, mut highest) =
            (f32x16::splat(simd, f32::INFINITY), f32x16::splat(simd, -f32::INFINITY));
        let mut missing = 0;
        for (at, values) in range.clone().step_by(LANES).zip(&mut self.values) {
            // Spare lanes read the first row again: another node's would be more misses of the cache.
            let rows = u32x16::from_slice(simd, &self.rows[at..][..LANES]);
            let rows = first(simd, range.end - at).select(rows, u32x16::splat(simd, self.rows[at]));
            for (value, row) in values.iter_mut().zip(rows.to_array()) {
                *value = value_of(row);
            }
            let values = f32x16::load_array_ref(simd, values);
            lowest = values.simd_lt(lowest).select(values, lowest);
            highest = values.simd_gt(highest).select(values, highest);
            missing |= values.is_nan().to_bitmask();
        }
        ValueRange {
            lowest: lowest.reduce_min(),
            highest: highest.reduce_max(),
            has_missing: missing != 0,
        }
    }

    /// Takes these values in place of [reading](Self::read) any.
    pub(super) fn set(&mut self, values: impl Iterator<Item = f32>) {
        self.values.as_flattened_mut().iter_mut().zip(values).for_each(|(slot, new)| *slot = new);
    }

    /// Moves the rows whose value is above `threshold` to the end of their range, and returns the
    /// number of the others.
    #[inline(always)]
    pub(super) fn divide<S: Simd>(
        &mut self,
        simd: S,
        range: Range<usize>,
        threshold: f32,
        missing_right: bool,
    ) -> usize {
        let Self { rows, values, rights } = self;
        let beyond = u32x16::from_slice(simd, &rows[range.end..][..LANES]);
        let missing_right = mask32x16::splat(simd, missing_right);
        let (mut middle, mut n_right) = (range.start, 0);
        for (at, values) in range.clone().step_by(LANES).zip(values) {
            let (values, is_row) =
                (f32x16::load_array_ref(simd, values), first(simd, range.end - at));
            let goes_right = values.simd_gt(threshold) | (values.is_nan() & missing_right);
            let (left, right) = (is_row & !goes_right, is_row & goes_right);
            let these = u32x16::from_slice(simd, &rows[at..][..LANES]);
            these.compress(left).store_slice(&mut rows[middle..][..LANES]);
            these.compress(right).store_slice(&mut rights[n_right..][..LANES]);
            middle += left.to_bitmask().count_ones() as usize;
            n_right += right.to_bitmask().count_ones() as usize;
        }
        for at in (0..n_right).step_by(LANES) {
            let these = u32x16::from_slice(simd, &rights[at..][..LANES]);
            these.store_slice(&mut rows[middle + at..][..LANES]);
        }
        beyond.store_slice(&mut rows[range.end..][..LANES]);
        middle - range.start
    }
}

/// The first `n` lanes.
#[inline(always)]
fn first<S: Simd>(simd: S, n: usize) -> mask32x16<S> {
    u32x16::from_fn(simd, |lane| lane as u32).simd_lt(n as u32)
}
