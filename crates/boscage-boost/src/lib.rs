//! Gradient boosting: small trees, each fitted to the gradients of the loss of those before it.
//!
//! ```
//! use boscage_boost::{BinnedData, BoostParams, SquaredLoss};
//! use boscage_cpu::Runner;
//! use boscage_data::{Table, Target};
//! use boscage_ensemble::Ensemble;
//!
//! let x = Vec::from_iter((0..200).map(f64::from));
//! let target = Target::values(Vec::from_iter(x.iter().map(|x| 3.0 * x)));
//! let data = BinnedData::new(&Table::from_columns([("x", x.into())])?, &target)?;
//!
//! let model = BoostParams::default().fit(&data, &SquaredLoss, &Runner::new())?;
//! assert!((model.predict_row(&[100.0].as_slice())[0] - 300.0).abs() < 10.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`AutoParams`] chooses the settings by itself.
//!
//! The model is an ordinary [`Forest`] that adds up its trees. What it predicts are *margins*: the
//! link to probabilities or to means, where the loss has one, is left to the caller. To minimise a
//! loss of your own, implement [`Objective`].

mod auto;
mod bins;
mod booster;
mod data;
mod error;
mod fit;
mod histogram;
mod holdout;
mod objective;
mod params;
mod rows;
mod search;
#[cfg(feature = "testkit")]
pub mod testkit;
mod tree;

use boscage_ensemble::Forest;
use boscage_split::BinaryRule;
use boscage_tree::RegressionLeaves;

pub use auto::{AutoFit, AutoParams};
pub use booster::Booster;
pub use data::{BinnedData, Binning};
pub use error::Error;
pub use fit::EarlyStopping;
pub use holdout::Scorer;
pub use objective::{
    Batch, Derivatives, GammaLoss, LogLoss, Objective, PoissonLoss, QuantileLoss, SquaredLoss,
};
pub use params::{BoostParams, CategoryParams, Interactions, Subsample};

/// A base score and a sum of trees. Each round has a tree for each margin, in their order.
pub type BoostedForest = Forest<BinaryRule, RegressionLeaves>;
