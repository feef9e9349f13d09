//! What each row of a node adds to a cut, as whole numbers.
//!
//! Counting knows nothing of targets. It adds up *channels*: the weight, then the weight of each
//! class or the sum of each output, then the number of rows if a limit needs it.

use std::ops::Range;

use boscage_data::{Labels, Target};
use boscage_sample::Bag;
use fearless_simd::{dispatch, prelude::*};

use super::rows::NodeRows;
use crate::Cuts;
use crate::criterion::{LANES, WEIGHT};

/// The rows that add to one channel of the cuts.
#[derive(Clone, Debug)]
pub(super) struct Channel {
    /// Its number among the channels of [`Cuts`].
    pub(super) index: usize,
    /// Positions in the node. Rows lie class by class, so a class's channel reads only its own.
    pub(super) positions: Range<usize>,
    /// Where the amount of position 0 would be in [`Tally::amounts`].
    offset: usize,
}

/// The channels of one node.
#[derive(Debug, Default)]
pub(super) struct Tally {
    pub(super) channels: Vec<Channel>,
    /// Whether the weight has no [`Channel`], being the sum of the classes.
    pub(super) weight_is_implied: bool,
    /// What 1 stands for in the weight's channel.
    pub(super) weight_unit: f64,
    /// What 1 stands for in a sum's channel.
    pub(super) sum_unit: f64,
    /// The value from which the first output's sum is measured.
    pub(super) origin: f64,
    amounts: Vec<i32>,
    /// The weights in fixed point, when the counts will not do.
    scaled: Vec<u32>,
    offsets: Vec<f64>,
    means: Vec<f64>,
}

/// Sums are scaled to stay below 2^29, which leaves room in an `i32` for rounding.
const SUM_BITS: i32 = 29;

/// What [`Tally::prepare`] needs to know besides the node.
#[derive(Clone, Copy)]
pub(super) struct Recipe<'a> {
    pub(super) target: &'a Target,
    pub(super) bag: &'a Bag,
    /// Whether the counts are the weights, and are small enough to add up as they are.
    pub(super) counts_are_weights: bool,
    pub(super) centres: bool,
    pub(super) counts_rows: bool,
}

impl Tally {
    /// The most that a node's counts may add up to, if they are to be used as they are.
    pub(super) const MAX_WEIGHT: u64 = 1 << SUM_BITS;

    /// What each of a channel's positions adds.
    #[inline]
    pub(super) fn amounts(&self, channel: &Channel) -> &[i32] {
        &self.amounts
            [channel.offset + channel.positions.start..channel.offset + channel.positions.end]
    }

    /// The channels that a position adds to, and what it adds.
    #[inline]
    pub(super) fn of_position(
        &self,
        position: usize,
        n_sums: usize,
        mut add: impl FnMut(usize, i32),
    ) {
        let (classes, rest) =
            self.channels.split_at(if self.weight_is_implied { n_sums } else { 0 });
        let own_class =
            classes.get(classes.partition_point(|class| class.positions.end <= position));
        for channel in own_class.into_iter().chain(rest) {
            add(channel.index, self.amounts[channel.offset + position]);
        }
    }

    /// Sets up the channels of a node, and the totals of `cuts`. Returns whether the target varies.
    #[inline]
    pub(super) fn prepare(
        &mut self,
        node: &NodeRows<'_>,
        recipe: Recipe<'_>,
        cuts: &mut Cuts,
    ) -> bool {
        self.start(recipe.bag, cuts);
        let mut scaled = std::mem::take(&mut self.scaled);
        let weights = if recipe.counts_are_weights {
            node.counts
        } else {
            self.scale_weights(node, recipe.bag, &mut scaled)
        };
        let varies = match recipe.target {
            Target::Classes(outputs) if outputs.len() == 1 => {
                self.reserve(node.len + LANES);
                dispatch!(cuts.level, simd => self.add_class_runs(simd, node, weights, cuts));
                cuts.totals.len() > 2
            }
            Target::Classes(outputs) => self.add_class_outputs(node, weights, outputs, cuts),
            Target::Values(outputs) => {
                dispatch!(cuts.level, _ => self.add_values(node, weights, outputs, recipe, cuts))
            }
        };
        self.scaled = scaled;
        cuts.n_sums = cuts.totals.len() - 1;
        if recipe.counts_rows {
            self.add_channel(std::iter::repeat_n(1, node.len), cuts);
        }
        varies
    }

