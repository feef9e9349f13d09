//! The trait that the tree grower drives.

use boscage_cpu::Runner;
use boscage_data::Dataset;
use boscage_sample::{Bag, Rng};

use crate::{NodeView, Rule};

/// What the rules of one of a splitter's trees share.
pub type Tables<S> = <<S as Splitter>::Rule as Rule>::Tables;

/// Finds the best split of a node of one data set, and divides the node's rows by it.
///
/// To try a new kind of rule, implement the smaller [`FindRule`](crate::FindRule) instead.
///
/// # Laws
/// - The root holds the rows of the bag, with their weights.
/// - `apply` gives one child for each branch of its rule, and each row goes to the child that the
///   rule names. At least two children have rows, and each that has meets the [`LeafLimits`].
/// - Nodes may be visited in any order. A result depends on the node, the stream passed with it
///   and the root's stream, and not on earlier use of the scratch.
/// - A gain is finite and not negative.
pub trait Splitter: Sync {
    /// The rules that it makes.
    type Rule: Rule;
    /// How it holds a node's rows: a range of a list in the scratch, a set, a mask.
    type Node;
    /// What `apply` needs to know of a split that `find` chose.
    type Plan;
    /// Working space. Each thread has one, and grows one tree in it at a time.
    type Scratch: Default;

    /// The data that it splits.
    fn data(&self) -> &Dataset;

    /// Starts a tree.
    fn root(&self, growth: Growth<'_>, rng: &mut Rng, scratch: &mut Self::Scratch) -> Self::Node;

    /// The number of distinct rows in a node.
    fn n_rows(&self, node: &Self::Node) -> usize;

    /// The best split of a node, or `None` if it is to be a leaf.
    fn find(
        &self,
        node: &mut Self::Node,
        growth: Growth<'_>,
        rng: &mut Rng,
        scratch: &mut Self::Scratch,
    ) -> Option<Split<Self::Plan>>;

    /// Carries out a split, and appends the node's children to `children`.
    fn apply(
        &self,
        node: Self::Node,
        plan: Self::Plan,
        growth: Growth<'_>,
        scratch: &mut Self::Scratch,
        children: &mut Vec<Self::Node>,
    ) -> Self::Rule;

    /// The rows of a node. A child without rows shows its parent's, so that it predicts as they do.
    fn view<'a>(
        &'a self,
        node: &Self::Node,
        growth: Growth<'a>,
        scratch: &'a mut Self::Scratch,
    ) -> NodeView<'a>;

    /// The impurity of a node for each unit of its weight; 0 if the splitter has no such measure.
    fn impurity(&self, _node: &NodeView<'_>) -> f64 {
        0.0
    }

    /// Ends a tree, and hands over what its rules share.
    fn finish(&self, _scratch: &mut Self::Scratch) -> Tables<Self> {
        Default::default()
    }
}

/// A splitter whose plans can be carried out on another thread, so that several can grow one tree.
///
/// # Laws
/// - `adopt` and then `apply` give the rule and the children that `find` and then `apply` do, in any
///   scratch that has started the same tree and applied the same plans above the node.
pub trait Replay: Splitter<Plan: Clone + Send + Sync> {
    /// Does to a node whatever `find` did to it on making `plan`. By default, nothing.
    fn adopt(
        &self,
        _node: &mut Self::Node,
        _plan: &Self::Plan,
        _growth: Growth<'_>,
        _scratch: &mut Self::Scratch,
    ) {
    }
}

/// A way to split a node.
#[derive(Clone, Debug, PartialEq)]
pub struct Split<P> {
    /// The rule, or a splitter's plan for making it.
    pub plan: P,
    /// The fall in impurity times the node's weight.
    pub gain: f64,
}

/// What stays the same while one tree grows.
#[derive(Clone, Copy, Debug)]
pub struct Growth<'a> {
    /// The tree's rows.
    pub bag: &'a Bag,
    /// How small a child may be.
    pub limits: LeafLimits,
    /// A slow search may give up once this is cancelled: the tree is then thrown away.
    pub runner: &'a Runner,
}

impl<'a> Growth<'a> {
    /// Growth from a bag, down to single rows.
    pub fn new(bag: &'a Bag) -> Self {
        static UNWATCHED: Runner = Runner::new();
        Self { bag, limits: LeafLimits { min_rows: 1, min_weight: 0.0 }, runner: &UNWATCHED }
    }
}

/// How small a child may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LeafLimits {
    /// The fewest distinct rows.
    pub min_rows: usize,
    /// The least weight.
    pub min_weight: f64,
}

impl LeafLimits {
    /// Whether a child of this size is allowed.
    pub fn allow(&self, n_rows: usize, weight: f64) -> bool {
        n_rows >= self.min_rows && weight >= self.min_weight
    }
}
