//! A table as Python holds it, before the library converts it. `_tables.py` makes one of any data.

use arrow_array::cast::AsArray;
use arrow_array::{Array, LargeStringArray};
use boscage::data::Error;
use boscage::ndarray::Ix1;
use boscage::{Notice, Table};
use boscage_io::Frame;
use numpy::PyUntypedArray;
use numpy::prelude::*;
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};

use crate::arrow::Batches;
use crate::columns::{Buffers, Given, Place};
use crate::shared::SharedArray;
use crate::table::PyTable;
use crate::watch::Work;

/// Fewer cells than this are converted sooner than the GIL could be got back.
const MIN_CELLS_TO_DETACH: usize = 10_000;

/// Columns that are not converted until it is known which are needed, and what they mean.
#[pyclass(name = "Frame", module = "boscage._boscage", frozen)]
pub(crate) struct PyFrame {
    names: Option<Names>,
    /// The numbers of rows and of columns.
    #[pyo3(get)]
    pub(crate) shape: (usize, usize),
    pub(crate) source: Source,
}

/// Where a frame's cells are.
pub(crate) enum Source {
    /// Numbers of one type.
    Matrix(Py<PyAny>),
    /// For each column an array, and its row there if that has two dimensions.
    Columns(Vec<(Py<PyAny>, Option<usize>)>),
    /// A dictionary for each row, and each column's key.
    Rows(Vec<Py<PyDict>>, Py<PyList>),
    /// Arrow data, and each column's place among its fields.
    Arrow(Batches, Vec<usize>),
}

/// A list of texts or an Arrow array of them. pandas keeps its labels as one, which is not copied.
struct Names(LargeStringArray);

impl<'py> FromPyObject<'_, 'py> for Names {
    type Error = PyErr;

    fn extract(names: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let Ok(list) = names.cast::<PyList>() else {
            let (_, array) = crate::arrow::array(&names)?;
            return array.as_string_opt().cloned().map(Self).ok_or_else(misshapen);
        };
        let texts = list
            .iter()
            .map(|name| name.cast_into::<PyString>().or_else(|it| it.into_inner().str()));
        let texts = texts.collect::<PyResult<Vec<_>>>()?;
        texts.iter().map(|text| text.to_str().map(Some)).collect::<PyResult<_>>().map(Self)
    }
}

#[pymethods]
impl PyFrame {
    /// The frame of a two-dimensional array of numbers.
    #[staticmethod]
    fn of_matrix(array: Bound<'_, PyUntypedArray>, names: Option<Names>) -> PyResult<Self> {
        let &[n_rows, n_columns] = array.shape() else { return Err(misshapen()) };
        Self::new(names, (n_rows, n_columns), Source::Matrix(array.into_any().unbind()))
    }

    /// The frame of some arrays, each with the positions of its columns: one, or one for each row.
    #[staticmethod]
    fn of_blocks(
        blocks: Vec<(Bound<'_, PyAny>, Bound<'_, PyAny>)>,
        n_rows: usize,
        names: Option<Names>,
    ) -> PyResult<Self> {
        let mut columns = Vec::new();
        for (positions, array) in blocks {
            let is_matrix = array.getattr(intern!(array.py(), "ndim"))?.eq(2)?;
            let positions = SharedArray::<isize, Ix1>::expect(&positions)?;
            for (row, &position) in positions.view().iter().enumerate() {
                columns.push((position, (array.clone().unbind(), is_matrix.then_some(row))));
            }
        }
        columns.sort_by_key(|(position, _)| *position);
        let shape = (n_rows, columns.len());
        Self::new(names, shape, Source::Columns(columns.into_iter().map(|(_, own)| own).collect()))
    }

    /// The frame of a dictionary for each row. A row that lacks a key has a missing value there.
    #[staticmethod]
    fn of_rows(py: Python<'_>, rows: Vec<Bound<'_, PyDict>>) -> PyResult<Self> {
        let union = PyDict::new(py);
        rows.iter().try_for_each(|row| union.update(row.as_mapping()))?;
        let keys = union.keys();
        let (names, shape) = (keys.extract()?, (rows.len(), keys.len()));
        let rows = rows.into_iter().map(Bound::unbind).collect();
        Self::new(Some(names), shape, Source::Rows(rows, keys.unbind()))
    }

    /// The frame of an object that has `__arrow_c_stream__`.
    #[staticmethod]
    fn of_arrow(data: &Bound<'_, PyAny>) -> PyResult<Self> {
        let arrow = Batches::of(data)?;
        let names = Frame::from_arrow(&arrow.schema, &[]).names().unwrap_or_default().to_vec();
        let mut fields = arrow.schema.fields().iter().enumerate();
        let place = |name| fields.find(|(_, field)| field.name() == name).map(|(at, _)| at);
        let places = Vec::from_iter(names.iter().filter_map(place));
        let shape = (arrow.batches.iter().map(|batch| batch.num_rows()).sum(), places.len());
        Self::new(Some(Names(names.into())), shape, Source::Arrow(arrow, places))
    }

    /// The names of the columns, if they have any.
    #[getter]
    pub(crate) fn names(&self) -> Option<Vec<String>> {
        self.name_iter().map(|names| names.map(String::from).collect())
    }

