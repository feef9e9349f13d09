//! The settings of the learner. What is not given is left to the library.

use boscage::ensemble::ForestParams;
use boscage::learner::{BoostLearner, IsolationLearner};
use boscage::tree::TreeLimits;
use boscage::{
    CategorySplits, ClassWeights, Counting, CriterionKind, Examples, Learner, Loss, MaxFeatures,
    Monotone, Sampling, SetKind, Size, Voting,
};
use boscage_causal::CausalForest;
use boscage_survival::SurvivalForest;
use clap::Args;

use super::{Supervised, one_of};
use crate::failure::{Failure, Result};

const LEARNERS: [&str; 6] = ["forest", "boost", "extra-trees", "tree", "id3", "isolation"];
const COUNTINGS: &[(&str, Counting)] =
    &[("auto", Counting::Auto), ("scan", Counting::Scan), ("intersect", Counting::Intersect)];
const SETS: &[(&str, SetKind)] = &[
    ("bitset", SetKind::Bitset),
    ("sorted-vec", SetKind::SortedVec),
    ("roaring", SetKind::Roaring),
];

const LEARNER: &str = "Learner";
const TREES: &str = "Each tree";
const ROWS: &str = "Rows of each tree";
const SPEED: &str = "Speed (the model stays the same)";

#[derive(Args)]
pub(crate) struct Learning {
    /// The kind of model. boost is gradient boosting, which chooses each setting that is not given;
    /// id3 is one tree, or a forest if --trees is above 1
    #[arg(long, value_name = "NAME", default_value = "forest", value_parser = LEARNERS, help_heading = LEARNER)]
    learner: String,

    /// The number of trees, or of rounds of boosting [default: 100 in a forest]
    #[arg(long, value_name = "N", help_heading = LEARNER)]
    trees: Option<usize>,

    /// What boosting minimises: log-loss, squared-error, absolute-error, quantile=Q, poisson or gamma
    /// [default: log-loss for classes, squared-error for numbers]
    #[arg(long, value_name = "NAME", help_heading = LEARNER)]
    pub(super) loss: Option<Loss>,

    /// What boosting multiplies each tree's values by
    #[arg(long, value_name = "R", help_heading = LEARNER)]
    learning_rate: Option<f64>,

    /// The seed of every random choice [default: 0]
    #[arg(long, value_name = "N", help_heading = LEARNER)]
    seed: Option<u64>,

    /// Choose --max-features, --min-leaf and --category-splits, unless they are given, by the
    /// out-of-bag loss of small forests
    #[arg(long, help_heading = LEARNER)]
    tune: bool,

    /// Calibrate the probabilities on rows that the trees did not see
    #[arg(long, help_heading = LEARNER)]
    calibrate: bool,

    /// Give every class the same weight in all
    #[arg(long, conflicts_with = "class_weight", help_heading = LEARNER)]
    balanced: bool,

    /// As --balanced, but among the rows that each tree drew
    #[arg(long, conflicts_with_all = ["balanced", "class_weight"], help_heading = LEARNER)]
    balanced_subsample: bool,

    /// A factor on the weight of each class named
    #[arg(long, value_name = "LABEL=W,..", value_delimiter = ',', value_parser = labelled_number, allow_hyphen_values = true, help_heading = LEARNER)]
    class_weight: Vec<(String, f64)>,

    /// Give each tree one vote, and do not average the trees' probabilities
    #[arg(long, help_heading = LEARNER)]
    majority_vote: bool,

