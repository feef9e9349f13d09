//! The conformance kits, which hold an implementation of a trait to the laws in its documentation.
//!
//! ```
//! use boscage::split::Gini;
//! use boscage::testkit::{check_criterion, data};
//!
//! check_criterion(&Gini, &data::classes(3));
//! ```
//!
//! Each crate's own `testkit` module also has the single checks, one for each law.

pub use boscage_boost::testkit::check_objective;
pub use boscage_data::testkit as data;
pub use boscage_ensemble::testkit::{check_ensemble, check_tree_function};
pub use boscage_index::testkit::check as check_index_set;
pub use boscage_metric::testkit::check_metric;
pub use boscage_sample::testkit::check_sampler;
pub use boscage_split::testkit::{
    check_criterion, check_finder, check_response, check_rule, check_splitter,
};
pub use boscage_tree::testkit::{check_leaf_model, check_tree};
