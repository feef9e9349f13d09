//! Honest trees: half of a tree's rows choose its splits, and the other half fill its leaves.

use boscage::data::Dataset;
use boscage::ensemble::{Error, Forest, ForestParams};
use boscage::sample::{AllRows, Bag, Rng};
use boscage::split::{BinaryRule, BinarySplitter};
use boscage::tree::{Grower, LeafModel, RegressionLeaves};
use boscage::{Runner, Sampler, Splitter};

pub(crate) type Trees = Forest<BinaryRule, RegressionLeaves>;

/// Draws half of the rows, or of the groups, and the same half for trees 0 and 1, 2 and 3, and so on.
/// How pairs differ from each other, beyond how their trees do, gives an estimate's variance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HalfSamples {
    pub(crate) seed: u64,
}

impl Sampler for HalfSamples {
    fn draw(&self, data: &Dataset, tree: usize, rng: &mut Rng) -> Bag {
        let mut of_pair = Rng::new(!self.seed).child(tree as u64 / 2);
        let [half, _] = AllRows.draw(data, tree, rng).split(0.5, data.groups(), &mut of_pair);
        half
    }

    fn out_of_bag_chances(&self, data: &Dataset) -> Vec<f64> {
        vec![0.5; data.n_rows()]
    }
}

pub(crate) fn honest_forest(
    params: &ForestParams,
    splitter: &BinarySplitter<'_>,
    leaf_model: &impl LeafModel<Leaves = RegressionLeaves>,
    runner: &Runner,
) -> Result<Trees, Error> {
    let (data, sampler) = (splitter.data(), HalfSamples { seed: params.seed });
    params.fit_with(&sampler, data, leaf_model.outputs(data.target()), runner, |bag, mut rng| {
        let [for_splits, for_leaves] = bag.split(0.5, data.groups(), &mut rng);
        let tree =
            Grower::new(splitter, leaf_model, &params.limits)?.grow(&for_splits, rng, runner)?;
        tree.refit(leaf_model, data, &for_leaves)
    })
}

#[test]
fn half_samples_keep_the_laws() {
    use boscage::testkit::{check_sampler, data};
    check_sampler(&HalfSamples { seed: 1 }, &data::values());
}
