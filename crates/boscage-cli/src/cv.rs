//! `boscage cv`.

use std::time::Instant;

use boscage::{Folds, Trainer};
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

    /// The column of dates or numbers that orders the rows. Each fold is predicted from earlier rows
    /// alone. It stays a feature unless it is ignored
    #[arg(long, value_name = "COL", conflicts_with = "group")]
    time: Option<String>,

    #[command(flatten)]
    metrics: Metrics,

    #[command(flatten)]
    training: Training,
}

impl Cv {
    pub(crate) fn run(self) -> Result {
        let (options, n_folds) = (&self.training, self.folds as usize);
        let lesson = options.prepare(self.time.as_ref())?;
        let (folds, split, in_words) = match (&lesson.times, &options.group) {
            (Some(times), _) => (Folds::InTime(n_folds, times), "time", "folds in time order"),
            (None, Some(_)) => (Folds::ByGroup(n_folds), "group", "folds by group"),
            (None, None) => (Folds::Stratified(n_folds), "stratified", "stratified folds"),
        };
        let (progress, start) = (Progress::new("coding columns"), Instant::now());
        // Stages are numbered as folds, but a tuned fold has two.
        let n_numbered = if lesson.learner.tune { 1 } else { n_folds };
        let runner = progress.watch(lesson.learner.runner.clone(), n_numbered);
        let learner = lesson.learner.clone().runner(runner);
        let scores = learner.cross_validate(&lesson.examples, &folds, &self.metrics.metrics);
        let scores = scores.map_err(|error| lesson.failure(error))?;
        let seconds = [("read", lesson.read_seconds), ("fit", start.elapsed().as_secs_f64())];
        scores.notices.iter().for_each(|notice| progress.note(notice));
        drop(progress);

        let mut report = Report::of_examples(&lesson, options);
        report.field("folds", json!(n_folds));
        report.field("split", json!(split));
        report.scores(&format!("{n_folds} {in_words}"), "metrics", Some(&scores));
        if lesson.learner.tune {
            report.paragraph("Each fold was tuned without the rows that it is scored on.");
        }
        if options.output.is_some() {
            let model = save(fit(&lesson, &scores.notices)?.0, options, &lesson)?;
            report.tuned(&lesson.learner, &model)?;
        }
        report.footer(&lesson.learner.describe(lesson.learner.forest.n_trees), &seconds);
        if let Some(path) = &options.output {
            report.saved(Some(path));
        }
        report.print()
    }
}
