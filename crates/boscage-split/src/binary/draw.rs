//! Drawing the features that a node tries.

use boscage_sample::Rng;
use fearless_simd::{Level, dispatch, prelude::*};

use super::strategy::Strategy;

/// With at most this many features, a node remembers which are constant. With more, a path seldom
/// draws one twice.
pub(super) const FEW: usize = 128;

/// The features that a node may draw, if there are [few](FEW): those not yet found to be constant
/// in it or above it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidates([u64; 2]);

/// The features that are being drawn from.
#[derive(Debug, Default)]
pub(super) struct FeaturePool {
    features: Vec<u32>,
    is_few: bool,
    /// See [`Strategy::before_words`].
    before_words: [usize; 2],
    /// Where each draw came from, so that the next node finds the features in order again.
    swapped_with: Vec<u32>,
}

impl FeaturePool {
    /// Starts a tree on the usable ones of `n_features`, and returns its root's candidates.
    pub(super) fn start(&mut self, strategy: &Strategy, n_features: usize) -> Candidates {
        let (usable, mut candidates) = (&strategy.usable, Candidates([0; 2]));
        self.before_words = strategy.before_words;
        self.is_few = n_features <= FEW && self.before_words == [0; 2];
        self.swapped_with.clear();
        self.features.clear();
        if self.is_few {
            self.features.resize(2 * FEW, 0);
            usable
                .iter()
                .for_each(|&feature| candidates.0[feature as usize / 64] |= 1 << (feature % 64));
        } else {
            self.features.extend(usable);
        }
        candidates
    }

    /// Moves to place `at` one of the features from there up to `end`.
    #[inline(always)]
    fn draw(&mut self, at: usize, end: usize, rng: &mut Rng) {
        let [n_first, n_others] = self.before_words;
        let (start, end) = if at < n_first { (at, n_others) } else { (at.max(n_others), end) };
        let other = start + rng.below(end - start);
        self.features[..end].swap(at, other);
        if !self.is_few {
            self.swapped_with.push(other as u32);
        }
    }

    /// Puts a node's features at the front in rising order, and returns their number.
    #[inline]
    fn refill(&mut self, level: Level, candidates: Candidates) -> usize {
        if self.is_few {
            return dispatch!(level, simd => list_bits(simd, candidates.0, &mut self.features));
        }
        while let Some(other) = self.swapped_with.pop() {
            self.features.swap(self.swapped_with.len(), other as usize);
        }
        self.features.len()
    }
}

#[inline(always)]
fn list_bits<S: Simd>(simd: S, words: [u64; 2], list: &mut [u32]) -> usize {
    let lanes = S::u32s::LEN;
    let mut len = 0;
    for (mut word, first) in words.into_iter().zip([0, 64]) {
        let mut numbers = S::u32s::from_fn(simd, |lane| first + lane as u32);
        while word != 0 {
            let mask = SimdMask::from_bitmask(simd, word);
            numbers.compress(mask).store_slice(&mut list[len..len + lanes]);
            len += (word % (1 << lanes)).count_ones() as usize;
            (word, numbers) = (word >> lanes, numbers + lanes as u32);
        }
    }
    len
}

/// Draws features without replacement until enough of them vary in the node.
///
/// A constant feature cannot split, so among [few](FEW) features another is drawn in its place. On
/// wide, sparse data that would be slow and less accurate, so there it counts, provided that one varies.
pub(super) struct FeatureDraw<'a> {
    pool: &'a mut FeaturePool,
    candidates: &'a mut Candidates,
    rng: Rng,
    n_features: usize,
    n_drawn: usize,
    n_varying: usize,
    n_wanted: usize,
}

impl<'a> FeatureDraw<'a> {
    #[inline]
    pub(super) fn new(
        level: Level,
        pool: &'a mut FeaturePool,
        n_wanted: usize,
        candidates: &'a mut Candidates,
        rng: Rng,
    ) -> Self {
        let n_features = pool.refill(level, *candidates);
        Self { pool, candidates, rng, n_features, n_drawn: 0, n_varying: 0, n_wanted }
    }

    /// Among up to 64 features, writes the next that vary to `found` until it is full or enough
    /// have, and returns their number. They are those that [`try_some`](Self::try_some) would find.
    #[inline(always)]
    pub(super) fn find_varying(
        &mut self,
        found: &mut [u32],
        varies: impl Fn(usize) -> bool,
    ) -> usize {
        let (features, most) = (
            &mut self.pool.features[..self.n_features],
            found.len().min(self.n_wanted - self.n_varying),
        );
        let (mut rng, mut at, mut n_found, mut constant) = (self.rng.clone(), self.n_drawn, 0, 0);
        while (n_found < most) & (at < features.len()) {
            features.swap(at, at + rng.below(features.len() - at));
            let (feature, varies) = (features[at], varies(features[at] as usize));
            (found[n_found], constant) = (feature, constant | u64::from(!varies) << (feature % 64));
            (at, n_found) = (at + 1, n_found + usize::from(varies));
        }
        self.candidates.0[0] &= !constant;
        (self.rng, self.n_drawn, self.n_varying) = (rng, at, self.n_varying + n_found);
        n_found
    }

    /// Has `try_feature` try up to `most` more features, and say of each whether it varies; it is
    /// also told which come next. Returns
    /// `false` if there are no more to try. The features are the same whatever `most` is.
    #[inline(always)]
    pub(super) fn try_some(
        &mut self,
        most: usize,
        mut try_feature: impl FnMut(usize, &[u32]) -> bool,
    ) -> bool {
        let patience =
            if self.pool.is_few { FEW } else { self.n_wanted.saturating_sub(self.n_drawn) };
        let n_more =
            (self.n_wanted - self.n_varying).min(patience.max(usize::from(self.n_varying == 0)));
        let (start, end) = (self.n_drawn, self.n_features.min(self.n_drawn + n_more.min(most)));
        let mut rng = self.rng.clone();
        (start..end).for_each(|at| self.pool.draw(at, self.n_features, &mut rng));
        let mut n_varying = 0;
        let mut to_come = &self.pool.features[start..end];
        while let Some(&feature) = to_come.split_off_first() {
            let varies = try_feature(feature as usize, to_come);
            n_varying += usize::from(varies);
            self.candidates.0[feature as usize / 64 % 2] &= !(u64::from(!varies) << (feature % 64));
        }
        (self.rng, self.n_drawn, self.n_varying) = (rng, end, self.n_varying + n_varying);
        end > start
    }

    /// Has `try_feature` try all that [`try_some`](Self::try_some) would.
    #[inline(always)]
    pub(super) fn try_all(&mut self, mut try_feature: impl FnMut(usize, &[u32]) -> bool) {
        while self.try_some(usize::MAX, &mut try_feature) {
            if !self.pool.is_few && self.n_varying == 0 {
                // A small node of sparse data may draw hundreds before one varies.
                let mut rng = self.rng.clone();
                (self.n_drawn..self.n_features).any(|at| {
                    self.pool.draw(at, self.n_features, &mut rng);
                    try_feature(self.pool.features[at] as usize, &[])
                });
                return;
            }
        }
    }
}
