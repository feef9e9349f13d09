//! The state of a named metric, for scoring data that is spread over machines.

use serde::{Deserialize, Serialize};

use crate::{
    Accuracy, Agreement, Averaged, BinnedArea, ClassTotals, Coverage, Error, Explained, Losses,
    Mean, Metric, ProbabilityLoss, Ranking, RatingLoss, ScoreBins, Spreads,
};

/// A built-in metric with its state after some of the rows. It is small whatever their number.
///
/// ```
/// use boscage_cpu::Runner;
/// use boscage_metric::{NamedMetric, Rows};
///
/// let (mae, runner) = ("mae".parse::<NamedMetric>()?, Runner::new());
/// let mut here = mae.partial(&Rows::values(&[1.0], &[2.0]), &runner)?;
/// here.merge(&mae.partial(&Rows::values(&[1.0], &[4.0]), &runner)?)?;
/// assert_eq!(here.value(), 2.0);
/// # Ok::<(), boscage_metric::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Partial(Any);

/// A metric that a [`Partial`] can hold.
pub(crate) trait BuiltIn: Metric {
    fn with_state(self, state: Self::State) -> Partial;
}

macro_rules! built_in {
    ($($metric:ident: $state:ty),*) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        enum Any {
            $($metric($metric, $state)),*
        }

        $(impl BuiltIn for $metric {
            fn with_state(self, state: $state) -> Partial {
                Partial(Any::$metric(self, state))
            }
        }

        impl From<($metric, $state)> for Partial {
            fn from((metric, state): ($metric, $state)) -> Self {
                metric.with_state(state)
            }
        })*

        impl Partial {
            /// Adds the rows that `other`, a state of the same metric, has seen.
            pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
                match (&mut self.0, &other.0) {
                    $((Any::$metric(ours, state), Any::$metric(theirs, other)) if ours == theirs => {
                        ours.merge(state, other);
                    })*
                    _ => return Err(Error::DifferentMetrics),
                }
                Ok(())
            }

            /// The value of the metric.
            pub fn value(&self) -> f64 {
                match &self.0 {
                    $(Any::$metric(metric, state) => metric.finish(state)),*
                }
            }
        }
    };
}

built_in!(
    RatingLoss: Losses, Explained: Spreads, Accuracy: Mean, Agreement: ClassTotals,
    Averaged: ClassTotals, ProbabilityLoss: Mean, BinnedArea: ScoreBins, Ranking: Mean,
    Coverage: Mean
);

impl Partial {
    /// The areas are taken from this many bins at most.
    pub const MAX_BINS: usize = 1 << 16;

    /// The most by which the [`value`](Self::value) can differ from the exact one: 0 but for areas.
    pub fn error_bound(&self) -> f64 {
        match &self.0 {
            Any::BinnedArea(metric, state) => metric.error_bound(state),
            _ => 0.0,
        }
    }
}
