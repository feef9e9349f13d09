//! Tables that are tall or wide enough to be read in ways of their own.

use boscage::data::SparseMatrix;
use boscage::ndarray::Array2;
use boscage::sample::Rng;
use boscage::split::BinaryRule;
use boscage::tree::RegressionLeaves;
use boscage::{Column, Ensemble, Learner, Runner, Table, Tree};

use crate::sameness::sparse;
use crate::tables::{classifier, regressor, table_of, values};

#[test]
fn a_tall_table_grows_the_trees_that_its_sparse_form_does() {
    let mut rng = Rng::new(0);
    // Codes of one, two and four bytes, and some missing values.
    let mut cell = |(_, column)| match (column % 4, rng.unit()) {
        (0, value) => (value * 50.0).floor(),
        (1, value) if value < 0.1 => f64::NAN,
        (1, value) => (value * 3000.0).floor(),
        (_, value) => value,
    };
    let x = Array2::from_shape_fn((70_000, 24), &mut cell);
    let y =
        Vec::from_iter(x.rows().into_iter().map(|x| i32::from(x[0] / 50.0 + x[2] > x[3] + x[6])));
    let [dense, sparse]: [Table<'_>; 2] = [x.view().into(), sparse(&x).into()];
    let learner =
        Learner::forest().n_trees(1).max_features(boscage::MaxFeatures::Count(10)).min_leaf(3);
    let [ours, theirs] = [&dense, &sparse].map(|table| classifier(&learner, table, y.clone()));
    assert_eq!(values(&ours, &dense), values(&theirs, &dense));
}

#[test]
fn the_thresholds_of_a_long_column_lie_half_way_between_its_values() {
    let y = Vec::from_iter((0..40_000).map(f64::from));
    // Single precision tells the first values apart, and not the others.
    for first in [0.0, 1e12] {
        let table = table_of(Vec::from_iter(y.iter().map(|y| first + y)));
        let model = regressor(&Learner::tree(), &table, &y);
        assert_eq!(values(&model, &table), y);
        let tree = &model.forest().downcast::<BinaryRule, RegressionLeaves>().unwrap().members()[0];
        for row in (0..39_999).step_by(997) {
            let at = |offset: f64| tree.predict(&[first + y[row] + offset].as_slice())[0];
            assert_eq!([at(0.49), at(0.51)], [y[row], y[row + 1]]);
        }
    }
}

#[test]
fn more_empty_sparse_columns_change_nothing_where_every_feature_is_tried() {
    let (mut rng, n_rows) = (Rng::new(1), 300);
    let columns = Vec::from_iter((0..5 * n_rows).map(|_| rng.below(200) as u32));
    let y = Vec::from_iter(columns.chunks(5).map(|row| i32::from(row.iter().any(|&at| at < 30))));
    let fit = |spacing: u32| {
        let (starts, spread) =
            ((0..=n_rows).map(|row| 5 * row), columns.iter().map(|at| at * spacing));
        let (n_columns, ones) = (200 * spacing as usize, vec![1.0; columns.len()]);
        let matrix =
            SparseMatrix::new(n_columns, Vec::from_iter(starts), Vec::from_iter(spread), ones);
        let table = Table::from(matrix.unwrap());
        let learner = Learner::forest().n_trees(3).max_features(boscage::MaxFeatures::All);
        values(&classifier(&learner, &table, y.clone()), &table)
    };
    assert_eq!(fit(4), fit(1024));
}

#[test]
fn dependence_on_a_large_table_is_that_of_a_sample_in_proportion_to_weight() {
    let n_rows = 30_000;
    let x = Array2::from_shape_fn((n_rows, 2), |(row, column)| [row % 2, row / 300][column] as f64);
    let y = Vec::from_iter(x.rows().into_iter().map(|x| 1000.0 * x[0] + x[1]));
    let (table, grid) = (Table::from(x), Column::from(vec![0.0]));
    let model = regressor(&Learner::tree(), &table, &y);
    let mut weights = vec![1.0; n_rows];
    weights[n_rows - 1] = n_rows as f64;
    // The rows alternate in the first column, and rise in the second.
    for (column, weights, exact, error) in
        [(0, None, 49.5, 0.01), (1, None, 500.0, 15.0), (0, Some(&weights[..]), 74.25, 0.01)]
    {
        let runner = Runner::new();
        let sampled = model.partial_dependence(&table, column, &grid, weights, &runner).unwrap();
        let whole =
            model.partial_dependence_within(n_rows, &table, column, &grid, weights, &runner);
        assert!((whole.unwrap()[[0, 0]] - exact).abs() < 1e-3);
        assert!((sampled[[0, 0]] - exact).abs() < error, "{sampled}");
    }
}
