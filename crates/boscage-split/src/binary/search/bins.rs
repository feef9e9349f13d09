//! Which thresholds a feature is tried at. They depend on the node and the settings alone, so every
//! way of counting grows the same tree.

use boscage_data::CodedColumn;
use boscage_sample::Rng;

use super::evaluator::Missing;
use crate::binary::choice::Test;

/// The keys that a feature has in a node.
#[derive(Clone, Copy, Debug)]
pub(in crate::binary) struct KeyRange {
    /// The lowest that is not missing, or `u32::MAX`.
    pub(in crate::binary) lowest: u32,
    pub(in crate::binary) highest: u32,
    pub(in crate::binary) has_missing: bool,
}

impl KeyRange {
    /// Stands for any feature with one value.
    pub(in crate::binary) const CONSTANT: Self = Self { lowest: 1, highest: 1, has_missing: false };

    #[inline]
    pub(in crate::binary) fn varies(&self) -> bool {
        self.lowest < self.highest || (self.has_missing && self.highest > 0)
    }
}

/// How keys that are present fall into bins.
#[derive(Clone, Debug)]
pub(in crate::binary) enum Binning {
    /// Each bin is `2^shift` keys wide.
    Even { lowest: u32, shift: u32 },
    /// Each of these keys ends a bin, and one more bin takes the rest.
    Listed(Vec<u32>),
    /// Two bins, of which the first ends at this key, where a threshold drawn at random falls.
    Drawn(u32, Drawn),
}

/// A threshold drawn evenly from the range of a feature's values in a node; or of its keys, if it
/// is a category.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::binary) struct Drawn(f64);

impl Drawn {
    /// The threshold of `feature`, whose keys run from `lowest` to `highest` in the node of `rng`.
    #[inline(always)]
    pub(super) fn new(
        feature: usize,
        column: &CodedColumn,
        [lowest, highest]: [u32; 2],
        rng: &Rng,
    ) -> Self {
        let share = rng.child(!(feature as u64)).unit();
        if column.is_categorical() {
            return Self((lowest + (share * f64::from(highest - lowest)) as u32).into());
        }
        let [low, high] = [column.value(lowest), column.value(highest)];
        let value = (1.0 - share) * low + share * high;
        // Rounding or an infinite value can put it outside the range.
        Self(if low <= value && value < high {
            value
        } else {
            value.max(low).min(high.next_down()).max(low)
        })
    }

    /// Whether a key that is not missing is above the threshold.
    #[inline(always)]
    pub(super) fn is_below(self, key: u32, column: &CodedColumn) -> bool {
        self.0 < if column.is_categorical() { key.into() } else { column.value(key) }
    }

    /// The bins on either side of the threshold, for the range that it was drawn from.
    #[inline]
    pub(super) fn binning(self, column: &CodedColumn, [lowest, highest]: [u32; 2]) -> Binning {
        let last_left = match column.is_categorical() {
            true => self.0 as u32,
            false => column.code_at_most(self.0, lowest, highest),
        };
        Binning::Drawn(last_left, self)
    }

    #[inline]
    pub(super) fn test(self, last_left: u32) -> Test {
        Test::Drawn(last_left, self.0)
    }
}

/// One feature's cells in a batch of cuts.
///
/// Without missing values there is one cell for each bin. With them there are two runs: the
/// missing values and then the bins, and the bins and then the missing values. Counting fills only
/// the first run.
#[derive(Clone, Debug)]
pub(in crate::binary) struct FeatureBins {
    pub(super) feature: usize,
    pub(in crate::binary) binning: Binning,
    pub(super) n_bins: usize,
    pub(in crate::binary) has_missing: bool,
    /// The first cell, which is where missing values are counted.
    pub(in crate::binary) start: usize,
}

impl FeatureBins {
    /// The cell of the first bin.
    #[inline]
    pub(in crate::binary) fn first_bin(&self) -> usize {
        self.start + usize::from(self.has_missing)
    }

    #[inline]
    pub(in crate::binary) fn run_len(&self) -> usize {
        self.n_bins + usize::from(self.has_missing)
    }

    #[inline]
    pub(super) fn end(&self) -> usize {
        self.start + (self.run_len() << usize::from(self.has_missing))
    }

    /// The cell in which a key is counted.
    #[inline(always)]
    pub(in crate::binary) fn cell(&self, key: u32) -> u32 {
        let bin = match &self.binning {
            Binning::Even { lowest, shift } => key.wrapping_sub(*lowest) >> shift,
            Binning::Listed(ends) => ends.partition_point(|&end| end < key) as u32,
            Binning::Drawn(last_left, _) => u32::from(key > *last_left),
        };
        if key == 0 { self.start as u32 } else { bin.wrapping_add(self.first_bin() as u32) }
    }

    /// The test of the cut that follows a cell.
    pub(super) fn test(&self, cell: usize) -> (Test, Missing) {
        let (bin, missing) = match cell - self.start {
            bin if !self.has_missing => (bin, Missing::Absent),
            0 => return (Test::AtMost(0), Missing::Left),
            offset if offset < self.run_len() => (offset - 1, Missing::Left),
            offset => (offset - self.run_len(), Missing::Right),
        };
        let test = match &self.binning {
            // Every value that is present is on the left: the mirror image of the first cut.
            _ if bin + 1 == self.n_bins => Test::AtMost(crate::binary::orders::ALL_PRESENT),
            Binning::Even { lowest, shift } => {
                Test::AtMost(lowest + ((bin as u32 + 1) << shift) - 1)
            }
            Binning::Listed(ends) => Test::AtMost(ends[bin]),
            Binning::Drawn(last_left, drawn) => drawn.test(*last_left),
        };
        (test, missing)
    }
}

impl Binning {
    /// The bins of [`Thresholds::Binned`](crate::Thresholds::Binned), for a node of `n_rows`.
    #[inline]
    pub(super) fn fitted(KeyRange { lowest, highest, .. }: KeyRange, n_rows: usize) -> Self {
        let most_bits = match n_rows {
            0..512 => 6,
            512..4096 => 7,
            _ => 8,
        };
        let bits = u32::BITS - (highest - lowest).leading_zeros();
        Self::Even { lowest, shift: bits.saturating_sub(most_bits) }
    }

    /// The number of bins, for keys up to `highest`.
    #[inline]
    pub(super) fn n_bins(&self, highest: u32) -> usize {
        match self {
            Self::Even { lowest, shift } => ((highest - lowest) >> shift) as usize + 1,
            Self::Listed(ends) => ends.len() + 1,
            Self::Drawn(..) => 2,
        }
    }
}
