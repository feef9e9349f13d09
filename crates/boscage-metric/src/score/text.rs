//! Reports as text for a terminal.

use std::fmt;

use super::{ClassReport, Report};
use crate::{Interval, UsersWithoutRelevant};

/// A confusion matrix of more classes than this is too wide to read.
const MAX_MATRIX_CLASSES: usize = 12;

impl Report {
    /// A sentence for each thing that a reader of the values should know: rows on one side only,
    /// users left out, and the positive label.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for model in &self.models {
            if model.n_only_actual + model.n_only_predicted > 0 {
                notes.push(format!(
                    "{}: {} matched, {} only among the actual rows, {} only among the predicted rows.",
                    model.name, model.n_matched, model.n_only_actual, model.n_only_predicted
                ));
            }
            if let Some(n_users @ 1..) = model.n_users_without_list {
                notes.push(format!("{}: users with no list, counted as 0: {n_users}.", model.name));
            }
            notes.extend(model.scores.iter().filter(|score| score.error_bound > 0.0).map(
                |score| {
                    format!(
                        "{}: {} is from binned scores, and within {:.1e} of the exact value.",
                        model.name,
                        score.metric,
                        // Rounding to two digits must not take the bound below its value.
                        score.error_bound * 1.05
                    )
                },
            ));
        }
        if let Some(n_scored) = self.n_scored.filter(|&n_scored| n_scored < self.n_actual) {
            notes.push(format!(
                "Rating and label metrics use the rows that every table has: {n_scored} of {}.",
                self.n_actual
            ));
        }
        if let Some(users) = self.users.filter(|users| users.n_without_relevant > 0) {
            let fate = match users.without_relevant {
                UsersWithoutRelevant::LeaveOut => "left out",
                UsersWithoutRelevant::Zero => "counted as 0",
            };
            notes.push(format!(
                "Users with no relevant item, {fate}: {} of {}.",
                users.n_without_relevant, users.n_users
            ));
        }
        notes.extend(
            self.positive.iter().map(|label| format!("The positive label is `{}`.", plain(label))),
        );
        notes
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let interval = format!("{}% interval", (self.confidence * 100.0) as f32);
        let mut header =
            vec!["metric", "predictions", "value", &interval, "difference", &interval, "p"];
        let mut rows = Vec::new();
        for at in 0..self.metrics.len() {
            for (model, score) in
                self.models.iter().filter_map(|model| Some((model, model.scores.get(at)?)))
            {
                let mut row = vec![score.metric.to_string(), plain(&model.name)];
                row.extend(cells(&score.interval));
                if let Some(test) = score.versus_first {
                    row.extend(cells(&test.difference));
                    row.push(if test.p_value < 1e-4 {
                        "<0.0001".into()
                    } else {
                        fixed(test.p_value)
                    });
                }
                rows.push(row);
            }
        }
        header.truncate(rows.iter().map(Vec::len).max().unwrap_or(0));
        rows.insert(0, header.into_iter().map(String::from).collect());
        write_table(f, &rows, 2)?;
        for model in &self.models {
            if let Some(by_class) = &model.by_class {
                write!(f, "\n{}\n{by_class}", plain(&model.name))?;
            }
        }
        let notes = self.notes();
        if notes.is_empty() { Ok(()) } else { writeln!(f, "\n{}", notes.join("\n")) }
    }
}

impl fmt::Display for ClassReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let weight =
            |weight: f64| if weight.fract() == 0.0 { weight.to_string() } else { number(weight) };
        let mut rows =
            vec![["label", "precision", "recall", "f1", "support"].map(String::from).to_vec()];
        rows.extend(self.labels.iter().map(|class| {
            let scores = [class.precision, class.recall, class.f1].map(fixed);
            [plain(&class.label)].into_iter().chain(scores).chain([weight(class.support)]).collect()
        }));
        write_table(f, &rows, 1)?;
        if self.labels.len() > MAX_MATRIX_CLASSES {
            return Ok(());
        }
        let labels = || self.labels.iter().map(|class| plain(&class.label));
        let mut rows: Vec<Vec<_>> =
            vec![["actual \\ predicted".into()].into_iter().chain(labels()).collect()];
        rows.extend(
            labels().map(|label| [label].into_iter().chain(labels().map(|_| "0".into())).collect()),
        );
        for cell in &self.confusion {
            let row = rows.get_mut(cell.actual as usize + 1);
            if let Some(text) = row.and_then(|row| row.get_mut(cell.predicted as usize + 1)) {
                *text = weight(cell.weight);
            }
        }
        writeln!(f)?;
        write_table(f, &rows, 1)
    }
}

fn cells(interval: &Interval) -> [String; 2] {
    let range = || format!("{} to {}", number(interval.low), number(interval.high));
    [number(interval.value), if interval.low.is_nan() { "-".into() } else { range() }]
}

fn fixed(value: f64) -> String {
    if value.is_nan() { "-".into() } else { format!("{value:.4}") }
}

fn number(value: f64) -> String {
    let is_plain = value == 0.0 || value.is_nan() || (1e-3..1e9).contains(&value.abs());
    if is_plain { fixed(value) } else { format!("{value:.2e}") }
}

/// A user's text, which must not steer the terminal.
fn plain(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// Writes aligned columns: the first `n_left` to the left, the others to the right.
fn write_table(f: &mut fmt::Formatter<'_>, rows: &[Vec<String>], n_left: usize) -> fmt::Result {
    let width = |at| {
        rows.iter().filter_map(|row| Some(row.get(at).map(String::as_str)?.chars().count())).max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    for row in rows {
        let cells = row.iter().zip(&widths).enumerate().map(|(at, (cell, width))| {
            let padding = " ".repeat(width - cell.chars().count());
            if at < n_left { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
        });
        writeln!(f, "{}", cells.collect::<Vec<_>>().join("  "))?;
    }
    Ok(())
}
