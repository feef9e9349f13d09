//! Metrics of predicted numbers.

use serde::{Deserialize, Serialize};

use crate::{Mean, Metric, Pair};

/// The size of the errors in predicted numbers. Lower is better.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum RatingLoss {
    /// The mean squared error.
    Mse,
    /// The root of the mean squared error.
    Rmse,
    /// The mean absolute error.
    Mae,
    /// The mean pinball loss of predictions of this quantile.
    Pinball(f64),
}

impl RatingLoss {
    #[inline]
    fn term(self, row: Pair<f64>) -> f64 {
        let error = row.actual - row.predicted;
        match self {
            Self::Mse | Self::Rmse => error * error,
            Self::Mae => error.abs(),
            Self::Pinball(quantile) => (quantile * error).max((quantile - 1.0) * error),
        }
    }
}

impl Metric for RatingLoss {
    type Observation<'a> = Pair<f64>;
    type State = Mean;

    #[inline]
    fn update(&self, state: &mut Mean, row: Pair<f64>, weight: f64) {
        state.add(self.term(row), weight);
    }

    fn merge(&self, state: &mut Mean, other: &Mean) {
        state.merge(other);
    }

    #[inline]
    fn finish(&self, state: &Mean) -> f64 {
        if *self == Self::Rmse { state.value().sqrt() } else { state.value() }
    }

    #[inline]
    fn influence(&self, state: &Mean, row: Pair<f64>) -> Option<f64> {
        let on_mean = state.influence(self.term(row));
        let is_root = *self == Self::Rmse && on_mean != 0.0;
        Some(if is_root { on_mean / (2.0 * self.finish(state)) } else { on_mean })
    }
}

/// The share of the spread of the actual values that the predictions explain.
///
/// If the actual values are all equal, it is 1 when nothing is left to explain and 0 otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Explained {
    /// R², which counts a constant bias as error. It is undefined for a single row.
    R2,
    /// Explained variance, which forgives a constant bias.
    Variance,
}

/// The state of [`Explained`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spreads {
    n_rows: u64,
    actual: Spread,
    error: Spread,
}

/// Squares about a running mean: right far from zero, and exactly 0 for equal values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Spread {
    weight: f64,
    mean: f64,
    squares: f64,
}

impl Spread {
    #[inline]
    fn merge(&mut self, other: Self) {
        if other.weight > 0.0 {
            let (gap, share) =
                (other.mean - self.mean, other.weight / (self.weight + other.weight));
            self.squares += other.squares + self.weight * share * gap * gap;
            self.mean += gap * share;
            self.weight += other.weight;
        }
    }
}

impl Explained {
    /// The point that errors are measured from, and the sum of their squares about it.
    fn unexplained(self, error: &Spread) -> (f64, f64) {
        match self {
            Self::R2 => (0.0, error.squares + error.weight * error.mean * error.mean),
            Self::Variance => (error.mean, error.squares),
        }
    }
}

impl Metric for Explained {
    type Observation<'a> = Pair<f64>;
    type State = Spreads;

    #[inline]
    fn update(&self, state: &mut Spreads, row: Pair<f64>, weight: f64) {
        state.n_rows += 1;
        state.actual.merge(Spread { weight, mean: row.actual, squares: 0.0 });
        state.error.merge(Spread { weight, mean: row.actual - row.predicted, squares: 0.0 });
    }

    fn merge(&self, state: &mut Spreads, other: &Spreads) {
        state.n_rows += other.n_rows;
        state.actual.merge(other.actual);
        state.error.merge(other.error);
    }

    fn finish(&self, state: &Spreads) -> f64 {
        let (_, unexplained) = self.unexplained(&state.error);
        match (self, state.n_rows) {
            (_, 0) | (Self::R2, 1) => f64::NAN,
            _ if state.actual.squares == 0.0 => f64::from(unexplained == 0.0),
            _ => 1.0 - unexplained / state.actual.squares,
        }
    }

    #[inline]
    fn influence(&self, state: &Spreads, row: Pair<f64>) -> Option<f64> {
        let (centre, unexplained) = self.unexplained(&state.error);
        let error = row.actual - row.predicted - centre;
        let (actual, total) = (row.actual - state.actual.mean, state.actual.squares);
        Some((actual * actual * (unexplained / total) - error * error) / total)
    }
}
