//! `boscage neighbours`.

use std::path::PathBuf;

use boscage::explain::Similarity;
use boscage::{Column, Table};
use boscage_io::{Batch, Request, Source};
use clap::Args;

use crate::args::labelled::read_whole;
use crate::args::{Reading, Writing};
use crate::failure::Result;
use crate::files::Opened;
use crate::progress::Progress;

/// List the training rows that a model takes to be most like each row of a table
#[derive(Args)]
#[command(after_help = "\
Example:
  boscage neighbours titanic.bsc new.csv --training titanic.csv --keep Name -k 3")]
pub(crate) struct Neighbours {
    /// A model that was saved by `train`, from Python or from Rust
    model: PathBuf,

    /// The table, with the model's features in any order; `-` is standard input
    data: PathBuf,

    /// The table to find neighbours in, as a model holds no rows
    #[arg(long, value_name = "FILE")]
    training: PathBuf,

    /// The most neighbours of a row
    #[arg(short, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    k: u32,

    /// Give the share of the trees in which two rows share a leaf, in place of the forest weight
    #[arg(long)]
    proximity: bool,

    /// Columns of both tables to copy, such as an id
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    keep: Vec<String>,

    #[command(flatten)]
    writing: Writing,

    #[command(flatten)]
    reading: Reading,
}

impl Neighbours {
    pub(crate) fn run(self) -> Result {
        self.writing.check(&[&self.model, &self.data, &self.training])?;
        let (progress, opened) = (Progress::new("reading the model"), Opened::load(&self.model)?);
        let read = |path| {
            let request = Request { keep: &self.keep, ..opened.request() };
            read_whole(request, &Source::path(path), &self.reading, &progress)
        };
        let (new, training) = (read(&self.data)?, read(&self.training)?);
        let (similarity, name) = match self.proximity {
            true => (Similarity::Proximity, "proximity"),
            false => (Similarity::Weight, "weight"),
        };
        let (most, runner) = (Some(self.k as usize), self.reading.runner());
        let found =
            opened.model.neighbours(&training.table, &new.table, similarity, most, &runner)?;
        drop(progress);

        let pairs = || {
            found
                .iter()
                .enumerate()
                .flat_map(|(row, near)| near.iter().map(move |&near| (row, near)))
        };
        let side = |prefix: &str, batch: &Batch, rows: Vec<usize>| {
            let numbers = Column::from(Vec::from_iter(rows.iter().map(|&row| (row + 1) as f64)));
            let kept = batch
                .kept
                .iter()
                .map(|(name, cells)| (format!("{prefix}{name}"), cells.select(&rows)));
            Vec::from_iter([(format!("{prefix}row"), numbers)].into_iter().chain(kept))
        };
        let mut columns = side("", &new, pairs().map(|(row, _)| row).collect());
        columns.extend(side(
            "neighbour_",
            &training,
            pairs().map(|(_, (row, _))| row as usize).collect(),
        ));
        columns.push((name.into(), Vec::from_iter(pairs().map(|(_, (_, value))| value)).into()));
        let table = Table::from_columns(columns).map_err(boscage::Error::from)?;
        self.writing.write(|write| write(&table))
    }
}
