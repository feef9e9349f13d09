//! Tables in files: read [`whole`] for training, or in [`batches`] by a model's schema.

pub(crate) mod batches;
mod converted;
pub(crate) mod guessed;
mod names;
mod open;
pub(crate) mod request;
pub(crate) mod source;
mod sparse;
pub(crate) mod whole;
