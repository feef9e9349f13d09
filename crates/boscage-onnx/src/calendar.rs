//! The parts of a time, by arithmetic on doubles, which carries a missing value through.

use boscage::data::TimePart;

use crate::Precision;
use crate::graph::Graph;
use crate::proto::Tensor;

/// The first and the last second that have parts: in the years -9999 and 9999.
const SECONDS: [f64; 2] = [-377_705_116_800.0, 253_402_300_799.0];

enum Step {
    Plus(f64),
    Times(f64),
    /// Rounded down.
    Over(f64),
    /// Never negative.
    Modulo(f64),
}

fn steps(part: TimePart) -> &'static [Step] {
    use Step::{Modulo, Over, Plus, Times};
    match part {
        TimePart::Hour => &[Over(3600.0), Modulo(24.0)],
        // 1970 began on a Thursday.
        TimePart::Weekday => &[Over(86_400.0), Plus(3.0), Modulo(7.0)],
        // In a calendar whose years begin in March, so that a leap day is a year's last.
        TimePart::Month => &[
            Over(86_400.0),
            Plus(719_468.0), // Days since March of the year 0.
            Times(4.0),
            Plus(3.0),
            Modulo(146_097.0),
            Over(4.0), // The day of the century.
            Times(4.0),
            Plus(3.0),
            Modulo(1461.0),
            Over(4.0), // The day of the year.
            Times(5.0),
            Plus(2.0),
            Over(153.0), // Months since March.
            Plus(2.0),
            Modulo(12.0),
            Plus(1.0),
        ],
    }
}

/// What [`TimePart::of`] makes of some seconds.
pub(crate) fn part(graph: &mut Graph, seconds: &str, part: TimePart) -> String {
    let number = |value| Tensor::numbers(Precision::Double, [value]).shaped(&[]);
    let over = |graph: &mut Graph, value: &str, divisor| {
        let quotient = graph.with("Div", value, number(divisor));
        graph.apply("Floor", &[&quotient], [])
    };
    let whole = graph.apply("Floor", &[seconds], []);
    let early = graph.with("Less", &whole, number(SECONDS[0]));
    let late = graph.with("Greater", &whole, number(SECONDS[1]));
    let (outside, missing) =
        (graph.apply("Or", &[&early, &late], []), graph.constant(number(f64::NAN)));
    let known = graph.apply("Where", &[&outside, &missing, &whole], []);
    steps(part).iter().fold(known, |value, step| match *step {
        Step::Plus(term) => graph.with("Add", &value, number(term)),
        Step::Times(factor) => graph.with("Mul", &value, number(factor)),
        Step::Over(divisor) => over(graph, &value, divisor),
        Step::Modulo(divisor) => {
            let quotient = over(graph, &value, divisor);
            let multiple = graph.with("Mul", &quotient, number(divisor));
            graph.apply("Sub", &[&value, &multiple], [])
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_steps_give_the_parts_of_each_day_of_four_centuries_and_end_with_the_calendar() {
        let days = (-80_000..80_000).map(|day| f64::from(day) * 86_401.0);
        for part in [TimePart::Weekday, TimePart::Month, TimePart::Hour] {
            for seconds in days.clone().chain(SECONDS) {
                let found = steps(part).iter().fold(seconds, |value, step| match *step {
                    Step::Plus(term) => value + term,
                    Step::Times(factor) => value * factor,
                    Step::Over(divisor) => (value / divisor).floor(),
                    Step::Modulo(divisor) => value.rem_euclid(divisor),
                });
                assert_eq!(found, part.of(seconds), "{part:?} of {seconds}");
            }
            assert!(part.of(SECONDS[0] - 1.0).is_nan() && part.of(SECONDS[1] + 1.0).is_nan());
        }
    }
}
