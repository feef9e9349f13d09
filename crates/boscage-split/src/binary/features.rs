//! The coded features, in each of the forms that the search reads.

use boscage_data::{CodedColumn, Dataset};
use fearless_simd::Level;

use super::scan::RowCodes;
use super::search::Reader;

/// A table with more features does not stay cached, so those to come are fetched ahead.
pub(super) const WIDE: usize = 256;

pub(super) struct Features<'a> {
    /// The SIMD level that they are read at.
    pub(super) level: Level,
    pub(super) columns: &'a [CodedColumn],
    /// One for each column.
    pub(super) readers: Vec<Reader<'a>>,
    pub(super) row_codes: RowCodes,
    /// For a sparse matrix, the rows that each column stores; otherwise empty.
    pub(super) stored_rows: Vec<&'a [u32]>,
}

impl<'a> Features<'a> {
    /// The features of `data`, of which those in `by_row` are kept row by row as well.
    pub(super) fn new(data: &'a Dataset, by_row: &[usize], level: Level) -> Self {
        let columns = data.columns();
        let row_codes = RowCodes::new(columns, by_row, data.n_rows());
        let reader = |(column, at)| Reader::new(column, row_codes.place(at));
        let stored_rows =
            columns.iter().filter_map(|column| Some(&column.sparse()?.rows[..])).collect();
        Self {
            level,
            columns,
            readers: columns.iter().zip(0..).map(reader).collect(),
            row_codes,
            stored_rows,
        }
    }
}
