//! The conformance kit: each law of [`Objective`] as a check, which panics with the law's name.
//!
//! ```
//! use boscage_boost::{PoissonLoss, testkit};
//! use boscage_data::Target;
//!
//! testkit::check_objective(&PoissonLoss, &Target::values([0.0, 3.0, 1.0, 0.0, 7.0, 2.0]));
//! ```

use std::ops::Range;

use boscage_cpu::simd::{self, Level};
use boscage_data::Target;
use boscage_sample::Rng;

use crate::{Batch, Derivatives, Objective};

/// The rows of each group that an objective is given.
const GROUP_ROWS: usize = 4;

/// Checks every law on a target that the objective accepts, of a few dozen rows.
pub fn check_objective(objective: &dyn Objective, target: &Target) {
    gradients_are_derivatives(objective, target);
    results_are_finite(objective, target);
    results_do_not_depend_on_the_batch(objective, target);
    base_score_is_best(objective, target);
}

/// Each gradient matches the slope of the total loss.
pub fn gradients_are_derivatives(objective: &dyn Objective, target: &Target) {
    const STEP: f64 = 1e-2;
    let mut case = Case::new(objective, target, 1.0);
    let (all, level) = (0..case.n_rows, simd::level());
    for (margin, [gradients, _]) in case.derivatives(all.clone(), level).into_iter().enumerate() {
        for (row, gradient) in gradients.into_iter().map(f64::from).enumerate() {
            let own = case.margins[margin][row];
            let [lower, higher, here] = [-STEP, STEP, 0.0].map(|step| {
                case.margins[margin][row] = own + step;
                case.losses(all.clone(), level).iter().sum::<f64>()
            });
            // At a kink, any number between the slopes on its two sides will do.
            let (a, b) = ((here - lower) / STEP, (higher - here) / STEP);
            let slack = 1e-3 * (1.0 + gradient.abs());
            assert!(
                (a.min(b) - slack..=a.max(b) + slack).contains(&gradient),
                "gradients_are_derivatives: margin {margin} of row {row} has {gradient}, but slopes of {a} and {b}"
            );
        }
    }
}

/// Losses and derivatives are finite far from the base score too, and no hessian is negative.
pub fn results_are_finite(objective: &dyn Objective, target: &Target) {
    for spread in [0.0, 1.0, 30.0] {
        let case = Case::new(objective, target, spread);
        let losses = case.losses(0..case.n_rows, simd::level());
        assert!(losses.iter().all(|loss| loss.is_finite()), "results_are_finite: {losses:?}");
        for [gradients, hessians] in case.derivatives(0..case.n_rows, simd::level()) {
            let is_sound = gradients.iter().all(|gradient| gradient.is_finite())
                && hessians.iter().all(|hessian| (0.0..f32::INFINITY).contains(hessian));
            assert!(is_sound, "results_are_finite: {gradients:?} and {hessians:?}");
        }
    }
}

/// A group alone gets the same bits as among all rows, at any SIMD level.
pub fn results_do_not_depend_on_the_batch(objective: &dyn Objective, target: &Target) {
    let case = Case::new(objective, target, 1.0);
    let losses = case.losses(0..case.n_rows, simd::level());
    let derivatives = case.derivatives(0..case.n_rows, simd::level());
    let size = if objective.reads_groups() { GROUP_ROWS } else { 1 };
    for (name, level) in simd::levels() {
        for rows in (0..case.n_rows).step_by(size).map(|row| row..case.n_rows.min(row + size)) {
            let part = |both: &[Vec<f32>; 2]| both.each_ref().map(|all| all[rows.clone()].to_vec());
            let is_same = case.losses(rows.clone(), level) == losses[rows.clone()]
                && case
                    .derivatives(rows.clone(), level)
                    .into_iter()
                    .eq(derivatives.iter().map(part));
            assert!(is_same, "results_do_not_depend_on_the_batch: rows {rows:?}, with {name}");
        }
    }
}

/// Moving a base score either way raises the weighted loss.
pub fn base_score_is_best(objective: &dyn Objective, target: &Target) {
    let mut case = Case::new(objective, target, 0.0);
    let weights = Vec::from_iter((0..case.n_rows).map(|row| [1.0, 0.0, 2.5][row / GROUP_ROWS % 3]));
    let base_score = objective.base_score(target, &weights);
    let mut loss = |moved: usize, step: f64| {
        for (margin, (margins, score)) in case.margins.iter_mut().zip(&base_score).enumerate() {
            margins.fill(score + if margin == moved { step } else { 0.0 });
        }
        let losses = case.losses(0..case.n_rows, simd::level());
        losses.iter().zip(&weights).map(|(loss, weight)| loss * weight).sum::<f64>()
    };
    for margin in 0..base_score.len() {
        let [here, lower, higher] = [0.0, -0.05, 0.05].map(|step| loss(margin, step));
        let is_best = here <= lower.min(higher) + 1e-6 * here.abs();
        assert!(
            is_best,
            "base_score_is_best: margin {margin} has a loss of {here}, beside {lower} and {higher}"
        );
    }
}

struct Case<'a> {
    objective: &'a dyn Objective,
    target: &'a Target,
    n_rows: usize,
    groups: Vec<u32>,
    margins: Vec<Vec<f64>>,
}

impl<'a> Case<'a> {
    /// Random margins within `spread` of the base score, and of 30 at most unless that is larger.
    fn new(objective: &'a dyn Objective, target: &'a Target, spread: f64) -> Self {
        let n_rows = match target {
            Target::Classes(outputs) => outputs[0].classes.len(),
            Target::Values(outputs) => outputs[0].len(),
        };
        let n_margins = objective.n_margins(target).expect("the objective refuses the target");
        let (base_score, mut rng) = (objective.base_score(target, &vec![1.0; n_rows]), Rng::new(0));
        assert_eq!(
            base_score.len(),
            n_margins,
            "the base score has another length than the margins"
        );
        let mut near = |score: f64| {
            let most = score.abs().max(30.0) + 1.0;
            (score + spread * (2.0 * rng.unit() - 1.0)).clamp(-most, most)
        };
        let margins =
            base_score.iter().map(|&score| (0..n_rows).map(|_| near(score)).collect()).collect();
        let groups = (0..n_rows).map(|row| (row / GROUP_ROWS) as u32).collect();
        Self { objective, target, n_rows, groups, margins }
    }

    fn batch(&self, rows: Range<usize>, level: Level) -> Batch<'_> {
        let groups = self.objective.reads_groups().then_some(&self.groups[..]);
        Batch { target: self.target, margins: &self.margins, groups, rows, level }
    }

    /// The lists start as NaN, so that an entry which is not written shows.
    fn losses(&self, rows: Range<usize>, level: Level) -> Vec<f64> {
        let mut losses = vec![f64::NAN; rows.len()];
        self.objective.losses(&self.batch(rows, level), &mut losses);
        losses
    }

    fn derivatives(&self, rows: Range<usize>, level: Level) -> Vec<[Vec<f32>; 2]> {
        let mut lists = vec![[0, 1].map(|_| vec![f32::NAN; rows.len()]); self.margins.len()];
        let parts =
            lists.iter_mut().map(|[gradients, hessians]| Derivatives { gradients, hessians });
        self.objective.gradients(&self.batch(rows, level), &mut Vec::from_iter(parts));
        lists
    }
}
