//! What must never change a model: threads, SIMD level, way of counting, and layout of the input.

use boscage::cpu::simd::levels;
use boscage::data::{Dataset, Rows, SparseMatrix, Target};
use boscage::ensemble::ForestParams;
use boscage::ndarray::{Array2, ShapeBuilder, s};
use boscage::sample::Bootstrap;
use boscage::split::{BinarySplitter, SplitOptions};
use boscage::tree::{ClassShares, LeafModel, MeanValue, Router};
use boscage::{
    CategorySplits, Counting, CriterionKind, Ensemble, Examples, Learner, MaxFeatures, Runner,
    Sampling, SetKind, Size, Table, Thresholds, Tree,
};
use proptest::prelude::*;

use crate::random_tables::RandomTable;
use crate::tables::*;

fn learners() -> impl Strategy<Value = Learner> {
    use CategorySplits::{ByTarget, EachNode, Mixed};
    let thresholds = prop::sample::select(vec![
        Thresholds::Binned,
        Thresholds::Binned,
        Thresholds::Exact,
        Thresholds::Random,
    ]);
    let categories = prop::sample::select(vec![Mixed, Mixed, ByTarget, EachNode]);
    let min_leaf = prop::sample::select(vec![1, 1, 3]);
    (thresholds, categories, min_leaf, any::<bool>(), any::<u64>()).prop_map(
        |(thresholds, categories, min_leaf, best_first, seed)| {
            let learner = Learner::forest()
                .n_trees(3)
                .thresholds(thresholds)
                .categories(categories)
                .min_leaf(min_leaf)
                .seed(seed);
            if best_first { learner.max_leaves(200) } else { learner }
        },
    )
}

fn bytes(learner: Learner, examples: &Examples<'_>) -> Vec<u8> {
    learner.fit(examples).unwrap().to_bytes().unwrap()
}

