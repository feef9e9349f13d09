//! Models that were saved in each version of the format still open, and predict as they did.

use std::fs;
use std::path::{Path, PathBuf};

use boscage::file::FORMAT_VERSION;
use boscage::{CategorySplits, Examples, Learner, Model, Runner, Table};

use crate::random_tables::RandomTable;
use crate::tables::values;

/// Between them, every kind of forest, rule and leaf.
fn kinds() -> [(&'static str, Learner, Examples<'static>); 5] {
    let examples = |n_classes| {
        let columns = vec![(3, true, 0.2), (40, true, 0.0), (90, false, 0.2), (70, true, 0.0)];
        RandomTable { seed: 4, n_rows: 99, n_classes, n_outputs: 1, columns }.examples()
    };
    let forest = Learner::forest().n_trees(3).max_depth(5);
    let close = crate::tables::table_of(vec![16777216.0, 16777217.0, 16777218.0]);
    [
        ("classes", forest.clone(), examples(3)),
        ("numbers", forest.categories(CategorySplits::ByTarget), examples(0)),
        ("tree", Learner::tree(), examples(2)),
        ("id3", Learner::id3(), examples(2)),
        ("doubles", Learner::tree(), Examples::regression(close, vec![1, 2, 3]).unwrap()),
    ]
}

fn path(version: u32, kind: &str, ending: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/v{version}-{kind}.{ending}"))
}

/// Every answer that a model of a format version can give.
fn spell(model: &Model, table: &Table<'_>, version: u32) -> String {
    let mut text = format!("{:?}\n", values(model, table));
    if version >= 2 {
        let runner = Runner::new();
        let quantiles = model.predict_quantiles(table, &[0.3], &runner).map(Vec::from_iter);
        let ends = model.predict_interval(table, 0.6, &runner).map(Vec::from_iter);
        let sets =
            model.predict_set(table, 0.6, &runner).map(|sets| Vec::from_iter(sets.mapv(u8::from)));
        let outliers = model.isolation().map(|isolation| isolation.threshold);
        text += &format!("{:?}\n{:?}\n{:?}\n{outliers:?}\n", quantiles.ok(), ends.ok(), sets.ok());
    }
    text
}

/// Opens and checks the fixtures of a kind, which has them `since` a version.
fn opened(kind: &str, since: u32, table: &Table<'_>, fit: impl Fn() -> Model) -> Vec<Model> {
    let newest = |ending| path(FORMAT_VERSION, kind, ending);
    if std::env::var_os("BOSCAGE_ADD_FIXTURES").is_some() && !newest("bsc").exists() {
        let model = fit();
        model.save(newest("bsc")).unwrap();
        fs::write(newest("txt"), spell(&model, table, FORMAT_VERSION)).unwrap();
    }
    let open = |version| {
        let model = Model::load(path(version, kind, "bsc")).unwrap();
        let expected = fs::read_to_string(path(version, kind, "txt")).unwrap();
        assert_eq!(spell(&model, table, version), expected, "{kind}");
        model
    };
    (since..=FORMAT_VERSION).map(open).collect()
}

#[test]
fn the_models_of_every_format_version_predict_as_they_did() {
    for (kind, learner, examples) in kinds() {
        for model in opened(kind, 1, examples.table(), || learner.fit(&examples).unwrap()) {
            assert_eq!(model.n_rows(), examples.n_rows());
            assert_eq!(model.out_of_bag().is_some(), model.n_trees() > 1);
        }
    }
}

#[test]
fn isolation_forests_and_weighted_leaves_do_too() {
    let [_, (_, _, examples), ..] = kinds();
    let table = examples.table();
    let isolate = || {
        let mut model = Learner::isolation().n_trees(3).isolate(table, None).unwrap();
        model.set_contamination(table, 0.1, &Runner::new()).unwrap();
        model
    };
    assert!(opened("isolation", 2, table, isolate).iter().all(|model| model.isolation().is_some()));
    let weighted =
        examples.clone().weights((1..100).map(|row| f64::from(row).sqrt()).collect()).unwrap();
    opened("weighted", 2, table, || Learner::tree().max_depth(2).fit(&weighted).unwrap());
}

#[test]
fn a_model_of_format_1_gives_quantiles_only_if_its_leaves_are_pure() {
    let [_, (_, _, mixed), _, _, (_, _, pure)] = kinds();
    let median = |kind, examples: &Examples<'_>| {
        let model = Model::load(path(1, kind, "bsc")).unwrap();
        let saved_again = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        [model, saved_again]
            .map(|model| model.predict_quantiles(examples.table(), &[0.5], &Runner::new()))
    };
    for found in median("doubles", &pure) {
        assert_eq!(Vec::from_iter(found.unwrap()), [1.0, 2.0, 3.0]);
    }
    for found in median("numbers", &mixed) {
        assert!(found.unwrap_err().to_string().contains("train it again"));
    }
}

#[test]
fn the_models_of_every_format_version_know_their_training_rows() {
    for (kind, learner, examples) in kinds() {
        for model in opened(kind, 1, examples.table(), || learner.fit(&examples).unwrap()) {
            let model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
            let knows = |examples| model.training_rows(examples, &Runner::new()).unwrap().is_some();
            let reversed = examples.select(&Vec::from_iter((0..examples.n_rows()).rev()));
            assert!(knows(&examples) && !knows(&reversed), "{kind}");
            assert_eq!(format!("{:?}", model.learner()), format!("{learner:?}"));
        }
    }
}
