//! Causal forests (Athey, Tibshirani and Wager, 2019): how the effect of a treatment varies by row.
//!
//! ```
//! use boscage::sample::Rng;
//! use boscage::{Examples, Runner, Table, Trainer};
//! use boscage_causal::CausalForest;
//!
//! let mut rng = Rng::new(0);
//! let [age, dose, noise] = [(); 3].map(|()| Vec::from_iter((0..1000).map(|_| rng.unit())));
//! let outcome = Vec::from_iter((0..1000).map(|row| 4.0 * age[row] * dose[row] + noise[row]));
//! let table = Table::from_columns([("age", age.into())])?;
//! let examples = Examples::regression(table, outcome)?.with_target("dose", &dose.into())?;
//!
//! let mut learner = CausalForest::default();
//! learner.forest.n_trees = 200;
//! let model = learner.fit(&examples)?;
//! assert!((model.scores().unwrap().get("average_effect").unwrap() - 2.0).abs() < 0.2);
//!
//! let old = Table::from_columns([("age", vec![0.9].into())])?;
//! assert!(model.predict_interval(&old, 0.95, &Runner::new())?[[0, 0, 0]] > 2.5);
//! # Ok::<(), boscage::Error>(())
//! ```
//!
//! The effects are causal only if the features hold all that drives both treatment and outcome.
//! [`kinds`] opens a model's file.

mod centring;
mod head;
mod honesty;
mod inference;
mod moments;
mod splitting;
mod trainer;
mod variance;

use boscage::Kinds;
pub use head::Effect;
pub use trainer::CausalForest;

/// Adds causal forests to the kinds of model that a program opens.
pub fn kinds(kinds: Kinds) -> Kinds {
    kinds.head::<Effect>().trainer::<CausalForest>()
}
