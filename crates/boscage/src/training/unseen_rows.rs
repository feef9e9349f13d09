//! A new model's scores, calibration and intervals, from rows that its trees did not learn from.

use boscage_cpu::Runner;
use boscage_data::words::{count, quoted};
use boscage_data::{Inputs, Notice, SettingError, Topic};
use ndarray::Array2;

use crate::error::Error;
use crate::evaluate::{MAX_SCORED_CELLS, Unscored};
use crate::examples::{Examples, N_BLOCKS, Task};
use crate::model::{Model, TrainingOptions};
use crate::scores::{
    Basis, Calibration, ConformalScores, Duplicates, Scale, Spreads, rows_by_class,
};
use crate::training::cross_validation::splits;
use crate::training::{Folds, Training};

/// What was predicted for each row by trees that did not see it, or NaN.
pub(super) struct Unseen {
    /// Before any calibration.
    pub(super) predictions: Array2<f64>,
    /// What the intervals of a plain regression forest are scaled by.
    pub(super) of_leaves: Option<(Spreads, Scale)>,
    /// What ignoring the features predicted for each row, if that is not the same for all.
    pub(super) guesses: Option<Array2<f64>>,
    pub(super) basis: Basis,
}

impl Training {
    /// Uses later rows if there are times; or else those that the trainer `held_out`, those out of
    /// bag, or folds if calibration has no others.
    pub(super) fn score(
        &mut self,
        held_out: Option<Array2<f64>>,
        examples: &Examples<'_>,
        options: &TrainingOptions,
        is_scored: bool,
    ) -> Result<(), Error> {
        let runner = &options.runner;
        if self.model.head().diagnoser().is_some() {
            if examples.times.is_some() {
                let needs =
                    "a model that predicts its target; cross-validate this one in time order";
                return Err(SettingError::needs("training by time", needs).into());
            }
            return if options.skip_out_of_bag || held_out.is_some() {
                Ok(())
            } else {
                self.diagnose(runner)
            };
        }
        let mut unseen = match held_out {
            Some(sums) => Some(self.held_out(sums, examples)?),
            None if options.skip_out_of_bag && !options.calibrate => None,
            None => self.predict_out_of_bag(examples, runner)?,
        };
        let mut calibrate = options.calibrate;
        let n_times = examples.times.as_deref().map(|times| n_distinct(times, N_BLOCKS));
        // The first folds of a cross-validation may have few times, and need only their calibration.
        if let Some(n_times) = n_times.filter(|&n_times| n_times >= 3 || is_scored) {
            let later = self.forward(examples, n_times, options)?;
            if let Some(notice) = vanished_class(&later.predictions, examples) {
                self.notices.push(notice);
                calibrate = false;
            }
            unseen = Some(later);
            self.model.metadata.time.clone_from(&examples.named.time);
        } else if unseen.is_none() && options.calibrate {
            let folds = Folds::suited_to(examples, 3);
            unseen = Some(self.in_folds(examples, &folds, 0, Basis::HeldOut, options)?);
        }
        let Some(mut unseen) = unseen else { return Ok(()) };
        let guesses = unseen.guesses.take();
        let (basis, predictions) =
            (unseen.basis, self.model.calibrate(unseen, calibrate, examples));
        if let [targets] = &examples.targets[..] {
            let mut scoring = self.model.scoring(targets, examples.weights.as_deref(), basis);
            scoring.guesses = guesses.as_ref().map_or(scoring.guesses, |own| own.view());
            self.model.metadata.scores = scoring.of(predictions.view(), runner)?;
        }
        if let Some((calibration, out_of_bag)) =
            self.model.calibration().zip(self.out_of_bag.as_mut())
        {
            calibration.apply_rows(out_of_bag);
        }
        Ok(())
    }

    /// Whether the rows can be scored out of bag. A notice says why not, or counts their duplicates.
    fn check_bags(&mut self) -> bool {
        if !self.model.forest().is_bagged() || self.model.options().sampler.is_none() {
            return false;
        }
        let rows = self.rows();
        let unscored = rows.as_ref().map_or(Some(Unscored::OtherRows), |rows| rows.unscored());
        let why = |why| Topic::Score.notice(format!("there are no out-of-bag scores: {why}"));
        let notice = unscored.map(why).or_else(|| rows.as_ref()?.notice());
        self.notices.extend(notice);
        self.unscored = unscored;
        unscored.is_none()
    }

