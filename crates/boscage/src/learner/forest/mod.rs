//! Random forests and their kin: trees that are each grown on their own.

mod forecast;
mod grow;
mod tuning;

use boscage_cpu::Runner;
use boscage_ensemble::{ForestParams, Voting};
use boscage_sample::{BalancedByWeight, Sampler, Size};
use boscage_split::{CategorySplits, Counting, MaxFeatures, Monotone, SplitOptions, Thresholds};
use serde::{Deserialize, Serialize};

pub(super) use self::forecast::forecast_notice;
pub use self::tuning::Tunable;
use self::tuning::Unset;
use crate::error::Error;
use crate::examples::Task;
use crate::settings::{ClassWeights, CriterionKind, Sampling, SetKind};

/// Which of the ready-made learners a [`Learner`] started as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Method {
    /// [`Learner::forest`].
    Forest,
    /// [`Learner::extra_trees`].
    ExtraTrees,
    /// [`Learner::tree`].
    Tree,
    /// [`Learner::id3`] or [`Learner::id3_forest`].
    Id3,
}

/// The [`Trainer`](crate::Trainer) of forests and single trees. The defaults are scikit-learn's.
///
/// Start from one of the constructors, change what you need with the setters of the same names as
/// the fields, and [`fit`](Self::fit).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Learner {
    /// The learner that these settings started as.
    pub method: Method,
    /// The number of trees, their limits, the seed and the way of voting.
    pub forest: ForestParams,
    /// How the rows of each tree are chosen.
    pub sampling: Sampling,
    /// How splits are scored. By default Gini for classes, and squared error for numbers.
    pub criterion: Option<CriterionKind>,
    /// How many features each node tries. By default the square root for classes, and all for numbers.
    pub max_features: Option<MaxFeatures>,
    /// Which thresholds are tried.
    pub thresholds: Thresholds,
    /// How categories are divided.
    pub categories: CategorySplits,
    /// For each column, how predictions may move as it rises; empty for no constraint.
    pub monotone: Vec<Monotone>,
    /// A factor on the weight of each class.
    pub class_weights: ClassWeights,
    /// The cost of a leaf, by which grown trees are pruned; 0 for no pruning. See [`Pruning`](boscage_tree::Pruning).
    pub ccp_alpha: f64,
    /// Whether to predict and score the rows that each tree did not see, where there are any.
    pub out_of_bag: bool,
    /// Whether probabilities are [calibrated](crate::model::Calibration), on the rows out of bag or else in folds.
    pub calibrate: bool,
    /// Whether fitting first [tunes](Self::tuned) the settings that were left alone. A model's
    /// learner holds what was chosen, with this off.
    #[serde(skip)]
    pub tune: bool,
    #[serde(skip)]
    pub(crate) unset: Unset,
    /// How rows are counted. It never changes the model.
    #[serde(skip)]
    pub counting: Counting,
    /// The kind of set that is intersected. It never changes the model.
    #[serde(skip)]
    pub sets: SetKind,
    /// The threads, and who watches the work. It never changes the model.
    #[serde(skip)]
    pub runner: Runner,
}

impl Default for Learner {
    fn default() -> Self {
        Self::forest()
    }
}

impl Learner {
    /// The ways of dividing categories, by the names that users know.
    pub const CATEGORY_SPLITS: &[(&str, CategorySplits)] = &[
        ("mixed", CategorySplits::Mixed),
        ("shuffled", CategorySplits::Shuffled),
        ("by-target", CategorySplits::ByTarget),
        ("each-node", CategorySplits::EachNode),
    ];

    /// The learner that users know by this name: `forest`, `extra-trees`, `tree` or `id3`. The last is
    /// a forest if it is to have several trees.
    pub fn named(name: &str, n_trees: Option<usize>) -> Result<Self, Error> {
        let learner = match (name, n_trees.is_some_and(|n_trees| n_trees > 1)) {
            ("forest", _) => Self::forest(),
            ("extra-trees", _) => Self::extra_trees(),
            ("tree", false) => Self::tree(),
            ("tree", true) => {
                let expected = "1 for the learner `tree`; `forest` has more";
                return Err(boscage_split::Error::setting(
                    "n_trees",
                    n_trees.unwrap_or(1),
                    expected,
                )
                .into());
            }
            ("id3", false) => Self::id3(),
            ("id3", true) => Self::id3_forest(),
            _ => {
                return Err(boscage_split::Error::setting(
                    "learner",
                    name,
                    "forest, extra-trees, tree or id3",
                )
                .into());
            }
        };
        Ok(n_trees.into_iter().fold(learner, Self::n_trees))
    }

