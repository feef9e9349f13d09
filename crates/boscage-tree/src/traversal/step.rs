//! Taking many rows one step down a tree of [`BinaryRule`]s.
//!
//! The reads of nodes and of values are each a tight loop of their own, so that many are in flight;
//! the tests between them are made on whole vectors, with no branch on a value.

use boscage_cpu::simd::gather;
use boscage_data::{DenseRows, Row, Rows};
use boscage_split::BinaryRule;
use boscage_split::layout::{DOUBLE, KIND_SHIFT, MASK, MISSING_RIGHT, SHUFFLED, shuffled_key};
use fearless_simd::{Level, dispatch, f32x16, prelude::*, u32x4, u32x16};

use super::LANES;
use crate::splits::{SplitNode, Splits};

/// Vectors of rows that are worked on together.
const BATCH: usize = 8;

/// Adding this to a smaller whole number leaves it in the low bits.
const SHIFTER: f32 = (1 << 23) as f32;

/// [`Tree::step_at`](crate::Tree::step_at) for the built-in rule.
pub(crate) fn step(
    level: Level,
    tree: &Splits<'_, BinaryRule>,
    rows: &impl Rows,
    chosen: &[u32],
    nodes: &mut [u32],
) {
    let Some(dense) = rows.as_dense().filter(|dense| u32::try_from(dense.values().len()).is_ok())
    else {
        return tree.step_singly(rows, chosen, nodes);
    };
    let (chosen, last_chosen) = chosen[..nodes.len()].as_chunks::<LANES>();
    let (nodes, last_nodes) = nodes.as_chunks_mut::<LANES>();
    dispatch!(level, simd => step_vectors(simd, tree, dense, chosen, nodes));
    tree.step_singly(rows, last_chosen, last_nodes);
}

#[inline(always)]
fn step_vectors<S: Simd, T: Copy + Into<f64> + Sync>(
    simd: S,
    tree: &Splits<'_, BinaryRule>,
    rows: DenseRows<'_, T>,
    chosen: &[[u32; LANES]],
    nodes: &mut [[u32; LANES]],
) {
    let mut splits = [[u32x16::splat(simd, 0); 4]; BATCH];
    let (mut cells, mut values) = ([[0; LANES]; BATCH], [[0.0; LANES]; BATCH]);
    for (nodes, chosen) in nodes.chunks_mut(BATCH).zip(chosen.chunks(BATCH)) {
        for (at, (nodes, chosen)) in nodes.iter().zip(chosen).enumerate() {
            splits[at] = read_splits(simd, tree.nodes, nodes);
            let starts = u32x16::load_array_ref(simd, chosen) * rows.n_features() as u32;
            cells[at] = (starts + (splits[at][0] & (MISSING_RIGHT - 1))).to_array();
        }
        for (values, cells) in values.iter_mut().zip(&cells).take(nodes.len()) {
            gather(simd, rows.values(), cells, |lane, &value| values[lane] = value.into() as f32);
        }
        for (at, (nodes, chosen)) in nodes.iter_mut().zip(chosen).enumerate() {
            *nodes = follow(splits[at], f32x16::load_array_ref(simd, &values[at])).to_array();
            let mut rare = splits[at][0].simd_ge(DOUBLE << KIND_SHIFT).to_bitmask();
            if rare != 0 {
                rare &= !follow_shuffled(
                    splits[at],
                    f32x16::load_array_ref(simd, &values[at]),
                    tree.tables.salt(),
                    nodes,
                );
            }
            if rare != 0 {
                follow_rare(
                    rare,
                    splits[at].map(|words| words.to_array()),
                    tree,
                    &rows,
                    chosen,
                    nodes,
                );
            }
        }
    }
}

