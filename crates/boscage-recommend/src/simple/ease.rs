//! EASE (Steck, 2019): each item as a ridge regression on all the others.

use boscage::Runner;
use boscage::cpu::Cancelled;
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::weighted_sum;
use crate::blocks::in_blocks;
use crate::sparse::{Cell, Sparse};

/// The weights between a few items. Time grows with the cube of their number.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ease {
    n_items: usize,
    /// Row by row: what having an item adds to the score of each other.
    weights: Vec<f32>,
}

impl Ease {
    /// Fits a matrix of ones, with a row for each user.
    pub(crate) fn fit(by_user: &Sparse, ridge: f32, runner: &Runner) -> Result<Self, Cancelled> {
        let (n_items, by_item) = (by_user.n_columns(), by_user.transposed());
        let gram = runner.map(0..n_items as u32, |item| {
            let mut counts = vec![0u32; n_items];
            for &(user, _) in by_item.row(item) {
                by_user.row(user).iter().for_each(|&(other, _)| counts[other as usize] += 1);
            }
            runner.check().map(|()| counts)
        });
        let gram: Vec<_> = gram.into_iter().collect::<Result<_, _>>()?;
        let ridged = |a: usize, b: usize| gram[b][a] as f32 + if a == b { ridge } else { 0.0 };
        // The matrix is positive definite; should rounding say otherwise, the model abstains.
        let Some(cholesky) = DMatrix::from_fn(n_items, n_items, ridged).cholesky() else {
            return Ok(Self { n_items: 0, weights: Vec::new() });
        };
        let blocks = in_blocks(
            n_items,
            runner,
            || (),
            |(), block| {
                let identity = |row, column| f32::from(row == block.start + column);
                let mut columns = DMatrix::from_fn(n_items, block.len(), identity);
                cholesky.solve_mut(&mut columns);
                Vec::from(columns.data)
            },
        )?;
        let inverse = blocks.concat();
        let weight = |at: usize| {
            let (had, scored) = (at / n_items, at % n_items);
            if had == scored { 0.0 } else { -inverse[at] / inverse[scored * (n_items + 1)] }
        };
        Ok(Self { n_items, weights: (0..inverse.len()).map(weight).collect() })
    }

    /// The score of each of its items, for a user who has these. Any others are passed over.
    pub(crate) fn scores(&self, had: impl Iterator<Item = Cell>) -> Vec<f32> {
        let n = self.n_items;
        let own = had.filter(|&(item, _)| (item as usize) < n);
        weighted_sum(n, own.map(|(item, value)| (value, &self.weights[item as usize * n..][..n])))
    }

    pub(crate) fn is_sound(&self) -> bool {
        self.n_items.checked_mul(self.n_items) == Some(self.weights.len())
    }
}
