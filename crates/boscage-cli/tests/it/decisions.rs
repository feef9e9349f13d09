//! Costs, times, text and workbooks.

use serde_json::{Value, json};

use crate::desk::Desk;

fn desk() -> Desk {
    Desk::with(&[
        ("loans.csv", include_str!("../../../../examples/data/loans.csv")),
        ("sales.csv", include_str!("../../../../examples/data/sales.csv")),
        ("recent.csv", include_str!("../../../../examples/data/sales-recent.csv")),
        ("reviews.csv", include_str!("../../../../examples/data/reviews.csv")),
    ])
}

fn json(desk: &Desk, args: &str) -> Value {
    serde_json::from_str(&desk.ok(&format!("{args} --json")).out).unwrap()
}

#[test]
fn a_model_keeps_its_costs_until_a_threshold_overrides_them() {
    let desk = desk();
    let plain = desk.ok("train loans.csv --target outcome").out.replace('\n', " ");
    assert!(plain.find("hardly ever finds `bad`").unwrap() < plain.find("accuracy").unwrap());
    for learner in ["forest", "boost"] {
        let options =
            format!("loans.csv --target outcome --cost bad=15,good=1 --learner {learner}");
        let found = json(&desk, &format!("train {options} --output model"));
        assert_eq!(
            (&found["costs"], &found["calibrated"]),
            (&json!({"bad": 15.0, "good": 1.0}), &json!(true))
        );
        for (option, least) in [("", 1.0 / 16.0), ("--threshold 0.2", 0.2)] {
            for line in
                desk.ok(&format!("predict model loans.csv --proba {option}")).out.lines().skip(1)
            {
                let cells = Vec::from_iter(line.split(','));
                assert_eq!(cells[0] == "bad", cells[1].parse::<f64>().unwrap() >= least, "{line}");
            }
        }
        let folds = json(&desk, &format!("cv {options} --folds 2"));
        assert!(
            folds["metrics"]["cost"].as_f64().unwrap()
                < 0.9 * folds["guess"]["cost"].as_f64().unwrap()
        );
    }
}

#[test]
fn a_forecast_is_scored_on_later_rows_and_calibrated_again() {
    let desk = desk();
    assert!(desk.ok("train sales.csv --target units").err.contains("flatter a forecast"));
    let found = json(&desk, "train sales.csv --target units --time day --output model");
    assert_eq!(found["scored_on"], "later rows");
    assert_eq!(json(&desk, "evaluate model sales.csv")["metrics"], found["metrics"]);
    let predicted = desk.ok("predict model recent.csv --interval 0.9");
    assert!(predicted.err.contains("`price` lies outside") && !predicted.err.contains("`day`"));
    desk.ok("recalibrate model recent.csv --output again");
    assert_ne!(desk.ok("predict again recent.csv --interval 0.9").out, predicted.out);
    assert_eq!(desk.ok("predict again recent.csv").out, desk.ok("predict model recent.csv").out);
}

#[test]
fn sentences_and_tags_are_found_and_names_are_not() {
    let desk = desk();
    let kinds = |args: &str| {
        let features = json(&desk, args)["features"].as_array().unwrap().clone();
        Vec::from_iter(
            features.into_iter().filter(|it| it["kind"] == "text").map(|it| it["name"].clone()),
        )
    };
    assert_eq!(kinds("train reviews.csv --target returned --output model"), ["review", "tags"]);
    assert!(kinds("train titanic.csv --target Survived").is_empty());
    assert_eq!(kinds("train titanic.csv --target Survived --text Name"), ["Name"]);
    assert!(desk.ok("explain model reviews.csv").out.contains("review has "));
    assert!(desk.ok("show model").out.contains("review lacks "));
}

#[test]
fn a_workbook_of_predictions_has_typed_cells_and_no_formula() {
    let desk = desk();
    desk.ok("train sales.csv --target units --trees 5 --output model");
    desk.write(
        "new.csv",
        "id,note,day,price,promotion\n007,=1+1,2024-03-05,4.3,0\n008,,2024-03-06,4,1\n",
    );
    desk.ok("predict model new.csv --keep id,note,day,price --output out.xlsx");
    desk.ok("train out.xlsx --target prediction --task regression --ignore id,note --output back");
    let read = desk.ok("predict back out.xlsx --keep id,note,day,price --raw").out;
    assert!(
        read.contains("\n007,=1+1,2024-03-05,4.3,") && read.contains("\n008,,2024-03-06,4,"),
        "{read}"
    );
}

#[test]
fn a_file_of_one_column_of_tags_is_not_cut_at_its_bars() {
    let desk = desk();
    desk.ok("train reviews.csv --target returned --ignore review,price --output model");
    desk.write("bare.csv", "tags\ngift|sale\nsale|bulk|gift\nbulk|gift\nsale\nexpress|sale\n");
    desk.write(
        "ids.csv",
        "id,tags\n1,gift|sale\n2,sale|bulk|gift\n3,bulk|gift\n4,sale\n5,express|sale\n",
    );
    let predicted = |file| desk.ok(&format!("predict model {file} --proba")).out;
    assert_eq!(predicted("bare.csv"), predicted("ids.csv"));
}
