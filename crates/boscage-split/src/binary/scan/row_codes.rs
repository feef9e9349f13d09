//! A second copy of the features with few levels, row by row, so that one load brings all of a row's.

use boscage_data::CodedColumn;
use fearless_simd::{Level, dispatch, prelude::*, u8x16, u8x32, u8x64};

/// The bytes of the widest row, and so the most features that are kept by row.
pub(in crate::binary) const WIDEST: usize = 64;

/// For some features, the code of each row.
#[derive(Debug, Default)]
pub(in crate::binary) struct RowCodes {
    /// For each feature, its byte in a row. Empty if none has one.
    places: Vec<Option<u8>>,
    /// The bytes of a row: 16, 32 or 64.
    pub(super) width: usize,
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
pub(super) use with_width;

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
            let (a, b) = (load(simd, &table[a as usize]), load(simd, &table[b as usize]));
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
    /// Keeps the `features`: at most [`WIDEST`] dense columns, each of under 255 levels.
    pub(in crate::binary) fn new(
        columns: &[CodedColumn],
        features: &[usize],
        n_rows: usize,
    ) -> Self {
        /// Few enough that their bytes stay cached while each column is written to them.
        const ROWS_AT_ONCE: usize = 256;
        if features.is_empty() {
            return Self::default();
        }
        let (mut places, width) =
            (vec![None; columns.len()], features.len().next_power_of_two().max(16));
        features.iter().zip(0..).for_each(|(&feature, place)| places[feature] = Some(place));
        let mut bytes = vec![0; n_rows * width + 2 * WIDEST];
        let start = bytes.as_ptr().addr().wrapping_neg() % WIDEST;
        let tiles = bytes[start..][..n_rows * width].chunks_mut(ROWS_AT_ONCE * width);
        for (tile, first) in tiles.zip((0..).step_by(ROWS_AT_ONCE)) {
            for (byte, &feature) in features.iter().enumerate() {
                let codes = &columns[feature].codes().bytes()[first..];
                tile.chunks_exact_mut(width).zip(codes).for_each(|(row, &code)| row[byte] = code);
            }
        }
        Self { places, width, bytes, start }
    }

    #[inline]
    pub(in crate::binary) fn place(&self, feature: usize) -> Option<u8> {
        *self.places.get(feature)?
    }

    /// The rows, end to end, and then some padding.
    #[inline(always)]
    pub(in crate::binary) fn bytes(&self) -> &[u8] {
        &self.bytes[self.start..]
    }

    /// The base-2 logarithm of a row's width.
    #[inline(always)]
    pub(in crate::binary) fn shift(&self) -> u32 {
        self.width.trailing_zeros()
    }

    #[inline(always)]
    pub(super) fn rows<const WIDTH: usize>(&self) -> &[[u8; WIDTH]] {
        self.bytes().as_chunks().0
    }
}

/// A row, repeated to fill a vector.
#[inline(always)]
pub(super) fn load<S: Simd, const WIDTH: usize>(simd: S, row: &[u8; WIDTH]) -> u8x64<S> {
    match WIDTH {
        16 => u8x64::block_splat(u8x16::from_slice(simd, row)),
        32 => u8x32::from_slice(simd, row).combine(u8x32::from_slice(simd, row)),
        _ => u8x64::from_slice(simd, row),
    }
}
