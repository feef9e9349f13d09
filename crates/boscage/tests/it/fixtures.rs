//! Models that were saved in each version of the format still open, and predict as they did.

use std::fs;
use std::path::Path;

use boscage::{CategorySplits, Examples, FORMAT_VERSION, Learner, Model};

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

#[test]
fn z4_the_models_of_every_format_version_predict_as_they_did() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    for (kind, learner, examples) in kinds() {
        let spell = |model: &Model| format!("{:?}\n", values(model, examples.table()));
        let path = |version: u32, ending| folder.join(format!("v{version}-{kind}.{ending}"));
        if std::env::var_os("BOSCAGE_ADD_FIXTURES").is_some()
            && !path(FORMAT_VERSION, "bsc").exists()
        {
            let model = learner.fit(&examples).unwrap();
            model.save(path(FORMAT_VERSION, "bsc")).unwrap();
            fs::write(path(FORMAT_VERSION, "txt"), spell(&model)).unwrap();
        }
        for version in
            (1..=FORMAT_VERSION).filter(|&version| version == 1 || path(version, "bsc").exists())
        {
            let model = Model::load(path(version, "bsc")).unwrap();
            assert_eq!(spell(&model), fs::read_to_string(path(version, "txt")).unwrap(), "{kind}");
            assert_eq!(model.n_rows(), examples.n_rows());
            assert_eq!(model.out_of_bag().is_some(), model.n_trees() > 1);
        }
    }
}
