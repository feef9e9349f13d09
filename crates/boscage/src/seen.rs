//! Telling that a model has seen some rows, although they are not its training table.

use std::collections::HashSet;

use boscage_cpu::Runner;

use crate::{Ensemble, Error, Examples, Model, Monotone, Scores, Task, Tree, with_forest};

impl Model {
    /// Whether all of the training rows seem to be among some examples, in any order.
    ///
    /// Each leaf knows how many training rows reached it. Such a table brings at least as many to
    /// every leaf, while new rows leave some small leaves short. Trees with few small leaves tell
    /// too little, and give `false`; they also fit their own rows little better than new ones.
    pub fn has_training_rows_in(
        &self,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<bool, Error> {
        const MOST_TREES: usize = 8;
        /// If new rows would leave this many leaves short, none is short by chance.
        const CONVINCING: f64 = 15.0;
        self.check_assessable(examples)?;
        let table = examples.table();
        let (mut n_expected_short, mut is_exact) = (0.0, true);
        for number in 0..self.n_trees().min(MOST_TREES) {
            let tree = self.member(number)?;
            let covers: Vec<usize> = with_forest!(tree.trees(), forest => {
                let tree = &forest.members()[0];
                let cover = |leaf| tree.leaf_cover(leaf).n_rows;
                tree.walk().map(|(node, _)| node.leaf().map_or(0, cover)).collect()
            });
            let mut counts = vec![0; covers.len()];
            let nodes = tree.apply(table, runner)?;
            nodes.iter().for_each(|&node| counts[node] += 1);
            if counts.iter().zip(&covers).any(|(count, cover)| count < cover)
                || !tree.could_be_fitted_to(examples, nodes.into_iter(), &covers, runner)?
            {
                return Ok(false);
            }
            let n_grown_on = covers.iter().sum::<usize>() as f64;
            let share = n_grown_on / (n_grown_on + table.n_rows() as f64);
            n_expected_short +=
                covers.iter().map(|&cover| chance_of_fewer(cover, share)).sum::<f64>();
            is_exact &= counts == covers && covers.iter().filter(|&&cover| cover > 0).count() > 3;
        }
        Ok(is_exact || n_expected_short >= CONVINCING)
    }

    /// Whether each leaf of a single tree gets an answer at or below its prediction, and one at or
    /// above it; for classes, its likeliest. The same features with other answers fail this.
    fn could_be_fitted_to(
        &self,
        examples: &Examples<'_>,
        nodes: impl Iterator<Item = usize>,
        covers: &[usize],
        runner: &Runner,
    ) -> Result<bool, Error> {
        // A constraint can move a prediction past all of its leaf's answers.
        if self.learner().monotone.iter().any(|&way| way != Monotone::Free) {
            return Ok(true);
        }
        let answers =
            examples.answers[0].in_classes_of(&self.outputs()[0]).to_column().to_numbers();
        let (predicted, rounding): (Vec<f64>, _) = match self.task() {
            Task::Classification => (
                self.classify(examples.table(), runner)?.into_iter().map(f64::from).collect(),
                None,
            ),
            Task::Regression => (
                self.predict_on(examples.table(), runner)?.values.into_iter().collect(),
                Some(1e-9),
            ),
        };
        let mut sides = vec![[false; 2]; covers.len()];
        for ((node, answer), predicted) in nodes.zip(answers).zip(predicted) {
            let [below, above] = rounding.map_or([answer == predicted; 2], |share: f64| {
                let margin = share * predicted.abs();
                [answer <= predicted + margin, answer >= predicted - margin]
            });
            sides[node] = [sides[node][0] | below, sides[node][1] | above];
        }
        Ok(sides.iter().zip(covers).all(|(&sides, &cover)| cover == 0 || sides == [true; 2]))
    }

    /// Whether its `scores` on some examples are too good for new rows: far better than those out of
    /// bag or, if it has none, as good as knowing the rows by heart.
    pub fn does_too_well(
        &self,
        examples: &Examples<'_>,
        scores: &Scores,
        runner: &Runner,
    ) -> Result<bool, Error> {
        /// Fewer rows than this can all be right by luck.
        const FEWEST_ROWS: usize = 30;
        const MOST_ROWS: usize = 1000;
        let Some(first) = scores.metrics.first() else { return Ok(false) };
        match (self.out_of_bag(), self.task()) {
            (Some(kept), _) => return Ok(is_far_better(scores, kept)),
            _ if scores.n_rows < FEWEST_ROWS => return Ok(false),
            (_, Task::Classification) => return Ok(first.value == 1.0 && first.guess < 0.95),
            (_, Task::Regression) => {}
        }
        // The first tree then gives many different numbers to the digit.
        let rows = examples.answered_rows().step_by(examples.n_rows().div_ceil(MOST_ROWS).max(1));
        let sample = examples.select(&Vec::from_iter(rows));
        let predicted = self.member(0)?.predict_on(sample.table(), runner)?.values;
        let pairs = sample.answers()[0].to_column().to_numbers().into_iter().zip(predicted);
        let hits =
            pairs.filter(|(actual, predicted)| (actual - predicted).abs() < 1e-5 * first.guess);
        let distinct: HashSet<u64> = hits.map(|(actual, _)| actual.to_bits()).collect();
        Ok(distinct.len() > FEWEST_ROWS / 2 + sample.n_rows() / 5)
    }
}

/// The chance that fewer than `n_rows` new rows reach a leaf of `n_rows` training rows, where `share`
/// of all the rows are training rows. The count is negative binomial. It is 0 for a large leaf.
fn chance_of_fewer(n_rows: usize, share: f64) -> f64 {
    const LARGE: usize = 200;
    if n_rows >= LARGE {
        return 0.0;
    }
    let chances = (0..n_rows).scan(share.powi(n_rows as i32), |chance, count| {
        let next = *chance * (1.0 - share) * (n_rows + count) as f64 / (count + 1) as f64;
        Some(std::mem::replace(chance, next))
    });
    chances.sum()
}

/// Whether the first metric, accuracy or RMSE, is better than chance can explain.
fn is_far_better(new: &Scores, kept: &Scores) -> bool {
    let (Some(new_score), Some(kept_score)) = (new.metrics.first(), kept.metrics.first()) else {
        return false;
    };
    let sign = if new.classes.is_empty() { -1.0 } else { 1.0 };
    // A perfect score has no error of its own, so the error is that of so many rows out of bag.
    let error = kept_score.standard_error * (1.0 + kept.n_rows as f64 / new.n_rows as f64).sqrt();
    sign * (new_score.value - kept_score.value) > 3.0 * error
}
