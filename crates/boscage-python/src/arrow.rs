//! Taking over Arrow data through its C interface, as polars, pyarrow and others offer it.

#![expect(unsafe_code, reason = "the interface hands over a raw pointer")]

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_array::{ArrayRef, RecordBatch, RecordBatchReader, make_array};
use arrow_schema::{ArrowError, Field, SchemaRef};
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// A table.
pub(crate) struct Batches {
    pub(crate) schema: SchemaRef,
    pub(crate) batches: Vec<RecordBatch>,
}

impl Batches {
    /// Reads an object that has `__arrow_c_stream__`.
    pub(crate) fn of(frame: &Bound<'_, PyAny>) -> PyResult<Self> {
        let capsule = frame.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
        let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: a capsule of this name holds an `ArrowArrayStream`, which its reader may move out.
        let reader = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr().cast()) };
        let reader = reader.map_err(unreadable)?;
        let schema = reader.schema();
        Ok(Self { schema, batches: reader.collect::<Result<_, _>>().map_err(unreadable)? })
    }
}

/// Reads an object that has `__arrow_c_array__`.
pub(crate) fn array(array: &Bound<'_, PyAny>) -> PyResult<(Field, ArrayRef)> {
    let capsules = array.call_method0(intern!(array.py(), "__arrow_c_array__"))?;
    let (schema, array): (Bound<'_, PyCapsule>, Bound<'_, PyCapsule>) = capsules.extract()?;
    let schema = schema.pointer_checked(Some(c"arrow_schema"))?.cast::<FFI_ArrowSchema>();
    let array = array.pointer_checked(Some(c"arrow_array"))?.cast::<FFI_ArrowArray>();
    // SAFETY: a capsule of this name holds an `ArrowSchema`, and is alive until this returns.
    let field = Field::try_from(unsafe { schema.as_ref() }).map_err(unreadable)?;
    let kind = field.data_type().clone();
    // SAFETY: a capsule of this name holds an `ArrowArray` of that type, which may be moved out.
    let data = unsafe { from_ffi_and_data_type(FFI_ArrowArray::from_raw(array.as_ptr()), kind) };
    Ok((field, make_array(data.map_err(unreadable)?)))
}

fn unreadable(error: ArrowError) -> PyErr {
    PyValueError::new_err(format!("the Arrow data cannot be read as a table: {error}"))
}
