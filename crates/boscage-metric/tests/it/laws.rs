//! Every built-in metric keeps the laws, and the kit notices one that does not.

use boscage_metric::testkit::{self, check_metric};
use boscage_metric::*;
use rand::RngExt;

use crate::{assert_close, named, oracles, rng, value};

fn some<T>(mut one: impl FnMut(&mut rand::rngs::Xoshiro256PlusPlus) -> T) -> Vec<T> {
    let mut rng = rng(1);
    (0..40).map(|_| one(&mut rng)).collect()
}

#[test]
fn row_metrics_keep_the_laws() {
    let ratings = some(|rng| Pair::new(rng.random_range(0.0..5.0), rng.random_range(0.0..5.0)));
    for loss in [RatingLoss::Mse, RatingLoss::Rmse, RatingLoss::Mae, RatingLoss::Pinball(0.9)] {
        check_metric(&loss, &ratings).unwrap();
    }
    for share in [Explained::R2, Explained::Variance] {
        check_metric(&share, &ratings).unwrap();
    }
    let classes = some(|rng| Pair::new(rng.random_range(0..4), rng.random_range(0..5)));
    check_metric(&Accuracy, &classes).unwrap();
    for metric in [Agreement::BalancedAccuracy, Agreement::Mcc, Agreement::Kappa] {
        check_metric(&metric, &classes).unwrap();
    }
    for score in [ClassScore::Precision, ClassScore::Recall, ClassScore::F(2.0)] {
        for average in [Average::Class(1), Average::Macro, Average::Micro, Average::Weighted] {
            check_metric(&score.averaged(average), &classes).unwrap();
        }
    }
    let scores = some(|rng| Pair::new(rng.random(), f64::from(rng.random_range(1..20)) / 20.0));
    for area in [Area::RocAuc, Area::AveragePrecision] {
        check_metric(&area, &scores).unwrap();
        check_metric(&area.binned(5), &scores).unwrap();
    }
    let forecasts: Vec<_> =
        scores.iter().map(|row| Forecast::Binary(row.actual, row.predicted)).collect();
    for loss in [ProbabilityLoss::Log, ProbabilityLoss::Brier] {
        check_metric(&loss, &forecasts).unwrap();
    }
}

#[test]
fn list_metrics_keep_the_laws() {
    let lists =
        some(|rng| List::new(&oracles::some_items(rng), &oracles::some_items(rng)).unwrap());
    let lists: Vec<_> = lists.iter().collect();
    for score in oracles::RANKING_SCORES {
        check_metric(&score.at(3), &lists).unwrap();
    }
    let features = (0..6).map(|item| vec![(item % 2, 1.0), (2, item.into())]).collect();
    let catalogue = Catalogue::default().popularity(vec![3, 0, 9, 1, 1, 4], 10).features(features);
    for quality in
        [Quality::Novelty, Quality::PopularityBias, Quality::Diversity, Quality::Serendipity]
    {
        check_metric(&quality.at(3, &catalogue), &lists).unwrap();
    }
    check_metric(&Coverage::Users(3), &lists).unwrap();
    check_metric(&Coverage::Predictions, &lists).unwrap();
    check_metric(&CatalogueCoverage { k: 1, n_items: 9 }, &lists).unwrap();
}

/// A running average that forgets its weights, and half of itself when shipped.
struct Forgetful;

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
struct Halves(f64, #[serde(skip)] f64);

impl Metric for Forgetful {
    type Observation<'a> = f64;
    type State = Halves;

    fn update(&self, state: &mut Halves, term: f64, _weight: f64) {
        *state = Halves(state.1, (state.1 + term) / 2.0);
    }

    fn merge(&self, state: &mut Halves, other: &Halves) {
        self.update(state, other.1, 1.0);
    }

    fn finish(&self, state: &Halves) -> f64 {
        state.0 + state.1
    }

    fn influence(&self, _: &Halves, term: f64) -> Option<f64> {
        Some(term)
    }
}

#[test]
fn each_check_can_fail() {
    let terms = some(|rng| rng.random::<f64>());
    let checks = [
        testkit::check_empty(&Forgetful, &terms),
        testkit::check_order(&Forgetful, &terms),
        testkit::check_merging(&Forgetful, &terms),
        testkit::check_weights(&Forgetful, &terms),
        testkit::check_shipping(&Forgetful, &terms),
        testkit::check_influence(&Forgetful, &terms),
    ];
    let broken = checks.map(|check| check.unwrap_err().law);
    assert_eq!(broken, ["empty", "order", "merging", "weights", "shipping", "influence"]);
}

#[test]
fn named_states_travel_as_json_and_merge() {
    let (actual, scores): (Vec<u32>, Vec<f64>) =
        some(|rng| (rng.random_range(0..2u32), rng.random::<f64>())).into_iter().unzip();
    let rows = |part: std::ops::Range<usize>| {
        Rows::classes(&actual[part.clone()], 2).probabilities(&scores[part])
    };
    let partial =
        |name, part| named(name).partial(&rows(part), &boscage_cpu::Runner::new()).unwrap();
    for name in ["accuracy", "f1", "mcc", "log_loss", "roc_auc", "average_precision"] {
        let mut all = partial(name, 0..0);
        for part in [0..7, 7..40] {
            let json = serde_json::to_string(&partial(name, part)).unwrap();
            all.merge(&serde_json::from_str(&json).unwrap()).unwrap();
        }
        assert_close(all.value(), value(name, rows(0..40)));
        assert_eq!(all.error_bound(), 0.0);
        assert_eq!(all.merge(&partial("brier", 0..3)), Err(Error::DifferentMetrics));
    }
}
