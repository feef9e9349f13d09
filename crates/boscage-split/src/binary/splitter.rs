//! [`BinarySplitter`], which joins the parts of the search.

use std::cell::OnceCell;
use std::ops::Range;

use boscage_data::{Dataset, Target};
use boscage_index::{Bitset, IndexSet};
use boscage_sample::{AllRows, Bag, Rng, Sampler};

use super::choice::Choice;
use super::draw::{Candidates, FeatureDraw, FeaturePool};
use super::features::Features;
use super::intersect::{Intersect, IntersectSpace, LevelIndex, SetNode, Source};
use super::node_stats::{NodeStats, Scored, StatsSpec};
use super::orders::{MISSING_LAST, Orders};
use super::relabel::{Relabelled, root_target};
use super::rows::{ByClass, RowList};
use super::scan::ScanSpace;
use super::search::{
    Constraints, FeatureBins, Histogram, Scores, SplitEvaluator, TINY, Tiny, TinyNode,
};
use super::strategy::Strategy;
use crate::{
    BinaryRule, Bounds, Criterion, Cuts, Error, Growth, LeafLimits, Monotone, NodeView, Replay,
    Response, RuleTables, Split, SplitOptions, Splitter, Thresholds,
};

/// Splits on one feature at a time, in two: the splitter of CART, random forests and extra trees.
///
/// `S` is the kind of set that it intersects when it does not scan; see
/// [`Counting`](crate::Counting).
pub struct BinarySplitter<'a, S = Bitset> {
    data: &'a Dataset,
    criterion: Box<dyn Criterion + 'a>,
    response: Option<Box<dyn Response + 'a>>,
    /// Whether splits are scored on one output of classes. Rows then lie class by class.
    has_labels: bool,
    /// What the criterion's two promises about numeric sums say.
    ignores_offset: bool,
    shares_one_scale: bool,
    options: SplitOptions,
    strategy: Strategy,
    order: ByClass,
    features: Features<'a>,
    index: LevelIndex<S>,
}

/// A node of a [`BinarySplitter`].
pub struct Node<S> {
    /// Its place in the [`RowList`]. While it is a set, the place is only reserved.
    range: Range<u32>,
    set: Option<Box<SetNode<S>>>,
    /// Exact if the counts are the weights.
    weight: f64,
    candidates: Candidates,
    bounds: Bounds,
}

/// The working space of a [`BinarySplitter`].
#[derive(Debug, Default)]
pub struct Scratch {
    rows: RowList,
    counts_are_weights: bool,
    orders: Orders,
    pool: FeaturePool,
    stats: NodeStats,
    relabelled: Relabelled,
    cuts: Cuts,
    scores: Scores,
    tiny: Tiny,
    batch: Vec<FeatureBins>,
    scan: ScanSpace,
    intersect: IntersectSpace,
}

impl<'a> BinarySplitter<'a> {
    /// A splitter of `data`, or the reason why the criterion or options do not suit it.
    pub fn new(
        data: &'a Dataset,
        criterion: impl Criterion + 'a,
        options: SplitOptions,
    ) -> Result<Self, Error> {
        Self::with_sets(data, criterion, options)
    }

    /// A splitter that scores each node on the statistics that `response` gives it, and not on the
    /// target. It reports no impurity, and takes no monotone constraint.
    ///
    /// Where a category's levels are ordered by their mean once for each tree, it is the mean of one
    /// of the root's statistics.
    pub fn with_response(
        data: &'a Dataset,
        response: impl Response + 'a,
        criterion: impl Criterion + 'a,
        options: SplitOptions,
    ) -> Result<Self, Error> {
        if response.n_statistics() == 0 {
            return Err(Error::setting("n_statistics", 0, "at least 1"));
        }
        if options.monotone.iter().any(|&way| way != Monotone::Free) {
            return Err(Error::needs(
                "a monotone constraint",
                "splits on the target, not on a response",
            ));
        }
        response.check(data)?;
        let all_rows = AllRows.draw(data, 0, &mut Rng::new(0));
        root_target(&response, data, &all_rows)
            .map(|target| criterion.check(&target))
            .transpose()?;
        let options = SplitOptions { monotone: Vec::new(), ..options };
        Self::build(data, Some(Box::new(response)), Box::new(criterion), options)
    }
}

