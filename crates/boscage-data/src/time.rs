//! The seasonal parts of a date, which carry into rows later than any in training.

use jiff::civil::{DateTime, Time};
use jiff::{Span, SpanRound, Unit};
use serde::{Deserialize, Serialize};

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// A feature derived from a time column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TimePart {
    /// 0 for Monday to 6 for Sunday.
    Weekday,
    /// 1 for January to 12 for December.
    Month,
    /// 0 to 23.
    Hour,
}

impl TimePart {
    /// Every part, in the order of their features.
    pub const ALL: [Self; 3] = [Self::Weekday, Self::Month, Self::Hour];

    /// The parts in which some of these times differ.
    pub fn varying(times: &[f64]) -> Vec<Self> {
        let varies = |part: &Self| {
            let mut values = times.iter().map(|&time| part.of(time)).filter(|v| !v.is_nan());
            values.next().is_some_and(|first| values.any(|value| value != first))
        };
        Self::ALL.into_iter().filter(varies).collect()
    }

    /// The part's name, as it follows the column's in a feature's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Weekday => "weekday",
            Self::Month => "month",
            Self::Hour => "hour",
        }
    }

    /// This part of a time given in seconds since 1970; NaN if the calendar has no such time.
    pub fn of(self, seconds: f64) -> f64 {
        let Some(time) = civil(seconds) else { return f64::NAN };
        f64::from(match self {
            Self::Weekday => time.weekday().to_monday_zero_offset(),
            Self::Month => time.month(),
            Self::Hour => time.hour(),
        })
    }
}

/// The whole second that seconds since 1970 fall in, if the calendar has it.
pub(crate) fn civil(seconds: f64) -> Option<DateTime> {
    let whole = seconds.is_finite().then(|| seconds.floor() as i64)?;
    match jiff::Timestamp::from_second(whole) {
        Ok(time) => Some(jiff::tz::Offset::UTC.to_datetime(time)),
        // Timestamps end a day before the year 9999 does.
        Err(_) => EPOCH.checked_add(jiff::SignedDuration::from_secs(whole)).ok(),
    }
}

/// Spells the time of day alone.
pub fn spell_clock(seconds: f64) -> String {
    let micros = jiff::SignedDuration::from_micros((seconds * 1e6).round() as i64);
    Time::midnight().wrapping_add(micros).to_string()
}

/// Spells a length of time as `2d 3h 30m`, if it is under some thousands of years.
pub(crate) fn spell_duration(seconds: f64) -> Option<String> {
    let micros = Some((seconds * 1e6).round()).filter(|micros| micros.is_finite())?;
    let in_days = SpanRound::new().largest(Unit::Day).days_are_24_hours();
    let span = Span::new().try_microseconds(micros as i64).and_then(|span| span.round(in_days));
    span.ok().map(|span| format!("{span:#}"))
}

/// Spells seconds since 1970 in ISO 8601, to the microsecond; a midnight as its date alone.
pub fn spell_time(seconds: f64) -> String {
    let micros = jiff::SignedDuration::from_micros((seconds * 1e6).round() as i64);
    match EPOCH.checked_add(micros) {
        Ok(time) if time.time() == Time::midnight() => time.date().to_string(),
        Ok(time) => time.to_string(),
        Err(_) => seconds.to_string(),
    }
}
