//! Tiny tables on which other forests go wrong, through files.

use crate::desk::{Desk, column, noise, numbers, table};

const TREE: &str = "--learner tree";
const REGRESSION_TREE: &str = "--learner tree --task regression";

/// A table of the cells in `x` and `y`, which are split at spaces.
fn xy(x: &str, y: &str) -> String {
    let rows = x.split(' ').zip(y.split(' ')).map(|(x, y)| format!("{x},{y}\n"));
    format!("x,y\n{}", rows.collect::<String>())
}

fn trained(data: &str, options: &str) -> Desk {
    let desk = Desk::with(&[("data.csv", data)]);
    desk.ok(&format!("train data.csv --target y --output model {options}"));
    desk
}

#[track_caller]
fn predicts_y(data: &str, options: &str) {
    assert_eq!(trained(data, options).predict(data), column(data, "y"), "{data}");
}

#[test]
fn to_t4_different_numbers_are_told_apart() {
    for x in
        ["0 1e-7", "16777216 16777217", "1.0000000000000002 1.0000000000000004", "1e308 1.7e308"]
    {
        predicts_y(&xy(x, "0 1"), TREE);
    }
    predicts_y(&xy("-inf 0 1 inf", "0 1 1 2"), TREE);
}

#[test]
fn the_two_zeros_are_one() {
    let printed = trained(&xy("-0.0 0.0", "0 1"), TREE).ok("predict model data.csv --proba");
    assert_eq!(column(&printed.out, "probability_1"), ["0.5", "0.5"]);
}

#[test]
fn targets_of_any_size_are_split() {
    for (y, tolerance) in [("0 0 1e-9 1e-9", 1e-12), ("1e9 1e9 1000000001 1000000001", 1e-3)] {
        let data = xy("0 1 2 3", y);
        let predicted = numbers(&trained(&data, REGRESSION_TREE).predict(&data));
        let expected = numbers(&column(&data, "y"));
        assert_eq!(predicted.len(), expected.len());
        assert!(predicted.iter().zip(expected).all(|(a, b)| (a - b).abs() < tolerance));
    }
}

#[test]
fn missing_is_a_value() {
    predicts_y(&xy("4 4 NaN NA ", "0 0 1 1 1"), TREE);
    for y in ["0 0 0 0 6 6", "6 6 0 0 6 6"] {
        predicts_y(&xy("NaN NaN 1 2 8 9", y), &format!("{REGRESSION_TREE} --max-depth 1"));
    }
    predicts_y("a,b,c,y\n,3,1,0\n,3,2,0\n,3,3,1\n,3,4,1\n", TREE);
}

#[test]
fn a_missing_value_that_training_never_saw_follows_the_larger_child() {
    for y in ["7 9 9 9 9", "9 9 9 9 7"] {
        assert_eq!(trained(&xy("1 2 3 4 5", y), REGRESSION_TREE).predict("x\nNaN\n"), ["9"]);
    }
}

#[test]
fn levels_are_matched_by_value() {
    let desk = trained(&xy("a b c", "10 20 30"), REGRESSION_TREE);
    assert_eq!(desk.predict("x\nc\nb\na\n"), ["30", "20", "10"]);
    assert_eq!(desk.predict("x\nc\n"), ["30"]);
}

#[test]
fn an_unseen_level_is_missing_and_counted_aloud() {
    let desk = trained(&xy("b d d d", "1 5 5 5"), REGRESSION_TREE);
    let printed = desk.ok_with_input("predict model -", "x\na\nz\nb\n");
    assert_eq!(printed.out, "prediction\n5\n5\n1\n");
    assert!(["`x`", "2 rows", "`a`"].iter().all(|part| printed.err.contains(part)));
}

