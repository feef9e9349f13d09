//! The one grower, which serves every splitter: depth first, or best first under a limit on leaves.

use std::collections::BTreeMap;

use boscage_cpu::Runner;
use boscage_sample::{Bag, Rng};
use boscage_split::{Growth, Replay, Split, Splitter};

use crate::builder::{Slot, TreeBuilder};
use crate::leaves::check_leaves;
use crate::parallel::search_in_parallel;
use crate::search::{OpenNode, Search};
use crate::{Cover, DecisionTree, Error, LeafModel, TreeLimits};

/// Grows trees one after another, reusing its working space. Each thread needs its own.
pub struct Grower<'a, S: Splitter, M> {
    splitter: &'a S,
    leaf_model: &'a M,
    limits: TreeLimits,
    scratch: S::Scratch,
    stack: Vec<(OpenNode<S::Node>, Slot)>,
    children: Vec<S::Node>,
    builder: TreeBuilder<S::Rule>,
}

impl<'a, S: Splitter, M: LeafModel> Grower<'a, S, M> {
    /// A grower, or the reason why the limits or the leaf model cannot be used.
    pub fn new(splitter: &'a S, leaf_model: &'a M, limits: &TreeLimits) -> Result<Self, Error> {
        limits.check()?;
        check_leaves(leaf_model, splitter.data().target())?;
        Ok(Self {
            splitter,
            leaf_model,
            limits: *limits,
            scratch: Default::default(),
            stack: vec![],
            children: vec![],
            builder: TreeBuilder::default(),
        })
    }

    /// Grows a tree on a bag. It depends on the bag and `rng` alone.
    pub fn grow(
        &mut self,
        bag: &Bag,
        rng: Rng,
        runner: &Runner,
    ) -> Result<DecisionTree<S::Rule, M::Leaves>, Error> {
        self.grow_visiting(bag, rng, runner, |_, _| {})
    }

    /// As [`grow`](Self::grow), and shows `visit` each leaf's number with the bag's rows in it. That
    /// is how boosting updates its scores without taking the rows through the tree again.
    pub fn grow_visiting(
        &mut self,
        bag: &Bag,
        rng: Rng,
        runner: &Runner,
        visit: impl FnMut(usize, &[u32]),
    ) -> Result<DecisionTree<S::Rule, M::Leaves>, Error> {
        let search = Search::new(self.splitter, &self.limits, bag, runner)?;
        self.grow_by(&search, rng, &mut |open, scratch| search.find(open, scratch), visit)
    }

    /// The tree that [`grow`](Self::grow) gives, searched on several threads if it is large enough.
    pub fn grow_parallel(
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
        let mut decisions = search_in_parallel(&search, &rng)?;
        let mut replay = |open: &mut OpenNode<S::Node>, scratch: &mut S::Scratch| {
            let split = decisions.next().flatten()?;
            splitter.adopt(&mut open.node, &split.plan, search.growth, scratch);
            Some(split)
        };
        self.grow_by(&search, rng, &mut replay, |_, _| {})
    }

    /// Builds the tree of the splits that `decide` gives.
    fn grow_by(
        &mut self,
        search: &Search<'_, S>,
        rng: Rng,
        decide: &mut impl FnMut(&mut OpenNode<S::Node>, &mut S::Scratch) -> Option<Split<S::Plan>>,
        mut visit: impl FnMut(usize, &[u32]),
    ) -> Result<DecisionTree<S::Rule, M::Leaves>, Error> {
        let (growth, max_leaves) = (search.growth, self.limits.max_leaves);
        let mut leaves = self.leaf_model.empty(self.splitter.data().target());
        self.builder.clear();
        self.stack.clear();
        self.stack.push((search.root(rng, &mut self.scratch), Slot::Root));
        // Under a limit on leaves, splits wait here: by gain, and then the earliest first.
        let mut waiting = BTreeMap::new();
        let (mut n_found, mut unchecked) = (0, 0);
        loop {
            while let Some((mut open, slot)) = self.stack.pop() {
                search.check(&open.node, &mut unchecked)?;
                match decide(&mut open, &mut self.scratch) {
                    None => self.add_leaf(&open, slot, growth, &mut leaves, &mut visit),
                    Some(split) if max_leaves.is_none() => {
                        self.add_split(open, slot, split, growth)
                    }
                    Some(split) => {
                        n_found += 1;
                        waiting.insert((split.gain.abs().to_bits(), -n_found), (open, slot, split));
                    }
                }
            }
            let n_leaves = self.builder.n_leaves() + waiting.len();
            match waiting.pop_last() {
                Some((_, (open, slot, split))) if Some(n_leaves) < max_leaves => {
                    self.add_split(open, slot, split, growth)
                }
                Some((_, (open, slot, _))) => {
                    self.add_leaf(&open, slot, growth, &mut leaves, &mut visit)
                }
                None => {
                    // A search that gave up has left the tree unfinished.
                    growth.runner.check()?;
                    return Ok(self
                        .builder
                        .finish(self.splitter.finish(&mut self.scratch), leaves));
                }
            }
        }
    }

    #[inline]
    fn add_leaf(
        &mut self,
        open: &OpenNode<S::Node>,
        slot: Slot,
        growth: Growth<'_>,
        leaves: &mut M::Leaves,
        visit: &mut impl FnMut(usize, &[u32]),
    ) {
        let n_rows = self.splitter.n_rows(&open.node);
        let view = self.splitter.view(&open.node, growth, &mut self.scratch);
        self.leaf_model.fit(&view, leaves);
        visit(self.builder.n_leaves(), &view.rows()[..n_rows]);
        let weight = if n_rows == 0 { 0.0 } else { view.weight() };
        self.builder
            .add_leaf(slot, Cover { n_rows, weight, impurity: self.splitter.impurity(&view) });
    }

    #[inline]
    fn add_split(
        &mut self,
        open: OpenNode<S::Node>,
        slot: Slot,
        Split { plan, gain }: Split<S::Plan>,
        growth: Growth<'_>,
    ) {
        let rule =
            self.splitter.apply(open.node, plan, growth, &mut self.scratch, &mut self.children);
        let slot_of = self.builder.add_split(slot, rule, gain);
        while let Some(node) = self.children.pop() {
            let branch = self.children.len();
            self.stack.push((open.state.child(branch, node), slot_of(branch)));
        }
    }
}
