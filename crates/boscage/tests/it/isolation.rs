//! Isolation forests.

use boscage::data::{Inputs, Rows, SparseMatrix};
use boscage::ensemble::ForestParams;
use boscage::ndarray::{Array2, ShapeBuilder};
use boscage::sample::{Rng, Subsample};
use boscage::split::IsolationSplitter;
use boscage::testkit::{check_leaf_model, check_splitter, data};
use boscage::{
    Ensemble, Examples, Learner, MaxFeatures, Model, PathLength, Runner, Sampling, Size, Table,
    Tree,
};

use crate::tables::table_of;

fn scores(model: &Model, table: &Table<'_>) -> Vec<f64> {
    model.anomaly_scores(table, &Runner::new()).unwrap()
}

fn lengths(learner: boscage::learner::IsolationLearner, table: &Table<'_>) -> Vec<f64> {
    let model = learner.isolate(table, None).unwrap();
    model.predict(table).unwrap().values.into_iter().collect()
}

#[test]
fn the_parts_pass_their_kits() {
    check_splitter(&IsolationSplitter::new(&data::values()));
    check_leaf_model(&PathLength, &data::values());
}

#[test]
fn every_simd_level_grows_the_same_trees() {
    let data = data::values();
    let grow = |(_, level)| {
        let splitter = IsolationSplitter::new(&data).at_level(level);
        let params = ForestParams { n_trees: 5, ..ForestParams::default() };
        let forest =
            params.fit(&Subsample(Size::Count(200)), &splitter, &PathLength, &Runner::new());
        forest.unwrap().members().to_vec()
    };
    let forests: Vec<_> = boscage::cpu::simd::levels().into_iter().map(grow).collect();
    assert!(forests.iter().all(|forest| *forest == forests[0]));
}

/// Of 0, 1 and 4, the first cut isolates 0 a quarter of the time, and 4 otherwise.
#[test]
fn mean_path_lengths_are_those_worked_out_by_hand_at_any_scale() {
    for (origin, unit) in [(0.0, 1.0), (1e15, 1.0), (0.0, 1e-300), (-1e308, 4e307)] {
        let table = table_of([0.0, 1.0, 4.0].map(|x| origin + x * unit).to_vec());
        let found = lengths(Learner::isolation().n_trees(4000), &table);
        for (found, expected) in found.iter().zip([1.75, 2.0, 1.25]) {
            assert!((found - expected).abs() < 0.03, "{origin}, {unit}: {found}");
        }
    }
}

#[test]
fn a_leaf_holds_its_depth_and_what_its_rows_would_need_and_covers_its_sample() {
    let table = data::table();
    for sampling in [Sampling::Subsample, Sampling::Bootstrap] {
        let learner = Learner::isolation().n_trees(8).max_features(MaxFeatures::Count(3));
        let model = learner.sampling(sampling(Size::Count(50))).isolate(&table, None).unwrap();
        let forest = model
            .forest()
            .downcast::<boscage::split::BinaryRule, boscage::tree::RegressionLeaves>()
            .unwrap();
        let inputs = Inputs::new(model.schema(), &table).unwrap();
        for (tree, sample) in forest.members().iter().zip(model.tree_samples(None).unwrap()) {
            let features = sample.features.unwrap();
            assert!(features.len() == 3 && sample.rows.len() == 50 && tree.depth() <= 6);
            assert!((0..tree.n_splits()).all(|at| features.contains(&tree.rule(at).feature())));
            for (leaf, depth) in tree.walk().filter_map(|(node, depth)| Some((node.leaf()?, depth)))
            {
                let mut rows = sample.rows.clone();
                rows.retain(|&row| tree.leaf(&inputs.row(row)) == leaf);
                assert_eq!(tree.leaf_cover(leaf).weight, rows.len() as f64);
                rows.sort_unstable();
                rows.dedup();
                assert_eq!(tree.leaves().get(leaf), [depth as f64 + PathLength::among(rows.len())]);
            }
        }
    }
}

#[test]
fn neither_layout_nor_threads_nor_steps_nor_a_file_change_the_model() {
    let rng = &mut Rng::new(1);
    let x = Array2::from_shape_simple_fn((3000, 5), || rng.below(40).saturating_sub(20) as f64);
    let learner = |n_trees| Learner::isolation().n_trees(n_trees).seed(3);
    let bytes = |table: Table<'_>| learner(9).isolate(&table, None).unwrap().to_bytes().unwrap();
    let mut by_column = Array2::zeros(x.dim().f());
    by_column.assign(&x);
    let (starts, columns) = (Vec::from_iter((0..=15000).step_by(5)), [0, 1, 2, 3, 4].repeat(3000));
    let sparse = SparseMatrix::new(5, starts, columns, x.as_slice().unwrap()).unwrap();
    let expected = bytes(x.view().into());
    for table in [x.mapv(|x| x as f32).into(), by_column.into(), sparse.into()] {
        assert!(bytes(table) == expected);
    }
    let table = x.view().into();
    let first = learner(4).threads(1).isolate(&table, None).unwrap();
    let first = Model::from_bytes(&first.to_bytes().unwrap()).unwrap();
    assert!(learner(9).isolate_more(&first, &table, None).unwrap().to_bytes().unwrap() == expected);
    assert!(learner(9).isolate_more(&first, &table.select(&[0, 1]), None).is_err());
}

