//! Composing a [`Learner`]'s forest from the parts, and growing it.

use boscage_data::words::counted;
use boscage_data::{Dataset, Schema, SettingError};
use boscage_index::{Bitset, Roaring, SortedVec};
use boscage_metric::NamedMetric;
use boscage_split::{AbsoluteErrorSplitter, BinarySplitter, Monotone, MultiwaySplitter, Replay};
use boscage_tree::{ClassShares, KeepTargets, LeafModel, MeanValue, MedianValue, Pruning};

use crate::error::Error;
use crate::examples::{Examples, Output, Task};
use crate::file::Kind;
use crate::learner::params::{params_of, rest_after};
use crate::learner::{Learner, Method};
use crate::model::{AnyForest, Model, TrainingOptions};
use crate::scores::Scores;
use crate::settings::{CriterionKind, Sampling, SetKind};
use crate::training::{Fitted, Folds, Trainer, Training, TrainingJob, fit_unscored};

impl Kind for Learner {
    const KIND: &str = "forest";
}

impl Trainer for Learner {
    fn grow(&self, job: &TrainingJob<'_>) -> Result<Fitted, Error> {
        let learner = self.clone().runner(job.runner.clone());
        let learner = if self.tune { learner.settled(job)? } else { learner };
        let (data, task) = (job.data()?, job.examples.task());
        let Some(earlier) = job.earlier else {
            let (forest, left_out) = learner.grow_on(data, task)?;
            let fitted = Fitted::boxed(forest).left_out(left_out).settings(&learner);
            let is_scored = self.out_of_bag && self.sampling != Sampling::AllRows;
            let notice = if is_scored { super::forecast_notice(job)? } else { None };
            return Ok(notice.into_iter().fold(fitted, Fitted::notice));
        };
        let mut forest = earlier.forest.clone();
        let learner = learner.voting(forest.voting());
        if let Some(rest) = rest_after(&learner.forest, earlier)? {
            forest.merge(Self { forest: rest, ..learner.clone() }.grow_on(data, task)?.0)?;
        }
        Ok(Fitted::boxed(forest).settings(&learner))
    }

    fn options(&self) -> TrainingOptions {
        TrainingOptions {
            sampler: (self.sampling != Sampling::AllRows).then(|| self.sampling.sampler()),
            skip_out_of_bag: !self.out_of_bag,
            calibrate: self.calibrate,
            class_weights: self.class_weights.clone(),
            criterion: self.criterion,
            seed: self.forest.seed,
            runner: self.runner.clone(),
        }
    }

    fn check_examples(&self, examples: &Examples<'_>) -> Result<(), Error> {
        self.check()?;
        let needs_counts = self.criterion == Some(CriterionKind::Poisson);
        let mut outputs = examples.targets.iter().filter(|_| needs_counts);
        let negative = outputs.find_map(|targets| targets.find(|value| value < 0.0));
        negative.map_or(Ok(()), |(row, value)| Err(Error::NegativeTarget { row, value }))
    }

    fn describe(&self, n_trees: usize) -> String {
        let trees = counted(n_trees, "tree");
        match (self.method, n_trees) {
            (Method::Forest, _) => format!("Random forest of {trees}"),
            (Method::ExtraTrees, _) => format!("Extra-trees forest of {trees}"),
            (Method::Id3, 1) => "ID3 tree".into(),
            (Method::Id3, _) => format!("ID3 forest of {trees}"),
            (Method::Tree, 1) => "Decision tree".into(),
            (Method::Tree, _) => format!("Forest of {trees}"),
        }
    }

    fn for_forest(&self, forest: &dyn AnyForest) -> Result<Self, Error> {
        Ok(Self { forest: params_of(&self.forest, forest)?, ..self.clone() })
    }
}

/// [`Trainer`]'s methods, which then need no import.
impl Learner {
    /// Fits a model. Rows without a target are left out.
    pub fn fit(&self, examples: &Examples<'_>) -> Result<Model, Error> {
        Trainer::fit(self, examples)
    }

    /// As [`fit`](Self::fit), with the by-products of training.
    pub fn train(&self, examples: &Examples<'_>) -> Result<Training, Error> {
        Trainer::train(self, examples)
    }

