//! The lists of a forest in a file.

use std::sync::Arc;

use boscage_split::Rule;
use serde::{Deserialize, Serialize};

use super::keep::MOST_ENTRIES;
use super::{Lists, Weights};
use crate::{DecisionTree, RegressionLeaves, Tree};

/// The grids of some trees, each once and with only the values that a leaf has.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Grids {
    values: Vec<Arc<[f64]>>,
    /// For each grid, the whole one that it was cut from, and the new place of each old one.
    #[serde(skip)]
    sources: Vec<(Arc<[f64]>, Vec<u16>)>,
}

impl Grids {
    /// The grids that are needed to [pack](PackedTargets::of) these trees.
    pub fn of<R: Rule>(trees: &[DecisionTree<R, RegressionLeaves>]) -> Self {
        let mut grids = Self::default();
        for lists in trees.iter().flat_map(|tree| &tree.leaves.lists) {
            let number = grids.number(&lists.grid).unwrap_or_else(|| {
                grids.sources.push((lists.grid.clone(), vec![0; lists.grid.len()]));
                grids.sources.len() - 1
            });
            let is_used = &mut grids.sources[number].1;
            lists.places.iter().for_each(|&place| is_used[usize::from(place)] = 1);
        }
        for (whole, places) in &mut grids.sources {
            let mut values = Vec::new();
            for (&value, place) in whole.iter().zip(places).filter(|(_, is_used)| **is_used == 1) {
                *place = values.len() as u16;
                values.push(value);
            }
            grids.values.push(values.into());
        }
        grids
    }

    fn number(&self, grid: &Arc<[f64]>) -> Option<usize> {
        self.sources.iter().position(|(known, _)| Arc::ptr_eq(known, grid) || known == grid)
    }
}

/// The lists of some trees, with like bytes together, so that they compress well.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PackedTargets {
    /// For each tree, a head for each output; none if it has no targets.
    heads: Vec<Vec<Head>>,
    /// For each mixed leaf, the number of pure ones since the last.
    gaps: Vec<u32>,
    #[serde(with = "serde_bytes")]
    lengths: Vec<u8>,
    /// For each entry, the two bytes of the step from the place before, which wraps around.
    #[serde(with = "serde_bytes")]
    low_bytes: Vec<u8>,
    #[serde(with = "serde_bytes")]
    high_bytes: Vec<u8>,
    #[serde(with = "serde_bytes")]
    counts: Vec<u8>,
    floats: Vec<f32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Head {
    grid: usize,
    n_mixed: usize,
    has_counts: bool,
}

impl PackedTargets {
    /// The lists of some of the trees that `grids` were made of.
    pub fn of<R: Rule>(trees: &[DecisionTree<R, RegressionLeaves>], grids: &Grids) -> Self {
        let mut packed = Self::default();
        for tree in trees {
            let heads = tree.leaves.lists.iter().map(|lists| packed.push(lists, grids)).collect();
            packed.heads.push(heads);
        }
        packed
    }

    fn push(&mut self, lists: &Lists, grids: &Grids) -> Head {
        let grid = grids.number(&lists.grid).expect("the grids are those of these trees");
        let mut next_leaf = 0;
        for leaf in 0..32 * lists.mixed.len() {
            let Some((start, end)) = lists.span(leaf) else { continue };
            self.gaps.push((leaf - std::mem::replace(&mut next_leaf, leaf + 1)) as u32);
            self.lengths.push((end - start) as u8);
        }
        let new_places = &grids.sources[grid].1;
        let steps = lists.places.iter().scan(0, |before, &place| {
            let place = new_places[usize::from(place)];
            Some(place.wrapping_sub(std::mem::replace(before, place)))
        });
        self.low_bytes.extend(steps.clone().map(|step| step as u8));
        self.high_bytes.extend(steps.map(|step| (step >> 8) as u8));
        match &lists.weights {
            Weights::Counts(counts) => self.counts.extend(counts),
            Weights::Floats(floats) => self.floats.extend(floats),
        }
        let has_counts = matches!(lists.weights, Weights::Counts(_));
        Head { grid, n_mixed: lists.ends.len(), has_counts }
    }

    /// Gives trees their lists again. `None` if these cannot be theirs.
    pub fn restore<R: Rule>(
        &self,
        trees: &mut [DecisionTree<R, RegressionLeaves>],
        grids: &Grids,
    ) -> Option<()> {
        let mut unread = Unread {
            gaps: &self.gaps,
            lengths: &self.lengths,
            low_bytes: &self.low_bytes,
            high_bytes: &self.high_bytes,
            counts: &self.counts,
            floats: &self.floats,
        };
        for (tree, heads) in trees.iter_mut().zip(&self.heads) {
            (heads.is_empty() || heads.len() == tree.width()).then_some(())?;
            // The tree has yet to be checked, and a false count must not make a large list.
            let n_leaves = tree.leaves.n_leaves();
            let lists = heads.iter().map(|&head| unread.next(head, grids, n_leaves));
            tree.leaves.lists = lists.collect::<Option<_>>()?;
        }
        (trees.len() == self.heads.len() && unread == Unread::default()).then_some(())
    }
}

/// What is left of [`PackedTargets`].
#[derive(Default, PartialEq)]
struct Unread<'a> {
    gaps: &'a [u32],
    lengths: &'a [u8],
    low_bytes: &'a [u8],
    high_bytes: &'a [u8],
    counts: &'a [u8],
    floats: &'a [f32],
}

impl Unread<'_> {
    fn next(&mut self, head: Head, grids: &Grids, n_leaves: usize) -> Option<Lists> {
        let mut lists = Lists { grid: grids.values.get(head.grid)?.clone(), ..Lists::default() };
        let (mut next_leaf, mut n_entries) = (0usize, 0);
        let lengths = self.lengths.split_off(..head.n_mixed)?;
        for (&gap, &length) in self.gaps.split_off(..head.n_mixed)?.iter().zip(lengths) {
            let leaf = next_leaf.saturating_add(gap as usize);
            (leaf < n_leaves && (1..=MOST_ENTRIES).contains(&length.into())).then_some(())?;
            (next_leaf, n_entries) = (leaf + 1, n_entries + usize::from(length));
            lists.mark(leaf, n_entries);
        }
        let bytes = self.low_bytes.split_off(..n_entries)?.iter();
        let mut place = 0u16;
        let step = |(&low, &high)| {
            place = place.wrapping_add(u16::from_le_bytes([low, high]));
            place
        };
        lists.places = bytes.zip(self.high_bytes.split_off(..n_entries)?).map(step).collect();
        lists.weights = if head.has_counts {
            let counts = self.counts.split_off(..n_entries)?;
            (!counts.contains(&0)).then(|| Weights::Counts(counts.into()))?
        } else {
            let floats = self.floats.split_off(..n_entries)?;
            let are_weights = floats.iter().all(|&weight| weight > 0.0 && weight.is_finite());
            are_weights.then(|| Weights::Floats(floats.into()))?
        };
        let highest = lists.places.iter().copied().max();
        let is_on_grid = highest.is_none_or(|place| usize::from(place) < lists.grid.len());
        (is_on_grid && u32::try_from(n_entries).is_ok()).then_some(lists)
    }
}