    /// Breiman's random forest: 100 fully grown trees, each on a bootstrap.
    pub fn forest() -> Self {
        Self {
            method: Method::Forest,
            forest: ForestParams::default(),
            sampling: Sampling::Bootstrap(Size::default()),
            criterion: None,
            max_features: None,
            thresholds: Thresholds::Binned,
            categories: CategorySplits::Mixed,
            monotone: Vec::new(),
            class_weights: ClassWeights::Equal,
            ccp_alpha: 0.0,
            out_of_bag: true,
            calibrate: false,
            tune: false,
            unset: Unset::default(),
            counting: Counting::Auto,
            sets: SetKind::Bitset,
            runner: Runner::new(),
        }
    }

    /// Extremely randomised trees: 100 on all the rows, with thresholds drawn at random.
    pub fn extra_trees() -> Self {
        Self {
            method: Method::ExtraTrees,
            sampling: Sampling::AllRows,
            thresholds: Thresholds::Random,
            ..Self::forest()
        }
    }

    /// One decision tree on all the rows, which tries every feature and every threshold.
    pub fn tree() -> Self {
        let learner =
            Self { method: Method::Tree, ..Self::forest() }.n_trees(1).sampling(Sampling::AllRows);
        learner
            .max_features(MaxFeatures::All)
            .thresholds(Thresholds::Exact)
            .categories(CategorySplits::EachNode)
    }

    /// One ID3 tree on all the rows, for classes: a branch for each level, chosen by entropy.
    ///
    /// See [`MultiwaySplitter`](boscage_split::MultiwaySplitter), which has its own way with
    /// `thresholds` and `categories`.
    pub fn id3() -> Self {
        Self { method: Method::Id3, ..Self::tree() }.criterion(CriterionKind::Entropy)
    }

    /// 100 ID3 trees, each on a bootstrap, that decide by a majority vote.
    pub fn id3_forest() -> Self {
        let learner = Self { method: Method::Id3, ..Self::forest() };
        learner.criterion(CriterionKind::Entropy).voting(Voting::Majority)
    }

    setters! {
        /// Sets the number of trees.
        n_trees: usize => forest.n_trees;
        /// Sets the seed of every random choice. It is 0 unless set, so that a run repeats.
        seed: u64 => forest.seed;
        /// Sets how the trees' predictions combine.
        voting: Voting => forest.voting;
        /// Sets the most splits on a path.
        max_depth: usize => forest.limits.max_depth;
        /// Sets the number of leaves at which a tree stops growing. ID3's last split may pass it.
        max_leaves: usize => forest.limits.max_leaves;
        /// Sets the fewest distinct rows that a node needs to be split.
        min_split: usize => forest.limits.min_split;
        /// Sets the fewest distinct rows in a leaf.
        min_leaf: usize => forest.limits.min_leaf, settling min_leaf;
        /// Sets the least share of a tree's weight in a leaf.
        min_leaf_share: f64 => forest.limits.min_leaf_share;
        /// Sets the least fall in impurity, times its node's share of the weight, that a split needs.
        min_gain: f64 => forest.limits.min_gain;
        /// Sets how the rows of each tree are chosen.
        sampling: Sampling => sampling;
        /// Sets how splits are scored.
        criterion: CriterionKind => criterion;
        /// Sets how many features each node tries.
        max_features: MaxFeatures => max_features, settling max_features;
        /// Sets which thresholds are tried.
        thresholds: Thresholds => thresholds;
        /// Sets how categories are divided.
        categories: CategorySplits => categories, settling categories;
        /// Sets how predictions may move as each column rises.
        monotone: Vec<Monotone> => monotone;
        /// Sets a factor on the weight of each class.
        class_weights: ClassWeights => class_weights;
        /// Sets the cost of a leaf, by which grown trees are pruned.
        ccp_alpha: f64 => ccp_alpha;
        /// Sets whether to predict and score out of bag.
        out_of_bag: bool => out_of_bag;
        /// Sets whether probabilities are calibrated.
        calibrate: bool => calibrate;
        /// Sets whether fitting first tunes the settings that were left alone.
        tune: bool => tune;
        /// Sets how rows are counted.
        counting: Counting => counting;
        /// Sets the kind of set that is intersected.
        sets: SetKind => sets;
        /// Sets the threads, and who watches the work.
        runner: Runner => runner;
    }

