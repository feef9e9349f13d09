//! What other thresholds would do: precision against recall, lift and cost.

use boscage::Model;
use boscage::evaluate::OperatingPoint;
use boscage::training::Evaluation;
use maud::{Markup, html};

use super::parts::{self, THIRD, figure};
use crate::axis::Axis;
use crate::colour::Colour;
use crate::plot::{Mark, Plot, Point};
use crate::words::{alike, percent};

pub(super) fn section(model: &Model, evaluation: &Evaluation) -> Markup {
    let measured = evaluation.measured.as_ref().map(|measured| &measured.assessment.scores);
    let mut all = evaluation.scores().into_iter().chain(measured);
    let Some((scores, positive)) =
        all.find_map(|it| it.thresholds.points().first().and(it.positive.map(|class| (it, class))))
    else {
        return html! {};
    };
    let points = scores.thresholds.points();
    let line = |point: fn(&OperatingPoint) -> Point| {
        Vec::from_iter(points.iter().map(point).filter(|(_, y)| y.is_finite()))
    };
    let chart = |x: &'static str, y: Axis, line: Vec<Point>, level: f64| {
        let marks = vec![Mark::Guide((0.0, level), (1.0, level)), Mark::Line(line, Colour::BLUE)];
        Plot { x: Axis::of_shares().titled(x), y, marks }.svg(THIRD, 280)
    };
    let from_zero = |line: &[Point], level: f64| {
        Axis::around(line.iter().map(|it| it.1).chain([0.0, level]), 6)
    };
    let (lifts, costs) = (line(|it| (it.flagged, it.lift)), line(|it| (it.threshold, it.cost)));
    let best = points.iter().min_by(|a, b| a.cost.total_cmp(&b.cost)).unwrap_or(&points[0]);
    let [least] = alike([best.cost]);
    let has_costs = model.decision().costs.is_some();
    let guide = html! {
        "What follows if each of the " (scores.basis) " is flagged when the probability "
        (parts::that_class(&model.outputs()[0], positive)) " reaches a threshold."
    };
    let charts = html! {
        div.thirds {
            (figure(
                html! { "Precision against recall" },
                chart("Recall", Axis::of_shares().titled("Precision"), line(|it| (it.recall, it.precision)), points[0].precision),
                html! { "A lower threshold finds more, with more false positives. The dashed line is chance: " (percent(points[0].precision)) "." },
            ))
            (figure(
                html! { "Lift" },
                chart("Rows flagged", from_zero(&lifts, 1.0).titled("Lift"), lifts.clone(), 1.0),
                html! { "How many times commoner the class is among the flagged rows than among all." },
            ))
            (figure(
                html! { "Cost by threshold" },
                chart("Threshold", from_zero(&costs, 0.0).titled("Mean cost of a row"), costs.clone(), best.cost),
                html! {
                    @if has_costs { "By the model's costs. " } @else { "The model has no costs, so each mistake costs 1. " }
                    "The least is " (least) ", at a threshold of " (best.threshold) "."
                },
            ))
        }
    };
    parts::section("thresholds", "Choosing a threshold", guide, charts)
}
