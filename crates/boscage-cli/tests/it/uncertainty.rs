//! `predict --quantiles` and `--interval`.

use crate::desk::{Desk, TITANIC, column, noise, numbers, table};

#[test]
fn quantiles_are_columns_after_the_prediction() {
    let desk = Desk::with(&[("data.csv", "x,y\n0,1\n0,2\n0,3\n0,4\n0,100\n")]);
    desk.ok("train data.csv --target y --task regression --learner extra-trees --output model");
    let out = desk.ok_with_input("predict model - --quantiles 0,0.5,1", "x\n0\n").out;
    assert_eq!(out, "prediction,quantile_0,quantile_0.5,quantile_1\n22,1,3,100\n");
}

#[test]
fn a_model_trained_with_no_options_gives_intervals_and_quantiles() {
    let desk = Desk::with(&[]);
    desk.ok("train titanic.csv --target Fare --output model");
    let out = desk.ok("predict model titanic.csv --interval 0.9 --quantiles 0.1,0.9").out;
    for names in [&["low", "prediction", "high"][..], &["quantile_0.1", "quantile_0.9"]] {
        let columns: Vec<_> = names.iter().map(|name| numbers(&column(&out, name))).collect();
        assert!((0..891).all(|row| columns.iter().map(|column| column[row]).is_sorted()));
        assert_ne!(columns[0], columns[1]);
    }
    let header = TITANIC.lines().next().unwrap();
    let out = desk.ok_with_input("predict model - --interval 0.9 --quantiles 0.5", header).out;
    assert_eq!(out, "prediction,quantile_0.5,low,high\n");
}

#[test]
fn a_set_is_its_labels_and_a_bar_in_a_label_is_marked() {
    let label = |row| ["a|b", "c"][if row % 2 == 0 { 1 } else { noise(row, 2) }];
    let desk = Desk::with(&[(
        "data.csv",
        &table("x,y", 200, |row| format!("{},{}", row % 2, label(row))),
    )]);
    desk.ok("train data.csv --target y --output model");
    let out = desk.ok_with_input("predict model - --interval 0.99", "x\n0\n1\n").out;
    assert_eq!(column(&out, "set"), ["c", r"a\|b|c"]);
}

#[test]
fn the_quantiles_of_a_date_are_dates() {
    let desk = Desk::with(&[("data.csv", "x,y\n0,2024-01-01\n0,2024-02-01\n0,2024-12-01\n")]);
    desk.ok("train data.csv --target y --learner tree --output model");
    let out = desk.ok_with_input("predict model - --quantiles 0.5", "x\n0\n").out;
    assert!(column(&out, "quantile_0.5")[0].starts_with("2024-02-01"), "{out}");
}

#[test]
fn what_cannot_be_given_is_refused() {
    let desk = Desk::with_model();
    desk.refuses("predict model titanic.csv --quantiles 0.5", 2, &["--quantiles needs numbers"]);
    desk.refuses("predict model titanic.csv --interval 90", 2, &["--interval is 90"]);
    desk.refuses("predict model titanic.csv --interval 0.9999", 1, &["too few rows"]);
    desk.ok("train titanic.csv --target Fare --trees 3 --no-oob --output fares");
    desk.refuses("predict fares titanic.csv --interval 0.9", 1, &["out-of-bag"]);
    desk.refuses("predict fares titanic.csv --quantiles 0.1,9", 2, &["--quantiles is 9"]);
    desk.refuses("predict fares titanic.csv --quantiles 0.1,0.10", 2, &["0.1 twice"]);
}
