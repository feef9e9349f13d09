//! Scores that would mislead: of duplicates, of training rows, of the wrong class, and of noise.

use boscage::evaluate::{Overlap, Scorer, Unscored};
use boscage::ndarray::{Array2, Axis};
use boscage::sample::Rng;
use boscage::{
    Basis, Categories, ClassWeights, Examples, Folds, Learner, Model, NamedMetric, Notice, Runner,
    Scores, Shuffling, Table, Topic,
};

fn uniform(shape: (usize, usize), rng: &mut Rng) -> Array2<f64> {
    Array2::from_shape_simple_fn(shape, || rng.unit())
}

/// Coin flips beside columns of noise, each with so many `levels`.
fn noise(n_rows: usize, levels: f64, seed: u64) -> Examples<'static> {
    let mut rng = Rng::new(seed);
    let x = uniform((n_rows, 4), &mut rng).mapv(|x| (x * levels).floor());
    Examples::classification(x, Vec::from_iter((0..n_rows).map(|_| rng.unit() < 0.5))).unwrap()
}

fn pick(examples: &Examples<'_>, rows: impl Iterator<Item = usize>) -> Examples<'static> {
    examples.select(&Vec::from_iter(rows))
}

fn accuracy(scores: &Scores) -> f64 {
    scores.get("accuracy").unwrap()
}

fn said(notices: &[Notice], topic: Topic) -> String {
    notices.iter().filter(|notice| notice.topic == topic).map(Notice::to_string).collect()
}

fn evaluate(model: &Model, examples: &Examples<'_>, metrics: &[&str]) -> Scores {
    model.evaluate(examples, &NamedMetric::parse_all(metrics).unwrap(), &Runner::new()).unwrap().0
}

#[test]
fn duplicated_noise_scores_as_chance_and_leaks_nothing() {
    for (levels, times) in [(1e9, 2), (1e9, 3), (20.0, 2)] {
        let examples = pick(&noise(1000, levels, 0), (0..1000 * times).map(|row| row % 1000));
        let training = Learner::forest().train(&examples).unwrap();
        let folds =
            Learner::forest().n_trees(10).cross_validate(&examples, &Folds::Stratified(4), &[]);
        let (folds, rows) = (folds.unwrap(), training.rows().unwrap());
        for (scores, notices) in
            [(training.model.out_of_bag().unwrap(), &training.notices), (&folds, &folds.notices)]
        {
            assert!((accuracy(scores) - 0.5).abs() < 0.06, "{levels}, {times}: {scores:?}");
            assert!(said(notices, Topic::Duplicates).contains(" rows are duplicates"));
        }
        assert!(rows.likely_leaks().is_empty());
        assert!(rows.quick_importance(&Runner::new()).unwrap().unwrap().top(1).is_empty());
        let unscored = Learner::forest().out_of_bag(false).fit(&examples).unwrap();
        let predict = |model: &Model| model.predict(examples.table()).unwrap().values;
        assert_eq!(predict(&training.model), predict(&unscored));
    }
}

#[test]
fn duplicates_are_found_behind_row_numbers_and_in_a_tiny_table() {
    let twice = pick(&noise(500, 1e9, 0), (0..1000).map(|row| row / 2));
    let mut columns =
        Vec::from_iter((0..4).map(|at| (format!("x{at}"), twice.table().column(at).into_owned())));
    columns.push(("row".into(), Vec::from_iter((0..1000).map(f64::from)).into()));
    let numbered = twice.with_table(Table::from_columns(columns).unwrap()).unwrap();
    let tiny = pick(&noise(25, 1e9, 0), (0..100).map(|row| row % 25));
    for examples in [numbered, tiny] {
        let boosted = boscage::Trainer::train(&Learner::boost(), &examples).unwrap();
        for training in [Learner::forest().n_trees(500).train(&examples).unwrap(), boosted] {
            assert!(
                training.notices.iter().any(|notice| notice.to_string().contains("duplicates"))
            );
            assert!(training.model.scores().is_none_or(|scores| accuracy(scores) < 0.75));
        }
    }
}

#[test]
fn duplicates_in_other_groups_or_at_other_times_do_not_flatter_folds() {
    let examples = pick(&noise(500, 1e9, 0), (0..500).chain((0..500).rev()));
    let numbers = Vec::from_iter(0..1000).into();
    let grouped = examples.groups(&numbers).unwrap();
    for folds in [Folds::ByGroup(4), Folds::InTime(4, &numbers)] {
        let scores = Learner::forest().n_trees(10).cross_validate(&grouped, &folds, &[]).unwrap();
        assert!(accuracy(&scores) < 0.6, "{folds:?}");
    }
}

#[test]
fn rows_that_coarse_columns_repeat_by_chance_are_no_duplicates() {
    for (n_rows, levels) in [(60, 2.0), (1000, 2.0), (1000, 6.0), (3000, 12.0), (3000, 25.0)] {
        let noisy = noise(n_rows, levels, 1);
        let sums = (0..4)
            .map(|at| noisy.table().column(at).to_numbers())
            .reduce(|a, b| a.iter().zip(b).map(|(a, b)| a + b).collect());
        for examples in [Examples::regression(noisy.table().clone(), sums.unwrap()).unwrap(), noisy]
        {
            let training = Learner::forest().n_trees(30).train(&examples).unwrap();
            assert_eq!(training.notices, [], "{n_rows} rows of {levels} levels");
        }
    }
}

#[test]
fn an_oversampled_class_has_no_out_of_bag_score_but_fair_folds() {
    let examples = pick(&noise(600, 1e9, 2), (0..600).chain((0..30 * 10).map(|row| row % 30)));
    let examples = pick(&examples, (0..900).chain(0..600).take(1200));
    let training = Learner::forest().n_trees(30).train(&examples).unwrap();
    assert_eq!(
        (training.unscored, training.model.out_of_bag()),
        (Some(Unscored::Duplicates), None)
    );
    let scores =
        Learner::forest().n_trees(10).cross_validate(&examples, &Folds::Stratified(4), &[]);
    assert!(accuracy(&scores.unwrap()) < 0.62);
}

#[test]
fn the_training_table_gets_its_out_of_bag_scores_in_any_batches_and_order() {
    let examples = noise(600, 1e9, 3);
    let model = Model::from_bytes(&Learner::forest().fit(&examples).unwrap().to_bytes().unwrap());
    let (model, runner) = (model.unwrap(), Runner::new());
    let mut scorer = Scorer::new(&model, &runner);
    [0..1, 1..400, 400..600]
        .into_iter()
        .for_each(|rows| scorer.add(&pick(&examples, rows)).unwrap());
    let reversed = pick(&examples, (0..600).rev());
    for scores in [scorer.finish(&[]).unwrap().0, evaluate(&model, &reversed, &[])] {
        assert_eq!(
            (scores.basis, &scores.metrics),
            (Basis::OutOfBag, &model.out_of_bag().unwrap().metrics)
        );
        assert!(said(&scores.notices, Topic::Score).contains("out of bag"));
    }
    assert!(evaluate(&model, &examples, &["f1"]).get("f1").unwrap() < 0.6);

    let tree = Learner::tree().fit(&examples).unwrap();
    for scores in [evaluate(&model, &reversed, &["f1"]), evaluate(&tree, &examples, &[])] {
        assert_eq!((scores.basis, scores.metrics[0].value), (Basis::TrainingRows, 1.0));
        assert!(said(&scores.notices, Topic::Score).contains("training score"));
    }
}

#[test]
fn the_share_of_training_rows_is_estimated_and_chance_matches_are_not_counted() {
    for (n_rows, levels) in [(400, 1e9), (6000, 1e9), (6000, 16.0)] {
        let all = noise(2 * n_rows, levels, 4);
        let model = Learner::tree().max_depth(2).fit(&pick(&all, 0..n_rows)).unwrap();
        for share in [0.0, 0.2, 0.5, 1.0] {
            let first = n_rows - (share * n_rows as f64 / 2.0) as usize;
            let scores = evaluate(&model, &pick(&all, first..first + n_rows / 2), &[]);
            assert!((scores.overlap.unwrap() - share).abs() < 0.1, "{n_rows}, {share}: {scores:?}");
            assert_eq!(scores.basis == Basis::NewRows, share == 0.0);
        }
        let twice = pick(&all, (0..2 * n_rows).map(|row| row / 2));
        assert!(evaluate(&model, &twice, &[]).overlap.unwrap() > 0.9);
        assert!(model.to_bytes().unwrap().len() < 6000);
    }
    let coarse = noise(2000, 3.0, 5);
    let model = Learner::forest().n_trees(20).fit(&pick(&coarse, 0..1000)).unwrap();
    assert_eq!(evaluate(&model, &pick(&coarse, 1000..2000), &[]).basis, Basis::NewRows);
}

#[test]
fn a_few_rows_of_a_large_training_table_are_suspected_by_their_score() {
    let all = noise(20_100, 1e9, 6);
    let model = Learner::forest().n_trees(15).fit(&pick(&all, 0..20_000)).unwrap();
    let overlap = |rows| model.overlap(&pick(&all, rows), &Runner::new()).unwrap();
    assert!(matches!(overlap(500..540), Overlap::Suspected | Overlap::Partial(_)));
    assert!(matches!(overlap(20_000..20_100), Overlap::None));
}

/// Loans, of which about one in twenty is `bad`, more often where the first column is low.
fn loans(n_rows: usize, seed: u64) -> Examples<'static> {
    let mut rng = Rng::new(seed);
    let x = uniform((n_rows, 3), &mut rng);
    let is_bad = |x: &f64| rng.unit() < if *x < 0.2 { 0.23 } else { 0.005 };
    let y = x.column(0).map(is_bad).mapv(|is_bad| if is_bad { "bad" } else { "good" }).to_vec();
    Examples::classification(x, y).unwrap()
}

