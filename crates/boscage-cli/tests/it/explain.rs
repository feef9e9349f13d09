//! `boscage explain`.

use crate::desk::{Desk, assert_near, column, noise, numbers, rows, table};

/// A tree of `y`, which is 10 in Ely, plus 2 if `size` is missing. The `id` is not read.
fn prices() -> Desk {
    let line = |row: usize| {
        let (town, size) = (["Bath", "Ely"][row % 2], ["1.5", ""][row / 2 % 2]);
        format!("r{row},{town},{size},{}.5", 10 * (row % 2) + 2 * (row / 2 % 2))
    };
    let desk = Desk::with(&[("prices.csv", &table("id,town,size,y", 5000, line))]);
    desk.ok("train prices.csv --target y --ignore id --learner tree --output model");
    desk
}

#[test]
fn each_row_gets_its_reasons_in_words() {
    let desk = prices();
    let out = desk.ok("explain model prices.csv").out;
    let lines: Vec<_> = out.lines().collect();
    assert_eq!(
        lines[4999],
        "[row 5000] y is 12.5, against 6.5 on average: town is Ely (+5), size is missing (+1)"
    );
    assert!(lines[5002].starts_with("town") && lines[5002].contains(" 5.000 "), "{}", lines[5002]);
    let new = "size,town,id\n1.5,Bath,\u{1b}[2J\n";
    let out = desk.ok_with_input("explain model - --top 1 --keep id", new).out;
    assert!(out.starts_with("[\\u{1b}[2J] y is 0.5, against 6.5 on average: town is Bath (-5)\n"));
    assert!(desk.ok_with_input("explain model -", "size,town\n").out.contains("no rows"));
}

#[test]
fn the_table_and_the_json_add_up_to_the_probability() {
    let desk = Desk::with_model();
    desk.ok("explain model titanic.csv --class 1 --keep Name --output shap.csv");
    let text = String::from_utf8(desk.read("shap.csv")).unwrap();
    let predicted = desk.ok("predict model titanic.csv --proba").out;
    assert_eq!(column(&text, "probability"), column(&predicted, "probability_1"));
    let (rows, json) = (rows(&text), desk.json("explain model titanic.csv --class 1"));
    assert_eq!(
        rows[0][..5],
        ["Name", "class", "probability", "expected_value", "shap_PassengerId"]
    );
    assert_eq!((rows.len(), &json["rows"]), (892, &891.into()));
    for (row, object) in rows[1..].iter().zip(json["explanations"].as_array().unwrap()) {
        assert_near(&object["prediction"], numbers(&row[3..row.len() - 1]).iter().sum());
        assert_near(&object["shap"]["PassengerId"], row[4].parse().unwrap());
        assert!(object["sentence"].as_str().unwrap().ends_with(row.last().unwrap()));
    }
    let usual = desk.ok("explain model titanic.csv --output -").out;
    assert_eq!(column(&usual, "class"), ["1"; 891]);
    desk.ok("train titanic.csv --target Pclass --trees 3 --output model");
    let likeliest = desk.ok("explain model titanic.csv --output -").out;
    assert_eq!(column(&likeliest, "class"), desk.predict(crate::desk::TITANIC));
}

#[test]
fn dependence_tries_each_level_and_a_missing_value() {
    let desk = prices();
    assert_eq!(
        desk.ok("explain model prices.csv --method dependence --output -").out,
        "column,value,prediction\ntown,Bath,1.5\ntown,Ely,11.5\nsize,1.5,5.5\nsize,,7.5\n"
    );
    desk.write("weighted.csv", "town,size,w\nEly,1.5,3\nBath,,1\n");
    let json =
        desk.json("explain model weighted.csv --method dependence --columns size --weight w");
    assert_eq!(json["columns"][0]["values"], serde_json::json!([1.5, null]));
    assert_near(&json["columns"][0]["prediction"][1], 10.0);
    assert!(desk.ok("explain model prices.csv --method dependence").out.contains("missing"));
    let sampled = desk.ok("explain model prices.csv --method dependence --max-rows 1").out;
    assert!(sampled.contains("a sample of 1 row from"), "{sampled}");
}

#[test]
fn columns_that_stand_in_for_each_other_matter_together() {
    let line = |row| {
        let x = noise(row, 100);
        format!("{x},{x},{},{}", noise(row + 999, 100), x > 50)
    };
    let desk = Desk::with(&[("twins.csv", &table("a,b,noise,y", 400, line))]);
    desk.ok("train twins.csv --target y --trees 30 --output model");
    let command = "explain model twins.csv --method permutation --repeats 7";
    let (apart, together) = (desk.json(command), desk.json(&format!("{command} --together x=a,b")));
    assert_eq!(apart["basis"], "out-of-bag rows");
    assert_eq!(apart["columns"][2]["name"], "noise");
    let (one, both) = (&apart["columns"][1], &together["columns"][0]);
    assert_eq!((&both["name"], both["repeats"].as_array().unwrap().len()), (&"x".into(), 7));
    assert!(both["importance"].as_f64() > one["importance"].as_f64());
    let written = desk.ok(&format!("{command} --output -")).out;
    assert_near(&one["spread"], numbers(&column(&written, "spread"))[1]);
    assert!(desk.ok(command).out.contains("400 out-of-bag rows"));
}

#[test]
fn mistakes_are_named() {
    let desk = Desk::with_model();
    let refuses = |options: &str, status, part| {
        desk.refuses(&format!("explain model titanic.csv {options}"), status, &[part]);
    };
    refuses("--class 7", 2, "has no class `7`");
    refuses("--of Age", 2, "`Survived`");
    refuses("--repeats 3", 2, "--repeats needs --method permutation");
    refuses("--method dependence --columns Height", 2, "no column `Height`");
    refuses("--method dependence --points 1", 2, "--points is 1");
    refuses("--method permutation --together Age,Height", 1, "`Height`");
    refuses("--output titanic.csv", 2, "same file");
}

#[test]
fn kept_columns_keep_their_names_and_types_and_reasons_are_brief() {
    let desk = Desk::with(&[("data.csv", "class,x,y\n3,0.123456789,a\n3,2,b\n")]);
    desk.ok("train data.csv --target y --learner tree --output model");
    let out = desk.ok("explain model data.csv --keep class --output -").out;
    assert_eq!([column(&out, "class"), column(&out, "explained_class")], [["3"; 2], ["b"; 2]]);
    assert_eq!(column(&out, "reasons")[0], "x is 0.123457 (-0.5)");

    desk.ok("explain model data.csv --keep class --output out.parquet");
    let request =
        boscage_io::Request { keep: &["class".into()], keep_types: true, ..Default::default() };
    let source = boscage_io::Source::path(desk.path("out.parquet"));
    let types = boscage_io::kept_types(&source, &request, &Default::default()).unwrap();
    assert!(format!("{types:?}").contains("Int64"), "{types:?}");
}
