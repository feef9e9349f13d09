//! Results as Markdown.

use crate::measure::{Outcome, STRATEGIES, Timing};

/// A table with a row for each named timing, and how the automatic choice fared over them all.
pub(crate) fn markdown(rows: &[(String, &Timing)]) -> String {
    let names = Vec::from_iter(STRATEGIES[1..].iter().map(|strategy| strategy.0)).join(" | ");
    let mut text = format!("| Table | Rows | Features | Trees | Scan, ms | {names} |\n|---|");
    text += &"--:|".repeat(3 + STRATEGIES.len());
    for (name, Timing { n_rows, n_features, n_trees, scan_seconds, outcomes }) in rows {
        let millis = 1e3 * scan_seconds;
        text += &format!("\n| {name} | {n_rows} | {n_features} | {n_trees} | {millis:.1} |");
        for outcome in &outcomes[1..] {
            text += &match outcome {
                Outcome::Took(time) => format!(" {time:.2} |"),
                Outcome::StoppedAt(cap) => format!(" over {cap} |"),
                Outcome::Refused => " too large |".into(),
            };
        }
    }
    let regrets = Vec::from_iter(rows.iter().map(|(_, timing)| regret(timing)));
    let mean = (regrets.iter().map(|regret| regret.ln()).sum::<f64>() / rows.len() as f64).exp();
    let worst = regrets.into_iter().fold(0.0, f64::max);
    format!(
        "{text}\n\nOther times are multiples of the scan's. All that finished grew the same trees.\n\
         The automatic choice took {mean:.2} times as long as the best fixed strategy as a geometric \
         mean, and {worst:.2} times at worst.\n"
    )
}

/// The automatic choice's time over that of the best fixed strategy.
fn regret(timing: &Timing) -> f64 {
    let best = timing.outcomes[2..].iter().filter_map(|outcome| outcome.time()).fold(1.0, f64::min);
    timing.outcomes[1].time().unwrap_or(f64::INFINITY) / best
}

#[cfg(test)]
mod tests {
    use super::Outcome::{Refused, StoppedAt, Took};
    use super::*;

    #[test]
    fn the_automatic_choice_is_held_to_the_best_that_finished() {
        let timing = |automatic, bitset| Timing {
            n_rows: 9,
            n_features: 3,
            n_trees: 2,
            scan_seconds: 0.5,
            outcomes: [Took(1.0), Took(automatic), bitset, StoppedAt(8), Took(3.0)],
        };
        let (a, b) = (timing(1.0, Took(0.25)), timing(1.0, Refused));
        let text = markdown(&[("a".into(), &a), ("b".into(), &b)]);
        assert!(text.contains("| b | 9 | 3 | 2 | 500.0 | 1.00 | too large | over 8 | 3.00 |"));
        assert!(text.contains("took 2.00 times") && text.contains("4.00 times at worst"));
    }
}