    /// The prediction never falls as one of these columns rises
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = LEARNER)]
    rising: Vec<String>,

    /// The prediction never rises as one of these columns rises
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = LEARNER)]
    falling: Vec<String>,

    /// Features tried at each split: a count, a share such as 0.3, sqrt, log2 or all [default: sqrt
    /// for classes, all for numbers]
    #[arg(long, value_name = "K", help_heading = TREES)]
    max_features: Option<MaxFeatures>,

    /// The most splits on a path [default: no limit]
    #[arg(long, value_name = "N", help_heading = TREES)]
    max_depth: Option<usize>,

    /// Stop at this many leaves; the best splits are made first [default: no limit]
    #[arg(long, value_name = "N", help_heading = TREES)]
    max_leaves: Option<usize>,

    /// The fewest rows that a node needs to be split [default: 2]
    #[arg(long, value_name = "N", help_heading = TREES)]
    min_split: Option<usize>,

    /// The fewest rows in a leaf [default: 1]
    #[arg(long, value_name = "N", help_heading = TREES)]
    min_leaf: Option<usize>,

    /// The least share of the tree's weight in a leaf [default: 0]
    #[arg(long, value_name = "SHARE", help_heading = TREES)]
    min_leaf_share: Option<f64>,

    /// The least fall in impurity, times the node's share of the weight, for a split [default: 0]
    #[arg(long, value_name = "GAIN", help_heading = TREES)]
    min_gain: Option<f64>,

    /// Prune subtrees that lower the impurity by at most this for each leaf they add [default: 0]
    #[arg(long, value_name = "COST", help_heading = TREES)]
    ccp_alpha: Option<f64>,

    /// How splits are scored: gini, entropy or gain-ratio for classes, squared-error, absolute-error
    /// or poisson for numbers [default: gini, squared-error, or entropy in id3]
    #[arg(long, value_name = "NAME", help_heading = TREES)]
    criterion: Option<String>,

    /// Try every threshold, even in large nodes
    #[arg(long, help_heading = TREES)]
    exact: bool,

    /// How the levels of a category are divided [default: mixed in a forest, each-node in a tree]
    #[arg(long, value_name = "NAME", value_parser = one_of(Learner::CATEGORY_SPLITS), help_heading = TREES)]
    category_splits: Option<CategorySplits>,

    /// How rows are drawn [default: bootstrap in a forest, or group with --group; otherwise all]
    #[arg(long, value_name = "NAME", value_parser = Sampling::NAMES, help_heading = ROWS)]
    sampler: Option<String>,

    /// How many are drawn: a count, or a share such as 0.5 [default: 1.0, or 0.632 for a subsample]
    #[arg(long, value_name = "SIZE", help_heading = ROWS)]
    sample_size: Option<Size>,

    /// Do not score the rows that each tree left out
    #[arg(long, help_heading = ROWS)]
    no_oob: bool,

    /// How rows are counted [default: auto]
    #[arg(long, value_name = "NAME", value_parser = one_of(COUNTINGS), help_heading = SPEED)]
    counting: Option<Counting>,

    /// The kind of set that is intersected [default: bitset]
    #[arg(long, value_name = "NAME", value_parser = one_of(SETS), help_heading = SPEED)]
    sets: Option<SetKind>,
}

/// Calls each setter whose option was given.
macro_rules! set {
    ($learner:ident; $($setter:ident: $value:expr),* $(,)?) => {$(
        if let Some(value) = $value {
            $learner = $learner.$setter(value);
        }
    )*};
}

impl Learning {
    pub(crate) fn is_isolation(&self) -> bool {
        self.learner == "isolation"
    }

    /// Refuses any option that was given and is not among those that the learner `takes`.
    fn only(&self, takes: &[&str]) -> Result {
        self.only_for(&format!("--learner {}", self.learner), takes)
    }

    fn only_for(&self, learner: &str, takes: &[&str]) -> Result {
        let given = [
            ("trees", self.trees.is_some()),
            ("seed", self.seed.is_some()),
            ("tune", self.tune),
            ("calibrate", self.calibrate),
            ("balanced", self.balanced),
            ("balanced-subsample", self.balanced_subsample),
            ("class-weight", !self.class_weight.is_empty()),
            ("majority-vote", self.majority_vote),
            ("rising", !self.rising.is_empty()),
            ("falling", !self.falling.is_empty()),
            ("max-features", self.max_features.is_some()),
            ("max-depth", self.max_depth.is_some()),
            ("max-leaves", self.max_leaves.is_some()),
            ("min-split", self.min_split.is_some()),
            ("min-leaf", self.min_leaf.is_some()),
            ("min-leaf-share", self.min_leaf_share.is_some()),
            ("min-gain", self.min_gain.is_some()),
            ("ccp-alpha", self.ccp_alpha.is_some()),
            ("criterion", self.criterion.is_some()),
            ("exact", self.exact),
            ("category-splits", self.category_splits.is_some()),
            ("sampler", self.sampler.is_some()),
            ("sample-size", self.sample_size.is_some()),
            ("loss", self.loss.is_some()),
            ("learning-rate", self.learning_rate.is_some()),
        ];
        match given.iter().find(|(option, is_given)| *is_given && !takes.contains(option)) {
            Some((option, _)) => Err(Failure::Usage(format!("{learner} takes no --{option}"))),
            None => Ok(()),
        }
    }

