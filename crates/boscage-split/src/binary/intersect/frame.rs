//! The positions that sets are made of.
//!
//! A *frame* numbers rows densely: class by class, each class padded to a word, so that counting a
//! class is counting a segment of bits. A tree starts in the frame of the [`LevelIndex`], whose sets
//! it uses as they are. A node that has thinned out gets a frame of its own.

use std::cell::OnceCell;
use std::rc::Rc;

use boscage_index::{IndexSet, Packing};
use boscage_sample::Bag;
use fearless_simd::{dispatch, prelude::*, u32x16};

use super::levels::{LevelIndex, Levels};
use crate::binary::rows::ByClass;

/// Which row is at each position.
#[derive(Clone, Default)]
pub(super) struct Layout {
    /// The class of each segment, and where the segment ends.
    pub(super) classes: Vec<u32>,
    pub(super) ends: Vec<u32>,
    pub(super) rows: Vec<u32>,
}

impl Layout {
    /// The row at a position that has none. It is past the end of any column.
    const PADDING: u32 = u32::MAX;

    /// The layout of all rows.
    pub(super) fn of(order: &ByClass) -> Self {
        let (mut layout, mut rest) = (Self::default(), &order.rows[..]);
        for run in order.classes.chunk_by(u32::eq) {
            layout.rows.extend(rest.split_off(..run.len()).unwrap_or_default());
            layout.rows.resize(layout.rows.len().next_multiple_of(64), Self::PADDING);
            layout.classes.push(run[0]);
            layout.ends.push(layout.rows.len() as u32);
        }
        layout
    }
}

pub(super) struct Frame<S> {
    pub(super) layout: Layout,
    /// `planes[k]` has the positions whose count in the bag has bit `k` set.
    pub(super) planes: Vec<S>,
    /// `None` for the root's frame.
    packed: Option<Packed<S>>,
}

/// How a frame gets its sets from a larger one.
struct Packed<S> {
    parent: Rc<Frame<S>>,
    packing: Packing,
    /// The sets of each feature, packed when they are first asked for.
    sets: Vec<OnceCell<Box<[S]>>>,
}

impl<S: IndexSet> Frame<S> {
    /// The frame of a tree, and the set of the rows in its bag.
    pub(super) fn root(bag: &Bag, index: &LevelIndex<S>) -> (Rc<Self>, S) {
        let (layout, by_row) = (index.layout.clone(), bag.counts());
        let count = |&row: &u32| by_row.get(row as usize).copied().unwrap_or(0);
        let counts: Vec<u32> = layout.rows.iter().map(count).collect();
        let n_bits = u32::BITS - counts.iter().fold(0, |bits, count| bits | count).leading_zeros();
        let planes = (0..n_bits).map(|bit| with_any_of(1 << bit, &counts)).collect();
        (Rc::new(Self { layout, planes, packed: None }), with_any_of(u32::MAX, &counts))
    }

    /// A frame of just `positions`, and what they become in it.
    pub(super) fn packed(self: &Rc<Self>, positions: &S, n_features: usize) -> (Rc<Self>, S) {
        let (mut packing, mut layout, mut start) = (Packing::new(), Layout::default(), 0);
        for (&class, &end) in self.layout.classes.iter().zip(&self.layout.ends) {
            let len_before = packing.len();
            packing.append(positions, std::mem::replace(&mut start, end)..end);
            if packing.len() > len_before {
                packing.align();
                layout.classes.push(class);
                layout.ends.push(packing.len() as u32);
            }
        }
        packing.gather(&self.layout.rows, Layout::PADDING, &mut layout.rows);
        let planes = self.planes.iter().map(|plane| plane.pack(&packing)).collect();
        let positions = positions.pack(&packing);
        let sets = (0..n_features).map(|_| OnceCell::new()).collect();
        let packed = Some(Packed { parent: Rc::clone(self), packing, sets });
        (Rc::new(Self { layout, planes, packed }), positions)
    }

    /// The sets of a feature's `levels`. Each frame is a fraction of its parent, so this goes few deep.
    #[inline]
    pub(super) fn sets<'a>(&'a self, feature: usize, levels: &'a Levels<S>) -> &'a [S] {
        let Some(Packed { parent, packing, sets }) = &self.packed else { return &levels.sets };
        sets[feature].get_or_init(|| {
            parent.sets(feature, levels).iter().map(|set| set.pack(packing)).collect()
        })
    }
}

/// The positions whose count has any of `bits`. The counts fill whole words.
fn with_any_of<S: IndexSet>(bits: u32, counts: &[u32]) -> S {
    let mut words = vec![0; counts.len() / 64];
    dispatch!(boscage_cpu::simd::level(), simd => {
        for (word, counts) in words.iter_mut().zip(counts.as_chunks::<64>().0) {
            for (at, counts) in counts.as_chunks::<16>().0.iter().enumerate() {
                *word |= (u32x16::load_array_ref(simd, counts) & bits).simd_ne(0).to_bitmask() << (16 * at);
            }
        }
    });
    S::from_words(&words)
}
