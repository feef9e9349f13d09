//! What a leaf adds to its forest's prediction.

use boscage_data::{Outputs, likeliest};
use boscage_ensemble::{Ensemble, Error, Forest, Voting};
use boscage_split::Rule;
use boscage_tree::{DecisionTree, Leaves, Tree};

/// Reads leaves as their forest counts them: by their values, or as votes.
#[derive(Clone)]
pub(crate) struct LeafValues<'a> {
    outputs: &'a Outputs,
    voting: Voting,
    shares: Vec<f64>,
}

impl<'a> LeafValues<'a> {
    /// Fails if what the leaves predict depends on the row.
    pub(crate) fn of<R: Rule, L: Leaves>(forest: &'a Forest<R, L>) -> Result<Self, Error> {
        let reads_rows = |tree: &DecisionTree<R, L>| tree.leaves().describe(0, forest.schema());
        if forest.members().iter().any(|tree| reads_rows(tree).is_some()) {
            let needs = "leaves that predict the same for every row";
            return Err(boscage_split::Error::needs("an explanation", needs).into());
        }
        Ok(Self { outputs: forest.outputs(), voting: forest.voting(), shares: Vec::new() })
    }

    /// Adds `weight` times a leaf's answer to `sums`.
    #[inline]
    pub(crate) fn add(&mut self, tree: &impl Tree, leaf: usize, weight: f64, sums: &mut [f64]) {
        let no_row: &[f64] = &[];
        if self.voting == Voting::Average {
            return tree.add_prediction(leaf, &no_row, weight, sums);
        }
        self.shares.clear();
        self.shares.resize(sums.len(), 0.0);
        tree.add_prediction(leaf, &no_row, 1.0, &mut self.shares);
        for classes in self.outputs.class_ranges() {
            sums[classes.start + likeliest(&self.shares[classes])] += weight;
        }
    }

    /// A tree's mean answer for its training rows.
    pub(crate) fn mean<R: Rule, L: Leaves>(&mut self, tree: &DecisionTree<R, L>) -> Vec<f64> {
        let weights = (0..tree.n_leaves()).map(|leaf| tree.leaf_cover(leaf).weight);
        let (total, mut mean) = (weights.clone().sum::<f64>(), vec![0.0; tree.width()]);
        for (leaf, weight) in weights.enumerate() {
            self.add(tree, leaf, weight / total, &mut mean);
        }
        mean
    }
}

/// A list of `n_rows * n_columns` zeros, if there is the memory.
pub(crate) fn zeros(n_rows: usize, n_columns: usize) -> Result<Vec<f64>, Error> {
    let what = || format!("{n_rows} rows of {n_columns} numbers");
    let purpose = || boscage_cpu::memory::Purpose::new(what(), "explain fewer rows at a time");
    Ok(boscage_cpu::memory::try_zeroed(n_rows.saturating_mul(n_columns), purpose)?)
}
