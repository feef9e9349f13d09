//! [`MultiwaySplitter`], which draws features and picks the best.

use std::ops::Range;

use boscage_data::{ColumnKind, Dataset};
use boscage_sample::Rng;

use super::MultiwayRule;
use super::cells::{Cell, Counter};
use super::mdl::Mdl;
use super::partition::Partition;
use crate::binary::is_like_an_id;
use crate::feature_sampler::FeatureSampler;
use crate::{Criterion, Error, Growth, LeafLimits, MaxFeatures, NodeView, Replay, Split, Splitter};

/// The splitter of ID3, for one output of classes.
///
/// Each level of a category or a boolean that the node has gets a branch, so such a feature is used
/// once on a path. A number is cut into intervals afresh at each node, by Fayyad and Irani's
/// minimum description length rule. Missing values and all other levels take one more branch; if
/// the node has no such row, that branch predicts as the node does.
///
/// Among the features drawn that gain at least their average, the highest
/// [`score`](Criterion::score) wins. A tie goes to the one drawn first, which favours no column.
pub struct MultiwaySplitter<'a> {
    data: &'a Dataset,
    classes: &'a [u32],
    criterion: Box<dyn Criterion + 'a>,
    max_features: usize,
    /// The features that may be split on.
    usable: Vec<u32>,
    left_out: Vec<usize>,
    /// Every row, class by class. Nodes keep this order.
    by_class: Vec<u32>,
}

/// A node of a [`MultiwaySplitter`].
#[derive(Clone, Debug)]
pub struct Node {
    /// Its place in the list of rows; the parent's, if it has no rows.
    shown: Range<usize>,
    n_rows: usize,
    /// A bit for each of the first 128 features that is known to have one value here.
    constant: u128,
}

/// A split that a [`MultiwaySplitter`] chose.
#[derive(Clone, Debug)]
pub struct Plan(MultiwayRule, Partition);

/// The working space of a [`MultiwaySplitter`].
#[derive(Debug, Default)]
pub struct Scratch {
    rows: Vec<u32>,
    feature_sampler: FeatureSampler,
    candidates: Vec<Candidate>,
    counter: Counter,
    mdl: Mdl,
    partition: Partition,
    sums: Vec<f64>,
    /// Each row of the node being split, with its branch.
    routed: Vec<(u32, u32)>,
    places: Vec<usize>,
}

#[derive(Clone, Copy, Debug)]
struct Candidate {
    feature: usize,
    gain: f64,
    score: f64,
}

impl<'a> MultiwaySplitter<'a> {
    /// A splitter that tries `max_features` at each node, drawn from those that can split it.
    pub fn new(
        data: &'a Dataset,
        criterion: impl Criterion + 'a,
        max_features: MaxFeatures,
    ) -> Result<Self, Error> {
        let labels = data.target().as_labels();
        let classes = &labels.ok_or_else(|| Error::needs("ID3", "one target of classes"))?.classes;
        criterion.check(data.target())?;
        let (left_out, usable): (Vec<_>, Vec<_>) = (0..data.n_features()).partition(|&feature| {
            let column = &data.columns()[feature];
            column.is_categorical() && is_like_an_id(feature, data)
        });
        let mut by_class: Vec<u32> = (0..data.n_rows() as u32).collect();
        by_class.sort_by_key(|&row| classes[row as usize]);
        Ok(Self {
            data,
            classes,
            criterion: Box::new(criterion),
            max_features: max_features.of(data.n_features())?,
            usable: usable.into_iter().map(|feature| feature as u32).collect(),
            left_out,
            by_class,
        })
    }

    /// The features that are never split on: on 100 rows or more, each category in which most
    /// values occur once. A column of names would otherwise take the root and predict nothing.
    pub fn left_out(&self) -> &[usize] {
        &self.left_out
    }

    fn divide(
        &self,
        feature: usize,
        cells: &[Cell],
        n_classes: usize,
        limits: LeafLimits,
        (partition, mdl): (&mut Partition, &mut Mdl),
    ) {
        match self.data.schema().kind(feature) {
            ColumnKind::Categorical | ColumnKind::Boolean => partition.set_levels(cells, limits),
            _ => partition.set_intervals(cells, n_classes, limits, mdl),
        }
    }

