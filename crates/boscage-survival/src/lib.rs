//! Random survival forests (Ishwaran and others, 2008), for times that may be right-censored.
//!
//! ```
//! use boscage::{Examples, Runner, Table, Trainer};
//! use boscage_survival::{Curves, SurvivalForest};
//!
//! let load = Vec::from_iter((0..400).map(|row| f64::from(row % 20)));
//! let hours = Vec::from_iter((0..400).map(|row| f64::from(100 - row % 20 * 4 + row % 7)));
//! let failed = Vec::from_iter((0..400).map(|row| row % 3 > 0));
//! let table = Table::from_columns([("load", load.into())])?;
//! let examples = Examples::regression(table, hours)?.with_target("failed", &failed.into())?;
//!
//! let model = SurvivalForest::default().fit(&examples)?;
//! assert!(model.scores().unwrap().get("concordance") > Some(0.9));
//! let alive = Curves::of(&model)?.survival(examples.table(), &[60.0], &Runner::new())?;
//! assert!(alive[[0, 0]] > 0.9 && alive[[19, 0]] < 0.3);
//! # Ok::<(), boscage::Error>(())
//! ```
//!
//! The model predicts a risk score, and is explained and exported as a regression forest is.
//! [`kinds`] opens its file.

mod curves;
mod head;
mod leaves;
mod log_rank;
pub mod metrics;
mod times;
mod trainer;

use boscage::Kinds;
use boscage::ensemble::Forest;
use boscage::split::BinaryRule;
pub use curves::Curves;
pub use head::Survival;
pub use leaves::HazardLeaves;
pub use log_rank::LogRank;
pub use times::Times;
pub use trainer::SurvivalForest;

type Trees = Forest<BinaryRule, HazardLeaves>;

/// Adds survival forests to the kinds of model that a program opens.
pub fn kinds(kinds: Kinds) -> Kinds {
    kinds.forest::<BinaryRule, HazardLeaves>().head::<Survival>().trainer::<SurvivalForest>()
}
