//! Metrics for ratings, labels and ranked lists, whoever made the predictions.
//!
//! ```
//! use boscage_cpu::Runner;
//! use boscage_metric::{NamedMetric, Rows};
//!
//! let rows = Rows::classes(&[0, 1, 1, 1], 2).predicted(&[0, 1, 0, 1]);
//! let accuracy = "accuracy".parse::<NamedMetric>()?.estimate(&rows, &Runner::new())?;
//! assert_eq!((accuracy.value, accuracy.standard_error), (0.75, 0.25));
//! # Ok::<(), boscage_metric::Error>(())
//! ```
//!
//! The crate `boscage-score` joins tables on key columns, and compares several models by these.
//!
//! To add a metric of your own, implement [`Metric`]. An [`Evaluator`] then gives it threads and a
//! standard error.

mod binned;
mod confusion;
mod curve;
mod dispatch;
mod error;
mod evaluate;
mod inference;
mod label;
mod list;
mod metric;
mod named;
mod partial;
mod positive;
mod probability;
mod rating;
mod rows;
mod squares;
#[cfg(feature = "testkit")]
pub mod testkit;

pub use binned::{BinnedArea, ScoreBins};
pub use confusion::{Confusion, ConfusionCell};
pub use curve::{Area, ScoredRows};
pub use error::Error;
pub use evaluate::{Estimate, Evaluation, Evaluator};
pub use inference::{Comparison, Interval, normal_quantile};
pub use label::{
    Accuracy, Agreement, Average, Averaged, ClassScore, ClassTotal, ClassTotals, ZeroDivision,
};
pub use list::{
    Beyond, Catalogue, CatalogueCoverage, Coverage, Gain, List, Listed, PerUser, Quality, Ranking,
    RankingScore, Ties, UsersWithoutRelevant,
};
pub use metric::{Mean, Metric, Pair};
pub use named::{Input, ListMetric, NamedMetric};
pub use partial::Partial;
pub use positive::{find_label, label_number, positive_class};
pub use probability::{Forecast, ProbabilityLoss};
pub use rating::{Explained, Losses, RatingLoss, Spreads};
pub use rows::{ACTUAL_VALUE, Rows};
