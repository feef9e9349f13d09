//! Minimal cost-complexity pruning (Breiman and others, 1984).
//!
//! A tree costs its leaves' impurity, each by its share of the weight, plus `alpha` for each leaf.
//! Pruning keeps the smallest subtree of least cost.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use boscage_data::{Dataset, Rows};
use boscage_sample::Bag;
use boscage_split::{Bounds, NodeView, Rule};

use crate::refit::NodeRows;
use crate::{Cover, DecisionTree, Error, LeafModel, Leaves, NodeId, Tree};

/// How a tree is pruned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pruning {
    /// The cost of a leaf.
    pub alpha: f64,
    /// Set for a tree that was grown under monotone constraints. A new leaf then predicts within
    /// the range of those that it replaces, so the constraints still hold.
    pub is_monotone: bool,
}

/// One of the subtrees that pruning passes through as `alpha` rises.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PruningStep {
    /// The least `alpha` that prunes this far.
    pub alpha: f64,
    /// The impurity of the leaves that are left, each by its share of the weight.
    pub impurity: f64,
}

/// Splits that go together at one `alpha`: a split, and those below it that last as long.
#[derive(Clone, Copy)]
struct Link {
    gain: f64,
    n_leaves_saved: usize,
}

impl Link {
    fn alpha(&self) -> f64 {
        self.gain / self.n_leaves_saved as f64
    }
}

impl Ord for Link {
    fn cmp(&self, other: &Self) -> Ordering {
        self.alpha().total_cmp(&other.alpha())
    }
}

impl PartialOrd for Link {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Link {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Link {}

impl<R: Rule, L: Leaves> DecisionTree<R, L> {
    /// The whole tree at `alpha` 0, and then a step for each weakest link, down to the root alone.
    pub fn pruning_path(&self) -> Vec<PruningStep> {
        let covers = self.split_covers();
        let leaves = (0..self.n_leaves()).map(|leaf| self.leaf_cover(leaf));
        let impurity = leaves.map(|leaf| leaf.impurity * leaf.weight).sum::<f64>();
        let mut impurity = impurity / self.cover(self.root(), &covers).weight;
        let mut path = vec![PruningStep { alpha: 0.0, impurity }];
        for link in self.weakest_links(&covers).1.into_sorted_vec() {
            impurity += link.gain;
            path.push(PruningStep { alpha: link.alpha(), impurity });
        }
        path
    }

    /// The pruned tree, with its leaves fitted again by `leaf_model`.
    ///
    /// Fails unless `data` and `bag` put the rows and the weight in each leaf that it was grown with.
    pub fn pruned(
        self,
        pruning: Pruning,
        leaf_model: &impl LeafModel<Leaves = L>,
        data: &Dataset,
        bag: &Bag,
    ) -> Result<Self, Error>
    where
        R: Clone,
    {
        let (covers, node_rows) = (self.split_covers(), NodeRows::new(&self, data, bag)?);
        // Covers keep weights in single precision, relative to the heaviest.
        let negligible = 1e-30 * self.cover(self.root(), &covers).weight;
        let has_own_rows = |leaf: usize| {
            let (rows, cover) = (node_rows.of(NodeId::of_leaf(leaf)), self.leaf_cover(leaf));
            let weight: f64 = rows.iter().map(|&row| bag.weight(row as usize)).sum();
            rows.len() == cover.n_rows
                && (weight - cover.weight).abs() <= 1e-5 * weight + negligible
        };
        if !(0..self.n_leaves()).all(has_own_rows) {
            return Err(Error::OtherBag);
        }
        let (alphas, _) = self.weakest_links(&covers);
        let resolve =
            |node: NodeId| (node, node.split().is_some_and(|split| alphas[split] > pruning.alpha));
        let fit = |node, view: NodeView<'_>, leaves: &mut L| {
            let bounds = if pruning.is_monotone { self.range(node, data) } else { Bounds::NONE };
            leaf_model.fit(&view.with_bounds(bounds), leaves);
            self.cover(node, &covers)
        };
        let (mut builder, leaves) = self.rebuild(leaf_model, &node_rows, resolve, fit)?;
        Ok(builder.finish(self.tables, leaves))
    }

    /// For each split, the `alpha` at which it goes unless one above it has; and the root's links.
    ///
    /// Links move from the smaller heap to the larger, so this takes O(n log² n) at any depth.
    fn weakest_links(&self, covers: &[Cover]) -> (Vec<f64>, BinaryHeap<Link>) {
        let total_weight = self.cover(self.root(), covers).weight;
        let (gains, mut alphas) = (self.gains(), vec![0.0; self.n_splits()]);
        let mut heaps = vec![BinaryHeap::<Link>::new(); self.n_splits()];
        for split in (0..self.n_splits()).rev() {
            let children = self.children(split);
            let mut below = BinaryHeap::new();
            for child in children.iter().filter_map(|child| child.split()) {
                below.append(&mut std::mem::take(&mut heaps[child]));
            }
            let with_rows = children.iter().filter(|&&child| self.cover(child, covers).n_rows > 0);
            let n_leaves_saved = with_rows.count().max(2) - 1;
            let mut link = Link { gain: gains[split] / total_weight, n_leaves_saved };
            while let Some(&stronger) = below.peek().filter(|&&strongest| strongest >= link) {
                link.gain += stronger.gain;
                link.n_leaves_saved += stronger.n_leaves_saved;
                below.pop();
            }
            alphas[split] = link.alpha();
            below.push(link);
            heaps[split] = below;
        }
        (alphas, heaps.into_iter().next().unwrap_or_default())
    }

