//! What a column means, beyond its kind.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::Tokenizer;
use crate::time::{spell_clock, spell_duration};

/// What a column's values stand for, and how their text was spelled.
///
/// A [`Table`](crate::Table) has one for each column, and its [`Schema`](crate::Schema) keeps
/// them, so that later rows can be converted to the same meaning.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Meaning {
    /// What the numbers or times measure.
    pub quantity: Quantity,
    /// The [zone](crate::Zone) whose clock a time column shows.
    pub zone: Option<String>,
    /// The order of the fields in dates such as `01/02/03`.
    pub date_order: Option<DateOrder>,
    /// Whether numbers were written with a decimal comma.
    pub decimal_comma: bool,
    /// For the first column of a LIBSVM file: whether the file's indices start at 0 or at 1.
    pub first_index: Option<u8>,
    /// Whether the levels are in rising order, and are split as numbers are.
    pub ordered: bool,
    /// Whether the user declared the column categorical, so that every level is kept.
    pub declared: bool,
    /// For a column of sentences or tags, how it is cut into words.
    pub text: Option<Tokenizer>,
    /// In a schema: whether training saw no value, so that none has an effect.
    pub empty: bool,
    /// In a schema: whether the levels that occurred once, such as names, were left out.
    pub hides_rare: bool,
}

/// What a column of numbers or times measures.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Quantity {
    /// Nothing more is known.
    #[default]
    Plain,
    /// Numbers that are lengths of time, in seconds.
    Duration,
    /// Times on 1970-01-01, which is to say seconds since midnight.
    TimeOfDay,
    /// Times that are the starts of periods, of a frequency as pandas names it: `M`, `Q-DEC`.
    Period(String),
    /// Numbers that were all written with this unit, such as `mm`.
    Unit(String),
}

impl Quantity {
    /// A duration or a time of day in words, which a plain number or date would not show it to be.
    pub fn spell(&self, seconds: f64) -> Option<String> {
        // A threshold may be a single, whose last digits are noise.
        let rounded = if seconds.abs() < 60.0 { seconds } else { (seconds * 10.0).round() / 10.0 };
        match self {
            Self::Duration => spell_duration(rounded),
            Self::TimeOfDay if seconds.is_finite() => Some(spell_clock(rounded)),
            _ => None,
        }
    }
}

/// Which field of a date is written first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// Day, month, year.
    DayFirst,
    /// Month, day, year.
    MonthFirst,
    /// Year, month, day.
    YearFirst,
}

impl DateOrder {
    /// Every order, each at its own number.
    pub const ALL: [Self; 3] = [Self::DayFirst, Self::MonthFirst, Self::YearFirst];

    /// The field that comes first: `day`, `month` or `year`.
    pub fn first(self) -> &'static str {
        ["day", "month", "year"][self as usize]
    }
}

static PLAIN: Meaning = Meaning {
    quantity: Quantity::Plain,
    zone: None,
    date_order: None,
    decimal_comma: false,
    first_index: None,
    ordered: false,
    declared: false,
    text: None,
    empty: false,
    hides_rare: false,
};

impl Meaning {
    /// The meaning of a column about which only its kind is known.
    pub fn plain() -> &'static Self {
        &PLAIN
    }

    /// The meaning of a column of some quantity.
    pub fn of(quantity: Quantity) -> Self {
        Self { quantity, ..Self::default() }
    }
}

/// The meanings that are not plain, by column. A copy is cheap.
#[derive(Clone, Debug, Default)]
pub(crate) struct Meanings(Option<Arc<BTreeMap<usize, Meaning>>>);

impl Meanings {
    pub(crate) fn get(&self, column: usize) -> &Meaning {
        self.0.as_ref().and_then(|all| all.get(&column)).unwrap_or(&PLAIN)
    }

    pub(crate) fn set(&mut self, column: usize, meaning: Meaning) {
        if *self.get(column) != meaning {
            Arc::make_mut(self.0.get_or_insert_default()).insert(column, meaning);
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (usize, &Meaning)> {
        let all = self.0.iter().flat_map(|all| all.iter());
        all.map(|(&column, meaning)| (column, meaning)).filter(|(_, meaning)| **meaning != PLAIN)
    }

    /// The meanings of the other columns, once one is taken out.
    pub(crate) fn without(&self, removed: usize) -> Self {
        let others = self.iter().filter(|&(column, _)| column != removed);
        others.map(|(at, meaning)| (at - usize::from(at > removed), meaning.clone())).collect()
    }
}

impl FromIterator<(usize, Meaning)> for Meanings {
    fn from_iter<I: IntoIterator<Item = (usize, Meaning)>>(all: I) -> Self {
        let mut meanings = Self::default();
        all.into_iter().for_each(|(column, meaning)| meanings.set(column, meaning));
        meanings
    }
}
