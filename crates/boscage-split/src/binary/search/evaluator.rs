//! Picking the best of the cuts, however they were counted.
//!
//! The highest score wins. A tie goes to the feature drawn first, which favours no column; within
//! a feature, to missing values on the left, and then to the lowest threshold.

use std::hint::select_unpredictable;

use fearless_simd::{dispatch, prelude::*};

use crate::binary::choice::{Choice, Partition, Test};
use crate::binary::draw::Candidates;
use crate::binary::node_stats::NodeStats;
use crate::binary::orders::ALL_PRESENT;
use crate::criterion::WEIGHT;
use crate::{Bounds, Criterion, Cuts, LeafLimits, Monotone, Split, Sums};

/// Where a cut sends the node's missing values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::binary) enum Missing {
    /// The node has none.
    #[default]
    Absent,
    Left,
    Right,
}

/// The evaluator's working space.
#[derive(Debug, Default)]
pub(in crate::binary) struct Scores {
    scores: Vec<f32>,
    /// The left side of the best cut so far, channel by channel.
    best_left: Vec<i32>,
    sums: Vec<f64>,
}

/// What a split must satisfy, and how it is scored.
#[derive(Clone, Copy)]
pub(in crate::binary) struct Constraints<'a> {
    pub(in crate::binary) criterion: &'a dyn Criterion,
    pub(in crate::binary) limits: LeafLimits,
    pub(in crate::binary) monotone: &'a [Monotone],
    pub(in crate::binary) bounds: Bounds,
}

/// Keeps the best of the cuts of one node, which it is shown a batch at a time.
pub(in crate::binary) struct SplitEvaluator<'a> {
    pub(in crate::binary) cuts: &'a mut Cuts,
    pub(in crate::binary) stats: &'a NodeStats,
    constraints: Constraints<'a>,
    space: &'a mut Scores,
    best_score: f32,
    best: Option<(usize, Test, Missing)>,
    /// What [`Choice::known`] is for the best, if the search can tell.
    pub(super) known: Option<(Partition, u32)>,
}

impl<'a> SplitEvaluator<'a> {
    #[inline]
    pub(in crate::binary) fn new(
        constraints: Constraints<'a>,
        stats: &'a NodeStats,
        cuts: &'a mut Cuts,
        space: &'a mut Scores,
    ) -> Self {
        Self {
            cuts,
            stats,
            constraints,
            space,
            best_score: f32::NEG_INFINITY,
            best: None,
            known: None,
        }
    }

    /// Scores the cuts, and returns whether any beats the best so far. If so, the caller must
    /// [`accept`](Self::accept) the first of those that [tie](Self::ties) at the top.
    #[inline(always)]
    pub(super) fn score<S: Simd>(&mut self, simd: S, feature_of: impl Fn(usize) -> usize) -> bool {
        let n_cuts = self.cuts.n_cuts();
        if self.space.scores.len() < n_cuts {
            self.space.scores.resize(n_cuts, 0.0);
        }
        self.constraints.criterion.score_cuts(self.cuts, &mut self.space.scores[..n_cuts]);
        if self.constraints.limits.min_rows > 1 || self.constraints.limits.min_weight > 0.0 {
            self.forbid_small_children();
        }
        if !self.constraints.monotone.is_empty() {
            self.forbid_wrong_directions(&feature_of);
        }
        let mut tops = S::f32s::splat(simd, self.best_score);
        for scores in self.space.scores[..n_cuts].chunks_exact(S::f32s::LEN) {
            let scores = S::f32s::from_slice(simd, scores);
            tops = scores.simd_gt(tops).select(scores, tops);
        }
        let top = tops.reduce_max();
        top > std::mem::replace(&mut self.best_score, top)
    }

    /// As [`score`](Self::score), and returns the first cut with the top score if it is the best so far.
    #[inline(always)]
    pub(super) fn first_better<S: Simd>(
        &mut self,
        simd: S,
        feature_of: impl Fn(usize) -> usize,
    ) -> Option<usize> {
        if !self.score(simd, feature_of) {
            return None;
        }
        let ((scores, top), lanes) = (self.ties(), S::f32s::LEN);
        let mut first = 0;
        for (vector, scores) in scores.chunks_exact(lanes).enumerate().rev() {
            let tops = S::f32s::from_slice(simd, scores).simd_eq(top).to_bitmask();
            first = select_unpredictable(
                tops != 0,
                vector * lanes + tops.trailing_zeros() as usize,
                first,
            );
        }
        Some(first)
    }

    /// The scores of the cuts, and the top one.
    #[inline]
    pub(super) fn ties(&self) -> (&[f32], f32) {
        (&self.space.scores[..self.cuts.n_cuts()], self.best_score)
    }

