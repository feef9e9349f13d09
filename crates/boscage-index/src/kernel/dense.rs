//! Loops over the words of bitsets. A slice that is shorter than the other stands for one padded with
//! empty words.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

use crate::word;

/// The most words whose running sums are kept on the stack.
const MAX_SUMMED_WORDS: usize = 64;

/// The number of bits set in both `a` and `b`.
pub(crate) fn count(level: Level, a: &[u64], b: &[u64]) -> u64 {
    dispatch!(level, simd => weigh(simd, &[a], b, 0..b.len()))
}

/// For each of `others` and each segment, the weight of its bits. A bit weighs `2^k` for each
/// `planes[k]` that has it.
#[inline]
pub(crate) fn weigh_segments<'a>(
    level: Level,
    planes: &[&[u64]],
    others: impl Iterator<Item = &'a [u64]>,
    ends: &[u32],
    sums: &mut [u32],
) {
    let n_words = planes.iter().map(|plane| plane.len()).max().unwrap_or(0);
    #[cfg(target_arch = "x86_64")]
    if let Level::Avx512(avx512) = level
        && super::avx512::fits(planes.len(), n_words, ends.len())
    {
        return super::avx512::weigh_segments(avx512, planes, n_words, others, ends, sums);
    }
    let pairs = others.zip(sums.chunks_exact_mut(ends.len().max(1)));
    if n_words <= MAX_SUMMED_WORDS.min(3 * ends.len()) {
        dispatch!(level, _ => weigh_by_running_sums(planes, pairs, ends));
        return;
    }
    dispatch!(level, simd => for (other, sums) in pairs {
        let mut start = 0;
        for (&end, sum) in ends.iter().zip(sums) {
            let end = other.len().min(end as usize / 64);
            (*sum, start) = (weigh(simd, planes, other, start..end) as u32, end);
        }
    });
}

/// For segments of a word or two, where a loop for each would cost more than the counting.
#[inline(always)]
fn weigh_by_running_sums<'a, 's>(
    planes: &[&[u64]],
    pairs: impl Iterator<Item = (&'a [u64], &'s mut [u32])>,
    ends: &[u32],
) {
    let mut running = [0; MAX_SUMMED_WORDS + 1];
    for (other, sums) in pairs {
        sums.fill(0);
        for (bit, plane) in planes.iter().enumerate() {
            let mut total = 0;
            for ((a, b), running) in plane.iter().zip(other).zip(&mut running[1..]) {
                total += (a & b).count_ones();
                *running = total;
            }
            let n_words = plane.len().min(other.len()).min(MAX_SUMMED_WORDS);
            let mut before = 0;
            for (&end, sum) in ends.iter().zip(&mut *sums) {
                let up_to_end = running[n_words.min(end as usize / 64)];
                *sum += (up_to_end - before) << bit;
                before = up_to_end;
            }
        }
    }
}

/// The weight of the bits in some `words` of `other`.
#[inline(always)]
fn weigh<S: Simd>(simd: S, planes: &[&[u64]], other: &[u64], words: Range<usize>) -> u64 {
    let (other, mut lanes, mut rest) = (&other[words.clone()], S::u64s::splat(simd, 0), 0);
    for plane in planes.iter().rev() {
        let plane = plane.get(words.start..).unwrap_or_default();
        let len = plane.len().min(other.len());
        let (a, b) =
            (plane[..len].chunks_exact(S::u64s::LEN), other[..len].chunks_exact(S::u64s::LEN));
        (lanes, rest) = (lanes + lanes, rest + rest);
        for (a, b) in a.remainder().iter().zip(b.remainder()) {
            rest += u64::from((a & b).count_ones());
        }
        for (a, b) in a.zip(b) {
            lanes += (S::u64s::from_slice(simd, a) & S::u64s::from_slice(simd, b)).count_ones();
        }
    }
    lanes.reduce_sum() + rest
}

/// Overwrites `rows` with the numbers of the bits that are set.
pub(crate) fn list(level: Level, words: &[u64], rows: &mut Vec<u32>) {
    rows.clear();
    // A branch for each word or each bit would mostly be mispredicted. So the words in use are found
    // 64 at a time, and their bits are written four at a time, after which any extra are dropped.
    dispatch!(level, _ => for (words, group) in words.chunks(64).zip(0..) {
        let in_use = words.iter().zip(0..).fold(0, |used, (&word, at)| used | u64::from(word != 0) << at);
        for index in word::rows(group, in_use) {
            let mut word = words[index as usize % 64];
            let end = rows.len() + word.count_ones() as usize;
            while word != 0 {
                let mut four = [0; 4];
                for row in &mut four {
                    *row = (index * 64) | word.trailing_zeros();
                    word &= word.wrapping_sub(1);
                }
                rows.extend_from_slice(&four);
            }
            rows.truncate(end);
        }
    });
}

/// Replaces each of `words` that has a partner in `others` with the `operation` of the two.
#[inline]
pub(crate) fn combine(
    level: Level,
    words: &mut [u64],
    others: &[u64],
    operation: impl Fn(u64, u64) -> u64,
) {
    dispatch!(level, _ => for (word, &other) in words.iter_mut().zip(others) {
        *word = operation(*word, other);
    });
}

/// Sets the bit of each row to whether its code is `wanted`. `words` has a bit for every code.
pub(crate) fn mark_equal(level: Level, codes: &[u8], wanted: u8, words: &mut [u64]) {
    let (whole, rest) = codes.as_chunks::<64>();
    dispatch!(level, simd => for (word, codes) in words.iter_mut().zip(whole) {
        *word = u8x64::load_array_ref(simd, codes).simd_eq(wanted).to_bitmask();
    });
    if let Some(last) = words.get_mut(whole.len()) {
        *last = rest.iter().rfold(0, |word, &code| word << 1 | u64::from(code == wanted));
    }
}
