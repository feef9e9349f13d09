//! What a forest has learned: importances, SHAP values and partial dependence.
