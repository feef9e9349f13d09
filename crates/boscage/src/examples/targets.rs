//! A target as the user knows it: its name, and the text of its classes.

use std::cell::LazyCell;

use boscage_data::words::quoted;
use boscage_data::{Categories, Column, ColumnKind, Lookup};
use serde::{Deserialize, Serialize};

use crate::error::Error;

/// What is predicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    /// A class, with the probability of each.
    Classification,
    /// A number.
    Regression,
}

impl Task {
    /// A target of whole numbers with at most this many distinct values is taken for classes.
    pub const MOST_NUMBERED_CLASSES: usize = 20;

    /// Classification for text, booleans and few whole numbers; otherwise regression.
    pub fn of(target: &Column<'_>) -> Self {
        let mut seen = Vec::new();
        let mut numbers =
            (0..target.n_rows()).map(|row| target.number(row)).filter(|number| !number.is_nan());
        let is_class = |number: f64| {
            if !seen.contains(&number) {
                seen.push(number);
            }
            number.fract() == 0.0 && seen.len() <= Self::MOST_NUMBERED_CLASSES
        };
        match target.kind() {
            ColumnKind::Categorical | ColumnKind::Boolean => Self::Classification,
            ColumnKind::Numeric if numbers.all(is_class) => Self::Classification,
            _ => Self::Regression,
        }
    }
}

impl std::fmt::Display for Task {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(if *self == Self::Classification { "classification" } else { "regression" })
    }
}

/// What a model knows of one output of its target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Output {
    /// The name of its column.
    pub name: String,
    /// What that column held.
    pub kind: ColumnKind,
    /// The labels as they were spelled, in the order of their probabilities; empty for regression.
    pub classes: Vec<String>,
    /// The value of each class, if the column held numbers or booleans.
    pub class_values: Vec<f64>,
}

impl Output {
    /// An output of plain numbers.
    pub fn numbers(name: impl Into<String>) -> Self {
        Self { name: name.into(), kind: ColumnKind::Numeric, classes: vec![], class_values: vec![] }
    }

    /// The position of the class with this label, or with its value.
    pub fn class(&self, label: &str) -> Result<usize, Error> {
        if self.classes.is_empty() {
            return Err(Error::target(&self.name, "is numbers, so it has no classes"));
        }
        let found = boscage_metric::find_label(&self.classes, label).map_err(|_| {
            let known = Vec::from_iter(self.classes.iter().take(10).map(|class| quoted(class)));
            let problem =
                format!("has no class `{label}`; its classes include {}", known.join(", "));
            Error::target(&self.name, problem)
        });
        Ok(found? as usize)
    }

    /// Of two classes with these shares, the one that is positive unless another is named.
    pub(crate) fn usual_positive(&self, shares: &[f64]) -> Option<usize> {
        let shares = shares.get(..self.classes.len())?;
        boscage_metric::positive_class(&self.classes, shares).map(|class| class as usize)
    }
}

/// The targets for one output. A row may have none.
#[derive(Clone, Debug, PartialEq)]
pub struct Targets {
    pub(crate) output: Output,
    pub(crate) given: TargetValues,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TargetValues {
    /// A class for each row, or [`Categories::MISSING`].
    Classes(Vec<u32>),
    /// A number for each row, or NaN.
    Values(Vec<f64>),
}

impl Targets {
    /// The targets in a column, for `task` or else for the one that [`Task::of`] picks.
    ///
    /// Classes are sorted by value, or by text if they have none.
    pub fn new(name: &str, column: &Column<'_>, task: Option<Task>) -> Result<Self, Error> {
        Self::spelled(name, column, None, task)
    }

    /// As [`new`](Self::new), with the labels of a column of numbers or booleans spelled as in
    /// `labels`, which has one level for each distinct value.
    pub fn spelled(
        name: &str,
        column: &Column<'_>,
        labels: Option<&Categories>,
        task: Option<Task>,
    ) -> Result<Self, Error> {
        let (kind, rows) = (column.kind(), 0..column.n_rows());
        let mut output =
            Output { name: name.into(), kind, classes: Vec::new(), class_values: Vec::new() };
        if task.unwrap_or_else(|| Task::of(column)) == Task::Regression {
            if kind == ColumnKind::Categorical && column.n_missing() < rows.len() {
                let levels = column.to_categories().sorted_levels();
                let text =
                    levels.iter().find(|level| level.parse::<f64>().is_err()).unwrap_or(&levels[0]);
                return Err(Error::target(
                    name,
                    format!("has text such as `{text}`, but regression needs numbers"),
                ));
            }
            return Ok(Self { output, given: TargetValues::Values(column.to_numbers()) });
        }
        let labels = labels.map_or_else(|| column.to_categories().sorted(), Categories::sorted);
        if labels.codes().len() != rows.len() {
            return Err(Error::target(name, "and its labels differ in length"));
        }
        let mut order: Vec<usize> = (0..labels.levels().len()).collect();
        if kind != ColumnKind::Categorical {
            let mut values = vec![0.0; order.len()];
            rows.for_each(|row| {
                labels
                    .code(row)
                    .into_iter()
                    .for_each(|code| values[code as usize] = column.number(row))
            });
            order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
            output.class_values = order.iter().map(|&level| values[level]).collect();
        }
        output.classes = order.iter().map(|&level| labels.levels()[level].clone()).collect();
        let mut class_of_level = vec![0; order.len()];
        order.into_iter().zip(0..).for_each(|(level, class)| class_of_level[level] = class);
        Ok(Self { output, given: TargetValues::Classes(recode(labels.codes(), &class_of_level)) })
    }

