//! Entropy and Poisson deviance. They are one formula: how far each child's means diverge from its
//! parent's.

use std::f64::consts::LN_2;

use boscage_data::Target;
use fearless_simd::{dispatch, prelude::*};

use super::squares::load_sides;
use super::{
    Criterion, Cuts, Sums, check_classes, check_values, mean_over_values, score_each,
    sum_over_classes, weighted_terms,
};
use crate::{Error, NodeView};

/// Shannon entropy in bits, for classes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entropy;

/// Half the Poisson deviance, for counts and rates. No child may have a mean of 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Poisson;

impl Criterion for Entropy {
    fn gain(&self, children: &[Sums<'_>]) -> f64 {
        weighted_terms(children, divergence) / LN_2
    }

    fn impurity(&self, node: &NodeView<'_>) -> f64 {
        sum_over_classes(node, |share| -divergence(share, 1.0)) / LN_2
    }

    fn check(&self, target: &Target) -> Result<(), Error> {
        check_classes("the entropy criterion", target)
    }

    fn score_cuts(&self, cuts: &Cuts, scores: &mut [f32]) {
        dispatch!(cuts.level, simd => score::<_, false>(simd, cuts, scores));
    }
}

impl Criterion for Poisson {
    fn gain(&self, children: &[Sums<'_>]) -> f64 {
        let has_zero = children.iter().any(|child| child.sums.contains(&0.0));
        if has_zero { f64::NAN } else { weighted_terms(children, divergence) }
    }

    fn impurity(&self, node: &NodeView<'_>) -> f64 {
        mean_over_values(node, divergence)
    }

    fn check(&self, target: &Target) -> Result<(), Error> {
        const NAME: &str = "the Poisson criterion";
        for values in check_values(NAME, target)? {
            if let Some(row) = values.iter().position(|&value| value < 0.0) {
                let needs =
                    format!("targets that are not negative, but row {row} has {}", values[row]);
                return Err(Error::needs(NAME, needs));
            }
            if values.iter().all(|&value| value == 0.0) {
                return Err(Error::needs(NAME, "a target above zero, but all are zero"));
            }
        }
        Ok(())
    }

    fn shares_one_scale(&self) -> bool {
        true
    }

    fn score_cuts(&self, cuts: &Cuts, scores: &mut [f32]) {
        if !cuts.has_one_scale() {
            return score_each(self, cuts, scores);
        }
        dispatch!(cuts.level, simd => score::<_, true>(simd, cuts, scores));
    }
}

/// `libm` gives the same bits on every platform, which the system's logarithm does not.
fn divergence(mean: f64, parent_mean: f64) -> f64 {
    if mean > 0.0 { mean * libm::log(mean / parent_mean) } else { 0.0 }
}

#[inline(always)]
fn score<S: Simd, const FORBID_ZERO: bool>(simd: S, cuts: &Cuts, scores: &mut [f32]) {
    let lanes = S::f32s::LEN;
    let weight = cuts.weights().1 as f32;
    for (scores, at) in scores.chunks_exact_mut(lanes).zip((0..).step_by(lanes)) {
        let [left_weight, right_weight] = load_sides(simd, cuts.weights(), at);
        let mut least = left_weight.min(right_weight);
        let mut gain = S::f32s::splat(simd, 0.0);
        for sum in 0..cuts.n_sums() {
            let [left, right] = load_sides(simd, cuts.sums(sum), at);
            let total = cuts.sums(sum).1 as f32;
            gain += excess(simd, left * weight, left_weight * total)
                + excess(simd, right * weight, right_weight * total);
            if FORBID_ZERO {
                least = least.min(left.min(right));
            }
        }
        least.simd_gt(0.0).select(gain, S::f32s::splat(simd, f32::NAN)).store_slice(scores);
    }
}

/// `a ln(a / b) - (a - b)`, for whole numbers. The second terms of a cut's two sides add up to zero;
/// taking them off here leaves nothing to cancel, so that close cuts are still told apart.
///
/// `b` is scaled by a power of two to within √2 of `a`, where the series of `2 atanh(s)` in
/// `s = (a - b) / (a + b)` needs five terms. That takes one division.
#[inline(always)]
fn excess<S: Simd>(simd: S, a: S::f32s, b: S::f32s) -> S::f32s {
    const MANTISSA: u32 = f32::MANTISSA_DIGITS - 1;
    // Any number well below 1 keeps the logarithm finite where `a` is 0.
    let positive = a.max(0.25);
    let (a_bits, b_bits): (S::i32s, S::i32s) = (positive.bitcast(), b.bitcast());
    let power = (a_bits - b_bits + (1 << (MANTISSA - 1))) >> MANTISSA;
    let scaled: S::f32s = (b_bits + (power << MANTISSA)).bitcast();
    let s = (positive - scaled) / (positive + scaled);
    let mut series = S::f32s::splat(simd, 2.0 / 9.0);
    for coefficient in [2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0] {
        series = series * (s * s) + coefficient;
    }
    let far = a * (power.to_float::<S::f32s>() * std::f32::consts::LN_2 + s + s) - (a - b);
    power.simd_eq(0).select(s * (a - b), far) + a * (series * (s * s) * s)
}