impl<'a, S: IndexSet> BinarySplitter<'a, S> {
    /// As [`new`](BinarySplitter::new), with any kind of set.
    pub fn with_sets(
        data: &'a Dataset,
        criterion: impl Criterion + 'a,
        options: SplitOptions,
    ) -> Result<Self, Error> {
        criterion.check(data.target())?;
        Self::build(data, None, Box::new(criterion), options)
    }

    fn build(
        data: &'a Dataset,
        response: Option<Box<dyn Response + 'a>>,
        criterion: Box<dyn Criterion + 'a>,
        options: SplitOptions,
    ) -> Result<Self, Error> {
        let labels = data.target().as_labels().filter(|_| response.is_none());
        let strategy = Strategy::new(data, &options, labels.is_some())?;
        let mut order = ByClass::new(data.n_rows(), labels);
        if let Some(rows) = response.as_ref().and_then(|response| response.row_order()) {
            let mut sorted = rows.to_vec();
            sorted.sort_unstable();
            if sorted != order.rows {
                return Err(Error::needs("a response's order of rows", "each row once"));
            }
            order.rows = rows.to_vec();
        }
        Ok(Self {
            index: LevelIndex::new(data, &strategy, &order, options.counting)?,
            features: Features::new(data, &strategy, options.simd),
            has_labels: labels.is_some(),
            ignores_offset: criterion.ignores_offset(),
            shares_one_scale: criterion.shares_one_scale(),
            data,
            criterion,
            response,
            options,
            strategy,
            order,
        })
    }

    /// The features that are never split on; see [`CategorySplits::EachNode`](crate::CategorySplits::EachNode).
    pub fn left_out(&self) -> &[usize] {
        &self.strategy.left_out
    }

    fn source<'s>(&'s self, orders: &'s Orders) -> Source<'s, S> {
        Source { index: &self.index, data: self.data, orders }
    }

    /// Works out what each row of a node adds to a cut. Returns whether its target varies.
    #[inline]
    fn prepare(
        &self,
        node: &mut Node<S>,
        growth @ Growth { bag, limits, .. }: Growth<'_>,
        scratch: &mut Scratch,
    ) -> bool {
        let Scratch { rows, stats, relabelled, cuts, intersect, .. } = scratch;
        let n_rows = node.range.len();
        if n_rows <= self.strategy.set_rows {
            node.list_rows(bag, intersect, rows);
            node.set = None;
        }
        let spec = || StatsSpec {
            bag,
            counts_are_weights: scratch.counts_are_weights,
            centres: self.ignores_offset,
            shares_one_scale: self.shares_one_scale,
            counts_rows: limits.min_rows > 1,
        };
        let Some(set) = &mut node.set else {
            let listed = rows.node(node.range());
            let scored = match (&self.response, self.data.target()) {
                _ if self.has_labels && listed.only_class().is_some() => None,
                (None, Target::Classes(outputs)) => Some(Scored::Classes(outputs)),
                (None, Target::Values(outputs)) => Some(Scored::Values(outputs, listed.rows())),
                (Some(response), _) => {
                    relabelled.of(&**response, &NodeView::new(self.data, growth, listed.rows()))
                }
            };
            return scored.is_some_and(|scored| stats.prepare(&listed, scored, spec(), cuts));
        };
        set.count_classes(&self.index, intersect);
        stats.prepare_totals(intersect.class_counts.iter().copied(), n_rows, spec(), cuts)
    }

