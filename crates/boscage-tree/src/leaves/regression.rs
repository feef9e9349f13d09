//! Leaves for regression.

use boscage_data::{Row, Schema, SettingError, Target};
use boscage_split::NodeView;
use serde::{Deserialize, Serialize};

use super::lists::Lists;
use crate::{LeafModel, Leaves};

/// A leaf predicts the weighted mean of each output.
#[derive(Clone, Copy, Debug, Default)]
pub struct MeanValue;

/// Regression leaves: one number for each output of each leaf.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RegressionLeaves {
    width: usize,
    values: Vec<f64>,
    /// For each output, or for none if the targets were not kept. A file has them apart.
    #[serde(skip)]
    pub(super) lists: Vec<Lists>,
}

impl RegressionLeaves {
    /// No leaves yet, for `n_outputs`.
    pub fn new(n_outputs: usize) -> Self {
        Self { width: n_outputs, values: Vec::new(), lists: Vec::new() }
    }

    /// Appends the next output of the last leaf, or the first of a new one.
    #[inline]
    pub fn push(&mut self, value: f64) {
        self.values.push(value);
    }

    /// What a leaf predicts.
    #[inline]
    pub fn get(&self, leaf: usize) -> &[f64] {
        &self.values[leaf * self.width..][..self.width]
    }

    pub(super) fn n_leaves(&self) -> usize {
        self.values.len() / self.width.max(1)
    }

    /// What the leaf that was fitted last predicts.
    #[inline]
    pub(super) fn last(&self) -> &[f64] {
        &self.values[self.values.len() - self.width..]
    }
}

impl LeafModel for MeanValue {
    type Leaves = RegressionLeaves;

    fn check(&self, target: &Target) -> Result<(), SettingError> {
        match target {
            Target::Values(_) => Ok(()),
            Target::Classes(_) => {
                Err(SettingError::needs("a leaf of means", "numbers, but the target is classes"))
            }
        }
    }

    fn empty(&self, target: &Target) -> RegressionLeaves {
        RegressionLeaves::new(target.n_outputs())
    }

    #[inline]
    fn fit(&self, node: &NodeView<'_>, leaves: &mut RegressionLeaves) {
        if let Target::Values(outputs) = node.data().target() {
            outputs.iter().for_each(|values| leaves.push(node.bounds().clamp(node.mean(values))));
        }
    }
}

impl Leaves for RegressionLeaves {
    #[inline]
    fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    fn add_prediction(&self, leaf: usize, _row: &impl Row, weight: f64, sums: &mut [f64]) {
        match sums {
            [sum] => *sum += weight * self.values[leaf],
            _ => {
                sums.iter_mut().zip(self.get(leaf)).for_each(|(sum, value)| *sum += weight * value)
            }
        }
    }

    fn is_sound(&self, n_leaves: usize, _schema: &Schema) -> bool {
        n_leaves.checked_mul(self.width) == Some(self.values.len())
    }

    fn heap_bytes(&self) -> usize {
        size_of_val(&self.values[..]) + self.lists.iter().map(Lists::heap_bytes).sum::<usize>()
    }

    fn shrink_to_fit(&mut self) {
        self.values.shrink_to_fit();
        self.lists.iter_mut().for_each(Lists::shrink_to_fit);
    }
}
