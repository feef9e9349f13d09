//! Which classes are taken for which.

use boscage::Scores;
use boscage::metric::ConfusionCell;
use maud::{Markup, html};

use super::parts::{self, name};
use crate::colour::Colour;
use crate::words::{amount, counted, percent};
use boscage::training::Evaluation;

/// Of more classes than this, only the commonest mistakes are listed.
const MOST_CLASSES: usize = 30;
const MOST_MISTAKES: usize = 15;
/// A matrix of more classes than this has small cells.
const MOST_ROOMY: usize = 7;

pub(super) fn section(evaluation: &Evaluation) -> Markup {
    let Some(scores) = evaluation.scores().filter(|scores| !scores.classes.is_empty()) else {
        return html! {};
    };
    let (n_classes, on) = (scores.classes.len(), evaluation.scored_on);
    let (mut actual, mut predicted) = (vec![0.0; n_classes], vec![0.0; n_classes]);
    // The scores may be those of a model's file, which could number any class.
    let is_known = |cell: &ConfusionCell| (cell.actual.max(cell.predicted) as usize) < n_classes;
    let cells: Vec<_> = scores.confusion.cells().filter(is_known).collect();
    for cell in &cells {
        actual[cell.actual as usize] += cell.weight;
        predicted[cell.predicted as usize] += cell.weight;
    }
    let (guide, table) = if n_classes <= MOST_CLASSES {
        let guide = html! {
            "The " (on) " by their actual and their predicted class: right in blue, wrong in \
             orange. Recall is the share of a class that is found, and precision the share of its \
             predictions that are right."
        };
        (guide, matrix(scores, &actual, &predicted))
    } else {
        let classes = counted(n_classes, "class");
        let guide = html! { "A matrix of " (classes) " is too large to show. These are the commonest mistakes on the " (on) "." };
        (guide, mistakes(scores, cells, &actual))
    };
    parts::section("confusion", "Confusion matrix", guide, html! { div.scroll { (table) } })
}

fn matrix(scores: &Scores, actual: &[f64], predicted: &[f64]) -> Markup {
    let classes = scores.classes.iter().zip(0_u32..);
    let is_dense = scores.classes.len() > MOST_ROOMY;
    let is_upright = is_dense && scores.classes.iter().any(|label| label.chars().count() > 2);
    let share_right = |class: u32, totals: &[f64]| match totals[class as usize] {
        0.0 => String::new(),
        total => percent(scores.confusion.get(class, class) / total),
    };
    html! {
        table.matrix.dense[is_dense] {
            thead { tr {
                th.margin { "Actual ↓ Predicted →" }
                @for label in &scores.classes { th scope="col" { div.clip[is_dense].upright[is_upright] { (name(label)) } } }
                th.margin { "Recall" }
            } }
            tbody {
                @for (label, class) in classes.clone() { tr {
                    th scope="row" { div.clip[is_dense] { (name(label)) } }
                    @for (_, other) in classes.clone() {
                        (cell(scores.confusion.get(class, other), actual[class as usize], class == other))
                    }
                    td.margin { (share_right(class, actual)) }
                } }
            }
            tfoot { tr {
                th.margin { "Precision" }
                @for (_, class) in classes { td.margin { (share_right(class, predicted)) } }
            } }
        }
    }
}

/// Shaded by its share of the actual class. The root of the share lets rare mistakes show.
fn cell(weight: f64, of_class: f64, is_right: bool) -> Markup {
    let strength = if weight > 0.0 { (weight / of_class).sqrt() } else { 0.0 };
    let colour =
        Colour::WASH.towards(if is_right { Colour::BLUE } else { Colour::ORANGE }, strength);
    html! {
        td.dark[is_right && strength > 0.7] style={ "background:" (colour) } {
            @if weight > 0.0 { (amount(weight)) }
        }
    }
}

fn mistakes(scores: &Scores, mut cells: Vec<ConfusionCell>, actual: &[f64]) -> Markup {
    cells.retain(|cell| cell.actual != cell.predicted);
    cells.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let label = |class: u32| name(&scores.classes[class as usize]);
    html! {
        table.list {
            thead { tr { th { "Actual" } th { "Predicted" } th.number { "Rows" } th.number { "Share of the actual class" } } }
            @for cell in cells.iter().take(MOST_MISTAKES) { tr {
                td { (label(cell.actual)) }
                td { (label(cell.predicted)) }
                td.number { (amount(cell.weight)) }
                td.number { (percent(cell.weight / actual[cell.actual as usize])) }
            } }
            @if cells.is_empty() { tr { td colspan="4" { "There are none." } } }
        }
    }
}
