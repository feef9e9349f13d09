//! The weights of the recipes in one model.

use super::trial::{Subset, Trial, Validation};
use crate::fit::lowest;
use crate::holdout::select;
use crate::{BinnedData, Objective, Scorer};

/// The weights that suit a subset best. None is negative, and they need not add up to 1: their sum
/// corrects a model that is too sure or not sure enough. Unless it `may_blend`, one has them all.
pub(super) fn weights(
    trials: &[Trial],
    subset: Subset,
    may_blend: bool,
    validation: &Validation,
    (data, objective): (&BinnedData<'_>, &dyn Objective),
) -> Vec<f64> {
    /// How many rows' loss it costs to move the weights a distance of 1 from equal ones.
    const PRIOR_ROWS: f64 = 5.0;
    let (seen, n_trials) = (validation.seen_by(subset), trials.len());
    let mut scorer = Scorer::new(data, objective, &select(&validation.rows, &seen));
    let own = |margins: &[Vec<f64>]| Vec::from_iter(margins.iter().map(|all| select(all, &seen)));
    let (start, ends) = (
        own(&trials[0].start),
        Vec::from_iter(trials.iter().map(|it| own(&it.best(subset).margins))),
    );
    let mut loss =
        |weights: &[f64]| scorer.loss_of_own(&mix(&start, ends.iter().map(|it| &it[..]), weights));
    if !may_blend {
        let only = |chosen| Vec::from_iter((0..n_trials).map(|at| f64::from(at == chosen)));
        return only(lowest(&Vec::from_iter((0..n_trials).map(|at| loss(&only(at))))));
    }

    // A search on a grid needs no derivatives, and drops a useless recipe to exactly 0.
    const STEPS: i32 = 8;
    let weights_of = |steps: &[i32]| {
        Vec::from_iter(steps.iter().map(|&it| f64::from(it) / f64::from(STEPS * n_trials as i32)))
    };
    let mut steps = vec![STEPS; n_trials];
    let mut best = loss(&weights_of(&steps));
    let stiffness = PRIOR_ROWS * best.abs() / seen.len() as f64;
    let mut cost = |steps: &[i32]| {
        let weights = weights_of(steps);
        let distance: f64 =
            weights.iter().map(|weight| (weight - 1.0 / n_trials as f64).powi(2)).sum();
        loss(&weights) + stiffness * distance
    };
    for size in [4, 2, 1] {
        // Weight moves from one recipe to another; the last place stands for none.
        let moves = (0..=n_trials).flat_map(|from| (0..=n_trials).map(move |to| (from, to)));
        let mut has_moved = true;
        while std::mem::take(&mut has_moved) {
            for (from, to) in moves.clone().filter(|(from, to)| from != to) {
                let mut moved = steps.clone();
                moved.get_mut(from).into_iter().for_each(|steps| *steps -= size);
                moved.get_mut(to).into_iter().for_each(|steps| *steps += size);
                let is_allowed = moved.iter().all(|&steps| steps >= 0)
                    && (1..=2 * STEPS * n_trials as i32).contains(&moved.iter().sum());
                if let Some(cost) = is_allowed.then(|| cost(&moved)).filter(|&cost| cost < best) {
                    (steps, best, has_moved) = (moved, cost, true);
                }
            }
        }
    }
    weights_of(&steps)
}

/// The margins of all held-out rows under the choices made on a subset.
pub(super) fn margins(trials: &[Trial], subset: Subset, weights: &[f64]) -> Vec<Vec<f64>> {
    mix(&trials[0].start, trials.iter().map(|trial| &trial.best(subset).margins[..]), weights)
}

/// `start`, moved towards each of the `ends` by its weight.
fn mix<'a>(
    start: &[Vec<f64>],
    ends: impl Iterator<Item = &'a [Vec<f64>]>,
    weights: &[f64],
) -> Vec<Vec<f64>> {
    let mut mixed = start.to_vec();
    for (end, weight) in ends.zip(weights) {
        for ((mixed, start), end) in mixed.iter_mut().zip(start).zip(end) {
            for (mixed, (start, end)) in mixed.iter_mut().zip(start.iter().zip(end)) {
                *mixed += weight * (end - start);
            }
        }
    }
    mixed
}
