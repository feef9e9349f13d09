//! Rows with their targets.

mod checks;
mod decision;
mod targets;
mod times;

use std::borrow::Cow;

use boscage_cpu::Runner;
use boscage_data::{Column, Dataset, Labels, Schema, Table, Target};
pub use decision::Decision;
pub(crate) use targets::TargetValues;
use targets::pick;
pub use targets::{Output, Targets, Task};
pub(crate) use times::{N_BLOCKS, latest};

use crate::error::Error;

/// A table of features, the targets for its rows, and any weights, groups, times and costs.
#[derive(Clone, Debug)]
pub struct Examples<'a> {
    pub(crate) table: Table<'a>,
    pub(crate) targets: Vec<Targets>,
    pub(crate) weights: Option<Vec<f64>>,
    pub(crate) groups: Option<Vec<u32>>,
    pub(crate) times: Option<Vec<f64>>,
    pub(crate) named: Named,
}

/// What was said of some examples that holds for any of their rows.
#[derive(Clone, Debug, Default)]
pub(crate) struct Named {
    pub(crate) positive: Option<String>,
    /// The label that became 1 in the last target.
    pub(crate) indicated: Option<String>,
    pub(crate) costs: Vec<(String, f64)>,
    pub(crate) threshold: Option<f64>,
    /// The name of the column of times.
    pub(crate) time: Option<String>,
}

/// All the `rows`, or `most` of them that are drawn at random but always alike.
pub(crate) fn at_most(most: usize, mut rows: Vec<usize>) -> Vec<usize> {
    if rows.len() > most {
        boscage_sample::Rng::new(0).choose(&mut rows, most);
        rows.truncate(most);
    }
    rows
}

impl<'a> Examples<'a> {
    /// Takes the column `target` out of a table as the targets, for the task that it looks like.
    pub fn from_table(mut table: Table<'a>, target: &str) -> Result<Self, Error> {
        let name = table.name(table.position(target)?).into_owned();
        let targets = Targets::new(&name, &table.remove(target)?, None)?;
        Self::new(table, [targets])
    }

