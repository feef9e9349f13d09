//! Fitting a grown tree's leaves again: on other rows, or after pruning.

use std::ops::Range;

use boscage_data::{Dataset, Row, Rows};
use boscage_sample::Bag;
use boscage_split::{Growth, NodeView, Rule};

use crate::builder::{Slot, TreeBuilder};
use crate::leaves::check_leaves;
use crate::{Cover, DecisionTree, Error, LeafModel, Leaves, NodeId, Tree};

impl<R: Rule + Clone, L: Leaves> DecisionTree<R, L> {
    /// The tree with its leaves fitted to the rows of `bag`, by any leaf model. With rows that played
    /// no part in choosing the splits, this makes an *honest* tree.
    ///
    /// No leaf predicts from nothing:
    /// - a split that sends all its rows down one branch is replaced by that branch;
    /// - where two branches or more have rows, one that has none predicts as its parent's rows do.
    ///
    /// Leaves are numbered afresh, and their covers count the new rows. Gains and impurities stay
    /// those of growth. The new leaves are not held to any monotone constraint.
    pub fn refit<M: LeafModel>(
        self,
        leaf_model: &M,
        data: &Dataset,
        bag: &Bag,
    ) -> Result<DecisionTree<R, M::Leaves>, Error> {
        let node_rows = NodeRows::new(&self, data, bag)?;
        let resolve = |mut node: NodeId| {
            while let Some(split) = node.split() {
                let mut with_rows =
                    self.children(split).iter().filter(|&&child| !node_rows.of(child).is_empty());
                match (with_rows.next(), with_rows.next()) {
                    (Some(&only), None) => node = only,
                    (first, _) => return (node, first.is_some()),
                }
            }
            (node, false)
        };
        let fit = |node: NodeId, view: NodeView<'_>, leaves: &mut M::Leaves| {
            leaf_model.fit(&view, leaves);
            let Some(leaf) = node.leaf().filter(|_| !node_rows.of(node).is_empty()) else {
                return Cover::default();
            };
            Cover { n_rows: view.rows().len(), weight: view.weight(), ..self.leaf_cover(leaf) }
        };
        let (mut builder, leaves) = self.rebuild(leaf_model, &node_rows, resolve, fit)?;
        Ok(builder.finish(self.tables, leaves))
    }

    /// Copies part of the tree. `resolve` gives the node that stands in a node's place, and whether
    /// it stays a split. `fit` appends the leaf of any other, and gives its cover.
    pub(crate) fn rebuild<M: LeafModel>(
        &self,
        leaf_model: &M,
        node_rows: &NodeRows<'_>,
        resolve: impl Fn(NodeId) -> (NodeId, bool),
        fit: impl Fn(NodeId, NodeView<'_>, &mut M::Leaves) -> Cover,
    ) -> Result<(TreeBuilder<R>, M::Leaves), Error> {
        let NodeRows { data, bag, .. } = *node_rows;
        check_leaves(leaf_model, data.target())?;
        let (mut builder, mut leaves) = (TreeBuilder::default(), leaf_model.empty(data.target()));
        let (gains, mut stack) = (self.gains(), vec![(self.root(), Slot::Root, &[][..])]);
        while let Some((node, slot, parent_rows)) = stack.pop() {
            let (node, stays_a_split) = resolve(node);
            let rows =
                Some(node_rows.of(node)).filter(|own| !own.is_empty()).unwrap_or(parent_rows);
            let Some(split) = node.split().filter(|_| stays_a_split) else {
                builder.add_leaf(
                    slot,
                    fit(node, NodeView::new(data, Growth::new(bag), rows), &mut leaves),
                );
                continue;
            };
            let slot_of = builder.add_split(slot, self.rule(split).clone(), gains[split]);
            let children = self.children(split).iter().enumerate().rev();
            stack.extend(children.map(|(branch, &child)| (child, slot_of(branch), rows)));
        }
        Ok((builder, leaves))
    }
}

/// The rows of a bag that reach each node of a tree.
pub(crate) struct NodeRows<'a> {
    data: &'a Dataset,
    bag: &'a Bag,
    /// Leaf by leaf from left to right, so that each node's lie together; rising within a leaf.
    rows: Vec<u32>,
    of_splits: Vec<Range<usize>>,
    of_leaves: Vec<Range<usize>>,
}

impl<'a> NodeRows<'a> {
    pub(crate) fn new<R: Rule, L: Leaves>(
        tree: &DecisionTree<R, L>,
        data: &'a Dataset,
        bag: &'a Bag,
    ) -> Result<Self, Error> {
        Error::check_bag(bag, data)?;
        if !(0..tree.n_splits())
            .all(|split| tree.rule(split).is_sound(data.schema(), tree.tables()))
        {
            return Err(Error::OtherFeatures);
        }
        let in_bag = Vec::from_iter(bag.rows());
        let leaves = tree.leaves_of(&Chosen { data, rows: &in_bag });
        let mut n_rows = vec![0; tree.n_leaves()];
        leaves.iter().for_each(|&leaf| n_rows[leaf as usize] += 1);

        // Each leaf's range starts empty at its place, and grows as its rows are written.
        let (mut of_leaves, mut start) = (vec![0..0; tree.n_leaves()], 0);
        for leaf in tree.walk().filter_map(|(node, _)| node.leaf()) {
            of_leaves[leaf] = start..start;
            start += n_rows[leaf];
        }
        let mut rows = vec![0; in_bag.len()];
        for (row, leaf) in in_bag.into_iter().zip(leaves) {
            let range = &mut of_leaves[leaf as usize];
            rows[range.end] = row;
            range.end += 1;
        }
        let mut found = Self { data, bag, rows, of_splits: vec![0..0; tree.n_splits()], of_leaves };
        for split in (0..tree.n_splits()).rev() {
            let children = tree.children(split);
            let (first, last) =
                (found.range(children[0]), found.range(children[children.len() - 1]));
            found.of_splits[split] = first.start..last.end;
        }
        Ok(found)
    }

    pub(crate) fn of(&self, node: NodeId) -> &[u32] {
        &self.rows[self.range(node)]
    }

    fn range(&self, node: NodeId) -> Range<usize> {
        match node.leaf() {
            Some(leaf) => self.of_leaves[leaf].clone(),
            None => self.of_splits[node.to_bits() as usize].clone(),
        }
    }
}

/// Some rows of a data set.
struct Chosen<'a> {
    data: &'a Dataset,
    rows: &'a [u32],
}

impl Rows for Chosen<'_> {
    fn n_rows(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    fn row(&self, row: usize) -> impl Row {
        self.data.row(self.rows[row] as usize)
    }
}
