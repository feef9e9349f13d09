//! `boscage train`.

use std::time::Instant;

use boscage::{Basis, Model, Notice, Scores};
use clap::Args;
use serde_json::json;

use crate::args::{Training, TrainingInput};
use crate::failure::{Failure, Result};
use crate::progress::Progress;
use crate::report::{Insight, Report};
use crate::{files, terminal};

/// Train a model, and score it on rows that its trees did not see
#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
Examples:
  boscage train passengers.csv --target Survived
  boscage train houses.xlsx --target price --ignore id --min-leaf 3 --output houses.bsc
  boscage train houses.xlsx --target price --learner boost
  boscage train loans.csv --target outcome --cost bad=15,good=1
  boscage train sales.csv --target units --time day"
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
        if options.time.is_some() && (options.event.is_some() || options.treatment.is_some()) {
            return Err(Failure::Usage(
                "a survival or causal forest takes --time only in `boscage cv`".into(),
            ));
        }
        let input = options.prepare()?;
        let (training, fit_seconds) = fit(&input, options, &[])?;
        let start = Instant::now();
        let insight = Insight::of(&training, &input.examples, &options.reading.runner())?;
        let insight_seconds = start.elapsed().as_secs_f64();
        let model = save(training, options, &input)?;
        let scores = model.scores();
        let seconds =
            [("read", input.read_seconds), ("fit", fit_seconds), ("importance", insight_seconds)];
        let mut report = Report::of_examples(&input, options, Some(&model));
        let label = |class: usize| &model.outputs()[0].classes[class];
        report.field("positive", json!(model.positive().map(label)));
        report.field("trees", json!(model.n_trees()));
        match scores {
            Some(Scores { basis: Basis::HeldOut, .. }) => {
                report.scores("Held out", "metrics", scores)
            }
            Some(Scores { basis: Basis::LaterRows, .. }) => {
                report.scores("Later rows", "metrics", scores);
            }
            _ => report.scores("Out of bag", "oob", scores),
        }
        if scores.is_none() {
            report.paragraph("No rows were scored out of bag; `boscage cv` scores any learner.");
        }
        report.guide(&model);
        report.decision(&model);
        report.insight(&insight);
        report.tuned(&input.learner, &model)?;
        report.footer(model.description(), &seconds);
        report.field("output", json!(options.output.as_ref().map(|path| path.to_string_lossy())));
        report.saved(options.output.as_deref());
        report.print()
    }
}

/// Trains on all the rows, and shows the notices that were not `shown`. Also returns the seconds that it took.
pub(crate) fn fit(
    input: &TrainingInput,
    options: &Training,
    shown: &[Notice],
) -> Result<(boscage::Training, f64)> {
    let (progress, start) = (Progress::new("coding columns"), Instant::now());
    let runner = progress.watch(options.reading.runner(), 1);
    let training =
        input.learner.train(&input.examples, runner).map_err(|error| input.failure(error))?;
    let seconds = start.elapsed().as_secs_f64();
    drop(progress);
    training.notices.iter().filter(|notice| !shown.contains(notice)).for_each(terminal::note);
    Ok((training, seconds))
}

/// Keeps just the model, and saves it if that was asked for.
pub(crate) fn save(
    training: boscage::Training,
    options: &Training,
    input: &TrainingInput,
) -> Result<Model> {
    // The block frees the rest of the training before saving needs the memory.
    let mut model = { training }.model;
    if let Some(path) = &options.output {
        let _progress = Progress::new("saving");
        files::save_model(&mut model, input.spelling, path)?;
    }
    Ok(model)
}
