//! Laying out a tree's nodes, each parent before its children.

use boscage_split::Rule;

use crate::splits::SplitNode;
use crate::statistics::Statistics;
use crate::{Cover, DecisionTree, Leaves, NodeId};

/// Where a node's id is to be written.
#[derive(Clone, Copy)]
pub(crate) enum Slot {
    Root,
    Child { split: u32, branch: u8 },
    Link(u32),
}

/// The tree so far. A finished tree gets lists of just the right size, and these are used again.
pub(crate) struct TreeBuilder<R> {
    splits: Vec<SplitNode<R>>,
    links: Vec<NodeId>,
    gains: Vec<f64>,
    n_rows: Vec<f64>,
    weights: Vec<f64>,
    impurities: Vec<f64>,
}

impl<R> Default for TreeBuilder<R> {
    fn default() -> Self {
        /// Enough for a small tree, whose growth would otherwise be much of it allocation.
        const ROOM: usize = 120;
        let [gains, n_rows, weights, impurities] = [ROOM; 4].map(Vec::with_capacity);
        Self {
            splits: Vec::with_capacity(ROOM),
            links: Vec::new(),
            gains,
            n_rows,
            weights,
            impurities,
        }
    }
}

impl<R: Rule> TreeBuilder<R> {
    pub(crate) fn clear(&mut self) {
        self.splits.clear();
        self.links.clear();
        self.gains.clear();
        self.n_rows.clear();
        self.weights.clear();
        self.impurities.clear();
    }

    #[inline]
    pub(crate) fn n_leaves(&self) -> usize {
        self.n_rows.len()
    }

    #[inline]
    pub(crate) fn add_leaf(&mut self, slot: Slot, cover: Cover) {
        self.link(slot, NodeId::of_leaf(self.n_leaves()));
        self.n_rows.push(f64::from(cover.n_rows as u32));
        self.weights.push(cover.weight);
        self.impurities.push(cover.impurity);
    }

    /// Returns the slot of each of the split's branches.
    #[inline]
    pub(crate) fn add_split(
        &mut self,
        slot: Slot,
        rule: R,
        gain: f64,
    ) -> impl Fn(usize) -> Slot + use<R> {
        let (split, first_link) = (self.splits.len() as u32, self.links.len() as u32);
        self.link(slot, NodeId::from_bits(split));
        let is_binary = rule.n_branches() == 2;
        if !is_binary {
            self.links.resize(self.links.len() + rule.n_branches(), NodeId::from_bits(0));
        }
        self.splits.push(SplitNode { rule, children: [NodeId::from_bits(first_link); 2] });
        self.gains.push(gain);
        move |branch| match is_binary {
            true => Slot::Child { split, branch: branch as u8 },
            false => Slot::Link(first_link + branch as u32),
        }
    }

    #[inline]
    fn link(&mut self, slot: Slot, node: NodeId) {
        match slot {
            Slot::Root => {}
            Slot::Child { split, branch } => {
                self.splits[split as usize].children[usize::from(branch)] = node
            }
            Slot::Link(link) => self.links[link as usize] = node,
        }
    }

    pub(crate) fn finish<L: Leaves>(
        &mut self,
        mut tables: R::Tables,
        leaves: L,
    ) -> DecisionTree<R, L> {
        R::simplify(self.splits.iter_mut().map(|split| &mut split.rule), &mut tables);
        let statistics = Statistics::new([&self.n_rows, &self.weights, &self.impurities]);
        let mut splits = Vec::with_capacity(self.splits.len());
        splits.append(&mut self.splits);
        let tree = DecisionTree { splits, links: self.links.clone(), tables, leaves, statistics };
        let mut tree = tree.with_gains(&self.gains);
        tree.leaves.shrink_to_fit();
        tree
    }
}
