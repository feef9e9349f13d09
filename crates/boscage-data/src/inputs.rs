//! A table read by a schema: columns matched by name, and categories by value.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut2, s};

use crate::table::Cells;
use crate::words::{counted, quoted};
use crate::{
    Categories, Column, ColumnKind, DenseRows, Error, Lookup, Notice, Schema, SparseRows, Table,
    Topic,
};

/// The features that a [`Schema`] asks for, found in a [`Table`].
#[derive(Debug)]
pub struct Inputs<'a> {
    pub(crate) schema: &'a Schema,
    pub(crate) table: &'a Table<'a>,
    /// One for each feature, or `None` when the table is a matrix of just the features.
    pub(crate) sources: Option<Vec<Source<'a>>>,
    unseen: Vec<Unseen>,
}

/// Levels of one column that training never saw. They are treated as missing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unseen {
    /// The column's position in the schema.
    pub column: usize,
    /// How many rows have such a level.
    pub n_rows: usize,
    /// The first of them.
    pub example: String,
}

impl Unseen {
    /// Adds what was found in more rows to `total`. Both are in the order of their columns.
    pub fn merge(total: &mut Vec<Self>, more: Vec<Self>) {
        for unseen in more {
            match total.binary_search_by_key(&unseen.column, |known| known.column) {
                Ok(at) => total[at].n_rows += unseen.n_rows,
                Err(at) => total.insert(at, unseen),
            }
        }
    }

    /// A notice for each of the first few columns, and one for the rest.
    pub fn notices(all: &[Self], schema: &Schema) -> Vec<Notice> {
        const MOST: usize = 10;
        let each = all.iter().take(MOST).map(|Self { column, n_rows, example }| {
            format!(
                "`{}` is read as missing in {}, for levels that training never saw, such as {}",
                schema.name(*column),
                counted(*n_rows, "row"),
                quoted(example)
            )
        });
        let more = all.len().saturating_sub(MOST);
        let rest =
            (more > 0).then(|| format!("the same holds for {}", counted(more, "more column")));
        each.chain(rest).map(|message| Topic::UnseenLevels.notice(message)).collect()
    }
}

#[derive(Debug)]
pub(crate) enum Source<'a> {
    Numbers(Cow<'a, Column<'a>>),
    /// For each row, its position among the schema's levels, or [`Categories::MISSING`].
    Levels(Vec<u32>),
}

