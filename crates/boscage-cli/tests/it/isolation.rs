//! `train --learner isolation`, and the other commands on its model.

use crate::desk::{Desk, column, noise, numbers, table};

#[test]
fn the_odd_row_is_named_and_predicted_as_an_outlier() {
    let line = |row| match row {
        40 => "900,Ely".into(),
        _ => format!("{},{}", noise(row, 50), ["Bath", "York", ""][row % 3]),
    };
    let desk = Desk::with(&[("towns.csv", &table("size,town", 200, line))]);
    let train = "train towns.csv --learner isolation --contamination 0.005 --output model";
    assert!(desk.ok(train).out.contains("line 42"));
    let summary = desk.json(train);
    assert_eq!([&summary["outliers"], &summary["most_unusual"][0]["row"]], [1, 40]);
    assert_eq!(summary["features"][1]["missing"], 66);

    let out = desk.ok("predict model towns.csv").out;
    assert_eq!(numbers(&column(&out, "prediction"))[40], summary["most_unusual"][0]["score"]);
    let outliers = column(&out, "outlier").into_iter().map(|flag| flag == "true");
    assert!(outliers.eq((0..200).map(|row| row == 40)));
    assert!(desk.ok("show model --depth 1").out.starts_with("200 rows: path length"));
}

#[test]
fn samples_keep_their_size_and_kind_unless_told() {
    let desk = Desk::with(&[]);
    for (options, first_line) in
        [("", "256 rows"), ("--sample-size 500", "500 rows"), ("--sampler subsample", "256 rows")]
    {
        desk.ok(&format!("train titanic.csv --learner isolation --trees 2 -o model {options}"));
        assert!(desk.ok("show model").out.starts_with(first_line), "{options}");
    }
}

#[test]
fn what_needs_a_target_is_refused() {
    let (desk, train) = (Desk::with(&[]), "train titanic.csv --learner isolation");
    desk.ok(&format!("{train} --weight Fare --output model"));
    desk.refuses(&format!("{train} --target Survived"), 2, &["no --target", "--ignore"]);
    desk.refuses(&format!("{train} --criterion gini"), 2, &["isolation takes no --criterion"]);
    desk.refuses(&format!("{train} --balanced"), 2, &["isolation takes no --balanced"]);
    desk.refuses(&format!("{train} --contamination 0.9"), 2, &["--contamination is 0.9"]);
    desk.refuses("train titanic.csv -t Survived --contamination 0.1", 2, &["--learner isolation"]);
    desk.refuses("cv titanic.csv --learner isolation", 2, &["isolation forest"]);
    desk.refuses("evaluate model titanic.csv", 1, &["isolation forest"]);
    desk.refuses("predict model titanic.csv --quantiles 0.5", 1, &["isolation forest"]);
    desk.refuses("predict model titanic.csv --interval 0.9", 1, &["isolation forest"]);
}
