//! Fitting a model.

use boscage::Examples;
use numpy::prelude::*;
use numpy::{PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::error::exception;
use crate::model::{LABEL_TYPE, PyModel, TUNED};
use crate::settings::Settings;
use crate::table::PyTable;
use crate::target::PyTargets;
use crate::watch::Work;

/// The rows to learn from, as `Examples` in `_targets.py` has them.
#[derive(FromPyObject)]
pub(crate) struct PyExamples<'py> {
    table: Bound<'py, PyTable>,
    targets: Vec<PyTargets<'py>>,
    pub(crate) label_type: Option<String>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    groups: Option<Vec<f64>>,
    costs: Vec<(String, f64)>,
    threshold: Option<f64>,
    /// The name of a column, of this table or else of the features.
    time: Option<(String, Option<Bound<'py, PyTable>>)>,
    text: Vec<usize>,
}

impl PyExamples<'_> {
    /// The examples, which borrow the table.
    pub(crate) fn read(&self) -> PyResult<Examples<'_>> {
        let targets = self.targets.iter().map(PyTargets::read).collect::<PyResult<Vec<_>>>()?;
        let mut table = self.table.get().get().borrowed();
        self.text.iter().try_for_each(|&column| table.make_text(column)).map_err(exception)?;
        let examples = Examples::new(table, targets).map_err(exception)?.costs(self.costs.clone());
        let mut examples = self.threshold.into_iter().fold(examples, Examples::threshold);
        if let Some((name, own)) = &self.time {
            let table = own.as_ref().unwrap_or(&self.table).get().get();
            let times = table.column(table.position(name).map_err(exception)?);
            examples = examples.times(name, &times).map_err(exception)?;
        }
        let examples = match &self.groups {
            Some(groups) => examples.groups(&groups.clone().into()).map_err(exception)?,
            None => examples,
        };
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
    /// Whether a notice has said why there is no out-of-bag score.
    is_unscored: bool,
    weights: Option<Bound<'py, PyArray1<f64>>>,
}

/// Fits a model, which starts with the trees of any `earlier` one, and warns with its notices.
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
    let tuned = settings.tuned().to_vec();
    let learner = settings.learner(examples.n_rows())?;
    // Only a few rows are sure to be quick: many can make a deep chain. Tuning grows more trees.
    let is_small = examples.n_rows() <= 2048 && tuned.is_empty();
    let n_trees = if is_small { learner.forest.n_trees.div_ceil(4) } else { usize::MAX };
    let n_steps = n_trees.saturating_mul(examples.n_rows() * examples.table().n_columns());
    let training = Work::new(n_jobs, verbose)?.run_steps(py, n_steps, |runner| {
        let learner = learner.runner(runner.clone());
        match earlier {
            Some(earlier) => learner.train_more(&earlier.0, &examples),
            None => learner.train(&examples),
        }
    })?;
    let mut training = training.map_err(exception)?;
    crate::notices::warn(py, &training.notices)?;
    if let Some(label_type) = label_type {
        training.model.attach(LABEL_TYPE, label_type).map_err(exception)?;
    }
    // A warm start would otherwise inherit the earlier list.
    if !tuned.is_empty() || earlier.is_some() {
        training.model.attach(TUNED, &tuned).map_err(exception)?;
    }
    Ok(PyTraining {
        model: training.model.into(),
        out_of_bag: training.out_of_bag.map(|predictions| predictions.into_pyarray(py)),
        is_unscored: training.unscored.is_some(),
        weights: training.weights.map(|weights| weights.into_pyarray(py)),
    })
}
