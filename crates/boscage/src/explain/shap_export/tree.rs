//! One tree as shap's arrays.

use std::ops::Range;

use ndarray::Array2;

use super::thresholds::Thresholds;
use super::unavailable;
use crate::error::Error;
use crate::model::{Model, NodeSplit, Nodes};

/// shap's interventional method numbers a tree's nodes in 16 bits, unchecked.
const MOST_NODES: usize = i16::MAX as usize;

/// A tree in shap's dictionary format, with an entry for each node in each list. A leaf has -1 for
/// its children and its feature.
#[derive(Clone, Debug, Default)]
pub struct ShapTree {
    /// Where a value goes that is at most the threshold.
    pub children_left: Vec<i32>,
    /// Where a higher one goes.
    pub children_right: Vec<i32>,
    /// Where a missing one goes.
    pub children_default: Vec<i32>,
    /// The column that is tested.
    pub features: Vec<i32>,
    /// The highest value that goes left.
    pub thresholds: Vec<f64>,
    /// What a leaf adds to each output. shap fills in those of the splits.
    pub values: Array2<f64>,
    /// The weight of the training rows.
    pub node_sample_weight: Vec<f64>,
}

/// Trees that add up to one of the model's. SHAP values are linear in the leaves, so a tree that is
/// too large is shared out among several, each with zeros for the branches of the others.
pub(super) fn export(
    model: &Model,
    number: usize,
    thresholds: &Thresholds,
) -> Result<Vec<ShapTree>, Error> {
    let (nodes, forest) = (model.nodes(number)?, model.forest());
    let (n_nodes, deviations) = (nodes.splits.len(), forest.leaf_deviations(number));
    let leaves = Vec::from_iter(forest.tree(number).walk().into_iter().map(|(id, _)| id.leaf()));
    let ends = subtree_ends(&nodes);
    let part = |own: Range<usize>| {
        // The nodes of the whole tree that this part has, in its order.
        let (mut kept, mut tree) = (vec![0], ShapTree::default());
        let is_needed = |node: usize| node < own.end && own.start < ends[node];
        while let Some(&node) = kept.get(tree.features.len()) {
            let (mut children, mut feature, mut threshold) = ([-1; 3], -1, 0.0);
            if let Some(split) = nodes.splits[node].filter(|_| is_needed(node)) {
                let (exact, ordered, missing) = as_threshold(split, &nodes);
                threshold = thresholds.place(model, split.rule.feature(), exact)?;
                feature = split.rule.feature() as i32;
                children = [0, 1, missing].map(|branch| (kept.len() + branch) as i32);
                kept.extend(ordered);
            }
            tree.children_left.push(children[0]);
            tree.children_right.push(children[1]);
            tree.children_default.push(children[2]);
            tree.features.push(feature);
            tree.thresholds.push(threshold);
            tree.node_sample_weight.push(nodes.covers[node].weight);
        }
        if kept.len() > MOST_NODES {
            return Err(unavailable(
                "a tree is too deep. Use `explain`, or limit the depth".into(),
            ));
        }
        tree.values = Array2::from_shape_fn((kept.len(), deviations.ncols()), |(at, place)| {
            let leaf = leaves[kept[at]].filter(|_| is_needed(kept[at]));
            leaf.map_or(0.0, |leaf| deviations[[leaf, place]])
        });
        Ok(tree)
    };
    // The other half is left for the paths that lead to a part.
    let step = if n_nodes <= MOST_NODES { n_nodes } else { MOST_NODES / 2 };
    (0..n_nodes).step_by(step).map(|start| part(start..start + step)).collect()
}

/// For each node, the first after it that is not below it.
fn subtree_ends(nodes: &Nodes) -> Vec<usize> {
    let mut ends = vec![0; nodes.splits.len()];
    for (node, split) in nodes.splits.iter().enumerate().rev() {
        ends[node] = split.map_or(node + 1, |split| ends[split.children[1]]);
    }
    ends
}

/// A split's threshold, its children for low and for high values, and which takes missing ones.
fn as_threshold(split: NodeSplit, nodes: &Nodes) -> (f64, [usize; 2], usize) {
    let NodeSplit { rule, children: [left, right] } = split;
    let missing = usize::from(rule.missing_right());
    if let Some(threshold) = rule.threshold(&nodes.tables) {
        return (threshold, [left, right], missing);
    }
    // A boolean may be split as a category is.
    let [no, yes] = [0.0, 1.0].map(|value| rule.goes_right(value, &nodes.tables));
    let threshold = if no == yes { f64::INFINITY } else { 0.5 };
    if no { (threshold, [right, left], 1 - missing) } else { (threshold, [left, right], missing) }
}
