//! Features made from the user's own records.

mod reader;
mod spelling;
mod values;

use std::fmt::{self, Debug};
use std::sync::Arc;

use foldhash::HashMap;
pub use reader::RecordReader;
pub use spelling::spell;
pub use values::{Number, Text};

use crate::{Categories, Column, ColumnKind, Error, Table};

/// Named closures that each take one feature from a record of type `T`.
///
/// A closure returns a value or an `Option` of one, and `None` is missing.
///
/// ```
/// use boscage_data::Features;
///
/// #[derive(Clone, Copy, Debug, PartialEq, Eq)]
/// enum Coat { Fur, Feathers }
/// struct Animal { coat: Option<Coat>, legs: u8 }
///
/// let features = Features::<Animal>::new().category("coat", |a| a.coat).number("legs", |a| a.legs);
/// let table = features.table(&[Animal { coat: Some(Coat::Fur), legs: 4 }, Animal { coat: None, legs: 2 }])?;
/// assert_eq!(table.column(0).to_categories().levels(), ["Fur"]);
/// assert_eq!(table.column(0).n_missing(), 1);
/// # Ok::<(), boscage_data::Error>(())
/// ```
pub struct Features<T> {
    features: Vec<Arc<Feature<T>>>,
    /// The first mistake in a definition, kept so that the methods can be chained.
    mistake: Option<Error>,
}

struct Feature<T> {
    name: String,
    read: Read<T>,
    /// Whether a model keeps all its levels, even those that occur once.
    declared: bool,
}

enum Read<T> {
    Number(Box<ReadNumber<T>>),
    Level(Box<ReadLevel<T>>),
}

/// Gives NaN for a missing value, or says what is wrong with the value.
type ReadNumber<T> = dyn Fn(&T) -> Result<f64, String> + Send + Sync;

/// Appends the level's text to an empty string and says whether there is one, or says what is wrong.
type ReadLevel<T> = dyn Fn(&T, &mut String) -> Result<bool, String> + Send + Sync;

impl<T> Features<T> {
    /// No features yet.
    pub fn new() -> Self {
        Self { features: Vec::new(), mistake: None }
    }

    fn with(self, name: &str, read: Read<T>) -> Self {
        self.with_feature(Feature { name: name.into(), read, declared: false })
    }

    fn with_feature(mut self, feature: Feature<T>) -> Self {
        self.features.push(Arc::new(feature));
        self
    }

    /// Adds an ordered feature: a float, an integer or a boolean. NaN is missing too.
    #[must_use]
    pub fn number<N: Number>(
        self,
        name: &str,
        get: impl Fn(&T) -> N + Send + Sync + 'static,
    ) -> Self {
        self.with(name, Read::Number(Box::new(move |record| get(record).to_number())))
    }

    /// Adds a category: an enum, an integer, a boolean, a string or any other value. A level is
    /// known by its `Debug` text; see [`spell`].
    #[must_use]
    pub fn category<K: Eq + Debug>(
        self,
        name: &str,
        get: impl Fn(&T) -> K + Send + Sync + 'static,
    ) -> Self {
        let read = Read::Level(Box::new(move |record, text| Ok(spell(&get(record), text))));
        self.with_feature(Feature { name: name.into(), read, declared: true })
    }

    /// Adds a category from text that the record holds, without spaces at its ends. Empty text is
    /// missing. If most texts occur once, as names do, a model keeps only those that recur.
    #[must_use]
    pub fn text<S: Text + ?Sized>(
        self,
        name: &str,
        get: impl Fn(&T) -> &S + Send + Sync + 'static,
    ) -> Self {
        let read = move |record: &T, text: &mut String| {
            text.push_str(get(record).as_text().trim());
            Ok(!text.is_empty())
        };
        self.with(name, Read::Level(Box::new(read)))
    }

    /// Adds a number that the record holds as text. Empty text is missing, and any other that is
    /// not a number is an error.
    #[must_use]
    pub fn parsed<S: Text + ?Sized>(
        self,
        name: &str,
        get: impl Fn(&T) -> &S + Send + Sync + 'static,
    ) -> Self {
        let read = move |record: &T| match get(record).as_text().trim() {
            "" => Ok(f64::NAN),
            text => text.parse().map_err(|_| format!("is {text:?}; expected a number or nothing")),
        };
        self.with(name, Read::Number(Box::new(read)))
    }

