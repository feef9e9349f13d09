//! Boosting that chooses its own settings.
//!
//! A few recipes are cross-validated, each until its loss stops falling. Their weights in a blend
//! are fitted to the held-out rows, and those that have any are grown again on all rows.

mod blend;
mod recipes;
mod trial;

use boscage_cpu::Runner;
use boscage_ensemble::{Aggregation, Ensemble, Forest};
use boscage_split::{MaxFeatures, Monotone};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use self::trial::{Subset, Trial, Validation};
use crate::booster::push;
use crate::fit::lowest;
use crate::{BinnedData, BoostParams, BoostedForest, Booster, Error, Interactions, Objective};

/// The settings that are given. Each that is `None` is chosen from the data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AutoParams {
    /// The number of rounds. With it, the model is one recipe and not a blend.
    pub n_rounds: Option<usize>,
    /// See [`BoostParams::learning_rate`].
    pub learning_rate: Option<f64>,
    /// See [`BoostParams::max_leaves`].
    pub max_leaves: Option<usize>,
    /// See [`BoostParams::max_depth`].
    pub max_depth: Option<usize>,
    /// See [`BoostParams::min_leaf`].
    pub min_leaf: Option<usize>,
    /// See [`BoostParams::l2`].
    pub l2: Option<f64>,
    /// See [`BoostParams::max_features`].
    pub max_features: Option<MaxFeatures>,
    /// See [`BoostParams::monotone`].
    pub monotone: Vec<Monotone>,
    /// See [`BoostParams::interactions`].
    pub interactions: Interactions,
    /// The seed of every random choice.
    pub seed: u64,
}

/// Those of the settings that can be given.
impl From<BoostParams> for AutoParams {
    fn from(params: BoostParams) -> Self {
        Self {
            n_rounds: Some(params.n_rounds),
            learning_rate: Some(params.learning_rate),
            max_leaves: Some(params.max_leaves.unwrap_or(usize::MAX)),
            max_depth: params.max_depth,
            min_leaf: Some(params.min_leaf),
            l2: Some(params.l2),
            max_features: Some(params.max_features),
            monotone: params.monotone,
            interactions: params.interactions,
            seed: params.seed,
        }
    }
}

/// A model that chose its own settings.
#[derive(Clone, Debug)]
pub struct AutoFit {
    /// The model, fitted to all rows.
    pub forest: BoostedForest,
    /// The settings of each of its parts, with the weight of that part's trees.
    pub parts: Vec<(BoostParams, f64)>,
    /// The rows that were held out, in rising order; none if there were too few.
    pub held_out_rows: Vec<usize>,
    /// Their margins. A row's come from models that did not learn from it, by settings that were
    /// chosen without it.
    pub held_out_margins: Array2<f64>,
    /// Models of the heaviest part's recipe, each with the rows that it did not learn from.
    pub folds: Vec<(BoostedForest, Vec<usize>)>,
}

impl AutoParams {
    /// Says which setting, if any, is out of range.
    pub fn check(&self) -> Result<(), boscage_data::SettingError> {
        self.over(BoostParams::default()).check()
    }

    /// Chooses the other settings and fits a model to all rows. The choice is made on the
    /// `validation` rows, which rise; by default, on random folds of whole groups.
    pub fn fit(
        &self,
        data: &BinnedData<'_>,
        objective: &dyn Objective,
        validation: Option<&[usize]>,
        runner: &Runner,
    ) -> Result<AutoFit, Error> {
        self.check()?;
        let n_margins = objective.n_margins(data.target)?;
        let candidates = self.candidates(data, objective);
        let Some(validation) = Validation::new(data, validation, self.seed)? else {
            let parts = vec![(self.unvalidated(&candidates), 1.0)];
            let (forest, held_out_margins) =
                (grow(&parts, data, objective, runner)?, Array2::zeros((0, n_margins)));
            return Ok(AutoFit {
                forest,
                parts,
                held_out_rows: Vec::new(),
                held_out_margins,
                folds: Vec::new(),
            });
        };
        runner.begin("choosing settings", candidates.len());
        let trials = runner.map(&candidates, |params| {
            let trial =
                Trial::run(params, self.n_rounds.is_none(), &validation, (data, objective), runner);
            trial.inspect(|_| runner.step())
        });
        let mut trials = trials.into_iter().collect::<Result<Vec<_>, _>>()?;
        let blends = runner.map(Subset::EACH, |subset| {
            let weights = blend::weights(
                &trials,
                subset,
                self.n_rounds.is_none(),
                &validation,
                (data, objective),
            );
            (blend::margins(&trials, subset, &weights), weights)
        });

        // Each half of the rows is predicted by what the other half chose.
        let held_out_margins =
            Array2::from_shape_fn((validation.rows.len(), n_margins), |(at, margin)| {
                blends[validation.other_half(at) as usize].0[margin][at]
            });
        let weights = &blends[Subset::Both as usize].1;
        let chosen =
            candidates.into_iter().zip(&trials).zip(weights).filter(|(_, weight)| **weight > 0.0);
        let parts = Vec::from_iter(chosen.map(|((params, trial), &weight)| {
            (self.for_all_rows(params, trial.best(Subset::Both).n_rounds, n_margins), weight)
        }));
        let heaviest = lowest(&Vec::from_iter(weights.iter().map(|weight| -weight)));
        let folds =
            trials.swap_remove(heaviest).forests.into_iter().zip(validation.folds).collect();
        drop(trials);
        let forest = grow(&parts, data, objective, runner)?;
        Ok(AutoFit { forest, parts, held_out_rows: validation.rows, held_out_margins, folds })
    }
}

/// One model of the parts' trees. Their rounds are shuffled together evenly, so that its first
/// rounds are a rough form of the whole.
fn grow(
    parts: &[(BoostParams, f64)],
    data: &BinnedData<'_>,
    objective: &dyn Objective,
    runner: &Runner,
) -> Result<BoostedForest, Error> {
    runner.begin("boosting", parts.iter().map(|(params, _)| params.n_rounds).sum());
    let forests = runner.map(parts, |(params, _)| {
        let mut booster = Booster::new(params, data, objective, &[])?;
        (0..params.n_rounds).try_for_each(|_| booster.step(runner).map(|()| runner.step()))?;
        Ok::<_, Error>(booster.into_forest())
    });
    let forests = forests.into_iter().collect::<Result<Vec<_>, _>>()?;
    let Aggregation::Sum { base_score } = forests[0].aggregation() else {
        unreachable!("a boosted forest is a sum")
    };
    let mut rounds = Vec::new();
    for (forest, (params, weight)) in forests.iter().zip(parts) {
        let trees = forest.members().chunks(base_score.len()).enumerate();
        rounds.extend(
            trees.map(|(round, trees)| (round as f64 / params.n_rounds as f64, trees, *weight)),
        );
    }
    rounds.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut whole = Forest::weighted_sum(data.schema.clone(), base_score.clone());
    for (_, trees, weight) in rounds {
        for (margin, tree) in trees.iter().enumerate() {
            push(&mut whole, margin, tree.clone(), weight)?;
        }
    }
    Ok(whole)
}
