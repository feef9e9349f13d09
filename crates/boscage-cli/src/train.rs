//! `boscage train`.

use std::time::Instant;

use boscage::Model;
use clap::Args;
use serde_json::json;

use crate::args::{Lesson, Training};
use crate::failure::Result;
use crate::progress::Progress;
use crate::report::{self, Report};
use crate::{files, terminal};

/// Train a model, and score it on the rows that each tree left out
#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
Examples:
  boscage train passengers.csv --target Survived
  boscage train houses.xlsx --target price --ignore id --min-leaf 3 --output houses.bsc"
)]
pub(crate) struct Train {
    #[command(flatten)]
    training: Training,

    #[command(flatten)]
    isolating: crate::isolation::Isolating,
}

impl Train {
    pub(crate) fn run(self) -> Result {
        let options = &self.training;
        if self.isolating.is_asked(options)? {
            return self.isolating.run(options);
        }
        let lesson = options.prepare(None)?;
        let (model, fit_seconds) = fit_and_save(options, &lesson)?;
        let scores = model.out_of_bag();
        let seconds = [("read", lesson.read_seconds), ("fit", fit_seconds)];
        let mut report = Report::of_examples(&lesson, options);
        report.scores("Out of bag", "oob", scores);
        if scores.is_none() {
            report.paragraph("No rows were scored out of bag; `boscage cv` scores any learner.");
        }
        report.footer(&report::learner(&lesson.learner), &seconds);
        report.field("output", json!(options.output.as_ref().map(|path| path.to_string_lossy())));
        report.saved(options.output.as_deref());
        report.print()
    }
}

/// Trains on all the rows, and saves the model if that was asked for. Also returns the seconds that
/// training took.
pub(crate) fn fit_and_save(options: &Training, lesson: &Lesson) -> Result<(Model, f64)> {
    let (progress, start) = (Progress::new("coding columns"), Instant::now());
    let learner = lesson.learner.clone().runner(progress.watch(lesson.learner.runner.clone(), 1));
    let mut training = learner.train(&lesson.examples).map_err(|error| lesson.failure(error))?;
    let seconds = start.elapsed().as_secs_f64();
    drop(progress);
    for name in &training.left_out {
        terminal::note(&format!("`{name}` is left out, because most of its values occur once"));
    }
    if let Some(reason) = training.unscored {
        terminal::note(&format!("there are no out-of-bag scores: {reason}"));
    }
    if let Some(path) = &options.output {
        let _progress = Progress::new("saving");
        files::save_model(&mut training.model, lesson.spelling, path)?;
    }
    Ok((training.model, seconds))
}
