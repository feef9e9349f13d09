//! Adding up the predictions of an ensemble's members.

use std::ops::Range;

use boscage_cpu::memory::{Purpose, try_zeroed};
use boscage_cpu::{Cancelled, Runner};
use boscage_data::{ByColumn, Row, Rows};
use boscage_tree::{Router, Tree};
use ndarray::Array2;

use crate::{Contributions, Ensemble, Error, Voting};

/// Fills a matrix of `n_rows` by `n_columns`, a block of rows to a job. `fill` gets the thread's accumulator,
/// a buffer for the block's values, its rows, and its part of the matrix.
pub(crate) fn in_blocks<E: Ensemble, T: Clone + Default + Send>(
    ensemble: &E,
    (n_rows, n_columns): (usize, usize),
    row_bytes: usize,
    runner: &Runner,
    fill: impl Fn(
        &mut Accumulator<'_, E>,
        &mut Vec<f64>,
        Range<usize>,
        &mut [T],
    ) -> Result<(), Cancelled>
    + Sync,
) -> Result<Array2<T>, Error> {
    /// With fewer leaves to find than this, another thread takes longer to wake than to help.
    const MIN_LEAVES: usize = 8192;
    ensemble.check()?;
    let width = ensemble.outputs().width();
    let fewest_rows = MIN_LEAVES.div_ceil(ensemble.members().len().max(1));
    // Each block reads every tree from memory again. For large trees that costs more than the rows
    // leaving the second cache does.
    let tree_bytes = ensemble.members().first().map_or(0, Tree::n_bytes);
    let block_bytes = tree_bytes.saturating_mul(64).clamp(1 << 18, 1 << 22);
    let rows_in = |n_bytes: usize| n_bytes / (row_bytes + 8 * width).max(1);
    // Of a wide row a tree reads little, and it takes hundreds in flight to hide the waits.
    let most_rows = rows_in(block_bytes).max(rows_in(1 << 25).clamp(64, 512));
    let n_blocks = n_rows.div_ceil(most_rows).next_multiple_of(runner.n_threads());
    let block_rows = n_rows.div_ceil(n_blocks.max(1)).max(fewest_rows);
    let mut predictions = try_zeroed(n_rows.saturating_mul(n_columns), || {
        let what = format!("{n_rows} predictions of {n_columns} numbers");
        Purpose::new(what, "predict fewer rows at a time")
    })?;
    let blocks =
        predictions.chunks_mut((block_rows * n_columns).max(1)).zip((0..).step_by(block_rows));
    let scratch = || (Accumulator::new(ensemble), Vec::new());
    let results = runner.map_with(blocks, scratch, |(accumulator, buffer), (sums, first)| {
        fill(accumulator, buffer, first..first + sums.len() / n_columns, sums)
    });
    results.into_iter().collect::<Result<(), _>>()?;
    Ok(Array2::from_shape_vec((n_rows, n_columns), predictions).expect("the sizes are equal"))
}

/// One thread's working space for adding up predictions.
pub(crate) struct Accumulator<'a, E> {
    ensemble: &'a E,
    router: Option<Box<Router>>,
    contributions: Contributions<'a, E>,
}

impl<'a, E: Ensemble> Accumulator<'a, E> {
    /// With fewer rows than this, there is more to overlap among the trees than among the rows.
    const FEW_ROWS: usize = 12;

    pub(crate) fn new(ensemble: &'a E) -> Self {
        Self { ensemble, router: None, contributions: Contributions::new(ensemble) }
    }

    pub(crate) fn predict_rows(
        &mut self,
        rows: &impl Rows,
        sums: &mut [f64],
        runner: &Runner,
    ) -> Result<(), Cancelled> {
        let width = self.ensemble.outputs().width();
        if rows.n_rows() < Self::FEW_ROWS {
            sums.chunks_mut(width)
                .enumerate()
                .for_each(|(row, sums)| self.predict_row(&rows.row(row), sums));
            return Ok(());
        }
        let all_rows: Vec<u32> = (0..rows.n_rows() as u32).collect();
        let columns = rows.by_column(self.ensemble.members().len());
        let (ensemble, n_rows) = (self.ensemble, rows.n_rows());
        let (trees, is_average) = (ensemble.members(), ensemble.voting() == Voting::Average);
        // Trees of one output each add to a list for that output, in which rows are neighbours.
        let is_narrow = is_average && width > 1 && trees.iter().all(|tree| tree.width() == 1);
        let mut by_output = vec![0.0; if is_narrow { sums.len() } else { 0 }];
        for (member, tree) in trees.iter().enumerate() {
            runner.check()?;
            let own = match ensemble.first_output(member) {
                Some(output) if is_narrow => &mut by_output[output * n_rows..][..n_rows],
                _ if is_average && tree.width() == width => &mut *sums,
                _ => {
                    self.add_member(member, rows, columns.as_ref(), &all_rows, sums);
                    continue;
                }
            };
            let router = self.router.get_or_insert_default();
            router.add_all((tree, ensemble.weight(member)), rows, columns.as_ref(), &all_rows, own);
        }
        for (output, own) in by_output.chunks(n_rows).enumerate() {
            sums[output..].iter_mut().step_by(width).zip(own).for_each(|(sum, own)| *sum += own);
        }
        self.ensemble.aggregation().finish(sums, self.ensemble.total_weight());
        Ok(())
    }

    /// Adds one member's predictions for the `chosen` rows: many rows in flight in one tree.
    pub(crate) fn add_member(
        &mut self,
        member: usize,
        rows: &impl Rows,
        columns: Option<&ByColumn>,
        chosen: &[u32],
        sums: &mut [f64],
    ) {
        let Self { ensemble, router, contributions } = self;
        let (tree, weight, width) =
            (&ensemble.members()[member], ensemble.weight(member), ensemble.outputs().width());
        let arrived = router.get_or_insert_default().route_with(tree, rows, columns, chosen);
        if ensemble.voting() == Voting::Average && tree.width() == width {
            return tree.add_predictions(arrived, rows, weight, sums);
        }
        for (row, leaf) in arrived {
            contributions.add(member, leaf, &rows.row(row), 1.0, &mut sums[row * width..][..width]);
        }
    }

    /// Predicts one row: many trees in flight.
    pub(crate) fn predict_row(&mut self, row: &impl Row, sums: &mut [f64]) {
        const IN_FLIGHT: usize = 128;
        let ensemble = self.ensemble;
        for (trees, first) in ensemble.members().chunks(IN_FLIGHT).zip((0..).step_by(IN_FLIGHT)) {
            let mut nodes = [trees[0].root(); IN_FLIGHT];
            nodes.iter_mut().zip(trees).for_each(|(node, tree)| *node = tree.root());
            let mut flying: [u8; IN_FLIGHT] = std::array::from_fn(|at| at as u8);
            let mut n_flying = trees.len();
            while n_flying > 0 {
                for at in 0..std::mem::take(&mut n_flying) {
                    flying[n_flying] = flying[at];
                    n_flying += usize::from(nodes[usize::from(flying[at])].split().is_some());
                }
                for tree in flying[..n_flying].iter().map(|&tree| usize::from(tree)) {
                    nodes[tree] = nodes[tree]
                        .split()
                        .map_or(nodes[tree], |split| trees[tree].child(split, row));
                }
            }
            for (node, member) in nodes[..trees.len()].iter().zip(first..) {
                if let Some(leaf) = node.leaf() {
                    self.contributions.add(member, leaf, row, 1.0, sums);
                }
            }
        }
        ensemble.aggregation().finish(sums, ensemble.total_weight());
    }
}
