//! Settling what one cell cannot: the decimal mark, and the order of day, month and year.
//!
//! The first of these that speaks decides: the column's other cells, an option, the table's other
//! columns, the table that the model was trained on. If none does, the reader does not guess.

use boscage_data::DateOrder::{self, DayFirst, MonthFirst, YearFirst};
use boscage_data::{Meaning, Notice, Topic};

use super::dates::Dates;
use super::draft::{Context, Draft};
use crate::error::{Problem, Result};
use crate::options::{Decimal, ReadOptions, Spelling};
use crate::raw::numbers::Numbers;

/// For each of two ways to spell, whether some cell can be read only that way.
type Proofs = [bool; 2];

const MARKS: [Decimal; 2] = [Decimal::Point, Decimal::Comma];
const ORDERS: [DateOrder; 2] = [DayFirst, MonthFirst];

fn only<T>(proofs: Proofs, [first, second]: [T; 2]) -> Option<T> {
    (proofs[0] != proofs[1]).then_some(if proofs[0] { first } else { second })
}

/// What a table has shown of its spelling so far.
#[derive(Default)]
pub(crate) struct Evidence {
    delimiter: Option<u8>,
    hint: Spelling,
    columns: Vec<ColumnEvidence>,
    decimal: Proofs,
    order: Proofs,
    /// The orders that columns have now but did not have in training.
    new_order: Proofs,
}

#[derive(Default)]
struct ColumnEvidence {
    /// For each [`Decimal`] or [`DateOrder`], whether some cell cannot be read that way.
    ruled_out: [bool; 3],
    /// The way that doubtful cells were first read, and the error if later rows rule it out.
    taken: Option<(usize, Problem)>,
}

impl ColumnEvidence {
    fn proofs(&self) -> Proofs {
        [self.ruled_out[1], self.ruled_out[0]]
    }
}

impl Evidence {
    pub(crate) fn new(delimiter: Option<u8>, hint: Spelling) -> Self {
        Self { delimiter, hint, ..Self::default() }
    }

    /// What the options and the table as a whole have settled.
    pub(crate) fn spelling(&self, options: &ReadOptions) -> Spelling {
        Spelling {
            delimiter: self.delimiter,
            decimal: options.decimal.or(only(self.decimal, MARKS)),
            day_first: options.day_first.or(only(self.order, [true, false])),
        }
    }

    /// Takes note of more rows of a column, which meant `trained` in training.
    pub(crate) fn observe(&mut self, at: usize, draft: &Draft, trained: &Meaning) -> Result<()> {
        let ruled_out = match draft {
            Draft::Numbers(numbers) => [numbers.proofs[1], numbers.proofs[0], false],
            Draft::Dates(dates) => DateOrder::ALL.map(|order| dates.against(order).is_some()),
            Draft::Times(_) | Draft::Done(_) => return Ok(()),
        };
        self.columns.resize_with(self.columns.len().max(at + 1), ColumnEvidence::default);
        let column = &mut self.columns[at];
        (0..3).for_each(|way| column.ruled_out[way] |= ruled_out[way]);
        let proofs = column.proofs();
        match draft {
            // A date with points says nothing of those with slashes, nor does a year that is first.
            Draft::Dates(dates) if dates.separator() == Some(b'.') => {}
            Draft::Dates(dates) if !column.ruled_out[2] && !dates.seem_to_end_in_years() => {}
            Draft::Dates(_) => (0..2).filter(|&way| proofs[way]).for_each(|way| {
                self.order[way] = true;
                self.new_order[way] |= trained.date_order != Some(ORDERS[way]);
            }),
            _ => (0..2).for_each(|way| self.decimal[way] |= proofs[way]),
        }
        let is_mixed = matches!(draft, Draft::Numbers(_)) && proofs == [true; 2];
        let is_wrong = |(way, _): &mut (usize, _)| column.ruled_out[*way] && !is_mixed;
        column.taken.take_if(is_wrong).map_or(Ok(()), |(_, problem)| Err(problem))
    }

