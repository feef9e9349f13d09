//! `boscage recommend predict` and `boscage recommend top`.

use std::path::PathBuf;

use boscage::Table;
use boscage_io::ReadOptions;
use boscage_recommend::{Error, Recommender};
use clap::Args;

use super::File;
use crate::args::{Reading, Writing};
use crate::failure::Result;
use crate::progress::Progress;

/// Predict the rating of each row's user and item or, without ratings, its score in a list
#[derive(Args)]
pub(super) struct Predict {
    /// A recommender that was saved by `recommend train`, from Python or from Rust
    model: PathBuf,

    /// A table with the user and item columns; `-` is standard input
    pairs: PathBuf,

    #[command(flatten)]
    writing: Writing,

    #[command(flatten)]
    reading: Reading,
}

impl Predict {
    pub(super) fn run(self) -> Result {
        self.writing.check(&[&self.model, &self.pairs])?;
        let progress = Progress::new("predicting");
        let recommender = Recommender::load(&self.model)?;
        let ids = [&recommender.columns().user, &recommender.columns().item];
        let options = ReadOptions { only: ids.map(String::clone).into(), ..self.reading.options() };
        let table = File::read(&self.pairs, &ids, options, &progress)?.with(|pairs| {
            let predictions = recommender.predict(pairs, &self.reading.runner())?;
            predictions.notices.iter().for_each(|notice| progress.note(notice));
            let mut columns = Vec::new();
            for name in ids {
                let ids = pairs.column(pairs.position(name)?).to_categories().into_owned();
                columns.push((name.as_str(), ids.into()));
            }
            columns.push(("prediction", predictions.values.into()));
            Table::from_columns(columns).map_err(Error::from)
        })?;
        drop(progress);
        self.writing.write(|write| write(&table))
    }
}

/// List the best items that each user has not had
#[derive(Args)]
pub(super) struct Top {
    /// A recommender that was saved by `recommend train`, from Python or from Rust
    model: PathBuf,

    /// The length of the lists
    #[arg(short, value_name = "N", default_value_t = 10)]
    k: usize,

    /// A table with the user column, of those who are to get a list [default: all that are known]
    #[arg(long, value_name = "FILE")]
    users: Option<PathBuf>,

    #[command(flatten)]
    writing: Writing,

    #[command(flatten)]
    reading: Reading,
}

impl Top {
    pub(super) fn run(self) -> Result {
        let inputs: Vec<_> = [&self.model].into_iter().chain(&self.users).map(|p| &**p).collect();
        self.writing.check(&inputs)?;
        let progress = Progress::new("making lists");
        let (recommender, runner) = (Recommender::load(&self.model)?, self.reading.runner());
        let lists = match &self.users {
            None => recommender.top(None, self.k, &runner)?,
            Some(path) => {
                let user = &recommender.columns().user;
                let options = ReadOptions { only: vec![user.clone()], ..self.reading.options() };
                File::read(path, &[user], options, &progress)?
                    .with(|users| recommender.top(Some(users), self.k, &runner))?
            }
        };
        lists.notices().iter().for_each(|notice| progress.note(notice));
        let table = lists.to_table()?;
        drop(progress);
        self.writing.write(|write| write(&table))
    }
}
