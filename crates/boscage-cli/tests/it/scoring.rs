//! Scores and summaries that would mislead.

use serde_json::{Value, json};

use crate::desk::{Desk, TITANIC, noise, table};

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// One loan in twenty is `bad`, more often with a low `income`.
fn loans(n_rows: usize, salt: usize) -> String {
    table("income,other,loan", n_rows, |row| {
        let [income, other, luck] = [0, 1, 2].map(|at| noise(3 * (row + salt) + at, 100_000));
        let is_bad = luck < if income < 20_000 { 23_000 } else { 500 };
        format!("{income},{other},{}", if is_bad { "bad" } else { "good" })
    })
}

#[test]
fn every_output_names_the_positive_class_and_follows_it() {
    let desk = Desk::with(&[("old.csv", &loans(1000, 0)), ("new.csv", &loans(500, 5000))]);
    let blind = "old.csv --target loan --trees 5 --min-leaf 400";
    assert_eq!(desk.json(&format!("train {blind} --output model"))["positive"], "bad");
    for (option, label, recall) in [("", "bad", 0.0), ("--positive good", "good", 1.0)] {
        for command in ["evaluate model new.csv".into(), format!("cv {blind}")] {
            let command = format!("{command} --metrics recall {option}");
            let json = desk.json(&command);
            assert_eq!(
                (&json["positive"], &json["metrics"]["recall"]),
                (&json!(label), &json!(recall))
            );
            assert!(desk.ok(&command).out.contains(&format!("The positive class is {label}")));
        }
        let reasons = desk.json(&format!("explain model new.csv {option}"));
        assert_eq!([&reasons["positive"], &reasons["explanations"][0]["class"]], [label; 2]);
        assert_eq!(
            desk.json(&format!("report model new.csv -o page.html {option}"))["positive"],
            label
        );
    }
    desk.ok(&format!("train {blind} --positive good --output model"));
    assert_eq!(desk.json("evaluate model new.csv")["positive"], "good");
    desk.refuses("evaluate model new.csv --positive ugly", 1, &["no class `ugly`", "`bad`"]);
}

#[test]
fn importance_sees_a_rare_class_by_default_and_by_any_metric() {
    let desk = Desk::with(&[("loans.csv", &loans(4000, 0))]);
    desk.ok("train loans.csv --target loan --trees 30 --min-leaf 20 --output model");
    for measure in ["", "--measure roc_auc"] {
        let json = desk.json(&format!("explain model loans.csv --method permutation {measure}"));
        assert_eq!(json["top_features"], json!(["income"]));
    }
}

#[test]
fn a_shuffled_target_has_no_top_features() {
    let line = |row| {
        let columns =
            (1..6).map(|at| format!("{},", noise(row, 1000) + noise(row + 1000 * at, 100)));
        format!("{}{}", String::from_iter(columns), noise(row + 9000, 1000))
    };
    let desk = Desk::with(&[("data.csv", &table("a,b,c,d,e,y", 800, line))]);
    assert_eq!(desk.json("train data.csv --target y --output model")["top_features"], json!([]));
    assert!(desk.ok("report model data.csv --output -").out.contains("No column stands out"));
}

#[test]
fn training_rows_are_scored_out_of_bag_or_called_so() {
    let desk = Desk::with(&[]);
    let lines = Vec::from_iter(TITANIC.lines());
    desk.write("first.csv", lines[..=600].join("\n"));
    desk.write("mixed.csv", [&lines[..1], &lines[401..=800]].concat().join("\n"));
    desk.write("rest.csv", [&lines[..1], &lines[601..]].concat().join("\n"));
    let trained = desk.json("train first.csv --target Survived --output model");
    let again = desk.json("evaluate model first.csv");
    assert_eq!(
        (&again["metrics"], &again["scored_on"]),
        (&trained["oob"], &json!("out-of-bag rows"))
    );
    assert!((number(&desk.json("evaluate model mixed.csv")["overlap"]) - 0.5).abs() < 0.05);
    for command in ["evaluate", "explain --method permutation", "report --output page.html"] {
        assert!(
            desk.ok(&format!("{command} model mixed.csv"))
                .err
                .contains("% of these rows are training rows")
        );
        assert!(!desk.ok(&format!("{command} model rest.csv")).err.contains("training rows"));
    }
    desk.ok("train first.csv --target Survived --learner tree --output model");
    assert!(desk.ok("evaluate model first.csv").out.contains("Training score"));
}

