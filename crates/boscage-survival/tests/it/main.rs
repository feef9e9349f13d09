//! Survival forests beside brute force and the textbook estimates.

use boscage::metric::testkit::check_metric;
use boscage::metric::{Metric, Pair};
use boscage::ndarray::Array2;
use boscage::sample::Rng;
use boscage::{Basis, Examples, Folds, Kinds, Runner, Sampling, Shuffling, Table, Trainer};
use boscage_survival::metrics::{BrierScore, Concordance, KaplanMeier, Observed};
use boscage_survival::{Curves, SurvivalForest};

/// Only the first of three columns drives the hazard, by `strength`. Times are whole, so many tie.
fn lifetimes(n_rows: usize, strength: f64, seed: u64) -> (Array2<f64>, Vec<Observed>) {
    let mut rng = Rng::new(seed);
    let x = Array2::from_shape_simple_fn((n_rows, 3), || rng.unit());
    let observe = |x: &f64| {
        let (time, end) = (-40.0 * rng.unit().ln() / (strength * x).exp(), 60.0 * rng.unit());
        Observed { time: time.min(end).ceil(), is_event: time <= end }
    };
    let rows = x.column(0).iter().map(observe).collect();
    (x, rows)
}

fn examples((x, rows): (Array2<f64>, Vec<Observed>)) -> Examples<'static> {
    let (times, events): (Vec<_>, Vec<_>) = rows.iter().map(|row| (row.time, row.is_event)).unzip();
    Examples::regression(x, times).unwrap().with_target("event", &events.into()).unwrap()
}

fn one_tree(max_depth: usize, min_leaf: usize) -> SurvivalForest {
    let mut learner = SurvivalForest {
        sampling: Sampling::AllRows,
        max_features: boscage::MaxFeatures::All,
        ..Default::default()
    };
    (learner.forest.n_trees, learner.forest.limits.max_depth, learner.forest.limits.min_leaf) =
        (1, Some(max_depth), min_leaf);
    learner
}

#[test]
fn one_leaf_gives_the_kaplan_meier_and_nelson_aalen_estimates() {
    let (x, rows) = lifetimes(200, 1.0, 0);
    let weights = Vec::from_iter((0..200).map(|row| f64::from(row % 4) / 3.0));
    let examples = examples((x, rows.clone())).weights(weights.clone()).unwrap();
    let model = one_tree(1, 200).fit(&examples).unwrap();
    let (curves, first, runner) =
        (Curves::of(&model).unwrap(), examples.table().select(&[0]), Runner::new());

    let at = Vec::from_iter((0..70).rev().map(f64::from));
    let (survival, hazard) = (
        curves.survival(&first, &at, &runner).unwrap(),
        curves.cumulative_hazard(&first, &at, &runner).unwrap(),
    );
    let weight = |has: &dyn Fn(&Observed) -> bool| -> f64 {
        rows.iter().zip(&weights).filter(|(row, _)| has(row)).map(|it| it.1).sum()
    };
    let (mut alive, mut sum, mut risk, mut median) = (1.0, 0.0, 0.0, None);
    for (place, &time) in at.iter().enumerate().rev() {
        let events = weight(&|row| row.time == time && row.is_event);
        if events > 0.0 {
            let share = events / weight(&|row| row.time >= time);
            (alive, sum) = (alive * (1.0 - share), sum + share);
            risk += sum;
        }
        median = median.or((alive <= 0.5).then_some(time));
        assert!(
            (survival[[0, place]] - alive).abs() + (hazard[[0, place]] - sum).abs() < 1e-6,
            "{time}"
        );
    }
    assert!((model.predict(&first).unwrap().values[[0, 0]] / risk - 1.0).abs() < 1e-6);
    assert_eq!(curves.median_times(&first, &runner).unwrap(), [median.unwrap()]);
}

#[test]
fn a_split_has_the_highest_log_rank_statistic() {
    for seed in 0..20 {
        let (x, rows) = lifetimes(30, 1.0, seed);
        let hazard = |time| -> f64 {
            let at_risk = |time| rows.iter().filter(|row| row.time >= time).count() as f64;
            rows.iter()
                .filter(|row| row.is_event && row.time <= time)
                .map(|row| 1.0 / at_risk(row.time))
                .sum()
        };
        let statistic = |is_left: &dyn Fn(usize) -> bool| -> f64 {
            let of_side = |side| {
                let own = Vec::from_iter(
                    (0..30).filter(|&row| is_left(row) == side).map(|row| rows[row]),
                );
                let expected: f64 = own.iter().map(|row| hazard(row.time)).sum();
                let excess = own.iter().filter(|row| row.is_event).count() as f64 - expected;
                if own.len() < 5 { f64::NAN } else { excess * excess / expected }
            };
            of_side(true) + of_side(false)
        };
        let best = x
            .indexed_iter()
            .map(|((_, column), &at)| statistic(&|row| x[[row, column]] <= at))
            .fold(0.0, f64::max);
        let examples = examples((x.clone(), rows.clone()));
        let leaves =
            one_tree(1, 5).fit(&examples).unwrap().apply(examples.table(), &Runner::new()).unwrap();
        assert!((statistic(&|row| leaves[[row, 0]] == leaves[[0, 0]]) / best - 1.0).abs() < 1e-5);
    }
}

