//! The sections that hold the targets of a regression forest's leaves.

use boscage_cpu::Runner;
use boscage_ensemble::{Ensemble, Forest};
use boscage_split::{BinaryRule, Monotone};
use boscage_tree::{DecisionTree, Grids, Means, PackedTargets};

use super::{FileError, ModelFile, TREES, batches};
use crate::Learner;

const GRIDS: &str = "grids";
const TARGETS: &str = "targets/";

impl ModelFile {
    pub(crate) fn put_targets(
        &mut self,
        forest: &Forest<BinaryRule, Means>,
    ) -> Result<(), FileError> {
        let grids = Grids::of(forest.members());
        self.put(GRIDS, &grids)?;
        self.put_batches(TARGETS, batches(forest.members()), |trees| {
            PackedTargets::of(trees, &grids)
        })
    }

    /// Reads a regression forest that `learner` grew, with the targets of its leaves.
    pub(crate) fn forest_with_targets(
        &self,
        learner: &Learner,
    ) -> Result<Forest<BinaryRule, Means>, FileError> {
        let Some(grids) = self.optional::<Grids>(GRIDS)? else {
            // Format 1 has no targets. A pure leaf predicts its own, unless a constraint moved it.
            let is_free = learner.monotone.iter().all(|&way| way == Monotone::Free);
            let recover = |_, tree: DecisionTree<_, _>| {
                if is_free { tree.with_targets_if_pure() } else { tree }
            };
            return Ok(self.forest()?.map_trees(&Runner::new(), recover));
        };
        let (mut trees, packs) =
            (self.batches::<Vec<_>>(TREES)?, self.batches::<PackedTargets>(TARGETS)?);
        let restored = Runner::new()
            .map(packs.iter().zip(&mut trees), |(pack, trees)| pack.restore(trees, &grids));
        if packs.len() != trees.len() || restored.contains(&None) {
            return Err(FileError::Unsound);
        }
        self.assemble(trees)
    }
}
