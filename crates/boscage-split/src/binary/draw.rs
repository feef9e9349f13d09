//! Drawing the features that a node tries.

use boscage_sample::Rng;

/// Those of the first 128 features that are known to have one value in a node, and so in all below
/// it. With more features than that, a path seldom draws one twice.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Constants([u64; 2]);

impl Constants {
    #[inline]
    fn contains(&self, feature: usize) -> bool {
        self.0.get(feature / 64).is_some_and(|word| word >> (feature % 64) & 1 == 1)
    }

    #[inline]
    fn insert_if(&mut self, feature: usize, is_constant: bool) {
        if let Some(word) = self.0.get_mut(feature / 64) {
            *word |= u64::from(is_constant) << (feature % 64);
        }
    }
}

/// Draws features without replacement until enough of them vary in the node.
///
/// A constant feature cannot split, so it is replaced; but on sparse data nearly all are constant,
/// so the drawing also ends after [`PATIENCE`](Self::PATIENCE) times the number wanted, provided
/// that one varied. Knowing a feature to be constant saves reading it, and changes no draw.
pub(super) struct Draw<'a> {
    /// Every feature, in rising order but for this node's draws, which are undone on drop.
    pool: &'a mut [u32],
    rng: Rng,
    n_drawn: usize,
    n_varying: usize,
    n_wanted: usize,
    patience: usize,
    left_out: &'a [usize],
    constants: &'a mut Constants,
}

impl<'a> Draw<'a> {
    const PATIENCE: usize = 2;

    #[inline]
    pub(super) fn new(
        pool: &'a mut [u32],
        n_wanted: usize,
        left_out: &'a [usize],
        constants: &'a mut Constants,
        rng: Rng,
    ) -> Self {
        let patience = Self::PATIENCE * n_wanted;
        Self { pool, rng, n_drawn: 0, n_varying: 0, n_wanted, patience, left_out, constants }
    }

    /// The next feature to try. [`report`](Self::report) on it before asking for another.
    #[inline]
    pub(super) fn next(&mut self) -> Option<usize> {
        loop {
            let is_enough = (self.n_varying >= self.n_wanted)
                | (self.n_drawn >= self.patience) & (self.n_varying > 0);
            if is_enough | (self.n_drawn >= self.pool.len()) {
                return None;
            }
            let chosen = self.n_drawn + self.rng.below(self.pool.len() - self.n_drawn);
            let feature = self.pool[chosen] as usize;
            self.pool.swap(self.n_drawn, chosen);
            self.n_drawn += 1;
            if !self.constants.contains(feature) && self.left_out.binary_search(&feature).is_err() {
                return Some(feature);
            }
        }
    }

    #[inline]
    pub(super) fn report(&mut self, feature: usize, varies: bool) {
        self.n_varying += usize::from(varies);
        self.constants.insert_if(feature, !varies);
    }
}

impl Drop for Draw<'_> {
    /// Every place that a swap touched is either at the front or the home of a feature drawn.
    #[inline]
    fn drop(&mut self) {
        for front in 0..self.n_drawn {
            let feature = self.pool[front] as usize;
            let home = if feature >= self.n_drawn { feature } else { front };
            self.pool[home] = home as u32;
            self.pool[front] = front as u32;
        }
    }
}
