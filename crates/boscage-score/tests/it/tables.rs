//! Joining and scoring tables.

use std::collections::BTreeMap;

use boscage_data::{Categories, Column};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::*;

fn table<const N: usize>(columns: [(&str, Column<'static>); N]) -> Table<'static> {
    Table::from_columns(columns).unwrap()
}

fn single(values: impl Into<Column<'static>>) -> Table<'static> {
    table([("y", values.into())])
}

fn unkeyed(names: &str) -> Scoring<'static> {
    Scoring::new(names.split(' ').map(named))
}

#[test]
fn a_join_equals_a_lookup_whatever_the_order_threads_and_id_types() {
    let mut rng = rng(5);
    let [actual, predicted] = [(); 2].map(|()| {
        let row = |_| ((rng.random_range(-50..250), rng.random_range(0..500)), rng.random::<f64>());
        (0..100_000).map(row).collect::<BTreeMap<(i32, i32), f64>>()
    });
    let errors: Vec<f64> =
        actual.iter().filter_map(|(key, a)| Some((a - predicted.get(key)?).abs())).collect();
    let mut shuffled = |rows: &BTreeMap<(i32, i32), f64>, as_text: bool| {
        let mut rows: Vec<_> =
            rows.iter().map(|(key, &value)| [key.0.into(), key.1.into(), value]).collect();
        rows.shuffle(&mut rng);
        let column = |at: usize| rows.iter().map(|row| row[at]).collect::<Vec<f64>>().into();
        let mut table = table([("user", column(0)), ("item", column(1)), ("value", column(2))]);
        (0..2).filter(|_| as_text).for_each(|at| table.make_categorical(at).unwrap());
        table
    };
    let reports = [(1, false), (2, false), (3, true)].map(|(n_threads, as_text)| {
        let (actual, predicted) = (shuffled(&actual, false), shuffled(&predicted, as_text));
        keyed("mae ndcg@5 f1")
            .threshold(0.5)
            .score(&actual, &[("mine", &predicted)], &Runner::new().threads(n_threads))
            .unwrap()
    });
    assert_eq!([&reports[1], &reports[2]], [&reports[0]; 2]);
    let mine = &reports[0].models[0];
    assert_close(mine.value("mae").unwrap(), errors.iter().sum::<f64>() / errors.len() as f64);
    assert_eq!(
        [mine.n_only_actual, mine.n_only_predicted],
        [actual.len(), predicted.len()].map(|n| n - errors.len())
    );
    let wanted = mine.scores[0].interval.standard_error * 1.96;
    assert!(
        (mine.scores[0].interval.high - mine.scores[0].interval.value - wanted).abs()
            < wanted * 1e-3
    );
}

#[test]
fn many_text_ids_join_alike_in_any_order() {
    let with_ids = |ids: &[u32], offset: f64| {
        let texts = Categories::from_keys(ids.iter().map(Some), |id| format!("id-{id}"));
        let values: Vec<f64> = ids.iter().map(|&id| f64::from(id).sqrt() * offset).collect();
        table([("id", texts.into()), ("y", values.into())])
    };
    let reports = [1, 2].map(|n_threads| {
        let [mut actual, mut predicted] = [0..80_000, 20_000..90_000].map(Vec::from_iter);
        actual.shuffle(&mut rng(n_threads as u64));
        predicted.shuffle(&mut rng(9 + n_threads as u64));
        let (actual, predicted) = (with_ids(&actual, 1.0), with_ids(&predicted, 2.0));
        let runner = Runner::new().threads(n_threads);
        unkeyed("mse").on(["id"]).score(&actual, &[("mine", &predicted)], &runner).unwrap()
    });
    assert_eq!((&reports[0], reports[0].n_scored), (&reports[1], Some(60_000)));
    assert!((reports[0].metrics[0].1 - 49_999.5).abs() < 1e-6);
}

#[test]
fn a_number_matches_its_one_spelling_as_text() {
    let scoring = unkeyed("mae").on(["id"]);
    let with_ids = |ids: Column<'static>| table([("id", ids), ("y", vec![1.0, 2.0].into())]);
    let numbers = with_ids(vec![7.0, 8.0].into());
    let matched = |actual, ids: Vec<&str>| {
        score(&scoring, actual, &with_ids(ids.into())).map(|r| r.models[0].n_matched)
    };
    assert_eq!(matched(&numbers, vec!["007", "8.0"]), Ok(2));
    assert!(matches!(matched(&numbers, vec!["007", "07"]), Err(Error::AmbiguousId { .. })));
    let (texts, long) = (with_ids(vec!["7", "8"].into()), with_ids(vec![7.0, 1e17].into()));
    assert_eq!(matched(&texts, vec!["007", "8"]), Ok(1));
    assert!(
        matched(&long, vec!["7", "8"]).unwrap_err().to_string().contains("give long ids as text")
    );
}

#[test]
fn labels_pair_by_position_and_by_value() {
    let values = |scoring: Scoring, actual: &Table, predicted: Table| -> Vec<f64> {
        score(&scoring, actual, &predicted)
            .unwrap()
            .metrics
            .into_iter()
            .map(|metric| metric.1)
            .collect()
    };
    let (words, flags) =
        (single(vec!["yes", "no", "no", "no"]), single(vec![true, false, false, false]));
    let guess = || single(vec!["yes", "yes", "no", "no"]);
    assert_eq!(values(unkeyed("precision"), &words, guess()), [0.5]);
    assert_eq!(values(unkeyed("precision").positive("no"), &words, guess()), [1.0]);
    assert_eq!(values(unkeyed("accuracy"), &flags, single(vec![1.0, 1.0, 0.0, 0.0])), [0.75]);
    assert_eq!(
        values(unkeyed("precision roc_auc"), &words, single(vec![0.9, 0.6, 0.1, 0.2])),
        [0.5, 1.0]
    );
    assert!(score(&unkeyed("accuracy"), &words, &single(vec![1.0, 0.0, 0.0, 0.0])).is_err());
}

#[test]
fn bad_input_names_its_cause_and_place() {
    let actual = triples("u a 1, u b 0");
    for (scoring, predicted, expected) in [
        (keyed("rmse"), "u b NaN", "mine: column `value` has a missing value in row 0"),
        (keyed("rmse"), "u b NaN, u a NaN", "mine: column `value` has no values"),
        (keyed("rmse"), "u b inf, u a 1", "`inf` in row 0"),
        (keyed("log_loss"), "u b 1.5, u a 1", "`1.5` in row 0"),
        (keyed("rmse"), "v a 1", "mine starts with (user, item) = (v, a)"),
        (keyed("novelty@3"), "u a 1", "needs the history"),
        (unkeyed("rmse"), "u a 1", "any of `user`, `item`, `value`"),
        (unkeyed("ndcg@3"), "u a 1", "keyed by user and item"),
    ] {
        let error = score(&scoring, &actual, &triples(predicted)).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    let error = "rsme".parse::<NamedMetric>().unwrap_err().to_string();
    assert!(error.contains("rmse, mae") && error.contains("ndcg@K"), "{error}");
    assert!("ndcg@0".parse::<NamedMetric>().is_err());
}

#[test]
fn beyond_accuracy_by_hand() {
    let history = triples("p a 1, p a 1, q a 1, r a 1, s a 1, p b 1, q b 1, p c 1");
    let items = table([
        ("item", vec!["a", "b", "c", "d"].into()),
        ("genres", vec!["x|y", "x|z", "w", "w"].into()),
    ]);
    let names = "novelty@2 popularity_bias@2 diversity@2 serendipity@2 catalogue_coverage@2 user_coverage prediction_coverage";
    let (actual, lists) = ("u a 1, u d 1, v c 1, w a 1", "u a 3, u b 2, u d 1, v c 2, v a 1");
    let expected = [0.75, (0.75 + 0.625) / 2.0, 0.75, 0.5 / 3.0, 0.75, 2.0 / 3.0, 0.75];
    assert_scores(keyed(names).history(&history).items(&items), actual, lists, &expected);
}

#[test]
fn several_tables_are_compared_on_the_rows_they_share() {
    let actual = triples("u a 1, u b 2, v a 3, v b 4");
    let (first, second) = (triples("u a 2, u b 4, v a 6, v b 0"), triples("v a 4, u b 3, u a 1"));
    let scoring = keyed("mae mrr@1").threshold(3.0).by_user(true).by_class(true);
    let report =
        scoring.score(&actual, &[("first", &first), ("second", &second)], &Runner::new()).unwrap();
    let json = serde_json::to_value(&report).unwrap();
    assert_eq!((json["metrics"]["mae"].as_f64(), report.n_scored), (Some(2.0), Some(3)));
    assert_eq!(json["models"][0]["by_user"]["metrics"]["mrr@1"], serde_json::json!([null, 1.0]));
    assert_close(report.models[1].scores[0].versus_first.unwrap().difference.value, -4.0 / 3.0);
    let text = report.to_string();
    assert!(text.contains("-1.3333") && text.contains("every table has: 3 of 4"), "{text}");
}

#[test]
fn rankings_of_separate_users_merge() {
    let part = |actual, lists| {
        keyed("mrr@2")
            .partial_rankings(&triples(actual), &triples(lists), &Runner::new())
            .unwrap()
            .remove(0)
    };
    let mut all = part("u a 1, v a 1", "u a 1, v a 1");
    all.merge(&part("w b 1", "w a 2, w b 1")).unwrap();
    assert_close(all.value(), 2.5 / 3.0);
}

fn loans(n_bad: usize) -> Table<'static> {
    single((0..20).map(|row| if row < n_bad { "bad" } else { "good" }).collect::<Vec<_>>())
}

#[test]
fn a_rare_label_is_the_positive_one_and_is_named() {
    for (scoring, n_bad, label, recall) in [
        (unkeyed("recall"), 1, "bad", 0.0),
        (unkeyed("recall"), 5, "good", 1.0),
        (unkeyed("recall").positive("good"), 1, "good", 1.0),
    ] {
        let report = score(&scoring, &loans(n_bad), &loans(0)).unwrap();
        assert_eq!((report.positive.as_deref(), report.metrics[0].1), (Some(label), recall));
        assert!(report.to_string().contains(&format!("positive label is `{label}`")));
    }
}

#[test]
fn probabilities_are_of_the_label_that_their_column_names() {
    let scored = |column| {
        let of_good = (0..20).map(|row| if row < 2 { 0.2 } else { 0.9 }).collect::<Vec<_>>();
        score(&unkeyed("roc_auc recall"), &loans(2), &table([(column, of_good.into())])).unwrap()
    };
    assert_eq!(
        scored("probability_good").metrics,
        [("roc_auc".into(), 1.0), ("recall".into(), 1.0)]
    );
    assert!(scored("y").notices()[0].message.contains("rise with `bad`, but fall"));
}

#[test]
fn wide_characters_keep_the_columns_aligned() {
    let labels = single(vec!["猫猫猫猫", "dog"]);
    let report = score(&unkeyed("accuracy").by_class(true), &labels, &labels).unwrap();
    let text = report.models[0].by_class.as_ref().unwrap().to_string();
    let widths: Vec<_> = text.lines().take(3).map(|line| line.replace('猫', "..").len()).collect();
    assert_eq!(widths, [widths[0]; 3], "{text}");
}
