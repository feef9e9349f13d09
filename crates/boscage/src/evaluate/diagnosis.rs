//! Scoring a model whose head [judges it](crate::model::Diagnose).

use boscage_cpu::Runner;
use boscage_data::{Inputs, SettingError, Target};
use ndarray::Array2;

use crate::error::Error;
use crate::evaluate::{Overlap, TrainingData, TrainingRows};
use crate::examples::Examples;
use crate::model::{Chart, Model, TestRows};
use crate::scores::{Basis, Scores};

/// What a model's head finds on some rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnosis {
    /// Its metrics and notices.
    pub scores: Scores,
    /// Its charts.
    pub charts: Vec<Chart>,
    pub(crate) predictions: Array2<f64>,
    /// The rows, with the pseudo-targets as their target.
    pub(crate) relabelled: TrainingData,
}

/// A head that judges its model has metrics of its own.
pub(crate) fn refuse_metrics(metrics: &[boscage_metric::NamedMetric]) -> Result<(), SettingError> {
    let needs = || SettingError::needs("a choice of metrics", "a model that predicts its target");
    metrics.is_empty().then_some(()).ok_or_else(needs)
}

impl Model {
    /// Judges a model such as a survival or causal forest: out of bag on its own training rows, and
    /// with all its trees on others.
    pub fn diagnose(&self, examples: &Examples<'_>, runner: &Runner) -> Result<Diagnosis, Error> {
        let (examples, totals) = examples.without_totals();
        let overlap = self.overlap(&examples, runner)?;
        let mut diagnosis = match &overlap {
            Overlap::Same(rows) if rows.can_be_scored() => rows.diagnose(runner)?,
            _ => {
                let mut diagnosis = self.diagnose_as(overlap.basis(), &examples, runner)?;
                let so = "this is a training score, which flatters the model";
                diagnosis.scores.notices.extend(overlap.notice(so));
                diagnosis
            }
        };
        diagnosis.scores.notices.extend(totals);
        diagnosis.scores.overlap = overlap.share();
        Ok(diagnosis)
    }

    /// With all its trees.
    pub(crate) fn diagnose_as(
        &self,
        basis: Basis,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<Diagnosis, Error> {
        let examples = self.in_own_classes(examples)?;
        self.trainer.value.iter().try_for_each(|trainer| trainer.check(&examples))?;
        let predictions =
            self.predict_inputs(&Inputs::new(self.schema(), examples.table())?, runner)?;
        let coded = TrainingData::new(self.code_new_rows(&examples, runner)?, &examples);
        let rows = TestRows::new(&coded.data, self.link(), runner);
        let mut diagnosis = self.judge(&coded, rows, predictions.values, basis)?;
        diagnosis
            .scores
            .notices
            .extend(boscage_data::Unseen::notices(&predictions.unseen, self.schema()));
        Ok(diagnosis)
    }

    fn judge(
        &self,
        coded: &TrainingData,
        rows: TestRows<'_>,
        predictions: Array2<f64>,
        basis: Basis,
    ) -> Result<Diagnosis, Error> {
        let diagnoser = self.head().diagnoser().filter(|_| predictions.ncols() == 1);
        let diagnoser = diagnoser.ok_or_else(|| {
            SettingError::needs("a diagnosis", "a head that judges its one prediction")
        })?;
        let numbers = predictions.column(0).to_vec();
        let n_rows = rows.weights_of(&numbers).iter().filter(|&&weight| weight > 0.0).count();
        if n_rows == 0 {
            return Err(SettingError::needs(
                "scoring",
                "a row that some tree did not see; grow more trees",
            )
            .into());
        }
        let found = diagnoser.diagnose(self, rows, &numbers)?;
        let usable =
            found.pseudo_targets.iter().map(|&value| if value.is_finite() { value } else { 0.0 });
        let data = coded.data.with_target(Target::values(Vec::from_iter(usable)))?;
        let scores = Scores {
            n_rows,
            metrics: found.metrics,
            basis,
            notices: found.notices,
            ..Scores::default()
        };
        Ok(Diagnosis {
            scores,
            charts: found.charts,
            predictions,
            relabelled: coded.with_data(data),
        })
    }
}

impl TrainingRows<'_> {
    pub(crate) fn diagnose(&self, runner: &Runner) -> Result<Diagnosis, Error> {
        let (sampler, predictions) = (self.sampler()?, self.out_of_bag(runner)?);
        let rows = self.test_rows(&sampler, runner);
        let mut diagnosis = self.model.judge(&self.coded, rows, predictions, Basis::OutOfBag)?;
        diagnosis.scores.notices.extend(self.notice());
        Ok(diagnosis)
    }
}