    fn sampling(&self, usual: Sampling, has_groups: bool) -> Result<Sampling> {
        Ok(usual
            .changed(self.sampler.as_deref(), self.sample_size, has_groups)
            .map_err(boscage::Error::from)?)
    }

    /// The isolation forest's learner, checked.
    pub(crate) fn isolation(&self) -> Result<IsolationLearner> {
        self.only(&[
            "trees",
            "seed",
            "max-features",
            "max-depth",
            "max-leaves",
            "min-split",
            "min-leaf",
            "min-leaf-share",
            "exact",
            "sampler",
            "sample-size",
        ])?;
        let mut learner = Learner::isolation();
        set! {
            learner;
            n_trees: self.trees,
            seed: self.seed,
            max_features: self.max_features,
            max_depth: self.max_depth,
            max_leaves: self.max_leaves,
            min_split: self.min_split,
            min_leaf: self.min_leaf,
            min_leaf_share: self.min_leaf_share,
            sampling: Some(self.sampling(learner.sampling, false)?),
        }
        learner.check().map_err(usage)?;
        Ok(learner)
    }

    /// The learner, checked, with every setting that does not depend on the table.
    pub(crate) fn learner(&self, has_groups: bool) -> Result<Supervised> {
        match self.learner.as_str() {
            "isolation" => Err(usage("an isolation forest has no target to be scored on")),
            "boost" => self.boost().map(Supervised::Boost),
            _ => self.forest(has_groups).map(Supervised::Forest),
        }
    }

    /// The size and the seed of the forest that an `option` asks for, which `also` takes other options.
    fn sized(&self, usual: ForestParams, option: &str, also: &[&str]) -> Result<ForestParams> {
        if self.learner != "forest" {
            return Err(usage(format!(
                "{option} grows a forest of its own, and takes no --learner"
            )));
        }
        self.only_for(
            option,
            &[also, &["trees", "seed", "max-features", "max-depth", "max-leaves", "min-leaf"]]
                .concat(),
        )?;
        let (min_leaf, max_depth, max_leaves) =
            (self.min_leaf.unwrap_or(usual.limits.min_leaf), self.max_depth, self.max_leaves);
        let params = ForestParams {
            n_trees: self.trees.unwrap_or(usual.n_trees),
            seed: self.seed.unwrap_or(usual.seed),
            limits: TreeLimits { min_leaf, max_depth, max_leaves, ..usual.limits },
            ..usual
        };
        params.check().map_err(boscage::Error::from)?;
        Ok(params)
    }

    pub(crate) fn survival(&self, has_groups: bool) -> Result<Supervised> {
        let usual = SurvivalForest::default();
        Ok(Supervised::Survival(SurvivalForest {
            forest: self.sized(usual.forest, "--event", &["sampler", "sample-size"])?,
            sampling: self.sampling(usual.sampling, has_groups)?,
            max_features: self.max_features.unwrap_or(usual.max_features),
            out_of_bag: !self.no_oob,
            ..usual
        }))
    }

    pub(crate) fn causal(&self) -> Result<Supervised> {
        let usual = CausalForest::default();
        let forest = self.sized(usual.forest, "--treatment", &[])?;
        Ok(Supervised::Causal(CausalForest { forest, max_features: self.max_features, ..usual }))
    }

