//! Checks of the laws of [`Metric`], for the tests of any implementation.
//!
//! ```
//! use boscage_metric::testkit::check_metric;
//! use boscage_metric::{Pair, RatingLoss};
//!
//! let rows = [Pair::new(1.0, 2.0), Pair::new(4.0, 1.5), Pair::new(0.0, 0.5)];
//! assert_eq!(check_metric(&RatingLoss::Rmse, &rows), Ok(()));
//! ```

use crate::Metric;
use crate::evaluate::scramble;

/// How many splits and orders are tried.
const N_TRIALS: u64 = 20;

/// A law that a metric breaks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the law `{law}` is broken: {detail}")]
pub struct Broken {
    /// The law's name in the documentation of [`Metric`], in lower case.
    pub law: &'static str,
    /// What was found.
    pub detail: String,
}

/// Runs every check on `observations`: a few dozen varied ones serve well.
pub fn check_metric<M: Metric>(
    metric: &M,
    observations: &[M::Observation<'_>],
) -> Result<(), Broken> {
    check_empty(metric, observations)?;
    check_order(metric, observations)?;
    check_merging(metric, observations)?;
    check_weights(metric, observations)?;
    check_shipping(metric, observations)?;
    check_influence(metric, observations)
}

/// The default state finishes as NaN, and merging with it changes nothing.
pub fn check_empty<M: Metric>(
    metric: &M,
    observations: &[M::Observation<'_>],
) -> Result<(), Broken> {
    let (empty, full) = (M::State::default(), fold(metric, observations, weight));
    expect("empty", metric.finish(&empty), f64::NAN)?;
    expect("empty", metric.finish(&merged(metric, &empty, &empty)), f64::NAN)?;
    expect("empty", metric.finish(&merged(metric, &empty, &full)), metric.finish(&full))?;
    expect("empty", metric.finish(&merged(metric, &full, &empty)), metric.finish(&full))
}

/// The order of the observations does not change the value.
pub fn check_order<M: Metric>(
    metric: &M,
    observations: &[M::Observation<'_>],
) -> Result<(), Broken> {
    let expected = metric.finish(&fold(metric, observations, weight));
    (0..N_TRIALS).try_for_each(|trial| {
        let mut order: Vec<_> = (0..observations.len()).collect();
        order.sort_by_key(|&at| pick(trial, at, usize::MAX));
        let mut state = M::State::default();
        order.into_iter().for_each(|at| metric.update(&mut state, observations[at], weight(at)));
        expect("order", metric.finish(&state), expected)
    })
}

/// Any split, merged in any order and grouping, gives the value of one pass.
pub fn check_merging<M: Metric>(
    metric: &M,
    observations: &[M::Observation<'_>],
) -> Result<(), Broken> {
    let expected = metric.finish(&fold(metric, observations, weight));
    (0..N_TRIALS).try_for_each(|trial| {
        let n_parts = 2 + trial as usize;
        let part = |part| {
            fold(metric, observations, |at| {
                weight(at) * f64::from(pick(trial, at, n_parts) == part)
            })
        };
        let mut states: Vec<_> = (0..n_parts).map(part).collect();
        while states.len() > 1 {
            let other = states.swap_remove(pick(trial + N_TRIALS, states.len(), states.len()));
            let into = pick(trial + 2 * N_TRIALS, states.len(), states.len());
            metric.merge(&mut states[into], &other);
        }
        expect("merging", metric.finish(&states[0]), expected)
    })
}

/// Whole weights act as copies, and scaling all weights changes nothing.
pub fn check_weights<M: Metric>(
    metric: &M,
    observations: &[M::Observation<'_>],
) -> Result<(), Broken> {
    let copies = |(at, &observation)| std::iter::repeat_n(observation, weight(at) as usize);
    let expected = metric.of(observations.iter().enumerate().flat_map(copies));
    [1.0, 1e-6, 1e6].into_iter().try_for_each(|scale| {
        expect(
            "weights",
            metric.finish(&fold(metric, observations, |at| scale * weight(at))),
            expected,
        )
    })
}

/// A state that is serialised and read back finishes and merges as before.
pub fn check_shipping<M: Metric>(
    metric: &M,
    observations: &[M::Observation<'_>],
) -> Result<(), Broken> {
    let broken = |detail| Broken { law: "shipping", detail };
    let config = bincode::config::standard();
    let [state, other] =
        [0, 1].map(|half| fold(metric, observations, |at| f64::from(at % 2 == half)));
    let bytes =
        bincode::serde::encode_to_vec(&state, config).map_err(|error| broken(error.to_string()))?;
    let (shipped, _) = bincode::serde::decode_from_slice(&bytes, config)
        .map_err(|error| broken(error.to_string()))?;
    expect("shipping", metric.finish(&shipped), metric.finish(&state))?;
    let with_other = |state| metric.finish(&merged(metric, state, &other));
    expect("shipping", with_other(&shipped), with_other(&state))
}

/// An influence, where there is one, is the slope of the value in the observation's weight.
pub fn check_influence<M: Metric>(
    metric: &M,
    observations: &[M::Observation<'_>],
) -> Result<(), Broken> {
    const STEP: f64 = 1e-4;
    let state = fold(metric, observations, weight);
    let tolerance = 1e-6 * metric.finish(&state).abs().max(1.0);
    for (at, &observation) in observations.iter().enumerate() {
        let Some(influence) = metric.influence(&state, observation) else { continue };
        let nudged = |by: f64| {
            metric.finish(&fold(metric, observations, |other| {
                weight(other) + by * f64::from(other == at)
            }))
        };
        let slope = (nudged(STEP) - nudged(-STEP)) / (2.0 * STEP);
        if (influence - slope).abs() > tolerance {
            let detail = format!("observation {at} has {influence}, but the slope is {slope}");
            return Err(Broken { law: "influence", detail });
        }
    }
    Ok(())
}

/// The weight that the checks give to an observation: 1, 2 or 3.
fn weight(at: usize) -> f64 {
    (1 + at % 3) as f64
}

fn pick(trial: u64, at: usize, n_choices: usize) -> usize {
    (scramble(trial << 32 | at as u64) >> 16) as usize % n_choices
}

fn fold<M: Metric>(
    metric: &M,
    observations: &[M::Observation<'_>],
    weight: impl Fn(usize) -> f64,
) -> M::State {
    let mut state = M::State::default();
    for (at, &observation) in observations.iter().enumerate().filter(|&(at, _)| weight(at) > 0.0) {
        metric.update(&mut state, observation, weight(at));
    }
    state
}

fn merged<M: Metric>(metric: &M, state: &M::State, other: &M::State) -> M::State {
    crate::evaluate::merged(metric, state.clone(), other)
}

fn expect(law: &'static str, found: f64, expected: f64) -> Result<(), Broken> {
    let is_close = (found - expected).abs() <= 1e-9 * expected.abs().max(1.0);
    if is_close || found == expected || found.is_nan() && expected.is_nan() {
        return Ok(());
    }
    Err(Broken { law, detail: format!("the value is {found}; expected {expected}") })
}
