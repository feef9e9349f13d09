//! What every tree can do.

use boscage_data::Row;
use serde::{Deserialize, Serialize};

/// A node of a tree. Splits and leaves are numbered separately, each from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NodeId(pub(crate) u32);

impl NodeId {
    /// Set in the id of a leaf, so that a row is known to have arrived without reading the node.
    pub(crate) const LEAF: u32 = 1 << 31;

    /// The id of split number `split`.
    #[inline]
    pub fn of_split(split: usize) -> Self {
        Self(split as u32)
    }

    /// The id of leaf number `leaf`.
    #[inline]
    pub fn of_leaf(leaf: usize) -> Self {
        Self(leaf as u32 | Self::LEAF)
    }

    /// The node's number among the splits, if it is one.
    #[inline]
    pub fn split(self) -> Option<usize> {
        (self.0 < Self::LEAF).then_some(self.0 as usize)
    }

    /// The node's number among the leaves, if it is one.
    #[inline]
    pub fn leaf(self) -> Option<usize> {
        self.0.checked_sub(Self::LEAF).map(|leaf| leaf as usize)
    }
}

/// Takes a row to a leaf, and a leaf to a prediction. A [`Router`](crate::Router) does the first
/// for many rows at once.
///
/// # Laws
/// - Every node but the root is a child of exactly one split.
/// - `child` is one of the `children` of its split, for any row.
/// - `add_prediction` adds `weight` times the same `width` numbers, whatever `sums` holds.
/// - An overridden `leaf` or `predict` agrees with its default.
pub trait Tree: Send + Sync {
    /// The length of a prediction.
    fn width(&self) -> usize;

    /// The first node.
    fn root(&self) -> NodeId;

    /// The children of a split, in the order of its branches.
    fn children(&self, split: usize) -> &[NodeId];

    /// The child of a split that a row goes to.
    fn child(&self, split: usize, row: &impl Row) -> NodeId;

    /// Adds `weight` times what a leaf predicts for a row to `sums`.
    fn add_prediction(&self, leaf: usize, row: &impl Row, weight: f64, sums: &mut [f64]);

    /// The nodes that a row passes through, from the root to its leaf.
    fn path(&self, row: &impl Row) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(self.root()), |node| Some(self.child(node.split()?, row)))
    }

    /// The leaf that a row ends in.
    fn leaf(&self, row: &impl Row) -> usize {
        self.path(row).last().and_then(NodeId::leaf).expect("a path ends in a leaf")
    }

    /// The prediction for a row.
    fn predict(&self, row: &impl Row) -> Vec<f64> {
        let mut prediction = vec![0.0; self.width()];
        self.add_prediction(self.leaf(row), row, 1.0, &mut prediction);
        prediction
    }

    /// Every node with its depth, depth first: each split, then its children in order.
    fn walk(&self) -> impl Iterator<Item = (NodeId, usize)> {
        let mut stack = vec![(self.root(), 0)];
        std::iter::from_fn(move || {
            let (node, depth) = stack.pop()?;
            let children = node.split().map_or(&[][..], |split| self.children(split));
            stack.extend(children.iter().rev().map(|&child| (child, depth + 1)));
            Some((node, depth))
        })
    }

    /// The number of splits on the longest path.
    fn depth(&self) -> usize {
        self.walk().map(|(_, depth)| depth).max().unwrap_or(0)
    }
}
