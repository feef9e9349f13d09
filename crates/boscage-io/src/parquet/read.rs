//! Reading Parquet.

use boscage_data::Column;
use foldhash::HashMap;
use jiff::tz::TimeZone;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{DataType, Int96};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::zones::{on_clock, zones};
use crate::cell::{time, word};
use crate::error::{Result, guarded};
use crate::gather::{Block, Blocks, Job, Sheet};
use crate::numbers::Numbers;
use crate::texts::Piece;
use crate::{Place, Places, ReadOptions};

pub(crate) fn open(input: impl ChunkReader + 'static) -> Result<Sheet> {
    let file = guarded("Parquet", || SerializedFileReader::new(input))?;
    let schema = file.metadata().file_metadata().schema_descr();
    let mut leaves: Vec<usize> = (0..schema.num_columns()).collect();
    leaves.dedup_by_key(|leaf| schema.get_column_root_idx(*leaf));
    // Where pandas keeps the numbers that its rows had.
    leaves.retain(|&leaf| schema.get_column_root(leaf).name() != "__index_level_0__");
    let name = |&leaf: &usize| word::tidy(schema.get_column_root(leaf).name()).into();
    let header = leaves.iter().map(name).collect();
    let zones = guarded("Parquet", || zones(file.metadata().file_metadata()))?;
    let (file, readers) = (Box::new(file), Vec::new());
    let blocks =
        Box::new(Groups { file, leaves, zones, next_group: 0, readers, n_left: 0, n_read: 0 });
    Ok(Sheet { header, delimiter: None, notices: Vec::new(), blocks })
}

struct Groups {
    file: Box<dyn FileReader>,
    /// For each column of the table, the first of the file's columns that store it.
    leaves: Vec<usize>,
    zones: HashMap<String, TimeZone>,
    next_group: usize,
    readers: Vec<ColumnReader>,
    /// Rows left in the current group, and rows read from the whole file.
    n_left: usize,
    n_read: u64,
}

impl Groups {
    fn read(&mut self, columns: &[usize]) -> Result<Option<Typed>, ParquetError> {
        while self.n_left == 0 {
            if self.next_group == self.file.num_row_groups() {
                return Ok(None);
            }
            let group = self.file.get_row_group(self.next_group)?;
            let readers = columns.iter().map(|&at| group.get_column_reader(self.leaves[at]));
            self.readers = readers.collect::<Result<_, _>>()?;
            self.n_left = group.metadata().num_rows().try_into()?;
            self.next_group += 1;
        }
        let n_rows = self.n_left.min(((32 << 10) / columns.len().max(1)).max(16));
        let schema = self.file.metadata().file_metadata().schema_descr();
        let mut block = Typed::default();
        for (&at, reader) in columns.iter().zip(&mut self.readers) {
            let column = schema.column(self.leaves[at]);
            block
                .columns
                .insert(at, values(reader, &column, self.zones.get(column.name()), n_rows)?);
        }
        block.places.push(Place::Row(self.n_read + 1), n_rows);
        self.n_left -= n_rows;
        self.n_read += n_rows as u64;
        Ok(Some(block))
    }
}

impl Blocks for Groups {
    fn next(&mut self, columns: &[usize]) -> Result<Option<Job>> {
        let block = guarded("Parquet", || self.read(columns))?;
        Ok(block.map(|block| -> Job { Box::new(move || Ok(Box::new(block))) }))
    }
}

