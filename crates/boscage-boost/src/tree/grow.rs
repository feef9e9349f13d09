//! Choosing a tree's splits, the best first.

use std::collections::BTreeMap;

use boscage_cpu::{Cancelled, Runner};
use boscage_sample::Rng;
use boscage_split::Monotone;
use fearless_simd::dispatch;

use super::{Grower, ONE_THREAD, Spare};
use crate::bins::Test;
use crate::histogram::fixed_point::Scales;
use crate::histogram::{self, Cells, Histogram, LANES, Source, Sums};
use crate::rows::{self, Word};
use crate::search::{Candidate, Constraints, Search};

/// A node of a growing tree. Parents come before their children, and siblings are neighbours.
#[derive(Debug)]
pub(super) struct Node {
    /// Empty once it is split.
    pub(super) rows: Vec<Word>,
    pub(super) split: Option<Split>,
    sums: Sums,
    depth: usize,
    bounds: [f64; 2],
    /// The columns above it, where interactions are constrained.
    path: Vec<usize>,
}

#[derive(Debug)]
pub(super) struct Split {
    pub(super) feature: usize,
    pub(super) test: Test,
    /// Twice the fall in loss, in units of weight.
    pub(super) gain: f64,
    /// How the children's values must compare.
    pub(super) order: Monotone,
    pub(super) left: usize,
}

/// A leaf that could be split.
struct Open {
    best: Candidate,
    /// One for each section, unless memory was short.
    histograms: Option<Vec<Histogram>>,
}

/// The state of one tree's growth.
pub(super) struct Growth<'a> {
    pub(super) grower: &'a Grower<'a>,
    pub(super) source: Source<'a>,
    pub(super) scales: Scales,
    pub(super) rng: Rng,
    pub(super) spare: &'a mut Spare,
    pub(super) runner: &'a Runner,
}

