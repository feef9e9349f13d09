//! Growing a forest's trees independently, on all threads.

use boscage_cpu::Runner;
use boscage_cpu::memory::{Projection, Purpose};
use boscage_data::words::counted;
use boscage_data::{Dataset, Outputs, Schema, SettingError};
use boscage_sample::{Bag, Rng, Sampler};
use boscage_split::{Replay, Rule, Splitter};
use boscage_tree::{DecisionTree, Grower, LeafModel, Leaves, Tree, TreeLimits};
use serde::{Deserialize, Serialize};

use crate::checks::check_outputs;
use crate::origin::Origin;
use crate::{Aggregation, Composition, Error, Forest, ForestHead, Voting};

type Grown<R, L> = Result<DecisionTree<R, L>, boscage_tree::Error>;

/// How a forest is grown, whatever its parts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ForestParams {
    /// The number of trees.
    pub n_trees: usize,
    /// The number of the first tree. A tree depends only on the seed and its number, so forests
    /// grown separately on consecutive numbers [merge](Forest::merge) into the one grown at once.
    pub first_tree: usize,
    /// The seed of every random choice.
    pub seed: u64,
    /// When a tree stops growing.
    pub limits: TreeLimits,
    /// What each tree contributes to a prediction of classes.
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
            return Err(SettingError::setting("n_trees", self.n_trees, expected).into());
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
    pub fn fit_parallel<S: Replay, M: LeafModel>(
        &self,
        sampler: &(impl Sampler + ?Sized),
        splitter: &S,
        leaf_model: &M,
        runner: &Runner,
    ) -> Result<Forest<S::Rule, M::Leaves>, Error> {
        self.fit_by(sampler, splitter, leaf_model, runner, |grower, bag, rng| match self.n_trees {
            1 => grower.grow_parallel(bag, rng, runner),
            _ => grower.grow(bag, rng, runner),
        })
    }

    /// A bagged forest of the trees that `grow` makes, each from a bag and a random stream. Each must
    /// predict `outputs`, and the [`limits`](Self::limits) are for `grow` to apply.
    ///
    /// A tree must learn from the rows of its bag alone, or out-of-bag predictions will flatter it.
    /// One that counts more rows than its bag has is refused, and the kit's `check_tree_function`
    /// finds subtler leaks.
    pub fn fit_with<R: Rule, L: Leaves>(
        &self,
        sampler: &(impl Sampler + ?Sized),
        data: &Dataset,
        outputs: Outputs,
        runner: &Runner,
        grow: impl Fn(&Bag, Rng) -> Grown<R, L> + Sync,
    ) -> Result<Forest<R, L>, Error> {
        self.check()?;
        sampler.check(data)?;
        self.grow_each(
            data.schema().clone(),
            outputs,
            runner,
            || (),
            |(), origin| {
                let (bag, rng) = origin.start(sampler, data);
                let tree = grow(&bag, rng)?;
                let n_rows: usize =
                    (0..tree.n_leaves()).map(|leaf| tree.leaf_cover(leaf).n_rows).sum();
                if n_rows > bag.rows().count() {
                    return Err(boscage_tree::Error::OtherBag);
                }
                tree.is_sound(data.schema())
                    .then_some(tree)
                    .ok_or(boscage_tree::Error::OtherFeatures)
            },
        )
    }

    /// The plain mean of the trees that `grow` makes, each from a random stream. Each must read
    /// `schema`, and predict `outputs`.
    ///
    /// Use it where a tree sees so few of the rows that coding them all would be most of the work.
    /// Nothing is known of the rows that a tree saw, so the forest is not [bagged](Forest::is_bagged).
    pub fn fit_without_bags<R: Rule, L: Leaves>(
        &self,
        schema: Schema,
        outputs: Outputs,
        runner: &Runner,
        grow: impl Fn(Rng) -> Grown<R, L> + Sync,
    ) -> Result<Forest<R, L>, Error> {
        self.check()?;
        let forest =
            self.grow_each(schema, outputs, runner, || (), |(), origin| grow(origin.rng()))?;
        let composition = Composition::of_ensemble(&forest);
        Ok(forest.composed(composition))
    }

    fn fit_by<S: Splitter, M: LeafModel>(
        &self,
        sampler: &(impl Sampler + ?Sized),
        splitter: &S,
        leaf_model: &M,
        runner: &Runner,
        grow: impl Fn(&mut Grower<'_, S, M>, &Bag, Rng) -> Grown<S::Rule, M::Leaves> + Sync,
    ) -> Result<Forest<S::Rule, M::Leaves>, Error> {
        let data = splitter.data();
        self.check()?;
        sampler.check(data)?;
        leaf_model.check(data.target())?;
        let grower = || Grower::new(splitter, leaf_model, &self.limits);
        let outputs = leaf_model.outputs(data.target());
        self.grow_each(data.schema().clone(), outputs, runner, grower, |grower, origin| {
            let grower = grower.as_mut().map_err(|error| error.clone())?;
            let (bag, rng) = origin.start(sampler, data);
            grow(grower, &bag, rng)
        })
    }

    /// The forest of the tree that `grow` makes of each origin, with one `scratch` for each thread.
    fn grow_each<R: Rule, L: Leaves, W>(
        &self,
        schema: Schema,
        outputs: Outputs,
        runner: &Runner,
        scratch: impl Fn() -> W + Sync,
        grow: impl Fn(&mut W, &mut Origin) -> Grown<R, L> + Sync,
    ) -> Result<Forest<R, L>, Error> {
        check_outputs(&outputs, self.voting, &Aggregation::Mean)?;
        let numbers = (0..self.n_trees).map(|tree| self.first_tree.wrapping_add(tree));
        let mut origins = Vec::from_iter(numbers.map(|number| Origin::new(self.seed, number)));
        let what = format!("a forest of {}", counted(self.n_trees, "tree"));
        let advice = "lower `n_trees` or `max_depth`, or raise `min_leaf`";
        let memory = Projection::new(self.n_trees, runner, Purpose::new(what, advice));
        runner.begin("growing trees", self.n_trees);
        let trees = runner.map_with(&mut origins, scratch, |scratch, origin| -> Result<_, Error> {
            runner.check()?;
            memory.check()?;
            let tree = grow(scratch, origin)?;
            boscage_tree::Error::check_width(tree.width(), outputs.width())?;
            memory.add(tree.heap_bytes())?;
            runner.step();
            Ok(tree)
        });
        let trees = trees.into_iter().collect::<Result<_, _>>()?;
        let head = ForestHead { schema, outputs, voting: self.voting, origins, composition: None };
        Ok(Forest { head, trees })
    }
}