    fn boost(&self) -> Result<BoostLearner> {
        self.only(&[
            "trees",
            "loss",
            "learning-rate",
            "seed",
            "tune",
            "calibrate",
            "balanced",
            "class-weight",
            "rising",
            "falling",
            "max-features",
            "max-depth",
            "max-leaves",
            "min-leaf",
        ])?;
        let mut learner = Learner::boost();
        set! {
            learner;
            n_rounds: self.trees,
            calibrate: Some(self.calibrate),
            loss: self.loss,
            learning_rate: self.learning_rate,
            seed: self.seed,
            class_weights: self.balanced.then_some(ClassWeights::Balanced),
            max_features: self.max_features,
            max_depth: self.max_depth,
            max_leaves: self.max_leaves,
            min_leaf: self.min_leaf,
        }
        learner.check()?;
        Ok(learner)
    }

    fn forest(&self, has_groups: bool) -> Result<Learner> {
        if self.loss.is_some() || self.learning_rate.is_some() {
            return Err(usage("--loss and --learning-rate need --learner boost"));
        }
        let mut learner = Learner::named(&self.learner, self.trees)?;
        set! {
            learner;
            seed: self.seed,
            tune: self.tune.then_some(true),
            calibrate: Some(self.calibrate),
            class_weights: self.balanced_subsample.then_some(ClassWeights::BalancedInEachBag),
            voting: self.majority_vote.then_some(Voting::Majority),
            max_features: self.max_features,
            max_depth: self.max_depth,
            max_leaves: self.max_leaves,
            min_split: self.min_split,
            min_leaf: self.min_leaf,
            min_leaf_share: self.min_leaf_share,
            min_gain: self.min_gain,
            ccp_alpha: self.ccp_alpha,
            criterion: self.criterion.as_deref().map(str::parse::<CriterionKind>).transpose()?,
            categories: self.category_splits,
            sampling: Some(self.sampling(learner.sampling, has_groups)?),
            out_of_bag: self.no_oob.then_some(false),
            counting: self.counting,
            sets: self.sets,
        }
        let learner = if self.exact { learner.exact() } else { learner };
        let learner = if self.balanced { learner.balanced() } else { learner };
        learner.check()?;
        Ok(learner)
    }

    /// Adds the settings that name columns or classes.
    pub(crate) fn suit(&self, learner: &mut Supervised, examples: &Examples<'_>) -> Result {
        let Some((monotone, class_weights)) = learner.named_settings() else { return Ok(()) };
        let table = examples.table();
        for (option, names, way) in [
            ("--rising", &self.rising, Monotone::Rising),
            ("--falling", &self.falling, Monotone::Falling),
        ] {
            for name in names {
                let column = table.position(name);
                let column =
                    column.map_err(|error| Failure::Failed(format!("{option}: {error}")))?;
                monotone.resize(table.n_columns(), Monotone::Free);
                if ![Monotone::Free, way].contains(&monotone[column]) {
                    return Err(Failure::Usage(format!("`{name}` is both --rising and --falling")));
                }
                monotone[column] = way;
            }
        }
        if self.class_weight.is_empty() {
            return Ok(());
        }
        let output = examples.targets()[0].output();
        let mut factors = vec![1.0; output.classes.len()];
        for (label, factor) in &self.class_weight {
            let class = output
                .class(label)
                .map_err(|error| Failure::Failed(format!("--class-weight: {error}")))?;
            factors[class] = *factor;
        }
        *class_weights = ClassWeights::Given(vec![factors]);
        Ok(())
    }
}

fn usage(error: impl ToString) -> Failure {
    Failure::Usage(error.to_string())
}

pub(super) fn labelled_number(text: &str) -> Result<(String, f64), &'static str> {
    let parsed = text.rsplit_once('=').and_then(|(label, factor)| {
        let factor = factor.parse().ok().filter(|factor| (0.0..f64::INFINITY).contains(factor))?;
        Some((label.into(), factor))
    });
    parsed.ok_or("expected a label, `=` and a number that is not negative")
}
