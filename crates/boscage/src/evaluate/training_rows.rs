//! A model's training rows, given again.

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

use boscage_cpu::Runner;
use boscage_data::{Dataset, Notice, Row, Rows, SettingError};
use boscage_ensemble::{Forest, LeafFold};
use boscage_sample::Sampler;
use boscage_split::Rule;
use boscage_tree::Leaves;
use ndarray::Array2;

use crate::error::Error;
use crate::examples::Examples;
use crate::model::{AnyForest, Model, TestRows};
use crate::scores::{Duplicates, Fingerprint, WithDuplicates};

/// The most rows times classes that are predicted out of bag or in cross-validation.
pub const MAX_SCORED_CELLS: usize = 500_000_000;

/// Why training rows have no out-of-bag scores. It prints with what to do about that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unscored {
    /// The model has earlier trees, and it is unknown which of these rows they saw.
    OtherRows,
    /// Rows with much of the weight are in nearly every bag. The scores of the rest would mislead.
    HeavyRows,
    /// Many rows have so many duplicates that nearly every bag has one.
    Duplicates,
    /// There are over [`MAX_SCORED_CELLS`] rows times classes.
    TooLarge,
}

impl fmt::Display for Unscored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OtherRows => "earlier trees were drawn from other rows or weights",
            Self::HeavyRows => {
                "weights put the heaviest rows in nearly every tree, and a score without them would \
                 mislead. Cross-validate, or in place of class weights balance each tree's rows \
                 (--balanced, or class_weight=\"balanced_subsample\")"
            }
            Self::Duplicates => {
                "many rows have so many duplicates that nearly every tree saw one. Drop the \
                 duplicates, or use folds that keep them together, as `boscage cv` does"
            }
            Self::TooLarge => {
                return write!(f, "the rows times the classes are over {MAX_SCORED_CELLS}");
            }
        })
    }
}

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

    /// The same rows and duplicates, with another target or more auxiliary columns.
    pub(crate) fn with_data(&self, data: Dataset) -> Self {
        Self { data, weights: self.weights.clone(), duplicates: self.duplicates().clone().into() }
    }

    pub(crate) fn duplicates(&self) -> &Duplicates {
        self.duplicates.get_or_init(|| Duplicates::find(&self.data))
    }

    /// What draws all the rows that a tree must not be scored on.
    pub(crate) fn seen_by(&self, sampler: Box<dyn Sampler>) -> WithDuplicates<'_> {
        WithDuplicates(sampler, self.duplicates())
    }

    /// Why rows with over a tenth of the weight are out of a bag with less than this `chance`, if
    /// they are. A bootstrap draws rows by their weight, and duplicates must all be left out.
    pub(crate) fn seldom_out_of_bag(&self, sampler: &dyn Sampler, chance: f64) -> Option<Unscored> {
        let (data, chances) = (&self.data, sampler.out_of_bag_chances(&self.data));
        let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row]);
        let total: f64 = data.rows_with_weight().map(weight).sum();
        let weight_if_seldom = |rows: &[usize]| {
            let is_seldom = rows.iter().map(|&row| chances[row]).product::<f64>() < chance;
            if is_seldom { rows.iter().copied().map(weight).sum() } else { 0.0 }
        };
        let heavy: f64 = data.rows_with_weight().map(|row| weight_if_seldom(&[row])).sum();
        if heavy > 0.1 * total {
            return Some(Unscored::HeavyRows);
        }
        let duplicated: f64 =
            self.duplicates().sets().iter().map(|set| weight_if_seldom(set)).sum();
        (duplicated > 0.1 * total).then_some(Unscored::Duplicates)
    }
}

/// That of some `rows` for a forest. Their targets, weights and groups are those of `data`.
pub(crate) fn fingerprint(
    seed: u64,
    forest: &dyn AnyForest,
    data: &Dataset,
    rows: &impl Rows,
) -> Fingerprint {
    Fingerprint::new(seed, data, |row| {
        let row = rows.row(row);
        forest.trees().next().map_or(0, |tree| tree.leaf(&|feature| row.value(feature)))
    })
}

impl Model {
    /// The examples as its training rows, or `None` if its fingerprint says that they are not.
    ///
    /// They must be in the same order, with the same targets, weights and groups.
    pub fn training_rows(
        &self,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<Option<TrainingRows<'_>>, Error> {
        self.scored_targets("scoring")?;
        let Some(known) = self.metadata.fingerprint else { return Ok(None) };
        if !(self.n_rows()..=self.n_rows() + 1).contains(&examples.labelled_rows().count()) {
            return Ok(None);
        }
        let (examples, _) = examples.without_totals();
        let examples = self.in_own_classes(&examples)?;
        let mut outputs = examples.targets.iter().zip(self.outputs());
        if examples.n_rows() != self.n_rows()
            || outputs.any(|(targets, known)| targets.output.classes.len() > known.classes.len())
        {
            return Ok(None);
        }
        let weights = self.options().class_weights.row_weights(&examples)?;
        let data = examples.code(self.schema().clone(), weights, runner)?;
        let is_same = fingerprint(known.seed, self.forest(), &data, &data) == known;
        let coded = Cow::Owned(TrainingData::new(data, &examples));
        Ok(is_same.then_some(TrainingRows { model: self, coded }))
    }

