//! Metrics against brute force, and against values from scikit-learn 1.10 and SciPy.

use boscage_metric::{Area, Gain, Metric, Pair, RankingScore};
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use crate::*;

pub(crate) const RANKING_SCORES: [RankingScore; 9] = {
    use RankingScore::*;
    [
        Precision,
        Recall,
        F(2.0),
        HitRate,
        AveragePrecision,
        AveragePrecisionMin,
        ReciprocalRank,
        Ndcg(Gain::Linear),
        Ndcg(Gain::Exponential),
    ]
};

/// Some of six items, with values that often tie.
pub(crate) fn some_items(rng: &mut Xoshiro256PlusPlus) -> Vec<(u32, f64)> {
    let all: Vec<_> = (0..6).map(|item| (item, rng.random_range(0..3).into())).collect();
    all.into_iter().filter(|_| rng.random_bool(0.7)).collect()
}

#[test]
fn weighted_row_metrics_equal_scikit_learn() {
    let column = |of: fn(u32) -> f64| (0..60).map(of).collect::<Vec<_>>();
    let weights = column(|i| 0.5 + f64::from(i * 7 % 5));
    let (actual, predicted) =
        (column(|i| (i * i % 11).into()), column(|i| (i * i % 11 + i % 4).into()));
    let values = Rows::values(&actual, &predicted).weights(&weights[..]);
    let classes: Vec<u32> = (0..60).map(|i| i * i % 7 % 3).collect();
    let votes = |i: u32| {
        [0, 1, 2].map(|class| {
            f64::from(1 + (i + 3) * (class + 2) % 13 + 5 * u32::from(class == classes[i as usize]))
        })
    };
    let matrix: Vec<f64> =
        (0..60).map(votes).flat_map(|row| row.map(|vote| vote / row.iter().sum::<f64>())).collect();
    let classes = Rows::classes(&classes, 3).probabilities(&matrix).weights(&weights[..]);
    for (name, rows, expected) in [
        ("rmse", values, 1.8708286933869707),
        ("mae", values, 1.5),
        ("r2", values, 0.5518508559648652),
        ("explained_variance", values, 0.8399467342731661),
        ("pinball@0.9", values, 0.14999999999999997),
        ("accuracy", classes, 0.6833333333333333),
        ("balanced_accuracy", classes, 0.7052992828337009),
        ("mcc", classes, 0.4971388807868863),
        ("kappa", classes, 0.4855038451817887),
        ("precision_weighted", classes, 0.7237408113391984),
        ("f0.5_macro", classes, 0.6575681061700799),
        ("roc_auc", classes, 0.92459357998999),
        ("average_precision", classes, 0.9001215038492895),
        ("log_loss", classes, 0.7722040802015219),
        ("brier", classes, 0.4454192696440837),
    ] {
        assert_close(value(name, rows), expected);
    }
}

#[test]
fn the_paired_test_of_a_mean_equals_scipy() {
    let evaluate = |errors: &[f64]| {
        named("mae").evaluate(&Rows::values(&[0.0; 6], errors), &Runner::new()).unwrap()
    };
    let (first, second) =
        (evaluate(&[1.0, 4.0, 2.0, 8.0, 5.0, 7.0]), evaluate(&[2.0, 4.0, 5.0, 9.0, 4.0, 9.0]));
    let test = second.versus(&first, 0.9).unwrap();
    for (found, expected) in [test.p_value, test.difference.low, test.difference.high]
        .into_iter()
        .zip([0.1438108087116039, -0.1633887207739393, 2.1633887207739386])
    {
        assert!((found - expected).abs() < 1e-9, "found {found}; expected {expected}");
    }
    assert_eq!(first.versus(&first, 0.9).unwrap().p_value, 1.0);
}

#[test]
fn standard_errors_match_the_spread_between_samples() {
    let mut rng = rng(3);
    for metric in ["accuracy", "f1", "mcc", "roc_auc", "average_precision"].map(named) {
        let estimates = [(); 300].map(|()| {
            // Sorted by class, which would mislead a jackknife over runs of rows.
            let mut actual: Vec<u32> = (0..400).map(|_| rng.random_bool(0.4).into()).collect();
            actual.sort_unstable();
            let scores: Vec<f64> = actual
                .iter()
                .map(|&class| rng.random_range(0.0..0.75) + 0.25 * f64::from(class))
                .collect();
            metric
                .estimate(&Rows::classes(&actual, 2).probabilities(&scores), &Runner::new())
                .unwrap()
        });
        let mean = estimates.iter().map(|one| one.value).sum::<f64>() / 300.0;
        let spread: f64 = estimates.iter().map(|one| (one.value - mean).powi(2)).sum();
        let claimed: f64 = estimates.iter().map(|one| one.standard_error.powi(2)).sum();
        let ratio = (claimed / spread).sqrt();
        assert!((0.85..1.15).contains(&ratio), "{metric}: {ratio}");
    }
}

#[test]
fn a_binned_area_is_within_its_bound() {
    let mut rng = rng(4);
    let rows = [(); 3000]
        .map(|()| rng.random::<f64>())
        .map(|score| Pair::new(rng.random_bool(score), score - 0.3));
    for area in [Area::RocAuc, Area::AveragePrecision] {
        for (max_bins, loosest) in [(2, 1.0), (300, 0.1), (3000, 0.0)] {
            let (binned, mut state) = (area.binned(max_bins), Default::default());
            rows.iter().for_each(|&row| binned.update(&mut state, row, 1.0));
            let bound = binned.error_bound(&state);
            assert!(
                (binned.finish(&state) - area.of(rows)).abs() <= bound && bound <= loosest,
                "{area:?}, {max_bins}: {bound}"
            );
        }
    }
}

#[test]
fn a_confusion_matrix_of_many_classes_holds_only_what_occurs() {
    let (actual, predicted): (Vec<u32>, Vec<u32>) =
        (0..20_000).map(|i| (i / 2, i % 10_000)).unzip();
    let confusion =
        Rows::classes(&actual, 10_000).predicted(&predicted).confusion(&Runner::new()).unwrap();
    assert_eq!(
        (confusion.cells().count(), confusion.get(1, 3), confusion.get(3, 1)),
        (20_000, 1.0, 0.0)
    );
}
