//! The losses for numbers.

use boscage_data::{SettingError, Target};
use fearless_simd::dispatch;

use super::math::exp;
use super::{Batch, Derivatives, Objective, quantile};

/// Half the square of the error. The margin is the mean, and each output has its own.
#[derive(Clone, Copy, Debug, Default)]
pub struct SquaredLoss;

impl Objective for SquaredLoss {
    fn n_margins(&self, target: &Target) -> Result<usize, SettingError> {
        match target {
            Target::Values(outputs) => {
                // Gradients are in single precision.
                let largest = |values: &Vec<f64>| {
                    values.iter().fold(0.0, |most, value| value.abs().max(most))
                };
                match outputs.iter().map(largest).any(|most| most > 0.0 && most < 1e-30) {
                    true => Err(SettingError::needs(
                        "squared error",
                        "a target of 1e-30 or more in size; change its unit",
                    )),
                    false => Ok(outputs.len()),
                }
            }
            Target::Classes(_) => Err(SettingError::needs("squared error", "a target of numbers")),
        }
    }

    fn base_score(&self, target: &Target, weights: &[f64]) -> Vec<f64> {
        let Target::Values(outputs) = target else { return Vec::new() };
        outputs.iter().map(|values| mean(values, weights)).collect()
    }

    fn gradients(&self, batch: &Batch<'_>, derivatives: &mut [Derivatives<'_>]) {
        for (output, own) in derivatives.iter_mut().enumerate() {
            let (margins, values) = (batch.margins(output), batch.values(output));
            let derive = |margin, value| [(margin - value) as f32, 1.0];
            dispatch!(batch.simd(), _simd => own.fill::<f64>(margins, values, derive));
        }
    }

    fn losses(&self, batch: &Batch<'_>, losses: &mut [f64]) {
        losses.fill(0.0);
        for output in 0..batch.margins.len() {
            add_losses(batch, output, losses, |margin, value| (margin - value).powi(2) / 2.0);
        }
    }
}

/// The pinball loss, whose margin is this quantile of the target. At 0.5 it is half the absolute
/// error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct QuantileLoss(pub f64);

impl Objective for QuantileLoss {
    fn n_margins(&self, target: &Target) -> Result<usize, SettingError> {
        if !(self.0 > 0.0 && self.0 < 1.0) {
            return Err(SettingError::setting("quantile", self.0, "a number above 0 and below 1"));
        }
        check_values("a quantile or absolute loss", target, "numbers", |_| true)
    }

    fn base_score(&self, target: &Target, weights: &[f64]) -> Vec<f64> {
        let rows =
            target.as_values().unwrap_or_default().iter().copied().zip(weights.iter().copied());
        vec![quantile(&mut Vec::from_iter(rows.filter(|(_, weight)| *weight > 0.0)), self.0)]
    }

    fn gradients(&self, batch: &Batch<'_>, derivatives: &mut [Derivatives<'_>]) {
        let (if_low, if_high) = (-self.0 as f32, (1.0 - self.0) as f32);
        // A row that is met exactly pulls neither way. Else a tied target would hide the others.
        derivatives[0].fill(batch.margins(0), batch.values(0), |margin, value| {
            [f32::from(margin < value) * if_low + f32::from(margin > value) * if_high, 1.0]
        });
    }

    fn losses(&self, batch: &Batch<'_>, losses: &mut [f64]) {
        losses.fill(0.0);
        add_losses(batch, 0, losses, |margin, value| {
            (value - margin) * if margin < value { self.0 } else { self.0 - 1.0 }
        });
    }

    fn leaf_quantile(&self) -> Option<f64> {
        Some(self.0)
    }
}

/// Half the Poisson deviance, for counts and rates. The margin is the logarithm of the mean.
#[derive(Clone, Copy, Debug, Default)]
pub struct PoissonLoss;

impl Objective for PoissonLoss {
    fn n_margins(&self, target: &Target) -> Result<usize, SettingError> {
        check_values("the Poisson loss", target, "numbers that are not negative", |it| it >= 0.0)?;
        let has_count = target.as_values().is_some_and(|values| values.iter().any(|&it| it > 0.0));
        if !has_count {
            return Err(SettingError::needs("the Poisson loss", "a target above 0"));
        }
        check_scale("the Poisson loss", target)
    }

    fn base_score(&self, target: &Target, weights: &[f64]) -> Vec<f64> {
        log_mean(target, weights)
    }

    fn safe_step(&self) -> Option<f64> {
        Some(2.0)
    }

