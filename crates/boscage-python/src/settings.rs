//! scikit-learn's parameters as a [`Learner`], and back.

use boscage::learner::Method;
use boscage::{
    ClassWeights, CriterionKind, Learner, MaxFeatures, Model, Monotone, Sampling, Size, Thresholds,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::exception;

/// The parameters that decide a model, in a dictionary. `_parameters.py` has checked their forms.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Settings {
    method: String,
    splitter: String,
    exact: bool,
    n_estimators: usize,
    criterion: String,
    max_depth: Option<usize>,
    min_samples_split: Amount,
    min_samples_leaf: Amount,
    min_weight_fraction_leaf: f64,
    max_features: Option<Features>,
    max_leaf_nodes: Option<usize>,
    min_impurity_decrease: f64,
    ccp_alpha: f64,
    bootstrap: bool,
    max_samples: Option<Amount>,
    oob_score: bool,
    #[pyo3(default)]
    calibrate: bool,
    class_weight: Option<Factors>,
    monotonic_cst: Option<Vec<i8>>,
    category_splits: Option<String>,
    seed: u64,
    first_tree: usize,
    /// The parameters to tune, by name, or else `False`.
    #[pyo3(default)]
    tune: Tuned,
}

#[derive(FromPyObject, IntoPyObject)]
enum Tuned {
    Off(bool),
    Named(Vec<String>),
}

impl Default for Tuned {
    fn default() -> Self {
        Self::Off(false)
    }
}

impl Tuned {
    fn has(&self, name: &str) -> bool {
        matches!(self, Self::Named(names) if names.iter().any(|own| own == name))
    }
}

#[derive(Clone, Copy, FromPyObject, IntoPyObject)]
pub(crate) enum Amount {
    Count(usize),
    Share(f64),
}

impl From<Amount> for Size {
    fn from(amount: Amount) -> Self {
        match amount {
            Amount::Count(count) => Self::Count(count),
            Amount::Share(share) => Self::Fraction(share),
        }
    }
}

#[derive(FromPyObject, IntoPyObject)]
enum Features {
    Named(String),
    Amount(Amount),
}

#[derive(FromPyObject, IntoPyObject)]
pub(crate) enum Factors {
    Named(String),
    Given(Vec<Vec<f64>>),
}

impl Settings {
    /// The names of the parameters to tune.
    pub(crate) fn tuned(&self) -> &[String] {
        if let Tuned::Named(names) = &self.tune { names } else { &[] }
    }

    pub(crate) fn has_max_features(&self) -> bool {
        self.max_features.is_some()
    }

    /// The learner for a table of `n_rows`.
    pub(crate) fn learner(self, n_rows: usize) -> PyResult<Learner> {
        let rows = |amount| match amount {
            Amount::Count(count) => count,
            Amount::Share(share) => (share * n_rows as f64).ceil() as usize,
        };
        let size = self.max_samples.map(Size::from).unwrap_or_default();
        let direction = |sign: i8| match sign {
            0 => Monotone::Free,
            1.. => Monotone::Rising,
            _ => Monotone::Falling,
        };
        let one_tree_of = |forest: Learner| {
            Learner::tree().thresholds(forest.thresholds).categories(forest.categories)
        };
        let mut learner = match (self.method.as_str(), self.splitter.as_str()) {
            ("tree", "random") => one_tree_of(Learner::extra_trees()),
            ("tree", _) if self.exact => Learner::tree(),
            ("tree", _) => one_tree_of(Learner::forest()),
            ("extra-trees", _) => Learner::extra_trees(),
            _ if self.exact => Learner::forest().exact(),
            _ => Learner::forest(),
        };
        learner.forest.first_tree = self.first_tree;
        learner.forest.limits.max_depth = self.max_depth;
        learner.forest.limits.max_leaves = self.max_leaf_nodes;
        // Tuning changes only what is left unset.
        if !self.tune.has("max_features") {
            learner = learner.max_features(match self.max_features {
                None => MaxFeatures::All,
                Some(Features::Named(name)) => name.parse().map_err(PyValueError::new_err)?,
                Some(Features::Amount(amount)) => Size::from(amount).into(),
            });
        }
        if !self.tune.has("min_samples_leaf") {
            learner = learner.min_leaf(rows(self.min_samples_leaf));
        }
        if !self.tune.has("category_splits") {
            let is_named = |(name, _): &&(&str, _)| self.category_splits.as_deref() == Some(name);
            let named = Learner::CATEGORY_SPLITS.iter().find(is_named).map(|(_, splits)| *splits);
            let splits = named.unwrap_or(learner.categories);
            learner = learner.categories(splits);
        }
        Ok(learner
            .tune(matches!(self.tune, Tuned::Named(_)))
            .n_trees(self.n_estimators)
            .seed(self.seed)
            .criterion(self.criterion.parse().map_err(exception)?)
            .min_split(rows(self.min_samples_split).max(2))
            .min_leaf_share(self.min_weight_fraction_leaf)
            .min_gain(self.min_impurity_decrease)
            .ccp_alpha(self.ccp_alpha)
            .sampling(if self.bootstrap { Sampling::Bootstrap(size) } else { Sampling::AllRows })
            .class_weights(match self.class_weight {
                None => ClassWeights::Equal,
                Some(Factors::Named(name)) if name == "balanced" => ClassWeights::Balanced,
                Some(Factors::Named(_)) => ClassWeights::BalancedInEachBag,
                Some(Factors::Given(factors)) => ClassWeights::Given(factors),
            })
            .monotone(self.monotonic_cst.into_iter().flatten().map(direction).collect())
            .calibrate(self.calibrate)
            .out_of_bag(self.oob_score))
    }

