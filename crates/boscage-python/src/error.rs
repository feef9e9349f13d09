//! The library's errors as Python's exceptions.

use boscage::{Error, data};
use pyo3::exceptions::{PyMemoryError, PyOSError, PyTypeError, PyValueError};
use pyo3::prelude::*;

/// The exception of the usual class: a `ValueError`, unless the system refused or a type is wrong.
pub(crate) fn exception(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    match &error {
        Error::Io { cause, .. } => PyOSError::new_err((cause.raw_os_error(), error.to_string())),
        Error::OutOfMemory(memory) => {
            PyMemoryError::new_err(memory.message(|setting| parameter(setting).into()))
        }
        Error::Data(data::Error::ColumnType { .. }) => PyTypeError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    }
}

/// scikit-learn's name for one of the library's settings.
fn parameter(setting: &str) -> &str {
    match setting {
        "n_trees" => "n_estimators",
        "min_leaf" => "min_samples_leaf",
        "max_leaves" => "max_leaf_nodes",
        other => other,
    }
}