    /// The best split of a node that has just been [prepared](Self::prepare).
    #[inline]
    fn search(
        &self,
        node: &mut Node<S>,
        limits: LeafLimits,
        rng: &Rng,
        scratch: &mut Scratch,
    ) -> Option<Split<Choice>> {
        let Scratch { orders, pool, stats, cuts, scores, batch, .. } = scratch;
        let Self { options, features, .. } = self;
        let (rows, n_rows, columns) =
            (scratch.rows.node(node.range()), node.range.len(), features.columns);
        let (criterion, monotone, bounds) = (&*self.criterion, &options.monotone[..], node.bounds);
        let mut evaluator = SplitEvaluator::new(
            Constraints { criterion, limits, monotone, bounds },
            stats,
            cuts,
            scores,
        );
        // Every feature that tells two rows apart does it equally well.
        let n_wanted =
            if n_rows == 2 && monotone.is_empty() { 1 } else { self.strategy.max_features };
        let draw =
            &mut FeatureDraw::new(options.simd, pool, n_wanted, &mut node.candidates, rng.clone());
        match (&node.set, &mut evaluator) {
            (Some(set), evaluator) => {
                let (source, space) = (self.source(orders), &mut scratch.intersect);
                let counter = &mut Intersect::new(set, limits.min_rows > 1, source, space);
                Histogram { columns, options, n_rows, rng, counter, evaluator, batch }.search(draw);
            }
            (None, evaluator) if n_rows <= TINY && self.strategy.compares_pairs => {
                let random = (options.thresholds == Thresholds::Random).then_some(rng);
                scratch.tiny.search(&TinyNode { rows, features, orders, random }, draw, evaluator);
            }
            (None, evaluator) => {
                let counter = &mut scratch.scan.scan(
                    features,
                    (node.range.start as usize..node.range.end as usize, rows),
                    orders,
                    stats,
                    self.strategy.max_features,
                );
                Histogram { columns, options, n_rows, rng, counter, evaluator, batch }.search(draw);
            }
        }
        evaluator.best_split(node.candidates)
    }
}

impl<S: IndexSet> Node<S> {
    #[inline]
    fn range(&self) -> Range<usize> {
        self.range.start as usize..self.range.end as usize
    }

    /// Writes a set's rows to their place in the list.
    #[inline]
    fn list_rows(&self, bag: &Bag, space: &mut IntersectSpace, list: &mut RowList) {
        if let Some(set) = &self.set {
            list.write(self.range().start, set.rows(space), bag);
        }
    }
}

