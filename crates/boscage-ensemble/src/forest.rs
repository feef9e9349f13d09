//! Trees grown independently, each on a bag of its own.

use boscage_cpu::Runner;
use boscage_data::{Dataset, Outputs, Schema};
use boscage_sample::{Bag, Rng, Sampler};
use boscage_split::{Replay, Rule, Splitter};
use boscage_tree::{DecisionTree, Grower, LeafModel, Leaves, Pruning, Tree, TreeLimits};
use serde::{Deserialize, Serialize};

use crate::{Ensemble, Error, Voting};

/// How a forest is grown, whatever its parts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ForestParams {
    /// The number of trees.
    pub n_trees: usize,
    /// The number of the first tree. A tree depends only on the seed and its number, so forests
    /// grown apart on consecutive numbers [merge](Forest::merge) into the one grown at once.
    pub first_tree: usize,
    /// The seed of every random choice.
    pub seed: u64,
    /// When a tree stops growing.
    pub limits: TreeLimits,
    /// How the trees' answers combine.
    pub voting: Voting,
}

impl Default for ForestParams {
    fn default() -> Self {
        Self {
            n_trees: 100,
            first_tree: 0,
            seed: 0,
            limits: TreeLimits::default(),
            voting: Voting::Average,
        }
    }
}

impl ForestParams {
    /// The most trees in a forest.
    pub const MAX_TREES: usize = 1_000_000;

    /// Says which setting, if any, is out of range.
    pub fn check(&self) -> Result<(), Error> {
        if !(1..=Self::MAX_TREES).contains(&self.n_trees) {
            let expected = format!("from 1 to {}", Self::MAX_TREES);
            return Err(boscage_split::Error::setting("n_trees", self.n_trees, expected).into());
        }
        Ok(self.limits.check()?)
    }

    /// Grows a forest on the splitter's data.
    pub fn fit<S: Splitter, M: LeafModel>(
        &self,
        sampler: &(impl Sampler + ?Sized),
        splitter: &S,
        leaf_model: &M,
        runner: &Runner,
    ) -> Result<Forest<S::Rule, M::Leaves>, Error> {
        self.fit_by(sampler, splitter, leaf_model, runner, |grower, bag, rng| {
            grower.grow(bag, rng, runner)
        })
    }

    /// The forest that [`fit`](Self::fit) gives. If it has only one tree, the threads share that.
    pub fn fit_together<S: Replay, M: LeafModel>(
        &self,
        sampler: &(impl Sampler + ?Sized),
        splitter: &S,
        leaf_model: &M,
        runner: &Runner,
    ) -> Result<Forest<S::Rule, M::Leaves>, Error> {
        self.fit_by(sampler, splitter, leaf_model, runner, |grower, bag, rng| match self.n_trees {
            1 => grower.grow_together(bag, rng, runner),
            _ => grower.grow(bag, rng, runner),
        })
    }

    fn fit_by<S: Splitter, M: LeafModel>(
        &self,
        sampler: &(impl Sampler + ?Sized),
        splitter: &S,
        leaf_model: &M,
        runner: &Runner,
        grow: impl Fn(&mut Grower<'_, S, M>, &Bag, Rng) -> Grown<S, M> + Sync,
    ) -> Result<Forest<S::Rule, M::Leaves>, Error> {
        let data = splitter.data();
        let outputs = data.target().outputs();
        self.check()?;
        sampler.check(data)?;
        if self.voting == Voting::Majority && matches!(outputs, Outputs::Values(_)) {
            return Err(boscage_split::Error::needs(
                "a majority vote",
                "classes, but the target is numbers",
            )
            .into());
        }
        let grower = || Grower::new(splitter, leaf_model, &self.limits);
        self.grow_each(data.schema().clone(), outputs, runner, grower, |grower, origin| {
            let grower = grower.as_mut().map_err(|error| error.clone())?;
            grow(grower, &origin.bag(sampler, data), origin.rng().child(1))
        })
    }

    /// The forest of the tree that `grow` makes of each origin, with one `scratch` for each thread.
    pub(crate) fn grow_each<R: Rule, L: Send, W>(
        &self,
        schema: Schema,
        outputs: Outputs,
        runner: &Runner,
        scratch: impl Fn() -> W + Sync,
        grow: impl Fn(&mut W, Origin) -> Result<DecisionTree<R, L>, boscage_tree::Error> + Sync,
    ) -> Result<Forest<R, L>, Error> {
        let numbers = (0..self.n_trees).map(|tree| self.first_tree.wrapping_add(tree));
        let origins: Vec<_> = numbers.map(|number| Origin { seed: self.seed, number }).collect();
        runner.begin("growing trees", self.n_trees);
        let trees = runner.map_with(&origins, scratch, |scratch, &origin| {
            runner.check()?;
            grow(scratch, origin).inspect(|_| runner.step())
        });
        let trees = trees.into_iter().collect::<Result<_, _>>()?;
        Ok(Forest { head: ForestHead { schema, outputs, voting: self.voting, origins }, trees })
    }
}

type Grown<S, M> =
    Result<DecisionTree<<S as Splitter>::Rule, <M as LeafModel>::Leaves>, boscage_tree::Error>;

/// What a tree's random choices follow from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub(crate) seed: u64,
    pub(crate) number: usize,
}

