//! Rows as rules see them.

use std::ops::Range;

use crate::{ByColumn, SparseMatrix, Tiles};

/// The features of one row.
pub trait Row {
    /// A feature's value: NaN if it is missing, 0 or 1 for a boolean, and for a category its
    /// position among the [`Schema::levels`](crate::Schema::levels).
    fn value(&self, feature: usize) -> f64;

    /// A categorical feature's position among its levels, or `None` if it is missing.
    #[inline]
    fn level(&self, feature: usize) -> Option<u32> {
        let value = self.value(feature);
        (!value.is_nan()).then_some(value as u32)
    }
}

impl Row for [f64] {
    #[inline]
    fn value(&self, feature: usize) -> f64 {
        self[feature]
    }
}

impl<R: Row + ?Sized> Row for &R {
    #[inline]
    fn value(&self, feature: usize) -> f64 {
        (**self).value(feature)
    }
}

/// Rows that can be read in any order.
pub trait Rows: Sync {
    /// The number of rows.
    fn n_rows(&self) -> usize;

    /// One row.
    fn row(&self, row: usize) -> impl Row;

    /// The rows laid end to end, if that is how they are kept. Trees read such rows fastest.
    fn as_dense(&self) -> Option<DenseRows<'_, impl Copy + Into<f64> + Sync>> {
        None::<DenseRows<'_, f32>>
    }

    /// A copy of the rows by column, if `n_trees` would gain more from it than it costs.
    fn by_column(&self, n_trees: usize) -> Option<ByColumn> {
        /// A tree gains about as much on a row as copying this many of its values costs.
        const VALUES_PER_TREE: usize = 3;
        const FEWEST_ROWS: usize = 32;
        let pays = |n_features| {
            (1..=VALUES_PER_TREE * n_trees).contains(&n_features) && self.n_rows() >= FEWEST_ROWS
        };
        let dense = self.as_dense().filter(|dense| pays(dense.n_features()))?;
        Some(ByColumn::Tiles(Tiles::new(dense)))
    }
}

/// Rows of numbers laid end to end.
#[derive(Clone, Copy, Debug)]
pub struct DenseRows<'a, T> {
    values: &'a [T],
    n_rows: usize,
    n_features: usize,
}

impl<'a, T> DenseRows<'a, T> {
    /// # Panics
    /// Unless there are `n_rows * n_features` values.
    pub fn new(values: &'a [T], n_rows: usize, n_features: usize) -> Self {
        assert_eq!(values.len(), n_rows * n_features);
        Self { values, n_rows, n_features }
    }

    /// The values, row by row.
    #[inline]
    pub fn values(&self) -> &'a [T] {
        self.values
    }

    /// The number of values in a row.
    #[inline]
    pub fn n_features(&self) -> usize {
        self.n_features
    }
}

impl<T: Copy + Into<f64> + Sync> Rows for DenseRows<'_, T> {
    fn n_rows(&self) -> usize {
        self.n_rows
    }

    #[inline]
    fn row(&self, row: usize) -> impl Row {
        DenseRow::<T> { values: self.values, start: row * self.n_features }
    }

    fn as_dense(&self) -> Option<DenseRows<'_, impl Copy + Into<f64> + Sync>> {
        Some(*self)
    }
}

/// Keeps the whole slice, so that reading a value takes one bounds check and not three.
struct DenseRow<'a, T> {
    values: &'a [T],
    start: usize,
}

impl<T: Copy + Into<f64>> Row for DenseRow<'_, T> {
    #[inline]
    fn value(&self, feature: usize) -> f64 {
        self.values[self.start + feature].into()
    }
}

/// A run of the rows of a sparse matrix.
///
/// Nearly every value that a tree asks for is absent, so each row has a small filter with a bit for
/// each of its columns, which says so without a search.
#[derive(Clone, Debug)]
pub struct SparseRows<'a> {
    matrix: &'a SparseMatrix<'a>,
    rows: Range<usize>,
    /// One less than the bits in a row's filter, which are a power of two.
    mask: usize,
    filters: Vec<u64>,
}

impl<'a> SparseRows<'a> {
    pub(crate) fn new(matrix: &'a SparseMatrix<'a>, rows: Range<usize>) -> Self {
        const BITS_PER_ENTRY: usize = 64;
        let wanted = BITS_PER_ENTRY * matrix.n_entries() / matrix.n_rows().max(1);
        let n_bits = wanted.min(matrix.n_columns()).next_power_of_two().max(64);
        let mut filters = vec![0; rows.len() * n_bits / 64];
        for (filter, row) in filters.chunks_exact_mut(n_bits / 64).zip(rows.clone()) {
            let bits = matrix.row(row).0.iter().map(|&column| column as usize % n_bits);
            bits.for_each(|bit| filter[bit / 64] |= 1 << (bit % 64));
        }
        Self { matrix, rows, mask: n_bits - 1, filters }
    }
}

impl Rows for SparseRows<'_> {
    fn n_rows(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    fn row(&self, row: usize) -> impl Row {
        SparseRow { rows: self, row }
    }

    fn by_column(&self, n_trees: usize) -> Option<ByColumn> {
        /// Trees on sparse data are deep, so each row of each gains the cost of this many columns.
        const COLUMNS_PER_ANSWER: usize = 16;
        let pays = self.matrix.n_columns() <= COLUMNS_PER_ANSWER * n_trees * self.rows.len();
        pays.then(|| ByColumn::Sparse(self.matrix.transposed_rows(self.rows.clone())))
    }
}

struct SparseRow<'a> {
    rows: &'a SparseRows<'a>,
    row: usize,
}

impl Row for SparseRow<'_> {
    #[inline(always)]
    fn value(&self, feature: usize) -> f64 {
        let SparseRows { matrix, rows, mask, filters } = self.rows;
        let bit = self.row * (mask + 1) + (feature & mask);
        if filters[bit / 64] >> (bit % 64) & 1 == 0 {
            0.0
        } else {
            matrix.get(rows.start + self.row, feature)
        }
    }
}