#[test]
fn noise_that_is_written_twice_scores_as_chance() {
    let line = |row: usize| {
        [0, 1, 2].map(|at| noise(row / 2 * 3 + at, [1 << 30, 1 << 30, 2][at]).to_string()).join(",")
    };
    let desk = Desk::with(&[("twice.csv", &table("a,b,y", 2000, line))]);
    let (trained, folds) =
        (desk.json("train twice.csv --target y"), desk.json("cv twice.csv --target y --trees 10"));
    assert!(
        number(&trained["oob"]["accuracy"]) < 0.56 && number(&folds["metrics"]["accuracy"]) < 0.56
    );
    assert_eq!([&trained["likely_leaks"], &trained["top_features"]], [&json!([]); 2]);
    assert!(desk.ok("train twice.csv --target y").err.contains("1,000 rows are duplicates"));
}

#[test]
fn the_column_of_times_stays_a_feature_unless_it_is_ignored() {
    let line = |row: usize| {
        let day = boscage::data::spell_time(86_400.0 * row as f64);
        format!(
            "{day},{},{}",
            noise(row, 30),
            100 * usize::from(row % 7 < 2) + noise(row + 999, 25)
        )
    };
    let desk = Desk::with(&[("rides.csv", &table("date,weather,rides", 400, line))]);
    let r2 = |more| {
        number(
            &desk.json(&format!("cv rides.csv -t rides --time date --trees 20 {more}"))["metrics"]
                ["r2"],
        )
    };
    assert!(r2("") > 0.9 && r2("--ignore date") < 0.1);
}

#[test]
fn a_few_huge_targets_leave_ordinary_intervals() {
    let line = |row| {
        format!(
            "{},{}",
            noise(row, 1 << 20),
            if row < 3 { 1e11 } else { noise(row + 9999, 1000) as f64 / 1e3 }
        )
    };
    let desk = Desk::with(&[("data.csv", &table("x,y", 2000, line))]);
    desk.ok("train data.csv --target y --trees 30 --output model");
    let out = desk.ok("predict model data.csv --interval 0.9").out;
    let highs = crate::desk::numbers(&crate::desk::column(&out, "high"));
    assert!(highs.iter().filter(|&&high| high < 5.0).count() > 1900);
}

#[test]
fn a_doubtful_target_or_weighting_names_its_cause() {
    let desk = Desk::with(&[("loans.csv", &loans(600, 0))]);
    let write = |n_rows, label: &dyn Fn(usize) -> String| {
        desk.write(
            "data.csv",
            table("x,y", n_rows, |row| format!("{},{}", noise(row, 9), label(row))),
        );
    };
    write(90, &|row| ["yes", ""][row % 2].into());
    desk.refuses("train data.csv --target y", 1, &["`yes` or blank", "45 rows"]);
    desk.refuses("cv data.csv --target y", 1, &["`yes` or blank"]);
    write(20_000, &|row| format!("id{row}"));
    desk.refuses("train data.csv --target y", 1, &["looks like an id"]);
    write(90, &|row| ["good", "Good", "bad", "Bad"][row % 4].into());
    assert!(desk.ok("train data.csv --target y").err.contains("differ only in letter case"));

    assert!(
        desk.ok("train loans.csv --target loan --class-weight bad=20").err.contains("--balanced")
    );
    assert_eq!(desk.json("train loans.csv --target loan --balanced")["rows_scored"], 600);
}

