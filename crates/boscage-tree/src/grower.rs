//! The one grower, which serves every splitter: depth first, or best first under a limit on leaves.

use std::collections::BTreeMap;

use boscage_cpu::Runner;
use boscage_sample::{Bag, Rng};
use boscage_split::{Growth, Replay, Split, Splitter};

use crate::builder::{Slot, TreeBuilder};
use crate::leaves::check_leaves;
use crate::parallel::search_in_parallel;
use crate::search::{OpenNode, PathState, Search};
use crate::{Cover, DecisionTree, Error, LeafModel, TreeLimits};

struct Visit {
    state: PathState,
    slot: Slot,
    /// How many siblings follow its node, which are the last of the open ones by its turn.
    n_later: usize,
}

/// Grows trees one after another, reusing its working space. Each thread needs its own.
pub struct Grower<'a, S: Splitter, M> {
    splitter: &'a S,
    leaf_model: &'a M,
    limits: TreeLimits,
    scratch: S::Scratch,
    /// The open nodes, where the splitter put them. A copy of a new one would wait for its stores.
    nodes: Vec<S::Node>,
    /// The rest of what is known of each, with the next to visit last.
    stack: Vec<Visit>,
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
            nodes: vec![],
            stack: vec![],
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
        self.grow_by(
            &search,
            rng,
            &mut |node, state, scratch| search.find(node, state, scratch),
            visit,
        )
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
        let mut replay = |node: &mut S::Node, _: &mut PathState, scratch: &mut S::Scratch| {
            let split = decisions.next().flatten()?;
            splitter.adopt(node, &split.plan, search.growth, scratch);
            Some(split)
        };
        self.grow_by(&search, rng, &mut replay, |_, _| {})
    }

    /// Builds the tree of the splits that `decide` gives.
    fn grow_by(
        &mut self,
        search: &Search<'_, S>,
        rng: Rng,
        decide: &mut impl FnMut(&mut S::Node, &mut PathState, &mut S::Scratch) -> Option<Split<S::Plan>>,
        mut visit: impl FnMut(usize, &[u32]),
    ) -> Result<DecisionTree<S::Rule, M::Leaves>, Error> {
        let (growth, max_leaves) = (search.growth, self.limits.max_leaves);
        let mut leaves = self.leaf_model.empty(self.splitter.data().target());
        self.builder.clear();
        self.stack.clear();
        self.nodes.clear();
        let OpenNode { node, state } = search.root(rng, &mut self.scratch);
        self.nodes.push(node);
        self.stack.push(Visit { state, slot: Slot::Root, n_later: 0 });
        // Under a limit on leaves, splits wait here: by gain, and then the earliest first.
        let mut waiting = BTreeMap::new();
        let (mut n_found, mut unchecked) = (0, 0);
        loop {
            while let Some(Visit { mut state, slot, n_later }) = self.stack.pop() {
                let place = self.nodes.len() - 1 - n_later;
                search.check(&self.nodes[place], &mut unchecked)?;
                let Some(split) = decide(&mut self.nodes[place], &mut state, &mut self.scratch)
                else {
                    self.add_leaf(place, slot, growth, &mut leaves, &mut visit);
                    continue;
                };
                let node = self.take(place);
                if max_leaves.is_none() {
                    self.add_split(node, &state, slot, split, growth);
                } else {
                    n_found += 1;
                    waiting
                        .insert((split.gain.abs().to_bits(), -n_found), (node, state, slot, split));
                }
            }
            let n_leaves = self.builder.n_leaves() + waiting.len();
            match waiting.pop_last() {
                Some((_, (node, state, slot, split))) if Some(n_leaves) < max_leaves => {
                    self.add_split(node, &state, slot, split, growth)
                }
                Some((_, (node, _, slot, _))) => {
                    self.nodes.push(node);
                    self.add_leaf(0, slot, growth, &mut leaves, &mut visit)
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

    /// Takes out an open node, and keeps the order of the others.
    #[inline(always)]
    fn take(&mut self, place: usize) -> S::Node {
        if place + 2 < self.nodes.len() {
            self.nodes.remove(place)
        } else {
            self.nodes.swap_remove(place)
        }
    }

    #[inline(always)]
    fn add_leaf(
        &mut self,
        place: usize,
        slot: Slot,
        growth: Growth<'_>,
        leaves: &mut M::Leaves,
        visit: &mut impl FnMut(usize, &[u32]),
    ) {
        let n_rows = self.splitter.n_rows(&self.nodes[place]);
        let view = self.splitter.view(&self.nodes[place], growth, &mut self.scratch);
        self.leaf_model.fit(&view, leaves);
        visit(self.builder.n_leaves(), &view.rows()[..n_rows]);
        let weight = if n_rows == 0 { 0.0 } else { view.weight() };
        self.builder
            .add_leaf(slot, Cover { n_rows, weight, impurity: self.splitter.impurity(&view) });
        self.take(place);
    }

    #[inline(always)]
    fn add_split(
        &mut self,
        node: S::Node,
        state: &PathState,
        slot: Slot,
        Split { plan, gain }: Split<S::Plan>,
        growth: Growth<'_>,
    ) {
        let n_others = self.nodes.len();
        let rule = self.splitter.apply(node, plan, growth, &mut self.scratch, &mut self.nodes);
        let slot_of = self.builder.add_split(slot, rule, gain);
        for (n_later, branch) in (0..self.nodes.len() - n_others).rev().enumerate() {
            self.stack.push(Visit { state: state.child(branch), slot: slot_of(branch), n_later });
        }
    }
}
