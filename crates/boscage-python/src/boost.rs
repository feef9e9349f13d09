//! Gradient boosting: scikit-learn's parameters as a [`BoostLearner`], and back.

use std::sync::{Arc, Mutex, PoisonError};

use boscage::boost::{AutoParams, BoostParams, EarlyStopping, Interactions};
use boscage::cpu::Cancelled;
use boscage::learner::{BoostLearner, StoppingLoss, Validation};
use boscage::{ClassWeights, Column, Learner, MaxFeatures, Monotone, Runner, Size, Table, Trainer};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::error::exception;
use crate::model::{LABEL_TYPE, PyModel};
use crate::settings::{Amount, Factors};
use crate::table::PyTable;
use crate::training::PyExamples;
use crate::watch::Work;

/// The parameters that decide a model, in a dictionary. `_boosting.py` has checked their forms.
/// One that is `None` is left to the library.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct BoostSettings {
    tune: bool,
    #[pyo3(default)]
    calibrate: bool,
    loss: String,
    max_iter: Option<usize>,
    learning_rate: Option<f64>,
    max_leaf_nodes: Option<usize>,
    max_depth: Option<usize>,
    min_samples_leaf: Option<usize>,
    l2_regularization: Option<f64>,
    /// A share.
    max_features: Option<f64>,
    max_bins: usize,
    monotonic_cst: Option<Vec<i8>>,
    interaction_cst: Option<Meeting>,
    /// The patience and the tolerance.
    stopping: Option<(usize, f64)>,
    validation_fraction: Option<Amount>,
    /// The first of the rows that were given for validation.
    first_validation_row: Option<usize>,
    class_weight: Option<Factors>,
    seed: u64,
}

#[derive(FromPyObject, IntoPyObject)]
enum Meeting {
    AtMost(usize),
    Within(Vec<Vec<usize>>),
}

impl BoostSettings {
    fn learner(self) -> PyResult<BoostLearner> {
        let directions = [Monotone::Falling, Monotone::Free, Monotone::Rising];
        let signs = self.monotonic_cst.into_iter().flatten();
        let given = AutoParams {
            n_rounds: self.max_iter,
            learning_rate: self.learning_rate,
            max_leaves: self.max_leaf_nodes,
            max_depth: self.max_depth,
            min_leaf: self.min_samples_leaf,
            l2: self.l2_regularization,
            max_features: self.max_features.map(MaxFeatures::Fraction),
            monotone: signs.map(|sign| directions[(sign.signum() + 1) as usize]).collect(),
            interactions: match self.interaction_cst {
                None => Interactions::Any,
                Some(Meeting::AtMost(n_columns)) => Interactions::AtMost(n_columns),
                Some(Meeting::Within(lists)) => Interactions::Within(lists),
            },
            seed: self.seed,
        };
        let mut learner = Learner::boost()
            .loss(self.loss.parse().map_err(exception)?)
            .max_bins(self.max_bins)
            .calibrate(self.calibrate);
        learner.fixed = (!self.tune)
            .then(|| BoostParams { seed: self.seed, ..given.over(BoostParams::default()) });
        learner.given = given;
        learner.early_stopping =
            self.stopping.map(|(patience, tolerance)| EarlyStopping { patience, tolerance });
        learner.validation = match (self.first_validation_row, self.validation_fraction) {
            (Some(first), _) => Validation::From(first),
            _ if self.tune => Validation::Usual,
            (_, Some(amount)) => Validation::Drawn(amount.into()),
            (_, None) => Validation::Training,
        };
        Ok(learner.class_weights(match self.class_weight {
            None => ClassWeights::Equal,
            Some(Factors::Named(_)) => ClassWeights::Balanced,
            Some(Factors::Given(factors)) => ClassWeights::Given(factors),
        }))
    }

    fn of(learner: &BoostLearner, n_features: usize) -> Self {
        let given = learner.fixed.clone().map_or_else(|| learner.given.clone(), AutoParams::from);
        let sign = |way: &Monotone| {
            i8::from(*way == Monotone::Rising) - i8::from(*way == Monotone::Falling)
        };
        Self {
            tune: learner.fixed.is_none(),
            calibrate: learner.calibrate,
            loss: learner.loss.map(|loss| loss.to_string()).unwrap_or_default(),
            max_iter: given.n_rounds,
            learning_rate: given.learning_rate,
            max_leaf_nodes: given.max_leaves,
            max_depth: given.max_depth,
            min_samples_leaf: given.min_leaf,
            l2_regularization: given.l2,
            max_features: given
                .max_features
                .and_then(|some| Some(some.of(n_features).ok()? as f64 / n_features as f64)),
            max_bins: learner.max_bins,
            monotonic_cst: (!given.monotone.is_empty())
                .then(|| given.monotone.iter().map(sign).collect()),
            interaction_cst: match given.interactions {
                Interactions::Any => None,
                Interactions::AtMost(n_columns) => Some(Meeting::AtMost(n_columns)),
                Interactions::Within(lists) => Some(Meeting::Within(lists)),
            },
            stopping: learner.early_stopping.map(|it| (it.patience, it.tolerance)),
            validation_fraction: match learner.validation {
                Validation::Drawn(Size::Count(count)) => Some(Amount::Count(count)),
                Validation::Drawn(Size::Fraction(share)) => Some(Amount::Share(share)),
                Validation::Training => None,
                Validation::Usual | Validation::From(_) => Some(Amount::Share(0.1)),
            },
            first_validation_row: None,
            class_weight: match &learner.class_weights {
                ClassWeights::Equal => None,
                ClassWeights::Given(factors) => Some(Factors::Given(factors.clone())),
                _ => Some(Factors::Named("balanced".into())),
            },
            seed: given.seed,
        }
    }
}

