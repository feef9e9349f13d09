//! What a model has learned: importances, SHAP values and partial dependence.
//!
//! The functions here do the same for a bare [`Forest`](boscage_ensemble::Forest).

mod cells;
mod dependence;
mod importance;
mod neighbours;
mod shap;
mod shap_export;
mod words;

pub use boscage_explain::*;
pub use cells::PlottedColumn;
pub use importance::Importances;
pub use neighbours::Similarity;
pub use shap::{Explanation, Reason, Subject, spell_briefly};
pub use shap_export::{ShapModel, ShapTree};
