//! Counting by segment for sets of a few words, which deep nodes do most, with no loop over words or
//! segments: the words' counts fill one vector, and a segment's count is the difference of two of
//! their running sums.

#![expect(unsafe_code, reason = "fearless_simd has no masked loads and stores")]

use std::arch::x86_64::*;

use fearless_simd::{Avx512, kernel};

/// The 16-bit lanes of a vector.
const LANES: usize = 32;

/// The most planes under which the weight of [`LANES`] full words fits a lane.
const MAX_PLANES: usize = 5;

/// Whether [`weigh_segments`] takes this many planes, words and segments.
#[inline]
pub(super) fn fits(n_planes: usize, n_words: usize, n_segments: usize) -> bool {
    n_planes <= MAX_PLANES && n_words <= LANES && (1..=LANES).contains(&n_segments)
}

/// As [`super::dense::weigh_segments`], for input that [`fits`]. No plane has over `n_words`.
#[inline]
pub(super) fn weigh_segments<'a>(
    avx512: Avx512,
    planes: &[&[u64]],
    n_words: usize,
    others: impl Iterator<Item = &'a [u64]>,
    ends: &[u32],
    sums: &mut [u32],
) {
    match n_words {
        ..=8 => weigh_in_vectors::<1>(avx512, planes, others, ends, sums),
        9..=16 => weigh_in_vectors::<2>(avx512, planes, others, ends, sums),
        _ => weigh_in_vectors::<4>(avx512, planes, others, ends, sums),
    }
}

kernel!(
    /// Each plane fits `N` vectors.
    #[inline]
    fn weigh_in_vectors<'a, const N: usize>(
        avx512: Avx512,
        planes: &[&[u64]],
        others: impl Iterator<Item = &'a [u64]>,
        ends: &[u32],
        counts: &mut [u32],
    ) {
        let zero = _mm512_setzero_si512();
        let first_lanes = |n: usize| _bzhi_u32(u32::MAX, n.min(LANES) as u32);
        let load_words = |words: &[u64], vector: usize| {
            let mask = (first_lanes(words.len()) >> (8 * vector)) as u8;
            // SAFETY: the mask has only lanes below `words.len()`, and other lanes are not read.
            unsafe {
                _mm512_maskz_loadu_epi64(mask, words.as_ptr().wrapping_add(8 * vector).cast())
            }
        };
        let segments = first_lanes(ends.len());
        let load_ends_in_words = |vector: usize| {
            let (mask, from) =
                ((segments >> (16 * vector)) as u16, ends.as_ptr().wrapping_add(16 * vector));
            // SAFETY: the mask has only lanes below `ends.len()`, and other lanes are not read.
            let rows = unsafe { _mm512_maskz_loadu_epi32(mask, from.cast()) };
            _mm512_cvtusepi32_epi16(_mm512_srli_epi32::<6>(rows))
        };
        // Moves each lane up by `by`, and brings in zeros.
        let shift_up = |lanes: __m512i, by: usize| {
            let from: [i16; LANES] = std::array::from_fn(|lane| lane.wrapping_sub(by) as i16);
            let from = fearless_simd::SimdFrom::simd_from(avx512, from);
            _mm512_maskz_permutexvar_epi16(u32::MAX << by, fearless_simd::i16x32::into(from), lanes)
        };

        let ends_in_words = _mm512_inserti64x4::<1>(
            _mm512_castsi256_si512(load_ends_in_words(0)),
            load_ends_in_words(1),
        );
        let has_words = _mm512_test_epi16_mask(ends_in_words, ends_in_words);
        let last_words = _mm512_min_epu16(
            _mm512_sub_epi16(ends_in_words, _mm512_set1_epi16(1)),
            _mm512_set1_epi16(8 * N as i16 - 1),
        );
        let load_all = |words: &[u64]| {
            let mut vectors = [zero; N];
            (0..N).for_each(|vector| vectors[vector] = load_words(words, vector));
            vectors
        };
        let mut ours = [[zero; N]; MAX_PLANES];
        ours.iter_mut().zip(planes).for_each(|(ours, plane)| *ours = load_all(plane));

        let mut rest = counts;
        for other in others {
            let counts =
                rest.split_off_mut(..ends.len()).expect("one count for each set and segment");
            let (theirs, mut weights) = (load_all(other), [zero; N]);
            for plane in ours[..planes.len()].iter().rev() {
                for (vector, weights) in weights.iter_mut().enumerate() {
                    let bits = _mm512_popcnt_epi64(_mm512_and_si512(plane[vector], theirs[vector]));
                    *weights = _mm512_add_epi64(_mm512_add_epi64(*weights, *weights), bits);
                }
            }
            let count_vector = |vector: usize| _mm512_cvtepi64_epi16(weights[vector]);
            let mut sums = _mm512_inserti32x4::<0>(zero, count_vector(0));
            if N > 1 {
                sums = _mm512_inserti32x4::<1>(sums, count_vector(1));
            }
            if N > 2 {
                sums = _mm512_inserti32x4::<2>(sums, count_vector(2));
                sums = _mm512_inserti32x4::<3>(sums, count_vector(3));
            }
            for round in 0..(8 * N).ilog2() {
                sums = _mm512_add_epi16(sums, shift_up(sums, 1 << round));
            }
            let up_to_end = _mm512_maskz_permutexvar_epi16(has_words, last_words, sums);
            let by_segment = _mm512_sub_epi16(up_to_end, shift_up(up_to_end, 1));

            let mut store = |vector: usize, lanes: __m256i| {
                let (mask, to) = (
                    (segments >> (16 * vector)) as u16,
                    counts.as_mut_ptr().wrapping_add(16 * vector),
                );
                // SAFETY: the mask has only lanes below `ends.len()`, which is `counts.len()`.
                unsafe { _mm512_mask_storeu_epi32(to.cast(), mask, _mm512_cvtepu16_epi32(lanes)) }
            };
            store(0, _mm512_castsi512_si256(by_segment));
            if ends.len() > 16 {
                store(1, _mm512_extracti64x4_epi64::<1>(by_segment));
            }
        }
    }
);
