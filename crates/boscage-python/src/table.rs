//! A [`Table`] over memory that Python owns. `table_of` in `_tables.py` makes one from any frame.

#![expect(unsafe_code, reason = "arrays are read in place")]

use std::borrow::Cow;

use boscage::data::SparseMatrix;
use boscage::ndarray::{ArrayView, Dimension};
use boscage::{Categories, Column, Table};
use numpy::prelude::*;
use numpy::{Element, PyArray, PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::exception;

/// Rows and columns, read in place where their layout allows.
#[pyclass(name = "Table", module = "boscage._boscage", frozen)]
pub(crate) struct PyTable {
    /// Borrows from the owners, so its true lifetime is that of `self`.
    table: Table<'static>,
    _owners: Owners,
}

/// Keeps alive the arrays that a table borrows.
#[derive(Default)]
pub(crate) struct Owners(Vec<Box<dyn Send + Sync>>);

impl Owners {
    /// A view that must be dropped no later than `self`.
    fn view<T: Element + 'static, D: Dimension + 'static>(
        &mut self,
        array: &Bound<'_, PyArray<T, D>>,
    ) -> Option<ArrayView<'static, T, D>> {
        let is_whole = |stride: &isize| stride.unsigned_abs().is_multiple_of(size_of::<T>());
        if !array.is_aligned() || !array.strides().iter().all(is_whole) {
            return None;
        }
        self.0.push(Box::new(array.clone().unbind()));
        // SAFETY: the elements are aligned, and NumPy keeps them in place while the reference just
        // taken lives. As with NumPy's own routines, callers must not write to them meanwhile.
        Some(unsafe { array.as_raw_array().deref_into_view() })
    }

    /// A slice that must be dropped no later than `self`.
    fn slice<T: Element + 'static>(
        &mut self,
        array: &Bound<'_, PyArray1<T>>,
    ) -> PyResult<&'static [T]> {
        let slice = self.view(array).and_then(|view| view.to_slice());
        slice.ok_or_else(|| PyValueError::new_err("expected a contiguous, aligned array"))
    }

    /// A slice that must be dropped no later than `self`.
    pub(crate) fn keep<T>(
        &mut self,
        owner: impl AsRef<[T]> + Send + Sync + 'static,
    ) -> &'static [T] {
        let owner = std::sync::Arc::new(owner);
        let values: *const [T] = (*owner).as_ref();
        self.0.push(Box::new(owner));
        // SAFETY: the owner is neither moved, changed nor dropped before `self` is.
        unsafe { &*values }
    }
}

