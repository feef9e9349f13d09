//! The search of a tiny node, which most nodes are.
//!
//! There is no sorting and no histogram. Each row's own key is a candidate threshold, and every row
//! is compared with all candidates at once. A vector holds four rows of four features, so that even
//! a node of three rows fills most of its lanes.

use boscage_data::CodedColumn;
use fearless_simd::{dispatch, i32x4, i32x16, prelude::*};

use super::judge::{Judge, Missing};
use crate::binary::choice::Test;
use crate::binary::draw::Draw;
use crate::binary::orders::{Keys, MISSING_LAST, Orders};
use crate::binary::tally::Tally;
use crate::criterion::{Cuts, LANES, WEIGHT};

/// The most rows in a tiny node. Above this, comparing all pairs costs more than a histogram.
pub(in crate::binary) const TINY: usize = 32;

const QUAD: usize = 4;
const N_QUADS: usize = 4;

/// The keys of four features, row by row.
type Quad = [[i32; QUAD]; TINY];

/// Working space: a batch of up to 16 *lanes*, each a feature with a side for its missing values.
#[derive(Debug, Default)]
#[repr(C, align(64))]
pub(in crate::binary) struct Tiny {
    quads: [Quad; N_QUADS],
    lanes: [(usize, Missing); QUAD * N_QUADS],
}

impl Tiny {
    pub(in crate::binary) fn search(
        &mut self,
        rows: &[u32],
        columns: &[CodedColumn],
        orders: &Orders,
        draw: &mut Draw<'_>,
        judge: &mut Judge<'_>,
    ) {
        // Each size has code of its own, whose loops unroll and so cannot be mispredicted.
        match rows.len().div_ceil(QUAD) {
            1 => self.search_sized::<1>(rows, columns, orders, draw, judge),
            2 => self.search_sized::<2>(rows, columns, orders, draw, judge),
            3 => self.search_sized::<3>(rows, columns, orders, draw, judge),
            4 => self.search_sized::<4>(rows, columns, orders, draw, judge),
            5 | 6 => self.search_sized::<6>(rows, columns, orders, draw, judge),
            _ => self.search_sized::<8>(rows, columns, orders, draw, judge),
        }
    }

    /// Searches a node whose rows take `N` vectors for each four features.
    fn search_sized<const N: usize>(
        &mut self,
        rows: &[u32],
        columns: &[CodedColumn],
        orders: &Orders,
        draw: &mut Draw<'_>,
        judge: &mut Judge<'_>,
    ) {
        // Repeating the last row adds candidates that are there already.
        let padded: [[u32; QUAD]; N] = std::array::from_fn(|i| {
            std::array::from_fn(|j| rows[(i * QUAD + j).min(rows.len() - 1)])
        });
        loop {
            let mut n_lanes = 0;
            while n_lanes + 2 <= self.lanes.len()
                && let Some(feature) = draw.next()
            {
                let n_new = self.load(
                    n_lanes,
                    feature,
                    &columns[feature],
                    orders.keys(feature),
                    padded.as_flattened(),
                );
                draw.report(feature, n_new > 0);
                n_lanes += n_new;
            }
            if n_lanes == 0 {
                return;
            }
            judge.cuts.resize(n_lanes.div_ceil(QUAD) * N * LANES);
            dispatch!(judge.cuts.level, simd => self.count::<_, N>(simd, n_lanes, judge.tally, judge.cuts));
            if let Some(first) = judge.score(|cut| self.lanes[lane_of::<N>(cut)].0) {
                let (cut, key) = dispatch!(judge.cuts.level, simd => self.break_tie::<_, N>(simd, first, judge.ties()));
                let (feature, missing) = self.lanes[lane_of::<N>(cut)];
                judge.accept(cut, feature, Test::AtMost(key), missing);
            }
        }
    }

    /// Reads a feature into a lane. Returns the lanes that it takes: none if it is constant, and
    /// two if it has missing values, which are tried on each side.
    #[inline(always)]
    fn load(
        &mut self,
        lane: usize,
        feature: usize,
        column: &CodedColumn,
        keys: Keys<'_>,
        rows: &[u32],
    ) -> usize {
        let codes = column.codes();
        let slots = &mut self.quads[lane / QUAD][..rows.len()];
        let (mut any, mut all) = (0, u32::MAX);
        for (slot, &row) in slots.iter_mut().zip(rows) {
            let code = codes.get(row as usize);
            (any, all) = (any | code, all & code);
            slot[lane % QUAD] = code as i32;
        }
        if !matches!(keys, Keys::Codes) {
            slots
                .iter_mut()
                .for_each(|slot| slot[lane % QUAD] = keys.of(slot[lane % QUAD] as u32) as i32);
        }
        self.lanes[lane] = (feature, Missing::Absent);
        if column.has_missing() && any != all && slots.iter().any(|slot| slot[lane % QUAD] == 0) {
            self.add_missing_right(lane, rows.len());
            return 2;
        }
        usize::from(any != all)
    }

