//! Decision trees, what their leaves hold, and the one grower that serves every splitter.
//!
//! ```
//! use boscage_data::{Dataset, Table, Target};
//! use boscage_split::{BinarySplitter, SplitOptions, SquaredError};
//! use boscage_tree::{DecisionTree, MeanValue, Tree, TreeLimits};
//!
//! let table = Table::from_columns([("x", vec![1.0, 2.0, 3.0].into())])?;
//! let data = Dataset::new(&table, Target::values([10.0, 10.0, 40.0]))?;
//! let splitter = BinarySplitter::new(&data, SquaredError, SplitOptions::default())?;
//!
//! let tree = DecisionTree::fit(&splitter, &MeanValue, &TreeLimits::default(), 0)?;
//! assert_eq!(tree.predict(&[2.6].as_slice()), [40.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! To change what leaves predict, implement [`LeafModel`] and [`Leaves`]. To bring a tree that is
//! stored in another way, implement [`Tree`].

mod builder;
mod compact;
mod decision_tree;
mod error;
mod grower;
mod leaves;
mod limits;
mod node_id;
mod parallel;
mod pruning;
mod refit;
mod router;
mod search;
mod splits;
mod statistics;
mod stored_splits;
#[cfg(feature = "testkit")]
pub mod testkit;
mod text;
mod traversal;
mod tree;

pub use decision_tree::DecisionTree;
pub use error::Error;
pub use grower::Grower;
pub use leaves::{
    ClassShares, LeafModel, Leaves, MeanValue, MedianValue, ProbabilityLeaves, RegressionLeaves,
};
pub use leaves::{Grids, KeepTargets, LeafTargets, PackedPlaces, PackedTargets, SharedTargets};
pub use limits::TreeLimits;
pub use node_id::NodeId;
pub use pruning::{Pruning, PruningStep};
pub use router::Router;
pub use splits::SplitNode;
pub use statistics::Cover;
pub use text::{Escaped, NodeText, TreeText};
pub use tree::Tree;
