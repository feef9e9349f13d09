//! Excel workbooks. A sheet is spelled out as CSV, so that titles, headers and cells typed as
//! text are all read as they are there.

use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use crate::csv::{self, Chunks};
use crate::error::{Result, guarded};
use crate::gather::Sheet;
use crate::write::escape;
use crate::{Decimal, Place, Problem, ReadOptions};

/// The most cells in a sheet, counting the empty ones in rows that have any.
const MAX_CELLS: usize = 1 << 28;
/// The most rows that Excel allows.
const MAX_LINES: usize = 1 << 20;

/// The cells of a row that are not empty, by column.
type Row = Vec<(usize, String)>;

pub(crate) fn open(bytes: Vec<u8>, options: &ReadOptions, named: &[&str]) -> Result<Sheet> {
    let mut book = guarded("xlsx", || Xlsx::new(Cursor::new(bytes)))?;
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let all: Vec<_> = sheets.clone().map(|sheet| sheet.name.clone()).collect();
    let listed = format!("the sheets are `{}`", all.join("`, `"));
    let candidates: Vec<_> = match &options.sheet {
        None => {
            sheets.filter(|s| s.visible == SheetVisible::Visible).map(|s| s.name.clone()).collect()
        }
        Some(sheet) => {
            let by_number = || sheet.parse::<usize>().ok()?.checked_sub(1);
            let at = boscage_data::Lookup::new(&all).find(sheet).or_else(by_number);
            let cause = format!("it has no sheet `{sheet}`; {listed}");
            vec![
                at.and_then(|at| all.get(at))
                    .ok_or(Problem::Format { format: "xlsx", cause })?
                    .clone(),
            ]
        }
    };
    for name in candidates {
        let rows = guarded("xlsx", || rows(&mut book, &name, options.decimal))?;
        if rows.is_empty() {
            continue;
        }
        let chunks = Chunks::new(Box::new(Cursor::new(to_csv(rows)?)));
        let options = ReadOptions { delimiter: Some(b','), ..options.clone() };
        let mut sheet = csv::open(chunks, &options, named)?;
        if options.sheet.is_none() && all.len() > 1 {
            sheet.notices.push(format!("reading sheet `{name}`; {listed}, and --sheet picks one"));
        }
        return Ok(sheet);
    }
    Err(Problem::Empty)
}

fn rows(
    book: &mut Xlsx<Cursor<Vec<u8>>>,
    sheet: &str,
    decimal: Option<Decimal>,
) -> Result<Vec<Row>, XlsxError> {
    let (mut cells, mut rows) = (book.worksheet_cells_reader(sheet)?, Vec::<Row>::new());
    while let Some(cell) = cells.next_cell()? {
        let (row, column) = cell.get_position();
        let (row, text) = (row as usize, spell(cell.get_value(), decimal));
        if row >= MAX_LINES {
            return Err(XlsxError::Unexpected("a row lies beyond the last that Excel allows"));
        }
        if !text.is_empty() {
            rows.resize_with(rows.len().max(row + 1), Vec::new);
            rows[row].push((column as usize, text));
        }
    }
    Ok(rows)
}

fn spell(value: &DataRef, decimal: Option<Decimal>) -> String {
    match value {
        DataRef::Empty | DataRef::Error(_) => String::new(),
        DataRef::Int(value) => value.to_string(),
        DataRef::Float(value) if decimal == Some(Decimal::Comma) => {
            value.to_string().replace('.', ",")
        }
        DataRef::Float(value) => value.to_string(),
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        DataRef::SharedString(text) => text.to_string(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::DateTime(time) if time.is_duration() => {
            spell(&DataRef::Float((time.as_f64() * 864e5).round() / 1e3), decimal)
        }
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let date = format!("{year}-{month:02}-{day:02}");
            let clock = format!("{hour:02}:{minute:02}:{second:02}.{milli:03}");
            match clock.trim_end_matches(".000") {
                clock if (0.0..1.0).contains(&time.as_f64()) => clock.into(),
                "00:00:00" => date,
                clock => format!("{date} {clock}"),
            }
        }
    }
}

/// One line for each row, so that messages name the rows as Excel does.
fn to_csv(rows: Vec<Row>) -> Result<Vec<u8>> {
    let width = rows.iter().flatten().map(|&(column, _)| column + 1).max().unwrap_or(0);
    if width.saturating_mul(rows.iter().filter(|row| !row.is_empty()).count()) > MAX_CELLS {
        let place = Place::Line(rows.len() as u64);
        return Err(Problem::Limit { place, what: "cells up to it", limit: MAX_CELLS });
    }
    // The byte order mark leaves no doubt about the encoding.
    let mut text = String::from('\u{feff}');
    for mut row in rows {
        row.sort_by_key(|&(column, _)| column);
        let mut at = 0;
        for (column, cell) in &row {
            text += &",".repeat(column - at);
            text += &escape(cell, true);
            at = *column;
        }
        text += &",".repeat(if row.is_empty() { 0 } else { width - 1 - at });
        text.push('\n');
    }
    Ok(text.into_bytes())
}
