//! Settling what one cell cannot: the decimal mark, and the order of day and month.
//!
//! The first of these that speaks decides: an option, the column's other cells, the file's other
//! columns, the file that the model was trained on. If none does, the reader does not guess.

use boscage_data::Column;

use crate::draft::{Context, Draft, Times};
use crate::error::Result;
use crate::numbers::Numbers;
use crate::{Decimal, Places, Problem, ReadOptions, Spelling};

/// For each of two ways to spell, whether some cell can be read only that way.
type Proofs = [bool; 2];

/// What a file has shown of its spelling so far.
pub(crate) struct Evidence {
    delimiter: Option<u8>,
    hint: Spelling,
    columns: Vec<Proofs>,
    decimal: Proofs,
    day_first: Proofs,
}

fn only<T>(proofs: Proofs, [first, second]: [T; 2]) -> Option<T> {
    (proofs[0] != proofs[1]).then_some(if proofs[0] { first } else { second })
}

const MARKS: [Decimal; 2] = [Decimal::Point, Decimal::Comma];

impl Evidence {
    pub(crate) fn new(delimiter: Option<u8>, hint: Spelling) -> Self {
        Self { delimiter, hint, columns: Vec::new(), decimal: [false; 2], day_first: [false; 2] }
    }

    /// What the options and the file as a whole have settled.
    pub(crate) fn spelling(&self, options: &ReadOptions) -> Spelling {
        Spelling {
            delimiter: self.delimiter,
            decimal: options.decimal.or(only(self.decimal, MARKS)),
            day_first: options.day_first.or(only(self.day_first, [true, false])),
        }
    }

    /// Finishes columns, which must come in the same order at each call.
    pub(crate) fn settle(
        &mut self,
        drafts: Vec<(&str, Draft)>,
        places: &Places,
        options: &ReadOptions,
    ) -> Result<Vec<Column<'static>>> {
        self.columns.resize(drafts.len(), [false; 2]);
        for ((_, draft), column) in drafts.iter().zip(&mut self.columns) {
            let (proofs, file) = match draft {
                Draft::Numbers(numbers) => (numbers.proofs, &mut self.decimal),
                Draft::Times(times) => (times.proofs().map(|p| p.is_some()), &mut self.day_first),
                Draft::Done(_) => continue,
            };
            for way in 0..2 {
                column[way] |= proofs[way];
                file[way] |= proofs[way];
            }
        }
        let finish = |((name, draft), &proofs)| {
            let context = Context { name, places, options };
            Ok(match draft {
                Draft::Numbers(numbers) => self.numbers(numbers, proofs, context)?.into(),
                Draft::Times(times) => Column::Time(self.times(times, proofs, context)?),
                Draft::Done(column) => column,
            })
        };
        drafts.into_iter().zip(&self.columns).map(finish).collect()
    }

    fn numbers(&self, numbers: Numbers, proofs: Proofs, context: Context) -> Result<Vec<f64>> {
        let [point, comma] = numbers.doubts.each_ref().map(|rows| rows.first().copied());
        let Some(row) = comma.or(point) else { return Ok(numbers.values) };
        // Programs write a decimal point, and spreadsheets do too unless they write semicolons.
        let customary = match self.delimiter {
            Some(b',') => true,
            Some(b';') => false,
            _ => comma.is_none(),
        };
        let mark = (context.options.decimal.or(only(proofs, MARKS)))
            .or(only(self.decimal, MARKS))
            .or(self.hint.decimal.filter(|_| self.hint.delimiter == self.delimiter))
            .or(customary.then_some(Decimal::Point));
        let text = format!("{:.3}", numbers.values[row]);
        let text = if comma.is_some() { text.replace('.', ",") } else { text };
        Ok(numbers.settle(mark.ok_or_else(|| Problem::AmbiguousNumber(context.cell((row, text))))?))
    }

    fn times(&self, times: Times, proofs: Proofs, context: Context) -> Result<Vec<f64>> {
        let Some(doubt) = times.doubt() else { return Ok(times.settle(true)) };
        if let [Some(day), Some(month)] = times.proofs() {
            return Err(Problem::MixedDates(context.cell(day).into(), context.cell(month).into()));
        }
        let elsewhere = match self.day_first {
            [false, false] => self.hint.day_first,
            file => only(file, [true, false]),
        };
        let day_first = context.options.day_first.or(only(proofs, [true, false])).or(elsewhere);
        Ok(times.settle(day_first.ok_or_else(|| Problem::AmbiguousDate(context.cell(doubt)))?))
    }
}
