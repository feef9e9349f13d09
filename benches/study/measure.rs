//! Timing every strategy on one table.

use std::sync::Arc;
use std::time::Instant;

use boscage_cpu::{Monitor, Runner};
use boscage_data::Dataset;
use boscage_ensemble::{Ensemble, Error, Forest, ForestParams};
use boscage_index::{Bitset, IndexSet, Roaring, SortedVec};
use boscage_sample::Bootstrap;
use boscage_split::{BinaryRule, BinarySplitter, Counting, Gini, MaxFeatures, SplitOptions};
use boscage_tree::{ClassShares, ProbabilityLeaves};
use serde::{Deserialize, Serialize};

use crate::Result;

type Trees = Forest<BinaryRule, ProbabilityLeaves>;
type Fit = fn(&Dataset, Counting, usize, &Runner) -> std::result::Result<Trees, Error>;

/// The scan comes first, as the measure of the rest, and the automatic choice second.
pub(crate) const STRATEGIES: [(&str, Counting, Fit); 5] = [
    ("Scan", Counting::Scan, fit::<Bitset>),
    ("Automatic", Counting::Auto, fit::<Bitset>),
    ("Bitset", Counting::Intersect, fit::<Bitset>),
    ("SortedVec", Counting::Intersect, fit::<SortedVec>),
    ("Roaring", Counting::Intersect, fit::<Roaring>),
];

/// How long a table may take.
#[derive(clap::Args)]
pub(crate) struct Budget {
    /// Grow as many trees, from 2 to 100, as the scan can in about this time
    #[arg(long, value_name = "MS", default_value_t = 120)]
    millis: u32,

    /// Stop a strategy when it has taken this many times as long as the scan
    #[arg(long, value_name = "TIMES", default_value_t = 8, value_parser = clap::value_parser!(u32).range(2..))]
    cap: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Timing {
    pub(crate) n_rows: usize,
    pub(crate) n_features: usize,
    pub(crate) n_trees: usize,
    pub(crate) scan_seconds: f64,
    /// For each of the [`STRATEGIES`].
    pub(crate) outcomes: [Outcome; STRATEGIES.len()],
}

/// How a strategy fared. Times are multiples of the scan's.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Outcome {
    Took(f64),
    StoppedAt(u32),
    /// Its sets would take too much memory.
    Refused,
}

impl Outcome {
    pub(crate) fn time(self) -> Option<f64> {
        if let Self::Took(time) = self { Some(time) } else { None }
    }
}

struct Stopwatch {
    start: Instant,
    limit: f64,
}

impl Monitor for Stopwatch {
    fn is_cancelled(&self) -> bool {
        self.start.elapsed().as_secs_f64() > self.limit
    }
}

/// The best of three rounds, in which the strategies take turns, so that all meet the same noise.
pub(crate) fn all(data: &Dataset, budget: &Budget) -> Result<Timing> {
    const N_ROUNDS: usize = 3;
    let time = |(_, counting, fit): (_, _, Fit), n_trees, limit| {
        let start = Instant::now();
        let runner = Runner::new().threads(1).monitor(Arc::new(Stopwatch { start, limit }));
        fit(data, counting, n_trees, &runner).map(|trees| (trees, start.elapsed().as_secs_f64()))
    };
    let (_, two_trees) = time(STRATEGIES[0], 2, f64::INFINITY)?;
    let n_trees = ((f64::from(budget.millis) / 500.0 / two_trees) as usize).clamp(2, 100);
    let (scanned, first_scan) = time(STRATEGIES[0], n_trees, f64::INFINITY)?;

    let mut seconds = [f64::INFINITY; STRATEGIES.len()];
    let mut outcomes = [Outcome::StoppedAt(budget.cap); STRATEGIES.len()];
    seconds[0] = first_scan;
    for turn in 1..N_ROUNDS * STRATEGIES.len() {
        let (at, is_repeat) = (turn % STRATEGIES.len(), turn >= STRATEGIES.len());
        // Noise matters only among the contenders.
        if is_repeat && at > 1 && seconds[at] > 2.0 * seconds[0] {
            continue;
        }
        match time(STRATEGIES[at], n_trees, f64::from(budget.cap) * seconds[0]) {
            Ok((trees, _)) if trees.members() != scanned.members() => {
                return Err(format!("{} grew other trees than the scan", STRATEGIES[at].0).into());
            }
            Ok((_, taken)) => seconds[at] = seconds[at].min(taken),
            Err(Error::Cancelled(_)) => {}
            Err(Error::Setting(_)) => outcomes[at] = Outcome::Refused,
            Err(error) => return Err(error.into()),
        }
    }
    for (outcome, taken) in outcomes.iter_mut().zip(seconds).filter(|pair| pair.1.is_finite()) {
        *outcome = Outcome::Took(taken / seconds[0]);
    }
    let (n_rows, n_features) = (data.n_rows(), data.n_features());
    Ok(Timing { n_rows, n_features, n_trees, scan_seconds: seconds[0], outcomes })
}

/// A default forest, from coded columns. Whatever a strategy builds for itself is built here.
fn fit<S: IndexSet>(
    data: &Dataset,
    counting: Counting,
    n_trees: usize,
    runner: &Runner,
) -> std::result::Result<Trees, Error> {
    let options = SplitOptions { counting, ..SplitOptions::for_forest(MaxFeatures::Sqrt) };
    let splitter = BinarySplitter::<S>::with_sets(data, Gini, options)?;
    let params = ForestParams { n_trees, ..ForestParams::default() };
    params.fit(&Bootstrap::default(), &splitter, &ClassShares, runner)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shapes::Shape;

    #[test]
    fn every_strategy_finishes_a_small_table_with_the_same_trees() {
        let shape =
            Shape { n_rows: 3000, n_features: 70, n_levels: 3, is_sparse: false, n_classes: 2 };
        let timing = all(&shape.generate().unwrap(), &Budget { millis: 0, cap: u32::MAX }).unwrap();
        assert_eq!(timing.n_trees, 2);
        assert!(timing.outcomes.iter().all(|outcome| outcome.time().is_some()));
    }
}
