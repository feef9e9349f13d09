//! The values of a tree's leaves, from the gradients as they were before rounding.

use boscage_cpu::Runner;
use boscage_cpu::simd::Level;
use boscage_tree::Cover;
use fearless_simd::dispatch;

use super::Grower;
use super::grow::{Node, child_bounds};
use super::sample::{Gradients, SHARD_ROWS};
use crate::objective::quantile;
use crate::rows::{self, WORD, Word};

/// The rows of one shard, leaf by leaf.
#[derive(Debug, Default)]
pub(super) struct LeafRows {
    rows: Vec<u32>,
    /// Where each leaf's rows start, and where the last end.
    starts: Vec<usize>,
}

impl LeafRows {
    fn list(&mut self, level: Level, shard: usize, leaves: &[&[Word]]) {
        const WORDS: usize = SHARD_ROWS / WORD;
        self.rows.resize(SHARD_ROWS + WORD, 0);
        self.starts.clear();
        self.starts.push(0);
        let mut n_rows = 0;
        dispatch!(level, simd => for words in leaves {
            let start = |shard| words.partition_point(|word| (word.index as usize) < shard * WORDS);
            let mut words = &words[start(shard)..start(shard + 1)];
            n_rows += rows::list(simd, &mut words, |word| word.bits, &mut self.rows[n_rows..]);
            self.starts.push(n_rows);
        });
    }

    fn of(&self, leaf: usize) -> &[u32] {
        &self.rows[self.starts[leaf]..self.starts[leaf + 1]]
    }
}

/// A tree's leaves, in the order of their nodes, with the rows that reach them.
pub(super) struct LeafSet<'a> {
    grower: &'a Grower<'a>,
    nodes: &'a [Node],
    leaves: Vec<&'a [Word]>,
    shards: &'a [LeafRows],
    runner: &'a Runner,
}

impl<'a> LeafSet<'a> {
    pub(super) fn new(
        grower: &'a Grower<'a>,
        nodes: &'a [Node],
        shards: &'a mut Vec<LeafRows>,
        runner: &'a Runner,
    ) -> Self {
        let leaves = nodes.iter().filter(|node| node.split.is_none());
        let leaves = Vec::from_iter(leaves.map(|node| &node.rows[..]));
        shards.resize_with(grower.layout.n_rows.div_ceil(SHARD_ROWS), LeafRows::default);
        runner.map(shards.iter_mut().enumerate(), |(at, shard)| {
            shard.list(grower.level, at, &leaves)
        });
        Self { grower, nodes, leaves, shards, runner }
    }

    /// For each leaf, the sum of what `read` gives for its rows.
    fn sums<const N: usize>(&self, read: impl Fn(usize) -> [f32; N] + Sync) -> Vec<[f64; N]> {
        let add = |a: [f64; N], b: [f64; N]| std::array::from_fn(|at| a[at] + b[at]);
        let read = |row: &u32| read(*row as usize).map(f64::from);
        let sum = |rows: &[u32]| {
            // Rows are added in fours, so that few additions wait for another.
            let (fours, rest) = rows.as_chunks();
            let four = |[a, b, c, d]: &[u32; 4]| add(add(read(a), read(b)), add(read(c), read(d)));
            fours.iter().map(four).chain(rest.iter().map(read)).fold([0.0; N], add)
        };
        let of_shard =
            |shard: &LeafRows| Vec::from_iter((0..self.leaves.len()).map(|at| sum(shard.of(at))));
        let both = |a: Vec<_>, b: Vec<_>| a.into_iter().zip(b).map(|(a, b)| add(a, b)).collect();
        self.runner.map(self.shards, of_shard).into_iter().reduce(both).unwrap_or_default()
    }

