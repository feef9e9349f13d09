//! A matrix that stores only its entries other than zero.

use std::borrow::Cow;
use std::ops::Range;

use crate::Error;

/// A matrix in compressed sparse row form. An absent entry is 0, not missing.
#[derive(Clone, Debug, PartialEq)]
pub struct SparseMatrix<'a> {
    n_columns: usize,
    starts: Cow<'a, [usize]>,
    columns: Cow<'a, [u32]>,
    values: Cow<'a, [f64]>,
}

impl<'a> SparseMatrix<'a> {
    /// Row `i` has the entries `starts[i]..starts[i + 1]` of `columns` and `values`.
    ///
    /// A row's entries may come in any order, and those of one column are added up.
    pub fn new(
        n_columns: usize,
        starts: impl Into<Cow<'a, [usize]>>,
        columns: impl Into<Cow<'a, [u32]>>,
        values: impl Into<Cow<'a, [f64]>>,
    ) -> Result<Self, Error> {
        let (starts, columns, values) = (starts.into(), columns.into(), values.into());
        if starts.first() != Some(&0) || !starts.is_sorted() {
            return Err(Error::Sparse("its row starts do not rise from 0".into()));
        }
        if starts.last() != Some(&columns.len()) || columns.len() != values.len() {
            return Err(Error::Sparse("its rows, columns and values differ in length".into()));
        }
        if let Some(column) = columns.iter().find(|&&column| column as usize >= n_columns) {
            return Err(Error::Sparse(format!("it has column {column} but {n_columns} columns")));
        }
        let matrix = Self { n_columns, starts, columns, values };
        let in_order = |row| matrix.row(row).0.is_sorted_by(|a, b| a < b);
        if (0..matrix.n_rows()).all(in_order) {
            return Ok(matrix);
        }
        Ok(matrix.select(0..matrix.n_rows()))
    }

    /// The same matrix, borrowed and not copied.
    pub(crate) fn borrowed(&self) -> SparseMatrix<'_> {
        SparseMatrix {
            n_columns: self.n_columns,
            starts: Cow::Borrowed(&self.starts),
            columns: Cow::Borrowed(&self.columns),
            values: Cow::Borrowed(&self.values),
        }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.n_columns
    }

    /// The number of stored entries.
    pub fn n_entries(&self) -> usize {
        self.values.len()
    }

    /// The columns of a row's entries, in rising order, and their values.
    #[inline]
    pub fn row(&self, row: usize) -> (&[u32], &[f64]) {
        let entries = self.starts[row]..self.starts[row + 1];
        (&self.columns[entries.clone()], &self.values[entries])
    }

    /// The value of one cell.
    pub fn get(&self, row: usize, column: usize) -> f64 {
        let (columns, values) = self.row(row);
        columns.binary_search(&(column as u32)).map_or(0.0, |at| values[at])
    }

    /// The given rows, in the given order.
    pub fn select(&self, rows: impl IntoIterator<Item = usize>) -> SparseMatrix<'static> {
        let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        let mut entries: Vec<(u32, f64)> = Vec::new();
        for row in rows {
            let (row_columns, row_values) = self.row(row);
            entries.clear();
            entries.extend(row_columns.iter().copied().zip(row_values.iter().copied()));
            entries.sort_by_key(|&(column, _)| column);
            for cell in entries.chunk_by(|a, b| a.0 == b.0) {
                columns.push(cell[0].0);
                values.push(cell.iter().map(|&(_, value)| value).sum());
            }
            starts.push(columns.len());
        }
        let (starts, columns, values) = (starts.into(), columns.into(), values.into());
        SparseMatrix { n_columns: self.n_columns, starts, columns, values }
    }

    /// The matrix with rows and columns exchanged. Applied to a matrix built from compressed
    /// sparse columns, this gives the matrix meant.
    pub fn transposed(&self) -> SparseMatrix<'static> {
        self.transposed_rows(0..self.n_rows())
    }

    /// As [`transposed`](Self::transposed), of only some rows, which are numbered from 0 again.
    pub(crate) fn transposed_rows(&self, kept: Range<usize>) -> SparseMatrix<'static> {
        let columns = &self.columns[self.starts[kept.start]..self.starts[kept.end]];
        // Each column's start is kept one place late, so that filling it leaves the next one's.
        let mut starts = vec![0; self.n_columns + 2];
        columns.iter().for_each(|&column| starts[column as usize + 2] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let (mut rows, mut values) = (vec![0; columns.len()], vec![0.0; columns.len()]);
        for (row, number) in kept.clone().zip(0..) {
            let (row_columns, row_values) = self.row(row);
            for (&column, &value) in row_columns.iter().zip(row_values) {
                let at = &mut starts[column as usize + 1];
                (rows[*at], values[*at]) = (number, value);
                *at += 1;
            }
        }
        starts.pop();
        let (starts, columns, values) = (starts.into(), rows.into(), values.into());
        SparseMatrix { n_columns: kept.len(), starts, columns, values }
    }
}
