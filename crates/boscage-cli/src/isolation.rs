//! `boscage train --learner isolation`.

use std::time::Instant;

use boscage::Model;
use boscage_io::{Loaded, Places, Source};
use clap::Args;
use console::style;
use serde_json::json;

use crate::args::Training;
use crate::failure::{Failure, Result};
use crate::files;
use crate::progress::Progress;
use crate::report::{Grid, Report, counted};

/// The summary lists this many of the most unusual rows.
const N_LISTED: usize = 5;

#[derive(Args)]
pub(crate) struct Isolating {
    /// With --learner isolation, the share of these rows to call outliers, such as 0.01 [default:
    /// those that score above 0.5]
    #[arg(long, value_name = "SHARE", help_heading = "Learner")]
    contamination: Option<f64>,
}

impl Isolating {
    /// Whether the options ask for an isolation forest.
    pub(crate) fn is_asked(&self, options: &Training) -> Result<bool> {
        let is_asked = options.learning.is_isolation();
        if self.contamination.is_some() && !is_asked {
            return Err(Failure::Usage("--contamination needs --learner isolation".into()));
        }
        Ok(is_asked)
    }

    pub(crate) fn run(&self, options: &Training) -> Result {
        let given = [
            ("--target", options.target.is_some(), "; --ignore leaves a column out"),
            ("--event", options.event.is_some(), ""),
            ("--treatment", options.treatment.is_some(), ""),
            ("--task", options.task.is_some(), ""),
            ("--group", options.group.is_some(), "; --ignore leaves a column out"),
            ("--time", options.time.is_some(), ""),
            ("--text", !options.text.is_empty(), ""),
            ("--cost", !options.cost.is_empty(), ""),
            ("--threshold", options.threshold.is_some(), ""),
            ("--positive", options.positive.is_some(), ""),
        ];
        if let Some((option, _, advice)) = given.iter().find(|(_, is_given, _)| *is_given) {
            return Err(Failure::Usage(format!("--learner isolation takes no {option}{advice}")));
        }
        let (learner, runner) = (options.learning.isolation()?, options.reading.runner());
        let read_options = options.read_options()?;
        options.check_output()?;

        let (source, start) = (Source::path(&options.data), Instant::now());
        let progress = Progress::new("reading");
        let Loaded { mut table, notices, places, spelling, .. } =
            boscage_io::read(&source, &read_options)?;
        let schema = boscage::data::Schema::without_words(&table);
        notices
            .iter()
            .chain(&boscage::data::training_notices(&table, &schema))
            .for_each(|notice| progress.note(notice));
        let (read_seconds, start) = (start.elapsed().as_secs_f64(), Instant::now());
        let mut fit = || {
            let weights = options.weight.as_ref().map(|name| table.remove(name)).transpose()?;
            let weights = weights.map(|weights| weights.to_numbers());
            let learner = learner.clone().runner(progress.watch(runner.clone(), 1));
            let mut model = learner.isolate(&table, weights.as_deref())?;
            let scores = match self.contamination {
                Some(share) => model.set_contamination(&table, share, &runner)?,
                None => model.anomaly_scores(&table, &runner)?,
            };
            Ok((model, scores))
        };
        let (mut model, scores) =
            fit().map_err(|error| Failure::in_file(error, &source, &places))?;
        let seconds = [("read", read_seconds), ("fit", start.elapsed().as_secs_f64())];
        if let Some(path) = &options.output {
            files::save_model(&mut model, spelling, path)?;
        }
        drop(progress);

        let mut report = Report::new(options.json);
        let title = style("Isolation").bold();
        report.paragraph(format!("{title} of unusual rows, on {}", counted(scores.len(), "row")));
        report.field("task", json!("isolation"));
        report.field("rows", json!(scores.len()));
        report.field("trees", json!(model.n_trees()));
        report.field("oob", json!({}));
        report.columns(&table, model.schema());
        outliers(&mut report, &model, &scores, &places);
        report.footer(model.description(), &seconds);
        report.field("output", json!(options.output.as_ref().map(|path| path.to_string_lossy())));
        report.saved(options.output.as_deref());
        report.print()
    }
}

/// How many rows are outliers, and where the most unusual are in the file.
fn outliers(report: &mut Report, model: &Model, scores: &[f64], places: &Places) {
    let threshold = model.isolation().expect("the model is an isolation forest").threshold;
    let n_outliers = scores.iter().filter(|&&score| score > threshold).count();
    let mut rows: Vec<usize> = (0..scores.len()).collect();
    rows.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    rows.truncate(N_LISTED);
    let mut grid = Grid::new("<>", ["Most unusual", "score"]);
    for &row in &rows {
        grid.push([places.of(row).to_string(), format!("{:.4}", scores[row])]);
    }
    report.paragraph(grid.to_string());
    report.paragraph(format!(
        "Outliers, which score above {threshold:.4}: {}. --contamination sets their share.",
        counted(n_outliers, "row")
    ));
    report.field("threshold", json!(threshold));
    report.field("outliers", json!(n_outliers));
    let listed = rows.iter().map(|&row| json!({ "row": row, "score": scores[row] }));
    report.field("most_unusual", listed.collect());
}
