//! A split as a tree stores it.

use boscage_data::{Row, Rows};
use serde::{Deserialize, Serialize};

use crate::Rule;

/// A node of a tree. Splits and leaves are numbered separately, each from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(transparent)]
pub struct NodeId(u32);

impl NodeId {
    /// Set in the id of a leaf, so that a row is known to have arrived without reading the node.
    const LEAF: u32 = 1 << 31;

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

    /// The id as one word: a split's number, or a leaf's with the top bit set.
    #[inline]
    pub fn to_bits(self) -> u32 {
        self.0
    }

    /// The id that gives these bits.
    #[inline]
    pub fn from_bits(bits: u32) -> Self {
        Self(bits)
    }
}

/// All that prediction reads of a split. With the built-in rule, four fit a cache line.
#[derive(Clone, Debug, PartialEq)]
#[repr(C)]
pub struct Fork<R> {
    /// The rule.
    pub rule: R,
    /// The children of a rule with two branches. With more, the bits of the first say where the
    /// children start in the tree's links.
    pub children: [NodeId; 2],
}

/// The splits of one tree.
pub struct Forks<'a, R: Rule> {
    /// Each split.
    pub forks: &'a [Fork<R>],
    /// The children of splits that have more than two.
    pub links: &'a [NodeId],
    /// What the rules share.
    pub tables: &'a R::Tables,
}

impl<'a, R: Rule> Forks<'a, R> {
    /// The children of a split, in the order of its branches.
    #[inline(always)]
    pub fn children(&self, split: usize) -> &'a [NodeId] {
        let Fork { rule, children } = &self.forks[split];
        match rule.n_branches() {
            2 => children,
            n_branches => &self.links[children[0].0 as usize..][..n_branches],
        }
    }

    /// The child of a split that a row goes to.
    #[inline(always)]
    pub fn child(&self, split: usize, row: &impl Row) -> NodeId {
        self.children(split)[self.forks[split].rule.branch(row, self.tables)]
    }

    /// [`Rule::step`], a row at a time.
    pub fn step_singly(&self, rows: &impl Rows, chosen: &[u32], nodes: &mut [u32]) {
        for (&row, node) in chosen.iter().zip(nodes) {
            *node = self.child(*node as usize, &rows.row(row as usize)).0;
        }
    }
}
