//! Permutation importance against brute force, training rows given again, and leaks.

use boscage::data::{Dataset, Row, Schema, Target};
use boscage::ensemble::ForestParams;
use boscage::explain::HeldOut;
use boscage::explain::Importances;
use boscage::ndarray::Array2;
use boscage::sample::{AllRows, Rng};
use boscage::split::{BinarySplitter, NodeView, SplitOptions, SquaredError};
use boscage::tree::{LeafModel, Leaves};
use boscage::{
    Basis, Column, Examples, Learner, Measure, Model, Runner, Shuffling, Table, Targets, Task,
    Voting,
};

use crate::tables::NAN;

const COLUMNS: [&str; 4] = ["size", "town", "day", "noise"];

/// A number with gaps, a category, a date and noise; and classes or numbers that follow from them.
fn mixed(n_rows: usize, task: Task, seed: u64) -> Examples<'static> {
    let mut rng = Rng::new(seed);
    let mut draw = |n: usize| Vec::from_iter((0..n_rows).map(|_| rng.below(n)));
    let (size, town, day, noise, luck) = (draw(9), draw(5), draw(400), draw(1000), draw(2));
    let y = (0..n_rows).map(|row| (size[row] / 4 + town[row] % 2 + day[row] / 300 + luck[row]) % 3);
    let columns: [Column<'_>; 4] = [
        Vec::from_iter(size.iter().map(|&size| if size == 8 { NAN } else { size as f64 })).into(),
        Vec::from_iter(town.iter().map(|&town| ["a", "b", "c", "d", "e"][town])).into(),
        Column::Time(day.iter().map(|&day| day as f64 * 86_400.0).collect()),
        Vec::from_iter(noise.iter().map(|&noise| noise as f64)).into(),
    ];
    let targets = Targets::new("y", &Vec::from_iter(y.map(|y| y as f64)).into(), Some(task));
    let table = Table::from_columns(COLUMNS.into_iter().zip(columns)).unwrap();
    Examples::new(table, [targets.unwrap()]).unwrap()
}

fn target(n_rows: usize, seed: u64) -> Vec<f64> {
    let examples = mixed(n_rows, Task::Regression, seed);
    let tree = Learner::tree().fit(&examples).unwrap();
    tree.predict(examples.table()).unwrap().values.into_iter().collect()
}

fn importances(model: &Model, examples: &Examples<'_>, shuffling: &Shuffling) -> Importances {
    model.permutation_importance(examples, shuffling, &Runner::new()).unwrap()
}

