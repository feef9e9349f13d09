//! Counting by intersection: a node is a set, each level is a set, and no row moves.

mod frame;

use std::rc::Rc;

use boscage_data::CodedColumn;
use boscage_index::IndexSet;
use boscage_sample::Bag;

use self::frame::Frame;
pub(super) use self::frame::LevelIndex;
use super::choice::{Choice, Division};
use super::orders::{MISSING_LAST, Orders};
use super::rows::ByClass;
use super::search::{Counter, Entries, KeyRange, Probe};
use crate::Cuts;

/// A node's rows, as a set of the positions of a frame.
pub(super) struct SetNode<S> {
    frame: Rc<Frame<S>>,
    draws: S,
}

/// Where the sets of levels come from.
pub(super) struct Source<'a, S> {
    pub(super) index: &'a LevelIndex<S>,
    pub(super) columns: &'a [CodedColumn],
    pub(super) order: &'a ByClass,
    pub(super) orders: &'a Orders,
}

/// Working space.
#[derive(Debug, Default)]
pub(super) struct IntersectSpace {
    /// The node's draws in each segment of its frame.
    pub(super) class_counts: Vec<u32>,
    counts: Vec<u32>,
    entries: Entries,
}

impl<S: IndexSet> SetNode<S> {
    /// A node gets a frame of its own when that would be this many times smaller.
    const SHRINK: usize = 6;
    /// Counting a frame of up to this many words is nearly all overhead, which packing does not save.
    const SMALL_FRAME: usize = 32;

    pub(super) fn root(bag: &Bag, order: &ByClass, n_features: usize) -> Self {
        let (frame, draws) = Frame::root(bag, order, n_features);
        Self { frame, draws }
    }

    /// The node's distinct rows with their classes, class by class.
    pub(super) fn visit_rows<T>(
        &self,
        visit: impl FnOnce(&mut dyn Iterator<Item = (u32, u32)>) -> T,
    ) -> T {
        let (frame, mut segment) = (&*self.frame, 0);
        let firsts = self.draws.intersection(&frame.firsts);
        visit(&mut firsts.iter().map(|position| {
            while position >= frame.ends[segment] {
                segment += 1;
            }
            (frame.rows[position as usize], frame.classes[segment])
        }))
    }

    /// Counts each class into `space`, in a new frame if the node has thinned out and is not pure.
    pub(super) fn count_classes(&mut self, space: &mut IntersectSpace) {
        let counts = &mut space.class_counts;
        counts.resize(self.frame.ends.len(), 0);
        self.draws.count_by_segment(&self.draws, &self.frame.ends, counts);
        let packed_words: usize = counts.iter().map(|count| count.div_ceil(64) as usize).sum();
        let is_thin =
            self.frame.rows.len() / 64 > Self::SMALL_FRAME.max(Self::SHRINK * packed_words);
        if is_thin && counts.iter().filter(|&&count| count > 0).count() > 1 {
            (self.frame, self.draws) = self.frame.packed(&self.draws);
            counts.retain(|&count| count > 0);
        }
    }

    /// The children of a split.
    pub(super) fn split(self, choice: &Choice, source: &Source<'_, S>) -> ([Self; 2], Division) {
        let Self { frame, draws } = self;
        let levels =
            source.index.levels(choice.feature, &source.columns[choice.feature], source.order);
        let mut division = Division { n_left: 0, highest_left: 0, lowest_right: MISSING_LAST };
        // Says whether a code goes left, and notes its key if the node has it.
        let mut place = |code: u32, is_present: bool| {
            let key = match choice.test.side_key(source.orders.keys(choice.feature).of(code)) {
                0 if choice.missing_right => MISSING_LAST,
                key => key,
            };
            let goes_left = key <= choice.test.last_left();
            match (is_present, goes_left) {
                (true, true) => division.highest_left = division.highest_left.max(key),
                (true, false) => division.lowest_right = division.lowest_right.min(key),
                (false, _) => {}
            }
            goes_left
        };
        let other_goes_left = place(levels.other_code, false);
        let (mut apart, mut n_other) = (None::<S>, draws.len());
        for (&code, set) in levels.codes.iter().zip(frame.sets(choice.feature, levels)) {
            let n_draws = draws.intersection_len(set);
            n_other -= n_draws;
            if place(code, n_draws > 0) != other_goes_left && n_draws > 0 {
                let part = draws.intersection(set);
                apart = Some(apart.map(|apart| apart.union(&part)).unwrap_or(part));
            }
        }
        place(levels.other_code, n_other > 0);
        let apart = apart.expect("a split has rows on both sides");
        let with_other = draws.difference(&apart);
        let sides = if other_goes_left { [with_other, apart] } else { [apart, with_other] };
        division.n_left = sides[0].intersection_len(&frame.firsts);
        (sides.map(|draws| Self { frame: Rc::clone(&frame), draws }), division)
    }
}

/// The counter of one node, whose classes have been [counted](SetNode::count_classes).
pub(super) struct Intersect<'a, S> {
    node: &'a SetNode<S>,
    /// One position of each row, if distinct rows are to be counted.
    firsts: Option<S>,
    source: Source<'a, S>,
    space: &'a mut IntersectSpace,
}

impl<'a, S: IndexSet> Intersect<'a, S> {
    pub(super) fn new(
        node: &'a SetNode<S>,
        counts_rows: bool,
        source: Source<'a, S>,
        space: &'a mut IntersectSpace,
    ) -> Self {
        let firsts = counts_rows.then(|| node.draws.intersection(&node.frame.firsts));
        Self { node, firsts, source, space }
    }
}

impl<S: IndexSet> Counter for Intersect<'_, S> {
    fn load(&mut self, feature: usize, cuts: &Cuts) -> KeyRange {
        let IntersectSpace { class_counts, counts, entries } = self.space;
        let levels =
            self.source.index.levels(feature, &self.source.columns[feature], self.source.order);
        let (sets, keys) =
            (self.node.frame.sets(feature, levels), self.source.orders.keys(feature));
        counts.resize(sets.len() * class_counts.len(), 0);
        self.node.draws.count_each_by_segment(sets, &self.node.frame.ends, counts);
        entries.start(cuts);
        for (level, (&code, set)) in levels.codes.iter().zip(sets).enumerate() {
            let (key, mut channel) = (keys.of(code), 0);
            for (&count, &total) in counts[level * class_counts.len()..].iter().zip(&*class_counts)
            {
                // A class that the node lacks has no channel, and its count of 0 is dropped.
                channel += usize::from(total > 0);
                entries.push(key, channel, count as i32);
            }
            if let Some(firsts) = &self.firsts {
                entries.push(key, channel + 1, firsts.intersection_len(set) as i32);
            }
        }
        entries.finish(keys.of(levels.other_code), true)
    }

    fn keys(&self) -> Vec<u32> {
        self.space.entries.keys().collect()
    }

    fn queue(&mut self, probe: &Probe) {
        self.space.entries.queue(probe);
    }

    fn count(&mut self, cuts: &mut Cuts) {
        self.space.entries.count(cuts);
    }
}
