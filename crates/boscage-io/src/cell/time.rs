//! Dates and times as people write them.

pub(crate) use boscage_data::spell_time as spell;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::DateTimeParser;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// Spellings that can be read one way only.
const DATES: [&str; 27] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%d %b %Y",
    "%d %B %Y",
    "%d %b %y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%d/%b/%Y",
    "%Y-%b-%d",
    "%d-%B-%Y",
    "%b. %d, %Y",
    "%b %d %H:%M:%S %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%Y年%m月%d日",
    "%Y%m%d",
    "%Y-%m",
    "%m/%Y",
    "%b %Y",
    "%B %Y",
    "%b-%Y",
    "%b-%y",
];
const DAY_FIRST: [&str; 4] = ["%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d-%m-%y"];
const MONTH_FIRST: [&str; 4] = ["%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%m-%d-%y"];
const CLOCKS: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

/// Seconds since 1970 if the day comes first, and if the month does; `None` if neither is a date.
///
/// A zone is passed over, so that the hour is the one shown. A time alone is on 1970-01-01.
pub(crate) fn parse(text: &str) -> Option<[Option<f64>; 2]> {
    if !(4..=64).contains(&text.len()) || !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    if let Some(seconds) = iso(text.as_bytes()) {
        return Some([Some(seconds); 2]);
    }
    let weekday = ["%A, ", "%a, ", "%a "].iter().find_map(|format| prefix(format, text));
    let text = weekday.map_or(text, |(_, rest)| rest);
    let first_fit = |formats: &[&str]| formats.iter().find_map(|format| date_time(format, text));
    let certain = first_fit(&DATES).or_else(|| clock(text).map(|time| seconds(EPOCH.date(), time)));
    match certain {
        Some(_) => Some([certain; 2]),
        None => Some([first_fit(&DAY_FIRST), first_fit(&MONTH_FIRST)]).filter(|&r| r != [None; 2]),
    }
}

/// The quick way for what programs write: ISO 8601, as `2024-03-05` or `2024-03-05T14:30:00Z`.
pub(crate) fn iso(text: &[u8]) -> Option<f64> {
    static PARSER: DateTimeParser = DateTimeParser::new();
    let text = text.strip_suffix(b"Z").unwrap_or(text);
    let [b'1'..=b'9', _, _, _, b'-', ..] = text else { return None };
    PARSER.parse_datetime(text).ok().map(|time| seconds(time.date(), time.time()))
}

fn prefix<'a>(format: &str, text: &'a str) -> Option<(BrokenDownTime, &'a str)> {
    // jiff's errors allocate, and this spares most of them.
    let named = matches!(format.as_bytes()[1], b'a' | b'A' | b'b' | b'B');
    if named == text.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let (parts, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    Some((parts, text.get(length..)?))
}

fn date_time(format: &str, text: &str) -> Option<f64> {
    let (parts, rest) = prefix(format, text)?;
    let year = parts.year().filter(|&year| year >= 1000)?;
    let date = Date::new(year, parts.month()?, parts.day().unwrap_or(1)).ok()?;
    // jiff takes short fields, so `1.2.10` and `2024-5` would pass for dates.
    let shortest = match format {
        "%d.%m.%y" | "%Y%m%d" => 8,
        "%b-%y" => 6,
        _ if parts.day().is_none() => 7,
        _ => 6,
    };
    if text.len() - rest.len() < shortest || (format == "%Y%m%d" && text.contains(' ')) {
        return None;
    }
    let time = match rest {
        "" => parts.to_time().unwrap_or(Time::midnight()),
        _ => clock(rest.strip_prefix([' ', 'T', ',', ':'])?.trim_start())?,
    };
    Some(seconds(date, time))
}

fn clock(text: &str) -> Option<Time> {
    let has_meridiem = text.contains(['M', 'm']);
    CLOCKS[if has_meridiem { 0 } else { 2 }..].iter().find_map(|format| {
        let (parts, rest) = prefix(format, text)?;
        let is_zone = |zone: &str| {
            let offset = zone.trim_start_matches(|c: char| c.is_ascii_uppercase());
            let is_offset = |digits: &str| digits.bytes().all(|b| b.is_ascii_digit() || b == b':');
            let name = &zone[..zone.len() - offset.len()];
            (name.is_empty() || name == "Z" || (3..=4).contains(&name.len()))
                && (offset.is_empty() || offset.strip_prefix(['+', '-']).is_some_and(is_offset))
        };
        is_zone(rest.trim_start()).then(|| parts.to_time().ok())?
    })
}

fn seconds(date: Date, time: Time) -> f64 {
    date.to_datetime(time).duration_since(EPOCH).as_secs_f64()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `date -u -d 2024-03-05 +%s`
    const MARCH_5: f64 = 1_709_596_800.0;

    #[test]
    fn usual_spellings_give_the_clock_shown() {
        for (text, after) in [
            ("2024-03-05", 0.0),
            ("2024/3/5", 0.0),
            ("05.03.24", 0.0),
            ("5-Mar-24", 0.0),
            ("Tuesday, March 5, 2024", 0.0),
            ("5 Mar 24", 0.0),
            ("2024-Mar-05", 0.0),
            ("5-March-2024", 0.0),
            ("Mar. 5, 2024", 0.0),
            ("Tue Mar  5 14:30:00 2024", 52200.0),
            ("05/Mar/2024:14:30:00 +0100", 52200.0),
            ("Mar-24", -4.0 * 86400.0),
            ("2024-03", -4.0 * 86400.0),
            ("2024-03-05T14:30:00.5+01:00", 52200.5),
            ("2024-03-05 14:30:00 UTC", 52200.0),
            ("Tue, 05 Mar 2024 14:30:00 GMT", 52200.0),
            ("Mar 5, 2024, 2:30 pm", 52200.0),
            ("5.3.2024 12:30AM", 1800.0),
            ("14:30", 52200.0 - MARCH_5),
        ] {
            assert_eq!(parse(text), Some([Some(MARCH_5 + after); 2]), "{text}");
        }
    }

    #[test]
    fn day_and_month_are_tried_both_ways() {
        assert_eq!(parse("5/3/24"), Some([Some(MARCH_5), Some(MARCH_5 + 59.0 * 86400.0)]));
        assert_eq!(parse("03-15-2024"), Some([None, Some(MARCH_5 + 10.0 * 86400.0)]));
    }

    #[test]
    fn other_texts_are_not_dates() {
        for text in
            ["1.2.10", "2024-5", "10-14", "2024-02-30", "31/31/2024", "May", "3/4", "113803"]
        {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
