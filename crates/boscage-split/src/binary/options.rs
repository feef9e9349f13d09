//! The settings of [`BinarySplitter`](super::BinarySplitter).

use boscage_cpu::simd::Level;
use serde::{Deserialize, Serialize};

use crate::Error;

/// How a [`BinarySplitter`](super::BinarySplitter) searches.
///
/// The default suits a single tree: every feature, every threshold, and the best partition of a
/// category at each node.
#[derive(Clone, Debug)]
pub struct SplitOptions {
    /// How many features are tried at each node.
    pub max_features: MaxFeatures,
    /// How many [words](boscage_data::Schema::words) it tries besides. Thousands of them would crowd
    /// out the other features, and trying more than the square root gains a forest nothing.
    pub max_words: MaxFeatures,
    /// Which thresholds are tried.
    pub thresholds: Thresholds,
    /// How categories are divided.
    pub categories: CategorySplits,
    /// For each column, how predictions may move as it rises; empty for no constraint.
    pub monotone: Vec<Monotone>,
    /// How rows are counted. It changes the speed and never the tree.
    pub counting: Counting,
    /// The SIMD level of the search. It changes the speed and never the tree.
    pub simd: Level,
}

impl SplitOptions {
    /// The settings that suit a forest.
    pub fn for_forest(max_features: MaxFeatures) -> Self {
        Self {
            max_features,
            max_words: MaxFeatures::Sqrt,
            thresholds: Thresholds::Binned,
            categories: CategorySplits::Mixed,
            ..Self::default()
        }
    }
}

impl Default for SplitOptions {
    fn default() -> Self {
        Self {
            max_features: MaxFeatures::All,
            max_words: MaxFeatures::All,
            thresholds: Thresholds::Exact,
            categories: CategorySplits::EachNode,
            monotone: Vec::new(),
            counting: Counting::Auto,
            simd: boscage_cpu::simd::level(),
        }
    }
}

/// How many features are tried at each node. It is at least one and at most all.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum MaxFeatures {
    /// Every feature.
    All,
    /// The square root of their number, rounded down.
    Sqrt,
    /// The base-2 logarithm of their number, rounded down.
    Log2,
    /// This share of them, rounded down.
    Fraction(f64),
    /// This many.
    Count(usize),
}

/// Reads `sqrt`, `log2`, `all`, a count such as `3`, or a share such as `0.3`.
impl std::str::FromStr for MaxFeatures {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, &'static str> {
        match (text, text.parse::<boscage_sample::Size>()) {
            ("sqrt", _) => Ok(Self::Sqrt),
            ("log2", _) => Ok(Self::Log2),
            ("all", _) => Ok(Self::All),
            (_, Ok(size)) => Ok(Self::from(size)),
            (_, Err(_)) => Err("expected a count, a share such as 0.3, sqrt, log2 or all"),
        }
    }
}

impl From<boscage_sample::Size> for MaxFeatures {
    fn from(size: boscage_sample::Size) -> Self {
        match size {
            boscage_sample::Size::Count(count) => Self::Count(count),
            boscage_sample::Size::Fraction(share) => Self::Fraction(share),
        }
    }
}

impl MaxFeatures {
    /// The number to try, out of `n_features`.
    pub fn of(self, n_features: usize) -> Result<usize, Error> {
        let count = match self {
            Self::All => n_features,
            Self::Sqrt => n_features.isqrt(),
            Self::Log2 => n_features.checked_ilog2().unwrap_or(0) as usize,
            Self::Fraction(share) if share > 0.0 && share <= 1.0 => {
                (share * n_features as f64) as usize
            }
            Self::Fraction(share) => {
                return Err(Error::setting("max_features", share, "a share above 0 and at most 1"));
            }
            Self::Count(0) => return Err(Error::setting("max_features", 0, "at least 1")),
            Self::Count(count) => count,
        };
        Ok(count.min(n_features).max(1))
    }
}

/// Which thresholds are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Thresholds {
    /// One between each two neighbouring values of the node.
    Exact,
    /// As `Exact` in small nodes and for features of up to 64 levels. Otherwise, the edges of a
    /// histogram that is fitted to the node's range of ranks.
    Binned,
    /// One for each feature, drawn evenly from the node's range, as in extra trees.
    Random,
}

/// How the levels of a category are divided.
///
/// All but `EachNode` put the levels in order once for each tree, and split by that order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CategorySplits {
    /// `Shuffled` for a column with under 50 rows a level, where the target would be overfitted,
    /// or with at most 4 levels. For any other, a coin decides between that and `ByTarget`.
    Mixed,
    /// A random order.
    Shuffled,
    /// By the smoothed mean target of the tree's own bag; classes count as random numbers.
    ByTarget,
    /// The best partition at each node: exactly for two classes, for one numeric output or for up
    /// to 10 levels. Otherwise, the best that keeps the levels in order along the first principal
    /// component of their means.
    ///
    /// On 100 rows or more, a column in which most values occur once is left out.
    EachNode,
}

/// How predictions may move as a feature rises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Monotone {
    /// Either way.
    #[default]
    Free,
    /// Never down.
    Rising,
    /// Never up.
    Falling,
}

/// How rows are counted.
///
/// Sets hold whole rows, so they count one output of classes with whole-number weights. Any other
/// job scans, whatever is asked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Counting {
    /// Whichever suits the shape of the data and the size of the node.
    #[default]
    Auto,
    /// Read each feature's code for each row of the node.
    Scan,
    /// Intersect the node's set of rows with each level's.
    Intersect,
}
