//! Reading the codes of a few rows, as quickly as can be.
#![expect(
    unsafe_code,
    reason = "a bounds check for each code would double the cost of a tiny node's reads"
)]

use boscage_data::CodedColumn;

/// What a tiny node needs of a column, in a third of the column's own space.
#[derive(Clone, Copy, Debug)]
pub(in crate::binary) struct Reader<'a> {
    bytes: &'a [u8],
    shift: u8,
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
    pub(in crate::binary) fn new(column: &'a CodedColumn) -> Self {
        let (codes, is_plain) = (column.codes(), !column.has_missing() && !column.is_categorical());
        Self { bytes: codes.bytes(), shift: codes.shift() as u8, is_plain }
    }

    /// Calls `put(i, code)` for each of the rows, and returns whether the codes differ.
    #[inline(always)]
    pub(super) fn read<const N: usize>(
        &self,
        rows: &FewRows<N>,
        mut put: impl FnMut(usize, u32),
    ) -> bool {
        assert!((u64::from(rows.highest) << self.shift) + 4 <= self.bytes.len() as u64);
        let mask = u32::MAX >> (32 - (8 << self.shift));
        let (mut any, mut all) = (0, u32::MAX);
        for (at, &row) in rows.rows.iter().enumerate() {
            // SAFETY: no row is above `highest`, whose four bytes the assertion found in range.
            let bytes = unsafe {
                self.bytes.as_ptr().add((row as usize) << self.shift).cast::<u32>().read_unaligned()
            };
            let code = u32::from_le(bytes) & mask;
            (any, all) = (any | code, all & code);
            put(at, code);
        }
        any != all
    }
}
