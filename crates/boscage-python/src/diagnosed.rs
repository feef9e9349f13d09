//! Survival and causal forests.

use boscage::metric::{Metric, Pair};
use boscage::ndarray::{Array1, Axis};
use boscage::{Error, Scores, Trainer};
use boscage_causal::{CausalForest, Effect};
use boscage_survival::metrics::{BrierScore, Concordance, KaplanMeier, Observed};
use boscage_survival::{Curves, SurvivalForest};
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::error::exception;
use crate::model::PyModel;
use crate::settings::Settings;
use crate::table::PyTable;
use crate::training::PyExamples;
use crate::watch::Work;

type Matrix<'py> = Bound<'py, PyArray2<f64>>;

/// Fits a forest of a `kind`, and gives it with any out-of-bag predictions.
#[pyfunction]
pub(crate) fn fit_diagnosed<'py>(
    py: Python<'py>,
    kind: &str,
    settings: Settings,
    examples: PyExamples<'py>,
    n_jobs: Option<isize>,
    verbose: bool,
) -> PyResult<(PyModel, Option<Matrix<'py>>)> {
    let has_max_features = settings.has_max_features();
    let examples = examples.read()?;
    let boscage::Learner { forest, sampling, max_features, out_of_bag, .. } =
        settings.learner(examples.n_rows())?;
    let training = Work::new(n_jobs, verbose)?.run(py, |runner| match (kind, runner.clone()) {
        ("survival", runner) => {
            let max_features = max_features.unwrap_or(boscage::MaxFeatures::All);
            SurvivalForest { forest, sampling, max_features, out_of_bag, runner }.train(&examples)
        }
        (_, runner) => {
            let max_features = max_features.filter(|_| has_max_features);
            CausalForest { forest, max_features, runner }.train(&examples)
        }
    })?;
    let training = training.map_err(exception)?;
    crate::notices::warn(py, &training.notices)?;
    Ok((training.model.into(), training.out_of_bag.map(|found| found.into_pyarray(py))))
}

/// The name, value and standard error of each metric: on some examples, or else as training found them.
#[pyfunction]
pub(crate) fn diagnose(
    py: Python<'_>,
    model: &PyModel,
    examples: Option<PyExamples<'_>>,
    n_jobs: Option<isize>,
) -> PyResult<Vec<(String, f64, f64)>> {
    let listed = |scores: &Scores| {
        scores.metrics.iter().map(|it| (it.name.clone(), it.value, it.standard_error)).collect()
    };
    let Some(examples) = examples else {
        return Ok(model.0.scores().map(listed).unwrap_or_default());
    };
    let examples = examples.read()?;
    let found = Work::new(n_jobs, false)?
        .run(py, |runner| model.0.diagnose(&examples, runner))?
        .map_err(exception)?;
    crate::notices::warn(py, &found.scores.notices)?;
    Ok(listed(&found.scores))
}

/// Each training row's effect and its standard error, out of bag.
#[pyfunction]
pub(crate) fn effects_out_of_bag<'py>(
    py: Python<'py>,
    model: &PyModel,
    examples: PyExamples<'py>,
    n_jobs: Option<isize>,
) -> PyResult<Matrix<'py>> {
    let examples = examples.read()?;
    let found = Work::new(n_jobs, false)?
        .run(py, |runner| Effect::out_of_bag(&model.0, &examples, runner))?;
    Ok(found.map_err(exception)?.into_pyarray(py))
}

/// The distinct times of a survival forest's training.
#[pyfunction]
pub(crate) fn survival_times(model: &PyModel) -> PyResult<Vec<f64>> {
    Ok(Curves::of(&model.0).map_err(exception)?.times().to_vec())
}

/// The rows of a table, or the training examples.
#[derive(FromPyObject)]
pub(crate) enum Rows<'py> {
    New(Bound<'py, PyTable>),
    OutOfBag(PyExamples<'py>),
}

/// The `survival` or the `hazard` of each row at some times, or else its median time.
#[pyfunction]
pub(crate) fn curves<'py>(
    py: Python<'py>,
    model: &PyModel,
    rows: Rows<'py>,
    what: &str,
    at: Vec<f64>,
    n_jobs: Option<isize>,
) -> PyResult<Matrix<'py>> {
    let curves = Curves::of(&model.0).map_err(exception)?;
    let column = |values: Result<Vec<f64>, Error>| Ok(Array1::from(values?).insert_axis(Axis(1)));
    let found = match rows {
        Rows::New(table) => model.run(py, table.get(), n_jobs, |table, runner| match what {
            "survival" => curves.survival(table, &at, runner),
            "hazard" => curves.cumulative_hazard(table, &at, runner),
            _ => column(curves.median_times(table, runner)),
        })?,
        Rows::OutOfBag(examples) => {
            let examples = examples.read()?;
            let found = Work::new(n_jobs, false)?.run(py, |runner| match what {
                "survival" => curves.survival_out_of_bag(&examples, &at, runner),
                "hazard" => curves.cumulative_hazard_out_of_bag(&examples, &at, runner),
                _ => column(curves.median_times_out_of_bag(&examples, runner)),
            });
            found?.map_err(exception)?
        }
    };
    Ok(found.into_pyarray(py))
}

/// `harrell` or `uno` of one risk for each row, or `brier` of a survival at each of the `times`. The
/// rows are times and events, and censoring is estimated from `training`. For `uno`, `times` has the limit.
#[pyfunction]
pub(crate) fn survival_metric(
    name: &str,
    training: PyReadonlyArray2<'_, f64>,
    actual: PyReadonlyArray2<'_, f64>,
    predicted: PyReadonlyArray2<'_, f64>,
    times: Vec<f64>,
) -> f64 {
    let observed = |rows: &PyReadonlyArray2<'_, f64>| {
        Vec::from_iter(
            rows.as_array()
                .rows()
                .into_iter()
                .map(|row| Observed { time: row[0], is_event: row[1] != 0.0 }),
        )
    };
    let censoring =
        &KaplanMeier::of_censoring(observed(&training).into_iter().map(|row| (row, 1.0)));
    let predicted = predicted.as_array();
    let predicted = predicted.as_standard_layout();
    let rows = observed(&actual)
        .into_iter()
        .zip(predicted.rows())
        .filter_map(|(row, own)| Some(Pair::new(row, own.to_slice()?)));
    let concordance = match name {
        "brier" => return BrierScore { censoring, times: &times }.of(rows),
        "uno" => Concordance::Uno { censoring, before: times[0] },
        _ => Concordance::Harrell,
    };
    concordance.of(rows.map(|row| Pair::new(row.actual, row.predicted[0])))
}
