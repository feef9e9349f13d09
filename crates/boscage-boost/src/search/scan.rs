//! Scoring a vector of candidate splits at a time.

use std::hint::select_unpredictable;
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
            let excess = std::convert::identity(
                #[inline(always)]
                |gradient: i32x16<S>, a: f32x16<S>| gradient.to_float::<f32x16<S>>() - a * mean,
            );
            return self.try_each(
                histogram,
                cells,
                #[inline(always)]
                |gradient, [a, b], bar| {
                    (excess(gradient, a) * excess(gradient, a)).simd_gt(a * b * bar).any_true()
                },
                #[inline(always)]
                |gradient, [a, b]| excess(gradient, a) * excess(gradient, a) / (a * b),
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
            |_, _, _| true,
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

    /// `score` gets the left side's gradient, and both sides' hessians with the penalty. Few vectors
    /// hold a new best, so it is asked only where some score `may_pass` a bar.
    #[inline(always)]
    fn try_each(
        &mut self,
        histogram: &[Cells],
        cells: Range<usize>,
        may_pass: impl Fn(i32x16<S>, [f32x16<S>; 2], f32) -> bool,
        score: impl Fn(i32x16<S>, [f32x16<S>; 2]) -> f32x16<S>,
    ) {
        /// Covers the difference in rounding between the two.
        const SLACK: f32 = 0.9999;
        let (simd, Constraints { total, min_rows, min_hessian, l2, .. }) =
            (self.simd, self.constraints);
        let vectors = cells.start / LANES..cells.end.div_ceil(LANES);
        let is_short = vectors.len() < 4;
        let mut bar = if is_short { 0.0 } else { SLACK * self.scores.reduce_max() };
        for (Cells([gradients, hessians, counts]), vector) in
            histogram[vectors.clone()].iter().zip(vectors)
        {
            let (gradients, left) =
                (i32x16::load_array_ref(simd, gradients), i32x16::load_array_ref(simd, hessians));
            let right = i32x16::splat(simd, total.hessian) - left;
            let sides = [
                left.to_float::<f32x16<S>>() + l2 as f32,
                right.to_float::<f32x16<S>>() + l2 as f32,
            ];
            if !is_short && !may_pass(gradients, sides, bar) {
                continue;
            }
            let numbers = u32x16::from_fn(simd, |lane| lane as u32) + (vector * LANES) as u32;
            let counts = i32x16::load_array_ref(simd, counts);
            let is_allowed = (numbers - cells.start as u32).simd_lt(cells.len() as u32)
                & counts.simd_ge(min_rows)
                & counts.simd_le(total.n_rows - min_rows)
                & left.min(right).simd_ge(min_hessian);
            let score = score(gradients, sides);
            let is_better = is_allowed & score.simd_gt(self.scores);
            self.scores = is_better.select(score, self.scores);
            self.cells = is_better.select(numbers, self.cells);
            if !is_short {
                bar = SLACK * self.scores.reduce_max();
            }
        }
    }

    /// The cells of a rising run that leave enough rows on both sides.
    #[inline(always)]
    pub(super) fn allowed(&self, histogram: &[Cells], run: Range<usize>) -> Range<usize> {
        let Constraints { total, min_rows, .. } = self.constraints;
        // Two binary searches side by side, for the first cell that reaches each of these counts.
        let (limits, mut ends, mut len) =
            ([min_rows, total.n_rows - min_rows + 1], [run.start; 2], run.len());
        let is_below = |cell: usize, limit: i32| histogram[cell / LANES].0[2][cell % LANES] < limit;
        while len > 1 {
            let half = len / 2;
            ends = [0, 1].map(|at| {
                select_unpredictable(
                    is_below(ends[at] + half, limits[at]),
                    ends[at] + half,
                    ends[at],
                )
            });
            len -= half;
        }
        let [start, end] = [0, 1].map(|at| ends[at] + usize::from(is_below(ends[at], limits[at])));
        start..end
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
