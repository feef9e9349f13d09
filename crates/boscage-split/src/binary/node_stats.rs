//! What each row of a node adds to a cut, as whole numbers.
//!
//! Counting knows nothing of targets. It adds up *channels*: the weight, then the weight of each
//! class or the sum of each output, then the number of rows if a limit needs it.

use std::ops::Range;

use boscage_data::Labels;
use boscage_sample::Bag;
use fearless_simd::{dispatch, f64x8, i32x16, prelude::*, u32x16};

use super::fixed_point::{Offsets, ROUNDER, exponent, power_of_two, round_lanes};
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
    /// The row at position `p` has its amount at `offset + p` in [`NodeStats::amounts`].
    offset: usize,
}

/// The channels of one node.
#[derive(Debug, Default)]
pub(super) struct NodeStats {
    pub(super) channels: Vec<Channel>,
    /// Whether the weight has no [`Channel`], being the sum of the classes.
    pub(super) weight_is_implied: bool,
    /// The value from which the last output's sum is measured.
    pub(super) origin: f64,
    amounts: Vec<i32>,
    /// The weights in fixed point, when the counts will not do.
    scaled: Vec<u32>,
    offsets: Offsets,
}

/// Sums are scaled to stay below 2^29, which leaves room in an `i32` for rounding.
const SUM_BITS: i32 = 29;

/// What a node's splits are scored on.
#[derive(Clone, Copy)]
pub(super) enum Scored<'a> {
    Classes(&'a [Labels]),
    /// Some outputs, and where each of the node's rows is in them.
    Values(&'a [Vec<f64>], &'a [u32]),
}

/// What [`NodeStats::prepare`] needs to know besides the node.
#[derive(Clone, Copy)]
pub(super) struct StatsSpec<'a> {
    pub(super) bag: &'a Bag,
    /// Whether the counts are the weights, and are small enough to add up as they are.
    pub(super) counts_are_weights: bool,
    pub(super) centres: bool,
    pub(super) shares_one_scale: bool,
    pub(super) counts_rows: bool,
}

impl NodeStats {
    /// The most that a node's counts may add up to, if they are to be used as they are.
    pub(super) const MAX_WEIGHT: u64 = 1 << SUM_BITS;

    /// What each of a channel's positions adds.
    #[inline]
    pub(super) fn amounts(&self, channel: &Channel) -> &[i32] {
        &self.amounts
            [channel.offset + channel.positions.start..channel.offset + channel.positions.end]
    }

    /// As [`amounts`](Self::amounts), and then anything up to the end of a vector.
    #[inline]
    pub(super) fn padded_amounts(&self, channel: &Channel) -> &[i32] {
        &self.amounts[channel.offset + channel.positions.start..]
    }

    /// What each of the first sixteen positions adds to a channel.
    #[inline(always)]
    pub(super) fn first_vector<S: Simd>(&self, simd: S, channel: &Channel) -> i32x16<S> {
        let lane = i32x16::from_fn(simd, |lane| lane as i32);
        let is_own = lane.simd_ge(channel.positions.start as i32)
            & lane.simd_lt(channel.positions.end as i32);
        is_own.select(
            i32x16::from_slice(simd, &self.amounts[channel.offset..][..LANES]),
            i32x16::splat(simd, 0),
        )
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
        scored: Scored<'_>,
        spec: StatsSpec<'_>,
        cuts: &mut Cuts,
    ) -> bool {
        self.start(spec.bag, cuts);
        let mut scaled = std::mem::take(&mut self.scaled);
        let weights = if spec.counts_are_weights {
            Weights { words: node.tags, shift: node.class_bits }
        } else {
            Weights { words: Self::scale_weights(node, spec.bag, &mut scaled, cuts), shift: 0 }
        };
        let varies = match scored {
            Scored::Classes([_]) => {
                dispatch!(cuts.level, simd => self.add_class_runs(simd, node, weights, cuts))
            }
            Scored::Classes(outputs) => {
                dispatch!(cuts.level, simd => self.add_class_outputs(simd, node, weights, outputs, cuts))
            }
            Scored::Values(outputs, places) => {
                dispatch!(cuts.level, simd => self.add_outputs(simd, places, weights, outputs, spec, cuts))
            }
        };
        self.scaled = scaled;
        cuts.n_sums = cuts.totals.len() - 1;
        if spec.counts_rows {
            dispatch!(cuts.level, simd => self.add_channel(simd, node.len, cuts, |_| i32x16::splat(simd, 1)));
        }
        varies
    }

