//! The search of a tiny node, which most nodes are.
//!
//! There is no sorting and no histogram. Each row's own key is a candidate threshold, and every row
//! is compared with all candidates at once. A vector holds four rows of four features, so that even
//! a node of three rows fills most of its lanes.

use std::hint::select_unpredictable;

use fearless_simd::{dispatch, f32x16, i32x4, i32x16, prelude::*};

use super::judge::{Judge, Missing};
use super::reader::FewRows;
use crate::binary::choice::{Division, Test};
use crate::binary::draw::Draw;
use crate::binary::features::Features;
use crate::binary::orders::{MISSING_LAST, Orders};
use crate::binary::rows::NodeRows;
use crate::binary::tally::{Channel, Tally};
use crate::criterion::{Cuts, LANES, WEIGHT};

/// The most rows in a tiny node. Above this, comparing all pairs costs more than a histogram.
pub(in crate::binary) const TINY: usize = 32;

const QUAD: usize = 4;
const N_QUADS: usize = 8;

/// The keys of four features, row by row.
type Quad = [[i32; QUAD]; TINY];

/// Working space: a batch of up to 32 *lanes*, each a feature with a side for its missing values.
#[derive(Debug, Default)]
#[repr(C, align(64))]
pub(in crate::binary) struct Tiny {
    quads: [Quad; N_QUADS],
    lanes: [(u32, Missing); QUAD * N_QUADS],
}

/// What a search reads from.
pub(in crate::binary) struct TinyNode<'a> {
    pub(in crate::binary) rows: NodeRows<'a>,
    pub(in crate::binary) features: &'a Features<'a>,
    pub(in crate::binary) orders: &'a Orders,
}

impl Tiny {
    pub(in crate::binary) fn search(
        &mut self,
        node: &TinyNode<'_>,
        draw: &mut Draw<'_>,
        judge: &mut Judge<'_>,
    ) {
        // Each size has code of its own, whose loops unroll and so cannot be mispredicted.
        macro_rules! sized {
            ($n:literal) => {
                dispatch!(judge.cuts.level, simd => self.search_sized::<_, $n, { $n * QUAD }>(simd, node, draw, judge))
            };
        }
        match node.rows.len.div_ceil(QUAD) {
            1 => sized!(1),
            2 => sized!(2),
            3 | 4 => sized!(4),
            5 | 6 => sized!(6),
            _ => sized!(8),
        }
    }

    /// Searches a node of up to `ROWS` rows, which take `N` vectors for each four features.
    #[inline(always)]
    fn search_sized<S: Simd, const N: usize, const ROWS: usize>(
        &mut self,
        simd: S,
        node: &TinyNode<'_>,
        draw: &mut Draw<'_>,
        judge: &mut Judge<'_>,
    ) {
        // Repeating the first row adds only candidates that are there already.
        let mut rows = [0; ROWS];
        for (at, (row, &listed)) in rows.iter_mut().zip(&node.rows.padded_rows[..ROWS]).enumerate()
        {
            *row = select_unpredictable(at < node.rows.len, listed, node.rows.padded_rows[0]);
        }
        let (rows, mut has_more) = (FewRows::new(rows), true);
        while has_more {
            let mut n_lanes = 0;
            while has_more && n_lanes < self.lanes.len() / 2 {
                has_more = draw.try_some(
                    (self.lanes.len() - n_lanes) / 2,
                    #[inline(always)]
                    |feature, _| {
                        let n_new = self.load(n_lanes, feature, node, &rows);
                        n_lanes += n_new;
                        n_new > 0
                    },
                );
            }
            judge.cuts.resize(n_lanes.div_ceil(QUAD) * N * LANES);
            self.count::<_, N>(simd, n_lanes, judge.tally, judge.cuts);
            if judge.score(simd, |cut| self.lanes[lane_of::<N>(cut)].0 as usize) {
                let (cut, key) = self.break_tie::<_, N>(simd, judge.ties());
                let (feature, missing) = self.lanes[lane_of::<N>(cut)];
                judge.accept(cut, feature as usize, Test::AtMost(key), missing);
                judge.known = Some(self.divide::<ROWS>(lane_of::<N>(cut), key, node.rows.len));
            }
        }
    }

    /// Reads a feature into a lane. Returns the lanes that it takes: none if it is constant, and
    /// two if it has missing values, which are tried on each side.
    #[inline(always)]
    fn load<const ROWS: usize>(
        &mut self,
        lane: usize,
        feature: usize,
        node: &TinyNode<'_>,
        rows: &FewRows<ROWS>,
    ) -> usize {
        let (reader, lane) = (&node.features.readers[feature], lane % self.lanes.len());
        let quad = &mut self.quads[lane / QUAD];
        let varies = reader
            .read(rows, &node.features.row_codes, |row, code| quad[row][lane % QUAD] = code as i32);
        self.lanes[lane] = (feature as u32, Missing::Absent);
        if reader.is_plain || !varies {
            varies.into()
        } else {
            self.make_keys(lane, ROWS, node.orders)
        }
    }

