//! Survival and causal forests, and the nearest rows.

use crate::desk::{Desk, column, noise, numbers, table};

#[test]
fn a_survival_forest_remembers_its_event_and_serves_every_command() {
    let line = |row| {
        format!(
            "{},{},{}",
            row % 2,
            1 + noise(row, 40) + 100 * (row % 2),
            ["dead", "dead", "alive"][row % 3]
        )
    };
    let desk = Desk::with(&[("data.csv", &table("x,days,state", 300, line))]);
    let train = "train data.csv -t days --event state -o model";
    desk.refuses(train, 1, &["`state`", "positive label"]);
    desk.refuses(&format!("{train} --learner boost"), 2, &["--event"]);
    let summary = desk.json(&format!("{train} --positive dead"));
    assert!(
        summary["task"] == "survival" && summary["top_features"][0]["name"] == "x",
        "{summary}"
    );
    assert_eq!(desk.json("evaluate model data.csv")["metrics"], summary["oob"]);
    assert!(
        desk.json("cv data.csv -t days --event state --positive dead")["metrics"]["concordance"]
            .as_f64()
            > Some(0.7)
    );

    let predicted = desk.ok("predict model data.csv --at 0,90,90").out;
    let [start, later, median] =
        ["survival_0", "survival_90", "median_time"].map(|name| numbers(&column(&predicted, name)));
    assert!(
        start[0] == 1.0
            && later[0] < 0.2
            && later[1] == 1.0
            && median[0] < 41.0
            && median[1] > 100.0
    );
    assert!(desk.ok("report model data.csv -o -").out.contains("Survival by predicted risk"));
    for command in [
        "explain model data.csv",
        "explain model data.csv --method permutation",
        "show model",
        "export model -o model.onnx",
    ] {
        desk.ok(command);
    }
}

#[test]
fn a_causal_forest_gives_effects_with_intervals() {
    let line = |row| {
        format!(
            "{},{},{}",
            row % 2,
            row / 2 % 2,
            (noise(row, 1000) + 5000 * (row % 2) * (row / 2 % 2)) as f64 / 1000.0
        )
    };
    let desk = Desk::with(&[("data.csv", &table("x,treated,y", 400, line))]);
    let summary = desk.json("train data.csv -t y --treatment treated --trees 200 -o model");
    assert!((summary["oob"]["average_effect"].as_f64().unwrap() - 2.5).abs() < 0.15, "{summary}");
    let predicted = desk.ok("predict model data.csv --interval 0.999").out;
    let [low, high] = ["low", "high"].map(|name| numbers(&column(&predicted, name)));
    assert!(
        low[0] < 0.0 && 0.0 < high[0] && low[1] > 4.5 && high[1] < 5.5,
        "{:?}",
        (&low[..2], &high[..2])
    );
    assert!(desk.ok("report model data.csv -o -").out.contains("Qini curve"));
    desk.ok("explain model data.csv --method dependence");
    desk.ok("show model");
    desk.refuses("export model -o model.onnx", 1, &["not a sum"]);
    desk.refuses("predict model data.csv --at 3", 2, &["survival forest"]);
}

#[test]
fn neighbours_share_a_leaf() {
    let desk =
        Desk::with(&[("old.csv", "id,x,y\na,1,0\nb,2,0\nc,8,1\n"), ("new.csv", "id,x\nz,0\n")]);
    desk.ok("train old.csv -t y --ignore id --learner tree -o model");
    let found = desk.ok("neighbours model new.csv --training old.csv --keep id").out;
    assert_eq!(found, "row,id,neighbour_row,neighbour_id,weight\n1,z,1,a,0.5\n1,z,2,b,0.5\n");
}

#[test]
fn a_date_is_no_survival_time() {
    let desk = Desk::with(&[("data.csv", "x,end,dead\n1,2020-01-05,1\n2,2021-03-09,0\n")]);
    desk.refuses("train data.csv -t end --event dead -o model", 1, &["not a date"]);
}
