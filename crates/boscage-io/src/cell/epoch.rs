//! Times as seconds since 1970.

use jiff::civil::{Date, DateTime, Time};

#[inline]
pub(crate) fn seconds(date: Date, time: Time) -> f64 {
    const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
    date.to_datetime(time).duration_since(EPOCH).as_secs_f64()
}

/// Ticks as seconds, rounded just as their text would be.
#[inline]
pub(crate) fn from_ticks(ticks: i64, per_second: i64) -> f64 {
    (ticks / per_second) as f64 + (ticks % per_second) as f64 / per_second as f64
}
