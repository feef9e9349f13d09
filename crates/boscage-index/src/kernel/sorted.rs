//! Loops over strictly ascending slices.

use std::hint::select_unpredictable;

use fearless_simd::{Level, dispatch, prelude::*};

use super::pack::{self, Step};

/// A slice gallops through one that is over this many times as long.
const GALLOP_RATIO: usize = 32;
/// A run of this many values with none of the other slice among them is passed over unread. Shorter
/// runs come up by chance, and the branch would be mispredicted.
const LEAP: usize = 256;
/// How many values gallop together.
const BATCH: usize = 16;

/// The number of values in both slices.
pub(crate) fn count(level: Level, a: &[u32], b: &[u32]) -> usize {
    dispatch!(level, simd => {
        let mut count = 0;
        find_shared(simd, a, b, |_, found| count += found.count_ones() as usize);
        count
    })
}

/// The values of `a` that are in `b` if `shared`, and the others if not.
pub(crate) fn filter(level: Level, a: &[u32], b: &[u32], shared: bool) -> Vec<u32> {
    let mut marks = vec![0_u64; a.len().div_ceil(64)];
    dispatch!(level, simd => find_shared(simd, a, b, |at, found| marks[at / 64] |= found << (at % 64)));
    let n_shared: usize = marks.iter().map(|word| word.count_ones() as usize).sum();

    let mut n_kept = 0;
    let steps = marks.iter().zip(0..).map(|(&marks, source)| {
        let present = u64::MAX >> (64 - (a.len() - source as usize * 64).min(64));
        let step = Step {
            mask: if shared { marks } else { present ^ marks },
            source,
            destination: n_kept,
        };
        n_kept += step.mask.count_ones();
        step
    });
    let mut kept = Vec::new();
    pack::gather(level, steps, if shared { n_shared } else { a.len() - n_shared }, a, 0, &mut kept);
    kept
}

/// The values in either slice.
pub(crate) fn union(a: &[u32], b: &[u32]) -> Vec<u32> {
    let mut union = Vec::with_capacity(a.len() + b.len());
    let (mut i, mut j) = (0, 0);
    while let (Some(&x), Some(&y)) = (a.get(i), b.get(j)) {
        union.push(x.min(y));
        i += usize::from(x <= y);
        j += usize::from(y <= x);
    }
    union.extend_from_slice(&a[i..]);
    union.extend_from_slice(&b[j..]);
    union
}

/// Reports each value of `a` that is in `b`, once: in `report(at, found)`, bit `k` of `found` stands
/// for `a[at + k]`. The bits of one report never cross a multiple of 64 in `a`.
#[inline(always)]
fn find_shared<S: Simd>(simd: S, a: &[u32], b: &[u32], mut report: impl FnMut(usize, u64)) {
    let (mut i, mut j) = (0, 0);
    if !is_skewed(a, b) {
        (i, j) = compare_blocks(simd, a, b, &mut report);
    }
    let (a, b) = (&a[i..], &b[j..]);
    if !is_skewed(a, b) {
        merge(a, b, |in_a, found| report(i + in_a, found.into()));
    } else if a.len() < b.len() {
        gallop(a, b, |in_a, _, found| report(i + in_a, found.into()));
    } else {
        gallop(b, a, |_, in_a, found| report(i + in_a, found.into()));
    }
}

#[inline(always)]
fn is_skewed(a: &[u32], b: &[u32]) -> bool {
    a.len().max(b.len()) / GALLOP_RATIO > a.len().min(b.len())
}

/// Compares a block of `a` with a block of `b`, all pairs at once, and drops the block that ends
/// first. Returns how far it came in each slice when one had no whole block left.
#[inline(always)]
fn compare_blocks<S: Simd>(
    simd: S,
    a: &[u32],
    b: &[u32],
    report: &mut impl FnMut(usize, u64),
) -> (usize, usize) {
    let lanes = S::u32s::LEN;
    let (mut i, mut j) = (0, 0);
    while let (Some(&a_first), Some(&b_first)) = (a.get(i), b.get(j)) {
        i += leap(&a[i..], b_first);
        j += leap(&b[j..], a_first);
        for _ in 0..2 * LEAP / lanes {
            let (Some(a_block), Some(b_block)) = (a.get(i..i + lanes), b.get(j..j + lanes)) else {
                return (i, j);
            };
            let values = S::u32s::from_slice(simd, a_block);
            // A lane's least XOR is zero where it has a match. This is quicker than combining masks.
            let mut least = S::u32s::splat(simd, u32::MAX);
            for &value in b_block {
                least = least.min(values ^ value);
            }
            report(i, least.simd_eq(0).to_bitmask());
            let (a_last, b_last) = (a_block[lanes - 1], b_block[lanes - 1]);
            i += lanes * usize::from(a_last <= b_last);
            j += lanes * usize::from(b_last <= a_last);
        }
    }
    (i, j)
}

/// How many of `values`, in whole leaps, are below `bound`.
#[inline(always)]
fn leap(values: &[u32], bound: u32) -> usize {
    LEAP * values.as_chunks::<LEAP>().0.iter().take_while(|run| run[LEAP - 1] < bound).count()
}

#[inline(always)]
fn merge(a: &[u32], b: &[u32], mut report: impl FnMut(usize, bool)) {
    let (mut i, mut j) = (0, 0);
    while let (Some(&x), Some(&y)) = (a.get(i), b.get(j)) {
        report(i, x == y);
        i += usize::from(x <= y);
        j += usize::from(y <= x);
    }
}

/// Looks for each value of `small` in `large`, and reports its place in both and whether it is there.
///
/// Doubling strides find the stretch of `large` that a batch of values falls in. The batch's binary
/// searches then run in step, so that none waits for another's load.
#[inline(always)]
fn gallop(small: &[u32], large: &[u32], mut report: impl FnMut(usize, usize, bool)) {
    let mut start = 0;
    for (batch, first) in small.chunks(BATCH).zip((0..).step_by(BATCH)) {
        let largest = batch[batch.len() - 1];
        let mut len = 2 * batch.len() * (large.len() / small.len());
        while large.get(start + len).is_some_and(|&other| other <= largest) {
            len *= 2;
        }
        len = len.min(large.len() - start);

        // Each place ends on the last of `large` that is not above its value, if there is one.
        let mut places = [start; BATCH];
        while len > 1 {
            let half = len / 2;
            for (place, &value) in places.iter_mut().zip(batch) {
                *place = select_unpredictable(large[*place + half] <= value, *place + half, *place);
            }
            len -= half;
        }
        for (at, (&place, &value)) in places.iter().zip(batch).enumerate() {
            report(first + at, place, large[place] == value);
        }
        start = places[batch.len() - 1];
    }
}
