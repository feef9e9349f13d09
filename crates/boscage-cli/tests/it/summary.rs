//! What the commands report.

use console::measure_text_width;
use serde_json::json;

use crate::desk::{Desk, assert_near, noise, table};

#[test]
fn titanic_scores_four_in_five_with_every_column_left_in() {
    let desk = Desk::with(&[]);
    let json = desk.json("train titanic.csv --target Survived");
    assert!(json["oob"]["accuracy"].as_f64().unwrap() >= 0.80, "{json}");
    assert_near(&json["guess"]["accuracy"], 549.0 / 891.0);
    assert_eq!((&json["task"], &json["rows"]), (&json!("classification"), &json!(891)));
    assert_eq!(json["features"].as_array().unwrap().len(), 11);
    let age = json!({ "name": "Age", "kind": "numeric", "missing": 177, "levels": null });
    assert_eq!(json["features"][4], age);
    assert!(["read", "fit"].iter().all(|step| json["seconds"][step].as_f64().unwrap() > 0.0));
    assert_eq!(desk.list(), ["titanic.csv"]);

    let printed = desk.ok("train titanic.csv --target Survived");
    let accuracy = format!("{:.4}  ± 0.01", json["oob"]["accuracy"].as_f64().unwrap());
    for part in ["Classification", "--task regression", "177", &accuracy, "0.6162", "Actual"] {
        assert!(printed.out.contains(part), "no `{part}` in {}", printed.out);
    }
    let notices = Vec::from_iter(printed.err.lines());
    assert!(
        matches!(notices[..], [names, ids] if names.contains("`Name`") && ids.contains("`PassengerId`")),
        "{notices:?}"
    );
}

#[test]
fn the_task_follows_the_target_unless_given() {
    let desk = Desk::with(&[]);
    for (n_values, options, task) in [
        (20, "", "classification"),
        (21, "", "regression"),
        (20, "--task regression", "regression"),
        (21, "--task classification", "classification"),
    ] {
        desk.write("data.csv", table("x,y", 50, |row| format!("{row},{}", row % n_values)));
        assert_eq!(desk.json(&format!("train data.csv --target y {options}"))["task"], task);
    }
}

#[test]
fn rows_with_no_target_are_counted_aloud() {
    let desk = Desk::with(&[]);
    let args = "train titanic.csv --target Age --trees 5";
    assert!(desk.ok(args).err.contains("177 rows with no `Age`"));
    let json = desk.json(args);
    assert_eq!((&json["rows"], &json["rows_without_target"]), (&json!(714), &json!(177)));
}

#[test]
fn an_undefined_value_is_null() {
    let desk = Desk::with(&[("data.csv", "x,y\n1,a\n2,b\n"), ("test.csv", "x,y\n1,a\n")]);
    let json = desk.json("train data.csv --target y --learner tree --output model");
    assert_eq!(json["oob"], json!({}));
    let json = desk.json("evaluate model test.csv --metrics AUC,accuracy");
    assert_eq!(json["metrics"], json!({ "AUC": null, "accuracy": 1.0 }));
}

#[test]
fn many_columns_and_classes_are_summed_up() {
    let line = |cell: &dyn Fn(usize) -> String| (0..2000).map(cell).collect::<Vec<_>>().join(",");
    let wide =
        table(&line(&|at| format!("c{at}")), 6, |row| line(&|at| (row * at % 3).to_string()));
    let classes = table("x,y", 3000, |row| format!("{},k{}", noise(row, 99), row % 1000));
    let desk = Desk::with(&[("wide.csv", &wide), ("classes.csv", &classes)]);
    for (args, part) in [
        ("train wide.csv --target c1 --trees 5", "1,999 features"),
        ("train classes.csv --target y --trees 5", "1,000 classes"),
    ] {
        let out = desk.ok(args).out;
        assert!(out.contains(part) && out.lines().count() < 33, "{out}");
        assert!(out.lines().all(|line| measure_text_width(line) <= 100), "{out}");
    }
}

#[test]
fn wide_characters_line_up() {
    let data = table("x,y", 30, |row| format!("{},{}", row % 3, ["猫", "ねずみ", "dog"][row % 3]));
    let out = Desk::with(&[("data.csv", &data)]).ok("train data.csv --target y").out;
    let matrix = out.lines().skip_while(|line| !line.starts_with("Actual")).take(4);
    let widths: Vec<_> = matrix.map(measure_text_width).collect();
    assert_eq!(widths, [widths[0]; 4], "{out}");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let evil = "e\u{1b}[2J\u{7}\u{9b}l";
    let data = table(&format!("{evil},y"), 30, |row| format!("{evil}{0},{evil}{0}", row % 2));
    let desk = Desk::with(&[("data.csv", &data), ("new.csv", &data.replace("l0", "l2"))]);
    for args in [
        "train data.csv --target y --output model",
        "train data.csv --target y --json",
        "train data.csv --target z",
        "evaluate model new.csv",
        "show model",
        "score --actual data.csv --predicted data.csv --actual-column y --predicted-column y --by-class",
    ] {
        let output = desk.command(args).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.contains("[2J"), "{args}: {text}");
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{args}: {text:?}");
    }
}

#[test]
fn show_prints_a_tree_with_real_names() {
    let desk = Desk::with(&[]);
    desk.ok(
        "train titanic.csv --target Survived --learner id3 --ignore Ticket,Cabin --output model",
    );
    let top = desk.ok("show model --depth 1").out;
    assert!(["Sex", "female", "314", "577"].iter().all(|part| top.contains(part)), "{top}");
    assert!(!top.contains("Pclass") && desk.ok("show model --format text").out.contains("Pclass"));
}
