//! Scoring a model only on rows that it did not learn from.

use std::fmt;

use boscage::tree::Escaped;
use boscage::{
    Assessment, Error, Examples, Folds, Importances, MAX_SCORED_CELLS, Measure, Model, Runner,
    Sampling, Scores, Shuffling, TrainingRows, data,
};

use super::parts::largest_first;
use super::rows;
use crate::words::{count, counted};

/// Bounds the memory of predictions, in which each row has a number for each class.
const MOST_PREDICTED_CELLS: usize = 20_000_000;
const MOST_REFITTED_ROWS: usize = 100_000;
const MOST_SHUFFLED_ROWS: usize = 5_000;
/// The time of shuffling goes as rows times columns times classes.
const MOST_SHUFFLED_CELLS: usize = 100_000_000;
const N_SHUFFLES: usize = 5;

/// Which rows a report's scores are of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScoredOn {
    /// The training rows, each predicted by the trees that did not see it.
    OutOfBag,
    /// Rows that are not the training rows.
    NewRows,
    /// A quarter of the table, predicted by a model with the same settings that learned from the
    /// rest. This is for training rows without out-of-bag scores, as those of a single tree are.
    HeldOut,
}

impl fmt::Display for ScoredOn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::OutOfBag => "out-of-bag rows",
            Self::NewRows => "new rows",
            Self::HeldOut => "held-out rows",
        })
    }
}

/// All that is measured against the right answers.
pub(super) struct Trial {
    pub(super) scored_on: ScoredOn,
    /// How the rows were predicted, in words.
    pub(super) account: String,
    pub(super) cautions: Vec<String>,
    /// The out-of-bag scores that the model keeps, unless `measured` has the same.
    pub(super) kept: Option<Scores>,
    pub(super) measured: Option<Measured>,
    /// The out-of-bag error of the first tree, the first two, and so on.
    pub(super) error_by_trees: Vec<f64>,
}

/// The predictions that the charts are of.
pub(super) struct Measured {
    pub(super) on: ScoredOn,
    pub(super) assessment: Assessment,
    /// `None` if there are too few rows to shuffle, or too many columns and classes.
    pub(super) importances: Option<Importances>,
}

impl Trial {
    pub(super) fn new(
        model: &Model,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<Self, Error> {
        let present = rows::present(examples);
        if present.is_empty() {
            return Err(data::Error::ZeroWeights.into());
        }
        let Some(training_rows) = model.training_rows(examples, runner)? else {
            if !model.has_training_rows_in(examples, runner)? {
                return Self::on_new_rows(model, examples, present, runner);
            }
            let why = "This table seems to hold the training rows, but in another order, among \
                       others, or with other weights or groups, so which tree saw which is unknown.";
            return Self::on_held_out_rows(model, examples, why, runner);
        };
        let mut trial = match Self::out_of_bag(model, examples, &training_rows, runner)? {
            Some(trial) => trial,
            None => {
                let why = "This is the table that the model learned from, and its rows cannot be \
                           scored out of bag.";
                Self::on_held_out_rows(model, examples, why, runner)?
            }
        };
        let caution = |column| {
            format!(
                "“{}” alone predicts the target almost perfectly. Is it known before the target is?",
                Escaped(column)
            )
        };
        trial.cautions.extend(training_rows.likely_leaks().iter().map(String::as_str).map(caution));
        Ok(trial)
    }

    fn out_of_bag(
        model: &Model,
        examples: &Examples<'_>,
        training_rows: &TrainingRows<'_>,
        runner: &Runner,
    ) -> Result<Option<Self>, Error> {
        if !training_rows.has_bags()
            || training_rows.has_heavy_rows()
            || model.n_rows() * width(model) > MAX_SCORED_CELLS
        {
            return Ok(None);
        }
        let assessment = model.assess(examples, training_rows.out_of_bag(runner)?, runner)?;
        let Some(assessment) = assessment.filter(|found| is_fair(found, examples)) else {
            return Ok(None);
        };
        let account = "This is the table that the model learned from, so each row is predicted \
                       only by the trees that did not see it.";
        let measured = Measured::new(ScoredOn::OutOfBag, assessment, model, examples, runner)?;
        let trial = Self::of(ScoredOn::OutOfBag, account.into(), Some(measured));
        Ok(Some(Self { error_by_trees: training_rows.error_by_trees(runner)?, ..trial }))
    }

    fn of(scored_on: ScoredOn, account: String, measured: Option<Measured>) -> Self {
        Self { scored_on, account, measured, cautions: vec![], kept: None, error_by_trees: vec![] }
    }

    fn on_new_rows(
        model: &Model,
        examples: &Examples<'_>,
        present: Vec<usize>,
        runner: &Runner,
    ) -> Result<Self, Error> {
        let n_rows = present.len();
        let measured = Measured::predicting(ScoredOn::NewRows, model, examples, present, runner)?;
        let scores = measured.as_ref().map(|measured| &measured.assessment.scores);
        let account = format!(
            "This is not the table that the model learned from, so all the trees predict {}. \
             If training had some of these rows, the scores flatter the model.",
            rows::some_of(scores.map_or(0, |scores| scores.n_rows), n_rows)
        );
        let caution =
            scores.map_or(Ok(None), |scores| suspicion(model, examples, scores, runner))?;
        let cautions = Vec::from_iter(caution.map(String::from));
        let kept = model.out_of_bag().cloned();
        Ok(Self { cautions, kept, ..Self::of(ScoredOn::NewRows, account, measured) })
    }

    /// Grows the model again without a quarter of the rows.
    fn on_held_out_rows(
        model: &Model,
        examples: &Examples<'_>,
        why: &str,
        runner: &Runner,
    ) -> Result<Self, Error> {
        let examples = examples.select(&rows::sample(rows::present(examples), MOST_REFITTED_ROWS));
        let learner = model.learner().clone().out_of_bag(false).runner(runner.clone());
        let folds = match learner.sampling {
            Sampling::ByGroup(_) => Folds::ByGroup(4),
            _ => Folds::Stratified(4),
        };
        let refitted = folds.deal(&examples, 0).and_then(|fold_of| {
            let (held_out, rest): (Vec<_>, Vec<_>) =
                (0..fold_of.len()).partition(|&row| fold_of[row] == 0);
            Ok((learner.fit(&examples.select(&rest))?, held_out))
        });
        let (measured, how) = match refitted {
            Ok((twin, held_out)) => (
                Measured::predicting(ScoredOn::HeldOut, &twin, &examples, held_out, runner)?,
                format!(
                    "The held-out rows are predicted by a second model with the same settings, \
                     which learned from {} others.",
                    count(twin.n_rows())
                ),
            ),
            Err(cancelled @ Error::Cancelled(_)) => return Err(cancelled),
            Err(_) if model.out_of_bag().is_some() => (None, String::new()),
            Err(reason) => (None, format!("None could be held out either: {reason}.")),
        };
        let Some(kept) = model.out_of_bag() else {
            return Ok(Self::of(ScoredOn::HeldOut, format!("{why} {how}"), measured));
        };
        let account = format!(
            "{why} The scores are the out-of-bag ones that the model keeps of its {}. {how}",
            counted(model.n_rows(), "training row")
        );
        Ok(Self { kept: Some(kept.clone()), ..Self::of(ScoredOn::OutOfBag, account, measured) })
    }

    /// Those that [`scored_on`](Self::scored_on) speaks of.
    pub(super) fn scores(&self) -> Option<&Scores> {
        let measured = self.measured.as_ref().filter(|measured| measured.on == self.scored_on);
        measured.map(|measured| &measured.assessment.scores).or(self.kept.as_ref())
    }

    /// The columns, the most important first.
    pub(super) fn ranking(&self) -> Option<Vec<usize>> {
        let columns = &self.measured.as_ref()?.importances.as_ref()?.columns;
        Some(largest_first(&Vec::from_iter(columns.iter().map(|column| column.mean))))
    }
}

impl Measured {
    /// Predicts some rows that the model has not seen.
    fn predicting(
        on: ScoredOn,
        model: &Model,
        examples: &Examples<'_>,
        rows: Vec<usize>,
        runner: &Runner,
    ) -> Result<Option<Self>, Error> {
        let rows = rows::sample(rows, MOST_PREDICTED_CELLS / width(model));
        let selected = (rows.len() < examples.n_rows()).then(|| examples.select(&rows));
        let examples = selected.as_ref().unwrap_or(examples);
        let predictions = model.predict_on(examples.table(), runner)?.values;
        let assessment = model.assess(examples, predictions, runner)?;
        assessment.map(|assessment| Self::new(on, assessment, model, examples, runner)).transpose()
    }

