//! What `train` and `cv` share: a table, the parts that its columns play, and a learner.

use std::path::PathBuf;
use std::time::Instant;

use boscage::{Column, Examples, Loss, Targets, Task};
use boscage_io::{Loaded, Places, ReadOptions, Source, Spelling};
use clap::Args;

use super::learning::{Learning, labelled_number};
use super::{Reading, Supervised, one_of};
use crate::failure::{Failure, Result};
use crate::files;
use crate::progress::Progress;

const TASKS: &[(&str, Task)] =
    &[("classification", Task::Classification), ("regression", Task::Regression)];
const COLUMNS: &str = "Columns";

#[derive(Args)]
pub(crate) struct Training {
    /// The table: CSV (also gzipped), Parquet, xlsx or LIBSVM; `-` is standard input
    pub(crate) data: PathBuf,

    /// The column to predict; every learner but isolation needs one
    #[arg(short, long, value_name = "COL")]
    pub(crate) target: Option<String>,

    /// Grow a survival forest: the target is a time, and this column is 1 where that ended in the
    /// event and 0 where it is censored. --positive names another label for the event
    #[arg(long, value_name = "COL", conflicts_with = "task")]
    pub(crate) event: Option<String>,

    /// Grow a causal forest of the effect of this column on the target. It is a number, or
    /// --positive names the label of the treated
    #[arg(long, value_name = "COL", conflicts_with_all = ["task", "event"])]
    pub(crate) treatment: Option<String>,

    /// Predict a class or a number [default: a class for text, true and false, or at most 20 whole
    /// numbers]
    #[arg(long, value_parser = one_of(TASKS))]
    pub(crate) task: Option<Task>,

    /// The class that precision, recall, curves and reasons are about [default, of two: 1 or true;
    /// else a class of under a quarter of the rows; else the second]
    #[arg(long, value_name = "LABEL")]
    pub(crate) positive: Option<String>,

    /// The cost of getting a row of each class wrong; 1 for any other. The model is calibrated, and
    /// predicts the class of least expected cost
    #[arg(long, value_name = "LABEL=COST,..", value_delimiter = ',', value_parser = labelled_number, allow_hyphen_values = true)]
    pub(crate) cost: Vec<(String, f64)>,

    /// Predict the positive class where its probability is at least this
    #[arg(long, value_name = "P")]
    pub(crate) threshold: Option<f64>,

    /// Save the model of all the rows to this file [default: nothing is written]
    #[arg(short, long, value_name = "MODEL")]
    pub(crate) output: Option<PathBuf>,

    /// Print one JSON object
    #[arg(long)]
    pub(crate) json: bool,

    /// Columns to leave out
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = COLUMNS)]
    ignore: Vec<String>,

    /// Columns to read as categories, even if they hold numbers
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = COLUMNS)]
    categorical: Vec<String>,

    /// Columns to read as numbers; any other cell in them is missing
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = COLUMNS)]
    numeric: Vec<String>,

    /// Columns to cut into words or `a|b` tags. Sentences and tags are found without this, but not
    /// names or ids
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = COLUMNS)]
    pub(crate) text: Vec<String>,

    /// The column of dates or numbers that orders the rows. Later rows are then predicted from earlier
    /// ones alone, for scores, tuning and intervals. It stays a feature unless it is ignored
    #[arg(long, value_name = "COL", conflicts_with = "group", help_heading = COLUMNS)]
    pub(crate) time: Option<String>,

    /// The column of each row's weight; it is not a feature
    #[arg(long, value_name = "COL", help_heading = COLUMNS)]
    pub(crate) weight: Option<String>,

    /// The column of each row's group, such as a patient; it is not a feature. A group is drawn and
    /// held out whole, so scores are about groups never seen
    #[arg(long, value_name = "COL", help_heading = COLUMNS)]
    pub(crate) group: Option<String>,

    #[command(flatten)]
    pub(crate) learning: Learning,

    #[command(flatten)]
    pub(crate) reading: Reading,
}

/// A table that was read, and the learner that is to learn from it.
pub(crate) struct TrainingInput {
    pub(crate) learner: Supervised,
    pub(crate) examples: Examples<'static>,
    pub(crate) times: Option<Column<'static>>,
    pub(crate) spelling: Spelling,
    pub(crate) read_seconds: f64,
    source: Source,
    places: Places,
}

impl TrainingInput {
    /// An error of the library's about these examples, with its place in the file.
    pub(crate) fn failure(&self, error: boscage::Error) -> Failure {
        Failure::in_file(error, &self.source, &self.places)
    }
}

