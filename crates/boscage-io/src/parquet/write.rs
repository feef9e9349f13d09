//! Writing Parquet.

use std::io::{self, Write};
use std::sync::Arc;

use boscage_data::{Column, Table};
use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::data_type::{
    BoolType, ByteArray, ByteArrayType, DataType, DoubleType, FloatType, Int64Type,
};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

/// Writes each batch as one group of rows.
pub(crate) struct ParquetWriter<W: Write + Send> {
    /// The output, until the first batch gives the schema.
    output: Option<W>,
    file: Option<SerializedFileWriter<W>>,
}

impl<W: Write + Send> ParquetWriter<W> {
    pub(crate) fn new(output: W) -> Self {
        Self { output: Some(output), file: None }
    }

    pub(crate) fn write(&mut self, table: &Table) -> io::Result<()> {
        if let Some(output) = self.output.take() {
            self.file = Some(start(output, table).map_err(to_io)?);
        }
        match &mut self.file {
            Some(file) if table.n_rows() > 0 => write_group(file, table).map_err(to_io),
            _ => Ok(()),
        }
    }

    pub(crate) fn finish(mut self) -> io::Result<W> {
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

fn start<W: Write + Send>(output: W, table: &Table) -> Result<SerializedFileWriter<W>> {
    let field = |at| {
        let (physical, logical) = match *table.column(at) {
            Column::F64(_) => (Physical::DOUBLE, None),
            Column::F32(_) => (Physical::FLOAT, None),
            Column::Boolean(_) => (Physical::BOOLEAN, None),
            Column::Categorical(_) => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
            Column::Time(_) => {
                (Physical::INT64, Some(LogicalType::timestamp(false, TimeUnit::MICROS)))
            }
        };
        let name = table.name(at);
        let field = Type::primitive_type_builder(&name, physical).with_logical_type(logical);
        field.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
    };
    let fields = (0..table.n_columns()).map(field).collect::<Result<_>>()?;
    let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    SerializedFileWriter::new(output, schema.into(), properties.into())
}

fn write_group<W: Write + Send>(file: &mut SerializedFileWriter<W>, table: &Table) -> Result<()> {
    let mut group = file.next_row_group()?;
    for at in 0..table.n_columns() {
        let mut writer = group.next_column()?.expect("batches have the same columns");
        let column = &*table.column(at);
        match column {
            Column::F64(_) => write_column::<DoubleType>(&mut writer, column, |value| value),
            Column::F32(_) => write_column::<FloatType>(&mut writer, column, |value| value as f32),
            Column::Boolean(_) => {
                write_column::<BoolType>(&mut writer, column, |value| value != 0.0)
            }
            Column::Time(_) => {
                write_column::<Int64Type>(&mut writer, column, |time| (time * 1e6).round() as i64)
            }
            Column::Categorical(categories) => {
                let levels = categories.levels().iter().map(|level| level.as_str().into());
                let levels: Vec<ByteArray> = levels.collect();
                write_column::<ByteArrayType>(&mut writer, column, |code| {
                    levels[code as usize].clone()
                })
            }
        }?;
        writer.close()?;
    }
    group.close().map(drop)
}

fn write_column<T: DataType>(
    writer: &mut SerializedColumnWriter,
    column: &Column,
    convert: impl Fn(f64) -> T::T,
) -> Result<usize> {
    let numbers = || (0..column.n_rows()).map(|row| column.number(row));
    let defined: Vec<i16> = numbers().map(|number| (!number.is_nan()).into()).collect();
    let values: Vec<_> = numbers().filter(|number| !number.is_nan()).map(convert).collect();
    writer.typed::<T>().write_batch(&values, Some(&defined), None)
}
