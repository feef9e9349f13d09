//! The states of metrics over parts of tables, for `boscage.spark`.

use boscage::metric::{self, Input, Partial, PartialReport, ScoringError as Error};
use boscage::{ModelFile, NamedMetric, Runner};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::exception;
use crate::metrics::{Exported, PyRows, Settings, exported, named_tables};
use crate::spark::shipped_methods;
use crate::table::PyTable;

/// As [`exception`], without the numbers of rows, which are only their places in some batch.
fn unnumbered(error: impl Into<Error>) -> PyErr {
    fn message(error: Error) -> String {
        match error {
            Error::Within { table, error } => format!("{table}: {}", message(*error)),
            Error::RepeatedKey { key, .. } => format!("the key {key} is in several rows"),
            Error::AllMissing(column) => format!("column `{column}` has missing values"),
            Error::Cell { column, found, expected, .. } => {
                format!("column `{column}` has {found} in a row; expected {expected}")
            }
            Error::Metric(metric::Error::Value { what, value, expected, .. }) => {
                format!("the {what} of a row is {value}; expected {expected}")
            }
            other => other.to_string(),
        }
    }
    PyValueError::new_err(message(error.into()))
}

/// What a metric is computed from, and whether a higher value is better.
#[pyfunction]
pub(crate) fn describe_metric(name: &str) -> PyResult<(&'static str, bool)> {
    let metric: NamedMetric = name.parse().map_err(exception)?;
    let input = match metric.input() {
        Input::Values => "values",
        Input::Classes => "classes",
        Input::Probabilities => "probabilities",
        _ => "lists",
    };
    Ok((input, metric.higher_is_better()))
}

/// One metric's state after some rows.
#[pyclass(name = "Partial", module = "boscage._boscage")]
pub(crate) struct PyPartial(Partial);

shipped_methods! { impl PyPartial {
    /// The state of the metric of this name after some rows.
    #[staticmethod]
    fn of(name: &str, rows: PyRows<'_>) -> PyResult<Self> {
        let (metric, rows) = (name.parse::<NamedMetric>().map_err(exception)?, rows.read()?);
        metric.partial(&rows, &Runner::new().threads(1)).map(Self).map_err(unnumbered)
    }

    /// Adds the state after other rows.
    fn merge(&mut self, other: &Self) -> PyResult<()> {
        self.0.merge(&other.0).map_err(exception)
    }

    /// The value, and the most by which it can differ from the exact one.
    fn finish(&self) -> (f64, f64) {
        (self.0.value(), self.0.error_bound())
    }
}}

/// What was found in some parts of the tables.
#[pyclass(name = "PartialReport", module = "boscage._boscage")]
pub(crate) struct PyPartialReport(PartialReport);

shipped_methods! { impl PyPartialReport {
    /// Scores a part. Each of `whole_values` has one column: the distinct values of a whole table.
    /// `whole_weights` has the weight of each of the first table's.
    #[staticmethod]
    fn of(
        actual: &PyTable,
        predicted: Vec<(String, Bound<'_, PyTable>)>,
        whole_values: Vec<Bound<'_, PyTable>>,
        whole_weights: Option<Vec<f64>>,
        settings: Settings<'_>,
    ) -> PyResult<Self> {
        let whole_values = whole_values.iter().map(|table| {
            let table = table.get().get();
            table.column(0).select(&Vec::from_iter(0..table.n_rows()))
        });
        let scoring = settings.scoring()?.whole_values(whole_values).whole_weights(whole_weights);
        let report = scoring.partial(actual.get(), &named_tables(&predicted), &Runner::new().threads(1));
        report.map(Self).map_err(unnumbered)
    }

    /// Adds what was found in other parts.
    fn merge(&mut self, other: &Self) -> PyResult<()> {
        self.0.merge(&other.0).map_err(exception)
    }

    /// The report on all the parts.
    fn finish(&self, py: Python<'_>) -> PyResult<Exported> {
        exported(py, &self.0.finish().map_err(exception)?)
    }
}}
