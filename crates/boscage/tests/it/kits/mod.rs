//! Every built-in part passes its conformance kit, and the extension points do what they promise.

mod broken;
mod ensembles;
mod refit;
mod sums;

use boscage::data::Dataset;
use boscage::ensemble::ForestParams;
use boscage::sample::{AllRows, Balanced, Bootstrap, ByGroup, Subsample};
use boscage::split::{
    BinarySplitter, Entropy, GainRatio, Gini, MultiwaySplitter, Poisson, SplitOptions, SquaredError,
};
use boscage::testkit::{
    check_criterion, check_ensemble, check_leaf_model, check_sampler, check_splitter, data,
};
use boscage::tree::{ClassShares, MeanValue};
use boscage::{CategorySplits, Counting, Examples, Learner, MaxFeatures, Runner, Size, Thresholds};

#[test]
fn samplers() {
    let data = data::classes(3).with_groups((0..240).map(|row| row / 5).collect()).unwrap();
    check_sampler(&AllRows, &data);
    for size in [Size::Fraction(1.0), Size::Count(1)] {
        check_sampler(&Bootstrap(size), &data);
        check_sampler(&Subsample(size), &data);
        check_sampler(&Balanced(size), &data);
        check_sampler(&ByGroup(size), &data);
    }
}

#[test]
fn criteria() {
    for data in [data::classes(2), data::classes(4), data::weighted(&data::classes(3))] {
        check_criterion(&Gini, &data);
        check_criterion(&Entropy, &data);
        check_criterion(&GainRatio, &data);
    }
    for data in [data::values(), data::weighted(&data::values())] {
        check_criterion(&SquaredError, &data);
        check_criterion(&Poisson, &data);
    }
}

#[test]
fn binary_splitters_and_their_rules() {
    let (classes, values) = (data::classes(3), data::values());
    let forest = SplitOptions::for_forest(MaxFeatures::Count(2));
    for options in [
        SplitOptions::default(),
        SplitOptions { counting: Counting::Intersect, ..forest.clone() },
        SplitOptions { thresholds: Thresholds::Random, ..forest.clone() },
        SplitOptions { categories: CategorySplits::ByTarget, ..forest.clone() },
        forest,
    ] {
        check_splitter(&BinarySplitter::new(&classes, Gini, options.clone()).unwrap());
        check_splitter(&BinarySplitter::new(&values, SquaredError, options).unwrap());
    }
}

#[test]
fn multiway_splitters_and_their_rules() {
    let data = data::classes(3);
    check_splitter(&MultiwaySplitter::new(&data, Entropy, MaxFeatures::All).unwrap());
    check_splitter(&MultiwaySplitter::new(&data, GainRatio, MaxFeatures::All).unwrap());
    check_splitter(&MultiwaySplitter::new(&data, Gini, MaxFeatures::Count(1)).unwrap());
}

#[test]
fn leaf_models() {
    for weigh in [Dataset::clone, data::weighted] {
        check_leaf_model(&ClassShares, &weigh(&data::classes(3)));
        check_leaf_model(&MeanValue, &weigh(&data::values()));
    }
}

#[test]
fn forests_and_their_trees() {
    for (learner, target) in [
        (Learner::forest().min_leaf(3), "few"),
        (Learner::forest(), "smooth"),
        (Learner::id3_forest(), "flag"),
    ] {
        let examples = Examples::from_table(data::table(), target).unwrap();
        let model = learner.n_trees(9).fit(&examples).unwrap();
        crate::forest_of::with_types!(model, forest => check_ensemble(forest, examples.table()));
    }
}

#[test]
fn a_forest_of_single_leaves() {
    let data = data::classes(1);
    let splitter = BinarySplitter::new(&data, Gini, SplitOptions::default()).unwrap();
    let params = ForestParams { n_trees: 3, ..ForestParams::default() };
    let forest = params.fit(&AllRows, &splitter, &ClassShares, &Runner::new()).unwrap();
    check_ensemble(&forest, &data::table());
}
