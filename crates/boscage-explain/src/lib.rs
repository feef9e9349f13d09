//! What a forest has learned: importances, SHAP values and partial dependence.

mod held_out;
mod leak;
mod loss;
mod permutation;

pub use held_out::HeldOut;
pub use leak::likely_leaks;
pub use loss::Measure;
pub use permutation::{Importance, Shuffled, Shuffling};
