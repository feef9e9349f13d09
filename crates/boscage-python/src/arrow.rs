//! Columns from the Arrow C stream interface, as polars, pyarrow and others offer it.

#![expect(unsafe_code, reason = "the interface hands over a raw pointer")]

use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_array::types::{self as t, ArrowPrimitiveType, Float32Type, Float64Type};
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchReader, downcast_integer};
use arrow_schema::{ArrowError, DataType, FieldRef, TimeUnit};
use boscage::{Categories, Column};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::table::Owners;

/// The field and the chunks of each column of a frame.
pub(crate) fn chunks(frame: &Bound<'_, PyAny>) -> PyResult<Vec<(FieldRef, Vec<ArrayRef>)>> {
    let unreadable = |error: ArrowError| {
        PyValueError::new_err(format!("the Arrow data cannot be read as a table: {error}"))
    };
    let capsule = frame.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: a capsule of this name holds an `ArrowArrayStream`, which its reader may move out.
    let reader = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr().cast()) };
    let reader = reader.map_err(unreadable)?;
    let schema = reader.schema();
    let batches: Vec<RecordBatch> = reader.collect::<Result<_, _>>().map_err(unreadable)?;
    let chunks = (0..).map(|at| batches.iter().map(|batch| batch.column(at).clone()).collect());
    Ok(schema.fields().iter().cloned().zip(chunks).collect())
}

/// Each column of a frame, with its name. `is_levels(position, name)` asks for a categorical one.
pub(crate) fn columns(
    frame: &Bound<'_, PyAny>,
    is_levels: &Bound<'_, PyAny>,
    owners: &mut Owners,
) -> PyResult<Vec<(String, Column<'static>)>> {
    let mut columns = Vec::new();
    for (at, (field, chunks)) in chunks(frame)?.into_iter().enumerate() {
        let (name, kind) = (field.name(), field.data_type());
        let as_levels = is_levels.call1((at, name))?.is_truthy()?;
        let column = frame.py().detach(|| {
            if as_levels {
                levels(kind, &chunks).map(Column::from)
            } else {
                column(kind, &chunks, owners)
            }
        });
        let problem = || {
            format!(
                "column `{name}` has the type {kind}; expected numbers, text, booleans or dates"
            )
        };
        // Training clones the table, which copies the numbers that it owns but not those it borrows.
        let column = match column.ok_or_else(|| PyTypeError::new_err(problem()))? {
            Column::F64(Cow::Owned(values)) => Column::F64(owners.keep(values).into()),
            Column::F32(Cow::Owned(values)) => Column::F32(owners.keep(values).into()),
            other => other,
        };
        columns.push((name.clone(), column));
    }
    Ok(columns)
}

