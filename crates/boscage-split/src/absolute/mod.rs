//! Splitting by absolute error. A median cannot be had from sums, so this is a splitter of its own
//! and not a [`Criterion`](crate::Criterion).

mod deviations;
mod search;
#[cfg(test)]
mod tests;

use std::ops::Range;

use boscage_data::{Dataset, Rows, Target};
use boscage_sample::Rng;

pub use self::search::Cut;
use self::search::Search;
use crate::binary::{check_monotone, left_out};
use crate::feature_sampler::FeatureSampler;
use crate::{
    BinaryRule, Bounds, Error, Growth, Monotone, NodeView, Replay, Rule, RuleTables, Split,
    SplitOptions, Splitter,
};

/// Makes [`BinaryRule`]s that lower the absolute deviation from each child's median, in
/// O(n log n) for each feature of a node.
///
/// It tries every threshold, unless they are [`Random`](crate::Thresholds::Random). The levels of a
/// category are put in order at each node, by their medians or at random, and cut in that order.
#[derive(Debug)]
pub struct AbsoluteErrorSplitter<'a> {
    data: &'a Dataset,
    targets: &'a [Vec<f64>],
    options: SplitOptions,
    max_features: usize,
    left_out: Vec<usize>,
}

/// Where an [`AbsoluteErrorSplitter`]'s node has its rows, and what it may predict.
#[derive(Clone, Debug)]
pub struct Node {
    rows: Range<usize>,
    bounds: Bounds,
}

/// The working space of an [`AbsoluteErrorSplitter`].
#[derive(Debug, Default)]
pub struct Scratch {
    rows: Vec<u32>,
    /// The features that may be drawn; in rising order between searches.
    feature_sampler: FeatureSampler,
    tables: RuleTables,
}

impl<'a> AbsoluteErrorSplitter<'a> {
    /// A splitter of `data`, or the reason why the options do not suit it.
    pub fn new(data: &'a Dataset, options: SplitOptions) -> Result<Self, Error> {
        let Target::Values(targets) = data.target() else {
            return Err(Error::needs(
                "the absolute-error criterion",
                "numbers, but the target is classes",
            ));
        };
        check_monotone(data, &options.monotone)?;
        let left_out = left_out(data, &options);
        let max_features = options.max_features.of(data.n_features())?;
        Ok(Self { data, targets, options, max_features, left_out })
    }

    /// The features that are never split on; see [`CategorySplits::EachNode`](crate::CategorySplits::EachNode).
    pub fn left_out(&self) -> &[usize] {
        &self.left_out
    }
}

impl Splitter for AbsoluteErrorSplitter<'_> {
    type Rule = BinaryRule;
    type Node = Node;
    type Plan = Cut;
    type Scratch = Scratch;

    fn data(&self) -> &Dataset {
        self.data
    }

    fn root(&self, growth: Growth<'_>, _rng: &mut Rng, scratch: &mut Scratch) -> Node {
        let is_allowed = |feature: &usize| self.left_out.binary_search(feature).is_err();
        let allowed = (0..self.data.n_features()).filter(is_allowed);
        *scratch = Scratch {
            rows: growth.bag.rows().collect(),
            feature_sampler: FeatureSampler::new(allowed.map(|feature| feature as u32).collect()),
            tables: RuleTables::default(),
        };
        Node { rows: 0..scratch.rows.len(), bounds: Bounds::NONE }
    }

    fn n_rows(&self, node: &Node) -> usize {
        node.rows.len()
    }

    fn find(
        &self,
        node: &mut Node,
        growth: Growth<'_>,
        rng: &mut Rng,
        Scratch { rows, feature_sampler, .. }: &mut Scratch,
    ) -> Option<Split<Cut>> {
        let view = NodeView::new(self.data, growth, &rows[node.rows.clone()]);
        if view.is_pure() {
            return None;
        }
        let mut search =
            Search::new(view.with_bounds(node.bounds), growth, self.targets, &self.options);
        let mut n_varying = 0;
        // Each feature of a large node takes long enough for a user to notice.
        let goes_on = || growth.runner.check().is_ok();
        // Every feature that tells two rows apart does it equally well.
        let is_pair = view.rows().len() == 2 && self.options.monotone.is_empty();
        while n_varying < if is_pair { 1 } else { self.max_features }
            && goes_on()
            && let Some(feature) = feature_sampler.draw(rng)
        {
            n_varying += usize::from(search.try_feature(feature, rng));
        }
        feature_sampler.refill();
        search.finish().map(|(gain, plan)| Split { plan, gain: gain / self.targets.len() as f64 })
    }

    fn apply(
        &self,
        Node { rows, bounds }: Node,
        cut: Cut,
        _growth: Growth<'_>,
        scratch: &mut Scratch,
        children: &mut Vec<Node>,
    ) -> BinaryRule {
        let middle = cut.medians[0].midpoint(cut.medians[1]);
        let (lower, upper) = (Bounds { high: middle, ..bounds }, Bounds { low: middle, ..bounds });
        let [left, right] = match direction(&self.options, cut.feature) {
            Monotone::Free => [bounds, bounds],
            Monotone::Rising => [lower, upper],
            Monotone::Falling => [upper, lower],
        };
        let column = &self.data.columns()[cut.feature];
        let rule = cut.into_rule(column, &mut scratch.tables);
        let branch = |&row: &u32| rule.branch(&self.data.row(row as usize), &scratch.tables);
        let own = &mut scratch.rows[rows.clone()];
        own.sort_by_cached_key(branch);
        let end_of_left = rows.start + own.partition_point(|row| branch(row) == 0);
        children.push(Node { rows: rows.start..end_of_left, bounds: left });
        children.push(Node { rows: end_of_left..rows.end, bounds: right });
        rule
    }

    fn view<'a>(
        &'a self,
        node: &Node,
        growth: Growth<'a>,
        scratch: &'a mut Scratch,
    ) -> NodeView<'a> {
        NodeView::new(self.data, growth, &scratch.rows[node.rows.clone()]).with_bounds(node.bounds)
    }

    fn impurity(&self, node: &NodeView<'_>) -> f64 {
        loss(node, self.targets) / node.weight() / self.targets.len() as f64
    }

    fn finish(&self, scratch: &mut Scratch) -> RuleTables {
        std::mem::take(&mut scratch.tables)
    }
}

impl Replay for AbsoluteErrorSplitter<'_> {}

/// The weighted sum of a node's distances from its median, over all outputs.
fn loss(node: &NodeView<'_>, targets: &[Vec<f64>]) -> f64 {
    let of_output = |values: &Vec<f64>| -> f64 {
        let median = node.median(values);
        node.weighted_rows().map(|(row, weight)| weight * (values[row] - median).abs()).sum()
    };
    targets.iter().map(of_output).sum()
}

fn direction(options: &SplitOptions, feature: usize) -> Monotone {
    options.monotone.get(feature).copied().unwrap_or_default()
}
