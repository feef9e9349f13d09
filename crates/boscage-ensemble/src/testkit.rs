//! The conformance kit: each law of [`Ensemble`] as a check, which panics with the law's name.

use boscage_cpu::Runner;
use boscage_data::{Dataset, Row, Rows, Table, Target, likeliest};
use boscage_tree::Tree;
use boscage_tree::testkit::check_tree;

use crate::{Ensemble, Voting};

/// Checks every law, and those of the first few members, on the rows of `table`.
pub fn check_ensemble(ensemble: &impl Ensemble, table: &Table<'_>) {
    has_members_of_its_width(ensemble);
    let data = read(ensemble, table);
    ensemble.members().iter().take(3).for_each(|member| check_tree(member, &data));
    adds_its_members_in_order(ensemble, table);
    predicts_the_same_in_any_table(ensemble, table);
}

/// There is at least one member, and each has the width of the outputs.
pub fn has_members_of_its_width(ensemble: &impl Ensemble) {
    assert!(!ensemble.members().is_empty(), "has_members_of_its_width: there are none");
    for member in ensemble.members() {
        assert_eq!(member.width(), ensemble.outputs().width(), "has_members_of_its_width");
    }
}

/// A row's prediction is the finished sum of the members' answers, by weight and in their order.
pub fn adds_its_members_in_order(ensemble: &impl Ensemble, table: &Table<'_>) {
    let data = read(ensemble, table);
    for row in 0..data.n_rows() {
        let found = bits(&ensemble.predict_row(&data.row(row)));
        let expected = bits(&plain_prediction(ensemble, &data.row(row)));
        assert!(found == expected, "adds_its_members_in_order: row {row} differs");
    }
}

/// A row's prediction is the same to the last bit alone or in any table, on any number of threads.
pub fn predicts_the_same_in_any_table(ensemble: &impl Ensemble, table: &Table<'_>) {
    const LAW: &str = "predicts_the_same_in_any_table";
    let data = read(ensemble, table);
    let alone = Vec::from_iter((0..data.n_rows()).map(|row| ensemble.predict_row(&data.row(row))));
    // The longest is enough for several blocks, and so for several threads.
    for (n_rows, n_threads) in [(1, 1), (5, 2), (100, 1), (5000, 2), (5000, 7)] {
        let rows: Vec<usize> = (0..data.n_rows()).rev().cycle().take(n_rows).collect();
        let predictions = ensemble.predict(&table.select(&rows), &Runner::new().threads(n_threads));
        let predictions = predictions.unwrap_or_else(|error| panic!("{LAW}: {error}"));
        let expected = bits(rows.iter().flat_map(|&row| &alone[row]));
        assert!(bits(&predictions) == expected, "{LAW}: {n_rows} rows on {n_threads} threads");
    }
}

fn plain_prediction(ensemble: &impl Ensemble, row: &impl Row) -> Vec<f64> {
    let (mut sums, mut total) = (vec![0.0; ensemble.outputs().width()], 0.0);
    for (number, member) in ensemble.members().iter().enumerate() {
        let weight = ensemble.weight(number);
        total += weight;
        match ensemble.voting() {
            Voting::Average => member.add_prediction(member.leaf(row), row, weight, &mut sums),
            Voting::Majority => ensemble.outputs().class_ranges().for_each(|classes| {
                sums[classes.start + likeliest(&member.predict(row)[classes])] += weight;
            }),
        }
    }
    ensemble.finish(&mut sums, total);
    sums
}

/// The table's rows as the ensemble's trees see them.
fn read(ensemble: &impl Ensemble, table: &Table<'_>) -> Dataset {
    let unused = Target::values(vec![0.0; table.n_rows()]);
    let data = Dataset::with_schema(ensemble.schema().clone(), table, unused, &Runner::new());
    data.unwrap_or_else(|error| panic!("the table does not suit the ensemble: {error}"))
}

fn bits<'a>(values: impl IntoIterator<Item = &'a f64>) -> Vec<u64> {
    values.into_iter().map(|value| value.to_bits()).collect()
}
