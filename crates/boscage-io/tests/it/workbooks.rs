//! What only a workbook has: typed cells beside text, merged cells, formulas and covers.

use rust_xlsxwriter::{Format, Formula, Workbook, Worksheet};

use super::*;

fn book(fill: impl FnOnce(&mut Worksheet)) -> Vec<u8> {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write_row(0, 0, ["a", "b"]).unwrap();
    fill(sheet);
    book.save_to_buffer().unwrap()
}

#[test]
fn a_typed_number_stays_as_it_is() {
    let bytes = book(|sheet| {
        sheet.write(1, 0, 1.234).unwrap().write(2, 0, "2,5").unwrap().write(3, 0, "1.234").unwrap();
        sheet.write_column(1, 1, [1e16, 3e16, 2e16]).unwrap();
    });
    let table = load(bytes).table;
    assert_eq!(table.column(0).to_numbers(), [1.234, 2.5, 1234.0]);
    assert_eq!(table.column(1).to_numbers(), [1e16, 3e16, 2e16]);
}

#[test]
fn a_merged_cell_stands_in_every_row_that_it_covers() {
    let bytes = book(|sheet| {
        sheet.merge_range(1, 0, 2, 0, "north", &Format::new()).unwrap();
        sheet.write_column(1, 1, [1, 2, 3]).unwrap();
    });
    assert_eq!(columns(&load(bytes).table), ["categorical north|north|_", "numeric 1|2|3"]);
}

#[test]
fn a_formula_that_was_never_calculated_is_refused() {
    let with = |formula: Formula| {
        book(|sheet| _ = sheet.write(1, 0, 2).unwrap().write(1, 1, formula).unwrap())
    };
    let stale = with(Formula::new("=A2*2"));
    let message = try_load(stale.clone(), &ReadOptions::default()).unwrap_err().to_string();
    assert!(message.contains("formula in line 2, column `b`"), "{message}");
    assert!(try_load(stale, &ReadOptions { ignore: list(&["b"]), ..Default::default() }).is_ok());
    assert_eq!(columns(&load(with(Formula::new("=A2*2").set_result("4"))).table)[1], "numeric 4");
}

#[test]
fn a_cover_sheet_is_passed_over() {
    let mut book = Workbook::new();
    book.add_worksheet().write_column(0, 0, ["Sales report", "Prepared by Ann"]).unwrap();
    let sheet = book.add_worksheet().set_name("Data").unwrap();
    sheet.write_row(0, 0, ["a", "y"]).unwrap().write_row_matrix(1, 0, [[1, 2], [3, 4]]).unwrap();
    let bytes = book.save_to_buffer().unwrap();
    let read = |target: Option<&str>| {
        try_load(
            bytes.clone(),
            &ReadOptions { target: target.map(String::from), ..Default::default() },
        )
    };
    for loaded in [read(None).unwrap(), read(Some("y")).unwrap()] {
        assert_eq!(columns(&loaded.table)[0], "numeric 1|3");
        assert!(loaded.notices.iter().any(|notice| notice.message.contains("sheet `Data`")));
    }
    assert!(read(Some("z")).unwrap_err().to_string().contains("`Sheet1`, `Data`"));
}

#[test]
fn a_long_text_in_many_rows_is_held_once() {
    let long = "x".repeat(30_000);
    let bytes = book(|sheet| {
        (1..1000)
            .for_each(|row| _ = sheet.write(row, 0, &long).unwrap().write(row, 1, row).unwrap())
    });
    let table = load(bytes).table;
    assert_eq!(table.column(0).to_categories().as_given().0.joined(), long);
}
