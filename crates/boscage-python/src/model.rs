//! Fitting a [`Model`], and using it.

use std::path::PathBuf;

use boscage::ndarray::Array2;
use boscage::{Examples, Model, Predictions, Task};
use numpy::prelude::*;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::error::exception;
use crate::settings::Settings;
use crate::table::PyTable;
use crate::target::{PyAnswers, PyOutput};
use crate::watch::Work;

/// The attachment that names the NumPy type of the labels.
const LABEL_TYPE: &str = "python/label-type";

/// A fitted model.
#[pyclass(name = "Model", module = "boscage._boscage", frozen)]
pub(crate) struct PyModel(pub(crate) Model);

/// The rows to learn from.
#[derive(FromPyObject)]
pub(crate) struct PyExamples<'py> {
    table: Bound<'py, PyTable>,
    answers: Vec<PyAnswers<'py>>,
    label_type: Option<String>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
}

/// A model, and what training found that the model does not keep.
#[derive(IntoPyObject)]
pub(crate) struct PyTraining<'py> {
    model: PyModel,
    out_of_bag: Option<Bound<'py, PyArray2<f64>>>,
    left_out: Vec<String>,
}

/// Fits a model.
#[pyfunction]
pub(crate) fn train<'py>(
    py: Python<'py>,
    settings: Settings,
    examples: PyExamples<'py>,
    n_jobs: Option<isize>,
    verbose: bool,
) -> PyResult<PyTraining<'py>> {
    let PyExamples { table, answers, label_type, weights } = examples;
    let answers = answers.into_iter().map(PyAnswers::read).collect::<PyResult<Vec<_>>>()?;
    let mut examples = Examples::new(table.get().get().clone(), answers).map_err(exception)?;
    if let Some(weights) = weights {
        examples = examples.weights(weights.to_vec()?).map_err(exception)?;
    }
    let learner = settings.learner(examples.n_rows())?;
    let training = Work::new(n_jobs, verbose)?
        .run(py, |runner| learner.runner(runner.clone()).train(&examples))?;
    let mut training = training.map_err(exception)?;
    if let Some(label_type) = label_type {
        training.model.attach(LABEL_TYPE, &label_type).map_err(exception)?;
    }
    Ok(PyTraining {
        model: PyModel(training.model),
        out_of_bag: training.out_of_bag.map(|predictions| predictions.into_pyarray(py)),
        left_out: training.left_out,
    })
}

impl PyModel {
    /// What `finish` makes of the predictions for a table.
    fn predict_with<T: Send>(
        &self,
        py: Python<'_>,
        table: &PyTable,
        n_jobs: Option<isize>,
        finish: impl FnOnce(Predictions<'_>) -> T + Send,
    ) -> PyResult<T> {
        let (model, table) = (&self.0, table.get());
        let n_steps = table.n_rows().saturating_mul(model.n_trees());
        Work::new(n_jobs, false)?
            .run_steps(py, n_steps, |runner| model.predict_on(table, runner).map(finish))?
            .map_err(exception)
    }
}

#[pymethods]
impl PyModel {
    /// The model that the bytes of a file hold.
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| Model::from_bytes(bytes)).map(Self).map_err(exception)
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(Vec<u8>,)> {
        Ok((py.detach(|| self.0.to_bytes()).map_err(exception)?,))
    }

    /// Reads a model's file.
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| Model::load(path)).map(Self).map_err(exception)
    }

    /// Writes its file.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(exception)
    }

    /// The table of an array that can be predicted just as it is, or else `None`.
    fn plain_table(&self, array: &Bound<'_, PyAny>) -> Option<PyTable> {
        let schema = self.0.schema();
        PyTable::of_matrix(array).filter(|table| {
            let table = table.get();
            table.n_rows() > 0
                && table.n_columns() == schema.n_columns()
                && schema.names().is_none()
        })
    }

    /// For each row, the probability of each class of each output, or a number for each output.
    fn predict_values<'py>(
        &self,
        py: Python<'py>,
        table: &PyTable,
        n_jobs: Option<isize>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        Ok(self.predict_with(py, table, n_jobs, |predictions| predictions.values)?.into_pyarray(py))
    }

    /// For each row, the number or the likeliest class of each output: a vector if there is one.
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
            return Ok(squeezed(py, self.predict_with(py, table, n_jobs, |all| all.values)?));
        }
        let classes = self.predict_with(py, table, n_jobs, |predictions| {
            let mut classes = Array2::zeros((predictions.values.nrows(), self.0.outputs().len()));
            for (output, column) in classes.columns_mut().into_iter().enumerate() {
                let pairs = column.into_iter().zip(predictions.classes(output));
                pairs.for_each(|(cell, class)| *cell = class as isize);
            }
            classes
        })?;
        Ok(squeezed(py, classes))
    }

    /// The parameters that come nearest to those that it was fitted with.
    fn settings(&self) -> Settings {
        Settings::of(&self.0)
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

    /// The number of trees.
    #[getter]
    fn n_trees(&self) -> usize {
        self.0.n_trees()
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

    /// The positions of the categorical columns.
    #[getter]
    fn categorical(&self) -> Vec<usize> {
        let schema = self.0.schema();
        (0..schema.n_columns())
            .filter(|&at| schema.kind(at) == boscage::ColumnKind::Categorical)
            .collect()
    }

    /// What it knows of each output.
    #[getter]
    fn outputs(&self) -> Vec<PyOutput<'_>> {
        self.0.outputs().iter().map(PyOutput::from).collect()
    }

    /// The NumPy type of the labels, if it was fitted in Python.
    #[getter]
    fn label_type(&self) -> PyResult<Option<String>> {
        self.0.attachment(LABEL_TYPE).map_err(exception)
    }
}
