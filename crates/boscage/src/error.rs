//! Everything that can go wrong.

use std::path::PathBuf;

use crate::format::FileError;

/// Why a model could not be fitted, used, scored, saved or opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The table, target or weights cannot be used.
    #[error(transparent)]
    Data(boscage_data::Error),
    /// A setting is out of range, or does not suit the data.
    #[error(transparent)]
    Setting(#[from] boscage_split::Error),
    /// The forest could not be grown.
    #[error(transparent)]
    Forest(boscage_ensemble::Error),
    /// Boosting failed.
    #[error(transparent)]
    Boosting(boscage_boost::Error),
    /// A metric is unknown, or does not suit the task.
    #[error(transparent)]
    Metric(#[from] boscage_metric::Error),
    /// Tables of predictions cannot be scored.
    #[error(transparent)]
    Scoring(#[from] boscage_score::ScoringError),
    /// The work needs more memory than the process can get.
    #[error(transparent)]
    OutOfMemory(#[from] boscage_cpu::OutOfMemory),
    /// The target cannot be learned or scored as asked.
    #[error("the target `{name}` {problem}")]
    Target {
        /// Its name.
        name: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The Poisson criterion was given a target below zero.
    #[error("the target of row {row} is {value}; the Poisson criterion needs none below zero")]
    NegativeTarget {
        /// The row, counted from 0.
        row: usize,
        /// Its target.
        value: f64,
    },
    /// The model lacks what a quantile, an interval or a set of labels is made from.
    #[error("this model cannot give {asked}: {reason}")]
    Unavailable {
        /// What was asked for.
        asked: &'static str,
        /// What is lacking, and how to get it.
        reason: String,
    },
    /// A number among the targets does not suit the learner.
    #[error("`{name}` is {value} in row {row}; expected {expected}")]
    TargetNumber {
        /// The target.
        name: String,
        /// The row, counted from 0.
        row: usize,
        /// The number.
        value: f64,
        /// What would suit.
        expected: &'static str,
    },
    /// Some bytes are not a usable model.
    #[error("the model cannot be used: {0}")]
    Model(#[from] FileError),
    /// A file is not a usable model.
    #[error("{} cannot be used as a model: {problem}", path.display())]
    ModelFile {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: FileError,
    },
    /// A file could not be read or written.
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        /// `read` or `write`.
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The monitor stopped the work.
    #[error(transparent)]
    Cancelled(#[from] boscage_cpu::Cancelled),
}

impl Error {
    /// The row of the examples that the message speaks of as "row N", counted from 0.
    pub fn row(&self) -> Option<usize> {
        use boscage_data::Error::{MissingTime, TargetValue, Weight};
        match *self {
            Self::Data(Weight { row, .. } | TargetValue { row, .. } | MissingTime { row })
            | Self::NegativeTarget { row, .. }
            | Self::TargetNumber { row, .. } => Some(row),
            _ => None,
        }
    }

    pub(crate) fn target(name: &str, problem: impl Into<String>) -> Self {
        Self::Target { name: name.into(), problem: problem.into() }
    }
}

impl From<boscage_data::Error> for Error {
    fn from(error: boscage_data::Error) -> Self {
        match error {
            boscage_data::Error::Cancelled(cancelled) => cancelled.into(),
            other => Self::Data(other),
        }
    }
}

impl From<boscage_ensemble::Error> for Error {
    fn from(error: boscage_ensemble::Error) -> Self {
        match error {
            boscage_ensemble::Error::Cancelled(cancelled) => cancelled.into(),
            boscage_ensemble::Error::OutOfMemory(memory) => memory.into(),
            boscage_ensemble::Error::Data(data) => data.into(),
            boscage_ensemble::Error::Setting(setting) => setting.into(),
            other => Self::Forest(other),
        }
    }
}

impl From<boscage_boost::Error> for Error {
    fn from(error: boscage_boost::Error) -> Self {
        match error {
            boscage_boost::Error::Cancelled(cancelled) => cancelled.into(),
            boscage_boost::Error::OutOfMemory(memory) => memory.into(),
            boscage_boost::Error::Data(data) => data.into(),
            boscage_boost::Error::Setting(setting) => setting.into(),
            boscage_boost::Error::Ensemble(ensemble) => ensemble.into(),
            other => Self::Boosting(other),
        }
    }
}
