//! The trait that makes a learner of a way to grow trees.

use std::fmt::Debug;
use std::sync::Arc;

use boscage_cpu::Runner;
use boscage_data::Schema;
use boscage_data::words::counted;
use boscage_metric::NamedMetric;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Error;
use crate::examples::Examples;
use crate::file::{FileError, Kind, Tagged};
use crate::model::{AnyForest, AnyTrainer, Model, Saved, TrainingOptions};
use crate::scores::Scores;
use crate::training::{Fitted, Folds, Purpose, Training, TrainingJob};

/// A recipe for a [`Model`]: its settings, and how they grow an ensemble.
///
/// Only [`grow`](Self::grow) is required. The model then has scores, cross-validation, a file,
/// importance, dependence, drawings and a report; and, where its rules and leaves allow, SHAP values
/// and ONNX. `docs/guides/extend.md` has an example.
///
/// # Laws
/// - The same settings and examples give the same forest, on any number of threads.
/// - If the [`options`](Self::options) have a sampler, each tree learns only from its bag.
/// - Settings are saved by the names of their fields. Give a new field a serde default, and older
///   files still open.
pub trait Trainer:
    Kind + Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static
{
    /// Grows the ensemble.
    fn grow(&self, job: &TrainingJob<'_>) -> Result<Fitted, Error>;

    /// What else training needs to know. A bagged forest gives its sampler here.
    fn options(&self) -> TrainingOptions {
        TrainingOptions::default()
    }

    /// Says which setting is out of range or does not suit the examples, before any work.
    fn check_examples(&self, _examples: &Examples<'_>) -> Result<(), Error> {
        Ok(())
    }

    /// What a model of so many trees is called, such as `Random forest of 100 trees`.
    fn describe(&self, n_trees: usize) -> String {
        format!("{} of {}", Self::KIND, counted(n_trees, "tree"))
    }

    /// Its settings for a model that was cut from one of its own, or merged from several.
    fn for_forest(&self, _forest: &dyn AnyForest) -> Result<Self, Error> {
        Ok(self.clone())
    }

    /// Fits a model. Rows without a target are left out.
    fn fit(&self, examples: &Examples<'_>) -> Result<Model, Error> {
        Ok(self.train(examples)?.model)
    }

    /// As [`fit`](Self::fit), with the by-products of training.
    fn train(&self, examples: &Examples<'_>) -> Result<Training, Error> {
        super::train(self, examples, None)
    }

    /// Trains with `model` as the [`earlier`](TrainingJob::earlier) one, whose columns, levels and
    /// classes the examples are read by.
    ///
    /// If they are not its own training rows there are no out-of-bag results, as it is unknown which
    /// of them the earlier trees saw.
    fn train_more(&self, model: &Model, examples: &Examples<'_>) -> Result<Training, Error> {
        super::train(self, examples, Some(model))
    }

    /// Scores predictions for rows that were held out of training, pooled over the folds, by
    /// `metrics` or else by the defaults.
    fn cross_validate(
        &self,
        examples: &Examples<'_>,
        folds: &Folds<'_>,
        metrics: &[NamedMetric],
    ) -> Result<Scores, Error> {
        super::cross_validation::cross_validate(self, examples, folds, metrics)
    }
}

impl<T: Trainer> AnyTrainer for T {
    fn training_options(&self) -> TrainingOptions {
        self.options()
    }

    fn check(&self, examples: &Examples<'_>) -> Result<(), Error> {
        self.check_examples(examples)
    }

    fn refit(&self, examples: &Examples<'_>, runner: &Runner) -> Result<Model, Error> {
        let options = TrainingOptions { runner: runner.clone(), ..self.options() };
        super::fit_unscored(self, options, examples, None)
    }

    fn fit_fold(
        &self,
        examples: &Examples<'_>,
        schema: &Schema,
        runner: &Runner,
    ) -> Result<Model, Error> {
        let options = TrainingOptions { runner: runner.clone(), ..self.options() };
        Ok(super::run(self, options, examples, schema.clone(), None, Purpose::Fold)?.model)
    }

    fn adopt(&self, model: &mut Model) -> Result<(), Error> {
        let trainer = self.for_forest(model.forest())?;
        model.metadata.description = trainer.describe(model.n_trees());
        model.trainer = Saved::trainer(&trainer)?;
        Ok(())
    }
}

impl Saved<dyn AnyTrainer> {
    pub(crate) fn trainer<T: Trainer>(trainer: &T) -> Result<Self, FileError> {
        // Reading it back drops what is not a setting: a monitor must not outlive its work.
        Self::read::<T>(Tagged::of(trainer)?)
    }

    pub(crate) fn read<T: Trainer>(tagged: Tagged) -> Result<Self, FileError> {
        Ok(Self { value: Some(Arc::new(tagged.read::<T>()?)), tagged })
    }
}
