//! At every node of an exact tree, the split gains as much as the best of all that there are.

use boscage::data::{Dataset, Rows};
use boscage::split::Rule;
use boscage::tree::{DecisionTree, Leaves};
use boscage::{CriterionKind, Ensemble, Learner, Tree};
use proptest::prelude::*;

use crate::random_tables::RandomTable;
use crate::tables::seeded;

struct Reference {
    table: RandomTable,
    columns: Vec<Vec<f64>>,
    targets: Vec<Vec<f64>>,
    weights: Vec<f64>,
    criterion: CriterionKind,
    min_leaf: usize,
}

impl Reference {
    /// The impurity of some rows times their weight, straight from its definition.
    fn impurity(&self, rows: &[usize]) -> f64 {
        let total = |of: &dyn Fn(usize) -> f64| {
            rows.iter().map(|&row| self.weights[row] * of(row)).sum::<f64>()
        };
        let weight = total(&|_| 1.0);
        let of_output = |y: &Vec<f64>| {
            let mean = total(&|row| y[row]) / weight;
            let shares = (0..self.table.n_classes)
                .map(|class| total(&|row| f64::from(y[row] == class as f64)) / weight);
            match self.criterion {
                CriterionKind::Gini => weight * (1.0 - shares.map(|p| p * p).sum::<f64>()),
                CriterionKind::Entropy => {
                    -weight * shares.filter(|&p| p > 0.0).map(|p| p * p.log2()).sum::<f64>()
                }
                CriterionKind::Poisson => total(&|row| y[row] * (y[row] / mean).ln()),
                _ => total(&|row| (y[row] - mean).powi(2)),
            }
        };
        self.targets.iter().map(of_output).sum::<f64>() / self.targets.len() as f64
    }

    fn gain(&self, rows: &[usize], goes_left: impl Fn(usize) -> bool) -> Option<f64> {
        let (left, right): (Vec<usize>, Vec<usize>) = rows.iter().partition(|&&row| goes_left(row));
        let is_allowed = left.len().min(right.len()) >= self.min_leaf;
        is_allowed.then(|| self.impurity(rows) - self.impurity(&left) - self.impurity(&right))
    }

    fn best_gain(&self, rows: &[usize]) -> Option<f64> {
        let mut gains = Vec::new();
        for ((x, &(n_levels, is_categorical, _)), missing_left) in self
            .columns
            .iter()
            .zip(&self.table.columns)
            .flat_map(|column| [(column, false), (column, true)])
        {
            let by = |test: &dyn Fn(f64) -> bool| {
                self.gain(rows, |row| if x[row].is_nan() { missing_left } else { test(x[row]) })
            };
            if is_categorical {
                gains.extend(
                    (0..1 << n_levels).map(|subset| by(&|level| subset >> level as usize & 1 == 1)),
                );
            } else {
                gains.extend(rows.iter().map(|&row| by(&|value| value <= x[row])));
            }
        }
        gains.into_iter().flatten().reduce(f64::max)
    }

    fn check<R: Rule, L: Leaves>(&self, tree: &DecisionTree<R, L>, data: &Dataset) {
        let covers = tree.split_covers();
        let mut stack = vec![(tree.root(), (0..self.table.n_rows).collect::<Vec<_>>())];
        while let Some((node, rows)) = stack.pop() {
            let (best, impurity) = (self.best_gain(&rows), self.impurity(&rows));
            let is_close = |a: f64, b: f64| (a - b).abs() <= 1e-5 * impurity + 1e-7;
            let cover = node
                .leaf()
                .map_or_else(|| covers[node.split().unwrap()], |leaf| tree.leaf_cover(leaf));
            assert!(
                cover.n_rows == rows.len() && is_close(cover.impurity * cover.weight, impurity),
                "{cover:?} {impurity}"
            );
            let Some(split) = node.split() else {
                assert!(best.is_none() || impurity < 1e-12, "a leaf could have gained {best:?}");
                continue;
            };
            let left = tree.children(split)[0];
            let goes_left = |row: usize| tree.child(split, &data.row(row)) == left;
            let gain = self.gain(&rows, goes_left).expect("both children are large enough");
            assert!(
                is_close(gain, best.unwrap()) && is_close(gain, tree.gains()[split]),
                "{gain}, {best:?}"
            );
            let (lefts, rights) = rows.iter().partition(|&&row| goes_left(row));
            stack.extend([(left, lefts), (tree.children(split)[1], rights)]);
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn exact_splits_equal_brute_force(seed: u64, is_second: bool, is_weighted: bool, n_outputs in 1..3usize, min_leaf in prop::sample::select(vec![1, 1, 4])) {
        let mut table = RandomTable::from_seed(seed);
        (table.n_rows, table.n_outputs) = (table.n_rows.min(99), n_outputs);
        table.columns.truncate(6);
        // Sorting levels is exact only where no limit forbids a division.
        table.columns.iter_mut().for_each(|column| column.1 &= column.0 <= 6 && min_leaf == 1);
        let criterion = match (table.n_classes, is_second) {
            (0, false) => CriterionKind::SquaredError,
            (0, true) => CriterionKind::Poisson,
            (_, false) => CriterionKind::Gini,
            (_, true) => CriterionKind::Entropy,
        };
        let weights: Vec<f64> = (0..table.n_rows).map(|row| if is_weighted { 1.1 + (row as f64).sin() } else { 1.0 }).collect();
        let examples = table.examples().weights(weights.clone()).unwrap();
        let model = Learner::tree().criterion(criterion).min_leaf(min_leaf).fit(&examples).unwrap();
        let data = Dataset::new(examples.table(), boscage::data::Target::values(weights.clone())).unwrap();
        let (columns, targets) = table.cells();
        let reference = Reference { table, columns, targets, weights, criterion, min_leaf };
        crate::forest_of::with_types!(model, forest => reference.check(&forest.members()[0], &data));
    }
}

#[test]
fn a_large_node_with_many_classes_is_searched_exactly() {
    // So many classes and values that the thresholds are tried a part at a time.
    let x: Vec<f64> = (0..3000).map(f64::from).collect();
    let y: Vec<i32> = (0..3000).map(|row| if row < 2500 { row % 1200 } else { 1200 }).collect();
    let model =
        crate::tables::classifier(&Learner::tree().max_depth(1), &crate::tables::table_of(x), y);
    assert_eq!(model.forest().tree(0).leaf_cover(1).n_rows, 500);
}
