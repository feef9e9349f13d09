//! The predictions of freshly trained models, pinned to the bit: a seed gives the same model in
//! every version. The checksums were recorded with version 0.2.0.

use boscage::data::SparseMatrix;
use boscage::sample::Rng;
use boscage::{
    Categories, ClassWeights, Column, CriterionKind, Examples, Learner, Monotone, Runner, Table,
    Targets, Task,
};

const N_ROWS: usize = 1200;

/// Numbers, categories of few levels and missing values, with a positive target that follows them.
fn mixed(seed: u64) -> (Table<'static>, Vec<f64>) {
    let mut rng = Rng::new(seed);
    let mut draw = |n_values: usize, missing: f64| -> Vec<f64> {
        let mut cell = || if rng.unit() < missing { f64::NAN } else { rng.below(n_values) as f64 };
        (0..N_ROWS).map(|_| cell()).collect()
    };
    let [smooth, stepped, gappy, three, nine, noise] =
        [(9000, 0.0), (5, 0.0), (300, 0.2), (3, 0.1), (9, 0.0), (100, 0.0)]
            .map(|(n_values, missing)| draw(n_values, missing));
    let target = (0..N_ROWS).map(|row| {
        let of_levels = three[row].max(0.5) + (nine[row] * 4.0) % 9.0 / 4.0;
        smooth[row] / 3000.0 + gappy[row].max(50.0) / 150.0 + of_levels + noise[row] / 60.0
    });
    let target = target.collect();
    let levels = |cells: Vec<f64>| -> Column<'static> {
        let keys = cells.iter().map(|cell| (!cell.is_nan()).then_some(*cell as u32));
        Categories::from_keys(keys, |key| format!("level {key}")).into()
    };
    let columns = [
        ("smooth", smooth.into()),
        ("stepped", stepped.into()),
        ("gappy", gappy.into()),
        ("three", levels(three)),
        ("nine", levels(nine)),
    ];
    (Table::from_columns(columns).unwrap(), target)
}

/// Forty columns of which a row stores about four. Some rows are empty, and so are duplicates.
fn sparse(seed: u64) -> (Table<'static>, Vec<f64>) {
    let mut rng = Rng::new(seed);
    let (mut starts, mut columns, mut values, mut target) = (vec![0], vec![], vec![], vec![]);
    for _ in 0..N_ROWS {
        let mut sum = rng.unit();
        for column in 0..40 {
            if rng.below(10) == 0 {
                let value = 1.0 + rng.below(7) as f64;
                sum += value / f64::from(1 + column);
                columns.push(column);
                values.push(value);
            }
        }
        starts.push(values.len());
        target.push(sum);
    }
    (SparseMatrix::new(40, starts, columns, values).unwrap().into(), target)
}

