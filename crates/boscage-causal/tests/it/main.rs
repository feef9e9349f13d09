//! Causal forests on simulations whose effects are known.

use boscage::metric::normal_quantile;
use boscage::ndarray::{Array2, Axis};
use boscage::sample::Rng;
use boscage::{Categories, Examples, Folds, Kinds, Model, Runner, Shuffling, Trainer};
use boscage_causal::{CausalForest, Effect};

/// The effect depends on the first column. The second raises the outcome, and by `bias` the treatment.
fn study(
    n_rows: usize,
    effect: fn(f64) -> f64,
    (bias, is_binary): (f64, bool),
    seed: u64,
) -> Examples<'static> {
    let mut rng = Rng::new(seed);
    let x = Array2::from_shape_simple_fn((n_rows, 3), || rng.unit());
    let dose = |x: &f64| rng.unit() + bias * (x - 0.5);
    let doses = Vec::from_iter(
        x.column(1)
            .iter()
            .map(dose)
            .map(|dose| if is_binary { f64::from(dose > 0.5) } else { dose }),
    );
    let outcome =
        |row: usize| 4.0 * x[[row, 1]] + doses[row] * effect(x[[row, 0]]) + 2.0 * rng.unit();
    let outcomes = Vec::from_iter((0..n_rows).map(outcome));
    Examples::regression(x, outcomes).unwrap().with_target("dose", &doses.into()).unwrap()
}

fn learner() -> CausalForest {
    let mut learner = CausalForest::default();
    learner.forest.n_trees = 300;
    learner
}

fn score(model: &Model, name: &str) -> (f64, f64) {
    let score = model.scores().unwrap().metrics.iter().find(|score| score.name == name).unwrap();
    (score.value, score.standard_error)
}

#[test]
fn a_confounded_effect_is_found_row_by_row() {
    for is_binary in [true, false] {
        let (examples, runner) = (study(2000, |x| 2.0 * x, (0.6, is_binary), 0), Runner::new());
        let bytes = learner().fit(&examples).unwrap().to_bytes().unwrap();
        let model = boscage_causal::kinds(Kinds::default()).from_bytes(&bytes).unwrap();
        let (average, error) = score(&model, "average_effect");
        assert!((average - 1.0).abs() < 3.0 * error && error < 0.06, "{average} ± {error}");
        assert!((score(&model, "heterogeneity").0 - 1.0).abs() < 0.25);
        // The integral of (2x - 1)(x - 1/2).
        assert!((score(&model, "qini").0 - 1.0 / 6.0).abs() < 0.04);

        let new = study(500, |x| 2.0 * x, (0.6, is_binary), 1);
        let ends = model.predict_interval(new.table(), 0.95, &runner).unwrap();
        let truths = new.table().column(0).to_numbers().into_iter().map(|x| 2.0 * x).enumerate();
        let n_covered = truths
            .filter(|&(row, truth)| (ends[[row, 0, 0]]..ends[[row, 0, 1]]).contains(&truth))
            .count();
        let width = (0..500).map(|row| ends[[row, 0, 1]] - ends[[row, 0, 0]]).sum::<f64>() / 500.0;
        assert!(n_covered > 425 && width < 1.2, "{n_covered} in {width}");

        let found =
            model.permutation_importance(&examples, &Shuffling::default(), &runner).unwrap();
        assert_eq!(found.top(1)[0].name, "x0");
        assert_eq!(
            model.evaluate(&examples, &[], &runner).unwrap().0.get("average_effect"),
            Some(average)
        );
    }
}

#[test]
fn shap_values_add_up_to_the_effect_and_pass_over_the_confounder() {
    let (examples, runner) = (study(2000, |x| 4.0 * x, (0.6, true), 0), Runner::new());
    let (model, new) = (learner().fit(&examples).unwrap(), study(100, |x| x, (0.6, true), 1));
    let values = model.shap_values(new.table(), &runner).unwrap().remove_axis(Axis(2));
    let effects = model.predict(new.table()).unwrap().values;
    let gaps = values.sum_axis(Axis(1)) + model.expected_value()[0] - effects.column(0);
    assert!(gaps.iter().all(|gap| gap.abs() < 1e-12), "{gaps}");

    let mut truth = Array2::zeros(values.dim());
    let modifier = new.table().column(0).to_numbers();
    truth.column_mut(0).iter_mut().zip(modifier).for_each(|(truth, x)| *truth = 4.0 * x - 2.0);
    let errors = (&values - truth).abs().mean_axis(Axis(0)).unwrap();
    assert!(errors[0] < 0.2 && errors[1] < 0.05 && errors[2] < 0.05, "{errors}");

    let explanation = model.explain(new.table(), Default::default(), &runner).unwrap();
    assert_eq!(explanation.values, values);
    assert_eq!(explanation.expected_value(0), model.expected_value()[0]);
}

