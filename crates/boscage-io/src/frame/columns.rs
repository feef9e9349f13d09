//! A table that a program holds, and its two ways in.

use std::borrow::Cow;
use std::sync::LazyLock;

use boscage_cpu::Runner;
use boscage_data::{Error, Notice, Schema, Table};

use super::values::Values;
use crate::error::Problem;
use crate::interpret::draft::Context;
use crate::interpret::prediction::Converter;
use crate::interpret::settle::Evidence;
use crate::interpret::training::{self, Declared, Given};
use crate::options::ReadOptions;
use crate::places::{Place, Places};

/// Columns in memory, which mean what a file of the same table does.
///
/// ```
/// use boscage_data::{ColumnKind, Schema};
/// use boscage_io::{Frame, FrameReader, Value, Values};
///
/// let days = Values::cells(&[Value::Text("2024-03-05"), Value::Text("?")]);
/// let (table, notices) = Frame::new(Some(vec!["day".into()]), vec![days]).guess(&[])?;
/// assert_eq!((table.column(0).kind(), notices.len()), (ColumnKind::Time, 1));
///
/// let reader = FrameReader::new(&Schema::of(&table));
/// let (row, _) = reader.read(Frame::new(None, vec![Values::cells(&[Value::Text("5 Mar 2024")])]))?;
/// assert_eq!(row.column(0).number(0), table.column(0).number(0));
/// # Ok::<(), boscage_data::Error>(())
/// ```
pub struct Frame<'a> {
    pub(super) names: Option<Vec<String>>,
    pub(super) columns: Vec<Values<'a>>,
    n_rows: usize,
    runner: Runner,
}

impl<'a> Frame<'a> {
    /// Columns of one length, known by name or else by position.
    pub fn new(names: Option<Vec<String>>, columns: Vec<Values<'a>>) -> Self {
        let n_rows = columns.iter().map(Values::n_rows).max().unwrap_or(0);
        Self { names, columns, n_rows, runner: Runner::new() }
    }

    /// The columns of some Arrow batches, but for those in which pandas keeps its row labels.
    #[cfg(feature = "arrow")]
    pub fn from_arrow(
        schema: &'a arrow_schema::Schema,
        batches: &'a [arrow_array::RecordBatch],
    ) -> Self {
        let fields = schema.fields().iter().enumerate();
        let fields = fields.filter(|(_, field)| !crate::raw::arrow::is_row_label(field.name()));
        let chunks = |at| batches.iter().map(move |batch| batch.column(at));
        let columns = fields.map(|(at, it)| (it.name().clone(), Values::arrow(it, chunks(at))));
        let (names, columns) = columns.unzip();
        let n_rows = batches.iter().map(arrow_array::RecordBatch::num_rows).sum();
        Self { n_rows, ..Self::new(Some(names), columns) }
    }

    /// The columns of a table. Its levels count as text, unless they are declared or ordered.
    pub fn from_table(table: &'a Table<'_>) -> Self {
        let column = |at| match table.column(at) {
            Cow::Borrowed(column) => Values::meant(column.borrowed(), table.meaning(at)),
            Cow::Owned(column) => Values::meant(column, table.meaning(at)),
        };
        let columns = (0..table.n_columns()).map(column).collect();
        Self { n_rows: table.n_rows(), ..Self::new(table.names().map(<[_]>::to_vec), columns) }
    }

    /// The threads that read a large frame.
    #[must_use]
    pub fn runner(self, runner: Runner) -> Self {
        Self { runner, ..self }
    }

