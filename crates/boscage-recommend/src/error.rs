//! Everything that can go wrong.

/// Why a recommender could not be fitted, used, saved or opened. Rows are counted from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message explains its variant and fields")]
pub enum Error {
    #[error("column `{column}` has {found} in row {row}; expected {expected}")]
    Cell { column: String, row: usize, found: String, expected: &'static str },
    #[error("`{0}` is named as more than one of the user, the item, the rating and the time")]
    RepeatedColumn(String),
    #[error("column `{0}` has no value in any row")]
    NoValues(String),
    #[error(
        "no id in column `{column}` is among those of the interactions; \
         here is `{here}`, for example, and there `{there}`"
    )]
    NothingShared { column: String, here: String, there: String },
    #[error("{name} is {value}; expected {expected}")]
    Setting { name: &'static str, value: String, expected: &'static str },
    #[error("{what} needs a column of {column}")]
    Needs { what: &'static str, column: &'static str },
    #[error("the split leaves no {0}; it needs more rows or another share")]
    EmptyPart(&'static str),
    #[error("{0} holds a forest for tables, not a recommender")]
    NotARecommender(String),
    #[error(transparent)]
    Library(boscage::Error),
}

impl Error {
    /// The row of the table that the message speaks of as "row N".
    pub fn row(&self) -> Option<usize> {
        if let Self::Cell { row, .. } = *self { Some(row) } else { None }
    }

    pub(crate) fn setting(
        name: &'static str,
        value: impl ToString,
        expected: &'static str,
    ) -> Self {
        Self::Setting { name, value: value.to_string(), expected }
    }

    /// A wrong cell of the column `name`.
    pub(crate) fn cell(
        name: &str,
        column: &boscage::Column<'_>,
        row: usize,
        expected: &'static str,
    ) -> Self {
        let text = column.select(&[row]).to_categories().level(0).map(|text| format!("`{text}`"));
        Self::Cell { column: name.into(), row, found: text.unwrap_or("nothing".into()), expected }
    }
}

impl<E: Into<boscage::Error>> From<E> for Error {
    fn from(error: E) -> Self {
        Self::Library(error.into())
    }
}
