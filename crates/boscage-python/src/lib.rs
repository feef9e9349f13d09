//! The compiled module of the Python package, `boscage._boscage`.
//!
//! It converts input, calls the library and maps errors. The package itself is in `python/boscage`,
//! where `_boscage.pyi` describes what is exported here.
//!
//! To bind more of the library, add a module that takes its data as a [`table::PyTable`], runs long
//! work through [`watch::Work`], and is exported below.

mod arrow;
mod boost;
mod cells;
mod columns;
mod decision;
mod diagnosed;
mod error;
mod explain;
mod frame;
mod importance;
mod isolation;
mod metrics;
mod model;
mod neighbours;
mod nodes;
mod notices;
mod onnx;
mod partial;
mod reader;
mod recommend;
mod report;
mod schema;
mod settings;
mod shap;
mod shared;
mod spark;
mod table;
mod target;
mod training;
mod vectors;
mod watch;

#[pyo3::pymodule]
mod _boscage {
    #[pymodule_export]
    use crate::{frame::PyFrame, model::PyModel, nodes::PyNodes, table::PyTable, training::train};

    #[pymodule_export]
    use crate::boost::{apply_link, boost, boosting_of, margins};

    #[pymodule_export]
    use crate::decision::{decide, drift, predictions_of, recalibrated, summary_of, warn_of_drift};

    #[pymodule_export]
    use crate::diagnosed::{
        curves, diagnose, effects_out_of_bag, fit_diagnosed, survival_metric, survival_times,
    };
    #[pymodule_export]
    use crate::explain::PyExplainer;
    #[pymodule_export]
    use crate::neighbours::neighbours;

    #[pymodule_export]
    use crate::isolation::{anomaly_scores, isolate, isolation_of, tree_samples};

    #[pymodule_export]
    use crate::importance::permutation_importance;

    #[pymodule_export]
    use crate::metrics::{class_scores, confusion, metric, score_tables};

    #[pymodule_export]
    use crate::onnx::to_onnx;

    #[pymodule_export]
    use crate::partial::{PyPartial, PyPartialReport, describe_metric};

    #[pymodule_export]
    use crate::recommend::{PyInteractions, PyRecommender};

    #[pymodule_export]
    use crate::report::{PyDrawing, PyReport};

    #[pymodule_export]
    use crate::schema::{PyKinds, PySchema};

    #[pymodule_export]
    use crate::shap::{plotted_columns, to_shap};

    #[pymodule_export]
    use crate::spark::{PyDealer, PyPlan, PySurvey};

    #[pymodule_export]
    use crate::spark::{count_nodes, merge_models, model_bytes, model_text};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const DEPENDENCE_ROWS: usize = boscage::Model::DEPENDENCE_ROWS;

    /// Runs the `boscage` command, and returns its exit status.
    #[cfg(feature = "cli")]
    #[pyo3::pyfunction]
    fn run_command(py: pyo3::Python<'_>, args: Vec<std::ffi::OsString>) -> u8 {
        let status = py.detach(|| boscage_cli::run(args));
        // Only a Rust program flushes this when it ends.
        _ = std::io::Write::flush(&mut std::io::stdout());
        status
    }
}
