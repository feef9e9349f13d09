//! What the parts of a table must agree on before forests are grown on them.

use std::collections::{BTreeMap, BTreeSet};

use boscage_data::{Categories, Column, ColumnKind, Inputs, Schema, Table, TimePart};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::{Error, Examples, Output};

/// The columns, levels and classes of some examples, and their size. The surveys of parts merge,
/// in any order, into that of the whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    names: Option<Vec<String>>,
    kinds: Vec<ColumnKind>,
    /// The levels of each categorical column; `None` if it is crowded.
    levels: BTreeMap<usize, Option<BTreeSet<String>>>,
    /// For each time column, enough of its times to show which of their parts vary.
    times: BTreeMap<usize, Vec<f64>>,
    outputs: Vec<Output>,
    n_rows: usize,
    n_answered: usize,
    n_weighty: usize,
    n_bytes: usize,
}

impl Survey {
    /// A column with more levels than this is [crowded](Self::crowded_columns). The limit keeps a
    /// column of ids from making the survey, and each model, as large as the table.
    pub const MAX_LEVELS: usize = 100_000;

    /// Surveys some examples. There may be none.
    pub fn of(examples: &Examples<'_>) -> Result<Self, Error> {
        let answered: Vec<usize> = examples.answered_rows().collect();
        let selected =
            (answered.len() < examples.n_rows()).then(|| examples.table.select(&answered));
        let table = selected.as_ref().unwrap_or(&examples.table);
        let schema = Schema::of(table);
        let mut survey = Self {
            names: table.names().map(<[_]>::to_vec),
            kinds: (0..schema.n_columns()).map(|column| schema.kind(column)).collect(),
            levels: BTreeMap::new(),
            times: BTreeMap::new(),
            outputs: examples.answers.iter().map(|answers| answers.output.clone()).collect(),
            n_rows: examples.n_rows(),
            n_answered: answered.len(),
            n_weighty: answered.iter().filter(|&&row| examples.weight(row) > 0.0).count(),
            n_bytes: Inputs::new(&schema, table)?.row_bytes() * examples.n_rows(),
        };
        for column in 0..schema.n_columns() {
            match schema.kind(column) {
                ColumnKind::Categorical => {
                    let levels = schema.levels(column).iter().cloned().collect();
                    survey.levels.insert(column, unless_crowded(levels));
                    survey.n_bytes += text_bytes(&table.column(column).to_categories());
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
        let (expected, found) = (self.kinds.len(), other.kinds.len());
        if found != expected {
            return Err(boscage_data::Error::ColumnCount { found, expected }.into());
        }
        if self.names != other.names || self.kinds != other.kinds || kinds(self) != kinds(&other) {
            let needs = "the same names and kinds of columns and targets in every part";
            return Err(boscage_split::Error::needs("merging surveys", needs).into());
        }
        for (ours, theirs) in self.levels.values_mut().zip(other.levels.into_values()) {
            *ours = ours.take().zip(theirs).and_then(|(mut levels, more)| {
                levels.extend(more);
                unless_crowded(levels)
            });
        }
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
        self.n_answered += other.n_answered;
        self.n_weighty += other.n_weighty;
        self.n_bytes += other.n_bytes;
        Ok(())
    }

    /// The columns that have over [`MAX_LEVELS`](Self::MAX_LEVELS) levels. All their values count as
    /// missing, but for those that are [kept](Self::keep_levels).
    pub fn crowded_columns(&self) -> Vec<usize> {
        self.levels.iter().filter(|(_, levels)| levels.is_none()).map(|(&at, _)| at).collect()
    }

    /// Gives a categorical column just the levels that occur in `values`, such as its commonest.
    pub fn keep_levels(&mut self, column: usize, values: &Column<'_>) {
        if let Some(levels) = self.levels.get_mut(&column) {
            *levels = Some(values.to_categories().sorted_levels().into_iter().collect());
        }
    }

    /// The schema that the examples would have as one table, but for any crowded columns.
    pub fn schema(&self) -> Result<Schema, Error> {
        let is_matrix = self.kinds.iter().all(|&kind| kind == ColumnKind::Numeric);
        let table = match is_matrix {
            true => Array2::<f32>::zeros((0, self.kinds.len())).into(),
            false => Table::from_unnamed_columns(self.specimens())?,
        };
        Ok(Schema::of(&match &self.names {
            Some(names) => table.with_names(names.clone())?,
            None => table,
        }))
    }

    /// Columns of one length, in which each level and each telling time occurs.
    fn specimens(&self) -> Vec<Column<'static>> {
        let lengths = self.levels.values().flatten().map(BTreeSet::len);
        let n_rows = lengths.chain(self.times.values().map(Vec::len)).max().unwrap_or(0);
        let specimen = |(column, kind): (usize, &ColumnKind)| match kind {
            ColumnKind::Numeric => vec![0f32; n_rows].into(),
            ColumnKind::Boolean => vec![false; n_rows].into(),
            ColumnKind::Categorical => {
                let levels = self.levels.get(&column).into_iter().flatten().flatten().cloned();
                Categories::new(levels.collect(), (0..n_rows as u32).collect()).into()
            }
            ColumnKind::Time => {
                let times = self.times.get(&column).into_iter().flatten().copied();
                Column::Time(times.chain(std::iter::repeat(f64::NAN)).take(n_rows).collect())
            }
        };
        self.kinds.iter().enumerate().map(specimen).collect()
    }

    /// The name and all the classes of each output.
    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of rows that have an answer.
    pub fn n_answered(&self) -> usize {
        self.n_answered
    }

    /// The number of rows that have an answer, and a weight above 0.
    pub fn n_weighty(&self) -> usize {
        self.n_weighty
    }

    /// About how many bytes the features take, before they are coded.
    pub fn n_bytes(&self) -> usize {
        self.n_bytes
    }
}

fn unless_crowded(levels: BTreeSet<String>) -> Option<BTreeSet<String>> {
    (levels.len() <= Survey::MAX_LEVELS).then_some(levels)
}

fn text_bytes(column: &Categories) -> usize {
    (0..column.codes().len()).filter_map(|row| column.level(row)).map(str::len).sum()
}

/// The first of some times and, for each part, the first that differs from it there.
fn telling_times(times: &[f64]) -> Vec<f64> {
    let mut known = times.iter().copied().filter(|&time| !TimePart::Hour.of(time).is_nan());
    let Some(first) = known.next() else { return Vec::new() };
    let others = [TimePart::Weekday, TimePart::Month, TimePart::Hour].map(|part| {
        let value = part.of(first);
        known.clone().find(|&time| part.of(time) != value)
    });
    std::iter::once(first).chain(others.into_iter().flatten()).collect()
}

/// Keeps the classes sorted as [`Answers::new`](crate::Answers::new) sorts them.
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
