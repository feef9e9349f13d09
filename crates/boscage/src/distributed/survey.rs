//! What the parts of a table must agree on before forests are grown on them.

use std::collections::BTreeMap;

use boscage_data::{
    Column, ColumnKind, ColumnSchema, Inputs, LevelCounts, Notice, Schema, TimePart,
};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::examples::{Examples, Output};

/// The columns, levels and classes of some examples, and their size. The surveys of parts merge,
/// in any order, into that of the whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    /// The names, kinds and meanings of the columns, and the levels of those that are ordered.
    columns: Schema,
    /// The levels of each categorical column.
    levels: BTreeMap<usize, Levels>,
    /// For each column, whether no row has a value.
    is_blank: Vec<bool>,
    /// For each time column, enough of its times to show which of their parts vary.
    times: BTreeMap<usize, Vec<f64>>,
    outputs: Vec<Output>,
    n_rows: usize,
    n_labelled: usize,
    n_with_weight: usize,
    n_bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Levels {
    /// How many rows have each.
    Counted(BTreeMap<String, usize>),
    Crowded,
    /// Those that the caller chose, of a crowded column.
    Chosen(Vec<String>),
}

impl Levels {
    fn unless_crowded(counts: BTreeMap<String, usize>) -> Self {
        if counts.len() <= Survey::MAX_LEVELS { Self::Counted(counts) } else { Self::Crowded }
    }

    fn merge(&mut self, other: Self) {
        *self = match (std::mem::replace(self, Self::Crowded), other) {
            (Self::Counted(mut counts), Self::Counted(more)) => {
                more.into_iter()
                    .for_each(|(level, count)| *counts.entry(level).or_default() += count);
                Self::unless_crowded(counts)
            }
            _ => Self::Crowded,
        };
    }

    /// The levels that a model keeps, as [`Schema::of`] would, and whether it hides rare ones.
    fn kept(&self, n_rows: usize, is_declared: bool) -> (Vec<String>, bool) {
        let counts = match self {
            Self::Counted(counts) => counts,
            Self::Crowded => return (Vec::new(), !is_declared),
            Self::Chosen(levels) => return (levels.clone(), !is_declared),
        };
        let n_once = counts.values().filter(|&&count| count == 1).count();
        let all = LevelCounts {
            n_once,
            n_repeated: counts.len() - n_once,
            n_cells: counts.values().sum(),
        };
        let hides_rare = !is_declared && all.are_identifying(n_rows);
        let kept = counts.iter().filter(|&(_, &count)| count > 1 || !hides_rare);
        (kept.map(|(level, _)| level.clone()).collect(), hides_rare)
    }
}

impl Survey {
    /// A column with more levels than this is [crowded](Self::crowded_columns). The limit keeps a
    /// column of ids from making the survey, and each model, as large as the table.
    pub const MAX_LEVELS: usize = 100_000;

    /// Surveys some examples. There may be none.
    pub fn of(examples: &Examples<'_>) -> Result<Self, Error> {
        let labelled: Vec<usize> = examples.labelled_rows().collect();
        let selected =
            (labelled.len() < examples.n_rows()).then(|| examples.table.select(&labelled));
        let table = selected.as_ref().unwrap_or(&examples.table);
        let schema = Schema::without_words(table);
        let mut survey = Self {
            columns: Schema::new(
                table.names(),
                (0..schema.n_columns()).map(|at| ColumnSchema {
                    meaning: table.meaning(at).clone(),
                    levels: if table.meaning(at).ordered {
                        table.column(at).to_categories().levels().to_vec()
                    } else {
                        Vec::new()
                    },
                    ..ColumnSchema::of_kind(schema.kind(at))
                }),
            ),
            levels: BTreeMap::new(),
            is_blank: (0..schema.n_columns()).map(|column| schema.meaning(column).empty).collect(),
            times: BTreeMap::new(),
            outputs: examples.targets.iter().map(|targets| targets.output.clone()).collect(),
            n_rows: examples.n_rows(),
            n_labelled: labelled.len(),
            n_with_weight: labelled.iter().filter(|&&row| examples.weight(row) > 0.0).count(),
            n_bytes: Inputs::new(&schema, table)?.row_bytes() * examples.n_rows(),
        };
        for column in 0..schema.n_columns() {
            match schema.kind(column) {
                ColumnKind::Categorical => {
                    let (cells, mut counts) = (table.column(column), BTreeMap::new());
                    cells.to_categories().count_levels(|level, count| {
                        survey.n_bytes += level.len() * count;
                        if counts.len() <= Self::MAX_LEVELS {
                            counts.insert(level.to_owned(), count);
                        }
                    });
                    survey.levels.insert(column, Levels::unless_crowded(counts));
                }
                ColumnKind::Time => {
                    survey.times.insert(column, telling_times(&table.column(column).to_numbers()));
                }
                _ => {}
            }
        }
        Ok(survey)
    }

