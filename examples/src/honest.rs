//! An honest forest (Wager and Athey, 2018), by way of a tree function: half of each tree's rows
//! choose its splits, and the other half fill its leaves.

use boscage::Runner;
use boscage::data::Dataset;
use boscage::ensemble::{Error, Forest, ForestParams};
use boscage::sample::{Bag, Rng, Size, Subsample};
use boscage::split::{BinaryRule, BinarySplitter, MaxFeatures, SplitOptions, SquaredError};
use boscage::tree::{
    self, DecisionTree, Grower, LeafModel, MeanValue, RegressionLeaves, TreeLimits,
};

/// Each tree draws half of the rows. Pass it again to predict out of bag.
pub const SAMPLER: Subsample = Subsample(Size::Fraction(0.5));

/// An honest regression forest.
pub fn honest_forest(
    data: &Dataset,
    runner: &Runner,
) -> Result<Forest<BinaryRule, RegressionLeaves>, Error> {
    let options = SplitOptions::for_forest(MaxFeatures::All);
    let splitter = BinarySplitter::new(data, SquaredError, options)?;
    ForestParams::default().fit_with(&SAMPLER, data, data.target().outputs(), runner, |bag, rng| {
        honest_tree(&splitter, &MeanValue, bag, rng, runner)
    })
}

/// One honest tree of any splitter and leaf model, grown once.
pub fn honest_tree<S: boscage::Splitter<Rule: Clone>, M: LeafModel>(
    splitter: &S,
    leaf_model: &M,
    bag: &Bag,
    mut rng: Rng,
    runner: &Runner,
) -> Result<DecisionTree<S::Rule, M::Leaves>, tree::Error> {
    let data = splitter.data();
    let [for_splits, for_leaves] = bag.split(0.5, data.groups(), &mut rng);
    let limits = TreeLimits { min_leaf: 5, ..TreeLimits::default() };
    let tree = Grower::new(splitter, leaf_model, &limits)?.grow(&for_splits, rng, runner)?;
    tree.refit(leaf_model, data, &for_leaves)
}

#[cfg(test)]
mod tests {
    use boscage::Ensemble;
    use boscage::data::Target;
    use boscage::testkit::{check_ensemble, check_tree_function, data};

    use super::*;
    use crate::toy::points;

    #[test]
    fn it_keeps_the_laws() {
        let (data, runner) = (data::values(), Runner::new());
        check_ensemble(&honest_forest(&data, &runner).unwrap(), &data::table());
        let grow = |data: &Dataset, bag: &Bag, rng| {
            let splitter = BinarySplitter::new(data, SquaredError, SplitOptions::default());
            honest_tree(&splitter.unwrap(), &MeanValue, bag, rng, &runner).unwrap()
        };
        check_tree_function(grow, &SAMPLER, &data);
    }

    #[test]
    fn it_learns_a_step_and_not_the_noise_on_it() {
        let ((table, data), runner) = (points(2000, 0, |x, _| x > 0.5), Runner::new());
        let (steps, mut rng) = (&data.target().as_labels().unwrap().classes, Rng::new(1));
        // Uniform noise with a standard deviation of 1.
        let noisy =
            steps.iter().map(|&step| 3.0 * f64::from(step) + (rng.unit() - 0.5) * 12f64.sqrt());
        let noisy = Vec::from_iter(noisy);
        let data = data.with_target(Target::values(noisy.clone())).unwrap();
        let forest = honest_forest(&data, &runner).unwrap();
        let rmse = |predicted: boscage::ndarray::Array2<f64>| {
            (predicted.iter().zip(&noisy).map(|(p, y)| (p - y).powi(2)).sum::<f64>() / 2000.0)
                .sqrt()
        };
        let out_of_bag = rmse(forest.out_of_bag(&SAMPLER, &data, &runner).unwrap());
        let seen = rmse(forest.predict(&table, &runner).unwrap());
        assert!((0.97..1.07).contains(&out_of_bag) && seen > 0.9, "{out_of_bag} and {seen}");
    }
}
