//! Quinlan's gain ratio.

use boscage_data::Target;

use crate::{Criterion, Entropy, Error, NodeView, Sums};

/// The fall in entropy, divided by the entropy of the children's sizes, so that a split does not
/// win just by having many branches.
///
/// Only the choice of a split uses the ratio. Gains and impurities are those of [`Entropy`].
#[derive(Clone, Copy, Debug, Default)]
pub struct GainRatio;

impl Criterion for GainRatio {
    fn gain(&self, children: &[Sums<'_>]) -> f64 {
        Entropy.gain(children)
    }

    fn score(&self, children: &[Sums<'_>], gain: f64) -> f64 {
        let weight: f64 = children.iter().map(|child| child.weight).sum();
        let bits = |child: &Sums<'_>| child.weight * libm::log2(weight / child.weight);
        gain / children.iter().map(bits).sum::<f64>()
    }

    fn impurity(&self, node: &NodeView<'_>) -> f64 {
        Entropy.impurity(node)
    }

    fn check(&self, target: &Target) -> Result<(), Error> {
        let needs = |_| Error::needs("the gain ratio", "classes, but the target is numbers");
        Entropy.check(target).map_err(needs)
    }
}
