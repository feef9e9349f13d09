//! Calibration, decisions and drift.

use boscage::evaluate::Drift;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::error::exception;
use crate::model::PyModel;
use crate::table::PyTable;
use crate::training::PyExamples;
use crate::watch::Work;

/// What a model keeps of how it decides, and of how well it did.
#[derive(IntoPyObject)]
pub(crate) struct Summary {
    costs: Option<Vec<f64>>,
    threshold: Option<f64>,
    text_columns: Vec<usize>,
    scores: Vec<(String, f64)>,
    verdict: Option<String>,
}

/// See `Summary` in the stubs.
#[pyfunction]
pub(crate) fn summary_of(model: &PyModel) -> Summary {
    let (model, metrics) = (&model.0, model.0.scores().into_iter().flat_map(|it| &it.metrics));
    Summary {
        costs: model.decision().costs.clone(),
        threshold: model.decision().threshold.map(|(_, threshold)| threshold),
        text_columns: model.schema().text_columns().collect(),
        scores: metrics.map(|score| (score.name.clone(), score.value)).collect(),
        verdict: model.scores().and_then(|scores| scores.verdict()),
    }
}

/// What a model predicts for rows whose trees give these sums.
#[pyfunction]
pub(crate) fn predictions_of<'py>(
    py: Python<'py>,
    model: &PyModel,
    sums: PyReadonlyArray2<'py, f64>,
) -> Bound<'py, PyArray2<f64>> {
    model.0.predictions_of(sums.as_array().as_standard_layout().into_owned()).into_pyarray(py)
}

/// The class that a model picks for each row of probabilities.
#[pyfunction]
pub(crate) fn decide<'py>(
    py: Python<'py>,
    model: &PyModel,
    probabilities: PyReadonlyArray2<'py, f64>,
) -> Bound<'py, PyArray1<usize>> {
    let all = probabilities.as_array();
    let all = all.as_standard_layout();
    let rows = all.rows().into_iter().filter_map(|row| row.to_slice());
    Vec::from_iter(rows.map(|shares| model.0.decision().of(shares))).into_pyarray(py)
}

/// A copy of a model, calibrated on some recent rows.
#[pyfunction]
pub(crate) fn recalibrated(
    py: Python<'_>,
    model: &PyModel,
    examples: PyExamples<'_>,
    n_jobs: Option<isize>,
) -> PyResult<PyModel> {
    let (mut model, examples) = (model.0.clone(), examples.read()?);
    Work::new(n_jobs, false)?
        .run(py, |runner| model.recalibrate(&examples, runner))?
        .map_err(exception)?;
    Ok(model.into())
}

/// The name, stability index, share out of range and message of each column that has drifted.
#[pyfunction]
pub(crate) fn drift(model: &PyModel, table: &PyTable) -> PyResult<Vec<(String, f64, f64, String)>> {
    let all = model.0.drift(table.get()).map_err(exception)?.into_iter();
    Ok(all.map(|it| (it.column, it.stability_index, it.outside, it.message)).collect())
}

/// Warns of the columns that have drifted.
#[pyfunction]
pub(crate) fn warn_of_drift(py: Python<'_>, model: &PyModel, table: &PyTable) -> PyResult<()> {
    let mut found = model.0.drift(table.get()).map_err(exception)?;
    // scikit-learn's partial dependence gives a column one value, again and again.
    found.retain(|drift| !drift.is_narrow);
    crate::notices::warn(py, &Drift::notices(&found))
}
