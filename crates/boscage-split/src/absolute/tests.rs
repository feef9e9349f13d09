use boscage_data::{Categories, Column, Table};
use boscage_sample::Bag;

use super::*;

/// The least weighted absolute error of one value for some rows, by trying each of theirs.
fn least_loss(rows: &[usize], y: &[f64], bag: &Bag) -> f64 {
    let loss = |&at: &usize| rows.iter().map(|&row| bag.weight(row) * (y[row] - y[at]).abs()).sum();
    rows.iter().map(loss).reduce(f64::min).unwrap_or(0.0)
}

/// The root's gain, and the loss of the children that its rule really makes.
fn split_root(data: &Dataset, y: &[f64], bag: &Bag) -> (f64, f64) {
    let splitter = AbsoluteErrorSplitter::new(data, SplitOptions::default()).unwrap();
    let (growth, mut rng, mut scratch) = (Growth::new(bag), Rng::new(0), Scratch::default());
    let mut root = splitter.root(growth, &mut rng, &mut scratch);
    let Split { plan, gain } = splitter.find(&mut root, growth, &mut rng, &mut scratch).unwrap();
    let rule = splitter.apply(root, plan, growth, &mut scratch, &mut Vec::new());
    let tables = splitter.finish(&mut scratch);
    let (left, right): (Vec<_>, Vec<_>) =
        (0..y.len()).partition(|&row| rule.branch(&data.row(row), &tables) == 0);
    (gain, least_loss(&left, y, bag) + least_loss(&right, y, bag))
}

#[test]
fn the_split_equals_brute_force_with_weights_and_missing_values() {
    for seed in 0..200 {
        let (mut rng, n_rows) = (Rng::new(seed), 25);
        let mut cell =
            |_| if rng.below(8) < seed as usize % 3 { f64::NAN } else { rng.below(9) as f64 };
        let columns: Vec<Vec<f64>> = (0..3).map(|_| (0..n_rows).map(&mut cell).collect()).collect();
        let y: Vec<f64> = (0..n_rows).map(|_| 1e9 + rng.below(40) as f64).collect();
        let weights: Vec<f64> = (0..n_rows).map(|_| 0.1 + rng.unit()).collect();
        let bag = Bag::weighted(vec![1; n_rows], Some(&weights));
        let mut least = f64::INFINITY;
        for (x, threshold) in columns.iter().flat_map(|x| (0..9).map(move |at| (x, f64::from(at))))
        {
            for missing_left in [false, true] {
                let is_left =
                    |&row: &usize| x[row] <= threshold || (x[row].is_nan() && missing_left);
                let (left, right): (Vec<_>, Vec<_>) = (0..n_rows).partition(is_left);
                least = least.min(least_loss(&left, &y, &bag) + least_loss(&right, &y, &bag));
            }
        }
        let table = Table::from_unnamed_columns(columns.into_iter().map(Column::from).collect());
        let data = Dataset::new(&table.unwrap(), Target::values(y.clone())).unwrap();
        let (gain, loss) = split_root(&data, &y, &bag);
        let whole = least_loss(&(0..n_rows).collect::<Vec<_>>(), &y, &bag);
        assert!((loss - least).abs() < 1e-9 && (whole - gain - least).abs() < 1e-9, "seed {seed}");
    }
}

#[test]
fn levels_and_missing_values_are_grouped_by_their_medians() {
    let keys = (0..600).map(|row| Some(row % 101).filter(|&level| level < 100));
    let table = Table::from_columns([("k", Categories::from_keys(keys, i32::to_string).into())]);
    let y: Vec<f64> = (0..600).map(|row| f64::from(row % 101 % 2)).collect();
    let data = Dataset::new(&table.unwrap(), Target::values(y.clone())).unwrap();
    assert_eq!(split_root(&data, &y, &Bag::new(vec![1; 600])).1, 0.0);
}

#[test]
fn a_median_counts_a_weight_as_copies() {
    let y = [4.0, 1.0, 10.0];
    let data = Dataset::new(&Table::without_columns(3), Target::values(y)).unwrap();
    for (counts, median) in [([1, 1, 1], 4.0), ([1, 1, 2], 7.0), ([1, 3, 1], 1.0)] {
        let bag = Bag::new(counts.into());
        assert_eq!(NodeView::new(&data, Growth::new(&bag), &[0, 1, 2]).median(&y), median);
    }
}
