//! `boscage recommend`.

mod apply;
mod evaluate;
mod learning;
mod train;

use std::path::Path;

use boscage::Table;
use boscage_io::{Loaded, Places, ReadOptions, Source};
use boscage_recommend::Error;
use clap::{Args, Subcommand};

use crate::failure::{Failure, Result};
use crate::progress::Progress;

/// Learn from who had which item: predict ratings, and list the best items for each user
#[derive(Args)]
#[command(after_help = "\
Examples:
  boscage recommend train ratings.csv --user userId --item movieId --rating rating --output films.bsc
  boscage recommend top films.bsc -k 10")]
pub(crate) struct Recommend {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Train(train::Train),
    Predict(apply::Predict),
    Top(apply::Top),
    Similar(apply::Similar),
    Evaluate(evaluate::Evaluate),
}

impl Recommend {
    pub(crate) fn run(self) -> Result {
        match self.command {
            Command::Train(command) => command.run(),
            Command::Predict(command) => command.run(),
            Command::Top(command) => command.run(),
            Command::Similar(command) => command.run(),
            Command::Evaluate(command) => command.run(),
        }
    }
}

/// A table that was read.
struct File {
    source: Source,
    table: Table<'static>,
    places: Places,
}

impl File {
    /// Reads a table, with the columns `ids` as they are spelled.
    fn read(
        path: &Path,
        ids: &[&String],
        options: ReadOptions,
        progress: &Progress,
    ) -> Result<Self> {
        let (source, categorical) = (Source::path(path), ids.iter().copied().cloned().collect());
        let Loaded { table, places, notices, .. } =
            boscage_io::read(&source, &ReadOptions { categorical, ..options })?;
        notices.iter().for_each(|notice| progress.note(format!("{}: {notice}", source.name())));
        Ok(Self { source, table, places })
    }

    /// What `work` makes of the table. An error gets the file's name, and a line for its row.
    fn with<T>(&self, work: impl FnOnce(&Table<'_>) -> Result<T, Error>) -> Result<T> {
        work(&self.table).map_err(|error| {
            let message = match &error {
                Error::Setting { .. } | Error::RepeatedColumn(_) => return error.into(),
                Error::Cell { column, row, found, expected } => {
                    let place = self.places.of(*row);
                    format!("column `{column}` has {found} in {place}; expected {expected}")
                }
                other => other.to_string(),
            };
            Failure::Failed(format!("{}: {message}", self.source.name()))
        })
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Library(error) => error.into(),
            Error::Setting { name, value, expected } => {
                let dashes = if name.len() == 1 { "-" } else { "--" };
                let option = name.replace('_', "-");
                Self::Usage(format!("{dashes}{option} is {value}; expected {expected}"))
            }
            Error::Needs { .. } | Error::RepeatedColumn(_) => Self::Usage(error.to_string()),
            other => Self::Failed(other.to_string()),
        }
    }
}