    #[inline]
    pub(super) fn accept(&mut self, cut: usize, feature: usize, test: Test, missing: Missing) {
        let channels = 0..=self.cuts.n_sums();
        self.space.best_left.clear();
        self.space.best_left.extend(channels.map(|channel| self.cuts.channel(channel).0[cut]));
        self.best = Some((feature, test, missing));
    }

    /// The best split of all that were shown, whose children may draw the `candidates`.
    #[inline]
    pub(in crate::binary) fn best_split(mut self, candidates: Candidates) -> Option<Split<Choice>> {
        let (feature, mut test, mut missing) = self.best.take()?;
        let is_constrained = self.direction(feature) != Monotone::Free;
        let Scores { best_left: left, sums, .. } = self.space;
        let (cuts, totals, stats) = (&*self.cuts, &self.cuts.totals, self.stats);
        // Missing against present has one form, whichever way round it was found.
        if test.last_left() == 0 {
            (test, missing, self.known) = (Test::AtMost(ALL_PRESENT), Missing::Right, None);
            left.iter_mut().zip(totals).for_each(|(left, total)| *left = total - *left);
        }
        let weights = [left[WEIGHT], totals[WEIGHT] - left[WEIGHT]];
        let n_sums = left.len() - 1;
        sums.resize(2 * n_sums, 0.0);
        let (left_sums, right_sums) = sums.split_at_mut(n_sums);
        for sum in 0..n_sums {
            left_sums[sum] = f64::from(left[sum + 1]) * cuts.sum_unit(sum);
            right_sums[sum] = f64::from(totals[sum + 1] - left[sum + 1]) * cuts.sum_unit(sum);
        }
        let side = |weight: i32, sums| Sums { weight: f64::from(weight) * cuts.weight_unit, sums };
        let sides = [side(weights[0], left_sums), side(weights[1], right_sums)];
        let mean = |side: &Sums<'_>| stats.origin + side.sums[n_sums - 1] / side.weight;
        let middle = is_constrained
            .then(|| self.constraints.bounds.clamp(mean(&sides[0]).midpoint(mean(&sides[1]))));
        // With no missing value to learn from, one will follow the heavier child.
        let missing_right =
            (missing == Missing::Right) | (missing == Missing::Absent) & (weights[1] >= weights[0]);
        let gain = self.constraints.criterion.gain(&sides).clamp(0.0, f64::MAX);
        let (weights, known) = (sides.map(|side| side.weight), self.known);
        Some(Split {
            plan: Choice { feature, test, missing_right, weights, known, middle, candidates },
            gain,
        })
    }

    #[inline]
    fn direction(&self, feature: usize) -> Monotone {
        self.constraints.monotone.get(feature).copied().unwrap_or_default()
    }

    fn forbid_small_children(&mut self) {
        let LeafLimits { min_rows, min_weight } = self.constraints.limits;
        let mut forbid = |(lefts, total): (&[i32], i32), least: i32| {
            dispatch!(self.cuts.level, _ => {
                for (score, &left) in self.space.scores.iter_mut().zip(lefts) {
                    *score = if left.min(total - left) < least { f32::NAN } else { *score };
                }
            });
        };
        if min_rows > 1 {
            forbid(self.cuts.channel(self.cuts.n_channels() - 1), min_rows as i32);
        }
        if min_weight > 0.0 {
            forbid(self.cuts.weights(), (min_weight / self.cuts.weight_unit).ceil() as i32);
        }
    }

    /// Forbids cuts whose children would predict out of bounds, or in the wrong order.
    fn forbid_wrong_directions(&mut self, feature_of: &dyn Fn(usize) -> usize) {
        let ((weights, weight), (sums, sum)) =
            (self.cuts.weights(), self.cuts.sums(self.cuts.n_sums() - 1));
        let (origin, unit) = (self.stats.origin, self.cuts.sum_unit / self.cuts.weight_unit);
        let mean = |sum: i32, weight: i32| origin + unit * f64::from(sum) / f64::from(weight);
        for cut in 0..self.cuts.n_cuts() {
            if self.space.scores[cut].is_nan() {
                continue;
            }
            let means =
                [mean(sums[cut], weights[cut]), mean(sum - sums[cut], weight - weights[cut])];
            let is_ordered = match self.direction(feature_of(cut)) {
                Monotone::Free => true,
                Monotone::Rising => means[0] <= means[1],
                Monotone::Falling => means[0] >= means[1],
            };
            if !is_ordered || means.iter().any(|&mean| self.constraints.bounds.clamp(mean) != mean)
            {
                self.space.scores[cut] = f32::NAN;
            }
        }
    }
}
