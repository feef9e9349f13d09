//! Taking many rows through a tree at once.

use boscage_data::Rows;
use fearless_simd::{Level, dispatch, prelude::*};

use crate::{NodeId, Tree};

/// Rows in flight: enough to hide the wait for nodes, and few enough that their values stay cached.
const IN_FLIGHT: usize = 256;

/// The most 32-bit lanes in a vector.
const LANES: usize = 16;

/// Takes rows to their leaves, all one step at a time.
///
/// No step waits for another and none branches on a row, so the processor overlaps them. After each
/// round, rows that have arrived are swept out and new ones take their place.
#[derive(Debug)]
pub struct Router {
    level: Level,
    rows: [u32; IN_FLIGHT + LANES],
    nodes: [u32; IN_FLIGHT + LANES],
    arrived_rows: Vec<u32>,
    arrived_leaves: Vec<u32>,
}

impl Default for Router {
    fn default() -> Self {
        Self::at_level(boscage_cpu::simd::level())
    }
}

impl Router {
    /// A router that runs at a given SIMD level.
    pub fn at_level(level: Level) -> Self {
        let (rows, nodes) = ([0; IN_FLIGHT + LANES], [0; IN_FLIGHT + LANES]);
        Self { level, rows, nodes, arrived_rows: Vec::new(), arrived_leaves: Vec::new() }
    }

    /// Each of the `chosen` rows with its leaf, in no promised order.
    pub fn route<T: Tree, R: Rows>(
        &mut self,
        tree: &T,
        rows: &R,
        chosen: &[u32],
    ) -> impl Iterator<Item = (usize, usize)> + use<'_, T, R> {
        let room = chosen.len() + LANES;
        self.arrived_rows.resize(self.arrived_rows.len().max(room), 0);
        self.arrived_leaves.resize(self.arrived_leaves.len().max(room), 0);
        tree.expect_rows(chosen.len());
        let (root, mut to_come) = (tree.root(), chosen);
        let (mut n_flying, mut n_arrived) = (0, 0);
        while n_arrived < chosen.len() {
            let joining =
                to_come.split_off(..to_come.len().min(IN_FLIGHT - n_flying)).unwrap_or_default();
            self.rows[n_flying..][..joining.len()].copy_from_slice(joining);
            // Spare rows at the root fill up the last vector.
            self.nodes[n_flying..][..joining.len() + LANES].fill(root.to_bits());
            n_flying += joining.len();
            self.rows[n_flying..][..LANES].fill(chosen[0]);
            if root.split().is_some() {
                let n_stepped = n_flying.next_multiple_of(LANES);
                tree.step(rows, &self.rows[..n_stepped], &mut self.nodes[..n_stepped]);
            }
            let n_left = self.sweep(n_flying, n_arrived);
            (n_flying, n_arrived) = (n_left, n_arrived + n_flying - n_left);
        }
        let first_leaf = NodeId::of_leaf(0).to_bits();
        let arrived = self.arrived_rows.iter().zip(&self.arrived_leaves).take(n_arrived);
        arrived.map(move |(&row, &leaf)| (row as usize, (leaf - first_leaf) as usize))
    }

    /// Moves the rows that are at a leaf to the arrived, and returns how many are still in flight.
    fn sweep(&mut self, n_flying: usize, n_arrived: usize) -> usize {
        dispatch!(self.level, simd => self.sweep_with(simd, n_flying, n_arrived))
    }

    #[inline(always)]
    fn sweep_with<S: Simd>(&mut self, simd: S, n_flying: usize, mut n_arrived: usize) -> usize {
        let lanes = S::u32s::LEN;
        let lane = S::u32s::from_fn(simd, |lane| lane as u32);
        let (first_leaf, mut n_left) = (NodeId::of_leaf(0).to_bits(), 0);
        for at in (0..n_flying).step_by(lanes) {
            let rows = S::u32s::from_slice(simd, &self.rows[at..at + lanes]);
            let nodes = S::u32s::from_slice(simd, &self.nodes[at..at + lanes]);
            let (is_row, is_leaf) =
                (lane.simd_lt((n_flying - at) as u32), nodes.simd_ge(first_leaf));
            let (arrived, flying) = (is_row & is_leaf, is_row & !is_leaf);
            rows.compress(arrived).store_slice(&mut self.arrived_rows[n_arrived..][..lanes]);
            nodes.compress(arrived).store_slice(&mut self.arrived_leaves[n_arrived..][..lanes]);
            rows.compress(flying).store_slice(&mut self.rows[n_left..][..lanes]);
            nodes.compress(flying).store_slice(&mut self.nodes[n_left..][..lanes]);
            n_arrived += arrived.to_bitmask().count_ones() as usize;
            n_left += flying.to_bitmask().count_ones() as usize;
        }
        n_left
    }
}
