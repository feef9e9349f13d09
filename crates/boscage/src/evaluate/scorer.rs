//! Scoring a model on rows that arrive in batches.

use boscage_cpu::Runner;
use boscage_data::words::{counted, quoted};
use boscage_data::{Notice, Topic, Totals, Unseen};
use boscage_metric::NamedMetric;

use crate::error::Error;
use crate::evaluate::{Overlap, refuse_metrics};
use crate::examples::{Examples, Targets};
use crate::model::Model;
use crate::scores::{Basis, Matches, Scores, Scoring};

impl Model {
    /// Scores its predictions for the rows that have a target, by `metrics` or else by the defaults.
    /// Also returns the levels that training never saw.
    ///
    /// Its own training rows get their out-of-bag scores. [`Scores::basis`] and the notices say so,
    /// or that the scores are of rows that the trees saw.
    pub fn evaluate(
        &self,
        examples: &Examples<'_>,
        metrics: &[NamedMetric],
        runner: &Runner,
    ) -> Result<(Scores, Vec<Unseen>), Error> {
        if self.head().diagnoser().is_some() {
            refuse_metrics(metrics)?;
            return Ok((self.diagnose(examples, runner)?.scores, Vec::new()));
        }
        let mut scorer = Scorer::new(self, runner);
        scorer.add(examples)?;
        scorer.finish(metrics)
    }
}

/// [`Model::evaluate`] for a table that comes in batches. It keeps each row's target and
/// prediction. It keeps the features only while the table may turn out to be the training table.
#[derive(Debug)]
pub struct Scorer<'m> {
    model: &'m Model,
    runner: &'m Runner,
    /// In the model's classes, followed by any that it never saw.
    targets: Targets,
    positive: Option<usize>,
    predictions: Vec<f64>,
    weights: Vec<f64>,
    unseen: Vec<Unseen>,
    n_rows: usize,
    sums: Totals,
    totals: Option<Notice>,
    matches: Option<Matches<'m>>,
    batches: Option<Vec<Examples<'static>>>,
}

impl<'m> Scorer<'m> {
    /// A scorer that has seen no rows.
    pub fn new(model: &'m Model, runner: &'m Runner) -> Self {
        let matches = model.metadata.sketch.as_ref().map(Matches::new);
        Self { matches, batches: Some(Vec::new()), ..Self::of_new_rows(model, runner) }
    }

    pub(super) fn of_new_rows(model: &'m Model, runner: &'m Runner) -> Self {
        Self {
            model,
            runner,
            targets: Targets::none(model.outputs()[0].clone(), model.task()),
            positive: model.positive(),
            predictions: Vec::new(),
            weights: Vec::new(),
            unseen: Vec::new(),
            n_rows: 0,
            sums: Totals::default(),
            totals: None,
            matches: None,
            batches: None,
        }
    }

    /// Predicts the rows that have a target, but for a last one that is the sum of all before it.
    pub fn add(&mut self, examples: &Examples<'_>) -> Result<(), Error> {
        let model = self.model;
        model.check_one_output(examples)?;
        self.positive = model.positive_for(examples)?;
        let (examples, totals) = examples.without_totals_of(&self.sums);
        examples.add_to(&mut self.sums);
        self.totals = totals.or(self.totals.take());
        self.n_rows += examples.n_rows();
        if examples.labelled_rows().next().is_none() {
            return Ok(());
        }
        let examples = model.in_own_classes(&examples)?;
        let predictions = model.predict_on(&examples.table, self.runner)?;
        self.predictions.extend(&predictions.values);
        self.weights.extend((0..examples.n_rows()).map(|row| examples.weight(row)));
        Unseen::merge(&mut self.unseen, predictions.unseen);
        self.targets.append(&examples.targets[0]);

        model.add_matches(&mut self.matches, &examples)?;
        let may_be_training = self.weights.len() <= model.n_rows()
            && self.matches.as_ref().is_none_or(Matches::begins_alike);
        self.batches.take_if(|_| !may_be_training);
        if let Some(batches) = &mut self.batches {
            batches.push(examples.select(&Vec::from_iter(0..examples.n_rows())));
        }
        Ok(())
    }

    /// The number of rows so far that were predicted.
    pub fn n_labelled(&self) -> usize {
        self.weights.len()
    }

