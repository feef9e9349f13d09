//! Sets of row numbers, and an index from the levels of features to their rows.
//!
//! A count is the size of an intersection. Here are the rows of each class with level 1 of a feature:
//!
//! ```
//! use boscage_index::{Bitset, FeatureIndex, IndexSet};
//!
//! let mut index = FeatureIndex::<Bitset>::new([0_u8, 0, 1, 1, 1], 2);
//! index.push_feature([1_u8, 0, 1, 1, 2], 3);
//!
//! let rows = &index.feature(0)[1];
//! let counts: Vec<_> = index.classes().iter().map(|class| class.intersection_len(rows)).collect();
//! assert_eq!(counts, [1, 2]);
//! ```
//!
//! [`Bitset`] suits dense sets, [`SortedVec`] sparse ones, and [`Roaring`] large sets whose density
//! varies. For a set of your own, implement [`IndexSet`] and run `testkit::check` on it (with the
//! feature `testkit`).

mod bitset;
mod feature_index;
mod kernel;
mod packing;
mod roaring;
mod set;
mod sorted_vec;
#[cfg(feature = "testkit")]
pub mod testkit;
mod word;

pub use crate::roaring::Roaring;
pub use bitset::Bitset;
pub use feature_index::{FeatureIndex, sets_by_level};
pub use packing::Packing;
pub use set::IndexSet;
pub use sorted_vec::SortedVec;
