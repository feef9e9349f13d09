//! A [`Metric`] for which some mistakes cost more than others.

use boscage::Metric;
use boscage::metric::{Mean, Pair};

/// The mean cost of a row, where `self.0[actual][predicted]` is the cost of each outcome.
#[derive(Clone, Copy, Debug)]
pub struct Cost<const N_CLASSES: usize>(pub [[f64; N_CLASSES]; N_CLASSES]);

impl<const N_CLASSES: usize> Metric for Cost<N_CLASSES> {
    type Observation<'a> = Pair<usize>;
    type State = Mean;

    fn update(&self, state: &mut Mean, row: Pair<usize>, weight: f64) {
        state.add(self.0[row.actual][row.predicted], weight);
    }

    fn merge(&self, state: &mut Mean, other: &Mean) {
        state.merge(other);
    }

    fn finish(&self, state: &Mean) -> f64 {
        state.value()
    }
}

#[cfg(test)]
mod tests {
    use boscage::Runner;
    use boscage::metric::Evaluator;
    use boscage::testkit::check_metric;

    use super::*;

    /// A missed fraud costs as much as ten false alarms.
    const FRAUD: Cost<2> = Cost([[0.0, 1.0], [10.0, 0.0]]);

    #[test]
    fn it_keeps_the_laws() {
        let rows = Vec::from_iter((0..40).map(|row| Pair::new(row % 2, row % 3 % 2)));
        assert_eq!(check_metric(&FRAUD, &rows), Ok(()));
    }

    #[test]
    fn an_evaluator_gives_it_threads_and_a_standard_error() {
        let (runner, n_rows) = (Runner::new(), 10_000);
        let never_suspects = |row| Pair::new(usize::from(row % 5 == 0), 0);
        let cost = Evaluator::new(n_rows, &runner).evaluate(&FRAUD, never_suspects).estimate();
        // A cost of 10 in a fifth of the rows has mean 2 and standard deviation 4.
        assert!(
            (cost.value - 2.0).abs() < 1e-12 && (cost.standard_error - 0.04).abs() < 0.01,
            "{cost:?}"
        );
    }
}
