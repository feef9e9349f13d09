//! The one grower, which serves every splitter: depth first, or best first under a limit on leaves.

use std::collections::BTreeMap;

use boscage_cpu::Runner;
use boscage_sample::{Bag, Rng};
use boscage_split::{Fork, Growth, Replay, Rule, Split, Splitter};

use crate::decision_tree::Statistics;
use crate::scouts::scout;
use crate::search::{Bud, Search};
use crate::{DecisionTree, Error, LeafModel, Leaves, NodeId, TreeLimits};

/// Grows trees one after another, reusing its working space. Each thread needs its own.
pub struct Grower<'a, S: Splitter, M> {
    splitter: &'a S,
    leaf_model: &'a M,
    limits: TreeLimits,
    scratch: S::Scratch,
    stack: Vec<(Bud<S::Node>, Slot)>,
    children: Vec<S::Node>,
    parts: Parts<S::Rule>,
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
        rng: Rng,
        runner: &Runner,
    ) -> Result<DecisionTree<S::Rule, M::Leaves>, Error> {
        let search = Search::new(self.splitter, &self.limits, bag, runner)?;
        self.grow_by(&search, rng, &mut |bud, scratch| search.find(bud, scratch))
    }

    /// The tree that [`grow`](Self::grow) gives, searched on several threads if it is large enough.
    pub fn grow_together(
        &mut self,
        bag: &Bag,
        rng: Rng,
        runner: &Runner,
    ) -> Result<DecisionTree<S::Rule, M::Leaves>, Error>
    where
        S: Replay,
    {
        /// With fewer, the replay and the waking of threads cost more than the threads gain.
        const FEWEST_CELLS: usize = 20_000;
        const FEWEST_FEATURES: usize = 4;
        let (splitter, data) = (self.splitter, self.splitter.data());
        let is_large = data.n_features() >= FEWEST_FEATURES
            && data.n_rows() * data.n_features() >= FEWEST_CELLS;
        // Under a limit on leaves, each choice depends on all those before it.
        if runner.n_threads() == 1 || !is_large || self.limits.max_leaves.is_some() {
            return self.grow(bag, rng, runner);
        }
        let search = Search::new(splitter, &self.limits, bag, runner)?;
        let mut decisions = scout(&search, &rng)?;
        self.grow_by(&search, rng, &mut |bud, scratch| {
            let split = decisions.next().flatten()?;
            splitter.adopt(&mut bud.node, &split.plan, search.growth, scratch);
            Some(split)
        })
    }

    /// Builds the tree of the splits that `decide` gives.
    fn grow_by(
        &mut self,
        search: &Search<'_, S>,
        rng: Rng,
        decide: &mut impl FnMut(&mut Bud<S::Node>, &mut S::Scratch) -> Option<Split<S::Plan>>,
    ) -> Result<DecisionTree<S::Rule, M::Leaves>, Error> {
        let (growth, max_leaves) = (search.growth, self.limits.max_leaves);
        let mut leaves = self.leaf_model.empty(self.splitter.data().target());
        self.parts.clear();
        self.stack.clear();
        self.stack.push((search.root(rng, &mut self.scratch), Slot::Root));
        // Under a limit on leaves, splits wait here: by gain, and then the earliest first.
        let mut waiting = BTreeMap::new();
        let (mut n_found, mut unchecked) = (0, 0);
        loop {
            while let Some((mut bud, slot)) = self.stack.pop() {
                search.check(&bud.node, &mut unchecked)?;
                match decide(&mut bud, &mut self.scratch) {
                    None => self.add_leaf(&bud, slot, growth, &mut leaves),
                    Some(split) if max_leaves.is_none() => self.add_split(bud, slot, split, growth),
                    Some(split) => {
                        n_found += 1;
                        waiting.insert((split.gain.abs().to_bits(), -n_found), (bud, slot, split));
                    }
                }
            }
            let n_leaves = self.parts.n_rows.len() + waiting.len();
            match waiting.pop_last() {
                Some((_, (bud, slot, split))) if Some(n_leaves) < max_leaves => {
                    self.add_split(bud, slot, split, growth)
                }
                Some((_, (bud, slot, _))) => self.add_leaf(&bud, slot, growth, &mut leaves),
                None => {
                    // A search that gave up has left the tree unfinished.
                    growth.runner.check()?;
                    return Ok(self.parts.finish(self.splitter.finish(&mut self.scratch), leaves));
                }
            }
        }
    }

    #[inline]
    fn add_leaf(
        &mut self,
        bud: &Bud<S::Node>,
        slot: Slot,
        growth: Growth<'_>,
        leaves: &mut M::Leaves,
    ) {
        let parts = &mut self.parts;
        parts.link(slot, NodeId::of_leaf(parts.n_rows.len()));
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
        slot: Slot,
        Split { plan, gain }: Split<S::Plan>,
        growth: Growth<'_>,
    ) {
        let parts = &mut self.parts;
        let (split, first_link) = (parts.splits.len() as u32, parts.links.len() as u32);
        parts.link(slot, NodeId::from_bits(split));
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
            self.stack.push((bud.lineage.child(branch as usize, node), slot));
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
