//! [`BinarySplitter`], which joins the parts of the search.

use std::ops::Range;

use boscage_data::Dataset;
use boscage_index::{Bitset, IndexSet};
use boscage_sample::{Bag, Rng};

use super::choice::Choice;
use super::draw::{Candidates, Draw, Pool};
use super::features::Features;
use super::intersect::{Intersect, IntersectSpace, LevelIndex, SetNode, Source};
use super::orders::{MISSING_LAST, Orders};
use super::rows::{ByClass, RowList};
use super::scan::ScanSpace;
use super::search::{Histogram, Judge, Probe, Scores, Standard, TINY, Tiny, TinyNode};
use super::shape::Shape;
use super::tally::{Recipe, Tally};
use crate::{
    BinaryRule, Bounds, Criterion, Cuts, Error, Growth, LeafLimits, Monotone, NodeView, Replay,
    RuleTables, Split, SplitOptions, Splitter, Thresholds,
};

/// Splits on one feature at a time, in two: the splitter of CART, random forests and extra trees.
///
/// `S` is the kind of set that it intersects when it does not scan; see
/// [`Counting`](crate::Counting).
pub struct BinarySplitter<'a, S = Bitset> {
    data: &'a Dataset,
    criterion: Box<dyn Criterion + 'a>,
    options: SplitOptions,
    shape: Shape,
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
    pool: Pool,
    tally: Tally,
    cuts: Cuts,
    scores: Scores,
    tiny: Tiny,
    batch: Vec<Probe>,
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
}

impl<'a, S: IndexSet> BinarySplitter<'a, S> {
    /// As [`new`](BinarySplitter::new), with any kind of set.
    pub fn with_sets(
        data: &'a Dataset,
        criterion: impl Criterion + 'a,
        options: SplitOptions,
    ) -> Result<Self, Error> {
        criterion.check(data.target())?;
        let shape = Shape::new(data, &options)?;
        let order = ByClass::new(data.n_rows(), data.target().as_labels());
        let index = LevelIndex::new(data, &shape, &order, options.counting)?;
        let features = Features::new(data, &shape.by_row, options.simd);
        Ok(Self { data, criterion: Box::new(criterion), options, shape, order, features, index })
    }

    /// The features that are never split on; see [`CategorySplits::EachNode`](crate::CategorySplits::EachNode).
    pub fn left_out(&self) -> &[usize] {
        &self.shape.left_out
    }

    fn source<'s>(&'s self, orders: &'s Orders) -> Source<'s, S> {
        Source { index: &self.index, data: self.data, orders }
    }

    /// Works out what each row of a node adds to a cut. Returns whether its target varies.
    #[inline]
    fn tally(
        &self,
        node: &mut Node<S>,
        Growth { bag, limits, .. }: Growth<'_>,
        scratch: &mut Scratch,
    ) -> bool {
        let Scratch { rows, tally, cuts, intersect, .. } = scratch;
        let (n_rows, target) = (node.range.len(), self.data.target());
        if n_rows <= self.shape.set_rows {
            node.list_rows(bag, intersect, rows);
            node.set = None;
        }
        let recipe = || Recipe {
            target,
            bag,
            counts_are_weights: scratch.counts_are_weights,
            centres: self.criterion.ignores_offset(),
            counts_rows: limits.min_rows > 1,
        };
        let Some(set) = &mut node.set else {
            let listed = rows.node(node.range());
            let is_pure = target.as_labels().and(listed.only_class()).is_some();
            return !is_pure && tally.prepare(&listed, recipe(), cuts);
        };
        set.count_classes(&self.index, intersect);
        tally.prepare_totals(intersect.class_counts.iter().copied(), n_rows, recipe(), cuts)
    }

