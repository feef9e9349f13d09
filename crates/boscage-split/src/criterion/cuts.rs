//! Many candidate splits of one node, laid out for SIMD.

use fearless_simd::Level;

use super::Sums;

/// The number of cuts is a multiple of this, the most 32-bit lanes that any SIMD level has.
pub(crate) const LANES: usize = 16;

/// The channel that holds weights. The sums follow it, and then the number of rows if it is counted.
pub(crate) const WEIGHT: usize = 0;

/// Candidate splits of one node in two, each known by what lies on its left.
///
/// Everything is counted in fixed point, so no sum depends on the order of its terms. A count times
/// its unit is the true amount; [`sides`](Self::sides) does that for you.
#[derive(Clone, Debug)]
pub struct Cuts {
    pub(crate) level: Level,
    /// One run of `len` cells for each channel. It only grows, so may be longer than that.
    cells: Vec<i32>,
    len: usize,
    /// The node's total in each channel.
    pub(crate) totals: Vec<i32>,
    pub(crate) n_sums: usize,
    pub(crate) weight_unit: f64,
    /// The unit of every sum, unless each has its own in `sum_units`.
    pub(crate) sum_unit: f64,
    pub(crate) sum_units: Vec<f64>,
}

impl Default for Cuts {
    fn default() -> Self {
        Self {
            level: boscage_cpu::simd::level(),
            cells: vec![],
            len: 0,
            totals: vec![],
            n_sums: 0,
            weight_unit: 1.0,
            sum_unit: 1.0,
            sum_units: vec![],
        }
    }
}

impl Cuts {
    /// The number of cuts: a multiple of 16, padded with cuts that have an empty side.
    #[inline]
    pub fn n_cuts(&self) -> usize {
        self.len
    }

    /// The number of [`Sums::sums`].
    #[inline]
    pub fn n_sums(&self) -> usize {
        self.n_sums
    }

    /// The weight on the left of each cut, and the node's, in [units](Self::weight_unit).
    #[inline]
    pub fn weights(&self) -> (&[i32], i32) {
        self.channel(WEIGHT)
    }

    /// One of the sums on the left of each cut, and the node's, in [units](Self::sum_unit).
    #[inline]
    pub fn sums(&self, sum: usize) -> (&[i32], i32) {
        self.channel(WEIGHT + 1 + sum)
    }

    /// What 1 stands for in the [`weights`](Self::weights).
    #[inline]
    pub fn weight_unit(&self) -> f64 {
        self.weight_unit
    }

    /// What 1 stands for in one of the [`sums`](Self::sums).
    #[inline]
    pub fn sum_unit(&self, sum: usize) -> f64 {
        self.sum_units.get(sum).copied().unwrap_or(self.sum_unit)
    }

    /// Whether the sums have one unit, so that their counts can be added together. They do for
    /// classes, for one output, and for a criterion that [asks](super::Criterion::shares_one_scale).
    #[inline]
    pub fn has_one_scale(&self) -> bool {
        self.sum_units.is_empty()
    }

    /// The two sides of a cut in true amounts, written to `buffer`; `None` if one is empty.
    pub fn sides<'a>(&self, cut: usize, buffer: &'a mut Vec<f64>) -> Option<[Sums<'a>; 2]> {
        let (weights, total) = self.weights();
        let weights = [weights[cut], total - weights[cut]];
        if weights.contains(&0) {
            return None;
        }
        buffer.resize(2 * self.n_sums, 0.0);
        let (left, right) = buffer.split_at_mut(self.n_sums);
        for sum in 0..self.n_sums {
            let ((lefts, total), unit) = (self.sums(sum), self.sum_unit(sum));
            left[sum] = f64::from(lefts[cut]) * unit;
            right[sum] = f64::from(total - lefts[cut]) * unit;
        }
        Some([
            Sums { weight: f64::from(weights[0]) * self.weight_unit, sums: left },
            Sums { weight: f64::from(weights[1]) * self.weight_unit, sums: right },
        ])
    }

    #[inline]
    pub(crate) fn channel(&self, channel: usize) -> (&[i32], i32) {
        (&self.cells[channel * self.len..][..self.len], self.totals[channel])
    }

    #[inline]
    pub(crate) fn n_channels(&self) -> usize {
        self.totals.len()
    }

    /// Makes room for at least `n_cuts`. The cells keep whatever they held.
    #[inline]
    pub(crate) fn resize(&mut self, n_cuts: usize) {
        self.len = n_cuts.next_multiple_of(LANES);
        if self.cells.len() < self.len * self.totals.len() {
            self.cells.resize(self.len * self.totals.len(), 0);
        }
    }

    /// The cells of every channel, end to end.
    #[inline]
    pub(crate) fn cells_mut(&mut self) -> &mut [i32] {
        &mut self.cells[..self.len * self.totals.len()]
    }

    #[inline]
    pub(crate) fn channel_mut(&mut self, channel: usize) -> &mut [i32] {
        &mut self.cells[channel * self.len..][..self.len]
    }
}