    fn diagnose(&mut self, runner: &Runner) -> Result<(), Error> {
        let can_be_scored = self.check_bags();
        let Some(rows) = self.rows().filter(|_| can_be_scored) else { return Ok(()) };
        let found = rows.diagnose(runner)?;
        let new = Vec::from_iter(
            found.scores.notices.iter().filter(|it| !self.notices.contains(it)).cloned(),
        );
        self.notices.extend(new);
        self.model.metadata.scores = Some(found.scores);
        (self.out_of_bag, self.coded) = (Some(found.predictions), Some(found.relabelled));
        Ok(())
    }

    /// Keeps the predictions out of bag, and returns them too unless their scores would mislead.
    fn predict_out_of_bag(
        &mut self,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<Option<Unseen>, Error> {
        let can_be_scored = self.check_bags();
        let rows =
            self.rows().filter(|rows| rows.has_bags() && self.unscored != Some(Unscored::TooLarge));
        let Some(rows) = rows else { return Ok(None) };
        let (predictions, of_leaves) = match self.model.plain_mean() {
            Some(forest) => {
                let centres = Scale::centres(examples);
                let by = (&centres[..], self.model.options().criterion);
                let spreads =
                    Spreads::out_of_bag(forest, by, &rows.sampler()?, &rows.coded.data, runner)?;
                (spreads.means(), Some((spreads, Scale::Leaves(centres))))
            }
            None => (rows.out_of_bag(runner)?, None),
        };
        let unseen = can_be_scored.then(|| Unseen {
            predictions: predictions.clone(),
            of_leaves,
            guesses: None,
            basis: Basis::OutOfBag,
        });
        self.out_of_bag = Some(predictions);
        Ok(unseen)
    }

    /// Of the `sums` that a trainer [held out](super::Fitted::held_out).
    fn held_out(&self, sums: Array2<f64>, examples: &Examples<'_>) -> Result<Unseen, Error> {
        if sums.dim() != (examples.n_rows(), self.model.forest().outputs().width()) {
            return Err(SettingError::needs(
                "a trainer",
                "to hold out the forest's sums for each row",
            )
            .into());
        }
        Ok(Unseen {
            predictions: self.model.predictions_of(sums),
            of_leaves: None,
            guesses: None,
            basis: Basis::HeldOut,
        })
    }

    /// Cuts the rows into blocks by time, and predicts each of the last few from all before it.
    fn forward(
        &mut self,
        examples: &Examples<'_>,
        n_blocks: usize,
        options: &TrainingOptions,
    ) -> Result<Unseen, Error> {
        /// Earlier blocks have too little behind them.
        const N_SCORED: usize = 3;
        if n_blocks < 3 {
            return Err(SettingError::needs(
                "validation in time order",
                format!("three different times or more, but there are {n_blocks}"),
            )
            .into());
        }
        let (n_folds, times) = (n_blocks - 1, examples.times.clone().unwrap_or_default().into());
        let n_skipped = n_folds - N_SCORED.min(n_blocks / 2);
        self.in_folds(
            examples,
            &Folds::InTime(n_folds, &times),
            n_skipped,
            Basis::LaterRows,
            options,
        )
    }

    /// Grows the model again for each fold after the first `n_skipped`.
    fn in_folds(
        &mut self,
        examples: &Examples<'_>,
        folds: &Folds<'_>,
        n_skipped: usize,
        basis: Basis,
        options: &TrainingOptions,
    ) -> Result<Unseen, Error> {
        let (model, runner) = (&self.model, &options.runner);
        let shape = (examples.n_rows(), model.form().width());
        boscage_data::Error::check_limit(
            "rows times classes to score",
            shape.0 * shape.1,
            MAX_SCORED_CELLS,
        )?;
        let firsts = match &self.coded {
            Some(coded) => coded.duplicates().firsts(shape.0),
            None => Duplicates::find(&examples.code(
                model.schema().clone(),
                examples.weights.clone(),
                runner,
            )?)
            .firsts(shape.0),
        };
        let trainer = model.trainer.value.as_ref().expect("it has just fitted the model");
        let (mut predictions, mut guesses) =
            (Array2::from_elem(shape, f64::NAN), Array2::zeros(shape));
        let centres = model.plain_mean().map(|_| Scale::centres(examples));
        let mut spreads = centres.as_ref().map(|_| Spreads::none(shape));
        for (training, held_out) in splits(folds, examples, &firsts, options.seed)?.skip(n_skipped)
        {
            if training.iter().all(|&row| examples.weight(row) == 0.0) {
                continue;
            }
            let training = examples.select(&training);
            let (fold, guess) = (
                trainer.fit_fold(&training, model.schema(), runner)?,
                model.head().guess(&training),
            );
            let table = examples.table.select(&held_out);
            let inputs = Inputs::new(model.schema(), &table)?;
            let predicted = fold.predict_inputs(&inputs, runner)?.values;
            // Trees disagree more where they extrapolate, and those intervals should be wider.
            if let (Some(forest), Some(centres), Some(spreads)) =
                (fold.plain_mean(), &centres, &mut spreads)
            {
                spreads.set(
                    &held_out,
                    &Spreads::of_leaves(forest, (centres, options.criterion), &inputs, runner)?,
                );
            }
            for (&row, own) in held_out.iter().zip(predicted.rows()) {
                predictions.row_mut(row).assign(&own);
                guesses.row_mut(row).assign(&ndarray::aview1(&guess));
            }
            // The last is enough for the top features, and each is as large as the model.
            self.folds = vec![(fold.forest, held_out)];
        }
        if !(0..shape.0).any(|row| examples.weight(row) > 0.0 && !predictions[[row, 0]].is_nan()) {
            let needs = format!("some {basis} with a weight above 0");
            return Err(SettingError::needs("validation", needs).into());
        }
        Ok(Unseen {
            predictions,
            of_leaves: spreads.zip(centres.map(Scale::Leaves)),
            guesses: Some(guesses),
            basis,
        })
    }
}

/// Says if the later rows, which have `predictions`, all but lack a class. Calibration would then
/// rule it out, though its labels may only be late.
fn vanished_class(predictions: &Array2<f64>, examples: &Examples<'_>) -> Option<Notice> {
    let later = rows_by_class(examples, 0, |row| !predictions[[row, 0]].is_nan());
    let all = rows_by_class(examples, 0, |_| true);
    let [n_later, n_all] = [&later, &all].map(|it| it.iter().map(Vec::len).sum::<usize>() as f64);
    let class = (0..all.len()).find(|&class| {
        let expected = all[class].len() as f64 * n_later / n_all;
        expected >= 5.0 && (later[class].len() as f64) < (expected / 5.0).min(9.0)
    })?;
    Some(Topic::Score.notice(format!(
        "the latest rows have only {} of the {} rows of {}, too few to score, calibrate or cover \
         that class by; if their outcomes are not yet known, leave those rows out",
        later[class].len(),
        count(all[class].len()),
        quoted(&examples.targets[0].output.classes[class])
    )))
}

/// The number of different values, counted up to `most`.
fn n_distinct(values: &[f64], most: usize) -> usize {
    let mut distinct = Vec::new();
    for value in values {
        if distinct.len() < most && !distinct.contains(&value) {
            distinct.push(value);
        }
    }
    distinct.len()
}

impl Model {
    /// Sets its conformal scores, and first the calibration of its `probabilities` if that is asked
    /// for. Returns the predictions as it now makes them.
    pub(super) fn calibrate(
        &mut self,
        unseen: Unseen,
        probabilities: bool,
        examples: &Examples<'_>,
    ) -> Array2<f64> {
        let Unseen { mut predictions, of_leaves, basis, .. } = unseen;
        self.metadata.calibration =
            probabilities.then(|| Calibration::fit(&predictions, examples)).flatten();
        self.calibration().inspect(|calibration| calibration.apply_rows(&mut predictions));
        self.metadata.conformal = Some(match self.task() {
            Task::Classification => {
                ConformalScores::of_classes(&predictions, self.form(), examples)
            }
            Task::Regression => {
                let (spreads, scale) = of_leaves.unwrap_or_else(|| {
                    let errors = Scale::errors(&predictions, examples, basis);
                    (Spreads::of_predictions(&predictions, &errors), Scale::Prediction(errors))
                });
                ConformalScores::of_numbers(&spreads, scale, self.n_trees(), examples)
            }
        });
        predictions
    }
}
