//! The conformance kits: each law of [`Tree`] and [`LeafModel`] as a check, which panics with the
//! law's name.

use std::collections::HashSet;

use boscage_data::{Dataset, DenseRows, Row, Rows};
use boscage_sample::{AllRows, Rng, Sampler};
use boscage_split::{Growth, NodeView};

use crate::{LeafModel, Leaves, NodeId, Router, Tree};

/// Checks every law of [`Tree`] on rows that are made from those of `data`.
pub fn check_tree(tree: &impl Tree, data: &Dataset) {
    gives_each_node_one_parent(tree);
    sends_rows_to_its_children(tree, data);
    adds_the_same_prediction_by_weight(tree, data);
    agrees_with_the_default_methods(tree, data);
}

/// Every node but the root is a child of exactly one split.
pub fn gives_each_node_one_parent(tree: &impl Tree) {
    let (mut seen, mut to_come) = (HashSet::new(), vec![tree.root()]);
    while let Some(node) = to_come.pop() {
        assert!(seen.insert(node), "gives_each_node_one_parent: {node:?} is reached twice");
        to_come.extend(node.split().map_or(&[][..], |split| tree.children(split)));
    }
}

/// `child` is one of the `children` of its split, for any row.
pub fn sends_rows_to_its_children(tree: &impl Tree, data: &Dataset) {
    let rows = probes(data);
    for split in tree.walk().filter_map(|(node, _)| node.split()) {
        for row in &rows {
            let is_child = tree.children(split).contains(&tree.child(split, &row.as_slice()));
            assert!(is_child, "sends_rows_to_its_children: split {split}, row {row:?}");
        }
    }
}

/// `add_prediction` adds `weight` times the same numbers, whatever the sums hold.
pub fn adds_the_same_prediction_by_weight(tree: &impl Tree, data: &Dataset) {
    for row in probes(data) {
        let (row, leaf) = (row.as_slice(), plain_leaf(tree, &row));
        let [mut once, mut added] = [0.0, 3.0].map(|start| vec![start; tree.width()]);
        tree.add_prediction(leaf, &row, 1.0, &mut once);
        tree.add_prediction(leaf, &row, 0.25, &mut added);
        let expected = Vec::from_iter(once.iter().map(|value| 3.0 + 0.25 * value));
        assert_close(&expected, &added, "adds_the_same_prediction_by_weight");
    }
}

/// An overridden method agrees with its default, for one row and for many at once.
pub fn agrees_with_the_default_methods(tree: &impl Tree, data: &Dataset) {
    const LAW: &str = "agrees_with_the_default_methods";
    for row in probes(data) {
        let (row, leaf) = (row.as_slice(), plain_leaf(tree, &row));
        assert_eq!(tree.leaf(&row), leaf, "{LAW}: leaf");
        let mut expected = vec![0.0; tree.width()];
        tree.add_prediction(leaf, &row, 1.0, &mut expected);
        assert_close(&expected, &tree.predict(&row), LAW);
    }
    let (probes, mut router) = (probes(data), Router::default());
    let values = probes.concat();
    let rows = DenseRows::new(&values, probes.len(), data.n_features());
    let (columns, all) =
        (rows.by_column(data.n_features()), Vec::from_iter(0..probes.len() as u32));
    let leaves = Vec::from_iter(probes.iter().map(|row| plain_leaf(tree, row) as u32));
    assert_eq!(tree.leaves_of(&rows), leaves, "{LAW}: leaves_of");
    let mut sums = vec![0.0; probes.len() * tree.width()];
    tree.add_predictions(
        router.route_with(tree, &rows, columns.as_ref(), &all),
        &rows,
        1.0,
        &mut sums,
    );
    let expected = Vec::from_iter(probes.iter().flat_map(|row| tree.predict(&row.as_slice())));
    assert_close(&expected, &sums, LAW);
}

fn plain_leaf(tree: &impl Tree, row: &[f64]) -> usize {
    let step = |node: &NodeId| Some(tree.child(node.split()?, &row));
    let mut path = std::iter::successors(Some(tree.root()), step);
    path.find_map(NodeId::leaf).expect("a path ends in a leaf")
}

/// Checks every law of [`LeafModel`] on leaves of many sizes from `data`, whose target it must accept.
pub fn check_leaf_model(model: &impl LeafModel, data: &Dataset) {
    assert_eq!(model.check(data.target()), Ok(()), "the leaf model refuses the data");
    appends_one_leaf(model, data);
    depends_on_its_rows_alone(model, data);
    predicts_finite_numbers(model, data);
    gives_probabilities_for_classes(model, data);
    describes_leaves_that_read_the_row(model, data);
}

