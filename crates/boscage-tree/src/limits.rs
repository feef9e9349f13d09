//! When a tree stops growing.

use boscage_data::SettingError;
use serde::{Deserialize, Serialize};

/// When a node is left as a leaf. By default only when it cannot be split.
///
/// Sizes count distinct rows, however often a bootstrap drew each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TreeLimits {
    /// The most splits on a path.
    pub max_depth: Option<usize>,
    /// Growth stops at this many leaves. The splits that gain most are then made first.
    pub max_leaves: Option<usize>,
    /// The fewest rows that a node needs to be split.
    pub min_split: usize,
    /// The fewest rows in a leaf.
    pub min_leaf: usize,
    /// The least share of the tree's weight in a leaf.
    pub min_leaf_share: f64,
    /// The least fall in impurity that a split must bring, times its node's share of the weight.
    pub min_gain: f64,
}

impl Default for TreeLimits {
    fn default() -> Self {
        Self {
            max_depth: None,
            max_leaves: None,
            min_split: 2,
            min_leaf: 1,
            min_leaf_share: 0.0,
            min_gain: 0.0,
        }
    }
}

impl TreeLimits {
    /// Says which limit, if any, is out of range.
    pub fn check(&self) -> Result<(), SettingError> {
        let at_least = |name, value: usize, least: usize| {
            if value >= least {
                Ok(())
            } else {
                Err(SettingError::setting(name, value, format!("at least {least}")))
            }
        };
        at_least("max_depth", self.max_depth.unwrap_or(1), 1)?;
        at_least("max_leaves", self.max_leaves.unwrap_or(2), 2)?;
        at_least("min_split", self.min_split, 2)?;
        at_least("min_leaf", self.min_leaf, 1)?;
        if !(0.0..=0.5).contains(&self.min_leaf_share) {
            return Err(SettingError::setting(
                "min_leaf_share",
                self.min_leaf_share,
                "a share from 0 to 0.5",
            ));
        }
        if !(0.0..f64::INFINITY).contains(&self.min_gain) {
            return Err(SettingError::setting(
                "min_gain",
                self.min_gain,
                "a number that is not negative",
            ));
        }
        Ok(())
    }
}
