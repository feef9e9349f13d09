//! The [`Counter`] of a node that is a set.
//!
//! One call weighs the levels of many features, so that their sets are fetched side by side. Loading
//! a feature then only reads those sums.

use std::hint::select_unpredictable;

use boscage_index::IndexSet;
use smallvec::SmallVec;

use super::levels::Levels;
use super::{IntersectSpace, SetNode, Source};
use crate::Cuts;
use crate::binary::search::{Counter, FeatureBins, KeyRange};
use crate::criterion::WEIGHT;

/// The most features that are weighed at once.
const AHEAD: usize = 32;

/// The counter's working space.
#[derive(Debug, Default)]
pub(super) struct Sums {
    /// For each level that was weighed, the weight of each class.
    weights: Vec<u32>,
    /// The key of each level of the loaded feature, or [`ABSENT`]; the commonest level is last.
    keys: Vec<u32>,
    /// For each queued feature, the cell of its commonest level, in which all rows start.
    homes: Vec<u32>,
    moves: Vec<Move>,
}

/// In place of the key of a level that the node lacks.
const ABSENT: u32 = u32::MAX;

/// Takes one level's rows out of the commonest level's cell, and into their own.
#[derive(Clone, Copy, Debug)]
struct Move {
    from: u32,
    to: u32,
    /// Where the level's weights start.
    start: usize,
    n_rows: u32,
}

/// The counter of one node, whose classes have been [counted](SetNode::count_classes).
pub(in crate::binary) struct Intersect<'a, S> {
    node: &'a SetNode<S>,
    /// The node's part of its frame's planes.
    planes: SmallVec<[S; 4]>,
    counts_rows: bool,
    source: Source<'a, S>,
    /// Where each of the node's classes ends.
    ends: &'a [u32],
    sums: &'a mut Sums,
    /// The features that were weighed last, with their sets in the node's frame.
    weighed: SmallVec<[(&'a Levels<S>, &'a [S]); AHEAD]>,
    n_loaded: usize,
    /// Where the weights of the next feature to be loaded start.
    next_start: usize,
}

impl<'a, S: IndexSet> Intersect<'a, S> {
    #[inline]
    pub(in crate::binary) fn new(
        node: &'a SetNode<S>,
        counts_rows: bool,
        source: Source<'a, S>,
        IntersectSpace { ends, sums, .. }: &'a mut IntersectSpace,
    ) -> Self {
        let mut planes: SmallVec<[S; 4]> =
            node.frame.planes.iter().map(|plane| plane.intersection(&node.positions)).collect();
        while planes.last().is_some_and(S::is_empty) {
            planes.pop();
        }
        let weighed = SmallVec::new();
        Self { node, planes, counts_rows, source, ends, sums, weighed, n_loaded: 0, next_start: 0 }
    }

    fn weigh(&mut self, features: impl Iterator<Item = usize>) {
        let (index, data, frame) = (self.source.index, self.source.data, &*self.node.frame);
        self.weighed.clear();
        self.weighed.extend(features.map(|feature| {
            let levels = index.levels(feature, data);
            (levels, frame.sets(feature, levels))
        }));

        // Only the weights that are still queued are kept.
        let Sums { weights, moves, .. } = self.sums;
        let first_kept = moves.first().map_or(self.next_start, |first| first.start);
        weights.copy_within(first_kept..self.next_start, 0);
        moves.iter_mut().for_each(|queued| queued.start -= first_kept);
        (self.n_loaded, self.next_start) = (0, self.next_start - first_kept);

        let n_sets: usize = self.weighed.iter().map(|(_, sets)| sets.len()).sum();
        let end = self.next_start + n_sets * self.ends.len();
        weights.resize(weights.len().max(end), 0);
        let sets = self.weighed.iter().flat_map(|(_, sets)| *sets);
        S::weigh_by_segment(&self.planes, sets, self.ends, &mut weights[self.next_start..end]);
    }
}

impl<S: IndexSet> Counter for Intersect<'_, S> {
    #[inline]
    fn expect(&mut self, next: usize, features: &[u32]) {
        if self.n_loaded == self.weighed.len() {
            let later = features.iter().take(AHEAD - 1).map(|&feature| feature as usize);
            self.weigh([next].into_iter().chain(later));
        }
    }

    #[inline]
    fn load(&mut self, feature: usize, cuts: &Cuts) -> KeyRange {
        let (levels, order) = (self.weighed[self.n_loaded].0, self.source.orders.keys(feature));
        let Sums { weights, keys, .. } = self.sums;
        let (mut below_lowest, mut highest, mut has_missing) = (u32::MAX - 1, 0, false);
        keys.clear();
        let mut note = |code: u32, weight: u32| {
            let key = order.of(code);
            let key_or = |absent| select_unpredictable(weight > 0, key, absent);
            below_lowest = below_lowest.min(key_or(0).wrapping_sub(1));
            highest = highest.max(key_or(0));
            has_missing |= key_or(ABSENT) == 0;
            keys.push(key_or(ABSENT));
        };
        let (mut rest, mut start) = (cuts.totals[WEIGHT] as u32, self.next_start);
        for &code in &levels.codes {
            let weight = weights[start..start + self.ends.len()].iter().sum();
            note(code, weight);
            (rest, start) = (rest - weight, start + self.ends.len());
        }
        note(levels.other_code, rest);
        (self.n_loaded, self.next_start) = (self.n_loaded + 1, start);
        KeyRange { lowest: below_lowest + 1, highest, has_missing }
    }

    fn keys(&self) -> Vec<u32> {
        self.sums.keys.iter().copied().filter(|&key| key != ABSENT).collect()
    }

    #[inline]
    fn queue(&mut self, binned: &FeatureBins) {
        let (Sums { keys, homes, moves, .. }, sets) =
            (&mut *self.sums, self.weighed[self.n_loaded - 1].1);
        // Any cell will do for a level with no rows.
        let cell = |key| binned.cell(select_unpredictable(key == ABSENT, 0, key));
        let (from, first) =
            (cell(keys[sets.len()]), self.next_start - sets.len() * self.ends.len());
        homes.push(from);
        for (level, (&key, set)) in keys.iter().zip(sets).enumerate() {
            let n_rows =
                if self.counts_rows { self.node.positions.intersection_len(set) } else { 0 };
            let start = first + level * self.ends.len();
            moves.push(Move { from, to: cell(key), start, n_rows: n_rows as u32 });
        }
    }

    #[inline]
    fn count(&mut self, cuts: &mut Cuts) {
        let Sums { weights, homes, moves, .. } = self.sums;
        // The weight's channel is the sum of the classes'. The number of rows follows them.
        for (class, channel) in (1..cuts.n_channels()).enumerate() {
            let (total, is_class) = (cuts.totals[channel], class < self.ends.len());
            let cells = cuts.channel_mut(channel);
            homes.iter().for_each(|&home| cells[home as usize] = total);
            for &Move { from, to, start, n_rows } in &*moves {
                let amount = if is_class { weights[start + class] } else { n_rows } as i32;
                cells[from as usize] -= amount;
                cells[to as usize] += amount;
            }
        }
        homes.clear();
        moves.clear();
    }
}