    /// Adds the survey of other examples, which must have the same columns and targets.
    pub fn merge(&mut self, other: Self) -> Result<(), Error> {
        let kinds = |survey: &Self| Vec::from_iter(survey.outputs.iter().map(|output| output.kind));
        let (expected, found) = (self.columns.n_columns(), other.columns.n_columns());
        if found != expected {
            return Err(boscage_data::Error::ColumnCount { found, expected }.into());
        }
        if self.columns != other.columns || kinds(self) != kinds(&other) {
            let needs = "the same names and kinds of columns and targets in every part";
            return Err(boscage_split::Error::needs("merging surveys", needs).into());
        }
        for (ours, theirs) in self.levels.values_mut().zip(other.levels.into_values()) {
            ours.merge(theirs);
        }
        self.is_blank.iter_mut().zip(other.is_blank).for_each(|(ours, theirs)| *ours &= theirs);
        for (ours, theirs) in self.times.values_mut().zip(other.times.into_values()) {
            ours.extend(theirs);
            *ours = telling_times(ours);
        }
        for (ours, theirs) in self.outputs.iter_mut().zip(other.outputs) {
            add_classes(ours, theirs);
            let (n_classes, limit) = (ours.classes.len(), boscage_data::MAX_CLASSES);
            boscage_data::Error::check_limit("classes", n_classes, limit)?;
        }
        self.n_rows += other.n_rows;
        self.n_labelled += other.n_labelled;
        self.n_with_weight += other.n_with_weight;
        self.n_bytes += other.n_bytes;
        Ok(())
    }

    /// The columns that have over [`MAX_LEVELS`](Self::MAX_LEVELS) levels. All their values count as
    /// missing, but for those that are [kept](Self::keep_levels).
    pub fn crowded_columns(&self) -> Vec<usize> {
        self.levels.iter().filter(|(_, it)| **it == Levels::Crowded).map(|(&at, _)| at).collect()
    }

    /// Gives a categorical column just the levels that occur in `values`, such as its commonest.
    pub fn keep_levels(&mut self, column: usize, values: &Column<'_>) {
        if let Some(levels) = self.levels.get_mut(&column) {
            *levels = Levels::Chosen(values.to_categories().sorted_levels());
        }
    }

    /// The schema that the examples would have as one table, but for any crowded columns.
    pub fn schema(&self) -> Result<Schema, Error> {
        let column = |at: usize| {
            let mut column = ColumnSchema::of_kind(self.columns.kind(at));
            let meaning = &mut column.meaning;
            *meaning = self.columns.meaning(at).clone();
            meaning.empty = self.is_blank[at];
            if let Some(levels) = self.levels.get(&at) {
                (column.levels, meaning.hides_rare) = levels.kept(self.n_rows, meaning.declared);
            }
            if meaning.ordered {
                let kept = std::mem::replace(&mut column.levels, self.columns.levels(at).to_vec());
                column
                    .levels
                    .retain(|level| !meaning.hides_rare || kept.binary_search(level).is_ok());
            }
            column.time_parts = self.times.get(&at).map_or(Vec::new(), |it| TimePart::varying(it));
            column
        };
        Ok(Schema::new(self.columns.names(), (0..self.columns.n_columns()).map(column)))
    }

    /// Says which columns have levels that the [`schema`](Self::schema) leaves out.
    pub fn notices(&self) -> Vec<Notice> {
        self.schema().map(|schema| schema.notices()).unwrap_or_default()
    }

    /// The name and all the classes of each output.
    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of rows that have a target.
    pub fn n_labelled(&self) -> usize {
        self.n_labelled
    }

    /// The number of rows that have a target, and a weight above 0.
    pub fn n_with_weight(&self) -> usize {
        self.n_with_weight
    }

    /// About how many bytes the features take, before they are coded.
    pub fn n_bytes(&self) -> usize {
        self.n_bytes
    }
}

/// The first of some times and, for each part, the first that differs from it there.
fn telling_times(times: &[f64]) -> Vec<f64> {
    let mut known = times.iter().copied().filter(|&time| !TimePart::Hour.of(time).is_nan());
    let Some(first) = known.next() else { return Vec::new() };
    let others = TimePart::ALL.map(|part| {
        let value = part.of(first);
        known.clone().find(|&time| part.of(time) != value)
    });
    std::iter::once(first).chain(others.into_iter().flatten()).collect()
}

/// Keeps the classes sorted as [`Targets::new`](crate::Targets::new) sorts them.
fn add_classes(output: &mut Output, other: Output) {
    let has_values = !output.class_values.is_empty() || !other.class_values.is_empty();
    let valued = |labels: Vec<String>, values: Vec<f64>| {
        values.into_iter().chain(std::iter::repeat(0.0)).map(|value| value + 0.0).zip(labels)
    };
    let ours =
        valued(std::mem::take(&mut output.classes), std::mem::take(&mut output.class_values));
    let mut classes: Vec<_> = ours.chain(valued(other.classes, other.class_values)).collect();
    classes.sort_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
    classes.dedup_by(|a, b| a.0 == b.0 && (has_values || a.1 == b.1));
    (output.class_values, output.classes) = classes.into_iter().unzip();
    output.class_values.retain(|_| has_values);
}
