//! Isolation forests: a row that random splits set apart early looks like nothing seen before.
//!
//! Such a model is a forest that predicts one number, the mean length of a row's paths. So all that
//! reads trees, such as drawings and SHAP values, reads these too.

mod learning;
mod path_length;
mod sample;

use boscage_cpu::Runner;
use boscage_data::{Column, Outputs, Table};
use boscage_split::Error as Setting;
pub use learning::IsolationLearner;
pub use path_length::PathLength;
pub use sample::TreeSample;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::examples::Output;
use crate::file::Kind;
use crate::model::{Head, Model, Predictions};

/// The [`Head`] of an isolation forest: how path lengths become scores, and scores outliers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Isolation {
    /// The number of rows that each tree drew.
    pub sample_size: usize,
    /// A row whose score is above this is an outlier.
    pub threshold: f64,
    /// The share of outliers that the threshold was [set](Model::set_contamination) to give.
    pub contamination: Option<f64>,
}

impl Isolation {
    /// The mean path length that has the score 0.5. It is 0 if each tree drew one row.
    pub fn usual_length(&self) -> f64 {
        PathLength::among(self.sample_size)
    }

    /// The score of a mean path length: near 1 for a row like no other, and 0.5 or less for most.
    pub fn score(&self, path_length: f64) -> f64 {
        self.scores([path_length]).sum()
    }

    fn scores(self, path_lengths: impl IntoIterator<Item = f64>) -> impl Iterator<Item = f64> {
        let usual = self.usual_length();
        // Rounding must not make outliers of rows that no tree could split.
        let is_usual = move |length: f64| (length - usual).abs() < 1e-9;
        let score = move |length| if is_usual(length) { 0.5 } else { libm::exp2(-length / usual) };
        path_lengths.into_iter().map(score)
    }
}

impl Kind for Isolation {
    const KIND: &str = "isolation";
}

impl Head for Isolation {
    fn without_target(&self) -> Option<&str> {
        Some("an isolation forest")
    }

    fn outputs(&self, _targets: &[Output], _form: &Outputs) -> Vec<Output> {
        vec![Output::numbers("path length")]
    }

    /// The columns `prediction`, which is the score, and `outlier`.
    fn columns(
        &self,
        found: &Predictions<'_>,
        _probabilities: bool,
    ) -> Vec<(String, Column<'static>)> {
        let scores: Vec<f64> = self.scores(found.values.iter().copied()).collect();
        let outliers: Vec<bool> = scores.iter().map(|&score| score > self.threshold).collect();
        vec![("prediction".into(), scores.into()), ("outlier".into(), outliers.into())]
    }
}

impl Model {
    /// What an isolation forest has beside its trees; `None` for any other model.
    pub fn isolation(&self) -> Option<Isolation> {
        self.head_as().copied()
    }

    /// The [score](Isolation::score) that an isolation forest gives each row.
    pub fn anomaly_scores(&self, table: &Table<'_>, runner: &Runner) -> Result<Vec<f64>, Error> {
        let isolation = self.only_isolation("an anomaly score")?;
        Ok(isolation.scores(self.predict_on(table, runner)?.values).collect())
    }

    /// Sets an isolation forest's threshold so that `share` of the rows of a table are outliers, or
    /// fewer if scores tie there. Returns their scores.
    pub fn set_contamination(
        &mut self,
        table: &Table<'_>,
        share: f64,
        runner: &Runner,
    ) -> Result<Vec<f64>, Error> {
        if !(share > 0.0 && share <= 0.5) {
            let expected = "a share above 0 and at most 0.5";
            return Err(Setting::setting("contamination", share, expected).into());
        }
        let scores = self.anomaly_scores(table, runner)?;
        let last = scores.len().checked_sub(1).ok_or(boscage_data::Error::NoRows)?;
        let (place, mut falling) = (share * last as f64, scores.clone());
        let (_, &mut high, lower) =
            falling.select_nth_unstable_by(place as usize, |a, b| b.total_cmp(a));
        let low = lower.iter().copied().reduce(f64::max).unwrap_or(high);
        let (threshold, old) =
            (high + place.fract() * (low - high), self.only_isolation("contamination")?);
        self.set_head(Isolation { threshold, contamination: Some(share), ..old })?;
        Ok(scores)
    }

    fn only_isolation(&self, part: &'static str) -> Result<Isolation, Error> {
        Ok(self.isolation().ok_or_else(|| Setting::needs(part, "an isolation forest"))?)
    }
}