/// Fits a boosted model, which starts with the trees of any `earlier` one, and warns with its
/// notices. Early stopping looks at any `stopping_loss(rows, margins)` in place of the loss.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "they are those of `train`, and two more")]
pub(crate) fn boost(
    py: Python<'_>,
    settings: BoostSettings,
    examples: PyExamples<'_>,
    groups: Option<Vec<f64>>,
    earlier: Option<&PyModel>,
    stopping_loss: Option<Py<PyAny>>,
    n_jobs: Option<isize>,
    verbose: bool,
) -> PyResult<PyModel> {
    let (label_type, mut examples) = (&examples.label_type, examples.read()?);
    if let Some(groups) = groups {
        examples = examples.groups(&Column::from(groups)).map_err(exception)?;
    }
    let (mut learner, raised) = (settings.learner()?, Arc::new(Mutex::new(None)));
    learner.stopping_loss = stopping_loss.map(|loss| {
        let raised = Arc::clone(&raised);
        StoppingLoss(Arc::new(move |rows, margins| {
            let call = |py: Python<'_>| {
                loss.call1(py, (PyArray1::from_slice(py, rows), margins.into_pyarray(py)))?
                    .extract(py)
            };
            Python::attach(call).map_err(|error: PyErr| {
                *raised.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
                Cancelled.into()
            })
        }))
    });
    let training = Work::new(n_jobs, verbose)?.run(py, |runner| {
        let learner = learner.runner(runner.clone());
        match earlier {
            Some(earlier) => learner.train_more(&earlier.0, &examples),
            None => learner.train(&examples),
        }
    })?;
    raised.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)?;
    let mut training = training.map_err(exception)?;
    crate::notices::warn(py, &training.notices)?;
    if let Some(label_type) = label_type {
        training.model.attach(LABEL_TYPE, label_type).map_err(exception)?;
    }
    Ok(training.model.into())
}

/// What a boosted model keeps of its fit.
#[derive(IntoPyObject)]
pub(crate) struct Boosting {
    settings: BoostSettings,
    n_margins: usize,
    /// The rounds, learning rate, leaves, whether thresholds are random, and weight of each.
    parts: Vec<(usize, f64, Option<usize>, bool, f64)>,
    training_losses: Vec<f64>,
    validation_losses: Vec<f64>,
}

/// `None` unless the model is boosted.
#[pyfunction]
pub(crate) fn boosting_of(model: &PyModel) -> Option<Boosting> {
    let (model, learner) = (&model.0, model.0.trainer::<BoostLearner>()?);
    let part = |(params, weight): &(BoostParams, f64)| {
        (
            params.n_rounds,
            params.learning_rate,
            params.max_leaves,
            params.n_thresholds.is_some(),
            *weight,
        )
    };
    Some(Boosting {
        settings: BoostSettings::of(learner, model.schema().n_columns()),
        n_margins: model.forest().outputs().width(),
        parts: learner.history.parts.iter().map(part).collect(),
        training_losses: learner.history.training_losses.clone(),
        validation_losses: learner.history.validation_losses.clone(),
    })
}

/// For each row, the base score plus the trees from `first` up to `end`.
#[pyfunction]
pub(crate) fn margins<'py>(
    py: Python<'py>,
    model: &PyModel,
    table: &PyTable,
    first: usize,
    end: usize,
    n_jobs: Option<isize>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let work = |table: &Table<'_>, runner: &Runner| model.0.margins(table, first..end, runner);
    Ok(model.run(py, table, n_jobs, work)?.into_pyarray(py))
}

/// The predictions that margins give under a loss, for a target of `n_classes` or of numbers.
#[pyfunction]
pub(crate) fn apply_link<'py>(
    py: Python<'py>,
    loss: &str,
    n_classes: usize,
    margins: PyReadonlyArray2<'py, f64>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let link = loss.parse::<boscage::Loss>().map_err(exception)?.link(n_classes);
    Ok(link.apply_rows(margins.as_array().to_owned()).into_pyarray(py))
}
