//! How a model is judged whose predictions are not of its target's form.

use boscage_data::Notice;

use crate::error::Error;
use crate::model::{Model, TestRows};
use crate::scores::Score;

/// Scores a model that predicts one number from targets of another form, such as a risk from a time
/// and an event. With it, the model has scores, cross-validation, importance and a report.
pub trait Diagnose {
    /// What its metrics mean, in a few sentences.
    fn guide(&self) -> &str;

    /// Judges the model's `predictions` of some rows, which are NaN where every tree saw the row.
    /// At least one row has a prediction and some weight.
    fn diagnose(
        &self,
        model: &Model,
        rows: TestRows<'_>,
        predictions: &[f64],
    ) -> Result<Diagnostics, Error>;

    /// Cross-validation averages each metric over its folds. This then sets those that follow from
    /// others and are not means, such as a p-value.
    fn derive(&self, _metrics: &mut [Score]) {}
}

/// What a [`Diagnose`] finds.
#[derive(Clone, Debug)]
pub struct Diagnostics {
    /// The first is the headline. A `guess` of NaN is not shown.
    pub metrics: Vec<Score>,
    /// For each row, a number whose expectation is what the model should predict. Permutation
    /// importance is measured against these.
    pub pseudo_targets: Vec<f64>,
    /// For the report.
    pub charts: Vec<Chart>,
    /// What to know in reading them.
    pub notices: Vec<Notice>,
}

/// Some lines between two axes.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Chart {
    /// Its heading.
    pub title: &'static str,
    /// The titles of the horizontal and the vertical axis.
    pub axes: [&'static str; 2],
    /// How to read it.
    pub note: &'static str,
    /// The name and the points of each line.
    pub lines: Vec<(String, Vec<(f64, f64)>)>,
    /// The ends of a dashed line to compare them with.
    pub guide: Option<[(f64, f64); 2]>,
}

impl Chart {
    /// One without lines yet.
    pub fn new(title: &'static str, x: &'static str, y: &'static str) -> Self {
        Self { title, axes: [x, y], ..Self::default() }
    }

    /// Says how to read it.
    #[must_use]
    pub fn note(self, note: &'static str) -> Self {
        Self { note, ..self }
    }

    /// Adds a dashed line to compare with.
    #[must_use]
    pub fn guide(self, ends: [(f64, f64); 2]) -> Self {
        Self { guide: Some(ends), ..self }
    }

    /// Adds a line through those of the points that are finite.
    #[must_use]
    pub fn line(mut self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite());
        self.lines.push((name.into(), points.collect()));
        self
    }
}
