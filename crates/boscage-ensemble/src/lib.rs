//! Many trees that predict as one.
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
//! A forest is also the general additive ensemble: for boosting, start from
//! [`Forest::weighted_sum`] and push trees to it. To keep trees in another way, implement [`Ensemble`].

mod checks;
mod composition;
mod contributions;
mod ensemble;
mod forest;
mod leaf_fold;
mod link;
mod origin;
mod out_of_bag;
mod params;
mod sums;
#[cfg(feature = "testkit")]
pub mod testkit;

pub use composition::Composition;
pub use contributions::Contributions;
pub use ensemble::{Aggregation, Ensemble, Voting};
pub use forest::{Forest, ForestHead};
pub use leaf_fold::LeafFold;
pub use link::{CustomLink, Link, softmax};
pub use params::ForestParams;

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
    Setting(#[from] boscage_data::SettingError),
    /// A tree could not be grown, or does not suit the forest.
    #[error(transparent)]
    Tree(boscage_tree::Error),
    /// Two forests, or a forest and a data set, do not belong together.
    #[error("the {0} differ from the forest's")]
    Mismatch(&'static str),
    /// The forest's trees were not grown on a sampler's bags.
    #[error("the forest was not grown on a sampler's bags, so no row is known to be out of bag")]
    NotBagged,
    /// The trees or the predictions do not fit in memory.
    #[error(transparent)]
    OutOfMemory(#[from] boscage_cpu::OutOfMemory),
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
