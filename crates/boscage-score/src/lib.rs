//! Scoring tables of predictions against a table of what happened.
//!
//! A [`Scoring`] joins tables on key columns, scores ratings, labels and ranked lists by the metrics
//! of `boscage-metric`, and tests each later table against the first.
//!
//! ```
//! use boscage_cpu::Runner;
//! use boscage_data::Table;
//! use boscage_metric::NamedMetric;
//! use boscage_score::Scoring;
//!
//! let actual = Table::from_columns([
//!     ("user", vec!["ann", "ann"].into()),
//!     ("item", vec![1.0, 2.0].into()),
//!     ("rating", vec![5.0, 2.0].into()),
//! ])?;
//! let predicted = Table::from_columns([
//!     ("user", vec!["ann", "ann", "ann"].into()),
//!     ("item", vec!["2", "3", "1"].into()),
//!     ("rating", vec![3.0, 4.5, 4.0].into()),
//! ])?;
//! let scoring = Scoring::new(NamedMetric::parse_all(["rmse", "mrr@10"])?).on(["user", "item"]);
//! let report = scoring.score(&actual, &[("mine", &predicted)], &Runner::new())?;
//!
//! let mine = &report.models[0];
//! assert_eq!((mine.value("rmse"), mine.value("mrr@10")), (Some(1.0), Some(0.5)));
//! assert_eq!(mine.n_only_predicted, 1);
//! # Ok::<(), boscage_score::ScoringError>(())
//! ```

mod dates;
mod distinct;
mod error;
mod ids;
mod join;
mod lists;
mod paired;
mod parts;
mod ranks;
mod report;
mod run;
mod scoring;
mod source;
mod text;

pub use dates::TextReader;
pub use error::Error as ScoringError;
pub use parts::PartialReport;
pub use report::{ClassReport, LabelScores, ModelReport, Report, Score, UserReport, Users};
pub use scoring::Scoring;
pub use text::aligned;
