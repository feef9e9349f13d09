//! A table as the user gave it.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashSet;
use ndarray::{Array2, ArrayBase, ArrayView1, ArrayView2, Axis, CowRepr, Ix2};

use crate::meaning::Meanings;
use crate::{Column, Error, Meaning, SparseMatrix};

/// Rows and columns as given: named columns of any kind, or a matrix of numbers read in place.
///
/// A matrix converts with `Table::from`. Its columns are known by position unless it is given
/// [names](Self::with_names).
#[derive(Clone, Debug)]
pub struct Table<'a> {
    pub(crate) names: Option<Arc<[String]>>,
    pub(crate) cells: Cells<'a>,
    pub(crate) meanings: Meanings,
    /// The rows of the table that these were selected from, so that a fold hides what it would.
    pub(crate) n_source_rows: usize,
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
    fn of(cells: Cells<'a>) -> Self {
        Self { names: None, cells, meanings: Meanings::default(), n_source_rows: 0 }
    }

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
        let cells = Cells::Columns { n_rows, columns: Vec::new() };
        Self { names: Some(Arc::default()), ..Self::of(cells) }
    }

    fn checked(names: Option<Vec<String>>, columns: Vec<Column<'a>>) -> Result<Self, Error> {
        let n_rows = columns.first().map_or(0, Column::n_rows);
        if let Some(at) = columns.iter().position(|column| column.n_rows() != n_rows) {
            let what = format!("column `{}`", name_at(names.as_deref(), at));
            return Err(Error::Length { what, found: columns[at].n_rows(), expected: n_rows });
        }
        let table = Self::of(Cells::Columns { n_rows, columns });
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
        Ok(Self { names: Some(names.into()), ..self })
    }

    /// Says what the column at a position means.
    pub fn set_meaning(&mut self, column: usize, meaning: Meaning) {
        self.meanings.set(column, meaning);
    }

    /// What the column at a position means.
    pub fn meaning(&self, column: usize) -> &Meaning {
        self.meanings.get(column)
    }

    /// The same table, with its numbers borrowed and not copied.
    pub fn borrowed(&self) -> Table<'_> {
        self.with_cells(match &self.cells {
            Cells::Columns { n_rows, columns } => Cells::Columns {
                n_rows: *n_rows,
                columns: columns.iter().map(Column::borrowed).collect(),
            },
            Cells::F32(matrix) => Cells::F32(matrix.view().into()),
            Cells::F64(matrix) => Cells::F64(matrix.view().into()),
            Cells::Sparse(matrix) => Cells::Sparse(matrix.borrowed()),
        })
    }

    fn with_cells<'c>(&self, cells: Cells<'c>) -> Table<'c> {
        let n_source_rows = self.n_source_rows.max(self.n_rows());
        Table { names: self.names.clone(), cells, meanings: self.meanings.clone(), n_source_rows }
    }

    /// One cell as a [number](Column::number).
    pub(crate) fn number(&self, row: usize, column: usize) -> f64 {
        match &self.cells {
            Cells::Columns { columns, .. } => columns[column].number(row),
            Cells::F32(matrix) => matrix[[row, column]].into(),
            Cells::F64(matrix) => matrix[[row, column]],
            Cells::Sparse(matrix) => matrix.get(row, column),
        }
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

    /// A copy of the given rows of the column at a position.
    pub fn cells(&self, column: usize, rows: &[usize]) -> Column<'static> {
        match &self.cells {
            Cells::Columns { columns, .. } => columns[column].select(rows),
            _ => Vec::from_iter(rows.iter().map(|&row| self.number(row, column))).into(),
        }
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
        let others = (0..self.n_columns()).filter(|&column| column != at);
        self.names = Some(others.map(|column| self.name(column).into_owned()).collect());
        self.meanings = self.meanings.without(at);
        if let Cells::Sparse(matrix) = &self.cells {
            let others = (0..matrix.n_columns()).filter(|&column| column != at);
            let rest = matrix.transposed().select(others).transposed();
            let removed = self.column(at).into_owned();
            self.cells = Cells::Sparse(rest);
            return Ok(removed);
        }
        Ok(self.columns_mut().remove(at))
    }

    /// Declares the column at a position categorical, as [`Column::to_categories`] spells it. A
    /// model then keeps all its levels, even names that occur once.
    pub fn make_categorical(&mut self, column: usize) -> Result<(), Error> {
        if matches!(self.cells, Cells::Sparse(_)) {
            return Err(Error::Sparse("its columns cannot be categorical".into()));
        }
        let ordered = self.meaning(column).ordered;
        self.set_meaning(column, Meaning { declared: true, ordered, ..Meaning::default() });
        let column = &mut self.columns_mut()[column];
        if !matches!(column, Column::Categorical(_)) {
            *column = column.to_categories().into_owned().into();
        }
        Ok(())
    }

    /// Declares the column at a position text, so that each of its words or tags is a feature.
    pub fn make_text(&mut self, column: usize) -> Result<(), Error> {
        self.make_categorical(column)?;
        let text = Some(crate::text::of_declared(&self.column(column).to_categories()));
        self.set_meaning(column, Meaning { text, ..Meaning::default() });
        Ok(())
    }

    /// The columns, after a matrix is taken apart into them.
    pub(crate) fn columns_mut(&mut self) -> &mut Vec<Column<'a>> {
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
        self.with_cells(cells)
    }
}

pub(crate) fn name_at(names: Option<&[String]>, column: usize) -> Cow<'_, str> {
    names.map_or_else(|| format!("x{column}").into(), |names| names[column].as_str().into())
}

macro_rules! table_from {
    ($($source:ty => $cells:ident),*) => {$(
        impl<'a> From<$source> for Table<'a> {
            fn from(matrix: $source) -> Self {
                Self::of(Cells::$cells(matrix.into()))
            }
        }
    )*};
}

table_from!(
    ArrayView2<'a, f32> => F32, Array2<f32> => F32,
    ArrayView2<'a, f64> => F64, Array2<f64> => F64,
    SparseMatrix<'a> => Sparse
);
