//! What `predict` writes, and that `evaluate` agrees with it.

use std::io::Read;

use boscage::{Examples, Learner, Table, Targets};

use crate::desk::{Desk, TITANIC, assert_near, column, rows, table};

#[test]
fn labels_and_kept_cells_are_spelled_as_in_the_files() {
    let desk = Desk::with(&[("data.csv", "x,y\n1,TRUE\n2,FALSE\n")]);
    desk.ok("train data.csv --target y --learner tree --output model");
    let new = "id,x,note\n007,1.50,\"a, \"\"b\"\"\nc\"\n12345678901234567890,1e1,NA\n,2,\n";
    let out = desk.ok_with_input("predict model - --keep id,x,note", new).out;
    assert_eq!(column(&out, "prediction"), ["TRUE", "FALSE", "FALSE"]);
    assert_eq!(rows(&out).iter().map(|row| &row[..3]).collect::<Vec<_>>(), rows(new));
}

#[test]
fn text_stays_text_in_a_spreadsheet_unless_raw() {
    let desk = Desk::with(&[("data.csv", "x,note,y\n1,@cmd,=1+1\n2,-5,-\n")]);
    desk.ok("train data.csv --target y --learner tree --output model");
    let out = desk.ok("predict model data.csv --keep note").out;
    assert_eq!(out, "note,prediction\n'@cmd,'=1+1\n-5,-\n");
    let raw = desk.ok("predict model data.csv --keep note --raw").out;
    assert_eq!(raw, "note,prediction\n@cmd,=1+1\n-5,-\n");
    let score = "score --actual data.csv --actual-column y --predicted - --json";
    assert!(desk.ok_with_input(score, &out).out.contains("\"accuracy\": 1.0"));
}

#[test]
fn a_header_without_rows_gives_a_header() {
    let header = TITANIC.lines().next().unwrap();
    let printed = Desk::with_model().ok_with_input("predict model - --keep Name --proba", header);
    assert_eq!(printed.out, "Name,prediction,probability_0,probability_1\n");
}

#[test]
fn a_kept_column_cannot_hide_the_prediction() {
    let desk = Desk::with(&[("data.csv", "prediction,y\n1,a\n2,b\n")]);
    desk.ok("train data.csv --target y --output model");
    desk.refuses("predict model data.csv --keep prediction", 2, &["--keep", "`prediction`"]);
}