#[test]
fn recall_is_of_the_rare_class_unless_another_is_named() {
    let (examples, new) = (loans(1000, 0), loans(1000, 1));
    let blind = Learner::forest().n_trees(5).min_leaf(400);
    let recall =
        |scores: Scores| (scores.positive_label().unwrap().to_owned(), scores.metrics[0].value);
    let model = blind.fit(&examples).unwrap();
    assert_eq!(recall(evaluate(&model, &new, &["recall"])), ("bad".into(), 0.0));
    assert_eq!(
        recall(evaluate(&model, &new.clone().positive("good"), &["recall"])),
        ("good".into(), 1.0)
    );
    let metrics = NamedMetric::parse_all(["recall"]).unwrap();
    let folds = blind.cross_validate(&examples, &Folds::Stratified(3), &metrics).unwrap();
    assert_eq!(recall(folds), ("bad".into(), 0.0));
    let explanation = model.explain(new.table(), Default::default(), &Runner::new()).unwrap();
    assert_eq!(explanation.class(0), Some("bad"));

    let named = blind.fit(&examples.clone().positive("good")).unwrap();
    let named = Model::from_bytes(&named.to_bytes().unwrap()).unwrap();
    assert_eq!(recall(evaluate(&named, &new, &["recall"])), ("good".into(), 1.0));
    assert!(
        blind.fit(&examples.positive("ugly")).unwrap_err().to_string().contains("no class `ugly`")
    );
}

