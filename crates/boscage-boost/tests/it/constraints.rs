//! Limits on the shape of trees.

use std::collections::BTreeSet;

use boscage_boost::{
    BinnedData, BoostParams, BoostedForest, Interactions, Objective, QuantileLoss, SquaredLoss,
};
use boscage_cpu::Runner;
use boscage_data::Target;
use boscage_ensemble::Ensemble;
use boscage_sample::Rng;
use boscage_split::Monotone::{Falling, Free, Rising};
use boscage_tree::Tree;

use crate::{fit, mixed, rounds};

#[test]
fn a_monotone_feature_never_moves_the_margin_the_other_way() {
    let (table, signal) = mixed(3000, 0);
    let mut rng = Rng::new(0);
    // In the first two columns, the signal rises a little and then falls far.
    for (objective, order, sign) in
        [(&SquaredLoss as &dyn Objective, Falling, -1.0), (&QuantileLoss(0.3), Rising, 1.0)]
    {
        let target = Target::values(Vec::from_iter(signal.iter().map(|value| -sign * value)));
        let params = BoostParams { monotone: [&[order; 2][..], &[Free; 7]].concat(), ..rounds(30) };
        let model = fit(&params, &table, &target, objective);
        for feature in [0, 1].repeat(20) {
            let mut row = [200, 90, 2, 3, 4, 3, 7, 100, 200].map(|n| rng.below(n) as f64);
            let curve = Vec::from_iter((0..200).map(|value| {
                row[feature] = value.into();
                sign * model.predict_row(&row.as_slice())[0]
            }));
            assert!(curve.is_sorted() && curve[0] < curve[199], "{curve:?}");
        }
    }
}

/// The features on each path from a root to a leaf.
fn paths(model: &BoostedForest) -> BTreeSet<BTreeSet<usize>> {
    let mut paths = BTreeSet::new();
    for tree in model.members() {
        let mut path = Vec::new();
        for (node, depth) in tree.walk() {
            path.truncate(depth);
            match node.split() {
                Some(split) => path.push(tree.rule(split).feature()),
                None => _ = paths.insert(path.iter().copied().collect()),
            }
        }
    }
    paths
}

#[test]
fn only_features_that_may_interact_share_a_path() {
    let (table, signal) = mixed(3000, 1);
    let target = Target::values(signal);
    let paths = |interactions| {
        paths(&fit(&BoostParams { interactions, ..rounds(40) }, &table, &target, &SquaredLoss))
    };
    for most in [1, 2] {
        assert_eq!(paths(Interactions::AtMost(most)).iter().map(BTreeSet::len).max(), Some(most));
    }
    let found = paths(Interactions::Within(vec![vec![1, 0], vec![1, 2, 6]]));
    let allowed = [&[0, 1][..], &[1, 2, 6], &[3, 4, 5, 7, 8]]
        .map(|it| BTreeSet::from_iter(it.iter().copied()));
    assert!(found.iter().all(|path| allowed.iter().any(|list| path.is_subset(list))), "{found:?}");
    assert!(
        allowed.iter().all(|list| found.iter().any(|path| path.len() > 1 && path.is_subset(list)))
    );
}

#[test]
fn trees_keep_to_their_depth_and_their_least_rows() {
    let (table, signal) = mixed(3000, 2);
    let params = BoostParams { max_leaves: None, max_depth: Some(9), min_leaf: 13, ..rounds(3) };
    for tree in fit(&params, &table, &Target::values(signal), &SquaredLoss).members() {
        assert_eq!(tree.depth(), 9);
        assert_eq!((0..tree.n_leaves()).map(|leaf| tree.leaf_cover(leaf).n_rows).min(), Some(13));
    }
}

#[test]
fn a_bad_setting_is_named() {
    let (table, signal) = mixed(50, 3);
    let target = Target::values(signal);
    let data = BinnedData::new(&table, &target).unwrap();
    for (params, message) in [
        (rounds(0), "n_rounds is 0"),
        (BoostParams { learning_rate: f64::NAN, ..rounds(1) }, "learning_rate is NaN"),
        (BoostParams { l2: -1.0, ..rounds(1) }, "l2 is -1"),
        (BoostParams { monotone: vec![Rising], ..rounds(1) }, "9, one for each column"),
        (BoostParams { monotone: vec![Rising; 9], ..rounds(1) }, "is categorical"),
        (BoostParams { interactions: Interactions::Within(vec![vec![9]]), ..rounds(1) }, "below 9"),
        (BoostParams { learning_rate: 1e30, ..rounds(9) }, "lower the learning rate"),
    ] {
        let error = params.fit(&data, &SquaredLoss, &Runner::new()).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