    /// As [`prepare`](Self::prepare), for a node that is a set: it has totals but no positions.
    pub(super) fn prepare_totals(
        &mut self,
        class_counts: impl Iterator<Item = u32>,
        n_rows: usize,
        spec: StatsSpec<'_>,
        cuts: &mut Cuts,
    ) -> bool {
        self.start(spec.bag, cuts);
        (self.weight_is_implied, cuts.sum_unit) = (true, cuts.weight_unit);
        cuts.totals.push(0);
        cuts.totals.extend(class_counts.filter(|&count| count > 0).map(|count| count as i32));
        cuts.totals[WEIGHT] = cuts.totals.iter().sum();
        cuts.n_sums = cuts.totals.len() - 1;
        cuts.totals.extend(spec.counts_rows.then_some(n_rows as i32));
        cuts.n_sums > 1
    }

    #[inline]
    fn start(&mut self, bag: &Bag, cuts: &mut Cuts) {
        self.channels.clear();
        cuts.totals.clear();
        cuts.sum_units.clear();
        (self.weight_is_implied, cuts.weight_unit, self.origin) = (false, bag.unit(), 0.0);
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
        node: &NodeRows<'_>,
        bag: &Bag,
        scaled: &'a mut Vec<u32>,
        cuts: &mut Cuts,
    ) -> &'a [u32] {
        let weights = node.rows().iter().map(|&row| bag.weight(row as usize));
        let total: f64 = weights.clone().sum();
        // A power of two times the bag's unit, so that simple ratios stay exact.
        let mantissa = libm::frexp(bag.unit()).0;
        cuts.weight_unit = mantissa * power_of_two(exponent(total / mantissa) + 1 - SUM_BITS);
        scaled.clear();
        scaled.extend(weights.map(|weight| ((weight / cuts.weight_unit + 0.5) as u32).max(1)));
        scaled.extend([0; LANES]);
        scaled
    }

    /// Adds a channel over all the node's rows. `amounts(at)` gives those of a vector of positions
    /// from `at`; what it gives past the last row is dropped.
    #[inline(always)]
    fn add_channel<S: Simd>(
        &mut self,
        simd: S,
        n_rows: usize,
        cuts: &mut Cuts,
        amounts: impl Fn(usize) -> i32x16<S>,
    ) {
        let offset = self.channels.last().map_or(0, |last| last.offset + last.positions.end);
        let end = offset + n_rows.next_multiple_of(LANES);
        self.reserve(end);
        let (lane, mut totals) =
            (i32x16::from_fn(simd, |lane| lane as i32), i32x16::splat(simd, 0));
        for (vector, slots) in self.amounts[offset..end].chunks_exact_mut(LANES).enumerate() {
            let amounts = amounts(vector * LANES);
            amounts.store_slice(slots);
            totals =
                lane.simd_lt((n_rows - vector * LANES) as i32).select(totals + amounts, totals);
        }
        self.channels.push(Channel { index: cuts.totals.len(), positions: 0..n_rows, offset });
        cuts.totals.push(totals.reduce_sum());
    }

    /// One channel for each run of rows of one class.
    #[inline(always)]
    fn add_class_runs<S: Simd>(
        &mut self,
        simd: S,
        node: &NodeRows<'_>,
        weights: Weights<'_>,
        cuts: &mut Cuts,
    ) -> bool {
        let lane = i32x16::from_fn(simd, |lane| lane as i32);
        self.reserve(node.len + LANES);
        (self.weight_is_implied, cuts.sum_unit) = (true, cuts.weight_unit);
        cuts.totals.push(0);
        let (mut end, mut weight) = (0, 0);
        while end < node.len {
            let (start, class) = (end, node.tags[end] & node.class_mask());
            let mut sums = i32x16::splat(simd, 0);
            loop {
                let classes =
                    u32x16::from_slice(simd, &node.tags[end..end + LANES]) & node.class_mask();
                let in_run = classes.simd_eq(class) & lane.simd_lt((node.len - end) as i32);
                let amounts = weights.at(simd, end);
                amounts.store_slice(&mut self.amounts[end..end + LANES]);
                sums = in_run.select(sums + amounts, sums);
                let n_in_run = in_run.to_bitmask().count_ones() as usize;
                if n_in_run < LANES {
                    end += n_in_run;
                    break;
                }
                end += LANES;
            }
            let total = sums.reduce_sum();
            self.channels.push(Channel {
                index: cuts.totals.len(),
                positions: start..end,
                offset: 0,
            });
            cuts.totals.push(total);
            weight += total;
        }
        cuts.totals[WEIGHT] = weight;
        self.channels.len() > 1
    }

    /// One channel for each class present in each output that varies.
    #[inline(always)]
    fn add_class_outputs<S: Simd>(
        &mut self,
        simd: S,
        node: &NodeRows<'_>,
        weights: Weights<'_>,
        outputs: &[Labels],
        cuts: &mut Cuts,
    ) -> bool {
        cuts.sum_unit = cuts.weight_unit;
        self.add_channel(
            simd,
            node.len,
            cuts,
            #[inline(always)]
            |at| weights.at(simd, at),
        );
        for Labels { classes, .. } in outputs {
            let mut classes: Vec<u32> =
                node.rows().iter().map(|&row| classes[row as usize]).collect();
            let mut present = classes.clone();
            present.sort_unstable();
            present.dedup();
            classes.extend([0; LANES]);
            for &class in present.iter().filter(|_| present.len() > 1) {
                self.add_channel(
                    simd,
                    node.len,
                    cuts,
                    #[inline(always)]
                    |at| {
                        let has_class =
                            u32x16::from_slice(simd, &classes[at..at + LANES]).simd_eq(class);
                        has_class.select(weights.at(simd, at), i32x16::splat(simd, 0))
                    },
                );
            }
        }
        self.channels.len() > 1
    }

    /// The weight's channel, and one for each output.
    #[inline(always)]
    fn add_outputs<S: Simd>(
        &mut self,
        simd: S,
        places: &[u32],
        weights: Weights<'_>,
        outputs: &[Vec<f64>],
        spec: StatsSpec<'_>,
        cuts: &mut Cuts,
    ) -> bool {
        self.add_channel(
            simd,
            places.len(),
            cuts,
            #[inline(always)]
            |at| weights.at(simd, at),
        );
        let (mut varies, mut rest) = (false, outputs);
        let n_together = if spec.shares_one_scale { outputs.len() } else { 1 };
        while let Some(together) = rest.split_off(..n_together) {
            varies |= self.add_values(simd, places, weights, together, spec, cuts);
            if n_together < outputs.len() {
                cuts.sum_units.push(cuts.sum_unit);
            }
        }
        varies
    }

    /// One channel for each output, all in one unit. They are scaled to the node's spread, and centred
    /// if the criterion allows, so that neither `1e9 + [0, 1]` nor `[0, 1e-9]` is lost to rounding.
    #[inline(always)]
    fn add_values<S: Simd>(
        &mut self,
        simd: S,
        places: &[u32],
        weights: Weights<'_>,
        outputs: &[Vec<f64>],
        spec: StatsSpec<'_>,
        cuts: &mut Cuts,
    ) -> bool {
        let mut offsets = std::mem::take(&mut self.offsets);
        let spread = offsets.measure(outputs, places, weights.words, spec.centres);
        let (scale, unit) =
            (power_of_two(SUM_BITS - spread.exponent), power_of_two(spread.exponent - SUM_BITS));
        for output in 0..outputs.len() {
            let (offsets, mean) = offsets.of(output, places.len());
            // A centre on the grid keeps whole-number targets exact, and so their ties.
            let centre = mean * scale + ROUNDER - ROUNDER;
            self.add_channel(
                simd,
                places.len(),
                cuts,
                #[inline(always)]
                |at| {
                    let (offsets, weights) = (&offsets[at..at + LANES], weights.at(simd, at));
                    let low = f64x8::from_slice(simd, &offsets[..LANES / 2]) * scale - centre;
                    let high = f64x8::from_slice(simd, &offsets[LANES / 2..]) * scale - centre;
                    if spec.counts_are_weights {
                        // Rounding first makes a count act exactly as that many copies.
                        return round_lanes(low, high) * weights;
                    }
                    let weights = weights.to_array().map(f64::from);
                    round_lanes(
                        low * f64x8::from_slice(simd, &weights[..LANES / 2]),
                        high * f64x8::from_slice(simd, &weights[LANES / 2..]),
                    )
                },
            );
            self.origin = spread.origin + centre * unit;
        }
        (self.offsets, cuts.sum_unit) = (offsets, cuts.weight_unit * unit);
        spread.varies
    }
}

/// The whole-number weight of each row of a node, then a vector of padding.
#[derive(Clone, Copy)]
struct Weights<'a> {
    words: &'a [u32],
    /// What makes a word a weight. Only one output of classes has bits to shift out.
    shift: u32,
}

impl Weights<'_> {
    #[inline(always)]
    fn at<S: Simd>(self, simd: S, at: usize) -> i32x16<S> {
        (u32x16::from_slice(simd, &self.words[at..at + LANES]) >> self.shift).bitcast()
    }
}
