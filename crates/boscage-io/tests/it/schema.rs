//! Reading by a model's schema.

use boscage_io::{Place, Spelling};

use super::*;

fn predicted(training: &str, later: &str) -> Result<Vec<String>, String> {
    let batches = stream(later, request(&load(training))).map_err(|error| error.to_string())?;
    Ok(columns(&batches[0].table))
}

#[test]
fn columns_are_found_by_name_and_others_are_not_read() {
    let found = predicted("a,b\n1,x\n", "z,B,z,A\n1/2/2024,y,,7\n").unwrap();
    assert_eq!(found, ["numeric 7", "categorical y"]);
}

#[test]
fn all_absent_columns_are_named_at_once() {
    assert!(predicted("a,b,c\n1,2,3\n", "b,z\n1,2\n").unwrap_err().ends_with("`a`, `c`"));
    assert!(predicted("a,A\n1,2\n", "a,z\n1,2\n").unwrap_err().ends_with("`A`"));
}

#[test]
fn kinds_are_those_of_training() {
    let training = "code,n,flag,land\nA1,1,yes,US\n1,2,no,NA\n002,3,no,DE\nB,4,no,DE\n";
    let later = "code,n,flag,land\n1.0,007,1,NA\n2,,FALSE,N/A\nNA,TRUE,,XX\n";
    let expected =
        ["categorical 1|2|_", "numeric 7|_|1", "boolean true|false|_", "categorical NA|_|XX"];
    assert_eq!(predicted(training, later).unwrap(), expected);
    let message = predicted(training, "code,n,flag,land\nB,ten,no,US\n").unwrap_err();
    assert!(message.contains("`ten` (line 2, column `n`) is not a number"), "{message}");
    let message = predicted(training, "code,n,flag,land\nB,1,maybe,US\n").unwrap_err();
    assert!(message.contains("`maybe` (line 2, column `flag`) is not true or false"), "{message}");
}

#[test]
fn training_settles_only_what_a_file_leaves_open() {
    let training = "n;d\n0,5;13/1/1970\n";
    assert_eq!(
        predicted(training, "n;d\n1.234;2/1/1970\n").unwrap(),
        ["numeric 1234", "time 86400"]
    );
    let saved_otherwise = predicted(training, "n,d\n1.234,1/2/1970\n2,1/13/1970\n").unwrap();
    assert_eq!(saved_otherwise, ["numeric 1.234|2", "time 86400|1036800"]);
    assert!(predicted("n,k\n0.5,1\n", "n;k\n1,234;1\n").unwrap_err().contains("--decimal"));
}

#[test]
fn a_spelling_survives_bincode() {
    let (spelling, config) = (load("n;d\n0,5;13/1/1970\n").spelling, bincode::config::standard());
    let bytes = bincode::serde::encode_to_vec(spelling, config).unwrap();
    let (decoded, _): (Spelling, _) = bincode::serde::decode_from_slice(&bytes, config).unwrap();
    assert_eq!((decoded, decoded.day_first), (spelling, Some(true)));
}

#[test]
fn a_file_without_a_header_may_have_one_row() {
    let found = predicted("a,u\na,v\nb,u\n", "b,v\n").unwrap();
    assert_eq!(found, ["categorical b", "categorical v"]);
}

#[test]
fn a_table_without_rows_is_one_empty_batch() {
    assert_eq!(predicted("a,b\n1,x\n", "a,b\n").unwrap(), ["numeric ", "categorical "]);
}

#[test]
fn the_target_and_kept_columns_come_apart() {
    let (trained, keep) = (load("a,y\n1,1\n"), list(&["A", "note"]));
    let mut request = Request { keep: &keep, ..request(&trained) };
    request.target = request.features.pop();
    let batch = stream("a,note,y\n1.50,NA,3\n02,,4\n", request).unwrap().remove(0);
    assert_eq!(columns(&batch.table), ["numeric 1.5|2"]);
    assert_eq!(cells(&batch.target.unwrap()), ["3", "4"]);
    let kept = Table::from_columns(batch.kept).unwrap();
    assert_eq!(columns(&kept), ["categorical 1.50|02", "categorical NA|_"]);
}

/// More text than one batch holds.
fn long_file(last_date: &str) -> String {
    let row = |i| format!("{i},2/1/1970,{}\n", "x".repeat(1000));
    format!("i,d,filler\n{}20000,{last_date},x\n", (0..20_000).map(row).collect::<String>())
}

#[test]
fn a_long_file_comes_in_batches_in_order() {
    let batches = stream(long_file("13/1/1970"), request(&load("i,d\n1,13/1/1970\n"))).unwrap();
    assert!(batches.len() > 1);
    let rows = batches.iter().flat_map(|batch| cells(&batch.table.column(0)));
    assert!(rows.eq((0..=20_000).map(|i| i.to_string())));
    assert_eq!(batches[1].places.of(0), Place::Line(batches[0].table.n_rows() as u64 + 2));
    assert!(batches[0].notices[0].message.contains("day first, as in training"));
}

#[test]
fn a_late_row_that_disproves_the_hint_is_an_error() {
    let error = stream(long_file("1/13/1970"), request(&load("i,d\n1,13/1/1970\n"))).unwrap_err();
    assert!(error.to_string().contains("--month-first"));
}