    /// The mean of the values above 0, so that a rare count is penalised by its events, not its rows.
    fn hessian_unit(&self, target: &Target) -> f64 {
        let values = target.as_values().unwrap_or_default();
        let n_above = values.iter().filter(|&&value| value > 0.0).count();
        values.iter().sum::<f64>() / n_above.max(1) as f64
    }

    fn gradients(&self, batch: &Batch<'_>, derivatives: &mut [Derivatives<'_>]) {
        dispatch!(batch.simd(), _simd => derivatives[0].fill(
            batch.margins(0),
            batch.values(0),
            #[inline(always)]
            |margin, value| {
                let mean = exp(margin as f32);
                [mean - value as f32, mean]
            },
        ));
    }

    fn losses(&self, batch: &Batch<'_>, losses: &mut [f64]) {
        losses.fill(0.0);
        add_losses(batch, 0, losses, |margin, value| {
            let log = if value > 0.0 { libm::log(value) } else { 0.0 };
            libm::exp(margin) + value * (log - margin - 1.0)
        });
    }
}

/// Half the gamma deviance, for amounts whose spread grows with their mean. The margin is the
/// logarithm of the mean.
#[derive(Clone, Copy, Debug, Default)]
pub struct GammaLoss;

impl Objective for GammaLoss {
    fn n_margins(&self, target: &Target) -> Result<usize, SettingError> {
        check_values("the gamma loss", target, "numbers above 0", |value| value > 0.0)?;
        check_scale("the gamma loss", target)
    }

    fn base_score(&self, target: &Target, weights: &[f64]) -> Vec<f64> {
        log_mean(target, weights)
    }

    fn safe_step(&self) -> Option<f64> {
        Some(2.0)
    }

    fn gradients(&self, batch: &Batch<'_>, derivatives: &mut [Derivatives<'_>]) {
        dispatch!(batch.simd(), _simd => derivatives[0].fill(
            batch.margins(0),
            batch.values(0),
            #[inline(always)]
            |margin, value| {
                let ratio = value as f32 * exp(-margin as f32);
                [1.0 - ratio, ratio]
            },
        ));
    }

    fn losses(&self, batch: &Batch<'_>, losses: &mut [f64]) {
        losses.fill(0.0);
        add_losses(batch, 0, losses, |margin, value| {
            let log_ratio = libm::log(value) - margin;
            libm::expm1(log_ratio) - log_ratio
        });
    }
}

fn add_losses(
    batch: &Batch<'_>,
    output: usize,
    losses: &mut [f64],
    loss: impl Fn(f64, f64) -> f64,
) {
    let rows = batch.margins(output).iter().zip(batch.values(output));
    losses.iter_mut().zip(rows).for_each(|(sum, (&margin, &value))| *sum += loss(margin, value));
}

/// Says why a target is not one list of numbers that each `fits`. It has one margin if it is.
fn check_values(
    loss: &'static str,
    target: &Target,
    expected: &str,
    fits: impl Fn(f64) -> bool,
) -> Result<usize, SettingError> {
    let values = target.as_values().ok_or(SettingError::needs(loss, "one target of numbers"))?;
    match values.iter().position(|&value| !fits(value)) {
        Some(row) => {
            let found = values[row];
            Err(SettingError::needs(
                loss,
                format!("a target of {expected}, but row {row} has {found}"),
            ))
        }
        None => Ok(1),
    }
}

/// The same for a target whose logarithm is learned, which must stay well within the range of [`exp`].
fn check_scale(loss: &'static str, target: &Target) -> Result<usize, SettingError> {
    let largest = target.as_values().unwrap_or_default().iter().copied().fold(0.0, f64::max);
    if (1e-18..=1e22).contains(&largest) {
        return Ok(1);
    }
    let needs = format!("a largest target from 1e-18 to 1e22, not {largest:e}; change its unit");
    Err(SettingError::needs(loss, needs))
}

/// It is exact when all values are equal.
fn mean(values: &[f64], weights: &[f64]) -> f64 {
    let first = weights.iter().position(|&weight| weight > 0.0).map_or(0.0, |row| values[row]);
    let excess: f64 =
        values.iter().zip(weights).map(|(value, weight)| (value - first) * weight).sum();
    first + excess / weights.iter().sum::<f64>()
}

fn log_mean(target: &Target, weights: &[f64]) -> Vec<f64> {
    vec![libm::log(mean(target.as_values().unwrap_or_default(), weights).max(1e-25))]
}
