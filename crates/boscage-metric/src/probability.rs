//! Metrics of predicted probabilities.

use serde::{Deserialize, Serialize};

use crate::metric::mean_metric;

/// One row's actual class and predicted probabilities.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Forecast<'a> {
    /// Whether the row is positive, and the probability that it is.
    Binary(bool, f64),
    /// The row's class, and the probability of each class. A class past the end has none.
    Classes(u32, &'a [f64]),
}

impl Forecast<'_> {
    #[inline]
    fn probability_of_actual(self) -> f64 {
        match self {
            Self::Binary(true, probability) => probability,
            Self::Binary(false, probability) => 1.0 - probability,
            Self::Classes(class, all) => all.get(class as usize).copied().unwrap_or(0.0),
        }
    }
}

/// How far predicted probabilities are from what happened. Lower is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProbabilityLoss {
    /// The mean of −ln p, where p is the actual class's probability, kept 2⁻⁵² from 0 and 1.
    Log,
    /// The mean squared error of the probabilities: summed over the classes, but halved for two.
    Brier,
}

impl ProbabilityLoss {
    #[inline]
    fn term(self, row: Forecast<'_>) -> f64 {
        let right = row.probability_of_actual();
        match (self, row) {
            (Self::Log, _) => -libm::log(right.clamp(f64::EPSILON, 1.0 - f64::EPSILON)),
            (Self::Brier, Forecast::Binary(..)) => (1.0 - right) * (1.0 - right),
            (Self::Brier, Forecast::Classes(_, all)) => {
                let squares = all.iter().map(|p| p * p).sum::<f64>() - 2.0 * right + 1.0;
                if all.len() == 2 { squares / 2.0 } else { squares }
            }
        }
    }
}

mean_metric!(ProbabilityLoss, Forecast<'a>);