    /// As [`training_rows`](Self::training_rows), with an error if they are others.
    pub fn only_training_rows(
        &self,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<TrainingRows<'_>, Error> {
        let needs = "the training rows, in the same order and with the same weights and groups";
        let rows = self.training_rows(examples, runner)?;
        Ok(rows.ok_or_else(|| SettingError::needs("predicting out of bag", needs))?)
    }

    /// The labelled rows, coded by its schema, with their own weights.
    pub(crate) fn code_new_rows(
        &self,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<Dataset, Error> {
        let examples = self.in_own_classes(examples)?;
        examples.code(self.schema().clone(), examples.weights.clone(), runner)
    }

    /// The labelled rows, with its classes first, in its order and its spelling.
    pub fn in_own_classes<'e, 't>(
        &self,
        examples: &'e Examples<'t>,
    ) -> Result<Cow<'e, Examples<'t>>, Error> {
        examples.check_form(self.scored_targets("scoring")?)?;
        let mut examples = examples.labelled()?;
        for (at, known) in self.outputs().iter().enumerate() {
            if examples.targets[at].output.classes != known.classes {
                examples.to_mut().targets[at] = examples.targets[at].in_classes_of(known);
            }
        }
        Ok(examples)
    }
}

impl<'a> TrainingRows<'a> {
    pub(crate) fn new(model: &'a Model, coded: Cow<'a, TrainingData>) -> Self {
        Self { model, coded }
    }

    /// Whether each tree drew only some of the rows. If not, nothing is out of bag.
    pub fn has_bags(&self) -> bool {
        self.model.forest.is_bagged() && self.model.options().sampler.is_some()
    }

    /// Why their out-of-bag scores would mislead or not fit in memory, if they would.
    pub fn unscored(&self) -> Option<Unscored> {
        const ENOUGH_TREES: f64 = 10.0;
        let Self { model, coded } = self;
        if coded.data.n_rows() * model.metadata.prior.len() > MAX_SCORED_CELLS {
            return Some(Unscored::TooLarge);
        }
        let chance = (ENOUGH_TREES / model.n_trees() as f64).min(0.03);
        coded.seldom_out_of_bag(&*model.options().sampler?, chance)
    }

    /// Whether they can be scored out of bag. That would flatter a model that is to look forward in time.
    pub fn can_be_scored(&self) -> bool {
        self.has_bags() && self.unscored().is_none() && self.model.time().is_none()
    }

    /// Counts any duplicates among them.
    pub fn notice(&self) -> Option<Notice> {
        self.coded
            .duplicates()
            .notice("out of bag, each is predicted by trees that saw none of them")
    }

    /// For each of the [`Examples::labelled_rows`], the prediction of the trees that saw neither
    /// it nor a duplicate of it, or NaN if there are none.
    pub fn out_of_bag(&self, runner: &Runner) -> Result<Array2<f64>, Error> {
        let (sampler, n_cells) =
            (self.sampler()?, self.coded.data.n_rows() * self.model.metadata.prior.len());
        boscage_data::Error::check_limit("rows times classes to score", n_cells, MAX_SCORED_CELLS)?;
        Ok(self.model.predictions_of(self.model.forest.out_of_bag(
            &sampler,
            &self.coded.data,
            runner,
        )?))
    }

    /// The out-of-bag error rate, or root mean squared error, of the first tree, the first two, and so
    /// on. Each is over the rows that one of those trees did not see.
    pub fn error_by_trees(&self, runner: &Runner) -> Result<Vec<f64>, Error> {
        Ok(self.model.forest.error_by_trees(self.test_rows(&self.sampler()?, runner))?)
    }

    /// The numbers that `fold` makes for each row, from the trees of the model's `forest` that did not see it.
    pub fn fold<R: Rule, L: Leaves>(
        &self,
        forest: &Forest<R, L>,
        fold: &impl LeafFold,
        runner: &Runner,
    ) -> Result<Array2<f64>, Error> {
        Ok(self.test_rows(&self.sampler()?, runner).fold(forest, fold)?)
    }

    /// The rows, each for the trees whose bags, as `seen` draws them, lack it.
    pub(crate) fn test_rows<'r>(
        &'r self,
        seen: &'r dyn Sampler,
        runner: &'r Runner,
    ) -> TestRows<'r> {
        let all = TestRows::new(&self.coded.data, self.model.link(), runner);
        TestRows { weights: self.coded.weights.as_deref(), seen: Some(seen), ..all }
    }

    pub(crate) fn sampler(&self) -> Result<WithDuplicates<'_>, SettingError> {
        let needs = "trees that leave rows out, but each of these saw every row";
        let sampler = self
            .model
            .options()
            .sampler
            .ok_or_else(|| SettingError::needs("scoring out of bag", needs));
        Ok(self.coded.seen_by(sampler?))
    }
}
