//! A file that cannot be read gets a message with the place, the cause and the way out.

use boscage_io::{MAX_CELL_BYTES, MAX_COLUMNS};

use super::*;

#[track_caller]
fn assert_says(bytes: impl Into<Vec<u8>>, parts: &[&str]) {
    let message = try_load(bytes, &ReadOptions::default()).unwrap_err().to_string();
    assert!(message.starts_with("t.csv: "), "{message}");
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn a_missing_file_is_named() {
    let error = read(&Source::path("no/such.csv"), &ReadOptions::default()).unwrap_err();
    assert!(error.to_string().starts_with("no/such.csv: "));
}

#[test]
fn a_table_of_the_wrong_shape_is_refused() {
    assert_says("", &["no table"]);
    assert_says(" \n\r\n", &["no table"]);
    assert_says("a,b\n", &["no rows"]);
    assert_says(
        "a,b,c\r\n1,2,3\r\n\r\n4,5\r\n6,7,8\r\n",
        &["line 4", "`4`", "has 2", "expected 3"],
    );
    assert_says("a,b\n1,2\n3,4,5\n6,7\n", &["line 3", "has 3", "--delimiter"]);
    assert_says("a,b\n1,2\n3,4\n5", &["line 4", "has 1"]);
    assert_says("a,b\n1,2\n3,\"4\n5,6\n", &["line 3", "quote"]);
    assert_says("a,b\n\"5 inch,1\nx,2\n6\" nail,3\ny,4\n", &["line 2", "quote"]);
    assert_says("a,b\nx,1\n\"Ann,2\n\"Bo\",3\n", &["line 3", "quote"]);
    assert_says("a,b,a\n1,2,3\n", &["`a`", "rename"]);
    assert_says("town,n\nRome,1\nOslo,2\nTotal,3\n", &["line 4", "totals"]);
    assert_says(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", &["not CSV"]);
}

#[test]
fn a_stray_word_is_named() {
    let numbers: String = (0..40).map(|i| format!("a,{i}\n")).collect();
    assert_says(
        format!("k,n\n{numbers}a,ten\n"),
        &["`ten` (line 42, column `n`)", "--categorical"],
    );
    assert_says(format!("k,n\n{numbers}{}", "a,unknown\n".repeat(9)), &["`unknown`", "--missing"]);
    let dates: String = (1..29).map(|day| format!("a,2024-02-{day}\n")).collect();
    assert_says(format!("k,d\n{dates}a,2024-02-30\n"), &["`2024-02-30` (line 30", "a date"]);
}

#[test]
fn what_is_ambiguous_is_not_guessed() {
    assert_says("a;b\n1;12\n2;1.230\n", &["`1.230` (line 3, column `b`)", "--decimal"]);
    assert_says("0,5;0,25;1,5\n".repeat(30), &["line 1", "--delimiter"]);
    assert_says("a\tb\n1\t1,234\n", &["`1,234` (line 2", "--decimal"]);
    assert_says("a,d\n1,01/01/2024\n2,01/02/2024\n", &["`01/02/2024` (line 3", "--day-first"]);
    assert_says("d,a\n13/1/2024,1\n1/13/2024,1\n1/2/2024,1\n", &["line 2", "line 3", "one way"]);
}

#[test]
fn an_unknown_column_is_named_beside_the_known() {
    let options = ReadOptions { ignore: list(&["c"]), ..Default::default() };
    let message = try_load("a,b\n1,2\n", &options).unwrap_err().to_string();
    assert_eq!(message, "t.csv: there is no column `c`; the columns are `a`, `b`");
}

#[test]
fn input_past_a_limit_is_refused() {
    let options = ReadOptions { delimiter: Some(b','), ..Default::default() };
    let message = |text: String| try_load(text, &options).unwrap_err().to_string();
    let wide = message("1,".repeat(MAX_COLUMNS) + "1\n");
    assert!(wide.contains("line 1 has more than 1048576 columns"), "{wide}");
    let long = message(format!("a,b\n1,{}\n", "x".repeat(MAX_CELL_BYTES + 1)));
    assert!(long.contains("line 2 has more than 16777216 bytes in a cell"), "{long}");
    let quoted = message(format!("a,b\n1,\"{}\"\n", "x".repeat(3 * MAX_CELL_BYTES)));
    assert!(quoted.contains("line 2 has more than 16777216 bytes"), "{quoted}");
    assert_says("1 3:1\n0 99999999999:1\n", &["line 2 has more than 4194304 columns"]);
}
