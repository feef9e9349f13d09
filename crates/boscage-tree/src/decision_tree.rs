//! The tree that the grower makes.

use std::any::Any;

use boscage_cpu::Runner;
use boscage_cpu::simd::Level;
use boscage_data::{ByColumn, Row, Rows, Schema};
use boscage_sample::{AllRows, Rng, Sampler};
use boscage_split::{BinaryRule, Rule, Splitter};
use serde::{Deserialize, Serialize};

use crate::compact::Compact;
use crate::splits::{SplitNode, Splits};
use crate::{Error, Grower, LeafModel, Leaves, NodeId, Tree, TreeLimits, traversal};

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

/// The training rows that reached a node.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cover {
    /// How many distinct rows.
    pub n_rows: usize,
    /// Their weight, with a bootstrap's repeats.
    pub weight: f64,
    /// Their impurity, for each unit of weight.
    pub impurity: f64,
}

/// What training measured, apart from what prediction reads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Statistics {
    /// For each split.
    gains: Compact,
    n_leaves: usize,
    /// For each leaf. A split's cover follows from those below it.
    n_rows: Compact,
    weights: Compact,
    impurities: Compact,
}

impl Statistics {
    /// From each split's gain, and each leaf's rows, weight and impurity.
    pub(crate) fn new(gains: &[f64], [n_rows, weights, impurities]: [&[f64]; 3]) -> Self {
        let n_leaves = n_rows.len();
        let [gains, n_rows, weights, impurities] =
            [gains, n_rows, weights, impurities].map(Compact::new);
        Self { gains, n_leaves, n_rows, weights, impurities }
    }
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
        let statistics = Statistics::new(gains, columns.each_ref().map(Vec::as_slice));
        let tree = Self { splits, links: Vec::new(), tables, leaves, statistics };
        (gains.len() == tree.n_splits() && tree.is_sound(schema))
            .then_some(tree)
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
        let Statistics { gains, n_rows, weights, impurities, .. } = &self.statistics;
        let statistics: usize =
            [gains, n_rows, weights, impurities].map(Compact::heap_bytes).iter().sum();
        size_of_val(&self.splits[..])
            + size_of_val(&self.links[..])
            + statistics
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

    /// The fall in impurity at a split, times its weight.
    pub fn gain(&self, split: usize) -> f64 {
        self.statistics.gains.get(split)
    }

    /// The training rows that reached a leaf.
    pub fn leaf_cover(&self, leaf: usize) -> Cover {
        let Statistics { n_rows, weights, impurities, .. } = &self.statistics;
        Cover {
            n_rows: n_rows.get(leaf) as u32 as usize,
            weight: weights.get(leaf),
            impurity: impurities.get(leaf),
        }
    }

    /// The training rows that reached each split.
    pub fn split_covers(&self) -> Vec<Cover> {
        let mut covers = vec![Cover::default(); self.n_splits()];
        for split in (0..self.n_splits()).rev() {
            let mut sum = Cover { impurity: self.gain(split), ..Cover::default() };
            for child in self.children(split) {
                let child = child
                    .leaf()
                    .map_or_else(|| covers[child.to_bits() as usize], |leaf| self.leaf_cover(leaf));
                sum.n_rows += child.n_rows;
                sum.weight += child.weight;
                sum.impurity += child.impurity * child.weight;
            }
            covers[split] = Cover { impurity: sum.impurity / sum.weight, ..sum };
        }
        covers
    }

    /// Each feature's share of the gains of all splits; all 0 if there is no gain.
    ///
    /// This favours features with many values, such as ids, which can fit noise.
    pub fn impurity_importance(&self, n_features: usize) -> Vec<f64> {
        let mut importance = vec![0.0; n_features];
        self.add_gains(self.total_gain(), &mut importance);
        importance
    }

    /// The sum of the gains of all splits.
    pub fn total_gain(&self) -> f64 {
        (0..self.n_splits()).map(|split| self.gain(split)).sum()
    }

    /// Adds each split's gain, in `unit`s, to the `importance` of its features. A unit that is not
    /// above 0 adds nothing.
    pub fn add_gains(&self, unit: f64, importance: &mut [f64]) {
        for (split, SplitNode { rule, .. }) in self.splits.iter().enumerate().filter(|_| unit > 0.0)
        {
            let share = self.gain(split) / unit / rule.features().count() as f64;
            rule.features().for_each(|feature| importance[feature] += share);
        }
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
                    // Splits come first and then leaves, with no branch on which a child is.
                    let first_leaf = NodeId::of_leaf(0).to_bits() as usize;
                    let (bits, is_leaf) = (child.to_bits() as usize, child.leaf().is_some());
                    let place = bits % first_leaf + usize::from(is_leaf) * n_splits;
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
