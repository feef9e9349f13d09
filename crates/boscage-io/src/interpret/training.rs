//! The columns of a training table, with their kinds guessed.

use boscage_data::words::{list, quoted};
use boscage_data::{Categories, Column, ColumnKind, Meaning, Notice, Quantity, Table, Topic};

use super::draft::{Context, Draft};
use super::guess::{Guess, guess};
use super::settle::Evidence;
use crate::cell::word;
use crate::error::{Problem, Result};
use crate::options::{Decimal, Spelling};
use crate::raw::Raw;
use crate::raw::texts::TextKind;

/// What the user said of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Declared {
    Nothing,
    Numeric,
    Categorical,
    /// Numbers if all its cells are, and otherwise levels.
    Ids,
}

/// A column that is still to be read.
#[derive(Clone)]
pub(crate) struct Given<'n, 'a> {
    pub(crate) name: &'n str,
    pub(crate) raw: Raw<'a>,
    pub(crate) declared: Declared,
}

/// Columns that were read.
pub(crate) struct Guessed<'a> {
    pub(crate) columns: Vec<(Column<'a>, Meaning)>,
    pub(crate) notices: Vec<Notice>,
    pub(crate) spelling: Spelling,
}

/// Reads columns of one length. `context` lacks only their names.
pub(crate) fn read<'a>(
    given: Vec<Given<'_, 'a>>,
    delimiter: Option<u8>,
    context: Context,
) -> Result<Guessed<'a>> {
    let label = given.iter().enumerate().find_map(|(at, it)| Some((at, totals_label(it)?)));
    let Some((at, label)) = label else { return read_all(given, delimiter, context) };
    // The label of a row of totals must not make text of a column of years. Training will find the
    // row by its sums, and leave it out.
    let mut unlabelled = given.clone();
    if let Raw::Texts(texts) = &mut unlabelled[at].raw {
        *texts = std::mem::take(texts).cut(|text| if text.trim() == label { "" } else { text });
    }
    let ends_in_sums = |guessed: &Guessed| {
        let columns = guessed.columns.iter().map(|(column, _)| column.borrowed()).collect();
        let table = Table::from_unnamed_columns(columns);
        table.is_ok_and(|table| boscage_data::Totals::default().in_last_row(&table, &[]).is_some())
    };
    match read_all(unlabelled, delimiter, context) {
        Ok(guessed) if ends_in_sums(&guessed) => Ok(guessed),
        _ if at > 0 || context.is_frame || label.eq_ignore_ascii_case("all") => {
            read_all(given, delimiter, context)
        }
        _ => {
            let (row, name) = (given[at].raw.n_rows() - 1, given[at].name);
            Err(Problem::Totals(Context { name, ..context }.cell((row, label))))
        }
    }
}

/// The text of the last row, if it says "Total" and no other row does.
fn totals_label(given: &Given) -> Option<String> {
    let (Raw::Texts(texts), Declared::Nothing) = (&given.raw, given.declared) else { return None };
    let last = texts.codes.len().checked_sub(1)?;
    let label = texts.cell(last).trim();
    let is_alone = || (0..last).all(|row| texts.cell(row).trim() != label);
    (word::is_total(label) && texts.kind == TextKind::Cells && is_alone()).then(|| label.into())
}

fn read_all<'a>(
    given: Vec<Given<'_, 'a>>,
    delimiter: Option<u8>,
    context: Context,
) -> Result<Guessed<'a>> {
    let guesses = context.options.runner.map(given, |Given { name, raw, declared }| {
        let is_text = matches!(raw, Raw::Texts(_));
        Ok((name, is_text, column(raw, declared, Context { name, ..context })?))
    });
    let guesses = guesses.into_iter().collect::<Result<Vec<_>>>()?;
    let mut evidence = Evidence::new(delimiter, Spelling::default());
    for (at, (.., guess)) in guesses.iter().enumerate() {
        evidence.observe(at, &guess.draft, Meaning::plain())?;
    }
    let (mut columns, mut notices, mut parsed) = (Vec::new(), Vec::new(), Vec::new());
    for (at, (name, is_text, mut guess)) in guesses.into_iter().enumerate() {
        let column = settle(at, &mut guess, &mut evidence, Context { name, ..context })?;
        notices.extend(guess.notice.map(|text| Topic::ColumnKind.notice(text)));
        if context.is_frame && is_text && !column.is_blank() {
            parsed.push((column.kind(), name));
        }
        columns.push((column, guess.meaning));
    }
    notices.extend(parsed_notice(&parsed));
    Ok(Guessed { columns, notices, spelling: evidence.spelling(context.options) })
}

