//! Loops over the words of bitsets. A slice that is shorter than the other stands for one padded with
//! empty words.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

/// The most words whose running sums are kept on the stack.
const MAX_SUMMED_WORDS: usize = 64;

/// The number of bits set in both `a` and `b`.
pub(crate) fn count(level: Level, a: &[u64], b: &[u64]) -> u64 {
    let n_words = a.len().min(b.len());
    dispatch!(level, simd => count_both(simd, &a[..n_words], &b[..n_words]))
}

/// For each of `others` and each segment, the number of bits set in both it and `words`.
#[inline]
pub(crate) fn count_segments<'a>(
    level: Level,
    words: &[u64],
    others: impl Iterator<Item = &'a [u64]>,
    ends: &[u32],
    counts: &mut [u32],
) {
    #[cfg(target_arch = "x86_64")]
    if let Level::Avx512(avx512) = level
        && super::avx512::fits(words, ends)
    {
        return super::avx512::count_segments(avx512, words, others, ends, counts);
    }
    if words.len() <= MAX_SUMMED_WORDS.min(3 * ends.len()) {
        dispatch!(level, _ => count_from_running_sums(words, others, ends, counts));
    } else {
        dispatch!(level, simd => count_segment_by_segment(simd, words, others, ends, counts));
    }
}

/// For segments of a word or two, where a loop for each would cost more than the counting.
#[inline(always)]
fn count_from_running_sums<'a>(
    words: &[u64],
    others: impl Iterator<Item = &'a [u64]>,
    ends: &[u32],
    counts: &mut [u32],
) {
    let mut sums = [0; MAX_SUMMED_WORDS + 1];
    for (other, counts) in others.zip(counts.chunks_exact_mut(ends.len().max(1))) {
        let mut total = 0;
        for ((a, b), sum) in words.iter().zip(other).zip(&mut sums[1..]) {
            total += (a & b).count_ones();
            *sum = total;
        }
        let n_words = words.len().min(other.len()).min(MAX_SUMMED_WORDS);
        let mut before = 0;
        for (&end, count) in ends.iter().zip(counts) {
            let sum = sums[n_words.min(end as usize / 64)];
            (*count, before) = (sum - before, sum);
        }
    }
}

#[inline(always)]
fn count_segment_by_segment<'a, S: Simd>(
    simd: S,
    words: &[u64],
    others: impl Iterator<Item = &'a [u64]>,
    ends: &[u32],
    counts: &mut [u32],
) {
    let mut counts = counts.iter_mut();
    for other in others {
        let n_words = words.len().min(other.len());
        let mut start = 0;
        for (&end, count) in ends.iter().zip(&mut counts) {
            let end = n_words.min(end as usize / 64);
            *count = count_both(simd, &words[start..end], &other[start..end]) as u32;
            start = end;
        }
    }
}

/// `a` and `b` are equally long.
#[inline(always)]
fn count_both<S: Simd>(simd: S, a: &[u64], b: &[u64]) -> u64 {
    let (a, b) = (a.chunks_exact(S::u64s::LEN), b.chunks_exact(S::u64s::LEN));
    let mut count = 0;
    for (a, b) in a.remainder().iter().zip(b.remainder()) {
        count += u64::from((a & b).count_ones());
    }
    if a.len() > 0 {
        let mut lanes = S::u64s::splat(simd, 0);
        for (a, b) in a.zip(b) {
            lanes += (S::u64s::from_slice(simd, a) & S::u64s::from_slice(simd, b)).count_ones();
        }
        count += lanes.reduce_sum();
    }
    count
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
