//! The confusion matrix.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{ClassTotals, Pair};

/// The weight of the rows with each actual and predicted class. Only cells above zero take space.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Confusion {
    by_actual: BTreeMap<u32, BTreeMap<u32, f64>>,
}

/// One cell of a [`Confusion`] matrix.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConfusionCell {
    /// The class that the rows have.
    pub actual: u32,
    /// The class that they are predicted to have.
    pub predicted: u32,
    /// Their weight, or their number if they have no weights.
    pub weight: f64,
}

impl Confusion {
    /// Adds a row.
    pub fn add(&mut self, row: Pair<u32>, weight: f64) {
        if weight > 0.0 {
            *self.by_actual.entry(row.actual).or_default().entry(row.predicted).or_default() +=
                weight;
        }
    }

    /// Adds the rows of another matrix.
    pub fn merge(&mut self, other: &Self) {
        other
            .cells()
            .for_each(|cell| self.add(Pair::new(cell.actual, cell.predicted), cell.weight));
    }

    /// The weight in one cell.
    pub fn get(&self, actual: u32, predicted: u32) -> f64 {
        self.by_actual.get(&actual).and_then(|row| row.get(&predicted)).copied().unwrap_or(0.0)
    }

    /// The cells above zero, by actual and then by predicted class.
    pub fn cells(&self) -> impl Iterator<Item = ConfusionCell> + '_ {
        self.by_actual.iter().flat_map(|(&actual, row)| {
            row.iter().map(move |(&predicted, &weight)| ConfusionCell { actual, predicted, weight })
        })
    }

    /// Every cell of the first `n_classes` classes, with one row for each actual class.
    pub fn to_dense(&self, n_classes: u32) -> Vec<Vec<f64>> {
        let row = |actual| (0..n_classes).map(|predicted| self.get(actual, predicted)).collect();
        (0..n_classes).map(row).collect()
    }

    /// The diagonal and margins, from which [`ClassScore`](crate::ClassScore) scores each class.
    pub fn totals(&self) -> ClassTotals {
        let mut totals = ClassTotals::default();
        self.cells()
            .for_each(|cell| totals.add(Pair::new(cell.actual, cell.predicted), cell.weight));
        totals
    }
}
