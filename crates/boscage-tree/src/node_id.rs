//! The number of a node in its tree.

use serde::{Deserialize, Serialize};

/// A node of a tree. Splits and leaves are numbered separately, each from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(transparent)]
pub struct NodeId(u32);

impl NodeId {
    /// Set in the id of a leaf, so that a row is known to have arrived without reading the node.
    const LEAF: u32 = 1 << 31;

    /// The id of split number `split`.
    #[inline]
    pub fn of_split(split: usize) -> Self {
        Self(split as u32)
    }

    /// The id of leaf number `leaf`.
    #[inline]
    pub fn of_leaf(leaf: usize) -> Self {
        Self(leaf as u32 | Self::LEAF)
    }

    /// The node's number among the splits, if it is one.
    #[inline]
    pub fn split(self) -> Option<usize> {
        (self.0 < Self::LEAF).then_some(self.0 as usize)
    }

    /// The node's number among the leaves, if it is one.
    #[inline]
    pub fn leaf(self) -> Option<usize> {
        self.0.checked_sub(Self::LEAF).map(|leaf| leaf as usize)
    }

    /// Its place in a list of a tree's splits and then its leaves, with no branch on which it is.
    #[inline]
    pub(crate) fn place(self, n_splits: usize) -> usize {
        (self.0 % Self::LEAF) as usize + usize::from(self.leaf().is_some()) * n_splits
    }

    /// The id as one word: a split's number, or a leaf's with the top bit set.
    #[inline]
    pub fn to_bits(self) -> u32 {
        self.0
    }

    /// The id that gives these bits.
    #[inline]
    pub fn from_bits(bits: u32) -> Self {
        Self(bits)
    }
}
