//! Cells that each have a type of their own, as in a spreadsheet or a list of Python objects.

use boscage_data::Quantity;

use super::Raw;
use super::texts::Texts;
use super::times::Times;

/// One cell. Times are seconds since 1970, and lengths of time are seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// No value.
    Missing,
    /// A number; NaN is missing.
    Number(f64),
    /// A whole number, which keeps all its digits.
    Whole(i128),
    /// True or false.
    Boolean(bool),
    /// Text, which is read as a file's cells are.
    Text(&'a str),
    /// A date, or a date and time that belong to no zone.
    Time(f64),
    /// A time that belongs to a zone.
    Instant {
        /// The time in UTC.
        seconds: f64,
        /// The seconds by which its own clock is ahead of UTC.
        offset: i32,
        /// The zone's name, if it has one.
        zone: Option<&'a str>,
    },
    /// The time since midnight.
    TimeOfDay(f64),
    /// A length of time.
    Duration(f64),
}

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Wholes,
    Numbers,
    Booleans,
    Times,
    TimesOfDay,
    Durations,
    Texts,
}

impl Value<'_> {
    fn family(&self) -> Option<Family> {
        Some(match self {
            Self::Missing => return None,
            Self::Number(number) if number.is_nan() => return None,
            Self::Number(_) => Family::Numbers,
            Self::Whole(_) => Family::Wholes,
            Self::Boolean(_) => Family::Booleans,
            Self::Text(_) => Family::Texts,
            Self::Time(_) | Self::Instant { .. } => Family::Times,
            Self::TimeOfDay(_) => Family::TimesOfDay,
            Self::Duration(_) => Family::Durations,
        })
    }

    /// The value as a number, and a time on its own clock; NaN if it has none.
    fn number(&self) -> f64 {
        match *self {
            Self::Missing | Self::Text(_) => f64::NAN,
            Self::Whole(whole) => whole as f64,
            Self::Boolean(truth) => truth.into(),
            Self::Instant { seconds, offset, .. } => seconds + f64::from(offset),
            Self::Number(it) | Self::Time(it) | Self::TimeOfDay(it) | Self::Duration(it) => it,
        }
    }

    /// A text for a cell that stands among texts. Only that of a number could be read two ways.
    pub(crate) fn spell(&self) -> String {
        let time = |seconds| boscage_data::spell_time(seconds);
        match *self {
            _ if self.family().is_none() => String::new(),
            Self::Text(text) => text.into(),
            Self::Whole(whole) => whole.to_string(),
            Self::Boolean(truth) => truth.to_string(),
            Self::Time(seconds) => time(seconds),
            Self::Instant { offset, .. } => {
                let (sign, minutes) = (if offset < 0 { '-' } else { '+' }, offset.abs() / 60);
                let clock = time(self.number());
                let midnight = if clock.contains('T') { "" } else { "T00:00:00" };
                format!("{clock}{midnight}{sign}{:02}:{:02}", minutes / 60, minutes % 60)
            }
            Self::TimeOfDay(seconds) => boscage_data::spell_clock(seconds),
            Self::Duration(seconds) => {
                format!("{}PT{:.6}S", if seconds < 0.0 { "-" } else { "" }, seconds.abs())
            }
            Self::Missing | Self::Number(_) => (self.number() + 0.0).to_string(),
        }
    }
}

/// The column that some cells make: of their one type, or else of texts.
pub(crate) fn column(cells: &[Value<'_>]) -> Raw<'static> {
    use Family::{Booleans, Durations, Numbers, TimesOfDay, Wholes};
    let join = |ours, theirs| match (ours, theirs) {
        _ if ours == theirs => ours,
        (Wholes | Numbers | Booleans, Wholes | Numbers | Booleans) => Numbers,
        (TimesOfDay | Durations, TimesOfDay | Durations) => Durations,
        _ => Family::Texts,
    };
    let numbers = || Vec::from_iter(cells.iter().map(Value::number));
    match cells.iter().filter_map(Value::family).reduce(join) {
        None => Raw::blank(cells.len()),
        Some(Numbers) => Raw::doubles(numbers()),
        Some(Wholes) => Raw::wholes(cells.iter().map(|cell| match cell {
            Value::Whole(whole) => Some(*whole),
            _ => None,
        })),
        Some(Booleans) => {
            Raw::Booleans(cells.iter().map(|it| it.family().map(|_| it.number() == 1.0)).collect())
        }
        Some(Durations) => Raw::Doubles(numbers().into(), Quantity::Duration),
        Some(TimesOfDay) => Raw::Times(Times::naive(numbers(), Quantity::TimeOfDay)),
        Some(Family::Times) => Raw::Times(times(cells)),
        Some(Family::Texts) => Raw::Texts(texts(cells)),
    }
}

fn times(cells: &[Value<'_>]) -> Times {
    let (mut times, mut zones) = (Times::default(), Vec::new());
    for cell in cells {
        let (offset, zone) = match *cell {
            Value::Instant { offset, zone, .. } => (Some(offset), zone),
            _ => (None, None),
        };
        times.push(cell.number(), offset);
        if cell.family().is_some() && zones.last() != Some(&zone) {
            zones.push(zone);
        }
    }
    if let [Some(zone)] = zones[..] {
        times.zone = boscage_data::Zone::named(zone).map(|_| zone.into());
    }
    times
}

fn texts(cells: &[Value<'_>]) -> Texts {
    let is_typed = |cell: &&Value| !matches!(cell.family(), None | Some(Family::Texts));
    let spelled = Vec::from_iter(cells.iter().filter(is_typed).map(Value::spell));
    let mut spelled = spelled.iter();
    let all = cells.iter().map(|cell| match cell {
        Value::Text(text) => Some(text.as_bytes()),
        _ => cell.family().and_then(|_| spelled.next()).map(String::as_bytes),
    });
    let mut texts = Texts::collect(all, |text| text);
    let numbers = cells.iter().enumerate().filter(|(_, it)| it.family() == Some(Family::Numbers));
    texts.typed = numbers.map(|(row, cell)| (row, cell.number())).collect();
    texts
}
