//! Thresholds, the size of the target, and missing values.

use boscage::{Learner, Table};

use crate::tables::*;

/// Each row is repeated too, so that the large-node kernels meet the case as well as the tiny ones.
fn assert_predicts_classes(x: &[f64], y: &[i32]) {
    for (learner, copies) in trees().iter().flat_map(|learner| [(learner, 1), (learner, 200)]) {
        let (table, y) = (table_of(x.repeat(copies)), y.repeat(copies));
        assert_eq!(
            classes(&classifier(learner, &table, y.clone()), &table),
            y,
            "{x:?} {learner:?}"
        );
    }
}

#[test]
fn any_two_doubles_can_be_separated() {
    let pairs = [
        [0.0, 1e-7],
        [16777216.0, 16777217.0],
        [1.0 + f64::EPSILON, 1.0 + 2.0 * f64::EPSILON],
        [1e308, 1.7e308],
        [-1.7e308, 1.7e308],
        [0.0, 5e-324],
        [f64::NEG_INFINITY, f64::INFINITY],
        [f64::MAX, f64::INFINITY],
    ];
    pairs.iter().for_each(|x| assert_predicts_classes(x, &[0, 1]));
    assert_predicts_classes(&[f64::NEG_INFINITY, 0.0, 1.0, f64::INFINITY], &[0, 1, 1, 2]);
}

#[test]
fn the_two_zeros_are_one_value() {
    let table = table_of(vec![-0.0, 0.0]);
    for learner in trees() {
        assert_eq!(values(&classifier(&learner, &table, vec![0, 1]), &table), [0.5; 4]);
    }
}

#[test]
fn a_threshold_lies_half_way() {
    let model = regressor(&Learner::tree(), &table_of(vec![0.1, 0.3]), &[0.0, 1.0]);
    assert_eq!(values(&model, &table_of(vec![0.1999, 0.2, 0.2001])), [0.0, 0.0, 1.0]);
}

#[test]
fn the_size_and_offset_of_the_target_do_not_matter() {
    let table = table_of(vec![0.0, 1.0, 2.0, 3.0]);
    for (offset, step) in
        [(0.0, 1e-9), (1e9, 1.0), (0.0, 1e-100), (0.0, 1e-250), (-1e99, 1e90), (1.0, f64::EPSILON)]
    {
        let y = [offset, offset, offset + step, offset + step];
        for learner in trees().into_iter().chain([Learner::tree().max_depth(1)]) {
            assert_eq!(values(&regressor(&learner, &table, &y), &table), y);
        }
    }
}

#[test]
fn the_poisson_criterion_sees_a_small_step_in_large_counts() {
    let (table, y) =
        (table_of(numbers(0..40, |i| i)), numbers(0..40, |i| 100_000 + 10 * i32::from(i >= 13)));
    let stump = Learner::tree().max_depth(1).criterion(boscage::CriterionKind::Poisson);
    assert_eq!(values(&regressor(&stump, &table, &y), &table), y);
}

#[test]
fn a_target_too_large_to_square_is_refused() {
    let examples =
        boscage::Examples::regression(table_of(vec![0.0, 1.0]), vec![0.0, f64::INFINITY]);
    let error = examples.and_then(|examples| Learner::tree().fit(&examples)).unwrap_err();
    assert!(error.to_string().contains("the target of row 1 is inf"), "{error}");
}

#[test]
fn missing_against_present_is_a_split() {
    assert_predicts_classes(&[4.0, 4.0, NAN, NAN, NAN], &[0, 0, 1, 1, 1]);
    assert_predicts_classes(&[f64::NEG_INFINITY, f64::INFINITY, NAN], &[0, 0, 1]);
}

#[test]
fn the_threshold_and_the_side_for_missing_values_are_chosen_together() {
    for y in [[0.0, 0.0, 0.0, 0.0, 6.0, 6.0], [6.0, 6.0, 0.0, 0.0, 6.0, 6.0]] {
        for copies in [1, 50] {
            let (table, y) =
                (table_of([NAN, NAN, 1.0, 2.0, 8.0, 9.0].repeat(copies)), y.repeat(copies));
            assert_eq!(values(&regressor(&Learner::tree().max_depth(1), &table, &y), &table), y);
        }
    }
}

#[test]
fn a_missing_value_that_training_never_saw_follows_the_larger_child() {
    for y in [[7.0, 9.0, 9.0, 9.0, 9.0], [9.0, 9.0, 9.0, 9.0, 7.0]] {
        let model = regressor(&Learner::tree(), &table_of(numbers(1..6, |i| i)), &y);
        assert_eq!(values(&model, &table_of(vec![NAN])), [9.0]);
    }
}

#[test]
fn missing_values_follow_the_larger_child_of_a_large_node_that_had_none() {
    // The first column sets apart the rows in which the second is missing.
    let first = numbers(0..2000, |i| i32::from(i >= 1100));
    let second =
        (0..2000).map(|i| if i < 1100 { f64::from(i % 11 > 0) } else { [0.0, 1.0, NAN][i % 3] });
    let table =
        |a: Vec<f64>, b: Vec<f64>| Table::from_unnamed_columns(vec![a.into(), b.into()]).unwrap();
    let y = numbers(0..2000, |i| if i < 1100 { i32::from(i % 11 > 0) } else { 2 });
    let model = classifier(
        &Learner::tree().counting(boscage::Counting::Scan),
        &table(first, second.collect()),
        y,
    );
    assert_eq!(classes(&model, &table(vec![0.0], vec![NAN])), [1]);
}

#[test]
fn a_finite_value_goes_with_the_finite_ones() {
    let model = regressor(
        &Learner::tree(),
        &table_of(vec![f64::NEG_INFINITY, 0.0, f64::INFINITY]),
        &[0.0, 1.0, 2.0],
    );
    assert_eq!(values(&model, &table_of(vec![-1e300, 1e300])), [1.0, 1.0]);
}

#[test]
fn useless_columns_have_no_importance() {
    let columns = [vec![NAN; 4], vec![3.0; 4], vec![1.0, 2.0, 3.0, 4.0]];
    let table = Table::from_unnamed_columns(columns.map(Into::into).into()).unwrap();
    for learner in trees() {
        let model = classifier(&learner, &table, vec![0, 0, 1, 1]);
        assert_eq!(classes(&model, &table), [0, 0, 1, 1]);
        assert_eq!(model.impurity_importance(), [0.0, 0.0, 1.0]);
    }
}