#[test]
fn columns_are_matched_by_name() {
    let desk = trained("a,b,y\n0,1,0\n0,1,0\n1,0,1\n1,0,1\n", TREE);
    assert_eq!(desk.predict("b,a\n1,0\n0,1\n"), ["0", "1"]);
    assert_eq!(desk.predict("z,a,b\n9,0,1\n9,1,0\n"), ["0", "1"]);
    desk.write("short.csv", "a\n0\n");
    desk.refuses("predict model short.csv", 1, &["short.csv", "`b`"]);
}

#[test]
fn a_stump_divides_any_number_of_levels() {
    let data = table("x,y", 600, |row| format!("k{:03},{}", row % 300, row % 2));
    predicts_y(&data, "--learner tree --max-depth 1");
}

#[test]
fn a_column_of_ids_does_not_leak() {
    let data = table("id,y", 200, |row| format!("k{row},{}", noise(row, 2)));
    let desk = Desk::with(&[("data.csv", &data)]);
    assert!(desk.json("train data.csv --target y")["oob"]["accuracy"].as_f64().unwrap() <= 0.65);
    assert!(desk.ok("train data.csv --target y --learner tree").err.contains("`id` occur once"));
}

#[test]
fn one_class_or_one_row_is_enough() {
    let printed =
        trained(&xy("1 2 3", "u u u"), "").ok_with_input("predict model - --proba", "x\n9");
    assert_eq!(printed.out, "prediction,probability_u\nu,1\n");
    assert_eq!(trained(&xy("1", "2.5"), "").predict("x\n9\n"), ["2.5"]);
}

#[test]
fn a_class_of_one_row_keeps_its_column() {
    let label = |row: usize| ["a", "b", "c"][(row.cmp(&10) as isize + 1) as usize];
    let desk = trained(&table("x,y", 21, |row| format!("{row},{}", label(row))), "--trees 200");
    let out = desk.ok_with_input("predict model - --proba", "x\n0\n10\n20\n").out;
    let [a, b, c] = ["a", "b", "c"].map(|y| numbers(&column(&out, &format!("probability_{y}"))));
    assert!(a[0] > 0.95 && (0.5..0.8).contains(&b[1]) && c[2] > 0.95, "{out}");
    assert!((0..3).all(|row| (a[row] + b[row] + c[row] - 1.0).abs() < 1e-9));
}

#[test]
fn weights_of_zero_are_absent_and_bad_ones_are_refused() {
    let with = |w: [&str; 4]| {
        table("x,w,y", 4, |row| format!("{row},{},{}", w[row], [5, 5, 100, 100][row]))
    };
    let desk = trained(&with(["1", "1", "0", "0"]), "--task regression --weight w --trees 200");
    assert_eq!(desk.predict("x\n0\n1\n2\n3\n"), ["5"; 4]);
    for (weights, part) in [
        (["1", "1", "-1", "1"], "line 4"),
        (["1", "1", "NaN", "1"], "line 4"),
        (["1", "1", "heavy", "1"], "line 4"),
        (["0"; 4], "zero"),
    ] {
        desk.write("bad.csv", with(weights));
        desk.refuses("train bad.csv --target y --task regression --weight w", 1, &[part]);
        desk.refuses("evaluate model bad.csv --weight w", 1, &[part]);
    }
}

#[test]
fn threads_simd_and_counting_never_change_the_model() {
    let desk = Desk::with(&[]);
    for job in ["--target Survived", "--target Fare", "--target Pclass --learner extra-trees"] {
        let model = |options: &str, simd: &str| {
            let args = format!("train titanic.csv {job} --trees 12 --output model {options}");
            let output = desk.command(&args).env("BOSCAGE_SIMD", simd).output().unwrap();
            assert!(output.status.success(), "{output:?}");
            desk.read("model")
        };
        let expected = model("--threads 1", "");
        for options in
            ["--threads 2", "--threads 7", "--counting scan", "--counting intersect --sets roaring"]
        {
            assert!(model(options, "") == expected, "{job} {options}");
        }
        for (simd, _) in boscage::cpu::simd::levels() {
            assert!(model("", simd) == expected, "{job} {simd}");
        }
        assert!(model("--seed 1", "") != expected);
    }
}
