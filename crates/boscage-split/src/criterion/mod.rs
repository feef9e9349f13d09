//! Scoring a split from its children's sums.

mod cuts;
mod divergence;
mod squares;

use boscage_data::Target;
pub use cuts::Cuts;
pub(crate) use cuts::{LANES, WEIGHT};
pub use divergence::{Entropy, Poisson};
pub use squares::{Gini, SquaredError};

use crate::{Error, NodeView};

/// What a criterion sees of one child, in the units of the data.
///
/// A sum is exact to about nine digits of the node's total of absolute values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sums<'a> {
    /// The weight of its rows, which is above 0.
    pub weight: f64,
    /// For classes, its weight of each class that the parent has, in rising order of class. For
    /// numbers, its weighted sum of each output, or of each statistic of a
    /// [`Response`](crate::Response).
    pub sums: &'a [f64],
}

/// Says how good a split is.
///
/// # Laws
/// - A gain is not negative, up to rounding. NaN forbids the split, as does infinity in
///   a [`BinarySplitter`](crate::BinarySplitter).
/// - The order of the children does not change the gain.
/// - `ignores_offset` and `shares_one_scale` are true only if what they promise holds.
/// - An overridden `score_cuts` orders cuts as `score` does, up to rounding.
pub trait Criterion: Sync {
    /// The fall in impurity from a node to these children, times the node's weight.
    fn gain(&self, children: &[Sums<'_>]) -> f64;

    /// What splits compete by, if it is not their `gain`. Higher is better.
    fn score(&self, _children: &[Sums<'_>], gain: f64) -> f64 {
        gain
    }

    /// The impurity of a node for each unit of its weight, summed over the outputs. It is reported
    /// with the tree, and plays no part in choosing splits.
    fn impurity(&self, _node: &NodeView<'_>) -> f64 {
        0.0
    }

    /// Says why the criterion does not suit a target.
    fn check(&self, _target: &Target) -> Result<(), Error> {
        Ok(())
    }

    /// A promise that adding a constant to a numeric output leaves gains as they are. Sums are then
    /// measured from the node's mean, which keeps the precision of a target such as `1e9 + [0, 1]`.
    fn ignores_offset(&self) -> bool {
        false
    }

    /// A promise that an output a billion times smaller than another plays no part in a gain, as in
    /// a sum of squared errors. All sums are then counted in one unit, which suits SIMD.
    fn shares_one_scale(&self) -> bool {
        false
    }

    /// Gives each cut a score, higher being better, or NaN if it is forbidden or has an empty side.
    /// Scores are compared only within a node.
    fn score_cuts(&self, cuts: &Cuts, scores: &mut [f32]) {
        score_each(self, cuts, scores);
    }
}

/// [`Criterion::score_cuts`], a cut at a time.
fn score_each(criterion: &(impl Criterion + ?Sized), cuts: &Cuts, scores: &mut [f32]) {
    let mut buffer = Vec::new();
    for (cut, score) in scores.iter_mut().enumerate() {
        let sides = cuts.sides(cut, &mut buffer);
        *score =
            sides.map_or(f32::NAN, |sides| narrow(criterion.score(&sides, criterion.gain(&sides))));
    }
}

/// A score in single precision, in the same order as before. Sizes outside 2^±100 would overflow or
/// vanish, so their exponents are squeezed 64 to 1 into the range that is left.
#[inline]
fn narrow(score: f64) -> f32 {
    if (1e-30..1e30).contains(&score.abs()) || score == 0.0 {
        return score as f32;
    }
    if !score.is_finite() {
        return f32::NAN;
    }
    let bits = score.abs().to_bits() as i64;
    let in_range = bits.clamp((1023 - 100) << 52, (1023 + 100) << 52);
    f64::from_bits((in_range + (bits - in_range) / 64) as u64).copysign(score) as f32
}

impl<C: Criterion + ?Sized> Criterion for &C {
    fn gain(&self, children: &[Sums<'_>]) -> f64 {
        (**self).gain(children)
    }

    fn score(&self, children: &[Sums<'_>], gain: f64) -> f64 {
        (**self).score(children, gain)
    }

    fn impurity(&self, node: &NodeView<'_>) -> f64 {
        (**self).impurity(node)
    }

    fn check(&self, target: &Target) -> Result<(), Error> {
        (**self).check(target)
    }

    fn ignores_offset(&self) -> bool {
        (**self).ignores_offset()
    }

    fn shares_one_scale(&self) -> bool {
        (**self).shares_one_scale()
    }

    fn score_cuts(&self, cuts: &Cuts, scores: &mut [f32]) {
        (**self).score_cuts(cuts, scores);
    }
}

/// Adds up `term(mean, parent_mean)` over the children and their sums, by the children's weight.
#[inline]
fn weighted_terms(children: &[Sums<'_>], term: impl Fn(f64, f64) -> f64) -> f64 {
    let weight: f64 = children.iter().map(|child| child.weight).sum();
    let of_sum = |k: usize| {
        let parent_mean = children.iter().map(|child| child.sums[k]).sum::<f64>() / weight;
        children
            .iter()
            .map(|child| child.weight * term(child.sums[k] / child.weight, parent_mean))
            .sum::<f64>()
    };
    (0..children.first().map_or(0, |child| child.sums.len())).map(of_sum).sum()
}

/// Adds up `term(share)` over the classes of every output.
fn sum_over_classes(node: &NodeView<'_>, term: impl Fn(f64) -> f64) -> f64 {
    let Target::Classes(outputs) = node.data().target() else { return 0.0 };
    let shares = outputs.iter().flat_map(|labels| node.class_shares(&labels.classes));
    shares.map(|(_, share)| term(share)).sum()
}

/// Adds up the weighted mean of `term(value, mean)` over the numeric outputs.
fn mean_over_values(node: &NodeView<'_>, term: impl Fn(f64, f64) -> f64) -> f64 {
    let Target::Values(outputs) = node.data().target() else { return 0.0 };
    let of_output = |values: &Vec<f64>| {
        let mean = node.mean(values);
        node.weighted_rows().map(|(row, weight)| weight * term(values[row], mean)).sum::<f64>()
    };
    outputs.iter().map(of_output).sum::<f64>() / node.weight()
}

fn check_classes(criterion: &'static str, target: &Target) -> Result<(), Error> {
    match target {
        Target::Classes(_) => Ok(()),
        Target::Values(_) => Err(Error::needs(criterion, "classes, but the target is numbers")),
    }
}

fn check_values<'a>(criterion: &'static str, target: &'a Target) -> Result<&'a [Vec<f64>], Error> {
    match target {
        Target::Values(outputs) => Ok(outputs),
        Target::Classes(_) => Err(Error::needs(criterion, "numbers, but the target is classes")),
    }
}
