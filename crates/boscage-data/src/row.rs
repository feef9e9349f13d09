//! Rows as rules see them.

use crate::SparseMatrix;

/// The features of one row.
pub trait Row {
    /// Set to `false` where no feature is categorical, so that rules can skip that case.
    const MAY_HAVE_LEVELS: bool = true;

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
    const MAY_HAVE_LEVELS: bool = R::MAY_HAVE_LEVELS;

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
}

/// Rows of numbers laid end to end. `LEVELS` says whether any feature may be categorical.
#[derive(Clone, Copy, Debug)]
pub struct DenseRows<'a, T, const LEVELS: bool = true> {
    values: &'a [T],
    n_rows: usize,
    n_features: usize,
}

impl<'a, T, const LEVELS: bool> DenseRows<'a, T, LEVELS> {
    /// # Panics
    /// Unless there are `n_rows * n_features` values.
    pub fn new(values: &'a [T], n_rows: usize, n_features: usize) -> Self {
        assert_eq!(values.len(), n_rows * n_features);
        Self { values, n_rows, n_features }
    }
}

impl<T: Copy + Into<f64> + Sync, const LEVELS: bool> Rows for DenseRows<'_, T, LEVELS> {
    fn n_rows(&self) -> usize {
        self.n_rows
    }

    #[inline]
    fn row(&self, row: usize) -> impl Row {
        DenseRow::<T, LEVELS> { values: self.values, start: row * self.n_features }
    }
}

/// Keeps the whole slice, so that reading a value takes one bounds check and not three.
struct DenseRow<'a, T, const LEVELS: bool> {
    values: &'a [T],
    start: usize,
}

impl<T: Copy + Into<f64>, const LEVELS: bool> Row for DenseRow<'_, T, LEVELS> {
    const MAY_HAVE_LEVELS: bool = LEVELS;

    #[inline]
    fn value(&self, feature: usize) -> f64 {
        self.values[self.start + feature].into()
    }
}

/// A run of the rows of a sparse matrix.
#[derive(Clone, Copy, Debug)]
pub struct SparseRows<'a> {
    pub(crate) matrix: &'a SparseMatrix<'a>,
    pub(crate) start: usize,
    pub(crate) n_rows: usize,
}

impl Rows for SparseRows<'_> {
    fn n_rows(&self) -> usize {
        self.n_rows
    }

    #[inline]
    fn row(&self, row: usize) -> impl Row {
        SparseRow { matrix: self.matrix, row: self.start + row }
    }
}

struct SparseRow<'a> {
    matrix: &'a SparseMatrix<'a>,
    row: usize,
}

impl Row for SparseRow<'_> {
    const MAY_HAVE_LEVELS: bool = false;

    #[inline]
    fn value(&self, feature: usize) -> f64 {
        self.matrix.get(self.row, feature)
    }
}