#[test]
fn the_default_importance_sees_a_rare_class() {
    let (examples, runner) = (loans(4000, 0), Runner::new());
    let model = Learner::forest().n_trees(30).min_leaf(20).fit(&examples).unwrap();
    for measure in [None, Some("roc_auc".parse().unwrap())] {
        let shuffling = Shuffling { measure, ..Shuffling::default() };
        let found = model.permutation_importance(&examples, &shuffling, &runner).unwrap();
        assert_eq!(Vec::from_iter(found.top(3).iter().map(|top| &top.name)), ["x0"]);
    }
}

#[test]
fn the_advice_for_heavy_class_weights_gives_a_score() {
    let examples = loans(1000, 0);
    let heavy = Learner::forest().class_weights(ClassWeights::Balanced).train(&examples).unwrap();
    let advice = said(&heavy.notices, Topic::Score);
    assert!(
        heavy.model.out_of_bag().is_none()
            && advice.contains("--balanced")
            && advice.contains("balanced_subsample")
    );
    for learner in [
        Learner::forest().balanced(),
        Learner::forest().class_weights(ClassWeights::BalancedInEachBag),
    ] {
        assert_eq!(learner.fit(&examples).unwrap().out_of_bag().unwrap().n_rows, 1000);
    }
}

/// Columns that all follow one, the first two of which drive the target if it is `real`.
fn correlated(n_columns: usize, is_real: bool, seed: u64) -> Examples<'static> {
    let mut rng = Rng::new(seed);
    let x = uniform((400, n_columns), &mut rng) * 0.5 + uniform((400, 1), &mut rng);
    let drivers = x.select(Axis(1), &[0, 1]).sum_axis(Axis(1)) * f64::from(is_real);
    let y = drivers.mapv(|sum| sum + 0.2 * rng.unit().powi(3)).to_vec();
    match seed % 2 {
        0 => Examples::regression(x, y).unwrap(),
        _ => Examples::classification(
            x,
            Vec::from_iter(y.iter().map(|&y| y > if is_real { 1.5 } else { 0.1 })),
        )
        .unwrap(),
    }
}

fn top_features(examples: &Examples<'_>) -> Vec<String> {
    let training = Learner::forest().n_trees(30).train(examples).unwrap();
    let found = training.rows().unwrap().quick_importance(&Runner::new()).unwrap().unwrap();
    found.top(2).into_iter().map(|column| column.name.clone()).collect()
}

