//! What must not change a model.

use boscage_boost::{
    Binning, BoostParams, Booster, CategoryParams, Error, LogLoss, SquaredLoss, Subsample,
};
use boscage_cpu::{Runner, simd};
use boscage_data::{Schema, SparseMatrix, Table, Target};
use boscage_sample::Rng;
use boscage_split::{MaxFeatures, Monotone};
use ndarray::Array2;

use crate::{bin, bytes, classes, first_of_mixed, fit, mixed, predict, rmse, rounds};

fn random() -> BoostParams {
    BoostParams {
        max_features: MaxFeatures::Fraction(0.6),
        n_thresholds: Some(2),
        subsample: Subsample::ByGradient(0.6),
        categories: CategoryParams { encode_above: Some(200), ..CategoryParams::default() },
        ..rounds(2)
    }
}

#[test]
fn threads_and_simd_levels_give_the_same_bytes() {
    let (table, signal) = mixed(110_000, 0);
    let mut monotone = vec![Monotone::Free; table.n_columns()];
    monotone[0] = Monotone::Falling;
    for (params, n_classes) in [(BoostParams { monotone, ..rounds(2) }, 2), (random(), 3)] {
        let target = classes(&signal, n_classes);
        let model = |simd, n_threads| {
            let runner = Runner::new().threads(n_threads);
            let data = Binning { simd, ..Binning::default() }.bin(
                Schema::of(&table),
                &table,
                &target,
                &runner,
            );
            bytes(&params.fit(&data.unwrap(), &LogLoss, &runner).unwrap())
        };
        let expected = model(simd::level(), 1);
        for ((name, level), n_threads) in simd::levels().into_iter().zip([7, 2, 3, 1]) {
            assert!(model(level, n_threads) == expected, "{name} on {n_threads} threads");
        }
    }
}

#[test]
fn a_sparse_matrix_gives_the_model_of_its_dense_form() {
    let mut rng = Rng::new(0);
    let dense = Array2::from_shape_fn((5000, 70), |(_, column)| match rng.below(2 + column) {
        0 if column % 5 == 0 && rng.below(4) == 0 => f64::NAN,
        0 => rng.below(if column % 2 == 0 { 400 } else { 5 }) as f64 - 2.0,
        _ => 0.0,
    });
    let signal = dense
        .rows()
        .into_iter()
        .map(|row| row.iter().map(|it| it.clamp(-1.0, 1.0).max(-2.0)).sum());
    let target = Target::values(Vec::from_iter(signal));
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in dense.rows() {
        for (column, &value) in (0..).zip(row).filter(|(_, value)| **value != 0.0) {
            columns.push(column);
            values.push(value);
        }
        starts.push(values.len());
    }
    let sparse = Table::from(SparseMatrix::new(70, starts, columns, values).unwrap());
    let params = BoostParams { max_leaves: Some(60), min_leaf: 3, ..rounds(10) };
    let [sparse, dense] =
        [sparse, dense.into()].map(|table| bytes(&fit(&params, &table, &target, &SquaredLoss)));
    assert!(sparse == dense);
}

#[test]
fn a_weight_acts_as_that_many_copies() {
    let (table, signal) = first_of_mixed(6, 600, 4);
    let weights = Vec::from_iter((0..600).map(|row| f64::from(row % 3)));
    let copies = Vec::from_iter((0..600).flat_map(|row| vec![row; row % 3]));
    let params = BoostParams { min_leaf: 1, max_leaves: Some(6), l2: 5.0, ..rounds(5) };
    let binning = Binning { max_bins: 20, ..Binning::default() };

    let target = Target::values(signal.clone());
    let data = bin(&table, &target, Binning { weights: Some(&weights), ..binning.clone() });
    let weighted = params.fit(&data, &SquaredLoss, &Runner::new()).unwrap();
    let (table, target) = (
        table.select(&copies),
        Target::values(Vec::from_iter(copies.iter().map(|&row| signal[row]))),
    );
    let repeated =
        params.fit(&bin(&table, &target, binning), &SquaredLoss, &Runner::new()).unwrap();
    assert!(rmse(&predict(&weighted, &table), &predict(&repeated, &table)) < 1e-7);
}

#[test]
fn the_scale_of_the_target_or_of_the_weights_changes_no_split() {
    let (table, signal) = mixed(600, 5);
    let categories = CategoryParams { smoothing: 0.0, ..CategoryParams::default() };
    let params = BoostParams { min_hessian: 0.0, categories, ..rounds(5) };
    let predictions = |scale: f64, weight: f64| {
        let (target, weights) =
            (Target::values(Vec::from_iter(signal.iter().map(|it| it * scale))), vec![weight; 600]);
        let data = bin(&table, &target, Binning { weights: Some(&weights), ..Binning::default() });
        let model = params.fit(&data, &SquaredLoss, &Runner::new())?;
        Ok(Vec::from_iter(predict(&model, &table).iter().map(|it| it / scale)))
    };
    for (scale, weight) in
        [(2f64.powi(80), 1.0), (2f64.powi(-80), 2f64.powi(-200)), (1.0, 2f64.powi(200))]
    {
        assert_eq!(predictions(scale, weight), predictions(1.0, 1.0));
    }
    assert_eq!(predictions(1e60, 1.0), Err(Error::Diverged { round: 1 }));
}

#[test]
fn going_on_from_a_model_gives_the_one_fitted_at_once() {
    let ((table, signal), runner) = (mixed(800, 6), Runner::new());
    let target = classes(&signal, 3);
    let data = bin(&table, &target, Binning::default());
    let params =
        |n_rounds| BoostParams { n_rounds, categories: CategoryParams::default(), ..random() };
    let mut booster = Booster::new(&params(7), &data, &LogLoss, &[]).unwrap();
    booster.resume(params(3).fit(&data, &LogLoss, &runner).unwrap(), &table, &runner).unwrap();
    booster.run(&runner, |_| Ok::<_, Error>(false)).unwrap();
    assert!(bytes(booster.forest()) == bytes(&params(7).fit(&data, &LogLoss, &runner).unwrap()));
}
