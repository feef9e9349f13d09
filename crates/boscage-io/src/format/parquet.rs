//! Parquet, through the Arrow adapter.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch, make_array};
use arrow_cast::cast;
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use bytes::Bytes;
use foldhash::HashSet;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type as Physical;
use parquet::errors::ParquetError;

use super::sheet::{Block, Blocks, Job, Sheet, Want, as_wanted};
use crate::cell::word;
use crate::error::{Problem, Result, guarded};
use crate::options::ReadOptions;
use crate::places::{Place, Places};
use crate::raw::{Raw, arrow};

/// A file's first bytes, with the one that begins a page or a footer: a CSV may have a column `PAR1`.
pub(crate) const MAGIC: &[u8] = b"PAR1\x15";

pub(crate) enum Content {
    File(std::fs::File),
    Memory(Bytes),
}

pub(crate) fn open(content: Content) -> Result<Sheet> {
    let groups = Groups::new(content, 0)?;
    Ok(Sheet {
        header: groups.header(),
        delimiter: None,
        notices: vec![],
        blocks: Box::new(groups),
    })
}

/// The row groups of one file.
pub(super) struct Groups {
    content: Content,
    metadata: ArrowReaderMetadata,
    /// For each column of the table, its field in the file.
    fields: Vec<usize>,
    next_group: usize,
    /// A reader for each group, so that no batch mixes two dictionaries.
    reader: Option<ParquetRecordBatchReader>,
    pub(super) n_read: u64,
}

impl Groups {
    /// Opens a file, which follows `n_read` rows of others.
    pub(super) fn new(content: Content, n_read: u64) -> Result<Self> {
        let metadata = guarded("Parquet", || {
            let stored = match &content {
                Content::File(file) => ArrowReaderMetadata::load(file, <_>::default())?,
                Content::Memory(bytes) => ArrowReaderMetadata::load(bytes, <_>::default())?,
            };
            let options = ArrowReaderOptions::new().with_schema(schema_to_read(&stored).into());
            ArrowReaderMetadata::try_new(stored.metadata().clone(), options)
        })?;
        let fields = metadata.schema().fields().iter().enumerate();
        let fields = fields.filter(|(_, field)| !arrow::is_row_label(field.name()));
        let fields = fields.map(|(at, _)| at).collect();
        Ok(Self { content, metadata, fields, next_group: 0, reader: None, n_read })
    }

    pub(super) fn header(&self) -> Vec<String> {
        let name = |&at: &usize| word::tidy(self.metadata.schema().field(at).name()).into();
        self.fields.iter().map(name).collect()
    }

    fn next_batch(&mut self, fields: &[usize]) -> Result<Option<RecordBatch>, ParquetError> {
        loop {
            if let Some(batch) = self.reader.as_mut().and_then(Iterator::next) {
                return Ok(Some(batch?));
            }
            if self.next_group == self.metadata.metadata().num_row_groups() {
                return Ok(None);
            }
            let mask =
                ProjectionMask::roots(self.metadata.parquet_schema(), fields.iter().copied());
            let n_rows = ((128 << 10) / fields.len().max(1)).clamp(16, 32 << 10);
            macro_rules! reader {
                ($input:expr) => {
                    ParquetRecordBatchReaderBuilder::new_with_metadata(
                        $input,
                        self.metadata.clone(),
                    )
                    .with_row_groups(vec![self.next_group])
                    .with_projection(mask)
                    .with_batch_size(n_rows)
                    .build()?
                };
            }
            self.reader = Some(match &self.content {
                Content::File(file) => reader!(file.try_clone()?),
                Content::Memory(bytes) => reader!(bytes.clone()),
            });
            self.next_group += 1;
        }
    }

    /// The next rows of the given columns.
    pub(super) fn next_rows(&mut self, columns: &[usize]) -> Result<Option<Rows>> {
        let mut columns = columns.to_vec();
        columns.sort_unstable();
        columns.dedup();
        let fields = Vec::from_iter(columns.iter().map(|&at| self.fields[at]));
        let Some(batch) = guarded("Parquet", || self.next_batch(&fields))? else { return Ok(None) };
        let places = Places::starting_at(Place::Row(self.n_read + 1), batch.num_rows());
        self.n_read += batch.num_rows() as u64;
        Ok(Some(Rows { columns, batch, places }))
    }
}

