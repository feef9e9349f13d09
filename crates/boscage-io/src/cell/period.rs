//! Periods, which pandas numbers from the one that holds 1970-01-01. A period is its start.

use jiff::civil::{Date, Time};

use super::epoch;
use super::number::is_digits;

const MONTHS: [&str; 12] =
    ["DEC", "NOV", "OCT", "SEP", "AUG", "JUL", "JUN", "MAY", "APR", "MAR", "FEB", "JAN"];
const DAYS: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];

/// The length of a period, and where it ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Frequency {
    /// So many months, of which the year's last ends `early` months before December does.
    Months {
        length: i64,
        early: i64,
    },
    /// Weeks that end so many days after Sunday.
    Weeks(i64),
    Weekdays,
    Seconds(i64),
    PerSecond(i64),
}

impl Frequency {
    /// The frequency that pandas calls `M`, `Q-DEC`, `W-SUN`, `h` and so on.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let name = name.trim_start_matches(|c: char| c.is_ascii_digit());
        let (unit, end) = name.split_once('-').unwrap_or((name, ""));
        let among = |ends: &[&str]| {
            ends.iter().position(|&known| known == end || end.is_empty()).map(|at| at as i64)
        };
        Some(match unit {
            "Y" | "A" => Self::Months { length: 12, early: among(&MONTHS)? },
            "Q" => Self::Months { length: 3, early: among(&MONTHS)? },
            "M" => Self::Months { length: 1, early: 0 },
            "W" => Self::Weeks(among(&DAYS)?),
            "B" => Self::Weekdays,
            "D" => Self::Seconds(86_400),
            "h" | "H" => Self::Seconds(3600),
            "min" | "T" => Self::Seconds(60),
            "s" | "S" => Self::Seconds(1),
            "ms" | "L" => Self::PerSecond(1000),
            "us" | "U" => Self::PerSecond(1_000_000),
            "ns" | "N" => Self::PerSecond(1_000_000_000),
            _ => return None,
        })
    }

    pub(crate) fn is_yearly(self) -> bool {
        matches!(self, Self::Months { length: 12, .. })
    }

    pub(crate) fn is_fiscal(self) -> bool {
        matches!(self, Self::Months { early: 1.., .. })
    }

    /// The seconds since 1970 at which a period starts; NaN if the calendar has no such time.
    pub(crate) fn start(self, ordinal: i64) -> f64 {
        let day = |day: f64| day * 86_400.0;
        match self {
            Self::Months { length, early } => {
                let month = ordinal.saturating_mul(length).saturating_sub(early);
                let year = i16::try_from(month.div_euclid(12) + 1970).ok();
                let date = year.and_then(|y| Date::new(y, month.rem_euclid(12) as i8 + 1, 1).ok());
                date.map_or(f64::NAN, |date| epoch::seconds(date, Time::midnight()))
            }
            // 1970 began on a Thursday.
            Self::Weeks(end) => day(ordinal as f64 * 7.0 + end as f64 - 10.0),
            Self::Weekdays => {
                let from_monday = ordinal as f64 + 3.0;
                day(from_monday.div_euclid(5.0) * 7.0 + from_monday.rem_euclid(5.0) - 3.0)
            }
            Self::Seconds(length) => ordinal as f64 * length as f64,
            Self::PerSecond(ticks) => epoch::from_ticks(ordinal, ticks),
        }
    }

    /// The start of the year `2024` or the quarter `2024Q1`, which depends on where years end.
    pub(crate) fn parse(self, text: &str) -> Option<f64> {
        let year = |text: &str| {
            text.parse::<i64>()
                .ok()
                .filter(|_| text.len() == 4 && is_digits(text))
                .map(|y| y - 1970)
        };
        let ordinal = match self {
            Self::Months { length: 12, .. } => year(text.strip_suffix(".0").unwrap_or(text))?,
            Self::Months { length: 3, .. } => {
                let (of_year, quarter) = match text.split_once('Q')? {
                    ("", rest) => rest.split_once([' ', '-']).map(|(quarter, of)| (of, quarter))?,
                    (of, quarter) => (of.trim_end_matches([' ', '-']), quarter),
                };
                year(of_year)? * 4 + ["1", "2", "3", "4"].iter().position(|&q| q == quarter)? as i64
            }
            _ => return None,
        };
        Some(self.start(ordinal))
    }
}

#[cfg(test)]
mod tests {
    use boscage_data::spell_time;

    use super::*;

    /// From `pandas.Period("2024-03-05", frequency)`, its `ordinal` and `start_time`.
    #[test]
    fn a_period_starts_where_pandas_says() {
        for (frequency, ordinal, start) in [
            ("Y-DEC", 54, "2024-01-01"),
            ("Y-JUN", 54, "2023-07-01"),
            ("Q-DEC", 216, "2024-01-01"),
            ("Q-JAN", 220, "2024-02-01"),
            ("M", 650, "2024-03-01"),
            ("W-SUN", 2828, "2024-03-04"),
            ("W-WED", 2827, "2024-02-29"),
            ("B", 14133, "2024-03-05"),
            ("h", 474_888, "2024-03-05"),
        ] {
            let found = Frequency::named(frequency).unwrap().start(ordinal);
            assert_eq!(spell_time(found), start, "{frequency}");
        }
    }
}