/// The table with each row's `moved` columns from the row `shift` places on.
fn shifted(table: &Table<'_>, moved: &[&str], shift: usize) -> Table<'static> {
    let n_rows = table.n_rows();
    let column = |name: &str| {
        let shift = if moved.contains(&name) { shift } else { 0 };
        let rows = Vec::from_iter((0..n_rows).map(|row| (row + shift) % n_rows));
        table.column(table.position(name).unwrap()).select(&rows)
    };
    Table::from_columns(COLUMNS.map(|name| (name, column(name)))).unwrap()
}

fn score(predicted: &Array2<f64>, y: &[f64], weights: &[f64], measure: &Measure) -> f64 {
    let actual = Array2::from_shape_fn(predicted.dim(), |(row, at)| match predicted.ncols() {
        1 => y[row],
        _ => f64::from(y[row] == at as f64),
    });
    let weights = boscage::ndarray::aview1(weights).mapv(|w| w / weights.iter().sum::<f64>());
    if *measure == Measure::Covariance {
        let centred = &actual - &weights.dot(&actual);
        return 2.0 * weights.dot(&(&centred * predicted)).sum()
            / weights.dot(&centred.pow2()).sum();
    } else if let Measure::Metric(_) = measure {
        return -weights.dot(&(&actual - predicted).abs()).sum();
    } else if *measure == Measure::Accuracy {
        let best = |row: usize| boscage::data::likeliest(predicted.row(row).as_slice().unwrap());
        return (0..y.len()).map(|row| weights[row] * actual[[row, best(row)]]).sum();
    }
    let error = |guess: &Array2<f64>| weights.dot(&(&actual - guess).pow2()).sum();
    1.0 - error(predicted) / error(&weights.dot(&actual).insert_axis(boscage::ndarray::Axis(0)))
}

/// Each training row's mean prediction by the members whose bags lack it, for any table.
fn by_unseeing_members(model: &Model, n_rows: usize, table: &Table<'_>) -> Array2<f64> {
    let rows = Dataset::new(&Table::without_columns(n_rows), Target::values(vec![0.0; n_rows]));
    let (rows, sampler) = (rows.unwrap(), model.learner().sampler());
    let (mut sums, mut counts) = (Array2::<f64>::zeros((1, 1)), Array2::<f64>::zeros((1, 1)));
    for tree in 0..model.n_trees() {
        let bag = model.forest().bag(tree, &*sampler, &rows);
        let unseen =
            Array2::from_shape_fn((n_rows, 1), |(row, _)| f64::from(bag.counts()[row] == 0));
        sums = &sums + &(model.member(tree).unwrap().predict(table).unwrap().values * &unseen);
        counts = &counts + &unseen;
    }
    sums / counts
}

fn cases() -> [(Learner, Task, Measure); 8] {
    [
        (Learner::forest(), Task::Classification, Measure::Covariance),
        (Learner::forest(), Task::Regression, Measure::Covariance),
        (Learner::forest(), Task::Regression, "mae".parse().unwrap()),
        (Learner::forest(), Task::Classification, Measure::Accuracy),
        (Learner::forest().min_leaf(2), Task::Classification, Measure::R2),
        (Learner::forest().min_leaf(3).voting(Voting::Majority), Task::Classification, Measure::R2),
        (Learner::id3_forest(), Task::Classification, Measure::R2),
        (Learner::forest(), Task::Regression, Measure::R2),
    ]
}

#[test]
fn with_every_row_as_a_donor_it_equals_predicting_each_shifted_table() {
    const N: usize = 40;
    let groups = vec![("both".into(), vec!["noise".into(), "town".into()])];
    let moved: [&[&str]; 3] = [&["size"], &["town", "noise"], &["day"]];
    for (learner, task, measure) in cases() {
        let training = mixed(N, task, 1);
        let model = learner.n_trees(30).fit(&training).unwrap();
        let weights = Vec::from_iter((0..N + 1).map(|row| 1.0 + (row % 3) as f64));
        let new = mixed(N + 1, task, 2).weights(weights.clone()).unwrap();
        let out_of_bag = |table: &Table<'_>| {
            score(&by_unseeing_members(&model, N, table), &target(N, 1), &[1.0; N], &measure)
        };
        let on_new = |table: &Table<'_>| {
            score(&model.predict(table).unwrap().values, &target(N + 1, 2), &weights, &measure)
        };
        let out_of_bag: &dyn Fn(&Table<'_>) -> f64 = &out_of_bag;
        for (basis, examples, score) in
            [(Basis::OutOfBag, &training, out_of_bag), (Basis::NewRows, &new, &on_new)]
        {
            let (table, repeats) = (examples.table(), examples.n_rows() - 1);
            let (groups, measure) = (groups.clone(), Some(measure.clone()));
            let shuffling = Shuffling { repeats, groups, measure, ..Shuffling::default() };
            let found = importances(&model, examples, &shuffling);
            assert_eq!(found.basis, basis);
            assert!(
                found.measure == Measure::Covariance
                    || (found.score.abs() - score(table).abs()).abs() < 1e-12
            );
            assert_eq!(
                Vec::from_iter(found.columns.iter().map(|c| &c.name)),
                ["size", "both", "day"]
            );
            for (found, moved) in found.columns.iter().zip(moved) {
                let shuffled: f64 = (1..=repeats).map(|by| score(&shifted(table, moved, by))).sum();
                let expected = score(table) - shuffled / repeats as f64;
                assert!(
                    (found.mean - expected).abs() < 1e-12,
                    "{basis}: {found:?}, not {expected}"
                );
            }
        }
    }
}

