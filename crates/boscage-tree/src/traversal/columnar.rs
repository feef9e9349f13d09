//! Taking all the rows of a block through the busiest splits of a tree, a column at a time.
//!
//! Where many rows meet one split, testing its whole column is far quicker than having each row
//! fetch the split and then its own value.

use boscage_data::{ByColumn, SparseMatrix, Strip, Tiles};
use boscage_split::BinaryRule;
use boscage_split::layout::{KIND_SHIFT, MASK, SINGLE};
use fearless_simd::{Level, dispatch, f32x16, prelude::*, u32x16};

use super::LANES;
use super::step::follow;
use crate::NodeId;
use crate::splits::{SplitNode, Splits};

/// [`Tree::traverse_columns`](crate::Tree::traverse_columns) for the built-in rule.
pub(crate) fn traverse_columns(
    level: Level,
    splits: &Splits<'_, BinaryRule>,
    columns: &ByColumn,
    nodes: &mut [u32],
) {
    match columns {
        ByColumn::Sparse(columns) => follow_zeros(splits, columns, nodes),
        ByColumn::Tiles(tiles) => {
            dispatch!(level, simd => test_tiles(simd, splits.nodes, tiles, nodes));
        }
    }
}

/// The most splits of a large tree that are tested on whole columns.
const MOST_BUSY: usize = 96;

#[inline(always)]
fn test_tiles<S: Simd>(
    simd: S,
    splits: &[SplitNode<BinaryRule>],
    tiles: &Tiles,
    nodes: &mut [u32],
) {
    const VECTORS: usize = Tiles::ROWS / LANES;
    let mut busy = [0; 2 * MOST_BUSY];
    // Testing all of a small tree takes less than finding its busy part, the more so for few rows.
    let n_busy = if splits.len() <= 48 + 128 / nodes.len().div_ceil(Tiles::ROWS).max(1) {
        let testable = (0..).zip(splits).filter(|(_, node)| is_testable(node));
        busy.iter_mut().zip(testable).map(|(slot, (split, _))| *slot = split).count()
    } else {
        find_busy(simd, splits, tiles, nodes.len(), &mut busy)
    };
    for (tile, nodes) in tiles.iter().zip(nodes.chunks_mut(Tiles::ROWS)) {
        let mut reached = [u32x16::splat(simd, 0); VECTORS];
        for &split in &busy[..n_busy] {
            children::<_, VECTORS>(
                simd,
                &splits[split as usize],
                tiles,
                tile,
                #[inline(always)]
                |at, child| reached[at] = reached[at].simd_eq(split).select(child, reached[at]),
            );
        }
        nodes.copy_from_slice(&reached.map(|nodes| nodes.to_array()).as_flattened()[..nodes.len()]);
    }
}

/// Lists the splits that several of the first 64 rows reach, parents first. Returns their number.
#[inline(always)]
fn find_busy<S: Simd>(
    simd: S,
    splits: &[SplitNode<BinaryRule>],
    tiles: &Tiles,
    n_rows: usize,
    busy: &mut [u32],
) -> usize {
    // A split pays if it saves more steps than it costs to find and then to test in each tile.
    let fewest_rows = 2 + (512 / n_rows.max(64)) as u32;
    let Some(tile) = tiles.iter().next() else { return 0 };
    let mut queue = [(0, u64::MAX >> 64usize.saturating_sub(n_rows)); MOST_BUSY + 2];
    let (mut n_queued, mut n_seen, mut n_busy) = (1, 0, 0);
    // Rows that have far to go gain less from each split.
    let most = if splits.len() <= 2 * MOST_BUSY { MOST_BUSY } else { MOST_BUSY / 2 };
    while n_seen < n_queued.min(most) {
        let (split, rows) = queue[n_seen];
        let node = &splits[split as usize];
        n_seen += 1;
        if !is_testable(node) {
            continue;
        }
        (busy[n_busy], n_busy) = (split, n_busy + 1);
        let mut lefts = 0;
        children::<_, 4>(
            simd,
            node,
            tiles,
            tile,
            #[inline(always)]
            |at, child| {
                lefts |= child.simd_eq(node.children[0].to_bits()).to_bitmask() << (at * LANES)
            },
        );
        for (child, rows) in node.children.into_iter().zip([rows & lefts, rows & !lefts]) {
            queue[n_queued.min(MOST_BUSY)] = (child.to_bits(), rows);
            n_queued += usize::from(child.split().is_some() & (rows.count_ones() >= fewest_rows));
        }
    }
    n_busy
}

/// Whether a rule needs none of its tree's tables.
#[inline(always)]
fn is_testable(node: &SplitNode<BinaryRule>) -> bool {
    node.rule.to_bits()[0] >> KIND_SHIFT <= MASK
}

