//! Excel workbooks, whose cells each have a type of their own.

use std::io::{Cursor, Read};

use boscage_data::{Lookup, Notice, Topic};
use calamine::{DataRef, Dimensions, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use foldhash::HashMap;
use jiff::civil::DateTime;

use super::header::{Header, Line, SAMPLE};
use super::sheet::{Blocks, Held, Job, Sheet, check_room};
use crate::cell::epoch;
use crate::error::{Problem, Result, guarded};
use crate::options::ReadOptions;
use crate::places::Place;
use crate::raw::value::{self, Value};

/// The most cells in a sheet, counting the empty ones in rows that have any.
const MAX_CELLS: usize = 1 << 28;
/// The most rows and columns that Excel allows.
const MAX_LINES: usize = 1 << 20;
const MAX_COLUMNS: usize = 1 << 14;

/// The part that every workbook has.
pub(crate) const WORKBOOK: &str = "xl/workbook.xml";

type Book<'b> = Xlsx<Cursor<&'b [u8]>>;

pub(crate) fn open(bytes: &[u8], options: &ReadOptions, named: &[&str]) -> Result<Sheet> {
    let mut book = guarded("xlsx", || Xlsx::new(Cursor::new(bytes)))?;
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let all: Vec<_> = sheets.clone().map(|sheet| sheet.name.clone()).collect();
    let listed = format!("the sheets are `{}`", all.join("`, `"));
    let refusal = |cause| Problem::Format { format: "xlsx", cause };
    let candidates: Vec<_> = match &options.sheet {
        None => {
            sheets.filter(|s| s.visible == SheetVisible::Visible).map(|s| s.name.clone()).collect()
        }
        Some(sheet) => {
            let by_number = || sheet.parse::<usize>().ok()?.checked_sub(1);
            let found = Lookup::new(&all).find(sheet).or_else(by_number).and_then(|at| all.get(at));
            vec![
                found
                    .ok_or_else(|| refusal(format!("it has no sheet `{sheet}`; {listed}")))?
                    .clone(),
            ]
        }
    };
    // The first sheet with the most of the columns named. A cover is a few words, and comes last.
    let (mut best, is_calculated) = (None::<((usize, bool), String, Sheet)>, is_calculated(bytes));
    for name in candidates {
        let Some((sheet, is_cover)) = read(&mut book, &name, is_calculated, options, named)? else {
            continue;
        };
        let names = sheet.names();
        let lookup = Lookup::new(&names);
        let rank = (named.iter().filter_map(|name| lookup.find(name)).count(), !is_cover);
        if best.as_ref().is_none_or(|(other, ..)| rank > *other) {
            best = Some((rank, name, sheet));
        }
        if rank == (named.len(), true) {
            break;
        }
    }
    let ((n_found, _), name, mut sheet) = best.ok_or(Problem::Empty)?;
    if options.sheet.is_none() && all.len() > 1 {
        if let (0, Some(column)) = (n_found, named.first()) {
            return Err(refusal(format!("no visible sheet has a column `{column}`; {listed}")));
        }
        let message = format!("reading sheet `{name}`; {listed}, and --sheet picks one");
        sheet.notices.push(Topic::Layout.notice(message));
    }
    Ok(sheet)
}

/// False if a program that cannot calculate wrote the workbook. It may store 0 for each formula.
fn is_calculated(bytes: &[u8]) -> bool {
    let mut text = String::new();
    if let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) {
        _ = archive.by_name(WORKBOOK).map(|part| part.take(1 << 20).read_to_string(&mut text));
    }
    !text.contains(r#"fullCalcOnLoad="1""#)
}

/// The cells of a row that are not empty, by rising column.
type Row<'b> = Vec<(usize, DataRef<'b>)>;

/// The formulas of one column.
#[derive(Default)]
struct Formulas {
    first_line: u64,
    /// The first line with a formula that has no value at all.
    without_value: Option<u64>,
    any_but_zero: bool,
}