    /// Grows as many trees as `model` lacks of this learner's number, and returns it with them. With
    /// the same examples and settings, that is the model that [`train`](Self::train) grows at once.
    pub fn train_more(&self, model: &Model, examples: &Examples<'_>) -> Result<Training, Error> {
        Trainer::train_more(self, model, examples)
    }

    /// See [`Trainer::cross_validate`].
    pub fn cross_validate(
        &self,
        examples: &Examples<'_>,
        folds: &Folds<'_>,
        metrics: &[NamedMetric],
    ) -> Result<Scores, Error> {
        Trainer::cross_validate(self, examples, folds, metrics)
    }

    /// Fits a model that has these columns, levels and classes, whichever of them the examples
    /// have, so that it [merges](Model::merge) with others that were given the same.
    ///
    /// A level that the schema lacks is missing, and a class that the outputs lack is an error.
    /// There are no out-of-bag results.
    pub fn fit_with(
        &self,
        schema: &Schema,
        outputs: &[Output],
        examples: &Examples<'_>,
    ) -> Result<Model, Error> {
        fit_unscored(self, self.options(), &examples.in_classes_of(outputs)?, Some(schema))
    }

    /// The trees, and the features that they were not allowed.
    pub(super) fn grow_on(
        &self,
        data: &Dataset,
        task: Task,
    ) -> Result<(Box<dyn AnyForest>, Vec<usize>), Error> {
        let (options, limits) = (self.split_options(task), &self.forest.limits);
        macro_rules! grown {
            ($splitter:expr, $leaf_model:expr) => {{
                let splitter = $splitter?;
                (Box::new(self.grow_forest(&splitter, &$leaf_model)?), splitter.left_out().to_vec())
            }};
        }
        Ok(match (self.criterion_for(task).criterion(), self.method, task, self.sets) {
            (None, Method::Id3, ..) => {
                return Err(SettingError::needs("ID3", "a criterion for classes").into());
            }
            (None, ..) => grown!(
                AbsoluteErrorSplitter::new(data, options),
                KeepTargets::new(MedianValue, data, limits)
            ),
            (Some(criterion), Method::Id3, ..) => {
                grown!(MultiwaySplitter::new(data, criterion, options.max_features), ClassShares)
            }
            (Some(criterion), _, Task::Regression, _) => {
                grown!(
                    BinarySplitter::<Bitset>::with_sets(data, criterion, options),
                    KeepTargets::new(MeanValue, data, limits)
                )
            }
            (Some(criterion), .., SetKind::Bitset) => {
                grown!(BinarySplitter::<Bitset>::with_sets(data, criterion, options), ClassShares)
            }
            (Some(criterion), .., SetKind::SortedVec) => grown!(
                BinarySplitter::<SortedVec>::with_sets(data, criterion, options),
                ClassShares
            ),
            (Some(criterion), .., SetKind::Roaring) => {
                grown!(BinarySplitter::<Roaring>::with_sets(data, criterion, options), ClassShares)
            }
        })
    }

    fn grow_forest<S: Replay<Rule: Clone>, M: LeafModel>(
        &self,
        splitter: &S,
        leaf_model: &M,
    ) -> Result<boscage_ensemble::Forest<S::Rule, M::Leaves>, Error> {
        let sampler = self.sampler();
        let forest = self.forest.fit_parallel(&*sampler, splitter, leaf_model, &self.runner)?;
        if self.ccp_alpha == 0.0 {
            return Ok(forest);
        }
        let is_monotone = self.monotone.iter().any(|&way| way != Monotone::Free);
        let pruning = Pruning { alpha: self.ccp_alpha, is_monotone };
        Ok(forest.pruned(pruning, &*sampler, leaf_model, splitter.data(), &self.runner)?)
    }
}

impl Model {
    /// The settings of a model that a [`Learner`] fitted.
    ///
    /// # Panics
    /// If another trainer fitted it. [`trainer`](Self::trainer) serves any model.
    pub fn learner(&self) -> &Learner {
        self.trainer().expect("the model was fitted by a `Learner`")
    }
}
