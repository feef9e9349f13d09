//! Quinlan's ID3, which gives each level of a feature a branch of its own.
//!
//! A search goes: [`cells`] counts a feature's values by class; [`partition`] gives them branches,
//! with [`mdl`] to cut numbers into intervals; the criterion picks among the features.

mod cells;
mod gain_ratio;
mod mdl;
mod partition;
mod rule;
mod splitter;

pub use gain_ratio::GainRatio;
pub use rule::MultiwayRule;
pub use splitter::{MultiwaySplitter, Node, Plan, Scratch};
