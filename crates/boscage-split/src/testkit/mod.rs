//! The conformance kits: each law of this crate's traits as a check, which panics with the law's name.
//!
//! ```
//! use boscage_split::{BinarySplitter, Gini, SplitOptions, testkit};
//!
//! let data = boscage_data::testkit::classes(3);
//! testkit::check_criterion(&Gini, &data);
//! testkit::check_splitter(&BinarySplitter::new(&data, Gini, SplitOptions::default())?);
//! # Ok::<(), boscage_split::Error>(())
//! ```

pub mod criterion;
pub mod response;
pub mod rule;
pub mod splitter;
mod trace;

pub use criterion::check_criterion;
pub use response::check_response;
pub use rule::check_rule;
pub use splitter::{check_finder, check_splitter};
