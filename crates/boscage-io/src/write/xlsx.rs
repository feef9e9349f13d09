//! Writing a workbook of one sheet.

use std::io::{self, Write};

use boscage_data::{Column, Table, spell_time};
use rust_xlsxwriter::{Format, Workbook, Worksheet, XlsxError};

use super::types::{Stored, StoredType};

/// The rows of a sheet, less the header.
const MOST_ROWS: usize = (1 << 20) - 1;
const DAY: f64 = 86_400.0;

/// Holds the sheet until it is complete. Text is always written as text, so none is run as a formula.
pub(super) struct XlsxWriter<W> {
    output: W,
    sheet: Worksheet,
    n_rows: usize,
    pub(super) types: Vec<(String, StoredType)>,
}

impl<W: Write> XlsxWriter<W> {
    pub(super) fn new(output: W) -> Self {
        Self { output, sheet: Worksheet::new(), n_rows: 0, types: Vec::new() }
    }

    pub(super) fn write(&mut self, table: &Table) -> io::Result<()> {
        if self.n_rows + table.n_rows() > MOST_ROWS {
            return Err(io::Error::other("a sheet holds 1,048,575 rows; write CSV or Parquet"));
        }
        for at in 0..table.n_columns() {
            let name = table.name(at);
            self.write_column(at.try_into().unwrap_or(u16::MAX), &name, &table.column(at))
                .map_err(|error| io::Error::other(format!("column `{name}`: {error}")))?;
        }
        self.n_rows += table.n_rows();
        Ok(())
    }

    fn write_column(&mut self, at: u16, name: &str, column: &Column) -> Result<(), XlsxError> {
        self.sheet.write_string_with_format(0, at, name, &Format::new().set_bold())?;
        self.sheet.set_column_width(at, name.chars().count().clamp(12, 40) as u32 + 2)?;
        let kind = self.types.iter().find(|it| it.0 == name).map(|it| it.1.0.clone());
        for (row, place) in (0..column.n_rows()).zip(self.n_rows as u32 + 1..) {
            let written = match column {
                Column::Categorical(levels) => match levels.level(row) {
                    Some(text) => self.write_text(place, at, text, kind.as_ref()),
                    None => continue,
                },
                _ if column.number(row).is_nan() => continue,
                Column::Boolean(_) => {
                    self.sheet.write(place, at, column.number(row) != 0.0).map(drop)
                }
                Column::Time(times) => self.write_time(place, at, times[row]),
                _ => self.sheet.write(place, at, column.number(row)).map(drop),
            };
            written.map_err(|error| XlsxError::CustomError(format!("row {place}: {error}")))?;
        }
        Ok(())
    }

    /// A cell that is passed on as text, in the type that its column had.
    fn write_text(
        &mut self,
        row: u32,
        at: u16,
        text: &str,
        kind: Option<&Stored>,
    ) -> Result<(), XlsxError> {
        match kind.unwrap_or(&Stored::Text) {
            Stored::Whole | Stored::Double if let Ok(number) = text.parse::<f64>() => {
                self.sheet.write(row, at, number).map(drop)
            }
            Stored::Boolean => {
                self.sheet.write(row, at, text.eq_ignore_ascii_case("true")).map(drop)
            }
            Stored::Date if let Some((seconds, _)) = crate::cell::time::iso(text.as_bytes()) => {
                self.write_time(row, at, seconds)
            }
            _ => self.sheet.write_string(row, at, text).map(drop),
        }
    }

    fn write_time(&mut self, row: u32, at: u16, seconds: f64) -> Result<(), XlsxError> {
        // A sheet counts days from 1899-12-30, and is right from March 1900 to the year 9999.
        let days = seconds / DAY + 25_569.0;
        if !(61.0..2_958_466.0).contains(&days) {
            return self.sheet.write_string(row, at, spell_time(seconds)).map(drop);
        }
        let pattern = if seconds % DAY == 0.0 { "yyyy-mm-dd" } else { "yyyy-mm-dd hh:mm:ss" };
        self.sheet.set_column_width(at, 20)?;
        self.sheet
            .write_with_format(row, at, days, &Format::new().set_num_format(pattern))
            .map(drop)
    }

    pub(super) fn finish(mut self) -> io::Result<W> {
        self.sheet.set_freeze_panes(1, 0).map_err(io::Error::other)?;
        let mut workbook = Workbook::new();
        workbook.push_worksheet(self.sheet);
        self.output.write_all(&workbook.save_to_buffer().map_err(io::Error::other)?)?;
        Ok(self.output)
    }
}
