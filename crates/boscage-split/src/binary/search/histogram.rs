//! The search of any node: count each feature's rows into bins, and add the bins up into cuts.

use boscage_data::CodedColumn;
use boscage_sample::Rng;
use fearless_simd::{dispatch, prelude::*};

use super::bins::{Binning, Drawn, FeatureBins, KeyRange};
use super::evaluator::SplitEvaluator;
use super::subsets::evaluate_subsets;
use super::tiny::TINY;
use crate::binary::draw::FeatureDraw;

use crate::{CategorySplits, Cuts, SplitOptions, Thresholds};

/// Counts the rows of one node. It decides nothing.
pub(in crate::binary) trait Counter {
    /// False if it is known at a glance that a feature is constant in the node.
    fn may_vary(&self, _feature: usize) -> bool {
        true
    }

    /// Tells of the feature that will be loaded next, and of some that will follow it.
    fn expect(&mut self, next: usize, features: &[u32]);

    /// Reads a feature, for the next two methods to work on.
    fn load(&mut self, feature: usize, cuts: &Cuts) -> KeyRange;

    /// The keys of the feature, in any order and perhaps repeated.
    fn keys(&self) -> Vec<u32>;

    /// Whether what is queued must be counted before more is.
    fn is_full(&self) -> bool {
        false
    }

    /// Notes the cell in which each of the feature's rows belongs.
    fn queue(&mut self, binned: &FeatureBins);

    /// Adds all that was queued to the cells.
    fn count(&mut self, cuts: &mut Cuts);
}

/// A batch ends once it has about this many cells, over all channels, so that it stays cached.
const BATCH_CELLS: usize = 4096;

/// The most cells of one feature, over all channels. More thresholds are tried a part at a time.
const MAX_CELLS: usize = 1 << 20;

pub(in crate::binary) struct Histogram<'a, 'j, C> {
    pub(in crate::binary) columns: &'a [CodedColumn],
    pub(in crate::binary) options: &'a SplitOptions,
    pub(in crate::binary) n_rows: usize,
    /// The node's stream, from which each feature's random threshold branches.
    pub(in crate::binary) rng: &'a Rng,
    pub(in crate::binary) counter: &'a mut C,
    pub(in crate::binary) evaluator: &'a mut SplitEvaluator<'j>,
    pub(in crate::binary) batch: &'a mut Vec<FeatureBins>,
}

impl<C: Counter> Histogram<'_, '_, C> {
    pub(in crate::binary) fn search(&mut self, draw: &mut FeatureDraw<'_>) {
        draw.try_all(
            #[inline(always)]
            |feature, to_come| {
                self.counter.may_vary(feature) && self.try_if_varying(feature, to_come)
            },
        );
        self.evaluate_batch();
    }

    fn try_if_varying(&mut self, feature: usize, to_come: &[u32]) -> bool {
        self.counter.expect(feature, to_come);
        let range = self.counter.load(feature, self.evaluator.cuts);
        if range.varies() {
            self.try_feature(feature, range);
        }
        range.varies()
    }

    fn try_feature(&mut self, feature: usize, range: KeyRange) {
        let KeyRange { lowest, highest, .. } = range;
        let most_bins = MAX_CELLS >> self.evaluator.cuts.n_channels().ilog2().min(12);
        let binning = match self.options.thresholds {
            _ if self.options.categories == CategorySplits::EachNode
                && self.columns[feature].is_categorical() =>
            {
                return self.try_subsets(feature, range);
            }
            Thresholds::Random => {
                let (column, ends) = (&self.columns[feature], [lowest, highest]);
                Drawn::new(feature, column, ends, self.rng).binning(column, ends)
            }
            Thresholds::Binned if self.n_rows > TINY => Binning::fitted(range, self.n_rows),
            // A bin for each key in the range is quicker than sorting, unless most would be empty.
            _ if ((highest - lowest) as usize) < (256 + 8 * self.n_rows).min(most_bins) => {
                Binning::Even { lowest, shift: 0 }
            }
            _ => {
                for ends in self.distinct_keys().chunks(most_bins) {
                    self.queue(feature, range, Binning::Listed(ends.to_vec()));
                }
                return;
            }
        };
        self.queue(feature, range, binning);
    }

