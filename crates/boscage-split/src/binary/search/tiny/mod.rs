//! The search of a tiny node, which most nodes are.
//!
//! There is no sorting and no histogram. Each row's own key is a candidate threshold, and every row
//! is compared with all candidates at once. A vector holds four rows of four features, so that even
//! a node of three rows fills most of its lanes.

mod count;
mod random;
mod whole_rows;

use std::hint::select_unpredictable;

use boscage_sample::Rng;
use fearless_simd::{dispatch, f32x16, prelude::*};

use super::bins::Drawn;
use super::evaluator::{Missing, SplitEvaluator};
use super::reader::FewRows;
use crate::binary::choice::{Partition, Test};
use crate::binary::draw::FeatureDraw;
use crate::binary::features::{Features, WIDE};
use crate::binary::orders::{MISSING_LAST, Orders};
use crate::binary::rows::NodeRows;
use crate::binary::scan::with_width;
use crate::criterion::LANES;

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
    /// With random thresholds, what is counted in place of the keys.
    sides: [Quad; N_QUADS],
    drawn: [Drawn; QUAD * N_QUADS],
    lanes: [(u32, Missing); QUAD * N_QUADS],
}

/// What a search reads from.
pub(in crate::binary) struct TinyNode<'a> {
    pub(in crate::binary) rows: NodeRows<'a>,
    pub(in crate::binary) features: &'a Features<'a>,
    pub(in crate::binary) orders: &'a Orders,
    /// The node's stream, if thresholds are drawn at random.
    pub(in crate::binary) random: Option<&'a Rng>,
}

impl Tiny {
    pub(in crate::binary) fn search(
        &mut self,
        node: &TinyNode<'_>,
        draw: &mut FeatureDraw<'_>,
        evaluator: &mut SplitEvaluator<'_>,
    ) {
        // Each size has code of its own, whose loops unroll and so cannot be mispredicted.
        macro_rules! sized {
            ($n:literal, $rows:literal, $is_random:literal) => {
                dispatch!(evaluator.cuts.level, simd => self.search_sized::<_, $n, $rows, $is_random>(simd, node, draw, evaluator))
            };
        }
        match (node.rows.len, node.random) {
            (..=4, None) => sized!(1, 4, false),
            (..=8, None) => sized!(2, 8, false),
            (..=16, None) => sized!(4, 16, false),
            (..=24, None) => sized!(6, 24, false),
            (_, None) => sized!(8, 32, false),
            (..=4, Some(_)) => sized!(1, 4, true),
            (..=8, Some(_)) => sized!(1, 8, true),
            (..=16, Some(_)) => sized!(1, 16, true),
            (_, Some(_)) => sized!(1, 32, true),
        }
    }

    /// Searches a node of up to `ROWS` rows, whose thresholds take `N` vectors for each four features.
    #[inline(always)]
    fn search_sized<S: Simd, const N: usize, const ROWS: usize, const RANDOM: bool>(
        &mut self,
        simd: S,
        node: &TinyNode<'_>,
        draw: &mut FeatureDraw<'_>,
        evaluator: &mut SplitEvaluator<'_>,
    ) {
        // Repeating the first row adds only candidates that are there already.
        let (rows, mut has_more) = (FewRows::<ROWS>::new(&node.rows), true);
        while has_more {
            let n_lanes;
            (n_lanes, has_more) = match node.features.rows_fit_a_vector {
                true => {
                    with_width!(node.features.row_codes, WIDTH => self.load_rows::<_, ROWS, WIDTH>(simd, node, &rows, draw))
                }
                false => self.load_columns(node, &rows, draw),
            };
            if let Some(rng) = node.random.filter(|_| RANDOM) {
                self.draw_thresholds::<ROWS>(n_lanes, node.features.columns, rng);
            }
            evaluator.cuts.resize(n_lanes.div_ceil(QUAD) * N * LANES);
            self.count::<_, N, ROWS, RANDOM>(simd, n_lanes, evaluator.stats, evaluator.cuts);
            if evaluator.score(simd, |cut| self.lanes[lane_of::<N>(cut)].0 as usize) {
                let (cut, key) = self.break_tie::<_, N, RANDOM>(simd, evaluator.ties());
                let lane = lane_of::<N>(cut);
                let (feature, missing) = self.lanes[lane];
                let test =
                    if RANDOM { self.random_test::<ROWS>(lane, key) } else { Test::AtMost(key) };
                let highest_left = test.last_left();
                evaluator.accept(cut, feature as usize, test, missing);
                evaluator.known = Some(self.divide::<ROWS>(lane, highest_left, node.rows.len));
            }
        }
    }

    /// Draws and loads a batch of features. Returns the lanes that they take, and whether more may follow.
    #[inline(always)]
    fn load_columns<const ROWS: usize>(
        &mut self,
        node: &TinyNode<'_>,
        rows: &FewRows<ROWS>,
        draw: &mut FeatureDraw<'_>,
    ) -> (usize, bool) {
        let (readers, mut n_lanes, mut has_more) = (&node.features.readers[..], 0, true);
        while has_more && n_lanes < self.lanes.len() / 2 {
            has_more = draw.try_some(
                (self.lanes.len() - n_lanes) / 2,
                #[inline(always)]
                |feature, to_come| {
                    if let Some(&later) = to_come.get(2).filter(|_| readers.len() > WIDE) {
                        readers[later as usize].prefetch(rows);
                    }
                    let n_new = self.load(n_lanes, feature, node, rows);
                    n_lanes += n_new;
                    n_new > 0
                },
            );
        }
        (n_lanes, has_more)
    }

    /// The thresholds of a quad, in the order of its cuts.
    #[inline(always)]
    fn thresholds<const RANDOM: bool>(&self, quad: usize) -> &[i32] {
        if RANDOM { random::CUTS.as_flattened() } else { self.quads[quad].as_flattened() }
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

    /// How the rows fall at a lane's threshold, and a bit for each that goes left.
    #[inline(always)]
    fn divide<const ROWS: usize>(
        &self,
        lane: usize,
        highest_left: u32,
        n_rows: usize,
    ) -> (Partition, u32) {
        let (mut lefts, mut above) = (0, u32::MAX);
        for (row, keys) in self.quads[lane / QUAD][..ROWS].iter().enumerate() {
            let key = keys[lane % QUAD] as u32;
            lefts |= u32::from(key <= highest_left) << row;
            // Keys on the left wrap round to above all others.
            above = above.min(key.wrapping_sub(highest_left + 1));
        }
        let lefts = lefts & u32::MAX >> (TINY - n_rows);
        (
            Partition {
                n_left: lefts.count_ones() as usize,
                highest_left,
                lowest_right: highest_left + 1 + above,
            },
            lefts,
        )
    }

    /// Of the cuts with the top score, the one in the first lane with the lowest key; and that key.
    #[inline(always)]
    fn break_tie<S: Simd, const N: usize, const RANDOM: bool>(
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
        let (start, keys) = (number * N * LANES, self.thresholds::<RANDOM>(number));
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

#[inline(always)]
fn lane_of<const N: usize>(cut: usize) -> usize {
    cut / (N * LANES) * QUAD + cut % QUAD
}
