//! The pieces that sections are made of.

use boscage::tree::Escaped;
use boscage::{Categories, Output};
use maud::{Markup, html};

use crate::axis::Axis;
use crate::colour::Colour;
use crate::plot::{Mark, Plot};

/// The width in pixels of a chart that shares its row with one other, or two.
pub(super) const HALF: u32 = 460;
pub(super) const THIRD: u32 = 300;

/// A user's name for a column, class or level. Its direction of writing does not spread, and where
/// the style cuts it short, the pointer shows all of it.
pub(super) fn name(text: &str) -> Markup {
    const SURELY_WHOLE: usize = 8;
    let text = Escaped(text).to_string();
    html! { bdi.name title=[(text.len() > SURELY_WHOLE).then_some(&text)] { (text) } }
}

pub(super) fn section(id: &str, heading: &str, guide: Markup, body: Markup) -> Markup {
    html! { section id=(id) { h2 { (heading) } p.guide { (guide) } (body) } }
}

pub(super) fn figure(heading: Markup, chart: Markup, note: Markup) -> Markup {
    html! { figure { h3 { (heading) } (chart) figcaption { (note) } } }
}

/// An entry of a legend.
pub(super) fn key(colour: Colour, label: Markup) -> Markup {
    html! { span.key { i style={ "background:" (colour) } {} (label) } " " }
}

/// A chart with a row for each label, and perhaps a note after it. Row `i` from the top has its
/// middle at `y = i`.
pub(super) fn labelled(
    labels: &[Markup],
    notes: &[Markup],
    x: Axis,
    marks: Vec<Mark>,
    (width, row_height): (u32, u32),
) -> Markup {
    let n_rows = labels.len() as u32;
    let plot = Plot { x, y: Axis::bare(f64::from(n_rows) - 0.5, -0.5), marks };
    let heights =
        format!("grid-template-rows:repeat({n_rows},minmax(0,{row_height}fr)) {}fr", Plot::LABELS);
    let beside = |class, cells: &[Markup]| {
        html! {
            div class=(class) style=(heights) { @for cell in cells { div { (cell) } } }
        }
    };
    html! {
        div.rows {
            (beside("labels", labels))
            (plot.svg(width, n_rows * row_height + Plot::LABELS))
            @if !notes.is_empty() { (beside("notes", notes)) }
        }
    }
}

/// `that Survived is 1`.
pub(super) fn that_class(output: &Output, class: usize) -> Markup {
    html! { "that " (name(&output.name)) " is " (name(&output.classes[class])) }
}

/// The positions of the values, from the largest down. Equal ones keep their order.
pub(super) fn largest_first(values: &[f64]) -> Vec<usize> {
    let size = |at: usize| if values[at].is_nan() { f64::NEG_INFINITY } else { values[at] };
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
    order
}

/// How many rows have each level.
pub(super) fn level_counts(categories: &Categories) -> Vec<f64> {
    let mut counts = vec![0.0; categories.levels().len()];
    let codes = (0..categories.codes().len()).filter_map(|row| categories.code(row));
    codes.for_each(|code| counts[code as usize] += 1.0);
    counts
}
