//! Settling what one cell cannot: the decimal mark, and the order of day and month.
//!
//! The first of these that speaks decides: the column's other cells, an option, the file's other
//! columns, the file that the model was trained on. If none does, the reader does not guess.

use boscage_data::Column;

use crate::draft::{Context, Draft, Times};
use crate::error::Result;
use crate::numbers::Numbers;
use crate::{Decimal, Places, Problem, ReadOptions, Spelling};

/// For each of two ways to spell, whether some cell can be read only that way.
type Proofs = [bool; 2];

const MARKS: [Decimal; 2] = [Decimal::Point, Decimal::Comma];
const DAY_FIRST: [bool; 2] = [true, false];

fn only<T>(proofs: Proofs, [first, second]: [T; 2]) -> Option<T> {
    (proofs[0] != proofs[1]).then_some(if proofs[0] { first } else { second })
}

/// What a file has shown of its spelling so far.
#[derive(Default)]
pub(crate) struct Evidence {
    delimiter: Option<u8>,
    hint: Spelling,
    columns: Vec<ColumnEvidence>,
    decimal: Proofs,
    day_first: Proofs,
}

#[derive(Default)]
struct ColumnEvidence {
    proofs: Proofs,
    /// The way that doubtful cells were first read, and the error if later rows disprove it.
    taken: Option<(usize, Problem)>,
}

impl Evidence {
    pub(crate) fn new(delimiter: Option<u8>, hint: Spelling) -> Self {
        Self { delimiter, hint, ..Self::default() }
    }

    /// What the options and the file as a whole have settled.
    pub(crate) fn spelling(&self, options: &ReadOptions) -> Spelling {
        Spelling {
            delimiter: self.delimiter,
            decimal: options.decimal.or(only(self.decimal, MARKS)),
            day_first: options.day_first.or(only(self.day_first, DAY_FIRST)),
        }
    }

    /// Finishes columns, which must come in the same order at each call.
    pub(crate) fn settle(
        &mut self,
        drafts: Vec<(&str, Draft)>,
        places: &Places,
        options: &ReadOptions,
        notices: &mut Vec<String>,
    ) -> Result<Vec<Column<'static>>> {
        self.columns.resize_with(drafts.len(), ColumnEvidence::default);
        for ((_, draft), column) in drafts.iter().zip(&mut self.columns) {
            let (proofs, file) = match draft {
                Draft::Numbers(numbers) => (numbers.proofs, &mut self.decimal),
                Draft::Times(times) => (times.proofs().map(|p| p.is_some()), &mut self.day_first),
                Draft::Done(_) => continue,
            };
            for way in 0..2 {
                column.proofs[way] |= proofs[way];
                file[way] |= proofs[way];
            }
            let proved = only(column.proofs, [0, 1]);
            if let Some((_, problem)) = column.taken.take_if(|(way, _)| proved == Some(1 - *way)) {
                return Err(problem);
            }
        }
        let finish = |(at, (name, draft))| {
            let context = Context { name, places, options };
            Ok(match draft {
                Draft::Numbers(numbers) => self.numbers(at, numbers, context)?.into(),
                Draft::Times(times) => Column::Time(self.times(at, times, context, notices)?),
                Draft::Done(column) => column,
            })
        };
        drafts.into_iter().enumerate().map(finish).collect()
    }

    fn numbers(&mut self, at: usize, numbers: Numbers, context: Context) -> Result<Vec<f64>> {
        let [point, comma] = numbers.doubts.each_ref().map(|rows| rows.first().copied());
        let Some(row) = comma.or(point) else { return Ok(numbers.values) };
        let text = format!("{:.3}", numbers.values[row]);
        let text = if comma.is_some() { text.replace('.', ",") } else { text };
        let ambiguous = Problem::AmbiguousNumber(context.cell((row, text)));
        // Programs write a decimal point, and spreadsheets do too unless they write semicolons.
        let customary = match self.delimiter {
            Some(b',') => true,
            Some(b';') => false,
            _ => comma.is_none(),
        };
        let mark = (only(self.columns[at].proofs, MARKS).or(context.options.decimal))
            .or(only(self.decimal, MARKS))
            .or(self.hint.decimal.filter(|_| self.hint.delimiter == self.delimiter))
            .or(customary.then_some(Decimal::Point));
        let Some(mark) = mark else { return Err(ambiguous) };
        self.columns[at].taken.get_or_insert((mark as usize, ambiguous));
        Ok(numbers.settle(mark))
    }

    fn times(
        &mut self,
        at: usize,
        times: Times,
        context: Context,
        notices: &mut Vec<String>,
    ) -> Result<Vec<f64>> {
        let Some(doubt) = times.doubt() else { return Ok(times.settle(true)) };
        if let [Some(day), Some(month)] = times.proofs() {
            return Err(Problem::MixedDates(context.cell(day).into(), context.cell(month).into()));
        }
        let (column, cell) = (&mut self.columns[at], context.cell(doubt));
        let shown = (only(column.proofs, DAY_FIRST).or(context.options.day_first))
            .or(only(self.day_first, DAY_FIRST));
        let hint = self.hint.day_first.filter(|_| self.day_first == [false; 2]);
        let Some(day_first) = shown.or(hint) else { return Err(Problem::AmbiguousDate(cell)) };
        if shown.is_none() && column.taken.is_none() {
            let (first, other) = if day_first { ("day", "month") } else { ("month", "day") };
            notices.push(format!(
                "{cell} is read with its {first} first, as in training; --{other}-first overrides this"
            ));
        }
        column.taken.get_or_insert((usize::from(!day_first), Problem::AmbiguousDate(cell)));
        Ok(times.settle(day_first))
    }
}
