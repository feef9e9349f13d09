//! The coded features, in each of the forms that the search reads.

use boscage_data::{CodedColumn, Dataset};
use fearless_simd::Level;

use super::scan::{RowCodes, SparseIndex, WIDEST};
use super::search::Reader;
use super::strategy::Strategy;

/// A table with more features does not stay cached, so those to come are fetched ahead.
pub(super) const WIDE: usize = 256;

pub(super) struct Features<'a> {
    /// The SIMD level that they are read at.
    pub(super) level: Level,
    pub(super) columns: &'a [CodedColumn],
    /// One for each column before the first that is sparse.
    pub(super) readers: Vec<Reader<'a>>,
    pub(super) row_codes: RowCodes,
    /// Whether every feature of a row is in one vector of those.
    pub(super) rows_fit_a_vector: bool,
    /// A node of up to this many rows reads them by row.
    pub(super) most_by_row: usize,
    pub(super) sparse: Option<SparseIndex>,
}

impl<'a> Features<'a> {
    pub(super) fn new(data: &'a Dataset, strategy: &Strategy, level: Level) -> Self {
        let columns = data.columns();
        let sparse = strategy.is_sparse.then(|| SparseIndex::new(data, &strategy.usable));
        let dense = columns.iter().take_while(|column| column.sparse().is_none());
        let mut readers = Vec::from_iter(dense.map(Reader::new));
        let mut place = 0;
        for &feature in &strategy.by_row {
            readers[feature].place = Some(place as u16);
            place += readers[feature].width();
        }
        strategy.with_lanes.iter().for_each(|&feature| readers[feature].has_lanes = true);
        let kept = Vec::from_iter(strategy.by_row.iter().map(|&feature| &columns[feature]));
        Self {
            level,
            columns,
            readers,
            row_codes: RowCodes::new(&kept, data.n_rows()),
            rows_fit_a_vector: kept.len() == columns.len() && (1..=WIDEST).contains(&place),
            most_by_row: strategy.most_by_row,
            sparse,
        }
    }

    /// The index that has a feature, if that is sparse.
    #[inline]
    pub(super) fn index_of(&self, feature: usize) -> Option<&SparseIndex> {
        self.sparse.as_ref().filter(|_| feature >= self.readers.len())
    }

    /// The codes by row, if a node of `n_rows` had better read a feature there.
    #[inline]
    pub(super) fn by_row(&self, feature: usize, n_rows: usize) -> Option<&RowCodes> {
        /// Counting has just read a node's rows, and this many of them are still cached.
        const CACHED_ROWS: usize = 4096;
        let is_cached = self.readers[feature].has_lanes && n_rows <= CACHED_ROWS;
        (is_cached || n_rows <= self.most_by_row).then_some(&self.row_codes)
    }
}
