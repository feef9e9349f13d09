//! `boscage evaluate`.

use std::path::PathBuf;
use std::time::Instant;

use boscage::evaluate::Scorer;
use boscage::{Basis, Runner, Scores};
use boscage_io::{Batches, Source};
use clap::Args;
use serde_json::json;

use crate::args::labelled::Labelled;
use crate::args::{Metrics, Reading, Threshold};
use crate::failure::{Failure, Result};
use crate::files::{self, Opened};
use crate::progress::Progress;
use crate::report::{self, Report};

/// Score a model on a table that has the targets
#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
Example:
  boscage evaluate titanic.bsc test.csv --metrics accuracy,f1,log_loss"
)]
pub(crate) struct Evaluate {
    /// A model that was saved by `train`, from Python or from Rust
    model: PathBuf,

    /// The table, with the model's features and target in any order; `-` is standard input
    data: PathBuf,

    #[command(flatten)]
    metrics: Metrics,

    #[command(flatten)]
    labelled: Labelled,

    #[command(flatten)]
    threshold: Threshold,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    reading: Reading,
}

impl Evaluate {
    pub(crate) fn run(self) -> Result {
        files::check_output(None, &[&self.model, &self.data])?;
        let (progress, start) = (Progress::new("reading the model"), Instant::now());
        let mut opened = Opened::load(&self.model)?;
        self.threshold.apply(&mut opened.model, self.labelled.positive.as_deref())?;
        let (model, runner, source) =
            (&opened.model, self.reading.runner(), Source::path(&self.data));
        model.scored_targets("scoring")?;
        let (scores, n_labelled, n_unlabelled) = match model.head().diagnoser() {
            None => self.in_batches(&opened, &source, &runner, &progress)?,
            Some(_) => {
                let examples = self.labelled.read(&opened, &source, &self.reading, &progress)?;
                let (scores, _) = (model.evaluate(&examples, &self.metrics.metrics, &runner))
                    .map_err(|error| Failure::in_file(error, &source, &Default::default()))?;
                let n_labelled = examples.labelled_rows().count();
                (scores, n_labelled, examples.n_rows() - n_labelled)
            }
        };
        scores.notices.iter().for_each(|notice| progress.note(notice));
        drop(progress);

        let mut report = Report::new(self.json);
        report.title(&model.kind(), self.labelled.target(model), n_labelled, n_unlabelled);
        report.field("trees", json!(model.n_trees()));
        report.field("overlap", json!(scores.overlap));
        let heading = match scores.basis {
            Basis::OutOfBag => "Out of bag",
            Basis::LaterRows => "Later rows",
            Basis::TrainingRows => "Training score",
            Basis::Overlapping => "Partly a training score",
            _ => "On these rows",
        };
        report.scores(heading, "metrics", Some(&scores));
        report.guide(model);
        report.footer(model.description(), &[("evaluate", start.elapsed().as_secs_f64())]);
        report.print()
    }

    /// The scores, and the numbers of rows with a target and without one.
    fn in_batches(
        &self,
        opened: &Opened,
        source: &Source,
        runner: &Runner,
        progress: &Progress,
    ) -> Result<(Scores, usize, usize)> {
        let (mut scorer, mut n_rows) = (Scorer::new(&opened.model, runner), 0);
        for batch in Batches::open(source, self.labelled.request(opened), &self.reading.options())?
        {
            let batch = batch?;
            batch.notices.iter().for_each(|notice| progress.note(notice));
            n_rows += batch.table.n_rows();
            let places = batch.places.clone();
            let added = scorer.add(&self.labelled.examples(opened, batch, source)?);
            added.map_err(|error| Failure::in_file(error, source, &places))?;
            progress.say(format!("predicted {}", report::counted(n_rows, "row")));
        }
        let (n_labelled, n_unlabelled) = (scorer.n_labelled(), scorer.n_unlabelled());
        let (scores, _) = (scorer.finish(&self.metrics.metrics))
            .map_err(|error| Failure::in_file(error, source, &Default::default()))?;
        Ok((scores, n_labelled, n_unlabelled))
    }
}
