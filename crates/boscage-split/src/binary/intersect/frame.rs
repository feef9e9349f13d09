//! The positions that sets are made of.
//!
//! A *frame* numbers the draws of a node densely: class by class, each class padded to a word, with
//! a position for each time that a row was drawn. Counting a class is then counting a segment of
//! bits, and no weight is needed. A node that has thinned out gets a frame of its own.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::OnceLock;

use boscage_data::CodedColumn;
use boscage_index::{IndexSet, Packing, sets_by_level};
use boscage_sample::Bag;

use crate::binary::rows::ByClass;

/// The set of each level of each feature, over all rows in order of class. A feature's sets are
/// built when it is first drawn.
pub(in crate::binary) struct LevelIndex<S>(Vec<OnceLock<Levels<S>>>);

/// The levels of one feature.
pub(super) struct Levels<S> {
    /// The code of each set.
    pub(super) codes: Vec<u32>,
    /// The commonest code. It has no set, as its count is whatever the others leave.
    pub(super) other_code: u32,
    sets: Vec<S>,
}

impl<S: IndexSet> LevelIndex<S> {
    pub(in crate::binary) fn new(n_features: usize) -> Self {
        Self((0..n_features).map(|_| OnceLock::new()).collect())
    }

    #[inline]
    pub(super) fn levels(
        &self,
        feature: usize,
        column: &CodedColumn,
        order: &ByClass,
    ) -> &Levels<S> {
        self.0[feature].get_or_init(|| {
            let codes = order.rows.iter().map(|&row| column.code(row as usize));
            let sets: Vec<S> = sets_by_level(codes, column.n_levels() as usize + 1);
            let commonest = sets.iter().zip(0..).max_by_key(|(set, _)| set.len());
            let other_code = commonest.map_or(0, |(_, code)| code);
            let kept = (0..).zip(sets).filter(|(code, set)| *code != other_code && !set.is_empty());
            let (codes, sets) = kept.unzip();
            Levels { codes, other_code, sets }
        })
    }
}

pub(super) struct Frame<S> {
    /// `None` for the root's frame, which is packed from the [`LevelIndex`].
    parent: Option<Rc<Self>>,
    packing: Packing,
    /// The class of each segment, and where the segment ends.
    pub(super) classes: Vec<u32>,
    pub(super) ends: Vec<u32>,
    /// The row at each position.
    pub(super) rows: Vec<u32>,
    /// One position of each row, for counting distinct rows.
    pub(super) firsts: S,
    /// The sets of each feature, packed when they are first asked for.
    sets: Vec<OnceCell<Box<[S]>>>,
}

/// Builds a frame, a class at a time.
struct Builder {
    packing: Packing,
    classes: Vec<u32>,
    ends: Vec<u32>,
    /// The positions that are not padding.
    used: Vec<u64>,
}

impl Builder {
    fn new() -> Self {
        Self { packing: Packing::new(), classes: vec![], ends: vec![], used: vec![] }
    }

    /// Ends the segment of `class`, if anything was appended for it.
    fn close(&mut self, class: u32) {
        let start = self.used.len() * 64;
        if self.packing.len() > start {
            mark(&mut self.used, start..self.packing.len());
            self.packing.align();
            self.classes.push(class);
            self.ends.push(self.packing.len() as u32);
        }
    }

    /// The frame, and the set of all its draws.
    fn finish<S: IndexSet>(
        self,
        parent: Option<Rc<Frame<S>>>,
        source_rows: &[u32],
        firsts: S,
        n_features: usize,
    ) -> (Rc<Frame<S>>, S) {
        let Self { packing, classes, ends, used } = self;
        let mut rows = Vec::new();
        packing.gather(source_rows, 0, &mut rows);
        let sets = (0..n_features).map(|_| OnceCell::new()).collect();
        (
            Rc::new(Frame { parent, packing, classes, ends, rows, firsts, sets }),
            S::from_words(&used),
        )
    }
}

/// Sets the bits of `range`, which starts on a word, after padding `words` up to it.
fn mark(words: &mut Vec<u64>, range: Range<usize>) {
    words.resize(range.start / 64, 0);
    words.resize(range.end / 64, u64::MAX);
    words.extend((!range.end.is_multiple_of(64)).then(|| (1 << (range.end % 64)) - 1));
}

impl<S: IndexSet> Frame<S> {
    /// The frame of a bag: for each class, its rows drawn at least once, then at least twice, and so on.
    pub(super) fn root(bag: &Bag, order: &ByClass, n_features: usize) -> (Rc<Self>, S) {
        let (mut builder, mut firsts, mut layer) = (Builder::new(), Vec::new(), Vec::new());
        let counts: Vec<u32> = order.rows.iter().map(|&row| bag.counts()[row as usize]).collect();
        let mut start = 0;
        while let Some(&class) = order.classes.get(start) {
            let end = order.classes.partition_point(|&other| other <= class);
            let segment_start = builder.packing.len();
            for times in 1..=counts[start..end].iter().copied().max().unwrap_or(0) {
                at_least(&counts, start..end, times, &mut layer);
                builder.packing.append(
                    &S::from_words(&layer),
                    start as u32 / 64 * 64..layer.len() as u32 * 64,
                );
                if times == 1 {
                    mark(&mut firsts, segment_start..builder.packing.len());
                }
            }
            builder.close(class);
            start = end;
        }
        builder.finish(None, &order.rows, S::from_words(&firsts), n_features)
    }

    /// A frame of just `draws`.
    pub(super) fn packed(self: &Rc<Self>, draws: &S) -> (Rc<Self>, S) {
        let mut builder = Builder::new();
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        for ((&class, start), &end) in self.classes.iter().zip(starts).zip(&self.ends) {
            builder.packing.append(draws, start..end);
            builder.close(class);
        }
        let firsts = self.firsts.pack(&builder.packing);
        builder.finish(Some(Rc::clone(self)), &self.rows, firsts, self.sets.len())
    }

    /// The sets of a feature's `levels`. Each frame is a fraction of its parent, so this goes few deep.
    #[inline]
    pub(super) fn sets(&self, feature: usize, levels: &Levels<S>) -> &[S] {
        self.sets[feature].get_or_init(|| {
            let source = self
                .parent
                .as_ref()
                .map_or(&levels.sets[..], |parent| parent.sets(feature, levels));
            source.iter().map(|set| set.pack(&self.packing)).collect()
        })
    }
}

/// Writes the bits of those positions within `range` whose count is at least `times`.
fn at_least(counts: &[u32], range: Range<usize>, times: u32, words: &mut Vec<u64>) {
    use fearless_simd::{dispatch, prelude::*, u32x16};
    words.clear();
    words.resize(range.end.div_ceil(64), 0);
    dispatch!(boscage_cpu::simd::level(), simd => {
        let (whole, rest) = counts[..range.end].as_chunks::<16>();
        for (at, counts) in whole.iter().enumerate().skip(range.start / 64 * 4) {
            words[at / 4] |= u32x16::load_array_ref(simd, counts).simd_ge(times).to_bitmask() << (at % 4 * 16);
        }
        for (at, &count) in (whole.len() * 16..).zip(rest) {
            words[at / 64] |= u64::from(count >= times) << (at % 64);
        }
    });
    words[range.start / 64] &= u64::MAX << (range.start % 64);
}