    fn add_missing_right(&mut self, lane: usize, n_rows: usize) {
        let (feature, next) = (self.lanes[lane].0, lane + 1);
        (self.lanes[lane], self.lanes[next]) =
            ((feature, Missing::Left), (feature, Missing::Right));
        for row in 0..n_rows {
            let key = self.quads[lane / QUAD][row][lane % QUAD];
            self.quads[next / QUAD][row][next % QUAD] =
                if key == 0 { MISSING_LAST as i32 } else { key };
        }
    }

    #[inline(always)]
    fn count<S: Simd, const N: usize>(
        &self,
        simd: S,
        n_lanes: usize,
        tally: &Tally,
        cuts: &mut Cuts,
    ) {
        let zero = i32x16::splat(simd, 0);
        let lane = i32x16::from_fn(simd, |i| (i % QUAD) as i32);
        for (number, quad) in self.quads[..n_lanes.div_ceil(QUAD)].iter().enumerate() {
            // An unused lane gets a threshold with every row on its left.
            let is_used = lane.simd_lt((n_lanes - number * QUAD) as i32);
            let mut thresholds = [zero; N];
            for (vector, keys) in thresholds.iter_mut().zip(quad.as_flattened().chunks_exact(LANES))
            {
                *vector =
                    is_used.select(i32x16::from_slice(simd, keys), i32x16::splat(simd, i32::MAX));
            }
            let mut weights = [zero; N];
            for channel in &tally.channels {
                let mut lefts = [zero; N];
                for (keys, &amount) in
                    quad[channel.positions.clone()].iter().zip(tally.amounts(channel))
                {
                    let keys = i32x16::block_splat(i32x4::load_array_ref(simd, keys));
                    for (left, &threshold) in lefts.iter_mut().zip(&thresholds) {
                        *left = keys.simd_gt(threshold).select(*left, *left + amount);
                    }
                }
                store(&lefts, &mut cuts.channel_mut(channel.index)[number * N * LANES..]);
                if channel.index <= cuts.n_sums() {
                    weights.iter_mut().zip(lefts).for_each(|(weight, left)| *weight += left);
                }
            }
            if tally.weight_is_implied {
                store(&weights, &mut cuts.channel_mut(WEIGHT)[number * N * LANES..]);
            }
        }
    }

    /// Of the cuts that tie with `first`, the one in the first lane with the lowest key; and that key.
    #[inline(always)]
    fn break_tie<S: Simd, const N: usize>(
        &self,
        simd: S,
        first: usize,
        (scores, top): (&[f32], f32),
    ) -> (usize, u32) {
        const EVERY_FOURTH: u128 = u128::MAX / 15;
        let number = first / (N * LANES);
        let (start, keys) = (number * N * LANES, self.quads[number].as_flattened());
        let mut ties = 0;
        for (vector, scores) in scores[start..][..N * LANES].chunks_exact(LANES).enumerate() {
            let is_top = fearless_simd::f32x16::from_slice(simd, scores).simd_eq(top);
            ties |= u128::from(is_top.to_bitmask()) << (vector * LANES);
        }
        let mut lane = QUAD - 1;
        for earlier in (0..lane).rev() {
            lane = if ties & EVERY_FOURTH << earlier != 0 { earlier } else { lane };
        }
        ties &= EVERY_FOURTH << lane;
        let mut lowest = u64::MAX;
        while ties != 0 {
            let cut = ties.trailing_zeros() as usize;
            lowest = lowest.min((keys[cut] as u64) << 32 | cut as u64);
            ties &= ties - 1;
        }
        (start + lowest as u32 as usize, (lowest >> 32) as u32)
    }
}

#[inline(always)]
fn lane_of<const N: usize>(cut: usize) -> usize {
    cut / (N * LANES) * QUAD + cut % QUAD
}

#[inline(always)]
fn store<S: Simd, const N: usize>(vectors: &[i32x16<S>; N], cells: &mut [i32]) {
    for (vector, cells) in vectors.iter().zip(cells[..N * LANES].chunks_exact_mut(LANES)) {
        vector.store_slice(cells);
    }
}
