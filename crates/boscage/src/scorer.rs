//! Scoring a model on rows that arrive in batches.

use boscage_cpu::Runner;
use boscage_data::Unseen;
use boscage_metric::NamedMetric;
use ndarray::Array2;

use crate::output::Given;
use crate::{Answers, Error, Examples, Model, Scores, Task};

/// [`Model::evaluate`] for a table that comes in batches. It keeps each row's answer and
/// prediction, and none of its features.
#[derive(Debug)]
pub struct Scorer<'m> {
    model: &'m Model,
    runner: &'m Runner,
    /// In the model's classes, followed by any that it never saw.
    answers: Answers,
    predictions: Vec<f64>,
    weights: Vec<f64>,
    unseen: Vec<Unseen>,
    n_rows: usize,
}

impl<'m> Scorer<'m> {
    /// A scorer that has seen no rows.
    pub fn new(model: &'m Model, runner: &'m Runner) -> Self {
        let given = match model.task() {
            Task::Classification => Given::Classes(Vec::new()),
            Task::Regression => Given::Values(Vec::new()),
        };
        Self {
            model,
            runner,
            answers: Answers { output: model.outputs()[0].clone(), given },
            predictions: Vec::new(),
            weights: Vec::new(),
            unseen: Vec::new(),
            n_rows: 0,
        }
    }

    /// Predicts the rows that have an answer.
    pub fn add(&mut self, examples: &Examples<'_>) -> Result<(), Error> {
        self.model.check_has_target("scoring")?;
        let (task, n_outputs) = (self.model.task(), self.model.outputs().len());
        let answers = examples.only_answers()?;
        if answers.task() != task || n_outputs > 1 {
            let problem = format!("does not suit a model for {task} of {n_outputs} output(s)");
            return Err(Error::target(&answers.output.name, problem));
        }
        self.n_rows += examples.n_rows();
        if examples.answered_rows().next().is_none() {
            return Ok(());
        }
        let examples = examples.answered()?;
        let predictions = self.model.predict_on(&examples.table, self.runner)?;
        self.predictions.extend(&predictions.values);
        self.weights.extend((0..examples.n_rows()).map(|row| examples.weight(row)));
        Unseen::merge(&mut self.unseen, predictions.unseen);
        let Answers { output, given } = examples.answers[0].in_classes_of(&self.answers.output);
        match (&mut self.answers.given, given) {
            (Given::Classes(all), Given::Classes(more)) => {
                all.extend(more);
                self.answers.output = output;
            }
            (Given::Values(all), Given::Values(more)) => all.extend(more),
            _ => unreachable!("the tasks are the same"),
        }
        Ok(())
    }

    /// The number of rows so far that had no answer.
    pub fn n_unanswered(&self) -> usize {
        self.n_rows - self.weights.len()
    }

    /// The scores by `metrics` or else by the defaults, and the levels that training never saw.
    pub fn finish(self, metrics: &[NamedMetric]) -> Result<(Scores, Vec<Unseen>), Error> {
        if self.n_rows == 0 {
            return Err(boscage_data::Error::NoRows.into());
        } else if self.weights.is_empty() {
            return Err(Error::target(&self.answers.output.name, "is missing in every row"));
        }
        let (prior, weights) = (&self.model.about.prior, Some(&self.weights[..]));
        let values = Array2::from_shape_vec((self.weights.len(), prior.len()), self.predictions)
            .expect("a prediction is as wide as the prior");
        let guess = ndarray::aview1(prior).insert_axis(ndarray::Axis(0));
        let scores = Scores::new(&self.answers, weights, &values, guess, metrics, self.runner)?;
        Ok((scores.ok_or(boscage_data::Error::ZeroWeights)?, self.unseen))
    }
}
