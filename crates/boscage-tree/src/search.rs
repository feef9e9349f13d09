//! Deciding whether a node is split, and how.

use boscage_cpu::{Cancelled, Runner};
use boscage_sample::{Bag, Rng};
use boscage_split::{Growth, LeafLimits, Split, Splitter};

use crate::{Error, TreeLimits};

/// A node that has yet to become a split or a leaf.
pub(crate) struct OpenNode<N> {
    pub(crate) node: N,
    pub(crate) state: PathState,
}

/// What follows from the path to a node, so that the order of growth changes no draw.
#[derive(Clone)]
pub(crate) struct PathState {
    rng: Rng,
    pub(crate) depth: u32,
}

impl PathState {
    #[inline]
    pub(crate) fn child(&self, branch: usize) -> Self {
        Self { rng: self.rng.child(branch as u64), depth: self.depth + 1 }
    }
}

/// A splitter under the limits of one tree.
pub(crate) struct Search<'a, S> {
    pub(crate) splitter: &'a S,
    pub(crate) growth: Growth<'a>,
    min_gain: f64,
    min_split: usize,
    max_depth: usize,
}

impl<'a, S: Splitter> Search<'a, S> {
    pub(crate) fn new(
        splitter: &'a S,
        limits: &TreeLimits,
        bag: &'a Bag,
        runner: &'a Runner,
    ) -> Result<Self, Error> {
        Error::check_bag(bag, splitter.data())?;
        let share_of_weight = |share: f64| match share {
            0.0 => 0.0,
            _ => share * bag.rows().map(|row| bag.weight(row as usize)).sum::<f64>(),
        };
        let leaf_limits = LeafLimits {
            min_rows: limits.min_leaf,
            min_weight: share_of_weight(limits.min_leaf_share),
        };
        Ok(Self {
            splitter,
            growth: Growth { bag, limits: leaf_limits, runner },
            min_gain: share_of_weight(limits.min_gain),
            min_split: limits.min_split.max(limits.min_leaf.saturating_mul(2)),
            max_depth: limits.max_depth.unwrap_or(usize::MAX),
        })
    }

    pub(crate) fn root(&self, mut rng: Rng, scratch: &mut S::Scratch) -> OpenNode<S::Node> {
        let node = self.splitter.root(self.growth, &mut rng, scratch);
        OpenNode { node, state: PathState { rng, depth: 0 } }
    }

    /// A node's split, or `None` if it is to be a leaf.
    #[inline(always)]
    pub(crate) fn find(
        &self,
        node: &mut S::Node,
        state: &mut PathState,
        scratch: &mut S::Scratch,
    ) -> Option<Split<S::Plan>> {
        if self.splitter.n_rows(node) < self.min_split || state.depth as usize >= self.max_depth {
            return None;
        }
        let found = self.splitter.find(node, self.growth, &mut state.rng, scratch);
        found.filter(|split| split.gain >= self.min_gain)
    }

    /// Counts a node's rows toward `unchecked`, and every so many asks the monitor whether to stop.
    #[inline]
    pub(crate) fn check(&self, node: &S::Node, unchecked: &mut usize) -> Result<(), Cancelled> {
        const ROWS_BETWEEN_CHECKS: usize = 4096;
        *unchecked += self.splitter.n_rows(node);
        if *unchecked <= ROWS_BETWEEN_CHECKS {
            return Ok(());
        }
        *unchecked = 0;
        self.growth.runner.check()
    }
}
