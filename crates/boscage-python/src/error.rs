//! The library's errors as Python's exceptions.

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;

/// An `OSError` of the usual subclass if the system refused, and otherwise a `ValueError`.
pub(crate) fn exception(error: impl Into<boscage::Error>) -> PyErr {
    let error = error.into();
    match &error {
        boscage::Error::Io { cause, .. } => {
            PyOSError::new_err((cause.raw_os_error(), error.to_string()))
        }
        _ => PyValueError::new_err(error.to_string()),
    }
}