    /// The names of the columns, if they have any.
    pub fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.columns.len()
    }

    /// The name of each column, which is `x0`, `x1` and so on if it has none.
    pub(super) fn labels(&self) -> Result<Vec<String>, Error> {
        self.check_names()?;
        let by_position = || (0..self.n_columns()).map(|at| format!("x{at}")).collect();
        Ok(self.names.clone().unwrap_or_else(by_position))
    }

    fn check_names(&self) -> Result<(), Error> {
        match (self.n_columns(), self.names().map(<[_]>::len)) {
            (found, Some(expected)) if found != expected => {
                Err(Error::ColumnCount { found, expected })
            }
            _ => Ok(()),
        }
    }

    fn options(&self) -> ReadOptions {
        /// Below this, another thread takes longer to wake than to help.
        const FEWEST_ROWS: usize = 10_000;
        let runner = self.runner.clone();
        let runner = if self.n_rows < FEWEST_ROWS { runner.threads(1) } else { runner };
        ReadOptions { runner, ..ReadOptions::default() }
    }

    /// The table to train on. The columns at the positions `categorical` are declared so.
    ///
    /// A column of text whose every cell is a number, a date, a truth value or a spelling of
    /// missing is read as such. Any other text stays a category.
    pub fn guess(self, categorical: &[usize]) -> Result<(Table<'a>, Vec<Notice>), Error> {
        let (labels, options) = (self.labels()?, self.options());
        if labels.is_empty() {
            return Ok((Table::without_columns(self.n_rows), Vec::new()));
        }
        let mut declared = vec![Declared::Nothing; labels.len()];
        for &at in categorical {
            let unknown = || Error::unknown_column(&format!("x{at}"), &labels);
            *declared.get_mut(at).ok_or_else(unknown)? = Declared::Categorical;
        }
        let columns = self.columns.into_iter().zip(&labels).zip(declared);
        let given = options.runner.map(columns, |((values, name), declared)| {
            Ok(Given { name, raw: values.into_raw(name)?, declared })
        });
        let given = given.into_iter().collect::<Result<_, Error>>()?;
        let guessed = training::read(given, None, context(&options)).map_err(plain_error)?;
        let (columns, meanings): (_, Vec<_>) = guessed.columns.into_iter().unzip();
        let mut table = Table::from_unnamed_columns(columns)?;
        meanings.into_iter().enumerate().for_each(|(at, meaning)| table.set_meaning(at, meaning));
        let table = self.names.into_iter().try_fold(table, Table::with_names)?;
        Ok((table, guessed.notices))
    }
}

/// Reads frames by a model's schema. Keep one for each model: it remembers what it looks up.
#[derive(Debug)]
pub struct FrameReader(Converter);

impl FrameReader {
    /// A reader for a schema.
    pub fn new(schema: &Schema) -> Self {
        Self(Converter::new(schema.clone()))
    }

    /// The schema's columns, converted to what they meant in training. They are found by name if
    /// both have names, and else by position. The frame's other columns are not read.
    pub fn read<'a>(&self, frame: Frame<'a>) -> Result<(Table<'a>, Vec<Notice>), Error> {
        frame.check_names()?;
        let (schema, options) = (&self.0.schema, frame.options());
        let columns = match schema.positions(frame.names(), frame.n_columns())? {
            _ if schema.n_columns() == 0 => {
                return Ok((Table::without_columns(frame.n_rows), Vec::new()));
            }
            None => frame.columns,
            Some(positions) => {
                let names = frame.names.as_deref().unwrap_or_default();
                let last = foldhash::HashSet::from_iter(positions.iter().map(|&at| &names[at]));
                if names.iter().filter(|name| last.contains(name)).count() > last.len() {
                    let is_twice =
                        |name: &&String| names.iter().filter(|it| it == name).count() > 1;
                    let name = positions.iter().map(|&at| &names[at]).find(is_twice);
                    return Err(Error::RepeatedColumn(name.cloned().unwrap_or_default()));
                }
                let mut all = Vec::from_iter(frame.columns.into_iter().map(Some));
                positions.into_iter().filter_map(|at| all[at].take()).collect()
            }
        };
        let columns = columns.into_iter().enumerate();
        let columns = columns.map(|(at, values)| move || Ok(values.into_raw(&schema.name(at))?));
        let (mut evidence, mut notices) = (Evidence::default(), Vec::new());
        let columns = self.0.read(columns, &mut evidence, context(&options), &mut notices);
        Ok((schema.table(columns.map_err(plain_error)?)?, notices))
    }
}

fn context(options: &ReadOptions) -> Context<'_> {
    static FROM_ZERO: LazyLock<Places> = LazyLock::new(|| Places::starting_at(Place::Row(0), 0));
    Context { name: "", places: &FROM_ZERO, options, is_frame: true }
}

/// A problem without the advice that only the command's users can follow.
fn plain_error(problem: Problem) -> Error {
    let cell = problem.cell().cloned();
    let problem = match problem {
        Problem::Table(error) => return error,
        Problem::Cancelled(cancelled) => return cancelled.into(),
        Problem::WrongKind { expected, .. } => {
            format!("is not {expected}, as the column was in training")
        }
        Problem::AmbiguousDate(_) | Problem::AmbiguousYear(_) | Problem::MixedDates(..) => {
            "leaves the order of day, month and year in doubt; write it as 2024-03-05".into()
        }
        other => other.to_string(),
    };
    match cell {
        Some(crate::error::Cell { place: Place::Row(row) | Place::Line(row), column, value }) => {
            Error::Cell { name: column, row: row as usize, value, problem }
        }
        None => Error::Feature { name: String::new(), row: None, problem },
    }
}
