//! A model's training rows, given again.

use std::borrow::Cow;

use boscage_cpu::Runner;
use boscage_data::Dataset;
use boscage_explain::HeldOut;
use boscage_split::{Error as Setting, Rule};
use boscage_tree::Leaves;
use ndarray::Array2;

use crate::ensemble::Forest;
use crate::{Error, Examples, Learner, MAX_SCORED_CELLS, Model, Sampling, Training, with_forest};

/// Rows that are known to be those that a model was fitted on, so its bags can be drawn again.
#[derive(Debug)]
pub struct TrainingRows<'a> {
    pub(crate) model: &'a Model,
    pub(crate) data: Cow<'a, Dataset>,
    /// The examples' own, without the class weights that the data has.
    pub(crate) weights: Option<Vec<f64>>,
}

impl Model {
    /// The examples as its training rows, or `None` if its fingerprint says that they are not.
    ///
    /// They must be in the same order, with the same answers, weights and groups.
    pub fn training_rows(
        &self,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<Option<TrainingRows<'_>>, Error> {
        self.check_has_target("scoring the training rows")?;
        if examples.answered_rows().count() != self.n_rows() {
            return Ok(None);
        }
        let examples = self.in_own_classes(examples)?;
        let mut outputs = examples.answers.iter().zip(self.outputs());
        if outputs.any(|(answers, known)| answers.output.classes.len() > known.classes.len()) {
            return Ok(None);
        }
        let learner = self.learner().clone().runner(runner.clone());
        let data = learner.code(&examples, self.schema().clone())?;
        let is_same =
            self.about.bags_fingerprint == Some(learner.bags_fingerprint(&data, self.trees()));
        let weights = examples.weights.clone();
        Ok(is_same.then_some(TrainingRows { model: self, data: Cow::Owned(data), weights }))
    }

    /// The answered rows, coded by its schema, with their own weights.
    pub(crate) fn code_new_rows(
        &self,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<Dataset, Error> {
        let plain = Learner::forest().runner(runner.clone());
        plain.code(&*self.in_own_classes(examples)?, self.schema().clone())
    }

    /// The answered rows, with its classes first and in its order.
    fn in_own_classes<'e, 't>(
        &self,
        examples: &'e Examples<'t>,
    ) -> Result<Cow<'e, Examples<'t>>, Error> {
        let (task, n_outputs) = (self.task(), self.outputs().len());
        if examples.task() != task || examples.answers.len() != n_outputs {
            let problem = format!("does not suit a model for {task} of {n_outputs} output(s)");
            return Err(Error::target(&examples.answers[0].output.name, problem));
        }
        let mut examples = examples.answered()?;
        for (at, known) in self.outputs().iter().enumerate() {
            if examples.answers[at].output.classes != known.classes {
                examples.to_mut().answers[at] = examples.answers[at].in_classes_of(known);
            }
        }
        Ok(examples)
    }
}

impl Training {
    /// Its rows, without coding them again; `None` if earlier trees had others.
    pub fn rows(&self) -> Option<TrainingRows<'_>> {
        let (data, weights) = self.coded.as_ref()?;
        Some(TrainingRows {
            model: &self.model,
            data: Cow::Borrowed(data),
            weights: weights.clone(),
        })
    }
}

impl TrainingRows<'_> {
    /// Whether each tree drew only some of the rows. If not, nothing is out of bag.
    pub fn has_bags(&self) -> bool {
        self.model.learner().sampling != Sampling::AllRows
    }

    /// Whether weights put rows that matter in nearly every bag. Too few trees are then left to judge
    /// them, and what is measured out of bag is mostly about the light rows.
    pub fn has_heavy_rows(&self) -> bool {
        const ENOUGH_TREES: f64 = 10.0;
        let chance = (ENOUGH_TREES / self.model.n_trees() as f64).min(0.05);
        self.model.learner().seldom_leaves_out(&self.data, chance)
    }

    /// For each of the [`Examples::answered_rows`], the prediction of the trees that did not see it,
    /// or NaN if all did.
    pub fn out_of_bag(&self, runner: &Runner) -> Result<Array2<f64>, Error> {
        let (sampler, n_cells) =
            (self.sampler()?, self.data.n_rows() * self.model.about.prior.len());
        boscage_data::Error::check_limit("rows times classes to score", n_cells, MAX_SCORED_CELLS)?;
        Ok(
            with_forest!(self.model.trees(), forest => forest.out_of_bag(&*sampler, &self.data, runner))?,
        )
    }

    /// The out-of-bag error rate, or root mean squared error, of the first tree, the first two, and so
    /// on. Each is over the rows that one of those trees did not see.
    pub fn error_by_trees(&self, runner: &Runner) -> Result<Vec<f64>, Error> {
        Ok(with_forest!(self.model.trees(), forest => {
            self.held_out(forest, usize::MAX, runner)?.error_by_trees(runner)?
        }))
    }

    /// The out-of-bag rows of the model's first `n_trees`.
    pub(crate) fn held_out<'f, R: Rule, L: Leaves>(
        &'f self,
        forest: &'f Forest<R, L>,
        n_trees: usize,
        runner: &Runner,
    ) -> Result<HeldOut<'f, R, L>, Error> {
        let all = HeldOut::new(forest, &self.data)?.weights(self.weights.as_deref())?;
        Ok(all.first_trees(n_trees).out_of_bag(&*self.sampler()?, runner)?)
    }

    fn sampler(&self) -> Result<Box<dyn crate::Sampler>, Setting> {
        let sampler = self.has_bags().then(|| self.model.learner().sampling.sampler());
        let needs = "trees that leave rows out, but each of these saw every row";
        sampler.ok_or_else(|| Setting::needs("scoring out of bag", needs))
    }
}
