//! Many trees that answer as one.
//!
//! [`ForestParams::fit`] grows a [`Forest`] from any sampler, splitter and leaf model, and gives
//! them threads, out-of-bag predictions and importances.
//!
//! ```
//! use boscage_cpu::Runner;
//! use boscage_data::{Dataset, Table, Target};
//! use boscage_ensemble::{Ensemble, ForestParams};
//! use boscage_sample::Bootstrap;
//! use boscage_split::{BinarySplitter, Gini, MaxFeatures, SplitOptions};
//! use boscage_tree::ClassShares;
//!
//! let table = Table::from_columns([("x", vec![1.0, 2.0, 3.0, 7.0, 8.0, 9.0].into())])?;
//! let data = Dataset::new(&table, Target::classes([0, 0, 0, 1, 1, 1]))?;
//! let splitter = BinarySplitter::new(&data, Gini, SplitOptions::for_forest(MaxFeatures::Sqrt))?;
//!
//! let forest = ForestParams::default().fit(&Bootstrap::default(), &splitter, &ClassShares, &Runner::new())?;
//! assert!(forest.predict_row(&[8.5].as_slice())[1] > 0.9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! To combine trees in another way, as boosting does, implement [`Ensemble`].

mod apart;
mod ensemble;
mod forest;
mod leaf_fold;
mod out_of_bag;
mod sums;
#[cfg(feature = "testkit")]
pub mod testkit;

pub use ensemble::{Ensemble, Voting};
pub use forest::{Forest, ForestHead, ForestParams};
pub use leaf_fold::LeafFold;

/// Why a forest was not grown, or could not predict.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The table does not suit the model.
    #[error(transparent)]
    Data(#[from] boscage_data::Error),
    /// The sampler does not suit the data.
    #[error(transparent)]
    Sampler(#[from] boscage_sample::Error),
    /// A setting is out of range, or a part does not suit the data.
    #[error(transparent)]
    Setting(#[from] boscage_split::Error),
    /// A tree could not be grown.
    #[error(transparent)]
    Tree(boscage_tree::Error),
    /// Two forests, or a forest and a data set, do not belong together.
    #[error("the {0} differ from the forest's")]
    Mismatch(&'static str),
    /// The predictions do not fit in memory.
    #[error("there is not enough memory for {n_rows} predictions of {n_columns} numbers each")]
    Memory {
        /// The rows to predict.
        n_rows: usize,
        /// The numbers in a prediction.
        n_columns: usize,
    },
    /// The monitor stopped the work.
    #[error(transparent)]
    Cancelled(#[from] boscage_cpu::Cancelled),
}

impl From<boscage_tree::Error> for Error {
    fn from(error: boscage_tree::Error) -> Self {
        match error {
            boscage_tree::Error::Cancelled(cancelled) => cancelled.into(),
            boscage_tree::Error::Setting(setting) => setting.into(),
            other => Self::Tree(other),
        }
    }
}
