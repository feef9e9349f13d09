//! A second copy of some features, row by row, so that one load brings all of a row's.

use boscage_cpu::memory::zeroed;
use boscage_data::CodedColumn;
use fearless_simd::{Level, dispatch, prelude::*, u8x16, u8x32, u8x64};

/// The bytes of the widest row that is read as one vector.
pub(in crate::binary) const WIDEST: usize = 64;

/// For some features, the code of each row.
#[derive(Debug, Default)]
pub(in crate::binary) struct RowCodes {
    /// The bytes of a row: 16, 32, or a multiple of 64.
    pub(in crate::binary) width: usize,
    /// The rows begin at `start`, which is aligned so that none straddles two cache lines.
    bytes: Vec<u8>,
    start: usize,
}

/// Runs an expression with the width of some [`RowCodes`] as a constant.
macro_rules! with_width {
    ($codes:expr, $width:ident => $body:expr) => {
        match $codes.width {
            16 => {
                const $width: usize = 16;
                $body
            }
            32 => {
                const $width: usize = 32;
                $body
            }
            _ => {
                const $width: usize = 64;
                $body
            }
        }
    };
}
pub(in crate::binary) use with_width;

/// The lowest and the highest code that each feature has among the first rows of a node.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extremes {
    lowest: [u8; WIDEST],
    highest: [u8; WIDEST],
    n_read: usize,
}

impl Default for Extremes {
    fn default() -> Self {
        Self { lowest: [u8::MAX; WIDEST], highest: [0; WIDEST], n_read: 0 }
    }
}

impl Extremes {
    /// Call this on moving to another node.
    #[inline]
    pub(super) fn forget(&mut self) {
        *self = Self::default();
    }

    /// A feature's lowest and highest code; or `None` if, before all were read, it was seen to vary
    /// and to have the missing value that it `may_miss`.
    #[inline]
    pub(super) fn of(
        &mut self,
        place: u8,
        may_miss: bool,
        level: Level,
        codes: &RowCodes,
        rows: &[u32],
    ) -> Option<(u32, u32)> {
        const FIRST_READ: usize = 128;
        let at = usize::from(place) % WIDEST;
        while self.n_read < rows.len() {
            if self.lowest[at] < self.highest[at] && (self.lowest[at] == 0 || !may_miss) {
                return None;
            }
            let more = &rows[self.n_read..rows.len().min(4 * self.n_read + FIRST_READ)];
            with_width!(codes, WIDTH => dispatch!(level, simd => self.read(simd, codes.rows::<WIDTH>(), more)));
        }
        Some((self.lowest[at].into(), self.highest[at].into()))
    }

    #[inline(always)]
    fn read<S: Simd, const WIDTH: usize>(&mut self, simd: S, table: &[[u8; WIDTH]], rows: &[u32]) {
        let (mut lowest, mut highest) =
            (u8x64::load_array(simd, self.lowest), u8x64::load_array(simd, self.highest));
        // Two rows at a time, from both ends, so that an odd one out needs no case of its own.
        for (&a, &b) in rows.iter().zip(rows[rows.len() / 2..].iter().rev()) {
            let (a, b) = (load_row(simd, &table[a as usize]), load_row(simd, &table[b as usize]));
            (lowest, highest) = (lowest.min(a.min(b)), highest.max(a.max(b)));
        }
        *self = Self {
            lowest: lowest.to_array(),
            highest: highest.to_array(),
            n_read: self.n_read + rows.len(),
        };
    }
}

impl RowCodes {
    /// Keeps some dense columns, side by side in their order.
    pub(in crate::binary) fn new(columns: &[&CodedColumn], n_rows: usize) -> Self {
        /// Few enough that their bytes stay cached while each column is written to them.
        const BYTES_AT_ONCE: usize = 1 << 14;
        let width = match columns.iter().map(|column| 1 << column.codes().shift()).sum::<usize>() {
            0 => return Self::default(),
            n_bytes @ ..WIDEST => n_bytes.next_power_of_two().max(16),
            n_bytes => n_bytes.next_multiple_of(WIDEST),
        };
        let (mut bytes, tile_rows) =
            (zeroed::<u8>(n_rows * width + 2 * WIDEST), BYTES_AT_ONCE.div_ceil(width));
        let start = bytes.as_ptr().addr().wrapping_neg() % WIDEST;
        let tiles = bytes[start..][..n_rows * width].chunks_mut(tile_rows * width);
        for (tile, first) in tiles.zip((0..).step_by(tile_rows)) {
            let mut place = 0;
            for codes in columns.iter().map(|column| column.codes()) {
                let (rows, column) =
                    (tile.chunks_exact_mut(width), &codes.bytes()[first << codes.shift()..]);
                place += match codes.shift() {
                    0 => copy_column::<1>(column, rows, place),
                    1 => copy_column::<2>(column, rows, place),
                    _ => copy_column::<4>(column, rows, place),
                };
            }
        }
        Self { width, bytes, start }
    }

    /// The rows, end to end, and then some padding.
    #[inline(always)]
    pub(in crate::binary) fn bytes(&self) -> &[u8] {
        &self.bytes[self.start..]
    }

    #[inline(always)]
    pub(in crate::binary) fn rows<const WIDTH: usize>(&self) -> &[[u8; WIDTH]] {
        self.bytes().as_chunks().0
    }
}

/// Writes codes of `N` bytes to a place in each row, and returns `N`.
fn copy_column<'a, const N: usize>(
    codes: &[u8],
    rows: impl Iterator<Item = &'a mut [u8]>,
    place: usize,
) -> usize {
    rows.zip(codes.as_chunks::<N>().0)
        .for_each(|(row, code)| row[place..place + N].copy_from_slice(code));
    N
}

/// A row, repeated to fill a vector.
#[inline(always)]
pub(in crate::binary) fn load_row<S: Simd, const WIDTH: usize>(
    simd: S,
    row: &[u8; WIDTH],
) -> u8x64<S> {
    match WIDTH {
        16 => u8x64::block_splat(u8x16::from_slice(simd, row)),
        32 => u8x32::from_slice(simd, row).combine(u8x32::from_slice(simd, row)),
        _ => u8x64::from_slice(simd, row),
    }
}
