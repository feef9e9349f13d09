//! Scoring a model only on rows that it did not learn from.

use boscage::{
    Assessment, Basis, Error, Examples, Folds, Importances, Model, Notice, Overlap, Runner,
    Sampling, Scores, Shuffling, Topic, TrainingRows, data,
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

/// All that is measured against the right answers.
pub(super) struct Evaluation {
    pub(super) scored_on: Basis,
    /// How the rows were predicted, in words.
    pub(super) account: String,
    pub(super) notices: Vec<Notice>,
    /// The out-of-bag scores that the model keeps, unless `measured` has the same.
    pub(super) kept: Option<Scores>,
    pub(super) measured: Option<Measured>,
    /// The out-of-bag error of the first tree, the first two, and so on.
    pub(super) error_by_trees: Vec<f64>,
}

/// The predictions that the charts are of.
pub(super) struct Measured {
    pub(super) on: Basis,
    pub(super) assessment: Assessment,
    /// `None` if there are too few rows to shuffle, or too many columns and classes.
    pub(super) importances: Option<Importances>,
}

impl Evaluation {
    pub(super) fn new(
        model: &Model,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<Self, Error> {
        let present = rows::present(examples);
        if present.is_empty() {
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
                Self::on_new_rows(model, examples, present, overlap.basis(), runner)?,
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
                let why = "This is the table that the model learned from, and its rows cannot be \
                           scored out of bag.";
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
        present: Vec<usize>,
        basis: Basis,
        runner: &Runner,
    ) -> Result<Self, Error> {
        let n_rows = present.len();
        let measured = Measured::predicting(basis, model, examples, present, runner)?;
        let scores = measured.as_ref().map(|measured| &measured.assessment.scores);
        let account = format!(
            "This is not the table that the model learned from, so all the trees predict {}.",
            rows::some_of(scores.map_or(0, |scores| scores.n_rows), n_rows)
        );
        Ok(Self { kept: model.out_of_bag().cloned(), ..Self::of(basis, account, measured) })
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
                Measured::predicting(Basis::HeldOut, &twin, &examples, held_out, runner)?,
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
            return Ok(Self::of(Basis::HeldOut, format!("{why} {how}"), measured));
        };
        let account = format!(
            "{why} The scores are the out-of-bag ones that the model keeps of its {}. {how}",
            counted(model.n_rows(), "training row")
        );
        let mut kept = kept.clone();
        kept.positive = model.positive_for(&examples)?;
        Ok(Self { kept: Some(kept), ..Self::of(Basis::OutOfBag, account, measured) })
    }

    /// Those that [`scored_on`](Self::scored_on) speaks of.
    pub(super) fn scores(&self) -> Option<&Scores> {
        let measured = self.measured.as_ref().filter(|measured| measured.on == self.scored_on);
        measured.map(|measured| &measured.assessment.scores).or(self.kept.as_ref())
    }

    /// Whether the model does no better than guessing, and no column stands out from chance.
    pub(super) fn is_chance(&self) -> bool {
        let importances = self.measured.as_ref().and_then(|measured| measured.importances.as_ref());
        importances.is_some_and(|found| found.score <= 0.01 && found.top(1).is_empty())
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
        on: Basis,
        model: &Model,
        examples: &Examples<'_>,
        rows: Vec<usize>,
        runner: &Runner,
    ) -> Result<Option<Self>, Error> {
        let rows = rows::sample(rows, MOST_PREDICTED_CELLS / width(model));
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