/// A column as `_columns.py` hands it over.
#[derive(FromPyObject)]
enum PyColumn<'py> {
    F64(Bound<'py, PyArray1<f64>>),
    F32(Bound<'py, PyArray1<f32>>),
    Levels { levels: Vec<String>, codes: PyReadonlyArray1<'py, u32> },
    Flags { flags: PyReadonlyArray1<'py, f32> },
    Times { seconds: PyReadonlyArray1<'py, f64> },
}

impl PyColumn<'_> {
    fn read(self, owners: &mut Owners) -> PyResult<Column<'static>> {
        Ok(match self {
            Self::F64(values) => Column::F64(owners.slice(&values)?.into()),
            Self::F32(values) => Column::F32(owners.slice(&values)?.into()),
            Self::Levels { levels, codes } => Categories::new(levels, codes.to_vec()?).into(),
            Self::Flags { flags } => {
                let flag = |flag: &f32| (!flag.is_nan()).then_some(*flag != 0.0);
                Column::Boolean(flags.as_slice()?.iter().map(flag).collect())
            }
            Self::Times { seconds } => Column::Time(seconds.to_vec()?),
        })
    }
}

impl PyTable {
    /// The table.
    pub(crate) fn get(&self) -> &Table<'_> {
        &self.table
    }

    /// The table of a two-dimensional array of floats that can be read in place, or else `None`.
    pub(crate) fn of_matrix(array: &Bound<'_, PyAny>) -> Option<Self> {
        let mut owners = Owners::default();
        // A subclass, such as a masked array, may not mean what its memory holds.
        let table = match array.cast_exact::<PyArray2<f64>>() {
            Ok(array) => owners.view(array)?.into(),
            Err(_) => owners.view(array.cast_exact::<PyArray2<f32>>().ok()?)?.into(),
        };
        Some(Self { table, _owners: owners })
    }

    /// Names a table, and makes the columns at the positions `as_levels` categorical.
    fn finish(
        mut table: Table<'static>,
        owners: Owners,
        names: Option<Vec<String>>,
        as_levels: &[usize],
    ) -> PyResult<Self> {
        if let Some(names) = names {
            table = table.with_names(names).map_err(exception)?;
        }
        for column in (0..table.n_columns()).filter(|column| as_levels.contains(column)) {
            table.make_categorical(column).map_err(exception)?;
        }
        Ok(Self { table, _owners: owners })
    }
}

#[pymethods]
impl PyTable {
    /// The table of a two-dimensional array of floats that can be read in place, or else `None`.
    #[staticmethod]
    fn from_matrix(array: &Bound<'_, PyAny>, names: Option<Vec<String>>) -> PyResult<Option<Self>> {
        let named = |Self { table, _owners }| Self::finish(table, _owners, names, &[]);
        Self::of_matrix(array).map(named).transpose()
    }

    /// The table of a matrix in compressed sparse row form.
    #[staticmethod]
    fn from_sparse(
        n_columns: usize,
        starts: &Bound<'_, PyArray1<usize>>,
        columns: &Bound<'_, PyArray1<u32>>,
        values: &Bound<'_, PyArray1<f64>>,
        names: Option<Vec<String>>,
    ) -> PyResult<Self> {
        let mut owners = Owners::default();
        let (starts, columns) = (owners.slice(starts)?, owners.slice(columns)?);
        let matrix = SparseMatrix::new(n_columns, starts, columns, owners.slice(values)?);
        Self::finish(matrix.map_err(exception)?.into(), owners, names, &[])
    }

    /// The table of some columns.
    #[staticmethod]
    fn from_columns(
        columns: Vec<PyColumn<'_>>,
        names: Option<Vec<String>>,
        as_levels: Vec<usize>,
    ) -> PyResult<Self> {
        let mut owners = Owners::default();
        let columns = columns.into_iter().map(|column| column.read(&mut owners));
        let table = Table::from_unnamed_columns(columns.collect::<PyResult<_>>()?);
        Self::finish(table.map_err(exception)?, owners, names, &as_levels)
    }

    /// The table of an object that has `__arrow_c_stream__`. `is_levels(position, name)` says which
    /// columns are to be categorical whatever their type.
    #[staticmethod]
    fn from_arrow(frame: &Bound<'_, PyAny>, is_levels: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut owners = Owners::default();
        let columns = crate::arrow::columns(frame, is_levels, &mut owners)?;
        Self::finish(Table::from_columns(columns).map_err(exception)?, owners, None, &[])
    }

    /// The table of the vectors in the first column of an object that has `__arrow_c_stream__`.
    #[staticmethod]
    fn from_vectors(
        frame: &Bound<'_, PyAny>,
        names: Option<Vec<String>>,
        as_levels: Vec<usize>,
    ) -> PyResult<Self> {
        let Some((field, chunks)) = crate::arrow::chunks(frame)?.into_iter().next() else {
            return Err(PyValueError::new_err("expected a column of vectors"));
        };
        let (mut owners, must_be_dense) = (Owners::default(), !as_levels.is_empty());
        let table =
            frame.py().detach(|| crate::vectors::matrix(&chunks, must_be_dense, &mut owners));
        let wrong = |problem| PyValueError::new_err(format!("column `{}` {problem}", field.name()));
        Self::finish(table.map_err(wrong)?, owners, names, &as_levels)
    }

    /// The numbers of rows and of columns.
    #[getter]
    fn shape(&self) -> (usize, usize) {
        (self.table.n_rows(), self.table.n_columns())
    }

    /// The names of the columns, if they have any.
    #[getter]
    fn names(&self) -> Option<Vec<Cow<'_, str>>> {
        self.table.names().map(|names| names.iter().map(Cow::from).collect())
    }
}
