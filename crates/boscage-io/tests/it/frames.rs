//! Text in frames, and frames that come in parts.

use boscage_data::{Categories, ColumnKind, Schema};
use boscage_io::{Frame, FrameReader, KindSummary, Values};

use super::*;

fn frame(cells: &[String]) -> Frame<'static> {
    let cells = Categories::from_keys(cells.iter().map(Some), |text| text.to_string());
    Frame::new(Some(list(&["c"])), vec![Values::text(cells)])
}

fn column(n_rows: usize, cell: impl Fn(usize) -> String) -> Vec<String> {
    (0..n_rows).map(cell).collect()
}

/// Columns of text, with the kind that they have and a part of their notice.
fn cases() -> Vec<(Vec<String>, ColumnKind, Option<&'static str>)> {
    use ColumnKind::{Boolean, Categorical, Numeric, Time};
    let numbers_but =
        |word: &str| column(300, |i| if i == 299 { word.into() } else { format!("{i}.5") });
    vec![
        (numbers_but("?"), Numeric, Some("as numbers in `c`")),
        (numbers_but("ten"), Categorical, Some("`ten` in column `c` is not a number")),
        (column(300, |i| format!("{}/2/2024", 1 + i / 23)), Time, Some("as dates")),
        (column(300, |i| format!("{}/2/2024", 1 + i % 12)), Categorical, Some("in doubt")),
        (
            column(300, |i| if i < 290 { "no" } else { "yes" }.into()),
            Boolean,
            Some("true and false"),
        ),
        (column(300, |i| format!("{i} mm")), Numeric, Some("as numbers")),
        (column(300, |i| format!("{} mai 2024", 1 + i % 30)), Categorical, Some("`1 mai 2024`")),
        (column(300, |i| format!("Rs. {}.50", i % 50)), Categorical, Some("`Rs. 0.50`")),
        (column(300, |i| format!("E{}.9", i % 50)), Categorical, None),
        (column(300, |i| format!("Room {}", i % 50)), Categorical, None),
        (column(300, |i| format!("{:03}", 299 - i)), Categorical, None),
        (column(300, |i| ["US", "DE", "NA"][i / 100].into()), Categorical, None),
    ]
}

#[test]
fn text_is_parsed_only_if_every_cell_parses() {
    for (cells, kind, notice) in cases() {
        let (table, notices) = frame(&cells).guess(&[]).unwrap();
        assert_eq!(
            (table.column(0).kind(), notices.len()),
            (kind, notice.iter().len()),
            "{notices:?}"
        );
        assert!(notice.is_none_or(|part| notices[0].message.contains(part)), "{notices:?}");
        assert!(notices.iter().all(|notice| !notice.message.contains("--")), "{notices:?}");
        assert_eq!(frame(&cells).guess(&[0]).unwrap().0.column(0).kind(), ColumnKind::Categorical);
    }
}

#[test]
fn parts_are_read_as_their_whole_is() {
    for (cells, ..) in cases() {
        let whole = frame(&cells).guess(&[]).unwrap().0;
        let mut summary = KindSummary::of(frame(&[]), &[]).unwrap();
        for part in cells.chunks(40).rev() {
            summary.merge(KindSummary::of(frame(part), &[]).unwrap()).unwrap();
        }
        let reader = FrameReader::new(&summary.schema().unwrap().0);
        let parts =
            Vec::from_iter(cells.chunks(40).map(|part| reader.read(frame(part)).unwrap().0));
        let stacked = Table::stack(&parts).unwrap();
        assert_eq!(columns(&stacked), columns(&whole));
        assert_eq!(Schema::of(&stacked), Schema::of(&whole));
    }
}

#[test]
fn a_wrong_cell_is_named_by_its_row_and_without_options() {
    let schema = Schema::of(&load("c\n1\n2\n").table);
    let error = FrameReader::new(&schema).read(frame(&list(&["1", "ten"]))).unwrap_err();
    assert_eq!(
        error.to_string(),
        "`ten` (row 1, column `c`) is not a number, as the column was in training"
    );
}
