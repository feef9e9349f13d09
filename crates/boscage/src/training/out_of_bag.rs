//! A new model's scores, from rows that its trees did not learn from.

use boscage_cpu::Runner;
use boscage_data::{SettingError, Topic};
use ndarray::Array2;

use crate::error::Error;
use crate::evaluate::Unscored;
use crate::examples::{Examples, Task};
use crate::model::Model;
use crate::scores::{Basis, ConformalScores, Scale, Spreads};
use crate::training::Training;

impl Training {
    /// Predicts the rows out of bag and scores them, or says why not.
    pub(super) fn score_out_of_bag(
        &mut self,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<(), Error> {
        let (model, rows) = (&self.model, self.rows());
        if !model.forest().is_bagged() || model.options().sampler.is_none() {
            return Ok(());
        }
        let unscored = rows.as_ref().map_or(Some(Unscored::OtherRows), |rows| rows.unscored());
        let why = |why| Topic::Score.notice(format!("there are no out-of-bag scores: {why}"));
        let notice = unscored.map(why).or_else(|| rows.as_ref()?.notice());
        if model.head().diagnoser().is_some() {
            let rows = rows.filter(|_| unscored.is_none());
            let Some(found) = rows.map(|rows| rows.diagnose(runner)).transpose()? else {
                self.notices.extend(notice);
                self.unscored = unscored;
                return Ok(());
            };
            self.notices.extend(found.scores.notices.iter().cloned());
            self.model.metadata.scores = Some(found.scores);
            (self.out_of_bag, self.coded) = (Some(found.predictions), Some(found.relabelled));
            return Ok(());
        }
        let mut of_leaves = None;
        let predictions =
            match (rows.filter(|_| unscored != Some(Unscored::TooLarge)), model.plain_mean()) {
                (None, _) => None,
                (Some(rows), Some(forest)) => {
                    let centres = Scale::centres(examples);
                    let by = (&centres[..], model.options().criterion);
                    let spreads = Spreads::out_of_bag(
                        forest,
                        by,
                        &rows.sampler()?,
                        &rows.coded.data,
                        runner,
                    )?;
                    Some(of_leaves.insert((spreads, Scale::Leaves(centres))).0.means())
                }
                (Some(rows), None) => Some(rows.out_of_bag(runner)?),
            };
        if let (Some(predictions), None) = (&predictions, unscored) {
            self.model.keep_scores(predictions, of_leaves, Basis::OutOfBag, examples, runner)?;
        }
        self.notices.extend(notice);
        (self.out_of_bag, self.unscored) = (predictions, unscored);
        Ok(())
    }

    /// Scores the `sums` that a trainer [held out](Fitted::held_out).
    pub(super) fn score_held_out(
        &mut self,
        sums: Array2<f64>,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<(), Error> {
        if sums.dim() != (examples.n_rows(), self.model.forest().outputs().width()) {
            return Err(SettingError::needs(
                "a trainer",
                "to hold out the forest's sums for each row",
            )
            .into());
        }
        let predictions = self.model.link().apply_rows(sums);
        self.model.keep_scores(&predictions, None, Basis::HeldOut, examples, runner)
    }
}

impl Model {
    fn keep_scores(
        &mut self,
        predictions: &Array2<f64>,
        of_leaves: Option<(Spreads, Scale)>,
        basis: Basis,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<(), Error> {
        self.metadata.conformal = Some(match self.task() {
            Task::Classification => ConformalScores::of_classes(predictions, self.form(), examples),
            Task::Regression => {
                let (spreads, scale) = of_leaves.unwrap_or_else(|| {
                    let errors = Scale::errors(predictions, examples);
                    (Spreads::of_predictions(predictions, &errors), Scale::Prediction(errors))
                });
                ConformalScores::of_numbers(&spreads, scale, self.n_trees(), examples)
            }
        });
        if let [targets] = &examples.targets[..] {
            let scoring = self.scoring(targets, examples.weights.as_deref(), basis);
            self.metadata.scores = scoring.of(predictions.view(), runner)?;
        }
        Ok(())
    }
}
