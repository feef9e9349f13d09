//! A [`Response`] with a [`Criterion`] of its own: a survival forest, split by the log-rank test in
//! two sums (Sverdrup, Yang and LeBlanc, arXiv 2510.03665).
//!
//! The target has two outputs: a time, and 1 if it ended in the event or 0 if it was censored.

use boscage::data::{Dataset, Outputs, SettingError, Target};
use boscage::split::{Criterion, NodeView, Response, Sums};
use boscage::tree::{LeafModel, RegressionLeaves};

/// Relabels each row with its events, and with those expected of it by its node's hazard. As a
/// criterion, it compares the two in each child.
#[derive(Clone, Copy, Debug)]
pub struct LogRank;

impl Response for LogRank {
    fn n_statistics(&self) -> usize {
        2
    }

    fn check(&self, data: &Dataset) -> Result<(), SettingError> {
        check_target(data.target())
    }

    fn relabel(&self, node: &NodeView<'_>, statistics: &mut [Vec<f64>]) {
        let ((times, events), hazard) = (columns(node), nelson_aalen(node));
        statistics[0].extend(node.rows().iter().map(|&row| events[row as usize]));
        statistics[1].extend(node.rows().iter().map(|&row| hazard(times[row as usize])));
    }
}

impl Criterion for LogRank {
    fn gain(&self, children: &[Sums<'_>]) -> f64 {
        children.iter().map(|child| (child.sums[0] - child.sums[1]).powi(2) / child.sums[1]).sum()
    }
}

/// A leaf predicts the cumulative hazard at each of these times.
#[derive(Clone, Debug)]
pub struct HazardAt(pub Vec<f64>);

impl LeafModel for HazardAt {
    type Leaves = RegressionLeaves;

    fn check(&self, target: &Target) -> Result<(), SettingError> {
        check_target(target)
    }

    fn outputs(&self, _target: &Target) -> Outputs {
        Outputs::Values(self.0.len())
    }

    fn empty(&self, _target: &Target) -> RegressionLeaves {
        RegressionLeaves::new(self.0.len())
    }

    fn fit(&self, node: &NodeView<'_>, leaves: &mut RegressionLeaves) {
        self.0.iter().copied().map(nelson_aalen(node)).for_each(|hazard| leaves.push(hazard));
    }
}

/// The cumulative hazard of a node's rows, as a function of time.
fn nelson_aalen(node: &NodeView<'_>) -> impl Fn(f64) -> f64 + use<> {
    let (times, events) = columns(node);
    let mut rows = Vec::from_iter(node.weighted_rows());
    rows.sort_by(|a, b| times[a.0].total_cmp(&times[b.0]));
    let (mut at_risk, mut hazard, mut steps) = (node.weight(), 0.0, Vec::new());
    for tied in rows.chunk_by(|a, b| times[a.0] == times[b.0]) {
        hazard += tied.iter().map(|&(row, weight)| weight * events[row]).sum::<f64>() / at_risk;
        at_risk -= tied.iter().map(|(_, weight)| weight).sum::<f64>();
        steps.push((times[tied[0].0], hazard));
    }
    move |time| steps[..steps.partition_point(|step| step.0 <= time)].last().map_or(0.0, |it| it.1)
}

fn check_target(target: &Target) -> Result<(), SettingError> {
    match target.outputs() {
        Outputs::Values(2) => Ok(()),
        _ => Err(SettingError::needs("survival", "a target of times and events")),
    }
}

fn columns<'a>(node: &NodeView<'a>) -> (&'a [f64], &'a [f64]) {
    let Target::Values(outputs) = node.data().target() else { unreachable!("it was checked") };
    (&outputs[0], &outputs[1])
}

#[cfg(test)]
mod tests {
    use boscage::ensemble::ForestParams;
    use boscage::sample::{Bootstrap, Rng};
    use boscage::split::{BinarySplitter, MaxFeatures, SplitOptions};
    use boscage::testkit::{check_leaf_model, check_response, data};
    use boscage::tree::TreeLimits;
    use boscage::{Ensemble, Runner};

    use super::*;
    use crate::toy::points;

    /// Exponential times at a rate of 1 for class 0 and 3 for class 1, censored at random.
    fn survival(data: &Dataset) -> Dataset {
        let (classes, mut rng) = (&data.target().as_labels().unwrap().classes, Rng::new(5));
        let row = |&class: &u32| {
            let (time, end) =
                (-(1.0 - rng.unit()).ln() / f64::from(1 + 2 * class), 2.0 * rng.unit());
            (time.min(end), f64::from(time <= end))
        };
        let (times, events) = classes.iter().map(row).unzip();
        data.with_target(Target::Values(vec![times, events])).unwrap()
    }

    #[test]
    fn it_keeps_the_laws() {
        let data = survival(&data::classes(2));
        check_response(&LogRank, &LogRank, &data);
        check_leaf_model(&HazardAt(vec![0.1, 0.2, 0.5]), &data);
    }

    #[test]
    fn it_recovers_the_hazards_of_two_groups() {
        let data = survival(&points(4000, 0, |x, _| x > 0.5).1);
        let options = SplitOptions::for_forest(MaxFeatures::All);
        let splitter = BinarySplitter::with_response(&data, LogRank, LogRank, options).unwrap();
        let limits = TreeLimits { min_leaf: 400, ..TreeLimits::default() };
        let params = ForestParams { n_trees: 20, limits, ..ForestParams::default() };
        let leaves = HazardAt(vec![0.2, 0.3, 0.4]);
        let forest = params.fit(&Bootstrap::default(), &splitter, &leaves, &Runner::new()).unwrap();
        for (x, rate) in [(0.2, 1.0), (0.8, 3.0)] {
            for (hazard, time) in forest.predict_row(&[x, 0.5].as_slice()).iter().zip(&leaves.0) {
                assert!((hazard / (rate * time) - 1.0).abs() < 0.2, "{hazard} at {x} and {time}");
            }
        }
    }
}
