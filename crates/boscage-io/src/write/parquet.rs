//! Writing Parquet.

use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, Float32Array, Float64Array, RecordBatch, RecordBatchOptions,
    StringArray, TimestampMicrosecondArray, make_array,
};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{ArrowError, DataType, Field, Schema};
use boscage_data::{Column, Table};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::WriterProperties;

use super::types::{Stored, StoredType};

/// Writes each batch as one group of rows.
pub(super) struct ParquetWriter<W: Write + Send> {
    /// The output, until the first batch gives the schema.
    output: Option<W>,
    file: Option<ArrowWriter<W>>,
    pub(super) types: Vec<(String, StoredType)>,
}

impl<W: Write + Send> ParquetWriter<W> {
    pub(super) fn new(output: W) -> Self {
        Self { output: Some(output), file: None, types: Vec::new() }
    }

    pub(super) fn write(&mut self, table: &Table) -> io::Result<()> {
        self.write_batch(table).map_err(to_io)
    }

    fn write_batch(&mut self, table: &Table) -> Result<()> {
        let batch = batch(table, &self.types)?;
        if let Some(output) = self.output.take() {
            let properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
            self.file =
                Some(ArrowWriter::try_new(output, batch.schema(), Some(properties.build()))?);
        }
        match &mut self.file {
            Some(file) if table.n_rows() > 0 => file.write(&batch).and_then(|()| file.flush()),
            _ => Ok(()),
        }
    }

    pub(super) fn finish(mut self) -> io::Result<W> {
        self.write(&Table::without_columns(0))?;
        let file = self.file.ok_or_else(|| io::Error::other("the file could not be started"))?;
        file.into_inner().map_err(to_io)
    }
}

/// Keeps the kind of an error of the output, such as a closed pipe.
fn to_io(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |io| *io),
        _ => io::Error::other(error),
    }
}

fn batch(table: &Table, types: &[(String, StoredType)]) -> Result<RecordBatch, ArrowError> {
    let (mut fields, mut arrays) = (Vec::new(), Vec::new());
    for at in 0..table.n_columns() {
        let (name, column) = (table.name(at), table.column(at));
        let mut array = array(&column);
        if let (Column::Categorical(_), Some((_, kind))) =
            (&*column, types.iter().find(|it| it.0 == name))
        {
            array = from_text(array, &kind.0)?;
        }
        fields.push(Field::new(name, array.data_type().clone(), true));
        arrays.push(array);
    }
    let options = RecordBatchOptions::new().with_row_count(Some(table.n_rows()));
    RecordBatch::try_new_with_options(Schema::new(fields).into(), arrays, &options)
}

fn array(column: &Column) -> ArrayRef {
    let rows = 0..column.n_rows();
    let numbers = rows.clone().map(|row| Some(column.number(row)).filter(|it| !it.is_nan()));
    match column {
        Column::F64(_) => Arc::new(Float64Array::from_iter(numbers)),
        Column::F32(_) => Arc::new(Float32Array::from_iter(numbers.map(|it| Some(it? as f32)))),
        Column::Boolean(truths) => Arc::new(BooleanArray::from_iter(truths)),
        Column::Categorical(levels) => {
            Arc::new(StringArray::from_iter(rows.map(|row| levels.level(row))))
        }
        Column::Time(_) => {
            let micros = numbers.map(|seconds| Some((seconds? * 1e6).round() as i64));
            Arc::new(TimestampMicrosecondArray::from_iter(micros))
        }
    }
}

fn from_text(texts: ArrayRef, kind: &Stored) -> Result<ArrayRef, ArrowError> {
    let to = |kind: &DataType| {
        cast_with_options(&texts, kind, &CastOptions { safe: false, ..CastOptions::default() })
    };
    match kind {
        Stored::Whole | Stored::Long => to(&DataType::Int64),
        Stored::Double => to(&DataType::Float64),
        Stored::Boolean => to(&DataType::Boolean),
        Stored::Date => to(&DataType::Date32),
        Stored::Arrow(DataType::Dictionary(_, kind)) => {
            from_text(texts, &Stored::Arrow((**kind).clone()))
        }
        Stored::Arrow(kind) if kind.is_temporal() => {
            let ticks = to(&if kind.primitive_width() == Some(4) {
                DataType::Int32
            } else {
                DataType::Int64
            })?;
            Ok(make_array(ticks.to_data().into_builder().data_type(kind.clone()).build()?))
        }
        Stored::Arrow(kind) if kind.is_numeric() || *kind == DataType::Boolean => to(kind),
        Stored::Unknown | Stored::Text | Stored::Arrow(_) => Ok(texts),
    }
}
