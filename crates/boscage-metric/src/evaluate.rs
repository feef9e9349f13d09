//! Running any metric over threads, and finding its standard error.

use std::ops::Range;

use boscage_cpu::Runner;
use boscage_cpu::bulk::{self, CHUNK, chunks};
use boscage_cpu::memory::zeroed;
use serde::{Deserialize, Serialize};

use crate::squares::Squares;
use crate::{Error, Metric};

/// The jackknife leaves out one of this many groups at a time.
const N_GROUPS: usize = 100;

/// A metric's value, and how much it would vary between samples of this size.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The value, or NaN where it is undefined.
    pub value: f64,
    /// Its standard error, or NaN where there is too little to tell.
    pub standard_error: f64,
}

/// A metric's value with each observation's part in its error, which a paired test needs.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    pub(crate) value: f64,
    /// One for each observation or jackknife group. Their squares sum to the variance, but for the
    /// factor `n_units / (n_units - 1)`.
    pub(crate) deviations: Vec<f64>,
    pub(crate) n_units: usize,
}

impl Evaluation {
    /// A value whose error is unknown.
    pub fn bare(value: f64) -> Self {
        Self { value, deviations: Vec::new(), n_units: 0 }
    }

    /// The value and its standard error.
    pub fn estimate(&self) -> Estimate {
        let (n, mut squares) = (self.n_units as f64, Squares::default());
        self.deviations.iter().for_each(|&deviation| squares.add(deviation, 1.0));
        let is_known = self.n_units > 1 && !self.value.is_nan();
        let standard_error = if is_known { squares.root((n - 1.0) / n) } else { f64::NAN };
        Estimate { value: self.value, standard_error }
    }
}

/// Runs metrics over numbered observations. The number of threads never changes a result.
///
/// ```
/// use boscage_cpu::Runner;
/// use boscage_metric::{Evaluator, Pair, RatingLoss};
///
/// let (actual, predicted, runner) = ([1.0, 2.0], [2.0, 5.0], Runner::new());
/// let observe = |row: usize| Pair::new(actual[row], predicted[row]);
/// let mae = Evaluator::new(2, &runner).evaluate(&RatingLoss::Mae, observe).estimate();
/// assert_eq!((mae.value, mae.standard_error), (2.0, 1.0));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Evaluator<'r> {
    pub(crate) n_rows: usize,
    weights: Option<&'r [f64]>,
    pub(crate) runner: &'r Runner,
}

impl<'r> Evaluator<'r> {
    /// For the observations `0..n_rows`, equally weighted.
    pub fn new(n_rows: usize, runner: &'r Runner) -> Self {
        Self { n_rows, weights: None, runner }
    }

    /// Weighs the observations. One of weight 0 is absent.
    pub fn weights(self, weights: &'r [f64]) -> Result<Self, Error> {
        Error::check_length("the weights", weights.len(), self.n_rows)?;
        if let Some(row) = weights.iter().position(|&w| !(w.is_finite() && w >= 0.0)) {
            return Err(boscage_data::Error::Weight { row, weight: weights[row] }.into());
        }
        if !weights.is_empty() && weights.iter().all(|&weight| weight == 0.0) {
            return Err(boscage_data::Error::ZeroWeights.into());
        }
        Ok(Self { weights: Some(weights), ..self })
    }

    #[inline]
    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// Calls `visit` with each of `rows` that is not absent, and its weight.
    #[inline]
    pub(crate) fn visit(&self, rows: Range<usize>, mut visit: impl FnMut(usize, f64)) {
        match self.weights {
            None => rows.for_each(|row| visit(row, 1.0)),
            Some(weights) => {
                rows.filter(|&row| weights[row] > 0.0).for_each(|row| visit(row, weights[row]));
            }
        }
    }

    pub(crate) fn n_present(&self) -> usize {
        self.weights.map_or(self.n_rows, |all| all.iter().filter(|&&weight| weight > 0.0).count())
    }

    /// The first row that is not absent and is `wrong`.
    pub(crate) fn find(&self, wrong: impl Fn(usize) -> bool + Sync) -> Option<usize> {
        bulk::find(self.n_rows, self.runner, |row| wrong(row) && self.weight(row) > 0.0)
    }

