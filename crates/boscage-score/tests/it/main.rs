//! The public behaviour of scoring tables.

mod lists;
mod parts;
mod tables;
mod ties;

use boscage_cpu::Runner;
use boscage_data::Table;
use boscage_metric::NamedMetric;
use boscage_score::{Report, Scoring, ScoringError as Error};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

fn rng(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-12, "found {found}; expected {expected}");
}

fn named(name: &str) -> NamedMetric {
    name.parse().unwrap()
}

/// A table of `user`, `item` and `value` from rows such as `"u a 3, u b 1"`.
fn triples(rows: &str) -> Table<'static> {
    let cells = |at| rows.split(',').map(move |row| row.split_whitespace().nth(at).unwrap());
    let values: Vec<f64> = cells(2).map(|value| value.parse().unwrap()).collect();
    let [users, items] = [0, 1].map(|at| cells(at).collect::<Vec<_>>().into());
    Table::from_columns([("user", users), ("item", items), ("value", values.into())]).unwrap()
}

fn keyed(names: &str) -> Scoring<'static> {
    Scoring::new(names.split(' ').map(named)).on(["user", "item"])
}

fn score(scoring: &Scoring, actual: &Table, predicted: &Table) -> Result<Report, Error> {
    scoring.score(actual, &[("mine", predicted)], &Runner::new())
}

#[track_caller]
fn assert_scores(scoring: Scoring, actual: &str, predicted: &str, expected: &[f64]) -> Report {
    let report = score(&scoring, &triples(actual), &triples(predicted)).unwrap();
    assert_eq!(report.metrics.len(), expected.len());
    for ((_, found), expected) in report.metrics.iter().zip(expected) {
        assert_close(*found, *expected);
    }
    report
}
