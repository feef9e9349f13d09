//! Metrics for right-censored times. Their conventions for ties are scikit-survival's.

use boscage::metric::{Mean, Metric, Pair};
use serde::{Deserialize, Serialize};

/// How long a row was observed, and whether that ended in the event.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observed {
    /// The time of the event, or else of censoring.
    pub time: f64,
    /// False if the time is censored.
    pub is_event: bool,
}

/// A Kaplan-Meier estimate.
#[derive(Clone, Debug, PartialEq)]
pub struct KaplanMeier {
    /// Each time at which it falls, and its value from then on.
    pub steps: Vec<(f64, f64)>,
}

impl KaplanMeier {
    /// The chance of having had no event, from rows and their weights.
    pub fn of_events(rows: impl IntoIterator<Item = (Observed, f64)>) -> Self {
        Self::of(rows, true)
    }

    /// The chance of not yet being censored. At one time, events come before censoring.
    pub fn of_censoring(rows: impl IntoIterator<Item = (Observed, f64)>) -> Self {
        Self::of(rows, false)
    }

    fn of(rows: impl IntoIterator<Item = (Observed, f64)>, of_events: bool) -> Self {
        let mut rows = Vec::from_iter(rows);
        rows.sort_by(|a, b| b.0.time.total_cmp(&a.0.time));
        let (mut later, mut steps) = (0.0, Vec::new());
        for tied in rows.chunk_by(|a, b| a.0.time == b.0.time) {
            let weight = |is_event| -> f64 {
                tied.iter().filter(|row| row.0.is_event == is_event).map(|row| row.1).sum()
            };
            let (events, censored) = (weight(true), weight(false));
            let (ending, staying) =
                if of_events { (events, later + censored) } else { (censored, later) };
            steps.extend((ending > 0.0).then(|| (tied[0].0.time, staying / (staying + ending))));
            later += events + censored;
        }
        steps.reverse();
        (1..steps.len()).for_each(|at| steps[at].1 *= steps[at - 1].1);
        Self { steps }
    }

    /// Its value at a time, after any fall there.
    pub fn at(&self, time: f64) -> f64 {
        self.steps[..self.steps.partition_point(|step| step.0 <= time)]
            .last()
            .map_or(1.0, |step| step.1)
    }

    /// What a row stands for that was still uncensored at a time; 0 where none can be.
    fn inverse_at(&self, time: f64) -> f64 {
        Some(self.at(time)).filter(|&chance| chance > 0.0).map_or(0.0, f64::recip)
    }
}

/// Of the pairs of rows in which one is known to have had the event first, the share in which that
/// one has the higher risk. Risks within 1e-8 of each other count a half.
#[derive(Clone, Copy, Debug)]
pub enum Concordance<'a> {
    /// Harrell's: every pair counts alike.
    Harrell,
    /// Uno's: pairs are weighted to undo the censoring.
    Uno {
        /// The estimate [of censoring](KaplanMeier::of_censoring).
        censoring: &'a KaplanMeier,
        /// Only events before this time count.
        before: f64,
    },
}

impl Metric for Concordance<'_> {
    /// A row and its risk.
    type Observation<'a> = Pair<Observed, f64>;
    /// Each row, with its risk and its weight.
    type State = Vec<(Observed, f64, f64)>;

    fn update(&self, state: &mut Self::State, row: Pair<Observed, f64>, weight: f64) {
        state.push((row.actual, row.predicted, weight));
    }

    fn merge(&self, state: &mut Self::State, other: &Self::State) {
        state.extend(other);
    }

    fn finish(&self, state: &Self::State) -> f64 {
        const TIED: f64 = 1e-8;
        let (mut rows, mut risks) = (state.clone(), Vec::from_iter(state.iter().map(|row| row.1)));
        risks.sort_unstable_by(f64::total_cmp);
        // From the last time back, and within one time the censored rows first.
        rows.sort_unstable_by(|a, b| {
            b.0.time.total_cmp(&a.0.time).then(a.0.is_event.cmp(&b.0.is_event))
        });
        let (mut later, mut concordant, mut comparable) =
            (Fenwick(vec![0.0; risks.len()]), 0.0, 0.0);
        for tied in rows.chunk_by(|a, b| a.0 == b.0) {
            for &(Observed { time, .. }, risk, weight) in tied.iter().filter(|row| row.0.is_event) {
                let weight = weight
                    * match *self {
                        Self::Harrell => 1.0,
                        Self::Uno { censoring, before } => {
                            f64::from(time < before) * censoring.inverse_at(time).powi(2)
                        }
                    };
                let lower = later.before(risks.partition_point(|other| risk - other > TIED));
                let not_higher = later.before(risks.partition_point(|other| other - risk <= TIED));
                concordant += weight * lower.midpoint(not_higher);
                comparable += weight * later.before(risks.len());
            }
            for &(_, risk, weight) in tied {
                later.add(risks.partition_point(|&other| other < risk), weight);
            }
        }
        concordant / comparable
    }
}

/// Sums of the weights before each place.
struct Fenwick(Vec<f64>);

impl Fenwick {
    fn add(&mut self, mut place: usize, weight: f64) {
        while let Some(sum) = self.0.get_mut(place) {
            *sum += weight;
            place |= place + 1;
        }
    }

    fn before(&self, place: usize) -> f64 {
        let ends = std::iter::successors(Some(place), |end| Some(end & end.checked_sub(1)?));
        ends.filter_map(|end| self.0.get(end.checked_sub(1)?)).sum()
    }
}

/// The mean squared error of the chance of survival, with rows weighted to undo the censoring. Over
/// several times it is the integrated Brier score: the trapezoid rule, divided by their span.
#[derive(Clone, Copy, Debug)]
pub struct BrierScore<'a> {
    /// The estimate [of censoring](KaplanMeier::of_censoring).
    pub censoring: &'a KaplanMeier,
    /// One or more, rising.
    pub times: &'a [f64],
}

impl BrierScore<'_> {
    fn loss(&self, Pair { actual, predicted }: Pair<Observed, &[f64]>) -> f64 {
        let ended = f64::from(actual.is_event) * self.censoring.inverse_at(actual.time);
        let (times, last) = (self.times, self.times.len().saturating_sub(1));
        let at = |(place, (&time, &survival)): (usize, (&f64, &f64))| {
            let width = (times[last.min(place + 1)] - times[place.saturating_sub(1)]) / 2.0;
            let share = if last == 0 { 1.0 } else { width / (times[last] - times[0]) };
            share
                * match actual.time > time {
                    true => (1.0 - survival).powi(2) * self.censoring.inverse_at(time),
                    false => survival.powi(2) * ended,
                }
        };
        times.iter().zip(predicted).enumerate().map(at).sum()
    }
}

impl Metric for BrierScore<'_> {
    /// A row and its chance of survival at each of the times.
    type Observation<'a> = Pair<Observed, &'a [f64]>;
    type State = Mean;

    fn update(&self, state: &mut Mean, row: Self::Observation<'_>, weight: f64) {
        state.add(self.loss(row), weight);
    }

    fn merge(&self, state: &mut Mean, other: &Mean) {
        state.merge(other);
    }

    fn finish(&self, state: &Mean) -> f64 {
        state.value()
    }

    fn influence(&self, state: &Mean, row: Self::Observation<'_>) -> Option<f64> {
        Some(state.influence(self.loss(row)))
    }
}
