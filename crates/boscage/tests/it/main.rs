//! The behaviour of the learners, through the public API.

mod brute_force;
mod categories;
mod explaining;
mod files;
mod fixtures;
mod forest_of;
mod forests;
mod id3;
mod importance;
mod isolation;
mod kits;
mod merging;
mod nodes;
mod pinned;
mod quantiles;
mod random_tables;
mod records;
mod sameness;
mod scoring;
mod tables;
mod text;
mod thresholds;
mod tuning;
mod uncertainty;
mod validation;
mod warm_start;
