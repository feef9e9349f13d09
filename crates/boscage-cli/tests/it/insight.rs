//! The top features and leaks in the summary of `train`, and `--tune`.

use serde_json::{Value, json};

use crate::desk::{Desk, noise, table};

fn top_names(json: &Value) -> Vec<&str> {
    json["top_features"]
        .as_array()
        .unwrap()
        .iter()
        .map(|top| top["name"].as_str().unwrap())
        .collect()
}

#[test]
fn the_titanic_s_ids_are_neither_on_top_nor_leaks() {
    let desk = Desk::with(&[]);
    let json = desk.json("train titanic.csv --target Survived");
    assert_eq!((top_names(&json)[0], &json["likely_leaks"]), ("Sex", &json!([])));
    assert!(!top_names(&json).iter().any(|name| ["PassengerId", "Name"].contains(name)), "{json}");
    let out = desk.ok("train titanic.csv --target Survived").out;
    assert!(out.split("Top features").nth(1).unwrap().lines().nth(1).unwrap().starts_with("Sex"));
    assert!(!out.contains("leak") && !out.contains("Tuning"), "{out}");
}

#[test]
fn a_date_is_reported_as_its_column() {
    let line = |row| {
        let (year, month) = (1990 + noise(row, 30), 1 + row % 12);
        format!("{year}-{month:02}-15,{},{}", noise(row + 999, 50), (month > 8) != (row % 11 == 0))
    };
    let desk = Desk::with(&[("data.csv", &table("day,other,y", 500, line))]);
    assert_eq!(top_names(&desk.json("train data.csv --target y"))[0], "day");
}

#[test]
fn a_leak_is_named_for_every_learner() {
    let line = |row| {
        let has_left = noise(row, 4) == 0;
        format!("{row},{},{},{has_left}", noise(row + 999, 50), if has_left { "moved" } else { "" })
    };
    let desk = Desk::with(&[("data.csv", &table("id,age,reason,left", 300, line))]);
    for learner in ["forest", "extra-trees", "tree", "id3"] {
        let args = format!("train data.csv --target left --learner {learner}");
        assert_eq!(desk.json(&args)["likely_leaks"], json!(["reason"]), "{learner}");
        assert!(desk.ok(&args).out.contains("Likely leak: `reason`"));
    }
}

#[test]
fn the_options_that_tuning_shows_give_the_same_model() {
    let desk = Desk::with(&[]);
    let train = "train titanic.csv --target Survived --trees 20";
    let out = desk.ok(&format!("{train} --tune --output model")).out;
    let options = out.lines().find_map(|line| line.strip_prefix("Tuning chose")).unwrap();
    let tuned = desk.ok("predict model titanic.csv --proba").out;
    desk.ok(&format!("{train} {options} --output model"));
    assert_eq!(desk.ok("predict model titanic.csv --proba").out, tuned);

    let chosen = desk.json(&format!("{train} --tune --min-leaf 1 --category-splits mixed"));
    assert_eq!(Vec::from_iter(chosen["tuned"].as_object().unwrap().keys()), ["max_features"]);
    desk.refuses("train titanic.csv --target Survived --learner tree --tune", 1, &["a forest"]);
}

#[test]
fn cross_validation_tunes_each_fold() {
    let line = |row| format!("{},{}", noise(row, 1000), noise(row + 999, 1000));
    let desk = Desk::with(&[("noise.csv", &table("x,y", 300, line))]);
    let rmse = |options| {
        let json = desk.json(&format!("cv noise.csv --target y --folds 3 --trees 20 {options}"));
        json["metrics"]["rmse"].as_f64().unwrap() / json["guess"]["rmse"].as_f64().unwrap()
    };
    assert!(rmse("") > 1.1 && (0.98..1.05).contains(&rmse("--tune")));
}
