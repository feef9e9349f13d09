//! `boscage cv`.

use std::time::Instant;

use boscage::Folds;
use clap::Args;
use serde_json::json;

use crate::args::{Metrics, Training};
use crate::failure::Result;
use crate::progress::Progress;
use crate::report::Report;
use crate::train::{fit, save};

/// Score a learner by cross-validation: stratified, by group, or in time order
#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
Examples:
  boscage cv passengers.csv --target Survived --metrics accuracy,f1
  boscage cv visits.csv --target outcome --group patient
  boscage cv sales.csv --target units --time day --folds 4"
)]
pub(crate) struct Cv {
    /// The number of folds
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(2..))]
    folds: u32,

    #[command(flatten)]
    metrics: Metrics,

    #[command(flatten)]
    training: Training,
}

impl Cv {
    pub(crate) fn run(self) -> Result {
        let (options, n_folds) = (&self.training, self.folds as usize);
        let input = options.prepare()?;
        let (folds, split, in_words) = match (&input.times, &options.group) {
            (Some(times), _) => (Folds::InTime(n_folds, times), "time", "folds in time order"),
            (None, Some(_)) => (Folds::ByGroup(n_folds), "group", "folds by group"),
            (None, None) => (Folds::Stratified(n_folds), "stratified", "stratified folds"),
        };
        let (progress, start) = (Progress::new("coding columns"), Instant::now());
        // Stages are numbered as folds, but a tuned fold has two.
        let n_numbered = if input.learner.is_tuned() { 1 } else { n_folds };
        let runner = progress.watch(options.reading.runner(), n_numbered);
        let scores =
            input.learner.cross_validate(&input.examples, &folds, &self.metrics.metrics, runner);
        let scores = scores.map_err(|error| input.failure(error))?;
        let seconds = [("read", input.read_seconds), ("fit", start.elapsed().as_secs_f64())];
        scores.notices.iter().for_each(|notice| progress.note(notice));
        drop(progress);

        let mut report = Report::of_examples(&input, options, None);
        report.field("folds", json!(n_folds));
        report.field("split", json!(split));
        report.scores(&format!("{n_folds} {in_words}"), "metrics", Some(&scores));
        if input.learner.is_tuned() {
            report.paragraph("Each fold was tuned without the rows that it is scored on.");
        }
        if options.output.is_some() {
            let model = save(fit(&input, options, &scores.notices)?.0, options, &input)?;
            report.tuned(&input.learner, &model)?;
        }
        report.footer(&input.learner.describe(), &seconds);
        if let Some(path) = &options.output {
            report.saved(Some(path));
        }
        report.print()
    }
}
