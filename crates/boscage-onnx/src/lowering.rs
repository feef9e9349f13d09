//! Rules as the two-way tests that ONNX has.
//!
//! An ID3 split of `n` branches becomes `n - 1` tests. A test of a set takes 8 bytes for each level
//! that it lists, and a slot 4 bytes for each of the column's levels.

use std::collections::BTreeMap;
use std::ops::Range;

use boscage::ColumnKind;
use boscage::data::Schema;
use boscage::model::AnyTree;
use boscage::split::{BinaryRule, LevelTest, MultiwayRule, Rule};
use foldhash::HashMap;

use crate::slots::{Slot, Slots};

/// A question about one column of the matrix.
pub(crate) struct Test {
    pub(crate) slot: Slot,
    pub(crate) holds_for: Values,
    pub(crate) holds_for_missing: bool,
}

pub(crate) enum Values {
    AtMost(f64),
    /// Some levels of a feature, never none, by their places in its own slot.
    Among {
        feature: usize,
        places: Vec<f64>,
    },
}

impl Test {
    fn at_most(slot: Slot, threshold: f64, holds_for_missing: bool) -> Self {
        Self { slot, holds_for: Values::AtMost(threshold), holds_for_missing }
    }

    /// Whether a category or a boolean has one of some levels, which rise.
    fn among(slots: &mut Slots<'_>, feature: usize, levels: &[u32]) -> Self {
        let slot = slots.own(feature);
        let places = levels.iter().map(|&level| slots.own_place(feature, level));
        match levels {
            [] => Self::at_most(slot, -1.0, false),
            _ if levels.len() == slots.n_levels(feature) => Self::present(slot),
            _ => {
                let holds_for = Values::Among { feature, places: places.collect() };
                Self { slot, holds_for, holds_for_missing: false }
            }
        }
    }

    pub(crate) fn present(slot: Slot) -> Self {
        Self::at_most(slot, f64::INFINITY, false)
    }
}

/// Where a test leads.
#[derive(Clone, Copy)]
pub(crate) enum Next {
    Node(usize),
    Leaf(usize),
}

pub(crate) struct Node {
    pub(crate) test: Test,
    /// If the test holds, and if not.
    pub(crate) next: [Next; 2],
}

/// A tree whose rules are known to be of one type.
pub(crate) struct Typed<'a, R> {
    nodes: &'a dyn AnyTree,
    rule: std::marker::PhantomData<R>,
}

impl<R> Clone for Typed<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Typed<'_, R> {}

impl<'a, R: Rule> Typed<'a, R> {
    pub(crate) fn of(nodes: &'a dyn AnyTree) -> Option<Self> {
        (nodes.n_splits() == 0 || nodes.rule::<R>(0).is_some())
            .then_some(Self { nodes, rule: Default::default() })
    }

    fn rule(self, split: usize) -> &'a R {
        self.nodes.rule(split).expect("a tree's rules are of one type").0
    }

    /// The tree must have a split.
    fn tables(self) -> &'a R::Tables {
        self.nodes.rule::<R>(0).expect("a tree's rules are of one type").1
    }
}

/// A rule that comes apart into tests.
pub(crate) trait Lower: Rule {
    /// What the tests of one tree share.
    type Shared;

    /// The least number of places that [`share`](Self::share) adds to the slots.
    fn n_places(_tree: Typed<'_, Self>, _schema: &Schema) -> usize {
        0
    }

    fn share(tree: Typed<'_, Self>, slots: &mut Slots<'_>) -> Self::Shared;

    /// A test that divides two or more branches, into those for which it holds and the rest.
    fn divide(
        &self,
        branches: Range<usize>,
        tables: &Self::Tables,
        shared: &Self::Shared,
        slots: &mut Slots<'_>,
    ) -> (Test, [Range<usize>; 2]);
}

