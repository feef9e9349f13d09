//! Planning and running the steps of a packing.

use fearless_simd::{Level, dispatch, prelude::*};

use crate::word;

/// Moves the bits under `mask` of one source word, in order, to the positions from `destination` on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub(crate) mask: u64,
    pub(crate) source: u32,
    pub(crate) destination: u32,
}

/// The widest vector of `u32`, in lanes.
const MAX_LANES: usize = 16;

/// Adds steps that give the rows of `words` the positions from `position` on, and returns the next
/// free position. No step writes to two words, which keeps [`pack_words`] free of branches.
#[inline]
pub(crate) fn plan(
    level: Level,
    words: impl Iterator<Item = (u32, u64)>,
    position: u32,
    steps: &mut Vec<Step>,
) -> u32 {
    dispatch!(level, simd => {
        let mut position = u64::from(position);
        for (source, mut mask) in words {
            let room = 64 - position as u32 % 64;
            if mask.count_ones() > room {
                let head = lowest_bits(simd, mask, room);
                steps.push(Step { mask: head, source, destination: position as u32 });
                position += u64::from(room);
                mask ^= head;
            }
            steps.push(Step { mask, source, destination: position as u32 });
            position += u64::from(mask.count_ones());
        }
        u32::try_from(position).expect("positions fit a u32")
    })
}

/// Runs steps from [`plan`] on the words of a set, and overwrites each word that they reach.
pub(crate) fn pack_words(level: Level, steps: &[Step], source: &[u64], packed: &mut [u64]) {
    dispatch!(level, simd => {
        // The word is built in a register: reading it back from `packed` would stall every step.
        let mut word = 0;
        // A group loads before it stores, since a load may have to wait for earlier stores' addresses.
        let (groups, rest) = steps.as_chunks::<4>();
        for [a, b, c, d] in groups {
            let group = [read(simd, a, source), read(simd, b, source), read(simd, c, source), read(simd, d, source)];
            for (bits, destination) in group {
                write(bits, destination, &mut word, packed);
            }
        }
        for step in rest {
            let (bits, destination) = read(simd, step, source);
            write(bits, destination, &mut word, packed);
        }
    });
}

/// The bits that `step` moves, and their first position.
#[inline(always)]
fn read<S: Simd>(simd: S, step: &Step, source: &[u64]) -> (u64, u32) {
    let word = source.get(step.source as usize).copied().unwrap_or_else(|| {
        std::hint::cold_path();
        0
    });
    (extract_bits(simd, word, step.mask), step.destination)
}

/// Puts `bits` above those that `word` holds below `destination`, and stores it.
#[inline(always)]
fn write(bits: u64, destination: u32, word: &mut u64, packed: &mut [u64]) {
    let shift = destination % 64;
    *word = *word & ((1 << shift) - 1) | bits << shift;
    packed[destination as usize / 64] = *word;
}

/// Runs `steps`, which are in order of destination, on `values`, to give `len` values.
#[inline]
pub(crate) fn gather(
    level: Level,
    steps: impl Iterator<Item = Step>,
    len: usize,
    values: &[u32],
    padding: u32,
    packed: &mut Vec<u32>,
) {
    packed.clear();
    // Whole vectors are stored, so the last one may reach past `len`.
    packed.resize(len + MAX_LANES, padding);
    dispatch!(level, simd => for step in steps {
        let values = values.get(step.source as usize * 64..).unwrap_or_default();
        compress(simd, values, step.mask, padding, &mut packed[step.destination as usize..]);
    });
    packed.truncate(len);
}

/// Copies the `values` under `mask` to the front of `packed`, and may write `padding` after them.
#[inline(always)]
fn compress<S: Simd>(simd: S, values: &[u32], mut mask: u64, padding: u32, packed: &mut [u32]) {
    let lanes = S::u32s::LEN;
    match values.first_chunk::<64>() {
        Some(values) if mask.count_ones() as usize > 64 / lanes => {
            let mut n_packed = 0;
            for values in values.chunks_exact(lanes) {
                let chosen = mask & ((1 << lanes) - 1);
                S::u32s::from_slice(simd, values)
                    .compress_merge(S::mask32s::from_bitmask(simd, chosen), padding)
                    .store_slice(&mut packed[n_packed..][..lanes]);
                n_packed += chosen.count_ones() as usize;
                mask >>= lanes;
            }
        }
        _ => {
            for (slot, bit) in packed.iter_mut().zip(word::rows(0, mask)) {
                *slot = values.get(bit as usize).copied().unwrap_or(padding);
            }
        }
    }
}

/// The bits of `word` under `mask`, moved together at the low end.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, reason = "only x86 has PEXT"))]
fn extract_bits<S: Simd>(simd: S, word: u64, mask: u64) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        return bmi2::extract(avx2, word, mask);
    }
    word::rows(0, mask).zip(0..).fold(0, |bits, (from, to)| bits | (word >> from & 1) << to)
}

/// The lowest `n` set bits of `mask`, which has more than `n`.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, reason = "only x86 has PDEP"))]
fn lowest_bits<S: Simd>(simd: S, mask: u64, n: u32) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        return bmi2::deposit(avx2, (1 << n) - 1, mask);
    }
    mask ^ (0..n).fold(mask, |rest, _| rest & (rest - 1))
}

#[cfg(target_arch = "x86_64")]
mod bmi2 {
    use std::arch::x86_64::{_pdep_u64, _pext_u64};

    fearless_simd::kernel!(
        #[inline(always)]
        pub(super) fn extract(avx2: Avx2, word: u64, mask: u64) -> u64 {
            _pext_u64(word, mask)
        }
    );

    fearless_simd::kernel!(
        #[inline(always)]
        pub(super) fn deposit(avx2: Avx2, word: u64, mask: u64) -> u64 {
            _pdep_u64(word, mask)
        }
    );
}
