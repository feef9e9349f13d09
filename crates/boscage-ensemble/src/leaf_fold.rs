//! Results other than a sum, from the leaves that each row ends in.

use boscage_cpu::{Cancelled, Runner};
use boscage_data::{Inputs, Rows, with_rows};
use boscage_split::Rule;
use boscage_tree::{Leaves, Router, Tree};
use ndarray::Array2;

use crate::out_of_bag::OutOfBag;
use crate::sums::in_blocks;
use crate::{Ensemble, Error, Forest};

/// Makes some numbers for a row out of its leaves, by way of a few cells of working space.
pub trait LeafFold: Sync {
    /// One cell, which starts as the default.
    type Cell: Clone + Default;

    /// The cells of a row, at least one.
    fn n_cells(&self) -> usize;

    /// The numbers that are made for a row, at least one.
    fn n_numbers(&self) -> usize;

    /// Takes in the leaf of one tree. The trees come in order.
    fn add(&self, tree: usize, leaf: usize, cells: &mut [Self::Cell]);

    /// Makes the numbers of many rows from their cells. Both lie row by row.
    fn finish(
        &self,
        cells: &[Self::Cell],
        numbers: &mut [f64],
        runner: &Runner,
    ) -> Result<(), Cancelled>;
}

impl<R: Rule, L: Leaves> Forest<R, L> {
    /// The numbers that `fold` makes for each row, from its leaf in every tree.
    pub fn fold_leaves<F: LeafFold>(
        &self,
        fold: &F,
        inputs: &Inputs<'_>,
        runner: &Runner,
    ) -> Result<Array2<f64>, Error> {
        let shape = (inputs.n_rows(), fold.n_numbers());
        let row_bytes = inputs.row_bytes() + fold.n_cells() * size_of::<F::Cell>();
        in_blocks(self, shape, row_bytes, runner, |_, buffer, range, numbers| {
            let block = inputs.block(range, buffer);
            with_rows!(block, rows => self.fold_block(fold, &rows, None, numbers, runner))
        })
    }

    /// Folds some rows: each with every tree, or only with those for which it is `out_of_bag`.
    pub(crate) fn fold_block<F: LeafFold>(
        &self,
        fold: &F,
        rows: &impl Rows,
        out_of_bag: Option<&OutOfBag<'_>>,
        numbers: &mut [f64],
        runner: &Runner,
    ) -> Result<(), Cancelled> {
        /// With fewer rows than this, a router costs more than it saves.
        const FEW_ROWS: usize = 8;
        let (n_cells, mut router) = (fold.n_cells(), Router::default());
        let mut cells = vec![F::Cell::default(); rows.n_rows() * n_cells];
        let mut all: Vec<u32> = (0..rows.n_rows() as u32).collect();
        let columns = out_of_bag.is_none().then(|| rows.by_column(self.members().len())).flatten();
        for (number, tree) in self.members().iter().enumerate() {
            runner.check()?;
            let chosen = match out_of_bag {
                Some(out_of_bag) => out_of_bag.rows(number, &mut all),
                None => &all,
            };
            let add = |(row, leaf): (usize, usize)| {
                fold.add(number, leaf, &mut cells[row * n_cells..][..n_cells]);
            };
            if chosen.len() < FEW_ROWS {
                let rows_chosen = chosen.iter().map(|&row| row as usize);
                rows_chosen.map(|row| (row, tree.leaf(&rows.row(row)))).for_each(add);
            } else {
                router.route_with(tree, rows, columns.as_ref(), chosen).for_each(add);
            }
        }
        fold.finish(&cells, numbers, runner)
    }
}
