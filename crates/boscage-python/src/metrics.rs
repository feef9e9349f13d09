//! Metrics of arrays and of tables, for `boscage.metrics`.

use boscage::metric::{
    ClassScore, Error, Report, Rows, Scoring, Ties, UsersWithoutRelevant, ZeroDivision,
};
use boscage::{Categories, Column, NamedMetric, Runner, Table, Topic};
use boscage_io::{Frame, Values};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::exception;
use crate::table::PyTable;
use crate::watch::Work;

/// Rows as `Rows` in `metrics/_rows.py` hands them over.
#[derive(FromPyObject)]
pub(crate) struct PyRows<'py> {
    values: Option<(PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, f64>)>,
    actual: Option<PyReadonlyArray1<'py, u32>>,
    n_classes: usize,
    predicted: Option<PyReadonlyArray1<'py, u32>>,
    probabilities: Option<PyReadonlyArray1<'py, f64>>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    positive: Option<u32>,
    averaged_over: Option<Vec<u32>>,
    zero_division: f64,
}

impl PyRows<'_> {
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Rows, &Runner) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let rows = self.read()?;
        py.detach(|| work(&rows, &Runner::new())).map_err(exception)
    }

    pub(crate) fn read(&self) -> PyResult<Rows<'_>> {
        let mut rows = Rows::default();
        if let Some((actual, predicted)) = &self.values {
            rows = Rows::values(actual.as_slice()?, predicted.as_slice()?);
        }
        if let Some(actual) = &self.actual {
            rows = Rows::classes(actual.as_slice()?, self.n_classes);
        }
        if let Some(predicted) = &self.predicted {
            rows = rows.predicted(predicted.as_slice()?);
        }
        if let Some(probabilities) = &self.probabilities {
            rows = rows.probabilities(probabilities.as_slice()?);
        }
        if let Some(class) = self.positive {
            rows = rows.positive(class);
        }
        if let Some(classes) = &self.averaged_over {
            rows = rows.averaged_over(classes);
        }
        let weights = self.weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
        Ok(rows.weights(weights).zero_division(zero_division(self.zero_division)?))
    }
}

fn zero_division(value: f64) -> PyResult<ZeroDivision> {
    match value {
        0.0 => Ok(ZeroDivision::Zero),
        1.0 => Ok(ZeroDivision::One),
        _ if value.is_nan() => Ok(ZeroDivision::Nan),
        _ => Err(PyValueError::new_err(format!("zero_division is {value}; expected 0, 1 or nan"))),
    }
}

/// The one of two `choices` that a parameter names.
fn either<T: Copy>(parameter: &str, given: &str, choices: [(&str, T); 2]) -> PyResult<T> {
    let [(first, _), (second, _)] = choices;
    let found = choices.iter().find(|(name, _)| *name == given).map(|&(_, choice)| choice);
    found.ok_or_else(|| {
        PyValueError::new_err(format!("{parameter} is {given:?}; expected {first:?} or {second:?}"))
    })
}

/// The value of the metric of this name.
#[pyfunction]
pub(crate) fn metric(py: Python<'_>, name: &str, rows: PyRows<'_>) -> PyResult<f64> {
    rows.run(py, |rows, runner| name.parse::<NamedMetric>()?.value(rows, runner))
}

/// The cells of the confusion matrix that are above zero: actual, predicted and weight.
#[pyfunction]
pub(crate) fn confusion(py: Python<'_>, rows: PyRows<'_>) -> PyResult<Vec<(u32, u32, f64)>> {
    let confusion = rows.run(py, |rows, runner| rows.confusion(runner))?;
    Ok(confusion.cells().map(|cell| (cell.actual, cell.predicted, cell.weight)).collect())
}

/// The precision, recall and F-score of each class.
#[pyfunction]
pub(crate) fn class_scores(py: Python<'_>, rows: PyRows<'_>, beta: f64) -> PyResult<Vec<[f64; 3]>> {
    let totals = rows.run(py, |rows, runner| rows.confusion(runner))?.totals();
    let scores = [ClassScore::Precision, ClassScore::Recall, ClassScore::F(beta)];
    let undefined = zero_division(rows.zero_division)?;
    let of_class = |class| scores.map(|score| score.of(totals.class(class), undefined));
    Ok((0..rows.n_classes as u32).map(of_class).collect())
}

