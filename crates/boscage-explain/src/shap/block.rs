//! Rows that are explained together, each a bit of a word.

use boscage_data::{Row, Rows};
use boscage_tree::{DecisionTree, Leaves};
use fearless_simd::{f64x8, prelude::*};

use super::plan::Node;
use crate::one_feature::OneFeature;

/// The most rows in a block.
pub(super) const ROWS: usize = u64::BITS as usize;

/// A few rows, feature by feature.
#[derive(Default)]
pub(super) struct Block {
    n_rows: usize,
    features: Vec<Feature>,
    /// The rows of each branch of a split.
    branches: Vec<u64>,
}

struct Feature {
    values: [f64; ROWS],
    missing: u64,
    /// Each distinct value with the rows that have it. Empty until a rule needs it.
    groups: Vec<(f64, u64)>,
}

impl Block {
    pub(super) fn read(&mut self, rows: &impl Rows, n_features: usize) {
        self.n_rows = rows.n_rows();
        self.features.clear();
        self.features.extend((0..n_features).map(|feature| {
            let mut read = Feature { values: [0.0; ROWS], missing: 0, groups: Vec::new() };
            for row in 0..rows.n_rows() {
                read.values[row] = rows.row(row).value(feature);
                read.missing |= u64::from(read.values[row].is_nan()) << row;
            }
            read
        }));
    }

    /// For each node, the rows that take every branch on its column, from the root down to it.
    #[inline(always)]
    pub(super) fn follow<S: Simd, R: OneFeature, L: Leaves>(
        &mut self,
        simd: S,
        tree: &DecisionTree<R, L>,
        nodes: &[Node],
        followers: &mut Vec<u64>,
    ) {
        followers.resize(nodes.len(), 0);
        followers[0] = u64::MAX;
        for (at, node) in nodes.iter().enumerate() {
            let Some(split) = node.id.split() else { continue };
            self.divide(simd, tree.rule(split), tree.tables());
            let mut child = at + 1;
            let so_far = followers[nodes[child].earlier as usize];
            for rows in &self.branches {
                followers[child] = rows & so_far;
                child = nodes[child].end as usize;
            }
        }
    }

    #[inline(always)]
    fn divide<S: Simd, R: OneFeature>(&mut self, simd: S, rule: &R, tables: &R::Tables) {
        let feature = &mut self.features[rule.feature()];
        self.branches.clear();
        if let Some(threshold) = rule.threshold(tables) {
            let mut above = 0;
            for (at, values) in
                feature.values.as_chunks::<8>().0[..self.n_rows.div_ceil(8)].iter().enumerate()
            {
                let values = f64x8::load_array_ref(simd, values);
                above |= values.simd_gt(threshold).to_bitmask() << (8 * at);
            }
            if feature.missing != 0 {
                above |= feature.missing * rule.branch_of(f64::NAN, tables) as u64;
            }
            return self.branches.extend([!above, above]);
        }
        self.branches.resize(rule.n_branches(), 0);
        for &(value, rows) in feature.groups(self.n_rows) {
            self.branches[rule.branch_of(value, tables)] |= rows;
        }
    }
}

impl Feature {
    fn groups(&mut self, n_rows: usize) -> &[(f64, u64)] {
        if self.groups.is_empty() {
            for (row, &value) in self.values[..n_rows].iter().enumerate() {
                match self.groups.iter_mut().find(|(known, _)| known.to_bits() == value.to_bits()) {
                    Some((_, rows)) => *rows |= 1 << row,
                    None => self.groups.push((value, 1 << row)),
                }
            }
        }
        &self.groups
    }
}
