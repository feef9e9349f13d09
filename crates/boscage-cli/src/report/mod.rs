//! Results in words and tables, or as JSON.

mod columns;
mod confusion;
mod decision;
mod grid;
mod insight;
mod tuned;
pub(crate) mod words;

use std::path::Path;

use boscage::data::Schema;
use boscage::evaluate::Score;
use boscage::{ColumnKind, Scores, Task};
use console::style;
pub(crate) use grid::Grid;
pub(crate) use insight::Insight;
use serde_json::{Map, Value, json};
pub(crate) use words::{alike, counted, unlabelled, unseen};

use crate::args::{Training, TrainingInput};
use crate::failure::Result;
use crate::terminal::{self, plain};

/// A result that is put together in both forms, and printed in one.
pub(crate) struct Report {
    is_json: bool,
    paragraphs: Vec<String>,
    fields: Map<String, Value>,
}

impl Report {
    pub(crate) fn new(is_json: bool) -> Self {
        Self { is_json, paragraphs: Vec::new(), fields: Map::new() }
    }

    /// A report that begins with the task, and with what each column was taken for.
    pub(crate) fn of_examples(
        input: &TrainingInput,
        options: &Training,
        model: Option<&boscage::Model>,
    ) -> Self {
        let (examples, mut report) = (input.examples.without_totals().0, Self::new(options.json));
        let (output, task) = (examples.targets()[0].output(), examples.task());
        let n_rows = examples.labelled_rows().count();
        let kind = input.learner.kind().map_or(task.to_string(), String::from);
        report.title(&kind, &output.name, n_rows, examples.n_rows() - n_rows);
        let classes = counted(output.classes.len(), "class");
        let label =
            String::from_iter(options.positive.iter().map(|it| format!(" = {}", words::name(it))));
        report.line(&match (task, output.kind) {
            _ if let Some(name) = &options.event => {
                format!("The event is {}{label}.", words::name(name))
            }
            _ if let Some(name) = &options.treatment => {
                format!("The treatment is {}{label}.", words::name(name))
            }
            (Task::Classification, _) if options.task.is_some() => format!("It has {classes}."),
            (Task::Regression, _) if options.task.is_some() => "It is read as numbers.".into(),
            (Task::Classification, ColumnKind::Categorical) => {
                format!(
                    "It is text, so it is taken for {classes}; --task regression needs numbers."
                )
            }
            (Task::Classification, _) => {
                format!("It is taken for {classes}; --task regression predicts a number instead.")
            }
            (Task::Regression, _) => {
                "It is taken for numbers; --task classification predicts a class instead.".into()
            }
        });
        report.field("classes", json!(output.classes));
        report.field("trees", json!(input.learner.n_trees()));
        let schema =
            model.map_or_else(|| Schema::of(examples.table()), |model| model.schema().clone());
        report.columns(examples.table(), &schema);
        report
    }

    /// What each column was taken for.
    pub(crate) fn columns(&mut self, table: &boscage::Table<'_>, schema: &Schema) {
        let columns = columns::of(table, schema);
        if self.is_json {
            self.field("features", columns.iter().map(columns::Summary::to_json).collect());
        } else {
            self.paragraph(columns::describe(&columns));
        }
    }

    pub(crate) fn title(&mut self, task: &str, target: &str, n_rows: usize, n_unlabelled: usize) {
        let title = match task {
            "classification" => "Classification of",
            "survival" => "Survival until",
            "causal" => "Effects on",
            _ => "Regression of",
        };
        let title = style(format!("{title} {}", words::name(target))).bold();
        self.paragraph(format!("{title}, on {}", counted(n_rows, "row")));
        self.field("task", json!(task));
        self.field("target", json!(target));
        self.field("rows", json!(n_rows));
        self.field("rows_without_target", json!(n_unlabelled));
    }

    pub(crate) fn field(&mut self, name: &str, value: Value) {
        self.fields.insert(name.into(), value);
    }

    pub(crate) fn paragraph(&mut self, text: impl Into<String>) {
        self.paragraphs.push(text.into());
    }

    /// Adds a quiet line to the last paragraph.
    pub(crate) fn line(&mut self, text: &str) {
        self.paragraphs.last_mut().into_iter().for_each(|last| {
            *last += &format!("\n{}", style(text).dim());
        });
    }

    /// Each metric with its error beside the score of always guessing, and the confusion matrix.
    /// In JSON, the values are the field `key`.
    pub(crate) fn scores(&mut self, heading: &str, key: &str, scores: Option<&Scores>) {
        let metrics = scores.map_or(&[][..], |scores| &scores.metrics);
        let by_name = |part: fn(&Score) -> f64| {
            Value::Object(metrics.iter().map(|s| (s.name.clone(), json!(part(s)))).collect())
        };
        self.field(key, by_name(|score| score.value));
        self.field("standard_errors", by_name(|score| score.standard_error));
        self.field("guess", by_name(|score| score.guess));
        self.field("rows_scored", json!(scores.map_or(0, |scores| scores.n_rows)));
        self.field("confusion", scores.into_iter().flat_map(confusion::to_json).collect());
        self.field("scored_on", json!(scores.map(|scores| scores.basis.to_string())));
        let Some(scores) = scores else { return };
        self.field("positive", json!(scores.positive_label()));
        self.verdict(scores);
        let has_guesses = metrics.iter().any(|score| !score.guess.is_nan());
        let guessing = if has_guesses { "always guessing" } else { "" };
        let mut grid = Grid::new("<><>", [heading, "score", "± s.e.", guessing]);
        for &Score { ref name, value, standard_error, guess } in metrics {
            let [value, error, guess] = words::alike([value, standard_error, guess]);
            let error = if standard_error.is_nan() { String::new() } else { format!("± {error}") };
            let guess = if has_guesses { guess } else { String::new() };
            grid.push([name.clone(), style(value).bold().to_string(), error, guess]);
        }
        self.paragraph(grid.to_string());
        if let Some(label) = scores.positive_label() {
            self.line(&format!(
                "The positive class is {}; --positive names another.",
                words::name(label)
            ));
        }
        if self.fields["rows"] != scores.n_rows {
            self.line(&format!("These scores are for {}.", counted(scores.n_rows, "row")));
        }
        if !scores.classes.is_empty() && !self.is_json {
            self.paragraph(confusion::describe(scores, terminal::width()));
        }
        self.thresholds(scores);
    }

    /// Says what the scores before it mean, if the model's head has metrics of its own.
    pub(crate) fn guide(&mut self, model: &boscage::Model) {
        if let Some(diagnoser) = model.head().diagnoser() {
            self.line(&textwrap::fill(diagnoser.guide(), terminal::width().min(100)));
        }
    }

    /// What was run, and how long each step took.
    pub(crate) fn footer(&mut self, what: &str, seconds: &[(&str, f64)]) {
        let times = seconds.iter().map(|&(step, time)| format!("{step} {}", words::duration(time)));
        self.paragraph(format!("{what}: {}", times.collect::<Vec<_>>().join(", ")));
        let times = seconds.iter().map(|&(step, time)| (step.into(), json!(time)));
        self.field("seconds", Value::Object(times.collect()));
    }

    pub(crate) fn saved(&mut self, path: Option<&Path>) {
        self.line(&match path {
            Some(path) => format!("The model is saved in {}.", plain(&path.to_string_lossy())),
            None => "The model is not saved; --output MODEL keeps it.".into(),
        });
    }

    pub(crate) fn print(self) -> Result {
        if self.is_json {
            terminal::print_json(&self.fields.into())
        } else {
            terminal::print(self.paragraphs.join("\n\n") + "\n")
        }
    }
}
