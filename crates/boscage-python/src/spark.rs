//! Training in pieces, for `boscage.spark`.

use boscage::distributed::Dealer;
use boscage::{
    Examples, Learner, MaxFeatures, Model, ModelFile, Plan, Sampling, Size, Survey, Targets, Task,
};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::exception;
use crate::model::PyModel;
use crate::schema::PySchema;
use crate::table::PyTable;
use crate::watch::Work;

/// Defines the methods of a class that wraps a serde type, and those that let pickle ship it.
macro_rules! shipped_methods {
    (impl $class:ident { $($methods:tt)* }) => {
        #[pymethods]
        impl $class {
            #[new]
            fn from_bytes(bytes: &[u8]) -> PyResult<Self> {
                let file = ModelFile::from_bytes(bytes);
                file.and_then(|file| file.get("state")).map(Self).map_err(exception)
            }

            fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
                let mut file = ModelFile::new();
                file.put("state", &self.0).map_err(exception)?;
                Ok((file.to_bytes(),))
            }

            $($methods)*
        }
    };
}
pub(crate) use shipped_methods;

/// As [`exception`], without the number of a row, which is only its place in some batch.
fn unnumbered(error: boscage::Error) -> PyErr {
    match error.row() {
        Some(row) => {
            PyValueError::new_err(error.to_string().replacen(&format!("row {row}"), "a row", 1))
        }
        None => exception(error),
    }
}

/// Some rows, as `Shard` in `spark/_layout.py` has them.
#[derive(FromPyObject)]
pub(crate) struct PyShard<'py> {
    features: Bound<'py, PyTable>,
    /// The label, and then any weight.
    targets: Bound<'py, PyTable>,
    label: String,
    has_classes: bool,
}

impl PyShard<'_> {
    fn read(&self) -> Result<Examples<'_>, boscage::Error> {
        let targets = self.targets.get().get();
        let task = if self.has_classes { Task::Classification } else { Task::Regression };
        let labels = Targets::new(&self.label, &targets.column(0), Some(task))?;
        // From 2^53 on, different labels may have been read as one number.
        let is_wrong = |value: &&f64| value.fract() != 0.0 || value.abs() >= 2f64.powi(53);
        if let Some(value) = labels.output().class_values.iter().find(is_wrong) {
            let problem =
                format!("has the value {value}; expected text, or whole numbers below 2^53");
            return Err(boscage::Error::Target { name: self.label.clone(), problem });
        }
        let examples = Examples::new(self.features.get().get().borrowed(), [labels])?;
        match targets.n_columns() {
            1 => Ok(examples),
            _ => examples.weights(targets.column(1).to_numbers()),
        }
    }
}

/// The columns, levels and classes of some rows, and their size.
#[pyclass(name = "Survey", module = "boscage._boscage")]
pub(crate) struct PySurvey(Survey);

shipped_methods! { impl PySurvey {
    /// The most levels that a column keeps.
    #[classattr]
    const MAX_LEVELS: usize = Survey::MAX_LEVELS;

    /// Surveys some rows.
    #[staticmethod]
    fn of(shard: PyShard<'_>) -> PyResult<Self> {
        shard.read().and_then(|examples| Survey::of(&examples)).map(Self).map_err(unnumbered)
    }

    /// Adds the survey of other rows.
    fn merge(&mut self, other: &Self) -> PyResult<()> {
        self.0.merge(other.0.clone()).map_err(exception)
    }

    /// Warns of what the model will leave out.
    fn warn(&self, py: Python<'_>) -> PyResult<()> {
        crate::notices::warn(py, &self.0.notices())
    }

    /// The positions of the columns that have too many levels.
    fn crowded_columns(&self) -> Vec<usize> {
        self.0.crowded_columns()
    }

    /// Gives a column just the levels in a table's first.
    fn keep_levels(&mut self, column: usize, values: &PyTable) {
        self.0.keep_levels(column, &values.get().column(0));
    }

    /// The fewest shards of which each can be trained on in `n_bytes`.
    fn fewest_shards(&self, n_bytes: usize) -> usize {
        Plan::fewest_shards(&self.0, n_bytes)
    }

    /// The number of rows that have no label.
    #[getter]
    fn n_unlabelled(&self) -> usize {
        self.0.n_rows() - self.0.n_labelled()
    }
}}

/// MLlib's parameters, whose forms `spark/_params.py` has checked.
#[derive(FromPyObject)]
#[pyo3(from_item_all, rename_all = "camelCase")]
pub(crate) struct Settings {
    num_trees: usize,
    max_depth: Option<usize>,
    min_instances_per_node: usize,
    min_weight_fraction_per_node: f64,
    impurity: String,
    feature_subset_strategy: String,
    bootstrap: bool,
    subsampling_rate: f64,
    seed: i64,
}

