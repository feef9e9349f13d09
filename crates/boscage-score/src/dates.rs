//! Joining on dates that some tables hold as text.

use std::fmt;

use boscage_data::{Categories, Column};

use crate::source::{AnyColumn, Field};

/// Reads a column of text as whatever it holds. It is given the names of the table and the column.
pub type TextReader<'t> = dyn Fn(&str, &str, &Categories) -> Option<Column<'static>> + Sync + 't;

#[derive(Clone, Copy)]
pub(crate) struct Dates<'t>(pub(crate) &'t TextReader<'t>);

impl Dates<'_> {
    /// Turns one key of every table into dates, if it is dates in all of them.
    pub(crate) fn read(self, fields: &mut [Field]) {
        let read = |field: &Field| match &*field.column {
            Column::Time(_) => Some(None),
            Column::Categorical(texts) if texts.n_rows() > 0 && may_be_date(texts.level(0)?) => {
                let column = (self.0)(field.table, &field.name, texts)?;
                let is_whole = column.n_rows() == texts.n_rows() && column.n_missing() == 0;
                (matches!(column, Column::Time(_)) && is_whole).then_some(Some(column))
            }
            _ => None,
        };
        let dates: Option<Vec<_>> = fields.iter().map(read).collect();
        for (field, dates) in fields.iter_mut().zip(dates.unwrap_or_default()) {
            if let Some(dates) = dates {
                field.column = AnyColumn::Owned(dates);
            }
        }
    }
}

impl fmt::Debug for Dates<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad("Dates")
    }
}

/// Spares most ids a reading: a date is short, and has two or more runs of digits. It begins with
/// one, with a month in three letters, or with a word that stands apart.
fn may_be_date(text: &str) -> bool {
    let runs = text.split(|letter: char| !letter.is_ascii_digit()).filter(|run| !run.is_empty());
    let after_word = text.trim_start_matches(char::is_alphabetic);
    let begins_well = text.len() - after_word.len() <= 3 || after_word.starts_with([' ', ',']);
    text.len() < 36 && runs.count() >= 2 && begins_well
}
