//! Which columns the model needs.

use boscage::Importance;
use boscage::explain::Importances;
use maud::{Markup, html};

use super::parts::{self, labelled, name};
use crate::axis::Axis;
use crate::colour::Colour;
use crate::plot::Mark;
use crate::words::{count, counted};

const MOST_COLUMNS: usize = 20;

pub(super) fn section(importances: &Importances) -> Markup {
    let on = importances.basis;
    let (shown, heading) = (importances.top(MOST_COLUMNS), "Importance of the columns");
    if shown.is_empty() {
        let guide = html! { "No column stands out from chance on the " (on) "." };
        return parts::section("importance", heading, guide, html! {});
    }
    let error = |column: &Importance| Some(column.standard_error).filter(|error| error.is_finite());
    let ends = |column: &Importance| {
        [-1.0, 1.0].map(|side| column.mean + side * error(column).unwrap_or(0.0))
    };
    let mut marks = Vec::new();
    for (row, column) in shown.iter().enumerate() {
        let (y, [low, high]) = (row as f64, ends(column));
        marks.push(Mark::Bar((0.0, y - 0.32), (column.mean, y + 0.32), Colour::BAR));
        marks.push(Mark::Bar((low, y - 0.03), (high, y + 0.03), Colour::INK));
    }
    let x = Axis::around(shown.iter().flat_map(|column| ends(column)).chain([0.0]), 8);
    let labels: Vec<_> = shown.iter().map(|column| name(&column.name)).collect();
    let note = |column: &&Importance| {
        html! {
            (format!("{:.4}", column.mean))
            @if let Some(error) = error(column) { (format!(" ± {error:.4}")) }
        }
    };
    let notes: Vec<_> = shown.iter().map(note).collect();
    let guide = html! {
        "How much of the target the model stops explaining when a column's values are shuffled, in \
         units of R², which is " (format!("{:.3}", importances.score)) " before. It is measured on "
        (count(importances.n_rows)) " " (on) ", with its standard error. Columns that repeat each other share \
         their importance."
        @if importances.columns.len() > shown.len() {
            " Of " (counted(importances.columns.len(), "column")) ", these are the "
            @if shown.len() == MOST_COLUMNS { "first " (MOST_COLUMNS) } @else { "ones" }
            " that stand out from chance."
        }
    };
    let chart = labelled(&labels, &notes, x, marks, (500, 26));
    parts::section("importance", heading, guide, chart)
}
