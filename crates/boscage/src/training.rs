//! Composing a [`Learner`]'s forest from the parts, and growing it.

use boscage_data::{Dataset, Notice, Schema, Topic};
use boscage_ensemble::{Ensemble, Forest};
use boscage_index::{Bitset, Roaring, SortedVec};
use boscage_split::{
    AbsoluteErrorSplitter, BinarySplitter, Monotone, MultiwaySplitter, Replay, Rule,
};
use boscage_tree::{ClassShares, KeepTargets, LeafModel, MeanValue, MedianValue, Pruning};
use ndarray::Array2;

use crate::evaluate::{Sketch, TrainingData};
use crate::model::About;
use crate::{Error, Examples, Learner, Method, Model, SetKind, Task, Trees, Unscored, with_forest};

/// A model, and what training found that the model does not keep.
#[derive(Debug)]
#[non_exhaustive]
pub struct Training {
    /// The model.
    pub model: Model,
    /// For each of the [`Examples::answered_rows`], the prediction of the trees that did not see it,
    /// or NaN if all did. `None` if it was not asked for, every tree has every row, or
    /// [earlier trees](Learner::train_more) had other rows.
    pub out_of_bag: Option<Array2<f64>>,
    /// Why the model has no out-of-bag scores, if that is not for want of asking or of bags.
    pub unscored: Option<Unscored>,
    /// Columns that a single tree or ID3 did not use, because most of their values occur once.
    pub left_out: Vec<String>,
    /// The weight that each of those rows was drawn with, class weights included; `None` if all are 1.
    pub weights: Option<Vec<f64>>,
    /// All that a user should be told of the table, the target and the scores.
    pub notices: Vec<Notice>,
    /// For [`rows`](Self::rows).
    pub(crate) coded: Option<TrainingData>,
}

impl Training {
    /// Adds a last row that no tree drew or predicted.
    fn add_absent_row(&mut self) {
        self.weights.get_or_insert_with(|| vec![1.0; self.model.n_rows()]).push(0.0);
        if let Some(predictions) = &mut self.out_of_bag {
            let none = vec![f64::NAN; predictions.ncols()];
            predictions.push_row(ndarray::aview1(&none)).expect("the widths are equal");
        }
    }
}

impl Learner {
    /// Fits a model. Rows without an answer are left out.
    pub fn fit(&self, examples: &Examples<'_>) -> Result<Model, Error> {
        Ok(self.train(examples)?.model)
    }

    /// As [`fit`](Self::fit), with the by-products of training.
    pub fn train(&self, examples: &Examples<'_>) -> Result<Training, Error> {
        self.check_for(examples)?;
        let (rows, totals) = examples.without_totals();
        let notices = totals.into_iter().chain(rows.check_target()?).collect::<Vec<_>>();
        let mut training = self.train_after(None, &rows)?;
        training.notices.splice(0..0, notices);
        if rows.answered_rows().count() < examples.answered_rows().count() {
            training.add_absent_row();
        }
        Ok(training)
    }

    /// Fits a model to a part of some examples that have been checked.
    pub(crate) fn fit_checked(&self, examples: &Examples<'_>) -> Result<Model, Error> {
        Ok(self.train_after(None, examples)?.model)
    }

    /// Trains, keeping the trees of any `earlier` model as the first.
    pub(crate) fn train_after(
        &self,
        earlier: Option<&Model>,
        examples: &Examples<'_>,
    ) -> Result<Training, Error> {
        if self.tune {
            return self.settled(earlier, examples)?.train_after(earlier, examples);
        }
        self.check_for(examples)?;
        let examples = &*examples.answered()?;
        let schema =
            earlier.map_or_else(|| Schema::of(&examples.table), |model| model.schema().clone());
        let data = self.code(examples, schema)?;
        let (trees, left_out) = match earlier {
            None => self.grow(&data, examples.task())?,
            Some(model) if model.n_trees() == self.forest.n_trees => {
                (model.trees().clone(), vec![])
            }
            Some(model) => {
                let (more, left_out) = self.after(model).grow(&data, examples.task())?;
                let mut trees = model.trees().clone();
                trees.merge(more)?;
                (trees, left_out)
            }
        };
        let bags_fingerprint = Some(self.bags_fingerprint(&data, &trees));
        let is_same = earlier.is_none_or(|model| model.about.bags_fingerprint == bags_fingerprint);
        let outputs = examples.answers.iter().map(|answers| answers.output.clone()).collect();
        let about = About {
            learner: self.clone(),
            outputs,
            n_rows: examples.n_rows(),
            with_missing: (0..data.n_features())
                .filter(|&at| data.columns()[at].has_missing())
                .collect(),
            bags_fingerprint: bags_fingerprint.filter(|_| is_same),
            prior: examples.prior(),
            out_of_bag: None,
        };
        let mut model = Model::new(trees, about);
        if let Some(earlier) = earlier {
            model.inherit(earlier);
        }
        if examples.positive.is_some() {
            model.positive = model.positive_for(examples)?;
        }
        if model.sketch.is_none() || !is_same {
            model.sketch = Some(with_forest!(model.trees(), forest => {
                let trees = forest.members().iter();
                let rules = trees.flat_map(|tree| (0..tree.n_splits()).map(|at| tree.rule(at)));
                Sketch::of(&data, rules.flat_map(Rule::features))
            }));
        }
        let columns = left_out.into_iter().filter(|&feature| feature < data.schema().n_columns());
        let left_out: Vec<String> =
            columns.map(|column| data.schema().name(column).into()).collect();
        let mut notices = earlier.map_or_else(
            || boscage_data::training_notices(&examples.table, data.schema()),
            |_| vec![],
        );
        notices.extend(left_out.iter().map(|name| {
            let message = format!("`{name}` is left out, because most of its values occur once");
            Topic::UnusedColumn.notice(message)
        }));
        let weights = data.weights().map(Vec::from);
        let coded = is_same.then(|| TrainingData::new(data, examples));
        let mut training =
            Training { model, out_of_bag: None, unscored: None, left_out, weights, notices, coded };
        self.score_out_of_bag(&mut training, examples)?;
        Ok(training)
    }

