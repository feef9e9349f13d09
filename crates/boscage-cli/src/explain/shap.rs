//! Each row's SHAP values and reasons.

use boscage::data::Unseen;
use boscage::explain::{Explanation, Reason};
use boscage::model::spell_cell;
use boscage::{Subject, Table};
use boscage_io::{Batches, Request};
use clap::Args;
use serde_json::{Map, Value, json};

use super::{Explain, bar};
use crate::failure::Result;
use crate::files::Opened;
use crate::predict::{Columns, NUMBERS_AT_ONCE, pieces, side_by_side};
use crate::progress::Progress;
use crate::report::{self, Grid, Report, words};
use crate::terminal::{self, plain};

/// Few enough that results soon appear, and enough to repay laying out the trees.
const ROWS_AT_ONCE: usize = 4096;

#[derive(Args)]
#[group(id = "shap")]
#[command(next_help_heading = "SHAP values")]
pub(super) struct Options {
    /// The most reasons for a row [default: 3]
    #[arg(long, value_name = "N")]
    pub(super) top: Option<usize>,

    /// Columns to copy before each row's result, spelled as in the table
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub(super) keep: Vec<String>,
}

/// Some rows, explained.
struct Piece<'a, 'm> {
    /// How many came before.
    first: usize,
    kept: Columns,
    explanation: &'a Explanation<'m>,
}

impl Explain {
    pub(super) fn shap(&self, opened: &Opened, progress: Progress) -> Result {
        let top = self.shap.top.unwrap_or(3);
        let subject = self.subject(&opened.model, &progress)?;
        let mut request = Request { keep: &self.shap.keep, ..opened.request() };
        let (mut source, options) = (self.source(), self.reading.options());
        let types = self.writing.kept_types(&mut source, &mut request, &options)?;
        let batches = Batches::open(&source, request, &options)?;
        if self.is_table() {
            return self.writing.write_typed(types, |write| {
                let write = &mut |piece: Piece<'_, '_>| write(&piece.into_table(top)?);
                self.each_piece(opened, subject, batches, &progress, write).map(drop)
            });
        }
        let mut rows = Vec::new();
        let (n_rows, sizes) =
            self.each_piece(opened, subject, batches, &progress, &mut |piece| {
                let all = 0..piece.explanation.values.nrows();
                if self.json {
                    rows.extend(all.map(|row| piece.to_json(row, top, &opened.names)));
                    return Ok(());
                }
                terminal::print(String::from_iter(all.map(|row| piece.line(row, top))))
            })?;
        drop(progress);

        let mut report = Report::new(self.json);
        report.field("method", json!("shap"));
        report.field("rows", json!(n_rows));
        let usual = opened.model.positive().map(|class| &opened.model.outputs()[0].classes[class]);
        report.field("positive", json!(self.labelled.positive.as_ref().or(usual)));
        report.field("mean_absolute", by_name(&opened.names, sizes.iter().copied()));
        report.field("explanations", rows.into());
        report.paragraph(match n_rows {
            0 => "There are no rows to explain.".into(),
            _ => format!("\n{}", ranking(&opened.names, &sizes)),
        });
        report.print()
    }

    /// Explains the rows in order. Returns their number, and each column's mean absolute value.
    fn each_piece(
        &self,
        opened: &Opened,
        subject: Subject,
        batches: Batches<'_>,
        progress: &Progress,
        take: &mut dyn FnMut(Piece<'_, '_>) -> Result,
    ) -> Result<(usize, Vec<f64>)> {
        let (model, runner) = (&opened.model, self.reading.runner());
        let n_classes: usize = model.outputs().iter().map(|output| output.classes.len()).sum();
        let most = (NUMBERS_AT_ONCE / (opened.names.len() + n_classes + 1)).clamp(1, ROWS_AT_ONCE);
        let (mut n_rows, mut sums, mut unseen) = (0, vec![0.0; opened.names.len()], Vec::new());
        for batch in batches {
            let batch = batch?;
            batch.notices.iter().for_each(|notice| progress.note(notice));
            for (table, kept) in pieces(batch, most) {
                progress.say(format!("explained {}", report::counted(n_rows, "row")));
                let explanation = model.explain(&table, subject, &runner)?;
                take(Piece { first: n_rows, kept, explanation: &explanation })?;
                for (sum, size) in sums.iter_mut().zip(explanation.mean_sizes()) {
                    *sum += size * table.n_rows() as f64;
                }
                n_rows += table.n_rows();
                Unseen::merge(&mut unseen, explanation.unseen);
            }
        }
        report::unseen(&unseen, model.schema()).for_each(|text| progress.note(text));
        Ok((n_rows, sums.iter().map(|sum| sum / n_rows as f64).collect()))
    }
}

impl Piece<'_, '_> {
    /// A kept column keeps its name, and one of the explanation's that has the same gives way.
    fn into_table(self, top: usize) -> Result<Table<'static>> {
        let mut own = self.explanation.columns(top);
        for (name, _) in &mut own {
            if self.kept.iter().any(|(kept, _)| kept == name) {
                name.insert_str(0, "explained_");
            }
        }
        side_by_side(self.kept, own)
    }

    /// A row's sentence, after its kept cells or else its number.
    fn line(&self, row: usize, top: usize) -> String {
        let cells = Vec::from_iter(self.kept.iter().map(|(_, cells)| spell_cell(cells, row)));
        let label = match cells.is_empty() {
            true => format!("row {}", self.first + row + 1),
            false => cells.join(", "),
        };
        format!("[{}] {}\n", plain(&label), plain(&self.explanation.sentence(row, top)))
    }

    fn to_json(&self, row: usize, top: usize, names: &[String]) -> Value {
        let Self { kept, explanation, .. } = self;
        let kept = kept
            .iter()
            .map(|(name, cells)| (name.clone(), json!(cells.to_categories().level(row))));
        let reason = |Reason { column, verb, value, effect }| json!({"column": column, "verb": verb, "value": value, "effect": effect});
        json!({
            "kept": Map::from_iter(kept),
            "class": explanation.class(row),
            "prediction": explanation.prediction(row),
            "expected_value": explanation.expected_value(row),
            "shap": by_name(names, explanation.values.row(row).iter().copied()),
            "reasons": Value::from_iter(explanation.reasons(row, top).into_iter().map(reason)),
            "sentence": explanation.sentence(row, top),
        })
    }
}

fn by_name(names: &[String], numbers: impl Iterator<Item = f64>) -> Value {
    Value::Object(names.iter().cloned().zip(numbers.map(Value::from)).collect())
}

/// The columns with the largest mean absolute values.
fn ranking(names: &[String], sizes: &[f64]) -> Grid {
    const MOST_SHOWN: usize = 20;
    let mut ranked = Vec::from_iter(names.iter().zip(sizes.iter().copied()));
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut grid = Grid::new("<><", ["Top columns", "mean |SHAP|", ""]);
    for &(name, size) in ranked.iter().take(MOST_SHOWN) {
        let [_, digits] = report::alike([ranked[0].1, size]);
        grid.push([words::name(name), digits, bar(size, ranked[0].1)]);
    }
    grid
}