    /// The sorted keys of the loaded feature that are not missing.
    fn distinct_keys(&self) -> Vec<u32> {
        let mut keys = self.counter.keys();
        keys.retain(|&key| key > 0);
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    fn try_subsets(&mut self, feature: usize, range: KeyRange) {
        self.evaluate_batch();
        let codes = self.distinct_keys();
        self.queue(feature, range, Binning::Listed(codes.clone()));
        self.count_batch();
        self.batch.clear();
        let random = (self.options.thresholds == Thresholds::Random)
            .then(|| self.rng.child(!(feature as u64)));
        evaluate_subsets(
            self.evaluator,
            feature,
            range.has_missing.then_some(0).into_iter().chain(codes).collect(),
            random,
        );
    }

    #[inline]
    fn queue(&mut self, feature: usize, range: KeyRange, binning: Binning) {
        let n_cells =
            self.batch.last().map_or(0, FeatureBins::end) * self.evaluator.cuts.n_channels();
        if self.counter.is_full() || n_cells > BATCH_CELLS {
            self.evaluate_batch();
        }
        let start = self.batch.last().map_or(0, FeatureBins::end);
        let n_bins = binning.n_bins(range.highest);
        let binned =
            FeatureBins { feature, binning, n_bins, has_missing: range.has_missing, start };
        self.counter.queue(&binned);
        self.batch.push(binned);
    }

    fn count_batch(&mut self) {
        let cuts = &mut *self.evaluator.cuts;
        cuts.resize(self.batch.last().map_or(0, FeatureBins::end));
        cuts.cells_mut().fill(0);
        self.counter.count(cuts);
    }

    fn evaluate_batch(&mut self) {
        if self.batch.is_empty() {
            return;
        }
        self.count_batch();
        let (cuts, weight_is_implied) =
            (&mut *self.evaluator.cuts, self.evaluator.stats.weight_is_implied);
        close_runs(self.batch, weight_is_implied, cuts);
        let bins_of = |cut| {
            &self.batch[self.batch.iter().skip(1).filter(|binned| binned.start <= cut).count()]
        };
        let better = dispatch!(cuts.level, simd => {
            accumulate(simd, weight_is_implied, self.evaluator.cuts);
            self.evaluator.first_better(simd, |cut| bins_of(cut).feature)
        });
        if let Some(cut) = better {
            let (test, missing) = bins_of(cut).test(cut);
            self.evaluator.accept(cut, bins_of(cut).feature, test, missing);
        }
        self.batch.clear();
    }
}

/// Writes the second run of each feature with missing values, and takes the node's total off the
/// last cell of every run. Each run then adds up to zero, so one running sum serves them all.
#[inline]
fn close_runs(batch: &[FeatureBins], weight_is_implied: bool, cuts: &mut Cuts) {
    for channel in usize::from(weight_is_implied)..cuts.n_channels() {
        let total = cuts.totals[channel];
        let cells = cuts.channel_mut(channel);
        for binned in batch {
            let second = binned.start + binned.run_len();
            if binned.has_missing {
                cells.copy_within(binned.first_bin()..second, second);
                cells[binned.end() - 1] = cells[binned.start] - total;
            }
            cells[second - 1] -= total;
        }
    }
}

/// Turns bins into what lies on the left of the cut after each.
#[inline(always)]
fn accumulate<S: Simd>(simd: S, weight_is_implied: bool, cuts: &mut Cuts) {
    let (lanes, n_cuts, n_sums) = (S::i32s::LEN, cuts.n_cuts(), cuts.n_sums());
    let (weights, counted) =
        cuts.cells_mut().split_at_mut(if weight_is_implied { n_cuts } else { 0 });
    let mut carry = S::i32s::splat(simd, 0);
    for cells in counted.chunks_exact_mut(lanes) {
        let mut sums = S::i32s::from_slice(simd, cells);
        sums += sums.shift_elements_right::<1>(0);
        sums += sums.shift_elements_right::<2>(0);
        if lanes > 4 {
            sums += sums.shift_elements_right::<4>(0);
        }
        if lanes > 8 {
            sums += sums.shift_elements_right::<8>(0);
        }
        (sums + carry).store_slice(cells);
        carry += sums.as_slice()[lanes - 1];
    }
    for (weights, at) in weights.chunks_exact_mut(lanes).zip((0..).step_by(lanes)) {
        let mut sum = S::i32s::splat(simd, 0);
        for class in 0..n_sums {
            sum += S::i32s::from_slice(simd, &counted[class * n_cuts + at..][..lanes]);
        }
        sum.store_slice(weights);
    }
}