    /// The best split of a node that has just been [tallied](Self::tally).
    #[inline]
    fn search(
        &self,
        node: &mut Node<S>,
        limits: LeafLimits,
        rng: &Rng,
        scratch: &mut Scratch,
    ) -> Option<Split<Choice>> {
        let Scratch { orders, pool, tally, cuts, scores, batch, .. } = scratch;
        let Self { options, features, .. } = self;
        let (rows, n_rows, columns) =
            (scratch.rows.node(node.range()), node.range.len(), features.columns);
        let (criterion, monotone, bounds) = (&*self.criterion, &options.monotone[..], node.bounds);
        let mut judge =
            Judge::new(Standard { criterion, limits, monotone, bounds }, tally, cuts, scores);
        // Every feature that tells two rows apart does it equally well.
        let n_wanted = if n_rows == 2 && monotone.is_empty() { 1 } else { self.shape.max_features };
        let draw = &mut Draw::new(options.simd, pool, n_wanted, &mut node.candidates, rng.clone());
        match (&node.set, &mut judge) {
            (Some(set), judge) => {
                let (source, space) = (self.source(orders), &mut scratch.intersect);
                let counter = &mut Intersect::new(set, limits.min_rows > 1, source, space);
                Histogram { columns, options, n_rows, rng, counter, judge, batch }.search(draw);
            }
            (None, judge) if n_rows <= TINY && self.shape.compares_pairs => {
                let random = (options.thresholds == Thresholds::Random).then_some(rng);
                scratch.tiny.search(&TinyNode { rows, features, orders, random }, draw, judge);
            }
            (None, judge) => {
                let counter = &mut scratch.scan.scan(features, rows.rows(), orders, tally);
                Histogram { columns, options, n_rows, rng, counter, judge, batch }.search(draw);
            }
        }
        judge.verdict(node.candidates)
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
            counts_fit_tags && bag.weights().is_none() && n_draws <= Tally::MAX_WEIGHT;
        scratch.cuts.level = self.options.simd;
        scratch.orders.draw(self.data, &self.shape.categorical, self.options.categories, bag, rng);
        let candidates = scratch.pool.start(&self.shape.usable, self.data.n_features());
        scratch.rows.start(n_rows, self.order.class_bits);
        let is_set = n_rows > self.shape.set_rows && scratch.counts_are_weights;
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

    #[inline]
    fn find(
        &self,
        node: &mut Node<S>,
        growth: Growth<'_>,
        rng: &mut Rng,
        scratch: &mut Scratch,
    ) -> Option<Split<Choice>> {
        if !self.tally(node, growth, scratch) {
            return None;
        }
        let mut split = self.search(node, growth.limits, rng, scratch)?;
        if let n_outputs @ 2.. = self.data.target().n_outputs() {
            split.gain /= n_outputs as f64;
        }
        Some(split)
    }

    #[inline]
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
        let ([left_set, right_set], division) = match node.set {
            Some(set) => {
                let (sets, division) = set.split(&choice, &self.source(orders));
                (sets.map(Some), division)
            }
            None if let Some((division, lefts)) = choice.known => {
                rows.partition_tiny(self.options.simd, range, lefts);
                ([None, None], division)
            }
            None => {
                let keys = scan.side_keys(
                    &choice,
                    &self.features,
                    orders,
                    rows.node(range.clone()).rows(),
                );
                ([None, None], rows.partition(self.options.simd, range, keys, &choice))
            }
        };
        let mut bounds = [node.bounds; 2];
        if let Some(middle) = choice.middle.filter(|_| division.lowest_right != MISSING_LAST) {
            let lower = usize::from(self.options.monotone[choice.feature] == Monotone::Falling);
            (bounds[lower].high, bounds[1 - lower].low) = (middle, middle);
        }
        let (Range { start, end }, candidates) = (node.range, choice.candidates);
        let middle = start + division.n_left as u32;
        let child = |side: usize, range, set| Node {
            range,
            set,
            weight: choice.weights[side],
            candidates,
            bounds: bounds[side],
        };
        children.push(child(0, start..middle, left_set));
        children.push(child(1, middle..end, right_set));
        choice.into_rule(column, division, orders)
    }

    #[inline]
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
        view.known_class = self.data.target().as_labels().and(listed.only_class());
        view
    }

    #[inline]
    fn impurity(&self, node: &NodeView<'_>) -> f64 {
        if node.is_plainly_pure() {
            0.0
        } else {
            self.criterion.impurity(node) / self.data.target().n_outputs() as f64
        }
    }

    fn finish(&self, scratch: &mut Scratch) -> RuleTables {
        std::mem::take(&mut scratch.orders.tables)
    }
}

impl<S: IndexSet> Replay for BinarySplitter<'_, S> {
    /// A set that has thinned out is packed, or becomes a list, as it is tallied.
    fn adopt(&self, node: &mut Node<S>, _plan: &Choice, growth: Growth<'_>, scratch: &mut Scratch) {
        if node.set.is_some() {
            self.tally(node, growth, scratch);
        }
    }
}
