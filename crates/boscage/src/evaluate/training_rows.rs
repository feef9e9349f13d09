//! A model's training rows, given again.

use std::borrow::Cow;
use std::sync::OnceLock;

use boscage_cpu::Runner;
use boscage_data::{Dataset, Notice};
use boscage_explain::HeldOut;
use boscage_split::{Error as Setting, Rule};
use boscage_tree::Leaves;
use ndarray::Array2;

use super::duplicates::{Duplicates, WithDuplicates};
use crate::ensemble::Forest;
use crate::{
    Error, Examples, Learner, MAX_SCORED_CELLS, Model, Sampling, Size, Training, Unscored,
    with_forest,
};

/// Rows that are known to be those that a model was fitted on, so its bags can be drawn again.
#[derive(Debug)]
pub struct TrainingRows<'a> {
    pub(crate) model: &'a Model,
    pub(crate) coded: Cow<'a, TrainingData>,
}

/// Coded training rows, with what scoring them needs.
#[derive(Clone, Debug)]
pub(crate) struct TrainingData {
    pub(crate) data: Dataset,
    /// The examples' own, without the class weights that the data has.
    weights: Option<Vec<f64>>,
    duplicates: OnceLock<Duplicates>,
}

impl TrainingData {
    pub(crate) fn new(data: Dataset, examples: &Examples<'_>) -> Self {
        Self { data, weights: examples.weights.clone(), duplicates: OnceLock::new() }
    }

    pub(crate) fn duplicates(&self) -> &Duplicates {
        self.duplicates.get_or_init(|| Duplicates::find(&self.data))
    }

    /// What draws all the rows that a tree must not be scored on.
    pub(crate) fn seen_by(&self, sampling: Sampling) -> WithDuplicates<'_> {
        WithDuplicates(sampling.sampler(), self.duplicates())
    }

    /// Why rows with over a tenth of the weight are out of a bag with less than this `chance`, if
    /// they are. A bootstrap draws rows by their weight, and duplicates must all be left out.
    pub(crate) fn seldom_out_of_bag(&self, sampling: Sampling, chance: f64) -> Option<Unscored> {
        let data = &self.data;
        let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row]);
        let n_rows = data.weighty_rows().count() as f64;
        let total: f64 = data.weighty_rows().map(weight).sum();
        let share = |size| match size {
            Size::Fraction(share) => share.min(1.0),
            Size::Count(count) => (count as f64 / n_rows).min(1.0),
        };
        // The logarithm of a row's chance, which adds up over its duplicates.
        let log_chance = |row: usize| match sampling {
            Sampling::Bootstrap(size) => -share(size) * n_rows * weight(row) / total,
            Sampling::Subsample(size) => libm::log(1.0 - share(size).min(0.9)),
            Sampling::Balanced(size) => -share(size),
            Sampling::AllRows | Sampling::ByGroup(_) => 0.0,
        };
        let weight_if_seldom = |rows: &[usize]| {
            let is_seldom = rows.iter().copied().map(log_chance).sum::<f64>() < libm::log(chance);
            if is_seldom { rows.iter().copied().map(weight).sum() } else { 0.0 }
        };
        let heavy: f64 = data.weighty_rows().map(|row| weight_if_seldom(&[row])).sum();
        if heavy > 0.1 * total {
            return Some(Unscored::HeavyRows);
        }
        let duplicated: f64 =
            self.duplicates().sets().iter().map(|set| weight_if_seldom(set)).sum();
        (duplicated > 0.1 * total).then_some(Unscored::Duplicates)
    }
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
        if !(self.n_rows()..=self.n_rows() + 1).contains(&examples.answered_rows().count()) {
            return Ok(None);
        }
        let (examples, _) = examples.without_totals();
        let examples = self.in_own_classes(&examples)?;
        let mut outputs = examples.answers.iter().zip(self.outputs());
        if examples.n_rows() != self.n_rows()
            || outputs.any(|(answers, known)| answers.output.classes.len() > known.classes.len())
        {
            return Ok(None);
        }
        let learner = self.learner().clone().runner(runner.clone());
        let data = learner.code(&examples, self.schema().clone())?;
        let is_same =
            self.about.bags_fingerprint == Some(learner.bags_fingerprint(&data, self.trees()));
        let coded = Cow::Owned(TrainingData::new(data, &examples));
        Ok(is_same.then_some(TrainingRows { model: self, coded }))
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
    pub(super) fn in_own_classes<'e, 't>(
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
        Some(TrainingRows { model: &self.model, coded: Cow::Borrowed(self.coded.as_ref()?) })
    }
}

impl TrainingRows<'_> {
    /// Whether each tree drew only some of the rows. If not, nothing is out of bag.
    pub fn has_bags(&self) -> bool {
        self.model.learner().sampling != Sampling::AllRows
    }

    /// Why their out-of-bag scores would mislead or not fit in memory, if they would.
    pub fn unscored(&self) -> Option<Unscored> {
        const ENOUGH_TREES: f64 = 10.0;
        let Self { model, coded } = self;
        if coded.data.n_rows() * model.about.prior.len() > MAX_SCORED_CELLS {
            return Some(Unscored::TooLarge);
        }
        let chance = (ENOUGH_TREES / model.n_trees() as f64).min(0.03);
        coded.seldom_out_of_bag(model.learner().sampling, chance)
    }

    /// Whether they can be scored out of bag.
    pub fn can_be_scored(&self) -> bool {
        self.has_bags() && self.unscored().is_none()
    }

    /// Counts any duplicates among them.
    pub fn notice(&self) -> Option<Notice> {
        self.coded
            .duplicates()
            .notice("out of bag, each is predicted by trees that saw none of them")
    }

    /// For each of the [`Examples::answered_rows`], the prediction of the trees that saw neither
    /// it nor a duplicate of it, or NaN if there are none.
    pub fn out_of_bag(&self, runner: &Runner) -> Result<Array2<f64>, Error> {
        let (sampler, n_cells) =
            (self.sampler()?, self.coded.data.n_rows() * self.model.about.prior.len());
        boscage_data::Error::check_limit("rows times classes to score", n_cells, MAX_SCORED_CELLS)?;
        Ok(
            with_forest!(self.model.trees(), forest => forest.out_of_bag(&sampler, &self.coded.data, runner))?,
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
        let all = HeldOut::new(forest, &self.coded.data)?.weights(self.coded.weights.as_deref())?;
        Ok(all.first_trees(n_trees).out_of_bag(&self.sampler()?, runner)?)
    }

    pub(super) fn sampler(&self) -> Result<WithDuplicates<'_>, Setting> {
        let sampler = self.has_bags().then(|| self.coded.seen_by(self.model.learner().sampling));
        let needs = "trees that leave rows out, but each of these saw every row";
        sampler.ok_or_else(|| Setting::needs("scoring out of bag", needs))
    }
}
