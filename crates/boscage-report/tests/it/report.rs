//! Which rows a report scores, and how it bears odd tables. The Python tests read the page itself.

use std::sync::Arc;

use boscage::ndarray::Array2;
use boscage::sample::Rng;
use boscage::{Column, Error, Examples, Learner, Model, Monitor, Runner, Table, Targets, Task};
use boscage_report::{Report, ScoredOn};

/// Coin flips, of which a model gets all right that it has seen, and half of any others.
fn noise(n_rows: usize, seed: u64) -> Examples<'static> {
    let mut rng = Rng::new(seed);
    let x = Array2::from_shape_simple_fn((n_rows, 3), || rng.unit());
    let table = Table::from(x).with_names(["a", "b", "c"].map(String::from).into()).unwrap();
    Examples::classification(table, Vec::from_iter((0..n_rows).map(|_| rng.unit() < 0.5))).unwrap()
}

fn report(model: &Model, examples: &Examples<'_>) -> Report {
    let report = Report::new(model, examples, &Runner::new()).unwrap();
    assert!(!report.html().contains("NaN"), "{}", report.html());
    report
}

fn accuracy(report: &Report) -> f64 {
    report.scores().unwrap().get("accuracy").unwrap()
}

fn rows(rows: impl Iterator<Item = usize>) -> Vec<usize> {
    rows.collect()
}

#[test]
fn the_training_rows_get_the_scores_of_training() {
    let examples =
        noise(300, 0).weights(Vec::from_iter((0..300).map(|row| f64::from(row % 3)))).unwrap();
    let model = Learner::forest().n_trees(30).fit(&examples).unwrap();
    let page = report(&model, &examples);
    assert_eq!((page.scored_on(), page.scores()), (ScoredOn::OutOfBag, model.out_of_bag()));
    assert!(page.html().contains("Out-of-bag error by number of trees"));
    assert_eq!(
        Report::new(&model, &examples, &Runner::new().threads(1)).unwrap().html(),
        page.html()
    );
}

#[test]
fn training_rows_never_flatter_whatever_the_learner_and_however_they_come() {
    let all = noise(400, 1);
    let training = all.select(&rows(0..300));
    let weighted =
        training.clone().weights(Vec::from_iter((0..300).map(|row| f64::from(1 + row % 2))));
    let (reversed, weighted) = (all.select(&rows((0..300).rev())), weighted.unwrap());
    let forest = Learner::forest().n_trees(20);
    for learner in [
        forest.clone(),
        forest.out_of_bag(false),
        Learner::extra_trees().n_trees(20),
        Learner::tree(),
    ] {
        let model = learner.fit(&training).unwrap();
        for examples in [&training, &reversed, &weighted, &all] {
            let page = report(&model, examples);
            assert!(page.scored_on() != ScoredOn::NewRows && accuracy(&page) < 0.7, "{learner:?}");
            if model.out_of_bag().is_some() {
                assert_eq!(
                    (page.scored_on(), page.scores()),
                    (ScoredOn::OutOfBag, model.out_of_bag())
                );
            }
            assert!(page.html().contains(&format!("<h2>Scores on {}</h2>", page.scored_on())));
        }
    }
}

#[test]
fn new_rows_are_not_taken_for_training_rows() {
    for (seed, n_rows) in (0..).zip([12, 40, 300, 300]) {
        for learner in
            [Learner::forest(), Learner::forest().min_leaf(5), Learner::tree().max_depth(2)]
        {
            let model = learner.n_trees(10).fit(&noise(n_rows, seed)).unwrap();
            for n_new in [n_rows / 2, n_rows, 3 * n_rows, 40 * n_rows] {
                let new = noise(n_new, 100 + seed);
                let overlap = model.overlap(&new, &Runner::new()).unwrap();
                assert!(
                    matches!(overlap, boscage::evaluate::Overlap::None),
                    "{n_rows}, {n_new}: {overlap:?}"
                );
            }
        }
    }
    let (model, new) = (Learner::forest().n_trees(20).fit(&noise(300, 0)).unwrap(), noise(250, 1));
    let (page, (scores, _)) =
        (report(&model, &new), model.evaluate(&new, &[], &Runner::new()).unwrap());
    assert_eq!(
        (page.scored_on(), &page.scores().unwrap().metrics),
        (ScoredOn::NewRows, &scores.metrics)
    );
    assert!(page.cautions().is_empty());
}

