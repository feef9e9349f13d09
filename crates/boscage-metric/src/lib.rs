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
//! [`Scoring`] joins tables on key columns, scores ranked lists and compares several models.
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
mod memory;
mod metric;
mod named;
mod partial;
mod probability;
mod rating;
mod rows;
mod score;
mod sort;
#[cfg(feature = "testkit")]
pub mod testkit;

pub use binned::{BinnedArea, ScoreBins};
pub use confusion::{Confusion, ConfusionCell};
pub use curve::{Area, ScoredRows};
pub use error::Error;
pub use evaluate::{Estimate, Evaluation, Evaluator};
pub use inference::{Comparison, Interval};
pub use label::{
    Accuracy, Agreement, Average, Averaged, ClassScore, ClassTotal, ClassTotals, ZeroDivision,
};
pub use list::{
    Beyond, Catalogue, CatalogueCoverage, Coverage, Gain, List, Listed, Quality, Ranking,
    RankingScore, Ties, UsersWithoutRelevant,
};
pub use metric::{Mean, Metric, Pair};
pub use named::{Input, NamedMetric};
pub use partial::Partial;
pub use probability::{Forecast, ProbabilityLoss};
pub use rating::{Explained, RatingLoss, Spreads};
pub use rows::Rows;
pub use score::{
    ClassReport, LabelScores, ModelReport, PartialReport, Report, Score, Scoring, UserReport, Users,
};
