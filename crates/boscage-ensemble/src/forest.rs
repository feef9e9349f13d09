//! The one concrete ensemble.

use std::ops::Range;

use boscage_cpu::Runner;
use boscage_data::{Dataset, Outputs, Schema};
use boscage_sample::{Bag, Sampler};
use boscage_split::Rule;
use boscage_tree::{DecisionTree, LeafModel, Leaves, Pruning, Tree};
use serde::{Deserialize, Serialize};

use crate::checks::{check_form, check_whole};
use crate::origin::Origin;
use crate::{Aggregation, Composition, Ensemble, Error, Voting};

/// A fitted [`Ensemble`] of trees with rules `R` and leaves `L`. It holds no training rows.
///
/// [`ForestParams`](crate::ForestParams) grows the bagged kind: the plain mean of trees whose bags
/// can be drawn again. Boosting starts from [`weighted_mean`](Self::weighted_mean) or
/// [`weighted_sum`](Self::weighted_sum), and [pushes](Self::push) a tree at a time.
pub struct Forest<R: Rule, L> {
    pub(crate) head: ForestHead,
    pub(crate) trees: Vec<DecisionTree<R, L>>,
}

/// All of a [`Forest`] but its trees, which a file keeps apart from it.
///
/// It is serialized without the forest's [`composition`](Forest::composition). Save that beside it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ForestHead {
    pub(crate) schema: Schema,
    pub(crate) outputs: Outputs,
    pub(crate) voting: Voting,
    pub(crate) origins: Vec<Origin>,
    /// `None` for a bagged forest.
    #[serde(skip)]
    pub(crate) composition: Option<Composition>,
}

impl ForestHead {
    /// The same head, with the composition that was saved beside it.
    #[must_use]
    pub fn with_composition(self, composition: Option<Composition>) -> Self {
        Self { composition, ..self }
    }
}

impl<R: Rule, L: Leaves> Forest<R, L> {
    /// A forest to [`merge`](Self::merge) others into. It cannot predict until it has a tree.
    pub fn empty(schema: Schema, outputs: Outputs, voting: Voting) -> Self {
        let head = ForestHead { schema, outputs, voting, origins: Vec::new(), composition: None };
        Self { head, trees: Vec::new() }
    }

    /// Whether each tree was grown on a sampler's bag, so that rows can be predicted out of bag.
    pub fn is_bagged(&self) -> bool {
        self.head.composition.is_none()
    }

    /// The bag that a tree of a [bagged](Self::is_bagged) forest was grown on, drawn again from the
    /// same sampler and data.
    pub fn bag(&self, tree: usize, sampler: &(impl Sampler + ?Sized), data: &Dataset) -> Bag {
        self.head.origins[tree].bag(sampler, data)
    }

    /// The seed and the number that a tree was grown from.
    pub fn origin(&self, tree: usize) -> (u64, usize) {
        (self.head.origins[tree].seed, self.head.origins[tree].number)
    }

    /// Each column's share of the fall in impurity; all 0 if there is none. In a mean of trees each
    /// counts by its weight, and in a sum by its own gains, as in scikit-learn.
    ///
    /// This favours columns with many values: a row number can outrank a column that matters.
    pub fn impurity_importance(&self) -> Vec<f64> {
        let mut importance = vec![0.0; self.head.schema.n_features()];
        for (member, tree) in self.trees.iter().enumerate() {
            let unit_of = |total: f64| match self.aggregation() {
                Aggregation::Mean => total / self.weight(member),
                Aggregation::Sum { .. } => 1.0,
            };
            tree.add_gains(unit_of, &mut importance);
        }
        let parts = importance.split_off(self.head.schema.n_columns());
        for (share, feature) in parts.into_iter().zip(self.head.schema.n_columns()..) {
            importance[self.head.schema.column_of(feature)] += share;
        }
        let total = importance.iter().sum::<f64>().max(1e-300);
        importance.iter().map(|share| share / total).collect()
    }

    /// Adds the trees of a forest that has the same schema and outputs. Both must be means.
    pub fn merge(&mut self, other: Self) -> Result<(), Error> {
        self.check_schema(&other.head.schema)?;
        if other.head.outputs != self.head.outputs {
            return Err(Error::Mismatch("outputs or their classes"));
        }
        self.head.composition = Composition::of_merged(self, &other)?;
        self.head.origins.extend(other.head.origins);
        self.trees.extend(other.trees);
        Ok(())
    }

    /// Replaces each tree with what `change` makes of it, such as a pruned one.
    ///
    /// # Panics
    /// If a tree's width changes.
    pub fn map_trees<Q: Rule, K: Leaves>(
        self,
        runner: &Runner,
        change: impl Fn(usize, DecisionTree<R, L>) -> DecisionTree<Q, K> + Sync,
    ) -> Forest<Q, K> {
        let trees = runner.map(self.trees.into_iter().enumerate(), |(number, tree)| {
            let (width, changed) = (tree.width(), change(number, tree));
            assert_eq!(changed.width(), width, "the width of tree {number} has changed");
            changed
        });
        Forest { head: self.head, trees }
    }