#[test]
fn the_training_features_with_other_answers_are_new_rows() {
    let table = noise(300, 1).table().clone();
    let x = table.column(0).to_numbers();
    let targets = |sign: f64, task| {
        let y = x
            .iter()
            .map(|x| if task == Task::Regression { sign * x } else { (sign * (x - 0.5)).signum() });
        Examples::new(
            table.clone(),
            [Targets::new("y", &Vec::from_iter(y).into(), Some(task)).unwrap()],
        )
        .unwrap()
    };
    for task in [Task::Classification, Task::Regression] {
        let (model, reversed) =
            (Learner::forest().fit(&targets(1.0, task)).unwrap(), targets(-1.0, task));
        let page = report(&model, &reversed);
        let expected = model.evaluate(&reversed, &[], &Runner::new()).unwrap().0.metrics[0].value;
        assert_eq!(page.scored_on(), ScoredOn::NewRows);
        assert!((page.scores().unwrap().metrics[0].value - expected).abs() < 1e-12);
    }
}

#[test]
fn a_rare_class_that_is_in_every_bag_is_scored_on_held_out_rows() {
    let table = noise(1000, 1).table().clone();
    let rare = Vec::from_iter((0..1000).map(|row| row % 40 == 0));
    let examples = Examples::classification(table, rare).unwrap();
    let model =
        Learner::forest().class_weights(boscage::ClassWeights::Balanced).fit(&examples).unwrap();
    let page = report(&model, &examples);
    assert_eq!(page.scored_on(), ScoredOn::HeldOut);
    assert!(page.scores().unwrap().get("balanced_accuracy").unwrap() < 0.7);
    let refusal = model.permutation_importance(&examples, &Default::default(), &Runner::new());
    assert!(refusal.unwrap_err().to_string().contains("the heaviest rows"));
}

#[test]
fn some_of_the_training_rows_bring_a_caution() {
    let examples = noise(300, 2);
    let model = Learner::forest().n_trees(20).fit(&examples).unwrap();
    let page = report(&model, &examples.select(&rows(0..100)));
    assert!(page.html().contains("all of these rows are training rows") && accuracy(&page) < 0.7);
}

#[test]
fn training_rows_bring_a_caution_without_out_of_bag_scores() {
    let classes = noise(400, 2);
    let numbers = Vec::from_iter((0..400).map(|row| f64::from(row).sin()));
    for examples in [Examples::regression(classes.table().clone(), numbers).unwrap(), classes] {
        let model =
            Learner::forest().out_of_bag(false).fit(&examples.select(&rows(0..300))).unwrap();
        assert!(
            report(&model, &examples.select(&rows(0..100))).cautions()[0]
                .message
                .contains("are training rows")
        );
        assert!(report(&model, &examples.select(&rows(300..400))).cautions().is_empty());
    }
}

#[test]
fn a_second_model_learns_from_no_column_that_the_first_lacks() {
    let examples = noise(300, 3);
    let model = Learner::tree().fit(&examples).unwrap();
    let (table, targets) = (examples.table(), examples.targets()[0].to_column());
    let columns = (0..3).rev().map(|at| (table.name(at), table.column(at).into_owned()));
    let wider = Table::from_columns(columns.chain([("y".into(), targets)])).unwrap();
    let page = report(&model, &examples.with_table(wider).unwrap());
    assert_eq!(page.html(), report(&model, &examples).html());
}

#[test]
fn a_shuffled_target_gets_no_top_features_and_no_charts_of_them() {
    let named = (0..20).filter(|&seed| {
        let examples = noise(300, seed);
        let page = report(&Learner::forest().n_trees(40).fit(&examples).unwrap(), &examples);
        !page.html().contains("No column stands out") || page.html().contains("id=\"shap\"")
    });
    assert!(named.count() <= 1);
}

#[test]
fn curves_and_charts_are_about_the_positive_class() {
    let table = noise(600, 0).table().clone();
    let y = table.column(0).to_numbers().into_iter().map(|a| if a < 0.1 { "bad" } else { "good" });
    let examples = Examples::classification(table, Vec::from_iter(y)).unwrap();
    let model = Learner::forest().n_trees(20).fit(&examples).unwrap();
    for (examples, own, other) in
        [(examples.clone(), "bad", "good"), (examples.positive("good"), "good", "bad")]
    {
        let page = report(&model, &examples);
        let n_times =
            |label| page.html().matches(&format!(" is <bdi class=\"name\">{label}<")).count();
        assert_eq!(
            (page.scores().unwrap().positive_label(), n_times(own), n_times(other)),
            (Some(own), 4, 0)
        );
    }
}

