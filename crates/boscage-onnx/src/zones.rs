//! A zone's clock, by a tree that searches for an instant among the zone's transitions.

use boscage::data::Zone;

use crate::Precision;
use crate::ensemble::TreeEnsemble;
use crate::graph::Graph;
use crate::proto::Tensor;

/// The start of 2100, by when every zone follows one yearly rule.
const SETTLED: f64 = 4_102_444_800.0;
/// 400 years, after which the calendar repeats with its weekdays.
const CYCLE: f64 = 146_097.0 * 86_400.0;

/// What [`Zone::clock_at`] makes of some seconds.
pub(crate) fn clock(graph: &mut Graph, utc: &str, zone: &Zone) -> String {
    let number = |value| Tensor::numbers(Precision::Double, [value]).shaped(&[]);
    let since = graph.with("Sub", utc, number(SETTLED));
    let cycles = graph.with("Div", &since, number(CYCLE));
    let cycles = graph.apply("Floor", &[&cycles], []);
    let cycles = graph.with("Max", &cycles, number(0.0));
    let repeated = graph.with("Mul", &cycles, number(CYCLE));
    let within = graph.apply("Sub", &[utc, &repeated], []);

    let (starts, offsets): (Vec<f64>, Vec<i32>) =
        zone.transitions().take_while(|&(start, _)| start < SETTLED + CYCLE).unzip();
    let first = zone.offset_at(starts.first().map_or(0.0, |start| start - 1.0));
    let offsets = std::iter::once(first).chain(offsets).map(f64::from);
    let matrix = graph.with("Unsqueeze", &within, Tensor::integers([1]));
    let offsets = TreeEnsemble::of_steps(&starts, offsets).add_to(graph, &matrix, &[0]);
    let offsets = graph.with("Squeeze", &offsets, Tensor::integers([1]));
    graph.apply("Add", &[utc, &offsets], [])
}
