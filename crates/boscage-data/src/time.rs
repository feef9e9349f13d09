//! The seasonal parts of a date, which carry into rows later than any in training.

use jiff::civil::{DateTime, Time};
use serde::{Deserialize, Serialize};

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
    pub(crate) const ALL: [Self; 3] = [Self::Weekday, Self::Month, Self::Hour];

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
        let time =
            seconds.is_finite().then(|| jiff::Timestamp::from_second(seconds.floor() as i64));
        let Some(Ok(time)) = time else { return f64::NAN };
        let time = jiff::tz::Offset::UTC.to_datetime(time);
        f64::from(match self {
            Self::Weekday => time.weekday().to_monday_zero_offset(),
            Self::Month => time.month(),
            Self::Hour => time.hour(),
        })
    }
}

/// Spells seconds since 1970 in ISO 8601, to the microsecond; a midnight as its date alone.
pub fn spell_time(seconds: f64) -> String {
    const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
    let micros = jiff::SignedDuration::from_micros((seconds * 1e6).round() as i64);
    match EPOCH.checked_add(micros) {
        Ok(time) if time.time() == Time::midnight() => time.date().to_string(),
        Ok(time) => time.to_string(),
        Err(_) => seconds.to_string(),
    }
}