/// Some rows of [`Inputs`], in the form that was cheapest to provide.
#[derive(Clone, Debug)]
pub enum Block<'a> {
    /// Numbers in single precision.
    F32(DenseRows<'a, f32>),
    /// Numbers in double precision.
    F64(DenseRows<'a, f64>),
    /// Rows of a sparse matrix.
    Sparse(SparseRows<'a>),
}

/// Runs an expression on the [`Rows`](crate::Rows) inside a [`Block`], compiled for each form.
#[macro_export]
macro_rules! with_rows {
    ($block:expr, $rows:ident => $body:expr) => {
        match $block {
            $crate::Block::F32($rows) => $body,
            $crate::Block::F64($rows) => $body,

            $crate::Block::Sparse($rows) => $body,
        }
    };
}

impl<'a> Inputs<'a> {
    /// Finds the schema's columns in the table: by name if both have names, else by position.
    pub fn new(schema: &'a Schema, table: &'a Table<'a>) -> Result<Self, Error> {
        let mut inputs = Self { schema, table, sources: None, unseen: Vec::new() };
        let positions = positions(schema, table)?;
        let is_matrix = !matches!(table.cells, Cells::Columns { .. });
        if is_matrix && positions.is_none() && schema.is_plain() {
            return Ok(inputs);
        }
        let sources = (0..schema.n_features()).map(|feature| {
            let column = schema.column_of(feature);
            inputs.source(feature, positions.as_ref().map_or(column, |found| found[column]))
        });
        inputs.sources = Some(sources.collect::<Result<_, _>>()?);
        Ok(inputs)
    }

    fn source(&mut self, feature: usize, position: usize) -> Result<Source<'a>, Error> {
        use ColumnKind::{Boolean, Categorical, Numeric, Time};
        let column = self.table.column(position);
        let n_rows = column.n_rows();
        if let Some(part) = self.schema.time_part(feature) {
            let parts: Vec<f32> =
                (0..n_rows).map(|row| part.of(column.number(row)) as f32).collect();
            return Ok(Source::Numbers(Cow::Owned(parts.into())));
        }
        match (self.schema.kind(feature), column.kind()) {
            (Categorical, _) => {
                Ok(Source::Levels(self.match_levels(feature, &column.to_categories())))
            }
            (Numeric | Boolean, Numeric | Boolean) | (Time, Time) => Ok(Source::Numbers(column)),
            // A column with no values has no kind to disagree with.
            _ if column.n_missing() == n_rows => Ok(Source::Numbers(column)),
            (expected, found) => {
                Err(Error::Kind { name: self.schema.name(feature).into(), found, expected })
            }
        }
    }

    fn match_levels(&mut self, column: usize, given: &Categories) -> Vec<u32> {
        const UNSEEN: u32 = Categories::MISSING - 1;
        let known = self.schema.levels(column);
        let lookup = LazyCell::new(|| Lookup::new(known));
        let find = |level: &String| known.binary_search(level).ok().or_else(|| lookup.find(level));
        let found: Vec<u32> =
            given.levels().iter().map(|level| find(level).map_or(UNSEEN, |at| at as u32)).collect();
        let recode = |&code: &u32| found.get(code as usize).copied().unwrap_or(Categories::MISSING);
        let mut levels: Vec<u32> = given.codes().iter().map(recode).collect();
        if let Some(first) = levels.iter().position(|&level| level == UNSEEN) {
            let unseen = levels.iter_mut().filter(|level| **level == UNSEEN);
            let n_rows = unseen.map(|level| *level = Categories::MISSING).count();
            let example = given.level(first).unwrap_or_default().into();
            self.unseen.push(Unseen { column, n_rows, example });
        }
        levels
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.table.n_rows()
    }

    /// The columns that have levels which training never saw.
    pub fn unseen(&self) -> &[Unseen] {
        &self.unseen
    }

    /// About how many bytes of a [`Block`] one row takes.
    pub fn row_bytes(&self) -> usize {
        match (&self.table.cells, &self.sources) {
            (Cells::Sparse(matrix), None) => 12 * matrix.n_entries() / matrix.n_rows().max(1),
            (Cells::F32(matrix), None) if matrix.is_standard_layout() => 4 * matrix.ncols(),
            _ => 8 * self.schema.n_features(),
        }
    }

    /// Some of the rows: in place where they lie row by row, and otherwise copied to `buffer`.
    pub fn block<'b>(&'b self, rows: Range<usize>, buffer: &'b mut Vec<f64>) -> Block<'b> {
        let (n_rows, n_features) = (rows.len(), self.schema.n_features());
        let cells = rows.start * n_features..rows.end * n_features;
        match (&self.table.cells, &self.sources) {
            (_, Some(sources)) => copy_sources(sources, rows, buffer),
            (Cells::Sparse(matrix), None) => {
                return Block::Sparse(SparseRows::new(matrix, rows));
            }
            (Cells::F32(matrix), None) => match matrix.as_slice() {
                Some(values) => {
                    return Block::F32(DenseRows::new(&values[cells], n_rows, n_features));
                }
                None => copy_matrix(matrix.slice(s![rows, ..]), buffer),
            },
            (Cells::F64(matrix), None) => match matrix.as_slice() {
                Some(values) => {
                    return Block::F64(DenseRows::new(&values[cells], n_rows, n_features));
                }
                None => copy_matrix(matrix.slice(s![rows, ..]), buffer),
            },
            (Cells::Columns { .. }, None) => unreachable!("columns always have sources"),
        }
        Block::F64(DenseRows::new(buffer, n_rows, n_features))
    }
}

/// Where each of the schema's columns is in the table; `None` if each is at its own position.
fn positions(schema: &Schema, table: &Table<'_>) -> Result<Option<Vec<usize>>, Error> {
    let (Some(wanted), Some(given)) = (schema.names(), table.names()) else {
        let (found, expected) = (table.n_columns(), schema.n_columns());
        return if found == expected {
            Ok(None)
        } else {
            Err(Error::ColumnCount { found, expected })
        };
    };
    if wanted == given {
        return Ok(None);
    }
    let (among_wanted, among_given) = (Lookup::new(wanted), Lookup::new(given));
    // A column that is another's exact match cannot also stand in for one in another case.
    let find = |column: usize| {
        let found = among_given.find(&wanted[column]);
        found.filter(|&at| among_wanted.find(&given[at]) == Some(column))
    };
    let absent = (0..wanted.len()).filter(|&column| find(column).is_none());
    match absent.map(|column| &wanted[column]).collect::<Vec<_>>().as_slice() {
        [] => Ok((0..wanted.len()).map(find).collect()),
        absent => Err(Error::absent_columns(absent)),
    }
}

fn copy_matrix<T: Copy + Into<f64>>(matrix: ArrayView2<'_, T>, buffer: &mut Vec<f64>) {
    buffer.resize(matrix.len(), 0.0);
    let mut copy = ArrayViewMut2::from_shape(matrix.dim(), buffer).expect("the sizes are equal");
    copy.zip_mut_with(&matrix, |cell, &value| *cell = value.into());
}

fn copy_sources(sources: &[Source<'_>], rows: Range<usize>, buffer: &mut Vec<f64>) {
    /// Few enough that the cache lines of these rows stay while every column is written to them.
    const ROWS_AT_ONCE: usize = 128;
    let n_features = sources.len();
    buffer.resize(rows.len() * n_features, 0.0);
    let tiles = buffer.chunks_mut((ROWS_AT_ONCE * n_features).max(1));
    for (tile, first) in tiles.zip(rows.step_by(ROWS_AT_ONCE)) {
        for (feature, source) in sources.iter().enumerate() {
            let cells = tile.chunks_exact_mut(n_features).map(|row| &mut row[feature]).zip(first..);
            match source {
                Source::Numbers(column) => cells.for_each(|(cell, row)| *cell = column.number(row)),
                Source::Levels(levels) => cells.for_each(|(cell, row)| {
                    *cell = if levels[row] == Categories::MISSING {
                        f64::NAN
                    } else {
                        levels[row].into()
                    };
                }),
            }
        }
    }
}
