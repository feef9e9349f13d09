//! One column of NumPy or pandas as the library's [`Values`].

use std::borrow::Cow;

use arrow_array::ArrayRef;
use arrow_schema::{DataType, Field};
use boscage::Column;
use boscage::ndarray::Ix1;
use boscage_io::Values;
use numpy::prelude::*;
use numpy::{PyArray1, PyArray2, PyUntypedArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

use crate::shared::SharedArray;

/// Which column is being read.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub(crate) position: usize,
    pub(crate) name: Option<&'a str>,
    /// Whether it is known to be categorical, so that any object can stand for a level.
    pub(crate) as_levels: bool,
}

impl Place<'_> {
    pub(crate) fn name(&self) -> Cow<'_, str> {
        self.name.map_or_else(|| format!("x{}", self.position).into(), Cow::from)
    }
}

/// The memory that some [`Given`] columns are read from in place.
#[derive(Default)]
pub(crate) struct Buffers(Vec<Buffer>);

enum Buffer {
    F64(SharedArray<f64, Ix1>),
    F32(SharedArray<f32, Ix1>),
    Arrow(Field, Vec<ArrayRef>),
}

/// A column that needs Python no more.
pub(crate) enum Given {
    Copied { values: Values<'static>, has_text: bool },
    InPlace { buffer: usize },
    Dictionary { levels: Box<Self>, codes: Vec<u32>, ordered: bool },
}

impl From<Values<'static>> for Given {
    fn from(values: Values<'static>) -> Self {
        Self::Copied { values, has_text: false }
    }
}

impl Given {
    pub(crate) fn of_cells(objects: Vec<Bound<'_, PyAny>>, place: Place<'_>) -> PyResult<Self> {
        let (values, has_text) = crate::cells::values(objects, place)?;
        Ok(Self::Copied { values, has_text })
    }

    pub(crate) fn has_text(&self, buffers: &Buffers) -> bool {
        match self {
            Self::Copied { has_text, .. } => *has_text,
            Self::InPlace { buffer } => {
                matches!(&buffers.0[*buffer], Buffer::Arrow(field, _) if is_text(field))
            }
            Self::Dictionary { .. } => false,
        }
    }

    /// The column of so many rows as a category, whose text is never parsed or trimmed.
    pub(crate) fn into_levels(self, n_rows: usize) -> Self {
        Self::Dictionary {
            levels: Box::new(self),
            codes: (0..n_rows as u32).collect(),
            ordered: false,
        }
    }

    pub(crate) fn values(self, buffers: &Buffers) -> Values<'_> {
        match self {
            Self::Copied { values, .. } => values,
            Self::InPlace { buffer } => match &buffers.0[buffer] {
                Buffer::F64(numbers) => Values::typed(Column::F64(numbers.values())),
                Buffer::F32(numbers) => Values::typed(Column::F32(numbers.values())),
                Buffer::Arrow(field, chunks) => Values::arrow(field, chunks),
            },
            Self::Dictionary { levels, codes, ordered } => {
                Values::dictionary(levels.values(buffers), codes, ordered)
            }
        }
    }
}

fn is_text(field: &Field) -> bool {
    matches!(field.data_type(), DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View)
}

impl Buffers {
    /// Reads a vector of NumPy or pandas, or with `row` that row of a matrix.
    pub(crate) fn read(
        &mut self,
        array: &Bound<'_, PyAny>,
        row: Option<usize>,
        place: Place<'_>,
    ) -> PyResult<Given> {
        static PLAIN_COLUMN: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        if let Some(given) = self.read_plain(array, row, place)? {
            return Ok(given);
        }
        let plain_column = PLAIN_COLUMN.import(array.py(), "boscage._columns", "plain_column")?;
        let plain = plain_column.call1((array, row, place.name()))?;
        match plain.cast::<PyTuple>() {
            Ok(parts) => self.read_parts(parts, place),
            Err(_) => self.read_plain(&plain, None, place)?.ok_or_else(|| unexpected(place)),
        }
    }

