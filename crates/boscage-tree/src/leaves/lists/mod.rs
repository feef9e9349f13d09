//! The targets that reached each leaf of a regression tree, which quantiles are read from.
//!
//! A fully grown leaf nearly always has one target, which is its prediction, and it costs a quarter
//! of a byte. Only a mixed leaf has a list: of places on a grid of values that the trees share.

mod grid;
mod keep;
mod packed;

use std::sync::Arc;

use boscage_split::Rule;
pub use keep::KeepTargets;
pub use packed::{Grids, PackedTargets};

use crate::{DecisionTree, RegressionLeaves};

/// The lists of one tree, for one output.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Lists {
    /// Rising values.
    grid: Arc<[f64]>,
    /// For each 32 leaves, a bit for each that is mixed, and how many before them are.
    mixed: Vec<(u32, u32)>,
    /// Where the entries of each mixed leaf end.
    ends: Vec<u32>,
    /// Each entry's place on the grid, rising within a leaf.
    places: Vec<u16>,
    weights: Weights,
}

/// The weight of each entry. Only the ratios within a leaf matter.
#[derive(Clone, Debug, PartialEq)]
enum Weights {
    Counts(Vec<u8>),
    Floats(Vec<f32>),
}

impl Default for Weights {
    fn default() -> Self {
        Self::Counts(Vec::new())
    }
}

/// What a leaf holds of one output. It is small, and [`RegressionLeaves::for_each_target`] spells it out.
#[derive(Clone, Copy, Debug)]
pub enum LeafTargets {
    /// Every row had this target.
    One(f64),
    /// The start and the end of the leaf's entries.
    Several(u32, u32),
}

impl Default for LeafTargets {
    fn default() -> Self {
        Self::One(0.0)
    }
}

impl Lists {
    /// Gives a list to `leaf`, which comes after all that have one.
    fn push(&mut self, leaf: usize, entries: &[(u16, f64)]) {
        self.places.extend(entries.iter().map(|&(place, _)| place));
        self.mark(leaf, self.places.len());
        let weights = entries.iter().map(|&(_, weight)| weight);
        let are_counts = weights.clone().all(|weight| f64::from(weight as u8) == weight);
        if let (Weights::Counts(counts), false) = (&self.weights, are_counts) {
            self.weights = Weights::Floats(counts.iter().map(|&count| count.into()).collect());
        }
        match &mut self.weights {
            Weights::Counts(counts) => counts.extend(weights.map(|weight| weight as u8)),
            Weights::Floats(floats) if are_counts => floats.extend(weights.map(|w| w as f32)),
            Weights::Floats(floats) => {
                let total: f64 = weights.clone().sum();
                floats.extend(weights.map(|w| ((w / total) as f32).max(f32::MIN_POSITIVE)));
            }
        }
    }

    /// Notes that `leaf` is the next mixed one, and where its entries end.
    fn mark(&mut self, leaf: usize, end: usize) {
        self.mixed.resize(leaf / 32 + 1, (0, self.ends.len() as u32));
        self.mixed[leaf / 32].0 |= 1 << (leaf % 32);
        self.ends.push(end as u32);
    }

    /// The start and the end of a leaf's entries, if it is mixed.
    #[inline]
    fn span(&self, leaf: usize) -> Option<(u32, u32)> {
        let bit = 1 << (leaf % 32);
        let &(bits, n_before) = self.mixed.get(leaf / 32).filter(|(bits, _)| bits & bit != 0)?;
        let at = (n_before + (bits & (bit - 1)).count_ones()) as usize;
        Some((at.checked_sub(1).map_or(0, |before| self.ends[before]), self.ends[at]))
    }

    /// Without the grid, which the trees share, and as if every weight were a count.
    pub(super) fn heap_bytes(&self) -> usize {
        size_of_val(&self.mixed[..])
            + size_of_val(&self.ends[..])
            + self.places.len() * (size_of::<u16>() + size_of::<u8>())
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.mixed.shrink_to_fit();
        self.ends.shrink_to_fit();
        self.places.shrink_to_fit();
        match &mut self.weights {
            Weights::Counts(counts) => counts.shrink_to_fit(),
            Weights::Floats(floats) => floats.shrink_to_fit(),
        }
    }
}

impl RegressionLeaves {
    /// Whether the targets of the leaves are known, as they are if [`KeepTargets`] fitted them.
    pub fn has_targets(&self) -> bool {
        !self.lists.is_empty()
    }

    /// What a leaf holds of an output.
    ///
    /// # Panics
    /// Unless it [has targets](Self::has_targets).
    #[inline]
    pub fn held(&self, leaf: usize, output: usize) -> LeafTargets {
        match self.lists[output].span(leaf) {
            Some((start, end)) => LeafTargets::Several(start, end),
            None => LeafTargets::One(self.get(leaf)[output]),
        }
    }

    /// The lowest and the highest of the targets that a leaf [holds](Self::held), and their number.
    #[inline]
    pub fn extent(&self, held: LeafTargets, output: usize) -> (f64, f64, usize) {
        let Lists { grid, places, .. } = &self.lists[output];
        let value = |entry: u32| grid[usize::from(places[entry as usize])];
        match held {
            LeafTargets::One(value) => (value, value, 1),
            LeafTargets::Several(start, end) => {
                (value(start), value(end - 1), (end - start) as usize)
            }
        }
    }

    /// Visits each target that a leaf [holds](Self::held), rising, with its share of the leaf's weight.
    #[inline(always)]
    pub fn for_each_target(
        &self,
        held: LeafTargets,
        output: usize,
        mut visit: impl FnMut(f64, f64),
    ) {
        #[inline(always)]
        fn spell<W: Copy + Into<f64>>(
            values: impl Iterator<Item = f64>,
            weights: &[W],
            mut visit: impl FnMut(f64, f64),
            total: f64,
        ) {
            let unit = 1.0 / total;
            values.zip(weights).for_each(|(value, &weight)| visit(value, unit * weight.into()));
        }
        let span = match held {
            LeafTargets::One(value) => return visit(value, 1.0),
            LeafTargets::Several(start, end) => start as usize..end as usize,
        };
        let Lists { grid, places, weights, .. } = &self.lists[output];
        let values = places[span.clone()].iter().map(|&place| grid[usize::from(place)]);
        match weights {
            Weights::Counts(counts) => {
                let total: u32 = counts[span.clone()].iter().map(|&count| u32::from(count)).sum();
                spell(values, &counts[span], visit, total.into());
            }
            Weights::Floats(floats) => {
                let total = floats[span.clone()].iter().map(|&weight| f64::from(weight)).sum();
                spell(values, &floats[span], visit, total);
            }
        }
    }
}

impl<R: Rule> DecisionTree<R, RegressionLeaves> {
    /// The same tree without its leaves' targets: smaller, and of no use for quantiles.
    #[must_use]
    pub fn without_targets(mut self) -> Self {
        self.leaves.lists = Vec::new();
        self
    }

    /// If no leaf has any impurity, takes each leaf's prediction for its only target. That is wrong
    /// for a tree that was grown under monotone constraints.
    #[must_use]
    pub fn with_targets_if_pure(mut self) -> Self {
        if (0..self.n_leaves()).all(|leaf| self.leaf_cover(leaf).impurity == 0.0) {
            self.leaves.lists = vec![Lists::default(); crate::Tree::width(&self)];
        }
        self
    }
}
