//! Comparing each row of a tiny node with every threshold.

use fearless_simd::{i32x4, i32x16, prelude::*};

use super::{QUAD, Tiny};
use crate::binary::node_stats::{Channel, NodeStats};
use crate::criterion::{Cuts, LANES, WEIGHT};

impl Tiny {
    /// Writes what lies on the left of each threshold of the first `n_lanes`.
    #[inline(always)]
    pub(super) fn count<S: Simd, const N: usize, const ROWS: usize, const RANDOM: bool>(
        &self,
        simd: S,
        n_lanes: usize,
        stats: &NodeStats,
        cuts: &mut Cuts,
    ) {
        let zero = i32x16::splat(simd, 0);
        let lane = i32x16::from_fn(simd, |i| (i % QUAD) as i32);
        // Two channels of few rows are quicker to add over every row than to loop over their own.
        let flat = match &stats.channels[..] {
            [first, second] if ROWS <= LANES => Some([
                stats.first_vector(simd, first).to_array(),
                stats.first_vector(simd, second).to_array(),
            ]),
            _ => None,
        };
        let quads = if RANDOM { &self.sides } else { &self.quads };
        for (number, quad) in quads[..n_lanes.div_ceil(QUAD)].iter().enumerate() {
            // An unused lane gets a threshold with every row on its left.
            let is_used = lane.simd_lt((n_lanes - number * QUAD) as i32);
            let mut thresholds = [zero; N];
            for (vector, keys) in
                thresholds.iter_mut().zip(self.thresholds::<RANDOM>(number).chunks_exact(LANES))
            {
                *vector =
                    is_used.select(i32x16::from_slice(simd, keys), i32x16::splat(simd, i32::MAX));
            }
            let mut weights = [zero; N];
            let mut write = std::convert::identity(
                #[inline(always)]
                |channel: &Channel, lefts: [i32x16<S>; N]| {
                    store(&lefts, &mut cuts.channel_mut(channel.index)[number * N * LANES..]);
                    if channel.index <= cuts.n_sums() {
                        weights.iter_mut().zip(lefts).for_each(|(weight, left)| *weight += left);
                    }
                },
            );
            if let Some([first, second]) = &flat {
                let [mut firsts, mut seconds] = [[zero; N]; 2];
                for row in 0..LANES.min(ROWS) {
                    add_row(&mut firsts, &quad[row], first[row], &thresholds);
                    add_row(&mut seconds, &quad[row], second[row], &thresholds);
                }
                write(&stats.channels[0], firsts);
                write(&stats.channels[1], seconds);
            } else {
                for channel in &stats.channels {
                    let mut lefts = [zero; N];
                    for (keys, &amount) in
                        quad[channel.positions.clone()].iter().zip(stats.amounts(channel))
                    {
                        add_row(&mut lefts, keys, amount, &thresholds);
                    }
                    write(channel, lefts);
                }
            }
            if stats.weight_is_implied {
                store(&weights, &mut cuts.channel_mut(WEIGHT)[number * N * LANES..]);
            }
        }
    }
}

/// Adds a row's amount to the left of each threshold that its key is not above.
#[inline(always)]
fn add_row<S: Simd, const N: usize>(
    lefts: &mut [i32x16<S>; N],
    keys: &[i32; QUAD],
    amount: i32,
    thresholds: &[i32x16<S>; N],
) {
    let keys = i32x16::block_splat(i32x4::load_array_ref(thresholds[0].simd, keys));
    for (left, &threshold) in lefts.iter_mut().zip(thresholds) {
        *left = keys.simd_gt(threshold).select(*left, *left + amount);
    }
}

#[inline(always)]
fn store<S: Simd, const N: usize>(vectors: &[i32x16<S>; N], cells: &mut [i32]) {
    for (vector, cells) in vectors.iter().zip(cells[..N * LANES].chunks_exact_mut(LANES)) {
        vector.store_slice(cells);
    }
}
