//! Composing an isolation forest from the parts, and growing it.

use boscage_cpu::Runner;
use boscage_data::words::counted;
use boscage_data::{
    Dataset, Inputs, Outputs, Rows, Schema, SettingError, Table, Target, with_rows,
};
use boscage_ensemble::{Forest, ForestParams};
use boscage_sample::Size;
use boscage_split::{BinaryRule, IsolationSplitter, MaxFeatures};
use boscage_tree::{Grower, RegressionLeaves, TreeLimits};
use serde::{Deserialize, Serialize};

use super::sample::{Picked, TreeSampler};
use crate::error::Error;
use crate::file::Kind;
use crate::learner::params::{params_of, rest_after};
use crate::learner::{Isolation, Learner, PathLength, TreeSample};
use crate::model::{AnyForest, Model, TrainingOptions};
use crate::settings::Sampling;
use crate::training::{Fitted, Trainer, TrainingJob};

/// The settings of an [isolation forest](Learner::isolation).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct IsolationLearner {
    /// The number of trees, the limits on their size, and the seed.
    pub forest: ForestParams,
    /// A subsample, a bootstrap or all the rows.
    pub sampling: Sampling,
    /// How many features each tree draws. By default it has them all.
    pub max_features: Option<MaxFeatures>,
    /// The threads, and who watches the work. It never changes the model.
    #[serde(skip)]
    pub runner: Runner,
}

impl Default for IsolationLearner {
    fn default() -> Self {
        let sampling = Sampling::Subsample(Size::Count(256));
        Self {
            forest: ForestParams::default(),
            sampling,
            max_features: None,
            runner: Runner::new(),
        }
    }
}

impl Learner {
    /// An isolation forest: 100 trees of random splits, each on 256 rows. It has no target, so
    /// [`isolate`](IsolationLearner::isolate) fits it.
    ///
    /// It takes the number of trees, the seed, the sampling, the limits on a tree's size, and
    /// `max_features`, which here is drawn once for each tree. The depth is by default the base-2
    /// logarithm of the sample's size, rounded up.
    ///
    /// ```
    /// use boscage::{Learner, Runner, Table};
    ///
    /// let table = Table::from_columns([("metres", vec![1.6, 1.7, 1.8, 1.7, 175.0].into())])?;
    /// let model = Learner::isolation().isolate(&table, None)?;
    /// let scores = model.anomaly_scores(&table, &Runner::new())?;
    /// assert!(scores[4] > 0.7 && scores[1] < 0.5);
    /// # Ok::<(), boscage::Error>(())
    /// ```
    pub fn isolation() -> IsolationLearner {
        IsolationLearner::default()
    }
}

impl Kind for IsolationLearner {
    const KIND: &str = "isolation";
}

/// The target of any examples is ignored.
impl Trainer for IsolationLearner {
    fn grow(&self, job: &TrainingJob<'_>) -> Result<Fitted, Error> {
        let learner = self.clone().runner(job.runner.clone());
        learner.fitted(&job.schema, job.examples.table(), job.rows.weights(), job.earlier)
    }

    fn options(&self) -> TrainingOptions {
        TrainingOptions {
            seed: self.forest.seed,
            runner: self.runner.clone(),
            ..Default::default()
        }
    }

    fn describe(&self, n_trees: usize) -> String {
        format!("Isolation forest of {}", counted(n_trees, "tree"))
    }

    fn for_forest(&self, forest: &dyn AnyForest) -> Result<Self, Error> {
        Ok(Self { forest: params_of(&self.forest, forest)?, ..self.clone() })
    }
}

impl IsolationLearner {
    setters! {
        /// Sets the number of trees.
        n_trees: usize => forest.n_trees;
        /// Sets the seed of every random choice.
        seed: u64 => forest.seed;
        /// Sets the most splits on a path.
        max_depth: usize => forest.limits.max_depth;
        /// Sets the number of leaves at which a tree stops growing.
        max_leaves: usize => forest.limits.max_leaves;
        /// Sets the fewest distinct rows that a node needs to be split.
        min_split: usize => forest.limits.min_split;
        /// Sets the fewest distinct rows in a leaf.
        min_leaf: usize => forest.limits.min_leaf;
        /// Sets the least share of a tree's weight in a leaf.
        min_leaf_share: f64 => forest.limits.min_leaf_share;
        /// Sets how the rows of each tree are chosen.
        sampling: Sampling => sampling;
        /// Sets how many features each tree draws.
        max_features: MaxFeatures => max_features;
        /// Sets the threads, and who watches the work.
        runner: Runner => runner;
    }

    /// Sets the number of threads; 0 means one for each core.
    #[must_use]
    pub fn threads(self, n_threads: usize) -> Self {
        Self { runner: self.runner.threads(n_threads), ..self }
    }

    /// Says which setting, if any, is out of range whatever the data.
    pub fn check(&self) -> Result<(), Error> {
        self.max_features.map(|max_features| max_features.of(1)).transpose()?;
        self.sampling.check()?;
        TreeSampler::new(self, [1, usize::MAX], None)?;
        Ok(self.forest.check()?)
    }

