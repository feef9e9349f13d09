//! Drawings of trees, and a report on a model as one HTML file.
//!
//! ```
//! use boscage::{Examples, Learner, Table};
//! use boscage_report::Drawing;
//!
//! let table = Table::from_columns([("legs", vec![4.0, 2.0, 4.0, 2.0].into())])?;
//! let examples = Examples::classification(table, vec!["cat", "hen", "cat", "hen"])?;
//! let model = Learner::tree().fit(&examples)?;
//!
//! assert!(Drawing::new(&model, 0, None)?.svg().contains("legs &gt; 3"));
//! # Ok::<(), boscage::Error>(())
//! ```
//!
//! It is a crate of its own so that a user of the learners compiles no plotting code.

mod colour;
mod drawing;

pub use drawing::Drawing;