fn assert_levels_agree<M: LeafModel<Leaves: PartialEq>>(
    data: &Dataset,
    criterion: CriterionKind,
    options: &SplitOptions,
    leaves: &M,
) {
    let grow = |simd| {
        let splitter = BinarySplitter::new(
            data,
            criterion.criterion().unwrap(),
            SplitOptions { simd, ..options.clone() },
        )
        .unwrap();
        let params = ForestParams { n_trees: 2, ..ForestParams::default() };
        params.fit(&Bootstrap::default(), &splitter, leaves, &Runner::new().threads(1)).unwrap()
    };
    let expected = grow(levels()[0].1);
    // Only rows that lie end to end take the SIMD steps, and only with columns the columnar ones.
    let (mut buffer, all_rows) = (Vec::new(), Vec::from_iter(0..data.n_rows() as u32));
    let dense = data.decode(0..data.n_rows(), &mut buffer);
    let columns = dense.by_column(100);
    assert!(dense.as_dense().is_some() && (columns.is_some() || data.n_rows() < 32));
    for (name, level) in levels() {
        assert!(grow(level).members() == expected.members(), "{name}");
        let (tree, mut router) = (&expected.members()[0], Router::at_level(level));
        for columns in [None, columns.as_ref()] {
            let mut routed = Vec::from_iter(router.route_with(tree, &dense, columns, &all_rows));
            routed.sort_unstable();
            let singly = (0..data.n_rows()).map(|row| (row, tree.leaf(&data.row(row))));
            assert!(routed.into_iter().eq(singly), "{name}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn the_bytes_are_the_same_on_1_2_and_7_threads(seed: u64, learner in learners()) {
        let examples = RandomTable::from_seed(seed).examples();
        let [one, two, seven] = [1, 2, 7].map(|n_threads| bytes(learner.clone().n_trees(8).threads(n_threads), &examples));
        prop_assert!(one == two && one == seven);
    }

    #[test]
    fn threads_that_share_one_tree_grow_the_same_tree(seed: u64, learner in learners()) {
        let mut table = RandomTable { n_rows: 1500, ..RandomTable::from_seed(seed) };
        table.columns = table.columns.iter().copied().cycle().take(14).collect();
        let learner = match (seed % 4, table.n_classes) {
            (0, 0) => learner.criterion(CriterionKind::AbsoluteError),
            (0, _) => Learner::id3(),
            (1, _) => learner.counting(Counting::Intersect),
            _ => learner,
        };
        let examples = table.examples();
        let [one, two, seven] = [1, 2, 7].map(|n_threads| bytes(learner.clone().n_trees(1).threads(n_threads), &examples));
        prop_assert!(one == two && one == seven);
    }

    #[test]
    fn every_way_of_counting_grows_the_same_trees(seed: u64, n_classes in 2..6usize, learner in learners()) {
        let mut table = RandomTable { n_classes, ..RandomTable::from_seed(seed) };
        if seed.is_multiple_of(3) {
            table.n_rows *= 4;
            table.columns.iter_mut().for_each(|column| *column = (2 + column.0 % 3, column.1, column.2 / 100.0));
        }
        let (examples, learner) = (table.examples(), learner.n_trees(2).out_of_bag(false));
        let scanned = bytes(learner.clone().counting(Counting::Scan), &examples);
        prop_assert!(scanned == bytes(learner.clone(), &examples));
        for sets in [SetKind::Bitset, SetKind::SortedVec, SetKind::Roaring] {
            prop_assert!(scanned == bytes(learner.clone().counting(Counting::Intersect).sets(sets), &examples), "{:?}", sets);
        }
    }

    #[test]
    fn every_simd_level_grows_and_routes_the_same(seed: u64, is_second: bool, learner in learners()) {
        let table = RandomTable::from_seed(seed);
        let (examples, y) = (table.examples(), table.cells().1.remove(0));
        let options = learner.split_options(examples.task());
        if table.n_classes == 0 {
            let data = Dataset::new(examples.table(), Target::values(y)).unwrap();
            assert_levels_agree(&data, if is_second { CriterionKind::Poisson } else { CriterionKind::SquaredError }, &options, &MeanValue);
        } else {
            let classes: Vec<u32> = y.iter().map(|&class| class as u32).collect();
            let data = Dataset::new(examples.table(), Target::classes(classes)).unwrap();
            assert_levels_agree(&data, if is_second { CriterionKind::Entropy } else { CriterionKind::Gini }, &options, &ClassShares);
        }
    }

    #[test]
    fn every_layout_of_a_matrix_gives_the_same_model(seed: u64, learner in learners()) {
        let table = RandomTable::from_seed(seed).numeric();
        let (columns, shape) = (table.cells().0, (table.n_rows, table.columns.len()));
        let cell = |(row, column): (usize, usize)| columns[column][row] - [0.0, 1.0, 30.5][column % 3];
        let plain = Array2::from_shape_fn(shape, cell);
        let (by_column, single) = (Array2::from_shape_fn(shape.f(), cell), plain.mapv(|value| value as f32));
        let wide = Array2::from_shape_fn((shape.0, 2 * shape.1), |(row, column)| cell((shape.0 - 1 - row, column / 2)));
        let layouts: [Table<'_>; 4] = [by_column.into(), single.into(), wide.slice(s![..;-1, ..;2]).into(), sparse(&plain).into()];
        let fit = |layout: Table<'_>| learner.fit(&Examples::new(layout, table.targets()).unwrap()).unwrap();
        let expected = fit(plain.view().into());
        let predictions = values(&expected, &plain.view().into());
        for (number, layout) in layouts.into_iter().enumerate() {
            prop_assert!(values(&expected, &layout) == predictions, "layout {}", number);
            prop_assert!(fit(layout).to_bytes().unwrap() == expected.to_bytes().unwrap(), "layout {}", number);
        }
    }

    #[test]
    fn a_row_alone_is_predicted_as_in_a_table(seed: u64, learner in learners()) {
        let examples = RandomTable::from_seed(seed).examples();
        let model = learner.fit(&examples).unwrap();
        let together = model.predict(examples.table()).unwrap();
        let classes = model.classify(examples.table(), &Runner::new()).unwrap();
        prop_assert!(classes.into_iter().eq(together.classes(0)));
        let together = together.values;
        for row in 0..together.nrows().min(100) {
            prop_assert_eq!(values(&model, &examples.table().select(&[row])), together.row(row).to_vec());
        }
    }
}

#[test]
fn sets_that_are_packed_and_handed_to_the_scan_grow_the_same_trees() {
    let columns = (0..70).map(|at| (2 + at % 2, at % 3 == 0, if at % 5 == 0 { 0.2 } else { 0.0 }));
    let table = RandomTable {
        seed: 1,
        n_rows: 20_000,
        n_classes: 2,
        n_outputs: 1,
        columns: columns.collect(),
    };
    let (examples, learner) = (table.examples(), Learner::forest().n_trees(1).out_of_bag(false));
    // Forty draws for each row need more planes than the quickest kernel takes.
    let heavy = learner.clone().sampling(Sampling::Bootstrap(Size::Fraction(40.0)));
    for learner in [learner.clone(), learner.min_leaf(3).max_features(MaxFeatures::All), heavy] {
        let [scan, automatic, intersect] = [Counting::Scan, Counting::Auto, Counting::Intersect]
            .map(|counting| bytes(learner.clone().counting(counting), &examples));
        assert!(scan == automatic && scan == intersect);
    }
}

#[test]
fn sets_of_a_sparse_matrix_grow_the_same_trees() {
    let x = Array2::from_shape_fn((500, 9), |(row, column)| {
        (row * row % (11 + column) % 4) as f64 - 1.0
    });
    let classes = numbers(0..500, |row| row % 7 % 3);
    let examples = Examples::classification(sparse(&x), classes).unwrap();
    let grow = |counting| bytes(Learner::forest().n_trees(3).counting(counting), &examples);
    assert!(grow(Counting::Scan) == grow(Counting::Intersect));
}

#[test]
fn bitsets_that_would_not_fit_in_memory_are_refused() {
    let x = Array2::from_shape_fn((200_000, 1), |(row, _)| row as f64);
    let examples = Examples::classification(x, numbers(0..200_000, |row| row / 100_000)).unwrap();
    let learner = Learner::forest().n_trees(1).out_of_bag(false);
    let error = learner.clone().counting(Counting::Intersect).fit(&examples).unwrap_err();
    assert!(error.to_string().contains("up to 5 GiB; the limit is 4 GiB"), "{error}");
    assert!(learner.fit(&examples).is_ok());
}

pub(crate) fn sparse(matrix: &Array2<f64>) -> SparseMatrix<'static> {
    let (mut starts, mut columns, mut values) = (vec![0], vec![], vec![]);
    for row in matrix.rows() {
        for (column, &value) in row.iter().enumerate().rev().filter(|(_, value)| **value != 0.0) {
            columns.push(column as u32);
            values.push(value);
        }
        starts.push(values.len());
    }
    SparseMatrix::new(matrix.ncols(), starts, columns, values).unwrap()
}

fn sine_examples() -> Examples<'static> {
    let x = Array2::from_shape_fn((300, 3), |(row, column)| (row % [17, 23, 29][column]) as f64);
    Examples::regression(x, (0..300).map(|row| f64::from(row).sin()).collect::<Vec<_>>()).unwrap()
}

#[test]
fn predictions_are_the_same_to_the_bit_on_any_threads() {
    let examples = sine_examples();
    let predict = |n_threads| {
        let model =
            Learner::forest().n_trees(50).seed(7).threads(n_threads).fit(&examples).unwrap();
        model.predict_on(examples.table(), &Runner::new().threads(n_threads)).unwrap().values
    };
    let expected = predict(1);
    (0..5).for_each(|_| assert_eq!(predict(2), expected));
}

#[test]
fn forests_grown_separately_merge_into_the_one_grown_at_once() {
    let data =
        Dataset::new(sine_examples().table(), Target::values(numbers(0..300, |i| i * i % 11)))
            .unwrap();
    let splitter = BinarySplitter::new(
        &data,
        boscage::split::SquaredError,
        SplitOptions::for_forest(MaxFeatures::Count(1)),
    )
    .unwrap();
    let grow = |first_tree, n_trees| {
        let params = ForestParams { first_tree, n_trees, ..ForestParams::default() };
        params.fit(&Bootstrap::default(), &splitter, &MeanValue, &Runner::new()).unwrap()
    };
    let mut merged = grow(0, 2);
    merged.merge(grow(2, 3)).unwrap();
    assert_eq!(merged.members(), grow(0, 5).members());
}

#[test]
fn a_tie_between_columns_favours_neither() {
    let x = Array2::from_shape_fn((200, 2), |(row, _)| row as f64);
    let model =
        regressor(&Learner::forest().n_trees(400), &x.into(), &numbers(0..200, |i| i / 100));
    assert!((model.impurity_importance()[0] - 0.5).abs() < 0.08);
}
