//! `score` joins files, and names their lines.

use crate::desk::{Desk, assert_near, table};

const ACTUAL: &str = "user,item,rating\nu,a,3\nu,b,2\nu,c,1\n";
const SCORE: &str = "score --actual actual.csv --on user,item --predicted";

#[test]
fn lists_and_ratings_are_joined_in_any_order() {
    let predicted = "item;user;score\na;u;1\nx;u;2,5\nb;u;3\n";
    let desk = Desk::with(&[("actual.csv", ACTUAL), ("mine.csv", predicted)]);
    let args = format!("{SCORE} mine.csv --metrics ndcg@3,MAE,precision@2");
    let json = desk.json(&args);
    assert_near(&json["metrics"]["ndcg@3"], 0.7350069851388743);
    assert_near(&json["metrics"]["MAE"], 1.5);
    assert_near(&json["metrics"]["precision@2"], 0.5);
    let out = desk.ok(&args).out;
    assert!(out.contains("0.7350") && out.contains("1 only among the actual rows"), "{out}");
}

#[test]
fn several_files_are_compared_with_the_first() {
    let off = "user,item,rating\nu,a,4\nu,b,4\nu,c,4\n";
    let desk = Desk::with(&[("actual.csv", ACTUAL), ("off.csv", off)]);
    let json = desk.json(&format!("{SCORE} actual.csv off.csv --metrics mae"));
    assert_near(&json["metrics"]["mae"], 0.0);
    assert_near(&json["models"][1]["scores"][0]["versus_first"]["difference"]["value"], 2.0);
}

#[test]
fn it_agrees_with_evaluate() {
    let desk = Desk::with(&[]);
    desk.ok("train titanic.csv --target Survived --learner tree --max-depth 3 --output model");
    desk.ok("predict model titanic.csv --output out.csv");
    let metrics = "--metrics accuracy,f1,mcc";
    let score = "score --actual titanic.csv --actual-column Survived --predicted out.csv";
    assert_eq!(
        desk.json(&format!("{score} {metrics}"))["metrics"],
        desk.json(&format!("evaluate model titanic.csv {metrics}"))["metrics"]
    );
}

#[test]
fn ids_may_mix_numbers_and_words_and_other_columns_are_not_read() {
    let id = |row: usize| if row == 50 { "50X".into() } else { row.to_string() };
    let actual = table("id,day,y", 99, |row| format!("{},01/02/2024,{row}", id(row)));
    let predicted = table("id,guess", 40, |row| format!("{row},{}", row + 1));
    let desk = Desk::with(&[("actual.csv", &actual), ("mine.csv", &predicted)]);
    let json =
        desk.json("score --actual actual.csv --actual-column y --predicted mine.csv --on id");
    assert_near(&json["metrics"]["rmse"], 1.0);
    assert_eq!(json["n_scored"], 40);
}

#[test]
fn mistakes_are_shown_by_their_lines() {
    let desk = Desk::with(&[
        ("actual.csv", ACTUAL),
        ("twice.csv", "user,item,score\nu,a,3\n\nu,x,2\nu,a,1\n"),
        ("gap.csv", "user,item,score\nu,a,3\nu,b,\n"),
    ]);
    desk.refuses(&format!("{SCORE} twice.csv"), 1, &["twice.csv", "line 2", "line 5"]);
    desk.refuses(&format!("{SCORE} gap.csv"), 1, &["gap.csv", "`score`", "line 3"]);
    desk.refuses("score --actual actual.csv --predicted gap.csv", 1, &["--actual-column"]);
    desk.refuses(&format!("{SCORE} absent.csv --confidence 95"), 2, &["--confidence"]);
    desk.refuses("score --actual - --predicted -", 2, &["standard input"]);
}

