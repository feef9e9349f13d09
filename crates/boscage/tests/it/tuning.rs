//! What tuning chooses, keeps and reports.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use boscage::explain::HeldOut;
use boscage::ndarray::Array2;
use boscage::sample::{Bootstrap, Rng};
use boscage::{
    CategorySplits, CriterionKind, Error, Examples, Learner, MaxFeatures, Model, Monitor, Monotone,
    Runner, Table,
};

/// Uniform columns, and a number made from a row and some noise around 0.
fn generated(
    shape: (usize, usize),
    seed: u64,
    y: impl Fn(&[f64], f64) -> f64,
) -> (Array2<f64>, Vec<f64>) {
    let mut rng = Rng::new(seed);
    let x = Array2::from_shape_simple_fn(shape, || rng.unit());
    let y = x.rows().into_iter().map(|row| y(row.as_slice().unwrap(), rng.unit() - 0.5)).collect();
    (x, y)
}

fn noisy(seed: u64) -> Examples<'static> {
    let (x, y) = generated((600, 4), seed, |row, noise| row[0] + 3.0 * noise);
    Examples::regression(x, y).unwrap()
}

/// Two columns of 60 decide the class together, and neither does alone.
fn needles(seed: u64) -> Examples<'static> {
    let (x, y) = generated((400, 60), seed, |row, _| f64::from((row[0] < 0.4) != (row[1] < 0.4)));
    Examples::classification(x, y).unwrap()
}

/// 200 shops of 20 rows, each with an effect of its own.
fn shops() -> Examples<'static> {
    let (x, noise) = generated((4000, 1), 0, |_, noise| 2.0 * noise);
    let names = Vec::from_iter((0..4000).map(|row| format!("shop {}", row % 200)));
    let y = Vec::from_iter((0..).zip(noise).map(|(row, noise)| Rng::new(row % 200).unit() + noise));
    let table = Table::from_columns([
        ("shop", Vec::from_iter(names.iter().map(String::as_str)).into()),
        ("x", x.into_raw_vec_and_offset().0.into()),
    ]);
    Examples::regression(table.unwrap(), y).unwrap()
}

fn first_score(model: &Model, examples: &Examples<'_>) -> f64 {
    model.evaluate(examples, &[], &Runner::new()).unwrap().0.metrics[0].value
}

#[test]
fn noise_gets_large_leaves_and_needles_get_more_features() {
    let fit = |tune, examples: &Examples<'_>| Learner::forest().tune(tune).fit(examples).unwrap();
    let [plain, tuned] = [false, true].map(|tune| fit(tune, &noisy(0)));
    assert!(tuned.learner().forest.limits.min_leaf >= 7);
    assert!(first_score(&tuned, &noisy(1)) < 0.99 * first_score(&plain, &noisy(1)));

    let [plain, tuned] = [false, true].map(|tune| fit(tune, &needles(0)));
    assert!(matches!(tuned.learner().max_features, Some(MaxFeatures::Count(28..))));
    assert!(first_score(&tuned, &needles(1)) > first_score(&plain, &needles(1)) + 0.02);
}

#[test]
fn a_rare_class_that_is_in_every_bag_still_steers_the_search() {
    let rare = |seed| {
        let mut rng = Rng::new(seed);
        let x = Array2::from_shape_simple_fn((2000, 4), || rng.unit());
        let y = Vec::from_iter(x.column(0).iter().map(|x| rng.unit() < 0.3 * x.powi(4)));
        Examples::classification(x, y).unwrap()
    };
    let learner = Learner::forest().class_weights(boscage::ClassWeights::Balanced);
    let [plain, tuned] = [false, true].map(|tune| {
        let model = learner.clone().tune(tune).fit(&rare(0)).unwrap();
        model.evaluate(&rare(1), &[], &Runner::new()).unwrap().0.get("balanced_accuracy").unwrap()
    });
    assert!(tuned > plain + 0.05, "{tuned} against {plain}");
}

#[test]
fn what_was_set_stays_even_at_its_default() {
    let free = Learner::forest().tuned(&shops()).unwrap();
    assert!(free.forest.limits.min_leaf > 1 && free.categories != CategorySplits::Mixed);
    let set =
        Learner::forest().min_leaf(1).categories(CategorySplits::Mixed).tuned(&shops()).unwrap();
    assert_eq!((set.forest.limits.min_leaf, set.categories), (1, CategorySplits::Mixed));
    let set = Learner::forest().max_features(MaxFeatures::Sqrt).tuned(&needles(0)).unwrap();
    assert_eq!(set.max_features, Some(MaxFeatures::Sqrt));
}

#[test]
fn the_model_is_that_of_its_own_learner_on_any_threads_and_grows_on_by_it() {
    let (examples, learner) = (noisy(2), Learner::forest().n_trees(20).tune(true));
    let bytes = |learner: Learner| learner.fit(&examples).unwrap().to_bytes().unwrap();
    let saved = bytes(learner.clone().threads(1));
    let model = Model::from_bytes(&saved).unwrap();
    assert_eq!(saved, bytes(learner.clone().threads(3)));
    assert_eq!(saved, bytes(model.learner().clone()));
    let more = learner.n_trees(30).train_more(&model, &examples).unwrap().model;
    assert_eq!(more.to_bytes().unwrap(), bytes(model.learner().clone().n_trees(30)));
}