    /// Fits an isolation forest. Rows are drawn in proportion to any weights, and a sample is no
    /// larger than the table.
    pub fn isolate(&self, table: &Table<'_>, weights: Option<&[f64]>) -> Result<Model, Error> {
        self.fitted(&Schema::without_words(table), table, weights, None)?
            .into_model(self, table.n_rows())
    }

    /// Grows as many trees as an isolation forest lacks of this learner's number, and returns it
    /// with them. They draw as many rows as its own did, and the threshold is 0.5 again.
    pub fn isolate_more(
        &self,
        model: &Model,
        table: &Table<'_>,
        weights: Option<&[f64]>,
    ) -> Result<Model, Error> {
        self.fitted(model.schema(), table, weights, Some(model))?.into_model(self, model.n_rows())
    }

    fn fitted(
        &self,
        schema: &Schema,
        table: &Table<'_>,
        weights: Option<&[f64]>,
        earlier: Option<&Model>,
    ) -> Result<Fitted, Error> {
        self.check()?;
        let (n_rows, n_features) = (table.n_rows(), schema.n_features());
        boscage_data::Error::check_limit("features", n_features, boscage_data::MAX_FEATURES)?;
        let known =
            earlier.map(|model| model.isolation_learner("adding isolation trees")).transpose()?;
        let learner = self.clone().sampling(known.map_or(self.sampling, |known| known.sampling));
        let sampler = TreeSampler::new(&learner, [n_rows, n_features], weights)?;
        let way = if matches!(learner.sampling, Sampling::Bootstrap(_)) {
            Sampling::Bootstrap
        } else {
            Sampling::Subsample
        };
        let learner = learner.sampling(way(Size::Count(sampler.size)));
        let inputs = Inputs::new(schema, table)?;
        let grow = |forest| {
            let part = Self { forest, ..learner.clone() };
            let forest = match inputs.in_place() {
                Some(block) => {
                    with_rows!(block, rows => part.grow_isolating(schema, &rows, &sampler))
                }
                None => part.grow_isolating(schema, &inputs, &sampler),
            };
            forest.map(|forest| Box::new(forest) as Box<dyn AnyForest>)
        };
        let forest = match earlier {
            None => grow(self.forest.clone())?,
            Some(model) if known.is_some_and(|known| known.sampling != learner.sampling) => {
                let size = model.only_isolation("adding isolation trees")?.sample_size;
                let needs = format!("at least the {size} rows that each earlier tree drew");
                return Err(SettingError::needs("adding isolation trees", needs).into());
            }
            Some(model) => {
                let mut forest = model.forest.clone();
                if let Some(rest) = rest_after(&self.forest, model)? {
                    forest.merge(grow(rest)?)?;
                }
                forest
            }
        };
        let head = Isolation { sample_size: sampler.size, threshold: 0.5, contamination: None };
        Ok(Fitted::boxed(forest).head(head).settings(&learner))
    }

    fn grow_isolating(
        &self,
        schema: &Schema,
        table: &impl Rows,
        sampler: &TreeSampler<'_>,
    ) -> Result<Forest<BinaryRule, RegressionLeaves>, Error> {
        let (size, limits) = (sampler.size, self.forest.limits);
        let usual_depth = size.max(2).next_power_of_two().ilog2() as usize;
        let limits = TreeLimits { max_depth: limits.max_depth.or(Some(usual_depth)), ..limits };
        let places = Dataset::new(&Table::without_columns(size), Target::values(vec![0.0; size]))?;
        Ok(self.forest.fit_without_bags(
            schema.clone(),
            Outputs::Values(1),
            &self.runner,
            |rng| {
                let TreeSample { mut rows, features } = sampler.draw(&rng);
                let (bag, values) = (sampler.bag(&mut rows), Picked(table, &rows));
                values.prefetch();
                let splitter =
                    IsolationSplitter::reading(&places, schema, &values).among(features.as_deref());
                Grower::new(&splitter, &PathLength, &limits)?.grow(&bag, rng.child(1), &self.runner)
            },
        )?)
    }
}

impl Model {
    /// What each tree of an isolation forest was grown on, given the weights that the rows had.
    pub fn tree_samples(&self, weights: Option<&[f64]>) -> Result<Vec<TreeSample>, Error> {
        let shape = [self.n_rows(), self.schema().n_features()];
        let sampler = TreeSampler::new(self.isolation_learner("a tree's sample")?, shape, weights)?;
        let stream =
            |(seed, number): (u64, usize)| boscage_sample::Rng::new(seed).child(number as u64);
        Ok((0..self.n_trees())
            .map(|tree| sampler.draw(&stream(self.forest.origin(tree))))
            .collect())
    }

    fn isolation_learner(&self, part: &'static str) -> Result<&IsolationLearner, SettingError> {
        self.trainer().ok_or_else(|| SettingError::needs(part, "an isolation forest"))
    }
}