/// The types in which a file's columns are best read.
fn schema_to_read(stored: &ArrowReaderMetadata) -> Schema {
    let about = stored.metadata().file_metadata().key_value_metadata();
    let is_spark =
        about.into_iter().flatten().any(|entry| entry.key.starts_with("org.apache.spark"));
    let roots = stored.parquet_schema().root_schema().get_fields();
    // Without a page for its dictionary, a column's levels come in the order of its rows.
    let chunks = stored.metadata().row_groups().iter().flat_map(|group| group.columns());
    let plain = chunks.filter(|it| it.num_values() > 0 && it.dictionary_page_offset().is_none());
    let plain = HashSet::from_iter(plain.filter_map(|chunk| chunk.column_path().parts().first()));
    let field = |(field, root): (&Arc<Field>, &Arc<parquet::schema::types::Type>)| {
        let is_int96 = root.is_primitive() && root.get_physical_type() == Physical::INT96;
        let kind = match field.data_type() {
            // Views do not copy a long text for each row that has it.
            DataType::Utf8 | DataType::LargeUtf8 => DataType::Utf8View,
            // Nanoseconds reach only from 1677 to 2262. Spark's are instants, in UTC.
            DataType::Timestamp(_, zone) if is_int96 => DataType::Timestamp(
                TimeUnit::Microsecond,
                zone.clone().or(is_spark.then(|| "UTC".into())),
            ),
            // Only a dictionary of texts is stored in its order, and one of booleans is not stored.
            DataType::Dictionary(_, kind)
                if **kind == DataType::Boolean
                    || field.dict_is_ordered() == Some(true) && !kind.is_string() =>
            {
                (**kind).clone()
            }
            other => other.clone(),
        };
        let is_ordered = field.dict_is_ordered() == Some(true) && !plain.contains(field.name());
        Field::clone(field).with_data_type(kind).with_dict_is_ordered(is_ordered)
    };
    Schema::new(Vec::from_iter(stored.schema().fields().iter().zip(roots).map(field)))
}

impl Blocks for Groups {
    fn next(&mut self, columns: &[usize]) -> Result<Option<Job>> {
        Ok(self.next_rows(columns)?.map(|rows| -> Job { Box::new(move || Ok(Box::new(rows))) }))
    }

    fn stored_type(&self, column: usize) -> Option<DataType> {
        let field = self.metadata.schema().field(*self.fields.get(column)?);
        field.extension_type_name().is_none().then(|| field.data_type().clone())
    }
}

pub(super) struct Rows {
    /// The table's column for each of the batch's.
    columns: Vec<usize>,
    batch: RecordBatch,
    places: Places,
}

impl Block for Rows {
    fn places(&self) -> &Places {
        &self.places
    }

    fn column(&self, at: usize, want: Want, _: &ReadOptions) -> Result<Raw<'static>> {
        let at = self.columns.partition_point(|&column| column < at);
        let (field, array) = (self.batch.schema_ref().field(at), self.batch.column(at));
        // The numbers that an extension type stores, such as those of periods, mean nothing alone.
        let is_plain = field.extension_type_name().is_none();
        let has_ticks = !is_plain || matches!(field.data_type(), DataType::Duration(_));
        let as_stored = want == Want::Lossless && is_plain || want == Want::Ticks && has_ticks;
        let text = as_stored.then(|| lossless_text(array)).flatten();
        match arrow::chunk(field, text.as_ref().unwrap_or(array)) {
            Ok(raw) => Ok(as_wanted(raw, want)),
            Err(error) => {
                let cause = format!("{error}; --ignore leaves a column out");
                Err(Problem::Format { format: "Parquet", cause })
            }
        }
    }
}

/// Values as the text that [`crate::write`] casts back to their type. Times go as their ticks.
fn lossless_text(array: &ArrayRef) -> Option<ArrayRef> {
    match array.data_type() {
        DataType::Dictionary(_, kind) => lossless_text(&cast(array, kind).ok()?),
        kind if kind.is_string() => None,
        kind if kind.is_temporal() => {
            let ticks =
                if kind.primitive_width()? == 4 { DataType::Int32 } else { DataType::Int64 };
            lossless_text(&make_array(
                array.to_data().into_builder().data_type(ticks).build().ok()?,
            ))
        }
        _ => cast(array, &DataType::LargeUtf8).ok(),
    }
}
