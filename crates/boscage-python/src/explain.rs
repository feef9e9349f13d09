//! SHAP values, reasons and partial dependence.

use boscage::data::Quantity;
use boscage::explain::Reason;
use boscage::{Column, Model, Runner, Subject, Table};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArray3};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::error::exception;
use crate::model::PyModel;
use crate::table::PyTable;
use crate::watch::Work;

/// A row's sentence, class, prediction and expected value, and each reason's column, value and effect.
type Explained = (String, Option<String>, f64, f64, Vec<(String, String, f64)>);

/// Explains a model's predictions for the rows of a table.
#[pyclass(name = "Explainer", module = "boscage._boscage", frozen)]
pub(crate) struct PyExplainer {
    model: Py<PyModel>,
    table: Py<PyTable>,
    n_jobs: Option<isize>,
}

impl PyExplainer {
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Model, &Table<'_>, &Runner) -> Result<T, boscage::Error> + Send,
    ) -> PyResult<T> {
        let (model, table) = (&self.model.get().0, self.table.get().get());
        Work::new(self.n_jobs, false)?
            .run(py, |runner| work(model, table, runner))?
            .map_err(exception)
    }
}

#[pymethods]
impl PyExplainer {
    #[new]
    fn new(model: Py<PyModel>, table: Py<PyTable>, n_jobs: Option<isize>) -> Self {
        Self { model, table, n_jobs }
    }

    /// The mean prediction for the training rows.
    #[staticmethod]
    fn expected_value<'py>(py: Python<'py>, model: &PyModel) -> Bound<'py, PyArray1<f64>> {
        py.detach(|| model.0.expected_value()).into_pyarray(py)
    }

    /// By row, by the model's column, and by class or output.
    fn shap_values<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray3<f64>>> {
        Ok(self.run(py, |model, table, runner| model.shap_values(table, runner))?.into_pyarray(py))
    }

    /// Each row's prediction with its `top` reasons.
    fn reasons(
        &self,
        py: Python<'_>,
        top: usize,
        output: usize,
        chosen: Option<usize>,
    ) -> PyResult<Vec<Explained>> {
        self.run(py, |model, table, runner| {
            let all = model.explain(table, Subject { output, class: chosen }, runner)?;
            let parts = |Reason { column, verb, value, effect }| {
                (column, if verb == "is" { value } else { format!("{verb} {value}") }, effect)
            };
            let explained = |row| {
                runner.check()?;
                let reasons = all.reasons(row, top).into_iter().map(parts).collect();
                let (sentence, class) = (all.sentence(row, top), all.class(row).map(String::from));
                Ok((sentence, class, all.prediction(row), all.expected_value(row), reasons))
            };
            (0..table.n_rows()).map(explained).collect()
        })
    }

    /// The kind of a grid, its values, and the mean prediction at each. The grid is the one column
    /// of `given`, or else has about `n_points`.
    fn partial_dependence<'py>(
        &self,
        py: Python<'py>,
        column: usize,
        given: Option<&PyTable>,
        n_points: usize,
        weights: Option<Vec<f64>>,
        max_rows: usize,
    ) -> PyResult<(String, Bound<'py, PyAny>, Bound<'py, PyArray2<f64>>)> {
        let (grid, means, is_clock) = self.run(py, |model, table, runner| {
            let grid = match given {
                Some(given) => given.get().column(0).into_owned(),
                None => model.dependence_grid(table, column, n_points)?,
            };
            let means = model.partial_dependence_within(
                max_rows,
                table,
                column,
                &grid,
                weights.as_deref(),
                runner,
            )?;
            Ok((grid, means, model.schema().meaning(column).quantity == Quantity::TimeOfDay))
        })?;
        let values = match &grid {
            Column::Categorical(levels) => {
                Vec::from_iter((0..grid.n_rows()).map(|point| levels.level(point)))
                    .into_bound_py_any(py)
            }
            Column::Boolean(flags) => flags.into_bound_py_any(py),
            _ => grid.to_numbers().into_bound_py_any(py),
        };
        let kind = if is_clock { "time of day".into() } else { grid.kind().to_string() };
        Ok((kind, values?, means.into_pyarray(py)))
    }
}
