//! The charts that a model's own head gives, such as survival curves.

use boscage::model::Chart;
use maud::{Markup, html};

use super::parts::{self, HALF, figure, key, name};
use crate::axis::Axis;
use crate::colour::Colour;
use crate::plot::{Mark, Plot};

pub(super) fn section(charts: &[Chart]) -> Markup {
    if charts.is_empty() {
        return html! {};
    }
    let charts = html! { div.halves { @for chart in charts { (draw(chart)) } } };
    parts::section("fit", "How well it fits", html! { "For the rows that were scored." }, charts)
}

fn draw(chart: &Chart) -> Markup {
    let points =
        || chart.lines.iter().flat_map(|(_, points)| points).chain(chart.guide.iter().flatten());
    let x = Axis::around(points().map(|point| point.0), 6).titled(chart.axes[0]);
    let y = Axis::around(points().map(|point| point.1), 6).titled(chart.axes[1]);
    let lines = chart.lines.iter().enumerate();
    let guide = chart.guide.map(|[from, to]| Mark::Guide(from, to));
    let marks =
        lines.clone().map(|(at, (_, points))| Mark::Line(points.clone(), Colour::series(at)));
    let note = html! {
        @if chart.lines.len() > 1 { @for (at, (label, _)) in lines { (key(Colour::series(at), name(label))) } br; }
        (chart.note)
    };
    let plot = Plot { x, y, marks: guide.into_iter().chain(marks).collect() };
    figure(html! { (chart.title) }, plot.svg(HALF, 320), note)
}
