//! The short way to a splitter of your own.

use std::ops::Range;

use boscage_data::Dataset;
use boscage_sample::Rng;

use crate::{Growth, NodeView, Rule, Split, Splitter};

/// Looks at a node and proposes a rule. [`RowSplitter`] does the rest of a [`Splitter`]'s work.
///
/// # Laws
/// - The result depends on the node and `rng` alone.
/// - A gain is finite and not negative.
pub trait FindRule: Sync {
    /// The rules that it makes.
    type Rule: Rule<Tables = ()>;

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
    type Rule = F::Rule;
    type Node = RowRange;
    /// The rule, and the rows of each of its branches.
    type Plan = (F::Rule, Vec<Vec<u32>>);
    type Scratch = Vec<u32>;

    fn data(&self) -> &Dataset {
        self.data
    }

    fn root(&self, growth: Growth<'_>, _rng: &mut Rng, rows: &mut Vec<u32>) -> RowRange {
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
        rows: &mut Vec<u32>,
    ) -> Option<Split<Self::Plan>> {
        let view = self.view(node, growth, rows);
        if view.is_pure() {
            return None;
        }
        let Split { plan: rule, gain } = self.finder.find(&view, rng)?;
        let mut branches = vec![Vec::new(); rule.n_branches()];
        for &row in view.rows() {
            branches[rule.branch(&view.row(row as usize), &())].push(row);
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
        _growth: Growth<'_>,
        rows: &mut Vec<u32>,
        children: &mut Vec<RowRange>,
    ) -> F::Rule {
        let mut start = node.shown.start;
        for branch in branches {
            let range = start..start + branch.len();
            rows[range.clone()].copy_from_slice(&branch);
            start = range.end;
            let shown = if branch.is_empty() { node.shown.clone() } else { range };
            children.push(RowRange { shown, n_rows: branch.len() });
        }
        rule
    }

    fn view<'a>(
        &'a self,
        node: &RowRange,
        growth: Growth<'a>,
        rows: &'a mut Vec<u32>,
    ) -> NodeView<'a> {
        NodeView::new(self.data, growth, &rows[node.shown.clone()])
    }

    fn impurity(&self, node: &NodeView<'_>) -> f64 {
        self.finder.impurity(node)
    }
}
