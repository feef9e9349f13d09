//! Forest weights and proximities.

use boscage::explain::Similarity;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::model::PyModel;
use crate::table::PyTable;

/// The values, columns and row starts of a CSR matrix, with each row's largest value first.
type Csr<'py> = (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<i64>>, Vec<usize>);

/// The `k` rows of `training` nearest to each of `table`.
#[pyfunction]
pub(crate) fn neighbours<'py>(
    py: Python<'py>,
    model: &PyModel,
    training: &PyTable,
    table: &PyTable,
    is_proximity: bool,
    k: Option<usize>,
    n_jobs: Option<isize>,
) -> PyResult<Csr<'py>> {
    let similarity = if is_proximity { Similarity::Proximity } else { Similarity::Weight };
    let (training_rows, rows) = (training.get(), table.get());
    let larger = if rows.n_rows() > training_rows.n_rows() { table } else { training };
    let found = model.run(py, larger, n_jobs, |_, runner| {
        model.0.neighbours(training_rows, rows, similarity, k, runner)
    })?;
    let mut starts = vec![0];
    found.iter().for_each(|row| starts.push(starts[starts.len() - 1] + row.len()));
    let (columns, values): (Vec<_>, Vec<_>) =
        found.into_iter().flatten().map(|(row, value)| (i64::from(row), value)).unzip();
    Ok((values.into_pyarray(py), columns.into_pyarray(py), starts))
}
