//! A tree laid out for the walk: all of it that does not depend on the rows.

use boscage_data::{Outputs, Schema};
use boscage_tree::{DecisionTree, Leaves, NodeId, Tree};

use super::quadrature::{self, Points};
use crate::leaf_values::LeafValues;
use crate::one_feature::OneFeature;

/// A node, with the branch that leads to it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub(super) id: NodeId,
    /// The first node that is not below this one. Nodes are numbered depth first.
    pub(super) end: u32,
    /// The column that the parent tests.
    pub(super) column: u32,
    /// The last node above whose branch tests the same column, or else the root.
    pub(super) earlier: u32,
    /// The share of the parent's training rows that came here.
    pub(super) share: f64,
    /// The product of the shares of the earlier branches on the same column.
    pub(super) earlier_share: f64,
}

/// What a leaf gives to one place of a prediction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    pub(super) place: u32,
    pub(super) node: u32,
    pub(super) value: f64,
}

pub(super) struct Plan {
    pub(super) nodes: Vec<Node>,
    /// By place, and then by node. Zeros are left out, so that a class costs only its own leaves.
    terms: Vec<Term>,
    pub(super) passes: Vec<Points>,
    pub(super) depth: usize,
}

impl Plan {
    /// The plan of a tree, for the places that are `needed`.
    pub(super) fn new<R: OneFeature, L: Leaves>(
        tree: &DecisionTree<R, L>,
        number: usize,
        schema: &Schema,
        outputs: &Outputs,
        values: &mut LeafValues<'_, R, L>,
        needed: &[bool],
    ) -> Self {
        let (nodes, depth, n_columns) = lay_out(tree, schema);
        // A constant changes no SHAP value, and without it large targets keep more digits.
        let origin = match outputs {
            Outputs::Values(_) => values.mean(number),
            Outputs::Classes(_) => vec![0.0; outputs.width()],
        };
        let (mut terms, mut answer) = (Vec::new(), vec![0.0; outputs.width()]);
        for (Node { id, .. }, node) in nodes.iter().zip(0..).skip(1) {
            let Some(leaf) = id.leaf() else { continue };
            values.add(number, leaf, 1.0, &mut answer);
            for (place, (answer, origin)) in answer.iter_mut().zip(&origin).enumerate() {
                let value = std::mem::take(answer) - origin;
                if value != 0.0 && needed[place] {
                    terms.push(Term { place: place as u32, node, value });
                }
            }
        }
        terms.sort_by_key(|term| term.place);
        Self { nodes, terms, passes: quadrature::passes(quadrature::n_points(n_columns)), depth }
    }

    /// About the most memory that a tree's plan takes. A term is twice the size of a leaf's number.
    pub(super) fn most_bytes<R: OneFeature, L: Leaves>(tree: &DecisionTree<R, L>) -> usize {
        (tree.n_splits() + tree.n_leaves()) * size_of::<Node>()
            + tree.n_leaves() * size_of::<Term>()
            + 2 * tree.leaves().heap_bytes()
    }

    pub(super) fn terms(&self, place: usize) -> &[Term] {
        let start = |place| self.terms.partition_point(|term| (term.place as usize) < place);
        &self.terms[start(place)..start(place + 1)]
    }
}

/// The nodes, the most splits on a path, and the most distinct columns on one.
fn lay_out<R: OneFeature, L: Leaves>(
    tree: &DecisionTree<R, L>,
    schema: &Schema,
) -> (Vec<Node>, usize, usize) {
    let covers = tree.split_covers();
    let weight = |id: NodeId| match id.leaf() {
        Some(leaf) => tree.leaf_cover(leaf).weight,
        None => covers[id.to_bits() as usize].weight,
    };
    let n_nodes = tree.n_splits() + tree.n_leaves();
    let (id, end) = (tree.root(), n_nodes as u32);
    let mut nodes = Vec::with_capacity(n_nodes);
    nodes.push(Node { id, end, column: 0, earlier: 0, share: 1.0, earlier_share: 1.0 });
    // The splits on the way to the current node, each with its children to come.
    let mut path = Vec::from_iter(id.split().map(|split| (0, split, tree.children(split).iter())));
    let mut last_of_column = vec![0; schema.n_columns()];
    let (mut n_columns, mut most_columns, mut depth) = (0, 0, 0);
    while let Some((parent, split, children)) = path.last_mut() {
        let Some(&id) = children.next() else {
            let end = nodes.len() as u32;
            let parent = &mut nodes[*parent];
            parent.end = end;
            last_of_column[parent.column as usize] = parent.earlier;
            path.pop();
            n_columns -= usize::from(parent.earlier == 0 && !path.is_empty());
            continue;
        };
        let (at, column) = (nodes.len(), schema.column_of(tree.rule(*split).feature()));
        let (earlier, whole) = (last_of_column[column], covers[*split].weight);
        nodes.push(Node {
            id,
            end: at as u32 + 1,
            column: column as u32,
            earlier,
            share: if whole > 0.0 { weight(id) / whole } else { 0.0 },
            earlier_share: nodes[earlier as usize].earlier_share * nodes[earlier as usize].share,
        });
        let is_new = usize::from(earlier == 0);
        (most_columns, depth) = (most_columns.max(n_columns + is_new), depth.max(path.len()));
        if let Some(split) = id.split() {
            last_of_column[column] = at as u32;
            n_columns += is_new;
            path.push((at, split, tree.children(split).iter()));
        }
    }
    (nodes, depth, most_columns)
}