#[test]
fn a_constant_effect_has_no_heterogeneity() {
    let examples = study(1500, |_| 1.0, (0.0, true), 2);
    let training = learner().train(&examples).unwrap();
    assert!(
        score(&training.model, "heterogeneity_p_value").0 > 0.05 && training.notices.is_empty()
    );
    let again = Effect::out_of_bag(&training.model, &examples, &Runner::new()).unwrap();
    let gaps = &again.column(0) - &training.out_of_bag.unwrap().column(0);
    assert!(gaps.iter().all(|gap| gap.abs() < 1e-9));
}

#[test]
fn clusters_widen_the_standard_error() {
    let once = study(300, |_| 1.0, (0.0, true), 3);
    let rows = Vec::from_iter((0..1200).map(|row| row / 4));
    let groups = Vec::from_iter(rows.iter().map(|&row| row as f64));
    let error =
        |examples: &Examples<'_>| score(&learner().fit(examples).unwrap(), "average_effect").1;
    let ratio = error(&once.select(&rows).groups(&groups.into()).unwrap()) / error(&once);
    assert!((0.8..1.4).contains(&ratio), "{ratio}");
}

#[test]
fn poor_overlap_is_reported_and_one_level_is_refused() {
    let notices = learner().train(&study(1000, |_| 1.0, (3.0, true), 4)).unwrap().notices;
    assert!(notices[0].message.starts_with("overlap is poor"), "{notices:?}");

    let plain = || Examples::regression(Array2::<f64>::eye(20), vec![1.0; 20]).unwrap();
    let alike = plain().with_target("dose", &vec![1.0; 20].into()).unwrap();
    assert!(learner().fit(&alike).unwrap_err().to_string().contains("all have the same"));
    let arms = Categories::from_keys((0..20).map(|row| Some(row % 2)), |&arm| {
        ["drug", "placebo"][arm].into()
    })
    .into();
    assert!(plain().with_target("arm", &arms).unwrap_err().to_string().contains("positive label"));
    let named = plain().positive("drug").with_target("arm", &arms).unwrap();
    assert_eq!(named.targets()[1].to_column().to_numbers()[..2], [1.0, 0.0]);
}

#[test]
fn rows_of_no_weight_have_no_part_in_the_average() {
    for is_binary in [true, false] {
        let study = study(600, |_| 1.0, (0.0, is_binary), 5);
        let average = |absent_dose: f64| {
            let [outcomes, mut doses] =
                [0, 1].map(|at| study.targets()[at].to_column().to_numbers());
            doses[500..].fill(absent_dose);
            let examples = Examples::regression(study.table().clone(), outcomes).unwrap();
            let examples = examples.with_target("dose", &doses.into()).unwrap();
            let weights = Vec::from_iter((0..600).map(|row| f64::from(row < 500)));
            score(&learner().fit(&examples.weights(weights).unwrap()).unwrap(), "average_effect")
        };
        let (usual, odd) = (average(0.0), average(1000.0));
        assert!((usual.0 - odd.0).abs() + (usual.1 - odd.1).abs() < 0.01, "{usual:?} {odd:?}");
    }
}

#[test]
fn a_rare_treatment_has_the_standard_error_of_its_few_rows() {
    let mut rng = Rng::new(6);
    let x = Array2::from_shape_simple_fn((8000, 2), || rng.unit());
    let doses = Vec::from_iter((0..8000).map(|row| f64::from(row % 400 == 0)));
    let outcomes = Vec::from_iter((0..8000).map(|row| doses[row] + [-1.0, 1.0][row / 400 % 2]));
    let examples = Examples::regression(x, outcomes).unwrap().with_target("dose", &doses.into());
    let error = score(&learner().fit(&examples.unwrap()).unwrap(), "average_effect").1;
    // That of the mean of 20 rows whose noise has a variance of 1.
    let ratio = error * 20.0_f64.sqrt();
    assert!((0.7..2.0).contains(&ratio), "{ratio}");
}

#[test]
fn cross_validation_tests_the_slope_of_all_its_folds() {
    let examples = study(600, |x| 0.6 * x, (0.0, true), 7);
    let scores = learner().cross_validate(&examples, &Folds::Stratified(4), &[]).unwrap();
    let (slope, p_value) = (&scores.metrics[1], scores.get("heterogeneity_p_value").unwrap());
    assert!((normal_quantile(p_value) + slope.value / slope.standard_error).abs() < 1e-3);
}
