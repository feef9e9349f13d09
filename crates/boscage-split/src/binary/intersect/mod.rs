//! Counting by intersection: a node is a set, each level is a set, and no row moves.

mod counter;
mod frame;
mod levels;

use std::rc::Rc;

use boscage_data::Dataset;
use boscage_index::IndexSet;
use boscage_sample::Bag;

pub(super) use self::counter::Intersect;
use self::counter::Sums;
use self::frame::{Frame, Layout};
pub(super) use self::levels::LevelIndex;
use super::choice::{Choice, Partition};
use super::orders::{MISSING_LAST, Orders};

/// A node's rows, as a set of the positions of a frame.
pub(super) struct SetNode<S> {
    frame: Rc<Frame<S>>,
    positions: S,
}

/// Where the sets of levels come from.
pub(super) struct Source<'a, S> {
    pub(super) index: &'a LevelIndex<S>,
    pub(super) data: &'a Dataset,
    pub(super) orders: &'a Orders,
}

/// Working space.
#[derive(Debug, Default)]
pub(super) struct IntersectSpace {
    /// The weight of each class that the node has.
    pub(super) class_counts: Vec<u32>,
    /// Where each of those classes ends in the node's frame.
    ends: Vec<u32>,
    positions: Vec<u32>,
    sums: Sums,
}

impl<S: IndexSet> SetNode<S> {
    pub(super) fn root(bag: &Bag, index: &LevelIndex<S>) -> Self {
        let (frame, positions) = Frame::root(bag, index);
        Self { frame, positions }
    }

    /// The node's rows with their classes, class by class.
    #[inline]
    pub(super) fn rows(&self, space: &mut IntersectSpace) -> impl Iterator<Item = (u32, u32)> {
        let (Layout { classes, ends, rows }, mut segment) = (&self.frame.layout, 0);
        self.positions.list_into(&mut space.positions);
        space.positions.iter().map(move |&position| {
            while position >= ends[segment] {
                segment += 1;
            }
            (rows[position as usize], classes[segment])
        })
    }

    /// Weighs each class into `space`, in a new frame if the node has thinned out.
    pub(super) fn count_classes(&mut self, index: &LevelIndex<S>, space: &mut IntersectSpace) {
        let IntersectSpace { class_counts: counts, ends, .. } = space;
        let Frame { layout, planes, .. } = &*self.frame;
        counts.resize(layout.ends.len(), 0);
        S::weigh_by_segment(planes, [&self.positions].into_iter(), &layout.ends, counts);
        ends.clear();
        ends.extend(layout.ends.iter().zip(&*counts).filter(|pair| *pair.1 > 0).map(|pair| pair.0));
        counts.retain(|&count| count > 0);
        if counts.len() > 1 && self.pays_to_pack(index, counts.len()) {
            (self.frame, self.positions) = self.frame.packed(&self.positions, index.n_features());
            ends.clone_from(&self.frame.layout.ends);
        }
    }

    fn pays_to_pack(&self, index: &LevelIndex<S>, n_classes: usize) -> bool {
        /// A new frame must be this many times smaller, as packing costs several passes of counting.
        const SHRINK: usize = 6;
        /// Counting a frame of up to this many words is nearly all overhead.
        const SMALL_FRAME: usize = 32;
        let n_words = self.frame.layout.rows.len() / 64;
        n_words > SMALL_FRAME && {
            let n_rows = self.positions.len();
            n_rows >= index.packing_rows && n_words > SHRINK * (n_rows / 64 + n_classes.div_ceil(2))
        }
    }

    /// The children of a split.
    pub(super) fn split(
        mut self: Box<Self>,
        choice: &Choice,
        source: &Source<'_, S>,
    ) -> ([Box<Self>; 2], Partition) {
        let Self { frame, positions } = &*self;
        let levels = source.index.levels(choice.feature, source.data);
        let mut partition = Partition { n_left: 0, highest_left: 0, lowest_right: MISSING_LAST };
        // Says whether a code goes left, and notes the rows that the node has with it.
        let mut place = |code: u32, n_rows: usize| {
            let key = match choice.test.side_key(source.orders.keys(choice.feature).of(code)) {
                0 if choice.missing_right => MISSING_LAST,
                key => key,
            };
            let goes_left = key <= choice.test.last_left();
            match (n_rows > 0, goes_left) {
                (true, true) => partition.highest_left = partition.highest_left.max(key),
                (true, false) => partition.lowest_right = partition.lowest_right.min(key),
                (false, _) => {}
            }
            partition.n_left += if goes_left { n_rows } else { 0 };
            goes_left
        };
        let other_goes_left = place(levels.other_code, 0);
        let (mut apart, mut n_other) = (None::<S>, positions.len());
        for (&code, set) in levels.codes.iter().zip(frame.sets(choice.feature, levels)) {
            let n_rows = positions.intersection_len(set);
            n_other -= n_rows;
            if place(code, n_rows) != other_goes_left && n_rows > 0 {
                let part = positions.intersection(set);
                apart = Some(apart.map(|apart| apart.union(&part)).unwrap_or(part));
            }
        }
        place(levels.other_code, n_other);
        let apart = apart.expect("a split has rows on both sides");
        let apart = Box::new(Self { frame: Rc::clone(frame), positions: apart });
        self.positions = self.positions.difference(&apart.positions);
        (if other_goes_left { [self, apart] } else { [apart, self] }, partition)
    }
}
