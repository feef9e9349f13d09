//! The tree that the grower makes.

use std::any::Any;

use boscage_cpu::Runner;
use boscage_cpu::simd::Level;
use boscage_data::{ByColumn, Row, Rows, Schema};
use boscage_sample::{AllRows, Rng, Sampler};
use boscage_split::{BinaryRule, Rule, Splitter};
use serde::{Deserialize, Serialize};

use crate::splits::{SplitNode, Splits};
use crate::statistics::Statistics;
use crate::{Cover, Error, Grower, LeafModel, Leaves, NodeId, Tree, TreeLimits, traversal};

/// A tree of rules `R` and leaves `L`, in flat lists. Split 0 is the root, and every split comes
/// before its children.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound(
    serialize = "R: Serialize, R::Tables: Serialize, L: Serialize",
    deserialize = "R: Deserialize<'de>, R::Tables: Deserialize<'de>, L: Deserialize<'de>"
))]
pub struct DecisionTree<R: Rule, L> {
    #[serde(with = "crate::stored_splits")]
    pub(crate) splits: Vec<SplitNode<R>>,
    /// The children of splits that have more than two.
    pub(crate) links: Vec<NodeId>,
    pub(crate) tables: R::Tables,
    pub(crate) leaves: L,
    pub(crate) statistics: Statistics,
}

impl<R: Rule, L: Leaves> DecisionTree<R, L> {
    /// Grows one tree on all the rows of the splitter's data. `seed` settles ties.
    pub fn fit<S, M>(
        splitter: &S,
        leaf_model: &M,
        limits: &TreeLimits,
        seed: u64,
    ) -> Result<Self, Error>
    where
        S: Splitter<Rule = R>,
        M: LeafModel<Leaves = L>,
    {
        let bag = AllRows.draw(splitter.data(), 0, &mut Rng::new(seed));
        Grower::new(splitter, leaf_model, limits)?.grow(&bag, Rng::new(seed), &Runner::new())
    }

    /// A binary tree that was grown without a [`Grower`], with a gain for each split and a cover for
    /// each leaf. Split 0 is the root and parents come before their children; no split means one leaf.
    pub fn from_parts(
        schema: &Schema,
        splits: Vec<SplitNode<R>>,
        tables: R::Tables,
        leaves: L,
        gains: &[f64],
        covers: &[Cover],
    ) -> Result<Self, Error> {
        let column = |part: fn(&Cover) -> f64| Vec::from_iter(covers.iter().map(part));
        let columns =
            [column(|it| it.n_rows as f64), column(|it| it.weight), column(|it| it.impurity)];
        let statistics = Statistics::new(columns.each_ref().map(Vec::as_slice));
        let tree = Self { splits, links: Vec::new(), tables, leaves, statistics };
        (gains.len() == tree.n_splits() && tree.is_sound(schema))
            .then(|| tree.with_gains(gains))
            .ok_or(Error::Parts)
    }