#[test]
fn a_forest_is_scored_explained_and_saved() {
    let (training, new, runner) =
        (examples(lifetimes(1000, 3.0, 0)), examples(lifetimes(1000, 3.0, 1)), Runner::new());
    let bytes = SurvivalForest::default().fit(&training).unwrap().to_bytes().unwrap();
    let alone = SurvivalForest { runner: Runner::new().threads(1), ..Default::default() };
    assert_eq!(alone.fit(&training).unwrap().to_bytes().unwrap(), bytes);
    let model = boscage_survival::kinds(Kinds::default()).from_bytes(&bytes).unwrap();
    let evaluate = |examples| model.evaluate(examples, &[], &runner).unwrap().0;
    assert_eq!(evaluate(&training).metrics, model.out_of_bag().unwrap().metrics);
    assert_eq!(evaluate(&new).basis, Basis::NewRows);
    let folds = alone.cross_validate(&training, &Folds::Stratified(3), &[]).unwrap();
    for scores in [evaluate(&training), evaluate(&new), folds] {
        assert!((0.66..0.74).contains(&scores.get("concordance").unwrap()), "{scores:?}");
        assert!(scores.metrics[2].value < 0.9 * scores.metrics[2].guess);
    }
    for examples in [&training, &new] {
        let found = model.permutation_importance(examples, &Shuffling::default(), &runner).unwrap();
        assert_eq!(Vec::from_iter(found.top(3).iter().map(|column| column.name.as_str())), ["x0"]);
    }
}

#[test]
fn noise_is_not_flattered_out_of_bag() {
    let (training, runner, mut learner) =
        (examples(lifetimes(600, 0.0, 2)), Runner::new(), SurvivalForest::default());
    learner.forest.limits.min_leaf = 2;
    let model = learner.fit(&training).unwrap();
    let (curves, rows) = (Curves::of(&model).unwrap(), lifetimes(600, 0.0, 2).1);
    let of = |hazards: Array2<f64>| {
        Concordance::Harrell.of(rows.iter().zip(hazards).map(|(&row, risk)| Pair::new(row, risk)))
    };
    assert!(of(curves.cumulative_hazard(training.table(), &[20.0], &runner).unwrap()) > 0.8);
    assert!(
        (of(curves.cumulative_hazard_out_of_bag(&training, &[20.0], &runner).unwrap()) - 0.5).abs()
            < 0.06
    );
    assert!((model.scores().unwrap().metrics[0].value - 0.5).abs() < 0.06);
}

#[test]
fn bad_targets_are_refused_with_their_row() {
    let fit = |times: [f64; 3], events: [f64; 3]| {
        let table = Table::from_columns([("x", vec![1.0, 2.0, 3.0].into())]).unwrap();
        let examples = Examples::regression(table, times.to_vec()).unwrap();
        SurvivalForest::default()
            .fit(&examples.with_target("dead", &events.to_vec().into()).unwrap())
            .unwrap_err()
    };
    assert_eq!(fit([1.0, -2.0, 3.0], [1.0; 3]).row(), Some(1));
    assert!(fit([1.0; 3], [1.0, 1.0, 2.0]).to_string().starts_with("`dead` is 2 in row 2"));
    assert!(fit([1.0; 3], [0.0; 3]).to_string().contains("every time is censored"));
}

#[test]
fn the_metrics_equal_brute_force_and_keep_the_laws() {
    let (x, rows) = lifetimes(80, 2.0, 3);
    let pairs = Vec::from_iter(
        rows.iter().zip(x.column(0)).map(|(&row, x)| Pair::new(row, (9.0 * x).round())),
    );
    let (mut concordant, mut comparable) = (0.0, 0.0);
    for (a, b) in pairs.iter().flat_map(|a| pairs.iter().map(move |b| (a, b))) {
        let (first, second) = (a.actual, b.actual);
        if first.is_event
            && (first.time < second.time || first.time == second.time && !second.is_event)
        {
            concordant +=
                f64::from(a.predicted > b.predicted) + f64::from(a.predicted == b.predicted) / 2.0;
            comparable += 1.0;
        }
    }
    assert!((Concordance::Harrell.of(pairs.clone()) - concordant / comparable).abs() < 1e-12);

    let censoring = &KaplanMeier::of_censoring(rows.iter().map(|&row| (row, 1.0)));
    check_metric(&Concordance::Harrell, &pairs).unwrap();
    check_metric(&Concordance::Uno { censoring, before: 30.0 }, &pairs).unwrap();
    let curves = Vec::from_iter(
        rows.iter().zip(x.rows()).map(|(&row, x)| Pair::new(row, x.to_slice().unwrap())),
    );
    check_metric(&BrierScore { censoring, times: &[5.0, 10.0, 30.0] }, &curves).unwrap();
}

#[test]
fn the_brier_score_counts_those_who_outlast_the_study() {
    let x = lifetimes(400, 0.0, 4).0;
    let observe =
        |row: usize| Observed { time: if row < 100 { 1.0 } else { 2.0 }, is_event: row < 100 };
    let rows = Vec::from_iter((0..400).map(observe));
    let model = SurvivalForest::default().fit(&examples((x, rows))).unwrap();
    let guess = model.scores().unwrap().metrics[2].guess;
    assert!((guess - 0.25 * 0.75).abs() < 1e-12, "{guess}");
}

#[test]
fn rows_without_an_event_are_counted_under_its_name() {
    let table = Table::from_columns([("x", vec![1.0, 2.0, 3.0, 4.0].into())]).unwrap();
    let examples = Examples::regression(table, vec![f64::NAN, 2.0, 3.0, 4.0]).unwrap();
    let events = vec![f64::NAN, f64::NAN, f64::NAN, 1.0];
    let notices = examples.with_target("dead", &events.into()).unwrap().check_target().unwrap();
    let messages = Vec::from_iter(notices.iter().map(|notice| notice.message.as_str()));
    assert_eq!(messages, ["left out 1 row with no `y`", "left out 2 rows with no `dead`"]);
}
