//! What training measured of a tree, apart from what prediction reads.

use boscage_split::Rule;
use serde::{Deserialize, Serialize};

use crate::compact::Compact;
use crate::{DecisionTree, Leaves, NodeId, Tree};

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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Statistics {
    /// For each split.
    gains: Compact,
    pub(crate) n_leaves: usize,
    /// For each leaf. A split's cover follows from those below it.
    n_rows: Compact,
    weights: Compact,
    impurities: Compact,
}

impl Statistics {
    /// From each leaf's rows, weight and impurity. The gains are [set](DecisionTree::with_gains) later.
    pub(crate) fn new([n_rows, weights, impurities]: [&[f64]; 3]) -> Self {
        let n_leaves = n_rows.len();
        let [n_rows, weights, impurities] = [n_rows, weights, impurities].map(Compact::new);
        Self { gains: Compact::Implied, n_leaves, n_rows, weights, impurities }
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let Self { gains, n_rows, weights, impurities, .. } = self;
        [gains, n_rows, weights, impurities].map(Compact::heap_bytes).iter().sum()
    }
}

impl<R: Rule, L: Leaves> DecisionTree<R, L> {
    /// For each split, the fall in impurity times its weight.
    pub fn gains(&self) -> Vec<f64> {
        let (n_splits, Statistics { gains, weights, .. }) = (self.n_splits(), &self.statistics);
        let mut gains = Vec::from_iter((0..n_splits).map(|split| gains.get(split)));
        if self.statistics.gains != Compact::Implied || !self.links.is_empty() {
            return gains;
        }
        // Splits come first and then leaves, each with its weight and its mean.
        let leaf = |leaf| [weights.get(leaf), self.leaves.value(leaf).unwrap_or(0.0)];
        let mut nodes = vec![[0.0; 2]; n_splits];
        nodes.extend((0..self.n_leaves()).map(leaf));
        for (split, gain) in gains.iter_mut().enumerate().rev() {
            let [[left, low], [right, high]] =
                self.splits[split].children.map(|child| nodes[child.place(n_splits)]);
            let (gap, share) = (high - low, right / (left + right));
            (*gain, nodes[split]) = (gap * gap * left * share, [left + right, low + gap * share]);
        }
        gains
    }

    /// Keeps the gains, unless they follow from the leaves, as those of the squared error do.
    pub(crate) fn with_gains(mut self, gains: &[f64]) -> Self {
        // The search counts in fixed point, and its rounding grows with the tree.
        let precision = 1e-7 * (gains.len() as f64).sqrt();
        let add = |(error, total), (implied, gain): (f64, &f64)| {
            (error + (implied - gain).abs(), total + gain)
        };
        let are_implied = self.leaves.value(0).is_some() && gains.first() > Some(&0.0) && {
            let (error, total) = self.gains().into_iter().zip(gains).fold((0.0, 0.0), add);
            error / total < precision
        };
        if !are_implied {
            self.statistics.gains = Compact::new(gains);
        }
        self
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
        for (split, gain) in self.gains().into_iter().enumerate().rev() {
            let mut sum = Cover { impurity: gain, ..Cover::default() };
            for &child in self.children(split) {
                let child = self.cover(child, &covers);
                sum.n_rows += child.n_rows;
                sum.weight += child.weight;
                sum.impurity += child.impurity * child.weight;
            }
            covers[split] = Cover { impurity: sum.impurity / sum.weight, ..sum };
        }
        covers
    }

    pub(crate) fn cover(&self, node: NodeId, split_covers: &[Cover]) -> Cover {
        node.leaf()
            .map_or_else(|| split_covers[node.to_bits() as usize], |leaf| self.leaf_cover(leaf))
    }

    /// Each feature's share of the gains of all splits; all 0 if there is no gain.
    ///
    /// This favours features with many values, such as ids, which can fit noise.
    pub fn impurity_importance(&self, n_features: usize) -> Vec<f64> {
        let mut importance = vec![0.0; n_features];
        self.add_gains(|total| total, &mut importance);
        importance
    }

    /// Adds each split's gain to the `importance` of its features, in the unit that `unit_of` makes of
    /// their sum. A unit that is not above 0 adds nothing.
    pub fn add_gains(&self, unit_of: impl FnOnce(f64) -> f64, importance: &mut [f64]) {
        let gains = self.gains();
        let unit = unit_of(gains.iter().sum());
        for (split, gain) in self.splits.iter().zip(gains).filter(|_| unit > 0.0) {
            let share = gain / unit / split.rule.features().count() as f64;
            split.rule.features().for_each(|feature| importance[feature] += share);
        }
    }
}
