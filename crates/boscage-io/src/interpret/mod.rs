//! From raw columns to a table's: guessed for [`training`], or converted for [`prediction`].

mod dates;
pub(crate) mod draft;
mod guess;
mod levels;
pub(crate) mod prediction;
pub(crate) mod settle;
pub(crate) mod training;
