//! Boosting with given settings, to the last round or until it stops helping.

use boscage_cpu::Runner;
use boscage_data::SettingError;
use serde::{Deserialize, Serialize};

use crate::params::{at_least, not_negative};
use crate::{BinnedData, BoostParams, BoostedForest, Booster, Error, Objective, Scorer};

/// When more rounds are no longer worth adding.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct EarlyStopping {
    /// Boosting stops once this many rounds in a row have not improved on the one before them.
    pub patience: usize,
    /// The least fall in loss that counts as an improvement.
    pub tolerance: f64,
}

impl Default for EarlyStopping {
    fn default() -> Self {
        Self { patience: 10, tolerance: 1e-7 }
    }
}

impl EarlyStopping {
    /// Says which setting, if any, is out of range.
    pub fn check(&self) -> Result<(), SettingError> {
        at_least("patience", self.patience, 1)?;
        not_negative("tolerance", self.tolerance)
    }

    /// Whether to stop, given the loss before the first round and after each.
    pub fn should_stop(&self, losses: &[f64]) -> bool {
        let Some(start) = losses.len().saturating_sub(1).checked_sub(self.patience) else {
            return false;
        };
        !losses[start + 1..].iter().any(|&loss| loss < losses[start] - self.tolerance)
    }
}

impl BoostParams {
    /// Fits a model of `n_rounds` rounds to all rows.
    pub fn fit(
        &self,
        data: &BinnedData<'_>,
        objective: &dyn Objective,
        runner: &Runner,
    ) -> Result<BoostedForest, Error> {
        let mut booster = Booster::new(self, data, objective, &[])?;
        booster.run(runner, |_| Ok::<_, Error>(false))?;
        Ok(booster.into_forest())
    }

    /// Fits a model to all rows but those `held_out`, which rise, until its loss on those stops
    /// falling. Returns it as it was after its best round, and the loss before the first and after
    /// each.
    pub fn fit_until(
        &self,
        stopping: EarlyStopping,
        held_out: &[usize],
        data: &BinnedData<'_>,
        objective: &dyn Objective,
        runner: &Runner,
    ) -> Result<(BoostedForest, Vec<f64>), Error> {
        stopping.check()?;
        let mut booster = Booster::new(self, data, objective, held_out)?;
        let (mut scorer, mut losses) = (Scorer::new(data, objective, held_out), Vec::new());
        if scorer.rows().is_empty() {
            return Err(SettingError::needs("early stopping", "a row that is held out").into());
        }
        booster.run(runner, |booster| {
            losses.push(scorer.loss(booster.margins()));
            Ok::<_, Error>(stopping.should_stop(&losses))
        })?;
        let (n_margins, mut forest) = (booster.margins().len(), booster.into_forest());
        forest.truncate(lowest(&losses) * n_margins);
        Ok((forest, losses))
    }
}

impl Booster<'_> {
    /// Adds rounds until there are `n_rounds`, or until it `should_stop`, which is asked before the
    /// first and after each.
    pub fn run<E: From<Error>>(
        &mut self,
        runner: &Runner,
        mut should_stop: impl FnMut(&Self) -> Result<bool, E>,
    ) -> Result<(), E> {
        runner.begin("boosting", self.params.n_rounds.saturating_sub(self.n_rounds()));
        while !should_stop(self)? && self.n_rounds() < self.params.n_rounds {
            self.step(runner)?;
            runner.step();
        }
        Ok(())
    }
}

/// The position of the first of the lowest losses.
pub(crate) fn lowest(losses: &[f64]) -> usize {
    (0..losses.len()).fold(0, |best, at| if losses[at] < losses[best] { at } else { best })
}
