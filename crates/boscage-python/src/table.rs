//! A [`Table`] with the memory that it borrows.

use std::any::Any;

use boscage::Table;
use boscage::data::SparseMatrix;
use boscage::ndarray::{Ix1, Ix2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrow::Batches;
use crate::error::exception;
use crate::shared::SharedArray;

self_cell::self_cell!(
    struct Borrowing {
        owner: Box<dyn Any + Send + Sync>,
        #[covariant]
        dependent: Table,
    }
);

/// Rows and columns, read in place where their layout allows.
#[pyclass(name = "Table", module = "boscage._boscage", frozen)]
pub(crate) struct PyTable(Borrowing);

impl PyTable {
    /// The table that `make` gives, which may borrow from `owner`.
    pub(crate) fn over<O: Any + Send + Sync>(
        owner: O,
        make: impl for<'a> FnOnce(&'a O) -> Result<Table<'a>, boscage::data::Error>,
    ) -> PyResult<Self> {
        let table = Borrowing::try_new(Box::new(owner), |owner| {
            make(owner.downcast_ref().expect("it was just given this type"))
        });
        table.map(Self).map_err(exception)
    }

    /// The table.
    pub(crate) fn get(&self) -> &Table<'_> {
        self.0.borrow_dependent()
    }

    /// The table of a two-dimensional array of floats that can be read in place, or else `None`.
    pub(crate) fn of_matrix(
        array: &Bound<'_, PyAny>,
        names: Option<&[String]>,
    ) -> Option<PyResult<Self>> {
        if let Some(doubles) = SharedArray::<f64, Ix2>::new(array) {
            return Some(Self::over(doubles, |doubles| named(doubles.view().into(), names)));
        }
        let singles = SharedArray::<f32, Ix2>::new(array)?;
        Some(Self::over(singles, |singles| named(singles.view().into(), names)))
    }
}

fn named<'a>(
    table: Table<'a>,
    names: Option<&[String]>,
) -> Result<Table<'a>, boscage::data::Error> {
    match names {
        Some(names) => table.with_names(names.to_vec()),
        None => Ok(table),
    }
}

#[pymethods]
impl PyTable {
    /// The table of a matrix in compressed sparse row form.
    #[staticmethod]
    fn from_sparse(
        n_columns: usize,
        starts: &Bound<'_, PyAny>,
        columns: &Bound<'_, PyAny>,
        values: &Bound<'_, PyAny>,
        names: Option<Vec<String>>,
    ) -> PyResult<Self> {
        let arrays = (
            SharedArray::<usize, Ix1>::expect(starts)?,
            SharedArray::<u32, Ix1>::expect(columns)?,
            SharedArray::<f64, Ix1>::expect(values)?,
        );
        Self::over(arrays, |(starts, columns, values)| {
            let matrix =
                SparseMatrix::new(n_columns, starts.values(), columns.values(), values.values());
            named(matrix?.into(), names.as_deref())
        })
    }

    /// The table of the vectors in the first column of an object that has `__arrow_c_stream__`.
    #[staticmethod]
    fn from_vectors(
        frame: &Bound<'_, PyAny>,
        names: Option<Vec<String>>,
        categorical: Vec<usize>,
    ) -> PyResult<Self> {
        let Batches { schema, batches } = Batches::of(frame)?;
        let Some(field) = schema.fields().first() else {
            return Err(PyValueError::new_err("expected a column of vectors"));
        };
        let chunks = Vec::from_iter(batches.iter().map(|batch| batch.column(0).clone()));
        let table = frame.py().detach(|| crate::vectors::matrix(&chunks, !categorical.is_empty()));
        let wrong = |problem| PyValueError::new_err(format!("column `{}` {problem}", field.name()));
        let mut table = named(table.map_err(wrong)?, names.as_deref()).map_err(exception)?;
        for column in (0..table.n_columns()).filter(|column| categorical.contains(column)) {
            table.make_categorical(column).map_err(exception)?;
        }
        Self::over((), |()| Ok(table))
    }

    /// The numbers of rows and of columns.
    #[getter]
    fn shape(&self) -> (usize, usize) {
        (self.get().n_rows(), self.get().n_columns())
    }

    /// Whether the columns have names.
    #[getter]
    fn has_names(&self) -> bool {
        self.get().names().is_some()
    }

    /// The names of the columns, if they have any.
    #[getter]
    fn names(&self) -> Option<&[String]> {
        self.get().names()
    }
}
