//! The rows of a node, as a bitset without its empty words.
//!
//! A split tests 64 rows at once and moves none. Rows that a tree does not learn from, because they
//! are held out or were not drawn, reach their leaves at no extra cost.

use boscage_cpu::simd::Level;
use fearless_simd::{dispatch, mask8x64, prelude::*, u8x16, u8x64, u32x8, u32x16};

use crate::bins::{Column, Test};

/// The rows of a [`Word`].
pub(crate) const WORD: usize = 64;

/// A bit for each of the rows from `64 * index` on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Word {
    pub(crate) index: u32,
    pub(crate) bits: u64,
}

/// A bit for each of `n_rows`, set if it `is_in`.
pub(crate) fn bitset(n_rows: usize, is_in: impl Fn(usize) -> bool) -> Vec<u64> {
    let mut words = vec![0; n_rows.div_ceil(WORD)];
    (0..n_rows).for_each(|row| words[row / WORD] |= u64::from(is_in(row)) << (row % WORD));
    words
}

/// Makes `words` the set of all `n_rows`.
pub(crate) fn fill(words: &mut Vec<Word>, n_rows: usize) {
    let word = |index: usize| Word {
        index: index as u32,
        bits: u64::MAX >> ((index + 1) * WORD).saturating_sub(n_rows),
    };
    words.clear();
    words.extend((0..n_rows.div_ceil(WORD)).map(word));
}

/// For each byte, the places of its bits.
static PLACES: [[u32; 8]; 256] = {
    let (mut places, mut byte) = ([[0; 8]; 256], 0);
    while byte < 256 {
        let (mut bits, mut at) = (byte as u32, 0);
        while bits != 0 {
            places[byte][at] = bits.trailing_zeros();
            (bits, at) = (bits & (bits - 1), at + 1);
        }
        byte += 1;
    }
    places
};

/// Lists the rows of `words` that `keep` leaves of each, while a whole word fits in `rows`.
/// Returns how many there are, and drops the words that were read.
#[inline(always)]
pub(crate) fn list<S: Simd>(
    simd: S,
    words: &mut &[Word],
    keep: impl Fn(Word) -> u64,
    rows: &mut [u32],
) -> usize {
    let (mut n_rows, mut n_read) = (0, 0);
    let places = u8x64::from_fn(simd, |place| place as u8);
    for &word in *words {
        let Some(slots) = rows[n_rows..].first_chunk_mut::<WORD>() else { break };
        let (mut bits, first) = (keep(word), word.index * WORD as u32);
        let count = bits.count_ones() as usize;
        // All ways write past the last row, which costs less than a branch for each.
        if S::u8s::LEN == WORD {
            let places = places.compress(mask8x64::from_bitmask(simd, bits));
            let (low, high) = places.widen();
            let ((a, b), (c, d)) = (low.widen(), high.widen());
            let put = |part: u32x16<S>, slots: &mut [u32]| (part + first).store_slice(slots);
            put(a, &mut slots[..16]);
            if count > 16 {
                put(b, &mut slots[16..32]);
                put(c, &mut slots[32..48]);
                put(d, &mut slots[48..]);
            }
        } else if count <= 6 {
            for slot in &mut slots[..6] {
                *slot = first + bits.trailing_zeros();
                bits &= bits.wrapping_sub(1);
            }
        } else {
            let mut n_listed = 0;
            for (byte, first) in bits.to_le_bytes().into_iter().zip((first..).step_by(8)) {
                let places = u32x8::load_array_ref(simd, &PLACES[usize::from(byte)]);
                (places + first).store_slice(&mut slots[n_listed.min(WORD - 8)..][..8]);
                n_listed += byte.count_ones() as usize;
            }
        }
        (n_rows, n_read) = (n_rows + count, n_read + 1);
    }
    *words = &words[n_read..];
    n_rows
}

