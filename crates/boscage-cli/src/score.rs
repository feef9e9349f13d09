//! `boscage score`.

use std::path::{Path, PathBuf};

use boscage::metric::{
    self, Scoring, ScoringError as Error, Ties, UsersWithoutRelevant, ZeroDivision,
};
use boscage_io::ReadOptions;
use clap::Args;
use serde_json::json;

use crate::args::{Metrics, Reading, one_of};
use crate::failure::{Failure, Result};
use crate::progress::Progress;
use crate::scored::{File, keep_ids_apart, spell_alike};
use crate::{files, terminal};

const ZERO_DIVISIONS: &[(&str, ZeroDivision)] =
    &[("0", ZeroDivision::Zero), ("1", ZeroDivision::One), ("nan", ZeroDivision::Nan)];
const TIES: &[(&str, Ties)] = &[("mean", Ties::Mean), ("by-item", Ties::ByItem)];
const WITHOUT_RELEVANT: &[(&str, UsersWithoutRelevant)] =
    &[("leave-out", UsersWithoutRelevant::LeaveOut), ("zero", UsersWithoutRelevant::Zero)];

const COLUMNS: &str = "Columns";
const LABELS: &str = "Labels";
const LISTS: &str = "Lists (the first key is the user, the actual value the grade)";

/// Score files of predictions, from any source, against what happened
#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
Examples:
  boscage score --actual test.csv --actual-column Survived --predicted out.csv --metrics accuracy,f1
  boscage score --actual test.csv --predicted a.csv b.csv --on user,item --metrics rmse,ndcg@10"
)]
pub(crate) struct Score {
    /// The table of what happened; `-` is standard input
    #[arg(long, value_name = "FILE")]
    actual: PathBuf,

    /// Tables of predictions. Each after the first is tested against the first
    #[arg(long, value_name = "FILE", num_args = 1.., required = true)]
    predicted: Vec<PathBuf>,

    /// The columns to join rows on [default: rows pair by position]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    on: Vec<String>,

    #[command(flatten)]
    metrics: Metrics,

    /// The confidence of the intervals
    #[arg(long, value_name = "SHARE", default_value_t = 0.95, value_parser = share)]
    confidence: f64,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    /// The column of actual values [default: the one that is not a key]
    #[arg(long, value_name = "COL", help_heading = COLUMNS)]
    actual_column: Option<String>,

    /// The column of predictions [default: the one that is not a key, or `prediction`]
    #[arg(long, value_name = "COL", help_heading = COLUMNS)]
    predicted_column: Option<String>,

    /// The column of the actual table that has each row's weight
    #[arg(long, value_name = "COL", help_heading = COLUMNS)]
    weight: Option<String>,

    /// Columns of labels in which numbers and words are mixed
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = COLUMNS)]
    categorical: Vec<String>,

    /// Turn ratings into labels: good, and relevant in lists, from this value up
    #[arg(long, value_name = "VALUE", help_heading = LABELS)]
    threshold: Option<f64>,

    /// A threshold for the predictions alone, where they are on another scale
    #[arg(long, value_name = "VALUE", help_heading = LABELS)]
    predicted_threshold: Option<f64>,

    /// The label that is scored against the rest [default: 1 or true; else a label of under a
    /// quarter of the rows; else the later of two]
    #[arg(long, value_name = "LABEL", help_heading = LABELS)]
    positive: Option<String>,

    /// What a precision, recall or F-score of 0/0 counts as
    #[arg(long, value_name = "VALUE", default_value = "0", value_parser = one_of(ZERO_DIVISIONS), help_heading = LABELS)]
    zero_division: ZeroDivision,

    /// Add the scores of each label, and the confusion matrix
    #[arg(long, help_heading = LABELS)]
    by_class: bool,

    /// The predictions are ranks, of which the lowest comes first [default: in a column named
    /// `rank` or `position`]
    #[arg(long, help_heading = LISTS)]
    ranks: bool,

    /// The predictions are scores, even if they run from 1 to k for every user
    #[arg(long, conflicts_with = "ranks", help_heading = LISTS)]
    no_ranks: bool,

    /// For equal scores, take the mean over all orders, or order by item as trec_eval does
    #[arg(long, value_name = "NAME", default_value = "mean", value_parser = one_of(TIES), help_heading = LISTS)]
    ties: Ties,

    /// What becomes of a user who has no relevant item
    #[arg(long, value_name = "NAME", default_value = "leave-out", value_parser = one_of(WITHOUT_RELEVANT), help_heading = LISTS)]
    without_relevant: UsersWithoutRelevant,

    /// The training interactions, for novelty, serendipity and popularity
    #[arg(long, value_name = "FILE", help_heading = LISTS)]
    history: Option<PathBuf>,

    /// The items and their features, for diversity
    #[arg(long, value_name = "FILE", help_heading = LISTS)]
    items: Option<PathBuf>,

    /// Add each user's scores to the JSON
    #[arg(long, requires = "json", help_heading = LISTS)]
    by_user: bool,

    #[command(flatten)]
    reading: Reading,
}

