//! Scoring a vector of candidate splits at a time.

use std::ops::Range;

use boscage_split::Monotone;
use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};

use crate::histogram::{Cells, LANES, Sums};

/// What a split of one node must satisfy, in the units of its histogram.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Constraints {
    /// The node's own sums.
    pub(crate) total: Sums,
    pub(crate) min_rows: i32,
    pub(crate) min_hessian: i32,
    pub(crate) l2: f64,
    /// The lowest and highest value of a leaf below, if any feature is monotone.
    pub(crate) bounds: Option<[f64; 2]>,
}

impl Constraints {
    /// The value that lowers the loss of some rows most.
    pub(crate) fn value(&self, sums: Sums) -> f64 {
        let value = -f64::from(sums.gradient) / (f64::from(sums.hessian) + self.l2);
        self.bounds.map_or(value, |[low, high]| value.max(low).min(high))
    }

    /// Twice the fall in loss that a split brings, or 0 if that is within rounding of none.
    pub(crate) fn gain(&self, left: Sums) -> f64 {
        let fall = |sums: Sums| {
            let (value, hessian) = (self.value(sums), f64::from(sums.hessian) + self.l2);
            -value * (2.0 * f64::from(sums.gradient) + hessian * value)
        };
        let (before, after) = (fall(self.total), fall(left) + fall(self.total - left));
        if after - before > 1e-12 * before.abs() { after - before } else { 0.0 }
    }
}

/// The best cell so far in each lane. Scores are in the order of gains, but are not gains.
pub(super) struct Scan<S: Simd> {
    simd: S,
    constraints: Constraints,
    scores: f32x16<S>,
    cells: u32x16<S>,
}

impl<S: Simd> Scan<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, constraints: &Constraints) -> Self {
        let (scores, cells) = (f32x16::splat(simd, 0.0), u32x16::splat(simd, 0));
        Self { simd, constraints: *constraints, scores, cells }
    }

    /// Tries each of some `cells` as the left side. Later calls must give later cells.
    #[inline(always)]
    pub(super) fn try_cells(&mut self, histogram: &[Cells], cells: Range<usize>, order: Monotone) {
        let (simd, Constraints { total, l2, bounds, .. }) = (self.simd, self.constraints);
        let Some([low, high]) = bounds else {
            // With a and b for the sides' hessians, the gain rises with (left - a * mean)² / ab.
            let mean = (f64::from(total.gradient) / (f64::from(total.hessian) + 2.0 * l2)) as f32;
            return self.try_each(
                histogram,
                cells,
                #[inline(always)]
                |gradient, [a, b]| {
                    let excess = gradient.to_float::<f32x16<S>>() - a * mean;
                    excess * excess / (a * b)
                },
            );
        };
        let sign = match order {
            Monotone::Free => 0.0,
            Monotone::Rising => 1.0,
            Monotone::Falling => -1.0,
        };
        let own = self.constraints.value(total) as f32;
        let (low, high) = (f32x16::splat(simd, low as f32), f32x16::splat(simd, high as f32));
        self.try_each(
            histogram,
            cells,
            #[inline(always)]
            |gradient, [a, b]| {
                let left: f32x16<S> = gradient.to_float();
                let right: f32x16<S> = (i32x16::splat(simd, total.gradient) - gradient).to_float();
                let (u, v) = ((-left / a).max(low).min(high), (-right / b).max(low).min(high));
                // What each side gains by leaving the node's own value.
                let score = (-u + own) * (left * 2.0 + a * (u + own))
                    + (-v + own) * (right * 2.0 + b * (v + own));
                ((v - u) * sign).simd_ge(0.0).select(score, f32x16::splat(simd, 0.0))
            },
        );
    }

    /// `score` gets the left side's gradient, and both sides' hessians with the penalty.
    #[inline(always)]
    fn try_each(
        &mut self,
        histogram: &[Cells],
        cells: Range<usize>,
        score: impl Fn(i32x16<S>, [f32x16<S>; 2]) -> f32x16<S>,
    ) {
        let (simd, Constraints { total, min_rows, min_hessian, l2, .. }) =
            (self.simd, self.constraints);
        let vectors = cells.start / LANES..cells.end.div_ceil(LANES);
        let mut numbers =
            u32x16::from_fn(simd, |lane| lane as u32) + (vectors.start * LANES) as u32;
        let (mut scores, mut best) = (self.scores, self.cells);
        for Cells([gradients, hessians, counts]) in &histogram[vectors] {
            let counts = i32x16::load_array_ref(simd, counts);
            let left = i32x16::load_array_ref(simd, hessians);
            let right = i32x16::splat(simd, total.hessian) - left;
            let is_allowed = (numbers - cells.start as u32).simd_lt(cells.len() as u32)
                & counts.simd_ge(min_rows)
                & counts.simd_le(total.n_rows - min_rows)
                & left.min(right).simd_ge(min_hessian);
            let (left, right) = (left.to_float::<f32x16<S>>(), right.to_float::<f32x16<S>>());
            let gradients = i32x16::load_array_ref(simd, gradients);
            let score = score(gradients, [left + l2 as f32, right + l2 as f32]);
            let score = is_allowed.select(score, f32x16::splat(simd, 0.0));
            let is_better = score.simd_gt(scores);
            (scores, best) = (is_better.select(score, scores), is_better.select(numbers, best));
            numbers += LANES as u32;
        }
        (self.scores, self.cells) = (scores, best);
    }

    /// The cells of a rising run that leave enough rows on both sides.
    #[inline(always)]
    pub(super) fn allowed(&self, histogram: &[Cells], run: Range<usize>) -> Range<usize> {
        let (simd, Constraints { total, min_rows, .. }) = (self.simd, self.constraints);
        let vectors = run.start / LANES..run.end.div_ceil(LANES);
        let mut numbers =
            u32x16::from_fn(simd, |lane| lane as u32) + (vectors.start * LANES) as u32;
        let mut allowed = run.start..run.start;
        for Cells([_, _, counts]) in &histogram[vectors] {
            let counts = i32x16::load_array_ref(simd, counts);
            let is_in = (numbers - run.start as u32).simd_lt(run.len() as u32);
            let (is_low, fits) =
                (counts.simd_lt(min_rows), counts.simd_le(total.n_rows - min_rows));
            allowed.start += (is_in & is_low).to_bitmask().count_ones() as usize;
            allowed.end += (is_in & fits).to_bitmask().count_ones() as usize;
            numbers += LANES as u32;
        }
        allowed
    }

    /// The highest score and its first cell, if any split is of use.
    #[inline(always)]
    pub(super) fn best(&self) -> Option<(f32, usize)> {
        let score = self.scores.reduce_max();
        let cells =
            self.scores.simd_eq(score).select(self.cells, u32x16::splat(self.simd, u32::MAX));
        (score > 0.0).then_some((score, cells.reduce_min() as usize))
    }
}
