//! Reading the codes of a few rows, as quickly as can be.
#![expect(
    unsafe_code,
    reason = "a bounds check for each code would double the cost of a tiny node's reads"
)]

use boscage_cpu::simd::{prefetch, prefetch_at};
use boscage_data::CodedColumn;

use crate::binary::orders::needs_an_order;
use crate::binary::scan::RowCodes;

/// What a tiny node needs of a column, in a third of the column's own space.
#[derive(Clone, Copy, Debug)]
pub(in crate::binary) struct Reader<'a> {
    bytes: &'a [u8],
    shift: u8,
    /// Where the feature is in the [`RowCodes`], if it is kept there too.
    place: Option<u8>,
    /// Whether the codes are keys already, and none is missing.
    pub(super) is_plain: bool,
}

/// `N` rows, and the highest of them.
pub(super) struct FewRows<const N: usize> {
    rows: [u32; N],
    highest: u32,
}

impl<const N: usize> FewRows<N> {
    #[inline(always)]
    pub(super) fn new(rows: [u32; N]) -> Self {
        Self { highest: rows.iter().fold(0, |highest, &row| row.max(highest)), rows }
    }
}

impl<'a> Reader<'a> {
    /// A reader of a column that is not sparse.
    pub(in crate::binary) fn new(column: &'a CodedColumn, place: Option<u8>) -> Self {
        let (codes, is_plain) = (column.codes(), !column.has_missing() && !needs_an_order(column));
        Self { bytes: codes.bytes(), shift: codes.shift() as u8, place, is_plain }
    }

    /// Starts to fetch the column, if a node of `n_rows` will read most of it. The reads alone would
    /// wait for each line in turn.
    #[inline]
    pub(in crate::binary) fn prefetch_for(&self, n_rows: usize) {
        const MOST_BYTES: usize = 8192;
        if self.bytes.len() <= MOST_BYTES.min(64 * n_rows) {
            prefetch(self.bytes);
        }
    }

    /// Starts to fetch the codes of a few rows.
    #[inline(always)]
    pub(super) fn prefetch<const N: usize>(&self, rows: &FewRows<N>) {
        rows.rows.iter().for_each(|&row| prefetch_at(self.bytes, (row as usize) << self.shift));
    }

    /// Calls `put(i, code)` for each of the rows, and returns whether the codes differ.
    #[inline(always)]
    pub(super) fn read<const N: usize>(
        &self,
        rows: &FewRows<N>,
        row_codes: &RowCodes,
        mut put: impl FnMut(usize, u32),
    ) -> bool {
        // The nodes above have just read these rows, and perhaps not this column.
        let (bytes, shift) = match self.place {
            Some(place) => (&row_codes.bytes()[place.into()..], row_codes.shift()),
            None => (self.bytes, self.shift.into()),
        };
        assert!((u64::from(rows.highest) << shift) + 4 <= bytes.len() as u64);
        let mask = u32::MAX >> (32 - (8 << self.shift));
        let (mut any, mut all) = (0, u32::MAX);
        for (at, &row) in rows.rows.iter().enumerate() {
            // SAFETY: no row is above `highest`, whose four bytes the assertion found in range.
            let word = unsafe {
                bytes.as_ptr().add((row as usize) << shift).cast::<u32>().read_unaligned()
            };
            let code = u32::from_le(word) & mask;
            (any, all) = (any | code, all & code);
            put(at, code);
        }
        any != all
    }
}
