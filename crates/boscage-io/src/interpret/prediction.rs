//! Columns converted to what they meant in training.

use boscage_data::{Column, ColumnKind, Error, Meaning, Notice, Quantity, Schema, spell_time};

use super::dates::Dates;
use super::draft::{Context, Draft};
use super::levels::Respellings;
use super::settle::Evidence;
use crate::cell::period::Frequency;
use crate::cell::{number, word};
use crate::error::{Problem, Result};
use crate::raw::Raw;
use crate::raw::numbers::{Example, Numbers};
use crate::raw::texts::Texts;

/// Converts columns to the kinds and meanings of a schema, or refuses them.
#[derive(Debug)]
pub(crate) struct Converter {
    pub(crate) schema: Schema,
    /// So many of the columns have a recorded meaning. The others may have been any quantity.
    pub(crate) n_recorded: usize,
    /// For each categorical column, by rising column.
    respellings: Vec<(usize, Respellings)>,
}

impl Converter {
    pub(crate) fn new(schema: Schema) -> Self {
        let respellings = schema.categorical_columns().map(|at| (at, <_>::default())).collect();
        let n_recorded = if schema.has_meanings() { schema.n_columns() } else { 0 };
        Self { n_recorded, schema, respellings }
    }

    /// Converts the schema's columns, in order. `context` lacks only their names.
    pub(crate) fn read<'a>(
        &self,
        columns: impl ExactSizeIterator<Item = impl FnOnce() -> Result<Raw<'a>> + Send> + Send,
        evidence: &mut Evidence,
        context: Context,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<Column<'a>>> {
        let drafts = context.options.runner.map(columns.enumerate(), |(at, raw)| {
            self.draft(at, raw()?, Context { name: &self.schema.name(at), ..context })
        });
        let drafts = drafts.into_iter().collect::<Result<Vec<_>>>()?;
        for (at, draft) in drafts.iter().enumerate() {
            evidence.observe(at, draft, self.schema.meaning(at))?;
        }
        let finish = |(at, draft)| {
            let (name, trained) = (self.schema.name(at), self.schema.meaning(at));
            let context = Context { name: &name, ..context };
            let times = match draft {
                Draft::Done(column) => return Ok(column),
                Draft::Numbers(numbers) => {
                    let mark = evidence.mark(at, &numbers, trained, context)?;
                    return Ok(numbers.settle(mark).into());
                }
                Draft::Times(times) => times,
                Draft::Dates(dates) => {
                    let order = evidence.order(at, &dates, trained, context, notices)?;
                    dates.into_times(order)
                }
            };
            let is_clock = |quantity: &Quantity| *quantity == Quantity::TimeOfDay;
            let differs = is_clock(&times.quantity) != is_clock(&trained.quantity);
            if at < self.n_recorded && differs && times.clock.iter().any(|time| !time.is_nan()) {
                return Err(self.refusal(at, describe(ColumnKind::Time, &times.quantity)));
            }
            Ok(Column::Time(times.into_zone(trained.zone.as_deref())?))
        };
        drafts.into_iter().enumerate().map(finish).collect()
    }

    fn draft<'a>(&self, at: usize, mut raw: Raw<'a>, context: Context) -> Result<Draft<'a>> {
        raw.drop_markers(&context.options.missing);
        let (kind, meaning, n_rows) = (self.schema.kind(at), self.schema.meaning(at), raw.n_rows());
        let draft = match raw {
            Raw::Mixed => return Err(self.refusal(at, "parts of different types")),
            _ if kind == ColumnKind::Categorical => {
                let found = self.respellings.partition_point(|&(column, _)| column < at);
                let levels = self.respellings[found].1.read(
                    raw.into_texts(),
                    &self.schema,
                    at,
                    at < self.n_recorded,
                    context,
                );
                return Ok(Draft::Done(levels.into()));
            }
            Raw::Texts(texts) => of_texts(texts.cut(str::trim), kind, meaning, context)
                .map_err(|example| wrong_cell(example, kind, meaning, context)),
            Raw::Numbers(numbers) if kind == ColumnKind::Numeric => {
                of_numbers(numbers).map_err(|example| wrong_cell(example, kind, meaning, context))
            }
            typed => self.of_typed(at, typed, context),
        };
        // Nothing in such a column has an effect, so nothing in it is wrong.
        draft.or_else(|problem| if meaning.empty { Ok(blank(kind, n_rows)) } else { Err(problem) })
    }

    fn of_typed<'a>(&self, at: usize, raw: Raw<'a>, context: Context) -> Result<Draft<'a>> {
        use ColumnKind::{Boolean, Numeric, Time};
        use Quantity::{Duration, Period, Plain, TimeOfDay, Unit};
        let (kind, meaning) = (self.schema.kind(at), self.schema.meaning(at));
        let is_fiscal = |quantity: &Quantity| matches!(quantity, Period(name) if Frequency::named(name).is_some_and(Frequency::is_fiscal));
        let (column, quantity) = match raw {
            // Training may have read their names, such as `2024Q1`, as those of the calendar.
            Raw::Times(times)
                if kind == Time && meaning.quantity == Plain && is_fiscal(&times.quantity) =>
            {
                return Err(
                    self.refusal(at, "periods of a fiscal year; give them as training had them")
                );
            }
            Raw::Times(times) if kind == Time => return Ok(Draft::Times(times)),
            Raw::Times(times) => (Column::Time(times.clock), times.quantity),
            Raw::Doubles(values, quantity) => (Column::F64(values), quantity),
            Raw::Singles(values) => (Column::F32(values), Plain),
            Raw::Wholes(wholes) => (wholes.to_numbers().into(), Plain),
            Raw::Booleans(truths) => (Column::Boolean(truths), Plain),
            other => return Ok(blank(kind, other.n_rows())),
        };
        let is_yearly = |name: &str| Frequency::named(name).is_some_and(Frequency::is_yearly);
        Ok(Draft::Done(match ((kind, &meaning.quantity), (column.kind(), &quantity)) {
            ((Numeric | Boolean, Plain | Unit(_)), (Numeric | Boolean, Plain))
            | ((Numeric, Duration), (Numeric, Duration)) => column,
            ((Numeric, Unit(ours)), (Numeric, Unit(theirs))) if ours == theirs => column,
            ((Numeric, Plain), (Numeric, Unit(_))) => column,
            ((Numeric, Duration), (_, TimeOfDay)) => column.to_numbers().into(),
            ((Numeric, Plain), (_, Duration | TimeOfDay)) if at >= self.n_recorded => {
                column.to_numbers().into()
            }
            ((Time, TimeOfDay), (_, Duration)) => Column::Time(column.to_numbers()),
            ((Time, _), (_, Duration)) if at >= self.n_recorded => {
                Column::Time(column.to_numbers())
            }
            // A file spells a yearly period as a number.
            ((Time, Period(name)), (Numeric, Plain)) if is_yearly(name) => {
                let years = Raw::doubles(column.to_numbers()).into_texts();
                return self.draft(at, Raw::Texts(years), context);
            }
            ((Numeric, Plain), (Time, Period(name))) if is_yearly(name) => {
                // A year that does not end in December is named for the one that it ends in.
                let year = |start: f64| spell_time(start + 360.0 * 86_400.0).get(..4)?.parse().ok();
                let starts = column.to_numbers().into_iter();
                let years = starts.map(|it| year(it).filter(|_| !it.is_nan()).unwrap_or(f64::NAN));
                Vec::<f64>::from_iter(years).into()
            }
            _ if column.is_blank() => return Ok(blank(kind, column.n_rows())),
            _ => return Err(self.refusal(at, describe(column.kind(), &quantity))),
        }))
    }

    fn refusal(&self, at: usize, found: &str) -> Problem {
        let expected = describe(self.schema.kind(at), &self.schema.meaning(at).quantity);
        let problem = format!("holds {found}, but it held {expected} in training");
        Error::Feature { name: self.schema.name(at).into(), row: None, problem }.into()
    }
}