/// Gives `put` the child that each of a tile's first `N` vectors of rows would go to.
#[inline(always)]
fn children<S: Simd, const N: usize>(
    simd: S,
    &SplitNode { rule, children: [left, right] }: &SplitNode<BinaryRule>,
    tiles: &Tiles,
    tile: &[Strip],
    mut put: impl FnMut(usize, u32x16<S>),
) {
    let strip = tile[rule.feature()].0.as_chunks::<LANES>().0;
    let [tag, payload] = rule.to_bits();
    let split @ [_, threshold, left, right] = [
        u32x16::splat(simd, tag),
        u32x16::splat(simd, payload),
        u32x16::splat(simd, left.to_bits()),
        u32x16::splat(simd, right.to_bits()),
    ];
    if tag >> KIND_SHIFT == SINGLE && !tiles.has_missing(rule.feature()) {
        for (at, values) in strip[..N].iter().enumerate() {
            let values = f32x16::load_array_ref(simd, values);
            put(at, values.simd_gt(threshold.bitcast::<f32x16<S>>()).select(right, left));
        }
    } else {
        for (at, values) in strip[..N].iter().enumerate() {
            put(at, follow(split, f32x16::load_array_ref(simd, values)));
        }
    }
}

/// Moves sparse rows in groups. A group goes the way of zero at each split, and only the rows that
/// the column stores are looked at; those that go the other way leave as a new group.
fn follow_zeros(splits: &Splits<'_, BinaryRule>, columns: &SparseMatrix<'_>, nodes: &mut [u32]) {
    /// One row's step costs about as much as looking at this many entries.
    const ENTRIES_PER_STEP: usize = 4;
    // Until the end, `nodes` has the group of each row.
    let mut groups = vec![(NodeId::of_split(0), nodes.len())];
    for group in 0.. {
        let Some(&(mut node, mut n_rows)) = groups.get(group as usize) else { break };
        while let Some(SplitNode { rule, children }) =
            node.split().map(|split| &splits.nodes[split])
        {
            let (rows, values) = columns.row(rule.feature());
            if rows.len() >= ENTRIES_PER_STEP * n_rows || n_rows == 1 {
                break;
            }
            let zero_goes_right = rule.goes_right(0.0, splits.tables);
            let mut n_leaving = 0;
            for (&row, &value) in rows.iter().zip(values) {
                let own_group = &mut nodes[row as usize];
                if *own_group == group && rule.goes_right(value, splits.tables) != zero_goes_right {
                    (*own_group, n_leaving) = (groups.len() as u32, n_leaving + 1);
                }
            }
            if n_leaving > 0 {
                groups.push((children[usize::from(!zero_goes_right)], n_leaving));
            }
            (node, n_rows) = (children[usize::from(zero_goes_right)], n_rows - n_leaving);
        }
        groups[group as usize].0 = node;
    }
    nodes.iter_mut().for_each(|node| *node = groups[*node as usize].0.to_bits());
}

#[cfg(test)]
mod tests {
    use boscage_data::{DenseRows, Rows};
    use boscage_sample::Rng;
    use boscage_split::RuleTables;
    use boscage_split::layout::{MISSING_RIGHT, SHUFFLED};

    use super::*;

    #[test]
    fn rows_go_some_way_along_their_own_paths_at_every_simd_level() {
        const N_SPLITS: usize = 127;
        let (mut rng, mut tables) = (Rng::new(0), RuleTables::default());
        let make = |split: usize| {
            let (feature, missing_right, low) =
                (rng.below(4), rng.below(2) == 0, rng.below(7) as f64);
            let tag = |kind: u32| {
                kind << KIND_SHIFT | (u32::from(missing_right) * MISSING_RIGHT) | feature as u32
            };
            let rule = match feature {
                0 => BinaryRule::from_bits([tag(MASK), rng.bits() as u32]),
                1 if split > 8 => BinaryRule::from_bits([tag(SHUFFLED), 1 << 29]),
                _ => BinaryRule::between(feature, [low, low + 1.0], missing_right, &mut tables),
            };
            let id =
                |node| if node < N_SPLITS { NodeId::of_split(node) } else { NodeId::of_leaf(node) };
            SplitNode { rule, children: [2 * split + 1, 2 * split + 2].map(id) }
        };
        let splits =
            Splits { nodes: &Vec::from_iter((0..N_SPLITS).map(make)), links: &[], tables: &tables };
        for n_rows in [40, 128, 700] {
            let cell =
                |at| if at % 4 < 3 && rng.below(9) == 0 { f64::NAN } else { rng.below(8) as f64 };
            let values = Vec::from_iter((0..4 * n_rows).map(cell));
            let rows = DenseRows::new(&values, n_rows, 4);
            for (name, level) in boscage_cpu::simd::levels() {
                let mut nodes = vec![0; n_rows];
                traverse_columns(level, &splits, &rows.by_column(100).unwrap(), &mut nodes);
                for (row, node) in nodes.into_iter().enumerate() {
                    let step = |node: &NodeId| Some(splits.child(node.split()?, &rows.row(row)));
                    let mut path = std::iter::successors(step(&NodeId::of_split(0)), step);
                    assert!(path.any(|passed| passed.to_bits() == node), "{name}, row {row}");
                }
            }
        }
    }
}
