//! The settings of the learner. What is not given is left to the library.

use boscage::data::Lookup;
use boscage::{
    CategorySplits, ClassWeights, Counting, CriterionKind, Examples, Learner, MaxFeatures, Method,
    Monotone, Sampling, SetKind, Size, Voting,
};
use clap::Args;

use super::one_of;
use crate::failure::{Failure, Result};

/// A learner, given whether several trees were asked for.
type Preset = fn(bool) -> Learner;
type Sampler = fn(Size) -> Sampling;

const LEARNERS: &[(&str, Preset)] = &[
    ("forest", |_| Learner::forest()),
    ("extra-trees", |_| Learner::extra_trees()),
    ("tree", |_| Learner::tree()),
    ("id3", |several| if several { Learner::id3_forest() } else { Learner::id3() }),
    ("isolation", |_| Learner::isolation()),
];
const SAMPLERS: &[(&str, Sampler)] = &[
    ("bootstrap", Sampling::Bootstrap),
    ("subsample", Sampling::Subsample),
    ("balanced", Sampling::Balanced),
    ("group", Sampling::ByGroup),
    ("all", |_| Sampling::AllRows),
];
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
    /// The kind of model; id3 is one tree, or a forest if --trees is above 1
    #[arg(long, value_name = "NAME", default_value = "forest", value_parser = one_of(LEARNERS), help_heading = LEARNER)]
    learner: Preset,

    /// The number of trees [default: 100 in a forest]
    #[arg(long, value_name = "N", help_heading = LEARNER)]
    trees: Option<usize>,

    /// The seed of every random choice [default: 0]
    #[arg(long, value_name = "N", help_heading = LEARNER)]
    seed: Option<u64>,

    /// Choose --max-features, --min-leaf and --category-splits, unless they are given, by the
    /// out-of-bag loss of small forests
    #[arg(long, help_heading = LEARNER)]
    tune: bool,

    /// Give every class the same weight in all
    #[arg(long, conflicts_with = "class_weight", help_heading = LEARNER)]
    balanced: bool,

    /// As --balanced, but among the rows that each tree drew
    #[arg(long, conflicts_with_all = ["balanced", "class_weight"], help_heading = LEARNER)]
    balanced_subsample: bool,

    /// A factor on the weight of each class named
    #[arg(long, value_name = "LABEL=W,..", value_delimiter = ',', value_parser = class_weight, allow_hyphen_values = true, help_heading = LEARNER)]
    pub(crate) class_weight: Vec<(String, f64)>,

    /// Give each tree one vote, and do not average the trees' probabilities
    #[arg(long, help_heading = LEARNER)]
    majority_vote: bool,

    /// The prediction never falls as one of these columns rises
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = LEARNER)]
    pub(crate) rising: Vec<String>,

    /// The prediction never rises as one of these columns rises
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = LEARNER)]
    pub(crate) falling: Vec<String>,

    /// Features tried at each split: a count, a share such as 0.3, sqrt, log2 or all [default: sqrt
    /// for classes, all for numbers]
    #[arg(long, value_name = "K", value_parser = max_features, help_heading = TREES)]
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
    #[arg(long, value_name = "NAME", value_parser = one_of(SAMPLERS), help_heading = ROWS)]
    sampler: Option<Sampler>,

    /// How many are drawn: a count, or a share such as 0.5 [default: 1.0, or 0.632 for a subsample]
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = ROWS)]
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

impl Learning {
    /// The learner, checked, with every setting that does not depend on the table.
    pub(crate) fn learner(&self, has_groups: bool) -> Result<Learner> {
        let several = self.trees.is_some_and(|n_trees| n_trees > 1);
        let mut learner = (self.learner)(several);
        if several && learner.method == Method::Tree {
            return Err(Failure::Usage(
                "--learner tree is one tree; for --trees, give --learner forest".into(),
            ));
        }
        macro_rules! set {
            ($($setter:ident: $value:expr),* $(,)?) => {$(
                if let Some(value) = $value {
                    learner = learner.$setter(value);
                }
            )*};
        }
        let sampling = self.sampling(learner.sampling, has_groups)?;
        set! {
            n_trees: self.trees,
            seed: self.seed,
            tune: self.tune.then_some(true),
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
            sampling: sampling,
            out_of_bag: self.no_oob.then_some(false),
            counting: self.counting,
            sets: self.sets,
        }
        let learner = if self.exact { learner.exact() } else { learner };
        let learner = if self.balanced { learner.balanced() } else { learner };
        learner.check()?;
        Ok(learner)
    }

