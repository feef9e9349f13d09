//! The nodes of a tree as lists.

use boscage::model::NodeSplit;
use boscage::ndarray::Array2;
use boscage::{Examples, Learner, Runner, Table};

#[test]
fn walking_the_lists_by_hand_gives_the_leaves_paths_and_predictions() {
    let x = Array2::from_shape_fn((1500, 3), |(row, column)| (row * (column + 2) % 37) as f64);
    let y: Vec<f64> = (0..1500).map(|row| f64::from(row).sin()).collect();
    let examples = Examples::regression(x.view(), y).unwrap();
    let model = Learner::forest().n_trees(3).max_leaves(20).fit(&examples).unwrap();
    let leaves = model.apply(examples.table(), &Runner::new()).unwrap();
    let paths = model.decision_paths(examples.table(), &Runner::new()).unwrap();
    let predictions = model.predict(examples.table()).unwrap().values;
    let trees = [0, 1, 2].map(|tree| model.nodes(tree).unwrap());
    assert_eq!(paths.nodes.capacity(), paths.nodes.len());
    assert_eq!(paths.roots, [0, 39, 78, 117]);
    for row in 0..1500 {
        let (mut path, mut sum) = (Vec::new(), 0.0);
        for (tree, nodes) in trees.iter().enumerate() {
            let mut node = 0;
            while let Some(NodeSplit { rule, children }) = nodes.splits[node] {
                path.push(39 * tree + node);
                node = children[usize::from(
                    x[[row, rule.feature()]] > rule.threshold(&nodes.tables).unwrap(),
                )];
            }
            path.push(39 * tree + node);
            sum += nodes.values[[node, 0]];
            assert_eq!(leaves[[row, tree]], node);
            assert_eq!(nodes.predict_given(|at| Some(x[[row, at]])), [nodes.values[[node, 0]]]);
        }
        assert_eq!(paths.nodes[paths.starts[row]..paths.starts[row + 1]], path);
        assert_eq!(predictions[[row, 0]], sum / 3.0);
    }
}

#[test]
fn the_root_predicts_the_mean() {
    let table = Table::from_columns([("x", vec![1.0, 2.0, 3.0, 4.0].into())]).unwrap();
    let examples = Examples::regression(table, vec![1.0, 1.0, 2.0, 8.0]).unwrap();
    let nodes = Learner::tree().fit(&examples).unwrap().nodes(0).unwrap();
    assert!(
        (nodes.values[[0, 0]] - 3.0).abs() + (nodes.predict_given(|_| None)[0] - 3.0).abs() < 1e-12
    );
    assert_eq!(nodes.covers[0].n_rows, 4);
}
