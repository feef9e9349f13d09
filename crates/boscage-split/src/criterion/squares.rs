//! Gini impurity and squared error. They are one formula: Gini is the squared error of a class
//! written as a row of zeros with a single one.

use boscage_data::Target;
use fearless_simd::{dispatch, prelude::*};

use super::{
    Criterion, Cuts, Sums, check_classes, check_values, mean_over_values, score_each,
    sum_over_classes, weighted_terms,
};
use crate::{Error, NodeView};

/// Gini impurity, for classes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gini;

/// The variance of the target, for numbers.
///
/// The variances of several outputs are added as they are, as in scikit-learn, so the output of the
/// largest scale decides. [`Standardized`](crate::Standardized) gives each an equal say.
#[derive(Clone, Copy, Debug, Default)]
pub struct SquaredError;

impl Criterion for Gini {
    fn gain(&self, children: &[Sums<'_>]) -> f64 {
        SquaredError.gain(children)
    }

    fn impurity(&self, node: &NodeView<'_>) -> f64 {
        sum_over_classes(node, |share| share * (1.0 - share))
    }

    fn check(&self, target: &Target) -> Result<(), Error> {
        check_classes("the Gini criterion", target)
    }

    fn score_cuts(&self, cuts: &Cuts, scores: &mut [f32]) {
        // Of two classes, each adds the same to the score.
        let n_sums = if cuts.n_sums() == 2 { 1 } else { cuts.n_sums() };
        dispatch!(cuts.level, simd => score(simd, cuts, n_sums, scores));
    }
}

impl Criterion for SquaredError {
    fn gain(&self, children: &[Sums<'_>]) -> f64 {
        let [left, right] = children else {
            return weighted_terms(children, |mean, parent_mean| (mean - parent_mean).powi(2));
        };
        // The same for two children, which is asked at every split, with fewer divisions.
        let gap =
            |(left_sum, right_sum): (&f64, &f64)| left_sum / left.weight - right_sum / right.weight;
        let squares: f64 = left.sums.iter().zip(right.sums).map(gap).map(|gap| gap * gap).sum();
        squares * left.weight * (right.weight / (left.weight + right.weight))
    }

    fn impurity(&self, node: &NodeView<'_>) -> f64 {
        mean_over_values(node, |value, mean| (value - mean) * (value - mean))
    }

    fn check(&self, target: &Target) -> Result<(), Error> {
        check_values("the squared-error criterion", target).map(drop)
    }

    fn ignores_offset(&self) -> bool {
        true
    }

    fn shares_one_scale(&self) -> bool {
        true
    }

    fn score_cuts(&self, cuts: &Cuts, scores: &mut [f32]) {
        if !cuts.has_one_scale() {
            return score_each(self, cuts, scores);
        }
        dispatch!(cuts.level, simd => score(simd, cuts, cuts.n_sums(), scores));
    }
}

/// The gain times the node's weight. In this form it takes one division, it is the same to the last
/// bit when the sides are exchanged, and an empty side gives 0/0.
#[inline(always)]
fn score<S: Simd>(simd: S, cuts: &Cuts, n_sums: usize, scores: &mut [f32]) {
    let lanes = S::f32s::LEN;
    for (scores, at) in scores.chunks_exact_mut(lanes).zip((0..).step_by(lanes)) {
        let [left_weight, right_weight] = load_sides(simd, cuts.weights(), at);
        let mut squares = S::f32s::splat(simd, 0.0);
        for sum in 0..n_sums {
            let [left, right] = load_sides(simd, cuts.sums(sum), at);
            let imbalance = left * right_weight - right * left_weight;
            squares += imbalance * imbalance;
        }
        (squares / (left_weight * right_weight)).store_slice(scores);
    }
}

/// The left and right of a channel, for one vector of cuts.
#[inline(always)]
pub(super) fn load_sides<S: Simd>(
    simd: S,
    (lefts, total): (&[i32], i32),
    at: usize,
) -> [S::f32s; 2] {
    let left = S::i32s::from_slice(simd, &lefts[at..at + S::i32s::LEN]);
    [left.to_float(), (S::i32s::splat(simd, total) - left).to_float()]
}
