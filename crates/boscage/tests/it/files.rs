//! Saving and opening models, whole or damaged.

use std::io::Write;

use boscage::file::{FORMAT_VERSION, FileError, write_atomically};
use boscage::ndarray::Array2;
use boscage::sample::Rng;
use boscage::{Error, Learner, Model};

use crate::random_tables::RandomTable;
use crate::tables::*;

#[test]
fn a_tree_thousands_deep_needs_no_deep_stack() {
    let work = || {
        let (table, y): (_, Vec<i32>) =
            (table_of(numbers(0..5000, |i| i)), (0..5000).map(|i| i % 2).collect());
        let model = classifier(&Learner::tree().threads(1), &table, y.clone());
        let folder = tempfile::tempdir().unwrap();
        model.save(folder.path().join("deep")).unwrap();
        assert_eq!(classes(&Model::load(folder.path().join("deep")).unwrap(), &table), y);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn many_classes_make_a_small_file() {
    let x = Array2::from_shape_fn((1000, 2), |(row, column)| [row, 37 * row % 1000][column] as f64);
    let model = classifier(&Learner::forest().n_trees(5), &x.into(), numbers(0..1000, |i| i / 2));
    assert!(model.to_bytes().unwrap().len() < 1_000_000);
}

/// Small models with every kind of rule and leaf.
fn small_models() -> impl Iterator<Item = (Model, boscage::Examples<'static>)> {
    let columns = vec![(3, true, 0.2), (40, true, 0.0), (9, false, 0.2), (70, true, 0.0)];
    let learners = [
        Learner::tree(),
        Learner::forest().n_trees(2),
        Learner::forest().n_trees(1).categories(boscage::CategorySplits::ByTarget),
    ];
    learners.into_iter().zip([3, 0, 2]).map(move |(learner, n_classes)| {
        let examples = RandomTable {
            n_rows: 99,
            n_classes,
            columns: columns.clone(),
            ..RandomTable::from_seed(3)
        }
        .examples();
        (learner.max_depth(4).fit(&examples).unwrap(), examples)
    })
}

#[test]
fn a_saved_model_opens_whole() {
    for (mut model, examples) in small_models() {
        model.attach("note", &"kept").unwrap();
        let opened = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        assert_eq!(opened.to_bytes().unwrap(), model.to_bytes().unwrap());
        assert_eq!(values(&opened, examples.table()), values(&model, examples.table()));
        assert_eq!(opened.impurity_importance(), model.impurity_importance());
        assert_eq!(opened.attachment::<String>("note").unwrap().unwrap(), "kept");
    }
}

#[test]
fn a_file_cut_short_or_with_a_bit_flipped_is_refused() {
    for (model, _) in small_models() {
        let bytes = model.to_bytes().unwrap();
        for at in 0..bytes.len() {
            let mut flipped = bytes.clone();
            flipped[at] ^= 1 << (at % 8);
            assert!(
                Model::from_bytes(&bytes[..at]).is_err() && Model::from_bytes(&flipped).is_err(),
                "{at}"
            );
        }
    }
}

#[test]
fn a_newer_format_is_refused_with_both_versions() {
    let mut bytes = small_models().next().unwrap().0.to_bytes().unwrap();
    bytes[8..12].copy_from_slice(&(FORMAT_VERSION + 1).to_le_bytes());
    let error = Model::from_bytes(&bytes).unwrap_err();
    assert!(matches!(error, Error::Model(FileError::Version(_))));
    let expected = format!(
        "version {}, and this boscage reads up to version {FORMAT_VERSION}",
        FORMAT_VERSION + 1
    );
    assert!(error.to_string().contains(&expected), "{error}");
}

/// A file without its checksum and with no section compressed, going by the documented layout.
fn unpacked(file: &[u8]) -> Vec<u8> {
    let number = |bytes: &[u8]| u64::from_le_bytes(bytes[..8].try_into().unwrap()) as usize;
    let (mut plain, mut rest) = (file[..16].to_vec(), &file[16..file.len() - 4]);
    while !rest.is_empty() {
        plain.extend(rest.split_off(..8 + number(rest)).unwrap());
        let section = &rest.split_off(..8 + number(rest)).unwrap()[8..];
        let value = if number(section) == 0 {
            section[8..].to_vec()
        } else {
            zstd::decode_all(&section[8..]).unwrap()
        };
        plain.extend([(8 + value.len() as u64).to_le_bytes(), [0; 8]].concat());
        plain.extend(value);
    }
    plain
}

#[test]
fn an_altered_file_with_a_right_checksum_is_refused_or_predicts() {
    let (mut rng, mut n_opened, mut n_unsound) = (Rng::new(9), 0, 0);
    for (model, examples) in small_models() {
        let bytes = unpacked(&model.to_bytes().unwrap());
        for _ in 0..4000 {
            let mut altered = bytes.clone();
            for _ in 0..=rng.below(2) {
                let at = rng.below(altered.len());
                altered[at] = [0, 1, 0xfc, 0xfd, altered[at] ^ 1, rng.bits() as u8][rng.below(6)];
            }
            altered.extend(crc32fast::hash(&altered).to_le_bytes());
            match Model::from_bytes(&altered) {
                Ok(opened) => {
                    n_opened += usize::from(
                        opened.predict(examples.table()).is_ok_and(|p| p.labels(0).len() <= 99),
                    );
                    let (table, runner) = (examples.table(), boscage::Runner::new());
                    _ = opened.predict_quantiles(table, &[0.0, 0.5, 1.0], &runner);
                    _ = opened.predict_interval(table, 0.5, &runner);
                    _ = opened.predict_set(table, 0.5, &runner);
                    let few = table.select(&[0, 1]);
                    _ = opened
                        .explain(&few, Default::default(), &runner)
                        .map(|found| found.columns(3));
                    _ = opened.partial_dependence(&few, 0, &few.column(0), None, &runner);
                    _ = boscage_onnx::export(&opened, Default::default(), &runner);
                    _ = opened.evaluate(&examples, &[], &runner);
                    _ = opened.member(0).map(|first| first.to_string());
                    assert_eq!(opened.impurity_importance().len(), opened.schema().n_columns());
                }
                Err(error) => {
                    n_unsound += usize::from(matches!(error, Error::Model(FileError::Unsound)))
                }
            }
        }
    }
    assert!(n_opened > 100 && n_unsound > 100, "{n_opened} opened, {n_unsound} unsound");
}

#[test]
fn a_failed_write_leaves_the_earlier_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model");
    std::fs::write(&path, "earlier").unwrap();
    let failed = write_atomically(&path, |file| {
        file.write_all(b"half").unwrap();
        Err::<(), _>(Error::Cancelled(boscage::cpu::Cancelled))
    });
    assert!(failed.is_err());
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "earlier");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}
