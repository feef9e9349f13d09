//! Reports as text for a terminal.

use std::fmt;

use boscage_data::{Notice, Topic};
use boscage_metric::{Interval, UsersWithoutRelevant};
use console::{Alignment, measure_text_width, pad_str};

use crate::report::{ClassReport, ModelReport, Report, Score};

/// A confusion matrix of more classes than this is too wide to read.
const MAX_MATRIX_CLASSES: usize = 12;

impl Report {
    /// What a reader of the values should know. Those on [`Topic::Score`] describe any scoring,
    /// such as its positive label; the others point to a likely mistake.
    pub fn notices(&self) -> Vec<Notice> {
        let mut notices: Vec<_> = self.models.iter().flat_map(|m| self.notices_on(m)).collect();
        if let Some(n_scored) = self.n_scored.filter(|&n_scored| n_scored < self.n_actual) {
            notices.push(Topic::UnusedRows.notice(format!(
                "Rating and label metrics use the rows that every table has: {n_scored} of {}.",
                self.n_actual
            )));
        }
        if let Some(users) = self.users.filter(|users| users.n_without_relevant > 0) {
            let fate = match users.without_relevant {
                UsersWithoutRelevant::LeaveOut => "left out",
                UsersWithoutRelevant::Zero => "counted as 0",
            };
            notices.push(Topic::Score.notice(format!(
                "Users with no relevant item, {fate}: {} of {}.",
                users.n_without_relevant, users.n_users
            )));
        }
        let positive = |label| Topic::Score.notice(format!("The positive label is `{label}`."));
        notices.extend(self.positive.iter().map(positive));
        notices
    }

    fn notices_on(&self, model: &ModelReport) -> Vec<Notice> {
        let ModelReport { name, n_matched, n_only_actual, n_only_predicted, .. } = model;
        let mut notices = Vec::from_iter(model.maybe_ranks.clone());
        let mut add = |topic: Topic, text| notices.push(topic.notice(format!("{name}: {text}.")));
        if n_only_actual + n_only_predicted > 0 {
            // Lists use every row, and seldom have the same ones on both sides.
            let topic = if self.n_scored.is_some() { Topic::UnusedRows } else { Topic::Score };
            add(
                topic,
                format!(
                    "{n_matched} matched, {n_only_actual} only among the actual rows, {n_only_predicted} only among the predicted rows"
                ),
            );
        }
        if let Some(n_users @ 1..) = model.n_users_without_list {
            add(Topic::Score, format!("users with no list, counted as 0: {n_users}"));
        }
        for Score { metric, error_bound, interval, .. } in &model.scores {
            if *error_bound > 0.0 {
                // Rounding to two digits must not take the bound below its value.
                let bound = error_bound * 1.05;
                add(
                    Topic::Score,
                    format!(
                        "{metric} is from binned scores, and within {bound:.1e} of the exact value"
                    ),
                );
            }
            let is_low = interval.value < 0.4 && (interval.high < 0.5 || interval.high.is_nan());
            let is_reversed = is_low && metric.name().to_lowercase().ends_with("auc");
            if let Some(label) = self.positive.as_ref().filter(|_| is_reversed) {
                add(
                    Topic::Target,
                    format!(
                        "the scores are taken to rise with `{label}`, but fall with it; if they are of another label, name that as the positive one"
                    ),
                );
            }
        }
        notices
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
        writeln!(f, "{}", aligned(&rows, "<<>"))?;
        for model in &self.models {
            if let Some(by_class) = &model.by_class {
                write!(f, "\n{}\n{by_class}", plain(&model.name))?;
            }
        }
        let notes: Vec<_> = self.notices().iter().map(|notice| plain(&notice.message)).collect();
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
        writeln!(f, "{}", aligned(&rows, "<>"))?;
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
        writeln!(f, "{}", aligned(&rows, "<>"))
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
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(|c: char| c.is_control() || reorders(c), "\u{fffd}")
}

/// Rows as lines of columns, aligned by the width that each cell takes on a terminal.
///
/// `alignments` has `<` or `>` for each column, and its last holds for any further ones.
pub fn aligned(rows: &[Vec<String>], alignments: &str) -> String {
    let widest = |at| {
        rows.iter()
            .filter_map(|row| row.get(at).map(|cell: &String| measure_text_width(cell)))
            .max()
    };
    let widths: Vec<usize> = (0..).map_while(widest).collect();
    let pad = |(at, cell): (usize, &String)| {
        let is_left = alignments.bytes().take(at + 1).next_back() == Some(b'<');
        let alignment = if is_left { Alignment::Left } else { Alignment::Right };
        pad_str(cell, widths[at], alignment, None).into_owned()
    };
    let line = |row: &Vec<String>| {
        row.iter().enumerate().map(pad).collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
