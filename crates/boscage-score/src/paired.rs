//! Rating and label metrics on the rows that all the tables share.

use boscage_cpu::Runner;
use boscage_data::{Column, ColumnKind};
use boscage_metric::{
    ACTUAL_VALUE, Evaluation, Input, NamedMetric, Partial, Rows, find_label, positive_class,
};

use crate::error::Error;
use crate::ids::{Ids, Order, number};
use crate::join::Shared;
use crate::report::ClassReport;
use crate::scoring::Scoring;
use crate::source::Field;

/// The value columns of all the tables, the actual one first, in the forms that are needed.
pub(crate) struct Paired<'s> {
    scoring: &'s Scoring<'s>,
    fields: &'s [Field<'s>],
    shared: &'s Shared,
    runner: &'s Runner,
    weights: Option<Vec<f64>>,
    /// Empty for a table whose numbers no metric reads.
    numbers: Vec<Vec<f64>>,
    /// The probabilities of the positive label, for a table that gives those of the other.
    complements: Vec<Option<Vec<f64>>>,
    labels: Labels,
}

#[derive(Default)]
struct Labels {
    names: Vec<String>,
    positive: Option<u32>,
    /// For each table, each row's class; `None` where the table holds scores instead.
    classes: Vec<Option<Vec<u32>>>,
}

