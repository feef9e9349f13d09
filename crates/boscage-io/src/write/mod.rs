//! Writing tables, batch by batch.

#[cfg(feature = "parquet")]
mod parquet;
pub(crate) mod types;
#[cfg(feature = "xlsx")]
mod xlsx;

use std::borrow::Cow;
use std::io::{self, Write};

use boscage_data::{Column, Table, spell_time};

use self::types::StoredType;
use crate::cell::word;

/// Writes a table in batches, which must all have the same columns. End with
/// [`finish`](Self::finish).
pub struct Writer<W: Write + Send>(Format<W>);

enum Format<W: Write + Send> {
    Csv {
        output: W,
        raw: bool,
        started: bool,
    },
    #[cfg(feature = "parquet")]
    Parquet(Box<parquet::ParquetWriter<W>>),
    #[cfg(feature = "xlsx")]
    Xlsx(Box<xlsx::XlsxWriter<W>>),
}

impl<W: Write + Send> Writer<W> {
    /// Writes CSV. Unless `raw`, text that a spreadsheet would run as a formula gets a leading `'`.
    pub fn csv(output: W, raw: bool) -> Self {
        Self(Format::Csv { output, raw, started: false })
    }

    /// Writes Parquet, compressed with Snappy. A missing value is a null.
    #[cfg(feature = "parquet")]
    pub fn parquet(output: W) -> Self {
        Self(Format::Parquet(Box::new(parquet::ParquetWriter::new(output))))
    }

    /// Writes a workbook, which is held in memory until it is finished.
    #[cfg(feature = "xlsx")]
    pub fn xlsx(output: W) -> Self {
        Self(Format::Xlsx(Box::new(xlsx::XlsxWriter::new(output))))
    }

    /// Whether the format declares the types of its columns.
    pub fn has_types(&self) -> bool {
        !matches!(self.0, Format::Csv { .. })
    }

    /// Whether it has all of Parquet's types, for a request that [keeps them](crate::Request::keep_types).
    pub fn has_parquet_types(&self) -> bool {
        match self.0 {
            #[cfg(feature = "parquet")]
            Format::Parquet(_) => true,
            _ => false,
        }
    }

    /// Gives columns of text, by name, the types that they had in their source. CSV has none.
    #[must_use]
    pub fn with_types(mut self, types: Vec<(String, StoredType)>) -> Self {
        match &mut self.0 {
            Format::Csv { .. } => drop(types),
            #[cfg(feature = "parquet")]
            Format::Parquet(writer) => writer.types = types,
            #[cfg(feature = "xlsx")]
            Format::Xlsx(writer) => writer.types = types,
        }
        self
    }

    /// Adds rows. The first batch, which may be empty, names the columns.
    pub fn write(&mut self, table: &Table) -> io::Result<()> {
        match &mut self.0 {
            Format::Csv { output, raw, started } => {
                write_csv(output, table, *raw, !std::mem::replace(started, true))
            }
            #[cfg(feature = "parquet")]
            Format::Parquet(writer) => writer.write(table),
            #[cfg(feature = "xlsx")]
            Format::Xlsx(writer) => writer.write(table),
        }
    }

    /// Completes the file, and gives the output back.
    pub fn finish(self) -> io::Result<W> {
        let flush = |mut output: W| output.flush().map(|()| output);
        match self.0 {
            Format::Csv { output, .. } => flush(output),
            #[cfg(feature = "parquet")]
            Format::Parquet(writer) => flush(writer.finish()?),
            #[cfg(feature = "xlsx")]
            Format::Xlsx(writer) => flush(writer.finish()?),
        }
    }
}

fn write_csv(output: &mut impl Write, table: &Table, raw: bool, header: bool) -> io::Result<()> {
    let columns: Vec<_> = (0..table.n_columns()).map(|at| table.column(at)).collect();
    let mut text = String::new();
    if header {
        let names: Vec<_> =
            (0..columns.len()).map(|at| escape(&table.name(at), raw).into_owned()).collect();
        text = names.join(",") + "\n";
    }
    let mut digits = zmij::Buffer::new();
    for row in 0..table.n_rows() {
        let start = text.len();
        for (at, column) in columns.iter().enumerate() {
            if at > 0 {
                text.push(',');
            }
            if let Column::Categorical(levels) = &**column {
                text += &escape(levels.level(row).unwrap_or_default(), raw);
                continue;
            }
            let value = column.number(row);
            match **column {
                _ if value.is_nan() => {}
                Column::F64(_) => text += without_point_zero(digits.format(value)),
                Column::F32(_) => text += without_point_zero(digits.format(value as f32)),
                Column::Boolean(_) => text += if value == 0.0 { "false" } else { "true" },
                _ => text += &spell_time(value),
            }
        }
        // Readers pass over an empty line.
        text += if text.len() == start { "\"\"\n" } else { "\n" };
        if text.len() > 64 << 10 {
            output.write_all(text.as_bytes())?;
            text.clear();
        }
    }
    output.write_all(text.as_bytes())
}

fn without_point_zero(number: &str) -> &str {
    number.strip_suffix(".0").unwrap_or(number)
}

/// A text as a cell. Any delimiter is quoted, since a spreadsheet may split on it.
fn escape(text: &str, raw: bool) -> Cow<'_, str> {
    let guard = if !raw && word::needs_guard(text) { "'" } else { "" };
    match text.bytes().any(|byte| matches!(byte, b',' | b';' | b'\t' | b'|' | b'"' | b'\n' | b'\r'))
    {
        true => format!("\"{guard}{}\"", text.replace('"', "\"\"")).into(),
        false if guard.is_empty() => text.into(),
        false => format!("{guard}{text}").into(),
    }
}
