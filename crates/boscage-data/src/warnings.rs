//! What is amiss in a training table.

use crate::table::Cells;
use crate::words::{counted, quoted};
use crate::{Column, ColumnKind, Notice, Row, Rows, Schema, Table, Topic};

/// What a user should know of the columns of a training table, given its schema.
pub fn training_notices(table: &Table<'_>, schema: &Schema) -> Vec<Notice> {
    let mut notices = schema.notices();
    let named = 0..if table.names().is_some() { table.n_columns() } else { 0 };
    for column in named.filter(|&at| numbers(table, at).is_some_and(are_row_numbers)) {
        notices.push(Topic::UnusedColumn.notice(format!(
            "column {} seems to number the rows; leave it out unless their order has a meaning",
            quoted(&table.name(column))
        )));
    }
    notices
}

/// Finds a row of totals at the end of a table, which may come in batches.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    /// For each numeric column of the batches so far.
    earlier: Vec<Terms>,
}

impl Totals {
    /// Says so if the last row is the sum of ten or more others, in two or more of the numeric
    /// columns and `targets`. Training and scoring leave such a row out.
    pub fn in_last_row(&self, table: &Table<'_>, targets: &[&[f64]]) -> Option<Notice> {
        let mut earlier = self.earlier.iter().copied();
        let (mut n_sums, mut n_columns) = (0, 0_usize);
        for_each_column(table, targets, |values| {
            n_sums += usize::from(earlier.next().unwrap_or_default().end_in_sum(values));
            n_columns += 1;
        });
        // Among thousands of columns of small signed counts, two may add up by chance.
        (n_sums >= 2.max(n_columns / 20)).then(|| {
            Topic::UnusedRows.notice(format!(
                "the last row is the sum of the others in {}, so it is left out as a row of totals",
                counted(n_sums, "column")
            ))
        })
    }

    /// Counts a batch among the rows before the next one.
    pub fn add(&mut self, table: &Table<'_>, targets: &[&[f64]]) {
        let mut earlier = std::mem::take(&mut self.earlier).into_iter();
        for_each_column(table, targets, |values| {
            self.earlier.push(values.fold(earlier.next().unwrap_or_default(), Terms::with));
        });
    }
}

fn for_each_column(
    table: &Table<'_>,
    targets: &[&[f64]],
    mut visit: impl FnMut(&mut dyn DoubleEndedIterator<Item = f64>),
) {
    (0..table.n_columns()).filter_map(|at| numbers(table, at)).for_each(|mut it| visit(&mut it));
    targets.iter().for_each(|values| visit(&mut values.iter().copied()));
}

/// The numbers of a column that are neither 0 nor missing.
#[derive(Clone, Copy, Debug, Default)]
struct Terms {
    count: usize,
    sum: f64,
    largest: f64,
}

impl Terms {
    fn with(self, value: f64) -> Self {
        if value.is_nan() || value == 0.0 {
            return self;
        }
        Self {
            count: self.count + 1,
            sum: self.sum + value,
            largest: self.largest.max(value.abs()),
        }
    }

    /// Whether the last of the `values` is the sum of these and the rest.
    fn end_in_sum(self, mut values: impl DoubleEndedIterator<Item = f64>) -> bool {
        const FEWEST_TERMS: usize = 10;
        /// A sheet shows its terms rounded, but adds them up exactly.
        const ROUNDING: f64 = 1e-3;
        let Some(last) = values.next_back().filter(|last| last.is_finite()) else { return false };
        let are_smaller = |terms: &Self| terms.largest < last.abs();
        let all = values.try_fold(self, |terms, value| Some(terms.with(value)).filter(are_smaller));
        all.filter(are_smaller).is_some_and(|all| {
            all.count >= FEWEST_TERMS && (all.sum - last).abs() <= ROUNDING * last.abs()
        })
    }
}

/// The cells of a numeric column of a dense table, read in place.
fn numbers<'t>(
    table: &'t Table<'_>,
    at: usize,
) -> Option<impl DoubleEndedIterator<Item = f64> + ExactSizeIterator + Clone + 't> {
    let is_numeric = match &table.cells {
        Cells::Columns { columns, .. } => Column::kind(&columns[at]) == ColumnKind::Numeric,
        Cells::F32(_) | Cells::F64(_) => true,
        Cells::Sparse(_) => false,
    };
    is_numeric.then(|| (0..table.n_rows()).map(move |row| table.number(row, at)))
}

/// Whether a feature seems only to number the rows.
pub fn numbers_rows(rows: &impl Rows, feature: usize) -> bool {
    are_row_numbers((0..rows.n_rows()).map(|row| rows.row(row).value(feature)))
}

/// Whether values are distinct whole numbers with few gaps, in any order.
fn are_row_numbers(mut values: impl ExactSizeIterator<Item = f64> + Clone) -> bool {
    const FEWEST_ROWS: usize = 50;
    let (n_rows, reach) = (values.len(), values.len() * 3 / 2);
    let Some(first) = values.clone().next().filter(|_| n_rows >= FEWEST_ROWS) else { return false };
    let (mut seen, mut ends) = (foldhash::HashSet::default(), (first, first));
    let mut is_new = |value: f64| {
        ends = (ends.0.min(value), ends.1.max(value));
        value.fract() == 0.0 && ends.1 - ends.0 < reach as f64 && seen.insert(value as i64)
    };
    let are_distinct = values.all(&mut is_new);
    let are_years = ends.0 > 1500.0 && ends.1 < 2200.0;
    are_distinct && ends.0 >= 0.0 && !are_years
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_last(terms: impl Iterator<Item = i32>, last: f64) -> Vec<f64> {
        terms.map(f64::from).chain([last]).collect()
    }

    #[test]
    fn a_totals_row_needs_ten_terms_in_two_columns() {
        let table = |values: Vec<f64>| Table::from_columns([("a", values.into())]).unwrap();
        let totals_row =
            |table: &Table<'_>, targets: &[&[f64]]| Totals::default().in_last_row(table, targets);
        let sums = with_last(1..=10, 55.0);
        assert!(totals_row(&table(sums.clone()), &[&with_last(2..=11, 65.0)]).is_some());
        assert!(totals_row(&table(sums.clone()), &[&with_last(2..=11, 66.0)]).is_none());
        assert!(totals_row(&table(sums), &[]).is_none());
        let nine = with_last(1..=9, 45.0);
        assert!(totals_row(&table(nine.clone()), &[&nine]).is_none());
        let one_hot = with_last((0..20).map(|row| i32::from(row == 3)), 1.0);
        assert!(totals_row(&table(one_hot.clone()), &[&one_hot]).is_none());
    }

    #[test]
    fn row_numbers_are_flagged_in_any_order() {
        let column = |value: fn(i32) -> i32| Column::from(Vec::from_iter((0..100).map(value)));
        let table = Table::from_columns([
            ("id", column(|row| row + 1)),
            ("shuffled", column(|row| row * 37 % 101)),
            ("year", column(|row| 1920 + row)),
            ("age", column(|row| row % 90)),
            ("price", column(|row| row * 10)),
        ]);
        let table = table.unwrap();
        let notices = training_notices(&table, &Schema::of(&table));
        let names = Vec::from_iter(notices.iter().filter_map(|n| n.message.split('`').nth(1)));
        assert_eq!(names, ["id", "shuffled"]);
    }
}
