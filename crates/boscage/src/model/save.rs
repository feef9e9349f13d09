//! Saving a model.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Error;
use crate::file::{FileError, ModelFile, Tagged};
use crate::model::Model;

pub(crate) const ATTACHED: &str = "attached/";
pub(crate) const HEAD: &str = "head";
pub(crate) const METADATA: &str = "metadata";
pub(crate) const TRAINER: &str = "trainer";

impl Model {
    /// Keeps a value with the model and in its file, under a name of the caller's choice.
    pub fn attach(&mut self, name: &str, value: &impl Serialize) -> Result<(), Error> {
        Ok(self.attachments.put(&format!("{ATTACHED}{name}"), value)?)
    }

    /// The value that was [attached](Self::attach) under a name.
    pub fn attachment<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Error> {
        Ok(self.attachments.optional(&format!("{ATTACHED}{name}"))?)
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        Ok(self.to_file()?.to_bytes())
    }

    /// Writes its file. If that fails or is interrupted, an earlier file stays whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.to_file()?.save(path)
    }

    fn to_file(&self) -> Result<ModelFile, FileError> {
        let mut file = self.attachments.clone();
        self.forest.put_in(&mut file)?;
        file.put(HEAD, &self.head.tagged)?;
        file.put(TRAINER, &self.trainer.tagged)?;
        file.put(METADATA, &Tagged::named(METADATA, &self.metadata)?)?;
        Ok(file)
    }
}
