//! Holding rows out, stopping, and odd data.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use boscage_boost::{
    BinnedData, Binning, BoostParams, CategoryParams, EarlyStopping, Error, LogLoss, SquaredLoss,
    Subsample,
};
use boscage_cpu::{Cancelled, Monitor, Runner};
use boscage_data::{Table, Target};
use boscage_ensemble::Ensemble;

use crate::{bin, bytes, classes, first_of_mixed, fit, mixed, predict, rmse, rounds};

#[test]
fn early_stopping_keeps_the_best_round_and_learns_nothing_from_held_out_rows() {
    let (table, mut signal) = mixed(1000, 0);
    let held_out = Vec::from_iter(800..1000);
    let categories = CategoryParams { encode_above: Some(8), ..CategoryParams::default() };
    let params = BoostParams { learning_rate: 0.5, categories, ..rounds(500) };
    let stop = |signal: &[f64]| {
        let target = Target::values(signal);
        let data = BinnedData::new(&table, &target).unwrap();
        params
            .fit_until(EarlyStopping::default(), &held_out, &data, &SquaredLoss, &Runner::new())
            .unwrap()
    };
    let (mut model, losses) = stop(&signal);
    assert!(losses.len() < 100 && model.members().len() + 1 < losses.len());
    let loss = rmse(&predict(&model, &table)[800..], &signal[800..]).powi(2) / 2.0;
    assert!((loss - losses.iter().copied().fold(f64::MAX, f64::min)).abs() < 1e-12);

    signal[800..].iter_mut().for_each(|value| *value *= 1.1);
    let mut other = stop(&signal).0;
    model.truncate(3);
    other.truncate(3);
    assert!(bytes(&model) == bytes(&other));
}

#[test]
fn rows_are_held_out_by_class_or_in_whole_groups() {
    let table = Table::without_columns(1001);
    let target = Target::classes(Vec::from_iter(
        (0..1001).map(|row| u32::from(row >= 900) + u32::from(row == 1000)),
    ));
    let held_out = bin(&table, &target, Binning::default()).hold_out(0.1, 0);
    assert_eq!(
        [0..900, 900..1000, 1000..1001]
            .map(|rows| held_out.iter().filter(|&row| rows.contains(row)).count()),
        [91, 10, 0]
    );

    let groups = Vec::from_iter((0..1001).map(|row| row % 91));
    let data = bin(&table, &target, Binning { groups: Some(&groups), ..Binning::default() });
    let folds = data.folds(4, 0);
    assert_eq!(BTreeSet::from_iter(folds.concat()).len(), 1001);
    for (rows, n_groups) in
        folds.into_iter().zip([23, 23, 23, 22]).chain([(data.hold_out(0.2, 0), 18)])
    {
        let own = BTreeSet::from_iter(rows.iter().map(|&row| groups[row]));
        assert_eq!((own.len(), rows.len()), (n_groups, 11 * n_groups));
    }
}

#[test]
fn sampling_rows_changes_the_trees_but_hardly_the_error() {
    let (table, signal) = first_of_mixed(7, 6000, 1);
    let (train, target) = (table.select(&Vec::from_iter(0..4000)), Target::values(&signal[..4000]));
    let errors =
        [Subsample::All, Subsample::Uniform(0.5), Subsample::ByGradient(0.5)].map(|subsample| {
            let model = fit(
                &BoostParams { subsample, max_leaves: Some(6), ..rounds(150) },
                &train,
                &target,
                &SquaredLoss,
            );
            rmse(&predict(&model, &table)[4000..], &signal[4000..])
        });
    assert!(errors[0] < 0.7, "{errors:?}");
    assert!(
        errors[1..].iter().all(|&error| error != errors[0] && error < 1.15 * errors[0]),
        "{errors:?}"
    );
}

#[test]
fn data_with_nothing_to_learn_gives_the_base_score() {
    let blank =
        Table::from_columns([("x", vec![f64::NAN; 50].into()), ("y", vec![1.0; 50].into())])
            .unwrap();
    for table in [Table::without_columns(50), blank, mixed(50, 0).0] {
        let model = fit(&rounds(3), &table, &Target::values([0.1; 50]), &SquaredLoss);
        assert_eq!(predict(&model, &table), [0.1; 50]);
        let model = fit(&rounds(3), &table, &Target::classes([0; 50]), &LogLoss);
        assert!(model.members().iter().all(|tree| tree.n_leaves() == 1));
    }
    let table = mixed(1, 0).0;
    assert_eq!(
        predict(&fit(&rounds(3), &table, &Target::values([4.0]), &SquaredLoss), &table),
        [4.0]
    );
}

#[test]
fn a_monitor_sees_each_round_and_can_stop_the_fit() {
    struct StopAtFive(AtomicUsize);
    impl Monitor for StopAtFive {
        fn step(&self) {
            self.0.fetch_add(1, Relaxed);
        }

        fn is_cancelled(&self) -> bool {
            self.0.load(Relaxed) == 5
        }
    }
    let ((table, signal), monitor) = (mixed(200, 2), Arc::new(StopAtFive(AtomicUsize::new(0))));
    let target = classes(&signal, 3);
    let data = BinnedData::new(&table, &target).unwrap();
    let result = rounds(100).fit(&data, &LogLoss, &Runner::new().monitor(monitor.clone()));
    assert_eq!((result.unwrap_err(), monitor.0.load(Relaxed)), (Error::Cancelled(Cancelled), 5));
}
