//! Gradient boosting, and its settings.

mod grow;
mod loss;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use boscage_boost::{AutoParams, BoostParams, EarlyStopping, Interactions};
use boscage_cpu::Runner;
use boscage_data::words::counted;
use boscage_data::{Inputs, SettingError, Table};
use boscage_sample::Size;
use boscage_split::{MaxFeatures, Monotone};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

pub use self::loss::Loss;
use crate::error::Error;
use crate::examples::Examples;
use crate::file::Kind;
use crate::learner::Learner;
use crate::model::{Model, TrainingOptions};
use crate::settings::ClassWeights;
use crate::training::{Fitted, Trainer, TrainingJob};

/// The settings of [gradient boosting](Learner::boost).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct BoostLearner {
    /// By default the log loss for classes, and the squared error for numbers.
    pub loss: Option<Loss>,
    /// The settings that are given; the others are chosen from the data.
    pub given: AutoParams,
    /// With these, nothing is chosen, and `given` is not read.
    pub fixed: Option<BoostParams>,
    /// When boosting with `fixed` settings ends before its last round.
    pub early_stopping: Option<EarlyStopping>,
    /// The rows that early stopping, or the choice of settings, looks at.
    pub validation: Validation,
    /// The most bins for the values of a numeric feature, up to 255.
    pub max_bins: usize,
    /// A factor on the weight of each class.
    pub class_weights: ClassWeights,
    /// Whether probabilities are [calibrated](crate::model::Calibration), on the held-out rows or else in folds.
    pub calibrate: bool,
    /// In a model's settings, how its fit went.
    pub history: History,
    /// What early stopping looks at in place of the loss.
    #[serde(skip)]
    pub stopping_loss: Option<StoppingLoss>,
    /// The threads, and who watches the work. It never changes the model.
    #[serde(skip)]
    pub runner: Runner,
}

/// Which rows are held out. Those that are drawn are whole groups, or else whole sets of duplicates;
/// with [times](Examples::times) they are the latest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Validation {
    /// Folds for the choice of settings, and a tenth of the rows for early stopping.
    #[default]
    Usual,
    /// About this many, at random.
    Drawn(Size),
    /// The rows from this one on.
    From(usize),
    /// None: early stopping looks at the training rows.
    Training,
}

/// How a fit went.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct History {
    /// The settings that were chosen: those of each part of the model, with its trees' weight.
    pub parts: Vec<(BoostParams, f64)>,
    /// With early stopping, the loss on up to 10,000 training rows before the first round and after each.
    pub training_losses: Vec<f64>,
    /// The same on any rows that were held out.
    pub validation_losses: Vec<f64>,
}

/// A loss of some rows, given their numbers and their margins. An error ends the fit.
#[derive(Clone)]
#[expect(clippy::type_complexity, reason = "this is the name of that type")]
pub struct StoppingLoss(pub Arc<dyn Fn(&[usize], Array2<f64>) -> Result<f64, Error> + Send + Sync>);

impl fmt::Debug for StoppingLoss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("StoppingLoss")
    }
}

impl Default for BoostLearner {
    fn default() -> Self {
        Self {
            loss: None,
            given: AutoParams::default(),
            fixed: None,
            early_stopping: None,
            validation: Validation::Usual,
            max_bins: 255,
            class_weights: ClassWeights::Equal,
            calibrate: false,
            history: History::default(),
            stopping_loss: None,
            runner: Runner::new(),
        }
    }
}

impl Learner {
    /// Gradient boosting that chooses its number of rounds and every other setting that is not given.
    ///
    /// ```
    /// use boscage::{Examples, Learner, Table, Trainer};
    ///
    /// let x = Vec::from_iter((0..300).map(f64::from));
    /// let y = Vec::from_iter(x.iter().map(|x| (x / 50.0).sin()));
    /// let table = Table::from_columns([("x", x.into()), ("y", y.into())])?;
    /// let model = Learner::boost().fit(&Examples::from_table(table, "y")?)?;
    /// assert!(model.scores().expect("rows were held out").metrics[0].value < 0.05);
    /// # Ok::<(), boscage::Error>(())
    /// ```
    pub fn boost() -> BoostLearner {
        BoostLearner::default()
    }
}