impl<'s> Paired<'s> {
    pub(crate) fn new(
        scoring: &'s Scoring<'s>,
        metrics: &[NamedMetric],
        fields: &'s [Field<'s>],
        weights: Option<Field>,
        shared: &'s Shared,
        runner: &'s Runner,
    ) -> Result<Self, Error> {
        let needs = |input| metrics.iter().any(|metric| metric.input() == input);
        let all_weights = weights.as_ref().map(|field| {
            let weights = field.finite_numbers(runner)?;
            match weights.iter().position(|&weight| weight < 0.0) {
                Some(row) => Err(field.wrong(row, "a weight that is not negative")),
                None => Ok(weights),
            }
        });
        let all_weights = all_weights.transpose()?;
        let weights = all_weights.as_ref().map(|all| shared.gather(0, all, runner));
        let (numbers, complements, labels) = Default::default();
        let mut paired =
            Self { scoring, fields, shared, runner, weights, numbers, complements, labels };
        let needs_classes = needs(Input::Classes) || scoring.by_class;
        if needs_classes || needs(Input::Probabilities) {
            paired.labels = match scoring.threshold {
                Some(threshold) => paired.good_and_bad(threshold)?,
                None => paired.labels_as_given(needs_classes, all_weights.as_deref())?,
            };
        }
        for table in 0..fields.len() {
            let holds_scores = matches!(paired.labels.classes.get(table), Some(None));
            let is_read =
                needs(Input::Values) || table > 0 && needs(Input::Probabilities) || holds_scores;
            paired.numbers.push(if is_read { paired.numbers_of(table)? } else { Vec::new() });
            let is_of_other = paired.scored_class(table, &paired.labels) != paired.labels.positive;
            let complement = || paired.numbers[table].iter().map(|share| 1.0 - share).collect();
            paired.complements.push(is_of_other.then(complement));
        }
        Ok(paired)
    }

    fn numbers_of(&self, table: usize) -> Result<Vec<f64>, Error> {
        Ok(self.shared.gather(table, &self.fields[table].numbers()?, self.runner))
    }

    /// The class that a table's scores are of: the positive one, unless its column is named for
    /// the other of two, as `probability_good` is.
    fn scored_class(&self, table: usize, labels: &Labels) -> Option<u32> {
        let name = &self.fields[table].name;
        let label =
            ["probability_", "proba_", "prob_", "p_"].iter().find_map(|p| name.strip_prefix(p));
        let label = label.filter(|_| table > 0 && labels.names.len() == 2);
        label.and_then(|label| find_label(&labels.names, label).ok()).or(labels.positive)
    }

    fn good_and_bad(&self, threshold: f64) -> Result<Labels, Error> {
        let classes = (0..self.fields.len()).map(|table| {
            let own = self.scoring.predicted_threshold.filter(|_| table > 0);
            let is_good = |&value: &f64| u32::from(value >= own.unwrap_or(threshold));
            Ok(Some(self.numbers_of(table)?.iter().map(is_good).collect()))
        });
        let classes = classes.collect::<Result<_, Error>>()?;
        // A threshold says what is looked for, however rare the rest is.
        self.with_positive(vec!["bad".into(), "good".into()], classes, Some(1))
    }

    fn labels_as_given(
        &self,
        needs_classes: bool,
        weights: Option<&[f64]>,
    ) -> Result<Labels, Error> {
        let (fields, runner) = (self.fields, self.runner);
        let is_numeric = |field: &Field| field.column.kind() == ColumnKind::Numeric;
        let whole = |table: usize| self.scoring.whole_values.get(table);
        let is_fraction = |value: f64| value as i64 as f64 != value;
        let has_fraction = |table: usize| match whole(table) {
            Some(values) => values.to_numbers().into_iter().any(is_fraction),
            None => fields[table].find(is_fraction, runner).is_some(),
        };
        let holds_labels = |table: &usize| {
            let is_cut = self.scoring.predicted_threshold.is_some();
            *table == 0 || needs_classes && !is_cut && (!has_fraction(*table) || has_fraction(0))
        };
        let labelled: Vec<usize> = (0..fields.len()).filter(holds_labels).collect();
        let mut columns: Vec<&Column> =
            labelled.iter().map(|&table| &*fields[table].column).collect();
        columns.extend(labelled.iter().filter_map(|&table| whole(table)));
        let ids = Ids::new(&columns, Order::Natural, runner)?;

        // Classes are numbered without gaps, so that two labels make a binary task.
        let mut class_of = vec![None; ids.n_codes];
        ids.codes.iter().flatten().for_each(|&code| class_of[code as usize] = Some(0));
        let mut names = Vec::new();
        for (code, class) in (0..).zip(&mut class_of).filter(|(_, class)| class.is_some()) {
            *class = Some(names.len() as u32);
            names.push(ids.text(code));
        }
        let mut classes = vec![None; fields.len()];
        for (&table, codes) in labelled.iter().zip(&ids.codes) {
            let mut codes = self.shared.gather(table, codes, runner);
            codes.iter_mut().for_each(|code| *code = class_of[*code as usize].unwrap_or(0));
            classes[table] = Some(codes);
        }
        // Numbers against words, none of them equal, are two codings and not a perfect miss.
        let all_codes = &ids.codes[ids.codes.len() - labelled.len()..];
        for (&table, codes) in labelled.iter().zip(all_codes).skip(1) {
            let mut is_actual = vec![false; ids.n_codes];
            all_codes[0].iter().for_each(|&code| is_actual[code as usize] = true);
            let is_foreign = codes.iter().all(|&code| !is_actual[code as usize]);
            let has_words = || names.iter().any(|name| number(name).is_none());
            let is_mixed = is_numeric(&fields[0]) != is_numeric(&fields[table]);
            if is_foreign && is_mixed && has_words() && fields[table].column.n_rows() > 0 {
                return Err(fields[table].wrong(0, "labels spelled as the actual ones are"));
            }
        }
        // Where only 0 or only 1 occurs, the task is still to tell the two apart.
        if let [only] = &names[..] {
            match number(only) {
                Some(0.0) => names.push(if only == "0" { "1" } else { "true" }.into()),
                _ if self.scoring.positive.is_none() => {
                    return Ok(Labels { names, positive: Some(0), classes });
                }
                _ => {}
            }
        }
        let mut totals = vec![0.0; names.len()];
        let weights =
            if whole(0).is_some() { self.scoring.whole_weights.as_deref() } else { weights };
        for (row, &code) in all_codes[0].iter().enumerate() {
            let weight = weights.and_then(|weights| weights.get(row)).unwrap_or(&1.0);
            totals[class_of[code as usize].unwrap_or(0) as usize] += weight;
        }
        let by_default = positive_class(&names, &totals);
        let mut labels = self.with_positive(names, classes, by_default)?;
        for table in (1..fields.len()).filter(|table| needs_classes && !labelled.contains(table)) {
            labels.classes[table] = Some(self.cut_scores(table, &labels)?);
        }
        Ok(labels)
    }

    /// Classes from a binary task's scores: by the threshold for predictions if there is one, and
    /// otherwise as probabilities.
    fn cut_scores(&self, table: usize, labels: &Labels) -> Result<Vec<u32>, Error> {
        let (field, cut) = (&self.fields[table], self.scoring.predicted_threshold);
        let positive = self.scored_class(table, labels).filter(|_| labels.names.len() == 2);
        let is_wrong = |score: f64| match positive {
            Some(_) => cut.is_none() && !(0.0..=1.0).contains(&score),
            None => cut.is_some() || score.fract() != 0.0,
        };
        if let Some(row) = field.find(is_wrong, self.runner) {
            let expected =
                "a label, or a probability if there are two; a threshold turns ratings into labels";
            return Err(field.wrong(row, expected));
        }
        let positive = positive.unwrap_or(1);
        let is_positive = |score: f64| cut.map_or(score > 0.5, |cut| score >= cut);
        let class = |&score: &f64| if is_positive(score) { positive } else { 1 - positive };
        Ok(self.numbers_of(table)?.iter().map(class).collect())
    }

    fn with_positive(
        &self,
        names: Vec<String>,
        classes: Vec<Option<Vec<u32>>>,
        by_default: Option<u32>,
    ) -> Result<Labels, Error> {
        let named = self.scoring.positive.as_ref().map(|wanted| find_label(&names, wanted));
        Ok(Labels { positive: named.transpose()?.or(by_default), names, classes })
    }

    /// The label that is scored against the rest, if there is one.
    pub(crate) fn positive(&self) -> Option<String> {
        self.labels.positive.map(|class| self.labels.names[class as usize].clone())
    }

    fn rows(&self, input: Input, table: usize) -> Rows<'_> {
        let Labels { names, positive, classes } = &self.labels;
        let classes = |table: usize| classes[table].as_deref().unwrap_or_default();
        let scores = self.complements[table].as_ref().unwrap_or(&self.numbers[table]);
        let rows = match input {
            Input::Values => Rows::values(&self.numbers[0], &self.numbers[table]),
            Input::Classes => Rows::classes(classes(0), names.len()).predicted(classes(table)),
            _ => Rows::classes(classes(0), names.len()).probabilities(scores),
        };
        rows.positive(*positive)
            .weights(self.weights.as_deref())
            .zero_division(self.scoring.zero_division)
    }

    pub(crate) fn labels(&self) -> &[String] {
        &self.labels.names
    }

    pub(crate) fn evaluate(&self, metric: &NamedMetric, table: usize) -> Result<Evaluation, Error> {
        self.run(metric, table, |rows| match self.scoring.with_intervals {
            true => metric.evaluate(&rows, self.runner),
            false => metric.value(&rows, self.runner).map(Evaluation::bare),
        })
    }

    pub(crate) fn partial(&self, metric: &NamedMetric, table: usize) -> Result<Partial, Error> {
        self.run(metric, table, |rows| metric.partial(&rows, self.runner))
    }

    fn run<T>(
        &self,
        metric: &NamedMetric,
        table: usize,
        work: impl FnOnce(Rows) -> Result<T, boscage_metric::Error>,
    ) -> Result<T, Error> {
        if metric.input() == Input::Probabilities && self.labels.positive.is_none() {
            return Err(metric.not_binary(self.labels.names.len()).into());
        }
        // A wrong value is shown where the user's own table has it.
        work(self.rows(metric.input(), table)).map_err(|error| match error {
            boscage_metric::Error::Value { what, row, expected, .. } => {
                let table = if what == ACTUAL_VALUE { 0 } else { table };
                self.fields[table].wrong(self.shared.row(table, row), expected)
            }
            other => other.into(),
        })
    }

    pub(crate) fn by_class(&self, table: usize) -> Result<ClassReport, Error> {
        let confusion = self.rows(Input::Classes, table).confusion(self.runner)?;
        Ok(ClassReport::new(&self.labels.names, &confusion, self.scoring.zero_division))
    }
}
