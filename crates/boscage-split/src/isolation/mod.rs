//! Splits drawn at random, which set an unusual row apart sooner than a usual one (Liu, Ting and
//! Zhou, 2008).

mod cut;
mod list;

use std::ops::Range;

use boscage_cpu::simd::Level;
use boscage_data::{Dataset, Rows, Schema};
use boscage_sample::Rng;

use self::list::RowList;
use crate::{BinaryRule, Bounds, Growth, NodeView, RuleTables, Split, Splitter};

/// Draws a feature that varies in the node, and a way to divide it. It never reads the target.
///
/// - A number is cut anywhere between the node's lowest and highest. A category sends a random
///   share of its levels to each side.
/// - Missing values take a side at random. If the node has none, a missing number follows the
///   larger child, and a level that the node never saw follows the smaller, unless most of
///   the node's rows have a level of their own.
/// - A node's [`Bounds`] start at its depth, which is the least that a path through it can be.
/// - Every gain is 0. A cut that breaks the [`LeafLimits`](crate::LeafLimits) makes a leaf.
#[derive(Clone, Debug)]
pub struct IsolationSplitter<'a, R> {
    data: &'a Dataset,
    schema: &'a Schema,
    values: &'a R,
    features: Option<&'a [usize]>,
    level: Level,
}

impl<'a> IsolationSplitter<'a, Dataset> {
    /// Splits the features of `data`.
    pub fn new(data: &'a Dataset) -> Self {
        Self::reading(data, data.schema(), data)
    }
}

impl<'a, R: Rows> IsolationSplitter<'a, R> {
    /// Splits the rows of `data`, whose features are those of `schema` and are read from `values`.
    ///
    /// A tree reads few of the cells, so `data` is best left without columns: none is then coded.
    pub fn reading(data: &'a Dataset, schema: &'a Schema, values: &'a R) -> Self {
        Self { data, schema, values, features: None, level: boscage_cpu::simd::level() }
    }

    /// Splits only these features, or all if there is no list.
    #[must_use]
    pub fn among(self, features: Option<&'a [usize]>) -> Self {
        Self { features, ..self }
    }

    /// Runs at a given SIMD level, which never changes the tree.
    #[must_use]
    pub fn at_level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// A cut of one of the features that vary, each as likely as another.
    #[inline]
    fn draw(&self, node: &Node, rng: &mut Rng, scratch: &mut Scratch) -> Option<Cut> {
        let n_features = self.features.map_or(self.schema.n_features(), <[_]>::len);
        let feature = |at| self.features.map_or(at, |features| features[at]);
        for _ in 0..n_features {
            if let Some(cut) = self.cut(feature(rng.below(n_features)), node, rng, scratch) {
                return Some(cut);
            }
        }
        // So many draws in vain say that few features vary, or none.
        let rows = scratch.list.rows(node.range.clone());
        let varying: Vec<_> =
            (0..n_features).map(feature).filter(|&feature| self.varies(feature, rows)).collect();
        self.cut(*varying.get(rng.below(varying.len()))?, node, rng, scratch)
    }
}

/// Where a node has its rows, and how many splits are above it.
#[derive(Clone, Debug)]
pub struct Node {
    range: Range<usize>,
    depth: u32,
}

/// A rule, by which the node's rows are in order already.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    rule: BinaryRule,
    n_left: usize,
}

/// The working space of an [`IsolationSplitter`].
#[derive(Debug, Default)]
pub struct Scratch {
    list: RowList,
    exact: Vec<f64>,
    tables: RuleTables,
    /// Whether every row weighs 1.
    is_plain: bool,
}

impl<R: Rows> Splitter for IsolationSplitter<'_, R> {
    type Rule = BinaryRule;
    type Node = Node;
    type Plan = Cut;
    type Scratch = Scratch;

    fn data(&self) -> &Dataset {
        self.data
    }

    fn root(&self, Growth { bag, .. }: Growth<'_>, _rng: &mut Rng, scratch: &mut Scratch) -> Node {
        let most = bag.counts().iter().fold(0, |most, &count| count.max(most));
        scratch.is_plain = most == 1 && bag.weights().is_none() && bag.unit() == 1.0;
        scratch.tables = RuleTables::default();
        Node { range: 0..scratch.list.start(bag), depth: 0 }
    }

    #[inline]
    fn n_rows(&self, node: &Node) -> usize {
        node.range.len()
    }

    #[inline]
    fn find(
        &self,
        node: &mut Node,
        growth: Growth<'_>,
        rng: &mut Rng,
        scratch: &mut Scratch,
    ) -> Option<Split<Cut>> {
        let cut = self.draw(node, rng, scratch)?;
        let (left, right) = scratch.list.rows(node.range.clone()).split_at(cut.n_left);
        let is_allowed = |rows: &[u32]| {
            let weight = || NodeView::new(self.data, growth, rows).weight();
            let is_weighed = growth.limits.min_weight > 0.0;
            growth.limits.allow(rows.len(), if is_weighed { weight() } else { 0.0 })
        };
        (is_allowed(left) && is_allowed(right)).then_some(Split { plan: cut, gain: 0.0 })
    }

    #[inline]
    fn apply(
        &self,
        Node { range, depth }: Node,
        Cut { rule, n_left }: Cut,
        _growth: Growth<'_>,
        _scratch: &mut Scratch,
        children: &mut Vec<Node>,
    ) -> BinaryRule {
        let (middle, depth) = (range.start + n_left, depth + 1);
        children
            .extend([range.start..middle, middle..range.end].map(|range| Node { range, depth }));
        rule
    }

    #[inline]
    fn view<'a>(
        &'a self,
        node: &Node,
        growth: Growth<'a>,
        scratch: &'a mut Scratch,
    ) -> NodeView<'a> {
        let mut view = NodeView::new(self.data, growth, scratch.list.rows(node.range.clone()));
        view.known_weight = scratch.is_plain.then_some(node.range.len() as f64);
        view.with_bounds(Bounds { low: node.depth.into(), high: f64::INFINITY })
    }

    fn finish(&self, scratch: &mut Scratch) -> RuleTables {
        std::mem::take(&mut scratch.tables)
    }
}
