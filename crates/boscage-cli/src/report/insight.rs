//! The columns that a new model relies on, and those that it should not.

use boscage::{Examples, Importance, Runner, Training};
use console::style;
use serde_json::json;

use super::{Grid, Report, words};
use crate::failure::Result;

const MOST_SHOWN: usize = 10;
const BAR_WIDTH: f64 = 20.0;

pub(crate) struct Insight {
    /// The columns that stand out from chance, the most important first; `None` if not measured.
    top: Option<Vec<Importance>>,
    leaks: Vec<String>,
}

impl Insight {
    pub(crate) fn of(
        training: &Training,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<Self> {
        let importances = training.quick_importance(examples, runner)?;
        let top = importances.map(|all| all.top(MOST_SHOWN).into_iter().cloned().collect());
        Ok(Self { top, leaks: training.likely_leaks(examples, runner)? })
    }
}

impl Report {
    pub(crate) fn insight(&mut self, Insight { top, leaks }: &Insight) {
        let to_json = |Importance { name, mean, standard_error, .. }: &Importance| json!({"name": name, "importance": mean, "standard_error": standard_error});
        self.field("top_features", top.iter().flatten().map(to_json).collect());
        self.field("likely_leaks", json!(leaks));
        match top.as_deref() {
            None => {}
            Some([]) => self.paragraph("No single column stands out from chance."),
            Some(top) => {
                self.paragraph(bars(top).to_string());
                self.line(
                    "It is the fall in covariance with the target when a column is shuffled.",
                );
            }
        }
        let warning = |name: &String| {
            format!(
                "{} `{}` alone predicts the target almost perfectly.",
                style("Likely leak:").yellow().bold(),
                words::name(name)
            )
        };
        if !leaks.is_empty() {
            self.paragraph(leaks.iter().map(warning).collect::<Vec<_>>().join("\n"));
            self.line("If it is not known before the target is, leave it out with --ignore.");
        }
    }
}

fn bars(top: &[Importance]) -> Grid {
    let mut grid = Grid::new("<><", ["Top features", "importance", "± s.e.", ""]);
    for Importance { name, mean, standard_error, .. } in top {
        let bar = "█".repeat((BAR_WIDTH * mean / top[0].mean).round() as usize);
        let error = format!("± {standard_error:.3}");
        grid.push([words::name(name), format!("{mean:.3}"), error, bar]);
    }
    grid
}
