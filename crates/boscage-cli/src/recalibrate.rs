//! `boscage recalibrate`.

use std::path::PathBuf;

use boscage_io::Source;
use clap::Args;

use crate::args::Reading;
use crate::args::labelled::Labelled;
use crate::failure::{Failure, Result};
use crate::files::{self, Opened};
use crate::progress::Progress;
use crate::{report, terminal};

/// Fit a model's intervals, label sets and calibration to recent rows; its trees stay as they are
#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
Example:
  boscage recalibrate sales.bsc last-month.csv --output sales-now.bsc"
)]
pub(crate) struct Recalibrate {
    /// A model that was saved by `train`, from Python or from Rust
    model: PathBuf,

    /// Rows with their targets, which the model did not learn from; `-` is standard input
    data: PathBuf,

    /// The file of the new model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,

    #[command(flatten)]
    labelled: Labelled,

    #[command(flatten)]
    reading: Reading,
}

impl Recalibrate {
    pub(crate) fn run(self) -> Result {
        files::check_model_output(Some(&self.output), &[&self.model, &self.data])?;
        let progress = Progress::new("reading the model");
        let (opened, source) = (Opened::load(&self.model)?, Source::path(&self.data));
        opened.model.targets("calibrating again")?;
        let examples = self.labelled.read(&opened, &source, &self.reading, &progress)?;
        let mut model = opened.model;
        let done = model.recalibrate(&examples, &progress.watch(self.reading.runner(), 1));
        done.map_err(|error| Failure::in_file(error, &source, &Default::default()))?;
        model.save(&self.output)?;
        drop(progress);
        terminal::print(format!(
            "The model is calibrated on {}, and saved in {}.\n",
            report::counted(examples.present_rows().len(), "row"),
            terminal::plain(&self.output.to_string_lossy())
        ))
    }
}
