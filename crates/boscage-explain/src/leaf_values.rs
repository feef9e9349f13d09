//! What a leaf adds to its forest's prediction.

use boscage_data::SettingError;
use boscage_ensemble::{Contributions, Ensemble, Error, Forest};
use boscage_split::Rule;
use boscage_tree::{DecisionTree, Leaves};
use ndarray::Array2;

/// Whether what some leaf predicts depends on the row, as a linear leaf's does.
pub fn reads_rows<R: Rule, L: Leaves>(forest: &Forest<R, L>) -> bool {
    forest.members().iter().any(|tree| tree.leaves().describe(0, forest.schema()).is_some())
}

/// For each leaf of a tree and each output, what the leaf adds to the forest's
/// [`expected_value`](crate::expected_value). The leaves must not [read rows](reads_rows).
pub fn leaf_deviations<R: Rule, L: Leaves>(forest: &Forest<R, L>, tree: usize) -> Array2<f64> {
    let mut values = LeafValues::of(forest);
    let (mean, n_leaves) = (values.mean(tree), forest.members()[tree].n_leaves());
    let mut sums = vec![0.0; n_leaves * mean.len()];
    for (leaf, sums) in sums.chunks_mut(mean.len()).enumerate() {
        values.add(tree, leaf, 1.0, sums);
    }
    let divisor = forest.aggregation().divisor(forest.total_weight());
    Array2::from_shape_fn((n_leaves, mean.len()), |(leaf, place)| {
        (sums[leaf * mean.len() + place] - mean[place]) / divisor
    })
}

/// Whether every rule reads just one feature.
pub(crate) fn has_simple_rules<R: Rule, L: Leaves>(forest: &Forest<R, L>) -> bool {
    let is_simple = |tree: &DecisionTree<R, L>| {
        (0..tree.n_splits()).all(|split| tree.rule(split).features().count() == 1)
    };
    forest.members().iter().all(is_simple)
}

/// Reads leaves that predict the same for every row, as their forest counts them.
pub(crate) struct LeafValues<'a, R: Rule, L> {
    forest: &'a Forest<R, L>,
    contributions: Contributions<'a, Forest<R, L>>,
}

impl<'a, R: Rule, L: Leaves> LeafValues<'a, R, L> {
    pub(crate) fn of(forest: &'a Forest<R, L>) -> Self {
        Self { forest, contributions: Contributions::new(forest) }
    }

    /// Fails if what the leaves predict depends on the row.
    pub(crate) fn check(forest: &Forest<R, L>) -> Result<(), Error> {
        let needs = || SettingError::needs("SHAP", "leaves that predict the same for every row");
        if reads_rows(forest) { Err(needs().into()) } else { Ok(()) }
    }

    /// Adds `factor` times what a tree's leaf contributes to `sums`.
    #[inline]
    pub(crate) fn add(&mut self, tree: usize, leaf: usize, factor: f64, sums: &mut [f64]) {
        let no_row: &[f64] = &[];
        self.contributions.add(tree, leaf, &no_row, factor, sums);
    }

    /// A tree's mean contribution for its training rows.
    pub(crate) fn mean(&mut self, number: usize) -> Vec<f64> {
        let tree = &self.forest.members()[number];
        let weights = (0..tree.n_leaves()).map(|leaf| tree.leaf_cover(leaf).weight);
        let total: f64 = weights.clone().sum();
        let mut mean = vec![0.0; self.forest.outputs().width()];
        for (leaf, weight) in weights.enumerate() {
            self.add(number, leaf, weight / total, &mut mean);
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
