//! Leaves for regression.

use std::borrow::Cow;

use boscage_data::{Row, Schema, SettingError, Target};
use boscage_split::NodeView;
use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

use super::lists::Lists;
use super::shared::{Shared, Unshared};
use crate::{LeafModel, Leaves};

/// A leaf predicts the weighted mean of each output.
#[derive(Clone, Copy, Debug, Default)]
pub struct MeanValue;

/// Regression leaves: one number for each output of each leaf.
#[derive(Clone, Debug, Deserialize)]
pub struct RegressionLeaves {
    width: usize,
    /// Those of every leaf; or if some are `shared`, of the others.
    pub(super) values: Vec<f64>,
    #[serde(skip)]
    pub(super) shared: Option<Shared>,
    /// While leaves are fitted, what they may come to share.
    #[serde(skip)]
    pub(super) unshared: Option<Unshared>,
    /// For each output, or for none if the targets were not kept. A file has them apart.
    #[serde(skip)]
    pub(super) lists: Vec<Lists>,
}

impl RegressionLeaves {
    /// No leaves yet, for `n_outputs`.
    pub fn new(n_outputs: usize) -> Self {
        Self {
            width: n_outputs,
            values: Vec::new(),
            shared: None,
            unshared: None,
            lists: Vec::new(),
        }
    }

    /// Appends the next output of the last leaf, or the first of a new one.
    #[inline]
    pub fn push(&mut self, value: f64) {
        if self.shared.is_some() {
            (self.values, self.shared) = (self.all_values().into_owned(), None);
        }
        self.values.push(value);
    }

    /// What a leaf predicts.
    #[inline(always)]
    pub fn get(&self, leaf: usize) -> &[f64] {
        match &self.shared {
            Some(shared) => std::slice::from_ref(shared.get(leaf, &self.values)),
            None => &self.values[leaf * self.width..][..self.width],
        }
    }

    #[inline]
    pub(super) fn n_leaves(&self) -> usize {
        self.shared
            .as_ref()
            .map_or_else(|| self.values.len() / self.width.max(1), |shared| shared.places.len())
    }

    /// What the leaf that was pushed last predicts.
    #[inline]
    pub(super) fn last(&self) -> &[f64] {
        &self.values[self.values.len() - self.width..]
    }

    fn all_values(&self) -> Cow<'_, [f64]> {
        match self.shared {
            Some(_) => (0..self.n_leaves()).map(|leaf| self.get(leaf)[0]).collect(),
            None => Cow::Borrowed(&self.values),
        }
    }
}

impl PartialEq for RegressionLeaves {
    fn eq(&self, other: &Self) -> bool {
        (self.width, &self.lists) == (other.width, &other.lists)
            && self.all_values() == other.all_values()
    }
}

impl Serialize for RegressionLeaves {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("RegressionLeaves", 2)?;
        fields.serialize_field("width", &self.width)?;
        fields.serialize_field("values", &self.all_values())?;
        fields.end()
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
        match (sums, &self.shared) {
            ([sum], None) => *sum += weight * self.values[leaf],
            ([sum], Some(shared)) => *sum += weight * shared.get(leaf, &self.values),
            (sums, _) => {
                sums.iter_mut().zip(self.get(leaf)).for_each(|(sum, value)| *sum += weight * value)
            }
        }
    }

    fn is_sound(&self, n_leaves: usize, _schema: &Schema) -> bool {
        match &self.shared {
            Some(shared) => self.width == 1 && shared.is_sound(n_leaves, &self.values),
            None => n_leaves.checked_mul(self.width) == Some(self.values.len()),
        }
    }

    #[inline]
    fn value(&self, leaf: usize) -> Option<f64> {
        (self.width == 1).then(|| self.get(leaf)[0])
    }

    fn heap_bytes(&self) -> usize {
        size_of_val(&self.values[..])
            + self.shared.as_ref().map_or(0, |shared| size_of_val(&shared.places[..]))
            + self.lists.iter().map(Lists::heap_bytes).sum::<usize>()
    }

    fn shrink_to_fit(&mut self) {
        if let Some(unshared) = self.unshared.take() {
            self.shared = unshared.share(&mut self.values);
        }
        self.values.shrink_to_fit();
        self.lists.iter_mut().for_each(Lists::shrink_to_fit);
    }
}
