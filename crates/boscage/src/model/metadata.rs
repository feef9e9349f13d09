//! What a model keeps of its training.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use boscage_cpu::Runner;
use boscage_data::Schema;
use boscage_sample::Sampler;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::examples::{Decision, Examples, Output};
use crate::file::Tagged;
use crate::model::Model;
use crate::scores::{Calibration, ColumnProfile, ConformalScores, Fingerprint, Scores, Sketch};
use crate::settings::{ClassWeights, CriterionKind};

/// It is saved with the names of its fields, so one with a default can be added in the same format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Metadata {
    pub(crate) description: String,
    pub(crate) outputs: Vec<Output>,
    /// What it learned from, if that is not what it predicts.
    pub(crate) targets: Vec<Output>,
    pub(crate) indicated: Option<String>,
    pub(crate) positive: Option<usize>,
    pub(crate) decision: Decision,
    pub(crate) time: Option<String>,
    pub(crate) n_rows: usize,
    /// The features that had a missing value, rising.
    pub(crate) with_missing: Vec<usize>,
    /// The prediction that ignores the features.
    pub(crate) prior: Vec<f64>,
    /// `None` if the trees learned from different rows.
    pub(crate) fingerprint: Option<Fingerprint>,
    pub(crate) sketch: Option<Sketch>,
    /// Of the columns that are watched for drift, the most important first.
    pub(crate) profiles: Vec<ColumnProfile>,
    /// These three hold for these very trees, so a model that is made from this one has none.
    pub(crate) scores: Option<Scores>,
    pub(crate) conformal: Option<ConformalScores>,
    pub(crate) calibration: Option<Calibration>,
}

impl Metadata {
    pub(crate) fn add_missing(&mut self, features: &[usize]) {
        self.with_missing.extend(features);
        self.with_missing.sort_unstable();
        self.with_missing.dedup();
    }
}

/// A part of a model, with what a file has of it. A program that does not know its kind has only that.
#[derive(Debug)]
pub(crate) struct Saved<T: ?Sized> {
    pub(crate) tagged: Tagged,
    pub(crate) value: Option<Arc<T>>,
}

impl<T: ?Sized> Clone for Saved<T> {
    fn clone(&self) -> Self {
        Self { tagged: self.tagged.clone(), value: self.value.clone() }
    }
}

/// What training needs to know of a [`Trainer`](crate::Trainer), beside how it grows trees.
#[derive(Default)]
pub struct TrainingOptions {
    /// What draws the bag of each tree, if the forest is bagged. It gives out-of-bag scores.
    pub sampler: Option<Box<dyn Sampler>>,
    /// Whether training leaves those scores out.
    pub skip_out_of_bag: bool,
    /// Whether probabilities are calibrated on rows that the trees did not see.
    pub calibrate: bool,
    /// A factor on the weight of each class.
    pub class_weights: ClassWeights,
    /// What the impurity of a regression leaf measures, if it is not the variance.
    pub criterion: Option<CriterionKind>,
    /// The seed of folds and shuffles.
    pub seed: u64,
    /// The threads, and who watches the work.
    pub runner: Runner,
}

impl TrainingOptions {
    /// Those of a forest whose trees are grown on this sampler's bags.
    pub fn bagged(sampler: impl Sampler + 'static) -> Self {
        Self { sampler: Some(Box::new(sampler)), ..Self::default() }
    }
}

/// A [`Trainer`](crate::Trainer) of any type, as its model keeps it.
pub(crate) trait AnyTrainer: Any + Debug + Send + Sync {
    fn training_options(&self) -> TrainingOptions;

    fn check(&self, examples: &Examples<'_>) -> Result<(), Error>;

    /// Another model with the same settings, and no scores.
    fn refit(&self, examples: &Examples<'_>, runner: &Runner) -> Result<Model, Error>;

    /// Just the trees and the head of such a model, with this schema.
    fn fit_fold(
        &self,
        examples: &Examples<'_>,
        schema: &Schema,
        runner: &Runner,
    ) -> Result<Model, Error>;

    /// Gives a model of some of its trees, or of more, the settings that would have grown it.
    fn adopt(&self, model: &mut Model) -> Result<(), Error>;
}
