//! The `boscage` command as a function, so that the binary and the Python package share it.
//!
//! ```
//! assert_eq!(boscage_cli::run(["boscage", "--version"]), 0);
//! assert_eq!(boscage_cli::run(["boscage", "train", "data.csv", "--target=y", "--trees=0"]), 2);
//! ```
//!
//! Each command is a module with its options and a `run`. It converts what the user typed, calls
//! the library, and words the result.

mod args;
mod cv;
mod evaluate;
mod explain;
mod export;
mod failure;
mod files;
mod html_report;
mod isolation;
mod neighbours;
mod predict;
mod process;
mod progress;
mod recalibrate;
mod recommend;
mod report;
mod score;
mod scored;
mod show;
mod terminal;
mod train;

use std::ffi::OsString;

use clap::{Parser, Subcommand};

use crate::failure::Result;

/// Random forests for tables: train them, apply them and score them.
#[derive(Parser)]
#[command(name = "boscage", bin_name = "boscage", version, max_term_width = 100)]
#[command(after_help = "\
Example:
  boscage train passengers.csv --target Survived --output titanic.bsc
  boscage predict titanic.bsc new.csv --keep PassengerId")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Train(train::Train),
    Predict(predict::Predict),
    Evaluate(evaluate::Evaluate),
    Cv(cv::Cv),
    Recalibrate(recalibrate::Recalibrate),
    Score(score::Score),
    Show(show::Show),
    Explain(Box<explain::Explain>),
    Neighbours(neighbours::Neighbours),
    Export(export::Export),
    Report(html_report::HtmlReport),
    Recommend(Box<recommend::Recommend>),
}

impl Command {
    fn run(self) -> Result {
        match self {
            Self::Train(command) => command.run(),
            Self::Predict(command) => command.run(),
            Self::Evaluate(command) => command.run(),
            Self::Cv(command) => command.run(),
            Self::Recalibrate(command) => command.run(),
            Self::Score(command) => command.run(),
            Self::Show(command) => command.run(),
            Self::Explain(command) => command.run(),
            Self::Neighbours(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Report(command) => command.run(),
            Self::Recommend(command) => command.run(),
        }
    }
}

/// Runs the command with these arguments, of which the first is the program's name.
///
/// Returns the exit status: 0 done, 1 failed, 2 wrong usage. It takes over the process's signals
/// and panic hook, so it should be all that the process does.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    match Cli::try_parse_from(args) {
        Ok(Cli { command }) => process::guard(|| command.run()).map_or_else(|f| f.tell(), |()| 0),
        Err(help_or_mistake) => {
            _ = help_or_mistake.print();
            if help_or_mistake.use_stderr() { 2 } else { 0 }
        }
    }
}

#[test]
fn the_options_are_consistent() {
    <Cli as clap::CommandFactory>::command().debug_assert();
}
