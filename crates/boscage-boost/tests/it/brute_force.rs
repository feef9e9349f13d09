//! Splits and leaves against a search over rows that shares no code with the histograms.

use boscage_boost::{
    Binning, BoostParams, Booster, CategoryParams, LogLoss, QuantileLoss, Subsample,
};
use boscage_cpu::Runner;
use boscage_data::{ColumnKind, Dataset, Row, Rows, Target};
use boscage_ensemble::Ensemble;
use boscage_tree::{NodeId, Tree};

use crate::{bin, classes, first_of_mixed, fit, mixed, predict, rmse, rounds};

/// Each row's gradient and hessian, and the limits on a split.
struct Problem<'a> {
    rows: &'a Dataset,
    derivatives: Vec<[f64; 2]>,
    params: &'a BoostParams,
}

impl Problem<'_> {
    fn sums(&self, rows: &[usize]) -> [f64; 2] {
        [0, 1].map(|part| rows.iter().map(|&row| self.derivatives[row][part]).sum())
    }

    fn gain(&self, rows: &[usize], goes_left: impl Fn(usize) -> bool) -> f64 {
        let (left, right): (Vec<_>, Vec<_>) = rows.iter().partition(|&&row| goes_left(row));
        let fall =
            |rows: &[usize]| self.sums(rows)[0].powi(2) / (self.sums(rows)[1] + self.params.l2);
        let is_allowed = left.len().min(right.len()) >= self.params.min_leaf;
        if is_allowed { fall(&left) + fall(&right) - fall(rows) } else { 0.0 }
    }

    /// Over every threshold with missing values on either side, and every set of levels.
    fn best_gain(&self, rows: &[usize]) -> f64 {
        let mut best = 0f64;
        for feature in 0..self.rows.n_features() {
            let value = |row: usize| self.rows.row(row).value(feature);
            let n_levels = self.rows.columns()[feature].n_levels();
            if self.rows.schema().kind(feature) == ColumnKind::Categorical {
                let bit = |row| if value(row).is_nan() { n_levels } else { value(row) as u32 };
                for set in 0..1u32 << n_levels {
                    best = best.max(self.gain(rows, |row| set >> bit(row) & 1 == 1));
                }
                continue;
            }
            for limit in (1..=n_levels).map(|code| self.rows.columns()[feature].value(code)) {
                best = best.max(self.gain(rows, |row| value(row) <= limit));
                best = best.max(self.gain(rows, |row| value(row) <= limit || value(row).is_nan()));
            }
        }
        best
    }
}

#[test]
fn each_split_is_the_best_of_any_leaf_and_each_leaf_is_its_newton_step() {
    // The larger table has more rows than one block of packed sums, and bundles more features.
    for (n_rows, l2, max_leaves) in [(400, 0.0, 12), (9000, 1e-3, 5)] {
        let (table, signal) = first_of_mixed(7, n_rows, 1);
        let (target, weights) =
            (classes(&signal, 2), Vec::from_iter((0..n_rows).map(|row| 0.5 + (row % 3) as f64)));
        let categories =
            CategoryParams { min_rows: 1, smoothing: 0.0, ..CategoryParams::default() };
        let params =
            BoostParams { max_leaves: Some(max_leaves), min_leaf: 7, l2, categories, ..rounds(3) };
        let data = bin(&table, &target, Binning { weights: Some(&weights), ..Binning::default() });
        let rows = Dataset::new(&table, target.clone()).unwrap();
        let mut booster = Booster::new(&params, &data, &LogLoss, &[]).unwrap();
        for round in 0..params.n_rounds {
            let derivatives = Vec::from_iter((0..n_rows).map(|row| {
                let chance = 1.0 / (1.0 + (-booster.margins()[0][row]).exp());
                let class = f64::from(target.as_labels().unwrap().classes[row]);
                [chance - class, chance * (1.0 - chance)].map(|it| it * weights[row])
            }));
            let problem = Problem { rows: &rows, derivatives, params: &params };
            booster.step(&Runner::new()).unwrap();
            let tree = &booster.forest().members()[round];
            let reach = |node| {
                Vec::from_iter(
                    (0..n_rows).filter(|&row| tree.path(&rows.row(row)).any(|it| it == node)),
                )
            };
            assert_eq!(tree.n_leaves(), max_leaves);

            let mut least_gain = f64::INFINITY;
            for split in 0..tree.n_splits() {
                let own = reach(NodeId::of_split(split));
                let gain = problem
                    .gain(&own, |row| tree.child(split, &rows.row(row)) == tree.children(split)[0]);
                let best = problem.best_gain(&own);
                assert!(
                    gain > best * (1.0 - 1e-3),
                    "split {split} of round {round}: {gain} < {best}"
                );
                assert!(
                    (tree.gains()[split] / gain - 1.0).abs() < 2e-3,
                    "{} != {gain}",
                    tree.gains()[split]
                );
                // The split that was made last was the best then, and its children are leaves.
                if tree.children(split).iter().all(|child| child.leaf() >= Some(max_leaves - 2)) {
                    least_gain = gain;
                }
            }
            for leaf in 0..max_leaves {
                let own = reach(NodeId::of_leaf(leaf));
                let [gradient, hessian] = problem.sums(&own);
                let expected = -params.learning_rate * gradient / (hessian + l2);
                assert!((tree.leaves().get(leaf)[0] - expected).abs() < 1e-6);
                assert_eq!(tree.leaf_cover(leaf).n_rows, own.len());
                assert_eq!(tree.leaf_cover(leaf).weight, own.iter().map(|&row| weights[row]).sum());
                assert!(
                    leaf >= max_leaves - 2 || problem.best_gain(&own) < least_gain * (1.0 + 1e-3)
                );
            }
            assert!(least_gain.is_finite());
        }
    }
}

