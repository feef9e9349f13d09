//! Each mistake gets a message with its cause and place.

use crate::desk::{Desk, table};

#[test]
fn a_file_that_is_no_table_is_named() {
    let desk = Desk::with(&[("empty.csv", ""), ("header.csv", "x,y\n")]);
    desk.refuses("train absent.csv --target y", 1, &["absent.csv"]);
    desk.refuses("train empty.csv --target y", 1, &["empty.csv", "no table"]);
    desk.refuses("train header.csv --target y", 1, &["header.csv", "no rows"]);
    desk.refuses("train - --target y", 1, &["standard input", "no table"]);
    desk.refuses("predict absent.bsc titanic.csv", 1, &["absent.bsc"]);
}

#[test]
fn an_unknown_column_is_named_beside_the_known_ones() {
    let desk = Desk::with_model();
    desk.refuses("train titanic.csv --target Lived", 1, &["titanic.csv", "`Lived`", "`Survived`"]);
    for option in ["ignore", "categorical", "numeric", "weight", "group", "time", "rising"] {
        let args = format!("cv titanic.csv --target Survived --{option} Deck");
        desk.refuses(&args, 1, &["`Deck`", "`Cabin`"]);
    }
    desk.refuses("predict model titanic.csv --keep Deck", 1, &["`Deck`"]);
    desk.refuses("evaluate model titanic.csv --weight Deck", 1, &["`Deck`"]);
    desk.refuses("train titanic.csv --target Sex --class-weight man=2", 1, &["`man`"]);
}

#[test]
fn a_bad_row_is_shown_by_its_line() {
    // Row 28 is on line 32: after the header, an empty line, and a row of two lines.
    let with = |bad: &'static str| {
        table("x,note,w,y\n", 60, move |row| match row {
            0 => "0,\"two\nlines\",1,0.5".into(),
            1 => "1,unanswered,,".into(),
            28 => bad.into(),
            _ => format!("{row},a,1,{row}.5"),
        })
    };
    let desk = Desk::with(&[("good.csv", &with("1,a,1,1"))]);
    desk.ok("train good.csv --target y --weight w --output model");
    for (bad, args, part) in [
        ("1,a,1", "train bad.csv --target y", "expected 4"),
        ("oops,a,1,1", "train bad.csv --target y", "`oops`"),
        ("oops,a,1,1", "predict model bad.csv", "`oops`"),
        ("1,a,-1,1", "train bad.csv --target y --weight w", "weight"),
        ("1,a,-1,1", "evaluate model bad.csv --weight w", "weight"),
        ("1,a,1,1e200", "train bad.csv --target y", "target"),
        ("1,a,1,inf", "evaluate model bad.csv", "target"),
        ("1,a,1,-3", "cv bad.csv --target y --criterion poisson", "Poisson"),
        (",a,1,1", "cv bad.csv --target y --time x", "time"),
    ] {
        desk.write("bad.csv", with(bad));
        desk.refuses(args, 1, &["bad.csv", "line 32", part]);
    }
}

#[test]
fn a_bad_parameter_is_refused_before_the_file_is_read() {
    let desk = Desk::with(&[]);
    for options in [
        "--trees 0",
        "--trees -1",
        "--trees many",
        "--trees 99999999999",
        "--trees 5 --learner tree",
        "--max-features 0",
        "--max-features 1.5",
        "--max-features most",
        "--max-depth 0",
        "--max-leaves 1",
        "--min-split 1",
        "--min-leaf 0",
        "--min-leaf-share 0.7",
        "--min-gain -1",
        "--min-gain nan",
        "--ccp-alpha -1",
        "--criterion best",
        "--learner oak",
        "--task ranking",
        "--sample-size 0",
        "--sample-size -0.5",
        "--sample-size 1.5 --sampler subsample",
        "--sample-size 0.5 --sampler all",
        "--sampler group",
        "--class-weight a=-1",
        "--weight y",
        "--threads -1",
        "--delimiter ab",
        "--decimal x",
        "--folds 1",
        "--metrics luck",
        "--colour",
    ] {
        let typed = options.split(' ').next().unwrap();
        desk.refuses(&format!("cv absent.csv --target y {options}"), 2, &[typed]);
    }
    desk.refuses("train absent.csv", 2, &["--target"]);
}

#[test]
fn what_does_not_suit_the_task_is_refused() {
    let desk = Desk::with(&[("unanswered.csv", "x,y\n1,\n2,\n")]);
    desk.refuses("train unanswered.csv --target y", 1, &["`y`", "missing in every row"]);
    desk.refuses("train titanic.csv --target Sex --task regression", 1, &["`Sex`", "`female`"]);
    desk.refuses("train titanic.csv --target Fare --criterion gini", 1, &["classes"]);
    desk.refuses("cv titanic.csv --target Fare --metrics accuracy", 1, &["`accuracy`"]);
    desk.refuses("cv titanic.csv --target Fare --group Sex", 2, &["--folds", "groups"]);
    desk.ok("train titanic.csv --target Fare --trees 2 --output model");
    desk.refuses("predict model titanic.csv --proba", 2, &["--proba"]);
    desk.refuses("evaluate model titanic.csv --weight Sex", 1, &["`Sex`", "numbers"]);
    desk.refuses("show model --tree 2", 2, &["--tree"]);
}

#[test]
fn a_damaged_model_is_refused() {
    let desk = Desk::with_model();
    let whole = desk.read("model");
    for length in [0, 5, 8, 11, 20, whole.len() / 2, whole.len() - 1] {
        desk.write("cut", &whole[..length]);
        desk.refuses("predict cut titanic.csv", 1, &["cut cannot be used as a model"]);
    }
    for at in (20..whole.len()).step_by(whole.len() / 12) {
        let mut flipped = whole.clone();
        flipped[at] ^= 4;
        desk.write("flipped", flipped);
        desk.refuses("evaluate flipped titanic.csv", 1, &["flipped", "damaged"]);
    }
    desk.refuses("predict titanic.csv model", 1, &["titanic.csv", "not a boscage model"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_small_gzip_of_more_rows_than_memory_holds_is_refused() {
    let packed = |text: &str| {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        std::io::Write::write_all(&mut packer, text.as_bytes()).unwrap();
        packer.finish().unwrap()
    };
    let desk = Desk::with(&[]);
    let million = packed(&"1,0\n2,1\n".repeat(500_000));
    desk.write("rows.gz", [packed("x,y\n"), million.repeat(260)].concat());
    let script = r#"ulimit -v 1500000 && exec "$0" train "$1" --target y --threads 1"#;
    let mut capped = std::process::Command::new("sh");
    capped.args(["-c", script, env!("CARGO_BIN_EXE_boscage")]).arg(desk.path("rows.gz"));
    let output = capped.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && message.contains("not enough memory"), "{message}");
}
