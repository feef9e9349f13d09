//! Intervals and label sets cover new rows as often as they say.

use boscage::ndarray::{Array2, Array3, s};
use boscage::sample::Rng;
use boscage::{CriterionKind, Examples, Learner, Model, Runner, Sampling, Table, Targets, Task};

/// Two features, and a target whose noise grows twentyfold with the second.
fn noisy(n_rows: usize, seed: u64) -> (Table<'static>, Array2<f64>, Vec<f64>) {
    let mut rng = Rng::new(seed);
    let x = Array2::from_shape_simple_fn((n_rows, 2), || rng.unit());
    let target = |row| 3.0 * x[[row, 0]] + (0.1 + 2.0 * x[[row, 1]]) * (rng.unit() - rng.unit());
    let y = (0..n_rows).map(target).collect();
    (x.clone().into(), x, y)
}

fn regressor(learner: &Learner, n_rows: usize, seed: u64) -> Model {
    let (table, _, y) = noisy(n_rows, seed);
    crate::tables::regressor(learner, &table, &y)
}

fn share(hits: impl Iterator<Item = bool> + Clone) -> f64 {
    hits.clone().filter(|&hit| hit).count() as f64 / hits.count() as f64
}

fn covered(ends: &Array3<f64>, y: &[f64], output: usize, chosen: impl Fn(usize) -> bool) -> f64 {
    let rows = (0..y.len()).filter(|&row| chosen(row));
    share(rows.map(|row| (ends[[row, output, 0]]..=ends[[row, output, 1]]).contains(&y[row])))
}

#[test]
fn intervals_cover_what_they_say_and_widen_with_the_noise() {
    let (table, x, y) = noisy(6000, 0);
    let forest = Learner::forest;
    let absolute = forest().n_trees(50).min_leaf(20).criterion(CriterionKind::AbsoluteError);
    for learner in [forest(), forest().min_leaf(20), absolute] {
        let model = regressor(&learner, 3000, 1);
        for coverage in [0.5, 0.9, 0.98] {
            let ends = model.predict_interval(&table, coverage, &Runner::new()).unwrap();
            let found = covered(&ends, &y, 0, |_| true);
            assert!((found - coverage).abs() < 0.03, "{found} for {coverage}");
            let width = |chosen: fn(f64) -> bool| -> f64 {
                let rows = (0..y.len()).filter(|&row| chosen(x[[row, 1]]));
                rows.map(|row| ends[[row, 0, 1]] - ends[[row, 0, 0]]).sum()
            };
            assert!(width(|noise| noise > 0.8) > 2.0 * width(|noise| noise < 0.2));
        }
    }
}

#[test]
fn rows_that_are_surely_zero_take_no_coverage_from_the_others() {
    let claims = |n_rows, seed| {
        let (table, x, y) = noisy(n_rows, seed);
        let claim = |row: usize| if x[[row, 0]] > 0.85 { y[row].exp() } else { 0.0 };
        (table, Vec::from_iter((0..n_rows).map(claim)))
    };
    let ((table, y), (new, truth)) = (claims(4000, 1), claims(6000, 0));
    let model = crate::tables::regressor(&Learner::forest(), &table, &y);
    let ends = model.predict_interval(&new, 0.9, &Runner::new()).unwrap();
    assert!(covered(&ends, &truth, 0, |row| truth[row] > 0.0) > 0.85);
    assert!(covered(&ends, &truth, 0, |row| truth[row] == 0.0) > 0.99);
}

#[test]
fn few_rows_or_few_trees_err_on_the_safe_side() {
    let (table, _, y) = noisy(500, 0);
    for (n_rows, n_trees) in [(15, 40), (300, 1), (300, 2), (300, 5), (300, 10)] {
        let coverages = (1..=40).map(|seed| {
            let model = regressor(&Learner::forest().n_trees(n_trees), n_rows, seed);
            covered(&model.predict_interval(&table, 0.8, &Runner::new()).unwrap(), &y, 0, |_| true)
        });
        let mean = coverages.sum::<f64>() / 40.0;
        assert!((0.77..0.9).contains(&mean), "{mean} with {n_rows} rows and {n_trees} trees");
    }
}