    /// Prunes each tree. Fails unless the sampler and the data are those that it was grown with.
    pub fn pruned(
        mut self,
        pruning: Pruning,
        sampler: &(impl Sampler + ?Sized),
        leaf_model: &impl LeafModel<Leaves = L>,
        data: &Dataset,
        runner: &Runner,
    ) -> Result<Self, Error>
    where
        R: Clone,
    {
        self.check_bags(sampler, data)?;
        if leaf_model.outputs(data.target()) != self.head.outputs {
            return Err(Error::Mismatch("outputs or their classes"));
        }
        let trees = runner.map(self.trees.into_iter().zip(&self.head.origins), |(tree, origin)| {
            runner.check()?;
            tree.pruned(pruning, leaf_model, data, &origin.bag(sampler, data))
        });
        self.trees = trees.into_iter().collect::<Result<_, _>>()?;
        Ok(self)
    }

    /// A forest of some of the trees, with their weights and any base score, for staged prediction.
    pub fn slice(&self, trees: Range<usize>) -> Self
    where
        DecisionTree<R, L>: Clone,
    {
        let head = ForestHead {
            schema: self.head.schema.clone(),
            outputs: self.head.outputs.clone(),
            voting: self.head.voting,
            origins: self.head.origins[trees.clone()].to_vec(),
            composition: self.composition().map(|composition| composition.of(trees.clone())),
        };
        Self { head, trees: self.trees[trees].to_vec() }
    }

    /// Keeps only the first `n_trees`, as early stopping does.
    pub fn truncate(&mut self, n_trees: usize) {
        self.trees.truncate(n_trees);
        self.head.origins.truncate(n_trees);
        self.head
            .composition
            .iter_mut()
            .for_each(|composition| composition.terms.truncate(n_trees));
    }

    /// All but the trees.
    pub fn head(&self) -> &ForestHead {
        &self.head
    }

    /// The forest of parts that were read from a file, if it can predict with no panic and no loop.
    pub fn assemble(
        head: ForestHead,
        trees: Vec<DecisionTree<R, L>>,
        runner: &Runner,
    ) -> Option<Self> {
        let forest = Self { head, trees };
        let Self { head: ForestHead { schema, origins, composition, .. }, trees } = &forest;
        let is_sound = schema.is_sound()
            && origins.len() == trees.len()
            && composition.as_ref().is_none_or(|composition| composition.n_trees() == trees.len())
            && check_whole(&forest).is_ok()
            && !runner.map(trees, |tree| tree.is_sound(schema)).contains(&false);
        is_sound.then_some(forest)
    }

    /// Says why the trees' bags cannot be drawn again from a sampler and some data.
    pub(crate) fn check_bags(
        &self,
        sampler: &(impl Sampler + ?Sized),
        data: &Dataset,
    ) -> Result<(), Error> {
        if !self.is_bagged() {
            return Err(Error::NotBagged);
        }
        self.check_schema(data.schema())?;
        Ok(sampler.check(data)?)
    }

    fn check_schema(&self, schema: &Schema) -> Result<(), Error> {
        if *schema == self.head.schema {
            Ok(())
        } else {
            Err(Error::Mismatch("columns or their levels"))
        }
    }
}

impl<R: Rule, L: Leaves> Ensemble for Forest<R, L> {
    type Member = DecisionTree<R, L>;

    fn members(&self) -> &[Self::Member] {
        &self.trees
    }

    fn schema(&self) -> &Schema {
        &self.head.schema
    }

    fn outputs(&self) -> &Outputs {
        &self.head.outputs
    }

    #[inline]
    fn weight(&self, member: usize) -> f64 {
        self.composition().map_or(1.0, |composition| composition.terms[member].weight)
    }

    fn voting(&self) -> Voting {
        self.head.voting
    }

    fn aggregation(&self) -> &Aggregation {
        self.composition().map_or(&Aggregation::Mean, |composition| &composition.aggregation)
    }

    #[inline]
    fn first_output(&self, member: usize) -> Option<usize> {
        self.composition()?.terms[member].first_output
    }

    /// Each tree was checked as it joined.
    fn check(&self) -> Result<(), Error> {
        check_form(self)
    }
}

impl<R: Rule, L> Clone for Forest<R, L>
where
    DecisionTree<R, L>: Clone,
{
    fn clone(&self) -> Self {
        Self { head: self.head.clone(), trees: self.trees.clone() }
    }
}

impl<R: Rule, L> std::fmt::Debug for Forest<R, L> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Forest")
            .field("n_trees", &self.trees.len())
            .field("outputs", &self.head.outputs)
            .finish_non_exhaustive()
    }
}
