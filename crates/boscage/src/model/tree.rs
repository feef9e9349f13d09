//! One view of the nodes of any tree.

use std::any::Any;
use std::fmt;

use boscage_data::{Block, Row, Schema, with_rows};
use boscage_split::Rule;
use boscage_tree::{
    Cover, DecisionTree, Leaves, NodeId, NodeText, ProbabilityLeaves, PruningStep, Router, Tree,
    TreeText,
};

use crate::examples::Output;

/// One tree of an [`AnyForest`](super::AnyForest). Each method that is not described here is the
/// one of the same name on [`DecisionTree`] or [`Tree`].
#[expect(missing_docs, reason = "they are documented where they are defined")]
pub trait AnyTree: Sync {
    fn width(&self) -> usize;
    fn n_splits(&self) -> usize;
    fn n_leaves(&self) -> usize;
    fn root(&self) -> NodeId;
    fn children(&self, split: usize) -> &[NodeId];
    fn walk(&self) -> Vec<(NodeId, usize)>;
    fn depth(&self) -> usize;
    fn leaf_cover(&self, leaf: usize) -> Cover;
    fn split_covers(&self) -> Vec<Cover>;
    fn pruning_path(&self) -> Vec<PruningStep>;

    /// A split's rule and its tree's tables. [`rule`](Self::rule) gives them their types.
    fn any_rule(&self, split: usize) -> (&dyn Any, &dyn Any);
    /// The features that a split reads.
    fn features(&self, split: usize) -> Vec<usize>;
    /// Appends the numbers that a leaf predicts, each with its place, perhaps without the zeros.
    /// The leaf must not read the row.
    fn leaf_values(&self, leaf: usize, values: &mut Vec<(usize, f64)>);
    /// The leaf of a row, given the value of each feature.
    fn leaf(&self, row: &dyn Fn(usize) -> f64) -> usize;
    /// Sets the leaf of each row of a block.
    fn route(&self, block: &Block<'_>, router: &mut Router, leaves: &mut [u32]);

    /// Its [`TreeText`].
    fn write_text(&self, labels: &TreeLabels<'_>, f: &mut fmt::Formatter<'_>) -> fmt::Result;
    /// The nodes of that text.
    fn node_texts(&self, labels: &TreeLabels<'_>) -> Vec<NodeText>;
}

impl dyn AnyTree + '_ {
    /// A split's rule and its tree's tables, if it is a rule of this type.
    pub fn rule<R: Rule>(&self, split: usize) -> Option<(&R, &R::Tables)> {
        let (rule, tables) = self.any_rule(split);
        rule.downcast_ref().zip(tables.downcast_ref())
    }
}

/// The names in a tree's text, and how deep it goes.
pub struct TreeLabels<'a> {
    pub(super) schema: &'a Schema,
    pub(super) outputs: std::borrow::Cow<'a, [Output]>,
    pub(super) with_missing: &'a [usize],
    pub(super) max_depth: usize,
}

impl TreeLabels<'_> {
    fn text<'t, R: Rule, L: Leaves>(&'t self, tree: &'t DecisionTree<R, L>) -> TreeText<'t, R, L> {
        let name = |text: TreeText<'t, R, L>, output: &'t Output| {
            text.output(&output.name, &output.classes)
        };
        let text = self.outputs.iter().fold(tree.text(self.schema), name);
        text.with_missing(self.with_missing).max_depth(self.max_depth)
    }
}

struct Values<'a>(&'a dyn Fn(usize) -> f64);

impl Row for Values<'_> {
    fn value(&self, feature: usize) -> f64 {
        self.0(feature)
    }
}

impl<R: Rule, L: Leaves + 'static> AnyTree for DecisionTree<R, L> {
    fn width(&self) -> usize {
        Tree::width(self)
    }

    fn n_splits(&self) -> usize {
        Self::n_splits(self)
    }

    fn n_leaves(&self) -> usize {
        Self::n_leaves(self)
    }

    fn root(&self) -> NodeId {
        Tree::root(self)
    }

    fn children(&self, split: usize) -> &[NodeId] {
        Tree::children(self, split)
    }

    fn walk(&self) -> Vec<(NodeId, usize)> {
        Tree::walk(self).collect()
    }

    fn depth(&self) -> usize {
        Tree::depth(self)
    }

    fn leaf_cover(&self, leaf: usize) -> Cover {
        Self::leaf_cover(self, leaf)
    }

    fn split_covers(&self) -> Vec<Cover> {
        Self::split_covers(self)
    }

    fn pruning_path(&self) -> Vec<PruningStep> {
        Self::pruning_path(self)
    }

    fn any_rule(&self, split: usize) -> (&dyn Any, &dyn Any) {
        (self.rule(split), self.tables())
    }

    fn features(&self, split: usize) -> Vec<usize> {
        self.rule(split).features().collect()
    }

    fn leaf_values(&self, leaf: usize, values: &mut Vec<(usize, f64)>) {
        // Of many classes, a leaf has few.
        if let Some(shares) = (self.leaves() as &dyn Any).downcast_ref::<ProbabilityLeaves>() {
            return values.extend(shares.get(leaf));
        }
        let mut dense = vec![0.0; Tree::width(self)];
        self.add_prediction(leaf, &Values(&|_| f64::NAN), 1.0, &mut dense);
        values.extend(dense.into_iter().enumerate());
    }

    fn leaf(&self, row: &dyn Fn(usize) -> f64) -> usize {
        Tree::leaf(self, &Values(row))
    }

    fn route(&self, block: &Block<'_>, router: &mut Router, leaves: &mut [u32]) {
        let all: Vec<u32> = (0..leaves.len() as u32).collect();
        let keep = |(row, leaf): (usize, usize)| leaves[row] = leaf as u32;
        with_rows!(block, rows => router.route(self, rows, &all).for_each(keep));
    }

    fn write_text(&self, labels: &TreeLabels<'_>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&labels.text(self), f)
    }

    fn node_texts(&self, labels: &TreeLabels<'_>) -> Vec<NodeText> {
        labels.text(self).with_colons().nodes().collect()
    }
}
