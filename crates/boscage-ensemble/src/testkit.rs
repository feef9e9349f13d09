//! The conformance kit: each law of [`Ensemble`] as a check, which panics with the law's name.

use boscage_cpu::Runner;
use boscage_data::{Dataset, Labels, Row, Rows, Table, Target, likeliest};
use boscage_sample::{Bag, Rng, Sampler};
use boscage_tree::Tree;
use boscage_tree::testkit::check_tree;

use crate::checks::check_whole;
use crate::{Ensemble, Voting};

/// Checks every law, and those of the first few members, on the rows of `table`.
pub fn check_ensemble(ensemble: &impl Ensemble, table: &Table<'_>) {
    has_parts_that_fit_together(ensemble);
    let data = read(ensemble, table);
    ensemble.members().iter().take(3).for_each(|member| check_tree(member, &data));
    adds_its_members_in_order(ensemble, table);
    predicts_the_same_in_any_table(ensemble, table);
}

/// A mean has a member, and the members' widths and weights suit the outputs and the aggregation.
pub fn has_parts_that_fit_together(ensemble: &impl Ensemble) {
    assert_eq!(check_whole(ensemble), Ok(()), "has_parts_that_fit_together");
}

/// A row's prediction is the finished sum of the members' predictions, by weight and in their order.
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

/// Checks a tree function for [`ForestParams::fit_with`](crate::ForestParams::fit_with), which here
/// is handed the data too: a tree stays the same when the targets outside its bag change.
pub fn check_tree_function<T: Tree>(
    grow: impl Fn(&Dataset, &Bag, Rng) -> T,
    sampler: &impl Sampler,
    data: &Dataset,
) {
    for number in 0..4 {
        let rng = Rng::new(number as u64);
        let bag = sampler.draw(data, number, &mut rng.child(0));
        let tree = grow(data, &bag, rng.child(1));
        check_tree(&tree, data);
        let other = grow(&scrambled_outside(&bag, data), &bag, rng.child(1));
        for row in (0..data.n_rows()).map(|row| data.row(row)) {
            let is_same = bits(&tree.predict(&row)) == bits(&other.predict(&row));
            assert!(is_same, "learns_from_its_bag_alone: tree {number} reads other rows' targets");
        }
    }
}

/// The data with the targets of the rows outside a bag dealt among those rows afresh.
fn scrambled_outside(bag: &Bag, data: &Dataset) -> Dataset {
    fn moved<T: Copy>(values: &[T], from: &[usize], to: &[usize]) -> Vec<T> {
        let mut moved = values.to_vec();
        from.iter().zip(to).for_each(|(&from, &to)| moved[to] = values[from]);
        moved
    }
    let from = Vec::from_iter((0..data.n_rows()).filter(|&row| bag.counts()[row] == 0));
    assert!(from.len() > 1, "the kit needs a sampler that leaves rows out");
    let mut to = from.clone();
    Rng::new(0).shuffle(&mut to);
    let target = match data.target() {
        Target::Classes(outputs) => {
            let labels = |it: &Labels| Labels { classes: moved(&it.classes, &from, &to), ..*it };
            Target::Classes(outputs.iter().map(labels).collect())
        }
        Target::Values(outputs) => {
            Target::Values(outputs.iter().map(|values| moved(values, &from, &to)).collect())
        }
    };
    data.with_target(target).expect("the targets are the data's own")
}

fn plain_prediction(ensemble: &impl Ensemble, row: &impl Row) -> Vec<f64> {
    let (mut sums, mut total) = (vec![0.0; ensemble.outputs().width()], 0.0);
    for (number, member) in ensemble.members().iter().enumerate() {
        let weight = ensemble.weight(number);
        total += weight;
        match ensemble.voting() {
            Voting::Average => {
                let own = &mut sums[ensemble.first_output(number).unwrap_or(0)..][..member.width()];
                member.add_prediction(member.leaf(row), row, weight, own);
            }
            Voting::Majority => ensemble.outputs().class_ranges().for_each(|classes| {
                sums[classes.start + likeliest(&member.predict(row)[classes])] += weight;
            }),
        }
    }
    ensemble.aggregation().finish(&mut sums, total);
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
