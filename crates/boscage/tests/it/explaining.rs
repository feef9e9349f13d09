//! SHAP values against the definition of Shapley values, and partial dependence against predicting.

use std::sync::Arc;

use boscage::data::{Inputs, Row, Rows, likeliest, with_rows};
use boscage::ensemble::Forest;
use boscage::model::spell_cell;
use boscage::ndarray::{Array1, Array2, Axis, s};
use boscage::split::Rule;
use boscage::tree::{DecisionTree, Leaves, NodeId};
use boscage::{
    Column, Ensemble, Error, Examples, Learner, Model, Monitor, Runner, Subject, Table, Targets,
    Tree, Voting,
};

use crate::random_tables::RandomTable;

const DAY: f64 = 86_400.0;

/// A model of each kind in turn, on a few columns of every kind and a date, with new rows for it.
fn case(seed: u64) -> (Model, Table<'static>) {
    let mut random = RandomTable::from_seed(seed);
    random.columns.truncate(4);
    random.n_rows = random.n_rows.min(150);
    let learner = match (seed % 5, random.n_classes) {
        (0, _) => Learner::tree(),
        (1, 2..) => Learner::id3_forest().n_trees(3),
        (2, 2..) => Learner::id3(),
        (3, 2..) => Learner::forest().n_trees(3).min_leaf(3).voting(Voting::Majority),
        (4, _) => Learner::extra_trees().n_trees(2).min_leaf(2),
        _ => Learner::forest().n_trees(11),
    };
    random.n_outputs = if seed % 5 == 4 { 2 } else { 1 };
    let table = |random: &RandomTable| {
        let mut columns = columns(random.examples().table());
        let time = |row| if row % 9 == 0 { f64::NAN } else { (row * 37 % 400) as f64 * DAY / 2.0 };
        columns.push(Column::Time((0..random.n_rows).map(time).collect()));
        Table::from_unnamed_columns(columns).unwrap()
    };
    let mut examples = Examples::new(table(&random), random.targets()).unwrap();
    if seed.is_multiple_of(3) {
        let weights = (0..random.n_rows).map(|row| 0.3 + (row % 4) as f64).collect();
        examples = examples.weights(weights).unwrap();
    }
    let new = table(&RandomTable { seed: seed + 1, n_rows: 70, ..random });
    (learner.fit(&examples).unwrap(), new)
}

fn columns(table: &Table<'static>) -> Vec<Column<'static>> {
    (0..table.n_columns()).map(|at| table.column(at).into_owned()).collect()
}

/// The training weight of a node, and its mean answer given the columns whose bits are `known`.
fn given<R: Rule, L: Leaves>(
    (forest, tree): (&Forest<R, L>, &DecisionTree<R, L>),
    node: NodeId,
    row: &impl Row,
    known: usize,
) -> (f64, Array1<f64>) {
    let Some(split) = node.split() else {
        let (leaf, mut answer) = (node.leaf().unwrap(), vec![0.0; tree.width()]);
        tree.add_prediction(leaf, row, 1.0, &mut answer);
        for classes in forest.outputs().class_ranges() {
            if forest.voting() == Voting::Majority {
                let vote = classes.start + likeliest(&answer[classes.clone()]);
                classes.for_each(|class| answer[class] = f64::from(class == vote));
            }
        }
        return (tree.leaf_cover(leaf).weight, answer.into());
    };
    let column = forest.schema().column_of(tree.rule(split).features().next().unwrap());
    let (mut total, mut sum, mut own) = (0.0, Array1::zeros(tree.width()), None);
    for &child in tree.children(split) {
        let (weight, answer) = given((forest, tree), child, row, known);
        total += weight;
        sum.scaled_add(weight, &answer);
        own = own.or((child == tree.child(split, row)).then_some(answer));
    }
    (total, if known >> column & 1 == 1 { own.unwrap() } else { sum / total })
}

/// The worth of no column, and each column's mean gain over every order of the columns.
fn shapley<R: Rule, L: Leaves>(
    forest: &Forest<R, L>,
    row: &impl Row,
) -> (Array1<f64>, Array2<f64>) {
    let (n, trees) = (forest.schema().n_columns(), forest.members());
    let worth = |known| {
        let targets = trees.iter().map(|tree| given((forest, tree), tree.root(), row, known).1);
        targets.reduce(|a, b| a + b).unwrap() / trees.len() as f64
    };
    let worths: Vec<_> = (0..1 << n).map(worth).collect();
    let factorial = |k: usize| (1..=k).product::<usize>() as f64;
    let mut values = Array2::zeros((n, worths[0].len()));
    for (column, mut values) in values.rows_mut().into_iter().enumerate() {
        for others in (0..1usize << n).filter(|others| others >> column & 1 == 0) {
            let size = others.count_ones() as usize;
            let weight = factorial(size) * factorial(n - 1 - size) / factorial(n);
            values.scaled_add(weight, &(&worths[others | 1 << column] - &worths[others]));
        }
    }
    (worths[0].clone(), values)
}

#[track_caller]
fn assert_small<'a>(errors: impl IntoIterator<Item = &'a f64>, limit: f64, case: u64) {
    errors.into_iter().for_each(|error| assert!(error.abs() < limit, "case {case}: {error}"));
}