    /// Classes that are numbered already: row `i` has `output.classes[classes[i]]`, or no target if
    /// its number is [`Categories::MISSING`].
    pub fn numbered(output: Output, classes: Vec<u32>) -> Self {
        Self { output, given: TargetValues::Classes(classes) }
    }

    /// 1 for each row of the class with this label, and 0 for those of any other.
    pub(crate) fn indicator(&self, label: &str) -> Result<Self, Error> {
        let (class, classes) = (self.output.class(label)? as f64, self.to_column().to_numbers());
        let values =
            classes.into_iter().map(|own| if own.is_nan() { own } else { f64::from(own == class) });
        let output = Output { kind: self.output.kind, ..Output::numbers(&self.output.name) };
        Ok(Self { output, given: TargetValues::Values(values.collect()) })
    }

    /// For no rows yet.
    pub(crate) fn none(output: Output, task: Task) -> Self {
        let given = match task {
            Task::Classification => TargetValues::Classes(Vec::new()),
            Task::Regression => TargetValues::Values(Vec::new()),
        };
        Self { output, given }
    }

    /// Adds the rows of more, for the same task.
    pub(crate) fn append(&mut self, more: &Self) {
        let Self { output, given } = more.in_classes_of(&self.output);
        match (&mut self.given, given) {
            (TargetValues::Classes(all), TargetValues::Classes(more)) => {
                all.extend(more);
                self.output = output;
            }
            (TargetValues::Values(all), TargetValues::Values(more)) => all.extend(more),
            _ => unreachable!("the tasks are the same"),
        }
    }

    /// The targets as a column: of labels, numbers or times.
    pub fn to_column(&self) -> Column<'_> {
        match &self.given {
            TargetValues::Classes(classes) => {
                Categories::new(self.output.classes.clone(), classes.clone()).into()
            }
            TargetValues::Values(times) if self.output.kind == ColumnKind::Time => {
                Column::Time(times.clone())
            }
            TargetValues::Values(values) => Column::F64(values.into()),
        }
    }

    /// The name and classes.
    pub fn output(&self) -> &Output {
        &self.output
    }

    /// Whether these are classes or numbers.
    pub fn task(&self) -> Task {
        match self.given {
            TargetValues::Classes(_) => Task::Classification,
            TargetValues::Values(_) => Task::Regression,
        }
    }

    pub(crate) fn n_rows(&self) -> usize {
        match &self.given {
            TargetValues::Classes(classes) => classes.len(),
            TargetValues::Values(values) => values.len(),
        }
    }

    pub(crate) fn has(&self, row: usize) -> bool {
        match &self.given {
            TargetValues::Classes(classes) => classes[row] != Categories::MISSING,
            TargetValues::Values(values) => !values[row].is_nan(),
        }
    }

    /// The first row whose target is a number that is `wrong`, and that number.
    pub(crate) fn find(&self, wrong: impl Fn(f64) -> bool) -> Option<(usize, f64)> {
        let TargetValues::Values(values) = &self.given else { return None };
        values.iter().copied().enumerate().find(|&(_, value)| wrong(value))
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let given = match &self.given {
            TargetValues::Classes(classes) => TargetValues::Classes(pick(classes, rows)),
            TargetValues::Values(values) => TargetValues::Values(pick(values, rows)),
        };
        Self { output: self.output.clone(), given }
    }

    /// The same targets in the classes of `known`, matched by value or by text. Classes that it
    /// lacks are added after its own.
    pub(crate) fn in_classes_of(&self, known: &Output) -> Self {
        let TargetValues::Classes(classes) = &self.given else { return self.clone() };
        let mut output = known.clone();
        let lookup = LazyCell::new(|| Lookup::new(&known.classes));
        let find = |(class, label): (usize, &String)| {
            let value = self.output.class_values.get(class).copied().or_else(|| label.parse().ok());
            let by_value = value.and_then(|value| {
                known.class_values.binary_search_by(|v| v.total_cmp(&value)).ok()
            });
            by_value.or_else(|| lookup.find(label)).unwrap_or_else(|| {
                output.classes.push(label.clone());
                output.classes.len() - 1
            }) as u32
        };
        let new_classes: Vec<u32> = self.output.classes.iter().enumerate().map(find).collect();
        Self { output, given: TargetValues::Classes(recode(classes, &new_classes)) }
    }
}

fn recode(codes: &[u32], new_codes: &[u32]) -> Vec<u32> {
    codes
        .iter()
        .map(|&code| new_codes.get(code as usize).copied().unwrap_or(Categories::MISSING))
        .collect()
}

pub(super) fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}
