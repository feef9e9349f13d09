//! Telling from a model's leaves that its training rows are in a table.

use boscage_cpu::Runner;
use boscage_data::Table;

use crate::{Ensemble, Error, Model, Tree, with_forest};

impl Model {
    /// Whether all of the training rows seem to be in a table: in any order, and perhaps among others.
    ///
    /// Each leaf knows how many training rows reached it. Such a table brings at least as many to
    /// every leaf, while new rows leave some small leaves short. Trees with few small leaves tell
    /// too little, and give `false`; they also fit their own rows little better than new ones.
    pub fn has_training_rows_in(&self, table: &Table<'_>, runner: &Runner) -> Result<bool, Error> {
        const MOST_TREES: usize = 8;
        /// If new rows would leave this many leaves short, none is short by chance.
        const CONVINCING: f64 = 15.0;
        let (mut n_expected_short, mut is_exact) = (0.0, true);
        for number in 0..self.n_trees().min(MOST_TREES) {
            let tree = self.member(number)?;
            let covers: Vec<usize> = with_forest!(tree.trees(), forest => {
                let tree = &forest.members()[0];
                let cover = |leaf| tree.leaf_cover(leaf).n_rows;
                tree.walk().map(|(node, _)| node.leaf().map_or(0, cover)).collect()
            });
            let mut counts = vec![0; covers.len()];
            tree.apply(table, runner)?.iter().for_each(|&node| counts[node] += 1);
            if counts.iter().zip(&covers).any(|(count, cover)| count < cover) {
                return Ok(false);
            }
            let n_grown_on = covers.iter().sum::<usize>() as f64;
            let share = n_grown_on / (n_grown_on + table.n_rows() as f64);
            n_expected_short +=
                covers.iter().map(|&cover| chance_of_fewer(cover, share)).sum::<f64>();
            is_exact &= counts == covers && covers.iter().filter(|&&cover| cover > 0).count() > 3;
        }
        Ok(is_exact || n_expected_short >= CONVINCING)
    }
}

/// The chance that fewer than `n_rows` new rows reach a leaf of `n_rows` training rows, where `share`
/// of all the rows are training rows. The count is negative binomial. It is 0 for a large leaf.
fn chance_of_fewer(n_rows: usize, share: f64) -> f64 {
    const LARGE: usize = 200;
    if n_rows >= LARGE {
        return 0.0;
    }
    let chances = (0..n_rows).scan(share.powi(n_rows as i32), |chance, count| {
        let next = *chance * (1.0 - share) * (n_rows + count) as f64 / (count + 1) as f64;
        Some(std::mem::replace(chance, next))
    });
    chances.sum()
}
