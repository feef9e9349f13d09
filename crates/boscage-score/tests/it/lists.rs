//! Small lists on which libraries disagree, with values from trec_eval.

use boscage_metric::{Ties, UsersWithoutRelevant};

use crate::*;

#[test]
fn the_ideal_list_holds_all_relevant_items() {
    let expected = [0.7350069851388743, 0.6920202103528978];
    assert_scores(
        keyed("ndcg@3 ndcg_exp@3"),
        "u a 3, u b 2, u c 1",
        "u b 3, u x 2, u a 1",
        &expected,
    );
}

#[test]
fn average_precision_has_two_divisors() {
    let actual = "u a 1, u b 1, u c 1, u d 1";
    assert_scores(
        keyed("map@3 map_min@3"),
        actual,
        "u a 3, u x 2, u b 1",
        &[5.0 / 12.0, 5.0 / 9.0],
    );
}

#[test]
fn a_short_list_is_still_divided_by_k() {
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
fn ties_never_depend_on_the_order_of_rows() {
    for tied in ["u a 1, u b 1, u c 1", "u c 1, u b 1, u a 1", "u b 1, u a 1, u c 1"] {
        assert_scores(keyed("ndcg@3"), "u a 1", tied, &[0.7103099178571524]);
        assert_scores(keyed("ndcg@3").ties(Ties::ByItem), "u a 1", tied, &[0.5]);
    }
    assert_scores(keyed("mrr"), "u a 1", "u a 1.000000001, u b 1", &[1.0]);
    assert_scores(keyed("mrr").ties(Ties::ByItem), "u 9 1", "u 9 0, u 10 -0", &[1.0]);
}

#[test]
fn users_with_nothing_relevant_are_left_out_and_counted() {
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
fn a_user_without_a_list_counts_as_zero() {
    let report = assert_scores(keyed("ndcg@2"), "u a 1, w a 1", "u a 2, u x 1", &[0.5]);
    assert_eq!(report.models[0].n_users_without_list, Some(1));
}

#[test]
fn a_repeated_key_is_an_error_that_shows_it() {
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
fn values_that_count_the_places_are_not_taken_for_scores() {
    let actual = "u a 1, v a 1";
    for lists in
        ["u a 1, u b 2, u c 3, v c 3, v a 1, v b 2", "u a 0, u b 1, u c 2, u d 3, v a 0, v b 1"]
    {
        let error = score(&keyed("mrr"), &triples(actual), &triples(lists)).unwrap_err();
        assert!(error.to_string().starts_with("mine: ") && error.to_string().contains("ranks"));
        assert_scores(keyed("mrr").ranks(true), actual, lists, &[1.0]);
        assert_scores(keyed("hit_rate@1").ranks(false), actual, lists, &[0.0]);
    }
    assert_scores(keyed("hit_rate@1"), actual, "u a 1, u b 2, u c 3, v c 5, v a 1, v b 2", &[0.0]);
    let few = assert_scores(keyed("mrr"), "u a 1", "u a 1, u b 2", &[0.5]);
    assert!(few.notices()[0].message.contains("may be ranks"));
}

#[test]
fn parts_are_taken_for_ranks_only_if_all_of_them_are() {
    let part = |actual, lists| {
        keyed("mrr")
            .partial(&triples(actual), &[("mine", &triples(lists))], &Runner::new())
            .unwrap()
    };
    let mut all = part("u a 1", "u a 1, u b 2, u c 3");
    all.merge(&part("v a 1", "v a 1, v b 2, v c 3")).unwrap();
    assert!(all.finish().unwrap_err().to_string().contains("ranks"));
    all.merge(&part("w a 1", "w a 2, w b 2")).unwrap();
    assert!(all.finish().is_ok());
}
