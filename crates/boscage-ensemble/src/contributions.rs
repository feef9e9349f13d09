//! What one tree adds to its ensemble's prediction.

use boscage_data::{Row, likeliest};
use boscage_tree::Tree;

use crate::{Ensemble, Voting};

/// Reads leaves as their ensemble counts them: by weight, as values or as votes, and at their own
/// outputs.
///
/// A row's prediction is the sum of every member's contribution,
/// [finished](crate::Aggregation::finish) with their total weight.
#[derive(Debug)]
pub struct Contributions<'a, E> {
    ensemble: &'a E,
    /// One member's prediction, while it is turned into a vote.
    probabilities: Vec<f64>,
}

impl<'a, E: Ensemble> Contributions<'a, E> {
    /// Those of an ensemble's members.
    pub fn new(ensemble: &'a E) -> Self {
        Self { ensemble, probabilities: Vec::new() }
    }

    /// Adds `factor` times what a member contributes for a row in `leaf` to `sums`, which has a
    /// number for each output of the ensemble.
    #[inline(always)]
    pub fn add(
        &mut self,
        member: usize,
        leaf: usize,
        row: &impl Row,
        factor: f64,
        sums: &mut [f64],
    ) {
        let (tree, weight) =
            (&self.ensemble.members()[member], factor * self.ensemble.weight(member));
        if self.ensemble.voting() == Voting::Majority {
            return self.add_vote(tree, leaf, row, weight, sums);
        }
        let own = match self.ensemble.first_output(member) {
            None => sums,
            Some(first) => &mut sums[first..first + tree.width()],
        };
        tree.add_prediction(leaf, row, weight, own);
    }

    fn add_vote(
        &mut self,
        tree: &E::Member,
        leaf: usize,
        row: &impl Row,
        weight: f64,
        sums: &mut [f64],
    ) {
        self.probabilities.clear();
        self.probabilities.resize(sums.len(), 0.0);
        tree.add_prediction(leaf, row, 1.0, &mut self.probabilities);
        for classes in self.ensemble.outputs().class_ranges() {
            sums[classes.start + likeliest(&self.probabilities[classes])] += weight;
        }
    }
}

impl<E> Clone for Contributions<'_, E> {
    fn clone(&self) -> Self {
        Self { ensemble: self.ensemble, probabilities: Vec::new() }
    }
}
