//! The pieces that sections are made of.

use boscage::tree::Escaped;
use maud::{Markup, html};

use crate::colour::Colour;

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

/// A chart of [rows](crate::plot::Plot::rows), with a label before each and perhaps a note after.
pub(super) fn labelled(labels: &[Markup], chart: Markup, notes: &[Markup]) -> Markup {
    let beside = |cells: &[Markup]| html! { @for cell in cells { div { (cell) } } div {} };
    html! {
        div.rows {
            div.labels { (beside(labels)) }
            (chart)
            @if !notes.is_empty() { div.notes { (beside(notes)) } }
        }
    }
}

/// The positions of the values, from the largest down. Equal ones keep their order.
pub(super) fn largest_first(values: &[f64]) -> Vec<usize> {
    let size = |at: usize| if values[at].is_nan() { f64::NEG_INFINITY } else { values[at] };
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
    order
}

/// How many rows have each level.
pub(super) fn level_counts(categories: &boscage::Categories) -> Vec<f64> {
    let mut counts = vec![0.0; categories.levels().len()];
    let codes = (0..categories.codes().len()).filter_map(|row| categories.code(row));
    codes.for_each(|code| counts[code as usize] += 1.0);
    counts
}
