//! Ten million rows on two threads. `peers.py` builds the same rows, and checks these values.
//!
//! Prints a line for each job: its name, the best of three times in seconds, and its values.

use std::time::Instant;

use boscage_cpu::Runner;
use boscage_data::Table;
use boscage_metric::{Error, NamedMetric, Rows, Scoring};

const N_ROWS: u64 = 10_000_000;

/// A fixed pseudo-random number below 1.
fn noise(number: u64) -> f64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = number.wrapping_mul(ODD);
    ((mixed ^ mixed >> 32).wrapping_mul(ODD) >> 11) as f64 / (1u64 << 53) as f64
}

fn rating(pair: u64) -> f64 {
    (noise(pair) * 5.0).floor() + 1.0
}

fn prediction(pair: u64) -> f64 {
    rating(pair) + 6.0 * noise(pair + N_ROWS) - 3.0
}

/// The first `n_items` of the hundred items of each of 100,000 users, shuffled by `seed`.
fn table(n_items: u64, seed: u64, value: fn(u64) -> f64) -> Result<Table<'static>, Error> {
    let pairs = (0..N_ROWS).filter(|pair| pair % 100 < n_items);
    let mut pairs: Vec<_> =
        pairs.map(|pair| (noise(pair + seed * N_ROWS).to_bits(), pair)).collect();
    pairs.sort_unstable();
    let column =
        |of: fn(u64) -> f64| pairs.iter().map(|&(_, pair)| of(pair)).collect::<Vec<_>>().into();
    Ok(Table::from_columns([
        ("user", column(|pair| (pair / 100) as f64)),
        ("item", column(|pair| (pair * 7919 % 50_021) as f64)),
        ("value", column(value)),
    ])?)
}

fn time(name: &str, job: impl Fn() -> Result<Vec<f64>, Error>) -> Result<(), Error> {
    let (mut best, mut values) = (f64::INFINITY, Vec::new());
    for _ in 0..3 {
        let start = Instant::now();
        values = job()?;
        best = best.min(start.elapsed().as_secs_f64());
    }
    let values: Vec<_> = values.iter().map(f64::to_string).collect();
    println!("{name} {best:.3} {}", values.join(" "));
    Ok(())
}

fn main() -> Result<(), Error> {
    let runner = Runner::new().threads(2);
    let predicted = table(100, 2, prediction)?;
    let score = |actual: &Table, names: &[&str], with_intervals| {
        let scoring = Scoring::new(NamedMetric::parse_all(names)?)
            .on(["user", "item"])
            .intervals(with_intervals);
        let report = scoring.score(actual, &[("predicted", &predicted)], &runner)?;
        Ok(report.metrics.into_iter().map(|(_, value)| value).collect())
    };
    let (all, tenth) = (table(100, 3, rating)?, table(10, 3, rating)?);
    time("join", || score(&all, &["rmse"], false))?;
    time("join_with_interval", || score(&all, &["rmse"], true))?;
    time("ranking", || score(&tenth, &["precision@10", "recall@10", "map@10", "ndcg@10"], true))?;

    let actual: Vec<_> = (0..N_ROWS).map(|row| u32::from(rating(row) >= 4.0)).collect();
    let scores: Vec<_> = (0..N_ROWS).map(|row| (prediction(row) + 2.0) / 10.0).collect();
    let classes: Vec<_> = scores.iter().map(|&score| u32::from(score > 0.55)).collect();
    let rows = Rows::classes(&actual, 2).predicted(&classes).probabilities(&scores);
    for metric in NamedMetric::parse_all(["f1", "roc_auc"])? {
        time(metric.name(), || Ok(vec![metric.value(&rows, &runner)?]))?;
    }
    Ok(())
}
