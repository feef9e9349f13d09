//! Opening a model's file.

mod legacy;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use boscage_split::{BinaryRule, MultiwayRule, Rule};
use boscage_tree::{DecisionTree, Leaves, ProbabilityLeaves, RegressionLeaves};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Error;
use crate::file::{FileError, Kind, ModelFile, Tagged, kind_of};
use crate::learner::{BoostLearner, Isolation, IsolationLearner, Learner};
use crate::model::{
    ATTACHED, AnyForest, AnyTrainer, HEAD, Head, METADATA, Model, Saved, TRAINER, TargetHead,
};
use crate::training::Trainer;

type ForestReader = fn(&ModelFile) -> Result<Box<dyn AnyForest>, FileError>;
type Reader<T> = fn(Tagged) -> Result<Saved<T>, FileError>;

/// The kinds of forest, head and trainer that a program can open. The default has the built-in ones.
///
/// A model needs its forest and its head to be known. With an unknown trainer it opens, and lacks only
/// what takes the trainer: out-of-bag predictions, and the second model of a report.
#[derive(Clone, Debug)]
pub struct Kinds {
    forests: BTreeMap<String, ForestReader>,
    heads: BTreeMap<&'static str, Reader<dyn Head>>,
    trainers: BTreeMap<&'static str, Reader<dyn AnyTrainer>>,
}

impl Default for Kinds {
    fn default() -> Self {
        Self { forests: BTreeMap::new(), heads: BTreeMap::new(), trainers: BTreeMap::new() }
            .forest::<BinaryRule, RegressionLeaves>()
            .forest::<BinaryRule, ProbabilityLeaves>()
            .forest::<MultiwayRule, ProbabilityLeaves>()
            .head::<TargetHead>()
            .head::<Isolation>()
            .trainer::<Learner>()
            .trainer::<BoostLearner>()
            .trainer::<IsolationLearner>()
    }
}

impl Kinds {
    /// Adds forests of these rules and leaves.
    #[must_use]
    pub fn forest<R: Rule + Kind, L: Leaves + Kind + 'static>(mut self) -> Self
    where
        DecisionTree<R, L>: Clone + Serialize + DeserializeOwned,
    {
        self.forests.insert(kind_of::<R, L>(), |file| Ok(Box::new(file.forest::<R, L>()?)));
        self
    }

    /// Adds a head.
    #[must_use]
    pub fn head<H: Head + Kind + DeserializeOwned>(mut self) -> Self {
        self.heads.insert(H::KIND, |tagged| {
            Ok(Saved { value: Some(Arc::new(tagged.read::<H>()?)), tagged })
        });
        self
    }

    /// Adds a trainer.
    #[must_use]
    pub fn trainer<T: Trainer>(mut self) -> Self {
        self.trainers.insert(T::KIND, Saved::read::<T>);
        self
    }

    /// The model that some bytes of a file hold.
    pub fn from_bytes(&self, bytes: &[u8]) -> Result<Model, Error> {
        Ok(self.open(ModelFile::from_bytes(bytes)?)?)
    }

    /// Reads a model's file.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Model, Error> {
        let path = path.as_ref();
        self.open(ModelFile::load(path)?)
            .map_err(|problem| Error::ModelFile { path: path.into(), problem })
    }

    fn open(&self, mut file: ModelFile) -> Result<Model, FileError> {
        let kind = file.kind()?;
        let forest = self.forests.get(&kind).ok_or(FileError::Kind(kind))?(&file)?;
        let mut model = match file.has(METADATA) {
            true => self.assemble(forest, &file)?,
            false => legacy::migrate(forest, &mut file)?,
        };
        file.retain(|name| name.starts_with(ATTACHED));
        model.attachments = file;
        if model.is_sound() { Ok(model) } else { Err(FileError::Unsound) }
    }

    fn assemble(&self, forest: Box<dyn AnyForest>, file: &ModelFile) -> Result<Model, FileError> {
        let (head, trainer): (Tagged, Tagged) = (file.get(HEAD)?, file.get(TRAINER)?);
        let head =
            self.heads.get(&*head.kind).ok_or_else(|| FileError::Kind(head.kind.clone()))?(head)?;
        let trainer = match self.trainers.get(&*trainer.kind) {
            Some(read) => read(trainer)?,
            None => Saved { tagged: trainer, value: None },
        };
        let mut model = Model::new(forest, head, trainer).map_err(|_| FileError::Unsound)?;
        model.metadata = file.get::<Tagged>(METADATA)?.read()?;
        Ok(model)
    }
}

impl Model {
    /// The model that some bytes of a file hold. For kinds of your own, see [`Kinds`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Kinds::default().from_bytes(bytes)
    }

    /// Reads a model's file. For kinds of your own, see [`Kinds`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Kinds::default().load(path)
    }
}
