//! A fitted recommender, and its file.

use std::collections::BTreeMap;
use std::path::Path;

use boscage::data::words::{counted, quoted};
use boscage::file::FileError;
use boscage::{Model, ModelFile, Notice, Runner, Table, Topic};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::ids::NEW;
use crate::interactions::{Catalogue, Columns, Interactions};
use crate::ranker::Ranker;
use crate::rater::Rater;
use crate::recipe::Recipe;

/// The forests, with the simple models that give them their features.
///
/// It holds which users have had which items, and their ratings: guard its file as the data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recommender {
    pub(crate) catalogue: Catalogue,
    pub(crate) rater: Option<Rater>,
    pub(crate) ranker: Ranker,
    /// Whatever its user wants to keep with it and in its file.
    pub notes: BTreeMap<String, String>,
}

/// What a [`Recommender`] predicts for the rows of a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Predictions {
    /// One for each row.
    pub values: Vec<f64>,
    /// The number of rows whose user is new.
    pub n_new_users: usize,
    /// The number of rows whose item is new.
    pub n_new_items: usize,
    /// Those counts in words, where they are not 0.
    pub notices: Vec<Notice>,
}

impl Recipe {
    /// Fits the simple models and the forests.
    pub fn fit(&self, data: &Interactions) -> Result<Recommender, Error> {
        self.check_for(data)?;
        let is_rated = data.rows.iter().any(|row| row.is_rated());
        let rater = is_rated.then(|| Rater::fit(data, self)).transpose()?;
        let (catalogue, ranker) = (data.catalogue.clone(), Ranker::fit(data, self)?);
        Ok(Recommender { catalogue, rater, ranker, notes: BTreeMap::new() })
    }
}

impl Recommender {
    const KIND: &str = "recommender";
    const RECENCY: &str = "recency";
    const FORESTS: [&str; 2] = ["rating forest", "list forest"];

    /// The names of the columns that it was fitted on.
    pub fn columns(&self) -> &Columns {
        &self.catalogue.columns
    }

    /// Predicts each row of a table that has the user and item columns: its rating or, if training
    /// had no ratings, its score in a list.
    pub fn predict(&self, table: &Table<'_>, runner: &Runner) -> Result<Predictions, Error> {
        let (catalogue, pairs) = (&self.catalogue, self.catalogue.pairs(table)?);
        let values = match &self.rater {
            Some(rater) => {
                rater.predict_each(catalogue, &pairs, runner)?.iter().map(|each| each[0]).collect()
            }
            None => self.ranker.predict(catalogue, &pairs, runner)?,
        };
        let n_new_users = pairs.iter().filter(|pair| pair.0 == NEW).count();
        let n_new_items = pairs.iter().filter(|pair| pair.1 == NEW).count();
        let counts = [n_new_users, n_new_items].into_iter().zip(catalogue.columns.names());
        let notices = counts.filter(|&(n_rows, _)| n_rows > 0).map(|(n_rows, name)| {
            let rows = counted(n_rows, "row");
            Topic::UnseenLevels.notice(format!("{} is new in {rows}", quoted(name)))
        });
        Ok(Predictions { values, n_new_users, n_new_items, notices: notices.collect() })
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        Ok(self.to_file()?.to_bytes())
    }

    /// The recommender that some bytes of a file hold.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_file(&ModelFile::from_bytes(bytes)?, "the model")
    }

    /// Writes its file. If that fails or is interrupted, an earlier file stays whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(self.to_file()?.save(path)?)
    }

    /// Reads a recommender's file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::from_file(&ModelFile::load(path)?, &path.to_string_lossy()).map_err(|error| {
            match error {
                Error::Library(boscage::Error::Model(problem)) => {
                    boscage::Error::ModelFile { path: path.into(), problem }.into()
                }
                other => other,
            }
        })
    }

    fn to_file(&self) -> Result<ModelFile, Error> {
        let mut file = ModelFile::new();
        file.put("kind", &Self::KIND)?;
        file.put(Self::KIND, self)?;
        self.ranker
            .models
            .recency
            .iter()
            .try_for_each(|recency| file.put(Self::RECENCY, recency))?;
        let forests =
            [self.rater.as_ref().and_then(|r| r.forest.as_ref()), self.ranker.forest.as_ref()];
        for (name, forest) in Self::FORESTS.into_iter().zip(forests) {
            file.put(name, &forest.map(Model::to_bytes).transpose()?)?;
        }
        Ok(file)
    }

    fn from_file(file: &ModelFile, name: &str) -> Result<Self, Error> {
        if file.kind()? != Self::KIND {
            return Err(Error::NotARecommender(name.into()));
        }
        let forest = |name| {
            let bytes: Option<Vec<u8>> = file.get(name)?;
            match bytes.as_deref().map(Model::from_bytes).transpose()? {
                Some(forest) if forest.outputs().len() != 1 => Err(Error::from(FileError::Unsound)),
                forest => Ok(forest),
            }
        };
        let mut loaded: Self = file.get(Self::KIND)?;
        let Self { catalogue, rater, ranker, .. } = &mut loaded;
        if let Some(rater) = rater {
            rater.forest = forest(Self::FORESTS[0])?;
        }
        ranker.forest = forest(Self::FORESTS[1])?;
        ranker.models.recency =
            file.has(Self::RECENCY).then(|| file.get(Self::RECENCY)).transpose()?;
        let is_sound = catalogue.is_sound()
            && rater.as_ref().is_none_or(|rater| rater.is_sound(catalogue))
            && ranker.models.is_sound(catalogue);
        if is_sound { Ok(loaded) } else { Err(FileError::Unsound.into()) }
    }
}

pub(crate) fn check_k(k: usize) -> Result<(), Error> {
    if k == 0 { Err(Error::setting("k", k, "at least 1")) } else { Ok(()) }
}
