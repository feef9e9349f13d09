//! Leaves that keep the hazard at each of their own events.

use boscage::Kind;
use boscage::data::{Outputs, Row, Schema, Target};
use boscage::split::NodeView;
use boscage::tree::{LeafModel, Leaves};
use serde::{Deserialize, Serialize};

use crate::Times;

/// The steps of each leaf's Nelson-Aalen estimate. A leaf predicts its risk score: the sum of that
/// estimate over all the times at which training had an event.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HazardLeaves {
    risks: Vec<f32>,
    /// Where each leaf's steps end.
    ends: Vec<u32>,
    /// Places among the distinct times, rising within a leaf.
    times: Vec<u32>,
    hazards: Vec<f32>,
}

impl HazardLeaves {
    /// The place in time of each of a leaf's events, and the share of those at risk that had it.
    pub(crate) fn steps(&self, leaf: usize) -> impl Iterator<Item = (usize, f64)> {
        let steps = leaf.checked_sub(1).map_or(0, |last| self.ends[last] as usize)
            ..self.ends[leaf] as usize;
        let (times, hazards) = (&self.times[steps.clone()], &self.hazards[steps]);
        times.iter().zip(hazards).map(|(&time, &hazard)| (time as usize, hazard.into()))
    }

    /// As [`steps`](Self::steps), with the fall of the Kaplan-Meier estimate at each.
    pub(crate) fn falls(&self, leaf: usize) -> impl Iterator<Item = (usize, f64)> {
        self.steps(leaf).scan(1.0, |alive, (time, hazard)| {
            let fall = *alive * hazard;
            *alive -= fall;
            Some((time, fall))
        })
    }
}

impl Kind for HazardLeaves {
    const KIND: &str = "hazards";
}

impl Leaves for HazardLeaves {
    fn width(&self) -> usize {
        1
    }

    #[inline]
    fn add_prediction(&self, leaf: usize, _row: &impl Row, weight: f64, sums: &mut [f64]) {
        sums[0] += weight * f64::from(self.risks[leaf]);
    }

    fn is_sound(&self, n_leaves: usize, _schema: &Schema) -> bool {
        let n_steps = self.ends.last().map_or(0, |&end| end as usize);
        (self.risks.len(), self.ends.len()) == (n_leaves, n_leaves)
            && (self.times.len(), self.hazards.len()) == (n_steps, n_steps)
            && self.ends.is_sorted()
    }

    fn heap_bytes(&self) -> usize {
        8 * (self.ends.len() + self.times.len())
    }

    fn shrink_to_fit(&mut self) {
        self.times.shrink_to_fit();
        self.hazards.shrink_to_fit();
    }
}

/// Fits [`HazardLeaves`].
pub(crate) struct NelsonAalen<'a> {
    times: &'a Times,
    n_event_times_from: Vec<u32>,
}

impl<'a> NelsonAalen<'a> {
    pub(crate) fn new(times: &'a Times) -> Self {
        Self { times, n_event_times_from: times.n_event_times_from() }
    }
}

impl LeafModel for NelsonAalen<'_> {
    type Leaves = HazardLeaves;

    fn outputs(&self, _target: &Target) -> Outputs {
        Outputs::Values(1)
    }

    fn empty(&self, _target: &Target) -> HazardLeaves {
        HazardLeaves::default()
    }

    fn fit(&self, node: &NodeView<'_>, leaves: &mut HazardLeaves) {
        let mut risk = 0.0;
        self.times.hazards(node, |tied, hazard| {
            if hazard > 0.0 {
                leaves.times.push(tied[0].time);
                leaves.hazards.push(hazard as f32);
                risk += hazard * f64::from(self.n_event_times_from[tied[0].time as usize]);
            }
        });
        leaves.risks.push(risk as f32);
        leaves.ends.push(leaves.times.len() as u32);
    }
}

#[test]
fn the_parts_keep_the_laws() {
    use boscage::testkit::{check_leaf_model, check_response, data};
    let data = data::values();
    let times = data.target().as_values().unwrap().iter().map(|value| (4.0 * value).abs().round());
    let events = (0..data.n_rows()).map(|row| f64::from(row % 4 > 0));
    let data = data.with_target(Target::Values(vec![times.collect(), events.collect()])).unwrap();
    let times = Times::of(&data).unwrap();
    check_response(&crate::LogRank(&times), &crate::LogRank(&times), &data);
    check_leaf_model(&NelsonAalen::new(&times), &data);
}
