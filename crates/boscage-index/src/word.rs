//! Between rows and 64-bit words: bit `b` of word `w` stands for row `64 * w + b`.

use std::iter;

/// The rows of the word numbered `index`, ascending.
#[inline(always)]
pub(crate) fn rows(index: u32, mut word: u64) -> impl Iterator<Item = u32> {
    iter::from_fn(move || {
        let row = (word != 0).then(|| index * 64 + word.trailing_zeros());
        word &= word.wrapping_sub(1);
        row
    })
}

/// The rows of consecutive words, ascending.
#[inline]
pub(crate) fn all_rows(words: &[u64]) -> impl Iterator<Item = u32> {
    words.iter().zip(0..).flat_map(|(&word, index)| rows(index, word))
}

/// Ascending rows as numbered words, without the empty ones.
#[inline]
pub(crate) fn group(rows: impl Iterator<Item = u32>) -> impl Iterator<Item = (u32, u64)> {
    let mut rows = rows.peekable();
    iter::from_fn(move || {
        let index = rows.peek()? / 64;
        let mut word = 0;
        while let Some(row) = rows.next_if(|row| row / 64 == index) {
            word |= 1 << (row % 64);
        }
        Some((index, word))
    })
}
