//! Confidence intervals and the paired test.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::{Error, Estimate, Evaluation};

/// A value with its confidence interval. What cannot be told is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Interval {
    /// The value.
    pub value: f64,
    /// Its standard error.
    pub standard_error: f64,
    /// The low end of the interval.
    pub low: f64,
    /// The high end of the interval.
    pub high: f64,
}

/// The outcome of a paired test.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Comparison {
    /// One value less the other.
    pub difference: Interval,
    /// The chance of a difference this large, in either direction, if the two are truly level.
    pub p_value: f64,
}

impl Evaluation {
    /// Student's interval at a `confidence` such as 0.95.
    pub fn interval(&self, confidence: f64) -> Result<Interval, Error> {
        if !(confidence > 0.0 && confidence < 1.0) {
            return Err(Error::Setting {
                name: "confidence",
                value: confidence,
                expected: "a number between 0 and 1",
            });
        }
        let Estimate { value, standard_error } = self.estimate();
        let t =
            self.student().map_or(f64::NAN, |student| student.inverse_cdf(0.5 + confidence / 2.0));
        let reach = t * standard_error;
        Ok(Interval { value, standard_error, low: value - reach, high: value + reach })
    }

    /// Tests this against `baseline`, an evaluation of the same metric on the same observations.
    ///
    /// For a metric that is a plain mean, this is the paired t-test.
    pub fn versus(&self, baseline: &Self, confidence: f64) -> Result<Comparison, Error> {
        let n_units = self.n_units.min(baseline.n_units);
        if n_units > 0 {
            Error::check_length(
                "the paired observations",
                self.deviations.len(),
                baseline.deviations.len(),
            )?;
        }
        let gap = Self {
            value: self.value - baseline.value,
            deviations: self
                .deviations
                .iter()
                .zip(&baseline.deviations)
                .map(|(a, b)| a - b)
                .collect(),
            n_units,
        };
        let difference = gap.interval(confidence)?;
        let t = (difference.value / difference.standard_error).abs();
        let p_value = match gap.student() {
            Some(_) if difference.value == 0.0 && difference.standard_error == 0.0 => 1.0,
            Some(student) if !t.is_nan() => 2.0 * student.sf(t),
            _ => f64::NAN,
        };
        Ok(Comparison { difference, p_value })
    }

    fn student(&self) -> Option<StudentsT> {
        // Past this the quantiles move by under 1e-4, and computing them loses precision.
        const MAX_FREEDOM: f64 = 1e5;
        StudentsT::new(0.0, 1.0, (self.n_units as f64 - 1.0).min(MAX_FREEDOM)).ok()
    }
}

/// The value below which a standard normal variable falls with this chance.
pub fn normal_quantile(chance: f64) -> f64 {
    statrs::distribution::Normal::standard().inverse_cdf(chance)
}