impl<S: IndexSet> Splitter for BinarySplitter<'_, S> {
    type Rule = BinaryRule;
    type Node = Node<S>;
    type Plan = Choice;
    type Scratch = Scratch;

    fn data(&self) -> &Dataset {
        self.data
    }

    fn root(
        &self,
        Growth { bag, .. }: Growth<'_>,
        rng: &mut Rng,
        scratch: &mut Scratch,
    ) -> Node<S> {
        let n_draws: u64 = bag.counts().iter().map(|&count| u64::from(count)).sum();
        let n_rows = bag.counts().iter().filter(|&&count| count > 0).count();
        let count_bits = bag.counts().iter().fold(0, |bits, count| bits | count);
        let counts_fit_tags = count_bits.leading_zeros() >= self.order.class_bits;
        scratch.counts_are_weights =
            counts_fit_tags && bag.weights().is_none() && n_draws <= NodeStats::MAX_WEIGHT;
        scratch.cuts.level = self.options.simd;
        let relabelled = OnceCell::new();
        let target = || {
            let of_root = || root_target(self.response.as_deref()?, self.data, bag);
            relabelled.get_or_init(of_root).as_ref().unwrap_or(self.data.target())
        };
        scratch.orders.draw(
            self.data,
            target,
            &self.strategy.categorical,
            self.options.categories,
            bag,
            rng,
        );
        let candidates = scratch.pool.start(&self.strategy, self.data.n_features());
        scratch.scan.forget();
        scratch.rows.start(n_rows, self.data.n_rows(), self.order.class_bits);
        let is_set = n_rows > self.strategy.set_rows && scratch.counts_are_weights;
        let set = is_set.then(|| Box::new(SetNode::root(bag, &self.index)));
        if !is_set {
            scratch.rows.write_all(&self.order, bag);
        }
        Node {
            range: 0..n_rows as u32,
            set,
            weight: n_draws as f64 * bag.unit(),
            candidates,
            bounds: Bounds::NONE,
        }
    }

    #[inline]
    fn n_rows(&self, node: &Node<S>) -> usize {
        node.range.len()
    }

    #[inline(always)]
    fn find(
        &self,
        node: &mut Node<S>,
        growth: Growth<'_>,
        rng: &mut Rng,
        scratch: &mut Scratch,
    ) -> Option<Split<Choice>> {
        if !self.prepare(node, growth, scratch) {
            return None;
        }
        let mut split = self.search(node, growth.limits, rng, scratch)?;
        if let (n_outputs @ 2.., None) = (self.data.target().n_outputs(), &self.response) {
            split.gain /= n_outputs as f64;
        }
        Some(split)
    }

    #[inline(always)]
    fn apply(
        &self,
        node: Node<S>,
        choice: Choice,
        _growth: Growth<'_>,
        scratch: &mut Scratch,
        children: &mut Vec<Node<S>>,
    ) -> BinaryRule {
        let Scratch { rows, orders, scan, .. } = scratch;
        let (column, range) = (&self.data.columns()[choice.feature], node.range());
        let ([left_set, right_set], partition) = match node.set {
            Some(set) => {
                let (sets, partition) = set.split(&choice, &self.source(orders));
                (sets.map(Some), partition)
            }
            None if let Some((partition, lefts)) = choice.known => {
                rows.partition_tiny(self.options.simd, range, lefts);
                ([None, None], partition)
            }
            None => {
                let keys = scan.side_keys(
                    &choice,
                    &self.features,
                    orders,
                    (range.clone(), rows.node(range.clone())),
                );
                ([None, None], rows.partition(self.options.simd, range, keys, &choice))
            }
        };
        let mut bounds = [node.bounds; 2];
        if let Some(middle) = choice.middle.filter(|_| partition.lowest_right != MISSING_LAST) {
            let lower = usize::from(self.options.monotone[choice.feature] == Monotone::Falling);
            (bounds[lower].high, bounds[1 - lower].low) = (middle, middle);
        }
        let (Range { start, end }, candidates) = (node.range, choice.candidates);
        let middle = start + partition.n_left as u32;
        let child = |side: usize, range, set| Node {
            range,
            set,
            weight: choice.weights[side],
            candidates,
            bounds: bounds[side],
        };
        children.push(child(0, start..middle, left_set));
        children.push(child(1, middle..end, right_set));
        choice.into_rule(column, partition, orders)
    }

    #[inline(always)]
    fn view<'v>(
        &'v self,
        node: &Node<S>,
        growth: Growth<'v>,
        scratch: &'v mut Scratch,
    ) -> NodeView<'v> {
        node.list_rows(growth.bag, &mut scratch.intersect, &mut scratch.rows);
        let listed = scratch.rows.node(node.range());
        let mut view = NodeView::new(self.data, growth, listed.rows()).with_bounds(node.bounds);
        if scratch.counts_are_weights {
            view.counts = (listed.tags, listed.class_bits);
            view.known_weight = Some(node.weight);
        }
        view.known_class = listed.only_class().filter(|_| self.has_labels);
        view
    }

    #[inline]
    fn impurity(&self, node: &NodeView<'_>) -> f64 {
        if node.is_plainly_pure() || self.response.is_some() {
            0.0
        } else {
            self.criterion.impurity(node) / self.data.target().n_outputs() as f64
        }
    }

    fn finish(&self, scratch: &mut Scratch) -> RuleTables {
        scratch.orders.finish(self.data)
    }
}

impl<S: IndexSet> Replay for BinarySplitter<'_, S> {
    /// A set that has thinned out is packed, or becomes a list, as it is prepared.
    fn adopt(&self, node: &mut Node<S>, _plan: &Choice, growth: Growth<'_>, scratch: &mut Scratch) {
        if node.set.is_some() {
            self.prepare(node, growth, scratch);
        }
    }
}
