//! The settings that are tried. They were chosen on public tables; see `docs/performance`.

use boscage_split::MaxFeatures::Fraction;

use super::AutoParams;
use crate::{BinnedData, BoostParams, CategoryParams, Objective, Subsample};

impl AutoParams {
    /// `params` with the settings that are given in place of its own. It keeps its seed.
    pub fn over(&self, params: BoostParams) -> BoostParams {
        BoostParams {
            n_rounds: self.n_rounds.unwrap_or(params.n_rounds),
            learning_rate: self.learning_rate.unwrap_or(params.learning_rate),
            max_leaves: self.max_leaves.or(params.max_leaves),
            max_depth: self.max_depth,
            min_leaf: self.min_leaf.unwrap_or(params.min_leaf),
            l2: self.l2.unwrap_or(params.l2),
            max_features: self.max_features.unwrap_or(params.max_features),
            monotone: self.monotone.clone(),
            interactions: self.interactions.clone(),
            ..params
        }
    }

    /// Recipes that fail in different ways. They learn fast, to make their trial short.
    pub(super) fn candidates(
        &self,
        data: &BinnedData<'_>,
        objective: &dyn Objective,
    ) -> Vec<BoostParams> {
        let weights = (0..data.n_rows()).map(|row| data.weight(row)).filter(|&weight| weight > 0.0);
        let n_rows = weights.clone().count();
        // Penalties are counted in rows of mean weight, so that only the ratios of weights matter.
        let row = weights.sum::<f64>() / n_rows as f64 * objective.hessian_unit(data.target);
        // More rows bear larger steps and larger trees.
        let size = (n_rows as f64 / 20_000.0).sqrt().sqrt().clamp(1.0, 2.5);
        let shared = BoostParams {
            n_rounds: self
                .learning_rate
                .map_or(800, |rate| (100.0 / rate).clamp(800.0, 20_000.0) as usize),
            learning_rate: 0.12 * size,
            min_leaf: 3,
            min_hessian: 1e-3 * row,
            l2: 2.0 * row,
            max_step: objective.safe_step(),
            subsample: if n_rows > 100_000 { Subsample::ByGradient(0.5) } else { Subsample::All },
            categories: CategoryParams {
                one_vs_rest: 8,
                encode_above: Some(8),
                ..CategoryParams::default()
            },
            ..BoostParams::default()
        };
        let recipe = |n_leaves: f64, share, n_thresholds| BoostParams {
            max_leaves: Some((n_leaves * size) as usize),
            max_features: Fraction(share),
            n_thresholds,
            ..shared.clone()
        };
        // Random thresholds smooth the steps of trees; the best ones find sharp edges.
        let (small, large) = (recipe(6.0, 0.5, Some(1)), recipe(40.0, 0.4, Some(1)));
        let exact = BoostParams {
            l2: 4.0 * row,
            subsample: Subsample::ByGradient(0.6),
            ..recipe(16.0, 0.4, None)
        };
        let recipes = match (self.n_rounds, self.learning_rate) {
            // Given rounds need a rate to suit them: how far they should go depends on the data.
            (Some(n_rounds), None) => {
                Vec::from_iter([(&small, 12.0), (&exact, 6.0), (&large, 20.0), (&exact, 60.0)].map(
                    |(params, distance)| BoostParams {
                        learning_rate: (distance / n_rounds as f64).min(0.5),
                        ..params.clone()
                    },
                ))
            }
            _ => vec![small, large, exact],
        };
        let seeded = |(params, number)| BoostParams {
            seed: boscage_sample::Rng::new(self.seed).child(number).bits(),
            ..params
        };
        recipes.into_iter().zip(0..).map(seeded).map(|params| self.over(params)).collect()
    }

    /// The settings for data too small to validate on.
    pub(super) fn unvalidated(&self, candidates: &[BoostParams]) -> BoostParams {
        self.over(BoostParams { n_rounds: 30, ..candidates[0].clone() })
    }

    /// The settings for all rows, of a candidate that did best after `n_rounds` on its folds.
    pub(super) fn for_all_rows(
        &self,
        params: BoostParams,
        n_rounds: usize,
        n_margins: usize,
    ) -> BoostParams {
        /// A quarter more rows than a fold had bear about this many more rounds.
        const MORE: f64 = 1.2;
        /// Smaller steps predict a little better, and are taken until a part has this many trees.
        const MOST_TREES: f64 = 8000.0;
        let n_rounds = MORE * n_rounds as f64;
        let slower = match (self.n_rounds, self.learning_rate) {
            (None, None) => (MOST_TREES / (n_rounds * n_margins as f64)).clamp(1.0, 2.0),
            _ => 1.0,
        };
        let (n_rounds, learning_rate) =
            ((n_rounds * slower).ceil() as usize, params.learning_rate / slower);
        self.over(BoostParams { n_rounds, learning_rate, ..params })
    }
}
