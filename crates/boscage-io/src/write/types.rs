//! The types in which columns of text are written to Parquet and xlsx.

use crate::cell::number;

/// A type that the text of a column is given back.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredType(pub(crate) Stored);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stored {
    /// No cell has shown one yet.
    Unknown,
    Whole,
    /// Whole numbers, some with more digits than a double keeps.
    Long,
    Double,
    Boolean,
    Date,
    Text,
    /// As the file that it came from declares.
    #[cfg(feature = "parquet")]
    Arrow(arrow_schema::DataType),
}

impl StoredType {
    /// The type that holds all of some texts and loses nothing: `007` is no number.
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut found = Self(Stored::Unknown);
        found.widen(texts);
        found
    }

    pub(crate) fn widen<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>) {
        for text in texts.into_iter().filter(|text| !text.is_empty()) {
            self.0 = match (&self.0, Stored::of(text)) {
                (Stored::Text, _) => return,
                (Stored::Unknown, more) => more,
                (ours, more) if *ours == more => more,
                (Stored::Whole | Stored::Double, Stored::Whole | Stored::Double) => Stored::Double,
                (Stored::Whole | Stored::Long, Stored::Whole | Stored::Long) => Stored::Long,
                _ => Stored::Text,
            };
        }
    }
}

impl Stored {
    fn of(text: &str) -> Self {
        let is_double = |value: f64| {
            text.contains('.') && value.to_string() == text.strip_suffix(".0").unwrap_or(text)
        };
        match text {
            _ if text.parse::<i64>().is_ok_and(|whole| whole.to_string() == text) => {
                if number::is_id(text) {
                    Self::Long
                } else {
                    Self::Whole
                }
            }
            _ if text.parse().is_ok_and(is_double) => Self::Double,
            _ if ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(text)) => {
                Self::Boolean
            }
            _ if text.len() == 10 && crate::cell::time::iso(text.as_bytes()).is_some() => {
                Self::Date
            }
            _ => Self::Text,
        }
    }
}
