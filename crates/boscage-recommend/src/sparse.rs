//! Sparse matrices, and sums of their rows.

use serde::{Deserialize, Serialize};

/// A column's number, with a value.
pub(crate) type Cell = (u32, f32);

/// A matrix in compressed rows. A row past the last is empty, which is what a new id gets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sparse {
    n_columns: usize,
    ends: Vec<usize>,
    cells: Vec<Cell>,
}

impl Sparse {
    pub(crate) fn from_rows(
        n_columns: usize,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = Cell>>,
    ) -> Self {
        let mut matrix = Self { n_columns, ..Self::default() };
        for row in rows {
            matrix.cells.extend(row);
            matrix.ends.push(matrix.cells.len());
        }
        matrix.cells.shrink_to_fit();
        matrix
    }

    /// The matrix of (row, column, value) triples that are in order.
    pub(crate) fn from_sorted(
        (n_rows, n_columns): (usize, usize),
        triples: impl Iterator<Item = (u32, u32, f32)>,
    ) -> Self {
        let mut ends = vec![0; n_rows];
        let counted = triples.inspect(|&(row, ..)| ends[row as usize] += 1);
        let cells = counted.map(|(_, column, value)| (column, value)).collect();
        (1..n_rows).for_each(|row| ends[row] += ends[row - 1]);
        Self { n_columns, ends, cells }
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn n_columns(&self) -> usize {
        self.n_columns
    }

    pub(crate) fn cells(&self) -> &[Cell] {
        &self.cells
    }

    #[inline]
    pub(crate) fn row(&self, row: u32) -> &[Cell] {
        let Some(&end) = self.ends.get(row as usize) else { return &[] };
        &self.cells[if row == 0 { 0 } else { self.ends[row as usize - 1] }..end]
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = &[Cell]> + Clone {
        (0..self.n_rows() as u32).map(|row| self.row(row))
    }

    /// A value in a row whose columns are in order.
    pub(crate) fn get(&self, row: u32, column: u32) -> Option<f32> {
        let row = self.row(row);
        row.binary_search_by_key(&column, |cell| cell.0).ok().map(|at| row[at].1)
    }

    /// The same cells with other values.
    pub(crate) fn map(mut self, value: impl Fn(u32, u32, f32) -> f32) -> Self {
        let mut start = 0;
        for (row, &end) in (0..).zip(&self.ends) {
            self.cells[start..end].iter_mut().for_each(|cell| cell.1 = value(row, cell.0, cell.1));
            start = end;
        }
        self
    }

    /// The number of cells in each column.
    pub(crate) fn column_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.n_columns];
        self.cells.iter().for_each(|&(column, _)| counts[column as usize] += 1);
        counts
    }

    pub(crate) fn transposed(&self) -> Self {
        let mut ends = self.column_counts();
        ends.iter_mut().fold(0, |start, end| start + std::mem::replace(end, start));
        let mut cells = vec![(0, 0.0); self.cells.len()];
        for (row, row_cells) in (0..).zip(self.rows()) {
            for &(column, value) in row_cells {
                cells[ends[column as usize]] = (row, value);
                ends[column as usize] += 1;
            }
        }
        Self { n_columns: self.n_rows(), ends, cells }
    }

    /// Whether a matrix from a file has this many columns, and can be read without a panic.
    pub(crate) fn is_sound(&self, n_columns: usize) -> bool {
        self.n_columns == n_columns
            && self.ends.is_sorted()
            && self.ends.last().map_or(0, |&end| end) == self.cells.len()
            && self.cells.iter().all(|&(column, _)| (column as usize) < n_columns)
    }
}

/// A value of a list, or 0 for a new id.
#[inline]
pub(crate) fn at(values: &[f32], id: u32) -> f32 {
    values.get(id as usize).copied().unwrap_or(0.0)
}

/// A sum of sparse rows, which takes time only for the columns that it touches.
pub(crate) struct Sum {
    values: Vec<f32>,
    /// The first `n_touched` are columns that had no value before.
    touched: Vec<u32>,
    n_touched: usize,
}

impl Sum {
    /// What an untouched column holds. Adding anything else to it, even 0, gives other bits.
    const UNTOUCHED: f32 = -0.0;

    pub(crate) fn new(n_columns: usize) -> Self {
        let (values, touched) = (vec![Self::UNTOUCHED; n_columns], vec![0; n_columns + 1]);
        Self { values, touched, n_touched: 0 }
    }

    /// Becomes the sum of each cell's value times the row of `matrix` that the cell names.
    pub(crate) fn set(&mut self, cells: &[Cell], matrix: &Sparse) {
        let (values, touched) = (&mut self.values[..], &mut self.touched[..]);
        touched[..self.n_touched].iter().for_each(|&at| values[at as usize] = Self::UNTOUCHED);
        let mut n_touched = 0;
        for &(row, weight) in cells {
            for &(column, value) in matrix.row(row) {
                // No branch: whether a column is new cannot be predicted.
                let sum = &mut values[column as usize];
                touched[n_touched] = column;
                n_touched += usize::from(sum.to_bits() == Self::UNTOUCHED.to_bits());
                *sum += weight * value + 0.0;
            }
        }
        self.n_touched = n_touched;
    }

    #[inline]
    pub(crate) fn get(&self, column: u32) -> f32 {
        at(&self.values, column)
    }

    /// The columns that were touched, in no useful order.
    pub(crate) fn cells(&self) -> impl Iterator<Item = Cell> {
        self.touched[..self.n_touched].iter().map(|&at| (at, self.values[at as usize]))
    }
}

/// The `n` allowed cells of highest value, highest first; of equal ones, the lowest column.
pub(crate) fn highest(
    cells: impl Iterator<Item = Cell>,
    n: usize,
    is_allowed: impl Fn(u32) -> bool,
) -> Vec<Cell> {
    let order = |a: &Cell, b: &Cell| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    let (mut best, mut floor) = (Vec::new(), f32::NEG_INFINITY);
    cells.for_each(|cell| {
        if cell.1 >= floor && is_allowed(cell.0) {
            best.push(cell);
            if best.len() > n.saturating_mul(3) {
                floor = best.select_nth_unstable_by(n, order).1.1;
                best.truncate(n);
            }
        }
    });
    best.sort_unstable_by(order);
    best.truncate(n);
    best.shrink_to_fit();
    best
}
