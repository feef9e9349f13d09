//! Taking many rows through a tree at once.

use boscage_data::{ByColumn, Rows};
use fearless_simd::{Level, dispatch, prelude::*};

use crate::traversal::LANES;
use crate::{NodeId, Tree};

/// Rows in flight: enough to hide the wait for nodes, and few enough that their values stay cached.
const IN_FLIGHT: usize = 512;

/// Takes rows to their leaves, all one step at a time.
///
/// No step waits for another and none branches on a row, so the processor overlaps them. After each
/// round, rows that have arrived are swept out and new ones take their place.
#[derive(Debug)]
pub struct Router {
    level: Level,
    waiting: RowQueue,
    flying: RowQueue,
    arrived: RowQueue,
}

/// Some rows, and the node that each is at. A spare vector follows them.
#[derive(Debug, Default)]
struct RowQueue {
    rows: Vec<u32>,
    nodes: Vec<u32>,
    len: usize,
}

impl Default for Router {
    fn default() -> Self {
        Self::at_level(boscage_cpu::simd::level())
    }
}

impl Router {
    /// A router that runs at a given SIMD level.
    pub fn at_level(level: Level) -> Self {
        let [waiting, flying, arrived] = Default::default();
        Self { level, waiting, flying, arrived }
    }

    /// Each of the `chosen` rows with its leaf, in no promised order.
    pub fn route<T: Tree, R: Rows>(
        &mut self,
        tree: &T,
        rows: &R,
        chosen: &[u32],
    ) -> impl ExactSizeIterator<Item = (usize, usize)> + use<'_, T, R> {
        self.route_with(tree, rows, None, chosen)
    }

    /// Adds `weight` times the tree's prediction for each row to its own part of `sums`. `all_rows`
    /// counts them from 0.
    pub fn add_all<T: Tree, R: Rows>(
        &mut self,
        (tree, weight): (&T, f64),
        rows: &R,
        columns: Option<&ByColumn>,
        all_rows: &[u32],
        sums: &mut [f64],
    ) {
        let first_leaf = NodeId::of_leaf(0).to_bits();
        self.start(tree, rows, columns, all_rows);
        // A small tree is traversed whole by column, and then no row needs to be moved.
        let starts = &self.arrived.nodes[..all_rows.len()];
        if columns.is_some() && starts.iter().fold(first_leaf, |all, node| all & node) != 0 {
            let leaves = starts.iter().map(|node| (node - first_leaf) as usize);
            return tree.add_predictions(leaves.enumerate(), rows, weight, sums);
        }
        tree.add_predictions(
            self.finish(tree, rows, columns.is_some(), all_rows),
            rows,
            weight,
            sums,
        );
    }

    /// As [`route`](Self::route), and quicker given the rows [by column](Rows::by_column) too.
    pub fn route_with<T: Tree, R: Rows>(
        &mut self,
        tree: &T,
        rows: &R,
        columns: Option<&ByColumn>,
        chosen: &[u32],
    ) -> impl ExactSizeIterator<Item = (usize, usize)> + use<'_, T, R> {
        self.start(tree, rows, columns, chosen);
        self.finish(tree, rows, columns.is_some(), chosen)
    }

    /// Given `columns`, leaves in `arrived` the node that they take each of all the rows to.
    fn start(
        &mut self,
        tree: &impl Tree,
        rows: &impl Rows,
        columns: Option<&ByColumn>,
        chosen: &[u32],
    ) {
        self.arrived.clear(columns.map_or(0, |_| rows.n_rows()).max(chosen.len()));
        tree.expect_rows(chosen.len());
        if let Some(columns) = columns {
            let starts = &mut self.arrived.nodes[..rows.n_rows()];
            starts.fill(tree.root().to_bits());
            tree.traverse_columns(self.level, columns, starts);
        }
    }

    fn finish<T: Tree, R: Rows>(
        &mut self,
        tree: &T,
        rows: &R,
        has_starts: bool,
        chosen: &[u32],
    ) -> impl ExactSizeIterator<Item = (usize, usize)> + use<'_, T, R> {
        let Self { level, waiting, flying, arrived } = self;
        let root = tree.root().to_bits();
        waiting.clear(chosen.len());
        flying.clear(IN_FLIGHT);
        waiting.rows[..chosen.len()].copy_from_slice(chosen);
        waiting.len = chosen.len();
        if has_starts {
            let starts = &arrived.nodes[..rows.n_rows()];
            let nodes = waiting.nodes.iter_mut().zip(chosen);
            nodes.for_each(|(node, &row)| *node = starts[row as usize]);
        } else {
            waiting.nodes[..chosen.len()].fill(root);
        }
        waiting.sweep(*level, arrived);

        let mut n_joined = 0;
        while arrived.len < chosen.len() {
            let joining = n_joined..waiting.len.min(n_joined + IN_FLIGHT - flying.len);
            let slots = flying.len..flying.len + joining.len();
            (n_joined, flying.len) = (joining.end, slots.end);
            flying.rows[slots.clone()].copy_from_slice(&waiting.rows[joining.clone()]);
            flying.nodes[slots].copy_from_slice(&waiting.nodes[joining]);
            // Spare rows at the root fill up the last vector.
            flying.rows[flying.len..][..LANES].fill(chosen[0]);
            flying.nodes[flying.len..][..LANES].fill(root);
            let n_stepped = flying.len.next_multiple_of(LANES);
            tree.step_at(*level, rows, &flying.rows[..n_stepped], &mut flying.nodes[..n_stepped]);
            flying.sweep(*level, arrived);
        }
        let first_leaf = NodeId::of_leaf(0).to_bits();
        let arrived = arrived.rows[..arrived.len].iter().zip(&arrived.nodes[..arrived.len]);
        arrived.map(move |(&row, &leaf)| (row as usize, (leaf - first_leaf) as usize))
    }
}

