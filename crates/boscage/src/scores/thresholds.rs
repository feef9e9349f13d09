//! What each threshold on the probability of the positive class would do.

use serde::{Deserialize, Serialize};

/// The weight of the negative and of the positive rows at or above each of about 100 thresholds.
/// It is empty unless there are two classes, and rows of both.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Thresholds {
    /// By rising threshold, from 0.
    flagged: Vec<[f64; 2]>,
    /// Of a false positive and of a false negative.
    costs: [f64; 2],
}

/// The result of predicting the positive class wherever its probability is at least a threshold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OperatingPoint {
    /// The threshold.
    pub threshold: f64,
    /// The share of the rows that are flagged as positive.
    pub flagged: f64,
    /// The share of those that are positive; NaN if there are none.
    pub precision: f64,
    /// The share of the positive rows that are flagged.
    pub recall: f64,
    /// The precision over the share of positive rows among all.
    pub lift: f64,
    /// The mean cost of a row. If the model has no costs, each mistake costs 1.
    pub cost: f64,
}

fn thresholds() -> impl Iterator<Item = f64> {
    [0.0, 0.001, 0.002, 0.005]
        .into_iter()
        .chain((1..=100).map(|percent| f64::from(percent) / 100.0))
}

impl Thresholds {
    /// From each row's probability, whether it is positive, and its weight.
    pub(super) fn of(rows: impl Iterator<Item = (f64, bool, f64)>, costs: [f64; 2]) -> Self {
        let all = Vec::from_iter(thresholds());
        let mut flagged = vec![[0.0; 2]; all.len()];
        for (probability, is_positive, weight) in rows {
            let highest = all[1..].partition_point(|&threshold| threshold <= probability);
            flagged[highest][usize::from(is_positive)] += weight;
        }
        for at in (1..all.len()).rev() {
            flagged[at - 1] = [0, 1].map(|class| flagged[at - 1][class] + flagged[at][class]);
        }
        if flagged[0].contains(&0.0) { Self::default() } else { Self { flagged, costs } }
    }

    /// One for each threshold, rising from 0, which flags every row.
    pub fn points(&self) -> Vec<OperatingPoint> {
        let Some(&[negatives, positives]) = self.flagged.first() else { return Vec::new() };
        let total = negatives + positives;
        let point = |(&[wrong, found], threshold): (&[f64; 2], f64)| OperatingPoint {
            threshold,
            flagged: (wrong + found) / total,
            precision: found / (wrong + found),
            recall: found / positives,
            lift: found / (wrong + found) / (positives / total),
            cost: (self.costs[0] * wrong + self.costs[1] * (positives - found)) / total,
        };
        self.flagged.iter().zip(thresholds()).map(point).collect()
    }

    /// A few [`points`](Self::points) at round thresholds that differ in what they flag, the highest first.
    pub fn round_points(&self) -> Vec<OperatingPoint> {
        const ROUND: [f64; 10] = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5];
        const MOST: usize = 7;
        let mut points = Vec::from_iter(self.points().into_iter().rev());
        points.retain(|point| ROUND.contains(&point.threshold) && point.flagged > 0.0);
        points.dedup_by(|lower, higher| lower.flagged == higher.flagged || higher.recall > 0.95);
        points.truncate(MOST);
        points
    }
}
