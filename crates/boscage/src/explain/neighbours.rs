//! Which rows a forest takes to be alike: those that end in the same leaves.

use boscage_cpu::Runner;
use boscage_cpu::memory::{Purpose, check_available};
use boscage_data::{Inputs, SettingError, Table};
use boscage_tree::Router;

use crate::error::Error;
use crate::model::Model;

/// How much a training row counts for another row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Similarity {
    /// The forest weight: each tree shares 1 evenly among the training rows in the row's leaf, and
    /// the trees are averaged. A row's weights add up to 1.
    Weight,
    /// The share of the trees in which the two end in the same leaf.
    Proximity,
}

const BLOCK_ROWS: usize = 1024;

/// One tree's training rows, leaf by leaf.
struct ByLeaf {
    starts: Vec<u32>,
    rows: Vec<u32>,
}

impl ByLeaf {
    fn new(n_leaves: usize, leaves: impl Iterator<Item = u32> + Clone) -> Self {
        // Each leaf's start is kept one place late, so that filling it leaves the next one's.
        let mut starts = vec![0; n_leaves + 2];
        leaves.clone().for_each(|leaf| starts[leaf as usize + 2] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut rows = vec![0; starts[n_leaves + 1] as usize];
        for (leaf, row) in leaves.zip(0..) {
            rows[starts[leaf as usize + 1] as usize] = row;
            starts[leaf as usize + 1] += 1;
        }
        Self { starts, rows }
    }

    fn of(&self, leaf: u32) -> &[u32] {
        &self.rows[self.starts[leaf as usize] as usize..self.starts[leaf as usize + 1] as usize]
    }
}

impl Model {
    /// For each row of `table`, the rows of `training` that share a leaf with it, each with its
    /// similarity: the nearest first, and no more than `most`.
    ///
    /// A model holds no rows, so `training` may be any table. Every row of it counts in every tree.
    pub fn neighbours(
        &self,
        training: &Table<'_>,
        table: &Table<'_>,
        similarity: Similarity,
        most: Option<usize>,
        runner: &Runner,
    ) -> Result<Vec<Vec<(u32, f64)>>, Error> {
        if most == Some(0) {
            return Err(SettingError::setting("k", 0, "at least 1").into());
        }
        let (n_training, trees) = (training.n_rows(), Vec::from_iter(self.forest.trees()));
        let by_leaf = {
            let blocks = self.leaves_in_blocks(training, runner)?;
            let leaves =
                |tree: usize| blocks.iter().flat_map(move |block| block[tree].iter().copied());
            runner.map(0..trees.len(), |tree| ByLeaf::new(trees[tree].n_leaves(), leaves(tree)))
        };
        let (blocks, most) = (self.leaves_in_blocks(table, runner)?, most.unwrap_or(n_training));
        let sharing = |block: usize, row: usize| {
            by_leaf.iter().zip(&blocks[block]).map(move |(tree, leaves)| tree.of(leaves[row]))
        };
        let place = |row: usize| (row / BLOCK_ROWS, row % BLOCK_ROWS);
        let at_most = |(block, row)| sharing(block, row).map(<[_]>::len).sum::<usize>().min(most);
        let n_pairs: usize = (0..table.n_rows()).map(place).map(at_most).sum();
        check_available(n_pairs.saturating_mul(16), || {
            Purpose::new("the neighbours of these rows", "lower `k`")
        })?;

        let scratch = || vec![0.0; n_training];
        let found =
            runner.map_with((0..table.n_rows()).map(place), scratch, |sums, (block, row)| {
                runner.check()?;
                let (mut touched, mut n_trees) = (Vec::new(), 0.0);
                for rows in sharing(block, row)
                    .filter(|rows| similarity == Similarity::Proximity || !rows.is_empty())
                {
                    let each = if similarity == Similarity::Weight {
                        1.0 / rows.len() as f64
                    } else {
                        1.0
                    };
                    n_trees += 1.0;
                    for &other in rows {
                        touched.extend((sums[other as usize] == 0.0).then_some(other));
                        sums[other as usize] += each;
                    }
                }
                let mut nearest = Vec::from_iter(
                    touched
                        .into_iter()
                        .map(|other| (other, std::mem::take(&mut sums[other as usize]) / n_trees)),
                );
                let order =
                    |a: &(u32, f64), b: &(u32, f64)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
                if most < nearest.len() {
                    nearest = nearest.select_nth_unstable_by(most, order).0.to_vec();
                }
                nearest.sort_unstable_by(order);
                Ok(nearest)
            });
        found.into_iter().collect()
    }

    /// For each block of rows and each tree, the leaf of each row.
    fn leaves_in_blocks(
        &self,
        table: &Table<'_>,
        runner: &Runner,
    ) -> Result<Vec<Vec<Vec<u32>>>, Error> {
        let (inputs, n_rows) = (Inputs::new(self.schema(), table)?, table.n_rows());
        check_available(n_rows.saturating_mul(8 * self.n_trees()), || {
            Purpose::new("the leaves of these rows", "pass fewer rows")
        })?;
        let scratch = || (Router::default(), Vec::new());
        let blocks =
            runner.map_with((0..n_rows).step_by(BLOCK_ROWS), scratch, |(router, buffer), first| {
                runner.check()?;
                let rows = first..n_rows.min(first + BLOCK_ROWS);
                let (mut leaves, block) =
                    (vec![vec![0; rows.len()]; self.n_trees()], inputs.block(rows, buffer));
                self.forest
                    .trees()
                    .zip(&mut leaves)
                    .for_each(|(tree, leaves)| tree.route(&block, router, leaves));
                Ok(leaves)
            });
        blocks.into_iter().collect()
    }
}
