//! Settings that are saved with the names of their fields, so that adding one needs no new format.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::file::{FileError, Kind};

/// A value as MessagePack, and the name of its kind.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tagged {
    pub(crate) kind: String,
    bytes: Vec<u8>,
}

impl Tagged {
    pub(crate) fn of<T: Kind + Serialize>(value: &T) -> Result<Self, FileError> {
        Self::named(T::KIND, value)
    }

    pub(crate) fn named(kind: &str, value: &impl Serialize) -> Result<Self, FileError> {
        let bytes = rmp_serde::to_vec_named(value).map_err(|error| failure(kind, error))?;
        Ok(Self { kind: kind.into(), bytes })
    }

    pub(crate) fn read<T: DeserializeOwned>(&self) -> Result<T, FileError> {
        /// Few enough that the nesting of a damaged file cannot overflow the stack.
        const MOST_LEVELS: usize = 64;
        let mut reader = rmp_serde::Deserializer::from_read_ref(&self.bytes);
        reader.set_max_depth(MOST_LEVELS);
        T::deserialize(&mut reader).map_err(|error| failure(&self.kind, error))
    }
}

fn failure(kind: &str, error: impl ToString) -> FileError {
    FileError::Section { name: kind.into(), problem: error.to_string() }
}
