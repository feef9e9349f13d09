//! Choosing how to split a node.
//!
//! There are four places to plug in, from the least work to the most:
//! - a [`Criterion`] scores the splits that the built-in [`BinarySplitter`] counts;
//! - a [`Response`] relabels each node with the statistics that the criterion gets the sums of;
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

#![warn(unnameable_types)]

mod absolute;
mod binary;
mod criterion;
mod feature_sampler;
mod find_rule;
mod isolation;
mod multiway;
mod node;
mod response;
mod rule;
mod splitter;
#[cfg(feature = "testkit")]
pub mod testkit;

pub use absolute::AbsoluteErrorSplitter;
pub use binary::{
    BinaryRule, BinarySplitter, BinaryTest, CategorySplits, Counting, LevelTest, MaxFeatures,
    Monotone, RuleTables, SplitOptions, Thresholds, layout,
};
pub use boscage_data::SettingError as Error;
pub use criterion::{Criterion, Cuts, Entropy, Gini, Poisson, SquaredError, Sums};
pub use find_rule::{FindRule, ProposedRule, RowSplitter};
pub use isolation::IsolationSplitter;
pub use multiway::{GainRatio, MultiwayRule, MultiwaySplitter};
pub use node::{Bounds, NodeView};
pub use response::{Response, Standardized};
pub use rule::Rule;
pub use splitter::{Growth, LeafLimits, Replay, Split, Splitter, Tables};

/// The nodes, plans and working space of the built-in splitters, for code that wraps one of them.
pub mod state {
    pub use crate::find_rule::RowRange;

    /// Those of [`AbsoluteErrorSplitter`](crate::AbsoluteErrorSplitter).
    pub mod absolute {
        pub use crate::absolute::{Cut, Node, Scratch};
    }

    /// Those of [`BinarySplitter`](crate::BinarySplitter).
    pub mod binary {
        pub use crate::binary::{Choice, Node, Scratch};
    }

    /// Those of [`IsolationSplitter`](crate::IsolationSplitter).
    pub mod isolation {
        pub use crate::isolation::{Cut, Node, Scratch};
    }

    /// Those of [`MultiwaySplitter`](crate::MultiwaySplitter).
    pub mod multiway {
        pub use crate::multiway::{Node, Plan, Scratch};
    }
}