    /// The parameters that come nearest to those of a model, wherever it was fitted.
    pub(crate) fn of(model: &Model, learner: &Learner) -> Self {
        let limits = learner.forest.limits;
        let method = match learner.method {
            Method::ExtraTrees => "extra-trees",
            Method::Tree => "tree",
            Method::Id3 if model.n_trees() == 1 => "tree",
            _ => "forest",
        };
        let criterion = match learner.criterion_for(model.task()) {
            CriterionKind::Gini => "gini",
            CriterionKind::SquaredError => "squared_error",
            CriterionKind::AbsoluteError => "absolute_error",
            CriterionKind::Poisson => "poisson",
            _ => "entropy",
        };
        let usual =
            if method == "extra-trees" { Learner::extra_trees() } else { Learner::forest() };
        let sign = |direction: &Monotone| match direction {
            Monotone::Free => 0,
            Monotone::Rising => 1,
            Monotone::Falling => -1,
        };
        Self {
            method: method.into(),
            splitter: if learner.thresholds == Thresholds::Random { "random" } else { "best" }
                .into(),
            exact: learner.thresholds != Thresholds::Binned,
            n_estimators: model.n_trees(),
            criterion: criterion.into(),
            max_depth: limits.max_depth,
            min_samples_split: Amount::Count(limits.min_split),
            min_samples_leaf: Amount::Count(limits.min_leaf),
            min_weight_fraction_leaf: limits.min_leaf_share,
            max_features: match learner.split_options(model.task()).max_features {
                MaxFeatures::All => None,
                MaxFeatures::Sqrt => Some(Features::Named("sqrt".into())),
                MaxFeatures::Log2 => Some(Features::Named("log2".into())),
                MaxFeatures::Count(count) => Some(Features::Amount(Amount::Count(count))),
                MaxFeatures::Fraction(share) => Some(Features::Amount(Amount::Share(share))),
            },
            max_leaf_nodes: limits.max_leaves,
            min_impurity_decrease: limits.min_gain,
            ccp_alpha: learner.ccp_alpha,
            bootstrap: learner.sampling != Sampling::AllRows,
            max_samples: match learner.sampling {
                Sampling::Bootstrap(size) if size == Size::default() => None,
                Sampling::Bootstrap(Size::Count(count)) => Some(Amount::Count(count)),
                Sampling::Bootstrap(Size::Fraction(share)) => Some(Amount::Share(share)),
                _ => None,
            },
            oob_score: learner.out_of_bag && learner.sampling != Sampling::AllRows,
            calibrate: learner.calibrate,
            class_weight: match &learner.class_weights {
                ClassWeights::Equal => None,
                ClassWeights::Balanced => Some(Factors::Named("balanced".into())),
                ClassWeights::BalancedInEachBag => {
                    Some(Factors::Named("balanced_subsample".into()))
                }
                ClassWeights::Given(factors) => Some(Factors::Given(factors.clone())),
            },
            monotonic_cst: (!learner.monotone.is_empty())
                .then(|| learner.monotone.iter().map(sign).collect()),
            category_splits: (learner.categories != usual.categories)
                .then(|| learner.category_splits_name().into()),
            seed: learner.forest.seed,
            first_tree: learner.forest.first_tree,
            tune: Tuned::default(),
        }
    }
}