#[track_caller]
fn assert_adds_up(model: &Model, table: &Table<'_>, limit: f64, case: u64) {
    let sums = model.shap_values(table, &Runner::new()).unwrap().sum_axis(Axis(1));
    let predicted = model.predict(table).unwrap().values;
    assert_small(&(sums + Array1::from(model.expected_value()) - predicted), limit, case);
}

#[test]
fn shap_values_are_the_shapley_values_of_the_columns() {
    for seed in 0..80 {
        let (model, table) = case(seed);
        let values = model.shap_values(&table, &Runner::new()).unwrap();
        let (inputs, mut buffer) = (Inputs::new(model.schema(), &table).unwrap(), Vec::new());
        let block = inputs.block(0..table.n_rows(), &mut buffer);
        for row in [0, 31, 69] {
            let (start, expected) = crate::forest_of::with_types!(model, forest => {
                with_rows!(&block, rows => shapley(forest, &rows.row(row)))
            });
            assert_small(&(expected - values.slice(s![row, .., ..])), 1e-13, seed);
            assert_small(&(start - Array1::from(model.expected_value())), 1e-13, seed);
        }
        assert_adds_up(&model, &table, 1e-13, seed);
    }
}

#[test]
fn values_add_up_on_very_deep_trees() {
    for depth in [100, 600] {
        let x = Array2::from_shape_fn((2 * depth, depth), |(row, column)| f64::from(row == column));
        let y =
            Vec::from_iter((0..2 * depth).map(|i| if i < depth { i as f64 + 1.0 } else { 0.0 }));
        let examples = Examples::regression(x.view(), y).unwrap();
        let model = Learner::tree().fit(&examples).unwrap();
        assert_eq!(model.forest().tree(0).depth(), depth);
        assert!((model.expected_value()[0] - (depth + 1) as f64 / 4.0).abs() < 1e-11);
        assert_adds_up(&model, examples.table(), 1e-10, depth as u64);
    }
}

#[test]
fn a_large_offset_costs_no_digits() {
    let x = Array2::from_shape_fn((64, 6), |(row, column)| (row >> column & 1) as f64);
    let y = Vec::from_iter(x.rows().into_iter().map(|row| 1e12 + row.sum()));
    let examples = Examples::regression(x.view(), y).unwrap();
    let values =
        Learner::tree().fit(&examples).unwrap().shap_values(examples.table(), &Runner::new());
    assert_small(&(values.unwrap().remove_axis(Axis(2)) - &x + 0.5), 1e-13, 0);
}

#[test]
fn a_row_has_the_same_bits_alone_on_any_threads_and_for_any_subject() {
    for seed in 0..20 {
        let ((model, table), one) = (case(seed), Runner::new().threads(1));
        let all = model.shap_values(&table, &one).unwrap();
        assert_eq!(model.shap_values(&table, &Runner::new().threads(5)).unwrap(), all);
        assert_eq!(
            model.shap_values(&table.select(&[67]), &one).unwrap(),
            all.slice(s![67..68, .., ..])
        );
        assert!(model.shap_values(&table.select(&[]), &one).unwrap().is_empty());

        let (output, predicted) = (model.outputs().len() - 1, model.predict(&table).unwrap());
        let first = all.dim().2 - model.outputs()[output].classes.len().max(1);
        let explanation = model.explain(&table, Subject { output, class: None }, &one).unwrap();
        for row in 0..table.n_rows() {
            let likeliest = predicted.classes(output).get(row).map_or(0, |&c| c as usize);
            let class = model.positive().unwrap_or(likeliest);
            let (place, label) = (first + class, model.outputs()[output].classes.get(class));
            assert_eq!(explanation.values.row(row), all.slice(s![row, .., place]));
            assert_eq!(explanation.prediction(row), predicted.values[[row, place]]);
            assert_eq!(explanation.expected_value(row), model.expected_value()[place]);
            assert_eq!(explanation.class(row), label.map(String::as_str));
        }
    }
}