/// Moves the rows that a test sends right out of `left`, and makes `right` of them.
pub(crate) fn split(level: Level, column: &Column, test: &Test, sides: [&mut Vec<Word>; 2]) {
    match column {
        Column::Bytes(bins) => dispatch!(level, simd => split_bytes(simd, bins, test, sides)),
        Column::Wide(bins) => split_wide(bins, test, sides),
        Column::Sparse { rows, bins, usual } => {
            let usual = test.goes_right(u32::from(*usual));
            let mut entries = rows.iter().zip(bins).peekable();
            divide(sides, |word| {
                let mut bits = if usual { u64::MAX } else { 0 };
                let index = |row: u32| row / WORD as u32;
                while let Some((&row, &bin)) = entries.next_if(|it| index(*it.0) <= word.index) {
                    let differs = index(row) == word.index && test.goes_right(bin.into()) != usual;
                    bits ^= u64::from(differs) << (row as usize % WORD);
                }
                bits
            });
        }
    }
}

#[inline(always)]
fn divide([left, right]: [&mut Vec<Word>; 2], mut goes_right: impl FnMut(Word) -> u64) {
    right.resize(left.len(), Word::default());
    let (mut n_left, mut n_right) = (0, 0);
    let (lefts, rights) = (&mut left[..], &mut right[..]);
    for at in 0..lefts.len() {
        let word = lefts[at];
        let bits = word.bits & goes_right(word);
        lefts[n_left] = Word { bits: word.bits ^ bits, ..word };
        rights[n_right] = Word { bits, ..word };
        n_left += usize::from(bits != word.bits);
        n_right += usize::from(bits != 0);
    }
    left.truncate(n_left);
    right.truncate(n_right);
}

#[inline(always)]
fn split_bytes<S: Simd>(simd: S, bins: &[u8], test: &Test, sides: [&mut Vec<Word>; 2]) {
    let bins = bins.as_chunks::<WORD>().0;
    match *test {
        Test::Threshold { last_left, missing_right } => {
            // Taking 1 off wraps the bin of missing values round to the top.
            let shift = u8::from(missing_right);
            let limit = last_left as u8 - shift;
            divide(
                sides,
                #[inline(always)]
                |word| {
                    let bins = u8x64::load_array_ref(simd, &bins[word.index as usize]);
                    (bins - shift).simd_gt(limit).to_bitmask()
                },
            );
        }
        Test::Listed { bins: ref listed, missing_right } => {
            // A bit for each bin, in two tables of 16 bytes that one shuffle each can read.
            let mut tables = [[0u8; 16]; 2];
            for &bin in listed {
                tables[bin as usize / 128][bin as usize % 16] |= 1 << (bin / 16 % 8);
            }
            let low = u8x64::block_splat(u8x16::load_array(simd, tables[0]));
            let high = u8x64::block_splat(u8x16::load_array(simd, tables[1]));
            let powers = u8x64::from_fn(simd, |lane| 1 << (lane % 8));
            let flip = if missing_right { u64::MAX } else { 0 };
            divide(
                sides,
                #[inline(always)]
                |word| {
                    let bins = u8x64::load_array_ref(simd, &bins[word.index as usize]);
                    let (low, high) = (
                        low.swizzle_dyn_within_blocks(bins & 15),
                        high.swizzle_dyn_within_blocks(bins & 15),
                    );
                    let bit = powers.swizzle_dyn_within_blocks(bins >> 4);
                    (bins.simd_lt(128).select(low, high) & bit).simd_ne(0).to_bitmask() ^ flip
                },
            );
        }
    }
}

fn split_wide(bins: &[u32], test: &Test, sides: [&mut Vec<Word>; 2]) {
    let Test::Listed { bins: listed, missing_right } = test else {
        unreachable!("only categories are wide")
    };
    // The last entry stands for every higher bin.
    let last = listed.last().map_or(0, |&bin| bin as usize + 1);
    let mut goes_right = vec![*missing_right; last + 1];
    listed.iter().for_each(|&bin| goes_right[bin as usize] = !missing_right);
    divide(sides, |word| {
        let (bins, mut rest, mut bits) = (&bins[word.index as usize * WORD..], word.bits, 0);
        while rest != 0 {
            let place = rest.trailing_zeros();
            bits |= u64::from(goes_right[last.min(bins[place as usize] as usize)]) << place;
            rest &= rest - 1;
        }
        bits
    });
}