/// The nodes of a tree, each before those that it leads to. A tree of one leaf has none.
pub(crate) fn lower<R: Lower>(tree: Typed<'_, R>, slots: &mut Slots<'_>) -> Vec<Node> {
    let shared = R::share(tree, slots);
    let all_branches = |split| (split, 0..tree.nodes.children(split).len());
    let mut to_come: Vec<_> = tree.nodes.root().split().map(all_branches).into_iter().collect();
    let mut nodes = Vec::with_capacity(tree.nodes.n_splits());
    while let Some((split, branches)) = to_come.get(nodes.len()).cloned() {
        let (test, sides) = tree.rule(split).divide(branches, tree.tables(), &shared, slots);
        let next = sides.map(|side| {
            let first = tree.nodes.children(split)[side.start];
            to_come.push(match (side.len(), first.leaf()) {
                (1, Some(leaf)) => return Next::Leaf(leaf),
                (1, None) => all_branches(first.to_bits() as usize),
                _ => (split, side),
            });
            Next::Node(to_come.len() - 1)
        });
        nodes.push(Node { test, next });
    }
    limit_copies(&mut nodes, slots);
    nodes
}

/// The nodes whose leaf `i` has the values from `starts[i - 1]` up to `starts[i]`.
pub(crate) fn bisect(slot: Slot, starts: &[f64]) -> Vec<Node> {
    if starts.is_empty() {
        return vec![Node { test: Test::present(slot), next: [Next::Leaf(0); 2] }];
    }
    let (mut to_come, mut nodes) = (vec![(0, starts.len() + 1)], Vec::new());
    while let Some(&(first, end)) = to_come.get(nodes.len()) {
        let middle = usize::midpoint(first, end);
        let next = [(first, middle), (middle, end)].map(|(first, end)| {
            if end - first == 1 {
                return Next::Leaf(first);
            }
            to_come.push((first, end));
            Next::Node(to_come.len() - 1)
        });
        nodes.push(Node { test: Test::at_most(slot, starts[middle - 1].next_down(), true), next });
    }
    nodes
}

/// Some releases of onnxruntime load a test of a set by copying all below its first branch for each
/// member, which compounds with depth. A test that would cost many copies gets a slot instead.
fn limit_copies(nodes: &mut [Node], slots: &mut Slots<'_>) {
    const MAX_COPIED_NODES: usize = 1024;
    let mut n_nodes = vec![0; nodes.len()];
    for (at, Node { test, next }) in nodes.iter_mut().enumerate().rev() {
        let [first, second] = next.map(|next| match next {
            Next::Node(node) => n_nodes[node],
            Next::Leaf(_) => 1,
        });
        n_nodes[at] = 1 + first + second;
        if let Values::Among { feature, places } = &test.holds_for {
            match (places.len() - 1) * (1 + first) {
                n_copied @ ..=MAX_COPIED_NODES => n_nodes[at] += n_copied,
                _ => *test = Test::at_most(slots.of_set(*feature, places), 0.0, false),
            }
        }
    }
}

impl Lower for BinaryRule {
    /// For each feature and order of many levels, its slot and where it is cut.
    type Shared = HashMap<(usize, u32), (Slot, Vec<u32>)>;

    fn n_places(tree: Typed<'_, Self>, schema: &Schema) -> usize {
        orders(tree).keys().map(|&(feature, _)| schema.levels(feature).len()).sum()
    }

    fn share(tree: Typed<'_, Self>, slots: &mut Slots<'_>) -> Self::Shared {
        let mut masks = BTreeMap::<usize, Vec<u32>>::new();
        for rule in (0..tree.nodes.n_splits()).map(|split| tree.rule(split)) {
            if let Some(LevelTest::Mask(mask)) = rule.level_test(tree.tables()) {
                masks.entry(rule.feature()).or_default().push(mask);
            }
        }
        masks.into_iter().for_each(|(feature, masks)| slots.add_order_for(feature, masks));
        let mut shared = Self::Shared::default();
        for ((feature, order), (rule, mut cuts)) in orders(tree) {
            cuts.sort_unstable();
            cuts.dedup();
            // A level's place is the number of cuts before it.
            let place = |key| cuts.partition_point(|&last_left| last_left < key) as f32;
            let levels = 0..slots.n_levels(feature) as u32;
            let keys = levels.map(|level| rule.level_key(level, tree.tables()));
            let slot = slots.add(feature, keys.map(|key| key.map_or(f32::NAN, place)).collect());
            shared.insert((feature, order), (slot, cuts));
        }
        shared
    }

