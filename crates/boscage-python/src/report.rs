//! A [`Drawing`] of a tree, and a [`Report`].

use std::path::PathBuf;

use boscage_report::{Drawing, Report};
use pyo3::prelude::*;

use crate::error::exception;
use crate::model::PyModel;
use crate::training::PyExamples;
use crate::watch::Work;

/// A picture of one tree. A notebook shows it.
#[pyclass(name = "Drawing", module = "boscage._boscage", frozen)]
pub(crate) struct PyDrawing(Drawing);

#[pymethods]
impl PyDrawing {
    #[new]
    fn new(
        py: Python<'_>,
        model: &PyModel,
        tree: usize,
        max_depth: Option<usize>,
    ) -> PyResult<Self> {
        py.detach(|| Drawing::new(&model.0, tree, max_depth)).map(Self).map_err(exception)
    }

    /// The picture as SVG.
    #[getter]
    fn svg(&self) -> String {
        self.0.svg()
    }

    /// The tree in the DOT language of Graphviz.
    #[getter]
    fn dot(&self) -> String {
        self.0.dot()
    }

    /// Write a file whose name ends in `.svg`, or in `.dot` or `.gv`.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(exception)
    }

    fn _repr_svg_(&self) -> String {
        self.0.svg()
    }

    fn __repr__(&self) -> String {
        format!("<Drawing of a tree to depth {}: see .svg, .dot and .save(path)>", self.0.depth())
    }
}

/// A page of scores and charts about a model. A notebook shows it.
#[pyclass(name = "Report", module = "boscage._boscage", frozen)]
pub(crate) struct PyReport(Report);

#[pymethods]
impl PyReport {
    #[new]
    fn new(
        py: Python<'_>,
        model: &PyModel,
        examples: PyExamples<'_>,
        n_jobs: Option<isize>,
        positive: Option<String>,
    ) -> PyResult<Self> {
        let examples = positive.into_iter().fold(examples.read()?, boscage::Examples::positive);
        let report =
            Work::new(n_jobs, false)?.run(py, |runner| Report::new(&model.0, &examples, runner))?;
        let report = report.map_err(exception)?;
        crate::notices::warn(py, report.cautions())?;
        Ok(Self(report))
    }

    /// The page, which needs no other file and no network.
    #[getter]
    fn html(&self) -> &str {
        self.0.html()
    }

    /// The scores at the top of the page, by name.
    #[getter]
    fn scores<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, pyo3::types::PyDict>> {
        let metrics = self.0.scores().into_iter().flat_map(|scores| &scores.metrics);
        pyo3::types::IntoPyDict::into_py_dict(metrics.map(|score| (&score.name, score.value)), py)
    }

    /// Which rows they are of, such as "out-of-bag rows", "new rows" or "held-out rows".
    #[getter]
    fn scored_on(&self) -> String {
        self.0.scored_on().to_string()
    }

    /// What the page warns of.
    #[getter]
    fn cautions(&self) -> Vec<&str> {
        self.0.cautions().iter().map(|notice| notice.message.as_str()).collect()
    }

    /// The label of the class that the curves and charts are about, as text, or `None`.
    #[getter]
    fn positive(&self) -> Option<&str> {
        self.0.scores()?.positive_label()
    }

    /// Write the page. If that fails or is interrupted, an earlier file stays whole.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(exception)
    }

    fn _repr_html_(&self) -> String {
        self.0.framed()
    }

    fn __repr__(&self) -> String {
        format!("<Report with scores on {}: see .html and .save(path)>", self.0.scored_on())
    }
}