    /// The number of rows so far that had no target.
    pub fn n_unlabelled(&self) -> usize {
        self.n_rows - self.n_labelled()
    }

    /// The scores by `metrics` or else by the defaults, and the levels that training never saw.
    pub fn finish(mut self, metrics: &[NamedMetric]) -> Result<(Scores, Vec<Unseen>), Error> {
        let (model, mut scores) = (self.model, self.on_all_trees(metrics)?);
        let whole = self.batches.take().map(|batches| Examples::stack(&batches)).transpose()?;
        let same = whole.map(|whole| model.training_rows(&whole, self.runner)).transpose()?;
        let overlap = match same.flatten() {
            Some(rows) => Overlap::Same(rows),
            None => model.judge_overlap(self.matches.take(), || self.on_all_trees(&[]))?,
        };
        let mut notices = Vec::from_iter(self.targets.missing_notice(self.n_unlabelled()));
        notices.extend(self.totals.take());
        notices.extend(Unseen::notices(&self.unseen, model.schema()));
        let output = &model.outputs()[0];
        if let new @ [first, ..] = &scores.classes[output.classes.len()..] {
            notices.push(Topic::Target.notice(format!(
                "`{}` has {} that training never saw, such as {}",
                output.name,
                counted(new.len(), "label"),
                quoted(first)
            )));
        }
        if let Some(fair) = self.out_of_bag(&overlap, metrics)? {
            let rows = if fair.basis == Basis::OutOfBag {
                "out of bag"
            } else {
                "that training found on its later rows"
            };
            notices.extend(overlap.notice(&format!("the scores are those {rows}")));
            scores = fair;
        } else {
            let kept = model.scores().and_then(|kept| kept.metrics.first());
            let kept = kept.map_or(String::new(), |kept| {
                format!("; on rows that it had not seen, its {} is {:.4}", kept.name, kept.value)
            });
            notices.extend(
                overlap
                    .notice(&format!("this is a training score, which flatters the model{kept}")),
            );
            scores.basis = overlap.basis();
        }
        notices.append(&mut scores.notices);
        Ok((Scores { notices, overlap: overlap.share(), ..scores }, self.unseen))
    }

    /// The scores of what the whole model predicts.
    pub(super) fn on_all_trees(&self, metrics: &[NamedMetric]) -> Result<Scores, Error> {
        if self.n_rows == 0 {
            return Err(boscage_data::Error::NoRows.into());
        } else if self.weights.is_empty() {
            return Err(Error::target(&self.targets.output.name, "is missing in every row"));
        }
        let shape = (self.weights.len(), self.model.metadata.prior.len());
        let predictions = ndarray::ArrayView2::from_shape(shape, &self.predictions)
            .expect("a prediction is as wide as the prior");
        let scores = self.score(predictions, Basis::NewRows, metrics)?;
        Ok(scores.ok_or(boscage_data::Error::ZeroWeights)?)
    }

    /// The scores out of bag or on later rows, if these are the training rows and there can be any.
    fn out_of_bag(
        &self,
        overlap: &Overlap<'_>,
        metrics: &[NamedMetric],
    ) -> Result<Option<Scores>, Error> {
        Ok(match overlap {
            Overlap::Same(rows) if rows.can_be_scored() => {
                let predictions = rows.out_of_bag(self.runner)?;
                let scores = self.score(predictions.view(), Basis::OutOfBag, metrics)?;
                scores.map(|scores| Scores { notices: Vec::from_iter(rows.notice()), ..scores })
            }
            Overlap::Same(_) | Overlap::Reordered => {
                let kept = self.model.scores().filter(|kept| kept.basis != Basis::HeldOut);
                kept.and_then(|kept| Some(kept.only(metrics)?.about(self.positive)))
            }
            _ => None,
        })
    }

    fn score(
        &self,
        predictions: ndarray::ArrayView2<'_, f64>,
        basis: Basis,
        metrics: &[NamedMetric],
    ) -> Result<Option<Scores>, Error> {
        let scoring = self.model.scoring(&self.targets, Some(&self.weights), basis);
        Scoring { positive: self.positive, metrics, ..scoring }.of(predictions, self.runner)
    }
}
