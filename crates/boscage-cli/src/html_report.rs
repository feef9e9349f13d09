//! `boscage report`.

use std::path::PathBuf;
use std::time::Instant;

use boscage_io::Source;
use boscage_report::Report;
use clap::Args;
use serde_json::json;

use crate::args::Reading;
use crate::args::labelled::Labelled;
use crate::failure::{Failure, Result};
use crate::files::{self, Opened};
use crate::progress::Progress;
use crate::{report, terminal};

/// Write a page of scores and charts about a model, as one HTML file
#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
Example:
  boscage report titanic.bsc titanic.csv --output report.html"
)]
pub(crate) struct HtmlReport {
    /// A model that was saved by `train`, from Python or from Rust
    model: PathBuf,

    /// The training table, which is scored out of bag, or a new one with the targets; `-` is
    /// standard input
    data: PathBuf,

    /// The page to write; `-` is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    #[command(flatten)]
    labelled: Labelled,

    /// Print the scores as one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    reading: Reading,
}

impl HtmlReport {
    pub(crate) fn run(self) -> Result {
        let file = Some(self.output.as_path()).filter(|&path| path != "-");
        if file.is_none() && self.json {
            return Err(Failure::Usage("--json and --output - both need standard output".into()));
        }
        files::check_output(file, &[&self.model, &self.data])?;
        let (progress, start) = (Progress::new("reading the model"), Instant::now());
        let (opened, source) = (Opened::load(&self.model)?, Source::path(&self.data));
        let model = &opened.model;
        model.scored_targets("a report")?;
        let examples = self.labelled.read(&opened, &source, &self.reading, &progress)?;
        let page = Report::new(model, &examples, &progress.watch(self.reading.runner(), 1))
            .map_err(|error| Failure::in_file(error, &source, &Default::default()))?;
        page.cautions().iter().for_each(|caution| progress.note(caution));
        drop(progress);
        let Some(file) = file else { return terminal::print(page.html()) };
        page.save(file)?;

        let (examples, _) = examples.without_totals();
        let (mut summary, n_rows) =
            (report::Report::new(self.json), examples.labelled_rows().count());
        summary.title(
            &model.kind(),
            self.labelled.target(model),
            n_rows,
            examples.n_rows() - n_rows,
        );
        summary.field(
            "cautions",
            page.cautions().iter().map(|notice| notice.message.as_str()).collect(),
        );
        summary.scores(&format!("On {}", page.scored_on()), "metrics", page.scores());
        let seconds = [("report", start.elapsed().as_secs_f64())];
        summary.footer(model.description(), &seconds);
        let file = file.to_string_lossy();
        summary.field("output", json!(file));
        summary.paragraph(format!("The report is saved in {}.", terminal::plain(&file)));
        summary.print()
    }
}
