//! `boscage explain`.

mod dependence;
mod permutation;
mod shap;

use std::path::PathBuf;

use boscage::data::Lookup;
use boscage::{Model, Subject};
use boscage_io::Source;
use clap::{Args, ValueEnum};

use crate::args::labelled::Labelled;
use crate::args::{Reading, Writing};
use crate::failure::{Failure, Result};
use crate::files::Opened;
use crate::progress::Progress;

/// Say why a model predicts what it does, and which columns it relies on
#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
Examples:
  boscage explain titanic.bsc new.csv --keep Name
  boscage explain titanic.bsc new.csv --class 1 --output shap.csv
  boscage explain titanic.bsc test.csv --method permutation --together family=SibSp,Parch
  boscage explain titanic.bsc test.csv --method dependence --columns Age,Sex"
)]
pub(crate) struct Explain {
    /// A model that was saved by `train`, from Python or from Rust
    model: PathBuf,

    /// The table, with the model's features in any order; `-` is standard input
    data: PathBuf,

    /// What to find
    #[arg(long, value_enum, default_value_t = Method::Shap)]
    method: Method,

    /// The class whose probability is explained [default: the positive one, or else the predicted
    /// one; all, for dependence]
    #[arg(long, value_name = "LABEL")]
    class: Option<String>,

    /// Which of a model's several outputs is explained [default: the first]
    #[arg(long, value_name = "NAME")]
    of: Option<String>,

    /// Use only so many rows, drawn at random [default: all for permutation; 10000 for dependence]
    #[arg(long, value_name = "N")]
    max_rows: Option<usize>,

    /// Print one JSON object
    #[arg(long, conflicts_with = "output")]
    json: bool,

    #[command(flatten)]
    writing: Writing,

    #[command(flatten)]
    labelled: Labelled,

    #[command(flatten)]
    reading: Reading,

    #[command(flatten)]
    shap: shap::Options,

    #[command(flatten)]
    permutation: permutation::Options,

    #[command(flatten)]
    dependence: dependence::Options,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Method {
    /// What each column adds to each row's prediction, and the top reasons in words
    Shap,
    /// How far the score falls when each column is shuffled; the table needs the target
    Permutation,
    /// The mean prediction when every row is given each value of a column in turn
    Dependence,
}

impl Explain {
    pub(crate) fn run(self) -> Result {
        self.check_options()?;
        self.writing.check(&[&self.model, &self.data])?;
        let is_streaming = self.method == Method::Shap && !self.json && self.writing.is_on_screen();
        let progress =
            if is_streaming { Progress::hidden() } else { Progress::new("reading the model") };
        let opened = Opened::load(&self.model)?;
        match self.method {
            Method::Shap => self.shap(&opened, progress),
            Method::Permutation => self.permutation(&opened, progress),
            Method::Dependence => self.dependence(&opened, progress),
        }
    }

    /// Refuses an option that the method would ignore.
    fn check_options(&self) -> Result {
        use Method::{Dependence, Permutation, Shap};
        let Self { shap, permutation, dependence, labelled, .. } = self;
        let options: [(_, _, &[_]); _] = [
            ("class", self.class.is_some(), &[Shap, Dependence]),
            ("of", self.of.is_some(), &[Shap, Dependence]),
            ("top", shap.top.is_some(), &[Shap]),
            ("keep", !shap.keep.is_empty(), &[Shap]),
            ("target", labelled.target.is_some(), &[Permutation]),
            ("weight", labelled.weight.is_some(), &[Permutation, Dependence]),
            ("group", labelled.group.is_some(), &[Permutation]),
            ("together", !permutation.together.is_empty(), &[Permutation]),
            ("repeats", permutation.repeats.is_some(), &[Permutation]),
            ("measure", permutation.measure.is_some(), &[Permutation]),
            ("max-rows", self.max_rows.is_some(), &[Permutation, Dependence]),
            ("seed", permutation.seed.is_some(), &[Permutation]),
            ("columns", !dependence.columns.is_empty(), &[Dependence]),
            ("points", dependence.points.is_some(), &[Dependence]),
        ];
        for (option, is_given, methods) in options {
            if is_given && !methods.contains(&self.method) {
                let methods = Vec::from_iter(methods.iter().map(|method| format!("{method:?}")));
                let methods = methods.join(" or ").to_lowercase();
                return Err(Failure::Usage(format!("--{option} needs --method {methods}")));
            }
        }
        Ok(())
    }

    fn source(&self) -> Source {
        Source::path(&self.data)
    }

    /// Whether the result is a table to write, and not a text to read.
    fn is_table(&self) -> bool {
        self.writing.output.is_some()
    }

    fn subject(&self, model: &Model, progress: &Progress) -> Result<Subject> {
        let names = Vec::from_iter(model.outputs().iter().map(|output| &output.name));
        if self.of.is_none() && names.len() > 1 {
            progress.note(format!("this explains the output `{}`; --of picks another", names[0]));
        }
        let output = self.of.as_ref().map_or(Ok(0), |name| find("--of", name, &names))?;
        let named = [("--class", &self.class), ("--positive", &self.labelled.positive)];
        let class = named.into_iter().find_map(|(option, label)| {
            let class = model.outputs()[output].class(label.as_ref()?);
            Some(class.map_err(|error| Failure::Usage(format!("{option}: {error}"))))
        });
        let class = class.transpose()?;
        Ok(Subject { output, class })
    }
}

/// The position of the name that an option was given.
fn find(option: &str, name: &str, names: &[impl AsRef<str>]) -> Result<usize> {
    Lookup::new(names).find(name).ok_or_else(|| {
        Failure::Usage(format!("{option}: {}", boscage::data::Error::unknown_column(name, names)))
    })
}

/// A bar as long as `value` is of `longest`.
fn bar(value: f64, longest: f64) -> String {
    const WIDTH: f64 = 20.0;
    "█".repeat((WIDTH * value / longest).clamp(0.0, WIDTH).round() as usize)
}