impl Score {
    pub(crate) fn run(self) -> Result {
        let paths =
            self.predicted.iter().chain([&self.actual]).chain(&self.history).chain(&self.items);
        let paths: Vec<&Path> = paths.map(PathBuf::as_path).collect();
        if paths.iter().filter(|&&path| path == "-").count() > 1 {
            return Err(Failure::Usage("only one table can come from standard input".into()));
        }
        files::check_output(None, &paths)?;

        let progress = Progress::new("reading");
        let read = |path: &Path, only| self.read(path, only, &progress);
        // Where the column of values is named, the others need not even be readable.
        let needed = |value: &Option<String>, weight: &Option<String>| match value {
            Some(value) => self.on.iter().chain([value]).chain(weight).cloned().collect(),
            None => Vec::new(),
        };
        let mut actual = read(&self.actual, needed(&self.actual_column, &self.weight))?;
        let predicted =
            self.predicted.iter().map(|path| read(path, needed(&self.predicted_column, &None)));
        let mut predicted = predicted.collect::<Result<Vec<_>>>()?;
        let others: Vec<_> = self.on.iter().chain(&self.weight).collect();
        spell_alike(&mut actual, &mut predicted, &others)?;
        let mut history =
            self.history.as_ref().map(|path| read(path, self.on.clone())).transpose()?;
        let mut items = self.items.as_ref().map(|path| read(path, Vec::new())).transpose()?;
        for key in &self.on {
            let sides = history.iter_mut().chain(&mut items);
            keep_ids_apart([&mut actual].into_iter().chain(&mut predicted).chain(sides), key)?;
        }

        progress.say("scoring".into());
        let file_named = |name: &str| match name {
            "the history" => history.as_ref(),
            "the item table" => items.as_ref(),
            _ => predicted.iter().chain([&actual]).find(|file| file.name == name),
        };
        // Reading the file again lets the options settle the order of day and month.
        let guess = |file: &str, key: &str, _: &_| file_named(file)?.reread(key, false).ok();
        let scoring = (self.scoring().actual_name(&actual.name).dates_by(&guess))
            .history(history.as_ref().map(|file| &file.table))
            .items(items.as_ref().map(|file| &file.table));
        let tables: Vec<_> = predicted.iter().map(|file| (&*file.name, &file.table)).collect();
        let report = scoring.score(&actual.table, &tables, &self.reading.runner());
        let report = report.map_err(|error| failure(error, file_named))?;
        drop(progress);
        if !self.json {
            return terminal::print(report);
        }
        report.notices().iter().for_each(terminal::note);
        terminal::print_json(&json!(report))
    }

    fn read(&self, path: &Path, only: Vec<String>, progress: &Progress) -> Result<File> {
        let ids = self.on.iter().chain(&self.categorical).cloned().collect();
        File::read(path, ReadOptions { only, ids, ..self.reading.options() }, progress)
    }

    fn scoring<'t>(&self) -> Scoring<'t> {
        Scoring::new(self.metrics.metrics.clone())
            .on(&self.on)
            .actual_column(self.actual_column.as_deref())
            .predicted_column(self.predicted_column.as_deref())
            .weight_column(self.weight.as_deref())
            .threshold(self.threshold)
            .predicted_threshold(self.predicted_threshold)
            .positive(self.positive.as_deref())
            .zero_division(self.zero_division)
            .ranks((self.ranks || self.no_ranks).then_some(self.ranks))
            .ties(self.ties)
            .users_without_relevant(self.without_relevant)
            .confidence(self.confidence)
            .by_class(self.by_class)
            .by_user(self.by_user)
    }
}

/// The library's error with lines for its rows, and options for its ways out.
fn failure<'f>(error: Error, file_named: impl Fn(&str) -> Option<&'f File>) -> Failure {
    let (file, cause) = match &error {
        Error::Metric(metric::Error::Setting { name, .. }) => {
            return Failure::Usage(error.to_string().replacen(name, &format!("--{name}"), 1));
        }
        Error::Within { table, error } => (file_named(table), &**error),
        other => (None, other),
    };
    let Some(File { name, places, .. }) = file else { return Failure::Failed(error.to_string()) };
    let message = match cause {
        Error::Cell { column, row, found, expected } => {
            format!("column `{column}` has {found} in {}; expected {expected}", places.of(*row))
        }
        Error::RepeatedKey { key, rows } => {
            let [first, second] = rows.map(|row| places.of(row));
            format!("the key {key} is in both {first} and {second}")
        }
        Error::ValueColumns(_) => format!("{cause} (--actual-column, --predicted-column, --on)"),
        Error::MaybeRanks => {
            cause.to_string().replace("the option `ranks`", "--ranks or --no-ranks")
        }
        Error::RowCount { .. } => format!("{cause} (--on)"),
        _ => cause.to_string(),
    };
    Failure::Failed(format!("{name}: {message}"))
}

fn share(text: &str) -> Result<f64, &'static str> {
    let share = text.parse().ok().filter(|&share| share > 0.0 && share < 1.0);
    share.ok_or("expected a share between 0 and 1, such as 0.9")
}
