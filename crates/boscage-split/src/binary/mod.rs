//! The built-in splitter, which tests one feature and makes two children.
//!
//! A search goes: [`tally`] turns the node's targets into whole numbers; [`draw`] picks features;
//! [`scan`] or [`intersect`] counts them; [`search`] makes cuts of the counts and picks the best.

mod choice;
mod draw;
mod features;
mod fixed_point;
mod follow;
mod head_start;
mod intersect;
mod options;
mod orders;
mod rows;
mod rule;
mod scan;
mod search;
mod shape;
mod splitter;
mod tally;

pub use options::{CategorySplits, Counting, MaxFeatures, Monotone, SplitOptions, Thresholds};
pub use rule::{BinaryRule, LevelTest, RuleTables};
pub(crate) use shape::{check_monotone, is_like_an_id, left_out};
pub use splitter::BinarySplitter;
