//! Reading a whole table, for training.

use super::guessed::{self, Loaded};
use super::open::{Opened, open};
use super::source::Source;
use super::sparse;
use crate::error::{Error, Problem, Result};
use crate::options::ReadOptions;

/// Reads a whole table, and guesses the kind of each column that `options` does not force.
pub fn read(source: &Source, options: &ReadOptions) -> Result<Loaded, Error> {
    let source = source.rereadable()?;
    let loaded = load(&source, options);
    let loaded = if source.has_changed() { Err(Problem::Changed) } else { loaded };
    loaded.map_err(|problem| source.error(problem))
}

fn load(source: &Source, options: &ReadOptions) -> Result<Loaded> {
    let lists = [&options.categorical, &options.numeric, &options.ignore, &options.only];
    let named = options.target.iter().chain(lists.into_iter().flatten());
    let named = Vec::from_iter(named.map(String::as_str));
    let reopen = || match open(source, options, &named)? {
        Opened::Sheet(sheet) => Ok(sheet),
        Opened::Libsvm(_) => Err(Problem::Changed),
    };
    match open(source, options, &named)? {
        Opened::Sheet(sheet) => guessed::load(sheet, reopen, options),
        Opened::Libsvm(chunks) => sparse::load(chunks, options),
    }
}
