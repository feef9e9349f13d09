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

/// The lowest and the highest code that each feature has among some rows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extremes([[u8; WIDEST]; 2]);

impl Extremes {
    #[inline]
    pub(super) fn of(&self, place: u8) -> (u32, u32) {
        let at = usize::from(place) % WIDEST;
        (self.0[0][at].into(), self.0[1][at].into())
    }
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
        let mut bytes = vec![0; n_rows * width + WIDEST];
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
    pub(super) fn place(&self, feature: usize) -> Option<u8> {
        *self.places.get(feature)?
    }

    #[inline(always)]
    pub(super) fn rows<const WIDTH: usize>(&self) -> &[[u8; WIDTH]] {
        self.bytes[self.start..].as_chunks().0
    }

    #[inline]
    pub(super) fn extremes(&self, level: Level, rows: &[u32]) -> Extremes {
        with_width!(self, WIDTH => dispatch!(level, simd => extremes(simd, self.rows::<WIDTH>(), rows)))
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

#[inline(always)]
fn extremes<S: Simd, const WIDTH: usize>(simd: S, table: &[[u8; WIDTH]], rows: &[u32]) -> Extremes {
    let (mut lowest, mut highest) = (u8x64::splat(simd, u8::MAX), u8x64::splat(simd, 0));
    // Two rows at a time, from both ends, so that an odd one out needs no case of its own.
    for (&a, &b) in rows.iter().zip(rows[rows.len() / 2..].iter().rev()) {
        let (a, b) = (load(simd, &table[a as usize]), load(simd, &table[b as usize]));
        (lowest, highest) = (lowest.min(a.min(b)), highest.max(a.max(b)));
    }
    Extremes([lowest.to_array(), highest.to_array()])
}
