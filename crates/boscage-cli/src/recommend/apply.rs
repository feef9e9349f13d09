//! `boscage recommend predict` and `boscage recommend top`.

use std::path::PathBuf;

use boscage::Table;
use boscage_io::ReadOptions;
use boscage_recommend::{Columns, Error, Query, Recommender};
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

    /// What users, new or known, have had since training: a table with the user and item columns,
    /// and perhaps the time. Without --users, the lists are theirs
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,

    /// A table whose item column has the only items to choose from
    #[arg(long, value_name = "FILE")]
    candidates: Option<PathBuf>,

    #[command(flatten)]
    writing: Writing,

    #[command(flatten)]
    reading: Reading,
}

impl Top {
    pub(super) fn run(self) -> Result {
        let files = [&self.users, &self.history, &self.candidates].into_iter().flatten();
        self.writing.check(&Vec::from_iter(files.chain([&self.model]).map(|path| &**path)))?;
        let progress = Progress::new("making lists");
        let (recommender, runner) = (Recommender::load(&self.model)?, self.reading.runner());
        let Columns { user, item, .. } = recommender.columns();
        let read = |path: &Option<PathBuf>, ids: &[&String], only: Vec<String>| {
            let options = ReadOptions { only, ..self.reading.options() };
            path.as_ref().map(|path| File::read(path, ids, options, &progress)).transpose()
        };
        let (users, history) = (
            read(&self.users, &[user], vec![user.clone()])?,
            read(&self.history, &[user, item], vec![])?,
        );
        let candidates = read(&self.candidates, &[item], vec![item.clone()])?;
        // Each file is tried alone, so that an error names the right one.
        for (file, names) in
            [(&users, &[user][..]), (&history, &[user, item]), (&candidates, &[item])]
        {
            file.iter().try_for_each(|file| {
                file.with(|table| {
                    names.iter().try_for_each(|name| Recommender::check_ids(table, name))
                })
            })?;
        }
        let [users, fresh, candidates] =
            [&users, &history, &candidates].map(|file| file.as_ref().map(|file| &file.table));
        let top =
            || recommender.top_for(Query { users, history: fresh, candidates }, self.k, &runner);
        let lists = history.as_ref().map_or_else(|| Ok(top()?), |file| file.with(|_| top()))?;
        lists.notices().iter().for_each(|notice| progress.note(notice));
        let table = lists.to_table()?;
        drop(progress);
        self.writing.write(|write| write(&table))
    }
}

/// List the items nearest to an item
#[derive(Args)]
pub(super) struct Similar {
    /// A recommender that was saved by `recommend train`, from Python or from Rust
    model: PathBuf,

    /// An item's id; repeat it for several [default: every item]
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    item: Vec<String>,

    /// The length of each list, up to 50
    #[arg(short, value_name = "N", default_value_t = 10)]
    k: usize,

    #[command(flatten)]
    writing: Writing,
}

impl Similar {
    pub(super) fn run(self) -> Result {
        self.writing.check(&[&self.model])?;
        let recommender = Recommender::load(&self.model)?;
        let ids = Vec::from_iter(self.item.iter().map(String::as_str));
        let items = Table::from_columns([(&*recommender.columns().item, ids.into())])
            .map_err(Error::from)?;
        let table = recommender.similar(Some(&items).filter(|_| !self.item.is_empty()), self.k)?;
        self.writing.write(|write| write(&table))
    }
}
