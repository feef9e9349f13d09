//! Reading frames by a schema.
//!
//! A model of numbers alone has nothing to convert when it is given numbers. Those go to it as a
//! matrix, since for one wide row the work for each column would outweigh the trees.

use std::collections::HashSet;

use boscage::data::{Error, Quantity, Schema};
use boscage::ndarray::Array2;
use boscage::{ColumnKind, Notice};
use boscage_io::FrameReader;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyString};

use crate::error::exception;
use crate::frame::{PyFrame, Source, matrix};
use crate::shared::SharedArray;
use crate::table::PyTable;

/// Gives the table of a schema's columns, each converted to its meaning there.
pub(crate) struct Reader {
    schema: Schema,
    frames: FrameReader,
    takes_numbers: bool,
    /// The names, with their hashes ready, if it takes numbers.
    keys: Vec<Py<PyString>>,
}

impl Reader {
    pub(crate) fn new(py: Python<'_>, schema: &Schema) -> Self {
        let is_duration = |column| schema.meaning(column).quantity == Quantity::Duration;
        let takes_numbers = schema.is_plain() && !(0..schema.n_columns()).any(is_duration);
        let names = schema.names().filter(|_| takes_numbers).unwrap_or_default();
        let keys = names.iter().map(|name| PyString::new(py, name).unbind()).collect();
        Self { schema: schema.clone(), frames: FrameReader::new(schema), takes_numbers, keys }
    }

    /// The table of a matrix or a dictionary that needs neither checks nor conversion.
    pub(crate) fn read_plain(&self, data: &Bound<'_, PyAny>) -> Option<PyTable> {
        if self.takes_numbers && self.schema.names().is_none() {
            let table = PyTable::of_matrix(data, None)?.ok()?;
            let (n_rows, n_columns) = (table.get().n_rows(), table.get().n_columns());
            return (n_rows > 0 && n_columns == self.schema.n_columns()).then_some(table);
        }
        let row = data.cast::<PyDict>().ok().filter(|_| !self.keys.is_empty())?;
        one_row(self.keys.iter().map(|key| {
            let cell = row.get_item(key).ok()??;
            let is_number = cell.is_instance_of::<PyFloat>() || cell.is_instance_of::<PyInt>();
            if is_number { cell.extract().ok() } else { cell.is_none().then_some(f64::NAN) }
        }))
    }

    pub(crate) fn read(
        &self,
        py: Python<'_>,
        frame: &PyFrame,
        n_jobs: Option<isize>,
    ) -> PyResult<(PyTable, Vec<Notice>)> {
        let found = self.positions(frame).map_err(exception)?;
        let positions =
            (0..self.schema.n_columns()).map(|at| found.as_ref().map_or(at, |all| all[at]));
        let numbers = match &frame.source {
            _ if !self.takes_numbers => None,
            Source::Matrix(array) if found.is_none() => Some(matrix(array.bind(py), None)?),
            Source::Columns(columns) if frame.shape.0 == 1 => {
                one_row(positions.clone().map(|at| {
                    let (array, row) = (columns[at].0.bind(py), columns[at].1);
                    let whole =
                        || Some(*SharedArray::<i64, _>::line(array, row)?.view().first()? as f64);
                    SharedArray::line(array, row)
                        .map_or_else(whole, |it| it.view().first().copied())
                }))
            }
            _ => None,
        };
        if let Some(table) = numbers {
            return Ok((table, Vec::new()));
        }
        let is_categorical = |column| self.schema.kind(column) == ColumnKind::Categorical;
        let columns = frame.take(py, positions, is_categorical)?;
        frame.convert(py, columns, None, n_jobs, |frame| self.frames.read(frame))
    }

    /// Where a frame has each of the columns; `None` if each is at its own position.
    fn positions(&self, frame: &PyFrame) -> Result<Option<Vec<usize>>, Error> {
        let (Some(wanted), Some(given)) = (self.schema.names(), frame.name_iter()) else {
            return self.schema.positions(None, frame.shape.1);
        };
        if given.eq(wanted) {
            return Ok(None);
        }
        let given = frame.names().unwrap_or_default();
        let positions = self.schema.positions(Some(&given), given.len())?;
        if !matches!(frame.source, Source::Rows(..)) {
            let (mut seen, found) = (HashSet::new(), positions.iter().flatten());
            let repeated = HashSet::<_>::from_iter(given.iter().filter(|name| !seen.insert(*name)));
            if let Some(name) = found.map(|&at| &given[at]).find(|name| repeated.contains(name)) {
                return Err(Error::RepeatedColumn(name.clone()));
            }
        }
        Ok(positions)
    }
}

/// The table of one row, if each of its cells is a number.
fn one_row(cells: impl Iterator<Item = Option<f64>>) -> Option<PyTable> {
    let cells = cells.collect::<Option<Vec<_>>>()?;
    let row = Array2::from_shape_vec((1, cells.len()), cells).ok()?;
    PyTable::over((), |()| Ok(row.into())).ok()
}
