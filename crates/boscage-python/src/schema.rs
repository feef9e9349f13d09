//! What the tasks of `boscage.spark` agree on about the columns, and read their rows by.

use boscage::ModelFile;
use boscage::data::Schema;
use boscage_io::KindSummary;
use pyo3::prelude::*;

use crate::error::exception;
use crate::frame::PyFrame;
use crate::reader::Reader;
use crate::spark::shipped_methods;
use crate::table::PyTable;

/// The kind and the meaning of each column.
#[pyclass(name = "Schema", module = "boscage._boscage", frozen)]
pub(crate) struct PySchema(pub(crate) Schema);

shipped_methods! { impl PySchema {
    /// The table of a frame. What there is to say of the columns was said on the driver.
    fn read(&self, py: Python<'_>, frame: &PyFrame, n_jobs: isize) -> PyResult<PyTable> {
        Ok(Reader::new(py, &self.0).read(py, frame, Some(n_jobs))?.0)
    }
}}

/// Enough of some rows to guess the kinds of their columns.
#[pyclass(name = "Kinds", module = "boscage._boscage")]
pub(crate) struct PyKinds(KindSummary);

shipped_methods! { impl PyKinds {
    /// Summarises a frame of Arrow data, whose columns at some positions are declared categorical.
    #[staticmethod]
    fn of(frame: &PyFrame, categorical: Vec<usize>) -> PyResult<Self> {
        KindSummary::of(frame.arrow()?, &categorical).map(Self).map_err(exception)
    }

    /// Adds the summary of other rows.
    fn merge(&mut self, other: &Self) -> PyResult<()> {
        self.0.merge(other.0.clone()).map_err(exception)
    }

    /// The guess for all the rows. It warns of what it decides.
    fn schema(&self, py: Python<'_>) -> PyResult<PySchema> {
        let (schema, notices) = self.0.schema().map_err(exception)?;
        crate::notices::warn(py, &notices)?;
        Ok(PySchema(schema))
    }
}}
