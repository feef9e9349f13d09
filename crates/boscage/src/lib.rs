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
//! Each learner is composed from the public traits of the crates that are re-exported here as
//! modules. Compose your own from them with [`ensemble::ForestParams::fit`].

mod cells;
mod checks;
mod dependence;
mod error;
mod evaluate;
mod examples;
mod explanation;
mod file;
mod importance;
mod isolation;
mod learner;
mod merging;
mod model;
mod nodes;
mod output;
mod parts;
mod records;
mod shares;
mod survey;
#[cfg(feature = "testkit")]
pub mod testkit;
mod text;
mod training;
mod tuning;
mod uncertainty;
mod warm_start;

pub use boscage_cpu::{self as cpu, Monitor, Runner};
pub use boscage_data::{
    self as data, Categories, Column, ColumnKind, Features, Notice, Table, Topic,
};
pub use boscage_ensemble::{self as ensemble, Ensemble, Voting};
pub use boscage_explain as explain;
pub use boscage_explain::{Importance, Measure, Shuffling};
pub use boscage_index::{self as index, IndexSet};
pub use boscage_metric::{Metric, NamedMetric};
pub use boscage_sample::{self as sample, Sampler, Size};
pub use boscage_split::{
    self as split, CategorySplits, Counting, MaxFeatures, Monotone, Splitter, Thresholds,
};
pub use boscage_tree::{self as tree, Tree};
pub use cells::spell_cell;
pub use error::Error;
pub use evaluate::{
    Assessment, Basis, Folds, MAX_SCORED_CELLS, Overlap, Score, Scorer, Scores, TrainingRows,
    Unscored,
};
pub use examples::Examples;
pub use explanation::{Explanation, Reason, Subject};
pub use file::{
    FORMAT_VERSION, FileError, Kind, ModelFile, abandon_writes, check_writable, write_atomically,
};
pub use importance::Importances;
pub use isolation::{Isolation, PathLength, TreeSample};
pub use learner::{Learner, Method};
pub use model::{Model, Predictions, Trees};
pub use ndarray;
pub use nodes::{DecisionPaths, NodeSplit, Nodes};
pub use output::{Answers, Output, Task};
pub use parts::{ClassWeights, CriterionKind, Sampling, SetKind};
pub use records::{Classifier, Regressor};
pub use shares::{Dealer, Job, Plan};
pub use survey::Survey;
pub use training::Training;
pub use tuning::Tunable;
pub use uncertainty::Uncertainty;

/// Metrics, and the scoring of tables by them.
pub mod metric {
    pub use boscage_metric::*;
    pub use boscage_score::*;
}
