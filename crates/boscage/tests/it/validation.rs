//! Scores and cross-validation.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use boscage::{
    Column, CriterionKind, Error, Examples, Folds, Learner, Monitor, NamedMetric, Runner, Table,
};

use crate::tables::*;

fn counted(y: Vec<f64>) -> Examples<'static> {
    Examples::classification(table_of(numbers(0..y.len() as i32, |i| i)), y).unwrap()
}

#[test]
fn scores_stand_beside_those_of_guessing_and_take_new_classes() {
    let model = classifier(&Learner::tree(), &table_of(vec![0, 1, 2]), vec!["a", "b", "b"]);
    let examples =
        Examples::classification(table_of(vec![0, 0, 1, 2]), vec!["a", "a", "b", "new"]).unwrap();
    let metrics = NamedMetric::parse_all(["accuracy", "brier"]).unwrap();
    let (scores, _) = model.evaluate(&examples, &metrics, &Runner::new()).unwrap();
    assert_eq!((scores.metrics[0].value, scores.metrics[0].guess), (0.75, 0.25));
    assert_eq!(scores.classes, ["a", "b", "new"]);
    assert_eq!(scores.confusion.to_dense(3), [[2.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 1.0, 0.0]]);
}

#[test]
fn numbered_classes_sort_by_value() {
    let model = classifier(&Learner::tree(), &table_of(vec![0, 1, 2]), vec![10, 9, -1]);
    assert_eq!(model.outputs()[0].classes, ["-1", "9", "10"]);
}

#[test]
fn stratified_folds_spread_each_class() {
    let folds = Folds::Stratified(5).deal(&counted(numbers(0..100, |i| i / 90)), 0).unwrap();
    for fold in 0..5 {
        let count = |folds: &[usize]| folds.iter().filter(|&&own| own == fold).count();
        assert_eq!((count(&folds[..90]), count(&folds[90..])), (18, 2));
    }
}

#[test]
fn a_group_is_never_on_both_sides() {
    // Each group has a class of its own, so only a leak could predict it.
    let groups = numbers(0..120, |i| i / 10);
    let examples = counted(groups.clone()).groups(&groups.into()).unwrap();
    let accuracy =
        |folds| Learner::tree().cross_validate(&examples, &folds, &[]).unwrap().get("accuracy");
    assert!(accuracy(Folds::ByGroup(4)) == Some(0.0) && accuracy(Folds::Stratified(4)) > Some(0.8));
    let error = Folds::ByGroup(13).deal(&examples, 0).unwrap_err();
    assert!(error.to_string().contains("number of groups, which is 12"), "{error}");
}

#[test]
fn folds_in_time_predict_only_from_the_past() {
    let times = numbers(0..12, |i| (11 - i) / 2);
    let examples = Examples::regression(table_of(times.clone()), times.clone()).unwrap();
    let times = Column::from(times);
    let folds = Folds::InTime(2, &times);
    assert_eq!(folds.deal(&examples, 0).unwrap(), [2, 2, 2, 2, 1, 1, 1, 1, 0, 0, 0, 0]);
    // A tree cannot go past the last time that it saw, so it is 1 or 2 short.
    let scores = Learner::tree().cross_validate(&examples, &folds, &[]).unwrap();
    assert_eq!((scores.n_rows, scores.get("mae")), (8, Some(1.5)));
    // The mean of the past is 0.5 for times 2 and 3, and 1.5 for times 4 and 5.
    assert_eq!(scores.metrics[1].guess, 2.5);
}

#[test]
fn a_monitor_sees_progress_and_can_stop_it() {
    struct StopAfterThree(AtomicUsize);
    impl Monitor for StopAfterThree {
        fn step(&self) {
            self.0.fetch_add(1, Ordering::Relaxed);
        }

        fn is_cancelled(&self) -> bool {
            self.0.load(Ordering::Relaxed) >= 3
        }
    }
    let monitor = Arc::new(StopAfterThree(AtomicUsize::new(0)));
    let learner = Learner::forest().runner(Runner::new().threads(1).monitor(monitor.clone()));
    assert!(matches!(learner.fit(&counted(numbers(0..50, |i| i % 2))), Err(Error::Cancelled(_))));
    assert_eq!(monitor.0.load(Ordering::Relaxed), 3);
}

#[test]
fn a_slow_search_stops_within_a_node() {
    struct StopAtTheTenthAsking(AtomicUsize);
    impl Monitor for StopAtTheTenthAsking {
        fn is_cancelled(&self) -> bool {
            self.0.fetch_add(1, Ordering::Relaxed) >= 9
        }
    }
    let columns = (0..30).map(|name| (name.to_string(), numbers(0..50, |i| i).into()));
    let table = Table::from_columns(columns).unwrap();
    let examples = Examples::regression(table, numbers(0..50, |i| i / 25)).unwrap();
    let runner = Runner::new().threads(1).monitor(Arc::new(StopAtTheTenthAsking(0.into())));
    let learner = Learner::tree().criterion(CriterionKind::AbsoluteError).runner(runner);
    assert!(matches!(learner.fit(&examples), Err(Error::Cancelled(_))));
}
