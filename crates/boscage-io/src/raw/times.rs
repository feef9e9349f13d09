//! A column of times, before it is put on one zone's clock.

use boscage_data::{Error, Meaning, Quantity, Zone};

/// Zones that are tried first, so that offsets get a name which users know.
const WELL_KNOWN: [&str; 8] = [
    "America/New_York",
    "America/Chicago",
    "America/Denver",
    "America/Los_Angeles",
    "Europe/London",
    "Europe/Berlin",
    "Europe/Athens",
    "Australia/Sydney",
];

#[derive(Clone, Debug, Default)]
pub(crate) struct Times {
    /// Seconds since 1970 on the clock shown, or NaN.
    pub(crate) clock: Vec<f64>,
    /// The seconds by which that clock is ahead of UTC. Rows beyond the end do not say.
    offsets: Vec<Option<i32>>,
    /// The zone, if the column names one.
    pub(crate) zone: Option<String>,
    pub(crate) quantity: Quantity,
}

impl Times {
    /// Times that belong to no zone.
    pub(crate) fn naive(clock: Vec<f64>, quantity: Quantity) -> Self {
        Self { clock, quantity, ..Self::default() }
    }

    /// Instants, on the clock of a zone.
    pub(crate) fn zoned(mut utc: Vec<f64>, name: &str) -> Result<Self, Error> {
        let zone = find_zone(name)?;
        let offsets = utc.iter_mut().map(|seconds| {
            let offset = zone.offset_at(*seconds);
            *seconds += f64::from(offset);
            Some(offset)
        });
        let offsets = offsets.collect();
        Ok(Self { clock: utc, offsets, zone: Some(name.into()), quantity: Quantity::Plain })
    }

    /// The times of a table's column.
    pub(crate) fn meant(mut clock: Vec<f64>, meaning: &Meaning) -> Result<Self, Error> {
        let Some(name) = &meaning.zone else {
            return Ok(Self::naive(clock, meaning.quantity.clone()));
        };
        let zone = find_zone(name)?;
        clock.iter_mut().for_each(|seconds| *seconds = zone.instant_of(*seconds));
        Self::zoned(clock, name)
    }

    #[inline]
    pub(crate) fn push(&mut self, seconds: f64, offset: Option<i32>) {
        if offset.is_some() {
            self.offsets.resize(self.clock.len(), None);
            self.offsets.push(offset);
        }
        self.clock.push(seconds);
    }

    pub(crate) fn append(&mut self, other: Self) {
        if !other.offsets.is_empty() {
            self.offsets.resize(self.clock.len(), None);
            self.offsets.extend(other.offsets);
        }
        self.clock.extend(other.clock);
        if self.zone != other.zone {
            self.zone = None;
        }
    }

    /// The times as they are shown, and the zone whose clock that is, if there is one.
    pub(crate) fn into_shown(mut self) -> (Vec<f64>, Option<String>) {
        let zone = self.zone.take().or_else(|| self.zone_of_offsets());
        (self.clock, zone)
    }

    /// The times on the clock of a zone. One that has no offset is taken to be on it already.
    pub(crate) fn into_zone(mut self, name: Option<&str>) -> Result<Vec<f64>, Error> {
        let differs = |name: &&str| !self.offsets.is_empty() && self.zone.as_deref() != Some(name);
        if let Some(zone) = name.filter(differs).map(find_zone).transpose()? {
            for (seconds, offset) in self.clock.iter_mut().zip(self.offsets) {
                *seconds = offset.map_or(*seconds, |by| zone.clock_at(*seconds - f64::from(by)));
            }
        }
        Ok(self.clock)
    }

    /// A zone that has the offset of every row. Local times from many places have none.
    fn zone_of_offsets(&self) -> Option<String> {
        let present = self.clock.iter().enumerate().filter(|(_, seconds)| !seconds.is_nan());
        let rows =
            present.map(|(row, &seconds)| (seconds, self.offsets.get(row).copied().flatten()));
        let first = rows.clone().next()?.1?;
        if self.quantity == Quantity::TimeOfDay {
            return None;
        }
        if rows.clone().all(|(_, offset)| offset == Some(first)) {
            let (sign, minutes) = (if first < 0 { '-' } else { '+' }, first.abs() / 60);
            let fixed = format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60);
            return Some(if first == 0 { "UTC".into() } else { fixed })
                .filter(|name| Zone::named(name).is_some());
        }
        let sample = Vec::from_iter(rows.step_by(self.clock.len().div_ceil(20_000)));
        let fits = |zone: Zone| {
            sample.iter().all(|&(seconds, offset)| {
                offset.is_some_and(|by| zone.offset_at(seconds - f64::from(by)) == by)
            })
        };
        let mut names = WELL_KNOWN.map(String::from).into_iter().chain(Zone::names());
        names.find(|name| Zone::named(name).is_some_and(fits))
    }
}

fn find_zone(name: &str) -> Result<Zone, Error> {
    Zone::named(name).ok_or_else(|| Error::Zone(name.into()))
}
