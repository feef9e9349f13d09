//! The public behaviour of the metrics.

mod cases;
mod laws;
mod oracles;

use boscage_cpu::Runner;
use boscage_metric::{NamedMetric, Rows};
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

fn value(name: &str, rows: Rows) -> f64 {
    named(name).value(&rows, &Runner::new()).unwrap()
}
