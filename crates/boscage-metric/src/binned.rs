//! Areas under curves from a state of bounded size.

use std::collections::BTreeMap;

use boscage_cpu::sort::ordered_bits;
use serde::{Deserialize, Serialize};

use crate::curve::Weights;
use crate::{Area, Metric, Pair};

/// An [`Area`] from at most `max_bins` bins of scores, which need no range to be known beforehand.
///
/// A bin holds the scores that share their leading bits, as many bits as the limit allows. So the
/// bins do not depend on how the rows were split, and with few distinct scores the area is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BinnedArea {
    area: Area,
    max_bins: usize,
}

/// The state of a [`BinnedArea`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScoreBins {
    n_dropped_bits: u32,
    bins: BTreeMap<u64, Bin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Bin {
    /// The key of one of its scores.
    key: u64,
    is_mixed: bool,
    weights: Weights,
}

impl ScoreBins {
    fn insert(&mut self, new: Bin) {
        let join = |bin: &mut Bin| {
            bin.is_mixed |= new.is_mixed || new.key != bin.key;
            bin.weights = bin.weights.plus(new.weights);
        };
        self.bins.entry(new.key >> self.n_dropped_bits).and_modify(join).or_insert(new);
    }

    fn drop_bits(&mut self, n_bits: u32) {
        if n_bits > self.n_dropped_bits {
            self.n_dropped_bits = n_bits;
            std::mem::take(&mut self.bins).into_values().for_each(|bin| self.insert(bin));
        }
    }

    fn shrink_to(&mut self, max_bins: usize) {
        // Counting before rebuilding skips the many low bits that tell no two scores apart.
        if self.bins.len() > max_bins {
            let neighbours = self.bins.keys().zip(self.bins.keys().skip(1));
            let mut gaps: Vec<_> = neighbours.map(|(a, b)| (a ^ b).ilog2() + 1).collect();
            let n_more = *gaps.select_nth_unstable(self.bins.len() - max_bins - 1).1;
            self.drop_bits(self.n_dropped_bits + n_more);
        }
    }

    fn best_first(&self) -> impl Iterator<Item = &Bin> {
        self.bins.values().rev()
    }
}

impl Area {
    /// This area from at most `max_bins` bins, and at least two.
    pub fn binned(self, max_bins: usize) -> BinnedArea {
        BinnedArea { area: self, max_bins: max_bins.max(2) }
    }
}

impl BinnedArea {
    /// The most by which the value at `state` can differ from the exact area.
    pub fn error_bound(&self, state: &ScoreBins) -> f64 {
        let (mut slack, mut above) = (0.0, Weights::default());
        for bin in state.best_first() {
            let Weights { positive, negative } = bin.weights;
            if bin.is_mixed {
                let precision = |more| above.plus(more).precision();
                slack += match self.area {
                    Area::RocAuc => positive * negative / 2.0,
                    Area::AveragePrecision => {
                        let best = precision(Weights::one(true, positive));
                        positive * (best - precision(Weights::one(false, negative)))
                    }
                };
            }
            above = above.plus(bin.weights);
        }
        match self.area {
            _ if slack == 0.0 => 0.0,
            Area::RocAuc => slack / above.positive / above.negative,
            Area::AveragePrecision => slack / above.positive,
        }
    }
}

impl Metric for BinnedArea {
    /// Whether the row is positive, and its score.
    type Observation<'a> = Pair<bool, f64>;
    type State = ScoreBins;

    fn update(&self, state: &mut ScoreBins, row: Pair<bool, f64>, weight: f64) {
        let weights = Weights::one(row.actual, weight);
        state.insert(Bin { key: ordered_bits(row.predicted), is_mixed: false, weights });
        state.shrink_to(self.max_bins);
    }

    fn merge(&self, state: &mut ScoreBins, other: &ScoreBins) {
        state.drop_bits(other.n_dropped_bits);
        other.bins.values().for_each(|&bin| state.insert(bin));
        state.shrink_to(self.max_bins);
    }

    fn finish(&self, state: &ScoreBins) -> f64 {
        self.area.of_steps(state.best_first().map(|bin| bin.weights)).0
    }
}