    /// The state of `metric` after all the observations.
    pub fn state<'a, M: Metric>(
        &self,
        metric: &M,
        observe: impl Fn(usize) -> M::Observation<'a> + Sync,
    ) -> M::State {
        let states = self.runner.map(chunks(self.n_rows, 1 << 14, 64), |rows| {
            let mut state = M::State::default();
            self.visit(rows, |row, weight| metric.update(&mut state, observe(row), weight));
            state
        });
        states.into_iter().reduce(|state, other| merged(metric, state, &other)).unwrap_or_default()
    }

    /// The value of `metric` and its error: from its [influence](Metric::influence) if it has one,
    /// and otherwise by a jackknife over 100 fixed, pseudo-random groups of observations.
    pub fn evaluate<'a, M: Metric>(
        &self,
        metric: &M,
        observe: impl Fn(usize) -> M::Observation<'a> + Sync,
    ) -> Evaluation {
        let state = self.state(metric, &observe);
        let value = metric.finish(&state);
        let Some(first) = (0..self.n_rows).find(|&row| self.weight(row) > 0.0) else {
            return Evaluation::bare(value);
        };
        if metric.influence(&state, observe(first)).is_none() {
            let deviations = self.jackknife(metric, observe);
            return Evaluation { value, n_units: deviations.len(), deviations };
        }
        let mut deviations = zeroed(self.n_rows);
        self.runner.map(deviations.chunks_mut(CHUNK).enumerate(), |(chunk, deviations)| {
            let start = chunk * CHUNK;
            self.visit(start..start + deviations.len(), |row, weight| {
                let influence = metric.influence(&state, observe(row));
                deviations[row - start] = weight * influence.unwrap_or(f64::NAN);
            });
        });
        Evaluation { value, deviations, n_units: self.n_present() }
    }

    fn jackknife<'a, M: Metric>(
        &self,
        metric: &M,
        observe: impl Fn(usize) -> M::Observation<'a> + Sync,
    ) -> Vec<f64> {
        let n_groups = self.n_present().min(N_GROUPS);
        let parts = self.runner.map(chunks(self.n_rows, 1 << 19, 8), |rows| {
            let mut groups = vec![M::State::default(); n_groups];
            let mut n_seen = rows.start;
            self.visit(rows, |row, weight| {
                // The first rows give every group a member. Dealing the rest at random keeps
                // the error right for sorted rows.
                let at_random = ((scramble(n_seen as u64) >> 32) * n_groups as u64) >> 32;
                let group = if n_seen < n_groups { n_seen } else { at_random as usize };
                metric.update(&mut groups[group], observe(row), weight);
                n_seen += 1;
            });
            groups
        });
        let merge_parts = |mut groups: Vec<M::State>, others: Vec<M::State>| {
            groups.iter_mut().zip(&others).for_each(|(group, other)| metric.merge(group, other));
            groups
        };
        let groups = parts.into_iter().reduce(merge_parts).unwrap_or_default();
        let mut values = Vec::with_capacity(n_groups);
        leave_each_out(metric, M::State::default(), &groups, &mut values);
        let n = n_groups as f64;
        let mean = values.iter().map(|value| value - values[0]).sum::<f64>() / n + values[0];
        values.iter().map(|value| (mean - value) * (n - 1.0) / n).collect()
    }
}

pub(crate) fn merged<M: Metric>(metric: &M, mut state: M::State, other: &M::State) -> M::State {
    metric.merge(&mut state, other);
    state
}

/// Pushes the value of `outside` with all but one of `groups`, for each in turn. Halving keeps few
/// states alive, which matters when they are large.
fn leave_each_out<M: Metric>(
    metric: &M,
    outside: M::State,
    groups: &[M::State],
    values: &mut Vec<f64>,
) {
    if groups.len() <= 1 {
        return values.push(metric.finish(&outside));
    }
    let (left, right) = groups.split_at(groups.len() / 2);
    let with =
        |state, half: &[M::State]| half.iter().fold(state, |all, group| merged(metric, all, group));
    leave_each_out(metric, with(outside.clone(), right), left, values);
    leave_each_out(metric, with(outside, left), right, values);
}

/// Spreads consecutive numbers evenly and without pattern over all 64 bits.
#[inline]
pub(crate) fn scramble(number: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = number.wrapping_add(1).wrapping_mul(ODD);
    let mixed = (mixed ^ mixed >> 32).wrapping_mul(ODD);
    (mixed ^ mixed >> 29).wrapping_mul(ODD)
}
