//! Trees whose leaves are fitted again, and trees that are given part by part.

use boscage::data::{Dataset, Rows, Target};
use boscage::sample::{Bag, Rng};
use boscage::split::{
    BinaryRule, BinarySplitter, Entropy, MultiwaySplitter, RuleTables, SplitOptions, SquaredError,
};
use boscage::testkit::{check_tree, data};
use boscage::tree::{
    ClassShares, Cover, DecisionTree, Error, Grower, LeafModel, MeanValue, NodeId,
    RegressionLeaves, SplitNode, TreeLimits,
};
use boscage::{MaxFeatures, Runner, Splitter, Table, Tree};

/// Every row is predicted the mean of the new rows that go furthest along its path, unless all
/// of those then go one other way, in which case it is predicted as it would be there.
fn assert_refits<S: Splitter<Rule: Clone>>(splitter: &S, leaf_model: &impl LeafModel) {
    let data = data::values();
    let targets = data.target().as_values().unwrap();
    let counts = Vec::from_iter((0..240).map(|row| 1 + row % 3));
    let [first, second] = Bag::new(counts).split(0.7, None, &mut Rng::new(0));
    let mut grower = Grower::new(splitter, leaf_model, &TreeLimits::default()).unwrap();
    let mut visited = vec![None; 240];
    let visit =
        |leaf, rows: &[u32]| rows.iter().for_each(|&row| visited[row as usize] = Some(leaf));
    let tree = grower.grow_visiting(&first, Rng::new(1), &Runner::new(), visit).unwrap();
    for (row, leaf) in tree.leaves_of(&data).into_iter().enumerate() {
        assert_eq!(visited[row], (first.counts()[row] > 0).then_some(leaf as usize));
    }

    let expected = |row: usize| {
        let (mut node, mut rows) =
            (tree.root(), Vec::from_iter(second.rows().map(|it| it as usize)));
        while let Some(split) = node.split() {
            let child_of = |row: usize| tree.child(split, &data.row(row));
            let is_undivided = rows.iter().all(|&other| child_of(other) == child_of(rows[0]));
            node = child_of(if is_undivided { rows[0] } else { row });
            if rows.iter().all(|&other| child_of(other) != node) {
                break;
            }
            rows.retain(|&other| child_of(other) == node);
        }
        let sum = |term: &dyn Fn(usize) -> f64| {
            rows.iter().map(|&it| second.weight(it) * term(it)).sum::<f64>()
        };
        sum(&|row| targets[row]) / sum(&|_| 1.0)
    };
    let (expected, n_leaves) = (Vec::from_iter((0..240).map(expected)), tree.n_leaves());
    let refitted = tree.refit(&MeanValue, &data, &second).unwrap();
    for (row, expected) in expected.into_iter().enumerate() {
        assert!((refitted.predict(&data.row(row))[0] - expected).abs() < 1e-9, "row {row}");
    }
    assert!(refitted.n_leaves() < n_leaves && refitted.is_sound(data.schema()));
    let covers = refitted.split_covers();
    assert!(covers[0].n_rows == second.rows().count() && covers.iter().all(|it| it.weight > 0.0));
    check_tree(&refitted, &data);
}

#[test]
fn a_binary_tree_is_refitted_on_other_rows() {
    let data = data::values();
    assert_refits(
        &BinarySplitter::new(&data, SquaredError, SplitOptions::default()).unwrap(),
        &MeanValue,
    );
}

#[test]
fn a_multiway_tree_is_refitted_to_another_target() {
    let data = data::classes(4);
    assert_refits(
        &MultiwaySplitter::new(&data, Entropy, MaxFeatures::Count(2)).unwrap(),
        &ClassShares,
    );
}

#[test]
fn refitting_needs_rows_and_the_trees_features() {
    let data = data::values();
    let splitter = BinarySplitter::new(&data, SquaredError, SplitOptions::default()).unwrap();
    let tree = DecisionTree::fit(&splitter, &MeanValue, &TreeLimits::default(), 0).unwrap();
    let error =
        |data, count| tree.clone().refit(&MeanValue, data, &Bag::new(vec![count; 240])).err();
    let bare = Dataset::new(&Table::without_columns(240), Target::values([0.0; 240])).unwrap();
    assert_eq!([error(&data, 0), error(&bare, 1)], [Some(Error::Bag), Some(Error::OtherFeatures)]);
}

#[test]
fn parts_make_a_tree_only_if_they_fit_together() {
    let data = data::values();
    let make = |children: [NodeId; 2], n_covers: usize| {
        let (mut tables, mut leaves) = (RuleTables::default(), RegressionLeaves::new(1));
        let rule = BinaryRule::between(0, [1.0, 2.0], false, &mut tables);
        [10.0, 20.0].into_iter().for_each(|value| leaves.push(value));
        let covers = vec![Cover { n_rows: 3, weight: 1.5, impurity: 0.0 }; n_covers];
        let splits = vec![SplitNode { rule, children }];
        DecisionTree::from_parts(data.schema(), splits, tables, leaves, &[4.0], &covers)
    };
    let leaves = [0, 1].map(NodeId::of_leaf);
    let tree = make(leaves, 2).unwrap();
    assert_eq!((tree.predict(&[1.6].as_slice()), tree.split_covers()[0].weight), (vec![20.0], 3.0));
    assert_eq!(make(leaves, 1), Err(Error::Parts));
    assert_eq!(make([NodeId::of_split(0), leaves[1]], 2), Err(Error::Parts));
}
