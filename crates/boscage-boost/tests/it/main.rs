//! Boosting through its public interface.

mod auto;
mod brute_force;
mod constraints;
mod fitting;
mod objectives;
mod sameness;

use boscage_boost::{BinnedData, Binning, BoostParams, BoostedForest, Objective};
use boscage_cpu::Runner;
use boscage_data::{Categories, Column, Schema, Table, Target};
use boscage_ensemble::Ensemble;
use boscage_sample::Rng;

/// Columns of every kind that boosting keeps in its own way, and a noisy signal in them.
fn mixed(n_rows: usize, seed: u64) -> (Table<'static>, Vec<f64>) {
    first_of_mixed(9, n_rows, seed)
}

/// The first seven columns have few levels, and the first six need no sorting of levels.
fn first_of_mixed(n_columns: usize, n_rows: usize, seed: u64) -> (Table<'static>, Vec<f64>) {
    let (mut rng, mut signal) = (Rng::new(seed), vec![0.0; n_rows]);
    let mut columns = Vec::<Column<'_>>::new();
    for (n_values, missing, is_category) in
        [(200, 0.0, false), (90, 0.1, false), (2, 0.0, false), (3, 0.2, false), (4, 0.0, false)]
            .into_iter()
            .chain([(3, 0.0, true), (7, 0.1, true), (140, 0.0, true), (300, 0.05, true)])
            .take(n_columns)
    {
        let draw = |_| Some(rng.below(n_values) as u32).filter(|_| rng.unit() >= missing);
        let codes = Vec::from_iter((0..n_rows).map(draw));
        for (sum, code) in signal.iter_mut().zip(&codes) {
            let step = if is_category { 2.4 } else { 5.0 / n_values as f64 };
            *sum += code.map_or(0.7, |code| (f64::from(code) * step).sin());
        }
        columns.push(if is_category {
            let levels = (0..n_values).map(|level| format!("level {level}")).collect();
            Categories::new(levels, codes.iter().map(|code| code.unwrap_or(u32::MAX)).collect())
                .into()
        } else {
            Vec::from_iter(codes.iter().map(|code| code.map_or(f64::NAN, f64::from))).into()
        });
    }
    signal.iter_mut().for_each(|sum| *sum += rng.unit() - 0.5);
    (Table::from_unnamed_columns(columns).unwrap(), signal)
}

fn classes(signal: &[f64], n_classes: u32) -> Target {
    let class = |value: &f64| {
        (1..n_classes).filter(|&class| *value > f64::from(class) - 1.0).count() as u32
    };
    Target::classes(Vec::from_iter(signal.iter().map(class)))
}

fn bin<'a>(table: &Table<'_>, target: &'a Target, binning: Binning<'a>) -> BinnedData<'a> {
    binning.bin(Schema::of(table), table, target, &Runner::new()).unwrap()
}

fn fit(
    params: &BoostParams,
    table: &Table<'_>,
    target: &Target,
    objective: &dyn Objective,
) -> BoostedForest {
    params.fit(&BinnedData::new(table, target).unwrap(), objective, &Runner::new()).unwrap()
}

fn rounds(n_rounds: usize) -> BoostParams {
    BoostParams { n_rounds, ..BoostParams::default() }
}

/// Row by row.
fn predict(model: &BoostedForest, table: &Table<'_>) -> Vec<f64> {
    model.predict(table, &Runner::new()).unwrap().into_iter().collect()
}

fn bytes(model: &BoostedForest) -> Vec<u8> {
    let whole = (model.members(), model.composition());
    bincode::serde::encode_to_vec(whole, bincode::config::standard()).unwrap()
}

fn rmse(a: &[f64], b: &[f64]) -> f64 {
    (a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / a.len() as f64).sqrt()
}
