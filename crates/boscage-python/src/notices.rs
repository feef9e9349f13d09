//! The library's notices as Python's warnings.

use boscage::Notice;
use pyo3::prelude::*;

/// Warns with each notice, as a `boscage.Notice`. It fails if the user has made those errors.
pub(crate) fn warn(py: Python<'_>, notices: &[Notice]) -> PyResult<()> {
    for Notice { topic, message } in notices {
        py.import("boscage._notices")?.call_method1("notify", (topic.name(), message))?;
    }
    Ok(())
}