/// `fit` appends exactly one leaf, as wide as the outputs, and changes no earlier one.
pub fn appends_one_leaf(model: &impl LeafModel, data: &Dataset) {
    let nodes = nodes(data);
    let all = fit(model, data, &nodes);
    assert_eq!(all.width(), model.outputs(data.target()).width(), "appends_one_leaf: width");
    for last in 0..nodes.len() {
        let some = fit(model, data, &nodes[..=last]);
        assert!(some.is_sound(last + 1, data.schema()), "appends_one_leaf: leaf {last} is unsound");
        assert_close(
            &predictions(&some, last, data),
            &predictions(&all, last, data),
            "appends_one_leaf",
        );
    }
}

/// A leaf is the same without the leaves before it, and with its rows in another order.
pub fn depends_on_its_rows_alone(model: &impl LeafModel, data: &Dataset) {
    let all = fit(model, data, &nodes(data));
    for (leaf, mut rows) in nodes(data).into_iter().enumerate() {
        Rng::new(0).shuffle(&mut rows);
        let alone = predictions(&fit(model, data, &[rows]), 0, data);
        assert_close(&predictions(&all, leaf, data), &alone, "depends_on_its_rows_alone");
    }
}

/// A prediction is finite for any row whose values are finite or missing.
pub fn predicts_finite_numbers(model: &impl LeafModel, data: &Dataset) {
    for rows in nodes(data) {
        let n_rows = rows.len();
        let is_finite =
            predictions(&fit(model, data, &[rows]), 0, data).iter().all(|x| x.is_finite());
        assert!(is_finite, "predicts_finite_numbers: a leaf of {n_rows} rows does not");
    }
}

/// Where the outputs are classes, each output's probabilities are not negative and add up to 1.
pub fn gives_probabilities_for_classes(model: &impl LeafModel, data: &Dataset) {
    let outputs = model.outputs(data.target());
    for rows in nodes(data) {
        for prediction in predictions(&fit(model, data, &[rows]), 0, data).chunks(outputs.width()) {
            for probabilities in outputs.class_ranges().map(|classes| &prediction[classes]) {
                let total: f64 = probabilities.iter().sum();
                let is_sound =
                    probabilities.iter().all(|&p| p >= 0.0) && (total - 1.0).abs() < 1e-6;
                assert!(
                    is_sound,
                    "gives_probabilities_for_classes: a leaf gives {probabilities:?}"
                );
            }
        }
    }
}

/// Leaves that do not describe themselves predict the same for every row.
pub fn describes_leaves_that_read_the_row(model: &impl LeafModel, data: &Dataset) {
    for rows in nodes(data) {
        let leaves = fit(model, data, &[rows]);
        let predictions = predictions(&leaves, 0, data);
        let is_constant = predictions
            .chunks(leaves.width())
            .all(|prediction| predictions.starts_with(prediction));
        let is_described = leaves.describe(0, data.schema()).is_some();
        assert!(is_constant || is_described, "describes_leaves_that_read_the_row");
    }
}

/// The rows of some nodes, from one row to all.
fn nodes(data: &Dataset) -> Vec<Vec<u32>> {
    let mut rows = Vec::from_iter(AllRows.draw(data, 0, &mut Rng::new(0)).rows());
    let mut rng = Rng::new(1);
    [1, 2, 3, 7, 30, usize::MAX, 1].map(|size| rng.choose(&mut rows, size).to_vec()).into()
}

fn fit<M: LeafModel>(model: &M, data: &Dataset, nodes: &[Vec<u32>]) -> M::Leaves {
    let bag = AllRows.draw(data, 0, &mut Rng::new(0));
    let mut leaves = model.empty(data.target());
    for rows in nodes {
        model.fit(&NodeView::new(data, Growth::new(&bag), rows), &mut leaves);
    }
    leaves.shrink_to_fit();
    leaves
}

/// What one leaf predicts for each probe, end to end.
fn predictions(leaves: &impl Leaves, leaf: usize, data: &Dataset) -> Vec<f64> {
    let prediction = |row: Vec<f64>| {
        let mut sums = vec![0.0; leaves.width()];
        leaves.add_prediction(leaf, &row.as_slice(), 1.0, &mut sums);
        sums
    };
    probes(data).into_iter().flat_map(prediction).collect()
}

/// Some rows of the data, some with one value missing, and one with none present.
fn probes(data: &Dataset) -> Vec<Vec<f64>> {
    let n_features = data.n_features();
    let mut probes = vec![vec![f64::NAN; n_features]];
    for (row, gap) in (0..data.n_rows()).step_by(data.n_rows().div_ceil(64)).zip(0..) {
        let is_kept = |feature| feature != gap % (2 * n_features);
        let value =
            |feature| if is_kept(feature) { data.row(row).value(feature) } else { f64::NAN };
        probes.push((0..n_features).map(value).collect());
    }
    probes
}

fn assert_close(expected: &[f64], found: &[f64], law: &str) {
    assert_eq!(expected.len(), found.len(), "{law}: width");
    for (a, b) in expected.iter().zip(found) {
        let is_close = a.total_cmp(b).is_eq() || (a - b).abs() <= 1e-9 * a.abs().max(1.0);
        assert!(is_close, "{law}: expected {a}, found {b}");
    }
}
