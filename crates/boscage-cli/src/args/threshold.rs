//! Another threshold for a saved model.

use boscage::Model;
use clap::Args;

use crate::failure::Result;

#[derive(Args)]
pub(crate) struct Threshold {
    /// Predict the positive class where its probability is at least this [default: as the model decides]
    #[arg(long, value_name = "P")]
    threshold: Option<f64>,
}

impl Threshold {
    pub(crate) fn apply(&self, model: &mut Model, positive: Option<&str>) -> Result {
        Ok(self.threshold.map_or(Ok(()), |threshold| model.set_threshold(threshold, positive))?)
    }
}
