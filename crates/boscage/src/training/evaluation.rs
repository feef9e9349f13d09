//! Scoring a model only on rows that it did not learn from.

use boscage_cpu::Runner;
use boscage_data::words::{count, counted};
use boscage_data::{self as data, Notice, Topic};
use boscage_explain::Shuffling;

use crate::error::Error;
use crate::evaluate::{Assessment, Drift, Overlap, TrainingRows};
use crate::examples::{Examples, latest};
use crate::explain::Importances;
use crate::model::Model;
use crate::scores::{Basis, Scores};
use crate::training::Folds;

/// Bounds the memory of predictions, in which each row has a number for each class.
const MOST_PREDICTED_CELLS: usize = 20_000_000;
const MOST_REFITTED_ROWS: usize = 100_000;
const MOST_SHUFFLED_ROWS: usize = 5_000;
/// The time of shuffling goes as rows times columns times classes.
const MOST_SHUFFLED_CELLS: usize = 100_000_000;
const N_SHUFFLES: usize = 5;

/// A model's scores and importances on any table, never by trees that learned from the rows. It is
/// what a report shows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evaluation {
    /// The rows that the [`scores`](Self::scores) are of.
    pub scored_on: Basis,
    /// How the rows were predicted, in words.
    pub account: String,
    /// What to know in reading them.
    pub notices: Vec<Notice>,
    /// The scores that the model keeps from training, unless `measured` has the same.
    pub kept: Option<Scores>,
    /// `None` if no row could be predicted fairly.
    pub measured: Option<Measured>,
    /// The out-of-bag error of the first tree, the first two, and so on.
    pub error_by_trees: Vec<f64>,
}

/// Predictions of rows that their model did not learn from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Measured {
    /// Which rows they are.
    pub on: Basis,
    /// The predictions and their scores.
    pub assessment: Assessment,
    /// `None` if there are too few rows to shuffle, or too many columns and classes.
    pub importances: Option<Importances>,
}

impl Evaluation {
    /// Scores training rows out of bag or, failing that, by a second model with the same settings.
    pub fn new(model: &Model, examples: &Examples<'_>, runner: &Runner) -> Result<Self, Error> {
        model.check_assessable(examples)?;
        if examples.present_rows().is_empty() {
            return Err(data::Error::ZeroWeights.into());
        }
        /// With more training rows than this, a second model's score is the better guide.
        const MOST_OVERLAP: f64 = 0.1;
        let overlap = model.overlap(examples, runner)?;
        let (mut evaluation, so) = match &overlap {
            Overlap::Same(rows) => return Self::on_training_rows(model, examples, rows, runner),
            _ if overlap.share() > Some(MOST_OVERLAP) => {
                let why = "The model learned from rows of this table, and which tree saw which is \
                           unknown.";
                (
                    Self::on_held_out_rows(model, examples, why, runner)?,
                    "the model is not scored on them",
                )
            }
            _ => (
                Self::on_new_rows(model, examples, overlap.basis(), runner)?,
                "these scores flatter it",
            ),
        };
        evaluation.notices.extend(overlap.notice(so));
        Ok(evaluation)
    }

    fn on_training_rows(
        model: &Model,
        examples: &Examples<'_>,
        rows: &TrainingRows<'_>,
        runner: &Runner,
    ) -> Result<Self, Error> {
        let predictions = rows.can_be_scored().then(|| rows.out_of_bag(runner)).transpose()?;
        let assess = |predictions| model.assess(examples, predictions, Basis::OutOfBag, runner);
        let mut evaluation = match predictions.map(assess).transpose()?.flatten() {
            Some(assessment) => {
                let account = "This is the table that the model learned from, so each row is \
                               predicted only by the trees that did not see it.";
                let measured = Measured::new(assessment, model, examples, runner)?;
                Self {
                    error_by_trees: rows.error_by_trees(runner)?,
                    notices: Vec::from_iter(rows.notice()),
                    ..Self::of(Basis::OutOfBag, account.into(), Some(measured))
                }
            }
            None => {
                let why = match model.time() {
                    Some(_) => "This is the table that the model learned from, in time order.",
                    None => {
                        "This is the table that the model learned from, and its rows cannot be \
                         scored out of bag."
                    }
                };
                Self::on_held_out_rows(model, examples, why, runner)?
            }
        };
        evaluation.notices.extend(rows.likely_leaks().iter().map(|column| {
            Topic::UnusedColumn.notice(format!(
                "“{column}” alone predicts the target almost perfectly. Is it known before the target is?"
            ))
        }));
        Ok(evaluation)
    }

    fn of(scored_on: Basis, account: String, measured: Option<Measured>) -> Self {
        Self { scored_on, account, measured, notices: vec![], kept: None, error_by_trees: vec![] }
    }

    fn on_new_rows(
        model: &Model,
        examples: &Examples<'_>,
        basis: Basis,
        runner: &Runner,
    ) -> Result<Self, Error> {
        let n_rows = examples.present_rows().len();
        let measured = Measured::predicting(basis, model, examples, runner)?;
        let scores = measured.as_ref().map(|measured| &measured.assessment.scores);
        let account = format!(
            "This is not the table that the model learned from, so all the trees predict {}.",
            data::words::some_of(scores.map_or(0, |scores| scores.n_rows), n_rows)
        );
        let notices = Drift::notices(&model.drift(examples.table())?);
        Ok(Self { kept: model.scores().cloned(), notices, ..Self::of(basis, account, measured) })
    }

