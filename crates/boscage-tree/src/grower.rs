//! The one grower, which serves every splitter: depth first, or best first under a limit on leaves.

use std::collections::BTreeMap;

use boscage_cpu::Runner;
use boscage_sample::{Bag, Rng};
use boscage_split::{Fork, Growth, LeafLimits, Rule, Split, Splitter};

use crate::decision_tree::Statistics;
use crate::{DecisionTree, Error, LeafModel, Leaves, NodeId, TreeLimits};

/// Grows trees one after another, reusing its working space. Each thread needs its own.
pub struct Grower<'a, S: Splitter, M> {
    splitter: &'a S,
    leaf_model: &'a M,
    limits: TreeLimits,
    scratch: S::Scratch,
    stack: Vec<Bud<S::Node>>,
    children: Vec<S::Node>,
    parts: Parts<S::Rule>,
}

/// A node that has yet to become a split or a leaf.
struct Bud<N> {
    node: N,
    /// Derived from the path to the node, so the order of growth changes no draw.
    rng: Rng,
    depth: u32,
    slot: Slot,
}

/// Where a node's id is to be written.
#[derive(Clone, Copy)]
enum Slot {
    Root,
    Child { split: u32, branch: u8 },
    Link(u32),
}

/// The tree so far. A finished tree gets lists of just the right size, and these are used again.
struct Parts<R> {
    splits: Vec<Fork<R>>,
    links: Vec<NodeId>,
    gains: Vec<f64>,
    n_rows: Vec<f64>,
    weights: Vec<f64>,
    impurities: Vec<f64>,
}

impl<'a, S: Splitter, M: LeafModel> Grower<'a, S, M> {
    /// The monitor is asked whether to stop each time that nodes with this many rows have been searched.
    const ROWS_BETWEEN_CHECKS: usize = 4096;

    /// A grower, or the reason why the limits or the leaf model cannot be used.
    pub fn new(splitter: &'a S, leaf_model: &'a M, limits: &TreeLimits) -> Result<Self, Error> {
        limits.check()?;
        leaf_model.check(splitter.data().target())?;
        let parts = Parts {
            splits: vec![],
            links: vec![],
            gains: vec![],
            n_rows: vec![],
            weights: vec![],
            impurities: vec![],
        };
        Ok(Self {
            splitter,
            leaf_model,
            limits: *limits,
            scratch: Default::default(),
            stack: vec![],
            children: vec![],
            parts,
        })
    }

    /// Grows a tree on a bag. It depends on the bag and `rng` alone.
    pub fn grow(
        &mut self,
        bag: &Bag,
        mut rng: Rng,
        runner: &Runner,
    ) -> Result<DecisionTree<S::Rule, M::Leaves>, Error> {
        let (splitter, limits) = (self.splitter, self.limits);
        if bag.counts().len() != splitter.data().n_rows() || bag.rows().next().is_none() {
            return Err(Error::Bag);
        }
        let share_of_weight = |share: f64| match share {
            0.0 => 0.0,
            _ => share * bag.rows().map(|row| bag.weight(row as usize)).sum::<f64>(),
        };
        let leaf_limits = LeafLimits {
            min_rows: limits.min_leaf,
            min_weight: share_of_weight(limits.min_leaf_share),
        };
        let (growth, min_gain) =
            (Growth { bag, limits: leaf_limits, runner }, share_of_weight(limits.min_gain));
        let min_split = limits.min_split.max(limits.min_leaf.saturating_mul(2));
        let max_depth = limits.max_depth.unwrap_or(usize::MAX);

        let mut leaves = self.leaf_model.empty(splitter.data().target());
        self.parts.clear();
        self.stack.clear();
        let root = splitter.root(growth, &mut rng, &mut self.scratch);
        self.stack.push(Bud { node: root, rng, depth: 0, slot: Slot::Root });
        // Under a limit on leaves, splits wait here: by gain, and then the earliest first.
        let mut waiting = BTreeMap::new();
        let (mut n_found, mut rows_searched) = (0, Self::ROWS_BETWEEN_CHECKS);
        loop {
            while let Some(mut bud) = self.stack.pop() {
                let n_rows = splitter.n_rows(&bud.node);
                rows_searched += n_rows;
                if rows_searched > Self::ROWS_BETWEEN_CHECKS {
                    rows_searched = 0;
                    runner.check()?;
                }
                let may_split = n_rows >= min_split && (bud.depth as usize) < max_depth;
                let found = may_split
                    .then(|| splitter.find(&mut bud.node, growth, &mut bud.rng, &mut self.scratch));
                match found.flatten().filter(|split| split.gain >= min_gain) {
                    None => self.add_leaf(&bud, growth, &mut leaves),
                    Some(split) if limits.max_leaves.is_none() => {
                        self.add_split(bud, split, growth)
                    }
                    Some(split) => {
                        n_found += 1;
                        waiting.insert((split.gain.abs().to_bits(), -n_found), (bud, split));
                    }
                }
            }
            let n_leaves = self.parts.n_rows.len() + waiting.len();
            match waiting.pop_last() {
                Some((_, (bud, split))) if Some(n_leaves) < limits.max_leaves => {
                    self.add_split(bud, split, growth)
                }
                Some((_, (bud, _))) => self.add_leaf(&bud, growth, &mut leaves),
                None => {
                    // A search that gave up has left the tree unfinished.
                    runner.check()?;
                    return Ok(self.parts.finish(splitter.finish(&mut self.scratch), leaves));
                }
            }
        }
    }

