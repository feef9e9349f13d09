//! Leaves for regression by absolute error.

use boscage_data::{SettingError, Target};
use boscage_split::NodeView;

use crate::{LeafModel, MeanValue, RegressionLeaves};

/// A leaf predicts the weighted median of each output.
#[derive(Clone, Copy, Debug, Default)]
pub struct MedianValue;

impl LeafModel for MedianValue {
    type Leaves = RegressionLeaves;

    fn check(&self, target: &Target) -> Result<(), SettingError> {
        MeanValue.check(target)
    }

    fn empty(&self, target: &Target) -> RegressionLeaves {
        MeanValue.empty(target)
    }

    fn fit(&self, node: &NodeView<'_>, leaves: &mut RegressionLeaves) {
        if let Target::Values(outputs) = node.data().target() {
            outputs.iter().for_each(|values| leaves.push(node.bounds().clamp(node.median(values))));
        }
    }
}
