//! A fitted [`Model`].

use std::path::PathBuf;

use boscage::data::{ColumnSchema, Dataset, Schema, Target, Unseen};
use boscage::ndarray::Array2;
use boscage::{Learner, Model, Runner, Table, Task};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArray3};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;

use crate::error::exception;
use crate::frame::PyFrame;
use crate::reader::Reader;
use crate::settings::Settings;
use crate::table::PyTable;
use crate::target::PyOutput;
use crate::watch::Work;

/// The attachment that names the NumPy type of the labels.
pub(crate) const LABEL_TYPE: &str = "python/label-type";

/// The attachment that lists the parameters which were tuned.
pub(crate) const TUNED: &str = "python/tuned";

/// A fitted model, and what reads frames for it.
#[pyclass(name = "Model", module = "boscage._boscage", frozen)]
pub(crate) struct PyModel(pub(crate) Model, PyOnceLock<Reader>);

impl From<Model> for PyModel {
    fn from(model: Model) -> Self {
        Self(model, PyOnceLock::new())
    }
}

/// Rows for a model to read.
#[derive(FromPyObject)]
enum Rows<'py> {
    Frame(Bound<'py, PyFrame>),
    Table(Bound<'py, PyTable>),
}

impl PyModel {
    /// Its settings, or a forest's usual ones if another trainer fitted it.
    fn learner(&self) -> Learner {
        let mut learner: Learner = self.0.trainer().cloned().unwrap_or_default();
        if let Some(own) = self.0.trainer::<boscage::learner::IsolationLearner>() {
            let is_bootstrap = matches!(own.sampling, boscage::Sampling::Bootstrap(_));
            learner.forest = own.forest.clone();
            learner.sampling = if is_bootstrap { own.sampling } else { boscage::Sampling::AllRows };
        }
        if let Some(own) = self.0.trainer::<boscage_survival::SurvivalForest>() {
            (learner.forest, learner.sampling) = (own.forest.clone(), own.sampling);
            (learner.max_features, learner.out_of_bag) = (Some(own.max_features), own.out_of_bag);
        }
        if let Some(own) = self.0.trainer::<boscage_causal::CausalForest>() {
            (learner.forest, learner.max_features) = (own.forest.clone(), own.max_features);
        }
        learner
    }

    fn reader(&self, py: Python<'_>) -> &Reader {
        self.1.get_or_init(py, || Reader::new(py, self.0.schema()))
    }

    /// Runs work that takes each row of a table through each tree.
    pub(crate) fn run<T: Send>(
        &self,
        py: Python<'_>,
        table: &PyTable,
        n_jobs: Option<isize>,
        work: impl FnOnce(&Table<'_>, &Runner) -> Result<T, boscage::Error> + Send,
    ) -> PyResult<T> {
        let n_steps = table.get().n_rows().saturating_mul(self.0.n_trees());
        let work = |runner: &Runner| work(table.get(), runner);
        Work::new(n_jobs, false)?.run_steps(py, n_steps, work)?.map_err(exception)
    }

    fn values(
        &self,
        py: Python<'_>,
        table: &PyTable,
        n_jobs: Option<isize>,
    ) -> PyResult<Array2<f64>> {
        self.run(py, table, n_jobs, |table, runner| Ok(self.0.predict_on(table, runner)?.values))
    }
}

#[pymethods]
impl PyModel {
    /// The model that the bytes of a file hold.
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| kinds().from_bytes(bytes)).map(Self::from).map_err(exception)
    }

    /// skops can save an object that is a call of its own type, but ignores `__getnewargs__`.
    fn __reduce__(&self, py: Python<'_>) -> PyResult<(Py<PyType>, (Vec<u8>,))> {
        let bytes = py.detach(|| self.0.to_bytes()).map_err(exception)?;
        Ok((py.get_type::<Self>().unbind(), (bytes,)))
    }

    /// Reads a model's file.
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| kinds().load(path)).map(Self::from).map_err(exception)
    }

    /// Writes its file.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(exception)
    }

    /// The table of a matrix or a dictionary that can be predicted just as it is, or else `None`.
    fn plain_table(&self, data: &Bound<'_, PyAny>) -> Option<PyTable> {
        self.reader(data.py()).read_plain(data)
    }

    /// The table of its columns, as training read them. It warns of levels that training never saw.
    fn read(&self, py: Python<'_>, rows: Rows<'_>, n_jobs: Option<isize>) -> PyResult<Py<PyTable>> {
        let schema = self.0.schema();
        let (table, mut notices) = match rows {
            Rows::Table(table) => (table.unbind(), Vec::new()),
            Rows::Frame(frame) => {
                let (table, notices) = self.reader(py).read(py, frame.get(), n_jobs)?;
                (Py::new(py, table)?, notices)
            }
        };
        let unseen = Unseen::find(schema, table.get().get()).map_err(exception)?;
        notices.extend(Unseen::notices(&unseen, schema));
        crate::notices::warn(py, &notices)?;
        Ok(table)
    }

    /// The table of a frame's only column, read as one of the model's columns is.
    fn read_column(&self, py: Python<'_>, frame: &PyFrame, column: usize) -> PyResult<PyTable> {
        let whole = self.0.schema();
        let own = ColumnSchema {
            meaning: whole.meaning(column).clone(),
            levels: whole.levels(column).to_vec(),
            ..ColumnSchema::of_kind(whole.kind(column))
        };
        let schema = Schema::new(Some(&[whole.name(column).into()]), [own]);
        Ok(Reader::new(py, &schema).read(py, frame, None)?.0)
    }

    /// Where each of its columns is among some names.
    fn positions(&self, names: Vec<String>) -> PyResult<Vec<usize>> {
        let found = self.0.schema().positions(Some(&names), names.len()).map_err(exception)?;
        Ok(found.unwrap_or_else(|| (0..names.len()).collect()))
    }

    /// For each row, the probability of each class of each output, or a number for each output.
    fn predict_values<'py>(
        &self,
        py: Python<'py>,
        table: &PyTable,
        n_jobs: Option<isize>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        Ok(self.values(py, table, n_jobs)?.into_pyarray(py))
    }

    /// For each row, the number or the predicted class of each output: a vector if there is one.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        table: &PyTable,
        n_jobs: Option<isize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        fn squeezed<T: numpy::Element + Clone>(
            py: Python<'_>,
            matrix: Array2<T>,
        ) -> Bound<'_, PyAny> {
            match matrix.ncols() {
                1 => matrix.into_flat().into_pyarray(py).into_any(),
                _ => matrix.into_pyarray(py).into_any(),
            }
        }
        if self.0.task() == Task::Regression {
            return Ok(squeezed(py, self.values(py, table, n_jobs)?));
        }
        let classes =
            self.run(py, table, n_jobs, |table, runner| self.0.classify(table, runner))?;
        Ok(squeezed(py, classes.mapv(|class| class as isize)))
    }

    /// For each row and each output, the quantiles of its target.
    fn predict_quantiles<'py>(
        &self,
        py: Python<'py>,
        table: &PyTable,
        quantiles: Vec<f64>,
        n_jobs: Option<isize>,
    ) -> PyResult<Bound<'py, PyArray3<f64>>> {
        let work =
            |table: &Table<'_>, runner: &_| self.0.predict_quantiles(table, &quantiles, runner);
        Ok(self.run(py, table, n_jobs, work)?.into_pyarray(py))
    }

    /// For each row and each output, the low and the high end of an interval.
    fn predict_interval<'py>(
        &self,
        py: Python<'py>,
        table: &PyTable,
        coverage: f64,
        n_jobs: Option<isize>,
    ) -> PyResult<Bound<'py, PyArray3<f64>>> {
        let work = |table: &Table<'_>, runner: &_| self.0.predict_interval(table, coverage, runner);
        Ok(self.run(py, table, n_jobs, work)?.into_pyarray(py))
    }

    /// For each row, whether each class of each output is in its set.
    fn predict_set<'py>(
        &self,
        py: Python<'py>,
        table: &PyTable,
        coverage: f64,
        n_jobs: Option<isize>,
    ) -> PyResult<Bound<'py, PyArray2<bool>>> {
        let work = |table: &Table<'_>, runner: &_| self.0.predict_set(table, coverage, runner);
        Ok(self.run(py, table, n_jobs, work)?.into_pyarray(py))
    }

    /// For each row and each tree, the number of the leaf that the row ends in.
    fn apply<'py>(
        &self,
        py: Python<'py>,
        table: &PyTable,
        n_jobs: Option<isize>,
    ) -> PyResult<Bound<'py, PyArray2<usize>>> {
        Ok(self
            .run(py, table, n_jobs, |table, runner| self.0.apply(table, runner))?
            .into_pyarray(py))
    }

    /// Where each row's nodes start, those nodes, and where each tree's numbers start.
    fn decision_paths<'py>(
        &self,
        py: Python<'py>,
        table: &PyTable,
        n_jobs: Option<isize>,
    ) -> PyResult<[Bound<'py, PyArray1<usize>>; 3]> {
        let paths =
            self.run(py, table, n_jobs, |table, runner| self.0.decision_paths(table, runner))?;
        Ok([paths.starts, paths.nodes, paths.roots].map(|list| list.into_pyarray(py)))
    }

    /// One tree as a model of its own.
    fn member(&self, tree: usize) -> PyResult<Self> {
        self.0.member(tree).map(Self::from).map_err(exception)
    }

    /// Each `alpha` at which the first tree loses leaves, and the impurity of those left.
    fn pruning_path(&self) -> PyResult<(Vec<f64>, Vec<f64>)> {
        let path = self.0.pruning_path(0).map_err(exception)?;
        Ok(path.iter().map(|step| (step.alpha, step.impurity)).unzip())
    }

    /// For each tree, how often it drew each training row, given the weights that they had.
    fn bags<'py>(
        &self,
        py: Python<'py>,
        weights: Option<Vec<f64>>,
    ) -> PyResult<Vec<Bound<'py, PyArray1<u32>>>> {
        let n_rows = weights.as_ref().map_or(self.0.n_rows(), Vec::len);
        let rows = Dataset::new(&Table::without_columns(n_rows), Target::classes(vec![0; n_rows]));
        let rows = rows.and_then(|rows| rows.with_weights(weights.unwrap_or(vec![1.0; n_rows])));
        let (rows, sampler) = (rows.map_err(exception)?, self.learner().sampling.sampler());
        let bag = |tree| self.0.forest().bag(tree, &*sampler, &rows);
        Ok((0..self.0.n_trees()).map(|tree| PyArray1::from_slice(py, bag(tree).counts())).collect())
    }

    /// The parameters that come nearest to those that it was fitted with.
    fn settings(&self) -> Settings {
        Settings::of(&self.0, &self.learner())
    }

    /// Each column's share of the fall in impurity.
    fn impurity_importance<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        py.detach(|| self.0.impurity_importance()).into_pyarray(py)
    }

    /// `classification` or `regression`.
    #[getter]
    fn task(&self) -> String {
        self.0.task().to_string()
    }

    /// That, or what else it is for, such as `survival`.
    #[getter]
    fn kind(&self) -> String {
        self.0.kind()
    }

    /// The number of trees.
    #[getter]
    fn n_trees(&self) -> usize {
        self.0.n_trees()
    }

    /// The number of splits on the first tree's longest path.
    #[getter]
    fn depth(&self) -> usize {
        self.0.forest().trees().next().map_or(0, |tree| tree.depth())
    }

    /// The number of the first tree's leaves.
    #[getter]
    fn n_leaves(&self) -> usize {
        self.0.forest().trees().next().map_or(0, |tree| tree.n_leaves())
    }

    /// How many features each node tried.
    #[getter]
    fn max_features(&self) -> PyResult<usize> {
        let max_features = self.learner().split_options(self.0.task()).max_features;
        max_features.of(self.0.schema().first_word()).map_err(exception)
    }

    /// The number of columns.
    #[getter]
    fn n_columns(&self) -> usize {
        self.0.schema().n_columns()
    }

    /// The names of the columns, if they had any.
    #[getter]
    fn names(&self) -> Option<&[String]> {
        self.0.schema().names()
    }

    /// Whether the columns had names.
    #[getter]
    fn has_names(&self) -> bool {
        self.0.schema().names().is_some()
    }

    /// The positions of the columns that were declared categorical. A file that does not say has
    /// those whose levels would otherwise be read as numbers.
    #[getter]
    fn declared(&self) -> Vec<usize> {
        let schema = self.0.schema();
        let is_declared = |&at: &usize| match schema.has_meanings() {
            true => schema.meaning(at).declared,
            false => schema.levels(at).iter().all(|level| level.parse::<f64>().is_ok()),
        };
        schema.categorical_columns().filter(is_declared).collect()
    }

    /// The names of the parameters that were tuned in Python.
    #[getter]
    fn tuned(&self) -> PyResult<Vec<String>> {
        Ok(self.0.attachment(TUNED).map_err(exception)?.unwrap_or_default())
    }

    /// The place of the positive class among the classes, if it has one.
    #[getter]
    fn positive(&self) -> Option<usize> {
        self.0.positive()
    }

    /// How it split categories.
    #[getter]
    fn category_splits(&self) -> &'static str {
        self.learner().category_splits_name()
    }

    /// The positions of the categorical columns.
    #[getter]
    fn categorical(&self) -> Vec<usize> {
        self.0.schema().categorical_columns().collect()
    }

    /// What it knows of each output.
    #[getter]
    fn outputs(&self) -> Vec<PyOutput<'_>> {
        self.0.outputs().iter().map(PyOutput::from).collect()
    }

    /// The name of each output.
    #[getter]
    fn output_names(&self) -> Vec<&str> {
        self.0.outputs().iter().map(|output| output.name.as_str()).collect()
    }

    /// The NumPy type of the labels, if it was fitted in Python.
    #[getter]
    fn label_type(&self) -> PyResult<Option<String>> {
        self.0.attachment(LABEL_TYPE).map_err(exception)
    }
}

fn kinds() -> boscage::Kinds {
    boscage_causal::kinds(boscage_survival::kinds(Default::default()))
}
