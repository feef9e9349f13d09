//! A loss of one's own for gradient boosting: the expectile (Newey and Powell, 1987), a squared error
//! that weighs rows above the prediction and rows below it differently.

use boscage::boost::{Batch, Derivatives, Objective};
use boscage::data::{SettingError, Target};

/// A row above its prediction has this weight, and one below it the rest of 1.
#[derive(Clone, Copy, Debug)]
pub struct Expectile(pub f64);

impl Expectile {
    fn weight(self, margin: f64, value: f64) -> f64 {
        if value > margin { self.0 } else { 1.0 - self.0 }
    }
}

impl Objective for Expectile {
    fn n_margins(&self, target: &Target) -> Result<usize, SettingError> {
        target
            .as_values()
            .map(|_| 1)
            .ok_or(SettingError::needs("an expectile", "one target of numbers"))
    }

    /// The mean with the expectile's weights, which settle in a few steps.
    fn base_score(&self, target: &Target, weights: &[f64]) -> Vec<f64> {
        let rows = target.as_values().unwrap_or_default().iter().zip(weights);
        let step = |score: f64, _| {
            let weighed =
                rows.clone().map(|(&value, weight)| (value, weight * self.weight(score, value)));
            let total: f64 = weighed.clone().map(|(_, weight)| weight).sum();
            weighed.map(|(value, weight)| value * weight / total).sum()
        };
        vec![(0..20).fold(0.0, step)]
    }

    fn gradients(&self, batch: &Batch<'_>, derivatives: &mut [Derivatives<'_>]) {
        derivatives[0].fill(batch.margins(0), batch.values(0), |margin, value| {
            let weight = 2.0 * self.weight(margin, value);
            [(weight * (margin - value)) as f32, weight as f32]
        });
    }

    fn losses(&self, batch: &Batch<'_>, losses: &mut [f64]) {
        for ((loss, &margin), &value) in
            losses.iter_mut().zip(batch.margins(0)).zip(batch.values(0))
        {
            *loss = self.weight(margin, value) * (margin - value).powi(2);
        }
    }
}

#[cfg(test)]
mod tests {
    use boscage::boost::{AutoParams, BinnedData};
    use boscage::{Ensemble, Runner, Table};

    use super::*;

    #[test]
    fn it_keeps_the_laws_and_is_boosted_to_the_expectile_of_each_group() {
        // Of 0 and `high` in equal numbers, the expectile is its own share of `high`.
        let (highs, values): (Vec<f64>, Vec<f64>) = (0..400)
            .map(|row| (f64::from(1 + row % 2), f64::from((1 + row % 2) * (row / 2 % 2))))
            .unzip();
        boscage::testkit::check_objective(&Expectile(0.9), &Target::values(&values[..40]));

        let (table, target) =
            (Table::from_columns([("high", highs.into())]).unwrap(), Target::values(values));
        let data = BinnedData::new(&table, &target).unwrap();
        let model =
            AutoParams::default().fit(&data, &Expectile(0.9), None, &Runner::new()).unwrap().forest;
        for high in [1.0, 2.0] {
            assert!((model.predict_row(&[high].as_slice())[0] - 0.9 * high).abs() < 0.08);
        }
    }
}
