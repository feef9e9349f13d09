//! Time zones.

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;

/// A time zone, in which times are seconds since 1970.
#[derive(Clone, Debug)]
pub struct Zone(TimeZone);

impl Zone {
    /// The zone that has a name such as `America/New_York`, `UTC` or `+05:30`.
    pub fn named(name: &str) -> Option<Self> {
        DateTimeParser::new().parse_time_zone(name).ok().map(Self)
    }

    /// The name of every zone in the IANA database, sorted.
    pub fn names() -> Vec<String> {
        let mut names = Vec::from_iter(jiff::tz::db().available().map(|name| name.to_string()));
        names.sort();
        names
    }

    /// The seconds by which the zone's clock is ahead of UTC at an instant.
    pub fn offset_at(&self, utc: f64) -> i32 {
        let (first, last) = (Timestamp::MIN.as_second(), Timestamp::MAX.as_second());
        let instant = Timestamp::from_second((utc.floor() as i64).clamp(first, last));
        instant.map_or(0, |instant| self.0.to_offset(instant).seconds())
    }

    /// Each instant at which the zone's offset changes, with the new offset.
    pub fn transitions(&self) -> impl Iterator<Item = (f64, i32)> {
        let all = self.0.following(Timestamp::MIN);
        all.map(|change| (change.timestamp().as_second() as f64, change.offset().seconds()))
    }

    /// What the zone's clock shows at an instant.
    pub fn clock_at(&self, utc: f64) -> f64 {
        utc + f64::from(self.offset_at(utc))
    }

    /// The instant at which the zone's clock shows a time; the first, if it does so twice.
    pub fn instant_of(&self, clock: f64) -> f64 {
        let offset = crate::time::civil(clock).and_then(|time| {
            let instant = self.0.to_ambiguous_timestamp(time).compatible().ok()?;
            Some(self.0.to_offset(instant).seconds())
        });
        clock - f64::from(offset.unwrap_or_else(|| self.offset_at(clock)))
    }
}