    /// The sampling, unless it is the learner's `usual` one.
    fn sampling(&self, usual: Sampling, has_groups: bool) -> Result<Option<Sampling>> {
        let draws = usual != Sampling::AllRows || self.sample_size.is_some();
        let sampler = match self.sampler {
            Some(sampler) => sampler,
            None if matches!(usual, Sampling::Subsample(_)) && self.sample_size.is_some() => {
                Sampling::Subsample
            }
            None if has_groups && draws => Sampling::ByGroup,
            None if self.sample_size.is_some() => Sampling::Bootstrap,
            None => return Ok(None),
        };
        let wrong = |message: &str| Err(Failure::Usage(message.into()));
        match (sampler(self.sample_size.unwrap_or_default()), self.sample_size) {
            (Sampling::AllRows, Some(_)) => wrong("--sampler all takes no --sample-size"),
            (Sampling::ByGroup(_), _) if !has_groups => wrong("--sampler group needs --group"),
            // An isolation forest's samples keep their size, however they are drawn.
            (Sampling::Bootstrap(_) | Sampling::Subsample(_), None)
                if let Sampling::Subsample(size) = usual =>
            {
                Ok(Some(sampler(size)))
            }
            // As many distinct rows as a bootstrap has. All of them would leave none out of bag.
            (Sampling::Subsample(_), None) => Ok(Some(sampler(Size::Fraction(0.632)))),
            (sampling, _) => Ok(Some(sampling)),
        }
    }

    /// Adds the settings that name columns or classes.
    pub(crate) fn suit(&self, mut learner: Learner, examples: &Examples<'_>) -> Result<Learner> {
        let table = examples.table();
        for (option, names, way) in [
            ("--rising", &self.rising, Monotone::Rising),
            ("--falling", &self.falling, Monotone::Falling),
        ] {
            for name in names {
                let column = table.position(name);
                let column =
                    column.map_err(|error| Failure::Failed(format!("{option}: {error}")))?;
                learner.monotone.resize(table.n_columns(), Monotone::Free);
                if ![Monotone::Free, way].contains(&learner.monotone[column]) {
                    return Err(Failure::Usage(format!("`{name}` is both --rising and --falling")));
                }
                learner.monotone[column] = way;
            }
        }
        if self.class_weight.is_empty() {
            return Ok(learner);
        }
        let output = examples.answers()[0].output();
        let (labels, mut factors) = (Lookup::new(&output.classes), vec![1.0; output.classes.len()]);
        for (label, factor) in &self.class_weight {
            let unknown = || format!("--class-weight: `{}` has no class `{label}`", output.name);
            factors[labels.find(label).ok_or_else(|| Failure::Failed(unknown()))?] = *factor;
        }
        Ok(learner.class_weights(ClassWeights::Given(vec![factors])))
    }
}

fn size(text: &str) -> Result<Size, &'static str> {
    let size = text.parse().map(Size::Count).or_else(|_| text.parse().map(Size::Fraction));
    size.or(Err("expected a count, or a share such as 0.5"))
}

fn max_features(text: &str) -> Result<MaxFeatures, &'static str> {
    match (text, size(text)) {
        ("sqrt", _) => Ok(MaxFeatures::Sqrt),
        ("log2", _) => Ok(MaxFeatures::Log2),
        ("all", _) => Ok(MaxFeatures::All),
        (_, Ok(Size::Count(count))) => Ok(MaxFeatures::Count(count)),
        (_, Ok(Size::Fraction(share))) => Ok(MaxFeatures::Fraction(share)),
        (_, Err(_)) => Err("expected a count, a share such as 0.3, sqrt, log2 or all"),
    }
}

fn class_weight(text: &str) -> Result<(String, f64), &'static str> {
    let parsed = text.rsplit_once('=').and_then(|(label, factor)| {
        let factor = factor.parse().ok().filter(|factor| (0.0..f64::INFINITY).contains(factor))?;
        Some((label.into(), factor))
    });
    parsed.ok_or("expected a label, `=` and a number that is not negative")
}
