//! Composing an isolation forest from the parts, and growing it.

use boscage_data::{Dataset, Inputs, Outputs, Rows, Schema, Table, Target, with_rows};
use boscage_ensemble::Forest;
use boscage_split::{BinaryRule, Error as Setting, IsolationSplitter};
use boscage_tree::{Grower, Means, TreeLimits};

use super::sample::{Drawer, Picked};
use super::{PathLength, TreeSample};
use crate::model::About;
use crate::{
    ColumnKind, Error, Learner, Method, Model, Output, Sampling, Size, Thresholds, Trees,
    with_forest,
};

impl Learner {
    /// An isolation forest: 100 trees of random splits, each on 256 rows. It has no target, so
    /// [`isolate`](Self::isolate) fits it.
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
    pub fn isolation() -> Self {
        let learner = Self { method: Method::Isolation, ..Self::forest() };
        let learner = learner.thresholds(Thresholds::Random).out_of_bag(false);
        learner.sampling(Sampling::Subsample(Size::Count(256)))
    }

    /// Fits an [isolation forest](Self::isolation). Rows are drawn in proportion to any weights,
    /// and a sample is no larger than the table.
    pub fn isolate(&self, table: &Table<'_>, weights: Option<&[f64]>) -> Result<Model, Error> {
        self.isolate_by(Schema::of(table), table, weights)
    }

    /// Grows as many trees as an isolation forest lacks of this learner's number, and returns it
    /// with them. They draw as many rows as its own did, and the threshold is 0.5 again.
    pub fn isolate_more(
        &self,
        model: &Model,
        table: &Table<'_>,
        weights: Option<&[f64]>,
    ) -> Result<Model, Error> {
        let sample_size = model.only_isolation("adding isolation trees")?.sample_size;
        if self.forest.n_trees < model.n_trees() {
            let expected = format!("at least the {} that the model has", model.n_trees());
            return Err(Setting::setting("n_trees", self.forest.n_trees, expected).into());
        }
        let (mut trees, mut about) = (model.trees().clone(), model.about.clone());
        if self.forest.n_trees > model.n_trees() {
            let rest = self.after(model).sampling(model.learner().sampling);
            let more = rest.isolate_by(model.schema().clone(), table, weights)?;
            if more.learner().sampling != rest.sampling {
                let needs = format!("at least the {sample_size} rows that each earlier tree drew");
                return Err(Setting::needs("adding isolation trees", needs).into());
            }
            trees.merge(more.trees().clone())?;
            about.learner.forest.n_trees = self.forest.n_trees;
        }
        Ok(Model::new(trees, about))
    }

    /// Says which setting, if any, is out of range or means nothing to an isolation forest.
    pub fn check_isolation(&self) -> Result<(), Error> {
        self.check()?;
        let usual = Self::isolation();
        let others = [
            ("another learner's settings", self.method != usual.method),
            ("a criterion", self.criterion.is_some()),
            ("a search for thresholds", self.thresholds != usual.thresholds),
            ("a way to divide categories", self.categories != usual.categories),
            ("a monotone constraint", !self.monotone.is_empty()),
            ("a weight for each class", self.class_weights != usual.class_weights),
            ("a balanced sample", matches!(self.sampling, Sampling::Balanced(_))),
            ("a majority vote", self.forest.voting != usual.forest.voting),
            ("a least gain", self.forest.limits.min_gain > 0.0),
            ("pruning", self.ccp_alpha > 0.0),
        ];
        match others.into_iter().find(|&(_, is_set)| is_set) {
            Some((part, _)) => {
                Err(Setting::needs(part, "a target, but an isolation forest has none").into())
            }
            None => Ok(()),
        }
    }

    /// Fails for an isolation forest, which is not fitted to answers.
    pub(crate) fn check_takes_answers(&self) -> Result<(), Error> {
        if self.method == Method::Isolation {
            let needs = "a table without a target, so it has no answers to learn or be scored on";
            return Err(Setting::needs("an isolation forest", needs).into());
        }
        Ok(())
    }

    fn isolate_by(
        &self,
        schema: Schema,
        table: &Table<'_>,
        weights: Option<&[f64]>,
    ) -> Result<Model, Error> {
        self.check_isolation()?;
        let (n_rows, n_features) = (table.n_rows(), schema.n_features());
        boscage_data::Error::check_limit("features", n_features, boscage_data::MAX_FEATURES)?;
        let drawer = Drawer::new(self, [n_rows, n_features], weights)?;
        let size = Size::Count(drawer.size);
        let learner = self.clone().sampling(match self.sampling {
            Sampling::Bootstrap(_) => Sampling::Bootstrap(size),
            _ => Sampling::Subsample(size),
        });
        let inputs = Inputs::new(&schema, table)?;
        let forest = match inputs.in_place() {
            Some(block) => with_rows!(block, rows => self.grow_isolating(&schema, &rows, &drawer)),
            None => self.grow_isolating(&schema, &inputs, &drawer),
        }?;
        let name = "path length".into();
        let output =
            Output { name, kind: ColumnKind::Numeric, classes: vec![], class_values: vec![] };
        let about = About {
            learner,
            outputs: vec![output],
            n_rows,
            // Finding the features that have none would take longer than growing the trees.
            with_missing: (0..n_features).collect(),
            bags_fingerprint: None,
            prior: vec![PathLength::among(drawer.size)],
            out_of_bag: None,
        };
        Ok(Model::new(Trees::Means(forest), about))
    }

    fn grow_isolating(
        &self,
        schema: &Schema,
        table: &impl Rows,
        drawer: &Drawer<'_>,
    ) -> Result<Forest<BinaryRule, Means>, Error> {
        let (size, limits) = (drawer.size, self.forest.limits);
        let usual_depth = size.max(2).next_power_of_two().ilog2() as usize;
        let limits = TreeLimits { max_depth: limits.max_depth.or(Some(usual_depth)), ..limits };
        let places = Dataset::new(&Table::without_columns(size), Target::values(vec![0.0; size]))?;
        Ok(self.forest.fit_apart(schema.clone(), Outputs::Values(1), &self.runner, |rng| {
            let TreeSample { mut rows, features } = drawer.draw(&rng);
            let (bag, values) = (drawer.bag(&mut rows), Picked(table, &rows));
            values.prefetch();
            let splitter =
                IsolationSplitter::reading(&places, schema, &values).among(features.as_deref());
            Grower::new(&splitter, &PathLength, &limits)?.grow(&bag, rng.child(1), &self.runner)
        })?)
    }
}

impl Model {
    /// What each tree of an isolation forest was grown on, given the weights that the rows had.
    pub fn tree_samples(&self, weights: Option<&[f64]>) -> Result<Vec<TreeSample>, Error> {
        self.only_isolation("a tree's sample")?;
        let shape = [self.n_rows(), self.schema().n_features()];
        let drawer = Drawer::new(self.learner(), shape, weights)?;
        let stream = |tree| with_forest!(self.trees(), forest => forest.stream(tree));
        Ok((0..self.n_trees()).map(|tree| drawer.draw(&stream(tree))).collect())
    }
}
