//! What the rows add up to.

use super::Importance;
use super::by_metric::Predictions;

/// The rows of one of the data's groups are not independent, so the error is also found between
/// this many batches of whole groups.
pub(super) const N_BATCHES: usize = 64;

/// Weighted sums over rows.
pub(super) struct Totals {
    pub(super) weight: f64,
    pub(super) squared_weight: f64,
    pub(super) loss: f64,
    /// The rise in the loss, for each used group and each repeat.
    pub(super) rises: Vec<f64>,
    /// For each used group, a row's mean rise and its square, by the square of its weight.
    pub(super) moments: Vec<[f64; 2]>,
    /// The weight of each batch; none if the rows have no groups.
    pub(super) batch_weights: Vec<f64>,
    /// For each used group of columns and each batch, the weighted sum of its rows' mean rises.
    pub(super) batch_rises: Vec<f64>,
    /// Only for a measure that needs them all.
    pub(super) predictions: Predictions,
}

impl Totals {
    pub(super) fn add_row(&mut self, batch: Option<usize>, weight: f64, loss: f64) {
        if let Some(batch) = batch {
            self.batch_weights[batch] += weight;
        }
        self.weight += weight;
        self.squared_weight += weight * weight;
        self.loss += weight * loss;
    }

    /// With more repeats than donors, the donors come round again.
    #[inline]
    pub(super) fn add_rises(
        &mut self,
        group: usize,
        batch: Option<usize>,
        weight: f64,
        repeats: usize,
        rises: &[f64],
    ) {
        let mut mean = 0.0;
        let totals = &mut self.rises[group * repeats..][..repeats];
        for (total, rise) in totals.iter_mut().zip(rises.iter().cycle()) {
            *total += weight * rise;
            mean += rise;
        }
        mean /= repeats as f64;
        self.moments[group][0] += weight * weight * mean;
        self.moments[group][1] += weight * weight * mean * mean;
        if let Some(batch) = batch {
            self.batch_rises[group * N_BATCHES + batch] += weight * mean;
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.weight += other.weight;
        self.squared_weight += other.squared_weight;
        self.loss += other.loss;
        let add = |sums: &mut [f64], more: &[f64]| {
            sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        };
        add(&mut self.rises, &other.rises);
        add(self.moments.as_flattened_mut(), other.moments.as_flattened());
        add(&mut self.batch_weights, &other.batch_weights);
        add(&mut self.batch_rises, &other.batch_rises);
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
        let scatter = used.map_or(0.0, |used| self.scatter(used, mean));
        Importance::new(name, repeats, scatter.sqrt() / self.weight)
    }

    /// The weighted squares of the rows' rises about their `mean`.
    fn scatter(&self, used: usize, mean: f64) -> f64 {
        let [first, second] = self.moments[used];
        (second - 2.0 * mean * first + mean * mean * self.squared_weight).max(0.0)
    }

    /// How many times the groups of rows widen a standard error that takes rows for independent.
    pub(super) fn widening(&self, used: usize) -> f64 {
        let n_batches = self.batch_weights.iter().filter(|&&weight| weight > 0.0).count() as f64;
        if n_batches < 2.0 {
            return 1.0;
        }
        let rises = &self.batch_rises[used * N_BATCHES..][..N_BATCHES];
        let mean = rises.iter().sum::<f64>() / self.weight;
        let gaps = rises.iter().zip(&self.batch_weights).map(|(rise, weight)| rise - mean * weight);
        let between = gaps.map(|gap| gap * gap).sum::<f64>() * n_batches / (n_batches - 1.0);
        match self.scatter(used, mean) {
            0.0 => 1.0,
            within => (between / within).max(1.0).sqrt(),
        }
    }
}
