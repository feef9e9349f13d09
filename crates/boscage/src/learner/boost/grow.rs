//! Fitting a boosted model to a job.

use boscage_boost::{BinnedData, Binning, BoostParams, BoostedForest, Booster, Objective, Scorer};
use boscage_data::{SettingError, Topic};
use boscage_sample::Size;
use ndarray::Array2;

use super::{BoostLearner, History, Loss, Validation};
use crate::error::Error;
use crate::examples::{N_BLOCKS, latest};
use crate::training::{Fitted, TrainingJob};

/// One fit.
struct Fit<'a> {
    learner: &'a BoostLearner,
    job: &'a TrainingJob<'a>,
    data: BinnedData<'a>,
    loss: Loss,
    objective: &'a dyn Objective,
}

impl BoostLearner {
    pub(super) fn boost(&self, job: &TrainingJob<'_>) -> Result<Fitted, Error> {
        let (loss, target) =
            (self.loss.unwrap_or(Loss::of(job.examples.task())), job.rows.target());
        let objective = loss.objective();
        objective.n_margins(target)?;
        let draws_rows = (self.fixed.is_none() || self.early_stopping.is_some())
            && matches!(self.validation, Validation::Usual | Validation::Drawn(_));
        let (groups, notice) = if draws_rows { job.groups_to_hold_out()? } else { (None, None) };
        let (max_bins, weights, groups) = (self.max_bins, job.rows.weights(), groups.as_deref());
        let binning = Binning { max_bins, weights, groups, ..Binning::default() };
        let data = binning.bin(job.schema.clone(), job.examples.table(), target, job.runner)?;

        let fit = Fit { learner: self, job, data, loss, objective: &*objective };
        let (fitted, history) = match &self.fixed {
            Some(params) => fit.with_settings(params)?,
            None => fit.choosing_settings()?,
        };
        let forecast = if draws_rows { super::super::forest::forecast_notice(job)? } else { None };
        let fitted = notice.into_iter().chain(forecast).fold(fitted, Fitted::notice);
        // A row's number means nothing in another table.
        let validation = if let Validation::From(_) = self.validation {
            Validation::Usual
        } else {
            self.validation
        };
        let settings = Self { loss: Some(loss), history, validation, ..self.clone() };
        Ok(fitted.head(loss.head(target.outputs().width())).settings(&settings))
    }
}