    /// Turns a lane's codes into keys, and returns the lanes that it then takes.
    #[inline(never)]
    fn make_keys(&mut self, lane: usize, n_rows: usize, orders: &Orders) -> usize {
        let (feature, next) = (self.lanes[lane].0, lane + 1);
        let (keys, mut has_missing) = (orders.keys(feature as usize), false);
        for slots in &mut self.quads[lane / QUAD][..n_rows] {
            has_missing |= slots[lane % QUAD] == 0;
            slots[lane % QUAD] = keys.of(slots[lane % QUAD] as u32) as i32;
        }
        if !has_missing {
            return 1;
        }
        (self.lanes[lane], self.lanes[next]) =
            ((feature, Missing::Left), (feature, Missing::Right));
        for row in 0..n_rows {
            let key = self.quads[lane / QUAD][row][lane % QUAD];
            self.quads[next / QUAD][row][next % QUAD] =
                select_unpredictable(key == 0, MISSING_LAST as i32, key);
        }
        2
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
        // Two channels of few rows are quicker to add over every row than to loop over their own.
        let flat = match &tally.channels[..] {
            [first, second] if N * QUAD <= LANES => Some([
                tally.first_vector(simd, first).to_array(),
                tally.first_vector(simd, second).to_array(),
            ]),
            _ => None,
        };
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
                for row in 0..LANES.min(N * QUAD) {
                    add_row(&mut firsts, &quad[row], first[row], &thresholds);
                    add_row(&mut seconds, &quad[row], second[row], &thresholds);
                }
                write(&tally.channels[0], firsts);
                write(&tally.channels[1], seconds);
            } else {
                for channel in &tally.channels {
                    let mut lefts = [zero; N];
                    for (keys, &amount) in
                        quad[channel.positions.clone()].iter().zip(tally.amounts(channel))
                    {
                        add_row(&mut lefts, keys, amount, &thresholds);
                    }
                    write(channel, lefts);
                }
            }
            if tally.weight_is_implied {
                store(&weights, &mut cuts.channel_mut(WEIGHT)[number * N * LANES..]);
            }
        }
    }

    /// How the rows fall at a lane's threshold, and a bit for each that goes left.
    #[inline(always)]
    fn divide<const ROWS: usize>(
        &self,
        lane: usize,
        highest_left: u32,
        n_rows: usize,
    ) -> (Division, u32) {
        let (mut lefts, mut above) = (0, u32::MAX);
        for (row, keys) in self.quads[lane / QUAD][..ROWS].iter().enumerate() {
            let key = keys[lane % QUAD] as u32;
            lefts |= u32::from(key <= highest_left) << row;
            // Keys on the left wrap round to above all others.
            above = above.min(key.wrapping_sub(highest_left + 1));
        }
        let lefts = lefts & u32::MAX >> (TINY - n_rows);
        (
            Division {
                n_left: lefts.count_ones() as usize,
                highest_left,
                lowest_right: highest_left + 1 + above,
            },
            lefts,
        )
    }

    /// Of the cuts with the top score, the one in the first lane with the lowest key; and that key.
    #[inline(always)]
    fn break_tie<S: Simd, const N: usize>(
        &self,
        simd: S,
        (scores, top): (&[f32], f32),
    ) -> (usize, u32) {
        const EVERY_FOURTH: u128 = u128::MAX / 15;
        let (mut number, mut ties) = (0, 0);
        for (earlier, scores) in scores.chunks_exact(N * LANES).enumerate().rev() {
            let mut tops = 0;
            for vector in 0..N {
                let is_top =
                    f32x16::from_slice(simd, &scores[vector * LANES..][..LANES]).simd_eq(top);
                tops |= u128::from(is_top.to_bitmask()) << (vector * LANES);
            }
            (number, ties) = select_unpredictable(tops != 0, (earlier, tops), (number, ties));
        }
        let (start, keys) = (number * N * LANES, self.quads[number].as_flattened());
        let mut lane = QUAD - 1;
        for earlier in (0..lane).rev() {
            lane = select_unpredictable(ties & EVERY_FOURTH << earlier != 0, earlier, lane);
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
fn lane_of<const N: usize>(cut: usize) -> usize {
    cut / (N * LANES) * QUAD + cut % QUAD
}

#[inline(always)]
fn store<S: Simd, const N: usize>(vectors: &[i32x16<S>; N], cells: &mut [i32]) {
    for (vector, cells) in vectors.iter().zip(cells[..N * LANES].chunks_exact_mut(LANES)) {
        vector.store_slice(cells);
    }
}
