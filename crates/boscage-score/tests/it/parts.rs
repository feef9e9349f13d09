//! Tables that are scored in parts, against the same tables scored at once.

use boscage_cpu::Runner;
use boscage_data::{Column, Table};
use boscage_score::{PartialReport, Report, Scoring, ScoringError as Error};
use rand::RngExt;

use crate::{assert_close, keyed, rng, score, triples};

/// Four in five of `n_users` times 12 pairs, with the weight 0 for each row of user 3.
fn table(seed: u64, n_users: i32, value: impl Fn(i32, f64) -> f64) -> Table<'static> {
    let mut rng = rng(seed);
    let pairs: Vec<_> = (0..n_users * 12).filter(|_| rng.random_bool(0.8)).collect();
    let column = |of: &mut dyn FnMut(i32) -> f64| -> Column {
        pairs.iter().map(|&pair| of(pair)).collect::<Vec<_>>().into()
    };
    Table::from_columns([
        ("user", column(&mut |pair| (pair / 12).into())),
        ("item", column(&mut |pair| (pair % 12).into())),
        ("value", column(&mut |pair| value(pair / 12, rng.random()))),
        ("weight", column(&mut |pair| if pair / 12 == 3 { 0.0 } else { (1 + pair % 3).into() })),
    ])
    .unwrap()
}

fn of_users(table: &Table, users: &std::ops::Range<f64>) -> Table<'static> {
    let rows = (0..table.n_rows()).filter(|&row| users.contains(&table.column(0).number(row)));
    table.select(&rows.collect::<Vec<_>>())
}

/// The reports from the whole tables and from parts, of which some are empty or have one user.
fn both_ways(scoring: Scoring, actual: &Table<'static>, predicted: &Table<'static>) -> [Report; 2] {
    let scoring = scoring.actual_column("value").predicted_column("value");
    let whole = score(&scoring, actual, predicted).unwrap();
    let scoring = scoring.whole_values([actual, predicted].map(|all| all.column(2).into_owned()));
    let parts = [0.0, 0.0, 1.0, 3.0, 4.0, 11.0, 20.0, 1e9].windows(2).map(|ends| {
        let [actual, predicted] = [actual, predicted].map(|all| of_users(all, &(ends[0]..ends[1])));
        let part = scoring.partial(&actual, &[("mine", &predicted)], &Runner::new()).unwrap();
        serde_json::from_value::<PartialReport>(serde_json::json!(part)).unwrap()
    });
    let merged = parts.reduce(|mut all, part| {
        all.merge(&part).unwrap();
        all
    });
    [whole, merged.unwrap().finish().unwrap()]
}

#[test]
fn parts_give_the_values_and_the_notes_of_the_whole() {
    let stars = |_, unit: f64| (unit * 6.0).floor();
    let by_user = |user, unit: f64| f64::from(user / 5) + unit.round();
    let coin = |user, unit: f64| if user < 3 { 0.0 } else { unit.round() };
    let rare = |user, unit: f64| if user < 3 && unit < 0.9 { 2.0 } else { 3.0 };
    let chance = |user, unit: f64| if user < 3 { unit.round() } else { unit };
    let lists = "rmse r2 f1 ndcg@3 map@5 recall@2 user_coverage@10 prediction_coverage";
    let cases = [
        (keyed(lists).threshold(5.0), table(1, 20, stars), table(2, 24, |_, unit| 6.0 * unit)),
        (keyed("mae ndcg@3"), table(1, 24, stars), table(2, 20, stars)),
        (keyed("f1_macro kappa accuracy"), table(1, 20, by_user), table(2, 20, by_user)),
        (keyed("recall"), table(1, 20, rare), table(2, 20, rare)),
        (keyed("recall").positive("2"), table(1, 20, by_user), table(2, 20, by_user)),
        (
            keyed("f1 roc_auc log_loss").weight_column("weight"),
            table(1, 20, coin),
            table(2, 20, chance),
        ),
    ];
    for (scoring, actual, predicted) in cases {
        let [whole, merged] = both_ways(scoring, &actual, &predicted);
        assert_eq!(
            (merged.notices(), merged.metrics.len()),
            (whole.notices(), whole.metrics.len())
        );
        merged.metrics.iter().zip(&whole.metrics).for_each(|(a, b)| assert_close(a.1, b.1));
    }
}

#[test]
fn an_area_of_many_scores_says_how_exact_it_is() {
    let (actual, predicted) =
        (table(1, 9000, |_, unit| unit.round()), table(1, 9000, |_, unit| unit * 7.0 % 1.0));
    let [whole, merged] = both_ways(keyed("roc_auc"), &actual, &predicted);
    let bound = merged.models[0].scores[0].error_bound;
    assert!((merged.metrics[0].1 - whole.metrics[0].1).abs() <= bound && bound < 1e-4, "{bound}");
    assert!(merged.notices()[0].message.contains("roc_auc is from binned scores, and within"));
}

#[test]
fn what_cannot_be_scored_in_parts_is_refused() {
    let part = |metrics, actual, predicted| {
        keyed(metrics).partial(&triples(actual), &[("mine", &triples(predicted))], &Runner::new())
    };
    let mut first = part("accuracy", "u a 1", "u a 2").unwrap();
    assert_eq!(
        first.merge(&part("accuracy", "v a 2", "v a 3").unwrap()),
        Err(Error::DifferentLabels)
    );
    assert_eq!(
        first.merge(&part("kappa", "v a 1", "v a 2").unwrap()),
        Err(boscage_metric::Error::DifferentMetrics.into())
    );
    assert!(matches!(
        part("mae", "u a 1", "u b 1").unwrap().finish(),
        Err(Error::NothingShared(_))
    ));
    assert!(part("novelty@2", "u a 1", "u a 1").unwrap_err().to_string().contains("one machine"));
}