#[test]
fn a_quantile_leaf_has_the_least_pinball_loss_of_its_rows() {
    let (table, signal) = mixed(500, 2);
    let target = Target::values(signal.clone());
    let model =
        fit(&BoostParams { learning_rate: 1.0, ..rounds(1) }, &table, &target, &QuantileLoss(0.8));
    let (predictions, rows) = (predict(&model, &table), Dataset::new(&table, target).unwrap());
    let tree = &model.members()[0];
    assert!(tree.n_leaves() > 5);
    for leaf in 0..tree.n_leaves() {
        let own = Vec::from_iter((0..500).filter(|&row| tree.leaf(&rows.row(row)) == leaf));
        let loss = |at: f64| {
            own.iter()
                .map(|&row| (0.8 * (signal[row] - at)).max(0.2 * (at - signal[row])))
                .sum::<f64>()
        };
        assert!(own.iter().all(|&row| loss(predictions[own[0]]) <= loss(signal[row]) + 1e-9));
    }
}

#[test]
fn the_rules_send_every_row_where_its_bins_did() {
    let (mut table, signal) = mixed(20_000, 3);
    let mut columns =
        Vec::from_iter((0..table.n_columns()).map(|at| table.column(at).into_owned()));
    // More values than bins: some too close for single precision, and some infinite.
    columns.push(Vec::from_iter(signal.iter().map(|value| 1e9 + value)).into());
    columns.push(Vec::from_iter(signal.iter().map(|value| (value * 400.0).exp())).into());
    table = boscage_data::Table::from_unnamed_columns(columns).unwrap();
    let target = classes(
        &Vec::from_iter((0..20_000).map(|row| signal[row] + 3.0 * signal[row / 2].sin())),
        3,
    );
    let (data, held_out) =
        (bin(&table, &target, Binning::default()), Vec::from_iter((0..20_000).step_by(5)));
    for encode_above in [None, Some(5)] {
        let categories = CategoryParams { encode_above, ..CategoryParams::default() };
        let params = BoostParams {
            subsample: Subsample::ByGradient(0.5),
            max_leaves: Some(100),
            categories,
            ..rounds(4)
        };
        let mut booster = Booster::new(&params, &data, &LogLoss, &held_out).unwrap();
        (0..4).for_each(|_| booster.step(&Runner::new()).unwrap());
        let predictions = predict(booster.forest(), &table);
        // Target encoding places a training row's level without that row.
        for row in (0..20_000).step_by(if encode_above.is_some() { 5 } else { 1 }) {
            let margins = Vec::from_iter(booster.margins().iter().map(|it| it[row]));
            assert!(rmse(&margins, &predictions[3 * row..][..3]) < 1e-12, "row {row}");
        }
    }
}