impl Growth<'_> {
    /// The nodes of a tree whose drawn rows add up to `total`.
    pub(super) fn grow(mut self, total: Sums) -> Result<Vec<Node>, Cancelled> {
        /// The memory for the histograms of open leaves. Beyond it, both children are counted.
        const MOST_BYTES: usize = 1 << 28;
        let Grower { layout, params, .. } = *self.grower;
        let n_cells: usize = layout.sections.iter().map(|section| section.n_cells).sum();
        let most_kept = MOST_BYTES / (size_of::<Cells>() * n_cells / LANES).max(1);

        let mut rows = self.spare.rows.pop().unwrap_or_default();
        rows::fill(&mut rows, layout.n_rows);
        let (bounds, path) = ([f64::NEG_INFINITY, f64::INFINITY], Vec::new());
        let mut nodes = vec![Node { rows, split: None, sums: total, depth: 0, bounds, path }];
        // By gain, whose bits rise with it, and then by age.
        let mut open = BTreeMap::new();
        let (mut found, mut n_left) =
            (self.search(&nodes, 0, None, None), params.max_leaves.unwrap_or(usize::MAX) - 1);
        loop {
            for (node, mut leaf) in found.into_iter().flatten() {
                let gain = self.constraints(&nodes[node]).gain(leaf.best.left);
                if gain == 0.0 || open.len() >= most_kept {
                    self.spare.histograms.extend(leaf.histograms.take());
                }
                if gain > 0.0 {
                    open.insert((gain.to_bits(), !node), leaf);
                }
            }
            // A leaf with as many better ones as there are splits left will never have its turn.
            while open.len() > n_left {
                self.spare
                    .histograms
                    .extend(open.pop_first().and_then(|(_, leaf)| leaf.histograms));
            }
            let Some(((gain, node), Open { best, histograms })) = open.pop_last() else {
                return Ok(nodes);
            };
            self.runner.check()?;
            let left = nodes.len();
            let children = self.split(&mut nodes[!node], best, f64::from_bits(gain), left);
            let is_left_larger = children[0].sums.n_rows > children[1].sums.n_rows;
            nodes.extend(children);
            n_left -= 1;
            let (smaller, larger) =
                if is_left_larger { (left + 1, left) } else { (left, left + 1) };
            found = if n_left > 0 {
                self.search(&nodes, smaller, Some(larger), histograms)
            } else {
                self.spare.histograms.extend(histograms);
                [None, None]
            };
        }
    }

    /// Hessians and limits on them are in the user's units of weight until this scales them.
    fn hessian_scale(&self) -> f64 {
        f64::from(self.scales.hessian) / self.grower.training.unit
    }

    fn constraints(&self, node: &Node) -> Constraints {
        let params = self.grower.params;
        Constraints {
            total: node.sums,
            min_rows: params.min_leaf.try_into().unwrap_or(i32::MAX),
            min_hessian: ((params.min_hessian * self.hessian_scale()).ceil() as i32).max(1),
            l2: (params.l2 * self.hessian_scale()).min(1e18),
            bounds: (!self.grower.features.monotone.is_empty()).then_some(node.bounds),
        }
    }

    fn split(&mut self, node: &mut Node, best: Candidate, gain: f64, left: usize) -> [Node; 2] {
        let Grower { layout, features, level, .. } = *self.grower;
        let Candidate { feature, test, .. } = best;
        let mut rows = [std::mem::take(&mut node.rows), self.spare.rows.pop().unwrap_or_default()];
        rows::split(level, &layout.features[feature].column, &test, rows.each_mut());
        // The smaller side must not keep its parent's memory, or a deep tree would need it many times.
        if node.depth >= 8 {
            rows.iter_mut().for_each(|rows| rows.shrink_to(4 * rows.len()));
        }

        let sums = [best.left, node.sums - best.left];
        let order = features.monotone.get(feature).copied().unwrap_or_default();
        let order =
            if layout.features[feature].tests_presence(&test) { Monotone::Free } else { order };
        let constraints = self.constraints(node);
        let bounds = child_bounds(node.bounds, order, sums.map(|sums| constraints.value(sums)));
        let Scales { gradient, hessian } = self.scales;
        let gain = gain * f64::from(hessian) / f64::from(gradient) / f64::from(gradient);
        node.split = Some(Split { feature, test, gain, order, left });
        std::array::from_fn(|side| Node {
            rows: std::mem::take(&mut rows[side]),
            split: None,
            sums: sums[side],
            depth: node.depth + 1,
            bounds: bounds[side],
            path: features.path_through(&node.path, feature),
        })
    }

    fn can_split(&self, node: &Node) -> bool {
        let Constraints { total, min_rows, min_hessian, .. } = self.constraints(node);
        total.n_rows / 2 >= min_rows
            && total.hessian / 2 >= min_hessian
            && self.grower.params.max_depth.is_none_or(|most| node.depth < most)
    }

    fn search_of<'s>(&'s self, nodes: &[Node], at: usize, buffer: &'s mut Vec<u32>) -> Search<'s> {
        let Grower { params, features, level, .. } = *self.grower;
        let mut rng = self.rng.child(at as u64);
        Search {
            constraints: self.constraints(&nodes[at]),
            features: features.draw(&nodes[at].path, &mut rng, buffer),
            monotone: &features.monotone,
            n_thresholds: params.n_thresholds,
            few_levels: params.categories.one_vs_rest,
            min_level_rows: params.categories.min_rows.try_into().unwrap_or(i32::MAX),
            smoothing: (params.categories.smoothing * self.hessian_scale()).clamp(1e-9, 1e18)
                as f32,
            rng,
            level,
        }
    }

    /// Counts the rows of the node `first`, and finds the best splits of it and of any `second`.
    /// That one's histograms are its `parent`'s less the first's, if those were kept.
    fn search(
        &mut self,
        nodes: &[Node],
        first: usize,
        second: Option<usize>,
        parent: Option<Vec<Histogram>>,
    ) -> [Option<(usize, Open)>; 2] {
        /// Additions to a histogram that are worth waking another thread for.
        const JOB: usize = 1 << 15;
        let wanted = [Some(first), second].map(|at| at.filter(|&at| self.can_split(&nodes[at])));
        if wanted == [None, None] {
            self.spare.histograms.extend(parent);
            return [None, None];
        }
        let (sections, subtracts) = (&self.grower.layout.sections, parent.is_some());
        let mut spare =
            || self.spare.histograms.pop().unwrap_or_else(|| vec![Vec::new(); sections.len()]);
        let mut histograms = [spare(), parent.unwrap_or_else(spare)];
        let [mut one, mut other] = std::mem::take(&mut self.spare.features);
        let searches = [
            wanted[0].map(|at| self.search_of(nodes, at, &mut one)),
            wanted[1].map(|at| self.search_of(nodes, at, &mut other)),
        ];

        let n_rows = nodes[first].sums.n_rows as usize;
        let work: usize = sections.iter().map(|it| n_rows * it.row_cost + 2 * it.n_cells).sum();
        let runner = if work >= 2 * JOB { self.runner } else { &ONE_THREAD };
        let threads_each = runner.n_threads().div_ceil(sections.len());
        let (source, [firsts, seconds]) = (self.source, &mut histograms);
        let found = runner.map(sections.iter().zip(firsts).zip(seconds), |((section, own), other)| {
            let fill = |at: usize, histogram: &mut Histogram| {
                let n_jobs = nodes[at].sums.n_rows as usize * section.row_cost / JOB.max(4 * section.n_cells);
                histogram::fill(section, &nodes[at].rows, source, histogram, (n_jobs.min(threads_each), runner));
            };
            fill(first, own);
            match wanted[1] {
                Some(_) if subtracts => {
                    dispatch!(source.level, simd => histogram::combine(simd, other, own, #[inline(always)] |a, b| a - b));
                }
                Some(second) => fill(second, other),
                None => {}
            }
            let best = |side: usize, histogram| searches[side].as_ref()?.best(section, histogram);
            [best(0, own), best(1, other)]
        });
        let better =
            |[a, b]: [_; 2], [c, d]: [_; 2]| [Candidate::better(a, c), Candidate::better(b, d)];
        let mut best = found.into_iter().fold([None, None], better);
        self.spare.features = [one, other];
        std::array::from_fn(|side| {
            let histograms = std::mem::take(&mut histograms[side]);
            let Some((node, best)) = wanted[side].zip(best[side].take()) else {
                self.spare.histograms.push(histograms);
                return None;
            };
            Some((node, Open { best, histograms: Some(histograms) }))
        })
    }
}

/// The bounds that keep all leaves on one side of a split below those on the other.
pub(super) fn child_bounds(
    [low, high]: [f64; 2],
    order: Monotone,
    values: [f64; 2],
) -> [[f64; 2]; 2] {
    let middle = values[0].midpoint(values[1]);
    match order {
        Monotone::Free => [[low, high]; 2],
        Monotone::Rising => [[low, middle], [middle, high]],
        Monotone::Falling => [[middle, high], [low, middle]],
    }
}
