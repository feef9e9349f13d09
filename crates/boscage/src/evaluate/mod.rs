//! Scoring a model, and never by a tree that learned from the row, or from a duplicate of it.

mod assessment;
mod duplicates;
mod out_of_bag;
mod overlap;
mod row_hash;
mod scorer;
mod scores;
mod sketch;
mod training_rows;
mod validation;

pub use assessment::Assessment;
pub use out_of_bag::{MAX_SCORED_CELLS, Unscored};
pub use overlap::Overlap;
pub use scorer::Scorer;
pub use scores::{Basis, Score, Scores};
pub(crate) use sketch::Sketch;
pub(crate) use training_rows::TrainingData;
pub use training_rows::TrainingRows;
pub use validation::Folds;