    /// The decimal mark of a column that was [observed](Self::observe), if anything tells it.
    pub(crate) fn mark(
        &mut self,
        at: usize,
        numbers: &Numbers,
        trained: &Meaning,
        context: Context,
    ) -> Result<Option<Decimal>> {
        // Whoever changes the delimiter has saved the table in another program.
        let is_resaved = self.delimiter.zip(self.hint.delimiter).is_some_and(|(a, b)| a != b);
        let hint = trained.decimal_comma.then_some(Decimal::Comma).or(self.hint.decimal);
        let mark = (only(self.columns[at].proofs(), MARKS).or(context.options.decimal))
            .or(only(self.decimal, MARKS))
            .or(hint.filter(|_| !is_resaved));
        let [point, comma] = numbers.doubts.each_ref().map(|rows| rows.first().copied());
        let Some(row) = comma.or(point) else { return Ok(mark) };
        let text = format!("{:.3}", numbers.values[row]);
        let text = if comma.is_some() { text.replace('.', ",") } else { text };
        let ambiguous = Problem::AmbiguousNumber(context.cell((row, text)));
        // Programs write a decimal point, and spreadsheets do too unless they write semicolons.
        let customary = match self.delimiter {
            None | Some(b',') => true,
            Some(b';') => false,
            _ => comma.is_none(),
        };
        let Some(mark) = mark.or(customary.then_some(Decimal::Point)) else {
            return Err(ambiguous);
        };
        self.columns[at].taken.get_or_insert((mark as usize, ambiguous));
        Ok(Some(mark))
    }

    /// The order of a column that was [observed](Self::observe), if it has one.
    pub(crate) fn order(
        &mut self,
        at: usize,
        dates: &Dates,
        trained: &Meaning,
        context: Context,
        notices: &mut Vec<Notice>,
    ) -> Result<Option<DateOrder>> {
        let Some(separator) = dates.separator() else { return Ok(None) };
        let column = &mut self.columns[at];
        let mut possible = DateOrder::ALL.to_vec();
        possible.retain(|&order| !column.ruled_out[order as usize]);
        if possible.is_empty() {
            let [month, day] = ORDERS.map(|order| dates.against(order).map(|it| context.cell(it)));
            return match (dates.doubt(&ORDERS), day.zip(month)) {
                (None, _) => Ok(None),
                (_, Some((day, month))) => Err(Problem::MixedDates(day.into(), month.into())),
                (Some(doubt), None) => Err(Problem::AmbiguousDate(context.cell(doubt))),
            };
        }
        let of_day = |day_first| if day_first { DayFirst } else { MonthFirst };
        let options = context.options;
        let asked = options.year_first.then_some(YearFirst).or(options.day_first.map(of_day));
        let taken = column.taken.as_ref().map(|&(way, _)| DateOrder::ALL[way]);
        let hint = trained.date_order.or(self.hint.day_first.map(of_day));
        let first_possible = |orders: &[Option<DateOrder>], possible: &[DateOrder]| {
            orders.iter().flatten().copied().find(|order| possible.contains(order))
        };
        let told = first_possible(&[taken, asked, hint], &possible);
        if possible.len() > 1
            && told.map_or_else(|| dates.seem_to_end_in_years(), |it| it != YearFirst)
        {
            possible.retain(|&order| order != YearFirst);
        }
        let (shown, trained) = match separator {
            _ if possible.len() == 1 => (Some(possible[0]), None),
            _ if possible.contains(&YearFirst) => (None, None),
            // Custom puts the day first, and training may have had slashes.
            b'.' if trained.date_order == Some(MonthFirst) => (None, Some(MonthFirst)),
            b'.' => (trained.date_order.or(Some(DayFirst)), None),
            _ if self.new_order != [false; 2] => (only(self.new_order, ORDERS), None),
            _ => match trained.date_order {
                Some(order) if only(self.order, ORDERS) == Some(order) => (Some(order), None),
                Some(order) => (None, Some(order)),
                None => (only(self.order, ORDERS), hint),
            },
        };
        let shown = first_possible(&[taken, asked, shown], &possible);
        let order =
            shown.or(first_possible(&[trained, told.filter(|&it| it == YearFirst)], &possible));
        let Some(doubt) = dates.doubt(&possible) else { return Ok(order) };
        let cell = context.cell(doubt);
        let ambiguous = match possible.contains(&YearFirst) {
            true => Problem::AmbiguousYear(cell.clone()),
            false => Problem::AmbiguousDate(cell.clone()),
        };
        let Some(order) = order else { return Err(ambiguous) };
        if shown.is_none() && !context.is_frame {
            let (first, other) = (order.first(), of_day(order != DayFirst).first());
            notices.push(Topic::ColumnKind.notice(format!(
                "{cell} is read with its {first} first, as in training; --{other}-first overrides this"
            )));
        }
        column.taken.get_or_insert((order as usize, ambiguous));
        Ok(Some(order))
    }
}
