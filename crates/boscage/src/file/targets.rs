//! The sections that hold the targets of a regression forest's leaves.

use boscage_cpu::Runner;
use boscage_ensemble::{Ensemble, Forest};
use boscage_split::BinaryRule;
use boscage_tree::{Grids, PackedTargets, RegressionLeaves};

use super::{FileError, ModelFile, TREES, batches};

const GRIDS: &str = "grids";
const TARGETS: &str = "targets/";

impl ModelFile {
    pub(crate) fn put_targets(
        &mut self,
        forest: &Forest<BinaryRule, RegressionLeaves>,
    ) -> Result<(), FileError> {
        let grids = Grids::of(forest.members());
        self.put(GRIDS, &grids)?;
        self.put_batches(TARGETS, batches(forest.members()), |trees| {
            PackedTargets::of(trees, &grids)
        })
    }

    /// Whether the leaves' targets were saved, which they were not in format 1.
    pub(crate) fn has_targets(&self) -> bool {
        self.has(GRIDS)
    }

    /// Reads a regression forest, with any targets of its leaves.
    pub(crate) fn forest_with_targets(
        &self,
    ) -> Result<Forest<BinaryRule, RegressionLeaves>, FileError> {
        let Some(grids) = self.optional::<Grids>(GRIDS)? else { return self.forest() };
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