/// The settings of `boscage.metrics.compare`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Settings<'py> {
    metrics: Vec<String>,
    on: Vec<String>,
    actual_column: Option<String>,
    predicted_column: Option<String>,
    weight_column: Option<String>,
    threshold: Option<f64>,
    predicted_threshold: Option<f64>,
    positive: Option<String>,
    zero_division: f64,
    ranks: Option<bool>,
    ties: String,
    without_relevant: String,
    history: Option<Bound<'py, PyTable>>,
    items: Option<Bound<'py, PyTable>>,
    confidence: f64,
    intervals: bool,
    by_class: bool,
    by_user: bool,
    n_jobs: Option<isize>,
}

impl Settings<'_> {
    pub(crate) fn scoring(&self) -> PyResult<Scoring<'_>> {
        let ties = [("mean", Ties::Mean), ("by_item", Ties::ByItem)];
        let fates =
            [("leave_out", UsersWithoutRelevant::LeaveOut), ("zero", UsersWithoutRelevant::Zero)];
        Ok(Scoring::new(NamedMetric::parse_all(&self.metrics).map_err(exception)?)
            .on(&self.on)
            .actual_column(self.actual_column.as_deref())
            .predicted_column(self.predicted_column.as_deref())
            .weight_column(self.weight_column.as_deref())
            .threshold(self.threshold)
            .predicted_threshold(self.predicted_threshold)
            .positive(self.positive.as_deref())
            .zero_division(zero_division(self.zero_division)?)
            .ranks(self.ranks)
            .ties(either("ties", &self.ties, ties)?)
            .users_without_relevant(either("without_relevant", &self.without_relevant, fates)?)
            .history(self.history.as_ref().map(|table| table.get().get()))
            .items(self.items.as_ref().map(|table| table.get().get()))
            .confidence(self.confidence)
            .intervals(self.intervals)
            .by_class(self.by_class)
            .by_user(self.by_user))
    }
}

pub(crate) fn named_tables<'t>(
    tables: &'t [(String, Bound<'_, PyTable>)],
) -> Vec<(&'t str, &'t Table<'t>)> {
    tables.iter().map(|(name, table)| (&**name, table.get().get())).collect()
}

/// A report as JSON, as text, and its notices.
pub(crate) type Exported = (String, String, Vec<String>);

/// Warns of a report's likely mistakes. Its other notices show when it is printed.
pub(crate) fn exported(py: Python<'_>, report: &Report) -> PyResult<Exported> {
    let mut notices = report.notices();
    let messages = notices.iter().map(ToString::to_string).collect();
    notices.retain(|notice| notice.topic != Topic::Score);
    crate::notices::warn(py, &notices)?;
    Ok((serde_json::json!(report).to_string(), report.to_string(), messages))
}

/// A column of text as training would read it.
fn guessed(_table: &str, _column: &str, texts: &Categories) -> Option<Column<'static>> {
    let (table, _) = Frame::new(None, vec![Values::text(texts.clone())]).guess(&[]).ok()?;
    Some(table.column(0).into_owned())
}

/// The report on some named tables of predictions.
#[pyfunction]
pub(crate) fn score_tables(
    py: Python<'_>,
    actual: &PyTable,
    predicted: Vec<(String, Bound<'_, PyTable>)>,
    settings: Settings<'_>,
) -> PyResult<Exported> {
    let (scoring, tables) = (settings.scoring()?.dates_by(&guessed), named_tables(&predicted));
    let n_rows =
        tables.iter().map(|(_, table)| table.n_rows()).sum::<usize>() + actual.get().n_rows();
    let score = |runner: &Runner| scoring.score(actual.get(), &tables, runner);
    let report =
        Work::new(settings.n_jobs, false)?.run_steps(py, n_rows, score)?.map_err(exception)?;
    exported(py, &report)
}
