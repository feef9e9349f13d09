//! A forest whose trees share no coded data set.

use boscage_cpu::Runner;
use boscage_data::{Outputs, Schema};
use boscage_sample::Rng;
use boscage_split::Rule;
use boscage_tree::DecisionTree;

use crate::{Error, Forest, ForestParams};

impl ForestParams {
    /// Makes a forest of the trees that `grow` returns, one for each tree's random stream.
    ///
    /// Use it in place of [`fit`](Self::fit) where a tree sees so few of the rows that coding them
    /// all would be most of the work. Each tree must read `schema`, and predict `outputs`.
    pub fn fit_apart<R: Rule, L: Send>(
        &self,
        schema: Schema,
        outputs: Outputs,
        runner: &Runner,
        grow: impl Fn(Rng) -> Result<DecisionTree<R, L>, boscage_tree::Error> + Sync,
    ) -> Result<Forest<R, L>, Error> {
        self.check()?;
        self.grow_each(schema, outputs, runner, || (), |(), origin| grow(origin.rng()))
    }
}

impl<R: Rule, L> Forest<R, L> {
    /// The random stream that a tree was grown from.
    pub fn stream(&self, tree: usize) -> Rng {
        self.head.origins[tree].rng()
    }
}