    fn new(
        on: ScoredOn,
        assessment: Assessment,
        model: &Model,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<Self, Error> {
        let affordable = MOST_SHUFFLED_CELLS / (model.schema().n_columns() * width(model)).max(1);
        // Where one class is rare, accuracy hardly moves when a column that matters is shuffled.
        let shuffling = Shuffling {
            measure: Some(Measure::R2),
            repeats: N_SHUFFLES,
            max_rows: Some(affordable.clamp(200, MOST_SHUFFLED_ROWS)),
            ..Shuffling::default()
        };
        let importances = match model.permutation_importance(examples, &shuffling, runner) {
            Err(Error::Setting(_) | Error::Data(data::Error::TooMany { .. })) => None,
            other => Some(other?),
        };
        Ok(Self { on, assessment, importances })
    }
}

/// What to tell the reader of scores on rows that pass for new, if they may not be.
fn suspicion(
    model: &Model,
    examples: &Examples<'_>,
    scores: &Scores,
    runner: &Runner,
) -> Result<Option<&'static str>, Error> {
    Ok(match (model.does_too_well(examples, scores, runner)?, model.out_of_bag()) {
        (true, Some(_)) => Some(
            "These scores are far better than those out of bag. Some of these rows may be training \
             rows; if so, go by the out-of-bag scores.",
        ),
        (true, None) => Some(
            "The model knows these rows by heart. If they are some of its training rows, these \
             scores say nothing of new ones: give the whole training table.",
        ),
        (false, _) => (examples.answered_rows().count() == model.n_rows()).then_some(
            "This table has as many rows as training had. If they are those rows, give them with \
             the same order, weights and groups.",
        ),
    })
}

/// The length of a prediction.
fn width(model: &Model) -> usize {
    model.outputs()[0].classes.len().max(1)
}

/// Heavy rows can be in every bag, and the scores of the rest would mislead.
fn is_fair(assessment: &Assessment, examples: &Examples<'_>) -> bool {
    let present = rows::present(examples);
    let mean_weight =
        present.iter().map(|&row| examples.weight(row)).sum::<f64>() / present.len() as f64;
    assessment.weights.iter().sum::<f64>() / assessment.scores.n_rows as f64 >= 0.9 * mean_weight
}
