//! A recommender of boosted trees over simple models: ratings and top-k lists.
//!
//! Give a [`Recipe`] some [`Interactions`], and get a [`Recommender`].
//!
//! ```
//! use boscage::{Runner, Table};
//! use boscage_recommend::{Columns, Interactions, Recipe};
//!
//! let table = Table::from_columns([
//!     ("user", vec!["ann", "ann", "bob", "bob", "bob"].into()),
//!     ("film", vec!["Up", "Jaws", "Up", "Jaws", "Heat"].into()),
//!     ("stars", vec![5.0, 2.0, 4.0, 1.0, 5.0].into()),
//! ])?;
//! let data = Interactions::new(&table, Columns::new("user", "film").rating("stars"))?;
//! let recommender = Recipe::default().fit(&data)?;
//!
//! let lists = recommender.top(None, 10, &Runner::new())?;
//! assert_eq!(lists.iter().map(|entry| (entry.user, entry.item)).collect::<Vec<_>>(), [("ann", "Heat")]);
//! # Ok::<(), boscage_recommend::Error>(())
//! ```
//!
//! One forest predicts ratings, and another orders the items that the simple models propose. Both
//! learn from features that were computed without the row that they describe.

mod affinity;
mod blocks;
mod candidates;
mod error;
mod evaluate;
mod history;
mod ids;
mod interactions;
mod labels;
mod lists;
mod profiles;
mod ranker;
mod rater;
mod recency;
mod recipe;
mod recommender;
mod simple;
mod sparse;
mod split;

pub use error::Error;
pub use evaluate::Evaluation;
pub use interactions::{Columns, Interactions};
pub use lists::{Entry, Lists, Query};
pub use recipe::Recipe;
pub use recommender::{Predictions, Recommender};
pub use split::{HeldOut, Split};
