//! `boscage recommend evaluate`.

use std::time::Instant;

use boscage_recommend::{Evaluation, Recipe};
use clap::Args;
use console::style;
use serde_json::{Value, json};

use super::learning::Learning;
use crate::failure::Result;
use crate::progress::Progress;
use crate::report::{Grid, alike, counted};

/// Hold interactions out, and score the forest beside each simple model
#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct Evaluate {
    /// The length of the lists
    #[arg(short, value_name = "N", default_value_t = 10)]
    k: usize,

    /// The share of the interactions that is held out
    #[arg(long, value_name = "SHARE", default_value_t = Recipe::default().test_share)]
    test_share: f64,

    #[command(flatten)]
    learning: Learning,
}

impl Evaluate {
    pub(super) fn run(self) -> Result {
        let (options, progress) = (&self.learning, Progress::new("reading"));
        let recipe = Recipe { test_share: self.test_share, ..options.recipe(&progress) };
        let (data, read_seconds) = options.read(&recipe, &progress)?;
        let start = Instant::now();
        let evaluation = recipe.evaluate(&data, self.k)?;
        let seconds = [("read", read_seconds), ("evaluate", start.elapsed().as_secs_f64())];
        evaluation.notices.iter().for_each(|notice| progress.note(notice));
        if let Some(path) = options.output() {
            recipe.fit(&data)?.save(path)?;
        }
        drop(progress);

        let mut report = options.report(&data);
        let held_out = counted(evaluation.n_test, "interaction");
        report.paragraph(format!(
            "Scored on {held_out}, held out by --split {}",
            evaluation.split.name()
        ));
        report.paragraph(table(&evaluation).to_string());
        let values = |model: &str| -> Value {
            let known = |metric| Some((metric, evaluation.value(model, metric)?));
            evaluation.metrics().into_iter().filter_map(known).collect()
        };
        report.field("metrics", values("forest"));
        report.field("models", evaluation.models().into_iter().map(|m| (m, values(m))).collect());
        report.field("details", json!(evaluation));
        options.print(report, &seconds)
    }
}

/// A row for each metric, and a column for each model.
fn table(evaluation: &Evaluation) -> Grid {
    let models = evaluation.models();
    let mut grid = Grid::new("<>", ["metric"].iter().chain(&models));
    for metric in evaluation.metrics() {
        let forest = evaluation.value(models[0], metric).unwrap_or(f64::NAN);
        let cell = |model: &&str| match evaluation.value(model, metric) {
            Some(value) => alike([forest, value])[1].clone(),
            None => style("-").dim().to_string(),
        };
        grid.push([metric.into()].into_iter().chain(models.iter().map(cell)));
    }
    grid
}