/// A sheet's table, and whether it looks like a cover; `None` if it is empty.
fn read(
    book: &mut Book<'_>,
    name: &str,
    is_calculated: bool,
    options: &ReadOptions,
    named: &[&str],
) -> Result<Option<(Sheet, bool)>> {
    let merges = guarded("xlsx", || book.merge_cells_by_sheet_name(name))?;
    let (rows, formulas) = guarded("xlsx", || cells(book, name))?;
    let grid = Grid { rows, merges };
    let Some((header, notices)) = grid.header(options, named) else { return Ok(None) };
    let is_word = |(_, cell): &(usize, DataRef)| matches!(value_of(cell), Value::Text(_));
    let is_cover =
        grid.rows.len() < 30 && grid.rows.iter().flatten().filter(|it| !is_word(it)).count() < 3;
    let stale = formulas.into_iter().filter_map(|(column, it)| {
        let are_zeros = !is_calculated && !it.any_but_zero;
        Some((column, it.without_value.or(are_zeros.then_some(it.first_line))?))
    });
    let blocks =
        Table { held: Some(grid.columns(&header)?), stale: stale.collect(), names: header.names() };
    let sheet =
        Sheet { header: header.names(), delimiter: Some(b','), notices, blocks: Box::new(blocks) };
    Ok(Some((sheet, is_cover)))
}

fn cells<'b>(
    book: &'b mut Book<'_>,
    sheet: &str,
) -> Result<(Vec<Row<'b>>, HashMap<usize, Formulas>), XlsxError> {
    let (mut cells, mut rows) = (book.worksheet_cells_reader(sheet)?, Vec::<Row>::new());
    let mut formulas = HashMap::<usize, Formulas>::default();
    while let Some(cell) = cells.next_cell_with_formula_metadata()? {
        let (row, column) = (cell.pos.0 as usize, cell.pos.1 as usize);
        if row >= MAX_LINES || column >= MAX_COLUMNS {
            return Err(XlsxError::Unexpected("a cell lies beyond the last that Excel allows"));
        }
        if cell.formula.is_some() {
            let line = row as u64 + 1;
            let found =
                formulas.entry(column).or_insert(Formulas { first_line: line, ..<_>::default() });
            found.without_value =
                found.without_value.or((cell.value == DataRef::Empty).then_some(line));
            found.any_but_zero |= cell.value != DataRef::Float(0.0);
        }
        if value_of(&cell.value) != Value::Missing {
            rows.resize_with(rows.len().max(row + 1), Vec::new);
            rows[row].push((column, cell.value));
        }
    }
    rows.iter_mut().for_each(|row| row.sort_by_key(|&(column, _)| column));
    Ok((rows, formulas))
}

fn value_of<'c>(cell: &'c DataRef<'_>) -> Value<'c> {
    let text = |text: &'c str| match text.trim() {
        "" => Value::Missing,
        text => Value::Text(text),
    };
    match cell {
        DataRef::Empty | DataRef::Error(_) => Value::Missing,
        DataRef::Int(whole) => Value::Whole((*whole).into()),
        DataRef::Float(number) => Value::Number(*number),
        DataRef::Bool(truth) => Value::Boolean(*truth),
        DataRef::SharedString(it) => text(it),
        DataRef::String(it) | DataRef::DateTimeIso(it) | DataRef::DurationIso(it) => text(it),
        DataRef::DateTime(days) => {
            let seconds = (days.as_f64() * 864e5).round() / 1e3;
            if days.is_duration() {
                return Value::Duration(seconds);
            } else if (0.0..1.0).contains(&days.as_f64()) {
                return Value::TimeOfDay(seconds);
            }
            let (year, month, day, hour, minute, second, milli) = days.to_ymd_hms_milli();
            let [month, day, hour, minute, second] =
                [month, day, hour, minute, second].map(|it| it as i8);
            let nanos = i32::from(milli) * 1_000_000;
            match DateTime::new(year as i16, month, day, hour, minute, second, nanos) {
                Ok(it) => Value::Time(epoch::seconds(it.date(), it.time())),
                Err(_) => Value::Number(days.as_f64()),
            }
        }
    }
}

struct Grid<'b> {
    rows: Vec<Row<'b>>,
    merges: Vec<Dimensions>,
}

