//! Each learner gets all that a built-in one does.

use boscage::ensemble::ForestParams;
use boscage::ndarray::{Array1, Axis};
use boscage::sample::Rng;
use boscage::{Basis, Examples, Folds, Model, Runner, Shuffling, Trainer};
use boscage_io::{ReadOptions, Source, read};
use boscage_onnx::{Precision, export};
use boscage_report::{Drawing, Report};

use crate::honest::HonestForest;
use crate::{AdaBoost, ObliqueForest, kinds};

/// From a CSV in which `a` and `b` drive the target, and `c` does not.
fn examples(seed: u64, target: fn(f64) -> String) -> Examples<'static> {
    let mut rng = Rng::new(seed);
    let line = |_| {
        let [a, b, c, noise] = [(); 4].map(|()| rng.unit());
        format!("{a:.4},{b:.4},{c:.4},{}\n", target(a + b + 0.2 * noise))
    };
    let csv = format!("a,b,c,y\n{}", String::from_iter((0..600).map(line)));
    let loaded = read(&Source::bytes("points.csv", csv), &ReadOptions::default()).unwrap();
    Examples::from_table(loaded.table, "y").unwrap()
}

fn class(sum: f64) -> String {
    if sum > 1.1 { "high" } else { "low" }.into()
}

/// Returns the model after it has been saved and loaded.
fn check(trainer: impl Trainer, target: fn(f64) -> String, metric: &str, basis: Basis) -> Model {
    let (training, new, runner) = (examples(0, target), examples(1, target), Runner::new());
    let folds = trainer.cross_validate(&training, &Folds::Stratified(3), &[]).unwrap();
    let fitted = trainer.fit(&training).unwrap();
    let model = kinds().from_bytes(&fitted.to_bytes().unwrap()).unwrap();
    let predict = |model: &Model| model.predict(new.table()).unwrap().values;
    assert_eq!(predict(&model), predict(&fitted));

    let (on_new, _) = model.evaluate(&new, &[], &runner).unwrap();
    let report = Report::new(&model, &training, &runner).unwrap();
    assert_eq!(report.scored_on(), basis);
    for scores in [&folds, &on_new, report.scores().unwrap()] {
        assert!((0.85..0.98).contains(&scores.get(metric).unwrap()), "{scores:?}");
    }
    let found = model.permutation_importance(&new, &Shuffling::default(), &runner).unwrap();
    let mut top = Vec::from_iter(found.top(2).iter().map(|column| column.name.as_str()));
    top.sort_unstable();
    assert_eq!(top, ["a", "b"]);
    assert!(report.html().contains("id=\"dependence\""));
    assert!(Drawing::new(&model, 0, Some(2)).unwrap().svg().starts_with("<svg"));

    // Partial dependence at a row's own value is that row's prediction.
    let row = new.table().select(&[0]);
    let own = model.partial_dependence(&row, 0, &row.column(0), None, &runner).unwrap();
    assert!((&own.row(0) - &predict(&model).row(0)).abs().sum() < 1e-12);
    model
}

/// Also leaves the model for the Python tests, which run its ONNX.
fn check_shap_and_onnx(model: &Model, name: &str) {
    let (new, runner) = (examples(1, class), Runner::new());
    let sums = model.shap_values(new.table(), &runner).unwrap().sum_axis(Axis(1));
    let gaps =
        sums + Array1::from(model.expected_value()) - model.predict(new.table()).unwrap().values;
    assert!(gaps.iter().all(|gap| gap.abs() < 1e-12));
    assert!(export(model, Precision::Double, &runner).unwrap().len() > 1000);
    model.save(format!("{}/{name}.bsc", env!("CARGO_TARGET_TMPDIR"))).unwrap();
}

#[test]
fn an_honest_forest_is_a_model() {
    let model = check(HonestForest::default(), |sum| format!("{sum:.4}"), "r2", Basis::OutOfBag);
    check_shap_and_onnx(&model, "honest");
    let new = examples(1, |sum| format!("{sum:.4}"));
    let ends = model.predict_interval(new.table(), 0.9, &Runner::new()).unwrap();
    let targets = new.targets()[0].to_column().to_numbers().into_iter().enumerate();
    let n_covered = targets.filter(|&(row, y)| ends[[row, 0, 0]] <= y && y <= ends[[row, 0, 1]]);
    assert!((510..580).contains(&n_covered.count()));
}

#[test]
fn adaboost_is_a_model_that_any_program_opens() {
    let model = check(AdaBoost { n_rounds: 60 }, class, "accuracy", Basis::HeldOut);
    check_shap_and_onnx(&model, "adaboost");
    let bytes = model.to_bytes().unwrap();
    let plain = Model::from_bytes(&bytes).unwrap();
    assert!(plain.trainer::<AdaBoost>().is_none() && plain.to_bytes().unwrap() == bytes);
    assert_eq!(model.trainer::<AdaBoost>().unwrap().n_rounds, 60);
}

#[test]
fn an_oblique_forest_is_a_model_that_says_what_is_beyond_it() {
    let forest = ForestParams { n_trees: 30, ..ForestParams::default() };
    let model = check(ObliqueForest { forest, n_tries: 10 }, class, "accuracy", Basis::OutOfBag);
    let (new, runner) = (examples(1, class), Runner::new());
    assert!(
        model.shap_values(new.table(), &runner).unwrap_err().to_string().contains("one feature")
    );
    assert!(export(&model, Precision::Double, &runner).unwrap_err().to_string().contains("rules"));
    let unknown = Model::from_bytes(&model.to_bytes().unwrap()).unwrap_err();
    assert!(unknown.to_string().contains("boscage-examples/line"));
}