#[test]
fn each_output_of_a_model_gets_its_columns() {
    let desk = Desk::with(&[]);
    let outputs = [("size", vec!["big", "small"]), ("hue", vec!["red", "blue"])];
    let targets = outputs.map(|(name, labels)| Targets::new(name, &labels.into(), None).unwrap());
    let features = Table::from_columns([("x", vec![1.0, 2.0].into())]).unwrap();
    let model = Learner::tree().fit(&Examples::new(features, targets).unwrap()).unwrap();
    model.save(desk.path("model")).unwrap();
    assert_eq!(
        desk.ok_with_input("predict model - --proba", "x\n1\n").out,
        "prediction_size,probability_size_big,probability_size_small,\
         prediction_hue,probability_hue_blue,probability_hue_red\nbig,1,0,red,0,1\n"
    );
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_output_holds_the_same_predictions() {
    let desk = Desk::with_model();
    desk.ok("predict model titanic.csv --keep Name --output out.parquet");
    assert!(desk.read("out.parquet").starts_with(b"PAR1"));
    desk.ok("predict model titanic.csv --keep Name --output out.csv");
    let json = desk.json("score --actual out.csv --predicted out.parquet --on Name --metrics mae");
    assert_eq!((&json["metrics"]["mae"], &json["n_scored"]), (&0.0.into(), &891.into()));
}

/// A table of many batches: a class that training never saw comes late, and weights start at zero.
fn long_table(n_rows: usize) -> String {
    let padding = "-".repeat(100);
    table("id,padding,x,w,y", n_rows, |row| {
        let x = ["p", "q", "new"][row % 3];
        let y = if row > n_rows - 9 { "late" } else { ["a", "b", "", "a", "a"][row % 5] };
        format!("{row},{padding},{x},{},{y}", if row < n_rows * 3 / 4 { 0 } else { row % 4 })
    })
}

fn with_long_table() -> (Desk, String) {
    let long = long_table(300_000);
    let desk = Desk::with(&[("data.csv", "x,y\np,a\np,a\nq,b\n"), ("long.csv", &long)]);
    desk.ok("train data.csv --target y --learner tree --output model");
    (desk, long)
}

#[test]
fn batches_keep_their_order_and_add_up() {
    let (desk, long) = with_long_table();
    let printed = desk.ok("predict model long.csv --keep id");
    assert!(column(&printed.out, "id") == column(&long, "id"));
    assert!(printed.err.contains("100,000 rows"), "{}", printed.err);

    let (mut right, mut total) = (0.0, 0.0);
    for (row, predicted) in rows(&long)[1..].iter().zip(column(&printed.out, "prediction")) {
        let weight: f64 = if row[4].is_empty() { 0.0 } else { row[3].parse().unwrap() };
        total += weight;
        right += if row[4] == predicted { weight } else { 0.0 };
    }
    let json = desk.json("evaluate model long.csv --weight w");
    assert_near(&json["metrics"]["accuracy"], right / total);
    assert!(json["confusion"].as_array().unwrap().iter().any(|cell| cell["actual"] == "late"));
}

#[test]
fn a_batch_of_many_classes_is_cut_without_losing_a_row() {
    let data = table("id,x,y", 10_000, |row| format!("r{row},{0},k{0}", row % 1000));
    let desk = Desk::with(&[("data.csv", &data)]);
    desk.ok("train data.csv --target y --ignore id --learner extra-trees --trees 1 --output model");
    let out = desk.ok("predict model data.csv --keep id").out;
    assert!(column(&out, "id") == column(&data, "id"));
    assert!(column(&out, "prediction") == column(&data, "y"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (desk, _) = with_long_table();
    let mut child = desk.command("predict model long.csv --keep padding").spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn evaluate_matches_classes_by_value() {
    let desk = Desk::with(&[
        ("data.csv", "x,y\n1,1\n2,2\n"),
        ("test.csv", "Y,extra,X\n1.0,?,1\n2.0,?,2\n2.0,?,1\n,?,1\n"),
    ]);
    desk.ok("train data.csv --target y --learner tree --output model");
    let json = desk.json("evaluate model test.csv --metrics accuracy,recall --positive 2");
    assert_near(&json["metrics"]["accuracy"], 2.0 / 3.0);
    assert_near(&json["metrics"]["recall"], 0.5);
    assert!(desk.ok("evaluate model test.csv").err.contains("left out 1 row with no `y`"));
}

#[test]
fn kept_ids_and_labels_have_their_own_types_in_parquet() {
    let desk = Desk::with(&[("data.csv", "x,y\n1,0\n2,1\n")]);
    desk.ok("train data.csv --target y --learner tree --output model");
    desk.write("new.csv", "id,zip,x\n9007199254740993,007,1\n,8,2\n");
    desk.ok("predict model new.csv --keep id,zip,x --output once.parquet");
    desk.ok("predict model once.parquet --keep id,zip,x --output twice.parquet");
    let names = ["id", "zip", "prediction"].map(String::from);
    let types = |file| {
        let request = boscage_io::Request { keep: &names, keep_types: true, ..Default::default() };
        let source = boscage_io::Source::path(desk.path(file));
        format!("{:?}", boscage_io::kept_types(&source, &request, &Default::default()).unwrap())
    };
    assert_eq!(types("once.parquet").matches("Int64").count(), 2, "{}", types("once.parquet"));
    assert_eq!(types("twice.parquet"), types("once.parquet"));
    let out = desk.ok("predict model twice.parquet --keep id,zip").out;
    assert_eq!(out, "id,zip,prediction\n9007199254740993,007,0\n,8,1\n");
}

#[test]
fn a_model_keeps_the_zone_and_the_order_of_its_dates() {
    let row = |i: usize| {
        format!("2024-01-{:02} {:02}:00:00-05:00,24-01-05,{}", 1 + i / 24, i % 24, i % 24 < 12)
    };
    let desk = Desk::with(&[("data.csv", &table("time,day,morning", 240, row))]);
    desk.refuses("train data.csv --target morning", 1, &["`24-01-05`", "--year-first"]);
    desk.ok("train data.csv --target morning --learner tree --year-first --output model");
    let new = "time,day\n2024-02-01T16:00:00Z,24-01-05\n2024-02-01T03:00:00Z,24-01-05\n";
    assert_eq!(
        column(&desk.ok_with_input("predict model -", new).out, "prediction"),
        ["true", "false"]
    );
}

#[test]
fn names_are_neither_kept_nor_reported_as_unseen() {
    let rows = table("name,note,x,y", 120, |i| format!("Passenger {i},,{},{}", i % 9, i % 9 > 4));
    let desk = Desk::with(&[("data.csv", &rows)]);
    desk.ok("train data.csv --target y --trees 5 --output model");
    assert!(boscage::Model::load(desk.path("model")).unwrap().schema().levels(0).is_empty());
    let printed = desk.ok_with_input("predict model -", "name,note,x\nAnn,late,8\n");
    assert_eq!((&*printed.out, &*printed.err), ("prediction\ntrue\n", ""));
}
