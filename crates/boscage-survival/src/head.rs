//! What a survival forest predicts, and how it is scored.

use boscage::data::Outputs;
use boscage::evaluate::Score;
use boscage::metric::{Estimate, Evaluator, Pair};
use boscage::model::{Chart, Diagnose, Diagnostics, TestRows};
use boscage::{Error, Head, Kind, Model, Output};
use serde::{Deserialize, Serialize};

use crate::metrics::{BrierScore, Concordance, KaplanMeier, Observed};
use crate::{Curves, times};

/// The [`Head`] of a survival forest. A prediction is a risk score: the higher, the sooner the event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Survival {
    pub(crate) times: Vec<f64>,
}

impl Kind for Survival {
    const KIND: &str = "survival";
}

impl Head for Survival {
    fn without_target(&self) -> Option<&str> {
        Some("a survival forest")
    }

    fn outputs(&self, _targets: &[Output], _form: &Outputs) -> Vec<Output> {
        vec![Output::numbers("risk")]
    }

    fn diagnoser(&self) -> Option<&dyn Diagnose> {
        Some(self)
    }
}

impl Diagnose for Survival {
    fn guide(&self) -> &str {
        "Concordance is how often, of two rows, the one with the higher risk has the event first; \
         Uno's allows for censoring. The integrated Brier score is the squared error of the \
         survival curves, where lower is better."
    }

    fn diagnose(
        &self,
        model: &Model,
        rows: TestRows<'_>,
        risks: &[f64],
    ) -> Result<Diagnostics, Error> {
        let (times, events) = times::columns(rows.data)?;
        let observed = |row: usize| Observed { time: times[row], is_event: events[row] == 1.0 };
        let weights = rows.weights_of(risks);
        let mut scored = Vec::from_iter((0..risks.len()).filter(|&row| weights[row] > 0.0));
        let weighted =
            |rows: &[usize]| Vec::from_iter(rows.iter().map(|&row| (observed(row), weights[row])));
        let (censoring, pooled) = (
            &KaplanMeier::of_censoring(weighted(&scored)),
            KaplanMeier::of_events(weighted(&scored)),
        );

        // Few rows are left after the last of these, and their weights would swamp the rest.
        scored.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        // At the very last, which may end the study for most rows, no survivor can be counted.
        let end = times[scored[scored.len() - 1]];
        let n_before = scored.partition_point(|&row| times[row] < end);
        let mut grid = Vec::from_iter((1..=18).map(|part| times[scored[part * n_before / 20]]));
        grid.dedup();
        let curves = Curves::of(model)?.survival_of(rows, &grid)?;
        let guess = Vec::from_iter(grid.iter().map(|&time| pooled.at(time)));

        let evaluator = Evaluator::new(risks.len(), rows.runner).weights(&weights)?;
        let score = |name: &str, Estimate { value, standard_error }, guess| Score {
            name: name.into(),
            value,
            standard_error,
            guess,
        };
        let concordance = |metric| {
            evaluator.evaluate(&metric, |row| Pair::new(observed(row), risks[row])).estimate()
        };
        let brier = BrierScore { censoring, times: &grid };
        let of_curves =
            |row| Pair::new(observed(row), curves.row(row).to_slice().unwrap_or_default());
        let of_guess = evaluator.evaluate(&brier, |row| Pair::new(observed(row), &guess[..]));
        let uno = Concordance::Uno { censoring, before: grid[grid.len() - 1].next_up() };
        let metrics = vec![
            score("concordance", concordance(Concordance::Harrell), 0.5),
            score("uno_concordance", concordance(uno), 0.5),
            score(
                "integrated_brier",
                evaluator.evaluate(&brier, of_curves).estimate(),
                of_guess.estimate().value,
            ),
        ];

        scored.sort_by(|&a, &b| risks[a].total_cmp(&risks[b]));
        let quarters = ["lowest", "second", "third", "highest"]
            .into_iter()
            .zip(scored.chunks(scored.len().div_ceil(4)));
        let mut by_risk = Chart::new("Survival by predicted risk", "Time", "Share with no event yet")
            .note("The Kaplan-Meier estimate of each quarter of the rows. The further apart, the better the model tells them.");
        let mut calibration = Chart::new("Predicted against observed survival", "Predicted", "Observed")
            .note("For each quarter, its mean predicted curve against its Kaplan-Meier estimate. A good model follows the diagonal.")
            .guide([(0.0, 0.0), (1.0, 1.0)]);
        for (name, rows) in quarters {
            let (own, name) = (KaplanMeier::of_events(weighted(rows)), format!("{name} risk"));
            let total: f64 = rows.iter().map(|&row| weights[row]).sum();
            let mean = |at: usize| {
                rows.iter().map(|&row| weights[row] * curves[[row, at]]).sum::<f64>() / total
            };
            calibration = calibration
                .line(&name, grid.iter().enumerate().map(|(at, &time)| (mean(at), own.at(time))));
            let last = rows.iter().map(|&row| times[row]).fold(0.0, f64::max);
            let moments = (0..=200).map(|part| last * f64::from(part) / 200.0);
            by_risk = by_risk.line(&name, moments.map(|time| (time, own.at(time))));
        }
        let pseudo_targets =
            pseudo_risks(&weighted(&Vec::from_iter(0..risks.len())), &pooled, risks);
        Ok(Diagnostics {
            metrics,
            pseudo_targets,
            charts: vec![by_risk, calibration],
            notices: Vec::new(),
        })
    }
}

/// Each row's martingale residual, on the scale of the risks. Where hazards are proportional and not
/// far apart, its expectation is the row's risk.
fn pseudo_risks(rows: &[(Observed, f64)], pooled: &KaplanMeier, risks: &[f64]) -> Vec<f64> {
    let mut hazard = pooled.clone();
    let (mut alive, mut sum) = (1.0, 0.0);
    for (_, value) in &mut hazard.steps {
        sum += 1.0 - *value / std::mem::replace(&mut alive, *value);
        // Counted down from 1, which is its value before the first step.
        *value = 1.0 - sum;
    }
    let present = || rows.iter().zip(risks).filter(|((_, weight), _)| *weight > 0.0);
    let total = |term: &dyn Fn(Observed, f64) -> f64| -> f64 {
        present().map(|(&(row, weight), &risk)| weight * term(row, risk)).sum()
    };
    let (mean, n_events) =
        (total(&|_, risk| risk) / total(&|_, _| 1.0), total(&|row, _| row.is_event.into()));
    let scale = if n_events > 0.0 { total(&|_, risk| risk) / n_events } else { 0.0 };
    rows.iter()
        .map(|(row, _)| mean + scale * (f64::from(row.is_event) - (1.0 - hazard.at(row.time))))
        .collect()
}
