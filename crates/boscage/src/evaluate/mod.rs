//! Scoring a model, and never by a tree that learned from the row, or from a duplicate of it.

mod assessment;
mod diagnosis;
mod drift;
mod overlap;
mod scorer;
mod training_rows;

pub use assessment::Assessment;
pub use diagnosis::Diagnosis;
pub(crate) use diagnosis::refuse_metrics;
pub use drift::{Drift, DriftMonitor};
pub use overlap::Overlap;
pub use scorer::Scorer;
pub use training_rows::{MAX_SCORED_CELLS, TrainingRows, Unscored};
pub(crate) use training_rows::{TrainingData, fingerprint};

pub use crate::scores::{Basis, OperatingPoint, Score, Scores, Thresholds};
