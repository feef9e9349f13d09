//! Isolation forests.

use boscage::learner::TreeSample;
use boscage::{Learner, MaxFeatures, Runner, Sampling, Size};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::error::exception;
use crate::model::PyModel;
use crate::table::PyTable;
use crate::watch::Work;

type Weights<'py> = Option<PyReadonlyArray1<'py, f64>>;
type Sample<'py> = (Bound<'py, PyArray1<usize>>, Option<Vec<usize>>);

/// The parameters that decide an isolation forest, in a dictionary.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Settings {
    n_estimators: usize,
    max_samples: usize,
    bootstrap: bool,
    max_features: Option<usize>,
    contamination: Option<f64>,
    seed: u64,
    first_tree: usize,
}

/// Fits an isolation forest, which starts with the trees of any `earlier` one.
#[pyfunction]
pub(crate) fn isolate(
    py: Python<'_>,
    settings: Settings,
    table: &PyTable,
    weights: Weights<'_>,
    earlier: Option<&PyModel>,
    n_jobs: Option<isize>,
    verbose: bool,
) -> PyResult<PyModel> {
    let (table, weights) = (table.get(), weights.as_ref().map(|all| all.as_slice()).transpose()?);
    let sampling = if settings.bootstrap { Sampling::Bootstrap } else { Sampling::Subsample };
    let mut learner = Learner::isolation()
        .n_trees(settings.n_estimators)
        .seed(settings.seed)
        .sampling(sampling(Size::Count(settings.max_samples)));
    learner.max_features = settings.max_features.map(MaxFeatures::Count);
    learner.forest.first_tree = settings.first_tree;
    let fit = |runner: &Runner| {
        let learner = learner.runner(runner.clone());
        let mut model = match earlier {
            Some(earlier) => learner.isolate_more(&earlier.0, table, weights),
            None => learner.isolate(table, weights),
        }?;
        if let Some(share) = settings.contamination {
            model.set_contamination(table, share, runner)?;
        }
        Ok::<_, boscage::Error>(PyModel::from(model))
    };
    let n_rows = settings.contamination.map_or(settings.max_samples, |_| table.n_rows());
    let n_steps = n_rows.saturating_mul(settings.n_estimators);
    let model = Work::new(n_jobs, verbose)?.run_steps(py, n_steps, fit)?.map_err(exception)?;
    if earlier.is_none() {
        crate::notices::warn(py, &boscage::data::training_notices(table, model.0.schema()))?;
    }
    Ok(model)
}

/// The size of an isolation forest's samples, its threshold and its contamination; else `None`.
#[pyfunction]
pub(crate) fn isolation_of(model: &PyModel) -> Option<(usize, f64, Option<f64>)> {
    let isolation = model.0.isolation()?;
    Some((isolation.sample_size, isolation.threshold, isolation.contamination))
}

/// Each row's score, which is higher the more unusual it is.
#[pyfunction]
pub(crate) fn anomaly_scores<'py>(
    py: Python<'py>,
    model: &PyModel,
    table: &PyTable,
    n_jobs: Option<isize>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let scores =
        model.run(py, table, n_jobs, |table, runner| model.0.anomaly_scores(table, runner));
    Ok(scores?.into_pyarray(py))
}

/// For each tree, the rows that it drew, and its features unless it had them all.
#[pyfunction]
pub(crate) fn tree_samples<'py>(
    py: Python<'py>,
    model: &PyModel,
    weights: Weights<'py>,
) -> PyResult<Vec<Sample<'py>>> {
    let weights = weights.as_ref().map(|all| all.as_slice()).transpose()?;
    let samples = model.0.tree_samples(weights).map_err(exception)?.into_iter();
    Ok(samples.map(|TreeSample { rows, features }| (rows.into_pyarray(py), features)).collect())
}
