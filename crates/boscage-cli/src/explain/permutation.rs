//! The fall in the score when each column is shuffled.

use boscage::explain::Importances;
use boscage::{Basis, Column, Importance, Measure, Shuffling, Table};
use clap::Args;
use serde_json::json;

use super::{Explain, bar};
use crate::failure::{Failure, Result};
use crate::files::Opened;
use crate::progress::Progress;
use crate::report::{self, Grid, Report, words};

const MOST_SHOWN: usize = 40;

#[derive(Args)]
#[group(id = "permutation")]
#[command(next_help_heading = "Permutation importance")]
pub(super) struct Options {
    /// Shuffle these columns as one, as in `family=SibSp,Parch`; repeat it for more groups
    #[arg(long, value_name = "[NAME=]A,B")]
    pub(super) together: Vec<String>,

    /// How many times each column is shuffled [default: 5]
    #[arg(long, value_name = "N")]
    pub(super) repeats: Option<usize>,

    /// What falls: covariance, or any metric such as accuracy, roc_auc or rmse [default: covariance]
    #[arg(long, value_name = "NAME")]
    pub(super) measure: Option<Measure>,

    /// The seed of the shuffles [default: 0]
    #[arg(long, value_name = "N")]
    pub(super) seed: Option<u64>,
}

impl Options {
    fn shuffling(&self, max_rows: Option<usize>) -> Shuffling {
        let group = |text: &String| {
            let (name, columns) = text.split_once('=').unwrap_or((text, text));
            (name.into(), columns.split(',').map(String::from).collect())
        };
        let usual = Shuffling::default();
        Shuffling {
            repeats: self.repeats.unwrap_or(usual.repeats),
            seed: self.seed.unwrap_or(usual.seed),
            measure: self.measure.clone(),
            groups: self.together.iter().map(group).collect(),
            max_rows,
            ..usual
        }
    }
}

impl Explain {
    pub(super) fn permutation(&self, opened: &Opened, progress: Progress) -> Result {
        opened.model.scored_targets("permutation importance")?;
        let (source, shuffling) = (self.source(), self.permutation.shuffling(self.max_rows));
        let examples = self.labelled.read(opened, &source, &self.reading, &progress)?;
        let runner = progress.watch(self.reading.runner(), 1);
        let found = (opened.model.permutation_importance(&examples, &shuffling, &runner))
            .map_err(|error| Failure::in_file(error, &source, &Default::default()))?;
        found.notices.iter().for_each(|notice| progress.note(notice));
        drop(progress);
        let ranked = found.ranked();
        if self.is_table() {
            return self.writing.write(|write| write(&to_table(&ranked)));
        }

        let Importances { basis, measure, score, n_rows, .. } = &found;
        let mut report = Report::new(self.json);
        report.field("method", json!("permutation"));
        report.field("rows", json!(n_rows));
        report.field("basis", json!(basis.to_string()));
        report.field(
            "cautions",
            found.notices.iter().map(|notice| notice.message.as_str()).collect(),
        );
        report.field("measure", json!(measure.to_string()));
        report.field("score", json!(score));
        let positive = opened.model.positive_for(&examples)?;
        let positive = positive.map(|class| &opened.model.outputs()[0].classes[class]);
        report.field("positive", json!(positive));
        let top = found.top(usize::MAX);
        report.field("top_features", top.iter().map(|column| column.name.as_str()).collect());
        report.field("columns", ranked.iter().copied().map(to_json).collect());
        let ([score], n_rows) = (report::alike([*score]), words::count(*n_rows));
        report.paragraph(format!(
            "How much {measure} worsens when a column is shuffled, on {n_rows} {basis}; {} is {score}",
            measure.score_name()
        ));
        if let (Some(label), Measure::Metric(_)) = (positive, measure) {
            report.line(&format!("The positive class is {}.", words::name(label)));
        }
        report.paragraph(to_grid(&ranked, &top).to_string());
        let repeats = report::counted(shuffling.repeats, "shuffle");
        report
            .line(&format!("The spread is over {repeats}, and the standard error over the rows."));
        report.line(match top.is_empty() {
            _ if *basis == Basis::TrainingRows => {
                "On rows that the trees saw, no column can be told from chance."
            }
            true => "No column stands out from chance.",
            false => "The columns with a bar stand out from chance.",
        });
        if ranked.len() > MOST_SHOWN {
            report.line(&format!("--output or --json gives all {}.", words::count(ranked.len())));
        }
        report.print()
    }
}

fn to_json(
    Importance { name, mean, spread, standard_error, repeats, .. }: &Importance,
) -> serde_json::Value {
    json!({
        "name": name,
        "importance": mean,
        "spread": spread,
        "standard_error": standard_error,
        "repeats": repeats,
    })
}

fn to_table(ranked: &[&Importance]) -> Table<'static> {
    let numbers =
        |of: fn(&Importance) -> f64| Column::from(Vec::from_iter(ranked.iter().copied().map(of)));
    let columns = [
        ("column", Vec::from_iter(ranked.iter().map(|each| each.name.as_str())).into()),
        ("importance", numbers(|each| each.mean)),
        ("spread", numbers(|each| each.spread)),
        ("standard_error", numbers(|each| each.standard_error)),
    ];
    Table::from_columns(columns).expect("the names differ and the lengths agree")
}

fn to_grid(ranked: &[&Importance], top: &[&Importance]) -> Grid {
    let mut grid = Grid::new("<>>><", ["Column", "importance", "spread", "± s.e.", ""]);
    for &&Importance { ref name, mean, spread, standard_error, .. } in
        ranked.iter().take(MOST_SHOWN)
    {
        let [_, digits, spread, error] = report::alike([0.5, mean, spread, standard_error]);
        grid.push([
            words::name(name),
            digits,
            spread,
            format!("± {error}"),
            bar(
                if top.iter().any(|column| column.name == *name) { mean } else { 0.0 },
                ranked[0].mean,
            ),
        ]);
    }
    grid
}
