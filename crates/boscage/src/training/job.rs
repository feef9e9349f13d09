//! What a trainer is given, and what it gives back.

use std::sync::OnceLock;

use boscage_cpu::Runner;
use boscage_data::{Dataset, Inputs, Notice, Schema, SettingError, numbers_rows};
use ndarray::Array2;
use serde::Serialize;

use crate::error::Error;
use crate::evaluate::TrainingData;
use crate::examples::Examples;
use crate::file::{FileError, Kind};
use crate::model::{AnyForest, AnyTrainer, Head, Metadata, Model, Saved, TargetHead};
use crate::scores::row_hash;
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

    /// For a trainer that holds rows out, a group for each, unless each can be on its own: the given
    /// groups, or else the sets of duplicates, which a notice then counts.
    pub fn groups_to_hold_out(&self) -> Result<(Option<Vec<u32>>, Option<Notice>), Error> {
        if let Some(groups) = self.rows.groups() {
            return Ok((Some(groups.to_vec()), None));
        }
        // Most large tables have no rows that are equal in a few dozen features, and are spared the coding.
        let n_features = self.schema.n_features();
        let inputs = Inputs::new(&self.schema, &self.examples.table)?;
        let features = (0..n_features).step_by(n_features.div_ceil(64).max(1));
        let features = Vec::from_iter(features.filter(|&at| !numbers_rows(&inputs, at)));
        let mut hashes = row_hash::of_inputs(&inputs, &features);
        row_hash::add_target(&mut hashes, self.rows.target());
        hashes.sort_unstable();
        if hashes.is_sorted_by(|a, b| a < b) {
            return Ok((None, None));
        }
        let duplicates = self.coded()?.duplicates();
        let notice = duplicates.notice("they are held out together");
        let firsts = duplicates.firsts(hashes.len()).into_iter().map(|row| row as u32);
        Ok((notice.is_some().then(|| firsts.collect()), notice))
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
    pub(super) folds: Vec<(Box<dyn AnyForest>, Vec<usize>)>,
    pub(super) auxiliary: Vec<(&'static str, Vec<f64>)>,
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
        Self {
            forest,
            head,
            trainer: None,
            held_out: None,
            folds: vec![],
            auxiliary: vec![],
            left_out: vec![],
            notices: vec![],
        }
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

    /// Adds a like ensemble that did not learn from some `rows`. Shuffling their columns gives a
    /// model without bags its [top features](crate::Training::quick_importance).
    #[must_use]
    pub fn fold(mut self, forest: impl AnyForest, rows: Vec<usize>) -> Self {
        self.folds.push((Box::new(forest), rows));
        self
    }

    /// Adds an auxiliary column to the training rows, for the head's
    /// [diagnosis](crate::model::Diagnose) of them. The model does not keep it.
    #[must_use]
    pub fn auxiliary(mut self, name: &'static str, values: Vec<f64>) -> Self {
        self.auxiliary.push((name, values));
        self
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

    /// The model of a trainer that has no target, and that learned from `n_rows` rows. Its head must
    /// say that it is [without one](Head::without_target), and name its [outputs](Head::outputs).
    pub fn into_model(self, trainer: &impl Trainer, n_rows: usize) -> Result<Model, Error> {
        let mut model = self.into_unnamed_model(trainer, n_rows)?;
        if model.head().without_target().is_some() {
            model.metadata.outputs = model.head().outputs(&[], model.form());
        }
        if !model.is_sound() {
            let needs = "a head that has no target, and that names its predictions";
            return Err(SettingError::needs("a model without examples", needs).into());
        }
        Ok(model)
    }

    /// A model that has yet to name its outputs, for which its head may need the targets.
    pub(super) fn into_unnamed_model(
        self,
        trainer: &impl Trainer,
        n_rows: usize,
    ) -> Result<Model, Error> {
        let saved = self.trainer.unwrap_or_else(|| Saved::trainer(trainer))?;
        let mut model = Model::new(self.forest, self.head?, saved)?;
        model.metadata = Metadata {
            description: trainer.describe(model.n_trees()),
            n_rows,
            with_missing: (0..model.schema().n_features()).collect(),
            ..Metadata::default()
        };
        Ok(model)
    }
}
