//! Reading the codes of a node's rows, as quickly as can be.
#![expect(unsafe_code, reason = "a bounds check for each code would double the cost of its read")]

use std::hint::select_unpredictable;

use boscage_cpu::simd::{prefetch, prefetch_at};
use boscage_data::CodedColumn;

use crate::binary::orders::needs_an_order;
use crate::binary::rows::NodeRows;
use crate::binary::scan::RowCodes;

/// Where the codes of a dense column are, in a fraction of the column's own space.
#[derive(Clone, Copy, Debug)]
pub(in crate::binary) struct Reader<'a> {
    bytes: &'a [u8],
    shift: u8,
    /// Its first byte in each of the [`RowCodes`], if it is kept there too.
    pub(in crate::binary) place: Option<u16>,
    /// Whether it is counted there, at once with others.
    pub(in crate::binary) has_lanes: bool,
    /// Whether the codes are keys already, and none is missing.
    pub(super) is_plain: bool,
}

/// The rows of a tiny node, with the first repeated to make `N`.
pub(super) struct FewRows<const N: usize> {
    rows: [u32; N],
    bound: usize,
}

impl<const N: usize> FewRows<N> {
    #[inline(always)]
    pub(super) fn new(node: &NodeRows<'_>) -> Self {
        let ((listed, bound), mut rows) = (node.padded(), [0; N]);
        for (at, (row, &own)) in rows.iter_mut().zip(&listed[..N]).enumerate() {
            *row = select_unpredictable(at < node.len, own, listed[0]);
        }
        Self { rows, bound }
    }

    /// Each of the rows in a table.
    #[inline(always)]
    pub(super) fn of<'t, T>(&self, table: &'t [T]) -> [&'t T; N] {
        assert!(self.bound <= table.len());
        // SAFETY: every row is below `bound`.
        self.rows.map(|row| unsafe { table.get_unchecked(row as usize) })
    }
}

impl<'a> Reader<'a> {
    /// A reader of a column that is not sparse.
    pub(in crate::binary) fn new(column: &'a CodedColumn) -> Self {
        let (codes, is_plain) = (column.codes(), !column.has_missing() && !needs_an_order(column));
        Self {
            bytes: codes.bytes(),
            shift: codes.shift() as u8,
            place: None,
            has_lanes: false,
            is_plain,
        }
    }

    /// The bytes of a code.
    #[inline(always)]
    pub(in crate::binary) fn width(&self) -> usize {
        1 << self.shift
    }

    /// The bits of four bytes that belong to the code which they begin with.
    #[inline(always)]
    pub(super) fn mask(&self) -> u32 {
        u32::MAX >> (32 - (8 << self.shift))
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

    /// The bytes to read, and how many lie from one row's code to the next. Four can be read at the
    /// code of any row below `bound`.
    #[inline(always)]
    fn source<'s>(&'s self, by_row: Option<&'s RowCodes>, bound: usize) -> (&'s [u8], usize) {
        let (bytes, stride) = match (by_row, self.place) {
            (Some(table), Some(place)) => (&table.bytes()[place.into()..], table.width),
            _ => (self.bytes, self.width()),
        };
        assert!(bound.saturating_sub(1) as u64 * stride as u64 + 4 <= bytes.len() as u64);
        (bytes, stride)
    }

    /// Reads the code of each row, `by_row` if that is given, and of up to seven rows more.
    #[inline(never)]
    pub(in crate::binary) fn gather(
        &self,
        by_row: Option<&RowCodes>,
        node: &NodeRows<'_>,
        codes: &mut [u32],
    ) {
        #[inline(always)]
        unsafe fn read<T: Into<u32>>(
            bytes: &[u8],
            stride: usize,
            rows: &[u32],
            codes: &mut [u32],
            from_le: fn(T) -> T,
        ) {
            for (codes, rows) in
                codes.as_chunks_mut::<8>().0.iter_mut().zip(rows.as_chunks::<8>().0)
            {
                for (code, &row) in codes.iter_mut().zip(rows) {
                    // SAFETY: the caller has made sure that each row's code is in range.
                    *code = from_le(unsafe {
                        bytes.as_ptr().add(row as usize * stride).cast::<T>().read_unaligned()
                    })
                    .into();
                }
            }
        }
        let ((rows, bound), len) = (node.padded(), node.len.next_multiple_of(8));
        let ((bytes, stride), rows, codes) =
            (self.source(by_row, bound), &rows[..len], &mut codes[..len]);
        // SAFETY: every row is below `bound`, which `source` has checked.
        unsafe {
            match (self.shift, stride) {
                (0, 1) => read(bytes, 1, rows, codes, u8::from_le),
                (1, 2) => read(bytes, 2, rows, codes, u16::from_le),
                (2, 4) => read(bytes, 4, rows, codes, u32::from_le),
                (0, _) => read(bytes, stride, rows, codes, u8::from_le),
                (1, _) => read(bytes, stride, rows, codes, u16::from_le),
                _ => read(bytes, stride, rows, codes, u32::from_le),
            }
        }
    }

    /// Calls `put(i, code)` for each of the rows, and returns whether the codes differ.
    #[inline(always)]
    pub(super) fn read<const N: usize>(
        &self,
        rows: &FewRows<N>,
        by_row: &RowCodes,
        mut put: impl FnMut(usize, u32),
    ) -> bool {
        let ((bytes, stride), mask) = (self.source(Some(by_row), rows.bound), self.mask());
        let (mut any, mut all) = (0, u32::MAX);
        for (at, &row) in rows.rows.iter().enumerate() {
            // SAFETY: every row is below `bound`, which `source` has checked.
            let word =
                unsafe { bytes.as_ptr().add(row as usize * stride).cast::<u32>().read_unaligned() };
            let code = u32::from_le(word) & mask;
            (any, all) = (any | code, all & code);
            put(at, code);
        }
        any != all
    }
}