#[test]
fn rare_and_unseen_levels_rare_gaps_and_infinities_stand_out() {
    let town = |row: usize| if row == 0 { "Ely" } else { ["Bath", "York", "Bath"][row % 3] };
    let towns = table_of(Vec::from_iter((0..200).map(town)));
    let model = Learner::isolation().isolate(&towns, None).unwrap();
    let [bath, york, ely, hull] =
        scores(&model, &table_of(vec!["Bath", "York", "Ely", "Hull"]))[..]
    else {
        panic!("there are four rows")
    };
    assert!(bath < york && york + 0.1 < hull && york + 0.2 < ely, "{bath} {york} {ely} {hull}");

    for odd in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let table = table_of([vec![odd], vec![1.0; 99]].concat());
        let found = lengths(Learner::isolation(), &table);
        assert!(found[0] == 1.0 && (found[1] - 1.0 - PathLength::among(99)).abs() < 1e-12);
    }
}

#[test]
fn ids_are_not_unusual_whether_new_or_known() {
    let ids = Vec::from_iter((0..201).map(|id| format!("id {id}")));
    let table = table_of(Vec::from_iter(ids.iter().map(String::as_str)));
    let known = table.select(&Vec::from_iter(0..200));
    let scores = scores(&Learner::isolation().n_trees(300).isolate(&known, None).unwrap(), &table);
    let mean = scores[..200].iter().sum::<f64>() / 200.0;
    assert!((mean - 0.5).abs() < 0.01 && (scores[200] - 0.5).abs() < 0.025, "{scores:?}");
}

#[test]
fn rows_are_drawn_by_weight_even_if_one_has_nearly_all() {
    let table = table_of(Vec::from_iter(0..6));
    let weights = [1e12, 0.0, 1.0, 3.0, 0.0, 0.0];
    let learner = Learner::isolation().n_trees(2000).sampling(Sampling::Subsample(Size::Count(2)));
    let model = learner.isolate(&table, Some(&weights)).unwrap();
    let mut counts = [0u32; 6];
    let samples = model.tree_samples(Some(&weights)).unwrap();
    samples.iter().flat_map(|sample| &sample.rows).for_each(|&row| counts[row] += 1);
    assert!(counts[0] == 2000 && counts[2] + counts[3] == 2000, "{counts:?}");
    assert!(counts[3].abs_diff(1500) < 70, "{counts:?}");
    let all = Learner::isolation().isolate(&table, Some(&weights)).unwrap();
    assert_eq!(all.isolation().unwrap().sample_size, 3);
}

#[test]
fn the_threshold_gives_the_share_asked_for_and_is_saved() {
    let table = data::table();
    let mut model = Learner::isolation().isolate(&table, None).unwrap();
    model.set_contamination(&table, 0.1, &Runner::new()).unwrap();
    let model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    let columns = model.predict(&table).unwrap().columns(false);
    assert_eq!(columns[0].1.to_numbers(), scores(&model, &table));
    assert_eq!(columns[1].1.to_numbers().iter().sum::<f64>(), 24.0);
}

#[test]
fn tables_with_nothing_to_split_score_a_half() {
    for table in [table_of(vec![7.0]), table_of(vec![7.0; 300]), Table::without_columns(3)] {
        let model = Learner::isolation().isolate(&table, None).unwrap();
        assert!(scores(&model, &table).iter().all(|score| *score == 0.5));
    }
}

#[test]
fn what_needs_a_target_is_refused() {
    let (table, learner) = (table_of(vec![1.0, 2.0]), Learner::isolation());
    let examples = Examples::regression(table.clone(), vec![1.0, 2.0]).unwrap();
    let model = learner.isolate(&table, None).unwrap();
    for error in [
        boscage::Trainer::cross_validate(&learner, &examples, &boscage::Folds::Stratified(2), &[])
            .unwrap_err(),
        model.evaluate(&examples, &[], &Runner::new()).unwrap_err(),
        learner
            .clone()
            .sampling(boscage::Sampling::Balanced(Default::default()))
            .check()
            .unwrap_err(),
        Model::merge([model.clone(), model.clone()]).unwrap_err(),
        Learner::forest().n_trees(200).train_more(&model, &examples).unwrap_err(),
    ] {
        assert!(error.to_string().contains("an isolation forest"), "{error}");
    }
    assert!(learner.isolate(&table.select(&[]), None).is_err());
}