    #[inline]
    fn add_leaf(&mut self, bud: &Bud<S::Node>, growth: Growth<'_>, leaves: &mut M::Leaves) {
        let parts = &mut self.parts;
        parts.link(bud.slot, NodeId::of_leaf(parts.n_rows.len()));
        let n_rows = self.splitter.n_rows(&bud.node);
        let view = self.splitter.view(&bud.node, growth, &mut self.scratch);
        self.leaf_model.fit(&view, leaves);
        parts.n_rows.push(f64::from(n_rows as u32));
        parts.weights.push(if n_rows == 0 { 0.0 } else { view.weight() });
        parts.impurities.push(self.splitter.impurity(&view));
    }

    #[inline]
    fn add_split(
        &mut self,
        bud: Bud<S::Node>,
        Split { plan, gain }: Split<S::Plan>,
        growth: Growth<'_>,
    ) {
        let parts = &mut self.parts;
        let (split, first_link) = (parts.splits.len() as u32, parts.links.len() as u32);
        parts.link(bud.slot, NodeId::from_bits(split));
        let rule =
            self.splitter.apply(bud.node, plan, growth, &mut self.scratch, &mut self.children);
        let is_binary = rule.n_branches() == 2;
        if !is_binary {
            parts.links.resize(parts.links.len() + rule.n_branches(), NodeId::from_bits(0));
        }
        parts.splits.push(Fork { rule, children: [NodeId::from_bits(first_link); 2] });
        parts.gains.push(gain);
        while let Some(node) = self.children.pop() {
            let branch = self.children.len() as u32;
            let slot = if is_binary {
                Slot::Child { split, branch: branch as u8 }
            } else {
                Slot::Link(first_link + branch)
            };
            self.stack.push(Bud {
                node,
                rng: bud.rng.child(branch.into()),
                depth: bud.depth + 1,
                slot,
            });
        }
    }
}

impl<R: Rule> Parts<R> {
    fn clear(&mut self) {
        self.splits.clear();
        self.links.clear();
        self.gains.clear();
        self.n_rows.clear();
        self.weights.clear();
        self.impurities.clear();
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

    fn finish<L: Leaves>(&mut self, tables: R::Tables, mut leaves: L) -> DecisionTree<R, L> {
        leaves.shrink_to_fit();
        let statistics =
            Statistics::new(&self.gains, [&self.n_rows, &self.weights, &self.impurities]);
        let mut splits = Vec::with_capacity(self.splits.len());
        splits.append(&mut self.splits);
        DecisionTree { splits, links: self.links.clone(), tables, leaves, statistics }
    }
}