#[test]
fn noise_seldom_has_a_top_feature_and_drivers_outrank_bystanders() {
    let noise = (0..100).map(|seed| correlated([3, 10, 30][seed as usize % 3], false, seed));
    assert!(noise.filter(|examples| !top_features(examples).is_empty()).count() <= 5);
    for seed in 0..4 {
        let mut top = top_features(&correlated(8, true, seed));
        top.sort();
        assert_eq!(top, ["x0", "x1"]);
    }
}

#[test]
fn a_few_huge_targets_leave_the_other_intervals_alone() {
    let mut rng = Rng::new(0);
    let (x, new) = (uniform((4000, 3), &mut rng), uniform((1000, 3), &mut rng));
    let mut y = x.column(0).mapv(|x| x + rng.unit()).to_vec();
    let mut median_width = |outlier: Option<f64>| {
        outlier.inspect(|&outlier| y[..5].fill(outlier));
        let examples = Examples::regression(x.view(), y.clone()).unwrap();
        let model = Learner::forest().n_trees(40).fit(&examples).unwrap();
        let model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        let ends = model.predict_interval(&new.view().into(), 0.9, &Runner::new()).unwrap();
        let mut widths = Vec::from_iter((0..1000).map(|row| ends[[row, 0, 1]] - ends[[row, 0, 0]]));
        *widths.select_nth_unstable_by(500, f64::total_cmp).1
    };
    let usual = median_width(None);
    for outlier in [1e5, 1e11, -1e30] {
        let ratio = median_width(Some(outlier)) / usual;
        assert!((0.8..1.25).contains(&ratio), "{outlier}: {ratio}");
    }
}

#[test]
fn a_target_that_cannot_be_meant_is_refused_or_remarked() {
    let train = |n_rows: usize, label: &dyn Fn(usize) -> Option<String>| {
        let table = Table::from_columns([(
            "x",
            Vec::from_iter((0..n_rows).map(|row| row as f64 % 7.0)).into(),
        )]);
        let labels = Categories::from_keys((0..n_rows).map(label), String::clone);
        let training =
            Learner::tree().train(&Examples::classification(table.unwrap(), labels).unwrap());
        training
            .map(|training| said(&training.notices, Topic::Target))
            .map_err(|error| error.to_string())
    };
    assert!(
        train(90, &|row| (row % 3 == 0).then(|| "yes".into()))
            .unwrap_err()
            .contains("`yes` or blank")
    );
    assert!(train(90, &|_| Some("yes".into())).unwrap().contains("one class"));
    let spellings = ["good", "bad", "Good", "bad "];
    assert!(train(90, &|row| Some(spellings[row % 4].into())).unwrap().contains("letter case"));
    assert!(train(90, &|row| Some(format!("id{row}"))).unwrap().contains("looks like an id"));
    assert!(
        train(20_000, &|row| Some(format!("id{row}"))).unwrap_err().contains("looks like an id")
    );
    assert_eq!(train(90, &|row| Some(spellings[row % 2].into())), Ok(String::new()));
}

#[test]
fn a_row_of_totals_changes_neither_the_model_nor_its_scores() {
    let mut x = uniform((200, 3), &mut Rng::new(0));
    let examples = |x: &Array2<f64>| {
        Examples::regression(x.select(Axis(1), &[0, 1]), x.sum_axis(Axis(1)).to_vec()).unwrap()
    };
    let clean = Learner::forest().n_trees(20).fit(&examples(&x)).unwrap();
    x.push_row(x.sum_axis(Axis(0)).view()).unwrap();
    let training = Learner::forest().n_trees(20).train(&examples(&x)).unwrap();
    assert_eq!(training.model.to_bytes().unwrap(), clean.to_bytes().unwrap());
    assert!(!said(&training.notices, Topic::UnusedRows).is_empty());
    assert_eq!(training.out_of_bag.unwrap().nrows(), 201);
    assert_eq!(evaluate(&clean, &examples(&x), &[]).metrics, clean.out_of_bag().unwrap().metrics);
    let (other, runner) = (Learner::tree().fit(&pick(&examples(&x), 0..9)).unwrap(), Runner::new());
    let mut scorer = Scorer::new(&other, &runner);
    for rows in [0..150, 150..200, 200..201] {
        scorer.add(&pick(&examples(&x), rows)).unwrap();
    }
    assert_eq!(scorer.n_labelled(), 200);
    assert_eq!(clean.predict(examples(&x).table()).unwrap().values.nrows(), 201);
}