#[test]
fn odd_columns_and_few_rows_get_a_page() {
    let table = Table::from_columns([
        ("extreme", vec![f64::NEG_INFINITY, -1.7e308, 1.7e308, f64::INFINITY, 5e-324, 0.0].into()),
        ("empty", vec![f64::NAN; 6].into()),
        ("constant", vec![3.0; 6].into()),
        ("flag", Column::Boolean(vec![Some(true), None, Some(false), None, None, Some(true)])),
        ("day", Column::Time(vec![0.0, 1e9, f64::NAN, 1.5e9, 1.6e9, 1.7e9])),
        ("word", vec!["a", "b", "a", "c", "", "a"].into()),
    ]);
    let targets: [(Column, _); 5] = [
        (vec![1e-300, 0.0, 0.0, 1e100, f64::NAN, 2.0].into(), Task::Regression),
        (vec![7.5; 6].into(), Task::Regression),
        (Column::Time(vec![0.0, 1e9, 1e8, 1.5e9, 1.6e9, 1.7e9]), Task::Regression),
        (vec!["u"; 6].into(), Task::Classification),
        (vec!["u", "v", "w", "u", "v", "x"].into(), Task::Classification),
    ];
    for table in [table.unwrap(), Table::without_columns(6)] {
        for (target, task) in &targets {
            let targets = Targets::new("y", target, Some(*task)).unwrap();
            let examples = Examples::new(table.clone(), [targets]).unwrap();
            let id3 = (*task == Task::Classification).then(|| Learner::id3_forest().n_trees(5));
            for learner in [Learner::forest().n_trees(5), Learner::tree()].into_iter().chain(id3) {
                for (learned, shown) in [(0..6, 0..6), (0..1, 0..1), (0..3, 3..6), (0..6, 5..6)] {
                    let model = learner.fit(&examples.select(&rows(learned))).unwrap();
                    assert!(
                        report(&model, &examples.select(&rows(shown)))
                            .html()
                            .contains("id=\"tree\"")
                    );
                }
            }
        }
    }
}

#[test]
fn many_columns_and_classes_give_a_small_page_that_says_what_it_leaves_out() {
    let mut rng = Rng::new(4);
    let x = Array2::from_shape_simple_fn((1200, 300), || rng.unit());
    let y = Vec::from_iter(x.column(0).iter().map(|x| (200.0 * x) as i32));
    let examples = Examples::classification(x, y).unwrap();
    let page = report(
        &Learner::forest()
            .n_trees(3)
            .max_features(boscage::MaxFeatures::All)
            .fit(&examples)
            .unwrap(),
        &examples,
    );
    assert!(page.html().len() < 600_000, "{}", page.html().len());
    for words in ["Of 300 columns", "200 classes is too large", "a sample of 250 of the 1,200 rows"]
    {
        assert!(page.html().contains(words), "{words}");
    }
}

#[test]
fn unsuitable_examples_are_refused_and_the_work_can_be_stopped() {
    struct Impatient;
    impl Monitor for Impatient {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    let examples = noise(50, 5);
    let model = Learner::forest().n_trees(3).fit(&examples).unwrap();
    let refusal = |examples: Examples<'_>| {
        Report::new(&model, &examples, &Runner::new()).unwrap_err().to_string()
    };
    let numbers = Examples::regression(examples.table().clone(), vec![0.5; 50]).unwrap();
    assert_eq!(refusal(numbers), "the target `y` does not suit a model for classification");
    assert!(refusal(examples.with_table(Table::without_columns(50)).unwrap()).contains("`a`"));
    assert!(refusal(examples.select(&[])).contains("no rows"));
    assert!(refusal(examples.clone().weights(vec![0.0; 50]).unwrap()).contains("weight"));
    let stopped = Report::new(&model, &examples, &Runner::new().monitor(Arc::new(Impatient)));
    assert!(matches!(stopped, Err(Error::Cancelled(_))));
}
