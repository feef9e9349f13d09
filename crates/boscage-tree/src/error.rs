//! What can go wrong with a tree.

use boscage_data::{Dataset, SettingError};
use boscage_sample::Bag;

/// Why a tree was not made, pruned or refitted.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A limit is out of range, or a part does not suit the data.
    #[error(transparent)]
    Setting(#[from] SettingError),
    /// The bag is empty, or is not one count for each row.
    #[error("a bag needs a count for each row of the data, and one above 0")]
    Bag,
    /// Pruning was given other rows or weights than the tree's own.
    #[error("the bag or the data is not the one that the tree was grown on")]
    OtherBag,
    /// The tree tests features that the data lacks, or has as another kind.
    #[error("the data does not have the features that the tree was grown on")]
    OtherFeatures,
    /// Splits and leaves that were given one by one do not make a tree.
    #[error(
        "the splits, leaves, gains and covers do not make a binary tree of the schema's features"
    )]
    Parts,
    /// Leaves are wider or narrower than the prediction that they are to give.
    #[error("the leaves predict {found} numbers; expected {expected}, as the outputs have")]
    Width {
        /// The width of the leaves.
        found: usize,
        /// The width of the outputs.
        expected: usize,
    },
    /// The monitor stopped the work.
    #[error(transparent)]
    Cancelled(#[from] boscage_cpu::Cancelled),
}

impl Error {
    /// Fails unless leaves have the `expected` width.
    pub fn check_width(found: usize, expected: usize) -> Result<(), Self> {
        if found == expected { Ok(()) } else { Err(Self::Width { found, expected }) }
    }

    pub(crate) fn check_bag(bag: &Bag, data: &Dataset) -> Result<(), Self> {
        let is_sound = bag.counts().len() == data.n_rows() && bag.rows().next().is_some();
        if is_sound { Ok(()) } else { Err(Self::Bag) }
    }
}