    /// As [`check`](Self::check), and finds what must be told by its row before any are left out.
    pub(crate) fn check_for(&self, examples: &Examples<'_>) -> Result<(), Error> {
        self.check_takes_answers()?;
        self.check()?;
        examples.positive_among(&examples.answers[0].output, &[])?;
        let needs_counts = self.criterion == Some(crate::CriterionKind::Poisson);
        let mut outputs = examples.answers.iter().filter(|_| needs_counts);
        let negative = outputs.find_map(|answers| answers.find(|value| value < 0.0));
        negative.map_or(Ok(()), |(row, value)| Err(Error::NegativeTarget { row, value }))
    }

    pub(crate) fn code(&self, examples: &Examples<'_>, schema: Schema) -> Result<Dataset, Error> {
        let mut data =
            Dataset::with_schema(schema, &examples.table, examples.target(), &self.runner)?;
        if let Some(weights) = self.class_weights.row_weights(examples)? {
            data = data.with_weights(weights)?;
        }
        if let Some(groups) = &examples.groups {
            data = data.with_groups(groups.clone())?;
        }
        Ok(data)
    }

    /// The trees, and the features that they were not allowed.
    pub(crate) fn grow(&self, data: &Dataset, task: Task) -> Result<(Trees, Vec<usize>), Error> {
        let options = self.split_options(task);
        let Some(criterion) = self.criterion_for(task).criterion() else {
            if self.method == Method::Id3 {
                return Err(boscage_split::Error::needs("ID3", "a criterion for classes").into());
            }
            let splitter = AbsoluteErrorSplitter::new(data, options)?;
            let forest = self.grow_forest(
                &splitter,
                &KeepTargets::new(MedianValue, data, &self.forest.limits),
            )?;
            return Ok((Trees::Means(forest), splitter.left_out().to_vec()));
        };
        macro_rules! binary {
            ($set:ty, $leaf_model:expr, $trees:path) => {{
                let splitter = BinarySplitter::<$set>::with_sets(data, criterion, options)?;
                ($trees(self.grow_forest(&splitter, &$leaf_model)?), splitter.left_out().to_vec())
            }};
        }
        Ok(match (task, self.sets) {
            _ if self.method == Method::Id3 => {
                let splitter = MultiwaySplitter::new(data, criterion, options.max_features)?;
                let forest = self.grow_forest(&splitter, &ClassShares)?;
                (Trees::Multiway(forest), splitter.left_out().to_vec())
            }
            (Task::Regression, _) => binary!(
                Bitset,
                KeepTargets::new(MeanValue, data, &self.forest.limits),
                Trees::Means
            ),
            (_, SetKind::Bitset) => binary!(Bitset, ClassShares, Trees::Shares),
            (_, SetKind::SortedVec) => binary!(SortedVec, ClassShares, Trees::Shares),
            (_, SetKind::Roaring) => binary!(Roaring, ClassShares, Trees::Shares),
        })
    }

    fn grow_forest<S: Replay<Rule: Clone>, M: LeafModel>(
        &self,
        splitter: &S,
        leaf_model: &M,
    ) -> Result<Forest<S::Rule, M::Leaves>, Error> {
        let sampler = self.sampler();
        let forest = self.forest.fit_together(&*sampler, splitter, leaf_model, &self.runner)?;
        if self.ccp_alpha == 0.0 {
            return Ok(forest);
        }
        let is_monotone = self.monotone.iter().any(|&way| way != Monotone::Free);
        let pruning = Pruning { alpha: self.ccp_alpha, is_monotone };
        Ok(forest.pruned(pruning, &*sampler, leaf_model, splitter.data(), &self.runner)?)
    }
}
