//! The quick way to split text that has no quotes, as most that programs write has none.

/// For each cell of some whole lines, where it starts; and then where one more would. A separator
/// ends each cell. `None` unless there is no quote, and every line has `width` cells.
pub(super) fn cell_starts(text: &[u8], delimiter: u8, width: usize) -> Option<Vec<u32>> {
    if !text.ends_with(b"\n") || memchr::memchr(b'"', text).is_some() {
        return None;
    }
    let n_lines = memchr::memchr_iter(b'\n', text).count();
    let n_cells = n_lines.checked_mul(width).filter(|&n_cells| n_cells <= text.len())?;
    let mut starts = Vec::with_capacity(n_cells + 1);
    starts.push(0);
    let (blocks, rest) = text.as_chunks::<64>();
    let mut last = [b'"'; 64];
    last[..rest.len()].copy_from_slice(rest);
    for (block, first) in blocks.iter().chain([&last]).zip((1_u32..).step_by(64)) {
        let mut bits = separators(block, delimiter);
        starts.extend((0..bits.count_ones()).map(|_| {
            let start = first + bits.trailing_zeros();
            bits &= bits - 1;
            start
        }));
    }
    let ends_line = |&start: &u32| text[start as usize - 1] == b'\n';
    let are_even =
        starts.len() == n_cells + 1 && starts.iter().step_by(width).skip(1).all(ends_line);
    are_even.then_some(starts)
}

/// A bit for each byte that is the delimiter or a line feed, found eight bytes at a time.
#[inline]
fn separators(block: &[u8; 64], delimiter: u8) -> u64 {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    const LOW: u64 = ONES * 0x7f;
    // The top bit of each byte that is not zero.
    let nonzero = |word: u64| ((word & LOW) + LOW) | word;
    let of_word = |bytes: &[u8; 8]| {
        let word = u64::from_le_bytes(*bytes);
        let [cells, lines] =
            [delimiter, b'\n'].map(|byte| nonzero(word ^ (ONES * u64::from(byte))));
        // The product moves each byte's top bit to its own place in the last byte.
        (!(cells & lines) & !LOW).wrapping_mul(0x0002_0408_1020_4081) >> 56
    };
    block.as_chunks().0.iter().rev().fold(0, |bits, bytes| bits << 8 | of_word(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_separator_is_found_and_no_other_byte() {
        for other in (0..=255).filter(|byte| !b",\n\"".contains(byte)) {
            let line = |length| [vec![other; length], b",,\n".into()].concat();
            let text = Vec::from_iter((0..20).flat_map(line));
            let ends = (1..).zip(&text).filter(|(_, byte)| **byte != other).map(|(at, _)| at);
            assert_eq!(cell_starts(&text, b',', 3), Some([0].into_iter().chain(ends).collect()));
        }
    }

    #[test]
    fn uneven_or_quoted_lines_are_left_to_the_parser() {
        for text in ["a,b,c\nd\n", "a,b\n\n", "a,b", "\"a\",b\n"] {
            assert_eq!(cell_starts(text.as_bytes(), b',', 2), None, "{text}");
        }
    }
}
