//! The `Metric` trait, and the pieces that most metrics are made of.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A measure of predictions that can be computed in pieces.
///
/// # Laws
/// Values are equal up to rounding, and NaN, which means undefined, equals NaN.
/// - **Merging.** Split the observations in any way, fold each part into a default state, and merge
///   the states in any order and grouping: the value is that of one pass.
/// - **Order.** The order of the observations does not change the value.
/// - **Empty.** Merging the default state changes nothing, and it finishes as NaN.
/// - **Weights.** Weight 2 acts as two copies, and only the ratios of weights matter.
/// - **Shipping.** A state that is serialised and read back finishes and merges as before.
/// - **Influence.** If [`influence`](Self::influence) answers, it is the slope of the value in the
///   weight of the observation.
///
/// `testkit::check_metric`, behind the feature `testkit`, checks each of these.
///
/// # Example
/// ```
/// use boscage_metric::{Mean, Metric, Pair};
///
/// /// The mean cost of a row, where a missed case costs as much as ten false alarms.
/// struct Cost;
///
/// impl Metric for Cost {
///     type Observation<'a> = Pair<bool>;
///     type State = Mean;
///
///     fn update(&self, state: &mut Mean, row: Pair<bool>, weight: f64) {
///         let cost = match (row.actual, row.predicted) {
///             (true, false) => 10.0,
///             (false, true) => 1.0,
///             _ => 0.0,
///         };
///         state.add(cost, weight);
///     }
///
///     fn merge(&self, state: &mut Mean, other: &Mean) {
///         state.merge(other);
///     }
///
///     fn finish(&self, state: &Mean) -> f64 {
///         state.value()
///     }
/// }
///
/// assert_eq!(Cost.of([Pair::new(true, false), Pair::new(true, true)]), 5.0);
/// ```
pub trait Metric: Sync {
    /// What is seen at once: one row or, for a ranking metric, one user's whole list.
    type Observation<'a>: Copy;

    /// What is remembered of the observations so far. The default has seen none.
    type State: Clone + Default + Send + Sync + Serialize + DeserializeOwned;

    /// Adds an observation, whose weight is finite and above zero.
    fn update(&self, state: &mut Self::State, observation: Self::Observation<'_>, weight: f64);

    /// Adds all that `other` has seen to `state`.
    fn merge(&self, state: &mut Self::State, other: &Self::State);

    /// The value of the metric, or NaN where it is undefined.
    fn finish(&self, state: &Self::State) -> f64;

    /// How fast the value at `state` grows with the weight of `observation`.
    ///
    /// This gives a standard error in closed form. Without it an [`Evaluator`](crate::Evaluator)
    /// uses a jackknife. Answer for every observation or for none.
    fn influence(&self, _state: &Self::State, _observation: Self::Observation<'_>) -> Option<f64> {
        None
    }

    /// The value of equally weighted observations, in one pass.
    fn of<'a>(&self, observations: impl IntoIterator<Item = Self::Observation<'a>>) -> f64 {
        let mut state = Self::State::default();
        observations.into_iter().for_each(|observation| self.update(&mut state, observation, 1.0));
        self.finish(&state)
    }
}

/// What happened in a row, and what was predicted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair<A, P = A> {
    /// What happened.
    pub actual: A,
    /// What was predicted.
    pub predicted: P,
}

impl<A, P> Pair<A, P> {
    /// The actual value comes first, here as everywhere.
    pub fn new(actual: A, predicted: P) -> Self {
        Self { actual, predicted }
    }
}

/// The state of a weighted mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mean {
    sum: f64,
    weight: f64,
}

impl Mean {
    /// Adds a term.
    #[inline]
    pub fn add(&mut self, term: f64, weight: f64) {
        self.sum += term * weight;
        self.weight += weight;
    }

    /// Adds the terms of another mean.
    pub fn merge(&mut self, other: &Self) {
        self.sum += other.sum;
        self.weight += other.weight;
    }

    /// The mean, or NaN if there are no terms.
    #[inline]
    pub fn value(&self) -> f64 {
        self.sum / self.weight
    }

    /// The [influence](Metric::influence) of a term on the mean.
    #[inline]
    pub fn influence(&self, term: f64) -> f64 {
        (term - self.value()) / self.weight
    }
}

/// Implements [`Metric`] as the mean of `self.term(observation)`.
macro_rules! mean_metric {
    ($metric:ty, $observation:ty) => {
        impl $crate::Metric for $metric {
            type Observation<'a> = $observation;
            type State = $crate::Mean;

            #[inline]
            fn update(&self, state: &mut Self::State, row: Self::Observation<'_>, weight: f64) {
                state.add(self.term(row), weight);
            }

            fn merge(&self, state: &mut Self::State, other: &Self::State) {
                state.merge(other);
            }

            fn finish(&self, state: &Self::State) -> f64 {
                state.value()
            }

            #[inline]
            fn influence(&self, state: &Self::State, row: Self::Observation<'_>) -> Option<f64> {
                Some(state.influence(self.term(row)))
            }
        }
    };
}
pub(crate) use mean_metric;
