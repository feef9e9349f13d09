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

mod compact;
mod decision_tree;
mod grower;
mod leaves;
mod limits;
mod pruning;
mod router;
mod scouts;
mod search;
mod stored_splits;
#[cfg(feature = "testkit")]
pub mod testkit;
mod text;
mod tree;

pub use boscage_split::NodeId;
pub use decision_tree::{Cover, DecisionTree};
pub use grower::Grower;
pub use leaves::{ClassShares, LeafModel, Leaves, MeanValue, Means, MedianValue, Shares};
pub use leaves::{Grids, Held, KeepTargets, PackedTargets};
pub use limits::TreeLimits;
pub use pruning::{Pruning, PruningStep};
pub use router::Router;
pub use text::{Escaped, NodeText, TreeText};
pub use tree::Tree;

/// Why a tree was not grown.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A limit is out of range, or a part does not suit the data.
    #[error(transparent)]
    Setting(#[from] boscage_split::Error),
    /// The sampler's bag is empty, or is not one count for each row.
    #[error("the sampler broke its laws: a bag needs a count for each row, and one above 0")]
    Bag,
    /// The monitor stopped the work.
    #[error(transparent)]
    Cancelled(#[from] boscage_cpu::Cancelled),
}
