//! The built-in splitter, which tests one feature and makes two children.
//!
//! A search goes: [`node_stats`] turns the node's targets into whole numbers; [`draw`] picks features;
//! [`scan`] or [`intersect`] counts them; [`search`] makes cuts of the counts and picks the best.

mod choice;
mod draw;
mod features;
mod fixed_point;
mod intersect;
mod node_stats;
mod options;
mod orders;
mod relabel;
mod rows;
mod rule;
mod scan;
mod search;
mod splitter;
mod strategy;

pub use choice::Choice;
pub use options::{CategorySplits, Counting, MaxFeatures, Monotone, SplitOptions, Thresholds};
#[cfg(feature = "testkit")]
pub(crate) use relabel::root_target;
pub use rule::{BinaryRule, BinaryTest, LevelTest, RuleTables, layout};
pub use splitter::{BinarySplitter, Node, Scratch};
pub(crate) use strategy::{check_monotone, is_like_an_id, left_out};
