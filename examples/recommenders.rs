//! Which of two recommenders is better, and is the gap more than chance?
//!
//! Run it with `cargo run --example recommenders -- ACTUAL FIRST SECOND`. Each file has the columns
//! `user`, `item` and `rating`, in any order of rows. With no arguments it reads the made-up
//! ratings in `data/recommenders`.

use std::path::{Path, PathBuf};

use boscage::metric::{Report, Scoring};
use boscage::{NamedMetric, Runner};
use boscage_io::{ReadOptions, Source};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const KEYS: [&str; 2] = ["user", "item"];

fn compare([actual, first, second]: &[PathBuf; 3]) -> Result<Report> {
    let options = ReadOptions { ids: KEYS.map(String::from).into(), ..ReadOptions::default() };
    let read = |path| boscage_io::read(&Source::path(path), &options).map(|loaded| loaded.table);
    let metrics = NamedMetric::parse_all(["rmse", "mae", "f1", "precision@2", "ndcg@3"])?;
    // Four stars and up count as good, and as relevant in a list.
    let scoring = Scoring::new(metrics).on(KEYS).threshold(4.0);
    let predicted = [("first", &read(first)?), ("second", &read(second)?)];
    Ok(scoring.score(&read(actual)?, &predicted, &Runner::new())?)
}

fn made_up() -> [PathBuf; 3] {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("data/recommenders");
    ["actual.csv", "first.csv", "second.csv"].map(|name| folder.join(name))
}

fn main() -> Result<()> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    let paths = if paths.is_empty() { Ok(made_up()) } else { paths.try_into() };
    print!("{}", compare(&paths.map_err(|_| "expected three files: ACTUAL FIRST SECOND")?)?);
    Ok(())
}

/// The first is always off by a star and a half, and the second by a quarter or a half.
#[test]
fn the_second_is_clearly_better() {
    let report = compare(&made_up()).unwrap();
    assert_eq!(
        report.models.iter().map(|m| m.value("mae")).collect::<Vec<_>>(),
        [Some(1.5), Some(0.375)]
    );
    assert!(report.models[1].scores[1].versus_first.unwrap().p_value < 0.001);
}