    fn divide(
        &self,
        _branches: Range<usize>,
        tables: &Self::Tables,
        orders: &Self::Shared,
        slots: &mut Slots<'_>,
    ) -> (Test, [Range<usize>; 2]) {
        let (feature, missing_right) = (self.feature(), self.missing_right());
        let before = |slot, cut: usize, is_right| {
            (Test::at_most(slot, cut as f64 - 1.0, missing_right == is_right), is_right)
        };
        let (test, holds_on_the_right) = match self.level_test(tables) {
            None => {
                let threshold = self.threshold(tables).expect("a rule on numbers has a threshold");
                (
                    Test::at_most(
                        slots.own(feature),
                        slots.own_threshold(feature, threshold),
                        !missing_right,
                    ),
                    false,
                )
            }
            Some(LevelTest::Ordered { order, last_left }) => {
                let (slot, cuts) = &orders[&(feature, order)];
                before(*slot, cuts.partition_point(|&cut| cut <= last_left), false)
            }
            Some(LevelTest::Mask(mask)) if let Some(run) = slots.run(feature, mask) => {
                before(run.slot, run.cut as usize, run.is_first)
            }
            Some(LevelTest::Mask(_)) => {
                let mut levels: Vec<u32> = (0..slots.n_levels(feature) as u32).collect();
                levels.retain(|&level| self.goes_right(level.into(), tables) != missing_right);
                (Test::among(slots, feature, &levels), !missing_right)
            }
            Some(LevelTest::Listed(levels)) => {
                (Test::among(slots, feature, levels), !missing_right)
            }
        };
        (test, if holds_on_the_right { [1..2, 0..1] } else { [0..1, 1..2] })
    }
}

/// For each feature and order of many levels that a tree has, one of its rules and all their cuts.
fn orders(tree: Typed<'_, BinaryRule>) -> BTreeMap<(usize, u32), (BinaryRule, Vec<u32>)> {
    let mut orders = BTreeMap::new();
    for &rule in (0..tree.nodes.n_splits()).map(|split| tree.rule(split)) {
        if let Some(LevelTest::Ordered { order, last_left }) = rule.level_test(tree.tables()) {
            orders.entry((rule.feature(), order)).or_insert((rule, Vec::new())).1.push(last_left);
        }
    }
    orders
}

/// Any last branch for the other values is set apart, and then the rest are halved.
impl Lower for MultiwayRule {
    type Shared = ();

    fn share(_tree: Typed<'_, Self>, _slots: &mut Slots<'_>) {}

    fn divide(
        &self,
        Range { start, end }: Range<usize>,
        (): &(),
        (): &(),
        slots: &mut Slots<'_>,
    ) -> (Test, [Range<usize>; 2]) {
        let (feature, middle) = (self.feature(), start.midpoint(end));
        let (slot, is_boolean) =
            (slots.own(feature), slots.schema.kind(feature) == ColumnKind::Boolean);
        let (test, cut) = match self {
            Self::Levels { levels, .. } if end <= levels.len() => {
                (Test::at_most(slot, slots.own_place(feature, levels[middle - 1]), false), middle)
            }
            Self::Levels { levels, .. } if is_boolean && levels.len() == 2 => {
                (Test::present(slot), 2)
            }
            Self::Levels { levels, .. } => (Test::among(slots, feature, levels), end - 1),
            Self::Intervals { thresholds, .. } if end > thresholds.len() + 1 => {
                (Test::present(slot), end - 1)
            }
            Self::Intervals { thresholds, missing, .. } => {
                let threshold = slots.own_threshold(feature, thresholds[middle - 1]);
                (Test::at_most(slot, threshold, (*missing as usize) < middle), middle)
            }
        };
        (test, [start..cut, cut..end])
    }
}
