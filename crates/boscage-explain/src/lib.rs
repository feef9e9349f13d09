//! What a forest has learned: importances, SHAP values and partial dependence.

mod dependence;
mod held_out;
mod leaf_values;
mod leak;
mod loss;
mod one_feature;
mod permutation;
mod shap;

pub use dependence::{Predict, linked_dependence, partial_dependence};
pub use held_out::HeldOut;
pub use leaf_values::{leaf_deviations, reads_rows};
pub use leak::likely_leaks;
pub use permutation::{Importance, Measure, Shuffled, Shuffling};
pub use shap::{Places, ShapCache, expected_value, shap_values};
