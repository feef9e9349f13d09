//! What every tree can do.

use boscage_cpu::simd::Level;
use boscage_data::{ByColumn, Row, Rows};

use crate::{NodeId, Router};

/// Takes a row to a leaf, and a leaf to a prediction. A [`Router`] does the first
/// for many rows at once.
///
/// # Laws
/// - Every node but the root is a child of exactly one split.
/// - `child` is one of the `children` of its split, for any row.
/// - `add_prediction` adds `weight` times the same `width` numbers, whatever `sums` holds.
/// - An overridden method agrees with its default.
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

    /// Takes many rows one step each: `nodes[i]` is the split that row `chosen[i]` is at, and becomes
    /// the [bits](NodeId::to_bits) of its child.
    fn step(&self, rows: &impl Rows, chosen: &[u32], nodes: &mut [u32]) {
        self.step_at(boscage_cpu::simd::level(), rows, chosen, nodes);
    }

    /// As [`step`](Self::step), at a given SIMD level. This is the one to override.
    fn step_at(&self, _level: Level, rows: &impl Rows, chosen: &[u32], nodes: &mut [u32]) {
        for (&row, node) in chosen.iter().zip(nodes) {
            *node = self.child(*node as usize, &rows.row(row as usize)).to_bits();
        }
    }

    /// Takes the rows of `columns`, whose `nodes` are all the root, as far along their paths as is
    /// quicker by column than by [`step`](Self::step). By default, nowhere.
    fn traverse_columns(&self, _level: Level, _columns: &ByColumn, _nodes: &mut [u32]) {}

    /// [`add_prediction`](Self::add_prediction) for each row that has `arrived` at a leaf. `sums`
    /// has a prediction for each of the `rows`.
    fn add_predictions(
        &self,
        arrived: impl ExactSizeIterator<Item = (usize, usize)>,
        rows: &impl Rows,
        weight: f64,
        sums: &mut [f64],
    ) {
        add_each(arrived, self.width(), sums, |row, leaf, sums| {
            self.add_prediction(leaf, &rows.row(row), weight, sums);
        });
    }

    /// About how many bytes `step` reads from, which sets how many rows are best taken at once.
    fn n_bytes(&self) -> usize {
        0
    }

    /// A hint that this many rows are about to be taken through the tree.
    fn expect_rows(&self, _n_rows: usize) {}

    /// The nodes that a row passes through, from the root to its leaf.
    fn path(&self, row: &impl Row) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(self.root()), |node| Some(self.child(node.split()?, row)))
    }

    /// The leaf that a row ends in.
    fn leaf(&self, row: &impl Row) -> usize {
        self.path(row).last().and_then(NodeId::leaf).expect("a path ends in a leaf")
    }

    /// The leaf that each of many rows ends in.
    fn leaves_of(&self, rows: &impl Rows) -> Vec<u32>
    where
        Self: Sized,
    {
        let all = Vec::from_iter(0..rows.n_rows() as u32);
        let mut leaves = vec![0; all.len()];
        Router::default().route(self, rows, &all).for_each(|(row, leaf)| leaves[row] = leaf as u32);
        leaves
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

/// Calls `add` with each row that has `arrived`, its leaf and its own part of `sums`.
#[inline(always)]
pub(crate) fn add_each(
    arrived: impl Iterator<Item = (usize, usize)>,
    width: usize,
    sums: &mut [f64],
    mut add: impl FnMut(usize, usize, &mut [f64]),
) {
    for (row, leaf) in arrived {
        add(row, leaf, &mut sums[row * width..row * width + width]);
    }
}
