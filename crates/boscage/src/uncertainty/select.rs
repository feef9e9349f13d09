//! Quantiles of weighted values, without sorting them all.

/// Finds the same quantiles of one pool of values after another. It adds the weights up in bins of
/// equal width, and sorts only the bins in which a quantile falls.
pub(super) struct Selector {
    /// Each quantile with its place in the answer, rising.
    asked: Vec<(f64, usize)>,
    /// Each value with its weight.
    pool: Vec<(f64, f64)>,
    bins: Vec<Bin>,
    /// For each value, the one before it in its bin.
    earlier: Vec<u32>,
    /// The values of one bin.
    sorted: Vec<(f64, f64)>,
}

#[derive(Clone, Copy)]
struct Bin {
    weight: f64,
    last: u32,
}

const NONE: u32 = u32::MAX;

impl Selector {
    pub(super) fn new(quantiles: &[f64]) -> Self {
        let mut asked: Vec<_> = quantiles.iter().copied().zip(0..).collect();
        asked.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self { asked, pool: vec![], bins: vec![], earlier: vec![], sorted: vec![] }
    }

    /// Room for the next values and their weights.
    pub(super) fn empty_pool(&mut self) -> &mut Vec<(f64, f64)> {
        self.pool.clear();
        &mut self.pool
    }

    /// The quantiles of the pool, which weighs `total`.
    pub(super) fn select(&mut self, total: f64, answers: &mut [f64]) {
        /// Weights may be in single precision, and one that ends exactly at a quantile must reach it.
        const ROUNDING: f64 = 2e-7;
        let (lowest, highest) = self.range();
        self.fill_bins(lowest, highest);
        let (mut bin, mut below, mut sorted_bin) = (0, 0.0, None);
        for &(quantile, place) in &self.asked {
            if quantile == 1.0 || lowest == highest {
                answers[place] = highest;
                continue;
            }
            let wanted = quantile * total * (1.0 - ROUNDING);
            while below + self.bins[bin].weight < wanted && bin + 1 < self.bins.len() {
                below += self.bins[bin].weight;
                bin += 1;
            }
            if sorted_bin.replace(bin) != Some(bin) {
                self.sorted.clear();
                let mut at = self.bins[bin].last;
                while at != NONE {
                    self.sorted.push(self.pool[at as usize]);
                    at = self.earlier[at as usize];
                }
                self.sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            }
            let mut reached = below;
            let found = self.sorted.iter().find(|(_, weight)| {
                reached += weight;
                reached >= wanted
            });
            answers[place] = found.or(self.sorted.last()).map_or(highest, |&(value, _)| value);
        }
    }

    fn range(&self) -> (f64, f64) {
        let widen = |(low, high), &(value, _): &(f64, f64)| {
            (if value < low { value } else { low }, if value > high { value } else { high })
        };
        self.pool.iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen)
    }

    fn fill_bins(&mut self, lowest: f64, highest: f64) {
        let n_bins = (self.pool.len() / 2).clamp(1, 1024);
        self.bins.clear();
        self.bins.resize(n_bins, Bin { weight: 0.0, last: NONE });
        let scale = n_bins as f64 / (highest - lowest);
        self.earlier.clear();
        self.earlier.extend(self.pool.iter().enumerate().map(|(at, &(value, weight))| {
            let bin = &mut self.bins[(((value - lowest) * scale) as u32 as usize).min(n_bins - 1)];
            bin.weight += weight;
            std::mem::replace(&mut bin.last, at as u32)
        }));
    }
}