/// Leaves that predict a row's second feature.
struct Echo;

impl LeafModel for Echo {
    type Leaves = Self;

    fn empty(&self, _: &Target) -> Self {
        Self
    }

    fn fit(&self, _: &NodeView<'_>, _: &mut Self) {}
}

impl Leaves for Echo {
    fn width(&self) -> usize {
        1
    }

    fn add_prediction(&self, _: usize, row: &impl Row, weight: f64, sums: &mut [f64]) {
        sums[0] += weight * row.value(1);
    }

    fn is_sound(&self, _: usize, _: &Schema) -> bool {
        true
    }

    fn describe(&self, _: usize, _: &Schema) -> Option<String> {
        Some("x1".into())
    }
}

#[test]
fn leaves_that_read_the_row_read_the_shuffled_one() {
    let x = Array2::from_shape_fn((21, 2), |(row, column)| (row * (3 + column) % 13) as f64);
    let data = Dataset::new(&x.view().into(), Target::values(x.column(1).to_vec())).unwrap();
    let splitter = BinarySplitter::new(&data, SquaredError, SplitOptions::default()).unwrap();
    let forest = ForestParams::default().fit(&AllRows, &splitter, &Echo, &Runner::new()).unwrap();
    let shuffling = Shuffling { repeats: 20, measure: Some(Measure::R2), ..Shuffling::default() };
    let found =
        HeldOut::new(&forest, &data).unwrap().permutation_importance(&shuffling, &Runner::new());
    let [first, second] = &found.unwrap().columns[..] else { panic!("there are two columns") };
    // Two different rows of n differ, in the mean square, by 2n / (n - 1) times the variance.
    assert!(first.mean == 0.0 && (second.mean - 2.1).abs() < 1e-12, "{first:?}, {second:?}");
}

#[test]
fn threads_change_nothing_and_the_standard_error_is_that_between_samples() {
    let model = Learner::forest().n_trees(10).fit(&mixed(600, Task::Regression, 0)).unwrap();
    let on = |seed, n_threads| {
        let (examples, runner) =
            (mixed(700, Task::Regression, seed), Runner::new().threads(n_threads));
        model.permutation_importance(&examples, &Shuffling::default(), &runner).unwrap()
    };
    assert_eq!(on(1, 1), on(1, 3));
    let samples =
        boscage::ndarray::Array1::from_iter((1..60).map(|seed| on(seed, 1).columns[0].mean));
    let ratio = on(1, 1).columns[0].standard_error / samples.std(1.0);
    assert!((0.7..1.4).contains(&ratio), "{ratio}");
}

/// A coin and the row number; the target is the coin, flipped with this chance.
fn coin_and_row_number(n_rows: usize, chance: f64, seed: u64) -> Examples<'static> {
    let mut rng = Rng::new(seed);
    let coin = Vec::from_iter((0..n_rows).map(|_| rng.below(2) as i32));
    let y = Vec::from_iter(coin.iter().map(|coin| coin ^ i32::from(rng.unit() < chance)));
    let rows = Vec::from_iter(0..n_rows as i32);
    let table = Table::from_columns([("coin", coin.into()), ("row", rows.into())]).unwrap();
    Examples::classification(table, y).unwrap()
}

#[test]
fn the_row_number_ranks_below_the_column_that_matters() {
    for seed in 0..10 {
        let examples = coin_and_row_number(400, 0.25, seed);
        let model = Learner::forest().fit(&examples).unwrap();
        let rows = model.training_rows(&examples, &Runner::new()).unwrap().unwrap();
        let quick = rows.quick_importance(&Runner::new()).unwrap().unwrap();
        assert!(model.impurity_importance()[1] > 0.5);
        assert_eq!(quick.ranked()[0].name, "coin");
        assert_eq!(importances(&model, &examples, &Shuffling::default()).ranked()[0].name, "coin");
    }
}

