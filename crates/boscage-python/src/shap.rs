//! What the shap package is given.

use boscage::explain::{PlottedColumn, ShapTree};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::exception;
use crate::model::PyModel;
use crate::table::PyTable;
use crate::watch::Work;

/// A column's numbers, and any labels.
type Plotted<'py> = (Bound<'py, PyArray1<f64>>, Option<Vec<String>>);

/// The cells of a table in each of a model's columns.
#[pyfunction]
pub(crate) fn plotted_columns<'py>(
    py: Python<'py>,
    model: &PyModel,
    table: &PyTable,
) -> PyResult<Vec<Plotted<'py>>> {
    let columns = py.detach(|| model.0.plotted_columns(table.get())).map_err(exception)?;
    let plotted = |PlottedColumn { numbers, labels }| (numbers.into_pyarray(py), labels);
    Ok(columns.into_iter().map(plotted).collect())
}

/// A model in shap's dictionary format, placed for any `rows`. It warns of what shap may get wrong.
#[pyfunction]
pub(crate) fn to_shap<'py>(
    py: Python<'py>,
    model: &PyModel,
    release: (u32, u32),
    rows: Option<&PyTable>,
    n_jobs: Option<isize>,
) -> PyResult<Bound<'py, PyDict>> {
    let export = |runner: &_| model.0.to_shap(release, rows.map(PyTable::get), runner);
    let found = Work::new(n_jobs, false)?.run(py, export)?.map_err(exception)?;
    crate::notices::warn(py, &found.notices)?;
    let trees = found.trees.into_iter().map(|tree| arrays(py, tree));
    let (entries, numpy) = (PyDict::new(py), py.import("numpy")?);
    entries.set_item("trees", trees.collect::<PyResult<Vec<_>>>()?)?;
    entries.set_item("base_offset", found.base_offset.into_pyarray(py))?;
    entries.set_item("tree_output", found.tree_output)?;
    entries.set_item("objective", found.objective)?;
    let input = if found.rounds_input { "float32" } else { "float64" };
    entries.set_item("input_dtype", numpy.getattr(input)?)?;
    entries.set_item("internal_dtype", numpy.getattr("float64")?)?;
    Ok(entries)
}

fn arrays(py: Python<'_>, tree: ShapTree) -> PyResult<Bound<'_, PyDict>> {
    let arrays = PyDict::new(py);
    arrays.set_item("children_left", tree.children_left.into_pyarray(py))?;
    arrays.set_item("children_right", tree.children_right.into_pyarray(py))?;
    arrays.set_item("children_default", tree.children_default.into_pyarray(py))?;
    arrays.set_item("features", tree.features.into_pyarray(py))?;
    arrays.set_item("thresholds", tree.thresholds.into_pyarray(py))?;
    arrays.set_item("values", tree.values.into_pyarray(py))?;
    arrays.set_item("node_sample_weight", tree.node_sample_weight.into_pyarray(py))?;
    Ok(arrays)
}
