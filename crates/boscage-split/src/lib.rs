//! Choosing how to split a node.
//!
//! There are three places to plug in, from the least work to the most:
//! - a [`Criterion`] scores the splits that the built-in [`BinarySplitter`] counts;
//! - a [`FindRule`] looks at a node's rows and returns a [`Rule`] of any shape, and [`RowSplitter`]
//!   makes a splitter of it;
//! - a [`Splitter`] also decides how a node holds its rows.
//!
//! ```
//! use boscage_data::{Dataset, Table, Target};
//! use boscage_sample::{Bag, Rng};
//! use boscage_split::{BinarySplitter, Gini, Growth, SplitOptions, Splitter};
//!
//! let table = Table::from_columns([("x", vec![1.0, 2.0, 3.0, 4.0].into())])?;
//! let data = Dataset::new(&table, Target::classes([0, 0, 1, 1]))?;
//! let splitter = BinarySplitter::new(&data, Gini, SplitOptions::default())?;
//!
//! let (bag, mut rng, mut scratch) = (Bag::new(vec![1; 4]), Rng::new(0), Default::default());
//! let growth = Growth::new(&bag);
//! let mut root = splitter.root(growth, &mut rng, &mut scratch);
//! let split = splitter.find(&mut root, growth, &mut rng, &mut scratch).expect("x splits the classes");
//! assert_eq!(split.gain, 2.0); // Four rows, whose impurity falls from 0.5 to 0.
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod absolute;
mod binary;
mod criterion;
mod error;
mod find_rule;
mod fork;
mod isolation;
mod multiway;
mod node;
mod rule;
mod splitter;
#[cfg(feature = "testkit")]
pub mod testkit;
mod urn;

pub use absolute::AbsoluteErrorSplitter;
pub use binary::{
    BinaryRule, BinarySplitter, CategorySplits, Counting, LevelTest, MaxFeatures, Monotone,
    RuleTables, SplitOptions, Thresholds,
};
pub use criterion::{Criterion, Cuts, Entropy, Gini, Poisson, SquaredError, Sums};
pub use error::Error;
pub use find_rule::{FindRule, RowSplitter};
pub use fork::{Fork, Forks, NodeId};
pub use isolation::IsolationSplitter;
pub use multiway::{GainRatio, MultiwayRule, MultiwaySplitter};
pub use node::{Bounds, NodeView};
pub use rule::Rule;
pub use splitter::{Growth, LeafLimits, Replay, Split, Splitter, Tables};
