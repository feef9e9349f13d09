//! What one row's prediction costs.

use std::ops::Range;

use boscage_data::{Outputs, Target, likeliest};

/// The squared error, or the error rate, on a target that may have classes which predictions lack.
pub(crate) struct Loss<'a> {
    is_error_rate: bool,
    target: &'a Target,
    class_ranges: Vec<Range<usize>>,
    /// The factor on each output's squared error.
    scales: Vec<f64>,
    /// The prediction that ignores the features, once the loss is [relative](Self::relative_to).
    means: Vec<f64>,
}

impl<'a> Loss<'a> {
    /// With squared errors in the target's own units.
    pub(crate) fn squared(target: &'a Target, outputs: &Outputs) -> Self {
        let scales = vec![1.0 / target.n_outputs() as f64; target.n_outputs()];
        let class_ranges = outputs.class_ranges().collect();
        Self { is_error_rate: false, target, class_ranges, scales, means: Vec::new() }
    }

    /// For classes, 1 if any output's likeliest is wrong. For numbers, the squared error.
    pub(crate) fn error_rate(target: &'a Target, outputs: &Outputs) -> Self {
        Self { is_error_rate: true, ..Self::squared(target, outputs) }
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
                    self.means.extend(&shares[..self.class_ranges[output].len()]);
                    shares.iter().map(|share| share * (all - share)).sum()
                }
                Target::Values(outputs) => {
                    // From one of the values, so that a constant has no variance from rounding.
                    let values = &outputs[output];
                    let origin = rows.clone().next().map_or(0.0, |(row, _)| values[row]);
                    let values = rows.clone().map(|(row, share)| (values[row] - origin, share));
                    let mean: f64 = values.clone().map(|(value, share)| share * value).sum();
                    self.means.push(origin + mean);
                    values.map(|(value, share)| share * (value - mean) * (value - mean)).sum()
                }
            };
            *scale /= if variance.is_normal() { variance } else { 1.0 };
        }
        self
    }

    /// For classes, the prediction that gives each its share of the rows.
    pub(crate) fn class_shares(&self) -> Option<&[f64]> {
        matches!(self.target, Target::Classes(_)).then_some(&self.means)
    }

    /// A row's part in twice the covariance of the target and the predictions, over the target's
    /// variance.
    #[inline]
    pub(crate) fn covariance(&self, row: usize, prediction: &[f64]) -> f64 {
        let total: f64 = match self.target {
            Target::Values(outputs) => {
                let centred = outputs.iter().zip(&self.means).map(|(all, mean)| all[row] - mean);
                centred
                    .zip(prediction)
                    .zip(&self.scales)
                    .map(|((y, own), scale)| scale * y * own)
                    .sum()
            }
            Target::Classes(outputs) => {
                let of_output = |(labels, range): (&boscage_data::Labels, &Range<usize>)| {
                    let (probabilities, means) =
                        (&prediction[range.clone()], &self.means[range.clone()]);
                    let own = probabilities.get(labels.classes[row] as usize).unwrap_or(&0.0);
                    own - probabilities
                        .iter()
                        .zip(means)
                        .map(|(predicted, mean)| predicted * mean)
                        .sum::<f64>()
                };
                let outputs = outputs.iter().zip(&self.class_ranges).map(of_output);
                outputs.zip(&self.scales).map(|(product, scale)| scale * product).sum()
            }
        };
        2.0 * total
    }

    /// The loss of a row's prediction.
    #[inline]
    pub(crate) fn of(&self, row: usize, prediction: &[f64]) -> f64 {
        let squared = |predicted: f64, actual: f64| (predicted - actual) * (predicted - actual);
        match self.target {
            Target::Values(outputs) => {
                let outputs = outputs.iter().zip(prediction).zip(&self.scales);
                outputs
                    .map(|((values, &predicted), scale)| scale * squared(predicted, values[row]))
                    .sum()
            }
            Target::Classes(outputs) => {
                let mut outputs =
                    (outputs.iter().zip(&self.class_ranges)).map(|(labels, range)| {
                        (labels.classes[row] as usize, &prediction[range.clone()])
                    });
                if self.is_error_rate {
                    return outputs
                        .any(|(class, probabilities)| likeliest(probabilities) != class)
                        .into();
                }
                let brier = |(class, probabilities): (usize, &[f64])| {
                    let errors = (0..)
                        .zip(probabilities)
                        .map(|(at, &predicted)| squared(predicted, (at == class).into()));
                    errors.sum::<f64>() + f64::from(class >= probabilities.len())
                };
                outputs.map(brier).zip(&self.scales).map(|(brier, scale)| scale * brier).sum()
            }
        }
    }
}