#[test]
fn a_small_forest_foretells_the_loss_of_a_large_one() {
    let (x, y) = generated((3000, 4), 0, |row, noise| row[0] + noise);
    let examples = Examples::regression(x, y.clone()).unwrap();
    let data = boscage::data::Dataset::new(examples.table(), boscage::data::Target::values(y));
    let (data, runner) = (data.unwrap(), Runner::new());
    let [small, large] = [12, 150].map(|n| Learner::forest().n_trees(n).fit(&examples).unwrap());
    let loss = |model: &Model| 1.0 - model.out_of_bag().unwrap().get("r2").unwrap();
    let losses = crate::forest_of::with_types!(small, forest => {
        let held_out = HeldOut::new(forest, &data).unwrap().out_of_bag(&Bootstrap::default(), &runner);
        held_out.unwrap().expected_losses(55, &runner).unwrap()
    });
    let losses = Vec::from_iter(losses.into_iter().filter(|loss| !loss.is_nan()));
    let foretold = losses.iter().sum::<f64>() / losses.len() as f64;
    assert!(loss(&small) > loss(&large) + 0.08);
    assert!((foretold - loss(&large)).abs() < 0.02, "{foretold}, not {}", loss(&large));
}

#[test]
fn timid_probabilities_are_judged_as_if_stretched_by_the_best_factor() {
    let (x, y) = generated((1500, 12), 0, |row, _| f64::from(row[0] + row[1] > 0.8));
    let classes = Vec::from_iter(y.iter().map(|&y| y as u32));
    let examples = Examples::classification(x, y.clone()).unwrap();
    let data =
        boscage::data::Dataset::new(examples.table(), boscage::data::Target::classes(classes));
    let model = Learner::forest().max_features(MaxFeatures::Count(1)).max_depth(6).n_trees(30);
    let (data, model) = (data.unwrap(), model.fit(&examples).unwrap());
    let losses = crate::forest_of::with_types!(model, forest => {
        HeldOut::new(forest, &data).unwrap().expected_losses(30, &Runner::new()).unwrap()
    });
    let (y, shares) =
        (boscage::ndarray::aview1(&y), model.predict(examples.table()).unwrap().values);
    let prior = y.mean().unwrap();
    let (actual, predicted) = (&y - prior, &shares.column(1) - prior);
    let stretch = actual.dot(&predicted) / predicted.dot(&predicted);
    let expected = (&actual - predicted * stretch).pow2().sum() / actual.pow2().sum();
    assert!(stretch > 1.2 && (losses.iter().sum::<f64>() / 1500.0 - expected).abs() < 1e-9);
}

#[test]
fn on_pure_noise_the_reported_accuracy_is_that_of_a_coin() {
    let accuracy = |seed| {
        let (x, y) = generated((100, 10), seed, |_, noise| f64::from(noise > 0.0));
        let learner = Learner::forest().n_trees(40).seed(seed).tune(true).threads(1);
        let model = learner.fit(&Examples::classification(x, y).unwrap()).unwrap();
        model.out_of_bag().unwrap().metrics[0].value
    };
    let mean = (0..60).map(accuracy).sum::<f64>() / 60.0;
    assert!(mean < 0.52, "{mean}");
}

#[test]
fn every_kind_of_forest_can_be_tuned_and_one_tree_cannot() {
    let (few_shops, few_needles) = (Vec::from_iter((0..4000).step_by(40)), Vec::from_iter(0..60));
    let (numbers, classes) = (shops().select(&few_shops), needles(0).select(&few_needles));
    for (learner, examples) in [
        (Learner::extra_trees(), &numbers),
        (Learner::forest().criterion(CriterionKind::AbsoluteError), &numbers),
        (Learner::forest().monotone(vec![Monotone::Free, Monotone::Rising]), &numbers),
        (Learner::forest(), &numbers.select(&[0])),
        (Learner::forest().balanced(), &classes),
        (Learner::id3_forest(), &classes),
    ] {
        let model = learner.clone().n_trees(5).tune(true).fit(examples).unwrap();
        assert_eq!((model.n_trees(), model.learner().sampling), (5, learner.sampling));
    }
    let error = Learner::tree().tune(true).fit(&numbers).unwrap_err();
    assert!(error.to_string().contains("tuning needs a forest"), "{error}");
}

#[test]
fn the_search_stops_when_it_is_cancelled() {
    struct AfterOnePilot(AtomicUsize);
    impl Monitor for AfterOnePilot {
        fn step(&self) {
            self.0.fetch_add(1, Ordering::Relaxed);
        }
        fn is_cancelled(&self) -> bool {
            self.0.load(Ordering::Relaxed) > 0
        }
    }
    let monitor = Arc::new(AfterOnePilot(0.into()));
    let learner = Learner::forest().runner(Runner::new().monitor(monitor.clone()));
    assert!(matches!(learner.tuned(&noisy(0)), Err(Error::Cancelled(_))));
    assert_eq!(monitor.0.load(Ordering::Relaxed), 1);
}