/// The tags, payloads, left children and right children of sixteen splits.
#[inline(always)]
fn read_splits<S: Simd>(
    simd: S,
    splits: &[SplitNode<BinaryRule>],
    nodes: &[u32; LANES],
) -> [u32x16<S>; 4] {
    let mut words = [u32x4::splat(simd, 0); LANES];
    gather(
        simd,
        as_words(splits),
        nodes,
        #[inline(always)]
        |lane, node| words[lane] = u32x4::load_array_ref(simd, node),
    );
    let mut vectors = [u32x16::splat(simd, 0); 4];
    for (vector, four) in vectors.iter_mut().zip(words.chunks_exact(4)) {
        *vector = four[0].combine(four[1]).combine(four[2].combine(four[3]));
    }
    let ((a, b), (c, d)) =
        (vectors[0].deinterleave(vectors[1]), vectors[2].deinterleave(vectors[3]));
    let ((tags, lefts), (payloads, rights)) = (a.deinterleave(c), b.deinterleave(d));
    [tags, payloads, lefts, rights]
}

/// Read field by field, a split takes the compiler several loads where one will do.
#[inline(always)]
#[expect(unsafe_code, reason = "halves the time of a step")]
fn as_words(splits: &[SplitNode<BinaryRule>]) -> &[[u32; 4]] {
    const {
        assert!(
            size_of::<SplitNode<BinaryRule>>() == 16 && align_of::<SplitNode<BinaryRule>>() == 4
        )
    };
    // SAFETY: a split of this rule is `repr(C)`, and is four `u32` with no padding, as asserted.
    unsafe { std::slice::from_raw_parts(splits.as_ptr().cast(), splits.len()) }
}

/// Each row's child, if its rule is of one of the two usual kinds.
#[inline(always)]
pub(super) fn follow<S: Simd>(
    [tags, payloads, lefts, rights]: [u32x16<S>; 4],
    values: f32x16<S>,
) -> u32x16<S> {
    let levels = (values + SHIFTER).bitcast::<u32x16<S>>() & (u32::BITS - 1);
    let by_mask = ((payloads >> levels) & 1).simd_ne(0).select(rights, lefts);
    let by_threshold = values.simd_gt(payloads.bitcast::<f32x16<S>>()).select(rights, lefts);
    let if_missing = (tags & MISSING_RIGHT).simd_ne(0).select(rights, lefts);
    values
        .is_nan()
        .select(if_missing, tags.simd_ge(MASK << KIND_SHIFT).select(by_mask, by_threshold))
}

/// Corrects the child of each row that has a level, at a rule on shuffled levels. Returns their bits.
#[inline(always)]
fn follow_shuffled<S: Simd>(
    [tags, payloads, lefts, rights]: [u32x16<S>; 4],
    values: f32x16<S>,
    salt: u32,
    nodes: &mut [u32; LANES],
) -> u64 {
    // A missing value fails the second test, as does a level that single precision may have rounded.
    let is_settled = (tags >> KIND_SHIFT).simd_eq(SHUFFLED) & values.simd_lt(SHIFTER);
    let levels = (values + SHIFTER).bitcast::<u32x16<S>>() - SHIFTER.to_bits();
    let (features, mut keys) = ((tags & (MISSING_RIGHT - 1)).to_array(), levels.to_array());
    for lane in 0..LANES {
        keys[lane] = shuffled_key(salt, features[lane] as usize, keys[lane]);
    }
    let children = u32x16::load_array(tags.simd, keys).simd_gt(payloads).select(rights, lefts);
    *nodes = is_settled.select(children, u32x16::load_array_ref(tags.simd, nodes)).to_array();
    is_settled.to_bitmask()
}

/// Corrects the child of each row whose bit is set in `rare`.
#[inline(never)]
fn follow_rare(
    mut rare: u64,
    splits: [[u32; LANES]; 4],
    tree: &Splits<'_, BinaryRule>,
    rows: &impl Rows,
    chosen: &[u32; LANES],
    nodes: &mut [u32; LANES],
) {
    while rare != 0 {
        let lane = rare.trailing_zeros() as usize % LANES;
        let [tag, payload, left, right] = splits.each_ref().map(|words| words[lane]);
        let rule = BinaryRule::from_bits([tag, payload]);
        let goes_right =
            rule.goes_right(rows.row(chosen[lane] as usize).value(rule.feature()), tree.tables);
        nodes[lane] = std::hint::select_unpredictable(goes_right, right, left);
        rare &= rare - 1;
    }
}
