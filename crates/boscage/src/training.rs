//! Composing a [`Learner`]'s forest from the parts, and growing it.

use boscage_data::{Dataset, Schema};
use boscage_ensemble::Forest;
use boscage_index::{Bitset, IndexSet, Roaring, SortedVec};
use boscage_split::{BinaryRule, BinarySplitter, MultiwaySplitter};
use boscage_tree::{ClassShares, LeafModel, MeanValue};
use ndarray::Array2;

use crate::model::About;
use crate::{
    Error, Examples, Learner, Method, Model, Sampling, Scores, SetKind, Task, Trees, with_forest,
};

/// A model, and what training found that the model does not keep.
#[derive(Debug)]
#[non_exhaustive]
pub struct Training {
    /// The model.
    pub model: Model,
    /// For each of the [`Examples::answered_rows`], the prediction of the trees that did not see it,
    /// or NaN if all did. `None` if it was not asked for, or every tree has every row.
    pub out_of_bag: Option<Array2<f64>>,
    /// Columns that a single tree or ID3 did not use, because most of their values occur once.
    pub left_out: Vec<String>,
}

impl Learner {
    /// Fits a model. Rows without an answer are left out.
    pub fn fit(&self, examples: &Examples<'_>) -> Result<Model, Error> {
        Ok(self.train(examples)?.model)
    }

    /// As [`fit`](Self::fit), with the by-products of training.
    pub fn train(&self, examples: &Examples<'_>) -> Result<Training, Error> {
        self.check_for(examples)?;
        let examples = &*examples.answered()?;
        let data = self.code(examples, Schema::of(&examples.table))?;
        let (trees, left_out) = self.grow(&data, examples.task())?;
        let outputs = examples.answers.iter().map(|answers| answers.output.clone()).collect();
        let about = About {
            learner: self.clone(),
            outputs,
            n_rows: examples.n_rows(),
            with_missing: (0..data.n_features())
                .filter(|&at| data.columns()[at].has_missing())
                .collect(),
            prior: examples.prior(),
            out_of_bag: None,
        };
        let mut model = Model::new(trees, about);
        let out_of_bag = self.score_out_of_bag(&mut model, examples, &data)?;
        let left_out =
            left_out.into_iter().map(|feature| data.schema().name(feature).into()).collect();
        Ok(Training { model, out_of_bag, left_out })
    }

    /// As [`check`](Self::check), and finds what must be told by its row before any are left out.
    pub(crate) fn check_for(&self, examples: &Examples<'_>) -> Result<(), Error> {
        self.check()?;
        let needs_counts = self.criterion == Some(crate::CriterionKind::Poisson);
        let mut outputs = examples.answers.iter().filter(|_| needs_counts);
        let negative = outputs.find_map(|answers| answers.find(|value| value < 0.0));
        negative.map_or(Ok(()), |(row, value)| Err(Error::NegativeTarget { row, value }))
    }

    fn code(&self, examples: &Examples<'_>, schema: Schema) -> Result<Dataset, Error> {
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
    fn grow(&self, data: &Dataset, task: Task) -> Result<(Trees, Vec<usize>), Error> {
        match (task, self.sets) {
            _ if self.method == Method::Id3 => self.grow_multiway(data, task),
            (Task::Regression, _) => {
                self.grow_binary::<Bitset, _>(data, task, &MeanValue, Trees::Means)
            }
            (_, SetKind::Bitset) => {
                self.grow_binary::<Bitset, _>(data, task, &ClassShares, Trees::Shares)
            }
            (_, SetKind::SortedVec) => {
                self.grow_binary::<SortedVec, _>(data, task, &ClassShares, Trees::Shares)
            }
            (_, SetKind::Roaring) => {
                self.grow_binary::<Roaring, _>(data, task, &ClassShares, Trees::Shares)
            }
        }
    }

    fn grow_binary<S: IndexSet, M: LeafModel>(
        &self,
        data: &Dataset,
        task: Task,
        leaf_model: &M,
        wrap: fn(Forest<BinaryRule, M::Leaves>) -> Trees,
    ) -> Result<(Trees, Vec<usize>), Error> {
        let criterion = self.criterion_for(task).criterion();
        let splitter = BinarySplitter::<S>::with_sets(data, criterion, self.split_options(task))?;
        let forest =
            self.forest.fit(&*self.sampling.sampler(), &splitter, leaf_model, &self.runner)?;
        Ok((wrap(forest), splitter.left_out().to_vec()))
    }

    fn grow_multiway(&self, data: &Dataset, task: Task) -> Result<(Trees, Vec<usize>), Error> {
        let criterion = self.criterion_for(task).criterion();
        let splitter =
            MultiwaySplitter::new(data, criterion, self.split_options(task).max_features)?;
        let forest =
            self.forest.fit(&*self.sampling.sampler(), &splitter, &ClassShares, &self.runner)?;
        Ok((Trees::Multiway(forest), splitter.left_out().to_vec()))
    }

    /// Gives the model its out-of-bag scores, and returns the predictions behind them.
    fn score_out_of_bag(
        &self,
        model: &mut Model,
        examples: &Examples<'_>,
        data: &Dataset,
    ) -> Result<Option<Array2<f64>>, Error> {
        if !self.out_of_bag || self.sampling == Sampling::AllRows {
            return Ok(None);
        }
        let sampler = self.sampling.sampler();
        let predictions = with_forest!(model.trees(), forest => forest.out_of_bag(&*sampler, data, &self.runner))?;
        if let [answers] = &examples.answers[..] {
            let weights = examples.weights.as_deref();
            model.about.out_of_bag =
                Scores::new(answers, weights, &predictions, &model.about.prior, &[], &self.runner)?;
        }
        Ok(Some(predictions))
    }
}