    #[inline(always)]
    fn split_view(&self) -> Splits<'_, R> {
        Splits { nodes: &self.splits, links: &self.links, tables: &self.tables }
    }

    /// The splits, if they are of the rule that has SIMD kernels. The compiler settles which.
    #[inline(always)]
    fn binary_splits(&self) -> Option<Splits<'_, BinaryRule>> {
        Some(Splits {
            nodes: (&self.splits as &dyn Any).downcast_ref::<Vec<SplitNode<BinaryRule>>>()?,
            links: &self.links,
            tables: (&self.tables as &dyn Any).downcast_ref()?,
        })
    }

    /// The number of splits.
    pub fn n_splits(&self) -> usize {
        self.splits.len()
    }

    /// The number of leaves.
    pub fn n_leaves(&self) -> usize {
        self.statistics.n_leaves
    }

    /// About how much memory it holds, and never more than it does.
    pub fn heap_bytes(&self) -> usize {
        size_of_val(&self.splits[..])
            + size_of_val(&self.links[..])
            + self.statistics.heap_bytes()
            + self.leaves.heap_bytes()
    }

    /// A split's rule.
    pub fn rule(&self, split: usize) -> &R {
        &self.splits[split].rule
    }

    /// What the rules share.
    pub fn tables(&self) -> &R::Tables {
        &self.tables
    }

    /// What the leaves hold.
    pub fn leaves(&self) -> &L {
        &self.leaves
    }

    /// Whether a tree that was read from a file can predict rows of `schema`, with no panic and no loop.
    pub fn is_sound(&self, schema: &Schema) -> bool {
        let (n_splits, n_leaves) = (self.n_splits(), self.n_leaves());
        // A false count must not make a large list.
        if n_leaves > 1 + n_splits + self.links.len() {
            return false;
        }
        let mut has_parent = vec![false; n_splits + n_leaves];
        let mut n_children = 0;
        let mut is_sound_split = |(split, SplitNode { rule, children }): (usize, &SplitNode<R>)| {
            let n_branches = rule.n_branches();
            let fits = n_branches == 2
                || (n_branches > 2
                    && children[0].to_bits() as usize + n_branches <= self.links.len());
            n_children += n_branches;
            fits && rule.is_sound(schema, &self.tables)
                && self.children(split).iter().all(|child| {
                    let (place, is_leaf) = (child.place(n_splits), child.leaf().is_some());
                    (place > split) & (is_leaf | (place < n_splits))
                        && has_parent
                            .get_mut(place)
                            .is_some_and(|seen| !std::mem::replace(seen, true))
                })
        };
        self.splits.iter().enumerate().all(&mut is_sound_split)
            && n_children + 1 == n_splits + n_leaves
            && self.leaves.is_sound(n_leaves, schema)
    }
}

impl<R: Rule, L: Leaves> Tree for DecisionTree<R, L> {
    #[inline]
    fn width(&self) -> usize {
        self.leaves.width()
    }

    #[inline]
    fn root(&self) -> NodeId {
        if self.splits.is_empty() { NodeId::of_leaf(0) } else { NodeId::of_split(0) }
    }

    #[inline(always)]
    fn children(&self, split: usize) -> &[NodeId] {
        self.split_view().children(split)
    }

    #[inline(always)]
    fn child(&self, split: usize, row: &impl Row) -> NodeId {
        self.split_view().child(split, row)
    }

    #[inline]
    fn step_at(&self, level: Level, rows: &impl Rows, chosen: &[u32], nodes: &mut [u32]) {
        match self.binary_splits() {
            Some(splits) => traversal::step(level, &splits, rows, chosen, nodes),
            None => self.split_view().step_singly(rows, chosen, nodes),
        }
    }

    fn traverse_columns(&self, level: Level, columns: &ByColumn, nodes: &mut [u32]) {
        if let Some(splits) = self.binary_splits().filter(|_| !self.splits.is_empty()) {
            traversal::traverse_columns(level, &splits, columns, nodes);
        }
    }

    fn add_predictions(
        &self,
        arrived: impl ExactSizeIterator<Item = (usize, usize)>,
        rows: &impl Rows,
        weight: f64,
        sums: &mut [f64],
    ) {
        self.leaves.add_predictions(arrived, rows, weight, sums);
    }

    fn n_bytes(&self) -> usize {
        size_of_val(&self.splits[..])
    }

    /// If the rows will read most of the splits, fetching them in order is several times quicker.
    fn expect_rows(&self, n_rows: usize) {
        const SPLITS_PER_ROW: usize = 16;
        if n_rows * SPLITS_PER_ROW > self.splits.len() {
            let per_line = 64usize.div_ceil(size_of::<SplitNode<R>>());
            let lines = self.splits.iter().step_by(per_line);
            std::hint::black_box(lines.fold(0, |bits, split| bits | split.children[0].to_bits()));
        }
    }

    #[inline(always)]
    fn add_prediction(&self, leaf: usize, row: &impl Row, weight: f64, sums: &mut [f64]) {
        self.leaves.add_prediction(leaf, row, weight, sums);
    }
}

#[test]
fn a_tree_of_the_built_in_rule_reaches_the_simd_kernels() {
    let (schema, mut leaves) =
        (Schema::of(&boscage_data::Table::without_columns(1)), crate::RegressionLeaves::new(1));
    leaves.push(0.0);
    let tree = DecisionTree::<BinaryRule, _>::from_parts(
        &schema,
        vec![],
        Default::default(),
        leaves,
        &[],
        &[Cover::default()],
    );
    assert!(tree.unwrap().binary_splits().is_some());
}
