//! Fast random forests: ready-made learners, validation and the model file.
//!
//! Give a [`Learner`] some [`Examples`], and get a [`Model`].
//!
//! ```
//! use boscage::{Examples, Learner, Table};
//!
//! let table = Table::from_columns([
//!     ("legs", vec![4.0, 2.0, 4.0, 2.0, f64::NAN, 2.0].into()),
//!     ("coat", vec!["fur", "feathers", "fur", "feathers", "fur", "feathers"].into()),
//!     ("animal", vec!["cat", "hen", "cat", "hen", "cat", "hen"].into()),
//! ])?;
//! let model = Learner::forest().n_trees(50).fit(&Examples::from_table(table, "animal")?)?;
//!
//! let new = Table::from_columns([("coat", vec!["fur"].into()), ("legs", vec![4.0].into())])?;
//! assert_eq!(model.predict(&new)?.labels(0), ["cat"]);
//! # Ok::<(), boscage::Error>(())
//! ```
//!
//! Each learner is a [`Trainer`], composed from the public traits of the crates that are re-exported
//! here as modules. Implement it for your own, and that gives a [`Model`] too.

// Each module imports only from those above it, which `cargo xtask lint` checks.
mod format;

mod error;

mod examples;

mod settings;

pub mod file;

mod scores;

pub mod model;

mod uncertainty;

pub mod evaluate;

pub mod explain;

pub mod training;

pub mod learner;

mod load;

pub mod distributed;

mod records;

#[cfg(feature = "testkit")]
pub mod testkit;

pub use boscage_boost as boost;
pub use boscage_cpu::{self as cpu, Monitor, Runner};
pub use boscage_data::{
    self as data, Categories, Column, ColumnKind, Features, Notice, Table, Topic,
};
pub use boscage_ensemble::{self as ensemble, Ensemble, Link, Voting};
pub use boscage_explain::{Importance, Measure, Shuffling};
pub use boscage_index::{self as index, IndexSet};
pub use boscage_metric::{Metric, NamedMetric};
pub use boscage_sample::{self as sample, Sampler, Size};
pub use boscage_split::{
    self as split, CategorySplits, Counting, MaxFeatures, Monotone, Splitter, Thresholds,
};
pub use boscage_tree::{self as tree, Tree};
pub use distributed::{Plan, Survey};
pub use error::Error;
pub use evaluate::{Basis, Scores};
pub use examples::{Examples, Output, Targets, Task};
pub use explain::Subject;
pub use file::{Kind, ModelFile};
pub use learner::{Learner, Loss, PathLength};
pub use load::Kinds;
pub use model::{Head, Model, Predictions, TrainingOptions};
pub use ndarray;
pub use records::{Classifier, Regressor};
pub use settings::{ClassWeights, CriterionKind, Sampling, SetKind};
pub use training::{Fitted, Folds, Trainer, Training, TrainingJob};
pub use uncertainty::Uncertainty;

/// Metrics, and the scoring of tables by them.
pub mod metric {
    pub use boscage_metric::*;
    pub use boscage_score::*;
}
