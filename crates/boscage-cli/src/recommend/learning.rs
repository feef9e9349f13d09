//! What `recommend train` and `recommend evaluate` share: the tables, and the recipe.

use std::path::{Path, PathBuf};
use std::time::Instant;

use boscage_io::ReadOptions;
use boscage_recommend::{Columns, Interactions, Recipe, Split};
use clap::Args;
use console::style;
use serde_json::json;

use super::File;
use crate::args::{Reading, one_of};
use crate::failure::{Failure, Result};
use crate::files;
use crate::progress::Progress;
use crate::report::{Report, counted};

#[derive(Args)]
pub(super) struct Learning {
    /// The interactions, one a row; `-` is standard input. Of a repeated pair, the latest is kept
    ratings: PathBuf,

    /// The column of user ids
    #[arg(long, value_name = "COL")]
    user: String,

    /// The column of item ids
    #[arg(long, value_name = "COL")]
    item: String,

    /// The column of ratings [default: there are none, and only lists are learned]
    #[arg(long, value_name = "COL")]
    rating: Option<String>,

    /// The column of dates or other rising numbers
    #[arg(long, value_name = "COL")]
    time: Option<String>,

    /// A table that describes the items, with the item column. `|` parts several tags
    #[arg(long, value_name = "FILE")]
    items: Option<PathBuf>,

    /// A table that describes the users, with the user column
    #[arg(long, value_name = "FILE")]
    users: Option<PathBuf>,

    /// Aim lists at the items that will be rated this or higher [default: at any]
    #[arg(long, value_name = "RATING", requires = "rating")]
    threshold: Option<f64>,

    /// What is held out: a random share of all or of each user's, or the latest of all or of each
    /// user's [default: time with --time, otherwise per-user]
    #[arg(long, value_name = "NAME", value_parser = one_of(Split::NAMED))]
    split: Option<Split>,

    /// The number of trees that are boosted for ratings, and for lists
    #[arg(long, value_name = "N", default_value_t = Recipe::default().n_trees)]
    trees: usize,

    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = Recipe::default().seed)]
    seed: u64,

    /// Save the model of all the interactions to this file [default: nothing is written]
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    reading: Reading,
}

impl Learning {
    /// The recipe, with its stages shown on `progress`.
    pub(super) fn recipe(&self, progress: &Progress) -> Recipe {
        Recipe {
            n_trees: self.trees,
            seed: self.seed,
            threshold: self.threshold,
            split: self.split,
            runner: progress.watch(self.reading.runner(), 1),
            ..Recipe::default()
        }
    }

    /// Checks all that can be checked without the tables, and reads them. Also returns the seconds
    /// that it took.
    pub(super) fn read(&self, recipe: &Recipe, progress: &Progress) -> Result<(Interactions, f64)> {
        recipe.check()?;
        let paths = [&self.ratings].into_iter().chain(&self.items).chain(&self.users);
        let paths: Vec<&Path> = paths.map(PathBuf::as_path).collect();
        if paths.iter().filter(|&&path| path == "-").count() > 1 {
            return Err(Failure::Usage("only one table can come from standard input".into()));
        }
        files::check_model_output(self.output.as_deref(), &paths)?;

        let (start, options) = (Instant::now(), self.reading.options());
        let columns = Columns::new(&self.user, &self.item);
        let columns = columns.rating(self.rating.as_deref()).time(self.time.as_deref());
        let named = ReadOptions { only: columns.names().cloned().collect(), ..options.clone() };
        let mut data = File::read(&self.ratings, &[&self.user, &self.item], named, progress)?
            .with(|table| Interactions::new(table, columns))?;
        if let Some(path) = &self.items {
            let file = File::read(path, &[&self.item], options.clone(), progress)?;
            data = file.with(|table| data.with_items(table))?;
        }
        if let Some(path) = &self.users {
            let file = File::read(path, &[&self.user], options, progress)?;
            data = file.with(|table| data.with_users(table))?;
        }
        data.notices().iter().for_each(|notice| progress.note(notice));
        Ok((data, start.elapsed().as_secs_f64()))
    }

    pub(super) fn output(&self) -> Option<&Path> {
        self.output.as_deref()
    }

    /// A report that begins with the size of the data.
    pub(super) fn report(&self, data: &Interactions) -> Report {
        let mut report = Report::new(self.json);
        let (n_pairs, n_users, n_items) = (data.n_pairs(), data.users().len(), data.items().len());
        report.paragraph(format!(
            "{}, on {} of {} and {}",
            style(if self.rating.is_some() { "Ratings and lists" } else { "Lists" }).bold(),
            counted(n_pairs, "interaction"),
            counted(n_users, "user"),
            counted(n_items, "item")
        ));
        report.field("interactions", json!(n_pairs));
        report.field("users", json!(n_users));
        report.field("items", json!(n_items));
        report
    }

    /// Ends a report with the times and the model's file, and prints it.
    pub(super) fn print(&self, mut report: Report, seconds: &[(&str, f64)]) -> Result {
        report.footer(&format!("Boosting for {}", counted(self.trees, "round")), seconds);
        report.field("output", json!(self.output().map(Path::to_string_lossy)));
        report.saved(self.output());
        report.print()
    }
}
