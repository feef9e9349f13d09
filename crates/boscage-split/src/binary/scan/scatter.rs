//! Adding each row's amount to its cell, for a few features in one pass over the rows.

use std::ops::AddAssign;

use fearless_simd::{dispatch, i32x16, i64x8, prelude::*};

use crate::Cuts;
use crate::binary::node_stats::NodeStats;
use crate::criterion::LANES;

/// The most features in one pass.
pub(super) const BATCH: usize = 4;

/// The copies of the cells that a large node is counted into.
const COPIES: usize = 4;

/// Working space.
#[derive(Debug, Default)]
pub(super) struct Scatter {
    pairs: Vec<i64>,
}

impl Scatter {
    /// `cells` has, for each feature, the cell of each row of the node.
    #[inline(never)]
    pub(super) fn count<const N: usize>(
        &mut self,
        cells: [&[u32]; N],
        stats: &NodeStats,
        cuts: &mut Cuts,
    ) {
        let n_cuts = cuts.n_cuts();
        let mut channels = stats.channels.iter().peekable();
        while let Some(low) = channels.next() {
            let lows = stats.amounts(low);
            let cells = cells.map(|cells| &cells[low.positions.start..][..lows.len()]);
            let cells = |at: usize| cells.map(|cells| cells[at] as usize);
            let high = channels.next_if(|next| next.positions == low.positions);
            // Rows that follow each other often share a cell, and each would wait for the last
            // one's store. Where it is worth the clearing, rows take turns among several copies.
            let has_copies = N < BATCH && lows.len() > 4 * n_cuts;
            if high.is_none() && !has_copies {
                scatter::<N, 1, _>(lows.len(), cells, |at| lows[at], cuts.channel_mut(low.index));
                continue;
            }
            self.pairs.clear();
            self.pairs.resize(if has_copies { COPIES * n_cuts } else { n_cuts }, 0);
            // Two channels of the same rows, such as weight and sum, share one 64-bit addition.
            let highs = &high.map_or(lows, |high| stats.amounts(high))[..lows.len()];
            let pair = |at: usize| (i64::from(highs[at]) << 32) + i64::from(lows[at]);
            if has_copies {
                scatter::<N, COPIES, _>(lows.len(), cells, pair, &mut self.pairs);
            } else {
                scatter::<N, 1, _>(lows.len(), cells, pair, &mut self.pairs);
            }
            dispatch!(cuts.level, simd => add_pairs(simd, &self.pairs, low.index, high.map(|high| high.index), cuts));
        }
    }
}

/// Adds each row's amount to its `N` cells, in the next of `C` copies of them.
#[inline(always)]
fn scatter<const N: usize, const C: usize, T: Copy + AddAssign>(
    n_rows: usize,
    cells: impl Fn(usize) -> [usize; N],
    amount: impl Fn(usize) -> T,
    sums: &mut [T],
) {
    let n_cells = sums.len() / C;
    let mut copies = sums.chunks_exact_mut(n_cells);
    let mut copies: [&mut [T]; C] =
        std::array::from_fn(|_| &mut copies.next().unwrap_or_default()[..n_cells]);
    for first in (0..n_rows / C).map(|round| round * C) {
        for (turn, copy) in copies.iter_mut().enumerate() {
            let amount = amount(first + turn);
            cells(first + turn).into_iter().for_each(|cell| copy[cell] += amount);
        }
    }
    for position in n_rows / C * C..n_rows {
        cells(position).into_iter().for_each(|cell| copies[0][cell] += amount(position));
    }
}

/// Adds up the copies of `pairs`, and adds their halves to the channels `low` and `high`.
#[inline(always)]
fn add_pairs<S: Simd>(simd: S, pairs: &[i64], low: usize, high: Option<usize>, cuts: &mut Cuts) {
    let n_cuts = cuts.n_cuts();
    for at in (0..n_cuts / LANES).map(|vector| vector * LANES) {
        // The offset keeps a negative low half from borrowing from the high one.
        let [mut first, mut second] = [i64x8::splat(simd, 1 << 31); 2];
        for copy in (at..pairs.len()).step_by(n_cuts) {
            first += i64x8::from_slice(simd, &pairs[copy..][..LANES / 2]);
            second += i64x8::from_slice(simd, &pairs[copy + LANES / 2..][..LANES / 2]);
        }
        let (lows, highs) =
            first.bitcast::<i32x16<S>>().deinterleave(second.bitcast::<i32x16<S>>());
        add(lows ^ i32::MIN, &mut cuts.channel_mut(low)[at..at + LANES]);
        if let Some(high) = high {
            add(highs, &mut cuts.channel_mut(high)[at..at + LANES]);
        }
    }

    #[inline(always)]
    fn add<S: Simd>(amounts: i32x16<S>, cells: &mut [i32]) {
        (i32x16::from_slice(amounts.simd, cells) + amounts).store_slice(cells);
    }
}
