//! The splits of a tree, as prediction reads them.

use boscage_data::{Row, Rows};
use boscage_split::Rule;

use crate::NodeId;

/// All that prediction reads of a split. With the built-in rule, four fit a cache line.
#[derive(Clone, Debug, PartialEq)]
#[repr(C)]
pub struct SplitNode<R> {
    /// The rule.
    pub rule: R,
    /// The children of a rule with two branches. With more, the bits of the first say where the
    /// children start in the tree's links.
    pub children: [NodeId; 2],
}

/// The splits of one tree.
pub(crate) struct Splits<'a, R: Rule> {
    /// Each split.
    pub(crate) nodes: &'a [SplitNode<R>],
    /// The children of splits that have more than two.
    pub(crate) links: &'a [NodeId],
    /// What the rules share.
    pub(crate) tables: &'a R::Tables,
}

impl<'a, R: Rule> Splits<'a, R> {
    /// The children of a split, in the order of its branches.
    #[inline(always)]
    pub(crate) fn children(&self, split: usize) -> &'a [NodeId] {
        let SplitNode { rule, children } = &self.nodes[split];
        match rule.n_branches() {
            2 => children,
            n_branches => &self.links[children[0].to_bits() as usize..][..n_branches],
        }
    }

    /// The child of a split that a row goes to.
    #[inline(always)]
    pub(crate) fn child(&self, split: usize, row: &impl Row) -> NodeId {
        self.children(split)[self.nodes[split].rule.branch(row, self.tables)]
    }

    /// [`Tree::step`](crate::Tree::step), a row at a time.
    pub(crate) fn step_singly(&self, rows: &impl Rows, chosen: &[u32], nodes: &mut [u32]) {
        for (&row, node) in chosen.iter().zip(nodes) {
            *node = self.child(*node as usize, &rows.row(row as usize)).to_bits();
        }
    }
}
