//! How far above the mean each user rates, and each item is rated.

use serde::{Deserialize, Serialize};

use crate::sparse::{Cell, Sparse, at};

const N_PASSES: usize = 10;
/// Each bias starts from this many rows of 0.
const SHRINKAGE: f64 = 5.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Biases {
    pub(crate) users: Vec<f32>,
    pub(crate) items: Vec<f32>,
}

impl Biases {
    /// Fits ratings that are centred already.
    pub(crate) fn fit(by_user: &Sparse) -> Self {
        let biases = |matrix: &Sparse, others: &[f32]| {
            let bias = |row: &[Cell]| {
                let rests = row.iter().map(|&(other, value)| f64::from(value - at(others, other)));
                (rests.sum::<f64>() / (row.len() as f64 + SHRINKAGE)) as f32
            };
            matrix.rows().map(bias).collect()
        };
        let (by_item, mut users, mut items) = (by_user.transposed(), Vec::new(), Vec::new());
        for _ in 0..N_PASSES {
            items = biases(&by_item, &users);
            users = biases(by_user, &items);
        }
        Self { users, items }
    }

    pub(crate) fn predict(&self, user: u32, item: u32) -> f32 {
        at(&self.users, user) + at(&self.items, item)
    }
}
