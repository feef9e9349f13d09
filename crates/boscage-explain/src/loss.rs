//! What one row's prediction costs.

use std::fmt;
use std::ops::Range;

use boscage_data::{Outputs, Target, likeliest};
use boscage_split::Error;

/// A score that is 1 less the mean of a loss for each row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Measure {
    /// The share of rows whose likeliest class is right, in every output.
    Accuracy,
    /// The share of the variance that is explained, as a mean over the outputs. For classes it is
    /// that of their probabilities: the Brier skill score.
    R2,
}

impl Measure {
    /// Accuracy for classes, and R² for numbers.
    pub fn usual(outputs: &Outputs) -> Self {
        if matches!(outputs, Outputs::Classes(_)) { Self::Accuracy } else { Self::R2 }
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Accuracy { "accuracy" } else { "r2" })
    }
}

impl std::str::FromStr for Measure {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = [Self::Accuracy, Self::R2].into_iter().find(|known| known.to_string() == name);
        found.ok_or_else(|| Error::setting("the measure", name, "accuracy or r2"))
    }
}

/// The loss of a [`Measure`] on a target, which may have classes that the predictions lack.
pub(crate) struct Loss<'a> {
    measure: Measure,
    target: &'a Target,
    class_ranges: Vec<Range<usize>>,
    /// The factor on each output's squared error.
    scales: Vec<f64>,
}

impl<'a> Loss<'a> {
    /// With squared errors in the target's own units.
    pub(crate) fn new(measure: Measure, target: &'a Target, outputs: &Outputs) -> Self {
        let scales = vec![1.0 / target.n_outputs() as f64; target.n_outputs()];
        Self { measure, target, class_ranges: outputs.class_ranges().collect(), scales }
    }

    /// With each output's squared error as a share of its variance over some weighted rows, if it
    /// has any.
    pub(crate) fn relative_to(mut self, rows: impl Iterator<Item = (usize, f64)> + Clone) -> Self {
        let total: f64 = rows.clone().map(|(_, weight)| weight).sum();
        let rows = rows.map(|(row, weight)| (row, weight / total));
        for (output, scale) in self.scales.iter_mut().enumerate() {
            let variance: f64 = match self.target {
                Target::Classes(outputs) => {
                    let (labels, rows) = (&outputs[output], rows.clone());
                    let mut shares = vec![0.0; labels.n_classes];
                    rows.for_each(|(row, share)| shares[labels.classes[row] as usize] += share);
                    let all: f64 = shares.iter().sum();
                    shares.iter().map(|share| share * (all - share)).sum()
                }
                Target::Values(outputs) => {
                    // From one of the values, so that a constant has no variance from rounding.
                    let values = &outputs[output];
                    let origin = rows.clone().next().map_or(0.0, |(row, _)| values[row]);
                    let values = rows.clone().map(|(row, share)| (values[row] - origin, share));
                    let mean: f64 = values.clone().map(|(value, share)| share * value).sum();
                    values.map(|(value, share)| share * (value - mean) * (value - mean)).sum()
                }
            };
            *scale /= if variance.is_normal() { variance } else { 1.0 };
        }
        self
    }

    /// For classes, the prediction that gives each its share of some weighted rows.
    pub(crate) fn class_shares(
        &self,
        rows: impl Iterator<Item = (usize, f64)>,
    ) -> Option<Vec<f64>> {
        let Target::Classes(outputs) = self.target else { return None };
        let (mut shares, mut total) = (vec![0.0; self.class_ranges.last()?.end], 0.0);
        for (row, weight) in rows {
            total += weight;
            for (labels, range) in outputs.iter().zip(&self.class_ranges) {
                if let Some(share) = shares[range.clone()].get_mut(labels.classes[row] as usize) {
                    *share += weight;
                }
            }
        }
        Some(shares.into_iter().map(|share| share / total).collect())
    }

    /// The loss of predicting the mean of `n_answers` that add up to `sums`.
    #[inline]
    pub(crate) fn of(&self, row: usize, sums: &[f64], n_answers: u32) -> f64 {
        let squared = |sum: f64, actual: f64| {
            let error = sum / f64::from(n_answers) - actual;
            error * error
        };
        match self.target {
            Target::Values(outputs) => {
                let outputs = outputs.iter().zip(sums).zip(&self.scales);
                outputs.map(|((values, &sum), scale)| scale * squared(sum, values[row])).sum()
            }
            Target::Classes(outputs) => {
                let mut outputs = (outputs.iter().zip(&self.class_ranges))
                    .map(|(labels, range)| (labels.classes[row] as usize, &sums[range.clone()]));
                if self.measure == Measure::Accuracy {
                    return outputs.any(|(class, sums)| likeliest(sums) != class).into();
                }
                let brier = |(class, sums): (usize, &[f64])| {
                    let errors =
                        (0..).zip(sums).map(|(at, &sum)| squared(sum, (at == class).into()));
                    errors.sum::<f64>() + f64::from(class >= sums.len())
                };
                outputs.map(brier).zip(&self.scales).map(|(brier, scale)| scale * brier).sum()
            }
        }
    }
}
