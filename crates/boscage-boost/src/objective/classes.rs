//! The loss for classes.

use boscage_data::{SettingError, Target};
use fearless_simd::dispatch;

use super::math::{exp, ln_1p};
use super::{Batch, Derivatives, Objective};

/// The negative logarithm of the probability of a row's own class.
///
/// Two classes have one margin, the log odds of the second. More have one each, and their
/// probabilities are the softmax of the margins.
#[derive(Clone, Copy, Debug, Default)]
pub struct LogLoss;

impl Objective for LogLoss {
    fn n_margins(&self, target: &Target) -> Result<usize, SettingError> {
        match target.as_labels() {
            Some(labels) if labels.n_classes == 2 => Ok(1),
            Some(labels) => Ok(labels.n_classes),
            None => Err(SettingError::needs("log loss", "one target of classes")),
        }
    }

    fn base_score(&self, target: &Target, weights: &[f64]) -> Vec<f64> {
        /// The share of a class that has no row.
        const ABSENT: f64 = 1e-7;
        let Some(labels) = target.as_labels() else { return Vec::new() };
        let mut totals = vec![0.0; labels.n_classes];
        labels.classes.iter().zip(weights).for_each(|(&class, w)| totals[class as usize] += w);
        let total: f64 = totals.iter().sum();
        let shares = totals.iter().map(|own| if own / total > 0.0 { own / total } else { ABSENT });
        let logs = Vec::from_iter(shares.map(libm::log));
        if let [first, second] = logs[..] {
            return vec![second - first];
        }
        let mean = logs.iter().sum::<f64>() / logs.len() as f64;
        logs.iter().map(|log| log - mean).collect()
    }

    fn gradients(&self, batch: &Batch<'_>, derivatives: &mut [Derivatives<'_>]) {
        dispatch!(batch.simd(), _simd => match derivatives {
            [only] if has_log_odds(batch) => logistic_gradients(batch, only),
            _ => softmax_gradients(batch, derivatives),
        });
    }

    fn losses(&self, batch: &Batch<'_>, losses: &mut [f64]) {
        dispatch!(batch.simd(), _simd => match has_log_odds(batch) {
            true => logistic_losses(batch, losses),
            false => softmax_losses(batch, losses),
        });
    }
}

fn has_log_odds(batch: &Batch<'_>) -> bool {
    batch.target.as_labels().is_some_and(|labels| labels.n_classes == 2)
}

#[inline(always)]
fn logistic_gradients(batch: &Batch<'_>, derivatives: &mut Derivatives<'_>) {
    derivatives.fill(
        batch.margins(0),
        batch.classes(),
        #[inline(always)]
        |margin, class| {
            let sign = if class == 0 { 1.0 } else { -1.0 };
            let wrong_odds = exp(sign * margin as f32);
            let right = 1.0 / (1.0 + wrong_odds);
            let wrong = wrong_odds * right;
            [sign * wrong, wrong * right]
        },
    );
}

#[inline(always)]
fn logistic_losses(batch: &Batch<'_>, losses: &mut [f64]) {
    for (loss, (&margin, &class)) in
        losses.iter_mut().zip(batch.margins(0).iter().zip(batch.classes()))
    {
        let wrong = if class == 0 { margin } else { -margin };
        *loss = larger(wrong, 0.0) + f64::from(ln_1p(exp(-(wrong as f32).abs())));
    }
}

/// One instruction, where `f64::max` takes several for the sake of NaN.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// Each row's highest margin.
#[inline(always)]
fn peaks(batch: &Batch<'_>) -> Vec<f64> {
    let mut peaks = batch.margins(0).to_vec();
    for class in 1..batch.margins.len() {
        for (peak, &margin) in peaks.iter_mut().zip(batch.margins(class)) {
            *peak = larger(*peak, margin);
        }
    }
    peaks
}

#[inline(always)]
fn softmax_gradients(batch: &Batch<'_>, derivatives: &mut [Derivatives<'_>]) {
    let (peaks, mut totals) = (peaks(batch), vec![0.0; batch.n_rows()]);
    for (class, own) in derivatives.iter_mut().enumerate() {
        let margins = batch.margins(class).iter().zip(&peaks);
        for ((odds, total), (margin, peak)) in
            own.gradients.iter_mut().zip(&mut totals).zip(margins)
        {
            *odds = exp((margin - peak) as f32);
            *total += *odds;
        }
    }
    for (class, own) in (0..).zip(derivatives) {
        let rows = totals.iter().zip(batch.classes());
        for ((gradient, hessian), (total, &label)) in
            own.gradients.iter_mut().zip(&mut *own.hessians).zip(rows)
        {
            let share = *gradient / total;
            (*gradient, *hessian) = (share - f32::from(label == class), share * (1.0 - share));
        }
    }
}

#[inline(always)]
fn softmax_losses(batch: &Batch<'_>, losses: &mut [f64]) {
    let (peaks, mut totals) = (peaks(batch), vec![0.0; batch.n_rows()]);
    for class in 0..batch.margins.len() {
        for (total, (margin, peak)) in
            totals.iter_mut().zip(batch.margins(class).iter().zip(&peaks))
        {
            *total += exp((margin - peak) as f32);
        }
    }
    for (loss, (total, peak)) in losses.iter_mut().zip(totals.iter().zip(&peaks)) {
        *loss = peak + f64::from(ln_1p(total - 1.0));
    }
    for (row, (loss, &class)) in losses.iter_mut().zip(batch.classes()).enumerate() {
        *loss -= batch.margins(class as usize)[row];
    }
}