#[test]
fn reasons_give_the_users_own_cells() {
    let day = Column::Time(vec![0.0, 0.0, DAY, DAY]);
    let size: Column = vec![0.1f32, f32::NAN, 0.1, f32::NAN].into();
    let columns = [("day", day), ("size", size), ("same", vec!["a"; 4].into())];
    let table = Table::from_columns(columns.clone()).unwrap();
    let price = Targets::new("price", &vec![0.5, 2.5, 10.5, 12.5].into(), None).unwrap();
    let model = Learner::tree().fit(&Examples::new(table, [price]).unwrap()).unwrap();
    let reversed = Table::from_columns(columns.into_iter().rev()).unwrap();
    let explanation = model.explain(&reversed, Subject::default(), &Runner::new()).unwrap();
    assert_eq!(
        [explanation.sentence(1, 3), explanation.sentence(2, 1)],
        [
            "price is 2.5, against 6.5 on average: day is 1970-01-01 (-5), size is missing (+1)",
            "price is 10.5, against 6.5 on average: day is 1970-01-02 (+5)",
        ]
    );
    assert_eq!(explanation.reasons(2, 3)[1].to_string(), "size is 0.1 (-1)");
    assert_small(
        &(Array1::from(explanation.mean_sizes()) - Array1::from(vec![5.0, 1.0, 0.0])),
        1e-13,
        0,
    );
}

#[test]
fn partial_dependence_is_the_mean_of_predictions() {
    for seed in 0..40 {
        let (model, table) = case(seed);
        let weights =
            Array1::from_iter((0..70).map(|row| f64::from(row % 3 * (seed as u32 % 2) + 1)));
        let given = weights.as_slice().filter(|_| seed % 2 == 1);
        for column in 0..table.n_columns() {
            let grid = model.dependence_grid(&table, column, 8).unwrap();
            let on =
                |runner| model.partial_dependence(&table, column, &grid, given, &runner).unwrap();
            let means = on(Runner::new().threads(1));
            assert_eq!(on(Runner::new().threads(3)), means);
            assert_eq!(means.nrows(), grid.n_rows());
            for (point, mean) in means.rows().into_iter().enumerate() {
                let mut changed = columns(&table);
                changed[column] = grid.select(&[point; 70]);
                let predicted = model.predict(&Table::from_unnamed_columns(changed).unwrap());
                let expected = weights.dot(&predicted.unwrap().values) / weights.sum();
                assert_small(&(expected - mean), 1e-13, seed);
            }
        }
    }
}

#[test]
fn a_grid_suits_the_kind_of_its_column() {
    let of = |cell: fn(u32) -> f64| Vec::from_iter((0..=100).map(cell));
    let town = Vec::from_iter((0..=100).map(|row| ["d", "a", "a", "c", "c", "b", "b"][row % 7]));
    let table = Table::from_columns([
        ("many", of(f64::from).into()),
        ("few", of(|row| [2.0, f64::NAN, f64::INFINITY, -1.0][row as usize % 4]).into()),
        ("rare", of(|row| f64::from(row.saturating_sub(96))).into()),
        ("town", town.into()),
        ("day", Column::Time(of(|row| f64::from(row) * DAY))),
        ("flag", Vec::from_iter((0..=100).map(|row| row < 9)).into()),
    ]);
    let examples = Examples::regression(table.unwrap(), of(f64::from)).unwrap();
    let model = Learner::tree().fit(&examples).unwrap();
    let grids = (0..6).map(|column| {
        let grid = model.dependence_grid(examples.table(), column, 3).unwrap();
        Vec::from_iter((0..grid.n_rows()).map(|point| spell_cell(&grid, point))).join(" ")
    });
    let days = "1970-01-01 1970-02-20 1970-04-11";
    assert_eq!(
        Vec::from_iter(grids),
        ["5 50 95", "-1 2 missing", "0 2 4", "a b c", days, "false true"]
    );
}

#[test]
fn wrong_requests_are_refused_and_work_can_be_stopped() {
    struct Stop;
    impl Monitor for Stop {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    let ((model, table), runner) = (case(0), Runner::new());
    let (date, days) = (table.n_columns() - 1, Column::Time(vec![0.0]));
    let refusal = |table, column, grid: &Column<'_>, weights| {
        model.partial_dependence(table, column, grid, weights, &runner).unwrap_err().to_string()
    };
    let empty = table.select(&[]);
    assert!(refusal(&table, 99, &days, None).contains("column is 99"));
    assert!(refusal(&table, date, &vec!["a"].into(), None).contains("was time in training"));
    assert!(refusal(&table, date, &days, Some(&[1.0])).contains("weights"));
    assert!(refusal(&empty, date, &days, None).contains("no rows"));
    assert!(model.explain(&table, Subject { output: 1, class: None }, &runner).is_err());
    assert!(model.explain(&table, Subject { output: 0, class: Some(99) }, &runner).is_err());

    let stopped = Runner::new().monitor(Arc::new(Stop));
    assert!(matches!(model.shap_values(&table, &stopped), Err(Error::Cancelled(_))));
    let dependence = model.partial_dependence(&table, date, &days, None, &stopped);
    assert!(matches!(dependence, Err(Error::Cancelled(_))));
}