    /// The range of the value, or of the second class's share, in the leaves at or below a node.
    fn range(&self, node: NodeId, data: &Dataset) -> Bounds {
        let mut range = Bounds { low: f64::INFINITY, high: f64::NEG_INFINITY };
        let mut stack = vec![node];
        while let Some(node) = stack.pop() {
            stack.extend(node.split().map_or(&[][..], |split| self.children(split)));
            let Some(leaf) = node.leaf() else { continue };
            let mut prediction = vec![0.0; self.width()];
            self.add_prediction(leaf, &data.row(0), 1.0, &mut prediction);
            let last = prediction[self.width() - 1];
            range = Bounds { low: range.low.min(last), high: range.high.max(last) };
        }
        if self.n_splits() == 0 { Bounds::NONE } else { range }
    }
}

#[cfg(test)]
mod tests {
    use boscage_data::{Table, Target};
    use boscage_sample::Rng;
    use boscage_split::{BinaryRule, BinarySplitter, SplitOptions, SquaredError};

    use super::*;
    use crate::{MeanValue, RegressionLeaves, TreeLimits};

    fn grow(x: Vec<f64>, y: &[f64]) -> (Dataset, DecisionTree<BinaryRule, RegressionLeaves>) {
        let table = Table::from_columns([("x", x.into())]).unwrap();
        let data = Dataset::new(&table, Target::values(y)).unwrap();
        let splitter = BinarySplitter::new(&data, SquaredError, SplitOptions::default()).unwrap();
        let tree = DecisionTree::fit(&splitter, &MeanValue, &TreeLimits::default(), 0).unwrap();
        drop(splitter);
        (data, tree)
    }

    fn prune(
        tree: &DecisionTree<BinaryRule, RegressionLeaves>,
        data: &Dataset,
        alpha: f64,
    ) -> DecisionTree<BinaryRule, RegressionLeaves> {
        let bag = Bag::new(vec![1; data.n_rows()]);
        tree.clone().pruned(Pruning { alpha, is_monotone: false }, &MeanValue, data, &bag).unwrap()
    }

    /// The squared error and the number of leaves of every subtree at a node, from the rows alone.
    fn subtrees(tree: &impl Tree, node: NodeId, data: &Dataset, y: &[f64]) -> Vec<(f64, usize)> {
        let rows = (0..y.len()).filter(|&row| tree.path(&data.row(row)).any(|on| on == node));
        let values: Vec<f64> = rows.map(|row| y[row]).collect();
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let mut all = vec![(values.iter().map(|value| (value - mean).powi(2)).sum(), 1)];
        if let Some(split) = node.split() {
            let [left, right] = [0, 1].map(|at| subtrees(tree, tree.children(split)[at], data, y));
            all.extend(left.iter().flat_map(|l| right.iter().map(|r| (l.0 + r.0, l.1 + r.1))));
        }
        all
    }

    #[test]
    fn the_pruned_tree_costs_least_of_all_subtrees() {
        for seed in 0..30 {
            let mut rng = Rng::new(seed);
            let y: Vec<f64> = (0..14).map(|_| rng.unit()).collect();
            let (data, tree) = grow((0..14).map(f64::from).collect(), &y);
            let all = subtrees(&tree, tree.root(), &data, &y);
            let path = tree.pruning_path();
            assert_eq!(prune(&tree, &data, path[path.len() - 1].alpha).n_leaves(), 1);
            for steps in path.windows(2) {
                let alpha = steps[0].alpha.midpoint(steps[1].alpha);
                let cost =
                    |&(error, n_leaves): &(f64, usize)| error / 14.0 + alpha * n_leaves as f64;
                let best = all.iter().min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap();
                let pruned = prune(&tree, &data, alpha);
                let error = |row: usize| (pruned.predict(&data.row(row))[0] - y[row]).powi(2);
                assert!(pruned.is_sound(data.schema()));
                assert_eq!(pruned.n_leaves(), best.1);
                assert!(((0..14).map(error).sum::<f64>() - best.0).abs() < 1e-12);
                assert!((steps[0].impurity - best.0 / 14.0).abs() < 1e-7);
            }
        }
    }

    #[test]
    fn another_bag_than_the_trees_own_is_refused() {
        let (data, tree) = grow(vec![1.0, 2.0, 3.0, 4.0], &[1.0, 1.0, 5.0, 9.0]);
        let pruning = Pruning { alpha: 0.1, is_monotone: false };
        let error = |bag: Bag| tree.clone().pruned(pruning, &MeanValue, &data, &bag).err();
        assert_eq!(error(Bag::new(vec![1; 4])), None);
        assert_eq!(error(Bag::new(vec![2, 0, 1, 1])), Some(Error::OtherBag));
        assert_eq!(error(Bag::new(vec![1, 1, 1, 2])), Some(Error::OtherBag));
        assert_eq!(error(Bag::new(vec![1; 3])), Some(Error::Bag));
    }

    #[test]
    fn a_deep_tree_is_pruned_on_a_small_stack() {
        let work = || {
            let y: Vec<f64> = (0..3000).map(|row| f64::from(row % 2)).collect();
            let (data, tree) = grow((0..3000).map(f64::from).collect(), &y);
            [1e-9, 1.0].map(|alpha| prune(&tree, &data, alpha).n_leaves())
        };
        let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap();
        assert_eq!(thread.join().unwrap(), [3000, 1]);
    }
}
