//! Drawings of trees, and a report on a model as one HTML file.
//!
//! ```
//! use boscage::{Examples, Learner, Runner, Table};
//! use boscage_report::{Drawing, Report};
//!
//! let table = Table::from_columns([("legs", vec![4.0, 2.0, 4.0, 2.0].into())])?;
//! let examples = Examples::classification(table, vec!["cat", "hen", "cat", "hen"])?;
//! let model = Learner::tree().fit(&examples)?;
//!
//! assert!(Drawing::new(&model, 0, None)?.svg().contains("legs &gt; 3"));
//! assert!(Report::new(&model, &examples, &Runner::new())?.html().contains("Confusion matrix"));
//! # Ok::<(), boscage::Error>(())
//! ```
//!
//! It is a crate of its own so that a user of the learners compiles no plotting code.

mod axis;
mod colour;
mod drawing;
mod plot;
mod report;
pub mod words;

pub use drawing::Drawing;
pub use report::{Report, ScoredOn};