    /// Draws features until enough of them can split the node that the counter has loaded.
    fn draw(&self, node: &mut Node, limits: LeafLimits, rng: &mut Rng, scratch: &mut Scratch) {
        let Scratch { feature_sampler, candidates, counter, mdl, partition, sums, .. } = scratch;
        let n_classes = counter.n_classes;
        candidates.clear();
        while candidates.len() < self.max_features
            && let Some(feature) = feature_sampler.draw(rng)
        {
            let bit = 1u128.unbounded_shl(feature as u32);
            if node.constant & bit != 0 {
                continue;
            }
            let cells = counter.count(&self.data.columns()[feature]);
            if cells[0].code == cells[cells.len() - 1].code {
                node.constant |= bit;
                continue;
            }
            self.divide(feature, cells, n_classes, limits, (partition, mdl));
            let children = partition.children(cells, n_classes, sums);
            if children.len() >= 2 {
                let gain = self.criterion.gain(&children);
                let score = self.criterion.score(&children, gain);
                if !gain.is_nan() && !score.is_nan() {
                    candidates.push(Candidate { feature, gain: gain.clamp(0.0, f64::MAX), score });
                }
            }
        }
        feature_sampler.refill();
    }
}

/// Asking for an average gain is Quinlan's guard against a high ratio of two tiny numbers.
fn best(candidates: &[Candidate]) -> Option<Candidate> {
    let gains = candidates.iter().map(|candidate| candidate.gain);
    let average = gains.map(|gain| gain / candidates.len() as f64).sum::<f64>();
    let contenders = candidates.iter().filter(|candidate| candidate.gain >= average * (1.0 - 1e-9));
    contenders.copied().reduce(|best, next| if next.score > best.score { next } else { best })
}

impl Splitter for MultiwaySplitter<'_> {
    type Rule = MultiwayRule;
    type Node = Node;
    type Plan = Plan;
    type Scratch = Scratch;

    fn data(&self) -> &Dataset {
        self.data
    }

    fn root(&self, Growth { bag, .. }: Growth<'_>, _rng: &mut Rng, scratch: &mut Scratch) -> Node {
        scratch.feature_sampler = FeatureSampler::new(self.usable.clone());
        scratch.rows.clear();
        scratch.rows.extend(self.by_class.iter().filter(|&&row| bag.counts()[row as usize] > 0));
        Node { shown: 0..scratch.rows.len(), n_rows: scratch.rows.len(), constant: 0 }
    }

    fn n_rows(&self, node: &Node) -> usize {
        node.n_rows
    }

    fn find(
        &self,
        node: &mut Node,
        Growth { bag, limits, .. }: Growth<'_>,
        rng: &mut Rng,
        scratch: &mut Scratch,
    ) -> Option<Split<Plan>> {
        let rows = &scratch.rows[node.shown.start..][..node.n_rows];
        if self.classes[*rows.first()? as usize] == self.classes[*rows.last()? as usize] {
            return None;
        }
        scratch.counter.load(rows, self.classes, bag);
        self.draw(node, limits, rng, scratch);
        let Candidate { feature, gain, .. } = best(&scratch.candidates)?;

        let (column, n_classes) = (&self.data.columns()[feature], scratch.counter.n_classes);
        let (cells, mut partition) = (scratch.counter.count(column), Partition::default());
        self.divide(feature, cells, n_classes, limits, (&mut partition, &mut scratch.mdl));
        Some(Split { plan: Plan(partition.rule(feature, column, cells), partition), gain })
    }

    fn apply(
        &self,
        node: Node,
        Plan(rule, partition): Plan,
        _growth: Growth<'_>,
        Scratch { rows, routed, places, .. }: &mut Scratch,
        children: &mut Vec<Node>,
    ) -> MultiwayRule {
        let column = &self.data.columns()[rule.feature()];
        let route = |&row: &u32| (row, partition.branch(column.code(row as usize)) as u32);
        routed.clear();
        routed.extend(rows[node.shown.clone()].iter().map(route));
        places.clear();
        places.resize(partition.n_branches(), 0);
        routed.iter().for_each(|&(_, branch)| places[branch as usize] += 1);
        let mut start = node.shown.start;
        for place in places.iter_mut() {
            let n_rows = std::mem::replace(place, start);
            let shown = if n_rows == 0 { node.shown.clone() } else { start..start + n_rows };
            children.push(Node { shown, n_rows, constant: node.constant });
            start += n_rows;
        }
        for &(row, branch) in routed.iter() {
            rows[places[branch as usize]] = row;
            places[branch as usize] += 1;
        }
        rule
    }

    fn view<'v>(
        &'v self,
        node: &Node,
        growth: Growth<'v>,
        scratch: &'v mut Scratch,
    ) -> NodeView<'v> {
        NodeView::new(self.data, growth, &scratch.rows[node.shown.clone()])
    }

    fn impurity(&self, node: &NodeView<'_>) -> f64 {
        if node.is_pure() { 0.0 } else { self.criterion.impurity(node) }
    }
}

impl Replay for MultiwaySplitter<'_> {}
