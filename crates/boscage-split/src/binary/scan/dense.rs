//! The scan's kernels for columns that have a code for every row.

use boscage_data::{CodedColumn, Codes};
use fearless_simd::{Level, dispatch, prelude::*};

use super::scatter::{BATCH, Scatter};
use crate::Cuts;
use crate::binary::orders::Keys;
use crate::binary::search::{Binning, KeyRange, Probe};
use crate::binary::tally::Tally;
use crate::criterion::LANES;

#[derive(Debug, Default)]
pub(super) struct Dense {
    /// The loaded feature's key for each row of the node.
    keys: Vec<u32>,
    /// For each queued feature, the cell of each row.
    cells: [Vec<u32>; BATCH],
    n_queued: usize,
    scatter: Scatter,
}

impl Dense {
    #[inline]
    pub(super) fn keys_mut(&mut self, n_rows: usize) -> &mut [u32] {
        if self.keys.len() < n_rows + LANES {
            self.keys.resize(n_rows + LANES, 0);
            self.cells.iter_mut().for_each(|cells| cells.resize(n_rows + LANES, 0));
        }
        &mut self.keys[..n_rows]
    }

    #[inline]
    pub(super) fn padded_keys(&self) -> &[u32] {
        &self.keys
    }

    #[inline]
    pub(super) fn load(
        &mut self,
        level: Level,
        column: &CodedColumn,
        keys: Keys<'_>,
        rows: &[u32],
    ) -> KeyRange {
        gather(column.codes(), rows, self.keys_mut(rows.len()));
        dispatch!(level, simd => {
            keys.replace(&mut self.keys[..rows.len()]);
            key_range(simd, &self.keys, rows.len())
        })
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.n_queued == BATCH
    }

    #[inline]
    pub(super) fn queue(&mut self, level: Level, n_rows: usize, probe: &Probe) {
        let cells = &mut self.cells[self.n_queued];
        self.n_queued += 1;
        if let Binning::Even { lowest, shift } = probe.binning {
            dispatch!(level, simd => even_cells(simd, &self.keys, n_rows, lowest, shift, probe, cells));
        } else {
            let pairs = cells.iter_mut().zip(&self.keys[..n_rows]);
            dispatch!(level, _ => pairs.for_each(|(cell, &key)| *cell = probe.cell(key)));
        }
    }

    #[inline]
    pub(super) fn count(&mut self, tally: &Tally, cuts: &mut Cuts) {
        let [a, b, c, d] = self.cells.each_ref().map(Vec::as_slice);
        match std::mem::take(&mut self.n_queued) {
            0 => {}
            1 => self.scatter.count([a], tally, cuts),
            2 => self.scatter.count([a, b], tally, cuts),
            3 => self.scatter.count([a, b, c], tally, cuts),
            _ => self.scatter.count([a, b, c, d], tally, cuts),
        }
    }
}

/// Reads the code of each row.
#[inline(never)]
pub(super) fn gather(codes: &Codes, rows: &[u32], keys: &mut [u32]) {
    let bytes = codes.bytes();
    match codes.shift() {
        0 => gather_by(rows, keys, |row| bytes[row].into()),
        1 => gather_by(rows, keys, |row| u16::from_le_bytes(bytes.as_chunks().0[row]).into()),
        _ => gather_by(rows, keys, |row| u32::from_le_bytes(bytes.as_chunks().0[row])),
    }
}

/// Four at a time, which the compiler does not do for a loop with a bounds check.
#[inline(always)]
pub(super) fn gather_by(rows: &[u32], keys: &mut [u32], read: impl Fn(usize) -> u32) {
    let ((row_fours, last_rows), (key_fours, last_keys)) =
        (rows.as_chunks::<4>(), keys.as_chunks_mut::<4>());
    for (keys, rows) in key_fours.iter_mut().zip(row_fours) {
        (0..4).for_each(|i| keys[i] = read(rows[i] as usize));
    }
    last_keys.iter_mut().zip(last_rows).for_each(|(key, &row)| *key = read(row as usize));
}

#[inline(always)]
fn key_range<S: Simd>(simd: S, keys: &[u32], n_rows: usize) -> KeyRange {
    let lanes = S::u32s::LEN;
    let lane = S::u32s::from_fn(simd, |lane| lane as u32);
    let first = S::u32s::splat(simd, keys[0]);
    // Less 1, a missing key is the highest number: out of the way of the minimum, and found by the maximum.
    let (mut below_lowest, mut below_highest, mut highest) = (first - 1, first - 1, first);
    for (keys, at) in keys.chunks_exact(lanes).zip((0..n_rows).step_by(lanes)) {
        let keys =
            lane.simd_lt((n_rows - at) as u32).select(S::u32s::from_slice(simd, keys), first);
        below_lowest = below_lowest.min(keys - 1);
        below_highest = below_highest.max(keys - 1);
        highest = highest.max(keys);
    }
    let has_missing = below_highest.simd_eq(u32::MAX).any_true();
    KeyRange {
        lowest: below_lowest.reduce_min().saturating_add(1),
        highest: highest.reduce_max(),
        has_missing,
    }
}

/// [`Probe::cell`] for an even binning, in whole vectors.
#[inline(always)]
fn even_cells<S: Simd>(
    simd: S,
    keys: &[u32],
    n_rows: usize,
    lowest: u32,
    shift: u32,
    probe: &Probe,
    cells: &mut [u32],
) {
    let lanes = S::u32s::LEN;
    let missing = S::u32s::splat(simd, probe.start as u32);
    for (keys, cells) in keys[..n_rows.next_multiple_of(lanes)]
        .chunks_exact(lanes)
        .zip(cells.chunks_exact_mut(lanes))
    {
        let keys = S::u32s::from_slice(simd, keys);
        keys.simd_eq(0)
            .select(missing, ((keys - lowest) >> shift) + probe.first_bin() as u32)
            .store_slice(cells);
    }
}