#[test]
fn a_row_of_totals_is_left_out_of_training_but_predicted() {
    let rows = Vec::from_iter((0..100).map(|row| [noise(row, 1000), noise(row + 999, 1000)]));
    let line = |region: &str, [a, b]: [usize; 2]| format!("{region},{a},{b},{}", a + b);
    let clean = table("region,a,b,y", 100, |row| line(["north", "south"][row % 2], rows[row]));
    let desk = Desk::with(&[("clean.csv", &clean)]);
    let expected = desk.json("train clean.csv --target y");
    for label in ["", "All"] {
        let totals = line(label, [0, 1].map(|at| rows.iter().map(|row| row[at]).sum()));
        desk.write("data.csv", format!("{clean}{totals}\n"));
        let found = desk.json("train data.csv --target y --output model");
        assert_eq!([&found["oob"], &found["rows"]], [&expected["oob"], &expected["rows"]]);
        assert!(desk.ok("cv data.csv --target y").err.contains("last row"));
        assert_eq!(desk.ok("predict model data.csv").out.lines().count(), 102);
        desk.write("half.csv", Vec::from_iter(clean.lines().step_by(2)).join("\n"));
        desk.ok("train half.csv --target y --output half");
        for (command, field) in [
            ("evaluate", "metrics"),
            ("report --output page.html", "metrics"),
            ("explain --method permutation", "columns"),
        ] {
            let [with, without] =
                ["data", "clean"].map(|file| desk.json(&format!("{command} half {file}.csv")));
            assert_eq!([&with[field], &with["rows"]], [&without[field], &without["rows"]]);
        }
    }
}

#[test]
fn related_rows_are_not_independent_evidence_of_importance() {
    let cells = |unit: usize| [0, 1, 2].map(|at| 1000 * noise(3 * unit + at, 1 << 20));
    let line =
        |unit: usize, jitter: usize| cells(unit).map(|cell| (cell + jitter).to_string()).join(",");
    let desk = Desk::with(&[
        ("once.csv", &table("a,b,y", 300, |row| line(row, 0))),
        ("thrice.csv", &table("a,b,y", 900, |row| line(row % 300, 0))),
        (
            "visits.csv",
            &table("a,b,y,patient", 1000, |row| format!("{},{}", line(row / 10, row), row / 10)),
        ),
    ]);
    desk.ok("train once.csv --target y --output once");
    desk.ok("train thrice.csv --target y --output thrice");
    let error = |args: &str| {
        number(
            &desk.json(&format!("explain {args} --method permutation"))["columns"][0]["standard_error"],
        )
    };
    assert!(error("thrice thrice.csv") > 0.9 * error("once once.csv"));
    for measure in ["covariance", "mae"] {
        let by_rows = format!("once visits.csv --measure {measure}");
        assert!(error(&format!("{by_rows} --group patient")) > 1.5 * error(&by_rows));
    }
}

#[test]
fn no_column_stands_out_on_rows_that_the_trees_memorised() {
    let line = |row: usize| [0, 1, 2].map(|at| noise(3 * row + at, 1000).to_string()).join(",");
    let desk = Desk::with(&[("noise.csv", &table("a,b,y", 300, line))]);
    desk.ok("train noise.csv --target y --learner extra-trees --trees 10 --output model");
    let json = desk.json("explain model noise.csv --method permutation");
    assert!(number(&json["columns"][0]["importance"]) > 0.5);
    assert_eq!(json["top_features"], json!([]));
}

#[test]
fn the_summary_finds_a_weak_driver_of_a_rare_class() {
    let line = |row: usize| {
        let [driver, a, b, luck] = [0, 1, 2, 3].map(|at| noise(4 * row + at, 1000));
        format!("{driver},{a},{b},{}", luck < if driver < 500 { 140 } else { 20 })
    };
    let desk = Desk::with(&[("data.csv", &table("driver,a,b,y", 8000, line))]);
    assert_eq!(desk.json("train data.csv --target y")["top_features"][0]["name"], "driver");
}
