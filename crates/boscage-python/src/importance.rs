//! Permutation importance.

use boscage::ndarray::Array2;
use boscage::{Examples, Importance, Shuffling};
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;

use crate::error::exception;
use crate::model::PyModel;
use crate::training::PyExamples;
use crate::watch::Work;

/// A [`Shuffling`] in a dictionary.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct PyShuffling {
    n_repeats: usize,
    seed: u64,
    scoring: Option<String>,
    groups: Vec<(String, Vec<String>)>,
    max_samples: Option<usize>,
    oob: Option<bool>,
    positive: Option<String>,
}

/// Under scikit-learn's names, where it has them.
#[derive(IntoPyObject)]
pub(crate) struct PyImportances<'py> {
    importances_mean: Bound<'py, PyArray1<f64>>,
    importances_std: Bound<'py, PyArray1<f64>>,
    importances: Bound<'py, PyArray2<f64>>,
    standard_error: Bound<'py, PyArray1<f64>>,
    names: Vec<String>,
    score: f64,
    basis: String,
    top_features: Vec<String>,
}

/// The fall in a model's score when each column or group is shuffled.
#[pyfunction]
pub(crate) fn permutation_importance<'py>(
    py: Python<'py>,
    model: &PyModel,
    examples: PyExamples<'py>,
    shuffling: PyShuffling,
    n_jobs: Option<isize>,
) -> PyResult<PyImportances<'py>> {
    let PyShuffling { n_repeats: repeats, seed, scoring, groups, max_samples, oob, positive } =
        shuffling;
    let measure = scoring.map(|name| name.parse()).transpose().map_err(exception)?;
    let shuffling = Shuffling {
        repeats,
        seed,
        measure,
        positive: None,
        groups,
        max_rows: max_samples,
        out_of_bag: oob,
    };
    let examples = positive.into_iter().fold(examples.read()?, Examples::positive);
    let work = |runner: &_| model.0.permutation_importance(&examples, &shuffling, runner);
    let found = Work::new(n_jobs, false)?.run(py, work)?.map_err(exception)?;
    crate::notices::warn(py, &found.notices)?;
    let each =
        |part: fn(&Importance) -> f64| PyArray1::from_iter(py, found.columns.iter().map(part));
    let fall = |(column, repeat): (usize, usize)| found.columns[column].repeats[repeat];
    Ok(PyImportances {
        importances_mean: each(|column| column.mean),
        importances_std: each(|column| column.spread),
        importances: Array2::from_shape_fn((found.columns.len(), repeats), fall).into_pyarray(py),
        standard_error: each(|column| column.standard_error),
        names: found.columns.iter().map(|column| column.name.clone()).collect(),
        score: found.score,
        basis: found.basis.to_string(),
        top_features: found.top(usize::MAX).iter().map(|column| column.name.clone()).collect(),
    })
}
