//! Fully grown regression trees, whose leaves share the targets and whose gains are not kept.

use boscage::ndarray::Array2;
use boscage::sample::{Rng, Size};
use boscage::split::BinaryRule;
use boscage::tree::{DecisionTree, Leaves, RegressionLeaves};
use boscage::{CriterionKind, Ensemble, Learner, Model, Runner, Sampling, Table};

use crate::tables::{regressor, values};

/// Some rows repeat another's features, so their leaves hold means.
fn table(seed: u64) -> (Table<'static>, Vec<f64>) {
    let mut rng = Rng::new(seed);
    let x = Array2::from_shape_fn((2000, 2), |_| rng.below(100) as f64);
    let y = x.rows().into_iter().map(|x| x[0] - x[1] + rng.unit()).collect();
    (x.into(), y)
}

fn trees(model: &Model) -> &[DecisionTree<BinaryRule, RegressionLeaves>] {
    model.forest().downcast().unwrap().members()
}

#[test]
fn forests_of_different_targets_merge_and_are_saved_whole() {
    let fit =
        |(table, y): (Table<'_>, Vec<f64>)| regressor(&Learner::forest().n_trees(6), &table, &y);
    let model = Model::merge([fit(table(0)), fit(table(1))]).unwrap();
    let is_shared =
        |tree: &DecisionTree<_, RegressionLeaves>| tree.leaves().heap_bytes() < 7 * tree.n_leaves();
    assert!(trees(&model).iter().all(is_shared));
    let (bytes, (table, _)) = (model.to_bytes().unwrap(), table(2));
    let opened = Model::from_bytes(&bytes).unwrap();
    assert_eq!(values(&opened, &table), values(&model, &table));
    assert_eq!(opened.impurity_importance(), model.impurity_importance());
    assert_eq!(opened.to_bytes().unwrap(), bytes);
}

#[test]
fn a_file_has_only_the_targets_that_its_leaves_do() {
    let (table, y) = table(0);
    let size = |n_rows| {
        let learner =
            Learner::forest().n_trees(1).sampling(Sampling::Subsample(Size::Count(n_rows)));
        let (model, mut file) = (regressor(&learner, &table, &y), boscage::file::ModelFile::new());
        file.put_forest(model.forest().downcast::<BinaryRule, RegressionLeaves>().unwrap())
            .unwrap();
        let opened = file.forest::<BinaryRule, RegressionLeaves>().unwrap();
        assert_eq!(opened.members()[0].leaves().get(19), trees(&model)[0].leaves().get(19));
        file.to_bytes().len()
    };
    assert!(4 * size(300) < size(2000));
}

#[test]
fn gains_of_another_criterion_are_kept_though_their_sum_is_the_same() {
    let (table, y) = table(0);
    // For as many of -1 as of 1, the absolute error and the squared error are equal.
    let mut sorted = y.clone();
    sorted.sort_by(f64::total_cmp);
    let noise = Array2::from_shape_fn((2000, 2), |(row, at)| {
        [table.column(0).number(row), (row * 7 % 2000) as f64][at]
    });
    let (table, learner) =
        (Table::from(noise), Learner::tree().criterion(CriterionKind::AbsoluteError));
    let [once, thrice] = [1.0, 3.0].map(|size| {
        let y = Vec::from_iter(y.iter().map(|&y| if y < sorted[1000] { -size } else { size }));
        trees(&regressor(&learner, &table, &y))[0].gains()
    });
    assert!(once.iter().zip(thrice).all(|(once, thrice)| (3.0 * once - thrice).abs() < 1e-3));
}

#[test]
fn merging_after_a_row_was_explained_explains_the_merged_forest() {
    let (table, y) = table(0);
    let fit = |seed| regressor(&Learner::forest().n_trees(2).seed(seed), &table, &y);
    let (first, row) = (fit(0), table.select(&[7]));
    first.explain(&row, Default::default(), &Runner::new()).unwrap();
    let merged = Model::merge([first, fit(1)]).unwrap();
    let total =
        merged.shap_values(&row, &Runner::new()).unwrap().sum() + merged.expected_value()[0];
    assert!((total - values(&merged, &row)[0]).abs() < 1e-9);
}
