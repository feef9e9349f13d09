//! Which nodes of a tree are drawn.

use std::cmp::Reverse;

use boscage::tree::NodeText;

/// What one box stands for.
pub(super) enum Part {
    Node(NodeText),
    /// The smallest branches of a split that has too many.
    Others {
        depth: usize,
        n_branches: usize,
        n_rows: usize,
    },
}

impl Part {
    pub(super) fn depth(&self) -> usize {
        let (Self::Node(NodeText { depth, .. }) | Self::Others { depth, .. }) = self;
        *depth
    }

    pub(super) fn n_rows(&self) -> usize {
        let (Self::Node(NodeText { n_rows, .. }) | Self::Others { n_rows, .. }) = self;
        *n_rows
    }
}

/// The limits of a drawing.
#[derive(Clone, Copy)]
pub(crate) struct Size {
    pub(super) max_depth: usize,
    /// The most boxes without a child, which are drawn one above another.
    max_ends: usize,
    max_branches: usize,
}

impl Size {
    pub(crate) const HALF_PAGE: Self = Self { max_depth: 4, max_ends: 11, max_branches: 10 };
    pub(crate) const PAGE: Self = Self { max_depth: 5, max_ends: 24, max_branches: 20 };

    pub(super) fn down_to(max_depth: usize) -> Self {
        Self { max_depth, max_ends: usize::MAX, max_branches: usize::MAX }
    }

    /// What is left of nodes that come depth first, and no deeper than `max_depth`.
    pub(super) fn cut(self, nodes: Vec<NodeText>) -> Vec<Part> {
        let mut parts = self.without_small_branches(nodes);
        let mut depth = self.max_depth;
        while n_ends(&parts) > self.max_ends {
            depth -= 1;
            parts.retain(|part| part.depth() <= depth);
        }
        parts
    }

    fn without_small_branches(self, nodes: Vec<NodeText>) -> Vec<Part> {
        let (mut children, mut path) = (vec![Vec::new(); nodes.len()], Vec::<usize>::new());
        for (number, node) in nodes.iter().enumerate() {
            path.truncate(node.depth);
            path.last().into_iter().for_each(|&parent| children[parent].push(number));
            path.push(number);
        }
        let (mut parts, mut to_come) = (Vec::new(), vec![(Part::Node(nodes[0].clone()), Some(0))]);
        while let Some((part, number)) = to_come.pop() {
            let mut branches = number.map_or(Vec::new(), |at| std::mem::take(&mut children[at]));
            // A box for one other branch would save nothing.
            if branches.len() > self.max_branches.saturating_add(1) {
                branches.sort_by_key(|&child| Reverse(nodes[child].n_rows));
                let others = branches.split_off(self.max_branches);
                let n_rows = others.iter().map(|&child| nodes[child].n_rows).sum();
                let (depth, n_branches) = (part.depth() + 1, others.len());
                to_come.push((Part::Others { depth, n_branches, n_rows }, None));
                branches.sort_unstable();
            }
            to_come
                .extend(branches.iter().rev().map(|&at| (Part::Node(nodes[at].clone()), Some(at))));
            parts.push(part);
        }
        parts
    }
}

fn n_ends(parts: &[Part]) -> usize {
    1 + parts.windows(2).filter(|pair| pair[1].depth() <= pair[0].depth()).count()
}