impl Grid<'_> {
    fn get(&self, row: usize, column: usize) -> Value<'_> {
        let cells = self.rows.get(row).map_or(&[][..], Vec::as_slice);
        let found = cells.binary_search_by_key(&column, |&(at, _)| at);
        found.map_or(Value::Missing, |at| value_of(&cells[at].1))
    }

    fn header(&self, options: &ReadOptions, named: &[&str]) -> Option<(Header, Vec<Notice>)> {
        /// No name is longer, and one long text may stand in every cell.
        const MOST_BYTES: usize = 512;
        let width = self.rows.iter().filter_map(|row| row.last()).map(|&(at, _)| at + 1).max()?;
        let spell = |value: Value| match value {
            Value::Text(text) => text[..text.floor_char_boundary(MOST_BYTES)].into(),
            other => other.spell(),
        };
        let line = |row: usize| {
            let mut cells = Vec::from_iter((0..width).map(|column| spell(self.get(row, column))));
            // A name may be merged down over both rows of a header.
            let below = |it: &&Dimensions| (it.start.0 + 1..=it.end.0).contains(&(row as u32));
            for Dimensions { start: (top, left), .. } in self.merges.iter().filter(below) {
                if let Some(cell) = cells.get_mut(*left as usize) {
                    *cell = spell(self.get(*top as usize, *left as usize));
                }
            }
            Line { number: row as u64 + 1, cells }
        };
        let filled = (0..self.rows.len()).filter(|&row| !self.rows[row].is_empty());
        Header::find(&Vec::from_iter(filled.take(SAMPLE).map(line)), options.header, named)
    }

    /// The columns below the header, in which a merged cell's value stands in each that it covers.
    fn columns(&self, header: &Header) -> Result<Held> {
        let first = header.number as usize - usize::from(header.names.is_none());
        let merges = Vec::from_iter(self.merges.iter().filter(|it| it.start.0 as usize >= first));
        let mut held = Held::default();
        let rows = self.data_rows(first, header, &merges, &mut held)?;
        let covered = |it: &Dimensions| {
            let [top, end] = [it.start.0 as usize, it.end.0 as usize + 1]
                .map(|at| rows.partition_point(|&row| row < at));
            (top..end.max(top), it.start.1 as usize..header.width.min(it.end.1 as usize + 1))
        };
        let n_merged: usize =
            merges.iter().map(|it| covered(it)).map(|(a, b)| a.len() * b.len()).sum();
        let n_cells = header.width * rows.len();
        if n_cells.max(n_merged) > MAX_CELLS {
            let place = Place::Line(self.rows.len() as u64);
            return Err(Problem::Limit { place, what: "cells up to it", limit: MAX_CELLS });
        }
        check_room(16 * n_cells, rows.len())?;
        for column in 0..header.width {
            let mut cells = Vec::from_iter(rows.iter().map(|&row| self.get(row, column)));
            for merge in
                merges.iter().filter(|it| (it.start.1..=it.end.1).contains(&(column as u32)))
            {
                cells[covered(merge).0]
                    .fill(self.get(merge.start.0 as usize, merge.start.1 as usize));
            }
            held.columns.push(value::column(&cells));
        }
        Ok(held)
    }

    /// The rows that hold data. Their places go to `held`, with the first of each other kind.
    fn data_rows(
        &self,
        first: usize,
        header: &Header,
        merges: &[&Dimensions],
        held: &mut Held,
    ) -> Result<Vec<usize>> {
        let spans_all = |it: &&&Dimensions| {
            it.start.0 == it.end.0
                && it.end.1.saturating_sub(it.start.1) as usize + 1 >= header.width.max(3)
        };
        let banners = foldhash::HashSet::from_iter(
            merges.iter().filter(spans_all).map(|it| it.start.0 as usize),
        );
        let text = |row, column| match self.get(row, column) {
            Value::Text(text) => text.as_bytes(),
            _ => &[],
        };
        let mut rows = Vec::new();
        for row in (first..self.rows.len()).filter(|&row| !self.rows[row].is_empty()) {
            let line = row as u64 + 1;
            if header.is_repeated((0..header.width).map(|column| text(row, column))) {
                held.passed_over.push((line, "repeats the header"));
            } else if banners.contains(&row) && !text(row, self.rows[row][0].0).is_empty() {
                held.passed_over.push((line, "is one merged cell"));
            } else if self.rows[row].last().is_some_and(|&(column, _)| column >= header.width) {
                let cause =
                    format!("line {line} has a cell beyond the last column that has a name");
                return Err(Problem::Format { format: "xlsx", cause });
            } else {
                // In a table of one column, an empty row may have been a missing value.
                let gap = rows.last().filter(|&&last| header.width == 1 && row > last + 1);
                held.passed_over.extend(gap.map(|&last| (last as u64 + 2, "is empty")));
                held.places.push(Place::Line(line), 1);
                rows.push(row);
            }
        }
        Ok(rows)
    }
}

struct Table {
    held: Option<Held>,
    /// For each column that has one, the first line with a formula that was never calculated.
    stale: HashMap<usize, u64>,
    names: Vec<String>,
}

impl Blocks for Table {
    fn next(&mut self, columns: &[usize]) -> Result<Option<Job>> {
        match columns.iter().find_map(|at| self.stale.get_key_value(at)) {
            Some((&at, &line)) => Err(Problem::Formula { line, column: self.names[at].clone() }),
            None => self.held.next(columns),
        }
    }
}