    /// Reads an array of one of NumPy's commonest types.
    fn read_plain(
        &mut self,
        array: &Bound<'_, PyAny>,
        row: Option<usize>,
        place: Place<'_>,
    ) -> PyResult<Option<Given>> {
        Ok(Some(if let Some(numbers) = SharedArray::line(array, row) {
            self.keep(Buffer::F64(numbers))
        } else if let Some(numbers) = SharedArray::<i64, _>::line(array, row) {
            Values::wholes(numbers.view().iter().map(|&number| Some(number.into()))).into()
        } else if let Some(numbers) = SharedArray::line(array, row) {
            self.keep(Buffer::F32(numbers))
        } else if let Some(objects) = objects(array, row) {
            Given::of_cells(objects, place)?
        } else {
            return Ok(None);
        }))
    }

    /// Reads one of the tuples that `plain_column` lists.
    fn read_parts(&mut self, parts: &Bound<'_, PyTuple>, place: Place<'_>) -> PyResult<Given> {
        fn vector<T: numpy::Element + Copy>(array: &Bound<'_, PyAny>) -> PyResult<Vec<T>> {
            Ok(SharedArray::<T, Ix1>::expect(array)?.view().to_vec())
        }
        let (kind, first) = (parts.get_item(0)?, parts.get_item(1)?);
        let (second, third) = (|| parts.get_item(2), || parts.get_item(3));
        let present = || Ok::<_, PyErr>(vector::<u8>(&second()?)?.into_iter().map(|gap| gap == 0));
        let wholes = |all: Vec<i128>| {
            let all = present()?.zip(all).map(|(is_present, whole)| is_present.then_some(whole));
            Ok::<_, PyErr>(Given::from(Values::wholes(all)))
        };
        Ok(match kind.extract()? {
            "arrow" => {
                let chunks = first.try_iter()?.map(|chunk| crate::arrow::array(&chunk?));
                let (mut fields, chunks): (Vec<_>, _) = chunks.collect::<PyResult<_>>()?;
                let field = fields.pop().ok_or_else(|| unexpected(place))?;
                self.keep_arrow(field.with_name(place.name()), chunks)
            }
            "dictionary" => Given::Dictionary {
                levels: Box::new(self.read(&first, None, Place { as_levels: true, ..place })?),
                codes: vector(&second()?)?,
                ordered: third()?.is_truthy()?,
            },
            "booleans" => {
                let flags = present()?.zip(vector::<u8>(&first)?);
                let flags = flags.map(|(is_present, flag)| is_present.then_some(flag != 0));
                Values::typed(Column::Boolean(flags.collect())).into()
            }
            "signed" => wholes(vector::<i64>(&first)?.into_iter().map(i128::from).collect())?,
            "unsigned" => wholes(vector::<u64>(&first)?.into_iter().map(i128::from).collect())?,
            "periods" => {
                let ordinals = present()?.zip(vector::<i64>(&first)?);
                let ordinals = ordinals.map(|(is_present, ordinal)| is_present.then_some(ordinal));
                Values::periods(ordinals.collect(), third()?.extract()?).into()
            }
            "times" => Values::typed(Column::Time(vector(&first)?)).into(),
            "instants" => Values::instants(vector(&first)?, second()?.extract()?).into(),
            "durations" => Values::durations(vector(&first)?).into(),
            _ => return Err(unexpected(place)),
        })
    }

    pub(crate) fn keep_arrow(&mut self, field: Field, chunks: Vec<ArrayRef>) -> Given {
        self.keep(Buffer::Arrow(field, chunks))
    }

    fn keep(&mut self, buffer: Buffer) -> Given {
        self.0.push(buffer);
        Given::InPlace { buffer: self.0.len() - 1 }
    }
}

/// The elements of a vector of objects, or with `row` of that row of a matrix.
fn objects<'py>(array: &Bound<'py, PyAny>, row: Option<usize>) -> Option<Vec<Bound<'py, PyAny>>> {
    let bind = |object: &Py<PyAny>| object.bind(array.py()).clone();
    array.cast::<PyUntypedArray>().ok().filter(|array| array.is_aligned())?;
    let Some(row) = row else {
        let vector = array.cast_exact::<PyArray1<Py<PyAny>>>().ok()?.try_readonly().ok()?;
        return Some(vector.as_array().iter().map(bind).collect());
    };
    let matrix = array.cast_exact::<PyArray2<Py<PyAny>>>().ok()?.try_readonly().ok()?;
    Some(matrix.as_array().row(row).iter().map(bind).collect())
}

fn unexpected(place: Place<'_>) -> PyErr {
    PyValueError::new_err(format!("column `{}` is in a form that cannot be read", place.name()))
}