/// Whatever is not a number is spelled out, and then read as the text of any file is.
enum Values {
    Numbers(Column<'static>),
    Texts(Piece),
}

fn values(
    reader: &mut ColumnReader,
    column: &ColumnDescriptor,
    zone: Option<&TimeZone>,
    n_rows: usize,
) -> Result<Values, ParquetError> {
    let unsupported = || {
        let name = &column.path().parts()[0];
        let why = "holds neither numbers, text, truth values nor times; --ignore leaves it out";
        Err(ParquetError::General(format!("column `{name}` {why}")))
    };
    let is_decimal = column.converted_type() == ConvertedType::DECIMAL;
    let is_unsigned =
        [ConvertedType::UINT_32, ConvertedType::UINT_64].contains(&column.converted_type());
    let from_bytes = |bytes: &[u8]| {
        let sign = -i128::from(bytes.first().is_some_and(|&byte| byte >= 128));
        bytes.iter().fold(sign, |sum, &byte| sum << 8 | i128::from(byte))
    };
    let wholes = match reader {
        _ if column.max_rep_level() > 0 || column.path().parts().len() > 1 => return unsupported(),
        ColumnReader::DoubleColumnReader(reader) => {
            return Ok(Values::Numbers(cells(reader, n_rows, f64::NAN, |v| v)?.into()));
        }
        ColumnReader::FloatColumnReader(reader) => {
            return Ok(Values::Numbers(cells(reader, n_rows, f32::NAN, |v| v)?.into()));
        }
        ColumnReader::BoolColumnReader(reader) => {
            let codes = cells(reader, n_rows, 2, u32::from)?;
            return Ok(Values::Texts(Piece::new(["false", "true", ""], codes)));
        }
        ColumnReader::ByteArrayColumnReader(reader) if !is_decimal => {
            let cells = cells(reader, n_rows, None, Some)?;
            let cells = cells.iter().map(|cell| cell.as_ref().map_or(&[][..], |cell| cell.data()));
            return Ok(Values::Texts(Piece::collect(cells, str::trim)));
        }
        ColumnReader::Int96ColumnReader(reader) => {
            let spell = |value: Int96| time::spell(on_clock(value.to_micros() as f64 / 1e6, zone));
            return Ok(spelled(cells(reader, n_rows, String::new(), spell)?));
        }
        ColumnReader::Int32ColumnReader(reader) => cells(reader, n_rows, None, |value| {
            Some(if is_unsigned { value.cast_unsigned().into() } else { value.into() })
        })?,
        ColumnReader::Int64ColumnReader(reader) => cells(reader, n_rows, None, |value| {
            Some(if is_unsigned { value.cast_unsigned().into() } else { value.into() })
        })?,
        ColumnReader::ByteArrayColumnReader(reader) => {
            cells(reader, n_rows, None, |value| Some(from_bytes(value.data())))?
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader)
            if is_decimal && column.type_length() <= 16 =>
        {
            cells(reader, n_rows, None, |value| Some(from_bytes(value.data())))?
        }
        ColumnReader::FixedLenByteArrayColumnReader(_) => return unsupported(),
    };
    Ok(from_wholes(&wholes, column, zone))
}

/// Whole numbers as what they stand for: times, decimals, ids, or just themselves.
fn from_wholes(
    wholes: &[Option<i128>],
    column: &ColumnDescriptor,
    zone: Option<&TimeZone>,
) -> Values {
    let spell = |spell: &dyn Fn(i128) -> String| {
        spelled(wholes.iter().map(|whole| whole.map(spell).unwrap_or_default()).collect())
    };
    let ticks =
        |per_second: f64| spell(&|ticks| time::spell(on_clock(ticks as f64 / per_second, zone)));
    match (column.logical_type_ref(), column.converted_type()) {
        (Some(LogicalType::Timestamp(time) | LogicalType::Time(time)), _) => match time.unit {
            TimeUnit::MILLIS => ticks(1e3),
            TimeUnit::MICROS => ticks(1e6),
            TimeUnit::NANOS => ticks(1e9),
        },
        (_, ConvertedType::TIMESTAMP_MILLIS | ConvertedType::TIME_MILLIS) => ticks(1e3),
        (_, ConvertedType::TIMESTAMP_MICROS | ConvertedType::TIME_MICROS) => ticks(1e6),
        (_, ConvertedType::DATE) => spell(&|days| time::spell(days as f64 * 86400.0)),
        (_, ConvertedType::DECIMAL) if column.type_scale() > 0 => {
            let scaled = |whole| format!("{whole}e-{}", column.type_scale()).parse().ok();
            let values = wholes.iter().map(|whole| whole.and_then(scaled).unwrap_or(f64::NAN));
            Values::Numbers(values.collect::<Vec<f64>>().into())
        }
        _ if wholes.iter().flatten().any(|whole| whole.unsigned_abs() > 1 << 53) => {
            spell(&|whole| whole.to_string())
        }
        _ => {
            let values = wholes.iter().map(|whole| whole.map_or(f64::NAN, |w| w as i64 as f64));
            Values::Numbers(values.collect::<Vec<_>>().into())
        }
    }
}

fn spelled(levels: Vec<String>) -> Values {
    Values::Texts(Piece::new(&levels, (0..levels.len() as u32).collect()))
}

/// The next `n_rows` cells of a column, with `missing` for each null.
fn cells<T: DataType, V: Clone>(
    reader: &mut ColumnReaderImpl<T>,
    n_rows: usize,
    missing: V,
    convert: impl Fn(T::T) -> V,
) -> Result<Vec<V>, ParquetError> {
    let (mut defined, mut values) = (Vec::new(), Vec::new());
    if reader.read_records(n_rows, Some(&mut defined), None, &mut values)?.0 != n_rows {
        return Err(ParquetError::EOF("a column ends early".into()));
    }
    // A column that allows no null has no such flags.
    defined.resize(n_rows, 1);
    let mut values = values.into_iter().map(convert);
    let cell = |&flag: &i16| (flag > 0).then(|| values.next()).flatten().unwrap_or(missing.clone());
    Ok(defined.iter().map(cell).collect())
}

#[derive(Default)]
struct Typed {
    columns: HashMap<usize, Values>,
    places: Places,
}

impl Block for Typed {
    fn places(&self) -> &Places {
        &self.places
    }

    fn numbers(&self, column: usize, options: &ReadOptions, guessing: bool) -> Numbers {
        match &self.columns[&column] {
            Values::Numbers(column) => {
                let markers: Vec<f64> =
                    options.missing.iter().filter_map(|m| m.parse().ok()).collect();
                let values = (0..column.n_rows()).map(|row| column.number(row));
                let values =
                    values.map(|value| if markers.contains(&value) { f64::NAN } else { value });
                values.collect::<Vec<_>>().into()
            }
            Values::Texts(piece) => Numbers::parse(piece.cells(), options, guessing),
        }
    }

    fn texts(&self, column: usize) -> Piece {
        match &self.columns[&column] {
            Values::Texts(piece) => piece.clone(),
            Values::Numbers(column) => {
                let categories = column.to_categories();
                let cells = (0..column.n_rows()).map(|row| categories.level(row).unwrap_or(""));
                Piece::collect(cells.map(str::as_bytes), |text| text)
            }
        }
    }
}