/// The column that some chunks make, or `None` if their type cannot be one.
fn column(kind: &DataType, chunks: &[ArrayRef], owners: &mut Owners) -> Option<Column<'static>> {
    macro_rules! numbers {
        ($type:ty) => {
            numbers!($type, 1.0)
        };
        ($type:ty, $per_unit:expr) => {
            values::<$type>(chunks)
                .map(|v| v.map_or(f64::NAN, |v| v as f64 / $per_unit))
                .collect::<Vec<f64>>()
        };
    }
    macro_rules! seconds {
        ($unit:expr, $s:ty, $ms:ty, $us:ty, $ns:ty) => {
            match $unit {
                TimeUnit::Second => numbers!($s),
                TimeUnit::Millisecond => numbers!($ms, 1e3),
                TimeUnit::Microsecond => numbers!($us, 1e6),
                TimeUnit::Nanosecond => numbers!($ns, 1e9),
            }
        };
    }
    let is_in_place = matches!(chunks, [only] if only.null_count() == 0);
    let scale = |digits: &i8| 10f64.powi((*digits).into());
    Some(match kind {
        DataType::Float64 if is_in_place => Column::F64(
            owners.keep(chunks[0].as_primitive::<Float64Type>().values().clone()).into(),
        ),
        DataType::Float32 if is_in_place => Column::F32(
            owners.keep(chunks[0].as_primitive::<Float32Type>().values().clone()).into(),
        ),
        DataType::Float64 => numbers!(Float64Type).into(),
        DataType::Float32 => {
            Column::F32(values::<Float32Type>(chunks).map(|v| v.unwrap_or(f32::NAN)).collect())
        }
        DataType::Float16 => Column::F32(
            values::<t::Float16Type>(chunks).map(|v| v.map_or(f32::NAN, f32::from)).collect(),
        ),
        DataType::Decimal32(_, digits) => numbers!(t::Decimal32Type, scale(digits)).into(),
        DataType::Decimal64(_, digits) => numbers!(t::Decimal64Type, scale(digits)).into(),
        DataType::Decimal128(_, digits) => numbers!(t::Decimal128Type, scale(digits)).into(),
        DataType::Null => vec![f32::NAN; chunks.iter().map(|chunk| chunk.len()).sum()].into(),
        DataType::Boolean => {
            Column::Boolean(chunks.iter().flat_map(|chunk| chunk.as_boolean()).collect())
        }
        DataType::Utf8 => texts(chunks.iter().flat_map(|chunk| chunk.as_string::<i32>())).into(),
        DataType::LargeUtf8 => {
            texts(chunks.iter().flat_map(|chunk| chunk.as_string::<i64>())).into()
        }
        DataType::Utf8View => texts(chunks.iter().flat_map(|chunk| chunk.as_string_view())).into(),
        DataType::Dictionary(_, kind) => dictionary(kind, chunks)?.into(),
        DataType::Date32 => {
            Column::Time(numbers!(t::Date32Type).iter().map(|days| days * 86_400.0).collect())
        }
        DataType::Date64 => Column::Time(numbers!(t::Date64Type, 1e3)),
        DataType::Timestamp(unit, _) => Column::Time(seconds!(
            unit,
            t::TimestampSecondType,
            t::TimestampMillisecondType,
            t::TimestampMicrosecondType,
            t::TimestampNanosecondType
        )),
        DataType::Duration(unit) => Column::from(seconds!(
            unit,
            t::DurationSecondType,
            t::DurationMillisecondType,
            t::DurationMicrosecondType,
            t::DurationNanosecondType
        )),
        DataType::Time32(unit) | DataType::Time64(unit) => Column::from(seconds!(
            unit,
            t::Time32SecondType,
            t::Time32MillisecondType,
            t::Time64MicrosecondType,
            t::Time64NanosecondType
        )),
        _ => Column::from(downcast_integer! { kind => (numbers), _ => return None }),
    })
}

/// As [`column`], as levels. Integers keep all their digits, which a float would not.
fn levels(kind: &DataType, chunks: &[ArrayRef]) -> Option<Categories> {
    match kind {
        DataType::Int64 => Some(texts(values::<t::Int64Type>(chunks))),
        DataType::UInt64 => Some(texts(values::<t::UInt64Type>(chunks))),
        _ => Some(column(kind, chunks, &mut Owners::default())?.to_categories().into_owned()),
    }
}

/// Each chunk may have a dictionary of its own, so their levels are matched by text.
fn dictionary(kind: &DataType, chunks: &[ArrayRef]) -> Option<Categories> {
    let chunks = chunks.iter().map(|chunk| chunk.as_any_dictionary());
    let entries: Vec<ArrayRef> = chunks.clone().map(|chunk| chunk.values().clone()).collect();
    let entries = levels(kind, &entries)?;
    let (mut codes, mut first) = (Vec::new(), 0);
    for chunk in chunks {
        let n_entries = chunk.values().len();
        let keys = if n_entries == 0 { vec![0; chunk.len()] } else { chunk.normalized_keys() };
        codes.extend(keys.into_iter().enumerate().map(|(row, key)| {
            if chunk.is_null(row) { Categories::MISSING } else { entries.codes()[first + key] }
        }));
        first += n_entries;
    }
    Some(Categories::new(entries.levels().to_vec(), codes))
}

fn values<T: ArrowPrimitiveType>(chunks: &[ArrayRef]) -> impl Iterator<Item = Option<T::Native>> {
    chunks.iter().flat_map(|chunk| chunk.as_primitive::<T>())
}

fn texts<T: ToString + Eq + std::hash::Hash>(keys: impl Iterator<Item = Option<T>>) -> Categories {
    Categories::from_keys(keys, T::to_string)
}