fn regression((table, target): (Table<'static>, Vec<f64>)) -> Examples<'static> {
    Examples::regression(table, target).unwrap()
}

fn classes(target: &[f64], n_classes: f64) -> Vec<f64> {
    target.iter().map(|value| (value / 2.0).floor() % n_classes).collect()
}

fn classification((table, target): (Table<'static>, Vec<f64>), n: f64) -> Examples<'static> {
    Examples::classification(table, classes(&target, n)).unwrap()
}

/// Two outputs, of which the second is on a hundredth of the scale of the first.
fn two_outputs((table, target): (Table<'static>, Vec<f64>), task: Task) -> Examples<'static> {
    let outputs = match task {
        Task::Classification => [classes(&target, 2.0), classes(&target, 3.0)],
        _ => [target.clone(), target.iter().map(|value| value % 2.0 / 100.0).collect()],
    };
    let output = |(name, y): (&str, Vec<f64>)| Targets::new(name, &y.into(), Some(task)).unwrap();
    Examples::new(table, ["y", "z"].into_iter().zip(outputs).map(output).collect::<Vec<_>>())
        .unwrap()
}

fn weighted(examples: Examples<'static>) -> Examples<'static> {
    let weights = (0..N_ROWS).map(|row| (row % 7) as f64 * 0.37 + (row % 2) as f64);
    examples.weights(weights.collect()).unwrap()
}

fn checksum<'a>(values: impl IntoIterator<Item = &'a f64>) -> u64 {
    let bits = |value: &f64| if value.is_nan() { u64::MAX } else { value.to_bits() };
    values.into_iter().fold(0, |sum, value| Rng::new(sum ^ bits(value)).bits())
}

/// Of the predictions for new rows, then those out of bag.
fn pinned(learner: Learner, examples: &Examples<'_>, new: &Table<'_>) -> u64 {
    let training = learner.seed(3).train(examples).unwrap();
    let predicted = training.model.predict(new).unwrap().values;
    checksum(predicted.iter().chain(training.out_of_bag.iter().flatten()))
}

/// Each case is a name, the pinned checksum and the one that was found.
fn assert_pinned(cases: &[(&str, u64, u64)]) {
    let moved = Vec::from_iter(cases.iter().filter(|(_, pinned, found)| pinned != found));
    assert!(moved.is_empty(), "the predictions moved: {moved:x?}");
}

fn forest() -> Learner {
    Learner::forest().n_trees(12)
}

#[test]
fn classifiers_predict_as_they_did() {
    let (two, three) = (classification(mixed(1), 2.0), classification(mixed(1), 3.0));
    let of = |learner, examples: &Examples<'_>| pinned(learner, examples, &mixed(2).0);
    let rising = [vec![Monotone::Rising], vec![Monotone::Free; 4]].concat();
    let found = [
        ("forest", 0x0a8a47a838999838, of(forest(), &three)),
        (
            "entropy",
            0x743772ce63baa177,
            of(forest().criterion(CriterionKind::Entropy).min_leaf(4), &two),
        ),
        ("extra trees", 0x2446fbca11b315eb, of(Learner::extra_trees().n_trees(12), &three)),
        ("tree", 0x5f20a93e8f5162f1, of(Learner::tree(), &three)),
        ("best first", 0x61854f891fdeb396, of(forest().max_leaves(20), &three)),
        (
            "gain ratio",
            0x5ae75aab75e3b473,
            of(forest().criterion(CriterionKind::GainRatio), &three),
        ),
        (
            "gain ratio by weight",
            0xabdf89109f4719e6,
            of(Learner::tree().criterion(CriterionKind::GainRatio), &weighted(three.clone())),
        ),
        ("ID3", 0xeb162ce06e5891d5, of(Learner::id3(), &three)),
        ("ID3 forest", 0x752d0665f1b78b82, of(Learner::id3_forest().n_trees(12), &three)),
        ("weighted", 0x3f554c5255c8df3f, of(forest(), &weighted(three.clone()))),
        ("balanced", 0x19d20a3363a3dcb6, of(forest().balanced(), &three)),
        (
            "balanced by bag",
            0x12900a0f0dc077b3,
            of(forest().class_weights(ClassWeights::BalancedInEachBag), &three),
        ),
        ("pruned", 0xb0b7f4b3f66cba86, of(forest().ccp_alpha(0.004), &three)),
        ("pruned ID3", 0xdeffd86d42401280, of(Learner::id3().ccp_alpha(0.004), &three)),
        ("monotone", 0xec60c22cf8620cfa, of(forest().monotone(rising), &two)),
        (
            "two outputs",
            0xcd1f8ab916445a73,
            of(forest(), &two_outputs(mixed(1), Task::Classification)),
        ),
        (
            "sparse",
            0x40782e7e2b867f8e,
            pinned(forest().out_of_bag(false), &classification(sparse(1), 2.0), &sparse(2).0),
        ),
    ];
    assert_pinned(&found);
}

#[test]
fn regressors_predict_as_they_did() {
    let plain = regression(mixed(1));
    let of = |learner, examples: &Examples<'_>| pinned(learner, examples, &mixed(2).0);
    let rising = [vec![Monotone::Rising], vec![Monotone::Free; 4]].concat();
    let found = [
        ("forest", 0x9690e54d77627754, of(forest(), &plain)),
        ("extra trees", 0x8a7994a22948e54d, of(Learner::extra_trees().n_trees(12), &plain)),
        ("tree", 0x7ec55d6434f4131a, of(Learner::tree().min_leaf(3), &plain)),
        (
            "absolute error",
            0xed9df056da26e753,
            of(forest().criterion(CriterionKind::AbsoluteError), &plain),
        ),
        (
            "Poisson",
            0x3b8f5936a7fbcbe8,
            of(forest().criterion(CriterionKind::Poisson).min_leaf(2), &plain),
        ),
        ("weighted", 0x93625425310ed0fa, of(forest(), &weighted(plain.clone()))),
        (
            "weighted tree",
            0xe4c8fc64f0a3ee1f,
            of(Learner::tree().max_depth(6), &weighted(plain.clone())),
        ),
        ("pruned", 0xc2395aedf011fc6f, of(forest().ccp_alpha(0.004), &plain)),
        ("monotone", 0x3ac87d629b9249b6, of(forest().monotone(rising.clone()), &plain)),
        (
            "pruned monotone",
            0xd7d9a3b1cad0cabe,
            of(forest().monotone(rising).ccp_alpha(0.004), &plain),
        ),
        ("two outputs", 0x3a65448dfd0b519b, of(forest(), &two_outputs(mixed(1), Task::Regression))),
        (
            "sparse",
            0x5d14c4319c8a0c2f,
            pinned(forest().out_of_bag(false), &regression(sparse(1)), &sparse(2).0),
        ),
    ];
    assert_pinned(&found);
}

#[test]
fn isolation_forests_score_as_they_did() {
    let of = |table: fn(u64) -> (Table<'static>, Vec<f64>)| {
        let model = Learner::isolation().n_trees(12).seed(3).isolate(&table(1).0, None).unwrap();
        checksum(&model.anomaly_scores(&table(2).0, &Runner::new()).unwrap())
    };
    let found =
        [("mixed", 0x01c12fc20f8e7383, of(mixed)), ("sparse", 0x87dfce139ea7ba14, of(sparse))];
    assert_pinned(&found);
}
