//! Small inputs on which libraries disagree, with values from scikit-learn.

use boscage_metric::{ClassScore, ZeroDivision};

use crate::*;

#[test]
fn tied_scores_are_one_step() {
    let rows = Rows::classes(&[0, 0, 1, 1], 2).probabilities(&[0.1, 0.5, 0.5, 0.9]);
    assert_close(value("roc_auc", rows), 0.875);
    assert_close(value("average_precision", rows), 5.0 / 6.0);
    assert_close(value("roc_auc", Rows::classes(&[0, 1, 0, 1], 2).probabilities(&[0.5; 4])), 0.5);
    assert!(value("roc_auc", Rows::classes(&[1, 1], 2).probabilities(&[0.2, 0.7])).is_nan());
}

#[test]
fn only_zero_over_zero_follows_the_setting() {
    use ZeroDivision::{Nan, One, Zero};
    for (setting, precision) in [(Zero, "0"), (One, "1"), (Nan, "NaN")] {
        let rows = Rows::classes(&[0, 1, 1], 2).predicted(&[0, 0, 0]).zero_division(setting);
        assert_eq!(value("precision", rows).to_string(), precision);
        assert_eq!([value("recall", rows), value("f1", rows)], [0.0, 0.0]);
    }
}

#[test]
fn macro_averages_over_classes_seen_on_either_side() {
    assert_close(value("f1_macro", Rows::classes(&[0, 0, 1], 3).predicted(&[0, 2, 1])), 5.0 / 9.0);
    let rows = Rows::classes(&[0, 1], 3).predicted(&[0, 1]);
    assert_close(value("f1_macro", rows), 1.0);
    assert_close(value("f1_macro", rows.averaged_over(&[0, 1, 2])), 2.0 / 3.0);
}

#[test]
fn r2_of_a_constant_target() {
    assert_eq!(value("r2", Rows::values(&[2.0, 2.0], &[2.0, 2.0])), 1.0);
    assert_eq!(value("r2", Rows::values(&[2.0, 2.0], &[2.0, 3.0])), 0.0);
    assert_eq!(value("r2", Rows::values(&[0.1; 3], &[0.1, 0.1, 0.2])), 0.0);
}

#[test]
fn macro_is_the_mean_of_the_classes_scores() {
    let rows = Rows::classes(&[0, 0, 0, 0, 1, 1, 2], 3).predicted(&[0, 0, 1, 2, 1, 1, 1]);
    let totals = rows.confusion(&Runner::new()).unwrap().totals();
    for (class, expected) in (0..).zip([5.0 / 9.0, 5.0 / 6.0, 0.0]) {
        assert_close(ClassScore::F(2.0).of(totals.class(class), ZeroDivision::Zero), expected);
    }
    let names = ["f2_macro", "f2_micro", "f2_weighted", "f1_macro", "f1_micro", "f1_weighted"];
    let expected = [25.0 / 54.0, 4.0 / 7.0, 5.0 / 9.0, 4.0 / 9.0, 4.0 / 7.0, 4.0 / 7.0];
    names
        .iter()
        .zip(expected)
        .for_each(|(name, expected)| assert_close(value(name, rows), expected));
}

#[test]
fn scores_of_numbers_do_not_depend_on_their_unit() {
    let estimate = |name, unit: f64| {
        let [actual, predicted] =
            [[1.0, 2.0, 4.0, 9.0], [2.0, 2.0, 7.0, 5.0]].map(|all| all.map(|x| x * unit));
        named(name).estimate(&Rows::values(&actual, &predicted), &Runner::new()).unwrap()
    };
    assert_close(estimate("r2", 1.0).value, 1.0 - 26.0 / 38.0);
    for unit in [1e-300, 1e-200, 3e-121, 3e119, 1e200] {
        for (name, scale) in
            [("r2", 1.0), ("explained_variance", 1.0), ("rmse", unit), ("mae", unit)]
        {
            let (found, expected) = (estimate(name, unit), estimate(name, 1.0));
            assert_close(found.value / scale, expected.value);
            assert_close(found.standard_error / scale, expected.standard_error);
        }
    }
}

#[test]
fn two_class_metrics_follow_the_positive_class() {
    let shares = [0.4, 0.6, 0.1, 0.9, 0.45, 0.55, 0.2, 0.8];
    let rows = Rows::classes(&[0, 1, 1, 1], 2).probabilities(&shares);
    for (name, of_first, of_second) in
        [("recall", 0.0, 1.0), ("average_precision", 0.5, 11.0 / 12.0)]
    {
        assert!(named(name).has_positive_class());
        assert_close(value(name, rows.positive(0)), of_first);
        assert_close(value(name, rows.positive(None)), of_second);
    }
    assert!(!named("recall_macro").has_positive_class());
}
