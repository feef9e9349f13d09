//! Adding up the answers of an ensemble's members.

use std::ops::Range;

use boscage_cpu::{Cancelled, Runner};
use boscage_data::{ByColumn, Row, Rows, likeliest};
use boscage_tree::{Router, Tree};
use ndarray::Array2;

use crate::{Ensemble, Error, Voting};

/// Fills a matrix of `n_rows` by `n_columns`, a block of rows to a job. `fill` gets the thread's adder,
/// a buffer for the block's values, its rows, and its part of the matrix.
pub(crate) fn in_blocks<E: Ensemble, T: Clone + Default + Send>(
    ensemble: &E,
    (n_rows, n_columns): (usize, usize),
    row_bytes: usize,
    runner: &Runner,
    fill: impl Fn(&mut Adder<'_, E>, &mut Vec<f64>, Range<usize>, &mut [T]) -> Result<(), Cancelled>
    + Sync,
) -> Result<Array2<T>, Error> {
    /// With fewer answers than this, another thread takes longer to wake than to help.
    const MIN_ANSWERS: usize = 8192;
    let width = ensemble.outputs().width();
    let fewest_rows = MIN_ANSWERS.div_ceil(ensemble.members().len().max(1));
    // Each block reads every tree from memory again. For large trees that costs more than the rows
    // leaving the second cache does.
    let tree_bytes = ensemble.members().first().map_or(0, Tree::n_bytes);
    let block_bytes = tree_bytes.saturating_mul(64).clamp(1 << 18, 1 << 22);
    let most_rows = (block_bytes / (row_bytes + 8 * width).max(1)).max(64);
    let n_blocks = n_rows.div_ceil(most_rows).next_multiple_of(runner.n_threads());
    let block_rows = n_rows.div_ceil(n_blocks.max(1)).max(fewest_rows);
    // `vec!` would end the process, but it gets its zeros sooner than filling a reserve would.
    Vec::<T>::new()
        .try_reserve_exact(n_rows.saturating_mul(n_columns))
        .map_err(|_| Error::Memory { n_rows, n_columns })?;
    let mut predictions = vec![T::default(); n_rows * n_columns];
    let blocks =
        predictions.chunks_mut((block_rows * n_columns).max(1)).zip((0..).step_by(block_rows));
    let scratch = || (Adder::new(ensemble), Vec::new());
    let results = runner.map_with(blocks, scratch, |(adder, buffer), (sums, first)| {
        fill(adder, buffer, first..first + sums.len() / n_columns, sums)
    });
    results.into_iter().collect::<Result<(), _>>()?;
    Ok(Array2::from_shape_vec((n_rows, n_columns), predictions).expect("the sizes are equal"))
}

/// One thread's working space for adding up answers.
pub(crate) struct Adder<'a, E> {
    ensemble: &'a E,
    router: Option<Box<Router>>,
    /// One member's answer, while it is turned into a vote.
    answer: Vec<f64>,
}

impl<'a, E: Ensemble> Adder<'a, E> {
    /// With fewer rows than this, there is more to overlap among the trees than among the rows.
    const FEW_ROWS: usize = 12;

    pub(crate) fn new(ensemble: &'a E) -> Self {
        Self { ensemble, router: None, answer: Vec::new() }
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
        for member in 0..self.ensemble.members().len() {
            runner.check()?;
            self.add_member(member, rows, columns.as_ref(), &all_rows, sums);
        }
        let weight = self.total_weight();
        sums.chunks_mut(width).for_each(|sums| self.ensemble.finish(sums, weight));
        Ok(())
    }

    /// Adds one member's answers for the `chosen` rows: many rows in flight in one tree.
    pub(crate) fn add_member(
        &mut self,
        member: usize,
        rows: &impl Rows,
        columns: Option<&ByColumn>,
        chosen: &[u32],
        sums: &mut [f64],
    ) {
        let Self { ensemble, router, answer } = self;
        let (tree, weight, width) =
            (&ensemble.members()[member], ensemble.weight(member), ensemble.outputs().width());
        let arrived = router.get_or_insert_default().route_with(tree, rows, columns, chosen);
        match ensemble.voting() {
            Voting::Average => tree.add_predictions(arrived, rows, weight, sums),
            Voting::Majority => arrived.for_each(|(row, leaf)| {
                add_vote(
                    *ensemble,
                    member,
                    leaf,
                    &rows.row(row),
                    answer,
                    &mut sums[row * width..][..width],
                );
            }),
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
            for ((tree, leaf), member) in
                trees.iter().zip(nodes.iter().filter_map(|node| node.leaf())).zip(first..)
            {
                match ensemble.voting() {
                    Voting::Average => {
                        tree.add_prediction(leaf, row, ensemble.weight(member), sums)
                    }
                    Voting::Majority => {
                        add_vote(ensemble, member, leaf, row, &mut self.answer, sums)
                    }
                }
            }
        }
        ensemble.finish(sums, self.total_weight());
    }

    fn total_weight(&self) -> f64 {
        (0..self.ensemble.members().len()).map(|member| self.ensemble.weight(member)).sum()
    }
}

fn add_vote(
    ensemble: &impl Ensemble,
    member: usize,
    leaf: usize,
    row: &impl Row,
    answer: &mut Vec<f64>,
    sums: &mut [f64],
) {
    answer.clear();
    answer.resize(sums.len(), 0.0);
    ensemble.members()[member].add_prediction(leaf, row, 1.0, answer);
    for classes in ensemble.outputs().class_ranges() {
        sums[classes.start + likeliest(&answer[classes])] += ensemble.weight(member);
    }
}
