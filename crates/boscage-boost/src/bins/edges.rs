//! Where the bins of a numeric feature meet.

use boscage_split::{BinaryRule, RuleTables};

/// The boundaries between a numeric feature's bins. Bin 0 holds missing values, and edge `i` lies
/// between bins `i + 1` and `i + 2`.
#[derive(Clone, Debug)]
pub(crate) struct Edges {
    /// The values that were seen on either side of each edge.
    gaps: Vec<[f64; 2]>,
    /// The highest value that each edge's rule sends left, then infinity up to a power of two.
    limits: Vec<f64>,
}

/// A distinct value, and the weight of the rows that have it.
type Mass = (f64, f64);

impl Edges {
    /// At most `max_bins` bins for a sample of `values`, and for rows of zeros that weigh `zeros`.
    pub(crate) fn fit(
        values: &[f64],
        weights: Option<&[f64]>,
        zeros: f64,
        max_bins: usize,
    ) -> Self {
        let mut masses = distinct(values, weights);
        if zeros > 0.0 {
            match masses.binary_search_by(|(value, _)| value.total_cmp(&0.0)) {
                Ok(at) => masses[at].1 += zeros,
                Err(at) => masses.insert(at, (0.0, zeros)),
            }
        }
        let gaps = Vec::from_iter(
            cuts(&masses, max_bins).into_iter().map(|at| [masses[at - 1].0, masses[at].0]),
        );
        // Rules compare in single precision where they can, and bins must agree with them.
        let mut tables = RuleTables::default();
        let limit = |&gap| BinaryRule::between(0, gap, false, &mut tables).threshold(&tables);
        let mut limits = Vec::from_iter(gaps.iter().filter_map(limit));
        limits.resize((gaps.len() + 1).next_power_of_two(), f64::INFINITY);
        Self { gaps, limits }
    }

    /// The number of bins, with that of missing values.
    pub(crate) fn n_bins(&self) -> usize {
        self.gaps.len() + 2
    }

    /// The values on either side of the edge above a bin.
    pub(crate) fn gap_above(&self, bin: usize) -> [f64; 2] {
        self.gaps[bin - 1]
    }

    pub(crate) fn bin_of(&self, value: f64) -> u8 {
        self.bins_of([value])[0]
    }

    /// Searches for several values side by side, so that their reads overlap.
    #[inline(always)]
    pub(crate) fn bins_of<const N: usize>(&self, values: [f64; N]) -> [u8; N] {
        let (mut n_below, mask) = ([0; N], self.limits.len() - 1);
        let limits = &self.limits[..=mask];
        let mut step = limits.len() / 2;
        while step > 0 {
            for (n_below, &value) in n_below.iter_mut().zip(&values) {
                let is_below = limits[(*n_below + step - 1) & mask] < value;
                *n_below = std::hint::select_unpredictable(is_below, *n_below + step, *n_below);
            }
            step /= 2;
        }
        std::array::from_fn(|at| if values[at].is_nan() { 0 } else { n_below[at] as u8 + 1 })
    }
}

/// The distinct values that are not missing, in rising order.
fn distinct(values: &[f64], weights: Option<&[f64]>) -> Vec<Mass> {
    // Whole numbers in the order of the values, which sort faster. Adding 0 removes its sign.
    let flip = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
    let key = |value: f64| flip((value + 0.0).to_bits() as i64);
    let value = |key: i64| f64::from_bits(flip(key) as u64);
    let Some(weights) = weights else {
        let mut keys = Vec::with_capacity(values.len());
        keys.extend(values.iter().filter(|value| !value.is_nan()).map(|&value| key(value)));
        keys.sort_unstable();
        return keys.chunk_by(i64::eq).map(|run| (value(run[0]), run.len() as f64)).collect();
    };
    let present = values.iter().zip(weights).filter(|(value, _)| !value.is_nan());
    let mut pairs = Vec::from_iter(present.map(|(&value, &weight)| (key(value), weight)));
    pairs.sort_by_key(|&(key, _)| key);
    let runs = pairs.chunk_by(|a, b| a.0 == b.0);
    runs.map(|run| (value(run[0].0), run.iter().map(|(_, weight)| weight).sum())).collect()
}

/// The first value of each bin but the lowest, for bins of about equal weight.
fn cuts(masses: &[Mass], max_bins: usize) -> Vec<usize> {
    if masses.len() <= max_bins {
        return (1..masses.len()).collect();
    }
    // A value fills one bin however heavy it is, so its excess must not claim more.
    let mut share = f64::INFINITY;
    let total = |share: f64| masses.iter().map(|&(_, mass)| mass.min(share)).sum::<f64>();
    for _ in 0..4 {
        let (heavy, light) = masses.iter().fold((0, 0.0), |(heavy, light), &(_, mass)| {
            if mass > share { (heavy + 1, light) } else { (heavy, light + mass) }
        });
        share = light / max_bins.saturating_sub(heavy).max(1) as f64;
        if masses.iter().filter(|&&(_, mass)| mass > share).count() == heavy {
            break;
        }
    }
    let (mut remaining, mut in_bin, mut cuts) = (total(share), 0.0, Vec::new());
    for (at, &(_, mass)) in masses.iter().enumerate() {
        let (mass, n_open) = (mass.min(share), max_bins - cuts.len());
        if at > 0 && n_open > 1 && (in_bin + mass / 2.0) * n_open as f64 > remaining {
            cuts.push(at);
            (remaining, in_bin) = (remaining - in_bin, 0.0);
        }
        in_bin += mass;
    }
    cuts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(values: &[f64], max_bins: usize) -> Vec<usize> {
        let edges = Edges::fit(values, None, 0.0, max_bins);
        let size =
            |bin| values.iter().filter(|&&value| usize::from(edges.bin_of(value)) == bin).count();
        (0..edges.n_bins()).map(size).collect()
    }

    #[test]
    fn bins_are_equally_full_and_a_common_value_takes_only_one() {
        let mut values = Vec::from_iter((0..90).map(f64::from));
        assert_eq!(sizes(&values, 3), [0, 30, 30, 30]);
        values.extend([99.0; 1000]);
        values.push(f64::NAN);
        assert_eq!(sizes(&values, 4), [1, 30, 30, 30, 1000]);
    }

    #[test]
    fn few_values_keep_a_bin_each_however_close_or_extreme() {
        let values = [f64::NEG_INFINITY, -0.0, 0.0, 1.0, 1f64.next_up(), 1e300, f64::INFINITY];
        assert_eq!(sizes(&values, 255), [0, 1, 2, 1, 1, 1, 1]);
    }
}
