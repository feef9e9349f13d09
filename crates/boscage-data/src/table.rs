//! A table as the user gave it.

use std::borrow::Cow;

use foldhash::HashSet;
use ndarray::{Array2, ArrayBase, ArrayView1, ArrayView2, Axis, CowRepr, Ix2};

use crate::{Column, Error, SparseMatrix};

/// Rows and columns as given: named columns of any kind, or a matrix of numbers read in place.
///
/// A matrix converts with `Table::from`. Its columns are known by position unless it is given
/// [names](Self::with_names).
#[derive(Clone, Debug)]
pub struct Table<'a> {
    names: Option<Vec<String>>,
    pub(crate) cells: Cells<'a>,
}

/// `CowArray`, with its element type spelled out so that a table's lifetime can shrink.
type Matrix<'a, T> = ArrayBase<CowRepr<'a, T>, Ix2, T>;

#[derive(Clone, Debug)]
pub(crate) enum Cells<'a> {
    Columns { n_rows: usize, columns: Vec<Column<'a>> },
    F32(Matrix<'a, f32>),
    F64(Matrix<'a, f64>),
    Sparse(SparseMatrix<'a>),
}

impl<'a> Table<'a> {
    /// A table of named columns, which must have distinct names and one length.
    pub fn from_columns<N: Into<String>>(
        columns: impl IntoIterator<Item = (N, Column<'a>)>,
    ) -> Result<Self, Error> {
        let (names, columns): (Vec<String>, Vec<_>) =
            columns.into_iter().map(|(name, column)| (name.into(), column)).unzip();
        Self::checked(Some(names), columns)
    }

    /// A table of columns that are known by position.
    pub fn from_unnamed_columns(columns: Vec<Column<'a>>) -> Result<Self, Error> {
        Self::checked(None, columns)
    }

    /// A table of rows without columns, on which a tree is a single leaf.
    pub fn without_columns(n_rows: usize) -> Self {
        Self { names: Some(Vec::new()), cells: Cells::Columns { n_rows, columns: Vec::new() } }
    }

    fn checked(names: Option<Vec<String>>, columns: Vec<Column<'a>>) -> Result<Self, Error> {
        let n_rows = columns.first().map_or(0, Column::n_rows);
        if let Some(at) = columns.iter().position(|column| column.n_rows() != n_rows) {
            let what = format!("column `{}`", name_at(names.as_deref(), at));
            return Err(Error::Length { what, found: columns[at].n_rows(), expected: n_rows });
        }
        let table = Self { names: None, cells: Cells::Columns { n_rows, columns } };
        match names {
            Some(names) => table.with_names(names),
            None => Ok(table),
        }
    }

    /// Names the columns.
    pub fn with_names(self, names: Vec<String>) -> Result<Self, Error> {
        if names.len() != self.n_columns() {
            return Err(Error::ColumnCount { found: self.n_columns(), expected: names.len() });
        }
        let mut seen = HashSet::default();
        if let Some(name) = names.iter().find(|name| !seen.insert(name.as_str())) {
            return Err(Error::RepeatedColumn(name.clone()));
        }
        Ok(Self { names: Some(names), ..self })
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.shape().0
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.shape().1
    }

    fn shape(&self) -> (usize, usize) {
        match &self.cells {
            Cells::Columns { n_rows, columns } => (*n_rows, columns.len()),
            Cells::F32(matrix) => matrix.dim(),
            Cells::F64(matrix) => matrix.dim(),
            Cells::Sparse(matrix) => (matrix.n_rows(), matrix.n_columns()),
        }
    }

    /// The names of the columns, if they have any.
    pub fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    /// A column's name; `x0`, `x1` and so on if it has none.
    pub fn name(&self, column: usize) -> Cow<'_, str> {
        name_at(self.names(), column)
    }

    /// The position of the column with this name, or else of its one match in another case.
    pub fn position(&self, name: &str) -> Result<usize, Error> {
        let names: Vec<_> = (0..self.n_columns()).map(|column| self.name(column)).collect();
        crate::Lookup::new(&names).find(name).ok_or_else(|| Error::unknown_column(name, &names))
    }

    /// The column at a position. A matrix's column is copied.
    pub fn column(&self, column: usize) -> Cow<'_, Column<'a>> {
        fn copy<T: Copy>(view: ArrayView1<'_, T>) -> Vec<T> {
            view.iter().copied().collect()
        }
        Cow::Owned(match &self.cells {
            Cells::Columns { columns, .. } => return Cow::Borrowed(&columns[column]),
            Cells::F32(matrix) => copy(matrix.column(column)).into(),
            Cells::F64(matrix) => copy(matrix.column(column)).into(),
            Cells::Sparse(matrix) => {
                (0..matrix.n_rows()).map(|row| matrix.get(row, column)).collect::<Vec<_>>().into()
            }
        })
    }

    /// The number of missing values in each column.
    pub fn missing_counts(&self) -> Vec<usize> {
        let Cells::Sparse(matrix) = &self.cells else {
            return (0..self.n_columns()).map(|column| self.column(column).n_missing()).collect();
        };
        let mut counts = vec![0; self.n_columns()];
        for (columns, values) in (0..self.n_rows()).map(|row| matrix.row(row)) {
            for (&column, value) in columns.iter().zip(values) {
                counts[column as usize] += usize::from(value.is_nan());
            }
        }
        counts
    }

    /// Takes the named column out of the table. The other columns keep their names.
    pub fn remove(&mut self, name: &str) -> Result<Column<'a>, Error> {
        let at = self.position(name)?;
        let mut names = self.names.take().unwrap_or_else(|| {
            (0..self.n_columns()).map(|column| name_at(None, column).into_owned()).collect()
        });
        names.remove(at);
        self.names = Some(names);
        if let Cells::Sparse(matrix) = &self.cells {
            let others = (0..matrix.n_columns()).filter(|&column| column != at);
            let rest = matrix.transposed().select(others).transposed();
            let removed = self.column(at).into_owned();
            self.cells = Cells::Sparse(rest);
            return Ok(removed);
        }
        Ok(self.columns_mut().remove(at))
    }

    /// Makes the column at a position categorical, as [`Column::to_categories`] does.
    pub fn make_categorical(&mut self, column: usize) -> Result<(), Error> {
        if matches!(self.cells, Cells::Sparse(_)) {
            return Err(Error::Sparse("its columns cannot be categorical".into()));
        }
        let column = &mut self.columns_mut()[column];
        if !matches!(column, Column::Categorical(_)) {
            *column = column.to_categories().into_owned().into();
        }
        Ok(())
    }

    /// The columns, after a matrix is taken apart into them.
    fn columns_mut(&mut self) -> &mut Vec<Column<'a>> {
        if !matches!(self.cells, Cells::Columns { .. }) {
            let columns = (0..self.n_columns()).map(|at| self.column(at).into_owned()).collect();
            self.cells = Cells::Columns { n_rows: self.n_rows(), columns };
        }
        match &mut self.cells {
            Cells::Columns { columns, .. } => columns,
            _ => unreachable!("the cells were just made columns"),
        }
    }

    /// A copy of the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Table<'static> {
        let cells = match &self.cells {
            Cells::Columns { columns, .. } => Cells::Columns {
                n_rows: rows.len(),
                columns: columns.iter().map(|column| column.select(rows)).collect(),
            },
            Cells::F32(matrix) => Cells::F32(matrix.select(Axis(0), rows).into()),
            Cells::F64(matrix) => Cells::F64(matrix.select(Axis(0), rows).into()),
            Cells::Sparse(matrix) => Cells::Sparse(matrix.select(rows.iter().copied())),
        };
        Table { names: self.names.clone(), cells }
    }
}

pub(crate) fn name_at(names: Option<&[String]>, column: usize) -> Cow<'_, str> {
    names.map_or_else(|| format!("x{column}").into(), |names| names[column].as_str().into())
}

macro_rules! table_from {
    ($($source:ty => $cells:ident),*) => {$(
        impl<'a> From<$source> for Table<'a> {
            fn from(matrix: $source) -> Self {
                Self { names: None, cells: Cells::$cells(matrix.into()) }
            }
        }
    )*};
}

table_from!(
    ArrayView2<'a, f32> => F32, Array2<f32> => F32,
    ArrayView2<'a, f64> => F64, Array2<f64> => F64,
    SparseMatrix<'a> => Sparse
);