impl RowQueue {
    #[inline]
    fn clear(&mut self, room: usize) {
        self.len = 0;
        if self.rows.len() < room + LANES {
            self.rows.resize(room + LANES, 0);
            self.nodes.resize(room + LANES, 0);
        }
    }

    /// Moves the rows that are at a leaf to `arrived`.
    fn sweep(&mut self, level: Level, arrived: &mut Self) {
        dispatch!(level, simd => self.sweep_with(simd, arrived));
    }

    #[inline(always)]
    fn sweep_with<S: Simd>(&mut self, simd: S, arrived: &mut Self) {
        let lanes = S::u32s::LEN;
        let lane = S::u32s::from_fn(simd, |lane| lane as u32);
        let (own_rows, own_nodes, len) = (&mut self.rows[..], &mut self.nodes[..], self.len);
        let (done_rows, done_nodes) = (&mut arrived.rows[..], &mut arrived.nodes[..]);
        let (first_leaf, mut n_kept, mut n_done) = (NodeId::of_leaf(0).to_bits(), 0, arrived.len);
        for at in (0..len.div_ceil(lanes)).map(|vector| vector * lanes) {
            let rows = S::u32s::from_slice(simd, &own_rows[at..at + lanes]);
            let nodes = S::u32s::from_slice(simd, &own_nodes[at..at + lanes]);
            let (is_row, is_leaf) = (lane.simd_lt((len - at) as u32), nodes.simd_ge(first_leaf));
            let (done, kept) = (is_row & is_leaf, is_row & !is_leaf);
            rows.compress(done).store_slice(&mut done_rows[n_done..n_done + lanes]);
            nodes.compress(done).store_slice(&mut done_nodes[n_done..n_done + lanes]);
            rows.compress(kept).store_slice(&mut own_rows[n_kept..n_kept + lanes]);
            nodes.compress(kept).store_slice(&mut own_nodes[n_kept..n_kept + lanes]);
            n_done += done.to_bitmask().count_ones() as usize;
            n_kept += kept.to_bitmask().count_ones() as usize;
        }
        (self.len, arrived.len) = (n_kept, n_done);
    }
}
