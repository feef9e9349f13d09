//! [`BinarySplitter`], which joins the parts of the search.

use std::ops::Range;

use boscage_data::Dataset;
use boscage_index::{Bitset, IndexSet};
use boscage_sample::{Bag, Rng};

use super::choice::Choice;
use super::draw::{Constants, Draw};
use super::intersect::{Intersect, IntersectSpace, LevelIndex, SetNode, Source};
use super::orders::{MISSING_LAST, Orders};
use super::rows::{ByClass, RowList};
use super::scan::{Scan, ScanSpace};
use super::search::{Counter, Histogram, Judge, Probe, Scores, Standard, TINY, Tiny};
use super::shape::Shape;
use super::tally::{Recipe, Tally};
use crate::{
    BinaryRule, Bounds, Criterion, Cuts, Error, Growth, Monotone, NodeView, RuleTables, Split,
    SplitOptions, Splitter,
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
    index: LevelIndex<S>,
}

/// A node of a [`BinarySplitter`].
pub struct Node<S> {
    /// Its place in the [`RowList`]. While it is a set, the place is only reserved.
    range: Range<u32>,
    set: Option<Box<SetNode<S>>>,
    constants: Constants,
    bounds: Bounds,
}

/// The working space of a [`BinarySplitter`].
#[derive(Debug, Default)]
pub struct Scratch {
    rows: RowList,
    counts_are_weights: bool,
    orders: Orders,
    pool: Vec<u32>,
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
        let order = ByClass::new(
            data.n_rows(),
            data.target().as_labels().map(|labels| &labels.classes[..]),
        );
        let index =
            LevelIndex::new(if shape.set_rows < data.n_rows() { data.n_features() } else { 0 });
        Ok(Self { data, criterion: Box::new(criterion), options, shape, order, index })
    }

    /// The features that are never split on; see [`CategorySplits::EachNode`](crate::CategorySplits::EachNode).
    pub fn left_out(&self) -> &[usize] {
        &self.shape.left_out
    }

    fn source<'s>(&'s self, orders: &'s Orders) -> Source<'s, S> {
        Source { index: &self.index, columns: self.data.columns(), order: &self.order, orders }
    }
}

impl<S: IndexSet> Node<S> {
    #[inline]
    fn range(&self) -> Range<usize> {
        self.range.start as usize..self.range.end as usize
    }