    /// Adds a category that cuts a number below each of the rising `edges`: `[10.0, 18.0]` makes
    /// the levels `under 10`, `10 to under 18` and `18 and over`.
    #[must_use]
    pub fn bins<N: Number>(
        mut self,
        name: &str,
        edges: impl Into<Vec<f64>>,
        get: impl Fn(&T) -> N + Send + Sync + 'static,
    ) -> Self {
        let edges = edges.into();
        let (Some(first), Some(last), true) = (
            edges.first().filter(|edge| !edge.is_nan()),
            edges.last(),
            edges.is_sorted_by(|a, b| a < b),
        ) else {
            let problem = format!("has the edges {edges:?}; expected one or more, rising");
            self.mistake.get_or_insert(Error::Feature { name: name.into(), row: None, problem });
            return self;
        };
        let mut levels = vec![format!("under {first}")];
        levels.extend(edges.windows(2).map(|pair| format!("{} to under {}", pair[0], pair[1])));
        levels.push(format!("{last} and over"));
        let read = move |record: &T, text: &mut String| {
            let value = get(record).to_number()?;
            text.push_str(&levels[edges.partition_point(|&edge| edge <= value)]);
            Ok(!value.is_nan())
        };
        self.with(name, Read::Level(Box::new(read)))
    }

    /// A row for each record, and a column for each feature.
    pub fn table(&self, records: &[T]) -> Result<Table<'static>, Error> {
        self.check()?;
        let columns = self.features.iter().map(|it| Ok((&*it.name, it.column(records)?)));
        let mut table = table_of(records.len(), columns)?;
        for (at, _) in self.features.iter().enumerate().filter(|(_, it)| it.declared) {
            table.make_categorical(at)?;
        }
        Ok(table)
    }

    fn check(&self) -> Result<(), Error> {
        self.mistake.clone().map_or(Ok(()), Err)
    }
}

/// Unlike [`Table::from_columns`], this keeps the number of rows when there is no column.
fn table_of<'n>(
    n_rows: usize,
    columns: impl Iterator<Item = Result<(&'n str, Column<'static>), Error>>,
) -> Result<Table<'static>, Error> {
    let columns = columns.collect::<Result<Vec<_>, _>>()?;
    if columns.is_empty() {
        Ok(Table::without_columns(n_rows))
    } else {
        Table::from_columns(columns)
    }
}

impl<T> Feature<T> {
    fn kind(&self) -> ColumnKind {
        match self.read {
            Read::Number(_) => ColumnKind::Numeric,
            Read::Level(_) => ColumnKind::Categorical,
        }
    }

    fn error(&self, row: Option<usize>, problem: String) -> Error {
        Error::Feature { name: self.name.clone(), row, problem }
    }

    /// A record's number, or the position that `find` gives its level; NaN if it has neither.
    /// `text` is only working space.
    fn value(
        &self,
        record: &T,
        text: &mut String,
        find: impl FnOnce(&str) -> Option<usize>,
    ) -> Result<f64, String> {
        match &self.read {
            Read::Number(read) => read(record),
            Read::Level(read) => {
                text.clear();
                let level = if read(record, text)? { find(text) } else { None };
                Ok(level.map_or(f64::NAN, |level| level as f64))
            }
        }
    }

    fn values(
        &self,
        records: &[T],
        mut find: impl FnMut(&str) -> Option<usize>,
    ) -> Result<Vec<f64>, Error> {
        let mut text = String::new();
        let value = |(row, record)| {
            self.value(record, &mut text, &mut find).map_err(|why| self.error(Some(row), why))
        };
        records.iter().enumerate().map(value).collect()
    }

    /// A column of [`values`](Self::values), whose positions are among `levels`.
    fn column_of(&self, values: Vec<f64>, levels: Vec<String>) -> Column<'static> {
        let code = |&value: &f64| if value.is_nan() { Categories::MISSING } else { value as u32 };
        match self.read {
            Read::Number(_) => values.into(),
            Read::Level(_) => Categories::new(levels, values.iter().map(code).collect()).into(),
        }
    }

    fn column(&self, records: &[T]) -> Result<Column<'static>, Error> {
        let (mut levels, mut known) = (Vec::new(), HashMap::<String, usize>::default());
        let values = self.values(records, |text| {
            known.get(text).copied().or_else(|| {
                known.insert(text.into(), levels.len());
                levels.push(text.into());
                Some(levels.len() - 1)
            })
        })?;
        Ok(self.column_of(values, levels))
    }
}

impl<T> Default for Features<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Clone for Features<T> {
    fn clone(&self) -> Self {
        Self { features: self.features.clone(), mistake: self.mistake.clone() }
    }
}

impl<T> Debug for Features<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.features.iter().map(|it| (&it.name, it.kind()))).finish()
    }
}