    /// Features, such as a matrix, and a class for each row.
    pub fn classification<'c>(
        table: impl Into<Table<'a>>,
        classes: impl Into<Column<'c>>,
    ) -> Result<Self, Error> {
        Self::new(table, [Targets::new("y", &classes.into(), Some(Task::Classification))?])
    }

    /// Features, such as a matrix, and a number for each row.
    pub fn regression<'c>(
        table: impl Into<Table<'a>>,
        values: impl Into<Column<'c>>,
    ) -> Result<Self, Error> {
        Self::new(table, [Targets::new("y", &values.into(), Some(Task::Regression))?])
    }

    /// Features, and the targets for one or more outputs of one task.
    pub fn new(
        table: impl Into<Table<'a>>,
        targets: impl Into<Vec<Targets>>,
    ) -> Result<Self, Error> {
        let examples = Self {
            table: table.into(),
            targets: targets.into(),
            weights: None,
            groups: None,
            times: None,
            named: Named::default(),
        };
        let task = examples.targets.first().ok_or(boscage_data::Error::NoOutputs)?.task();
        for targets in &examples.targets {
            examples.check_length("the target", targets.n_rows())?;
            if let Some((row, value)) = targets.find(|value| value.abs() > Target::MAX_VALUE) {
                return Err(boscage_data::Error::TargetValue { row, value }.into());
            }
            if targets.task() != task {
                return Err(Error::target(
                    &targets.output.name,
                    format!("is not for {task}, as the first is"),
                ));
            }
        }
        Ok(examples)
    }

    /// Gives each row a weight. Only their ratios matter, and a row of weight 0 is as if absent.
    /// A row without a target needs none.
    pub fn weights(self, mut weights: Vec<f64>) -> Result<Self, Error> {
        for (row, weight) in weights.iter_mut().enumerate().take(self.n_rows()) {
            if weight.is_nan() && !self.is_labelled(row) {
                *weight = 0.0;
            }
        }
        match boscage_data::check_weights(&weights, self.n_rows()) {
            // These rows may be one batch of many. Fitting and scoring refuse a whole of no weight.
            Ok(()) | Err(boscage_data::Error::ZeroWeights) => {
                Ok(Self { weights: Some(weights), ..self })
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Puts rows that have the same value in a group, for [`Sampling::ByGroup`] and
    /// [`Folds::ByGroup`]. The rows without a value are one group.
    ///
    /// [`Sampling::ByGroup`]: crate::Sampling::ByGroup
    /// [`Folds::ByGroup`]: crate::Folds::ByGroup
    pub fn groups(self, groups: &Column<'_>) -> Result<Self, Error> {
        self.check_length("the list of groups", groups.n_rows())?;
        Ok(Self { groups: Some(groups.to_categories().sorted().codes().to_vec()), ..self })
    }

    /// Names the positive class: the one that precision, recall, curves and reasons are about. A
    /// model that learns from these examples keeps it, and one that is scored on them follows it.
    #[must_use]
    pub fn positive(mut self, label: impl Into<String>) -> Self {
        self.named.positive = Some(label.into());
        self
    }

    /// Adds one more target of numbers, such as an event or a treatment. If the
    /// [`positive`](Self::positive) label has been named, that becomes 1 and every other 0.
    pub fn with_target(mut self, name: &str, column: &Column<'_>) -> Result<Self, Error> {
        self.named.indicated = self.named.positive.take();
        let targets = match &self.named.indicated {
            Some(label) => {
                Targets::new(name, column, Some(Task::Classification))?.indicator(label)?
            }
            None if column.kind() == boscage_data::ColumnKind::Categorical => {
                let needs = format!("a positive label: name that of `{name}` (--positive)");
                let part = "an event or a treatment that is text";
                return Err(boscage_data::SettingError::needs(part, needs).into());
            }
            None => Targets::new(name, column, Some(Task::Regression))?,
        };
        self.targets.push(targets);
        let Self { table, targets, .. } = Self::new(self.table, self.targets)?;
        Ok(Self { table, targets, ..self })
    }

    /// Fails, with the row, unless each number of the target at this place `is_right`.
    pub fn check_numbers(
        &self,
        place: usize,
        expected: &'static str,
        is_right: impl Fn(f64) -> bool,
    ) -> Result<(), Error> {
        let needs =
            || boscage_data::SettingError::needs("this learner", format!("{} targets", place + 1));
        let targets = self.targets.get(place).ok_or_else(needs)?;
        match targets.find(|value| !value.is_nan() && !is_right(value)) {
            Some((row, value)) => {
                Err(Error::TargetNumber { name: targets.output.name.clone(), row, value, expected })
            }
            None => Ok(()),
        }
    }

    /// The positive one of an output's classes, which have these shares of the rows.
    pub(crate) fn positive_among(
        &self,
        output: &Output,
        shares: &[f64],
    ) -> Result<Option<usize>, Error> {
        let usual = || output.usual_positive(shares).filter(|_| self.targets.len() == 1);
        let named = self.named.positive.as_ref().map(|label| output.class(label)).transpose()?;
        Ok(named.or_else(|| self.costlier(output)).or_else(usual))
    }

    pub(crate) fn check_length(&self, what: &str, found: usize) -> Result<(), Error> {
        Ok(boscage_data::Error::check_length(what, found, self.n_rows())?)
    }

    /// The features.
    pub fn table(&self) -> &Table<'a> {
        &self.table
    }

    /// The targets for each output.
    pub fn targets(&self) -> &[Targets] {
        &self.targets
    }

    /// Whether the targets are classes or numbers.
    pub fn task(&self) -> Task {
        self.targets[0].task()
    }

    /// The number of rows, with or without a target.
    pub fn n_rows(&self) -> usize {
        self.table.n_rows()
    }

    /// The rows that have a target for every output. Training and scoring leave the rest out.
    pub fn labelled_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.n_rows()).filter(|&row| self.is_labelled(row))
    }

    fn is_labelled(&self, row: usize) -> bool {
        self.targets.iter().all(|targets| targets.has(row))
    }

    /// A copy of the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Examples<'static> {
        Examples {
            table: self.table.select(rows),
            targets: self.targets.iter().map(|targets| targets.select(rows)).collect(),
            weights: self.weights.as_ref().map(|weights| pick(weights, rows)),
            groups: self.groups.as_ref().map(|groups| pick(groups, rows)),
            times: self.times.as_ref().map(|times| pick(times, rows)),
            named: self.named.clone(),
        }
    }

    /// The rows of each batch in turn. There is at least one.
    pub(crate) fn stack(batches: &[Self]) -> Result<Examples<'static>, Error> {
        let tables: Vec<_> = batches.iter().map(|batch| batch.table.clone()).collect();
        let mut whole = Examples { table: Table::stack(&tables)?, ..batches[0].select(&[]) };
        for batch in batches {
            whole.targets.iter_mut().zip(&batch.targets).for_each(|(all, more)| all.append(more));
            whole.weights.iter_mut().zip(&batch.weights).for_each(|(all, more)| all.extend(more));
            whole.groups.iter_mut().zip(&batch.groups).for_each(|(all, more)| all.extend(more));
            whole.times.iter_mut().zip(&batch.times).for_each(|(all, more)| all.extend(more));
        }
        Ok(whole)
    }

    /// Only the [`labelled_rows`](Self::labelled_rows), of which there must be one.
    pub(crate) fn labelled(&self) -> Result<Cow<'_, Self>, Error> {
        match self.labelled_rows().count() {
            _ if self.n_rows() == 0 => Err(boscage_data::Error::NoRows.into()),
            0 => Err(Error::target(&self.targets[0].output.name, "is missing in every row")),
            n_rows if n_rows == self.n_rows() => Ok(Cow::Borrowed(self)),
            _ => Ok(Cow::Owned(self.select(&self.labelled_rows().collect::<Vec<_>>()))),
        }
    }

    /// The targets, if they are for one output, as scoring needs.
    pub(crate) fn only_target(&self) -> Result<&Targets, Error> {
        match self.targets.get(1) {
            None => Ok(&self.targets[0]),
            Some(second) => Err(Error::target(
                &second.output.name,
                "is a second output, but scores are for one",
            )),
        }
    }

    /// The rows that have a target and some weight.
    pub fn present_rows(&self) -> Vec<usize> {
        self.labelled_rows().filter(|&row| self.weight(row) > 0.0).collect()
    }

    /// At most `most` of the [`present_rows`](Self::present_rows), drawn at random but always alike,
    /// in their order.
    pub fn sample_rows(&self, most: usize) -> Vec<usize> {
        let mut rows = at_most(most, self.present_rows());
        rows.sort_unstable();
        rows
    }

    /// The same targets, weights and groups for another table of as many rows.
    pub fn with_table<'t>(&self, table: Table<'t>) -> Result<Examples<'t>, Error> {
        let Examples { table, targets, .. } = Examples::new(table, self.targets.clone())?;
        let (weights, groups) = (self.weights.clone(), self.groups.clone());
        let (times, named) = (self.times.clone(), self.named.clone());
        Ok(Examples { table, targets, weights, groups, times, named })
    }

    /// Fails unless the targets are of the number and the task of these outputs.
    pub(crate) fn check_form(&self, outputs: &[Output]) -> Result<(), Error> {
        let task = if outputs.iter().any(|output| output.classes.is_empty()) {
            Task::Regression
        } else {
            Task::Classification
        };
        let problem = match outputs.len() {
            n_outputs if (self.task(), self.targets.len()) == (task, n_outputs) => return Ok(()),
            1 if self.targets.len() == 1 => format!("does not suit a model for {task}"),
            n_outputs => format!("does not suit a model for {task} of {n_outputs} output(s)"),
        };
        Err(Error::target(&self.targets[0].output.name, problem))
    }

    /// The same examples with the classes of these outputs, which must include their own.
    pub(crate) fn in_classes_of(&self, outputs: &[Output]) -> Result<Examples<'_>, Error> {
        self.check_form(outputs)?;
        let mut examples = self.with_table(self.table.borrowed())?;
        for (targets, known) in examples.targets.iter_mut().zip(outputs) {
            *targets = targets.in_classes_of(known);
            if let Some(new) = targets.output.classes.get(known.classes.len()) {
                let problem = format!("has the class `{new}`, which the earlier trees lack");
                return Err(Error::target(&known.name, problem));
            }
        }
        Ok(examples)
    }

    /// The rows, which all have a target, coded by a schema and with these `weights`.
    pub(crate) fn code(
        &self,
        schema: Schema,
        weights: Option<Vec<f64>>,
        runner: &Runner,
    ) -> Result<Dataset, Error> {
        let data = Dataset::with_schema(schema, &self.table, self.target(), runner)?;
        let data = weights.into_iter().try_fold(data, Dataset::with_weights)?;
        Ok(self.groups.iter().cloned().try_fold(data, Dataset::with_groups)?)
    }

    pub(crate) fn target(&self) -> Target {
        let (mut labels, mut numbers) = (Vec::new(), Vec::new());
        for Targets { output, given } in &self.targets {
            match given {
                TargetValues::Classes(classes) => labels
                    .push(Labels { n_classes: output.classes.len(), classes: classes.clone() }),
                TargetValues::Values(values) => numbers.push(values.clone()),
            }
        }
        if numbers.is_empty() { Target::Classes(labels) } else { Target::Values(numbers) }
    }

    /// A row's weight; 1 if none were given.
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The prediction that ignores the features: each class's share of the weight, or the mean.
    pub(crate) fn prior(&self) -> Vec<f64> {
        let total: f64 = (0..self.n_rows()).map(|row| self.weight(row)).sum();
        let of_output = |Targets { output, given }: &Targets| {
            let mut sums = vec![0.0; output.classes.len().max(1)];
            match given {
                TargetValues::Classes(classes) => (0..)
                    .zip(classes)
                    .for_each(|(row, &class)| sums[class as usize] += self.weight(row)),
                TargetValues::Values(values) => (0..)
                    .zip(values)
                    .for_each(|(row, value)| sums[0] += self.weight(row) / total * value),
            }
            let divisor = if output.classes.is_empty() { 1.0 } else { total };
            sums.into_iter().map(move |sum| sum / divisor)
        };
        self.targets.iter().flat_map(of_output).collect()
    }
}
