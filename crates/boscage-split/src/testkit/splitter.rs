//! The laws of [`Splitter`] and [`FindRule`].

use boscage_data::{Dataset, Rows};
use boscage_sample::{AllRows, Bag, Bootstrap, Rng, Sampler};

use super::check_rule;
use super::trace::{Order, Trace};
use crate::{FindRule, Growth, LeafLimits, RowSplitter, Rule, Splitter};

/// Checks the laws of [`FindRule`], which are two of a splitter's, and those of its rules.
pub fn check_finder(finder: impl FindRule, data: &Dataset) {
    check_splitter(&RowSplitter::new(data, finder));
}

/// Checks every law, and those of the rules made, with several kinds of bag and limits.
pub fn check_splitter(splitter: &impl Splitter) {
    let data = splitter.data();
    let uneven = boscage_data::testkit::weighted(data);
    let bags = [
        AllRows.draw(data, 0, &mut Rng::new(0)),
        Bootstrap::default().draw(data, 0, &mut Rng::new(1)),
        AllRows.draw(&uneven, 0, &mut Rng::new(2)),
    ];
    let trace = Trace::of(splitter, Growth::new(&bags[0]));
    assert!(trace.splits().next().is_some(), "the kit needs data that the splitter can split");
    trace.splits().take(16).for_each(|(.., made, _)| check_rule(&made.rule, &trace.tables, data));
    for bag in &bags {
        for (min_rows, min_weight) in [(1, 0.0), (5, 0.0), (1, 7.5)] {
            let growth = Growth { limits: LeafLimits { min_rows, min_weight }, ..Growth::new(bag) };
            starts_with_the_bag(splitter, growth);
            sends_rows_where_the_rule_does(splitter, growth);
            keeps_to_the_leaf_limits(splitter, growth);
            gains_are_finite_and_not_negative(splitter, growth);
            depends_on_the_node_and_streams_alone(splitter, growth);
        }
    }
}

/// The root holds the rows of the bag, with their weights.
pub fn starts_with_the_bag(splitter: &impl Splitter, growth: Growth<'_>) {
    let root = &Trace::of(splitter, growth).nodes[&vec![]];
    let expected = growth.bag.rows().map(|row| (row as usize, growth.bag.weight(row as usize)));
    assert_eq!(root.rows, Vec::from_iter(expected), "starts_with_the_bag");
    assert_eq!(root.n_rows, root.rows.len(), "starts_with_the_bag: n_rows");
}

/// There is a child for each branch, with the rows that the rule sends there. One without rows
/// shows its parent's.
pub fn sends_rows_where_the_rule_does(splitter: &impl Splitter, growth: Growth<'_>) {
    const LAW: &str = "sends_rows_where_the_rule_does";
    let (trace, data) = (Trace::of(splitter, growth), splitter.data());
    for (path, node, made, children) in trace.splits() {
        assert_eq!(children.len(), made.rule.n_branches(), "{LAW}: the children of {path:?}");
        for (branch, child) in children.into_iter().enumerate() {
            let mut sent = node.rows.clone();
            sent.retain(|&(row, _)| made.rule.branch(&data.row(row), &trace.tables) == branch);
            assert_eq!(child.n_rows, sent.len(), "{LAW}: branch {branch} of {path:?}");
            let shown = if sent.is_empty() { &node.rows } else { &sent };
            assert_eq!(&child.rows, shown, "{LAW}: branch {branch} of {path:?}");
        }
    }
}

/// At least two children have rows, and each that has is large enough.
pub fn keeps_to_the_leaf_limits(splitter: &impl Splitter, growth: Growth<'_>) {
    const LAW: &str = "keeps_to_the_leaf_limits";
    for (path, _, _, mut children) in Trace::of(splitter, growth).splits() {
        children.retain(|child| child.n_rows > 0);
        assert!(children.len() >= 2, "{LAW}: the rows of {path:?} all go one way");
        for child in children {
            let weight: f64 = child.rows.iter().map(|(_, weight)| weight).sum();
            // A splitter may add weights in fixed point.
            let is_allowed = growth.limits.allow(child.n_rows, weight * (1.0 + 1e-4));
            assert!(is_allowed, "{LAW}: a child of {path:?} is {} rows of {weight}", child.n_rows);
        }
    }
}

/// A gain is finite and not negative.
pub fn gains_are_finite_and_not_negative(splitter: &impl Splitter, growth: Growth<'_>) {
    for (path, _, made, _) in Trace::of(splitter, growth).splits() {
        let is_lawful = (0.0..f64::INFINITY).contains(&made.gain);
        assert!(is_lawful, "gains_are_finite_and_not_negative: {} at {path:?}", made.gain);
    }
}

/// Another order of visits, in a scratch that has grown another tree, gives the same tree.
pub fn depends_on_the_node_and_streams_alone<S: Splitter>(splitter: &S, growth: Growth<'_>) {
    let outline = |trace: Trace<S>| {
        let nodes = trace.nodes.into_iter();
        nodes.map(|(path, visit)| (path, visit.rows, visit.split.map(|made| made.gain.to_bits())))
    };
    let mut scratch = S::Scratch::default();
    let other = Bag::new((0..splitter.data().n_rows()).map(|row| (row as u32 + 1) % 3).collect());
    Trace::new(splitter, Growth::new(&other), Order::DepthFirst, &mut scratch);
    let again = Trace::new(splitter, growth, Order::BreadthFirst, &mut scratch);
    let is_same = outline(Trace::of(splitter, growth)).eq(outline(again));
    assert!(is_same, "depends_on_the_node_and_streams_alone: the trees differ");
}