impl Settings {
    fn learner(self) -> PyResult<Learner> {
        let mut learner = Learner::forest();
        learner.forest.limits.max_depth = self.max_depth;
        learner.max_features = match self.feature_subset_strategy.as_str() {
            "auto" => None,
            "onethird" => Some(MaxFeatures::Fraction(1.0 / 3.0)),
            other => Some(other.parse().map_err(pyo3::exceptions::PyValueError::new_err)?),
        };
        let criterion = self.impurity.replace("variance", "squared_error");
        Ok(learner
            .n_trees(self.num_trees)
            .seed(self.seed.cast_unsigned())
            .criterion(criterion.parse().map_err(exception)?)
            .min_leaf(self.min_instances_per_node)
            .min_leaf_share(self.min_weight_fraction_per_node)
            .sampling(match (self.bootstrap, self.subsampling_rate) {
                (true, rate) => Sampling::Bootstrap(Size::Fraction(rate)),
                (false, 1.0) => Sampling::AllRows,
                (false, rate) => Sampling::Subsample(Size::Fraction(rate)),
            })
            .out_of_bag(false))
    }
}

/// Which task gets which rows and which trees.
#[pyclass(name = "Plan", module = "boscage._boscage", frozen)]
pub(crate) struct PyPlan(Plan);

shipped_methods! { impl PyPlan {
    /// Plans the training on the rows of a survey.
    #[staticmethod]
    fn of(settings: Settings, survey: &PySurvey, n_shards: usize, n_tasks: usize) -> PyResult<Self> {
        Plan::new(settings.learner()?, &survey.0, n_shards, n_tasks).map(Self).map_err(exception)
    }

    /// What the tasks read their rows by.
    #[getter]
    fn schema(&self) -> PySchema {
        PySchema(self.0.schema().clone())
    }

    /// For each job, the shard that it needs.
    #[getter]
    fn shards(&self) -> Vec<usize> {
        self.0.jobs().iter().map(|job| job.shard).collect()
    }

    /// What deals the rows of one partition into shards.
    fn dealer(&self, partition: u64) -> PyDealer {
        PyDealer(self.0.dealer(partition))
    }

    /// Grows the trees of the job with this number.
    fn grow(&self, py: Python<'_>, job: usize, shard: PyShard<'_>, n_threads: isize) -> PyResult<PyModel> {
        let job = self.0.jobs().get(job).ok_or_else(|| PyValueError::new_err("there is no such job"))?;
        let examples = shard.read().map_err(unnumbered)?;
        let work = Work::new(Some(n_threads), false)?;
        work.run(py, |runner| self.0.grow(job, &examples, runner))?.map(PyModel::from).map_err(unnumbered)
    }
}}

/// Deals the rows of one partition into shards.
#[pyclass(name = "Dealer", module = "boscage._boscage")]
pub(crate) struct PyDealer(Dealer);

#[pymethods]
impl PyDealer {
    /// The shard of each row, given its key.
    fn deal<'py>(
        &mut self,
        py: Python<'py>,
        keys: PyReadonlyArray1<'_, i64>,
    ) -> Bound<'py, PyArray1<usize>> {
        keys.as_array().mapv(|key| self.0.deal(key.cast_unsigned())).into_pyarray(py)
    }
}

/// One model with the trees of all these files.
#[pyfunction]
pub(crate) fn merge_models(
    py: Python<'_>,
    files: Vec<pyo3::pybacked::PyBackedBytes>,
) -> PyResult<PyModel> {
    let merged = py.detach(|| {
        let models: Result<Vec<_>, _> =
            files.iter().map(|bytes| Model::from_bytes(bytes)).collect();
        Model::merge(models?)
    });
    merged.map(PyModel::from).map_err(exception)
}

/// The bytes of a model's file.
#[pyfunction]
pub(crate) fn model_bytes(py: Python<'_>, model: &PyModel) -> PyResult<Vec<u8>> {
    py.detach(|| model.0.to_bytes()).map_err(exception)
}

/// The number of nodes in all of a model's trees.
#[pyfunction]
pub(crate) fn count_nodes(model: &PyModel) -> usize {
    model.0.forest().trees().map(|tree| tree.n_splits() + tree.n_leaves()).sum()
}

/// All of a model's trees as text.
#[pyfunction]
pub(crate) fn model_text(py: Python<'_>, model: &PyModel) -> String {
    py.detach(|| model.0.to_string())
}
