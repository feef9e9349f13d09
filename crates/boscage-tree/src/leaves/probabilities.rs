//! Leaves for classification.

use boscage_data::{Row, Rows, Schema, SettingError, Target};
use boscage_split::{Bounds, NodeView};
use serde::{Deserialize, Serialize};

use crate::tree::add_each;
use crate::{LeafModel, Leaves};

/// A leaf predicts the share of its weight that each class has.
#[derive(Clone, Copy, Debug, Default)]
pub struct ClassShares;

/// Class-probability leaves. Each keeps only the classes that it has, so a pure leaf is one number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProbabilityLeaves {
    width: u32,
    /// For each leaf its one class, or else the width plus its number among the mixed leaves.
    leaves: Vec<u32>,
    /// Where the entries of each mixed leaf start, and last where they all end.
    starts: Vec<u32>,
    entries: Vec<(u32, f64)>,
}

impl ProbabilityLeaves {
    /// Each class that a leaf has, by its place in a prediction, with its share.
    #[inline]
    pub fn get(&self, leaf: usize) -> impl Iterator<Item = (usize, f64)> {
        let leaf = self.leaves[leaf];
        let mixed = leaf.checked_sub(self.width).map_or(&[][..], |mixed| self.entries_of(mixed));
        let pure = (leaf < self.width).then_some((leaf, 1.0));
        pure.into_iter().chain(mixed.iter().copied()).map(|(class, share)| (class as usize, share))
    }

    #[inline]
    fn entries_of(&self, mixed: u32) -> &[(u32, f64)] {
        let mixed = mixed as usize;
        &self.entries[self.starts[mixed] as usize..self.starts[mixed + 1] as usize]
    }

    /// Writes out each distinct leaf with all its `WIDTH` classes, so that adding takes no branch.
    fn add_in_full<const WIDTH: usize>(
        &self,
        arrived: impl Iterator<Item = (usize, usize)>,
        weight: f64,
        sums: &mut [f64],
    ) {
        let mut full = vec![[0.0; WIDTH]; WIDTH + self.starts.len() - 1];
        (0..WIDTH).for_each(|class| full[class][class] = weight);
        for (full, mixed) in full[WIDTH..].iter_mut().zip(0..) {
            self.entries_of(mixed)
                .iter()
                .for_each(|&(class, share)| full[class as usize] += weight * share);
        }
        add_each(arrived, WIDTH, sums, |_, leaf, sums| {
            let shares = full[self.leaves[leaf] as usize];
            sums.iter_mut().zip(shares).for_each(|(sum, share)| *sum += share);
        });
    }
}

impl LeafModel for ClassShares {
    type Leaves = ProbabilityLeaves;

    fn check(&self, target: &Target) -> Result<(), SettingError> {
        match target {
            Target::Classes(_) => Ok(()),
            Target::Values(_) => Err(SettingError::needs(
                "a leaf of class shares",
                "classes, but the target is numbers",
            )),
        }
    }

    fn empty(&self, target: &Target) -> ProbabilityLeaves {
        ProbabilityLeaves {
            width: target.outputs().width() as u32,
            leaves: vec![],
            starts: vec![0],
            entries: vec![],
        }
    }

    #[inline]
    fn fit(&self, node: &NodeView<'_>, leaves: &mut ProbabilityLeaves) {
        let Target::Classes(outputs) = node.data().target() else { return };
        let is_free = node.bounds() == Bounds::NONE;
        if let Some(class) = node.only_class().filter(|_| is_free) {
            return leaves.leaves.push(class);
        }
        let mut first_class = 0;
        for labels in outputs {
            let shares = node.class_shares(&labels.classes);
            if is_free {
                leaves
                    .entries
                    .extend(shares.iter().map(|&(class, share)| (first_class + class, share)));
            } else {
                let second =
                    shares.iter().find(|(class, _)| *class == 1).map_or(0.0, |(_, share)| *share);
                let second = node.bounds().clamp(second);
                leaves.entries.extend([(0, 1.0 - second), (1, second)]);
            }
            first_class += labels.n_classes as u32;
        }
        leaves.leaves.push(leaves.width + leaves.starts.len() as u32 - 1);
        leaves.starts.push(leaves.entries.len() as u32);
    }
}

impl Leaves for ProbabilityLeaves {
    #[inline]
    fn width(&self) -> usize {
        self.width as usize
    }

    #[inline(always)]
    fn add_prediction(&self, leaf: usize, _row: &impl Row, weight: f64, sums: &mut [f64]) {
        let leaf = self.leaves[leaf];
        match sums.get_mut(leaf as usize) {
            Some(sum) => *sum += weight,
            None => {
                let entries = self.entries_of(leaf - self.width);
                entries.iter().for_each(|&(class, share)| sums[class as usize] += weight * share);
            }
        }
    }

    fn add_predictions(
        &self,
        arrived: impl ExactSizeIterator<Item = (usize, usize)>,
        rows: &impl Rows,
        weight: f64,
        sums: &mut [f64],
    ) {
        let n_mixed = self.starts.len() - 1;
        match self.width {
            2 if (1..arrived.len()).contains(&n_mixed) => {
                self.add_in_full::<2>(arrived, weight, sums)
            }
            3 if (1..arrived.len()).contains(&n_mixed) => {
                self.add_in_full::<3>(arrived, weight, sums)
            }
            4 if (1..arrived.len()).contains(&n_mixed) => {
                self.add_in_full::<4>(arrived, weight, sums)
            }
            _ => add_each(arrived, self.width(), sums, |row, leaf, sums| {
                self.add_prediction(leaf, &rows.row(row), weight, sums);
            }),
        }
    }

    fn is_sound(&self, n_leaves: usize, _schema: &Schema) -> bool {
        self.leaves.len() == n_leaves
            && self.starts.is_sorted()
            && self.starts.last() == Some(&(self.entries.len() as u32))
            && self
                .leaves
                .iter()
                .all(|&leaf| (leaf as usize) < self.width() + self.starts.len() - 1)
            && self.entries.iter().all(|&(class, _)| class < self.width)
    }

    fn heap_bytes(&self) -> usize {
        size_of_val(&self.leaves[..])
            + size_of_val(&self.starts[..])
            + size_of_val(&self.entries[..])
    }

    fn shrink_to_fit(&mut self) {
        self.leaves.shrink_to_fit();
        self.starts.shrink_to_fit();
        self.entries.shrink_to_fit();
    }
}
