//! Export to ONNX.

use boscage_onnx::Precision;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::model::PyModel;
use crate::watch::Work;

/// The bytes of an ONNX file, whose numbers are `float32` if `single`.
#[pyfunction]
pub(crate) fn to_onnx(
    py: Python<'_>,
    model: &PyModel,
    single: bool,
    n_jobs: Option<isize>,
) -> PyResult<Vec<u8>> {
    let precision = if single { Precision::Single } else { Precision::Double };
    let export = |runner: &_| boscage_onnx::export(&model.0, precision, runner);
    let bytes = Work::new(n_jobs, false)?.run(py, export)?;
    bytes.map_err(|error| PyValueError::new_err(error.to_string()))
}