impl Origin {
    pub(crate) fn rng(self) -> Rng {
        Rng::new(self.seed).child(self.number as u64)
    }

    fn bag(self, sampler: &(impl Sampler + ?Sized), data: &Dataset) -> Bag {
        sampler.draw(data, self.number, &mut self.rng().child(0))
    }
}

/// A fitted forest of trees with rules `R` and leaves `L`. It holds no training rows.
pub struct Forest<R: Rule, L> {
    pub(crate) head: ForestHead,
    pub(crate) trees: Vec<DecisionTree<R, L>>,
}

/// All of a [`Forest`] but its trees, which a file keeps apart from it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ForestHead {
    pub(crate) schema: Schema,
    pub(crate) outputs: Outputs,
    pub(crate) voting: Voting,
    pub(crate) origins: Vec<Origin>,
}

impl<R: Rule, L: Leaves> Forest<R, L> {
    /// A forest to [`merge`](Self::merge) others into. It cannot predict until it has a tree.
    pub fn empty(schema: Schema, outputs: Outputs, voting: Voting) -> Self {
        Self {
            head: ForestHead { schema, outputs, voting, origins: Vec::new() },
            trees: Vec::new(),
        }
    }

    /// The bag that a tree was grown on, drawn again from the same sampler and data.
    pub fn bag(&self, tree: usize, sampler: &(impl Sampler + ?Sized), data: &Dataset) -> Bag {
        self.head.origins[tree].bag(sampler, data)
    }

    /// Each column's share of the fall in impurity, as a mean over the trees that have any; all 0
    /// if none has.
    ///
    /// This favours columns with many values: a row number can outrank a column that matters.
    pub fn impurity_importance(&self) -> Vec<f64> {
        let mut importance = vec![0.0; self.head.schema.n_features()];
        self.trees.iter().for_each(|tree| tree.add_impurity_importance(&mut importance));
        let parts = importance.split_off(self.head.schema.n_columns());
        for (share, feature) in parts.into_iter().zip(self.head.schema.n_columns()..) {
            importance[self.head.schema.column_of(feature)] += share;
        }
        let total = importance.iter().sum::<f64>().max(1e-300);
        importance.iter().map(|share| share / total).collect()
    }

    /// Adds the trees of a forest that has the same schema and outputs.
    pub fn merge(&mut self, other: Self) -> Result<(), Error> {
        self.check_same(&other.head.schema, &other.head.outputs)?;
        self.head.origins.extend(other.head.origins);
        self.trees.extend(other.trees);
        Ok(())
    }

    /// Replaces each tree with what `change` makes of it, such as a pruned one.
    pub fn map_trees<Q: Rule, K: Leaves>(
        self,
        runner: &Runner,
        change: impl Fn(usize, DecisionTree<R, L>) -> DecisionTree<Q, K> + Sync,
    ) -> Forest<Q, K> {
        let trees =
            runner.map(self.trees.into_iter().enumerate(), |(number, tree)| change(number, tree));
        Forest { head: self.head, trees }
    }

    /// Prunes each tree. The parts and the data must be those that the forest was grown with.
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
        self.check_same(data.schema(), &data.target().outputs())?;
        let trees = runner.map(self.trees.into_iter().zip(&self.head.origins), |(tree, origin)| {
            runner
                .check()
                .map(|()| tree.pruned(pruning, leaf_model, data, &origin.bag(sampler, data)))
        });
        self.trees = trees.into_iter().collect::<Result<_, _>>()?;
        Ok(self)
    }

    /// The seed and the number that a tree was grown from.
    pub fn origin(&self, tree: usize) -> (u64, usize) {
        (self.head.origins[tree].seed, self.head.origins[tree].number)
    }

    /// A forest of just one of the trees.
    pub fn only(&self, tree: usize) -> Self
    where
        DecisionTree<R, L>: Clone,
    {
        let head = ForestHead { origins: vec![self.head.origins[tree]], ..self.head.clone() };
        Self { head, trees: vec![self.trees[tree].clone()] }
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
        let ForestHead { schema, outputs, origins, .. } = &head;
        let is_sound_tree =
            |tree: &DecisionTree<R, L>| tree.width() == outputs.width() && tree.is_sound(schema);
        let is_sound = (1..=boscage_data::MAX_CLASSES).contains(&outputs.width())
            && outputs.class_ranges().all(|classes| !classes.is_empty())
            && schema.is_sound()
            && !trees.is_empty()
            && origins.len() == trees.len()
            && !runner.map(&trees, is_sound_tree).contains(&false);
        is_sound.then_some(Self { head, trees })
    }

    pub(crate) fn check_same(&self, schema: &Schema, outputs: &Outputs) -> Result<(), Error> {
        if *schema != self.head.schema {
            return Err(Error::Mismatch("columns or their levels"));
        }
        if *outputs != self.head.outputs {
            return Err(Error::Mismatch("outputs or their classes"));
        }
        Ok(())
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

    fn voting(&self) -> Voting {
        self.head.voting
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