fn column<'a>(mut raw: Raw<'a>, declared: Declared, context: Context) -> Result<Guess<'a>> {
    raw.drop_markers(&context.options.missing);
    Ok(match (raw, declared) {
        (Raw::Texts(texts), Declared::Numeric) => {
            let numbers = texts.cut(str::trim).numbers(context.options, false);
            return column(Raw::Numbers(numbers), declared, context);
        }
        (Raw::Texts(texts), _) if texts.kind != TextKind::Cells => {
            let (ordered, declared) =
                (texts.kind == TextKind::Ordered, declared == Declared::Categorical);
            let levels = texts.into_categories(|text| {
                (!context.is_declared_missing(text)).then_some(text.into())
            });
            Guess {
                meaning: Meaning { ordered, declared, ..<_>::default() },
                ..Guess::done(levels)
            }
        }
        (raw, Declared::Categorical) => {
            let levels = context.categories(raw.into_texts().cut(str::trim));
            Guess { meaning: Meaning { declared: true, ..<_>::default() }, ..Guess::done(levels) }
        }
        (Raw::Texts(texts), Declared::Ids) => {
            let texts = texts.cut(str::trim);
            match texts.numbers(context.options, true) {
                numbers if numbers.are_convincing() => {
                    Guess::new(Draft::Numbers(numbers), <_>::default())
                }
                _ => Guess::done(context.categories(texts)),
            }
        }
        (Raw::Texts(texts), _) => guess(texts.cut(str::trim), context)?,
        (Raw::Numbers(mut numbers), _) => {
            let notice = numbers.stray.take().map(|example| {
                let (cell, count) = (context.cell(example), numbers.n_strays);
                format!("{cell} is not a number, and is read as missing; {count} in all")
            });
            Guess { notice, ..Guess::new(Draft::Numbers(numbers), Quantity::Plain) }
        }
        (Raw::Wholes(wholes), _) => match declared {
            Declared::Ids => Guess::done(Categories::from_keys(wholes.iter(), i128::to_string)),
            Declared::Nothing if wholes.are_ids() => {
                let (name, why) = (context.name, "more digits than a number keeps");
                let notice =
                    Some(format!("column `{name}` has {why}, so it is read as categories"));
                Guess {
                    notice,
                    ..Guess::done(Categories::from_keys(wholes.iter(), i128::to_string))
                }
            }
            _ => Guess::done(wholes.to_numbers()),
        },
        (Raw::Doubles(values, quantity), _) => {
            Guess::new(Draft::Done(Column::F64(values)), quantity)
        }
        (Raw::Singles(values), _) => Guess::done(Column::F32(values)),
        (Raw::Booleans(truths), Declared::Numeric) => {
            Guess::done(Column::Boolean(truths).to_numbers())
        }
        (Raw::Booleans(truths), _) => Guess::done(Column::Boolean(truths)),
        (Raw::Times(times), _) => Guess::new(Draft::Times(times), Quantity::Plain),
        (Raw::Mixed, _) => return Err(Problem::Changed),
    })
}

/// Finishes a column, and records in its meaning how it was spelled.
fn settle<'a>(
    at: usize,
    Guess { draft, meaning, notice }: &mut Guess<'a>,
    evidence: &mut Evidence,
    context: Context,
) -> Result<Column<'a>> {
    let times = match std::mem::replace(draft, Draft::Times(<_>::default())) {
        Draft::Done(column) => return Ok(column),
        Draft::Numbers(numbers) => {
            let mark = evidence.mark(at, &numbers, Meaning::plain(), context)?;
            meaning.decimal_comma = mark == Some(Decimal::Comma);
            return Ok(numbers.settle(mark).into());
        }
        Draft::Times(times) => times,
        Draft::Dates(dates) => {
            match evidence.order(at, &dates, meaning, context, &mut Vec::new()) {
                Ok(order) => {
                    meaning.date_order = order;
                    dates.into_times(order)
                }
                Err(problem) if context.is_frame => {
                    let value = problem.cell().map_or(String::new(), |cell| quoted(&cell.value));
                    *notice = Some(format!(
                        "the order of day, month and year in column `{}` is in doubt, as in {value}, so \
                     it is read as categories; convert it to dates",
                        context.name
                    ));
                    return Ok(context.categories(dates.texts).into());
                }
                Err(problem) => return Err(problem),
            }
        }
    };
    meaning.quantity = times.quantity.clone();
    let clock;
    (clock, meaning.zone) = times.into_shown();
    Ok(Column::Time(clock))
}

/// Says which of a frame's text columns were read as something else.
fn parsed_notice(columns: &[(ColumnKind, &str)]) -> Option<Notice> {
    let kinds = [
        (ColumnKind::Numeric, "numbers"),
        (ColumnKind::Time, "dates or times"),
        (ColumnKind::Boolean, "true and false"),
    ];
    let of_kind = |(kind, words)| {
        let names = Vec::from_iter(columns.iter().filter(|it| it.0 == kind).map(|it| it.1));
        (!names.is_empty()).then(|| format!("as {words} in {}", list(&names)))
    };
    let parts = Vec::from_iter(kinds.into_iter().filter_map(of_kind));
    let message = format!(
        "text is read {}; declare a column categorical to keep its text",
        parts.join(", and ")
    );
    (!parts.is_empty()).then(|| Topic::ColumnKind.notice(message))
}
