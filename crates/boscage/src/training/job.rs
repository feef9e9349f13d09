//! What a trainer is given, and what it gives back.

use std::sync::OnceLock;

use boscage_cpu::Runner;
use boscage_data::{Dataset, Notice, Schema};
use ndarray::Array2;
use serde::Serialize;

use crate::error::Error;
use crate::evaluate::TrainingData;
use crate::examples::Examples;
use crate::file::{FileError, Kind};
use crate::model::{AnyForest, AnyTrainer, Head, Metadata, Model, Saved, TargetHead};
use crate::training::Trainer;

/// One call of [`Trainer::grow`].
pub struct TrainingJob<'a> {
    /// The rows, each of which has a target.
    pub examples: &'a Examples<'a>,
    /// The columns and levels that the forest must read.
    pub schema: Schema,
    /// The targets, weights and groups of the rows, without their features. The weights include
    /// those of the classes.
    pub rows: Dataset,
    /// A model to go on from. The forest that is given back replaces its own.
    pub earlier: Option<&'a Model>,
    /// Whether the caller wants scores. If not, none need be [held out](Fitted::held_out) for them.
    pub is_scored: bool,
    /// The threads, and who watches the work.
    pub runner: &'a Runner,
    pub(super) coded: OnceLock<TrainingData>,
}

impl TrainingJob<'_> {
    /// The rows with their features, coded for the splitters on first use.
    pub fn data(&self) -> Result<&Dataset, Error> {
        Ok(&self.coded()?.data)
    }

    pub(crate) fn coded(&self) -> Result<&TrainingData, Error> {
        if let Some(coded) = self.coded.get() {
            return Ok(coded);
        }
        let data = self.examples.code(
            self.schema.clone(),
            self.rows.weights().map(Vec::from),
            self.runner,
        )?;
        Ok(self.coded.get_or_init(|| TrainingData::new(data, self.examples)))
    }
}

/// An ensemble that a [`Trainer`] grew.
pub struct Fitted {
    pub(super) forest: Box<dyn AnyForest>,
    pub(super) head: Result<Saved<dyn Head>, FileError>,
    pub(super) trainer: Option<Result<Saved<dyn AnyTrainer>, FileError>>,
    pub(super) held_out: Option<Array2<f64>>,
    pub(super) left_out: Vec<usize>,
    pub(super) notices: Vec<Notice>,
}

impl Fitted {
    /// A [`Forest`](boscage_ensemble::Forest) that predicts the target just as it is. For another
    /// [`Ensemble`](boscage_ensemble::Ensemble), pass its `Forest::from_ensemble`.
    pub fn new(forest: impl AnyForest) -> Self {
        Self::boxed(Box::new(forest))
    }

    pub(crate) fn boxed(forest: Box<dyn AnyForest>) -> Self {
        let head = Saved::head(TargetHead::default());
        Self { forest, head, trainer: None, held_out: None, left_out: vec![], notices: vec![] }
    }

    /// Says what the forest's sums mean.
    #[must_use]
    pub fn head(self, head: impl Head + Kind + Serialize) -> Self {
        Self { head: Saved::head(head), ..self }
    }

    /// The settings that the model is to keep, if the trainer chose some by itself.
    #[must_use]
    pub fn settings(self, chosen: &impl Trainer) -> Self {
        Self { trainer: Some(Saved::trainer(chosen)), ..self }
    }

    /// For each row, the sums of a like ensemble that did not learn from it, or NaN. They give a
    /// model without bags its scores, intervals and label sets.
    #[must_use]
    pub fn held_out(self, sums: Array2<f64>) -> Self {
        Self { held_out: Some(sums), ..self }
    }

    /// Adds something that the user should be told.
    #[must_use]
    pub fn notice(mut self, notice: Notice) -> Self {
        self.notices.push(notice);
        self
    }

    /// The features that the trees were not allowed, because most of their values occur once.
    #[must_use]
    pub fn left_out(self, left_out: Vec<usize>) -> Self {
        Self { left_out, ..self }
    }

    /// The model of a trainer that has no target, and that learned from `n_rows` rows.
    pub fn into_model(self, trainer: &impl Trainer, n_rows: usize) -> Result<Model, Error> {
        let saved = self.trainer.unwrap_or_else(|| Saved::trainer(trainer))?;
        let mut model = Model::new(self.forest, self.head?, saved)?;
        model.metadata = Metadata {
            description: trainer.describe(model.n_trees()),
            outputs: model.head().outputs(&[], model.form()),
            n_rows,
            with_missing: (0..model.schema().n_features()).collect(),
            ..Metadata::default()
        };
        Ok(model)
    }
}