#[test]
fn a_label_is_the_same_whatever_else_its_file_holds() {
    for (actual, predicted) in [
        ("Y N Y Y", "Y Y Y Y"),
        ("yes no maybe no", "yes no no no"),
        ("TRUE FALSE TRUE TRUE", "true false unsure true"),
        ("cat dog cat cat", "CAT DOG DOG CAT"),
        ("hid hid hod hod", "hid hId hod hod"),
        ("TRUE FALSE TRUE TRUE", "1 0 0 1"),
    ] {
        let file = |cells: &str| format!("label\n{}\n", cells.replace(' ', "\n"));
        let desk = Desk::with(&[("a.csv", &file(actual)), ("p.csv", &file(predicted))]);
        let json = desk.json("score --actual a.csv --predicted p.csv --metrics accuracy");
        assert_near(&json["metrics"]["accuracy"], 0.75);
    }
}

#[test]
fn a_rare_label_is_the_positive_one_unless_another_is_named() {
    let labels = |n_bad| table("loan", 100, |row| if row < n_bad { "bad" } else { "good" }.into());
    let desk = Desk::with(&[("a.csv", &labels(5)), ("p.csv", &labels(0))]);
    for (option, label, recall) in [("", "bad", 0.0), (" --positive good", "good", 1.0)] {
        let args = format!("score --actual a.csv --predicted p.csv --metrics recall{option}");
        let json = desk.json(&args);
        assert_near(&json["metrics"]["recall"], recall);
        assert!(json["positive"] == label && desk.ok(&args).out.contains(&format!("`{label}`")));
    }
}

#[test]
fn places_in_lists_need_the_option_for_ranks() {
    let places = "user,item,place\nu,a,1\nu,b,2\nu,c,3\nv,a,1\nv,b,2\nv,c,3\n";
    let desk = Desk::with(&[("actual.csv", ACTUAL), ("mine.csv", places)]);
    let args = format!("{SCORE} mine.csv --metrics ndcg@1");
    desk.refuses(&args, 1, &["mine.csv", "--ranks"]);
    assert_near(&desk.json(&format!("{args} --ranks"))["metrics"]["ndcg@1"], 1.0);
    assert_near(&desk.json(&format!("{args} --no-ranks"))["metrics"]["ndcg@1"], 1.0 / 3.0);
}

#[test]
fn predictions_that_are_all_missing_are_called_so() {
    let desk = Desk::with(&[("a.csv", "y\n1\n2\n3\n"), ("p.csv", "prediction\nNA\nNA\nNA\n")]);
    desk.refuses("score --actual a.csv --predicted p.csv", 1, &["p.csv", "missing in every row"]);
}

#[test]
fn keys_are_joined_by_what_they_mean() {
    for (actual, predicted, option, n_scored) in [
        ("2024-01-05|2024-01-25|2024-02-03", "01/05/2024|1/25/2024|02/03/2024", "", 3),
        ("2024-01-05|2024-02-03", "05.01.2024|03.02.2024", " --day-first", 2),
        ("5 Jan 2024|3 Feb 2024", "2024-01-05 00:00:00|2024-02-03T00:00", "", 2),
        ("01/05/2024|02/03/2024", "01/05/2024|02/03/2024", "", 2),
        ("1.1|1.10|1.2", "1.1|1.10|1.2", "", 3),
        ("1.10|1.1|1.2", "1.10", "", 1),
        ("1.10|2.50|3", "1.1|2.5|3.0", "", 3),
    ] {
        let file = |keys: &str| {
            let keys: Vec<_> = keys.split('|').collect();
            table("key,y", keys.len(), |row| format!("{},{row}", keys[row]))
        };
        let desk = Desk::with(&[("a.csv", &file(actual)), ("p.csv", &file(predicted))]);
        let json = desk.json(&format!("score --actual a.csv --predicted p.csv --on key{option}"));
        assert_eq!(
            (json["metrics"]["mae"].as_f64(), &json["n_scored"]),
            (Some(0.0), &n_scored.into()),
            "{actual}"
        );
    }
}