impl Training {
    /// Checks all that can be checked without the table, and then reads it.
    pub(crate) fn prepare(&self) -> Result<TrainingInput> {
        let mut learner = match (&self.event, &self.treatment) {
            (Some(_), _) => self.learning.survival(self.group.is_some())?,
            (_, Some(_)) => self.learning.causal()?,
            _ => self.learning.learner(self.group.is_some())?,
        };
        let second = self.event.as_ref().or(self.treatment.as_ref());
        let task =
            second.map(|_| Task::Regression).or(self.task).or(self.learning.loss.map(Loss::task));
        let options = self.read_options()?;
        if self.target.is_none() {
            return Err(Failure::Usage(
                "--target COL is required: it names the column to predict".into(),
            ));
        }
        self.check_output()?;

        let (source, start) = (Source::path(&self.data), Instant::now());
        let progress = Progress::new("reading");
        let Loaded { mut table, target, notices, places, spelling, .. } =
            boscage_io::read(&source, &options)?;
        notices.iter().for_each(|notice| progress.note(notice));
        let target = target.expect("a target was asked for");
        let examples_and_times = (|| {
            let mut take = |name: Option<&String>| name.map(|name| table.remove(name)).transpose();
            let (weights, groups) = (take(self.weight.as_ref())?, take(self.group.as_ref())?);
            let second = second.zip(take(second)?);
            let times = match &self.time {
                Some(name) if self.ignore.contains(name) => Some(table.remove(name)?),
                Some(name) => Some(table.column(table.position(name)?).into_owned()),
                None => None,
            };
            for name in &self.text {
                table.make_text(table.position(name)?)?;
            }
            let targets =
                Targets::spelled(&target.name, &target.column, Some(&target.labels), task)?;
            let mut examples =
                self.positive.iter().fold(Examples::new(table, [targets])?, Examples::positive);
            examples = self
                .threshold
                .into_iter()
                .fold(examples.costs(self.cost.clone()), Examples::threshold);
            if let Some((name, column)) = second {
                examples = examples.with_target(name, &column)?;
            } else if let Some((name, times)) = self.time.as_ref().zip(times.as_ref()) {
                examples = examples.times(name, times)?;
            }
            if let Some(weights) = weights {
                examples = examples.weights(weights.to_numbers())?;
            }
            if let Some(groups) = groups {
                examples = examples.groups(&groups)?;
            }
            Ok((examples, times))
        })();
        let (examples, times) =
            examples_and_times.map_err(|error| Failure::in_file(error, &source, &places))?;
        self.learning.suit(&mut learner, &examples)?;
        let read_seconds = start.elapsed().as_secs_f64();
        Ok(TrainingInput { learner, examples, times, spelling, read_seconds, source, places })
    }

    pub(crate) fn check_output(&self) -> Result {
        files::check_model_output(self.output.as_deref(), &[&self.data])
    }

    pub(crate) fn read_options(&self) -> Result<ReadOptions> {
        let parts = [
            ("--target", self.target.as_ref()),
            ("--event", self.event.as_ref()),
            ("--treatment", self.treatment.as_ref()),
            ("--weight", self.weight.as_ref()),
            ("--group", self.group.as_ref()),
            ("--time", self.time.as_ref()),
        ];
        let parts: Vec<_> = parts.iter().filter_map(|&(part, name)| Some((part, name?))).collect();
        let twice = |name, first, second| {
            Err(Failure::Usage(format!("`{name}` is given to both {first} and {second}")))
        };
        for (at, &(part, name)) in parts.iter().enumerate() {
            if let Some(&(other, _)) = parts[..at].iter().find(|(_, other)| *other == name) {
                return twice(name, other, part);
            }
        }
        let numeric: Vec<_> = self.numeric.iter().chain(&self.weight).cloned().collect();
        if let Some(name) = numeric.iter().find(|name| self.categorical.contains(name)) {
            let part = if self.numeric.contains(name) { "--numeric" } else { "--weight" };
            return twice(name, part, "--categorical");
        }
        let others = [
            ("--numeric", &self.numeric),
            ("--categorical", &self.categorical),
            ("--ignore", &self.ignore),
        ];
        let others =
            others.into_iter().flat_map(|(part, names)| names.iter().map(move |name| (part, name)));
        if let Some((part, name)) =
            others.chain(parts.iter().copied()).find(|(_, name)| self.text.contains(name))
        {
            return twice(name, part, "--text");
        }
        let has_no_part = |name: &&String| parts.iter().all(|(_, other)| other != name);
        Ok(ReadOptions {
            target: self.target.clone(),
            categorical: self
                .categorical
                .iter()
                .chain(&self.text)
                .chain(&self.group)
                .cloned()
                .collect(),
            numeric,
            ignore: self.ignore.iter().filter(has_no_part).cloned().collect(),
            ..self.reading.options()
        })
    }
}
