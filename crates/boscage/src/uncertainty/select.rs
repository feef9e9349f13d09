//! Quantiles of weighted values, without sorting them all.

/// Finds the same quantiles of one pool of values after another. It adds the weights up in bins of
/// equal width, and sorts only the bins in which a quantile falls.
pub(super) struct Selector {
    /// Each quantile with its place in the answer, rising.
    asked: Vec<(f64, usize)>,
    pool: Vec<Entry>,
    bins: Vec<Bin>,
    highest: f64,
    /// The values of one bin.
    sorted: Vec<(f64, f64)>,
}

#[derive(Clone, Copy)]
struct Bin {
    weight: f64,
    last: u32,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    value: f64,
    weight: f64,
    /// The one before it in its bin.
    earlier: u32,
}

const NONE: u32 = u32::MAX;

impl Selector {
    pub(super) fn new(quantiles: &[f64]) -> Self {
        let mut asked: Vec<_> = quantiles.iter().copied().zip(0..).collect();
        asked.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self { asked, pool: vec![], bins: vec![], highest: 0.0, sorted: vec![] }
    }

    /// Begins a pool of some lists, given the lowest value, the highest and the length of each.
    /// Returns what takes each of their values, with its weight.
    #[inline(always)]
    pub(super) fn begin(
        &mut self,
        extents: impl Iterator<Item = (f64, f64, usize)>,
    ) -> impl FnMut(f64, f64) {
        let (mut lowest, mut highest, mut n_values) = (f64::INFINITY, f64::NEG_INFINITY, 0);
        for (low, high, len) in extents {
            lowest = if low < lowest { low } else { lowest };
            highest = if high > highest { high } else { highest };
            n_values += len;
        }
        let n_bins = (n_values / 2).clamp(1, 512);
        self.highest = highest;
        self.pool.resize(n_values.max(self.pool.len()), Entry::default());
        self.bins.clear();
        self.bins.resize(n_bins, Bin { weight: 0.0, last: NONE });
        let (pool, bins) = (&mut self.pool[..], &mut self.bins[..n_bins]);
        let (scale, mut at) = (n_bins as f64 / (highest - lowest), 0);
        move |value, weight| {
            let bin = &mut bins[(((value - lowest) * scale) as u32 as usize).min(n_bins - 1)];
            pool[at as usize] = Entry { value, weight, earlier: bin.last };
            *bin = Bin { weight: bin.weight + weight, last: at };
            at += 1;
        }
    }

    /// The quantiles of the pool, which weighs `total`.
    pub(super) fn select(&mut self, total: f64, targets: &mut [f64]) {
        /// Weights may be in single precision, and one that ends exactly at a quantile must reach it.
        const ROUNDING: f64 = 2e-7;
        let highest = self.highest;
        let (mut bin, mut below, mut sorted_bin) = (0, 0.0, None);
        for &(quantile, place) in &self.asked {
            if quantile == 1.0 {
                targets[place] = highest;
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
                    let Entry { value, weight, earlier } = self.pool[at as usize];
                    self.sorted.push((value, weight));
                    at = earlier;
                }
                self.sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            }
            let mut reached = below;
            let found = self.sorted.iter().find(|(_, weight)| {
                reached += weight;
                reached >= wanted
            });
            targets[place] = found.or(self.sorted.last()).map_or(highest, |&(value, _)| value);
        }
    }
}
