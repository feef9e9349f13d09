//! A tree's [`Nodes`] as the arrays of scikit-learn's `tree_`.

use boscage::model::{NodeSplit, Nodes};
use boscage::ndarray::{Array2, ArrayView1};
use numpy::{Element, IntoPyArray, PyArray1, PyArray2, PyReadonlyArray2, ToPyArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::exception;
use crate::model::PyModel;

/// The nodes of a model's first tree.
#[pyclass(name = "Nodes", module = "boscage._boscage", frozen)]
pub(crate) struct PyNodes {
    nodes: Nodes,
    model: Py<PyModel>,
}

/// An entry for each node, with scikit-learn's marks where a leaf has none.
#[derive(IntoPyObject)]
struct Arrays<'py> {
    children_left: Bound<'py, PyArray1<isize>>,
    children_right: Bound<'py, PyArray1<isize>>,
    feature: Bound<'py, PyArray1<isize>>,
    threshold: Bound<'py, PyArray1<f64>>,
    missing_go_to_left: Bound<'py, PyArray1<u8>>,
    impurity: Bound<'py, PyArray1<f64>>,
    n_node_samples: Bound<'py, PyArray1<isize>>,
    weighted_n_node_samples: Bound<'py, PyArray1<f64>>,
    value: Bound<'py, PyArray2<f64>>,
}

impl PyNodes {
    fn of_splits<'py, T: Element + Copy>(
        &self,
        py: Python<'py>,
        of_leaf: T,
        of_split: impl Fn(NodeSplit) -> T,
    ) -> Bound<'py, PyArray1<T>> {
        PyArray1::from_iter(
            py,
            self.nodes.splits.iter().map(|split| split.map_or(of_leaf, &of_split)),
        )
    }
}

#[pymethods]
impl PyNodes {
    #[new]
    fn new(model: Py<PyModel>) -> PyResult<Self> {
        Ok(Self { nodes: model.get().0.nodes(0).map_err(exception)?, model })
    }

    fn __getnewargs__(&self) -> (&Py<PyModel>,) {
        (&self.model,)
    }

    /// The arrays, by name.
    fn arrays<'py>(&self, py: Python<'py>) -> Arrays<'py> {
        let Nodes { covers, values, tables, .. } = &self.nodes;
        Arrays {
            children_left: self.of_splits(py, -1, |split| split.children[0] as isize),
            children_right: self.of_splits(py, -1, |split| split.children[1] as isize),
            feature: self.of_splits(py, -2, |split| split.rule.feature() as isize),
            threshold: self
                .of_splits(py, -2.0, |split| split.rule.threshold(tables).unwrap_or(f64::NAN)),
            missing_go_to_left: self
                .of_splits(py, 0, |split| u8::from(!split.rule.missing_right())),
            impurity: PyArray1::from_iter(py, covers.iter().map(|cover| cover.impurity)),
            n_node_samples: PyArray1::from_iter(
                py,
                covers.iter().map(|cover| cover.n_rows as isize),
            ),
            weighted_n_node_samples: PyArray1::from_iter(
                py,
                covers.iter().map(|cover| cover.weight),
            ),
            value: values.to_pyarray(py),
        }
    }

    /// The levels that go left at a node; none unless it splits a category.
    fn left_levels(&self, node: usize) -> Vec<&str> {
        let Some(Some(NodeSplit { rule, .. })) = self.nodes.splits.get(node) else { return vec![] };
        let levels = self.model.get().0.schema().levels(rule.feature()).iter().zip(0u32..);
        let left = levels.filter(|&(_, level)| !rule.goes_right(level.into(), &self.nodes.tables));
        left.map(|(text, _)| text.as_str()).collect()
    }

    /// The mean prediction for each row of `grid`, which has the values of only some `columns`.
    /// `None` is one that the model does not read.
    fn predict_given<'py>(
        &self,
        py: Python<'py>,
        grid: PyReadonlyArray2<'py, f64>,
        columns: Vec<Option<usize>>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (grid, schema) = (grid.as_array(), self.model.get().0.schema());
        let is_numeric = |&at: &usize| schema.kind(at) == boscage::ColumnKind::Numeric;
        if grid.ncols() != columns.len() || !columns.iter().flatten().all(is_numeric) {
            return Err(PyValueError::new_err("this needs numeric columns; use method='brute'"));
        }
        let mut means = Array2::zeros((grid.nrows(), self.nodes.values.ncols()));
        for (row, mut mean) in grid.rows().into_iter().zip(means.rows_mut()) {
            let known =
                |feature| columns.iter().position(|&at| at == Some(feature)).map(|at| row[at]);
            mean.assign(&ArrayView1::from(&self.nodes.predict_given(known)));
        }
        Ok(means.into_pyarray(py))
    }
}
