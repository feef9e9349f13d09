//! Fitting a model.

use boscage::Examples;
use numpy::prelude::*;
use numpy::{PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::error::exception;
use crate::model::{LABEL_TYPE, PyModel};
use crate::settings::Settings;
use crate::table::PyTable;
use crate::target::PyAnswers;
use crate::watch::Work;

/// The rows to learn from, as `Examples` in `_targets.py` has them.
#[derive(FromPyObject)]
pub(crate) struct PyExamples<'py> {
    table: Bound<'py, PyTable>,
    answers: Vec<PyAnswers<'py>>,
    label_type: Option<String>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
}

impl PyExamples<'_> {
    /// The examples, which borrow the table.
    pub(crate) fn read(&self) -> PyResult<Examples<'_>> {
        let answers = self.answers.iter().map(PyAnswers::read).collect::<PyResult<Vec<_>>>()?;
        let examples = Examples::new(self.table.get().get().clone(), answers).map_err(exception)?;
        match &self.weights {
            Some(weights) => examples.weights(weights.to_vec()?).map_err(exception),
            None => Ok(examples),
        }
    }
}

/// A model, and what training found that the model does not keep.
#[derive(IntoPyObject)]
pub(crate) struct PyTraining<'py> {
    model: PyModel,
    out_of_bag: Option<Bound<'py, PyArray2<f64>>>,
    unscored: Option<String>,
    left_out: Vec<String>,
    weights: Option<Bound<'py, PyArray1<f64>>>,
    category_splits: &'static str,
}

/// Fits a model, which starts with the trees of any `earlier` one.
#[pyfunction]
pub(crate) fn train<'py>(
    py: Python<'py>,
    settings: Settings,
    examples: PyExamples<'py>,
    earlier: Option<&PyModel>,
    n_jobs: Option<isize>,
    verbose: bool,
) -> PyResult<PyTraining<'py>> {
    let (label_type, examples) = (&examples.label_type, examples.read()?);
    let learner = settings.learner(examples.n_rows())?;
    let training = Work::new(n_jobs, verbose)?.run(py, |runner| {
        let learner = learner.runner(runner.clone());
        match earlier {
            Some(earlier) => learner.train_more(&earlier.0, &examples),
            None => learner.train(&examples),
        }
    })?;
    let mut training = training.map_err(exception)?;
    if let Some(label_type) = label_type {
        training.model.attach(LABEL_TYPE, label_type).map_err(exception)?;
    }
    Ok(PyTraining {
        category_splits: training.model.learner().category_splits_name(),
        model: PyModel(training.model),
        out_of_bag: training.out_of_bag.map(|predictions| predictions.into_pyarray(py)),
        unscored: training.unscored.map(|reason| reason.to_string()),
        left_out: training.left_out,
        weights: training.weights.map(|weights| weights.into_pyarray(py)),
    })
}