    /// The training rows of each leaf, drawn or not.
    pub(super) fn covers(&self) -> Vec<Cover> {
        let training = self.grower.training;
        let weights = training.weights.as_ref().map(|weights| self.sums(|row| [weights[row]]));
        let count =
            |word: &Word| (word.bits & training.rows[word.index as usize]).count_ones() as usize;
        let cover = |(leaf, words): (usize, &&[Word])| {
            let n_rows =
                dispatch!(self.grower.level, _simd => words.iter().map(count).sum::<usize>());
            let weight =
                weights.as_ref().map_or(n_rows as f64, |sums| sums[leaf][0] * training.unit);
            Cover { n_rows, weight, impurity: 0.0 }
        };
        self.leaves.iter().enumerate().map(cover).collect()
    }

    /// What each leaf adds to its rows' `margins`.
    pub(super) fn values(&self, drawn: &Gradients, margins: &[f64]) -> Vec<f64> {
        let Grower { params, training, leaf_quantile, .. } = *self.grower;
        let (gradients, hessians) =
            (&drawn.gradients[..], &drawn.hessians[..drawn.gradients.len()]);
        let sums = self.sums(|row| [gradients[row], hessians[row]]);
        let most = params.max_step.unwrap_or(f64::MAX);
        let newton_step = |&[gradient, hessian]: &[f64; 2]| {
            let least = (params.min_hessian / training.unit).max(f64::MIN_POSITIVE);
            (-gradient / (hessian + params.l2 / training.unit).max(least)).clamp(-most, most)
        };
        let mut values = match leaf_quantile {
            None => sums.iter().map(newton_step).collect(),
            Some((level, targets)) => {
                self.runner.map_with(0..sums.len(), Vec::new, |residuals, leaf| {
                    // Such a loss has a hessian of 1, so a row's is its weight in this tree.
                    let rows = self
                        .shards
                        .iter()
                        .flat_map(|shard| shard.of(leaf))
                        .map(|&row| row as usize);
                    let residual =
                        |row: usize| (targets[row] - margins[row], f64::from(hessians[row]));
                    residuals.clear();
                    residuals.extend(rows.map(residual).filter(|(_, weight)| *weight > 0.0));
                    if residuals.is_empty() { 0.0 } else { quantile(residuals, level) }
                })
            }
        };
        if !self.grower.features.monotone.is_empty() {
            self.make_monotone(&mut values, &sums);
        }
        values.iter().map(|value| value * params.learning_rate).collect()
    }

    /// The search kept the constraints on rounded Newton steps. This keeps them on the true values.
    fn make_monotone(&self, values: &mut [f64], sums: &[[f64; 2]]) {
        // Each node's mean value, and its hessian.
        let mut means = vec![(0.0, 0.0); self.nodes.len()];
        let mut leaves = values.iter().zip(sums).rev();
        for (at, node) in self.nodes.iter().enumerate().rev() {
            means[at] = match &node.split {
                None => leaves.next().map_or((0.0, 0.0), |(&value, sums)| (value, sums[1])),
                Some(split) => {
                    let ((u, a), (v, b)) = (means[split.left], means[split.left + 1]);
                    ((a * u + b * v) / (a + b), a + b)
                }
            };
        }
        let mut bounds = vec![[f64::NEG_INFINITY, f64::INFINITY]; self.nodes.len()];
        let mut values = values.iter_mut();
        for (at, node) in self.nodes.iter().enumerate() {
            let [low, high] = bounds[at];
            let bounded = |at: usize| means[at].0.max(low).min(high);
            if let Some(split) = &node.split {
                let sides = [bounded(split.left), bounded(split.left + 1)];
                bounds[split.left..][..2].copy_from_slice(&child_bounds(
                    [low, high],
                    split.order,
                    sides,
                ));
            } else if let Some(value) = values.next() {
                *value = bounded(at);
            }
        }
    }

    pub(super) fn add(&self, values: &[f64], margins: &mut [f64]) {
        self.runner.map(
            self.shards.iter().zip(margins.chunks_mut(SHARD_ROWS)),
            |(shard, margins)| {
                for (leaf, value) in values.iter().enumerate() {
                    shard
                        .of(leaf)
                        .iter()
                        .for_each(|&row| margins[row as usize % SHARD_ROWS] += value);
                }
            },
        );
    }
}