impl BoostLearner {
    setters! {
        /// Sets what is minimised.
        loss: Loss => loss;
        /// Sets the number of rounds. Each adds a tree, or one for each of three or more classes.
        n_rounds: usize => given.n_rounds;
        /// Sets what each tree's values are multiplied by.
        learning_rate: f64 => given.learning_rate;
        /// Sets the most leaves in a tree.
        max_leaves: usize => given.max_leaves;
        /// Sets the most splits on a path.
        max_depth: usize => given.max_depth;
        /// Sets the fewest rows in a leaf.
        min_leaf: usize => given.min_leaf;
        /// Sets the penalty on the square of a leaf's value.
        l2: f64 => given.l2;
        /// Sets how many features are tried at each node.
        max_features: MaxFeatures => given.max_features;
        /// Sets, for each column, how predictions may move as it rises.
        monotone: Vec<Monotone> => given.monotone;
        /// Sets which columns may meet on one path of a tree.
        interactions: Interactions => given.interactions;
        /// Sets the seed of every random choice.
        seed: u64 => given.seed;
        /// Sets all the settings of the trees, in place of those above, so that none is chosen.
        fixed: BoostParams => fixed;
        /// Sets when boosting with fixed settings ends before its last round.
        early_stopping: EarlyStopping => early_stopping;
        /// Sets which rows are held out.
        validation: Validation => validation;
        /// Sets the most bins for the values of a numeric feature.
        max_bins: usize => max_bins;
        /// Sets a factor on the weight of each class.
        class_weights: ClassWeights => class_weights;
        /// Sets whether probabilities are calibrated.
        calibrate: bool => calibrate;
        /// Sets the threads, and who watches the work.
        runner: Runner => runner;
    }

    /// Sets the number of threads; 0 means one for each core.
    #[must_use]
    pub fn threads(self, n_threads: usize) -> Self {
        Self { runner: self.runner.threads(n_threads), ..self }
    }

    /// Says which setting, if any, is out of range whatever the data.
    pub fn check(&self) -> Result<(), Error> {
        self.fixed.as_ref().map_or_else(|| self.given.check(), BoostParams::check)?;
        self.early_stopping.as_ref().map_or(Ok(()), EarlyStopping::check)?;
        if self.class_weights == ClassWeights::BalancedInEachBag {
            return Err(SettingError::needs("balancing each tree's rows", "a forest").into());
        } else if self.fixed.is_none() && self.validation == Validation::Training {
            return Err(SettingError::needs("choosing settings", "rows that are held out").into());
        }
        Ok(())
    }

    fn own_seed(&self) -> u64 {
        self.fixed.as_ref().map_or(self.given.seed, |params| params.seed)
    }
}

impl Kind for BoostLearner {
    const KIND: &str = "boost";
}

/// Only `fixed` settings can [go on](Trainer::train_more) from an earlier model.
impl Trainer for BoostLearner {
    fn grow(&self, job: &TrainingJob<'_>) -> Result<Fitted, Error> {
        self.boost(job)
    }

    fn options(&self) -> TrainingOptions {
        let (class_weights, runner) = (self.class_weights.clone(), self.runner.clone());
        TrainingOptions {
            calibrate: self.calibrate,
            class_weights,
            seed: self.own_seed(),
            runner,
            ..Default::default()
        }
    }

    fn check_examples(&self, _examples: &Examples<'_>) -> Result<(), Error> {
        self.check()
    }

    fn describe(&self, n_trees: usize) -> String {
        format!("Gradient boosting of {}", counted(n_trees, "tree"))
    }
}

impl Model {
    /// What some of its `trees` add up to for each row, with any base score and before the
    /// [link](Self::link). Of a boosted model, the first few trees are an earlier stage.
    pub fn margins(
        &self,
        table: &Table<'_>,
        trees: Range<usize>,
        runner: &Runner,
    ) -> Result<Array2<f64>, Error> {
        let inputs = Inputs::new(self.schema(), table)?;
        if trees == (0..self.n_trees()) {
            return Ok(self.forest().predict_inputs(&inputs, runner)?);
        }
        self.check_tree(trees.end.saturating_sub(1).max(trees.start))?;
        Ok(self
            .forest()
            .slice(trees.start..trees.end.max(trees.start))
            .predict_inputs(&inputs, runner)?)
    }
}
