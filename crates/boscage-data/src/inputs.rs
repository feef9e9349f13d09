//! A table read by a schema: columns matched by name, and categories by value.

use std::borrow::Cow;
use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut2, s};

use crate::input_words::Words;
use crate::table::Cells;
use crate::words::{counted, quoted};
use crate::{
    Categories, Column, ColumnKind, DenseRows, Error, Meaning, Notice, Schema, SparseMatrix,
    SparseRows, Table, Topic, Zone,
};

/// The features that a [`Schema`] asks for, found in a [`Table`].
#[derive(Debug)]
pub struct Inputs<'a> {
    pub(crate) schema: &'a Schema,
    pub(crate) table: &'a Table<'a>,
    /// One for each feature but the words, or `None` when the table is a matrix of just the features.
    pub(crate) sources: Option<Vec<Source<'a>>>,
    pub(crate) words: Option<Words>,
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

    /// The levels of a table that a schema does not know. Only its categorical columns are read.
    pub fn find(schema: &Schema, table: &Table<'_>) -> Result<Vec<Self>, Error> {
        let mut inputs = Inputs { schema, table, sources: None, words: None, unseen: Vec::new() };
        let positions = schema.positions(table.names(), table.n_columns())?;
        for column in schema.categorical_columns() {
            let position = positions.as_ref().map_or(column, |found| found[column]);
            inputs.match_levels(column, &table.column(position).to_categories());
        }
        Ok(inputs.unseen)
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
        let mut inputs = Self { schema, table, sources: None, words: None, unseen: Vec::new() };
        let positions = schema.positions(table.names(), table.n_columns())?;
        let is_matrix = !matches!(table.cells, Cells::Columns { .. });
        if is_matrix && positions.is_none() && schema.is_plain() {
            return Ok(inputs);
        }
        let mut sources = Vec::with_capacity(schema.first_word());
        let position_of = |column| positions.as_ref().map_or(column, |found| found[column]);
        for column in 0..schema.n_columns() {
            let position = position_of(column);
            sources.push(inputs.source(column, table.column(position), table.meaning(position))?);
        }
        for feature in schema.n_columns()..schema.first_word() {
            let (Some(part), Source::Numbers(times)) =
                (schema.time_part(feature), &sources[schema.column_of(feature)])
            else {
                unreachable!("the features after the columns are parts of times")
            };
            let parts = (0..times.n_rows()).map(|row| part.of(times.number(row)) as f32);
            sources.push(Source::Numbers(Cow::Owned(Vec::from_iter(parts).into())));
        }
        (inputs.sources, inputs.words) = (Some(sources), Words::find(schema, table, position_of));
        Ok(inputs)
    }

    /// Some cells that mean `meant`, as rules read them in one of a schema's columns: a level as
    /// its position, and a time on the schema's clock.
    pub fn values_of(
        schema: &Schema,
        column: usize,
        cells: &Column<'_>,
        meant: &Meaning,
    ) -> Result<Vec<f64>, Error> {
        let table = &Table::without_columns(0);
        let mut inputs = Inputs { schema, table, sources: None, words: None, unseen: Vec::new() };
        let (source, mut values) =
            (inputs.source(column, Cow::Borrowed(cells), meant)?, Vec::new());
        copy_sources(&[source], 0..cells.n_rows(), &mut values);
        Ok(values)
    }

    fn source(
        &mut self,
        column: usize,
        given: Cow<'a, Column<'a>>,
        meant: &Meaning,
    ) -> Result<Source<'a>, Error> {
        use ColumnKind::{Boolean, Categorical, Numeric, Time};
        let meaning = self.schema.meaning(column);
        let owned = |column: Column<'a>| Source::Numbers(Cow::Owned(column));
        Ok(match (self.schema.kind(column), given.kind()) {
            (Categorical, _) if meaning.ordered => {
                let rank = |at| if at == Categories::MISSING { f32::NAN } else { at as f32 };
                let levels = self.match_levels(column, &given.to_categories());
                owned(Vec::from_iter(levels.into_iter().map(rank)).into())
            }
            (Categorical, _) => Source::Levels(self.match_levels(column, &given.to_categories())),
            (Numeric | Boolean, Numeric | Boolean) => Source::Numbers(given),
            (Time, Time) => match [&meant.zone, &meaning.zone] {
                [Some(from), Some(to)] if from != to => owned(on_clock(&given, from, to)?),
                _ => Source::Numbers(given),
            },
            // A column with no values has no kind to disagree with.
            _ if meaning.empty || given.is_blank() => owned(vec![f32::NAN; given.n_rows()].into()),
            (expected, found) => {
                return Err(Error::Kind { name: self.schema.name(column).into(), found, expected });
            }
        })
    }

    fn match_levels(&mut self, column: usize, given: &Categories) -> Vec<u32> {
        const UNSEEN: u32 = Categories::MISSING - 1;
        let meaning = self.schema.meaning(column);
        let is_expected = meaning.hides_rare || meaning.empty;
        let unknown = if is_expected { Categories::MISSING } else { UNSEEN };
        let find =
            |text: &str| self.schema.find_level(column, text).map_or(unknown, |at| at as u32);
        let mut levels = given.map_rows(Categories::MISSING, find);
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

    /// The features as a sparse matrix, if that is how they were given.
    pub fn as_sparse(&self) -> Option<&SparseMatrix<'a>> {
        match (&self.table.cells, &self.sources) {
            (Cells::Sparse(matrix), None) => Some(matrix),
            _ => None,
        }
    }

    /// The words of each row, if the schema has any: a matrix in which all other features are empty.
    pub fn words(&self) -> Option<&SparseMatrix<'static>> {
        self.words.as_ref().map(|words| &words.alone)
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
            _ if let Some(words) = self.words() => {
                12 * (self.schema.first_word() + words.n_entries() / words.n_rows().max(1))
            }
            _ => 8 * self.schema.n_features(),
        }
    }

    /// Some of the rows: in place where they lie row by row, and otherwise copied to `buffer`.
    pub fn block<'b>(&'b self, rows: Range<usize>, buffer: &'b mut Vec<f64>) -> Block<'b> {
        match &self.words {
            Some(words) => Block::Sparse(SparseRows::new(words.with_other_features(self), rows)),
            None => self.block_without_words(rows, buffer),
        }
    }

    /// As [`block`](Self::block), of the features before the [first word](Schema::first_word).
    pub fn block_without_words<'b>(
        &'b self,
        rows: Range<usize>,
        buffer: &'b mut Vec<f64>,
    ) -> Block<'b> {
        let (n_rows, n_features) = (rows.len(), self.schema.first_word());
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

/// Times on the clock of one zone, as that of another shows them.
fn on_clock(times: &Column<'_>, from: &str, to: &str) -> Result<Column<'static>, Error> {
    let zone = |name: &str| Zone::named(name).ok_or_else(|| Error::Zone(name.into()));
    let (from, to) = (zone(from)?, zone(to)?);
    let rows = 0..times.n_rows();
    Ok(Column::Time(rows.map(|row| to.clock_at(from.instant_of(times.number(row)))).collect()))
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
