//! Growing one tree from the rows' gradients.

mod features;
mod grow;
mod leaves;
mod sample;

use boscage_cpu::Runner;
use boscage_cpu::simd::Level;
use boscage_data::Schema;
use boscage_sample::Rng;
use boscage_split::{BinaryRule, RuleTables};
use boscage_tree::{Cover, DecisionTree, NodeId, RegressionLeaves, SplitNode};

pub(crate) use self::features::FeatureRules;
use self::grow::{Growth, Node};
use self::leaves::{LeafRows, LeafSet};
use self::sample::Sample;
pub(crate) use self::sample::{Gradients, Training};
use crate::histogram::{Histogram, Layout, Source};
use crate::rows::Word;
use crate::{BoostParams, Error};

/// For work that is too small to share.
pub(crate) static ONE_THREAD: std::sync::LazyLock<Runner> =
    std::sync::LazyLock::new(|| Runner::new().threads(1));

/// `runner`, if a light pass over this many rows is worth waking its threads for.
pub(crate) fn for_rows(runner: &Runner, n_rows: usize) -> &Runner {
    if n_rows >= 20_000 { runner } else { &ONE_THREAD }
}

/// All that is the same for every tree of a fit.
#[derive(Clone, Copy)]
pub(crate) struct Grower<'a> {
    pub(crate) schema: &'a Schema,
    pub(crate) layout: &'a Layout,
    pub(crate) params: &'a BoostParams,
    pub(crate) features: &'a FeatureRules,
    pub(crate) training: &'a Training,
    /// The objective's quantile for leaves, and the target.
    pub(crate) leaf_quantile: Option<(f64, &'a [f64])>,
    pub(crate) level: Level,
}

/// Memory that one tree after another uses.
#[derive(Debug, Default)]
pub(crate) struct Workspace {
    sample: Sample,
    spare: Spare,
    leaf_rows: Vec<LeafRows>,
}

#[derive(Debug, Default)]
struct Spare {
    histograms: Vec<Vec<Histogram>>,
    rows: Vec<Vec<Word>>,
    features: [Vec<u32>; 2],
}

impl Grower<'_> {
    /// Grows the tree of one margin in a `round`, and adds it to the `margins` of all rows.
    pub(crate) fn grow(
        &self,
        (gradients, margins): (&mut Gradients, &mut [f64]),
        (round, rng): (usize, Rng),
        Workspace { sample, spare, leaf_rows }: &mut Workspace,
        runner: &Runner,
    ) -> Result<DecisionTree<BinaryRule, RegressionLeaves>, Error> {
        let (level, row_runner) = (self.level, for_rows(runner, margins.len()));
        let diverged = Error::Diverged { round: round + 1 };
        let drawing = (self.params.subsample, rng.child(0));
        let (scales, total) = sample
            .draw(gradients, self.training, drawing, (level, row_runner))
            .ok_or(diverged.clone())?;
        let source = Source { drawn: &sample.drawn, packed: &sample.packed, level };
        let nodes = Growth { grower: self, source, scales, rng: rng.child(1), spare, runner }
            .grow(total)?;

        let leaves = LeafSet::new(self, &nodes, leaf_rows, row_runner);
        let values = leaves.values(gradients, margins);
        if !values.iter().all(|value| value.is_finite()) {
            return Err(diverged);
        }
        leaves.add(&values, margins);
        let tree = self.assemble(&nodes, &values, &leaves.covers());
        spare
            .rows
            .extend(nodes.into_iter().filter(|node| node.split.is_none()).map(|node| node.rows));
        tree
    }

    fn assemble(
        &self,
        nodes: &[Node],
        values: &[f64],
        covers: &[Cover],
    ) -> Result<DecisionTree<BinaryRule, RegressionLeaves>, Error> {
        let mut n_splits = 0;
        let ids = Vec::from_iter(nodes.iter().enumerate().map(|(at, node)| {
            n_splits += usize::from(node.split.is_some());
            if node.split.is_some() {
                NodeId::of_split(n_splits - 1)
            } else {
                NodeId::of_leaf(at - n_splits)
            }
        }));
        let (mut tables, mut leaves) = (RuleTables::default(), RegressionLeaves::new(1));
        let (splits, gains): (Vec<_>, Vec<_>) = nodes
            .iter()
            .filter_map(|node| node.split.as_ref())
            .map(|split| {
                let rule = self.layout.features[split.feature].rule(&split.test, &mut tables);
                let children = [ids[split.left], ids[split.left + 1]];
                (SplitNode { rule, children }, split.gain * self.training.unit)
            })
            .unzip();
        values.iter().for_each(|&value| leaves.push(value));
        let tree = DecisionTree::from_parts(self.schema, splits, tables, leaves, &gains, covers);
        Ok(tree.map_err(boscage_ensemble::Error::from)?)
    }
}
