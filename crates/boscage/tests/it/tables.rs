//! Small tables, and shorthand for fitting them.

use boscage::{Column, Examples, Learner, Model, Table};

pub(crate) const NAN: f64 = f64::NAN;

pub(crate) fn table_of(x: impl Into<Column<'static>>) -> Table<'static> {
    Table::from_columns([("x", x.into())]).unwrap()
}

pub(crate) fn classifier(
    learner: &Learner,
    table: &Table<'_>,
    y: impl Into<Column<'static>>,
) -> Model {
    learner.fit(&Examples::classification(table.clone(), y).unwrap()).unwrap()
}

pub(crate) fn regressor(learner: &Learner, table: &Table<'_>, y: &[f64]) -> Model {
    learner.fit(&Examples::regression(table.clone(), y.to_vec()).unwrap()).unwrap()
}

/// Every number of every row's prediction.
pub(crate) fn values(model: &Model, table: &Table<'_>) -> Vec<f64> {
    model.predict(table).unwrap().values.into_iter().collect()
}

pub(crate) fn classes(model: &Model, table: &Table<'_>) -> Vec<i32> {
    model.predict(table).unwrap().labels(0).iter().map(|label| label.parse().unwrap()).collect()
}

/// Every built-in way of searching, on all the rows.
pub(crate) fn trees() -> [Learner; 3] {
    let forest = Learner::forest().sampling(boscage::Sampling::AllRows).n_trees(2);
    [Learner::tree(), forest, Learner::extra_trees().n_trees(2)]
}

pub(crate) fn numbers(range: std::ops::Range<i32>, of: impl Fn(i32) -> i32) -> Vec<f64> {
    range.map(|i| of(i).into()).collect()
}

pub(crate) fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
