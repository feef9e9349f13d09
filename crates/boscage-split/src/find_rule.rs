//! The short way to a splitter of your own.

use std::ops::Range;

use boscage_data::{Dataset, Row};
use boscage_sample::Rng;

use crate::{Growth, NodeView, Rule, Split, Splitter, Tables};

/// Looks at a node and proposes a rule. [`RowSplitter`] does the rest of a [`Splitter`]'s work.
///
/// # Laws
/// - The result depends on the node and `rng` alone.
/// - A gain is finite and not negative.
pub trait FindRule: Sync {
    /// What it returns: a [`Rule`] of your own, or a [`BinaryTest`](crate::BinaryTest) for trees of
    /// the built-in rule.
    type Rule: ProposedRule;

    /// The best rule for a node, which is never pure.
    ///
    /// If the rule sends every row one way, or makes a child smaller than the node's
    /// [`limits`](NodeView::limits), the node becomes a leaf.
    fn find(&self, node: &NodeView<'_>, rng: &mut Rng) -> Option<Split<Self::Rule>>;

    /// The impurity of a node for each unit of its weight; 0 if there is no such measure.
    fn impurity(&self, _node: &NodeView<'_>) -> f64 {
        0.0
    }
}

/// A rule as a [`FindRule`] returns it: whole, with no need of a tree's tables. Every [`Rule`] that
/// has no tables is one already.
///
/// # Laws
/// - The stored rule has the same branches, and sends each of the node's rows down the same one.
pub trait ProposedRule {
    /// The form that a tree stores.
    type Rule: Rule;

    /// The number of branches.
    fn n_children(&self) -> usize {
        2
    }

    /// The branch that a row takes.
    fn route(&self, row: &impl Row) -> usize;

    /// The stored form, made once `node` is certain to be split.
    fn into_rule(
        self,
        node: &NodeView<'_>,
        tables: &mut <Self::Rule as Rule>::Tables,
    ) -> Self::Rule;
}

impl<R: Rule<Tables = ()>> ProposedRule for R {
    type Rule = Self;

    fn n_children(&self) -> usize {
        self.n_branches()
    }

    fn route(&self, row: &impl Row) -> usize {
        self.branch(row, &())
    }

    fn into_rule(self, _node: &NodeView<'_>, (): &mut ()) -> Self {
        self
    }
}

/// A [`Splitter`] made from a [`FindRule`]. A node is a range of one list of rows.
#[derive(Clone, Debug)]
pub struct RowSplitter<'a, F> {
    data: &'a Dataset,
    finder: F,
}

impl<'a, F: FindRule> RowSplitter<'a, F> {
    /// Splits `data` by the rules that `finder` proposes.
    pub fn new(data: &'a Dataset, finder: F) -> Self {
        Self { data, finder }
    }
}

/// Where a [`RowSplitter`]'s node has its rows.
#[derive(Clone, Debug)]
pub struct RowRange {
    /// The parent's range, if the node has no rows.
    shown: Range<usize>,
    n_rows: usize,
}

impl<F: FindRule> Splitter for RowSplitter<'_, F> {
    type Rule = <F::Rule as ProposedRule>::Rule;
    type Node = RowRange;
    /// The rule, and the rows of each of its branches.
    type Plan = (F::Rule, Vec<Vec<u32>>);
    /// The list of rows, and the tree's tables.
    type Scratch = (Vec<u32>, Tables<Self>);

    fn data(&self) -> &Dataset {
        self.data
    }

    fn root(
        &self,
        growth: Growth<'_>,
        _rng: &mut Rng,
        (rows, tables): &mut Self::Scratch,
    ) -> RowRange {
        *tables = Default::default();
        rows.clear();
        rows.extend(growth.bag.rows());
        RowRange { shown: 0..rows.len(), n_rows: rows.len() }
    }

    fn n_rows(&self, node: &RowRange) -> usize {
        node.n_rows
    }

    fn find(
        &self,
        node: &mut RowRange,
        growth: Growth<'_>,
        rng: &mut Rng,
        scratch: &mut Self::Scratch,
    ) -> Option<Split<Self::Plan>> {
        let view = self.view(node, growth, scratch);
        if view.is_pure() {
            return None;
        }
        let Split { plan: rule, gain } = self.finder.find(&view, rng)?;
        let mut branches = vec![Vec::new(); rule.n_children()];
        for &row in view.rows() {
            branches[rule.route(&view.row(row as usize))].push(row);
        }
        let is_allowed = |rows: &Vec<u32>| {
            let weight = || NodeView::new(self.data, growth, rows).weight();
            rows.is_empty()
                || (rows.len() < node.n_rows && growth.limits.allow(rows.len(), weight()))
        };
        branches.iter().all(is_allowed).then_some(Split { plan: (rule, branches), gain })
    }

    fn apply(
        &self,
        node: RowRange,
        (rule, branches): Self::Plan,
        growth: Growth<'_>,
        (rows, tables): &mut Self::Scratch,
        children: &mut Vec<RowRange>,
    ) -> Self::Rule {
        let mut start = node.shown.start;
        for branch in branches {
            let range = start..start + branch.len();
            rows[range.clone()].copy_from_slice(&branch);
            start = range.end;
            let shown = if branch.is_empty() { node.shown.clone() } else { range };
            children.push(RowRange { shown, n_rows: branch.len() });
        }
        rule.into_rule(&NodeView::new(self.data, growth, &rows[node.shown]), tables)
    }

    fn view<'a>(
        &'a self,
        node: &RowRange,
        growth: Growth<'a>,
        (rows, _): &'a mut Self::Scratch,
    ) -> NodeView<'a> {
        NodeView::new(self.data, growth, &rows[node.shown.clone()])
    }

    fn impurity(&self, node: &NodeView<'_>) -> f64 {
        self.finder.impurity(node)
    }

    fn finish(&self, (_, tables): &mut Self::Scratch) -> Tables<Self> {
        std::mem::take(tables)
    }
}