    /// As [`prepare`](Self::prepare), for a node that is a set: it has totals but no positions.
    pub(super) fn prepare_totals(
        &mut self,
        class_counts: impl Iterator<Item = u32>,
        n_rows: usize,
        recipe: Recipe<'_>,
        cuts: &mut Cuts,
    ) -> bool {
        self.start(recipe.bag, cuts);
        (self.weight_is_implied, self.sum_unit) = (true, self.weight_unit);
        cuts.totals.push(0);
        cuts.totals.extend(class_counts.filter(|&count| count > 0).map(|count| count as i32));
        cuts.totals[WEIGHT] = cuts.totals.iter().sum();
        cuts.n_sums = cuts.totals.len() - 1;
        cuts.totals.extend(recipe.counts_rows.then_some(n_rows as i32));
        cuts.n_sums > 1
    }

    #[inline]
    fn start(&mut self, bag: &Bag, cuts: &mut Cuts) {
        self.channels.clear();
        cuts.totals.clear();
        (self.weight_is_implied, self.weight_unit, self.origin) = (false, bag.unit(), 0.0);
    }

    #[inline]
    fn reserve(&mut self, len: usize) {
        if self.amounts.len() < len {
            self.amounts.resize(len, 0);
        }
    }

    /// Rounds real weights to whole numbers of at least 1. Doing so at each node keeps the ratios
    /// among light rows once the heavy ones have been split off.
    fn scale_weights<'a>(
        &mut self,
        node: &NodeRows<'_>,
        bag: &Bag,
        scaled: &'a mut Vec<u32>,
    ) -> &'a [u32] {
        let weights = node.rows().iter().map(|&row| bag.weight(row as usize));
        let total: f64 = weights.clone().sum();
        // A power of two times the bag's unit, so that simple ratios stay exact.
        let mantissa = libm::frexp(bag.unit()).0;
        self.weight_unit = mantissa * power_of_two(exponent(total / mantissa) + 1 - SUM_BITS);
        scaled.clear();
        scaled.extend(weights.map(|weight| round(weight / self.weight_unit).max(1) as u32));
        scaled.extend([0; LANES]);
        scaled
    }

    /// Adds a channel over all the node's rows.
    #[inline(always)]
    fn add_channel(&mut self, amounts: impl ExactSizeIterator<Item = i32>, cuts: &mut Cuts) {
        let positions = 0..amounts.len();
        let offset = self.channels.last().map_or(0, |last| last.offset + last.positions.end);
        self.reserve(offset + positions.end);
        let mut total = 0;
        for (slot, amount) in self.amounts[offset..].iter_mut().zip(amounts) {
            *slot = amount;
            total += amount;
        }
        self.channels.push(Channel { index: cuts.totals.len(), positions, offset });
        cuts.totals.push(total);
    }

    /// One channel for each run of rows of one class.
    #[inline(always)]
    fn add_class_runs<S: Simd>(
        &mut self,
        simd: S,
        node: &NodeRows<'_>,
        weights: &[u32],
        cuts: &mut Cuts,
    ) {
        let lanes = S::u32s::LEN;
        let lane = S::u32s::from_fn(simd, |lane| lane as u32);
        let zero = S::i32s::splat(simd, 0);
        (self.weight_is_implied, self.sum_unit) = (true, self.weight_unit);
        cuts.totals.push(0);
        let mut end = 0;
        while end < node.len {
            let (start, class, mut sums) = (end, node.classes[end], zero);
            loop {
                let classes = S::u32s::from_slice(simd, &node.classes[end..end + lanes]);
                let amounts: S::i32s =
                    S::u32s::from_slice(simd, &weights[end..end + lanes]).bitcast();
                let in_run = classes.simd_eq(class) & lane.simd_lt((node.len - end) as u32);
                amounts.store_slice(&mut self.amounts[end..end + lanes]);
                sums += in_run.select(amounts, zero);
                let n_in_run = in_run.to_bitmask().count_ones() as usize;
                if n_in_run < lanes {
                    end += n_in_run;
                    break;
                }
                end += lanes;
            }
            let total = sums.reduce_sum();
            self.channels.push(Channel {
                index: cuts.totals.len(),
                positions: start..end,
                offset: 0,
            });
            cuts.totals.push(total);
            cuts.totals[WEIGHT] += total;
        }
    }

    /// One channel for each class present in each output that varies.
    fn add_class_outputs(
        &mut self,
        node: &NodeRows<'_>,
        weights: &[u32],
        outputs: &[Labels],
        cuts: &mut Cuts,
    ) -> bool {
        let weights = weights[..node.len].iter().map(|&weight| weight as i32);
        self.sum_unit = self.weight_unit;
        self.add_channel(weights.clone(), cuts);
        for Labels { classes, .. } in outputs {
            let classes = node.rows().iter().map(|&row| classes[row as usize]);
            let mut present: Vec<u32> = classes.clone().collect();
            present.sort_unstable();
            present.dedup();
            for &class in present.iter().filter(|_| present.len() > 1) {
                let amounts = classes.clone().zip(weights.clone());
                self.add_channel(
                    amounts.map(|(own, weight)| if own == class { weight } else { 0 }),
                    cuts,
                );
            }
        }
        cuts.totals.len() > 1
    }

    /// One channel for each output, measured from the node's mean and scaled to its spread, so that
    /// neither `1e9 + [0, 1]` nor `[0, 1e-9]` is lost to rounding.
    #[inline(always)]
    fn add_values(
        &mut self,
        node: &NodeRows<'_>,
        weights: &[u32],
        outputs: &[Vec<f64>],
        recipe: Recipe<'_>,
        cuts: &mut Cuts,
    ) -> bool {
        let (rows, weights) = (node.rows(), &weights[..node.len]);
        self.add_channel(weights.iter().map(|&weight| weight as i32), cuts);
        let weight = f64::from(cuts.totals[WEIGHT]);
        let (mut offsets, mut means) =
            (std::mem::take(&mut self.offsets), std::mem::take(&mut self.means));
        offsets.resize(offsets.len().max(rows.len() * outputs.len()), 0.0);
        means.clear();
        let (mut varies, mut variance) = (false, 0.0);
        for (values, offsets) in outputs.iter().zip(offsets.chunks_mut(rows.len())) {
            let first = values[rows[0] as usize];
            let origin = if recipe.centres { first } else { 0.0 };
            let (mut sum, mut squares) = (0.0, 0.0);
            for ((&row, &weight), offset) in rows.iter().zip(weights).zip(offsets) {
                let value = values[row as usize];
                varies |= value != first;
                *offset = value - origin;
                sum += f64::from(weight) * *offset;
                squares += f64::from(weight) * *offset * *offset;
            }
            let mean = if recipe.centres { sum / weight } else { 0.0 };
            // The margin covers the rounding in this difference.
            variance += squares / weight * (1.0 + 1e-6) - mean * mean;
            if means.is_empty() {
                self.origin = origin;
            }
            means.push(mean);
        }
        // The sum of the amounts' sizes is at most the weight times the standard deviation.
        let spread = exponent(weight * weight * variance).max(-900) / 2 + 1;
        let scale = power_of_two(SUM_BITS - spread);
        self.sum_unit = self.weight_unit * power_of_two(spread - SUM_BITS);
        for (output, (offsets, &mean)) in offsets.chunks(rows.len()).zip(&means).enumerate() {
            // A centre on the grid keeps whole-number targets exact, and so their ties.
            let centre = mean * scale + ROUNDER - ROUNDER;
            let scaled = offsets.iter().map(|offset| offset * scale - centre).zip(weights);
            if recipe.counts_are_weights {
                self.add_channel(scaled.map(|(value, &count)| round(value) * count as i32), cuts);
            } else {
                self.add_channel(
                    scaled.map(|(value, &weight)| round(value * f64::from(weight))),
                    cuts,
                );
            }
            if output == 0 {
                self.origin += centre * power_of_two(spread - SUM_BITS);
            }
        }
        (self.offsets, self.means) = (offsets, means);
        varies
    }
}

/// Adding this rounds a number to a whole one, and leaves it in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// Unlike `round` and `as`, this vectorises at every SIMD level.
#[inline(always)]
fn round(value: f64) -> i32 {
    (value + ROUNDER).to_bits() as i32
}

/// The base-2 logarithm of a number's size, rounded down.
#[inline(always)]
fn exponent(value: f64) -> i32 {
    (value.abs().to_bits() >> 52) as i32 - 1023
}

#[inline(always)]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent.clamp(-1022, 1023) + 1023) as u64) << 52)
}