fn of_texts(
    texts: Texts,
    kind: ColumnKind,
    meaning: &Meaning,
    context: Context,
) -> Result<Draft<'static>, Example> {
    match (kind, &meaning.quantity) {
        (ColumnKind::Boolean, _) => context.booleans(&texts).map(Draft::Done),
        (ColumnKind::Time, quantity) => {
            let frequency = match quantity {
                Quantity::Period(name) => Frequency::named(name),
                _ => None,
            };
            let n_rows = texts.codes.len();
            let label = n_rows.checked_sub(1).map(|last| (last, texts.cell(last)));
            let label = label.filter(|&(row, text)| is_totals_label(row, text, n_rows));
            let special = |text: &str| match label {
                Some((_, label)) if label == text => Some(f64::NAN),
                _ => frequency?.parse(text),
            };
            let readings = context.readings(&texts, special)?;
            Ok(Draft::Dates(Dates { readings, texts }))
        }
        (_, Quantity::Duration) => context.durations(&texts).map(Draft::Done),
        (_, Quantity::Unit(unit)) => {
            let bare = texts.cut(|text| number::without_unit(text, unit));
            of_numbers(bare.numbers(context.options, false))
        }
        _ => of_numbers(texts.numbers(context.options, false)),
    }
}

fn of_numbers(mut numbers: Numbers) -> Result<Draft<'static>, Example> {
    match numbers.stray.take() {
        Some((row, text)) if !is_totals_label(row, &text, numbers.values.len()) => Err((row, text)),
        _ => Ok(Draft::Numbers(numbers)),
    }
}

/// A row of totals is predicted like any other, and its label is a missing value.
fn is_totals_label(row: usize, text: &str, n_rows: usize) -> bool {
    row > 0 && row + 1 == n_rows && word::is_total(text)
}

fn blank(kind: ColumnKind, n_rows: usize) -> Draft<'static> {
    Draft::Done(match kind {
        ColumnKind::Boolean => Column::Boolean(vec![None; n_rows]),
        ColumnKind::Time => Column::Time(vec![f64::NAN; n_rows]),
        _ => vec![f64::NAN; n_rows].into(),
    })
}

fn wrong_cell(example: Example, kind: ColumnKind, meaning: &Meaning, context: Context) -> Problem {
    let expected = match &meaning.quantity {
        Quantity::Duration => "a duration such as `1 days 02:30:00`".into(),
        Quantity::Unit(unit) => format!("a number in {unit}"),
        _ => crate::error::a(kind).into(),
    };
    Problem::WrongKind { cell: context.cell(example), expected }
}

fn describe(kind: ColumnKind, quantity: &Quantity) -> &'static str {
    match (kind, quantity) {
        (_, Quantity::Duration) => "durations",
        (_, Quantity::TimeOfDay) => "times of day",
        (_, Quantity::Unit(_)) => "numbers in a unit of their own",
        (ColumnKind::Time, _) => "dates",
        (ColumnKind::Numeric, _) => "numbers",
        (ColumnKind::Boolean, _) => "booleans",
        (ColumnKind::Categorical, _) => "categories",
    }
}