    /// Writes a set's rows to their place in the list.
    #[inline]
    fn list_rows(&self, bag: &Bag, list: &mut RowList) {
        if let Some(set) = &self.set {
            set.visit_rows(|rows| list.write(self.range().start, rows, bag));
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
        /// Past this, a position for each draw costs more than intersecting saves.
        const MAX_DRAWS_PER_ROW: u64 = 8;
        let n_draws: u64 = bag.counts().iter().map(|&count| u64::from(count)).sum();
        let n_rows = bag.counts().iter().filter(|&&count| count > 0).count();
        scratch.counts_are_weights = bag.weights().is_none() && n_draws <= Tally::MAX_WEIGHT;
        scratch.cuts.level = self.options.simd;
        scratch.orders.draw(self.data, &self.shape.categorical, self.options.categories, bag, rng);
        if scratch.pool.len() != self.data.n_features() {
            scratch.pool = (0..self.data.n_features() as u32).collect();
        }
        scratch.rows.reserve(n_rows);
        let is_set = n_rows > self.shape.set_rows
            && scratch.counts_are_weights
            && n_draws <= MAX_DRAWS_PER_ROW * n_rows as u64;
        let set = is_set.then(|| Box::new(SetNode::root(bag, &self.order, self.data.n_features())));
        if !is_set {
            scratch.rows.write(
                0,
                self.order.rows.iter().copied().zip(self.order.classes.iter().copied()),
                bag,
            );
        }
        Node { range: 0..n_rows as u32, set, constants: Constants::default(), bounds: Bounds::NONE }
    }

    #[inline]
    fn n_rows(&self, node: &Node<S>) -> usize {
        node.range.len()
    }

    fn find(
        &self,
        node: &mut Node<S>,
        growth: Growth<'_>,
        rng: &mut Rng,
        scratch: &mut Scratch,
    ) -> Option<Split<Choice>> {
        let Scratch {
            rows, orders, pool, tally, cuts, scores, tiny, batch, scan, intersect, ..
        } = scratch;
        let (n_rows, columns, target) = (node.range.len(), self.data.columns(), self.data.target());
        if n_rows <= self.shape.set_rows {
            node.list_rows(growth.bag, rows);
            node.set = None;
        }
        let listed = rows.node(node.range());
        if node.set.is_none() && target.as_labels().is_some() && listed.has_one_class() {
            return None;
        }
        let recipe = Recipe {
            target,
            bag: growth.bag,
            counts_are_weights: scratch.counts_are_weights,
            centres: self.criterion.ignores_offset(),
            counts_rows: growth.limits.min_rows > 1,
        };
        let varies = match &mut node.set {
            None => tally.prepare(&listed, recipe, cuts),
            Some(set) => {
                set.count_classes(intersect);
                tally.prepare_totals(intersect.class_counts.iter().copied(), n_rows, recipe, cuts)
            }
        };
        if !varies {
            return None;
        }

        let monotone = &self.options.monotone[..];
        let standard = Standard {
            criterion: &*self.criterion,
            limits: growth.limits,
            monotone,
            bounds: node.bounds,
        };
        let mut judge = Judge::new(standard, tally, cuts, scores);
        // Every feature that tells two rows apart does it equally well.
        let n_wanted = if n_rows == 2 && monotone.is_empty() { 1 } else { self.shape.max_features };
        let mut draw =
            Draw::new(pool, n_wanted, &self.shape.left_out, &mut node.constants, rng.clone());
        let mut search = |counter: &mut dyn Counter| {
            Histogram {
                columns,
                options: &self.options,
                n_rows,
                rng,
                counter,
                judge: &mut judge,
                batch,
            }
            .search(&mut draw);
        };
        match &node.set {
            Some(set) => {
                search(&mut Intersect::new(set, recipe.counts_rows, self.source(orders), intersect))
            }
            None if n_rows <= TINY && self.shape.compares_pairs => {
                tiny.search(listed.rows(), columns, orders, &mut draw, &mut judge);
            }
            None => search(&mut Scan::new(
                self.options.simd,
                columns,
                listed.rows(),
                orders,
                tally,
                scan,
            )),
        }
        judge.verdict().map(|split| Split { gain: split.gain / target.n_outputs() as f64, ..split })
    }

    fn apply(
        &self,
        node: Node<S>,
        choice: Choice,
        _growth: Growth<'_>,
        scratch: &mut Scratch,
        children: &mut Vec<Node<S>>,
    ) -> BinaryRule {
        let Scratch { rows, orders, tally, scan, .. } = scratch;
        let (level, columns, range) = (self.options.simd, self.data.columns(), node.range());
        let ([left_set, right_set], division) = match node.set {
            Some(set) => {
                let (sets, division) = set.split(&choice, &self.source(orders));
                (sets.map(|set| Some(Box::new(set))), division)
            }
            None => {
                let scan =
                    Scan::new(level, columns, rows.node(range.clone()).rows(), orders, tally, scan);
                scan.load_side_keys(choice.feature, &choice.test);
                (
                    [None, None],
                    rows.partition(
                        level,
                        range,
                        scratch.scan.side_keys(),
                        choice.test.last_left(),
                        choice.missing_right,
                    ),
                )
            }
        };
        let mut bounds = [node.bounds; 2];
        if let Some(middle) = choice.middle.filter(|_| division.lowest_right != MISSING_LAST) {
            let lower = usize::from(self.options.monotone[choice.feature] == Monotone::Falling);
            (bounds[lower].high, bounds[1 - lower].low) = (middle, middle);
        }
        let (Range { start, end }, constants) = (node.range, node.constants);
        let middle = start + division.n_left as u32;
        children.push(Node { range: start..middle, set: left_set, constants, bounds: bounds[0] });
        children.push(Node { range: middle..end, set: right_set, constants, bounds: bounds[1] });
        let column = &columns[choice.feature];
        choice.into_rule(column, division, orders)
    }

    #[inline]
    fn view<'v>(
        &'v self,
        node: &Node<S>,
        growth: Growth<'v>,
        scratch: &'v mut Scratch,
    ) -> NodeView<'v> {
        node.list_rows(growth.bag, &mut scratch.rows);
        let listed = scratch.rows.node(node.range());
        let mut view = NodeView::new(self.data, growth, listed.rows()).with_bounds(node.bounds);
        view.known_pure |= self.data.target().as_labels().is_some() & listed.has_one_class();
        view
    }

    #[inline]
    fn impurity(&self, node: &NodeView<'_>) -> f64 {
        if node.known_pure {
            0.0
        } else {
            self.criterion.impurity(node) / self.data.target().n_outputs() as f64
        }
    }

    fn finish(&self, scratch: &mut Scratch) -> RuleTables {
        std::mem::take(&mut scratch.orders.tables)
    }
}