#[test]
fn a_column_that_no_tree_reads_has_no_importance_in_a_wide_table() {
    let mut rng = Rng::new(0);
    let x = Array2::from_shape_simple_fn((60, 2000), || rng.unit());
    let examples = Examples::regression(x.view(), x.column(1234).to_vec()).unwrap();
    let model = Learner::forest().n_trees(8).fit(&examples).unwrap();
    let found = importances(&model, &examples, &Shuffling::default());
    assert_eq!(found.ranked()[0].name, "x1234");
    let unread =
        found.columns.iter().zip(model.impurity_importance()).filter(|(_, gain)| *gain == 0.0);
    assert!(unread.filter(|(found, _)| found.repeats == [0.0; 5]).count() > 1700);
}

#[test]
fn only_the_same_rows_and_weights_are_the_training_rows() {
    let (plain, runner) = (mixed(90, Task::Classification, 0), Runner::new());
    let weighted = plain.clone().weights((0..90).map(|row| f64::from(row % 4)).collect()).unwrap();
    let learner = Learner::forest().class_weights(boscage::ClassWeights::Balanced);
    let training = learner.train(&weighted).unwrap();
    let model = Model::from_bytes(&training.model.to_bytes().unwrap()).unwrap();
    let rows = model.training_rows(&weighted, &runner).unwrap().unwrap();
    let bits = |values: Array2<f64>| values.mapv(f64::to_bits);
    assert_eq!(bits(rows.out_of_bag(&runner).unwrap()), bits(training.out_of_bag.unwrap()));

    let insisting = Shuffling { out_of_bag: Some(true), ..Shuffling::default() };
    for (other, basis) in [
        (plain, Basis::Overlapping),
        (weighted.select(&Vec::from_iter((0..90).rev())), Basis::TrainingRows),
        (weighted.select(&Vec::from_iter(0..89)), Basis::Overlapping),
    ] {
        assert_eq!(importances(&model, &other, &Shuffling::default()).basis, basis);
        assert!(model.permutation_importance(&other, &insisting, &runner).is_err());
    }
    let tree = Learner::tree().fit(&weighted).unwrap();
    assert_eq!(importances(&tree, &weighted, &Shuffling::default()).basis, Basis::TrainingRows);
    assert!(tree.permutation_importance(&weighted, &insisting, &runner).is_err());
}

#[test]
fn the_error_by_trees_is_that_of_each_smaller_forest() {
    for (learner, task, _) in cases() {
        let (examples, runner) = (mixed(120, task, 3), Runner::new());
        let model = learner.clone().n_trees(9).out_of_bag(false).fit(&examples).unwrap();
        let rows = model.training_rows(&examples, &runner).unwrap().unwrap();
        let errors = rows.error_by_trees(&runner).unwrap();
        assert_eq!(errors.len(), 9);
        for (error, n_trees) in errors.into_iter().zip(1..) {
            let smaller = learner.clone().n_trees(n_trees).fit(&examples).unwrap();
            let first = smaller.out_of_bag().unwrap().metrics[0].value;
            let expected = if task == Task::Regression { first } else { 1.0 - first };
            assert!((error - expected).abs() < 1e-12, "{n_trees} trees: {error}, not {expected}");
        }
    }
}

#[test]
fn bad_requests_name_their_cause() {
    let examples = mixed(30, Task::Regression, 0);
    let model = Learner::forest().n_trees(5).fit(&examples).unwrap();
    let grouped = |groups: &[(&str, &[&str])]| {
        let owned = |names: &[&str]| names.iter().map(|&name| name.into()).collect();
        let groups = groups.iter().map(|(group, names)| ((*group).into(), owned(names))).collect();
        Shuffling { groups, ..Shuffling::default() }
    };
    let usual = Shuffling::default;
    for (examples, shuffling, part) in [
        (&examples, Shuffling { repeats: 0, ..usual() }, "repeats is 0"),
        (&examples, Shuffling { measure: Some(Measure::Accuracy), ..usual() }, "needs classes"),
        (&examples, grouped(&[("g", &["nope"])]), "no column `nope`"),
        (&examples, grouped(&[("g", &[])]), "`g` has none"),
        (&examples, grouped(&[("g", &["day"]), ("h", &["day"])]), "`day` is in `g` and `h`"),
        (&examples.select(&[0]), usual(), "at least 2 rows"),
        (&examples.select(&[]), usual(), "no rows"),
        (&mixed(30, Task::Classification, 0), usual(), "does not suit"),
    ] {
        let error = model.permutation_importance(examples, &shuffling, &Runner::new()).unwrap_err();
        assert!(error.to_string().contains(part), "{error}");
    }
}

