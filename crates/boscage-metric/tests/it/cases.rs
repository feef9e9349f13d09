//! Small inputs on which libraries disagree, with values from scikit-learn and trec_eval.

use boscage_metric::{ClassScore, Ties, UsersWithoutRelevant, ZeroDivision};

use crate::*;

#[test]
fn k1_the_ideal_list_holds_all_relevant_items() {
    let expected = [0.7350069851388743, 0.6920202103528978];
    assert_scores(
        keyed("ndcg@3 ndcg_exp@3"),
        "u a 3, u b 2, u c 1",
        "u b 3, u x 2, u a 1",
        &expected,
    );
}

#[test]
fn k2_average_precision_has_two_divisors() {
    let actual = "u a 1, u b 1, u c 1, u d 1";
    assert_scores(
        keyed("map@3 map_min@3"),
        actual,
        "u a 3, u x 2, u b 1",
        &[5.0 / 12.0, 5.0 / 9.0],
    );
}

#[test]
fn k3_a_short_list_is_still_divided_by_k() {
    let expected = [0.4, 2.0 / 3.0, 2.0 / 3.0, 0.7653606369886217];
    assert_scores(
        keyed("precision@5 recall@5 map@5 ndcg@5"),
        "u a 1, u b 1, u c 1",
        "u a 2, u b 1",
        &expected,
    );
    assert_scores(keyed("ndcg@5"), "u a 1", "u a 1", &[1.0]);
}

#[test]
fn k4_ties_never_depend_on_the_order_of_rows() {
    for tied in ["u a 1, u b 1, u c 1", "u c 1, u b 1, u a 1", "u b 1, u a 1, u c 1"] {
        assert_scores(keyed("ndcg@3"), "u a 1", tied, &[0.7103099178571524]);
        assert_scores(keyed("ndcg@3").ties(Ties::ByItem), "u a 1", tied, &[0.5]);
    }
    assert_scores(keyed("mrr"), "u a 1", "u a 1.000000001, u b 1", &[1.0]);
    assert_scores(keyed("mrr").ties(Ties::ByItem), "u 9 1", "u 9 0, u 10 -0", &[1.0]);
}

#[test]
fn k5_users_with_nothing_relevant_are_left_out_and_counted() {
    let lists = "u a 2, u x 1, v a 2, v x 1";
    for actual in ["u a 1", "u a 1, v a 0"] {
        let report = assert_scores(keyed("ndcg@2"), actual, lists, &[1.0]);
        assert_eq!(report.users.unwrap().n_without_relevant, 1);
        assert_scores(
            keyed("ndcg@2").users_without_relevant(UsersWithoutRelevant::Zero),
            actual,
            lists,
            &[0.5],
        );
    }
}

#[test]
fn k6_a_user_without_a_list_counts_as_zero() {
    let report = assert_scores(keyed("ndcg@2"), "u a 1, w a 1", "u a 2, u x 1", &[0.5]);
    assert_eq!(report.models[0].n_users_without_list, Some(1));
}

#[test]
fn k7_a_repeated_key_is_an_error_that_shows_it() {
    let (once, twice) = (triples("u a 1"), triples("u a 3, u x 2, u a 1"));
    for (actual, predicted, place) in [(&once, &twice, "mine"), (&twice, &once, "the actual table")]
    {
        let error = score(&keyed("ndcg@3"), actual, predicted).unwrap_err().to_string();
        assert!(
            error.starts_with(place) && error.contains("(u, a) is in both row 0 and row 2"),
            "{error}"
        );
    }
}

#[test]
fn k8_tied_scores_are_one_step() {
    let rows = Rows::classes(&[0, 0, 1, 1], 2).probabilities(&[0.1, 0.5, 0.5, 0.9]);
    assert_close(value("roc_auc", rows), 0.875);
    assert_close(value("average_precision", rows), 5.0 / 6.0);
    assert_close(value("roc_auc", Rows::classes(&[0, 1, 0, 1], 2).probabilities(&[0.5; 4])), 0.5);
    assert!(value("roc_auc", Rows::classes(&[1, 1], 2).probabilities(&[0.2, 0.7])).is_nan());
}

#[test]
fn k9a_only_zero_over_zero_follows_the_setting() {
    use ZeroDivision::{Nan, One, Zero};
    for (setting, precision) in [(Zero, "0"), (One, "1"), (Nan, "NaN")] {
        let rows = Rows::classes(&[0, 1, 1], 2).predicted(&[0, 0, 0]).zero_division(setting);
        assert_eq!(value("precision", rows).to_string(), precision);
        assert_eq!([value("recall", rows), value("f1", rows)], [0.0, 0.0]);
    }
}

#[test]
fn k9b_macro_averages_over_classes_seen_on_either_side() {
    assert_close(value("f1_macro", Rows::classes(&[0, 0, 1], 3).predicted(&[0, 2, 1])), 5.0 / 9.0);
    let rows = Rows::classes(&[0, 1], 3).predicted(&[0, 1]);
    assert_close(value("f1_macro", rows), 1.0);
    assert_close(value("f1_macro", rows.averaged_over(&[0, 1, 2])), 2.0 / 3.0);
}

#[test]
fn k9c_r2_of_a_constant_target() {
    assert_eq!(value("r2", Rows::values(&[2.0, 2.0], &[2.0, 2.0])), 1.0);
    assert_eq!(value("r2", Rows::values(&[2.0, 2.0], &[2.0, 3.0])), 0.0);
    assert_eq!(value("r2", Rows::values(&[0.1; 3], &[0.1, 0.1, 0.2])), 0.0);
}

#[test]
fn k10_macro_is_the_mean_of_the_classes_scores() {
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