    /// Sets the number of threads; 0 means one for each core.
    #[must_use]
    pub fn threads(self, n_threads: usize) -> Self {
        Self { runner: self.runner.threads(n_threads), ..self }
    }

    /// Gives every class the same weight in all: by equal draws in a bootstrap, which keeps the
    /// out-of-bag scores fair, and otherwise by class weights. Set the sampling first.
    #[must_use]
    pub fn balanced(self) -> Self {
        match self.sampling {
            Sampling::Bootstrap(size) => self.sampling(Sampling::Balanced(size)),
            _ => self.class_weights(ClassWeights::Balanced),
        }
    }

    /// Turns off the histograms that a forest searches in large nodes.
    #[must_use]
    pub fn exact(self) -> Self {
        if self.thresholds == Thresholds::Binned {
            self.thresholds(Thresholds::Exact)
        } else {
            self
        }
    }

    /// Says which setting, if any, is out of range whatever the data. Fitting does this first.
    pub fn check(&self) -> Result<(), Error> {
        self.max_features.map(|max_features| max_features.of(1)).transpose()?;
        if self.method == Method::Id3 && self.monotone.iter().any(|&way| way != Monotone::Free) {
            let error =
                boscage_split::Error::needs("a monotone constraint", "binary trees, not ID3");
            return Err(error.into());
        }
        if self.tune && self.forest.n_trees == 1 {
            let needs = "a forest of several trees";
            return Err(boscage_split::Error::needs("tuning", needs).into());
        }
        self.sampling.check()?;
        if !(0.0..f64::INFINITY).contains(&self.ccp_alpha) {
            let expected = "a number that is not negative";
            return Err(boscage_split::Error::setting("ccp_alpha", self.ccp_alpha, expected).into());
        }
        Ok(self.forest.check()?)
    }

    /// What draws and weighs the rows of each tree.
    pub fn sampler(&self) -> Box<dyn Sampler> {
        match self.class_weights {
            ClassWeights::BalancedInEachBag => Box::new(BalancedByWeight(self.sampling.sampler())),
            _ => self.sampling.sampler(),
        }
    }

    /// The name of [`categories`](Self::categories) in [`CATEGORY_SPLITS`](Self::CATEGORY_SPLITS).
    pub fn category_splits_name(&self) -> &'static str {
        let named = Self::CATEGORY_SPLITS.iter().find(|(_, way)| *way == self.categories);
        named.map_or("", |(name, _)| name)
    }

    /// The criterion that is used for a task.
    pub fn criterion_for(&self, task: Task) -> CriterionKind {
        self.criterion.unwrap_or(match task {
            Task::Classification => CriterionKind::Gini,
            Task::Regression => CriterionKind::SquaredError,
        })
    }

    /// The options of the splitter for a task.
    pub fn split_options(&self, task: Task) -> SplitOptions {
        SplitOptions {
            max_features: self.max_features.unwrap_or(match task {
                Task::Classification => MaxFeatures::Sqrt,
                Task::Regression => MaxFeatures::All,
            }),
            max_words: if self.method == Method::Tree {
                MaxFeatures::All
            } else {
                MaxFeatures::Sqrt
            },
            thresholds: self.thresholds,
            categories: self.categories,
            monotone: self.monotone.clone(),
            counting: self.counting,
            ..SplitOptions::default()
        }
    }
}