fn leaks(examples: &Examples<'_>) -> Vec<String> {
    let model = Learner::forest().n_trees(20).fit(examples).unwrap();
    model.training_rows(examples, &Runner::new()).unwrap().unwrap().likely_leaks()
}

#[test]
fn a_column_that_gives_the_answer_away_is_a_leak_and_an_id_is_not() {
    assert_eq!(leaks(&coin_and_row_number(2000, 0.005, 0)), ["coin"]);
    assert!(leaks(&coin_and_row_number(2000, 0.05, 0)).is_empty());
    assert!(leaks(&coin_and_row_number(12, 0.0, 0)).is_empty());

    let mut rng = Rng::new(0);
    let y = Vec::from_iter((0..600).map(|_| (8.0 * rng.unit()).exp()));
    let names = Vec::from_iter((0..600).map(|row| format!("name {row}")));
    let mut noisy = |by: f64| Vec::from_iter(y.iter().map(|y| y.ln() + by * rng.unit()));
    let table = Table::from_columns([
        ("name", Vec::from_iter(names.iter().map(String::as_str)).into()),
        ("hint", noisy(2.0).into()),
        ("logarithm", noisy(0.01).into()),
        (
            "only_if_large",
            Vec::from_iter(y.iter().map(|&y| if y > 50.0 { 1.0 } else { NAN })).into(),
        ),
    ])
    .unwrap();
    assert_eq!(leaks(&Examples::regression(table.clone(), y.clone()).unwrap()), ["logarithm"]);
    let is_large = Vec::from_iter(y.iter().map(|&y| i32::from(y > 50.0)));
    let found = leaks(&Examples::classification(table, is_large).unwrap());
    assert_eq!(found, ["logarithm", "only_if_large"]);
}

#[test]
fn a_text_that_only_one_class_has_is_a_leak() {
    let reasons = (0..300).map(|row| (row % 3 == 0).then_some(row));
    let reasons = boscage::Categories::from_keys(reasons, i32::to_string);
    let mut table = Table::from_columns([("reason", reasons.into())]).unwrap();
    // Otherwise the model keeps none of the texts, and has nothing to exploit.
    table.make_categorical(0).unwrap();
    let left = Vec::from_iter((0..300).map(|row| row % 3 == 0));
    assert_eq!(leaks(&Examples::classification(table, left).unwrap()), ["reason"]);
}

#[test]
fn a_table_with_the_training_rows_among_others_overlaps() {
    let all = mixed(400, Task::Regression, 1);
    let model = Learner::forest().fit(&all.select(&Vec::from_iter(0..300))).unwrap();
    assert_eq!(importances(&model, &all, &Shuffling::default()).basis, Basis::Overlapping);
}

#[test]
fn a_value_that_is_fixed_within_each_group_is_no_leak() {
    let of_patient =
        |salt: u64, n| (0..600).map(move |row| Rng::new(salt + row / 10).below(n) as i32);
    let table = Table::from_columns([
        ("height", Vec::from_iter(of_patient(0, 1 << 20)).into()),
        ("visit", Vec::from_iter((0..600).map(|row| row % 10)).into()),
    ]);
    let examples =
        Examples::classification(table.unwrap(), Vec::from_iter(of_patient(99, 2))).unwrap();
    assert_eq!(leaks(&examples), ["height"]);
    let patients = Vec::from_iter((0..600).map(|row| row / 10));
    assert!(leaks(&examples.groups(&patients.into()).unwrap()).is_empty());
}
