//! Importance by a metric that is not a mean over the rows, and so needs all their predictions.

use boscage_cpu::Runner;
use boscage_data::Target;
use boscage_metric::{Error, Evaluation, NamedMetric, Rows};

use super::Importance;

/// The predictions of the rows, in the order of the ring.
#[derive(Default)]
pub(super) struct Predictions {
    pub(super) plain: Vec<f64>,
    /// For each used group, the rows that it changes, and for each its prediction with each donor.
    pub(super) shuffled: Vec<(Vec<usize>, Vec<f64>)>,
}

impl Predictions {
    pub(super) fn append(&mut self, more: Self) {
        self.plain.extend(more.plain);
        for ((rows, values), (more_rows, more_values)) in
            self.shuffled.iter_mut().zip(more.shuffled)
        {
            rows.extend(more_rows);
            values.extend(more_values);
        }
    }
}

/// A metric, and the targets of the rows in the order of the ring.
pub(super) struct ByMetric<'a> {
    metric: &'a NamedMetric,
    values: Vec<f64>,
    classes: Vec<u32>,
    n_classes: usize,
    weights: Vec<f64>,
    positive: Option<u32>,
    runner: &'a Runner,
}

impl<'a> ByMetric<'a> {
    /// The target has one output.
    pub(super) fn new(
        metric: &'a NamedMetric,
        target: &Target,
        ring: &[(usize, f64)],
        positive: Option<usize>,
        runner: &'a Runner,
    ) -> Self {
        let (rows, weights): (Vec<usize>, _) = ring.iter().copied().unzip();
        let (values, labels) =
            (target.as_values().iter().copied().collect::<Vec<_>>(), target.as_labels());
        Self {
            metric,
            values: values.iter().flat_map(|all| rows.iter().map(|&row| all[row])).collect(),
            classes: labels
                .iter()
                .flat_map(|all| rows.iter().map(|&row| all.classes[row]))
                .collect(),
            n_classes: labels.map_or(0, |labels| labels.n_classes),
            weights,
            positive: positive.map(|class| class as u32),
            runner,
        }
    }

    pub(super) fn evaluate(&self, predictions: &[f64]) -> Result<Evaluation, Error> {
        let width = predictions.len() / self.weights.len();
        if self.classes.is_empty() {
            let rows = Rows::values(&self.values, predictions);
            return self.metric.evaluate(&rows.weights(&self.weights[..]), self.runner);
        }
        // A class that training never saw has probability 0.
        let padded = |row: &[f64]| {
            row.iter()
                .copied()
                .chain(std::iter::repeat(0.0))
                .take(self.n_classes)
                .collect::<Vec<_>>()
        };
        let wider: Option<Vec<f64>> =
            (width < self.n_classes).then(|| predictions.chunks(width).flat_map(padded).collect());
        let rows = Rows::classes(&self.classes, self.n_classes).positive(self.positive);
        let rows = rows.probabilities(wider.as_deref().unwrap_or(predictions));
        self.metric.evaluate(&rows.weights(&self.weights[..]), self.runner)
    }

    /// How much worse than `plain` the metric is in each repeat, for a group that is `used`.
    pub(super) fn importance(
        &self,
        name: String,
        used: Option<usize>,
        predictions: &Predictions,
        plain: &Evaluation,
        n_repeats: usize,
    ) -> Result<Importance, Error> {
        let changed = used.map(|used| &predictions.shuffled[used]);
        let Some((rows, shuffled)) = changed.filter(|(rows, _)| !rows.is_empty()) else {
            return Ok(Importance::new(name, vec![0.0; n_repeats], 0.0));
        };
        let width = predictions.plain.len() / self.weights.len();
        let n_donors = shuffled.len() / (rows.len() * width);
        let sign = if self.metric.higher_is_better() { -1.0 } else { 1.0 };
        let (mut values, mut falls, mut error) = (predictions.plain.clone(), Vec::new(), 0.0);
        for donor in (0..n_donors).cycle().take(n_repeats) {
            for (&row, shuffled) in rows.iter().zip(shuffled.chunks(n_donors * width)) {
                values[row * width..][..width].copy_from_slice(&shuffled[donor * width..][..width]);
            }
            let change = self.evaluate(&values)?.versus(plain, 0.95)?.difference;
            falls.push(sign * change.value + 0.0);
            error += change.standard_error / n_repeats as f64;
        }
        Ok(Importance::new(name, falls, error))
    }
}