    /// Grows the model again without a quarter of the rows.
    fn on_held_out_rows(
        model: &Model,
        examples: &Examples<'_>,
        why: &str,
        runner: &Runner,
    ) -> Result<Self, Error> {
        let sample = examples.select(&examples.sample_rows(MOST_REFITTED_ROWS));
        // The second model must spell and number its classes as the first does.
        let examples = model.in_own_classes(&sample)?.into_owned();
        let examples = model.with_own_settings(examples);
        let refitted = hold_out(model, &examples).and_then(|held_out| {
            let rest = Vec::from_iter(
                (0..examples.n_rows()).filter(|row| held_out.binary_search(row).is_err()),
            );
            let unknown = || {
                data::SettingError::needs("a second model", "the program that trained the first")
            };
            let trainer = model.trainer.value.as_ref().ok_or_else(unknown)?;
            Ok((trainer.refit(&examples.select(&rest), runner)?, held_out))
        });
        let basis = if model.time().is_some() { Basis::LaterRows } else { Basis::HeldOut };
        let (measured, how) = match refitted {
            Ok((twin, held_out)) => (
                Measured::predicting(basis, &twin, &examples.select(&held_out), runner)?,
                format!(
                    "The {basis} are predicted by a second model with the same settings, \
                     which learned from {} others.",
                    count(twin.n_rows())
                ),
            ),
            Err(cancelled @ Error::Cancelled(_)) => return Err(cancelled),
            Err(_) if model.scores().is_some() => (None, String::new()),
            Err(reason) => (None, format!("None could be held out either: {reason}.")),
        };
        let Some(kept) = model.scores() else {
            return Ok(Self::of(basis, format!("{why} {how}"), measured));
        };
        let account = format!(
            "{why} The scores are those that the model keeps, of {} among its {}. {}{how}",
            kept.basis,
            counted(model.n_rows(), "training row"),
            if measured.is_some() { "The charts are of another split. " } else { "" }
        );
        let kept = kept.clone().about(model.positive_for(&examples)?);
        let basis = kept.basis;
        Ok(Self { kept: Some(kept), ..Self::of(basis, account, measured) })
    }

    /// Those that [`scored_on`](Self::scored_on) speaks of.
    pub fn scores(&self) -> Option<&Scores> {
        let measured = self.measured.as_ref().filter(|measured| measured.on == self.scored_on);
        let kept = self.kept.as_ref().filter(|kept| kept.basis == self.scored_on);
        kept.or(measured.map(|measured| &measured.assessment.scores))
    }

    /// Whether the model does no better than guessing, and no column stands out from chance.
    pub fn is_chance(&self) -> bool {
        let importances = self.measured.as_ref().and_then(|measured| measured.importances.as_ref());
        importances.is_some_and(|found| found.score <= 0.01 && found.top(1).is_empty())
    }
}

impl Model {
    /// Gives some of its training rows its costs, threshold and times, for a second model to have them too.
    fn with_own_settings<'t>(&self, mut examples: Examples<'t>) -> Examples<'t> {
        let (decision, classes) = (self.decision(), &self.outputs()[0].classes);
        examples.named.costs =
            classes.iter().cloned().zip(decision.costs.iter().flatten().copied()).collect();
        examples.named.threshold = decision
            .threshold
            .filter(|it| Some(it.0) == self.positive_for(&examples).ok().flatten())
            .map(|it| it.1);
        let column = self.time().and_then(|name| examples.table.position(name).ok());
        let own = column.map(|at| examples.table.column(at).to_numbers());
        examples.times = examples.times.take().or(own);
        examples
    }
}

/// A quarter of the rows, rising: the latest, if the model looks forward in time.
fn hold_out(model: &Model, examples: &Examples<'_>) -> Result<Vec<usize>, Error> {
    if model.time().is_some() {
        let rows = examples
            .times
            .as_ref()
            .map(|times| latest(times, 0.25))
            .filter(|rows| !rows.is_empty());
        return Ok(
            rows.ok_or_else(|| data::SettingError::needs("a second model", "the column of times"))?
        );
    }
    let fold_of = Folds::suited_to(examples, 4).deal(examples, 0)?;
    Ok((0..fold_of.len()).filter(|&row| fold_of[row] == 0).collect())
}

impl Measured {
    /// Predicts some rows that the model has not seen.
    fn predicting(
        on: Basis,
        model: &Model,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<Option<Self>, Error> {
        let rows = examples.sample_rows(MOST_PREDICTED_CELLS / width(model));
        let selected = (rows.len() < examples.n_rows()).then(|| examples.select(&rows));
        let examples = selected.as_ref().unwrap_or(examples);
        let predictions = model.predict_on(examples.table(), runner)?.values;
        let assessment = model.assess(examples, predictions, on, runner)?;
        assessment.map(|assessment| Self::new(assessment, model, examples, runner)).transpose()
    }

    fn new(
        assessment: Assessment,
        model: &Model,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<Self, Error> {
        let affordable = MOST_SHUFFLED_CELLS / (model.schema().n_columns() * width(model)).max(1);
        let on = assessment.scores.basis;
        let shuffling = Shuffling {
            out_of_bag: Some(on == Basis::OutOfBag),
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

/// The length of a prediction.
fn width(model: &Model) -> usize {
    model.outputs()[0].classes.len().max(1)
}
