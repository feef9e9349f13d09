//! What the rows add up to.

use super::Importance;
use super::by_metric::Predictions;

/// Weighted sums over rows.
pub(super) struct Totals {
    pub(super) weight: f64,
    pub(super) squared_weight: f64,
    pub(super) loss: f64,
    /// The rise in the loss, for each used group and each repeat.
    pub(super) rises: Vec<f64>,
    /// For each used group, a row's mean rise and its square, by the square of its weight.
    pub(super) moments: Vec<[f64; 2]>,
    /// Only for a measure that needs them all.
    pub(super) predictions: Predictions,
}

impl Totals {
    pub(super) fn add_row(&mut self, weight: f64, loss: f64) {
        self.weight += weight;
        self.squared_weight += weight * weight;
        self.loss += weight * loss;
    }

    /// With more repeats than donors, the donors come round again.
    #[inline]
    pub(super) fn add_rises(&mut self, group: usize, weight: f64, repeats: usize, rises: &[f64]) {
        let mut mean = 0.0;
        let totals = &mut self.rises[group * repeats..][..repeats];
        for (total, rise) in totals.iter_mut().zip(rises.iter().cycle()) {
            *total += weight * rise;
            mean += rise;
        }
        mean /= repeats as f64;
        self.moments[group][0] += weight * weight * mean;
        self.moments[group][1] += weight * weight * mean * mean;
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.weight += other.weight;
        self.squared_weight += other.squared_weight;
        self.loss += other.loss;
        let sums = self.rises.iter_mut().chain(self.moments.as_flattened_mut());
        sums.zip(other.rises.iter().chain(other.moments.as_flattened()))
            .for_each(|(sum, more)| *sum += more);
        self.predictions.append(other.predictions);
    }

    /// For a group's number among the `used` ones, if any tree reads it.
    pub(super) fn importance(
        &self,
        name: String,
        used: Option<usize>,
        n_repeats: usize,
    ) -> Importance {
        let rise = |repeat| used.map_or(0.0, |used| self.rises[used * n_repeats + repeat]);
        let repeats: Vec<f64> = (0..n_repeats).map(|repeat| rise(repeat) / self.weight).collect();
        let mean = repeats.iter().sum::<f64>() / n_repeats as f64;
        let [first, second] = used.map_or([0.0; 2], |used| self.moments[used]);
        let scatter = second - 2.0 * mean * first + mean * mean * self.squared_weight;
        Importance::new(name, repeats, scatter.max(0.0).sqrt() / self.weight)
    }
}
