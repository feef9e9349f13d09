//! Metrics of predicted numbers.

use serde::{Deserialize, Serialize};

use crate::squares::Squares;
use crate::{Metric, Pair};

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

/// The state of a [`RatingLoss`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Losses {
    weight: f64,
    sum: f64,
    /// For RMSE, whose value is in range even where the sum is not.
    squares: Squares,
}

impl Metric for RatingLoss {
    type Observation<'a> = Pair<f64>;
    type State = Losses;

    #[inline]
    fn update(&self, state: &mut Losses, row: Pair<f64>, weight: f64) {
        state.weight += weight;
        match self {
            Self::Rmse => state.squares.add(row.actual - row.predicted, weight),
            _ => state.sum += self.term(row) * weight,
        }
    }

    fn merge(&self, state: &mut Losses, other: &Losses) {
        state.weight += other.weight;
        state.sum += other.sum;
        state.squares.merge(&other.squares);
    }

    #[inline]
    fn finish(&self, state: &Losses) -> f64 {
        if *self == Self::Rmse {
            state.squares.root(state.weight)
        } else {
            state.sum / state.weight
        }
    }

    #[inline]
    fn influence(&self, state: &Losses, row: Pair<f64>) -> Option<f64> {
        let (value, error) = (self.finish(state), row.actual - row.predicted);
        Some(match self {
            Self::Rmse if value == 0.0 => 0.0,
            Self::Rmse => (error * (error / value) - value) / (2.0 * state.weight),
            _ => (self.term(row) - value) / state.weight,
        })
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
    squares: Squares,
}

impl Spread {
    /// Adds rows that all have this value.
    #[inline]
    fn add(&mut self, value: f64, weight: f64) {
        let (gap, share) = (value - self.mean, weight / (self.weight + weight));
        self.squares.add(gap, self.weight * share);
        self.mean += gap * share;
        self.weight += weight;
    }

    fn merge(&mut self, other: &Self) {
        if other.weight > 0.0 {
            self.add(other.mean, other.weight);
            self.squares.merge(&other.squares);
        }
    }
}

impl Explained {
    /// The point that errors are measured from, and the sum of their squares about it.
    #[inline]
    fn unexplained(self, error: &Spread) -> (f64, Squares) {
        let mut squares = error.squares;
        if self == Self::Variance {
            return (error.mean, squares);
        }
        squares.add(error.mean, error.weight);
        (0.0, squares)
    }
}

impl Metric for Explained {
    type Observation<'a> = Pair<f64>;
    type State = Spreads;

    #[inline]
    fn update(&self, state: &mut Spreads, row: Pair<f64>, weight: f64) {
        state.n_rows += 1;
        state.actual.add(row.actual, weight);
        state.error.add(row.actual - row.predicted, weight);
    }

    fn merge(&self, state: &mut Spreads, other: &Spreads) {
        state.n_rows += other.n_rows;
        state.actual.merge(&other.actual);
        state.error.merge(&other.error);
    }

    fn finish(&self, state: &Spreads) -> f64 {
        let (_, unexplained) = self.unexplained(&state.error);
        let (factor, total) = state.actual.squares.scaled();
        match (self, state.n_rows) {
            (_, 0) | (Self::R2, 1) => f64::NAN,
            _ if total == 0.0 => f64::from(unexplained.is_zero()),
            _ => 1.0 - unexplained.times(factor) / total,
        }
    }

    #[inline]
    fn influence(&self, state: &Spreads, row: Pair<f64>) -> Option<f64> {
        let (centre, unexplained) = self.unexplained(&state.error);
        let (factor, total) = state.actual.squares.scaled();
        let error = (row.actual - row.predicted - centre) * factor;
        let actual = (row.actual - state.actual.mean) * factor;
        Some((actual * actual * (unexplained.times(factor) / total) - error * error) / total)
    }
}