impl Fit<'_> {
    /// The rows to hold out, unless that is left to the way of fitting.
    fn validation_rows(&self) -> Result<Option<Vec<usize>>, SettingError> {
        let (n_rows, times) = (self.data.n_rows(), self.job.examples.times.as_deref());
        let later = |share| times.map(|times| latest(times, share)).filter(|rows| !rows.is_empty());
        let drawn = |share: f64| match share > 0.0 && share < 1.0 {
            true if let Some(rows) = later(share) => Ok(Some(rows)),
            true => Ok(Some(self.data.hold_out(share, self.learner.own_seed()))),
            false => Err(SettingError::needs(
                "validation",
                format!("some, but not all, of the {n_rows} rows"),
            )),
        };
        match self.learner.validation {
            // A blend stretches to follow a trend, so it must look as far ahead as the scores do.
            Validation::Usual if self.learner.fixed.is_none() => Ok(later(1.0 / N_BLOCKS as f64)),
            Validation::Usual => drawn(0.1),
            Validation::Drawn(Size::Fraction(share)) => drawn(share),
            // Half a row less, so that rounding up gives the count.
            Validation::Drawn(Size::Count(count)) if count < n_rows => {
                drawn((count as f64 - 0.5) / n_rows as f64)
            }
            Validation::Drawn(Size::Count(_)) => drawn(1.0),
            Validation::From(first) => Ok(Some((first..n_rows).collect())),
            Validation::Training => Ok(Some(Vec::new())),
        }
    }

    fn choosing_settings(&self) -> Result<(Fitted, History), Error> {
        if self.job.earlier.is_some() {
            return Err(SettingError::needs(
                "adding rounds to a model",
                "settings that are fixed, not chosen",
            )
            .into());
        }
        let validation = self.validation_rows()?;
        let fit = self.learner.given.fit(
            &self.data,
            self.objective,
            validation.as_deref(),
            self.job.runner,
        )?;
        let fitted = match fit.held_out_rows.is_empty() {
            true => Fitted::new(fit.forest).notice(Topic::Score.notice(
                "there are too few rows or groups to hold any out, so the settings were not chosen and there are no scores",
            )),
            false => self.scored(Fitted::new(fit.forest), &fit.held_out_rows, &fit.held_out_margins),
        };
        let fitted =
            fit.folds.into_iter().fold(fitted, |fitted, (forest, rows)| fitted.fold(forest, rows));
        Ok((fitted, History { parts: fit.parts, ..History::default() }))
    }

    fn with_settings(&self, params: &BoostParams) -> Result<(Fitted, History), Error> {
        let Self { learner, job, ref data, objective, .. } = *self;
        let held_out = match learner.early_stopping {
            Some(_) => self.validation_rows()?.unwrap_or_default(),
            None => Vec::new(),
        };
        if held_out.is_empty()
            && learner.early_stopping.is_some()
            && learner.validation != Validation::Training
        {
            return Err(SettingError::needs(
                "early stopping",
                "two rows or groups of one class, to hold one out",
            )
            .into());
        }
        let mut booster = Booster::new(params, data, objective, &held_out)?;
        let mut history = self.resume(&mut booster, params)?;
        let Some(stopping) = learner.early_stopping else {
            booster.run(job.runner, |_| Ok::<_, Error>(false))?;
            return Ok((Fitted::new(booster.into_forest()), History::default()));
        };

        const MOST_TRAINING_ROWS: usize = 10_000;
        let training = (0..data.n_rows()).filter(|row| held_out.binary_search(row).is_err());
        let step = (data.n_rows() - held_out.len()).div_ceil(MOST_TRAINING_ROWS);
        let mut scorers = [&Vec::from_iter(training.step_by(step)), &held_out]
            .map(|rows| Scorer::new(data, objective, rows));
        let n_earlier = booster.n_rounds();
        booster.run(job.runner, |booster| {
            let lists = [&mut history.training_losses, &mut history.validation_losses];
            for (scorer, losses) in
                scorers.iter_mut().zip(lists).filter(|(it, _)| !it.rows().is_empty())
            {
                if booster.n_rounds() > n_earlier || losses.is_empty() {
                    losses.push(match &learner.stopping_loss {
                        Some(loss) => loss.0(scorer.rows(), margins_of(booster, scorer.rows()))?,
                        None => self.loss.factor() * scorer.loss(booster.margins()),
                    });
                }
            }
            let History { training_losses, validation_losses, .. } = &history;
            let losses =
                if scorers[1].rows().is_empty() { training_losses } else { validation_losses };
            Ok::<_, Error>(booster.n_rounds() > n_earlier && stopping.should_stop(losses))
        })?;
        let margins = margins_of(&booster, &held_out);
        let fitted = Fitted::new(booster.into_forest());
        // Earlier trees may have learned from the rows that are held out here.
        let is_scored = job.earlier.is_none() && !scorers[1].rows().is_empty();
        Ok((if is_scored { self.scored(fitted, &held_out, &margins) } else { fitted }, history))
    }

    /// Gives `booster` the trees of any earlier model, and returns that one's history.
    fn resume(&self, booster: &mut Booster<'_>, params: &BoostParams) -> Result<History, Error> {
        let Some(model) = self.job.earlier else { return Ok(History::default()) };
        let link = self.loss.link(self.data.target().outputs().width());
        let learner = model.trainer::<BoostLearner>().filter(|_| model.link() == link);
        let forest: Option<&BoostedForest> = model.forest().downcast();
        let (learner, forest) = learner.zip(forest).ok_or_else(|| {
            SettingError::needs(
                "adding rounds to a model",
                "a boosted one whose loss has the same link",
            )
        })?;
        booster.resume(forest.clone(), self.job.examples.table(), self.job.runner)?;
        if booster.n_rounds() > params.n_rounds {
            let expected = format!("at least the {} that the model has", booster.n_rounds());
            return Err(SettingError::setting("n_rounds", params.n_rounds, expected).into());
        }
        Ok(History { parts: Vec::new(), ..learner.history.clone() })
    }

    /// Gives a model the `margins` of some `rows` that were held out.
    fn scored(&self, fitted: Fitted, rows: &[usize], margins: &Array2<f64>) -> Fitted {
        let mut all = Array2::from_elem((self.data.n_rows(), margins.ncols()), f64::NAN);
        rows.iter()
            .zip(margins.rows())
            .for_each(|(&row, margins)| all.row_mut(row).assign(&margins));
        fitted.held_out(all)
    }
}

fn margins_of(booster: &Booster<'_>, rows: &[usize]) -> Array2<f64> {
    let margins = booster.margins();
    Array2::from_shape_fn((rows.len(), margins.len()), |(at, margin)| margins[margin][rows[at]])
}
