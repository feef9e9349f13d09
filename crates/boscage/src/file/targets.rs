//! The sections that hold the targets of a regression forest's leaves.

use boscage_cpu::Runner;
use boscage_split::BinaryRule;
use boscage_tree::{
    DecisionTree, Grids, PackedPlaces, PackedTargets, RegressionLeaves, SharedTargets,
};
use serde::de::DeserializeOwned;

use super::encoding::encode;
use super::{FileError, ModelFile, TREES, batches};

pub(super) type Regressor = DecisionTree<BinaryRule, RegressionLeaves>;

const GRIDS: &str = "grids";
const TARGETS: &str = "targets/";
const SHARED: &str = "shared";
const PLACES: &str = "places/";

impl ModelFile {
    /// Sets the sections of the trees, and of all that their leaves share.
    pub(super) fn put_regressors(&mut self, trees: &[Regressor]) -> Result<(), FileError> {
        let (grids, shared) = (Grids::of(trees), SharedTargets::of(trees));
        self.put(GRIDS, &grids)?;
        self.put(SHARED, &shared)?;
        self.put_batches([TREES, PLACES, TARGETS], batches(trees), |trees| {
            let (places, copies) = PackedPlaces::take(trees, &shared);
            [encode(&copies), encode(&places), encode(&PackedTargets::of(trees, &grids))]
        })
    }

    pub(super) fn forget_targets(&mut self) {
        self.retain(|name| {
            ![GRIDS, SHARED].contains(&name)
                && ![TARGETS, PLACES].iter().any(|it| name.starts_with(it))
        });
    }

    /// Whether the leaves' targets were saved, which they were not in format 1.
    pub(crate) fn has_targets(&self) -> bool {
        self.has(GRIDS)
    }

    /// Gives the trees of each section what was saved apart from them.
    pub(super) fn restore_regressors(&self, trees: &mut [Vec<Regressor>]) -> Result<(), FileError> {
        self.restore(trees, [SHARED, PLACES], PackedPlaces::restore)?;
        self.restore(trees, [GRIDS, TARGETS], PackedTargets::restore)
    }

    fn restore<Common: DeserializeOwned + Sync, Pack: DeserializeOwned + Send + Sync>(
        &self,
        trees: &mut [Vec<Regressor>],
        [common, prefix]: [&str; 2],
        restore: fn(&Pack, &mut [Regressor], &Common) -> Option<()>,
    ) -> Result<(), FileError> {
        let Some(common) = self.optional::<Common>(common)? else { return Ok(()) };
        let (packs, n_batches) = (self.batches::<Pack>(prefix)?, trees.len());
        let restored = Runner::new()
            .map(packs.iter().zip(trees), |(pack, trees)| restore(pack, trees, &common));
        if packs.len() != n_batches || restored.contains(&None) {
            return Err(FileError::Unsound);
        }
        Ok(())
    }
}
