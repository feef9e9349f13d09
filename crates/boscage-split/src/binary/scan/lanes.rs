//! Counting features of few levels all at once, from their [`RowCodes`].
//!
//! Each cell of the histogram is a lane: a shuffle hands it its feature's code, and it adds the
//! row's amount if that is its own code. The cost for a row hardly depends on how many features
//! were drawn.

use std::ops::Range;

use fearless_simd::{dispatch, i32x16, prelude::*, u8x64, u32x16};

use super::row_codes::{RowCodes, load_row, with_width};
use crate::Cuts;
use crate::binary::node_stats::NodeStats;
use crate::binary::orders::Keys;
use crate::binary::search::FeatureBins;
use crate::criterion::LANES;

/// Sixteen cells. Each byte of a lane holds the same, so that shuffled bytes compare as lanes.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
struct Cells {
    places: [u32; LANES],
    codes: [u32; LANES],
}

impl Cells {
    /// The bytes of this code differ, so it matches none.
    const UNUSED: Self = Self { places: [0; LANES], codes: [1; LANES] };
}

/// The features that are queued.
#[derive(Debug, Default)]
pub(super) struct Lanes {
    cells: Vec<Cells>,
    /// Which of the `cells` are in use, in rising order.
    used: Vec<usize>,
}

impl Lanes {
    /// Gives each of a feature's `codes` its cell, which `binned` does not share with another.
    #[inline]
    pub(super) fn queue(
        &mut self,
        place: u8,
        codes: Range<u32>,
        keys: Keys<'_>,
        binned: &FeatureBins,
    ) {
        const EACH_BYTE: u32 = 0x0101_0101;
        let vectors = binned.start / LANES..(binned.start + binned.run_len()).div_ceil(LANES);
        if self.cells.len() < vectors.end {
            self.cells.resize(vectors.end, Cells::UNUSED);
        }
        let first_new = self.used.last().map_or(0, |last| last + 1).max(vectors.start);
        self.used.extend(first_new..vectors.end);
        for code in codes {
            let cell = binned.cell(keys.of(code)) as usize;
            let cells = &mut self.cells[cell / LANES];
            cells.places[cell % LANES] = u32::from(place) * EACH_BYTE;
            cells.codes[cell % LANES] = code * EACH_BYTE;
        }
    }

    /// Writes the counts of all that was queued, over cells that are still empty.
    #[inline]
    pub(super) fn count(
        &mut self,
        codes: &RowCodes,
        rows: &[u32],
        stats: &NodeStats,
        cuts: &mut Cuts,
    ) {
        for used in self.used.chunks(4) {
            macro_rules! sized {
                ($n:literal) => {
                    with_width!(codes, WIDTH => dispatch!(cuts.level, simd => {
                        self.count_vectors::<_, $n, WIDTH>(simd, used, codes.rows(), rows, stats, cuts)
                    }))
                };
            }
            match used.len() {
                1 => sized!(1),
                2 => sized!(2),
                _ => sized!(4),
            }
        }
        self.used.drain(..).for_each(|vector| self.cells[vector] = Cells::UNUSED);
    }

    #[inline(always)]
    fn count_vectors<S: Simd, const N: usize, const WIDTH: usize>(
        &self,
        simd: S,
        used: &[usize],
        table: &[[u8; WIDTH]],
        rows: &[u32],
        stats: &NodeStats,
        cuts: &mut Cuts,
    ) {
        let mut lanes = [(u8x64::splat(simd, 0), u32x16::splat(simd, 0)); N];
        for (lanes, &vector) in lanes.iter_mut().zip(used) {
            let Cells { places, codes } = &self.cells[vector];
            *lanes = (
                u32x16::load_array_ref(simd, places).bitcast(),
                u32x16::load_array_ref(simd, codes),
            );
        }
        for channel in &stats.channels {
            // Rows take turns between two sums, so that none waits for the one before it.
            let [mut sums, mut other_sums] = [[i32x16::splat(simd, 0); N]; 2];
            let (rows, amounts) = (
                rows[channel.positions.clone()].as_chunks::<2>(),
                stats.amounts(channel).as_chunks::<2>(),
            );
            for (rows, amounts) in rows.0.iter().zip(amounts.0) {
                add_row(&mut sums, &table[rows[0] as usize], amounts[0], &lanes);
                add_row(&mut other_sums, &table[rows[1] as usize], amounts[1], &lanes);
            }
            for (&row, &amount) in rows.1.iter().zip(amounts.1) {
                add_row(&mut sums, &table[row as usize], amount, &lanes);
            }
            let cells = cuts.channel_mut(channel.index);
            for at in 0..N.min(used.len()) {
                (sums[at] + other_sums[at]).store_slice(&mut cells[used[at] * LANES..][..LANES]);
            }
        }
    }
}

#[inline(always)]
fn add_row<S: Simd, const N: usize, const WIDTH: usize>(
    sums: &mut [i32x16<S>; N],
    row: &[u8; WIDTH],
    amount: i32,
    lanes: &[(u8x64<S>, u32x16<S>); N],
) {
    let row = load_row(sums[0].simd, row);
    for (sum, &(places, own_codes)) in sums.iter_mut().zip(lanes) {
        let codes = if WIDTH == 16 {
            row.swizzle_dyn_within_blocks(places)
        } else {
            row.swizzle_dyn(places)
        };
        *sum = codes.bitcast::<u32x16<S>>().simd_eq(own_codes).select(*sum + amount, *sum);
    }
}
