//! The settings of boosting.

use boscage_data::SettingError;
use boscage_split::{MaxFeatures, Monotone};
use serde::{Deserialize, Serialize};

/// How trees are grown and added. The defaults are scikit-learn's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BoostParams {
    /// The most rounds. Each adds a tree for each margin.
    pub n_rounds: usize,
    /// What each tree's values are multiplied by.
    pub learning_rate: f64,
    /// The most leaves in a tree. The splits that gain most are made first.
    pub max_leaves: Option<usize>,
    /// The most splits on a path.
    pub max_depth: Option<usize>,
    /// The fewest rows in a leaf, of those that the tree drew.
    pub min_leaf: usize,
    /// The least sum of hessians in a leaf.
    pub min_hessian: f64,
    /// The penalty on the square of a leaf's value. It is added to the leaf's hessian.
    pub l2: f64,
    /// The largest size of a leaf's Newton step, before the learning rate.
    pub max_step: Option<f64>,
    /// How many features are tried at each node.
    pub max_features: MaxFeatures,
    /// How many thresholds are drawn at random for each of them; `None` tries all.
    pub n_thresholds: Option<usize>,
    /// Which rows each tree learns from.
    pub subsample: Subsample,
    /// How the levels of a category are divided.
    pub categories: CategoryParams,
    /// For each column, how the margin may move as it rises; empty for no constraint.
    pub monotone: Vec<Monotone>,
    /// Which columns may meet on one path of a tree.
    pub interactions: Interactions,
    /// The seed of every random choice.
    pub seed: u64,
}

impl Default for BoostParams {
    fn default() -> Self {
        Self {
            n_rounds: 100,
            learning_rate: 0.1,
            max_leaves: Some(31),
            max_depth: None,
            min_leaf: 20,
            min_hessian: 1e-3,
            l2: 0.0,
            max_step: None,
            max_features: MaxFeatures::All,
            n_thresholds: None,
            subsample: Subsample::All,
            categories: CategoryParams::default(),
            monotone: Vec::new(),
            interactions: Interactions::Any,
            seed: 0,
        }
    }
}

/// Which rows a tree learns from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Subsample {
    /// Every row.
    #[default]
    All,
    /// Each row with this chance.
    Uniform(f64),
    /// At most about this share of the rows, with more chance for larger gradients. A row then
    /// weighs the inverse of its chance, so sums stay unbiased.
    ByGradient(f64),
}

/// How the levels of a category are divided.
///
/// They are put in order of their mean gradient at each node, and the best run from either end goes
/// one way.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CategoryParams {
    /// With up to this many levels, missing counting as one, each is tried against the rest instead.
    pub one_vs_rest: usize,
    /// A level with fewer rows in the node is in no run.
    pub min_rows: usize,
    /// Added to a level's hessian, which draws the means of small levels to 0.
    pub smoothing: f64,
    /// With more levels than this, the order is instead found once, by target encoding: from the
    /// first round's gradients, and for each training row from other rows than itself. A second
    /// order is by frequency. It fits far less noise.
    pub encode_above: Option<usize>,
}

impl Default for CategoryParams {
    fn default() -> Self {
        Self { one_vs_rest: 3, min_rows: 10, smoothing: 10.0, encode_above: None }
    }
}

/// Which columns may meet on one path of a tree.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Interactions {
    /// Any.
    #[default]
    Any,
    /// At most this many: 1 makes the model additive.
    AtMost(usize),
    /// Only columns of one of these lists. The columns that are in none make one more.
    Within(Vec<Vec<usize>>),
}

impl BoostParams {
    /// The most rounds.
    pub const MAX_ROUNDS: usize = 1_000_000;

    /// Says which setting, if any, is out of range.
    pub fn check(&self) -> Result<(), SettingError> {
        if !(1..=Self::MAX_ROUNDS).contains(&self.n_rounds) {
            let expected = format!("from 1 to {}", Self::MAX_ROUNDS);
            return Err(SettingError::setting("n_rounds", self.n_rounds, expected));
        }
        above_zero("learning_rate", self.learning_rate)?;
        at_least("max_leaves", self.max_leaves.unwrap_or(2), 2)?;
        at_least("max_depth", self.max_depth.unwrap_or(1), 1)?;
        at_least("min_leaf", self.min_leaf, 1)?;
        not_negative("min_hessian", self.min_hessian)?;
        not_negative("l2", self.l2)?;
        above_zero("max_step", self.max_step.unwrap_or(1.0))?;
        self.max_features.of(1)?;
        at_least("n_thresholds", self.n_thresholds.unwrap_or(1), 1)?;
        if let Subsample::Uniform(share) | Subsample::ByGradient(share) = self.subsample
            && !(share > 0.0 && share <= 1.0)
        {
            return Err(SettingError::setting("subsample", share, "a share above 0 and at most 1"));
        }
        at_least("categories.min_rows", self.categories.min_rows, 1)?;
        not_negative("categories.smoothing", self.categories.smoothing)?;
        match self.interactions {
            Interactions::AtMost(n_columns) => at_least("interactions", n_columns, 1),
            _ => Ok(()),
        }
    }
}

pub(crate) fn at_least(name: &'static str, value: usize, least: usize) -> Result<(), SettingError> {
    let error = || SettingError::setting(name, value, format!("at least {least}"));
    (value >= least).then_some(()).ok_or_else(error)
}

pub(crate) fn not_negative(name: &'static str, value: f64) -> Result<(), SettingError> {
    let error = || SettingError::setting(name, value, "a finite number that is not negative");
    (0.0..f64::INFINITY).contains(&value).then_some(()).ok_or_else(error)
}

fn above_zero(name: &'static str, value: f64) -> Result<(), SettingError> {
    let error = || SettingError::setting(name, value, "a finite number above 0");
    (value > 0.0 && value.is_finite()).then_some(()).ok_or_else(error)
}