#[test]
fn coverage_is_by_weight_and_for_each_output_at_any_scale() {
    let targets = |y: &[f64]| {
        let outputs = [y.to_vec(), y.iter().map(|y| 1e9 + y / 100.0).collect()];
        (
            outputs.clone().map(|y| Targets::new("y", &y.into(), Some(Task::Regression)).unwrap()),
            outputs,
        )
    };
    let (table, _, mut y) = noisy(3000, 1);
    y.iter_mut().step_by(2).for_each(|wild| *wild += 50.0);
    let examples = Examples::new(table, targets(&y).0).unwrap();
    let examples = examples.weights((0..3000).map(|row| f64::from(row % 2)).collect()).unwrap();
    let (model, (table, _, y)) = (Learner::forest().fit(&examples).unwrap(), noisy(4000, 0));
    let ends = model.predict_interval(&table, 0.8, &Runner::new()).unwrap();
    for (output, y) in targets(&y).1.iter().enumerate() {
        assert!((covered(&ends, y, output, |_| true) - 0.8).abs() < 0.035);
    }
}

#[test]
fn an_interval_stops_at_zero_only_if_every_target_did() {
    let (table, _, y) = noisy(500, 1);
    let lowest = |y: &[f64]| {
        let model = crate::tables::regressor(&Learner::forest(), &table, y);
        let ends = model.predict_interval(&table, 0.95, &Runner::new()).unwrap();
        ends.into_iter().fold(f64::INFINITY, f64::min)
    };
    assert_eq!(lowest(&y.iter().map(|y| y.max(0.0)).collect::<Vec<_>>()), 0.0);
    assert!(lowest(&y) < 0.0);
}

#[test]
fn sets_cover_what_they_say_and_have_the_likeliest_class() {
    let labelled = |n_rows, seed| {
        let (table, _, y) = noisy(n_rows, seed);
        (table, y.iter().map(|y| (2.0 * y).clamp(0.0, 5.0) as i32).collect::<Vec<_>>())
    };
    let ((table, y), (new, truth)) = (labelled(3000, 1), labelled(6000, 0));
    for learner in [Learner::forest().min_leaf(10), Learner::forest().min_leaf(10).balanced()] {
        let model = crate::tables::classifier(&learner, &table, y.clone());
        let likeliest = model.predict(&new).unwrap().classes(0);
        for coverage in [0.1, 0.8, 0.95] {
            let sets = model.predict_set(&new, coverage, &Runner::new()).unwrap();
            assert!((0..6000).all(|row| sets[[row, likeliest[row] as usize]]));
            let accuracy = share((0..6000).map(|row| likeliest[row] as i32 == truth[row]));
            let found = share((0..6000).map(|row| sets[[row, truth[row] as usize]]));
            assert!((found - accuracy.max(coverage)).abs() < 0.025, "{found} for {coverage}");
        }
    }
}

#[test]
fn the_calibration_is_saved_and_is_dropped_with_the_out_of_bag_scores() {
    let (table, _, y) = noisy(200, 1);
    let interval = |model: &Model| model.predict_interval(&table, 0.9, &Runner::new());
    let learner = Learner::forest().n_trees(20);
    let model = regressor(&learner, 200, 1);
    let ends = interval(&Model::from_bytes(&model.to_bytes().unwrap()).unwrap()).unwrap();
    assert_eq!(ends, interval(&model).unwrap());
    let middles = (&ends.slice(s![.., 0, 0]) + &ends.slice(s![.., 0, 1])) / 2.0;
    assert!(
        middles
            .iter()
            .zip(crate::tables::values(&model, &table))
            .all(|(a, b)| (a - b).abs() < 1e-9)
    );
    let other = Examples::regression(noisy(200, 2).0, y).unwrap();
    let uncalibrated = [
        model.member(0).unwrap(),
        learner.clone().n_trees(25).train_more(&model, &other).unwrap().model,
        regressor(&learner.clone().out_of_bag(false), 200, 1),
        regressor(&learner.sampling(Sampling::AllRows), 200, 1),
    ];
    for model in uncalibrated {
        assert!(interval(&model).unwrap_err().to_string().contains("no out-of-bag or held-out"));
    }
}

#[test]
fn a_coverage_out_of_reach_is_refused() {
    let (model, table) = (regressor(&Learner::forest(), 9, 1), noisy(1, 0).0);
    let interval = |coverage| model.predict_interval(&table, coverage, &Runner::new());
    assert!(interval(0.9).is_ok());
    assert!(interval(0.901).unwrap_err().to_string().contains("they reach 0.9"));
    for wrong in [0.0, 1.0, 90.0, f64::NAN] {
        assert!(interval(wrong).unwrap_err().to_string().contains("a share above 0"));
    }
    assert!(model.predict_set(&table, 0.9, &Runner::new()).is_err());
}
