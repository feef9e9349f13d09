//! Growing a tree with nothing but a splitter, and noting all that happens.

use std::collections::{BTreeMap, VecDeque};

use boscage_sample::Rng;

use crate::{Growth, Splitter, Tables};

/// Every node by the branches that lead to it, and what the rules share.
pub(super) struct Trace<S: Splitter> {
    pub(super) nodes: BTreeMap<Vec<usize>, Visit<S::Rule>>,
    pub(super) tables: Tables<S>,
}

pub(super) struct Visit<R> {
    /// What `n_rows` said.
    pub(super) n_rows: usize,
    /// The rows of its view with their weights, rising.
    pub(super) rows: Vec<(usize, f64)>,
    pub(super) split: Option<Made<R>>,
}

pub(super) struct Made<R> {
    pub(super) rule: R,
    pub(super) gain: f64,
    pub(super) n_children: usize,
}

/// A split's path, its node, what it made and its children.
pub(super) type Family<'a, R> = (&'a [usize], &'a Visit<R>, &'a Made<R>, Vec<&'a Visit<R>>);

#[derive(Clone, Copy)]
pub(super) enum Order {
    DepthFirst,
    /// Every node of a depth is searched before any is split, as in best-first growth.
    BreadthFirst,
}

impl<S: Splitter> Trace<S> {
    /// A splitter that fails to divide its rows would otherwise go on for ever.
    const MAX_DEPTH: usize = 64;

    pub(super) fn of(splitter: &S, growth: Growth<'_>) -> Self {
        Self::new(splitter, growth, Order::DepthFirst, &mut Default::default())
    }

    pub(super) fn new(
        splitter: &S,
        growth: Growth<'_>,
        order: Order,
        scratch: &mut S::Scratch,
    ) -> Self {
        let (mut nodes, mut found, mut rng) = (BTreeMap::new(), VecDeque::new(), Rng::new(0));
        let mut open = vec![(vec![], splitter.root(growth, &mut rng, scratch), rng)];
        loop {
            for (path, mut node, mut rng) in open.drain(..) {
                let n_rows = splitter.n_rows(&node);
                let mut rows =
                    Vec::from_iter(splitter.view(&node, growth, scratch).weighted_rows());
                rows.sort_by_key(|&(row, _)| row);
                nodes.insert(path.clone(), Visit { n_rows, rows, split: None });
                if n_rows >= 2 * growth.limits.min_rows
                    && path.len() < Self::MAX_DEPTH
                    && let Some(split) = splitter.find(&mut node, growth, &mut rng, scratch)
                {
                    found.push_back((path, node, rng, split));
                }
            }
            let next = match order {
                Order::DepthFirst => found.pop_back(),
                Order::BreadthFirst => found.pop_front(),
            };
            let Some((path, node, rng, split)) = next else {
                return Self { nodes, tables: splitter.finish(scratch) };
            };
            let mut children = Vec::new();
            let rule = splitter.apply(node, split.plan, growth, scratch, &mut children);
            let made = Made { rule, gain: split.gain, n_children: children.len() };
            nodes.entry(path.clone()).and_modify(|visit| visit.split = Some(made));
            let open_node =
                |(at, child)| ([&path[..], &[at]].concat(), child, rng.child(at as u64));
            open.extend(children.into_iter().enumerate().map(open_node));
        }
    }

    pub(super) fn splits(&self) -> impl Iterator<Item = Family<'_, S::Rule>> {
        self.nodes.iter().filter_map(|(path, visit)| {
            let made = visit.split.as_ref()?;
            let child = |branch| &self.nodes[&[&path[..], &[branch]].concat()];
            Some((&path[..], visit, made, (0..made.n_children).map(child).collect()))
        })
    }
}
