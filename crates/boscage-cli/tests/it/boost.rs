//! `--learner boost`, and the other commands on its model.

use crate::desk::{Desk, column, noise, numbers, table};

#[test]
fn a_boosted_model_is_scored_on_held_out_rows_and_serves_every_command() {
    let desk = Desk::with(&[]);
    let train = "train titanic.csv -t Survived --ignore PassengerId --learner boost -o model";
    let summary = desk.json(train);
    let accuracy = summary["metrics"]["accuracy"].as_f64().unwrap();
    assert!((0.78..0.86).contains(&accuracy) && summary["rows_scored"] == 891, "{summary}");
    assert_eq!(summary["top_features"][0]["name"], "Sex");
    let rounds =
        summary["parts"].as_array().unwrap().iter().map(|part| part["rounds"].as_u64().unwrap());
    assert_eq!(summary["trees"], rounds.sum::<u64>());

    let on_training_rows = desk.json("evaluate model titanic.csv");
    assert_ne!(on_training_rows["scored_on"], summary["scored_on"]);
    for command in [
        "predict model titanic.csv --interval 0.9",
        "show model",
        "export model -o model.onnx",
        "report model titanic.csv -o report.html",
    ] {
        desk.ok(command);
    }
}

#[test]
fn a_loss_sets_the_task_and_given_settings_are_kept() {
    let line = |row| format!("{},{}", row % 2, noise(row, 10) + row % 2 * 10);
    let desk = Desk::with(&[("counts.csv", &table("x,y", 600, line))]);
    let train = "train counts.csv -t y --learner boost --trees 40 --learning-rate 0.3 -o model";
    for (loss, expected) in [("poisson", [4.5, 14.5]), ("quantile=0.85", [8.0, 18.0])] {
        let summary = desk.json(&format!("{train} --loss {loss}"));
        assert!(summary["trees"] == 40 && summary["parts"][0]["learning_rate"] == 0.3, "{summary}");
        let found = numbers(&column(&desk.ok("predict model counts.csv").out, "prediction"));
        if loss != "poisson" {
            // The best constant is 16 or 17, and the mean of 9.5 loses about twice as much.
            assert!(summary["guess"]["pinball@0.85"].as_f64().unwrap() < 1.5, "{summary}");
        }
        assert!((0..2).all(|row| (found[row] - expected[row]).abs() < 0.6), "{:?}", &found[..2]);
    }
    assert!(desk.ok("show model").out.contains("600 rows: change in y"));
    assert!(desk.json("cv counts.csv -t y --learner boost --task regression --trees 30")["metrics"]["r2"].as_f64() > Some(0.7));
    desk.refuses(&format!("{train} --loss gamma"), 1, &["gamma loss", "above 0"]);
}

#[test]
fn options_of_the_other_learner_are_refused() {
    let (desk, train) = (Desk::with(&[]), "train titanic.csv -t Survived");
    desk.refuses(&format!("{train} --loss poisson"), 2, &["--learner boost"]);
    desk.refuses(
        &format!("{train} --learner boost --criterion gini"),
        2,
        &["takes no --criterion"],
    );
    desk.refuses(&format!("{train} --learner boost --loss hinge"), 2, &["quantile=Q"]);
    desk.refuses(
        &format!("{train} --learner boost --learning-rate 0"),
        2,
        &["--learning-rate is 0"],
    );
}

#[test]
fn a_quantile_is_scored_by_its_pinball_loss() {
    // Of the digits, 8 is the quantile: 0 to 7 are 36 below it in all, and 9 is 1 above.
    let line = |row| format!("{},{}", row / 10 % 2, row % 10 + row / 10 % 2 * 10);
    let desk = Desk::with(&[("digits.csv", &table("x,y", 610, line))]);
    let options = "digits.csv -t y --learner boost --loss quantile=0.85 --trees 40 -o model";
    for command in [format!("train {options}"), "evaluate model digits.csv".into()] {
        let scores = desk.json(&command)["metrics"].clone();
        let found = scores["pinball@0.85"].as_f64().unwrap();
        assert!((found - (0.15 * 36.0 + 0.85) / 10.0).abs() < 0.15, "{scores}");
        assert!(scores["rmse"].is_null());
    }
}

#[test]
fn a_report_calls_held_out_rows_and_classes_by_their_names() {
    let rows = |first: usize| {
        table("x,churn", 400, move |row| {
            let x = noise(first + row, 1000);
            format!("{x}.{first},{}", if x + noise(5000 + row, 500) > 750 { "Yes" } else { "No" })
        })
    };
    let desk = Desk::with(&[("old.csv", &rows(1)), ("new.csv", &rows(999))]);
    desk.ok("train old.csv -t churn --learner boost --trees 20 -o model");
    for (table, is_new) in [("old.csv", false), ("new.csv", true)] {
        desk.ok(&format!("report model {table} -o report.html"));
        let page = String::from_utf8(desk.read("report.html")).unwrap();
        assert_eq!(page.contains("In training, on held-out rows"), is_new);
        let curves = page.split("ROC curve<").last().unwrap().split("</section>").next().unwrap();
        assert!(curves.contains(">Yes<") && !curves.contains(">true<"), "{curves}");
    }
}
