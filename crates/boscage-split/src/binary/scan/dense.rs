//! The scan's kernels for columns that have a code for every row.

use fearless_simd::{Level, dispatch, i32x16, prelude::*, u32x16};

use super::scatter::{BATCH, Scatter};
use crate::Cuts;
use crate::binary::node_stats::NodeStats;
use crate::binary::search::{Binning, FeatureBins, KeyRange};
use crate::criterion::LANES;

#[derive(Debug, Default)]
pub(super) struct Dense {
    /// For each queued feature, the cell of each row.
    cells: [Vec<u32>; BATCH],
    n_queued: usize,
    /// Features with two cells are counted at once: a channel, the first cell and its amount.
    counted: Vec<(usize, usize, i32)>,
    scatter: Scatter,
}

impl Dense {
    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.n_queued == BATCH
    }

    #[inline]
    pub(super) fn queue(
        &mut self,
        level: Level,
        (keys, n_rows): (&[u32], usize),
        binned: &FeatureBins,
        stats: &NodeStats,
    ) {
        /// With fewer rows in a channel, adding up the lanes takes longer than the scatter.
        const ROWS_TO_COMPARE: usize = 16;
        let cells = &mut self.cells[self.n_queued];
        if cells.len() < n_rows + LANES {
            cells.resize(n_rows + LANES, 0);
        }
        if let Binning::Even { lowest, shift } = binned.binning {
            dispatch!(level, simd => even_cells(simd, keys, n_rows, lowest, shift, binned, cells));
        } else {
            let pairs = cells.iter_mut().zip(&keys[..n_rows]);
            dispatch!(level, _ => pairs.for_each(|(cell, &key)| *cell = binned.cell(key)));
        }
        if binned.run_len() == 2 && n_rows >= ROWS_TO_COMPARE * stats.channels.len() {
            dispatch!(level, simd => count_two(simd, cells, binned.start, stats, &mut self.counted));
        } else {
            self.n_queued += 1;
        }
    }

    #[inline]
    pub(super) fn count(&mut self, stats: &NodeStats, cuts: &mut Cuts) {
        for (channel, cell, amount) in self.counted.drain(..) {
            let total = cuts.totals[channel];
            cuts.channel_mut(channel)[cell..cell + 2].copy_from_slice(&[amount, total - amount]);
        }
        let [a, b, c, d] = self.cells.each_ref().map(Vec::as_slice);
        match std::mem::take(&mut self.n_queued) {
            0 => {}
            1 => self.scatter.count([a], stats, cuts),
            2 => self.scatter.count([a, b], stats, cuts),
            3 => self.scatter.count([a, b, c], stats, cuts),
            _ => self.scatter.count([a, b, c, d], stats, cuts),
        }
    }
}

/// Adds up the rows of each channel that are in the `first` of two cells. In a scatter, each row
/// would wait for the last one's store.
#[inline(always)]
fn count_two<S: Simd>(
    simd: S,
    cells: &[u32],
    first: usize,
    stats: &NodeStats,
    counted: &mut Vec<(usize, usize, i32)>,
) {
    let lane = i32x16::from_fn(simd, |lane| lane as i32);
    for channel in &stats.channels {
        let (cells, amounts) = (&cells[channel.positions.start..], stats.padded_amounts(channel));
        let (len, mut sums) = (channel.positions.len(), i32x16::splat(simd, 0));
        for at in (0..len.div_ceil(LANES)).map(|vector| vector * LANES) {
            let is_first = u32x16::from_slice(simd, &cells[at..at + LANES]).simd_eq(first as u32);
            let more = sums + i32x16::from_slice(simd, &amounts[at..at + LANES]);
            sums = (is_first & lane.simd_lt((len - at) as i32)).select(more, sums);
        }
        counted.push((channel.index, first, sums.reduce_sum()));
    }
}

#[inline(always)]
pub(super) fn key_range<S: Simd>(simd: S, keys: &[u32], n_rows: usize) -> KeyRange {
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

/// [`FeatureBins::cell`] for an even binning, in whole vectors.
#[inline(always)]
fn even_cells<S: Simd>(
    simd: S,
    keys: &[u32],
    n_rows: usize,
    lowest: u32,
    shift: u32,
    binned: &FeatureBins,
    cells: &mut [u32],
) {
    let lanes = S::u32s::LEN;
    let missing = S::u32s::splat(simd, binned.start as u32);
    for (keys, cells) in keys[..n_rows.next_multiple_of(lanes)]
        .chunks_exact(lanes)
        .zip(cells.chunks_exact_mut(lanes))
    {
        let keys = S::u32s::from_slice(simd, keys);
        keys.simd_eq(0)
            .select(missing, ((keys - lowest) >> shift) + binned.first_bin() as u32)
            .store_slice(cells);
    }
}
