//! From the sums of a model's trees to probabilities, and from those to a class.

use ndarray::Array2;

use crate::error::Error;
use crate::examples::Decision;
use crate::model::Model;
use crate::scores::Calibration;

impl Model {
    /// What its probabilities go through after the [link](Self::link), if it is calibrated.
    pub fn calibration(&self) -> Option<&Calibration> {
        self.metadata.calibration.as_ref()
    }

    /// How it picks a class.
    pub fn decision(&self) -> &Decision {
        &self.metadata.decision
    }

    /// From now on it predicts a class where the probability is at least `threshold`: the one with
    /// this label, or else its [positive](Self::positive) one. It drops the scores of training,
    /// which were of other decisions.
    pub fn set_threshold(&mut self, threshold: f64, positive: Option<&str>) -> Result<(), Error> {
        let named = positive.map(|label| self.outputs()[0].class(label)).transpose()?;
        let class = named.or(self.positive()).filter(|_| self.outputs().len() == 1);
        self.metadata.decision.set_threshold(class, threshold)?;
        self.metadata.scores = None;
        Ok(())
    }

    /// The [values](crate::Predictions::values) that it predicts for rows whose trees give these sums.
    pub fn predictions_of(&self, sums: Array2<f64>) -> Array2<f64> {
        let mut predictions = self.link().apply_rows(sums);
        self.calibration().inspect(|calibration| calibration.apply_rows(&mut predictions));
        predictions
    }

    /// The same for one row.
    pub(crate) fn prediction_of(&self, mut sums: Vec<f64>) -> Vec<f64> {
        self.link().apply(&mut sums);
        self.calibration().inspect(|calibration| calibration.apply(&mut sums));
        sums
    }

    /// What the sums of its trees, and so its SHAP values, are called, if they are not its prediction.
    pub fn scale(&self) -> Option<&'static str> {
        self.link().scale().or(self.calibration().map(|_| "uncalibrated probability"))
    }
}