    /// Whether the columns have names.
    #[getter]
    fn has_names(&self) -> bool {
        self.names.is_some()
    }

    /// The table, with the kind of each column guessed but for those that are `categorical`. Text
    /// stays as it is in those that are `verbatim`. Unless that is all, it warns of what it decides.
    fn guess(
        &self,
        py: Python<'_>,
        categorical: Vec<usize>,
        verbatim: Vec<usize>,
        n_jobs: Option<isize>,
    ) -> PyResult<PyTable> {
        let names = self.names();
        if let (Source::Matrix(array), []) = (&self.source, &categorical[..]) {
            return matrix(array.bind(py), names.as_deref());
        }
        let (buffers, given) = self.take(py, 0..self.shape.1, |at| categorical.contains(&at))?;
        let keep_text = |(at, column): (usize, Given)| {
            let is_kept = column.has_text(&buffers) && verbatim.contains(&at);
            if is_kept { column.into_levels(self.shape.0) } else { column }
        };
        let given = given.into_iter().enumerate().map(keep_text).collect();
        let (table, notices) =
            self.convert(py, (buffers, given), names, n_jobs, |frame| frame.guess(&categorical))?;
        crate::notices::warn(py, if verbatim.len() < self.shape.1 { &notices } else { &[] })?;
        Ok(table)
    }
}

impl PyFrame {
    fn new(names: Option<Names>, shape: (usize, usize), source: Source) -> PyResult<Self> {
        let fits = names.as_ref().is_none_or(|names| names.0.len() == shape.1);
        fits.then_some(Self { names, shape, source }).ok_or_else(misshapen)
    }

    pub(crate) fn name_iter(&self) -> Option<impl Iterator<Item = &str>> {
        self.names.as_ref().map(|names| names.0.iter().map(Option::unwrap_or_default))
    }

    /// The Arrow data that it was made of.
    pub(crate) fn arrow(&self) -> PyResult<Frame<'_>> {
        match &self.source {
            Source::Arrow(Batches { schema, batches }, _) => Ok(Frame::from_arrow(schema, batches)),
            _ => Err(PyValueError::new_err("expected a frame of Arrow data")),
        }
    }

    /// Takes the columns at some positions out of Python's hands. `is_categorical` counts among those.
    pub(crate) fn take(
        &self,
        py: Python<'_>,
        positions: impl Iterator<Item = usize>,
        is_categorical: impl Fn(usize) -> bool,
    ) -> PyResult<(Buffers, Vec<Given>)> {
        let (mut buffers, mut given) = (Buffers::default(), Vec::new());
        for (at, position) in positions.enumerate() {
            let name = self.names.as_ref().map(|names| names.0.value(position));
            let place = Place { position, name, as_levels: is_categorical(at) };
            given.push(match &self.source {
                Source::Matrix(array) => {
                    buffers.read(&array.bind(py).getattr("T")?, Some(position), place)?
                }
                Source::Columns(columns) => {
                    buffers.read(columns[position].0.bind(py), columns[position].1, place)?
                }
                Source::Rows(rows, keys) => {
                    let key = keys.bind(py).get_item(position)?;
                    let cell = |row: &Py<PyDict>| {
                        let found = row.bind(py).get_item(&key)?;
                        Ok(found.unwrap_or_else(|| py.None().into_bound(py)))
                    };
                    Given::of_cells(rows.iter().map(cell).collect::<PyResult<_>>()?, place)?
                }
                Source::Arrow(Batches { schema, batches }, places) => {
                    let chunks = batches.iter().map(|batch| batch.column(places[position]).clone());
                    buffers.keep_arrow(schema.field(places[position]).clone(), chunks.collect())
                }
            });
        }
        Ok((buffers, given))
    }

    /// Has the library convert some columns that were [taken](Self::take).
    pub(crate) fn convert(
        &self,
        py: Python<'_>,
        (buffers, given): (Buffers, Vec<Given>),
        names: Option<Vec<String>>,
        n_jobs: Option<isize>,
        work: impl for<'a> FnOnce(Frame<'a>) -> Result<(Table<'a>, Vec<Notice>), Error> + Send,
    ) -> PyResult<(PyTable, Vec<Notice>)> {
        let runner = Work::new(n_jobs, false)?.into_runner();
        let convert = || {
            let mut notices = Vec::new();
            let table = PyTable::over(buffers, |buffers| {
                let values = given.into_iter().map(|column| column.values(buffers));
                let (table, found) = work(Frame::new(names, values.collect()).runner(runner))?;
                notices = found;
                Ok(table)
            });
            Ok((table?, notices))
        };
        let is_small = self.shape.0.saturating_mul(self.shape.1) < MIN_CELLS_TO_DETACH;
        if is_small { convert() } else { py.detach(convert) }
    }
}

/// The table of a matrix of numbers, which is copied only if it cannot be read in place.
pub(crate) fn matrix(array: &Bound<'_, PyAny>, names: Option<&[String]>) -> PyResult<PyTable> {
    PyTable::of_matrix(array, names).unwrap_or_else(|| {
        let floats = array.py().import("boscage._columns")?.call_method1("floats", (array,))?;
        PyTable::of_matrix(&floats, names).unwrap_or_else(|| Err(misshapen()))
    })
}

fn misshapen() -> PyErr {
    PyValueError::new_err("expected a table with one name for each column")
}
