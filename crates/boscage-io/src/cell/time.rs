//! Dates and times as people write them.

use std::borrow::Cow;

use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;

use super::epoch::seconds;
use super::period::Frequency;
use super::word::is_code;

/// Spellings that can be read one way only.
const DATES: [&str; 39] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d %b %Y",
    "%d %B %Y",
    "%d %b, %Y",
    "%d %B, %Y",
    "%d %b %y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%d/%b/%Y",
    "%Y-%b-%d",
    "%d-%B-%Y",
    "%b. %d, %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%d. %B %Y",
    "%d. %b %Y",
    "%b-%d-%Y",
    "%b/%d/%Y",
    "%b %d, %y",
    "%Y %b %d",
    "%Y_%m_%d",
    "%Y. %m. %d.",
    "%Y-%m-%d_%H-%M-%S",
    "%Y:%m:%d %H:%M:%S",
    "%Y%m%dT%H%M%S",
    "%Y%m%d %H:%M:%S",
    "%Y年%m月%d日",
    "%Y%m%d",
    "%Y-%m",
    "%YM%m",
    "%m/%Y",
    "%b %Y",
    "%B %Y",
    "%b-%Y",
    "%b-%y",
];
const CLOCKS: [&str; 5] = ["%I:%M:%S%.f %p", "%I:%M %p", "%I %p", "%H:%M:%S%.f", "%H:%M"];

/// What a cell says, in seconds since 1970 on the clock that it shows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    /// For each [`DateOrder`](boscage_data::DateOrder); NaN if it is no date in that order.
    pub(crate) seconds: [f64; 3],
    /// The seconds by which its clock is ahead of UTC, if it says.
    pub(crate) offset: Option<i32>,
    pub(crate) form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Missing,
    /// A date that can be read one way only.
    Certain,
    /// A time alone, which is put on 1970-01-01.
    Clock,
    /// Three numbers with this between them.
    Numbers(u8),
}

impl Reading {
    pub(crate) const MISSING: Self =
        Self { seconds: [f64::NAN; 3], offset: None, form: Form::Missing };

    pub(crate) fn certain((seconds, offset): (f64, Option<i32>)) -> Self {
        let form = if seconds.is_nan() { Form::Missing } else { Form::Certain };
        Self { seconds: [seconds; 3], offset, form }
    }

    /// The time, if every order that gives one gives the same.
    pub(crate) fn only(&self) -> Option<f64> {
        let mut valid = self.seconds.into_iter().filter(|seconds| !seconds.is_nan());
        valid.next().filter(|&first| valid.all(|other| other == first))
    }
}

/// Reads a date, a time of day or both.
pub(crate) fn parse(text: &str) -> Option<Reading> {
    if !(3..=96).contains(&text.len()) || !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    if let Some(found) = iso(text.as_bytes()) {
        return Some(Reading::certain(found));
    }
    // Each spelling begins with a digit, a quarter, or the name of a month or a day.
    let start = text.as_bytes();
    if !(start[0].is_ascii_digit()
        || start[0] == b'Q'
        || start[..3].iter().all(u8::is_ascii_alphabetic))
    {
        return None;
    }
    let weekday = ["%A, ", "%a, ", "%A ", "%a "].iter().find_map(|format| prefix(format, text));
    let mut text = without_ordinal(weekday.map_or(text, |(_, rest)| rest));
    if text.contains("Sept") && !text.contains("Septe") {
        text = text.replace("Sept", "Sep").into();
    }
    let reordered = with_clock_last(&text);
    let text: &str = reordered.as_deref().unwrap_or(&text);
    let certain = || {
        let date = DATES.iter().find_map(|format| date_time(format, text));
        date.or_else(|| Some((period(text)?, None))).map(Reading::certain)
    };
    let alone = || {
        let (time, offset) = clock(text)?;
        Some(Reading {
            seconds: [seconds(Date::constant(1970, 1, 1), time); 3],
            offset,
            form: Form::Clock,
        })
    };
    three_numbers(text).or_else(certain).or_else(alone)
}

/// The quick way for what programs write: ISO 8601, as `2024-03-05` or `2024-03-05T14:30:00Z`.
#[inline]
pub(crate) fn iso(text: &[u8]) -> Option<(f64, Option<i32>)> {
    let [b'0'..=b'9', _, _, _, b'-', ..] = text else { return None };
    if let Some(found) = to_the_second(text) {
        return Some(found);
    }
    let pieces = Pieces::parse(text).ok()?;
    let offset = pieces.to_numeric_offset().map(|offset| offset.seconds());
    Some((seconds(pieces.date(), pieces.time().unwrap_or(Time::midnight())), offset))
}

/// The commonest of those, whose fields lie at fixed places.
#[inline]
fn to_the_second(text: &[u8]) -> Option<(f64, Option<i32>)> {
    let (fixed, zone) = text.split_first_chunk::<19>()?;
    let (
        [_, _, _, _, b'-', _, _, b'-', _, _, b'T' | b' ', _, _, b':', _, _, b':', _, _],
        [] | [b'Z'],
    ) = (fixed, zone)
    else {
        return None;
    };
    let pair = |at: usize| {
        let [tens, ones] = [fixed[at], fixed[at + 1]].map(|byte| byte.wrapping_sub(b'0'));
        (tens < 10 && ones < 10).then(|| (tens * 10 + ones) as i8)
    };
    let date =
        Date::new(i16::from(pair(0)?) * 100 + i16::from(pair(2)?), pair(5)?, pair(8)?).ok()?;
    let time = Time::new(pair(11)?, pair(14)?, pair(17)?, 0).ok()?;
    Some((seconds(date, time), (!zone.is_empty()).then_some(0)))
}

/// Reads `5/3/24`, `05.03.2024` or `24-03-05 14:30` in each order that makes it a date.
fn three_numbers(text: &str) -> Option<Reading> {
    let separator =
        text.bytes().find(|byte| !byte.is_ascii_digit()).filter(|b| b"/-.".contains(b))?;
    let (first, rest) = text.split_once(separator as char)?;
    let (middle, rest) = rest.trim_start().split_once(separator as char)?;
    let rest = rest.trim_start();
    let (last, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    let are_pairs = [first, middle, last].iter().all(|field| field.len() == 2);
    // `1.2.10` is a version.
    let fits = last.len() == 4 || last.len() == 2 && (are_pairs || separator != b'.');
    if !fits || first.len() > 2 || middle.len() > 2 || middle.starts_with(['+', '-']) {
        return None;
    }
    let (time, offset) = time_after_date(rest)?;
    let read = |year: &str, month: &str, day: &str| {
        let year = match (year.len(), year.parse::<i16>().ok()?) {
            (2, year) => year + if year < 69 { 2000 } else { 1900 },
            (_, year) => year,
        };
        Some(seconds(Date::new(year, month.parse().ok()?, day.parse().ok()?).ok()?, time))
    };
    let year_first = read(first, middle, last).filter(|_| are_pairs);
    let all = [read(last, middle, first), read(last, first, middle), year_first];
    let seconds = all.map(|seconds| seconds.unwrap_or(f64::NAN));
    (all != [None; 3]).then_some(Reading { seconds, offset, form: Form::Numbers(separator) })
}

/// The start of a calendar quarter, or of a week: `2024-W10`, or `2024-03-04/2024-03-10`.
fn period(text: &str) -> Option<f64> {
    match text.split_once('/') {
        Some((start, end)) => iso(end.as_bytes()).and(iso(start.as_bytes())).map(|(at, _)| at),
        None if text.len() == 8 && text.contains("-W") => {
            Some(seconds(Date::strptime("%G-W%V-%u", format!("{text}-1")).ok()?, Time::midnight()))
        }
        None => Frequency::Months { length: 3, early: 0 }.parse(text),
    }
}

/// `March 5th 2024` as `March 5 2024`, and `5th of March` as `5 March`.
fn without_ordinal(text: &str) -> Cow<'_, str> {
    let ends_number = |&at: &usize| text.as_bytes()[at - 1].is_ascii_digit();
    let is_suffix = |&at: &usize| matches!(text.get(at..at + 2), Some("st" | "nd" | "rd" | "th"));
    match (1..text.len()).filter(ends_number).find(is_suffix) {
        Some(at) => [&text[..at], text[at + 2..].trim_start_matches(" of")].concat().into(),
        None => text.into(),
    }
}

/// `Mar 5 14:30:00 UTC 2024` as `Mar 5 2024 14:30:00 UTC`, and `14:30 5/3/24` as `5/3/24 14:30`.
fn with_clock_last(text: &str) -> Option<String> {
    let (before, last) = text.rsplit_once(' ')?;
    let colon = before.find(':')?;
    let (start, clock) = before.split_at(before[..colon].rfind(' ').map_or(0, |at| at + 1));
    let is_date = last.starts_with(|c: char| c.is_ascii_digit()) && !last.contains(':');
    is_date.then(|| format!("{start}{last} {}", clock.trim_end_matches([',', ' '])))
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

fn date_time(format: &str, text: &str) -> Option<(f64, Option<i32>)> {
    let (parts, rest) = prefix(format, text)?;
    let year = parts.year().filter(|&year| year >= 1000 || year > 0 && text.starts_with("00"))?;
    let date = Date::new(year, parts.month()?, parts.day().unwrap_or(1)).ok()?;
    // jiff takes short fields, so `2024-5` would pass for a date.
    let shortest = match format {
        _ if year < 1000 => 10,
        "%Y%m%d" => 8,
        "%b-%y" => 6,
        _ if parts.day().is_none() => 7,
        _ => 6,
    };
    if text.len() - rest.len() < shortest || (format == "%Y%m%d" && text.contains(' ')) {
        return None;
    }
    let (time, offset) = match parts.to_time() {
        Ok(time) if parts.hour().is_some() => (time, zone(rest.trim_start())?),
        _ => time_after_date(rest)?,
    };
    Some((seconds(date, time), offset))
}

fn time_after_date(rest: &str) -> Option<(Time, Option<i32>)> {
    if rest.is_empty() {
        return Some((Time::midnight(), None));
    }
    let time = rest.strip_prefix([' ', 'T', ',', ':'])?.trim_start();
    let time = time.trim_start_matches("at ").trim_start_matches("- ");
    // Alone, `14.30` is a number.
    clock(time).or_else(|| clock(&time.replacen('.', ":", 2)).filter(|_| !time.contains(':')))
}

fn clock(text: &str) -> Option<(Time, Option<i32>)> {
    let text: Cow<'_, str> = match text.ends_with(".m.") {
        true => text.replace(".m.", "m").into(),
        false => text.into(),
    };
    let has_meridiem = text.contains(['M', 'm']);
    CLOCKS[if has_meridiem { 0 } else { 3 }..].iter().find_map(|format| {
        let (parts, rest) = prefix(format, &text)?;
        let offset = zone(rest.trim_start())?;
        Some((parts.to_time().ok()?, offset))
    })
}

/// Reads what follows a time. A name such as `CST` stands for several offsets, and gives none.
fn zone(text: &str) -> Option<Option<i32>> {
    // JavaScript and Go name the zone after its offset.
    let named = text.split_once(' ').filter(|&(offset, name)| {
        offset.contains(['+', '-']) && (name.starts_with('(') || is_code(name))
    });
    let text = named.map_or(text, |(offset, _)| offset);
    let offset = text.trim_start_matches(|c: char| c.is_ascii_uppercase());
    let name = &text[..text.len() - offset.len()];
    let is_utc = matches!(name, "Z" | "UTC" | "GMT");
    if !(name.is_empty() || is_utc || (3..=4).contains(&name.len())) {
        return None;
    }
    if offset.is_empty() {
        return Some(is_utc.then_some(0));
    }
    let digits = offset.strip_prefix(['+', '-'])?.replace(':', "");
    let number = i32::from(digits.parse::<u16>().ok()?);
    let minutes = if digits.len() > 2 { number / 100 * 60 + number % 100 } else { number * 60 };
    Some(Some(if offset.starts_with('-') { -60 } else { 60 } * minutes))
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
            ("March 5th 2024", 0.0),
            ("5th of March 2024 at 2 PM", 50400.0),
            ("2024Q1", -64.0 * 86400.0),
            ("2024-03-05/2024-03-11", 0.0),
            ("2 p.m.", 50400.0 - MARCH_5),
            ("5-Mar-24", 0.0),
            ("Tuesday, March 5, 2024", 0.0),
            ("5 Mar 24", 0.0),
            ("Tuesday 5 March 2024", 0.0),
            ("05. March 2024", 0.0),
            ("Mar-05-2024", 0.0),
            ("Mar 05, 24", 0.0),
            ("2024 Mar 05", 0.0),
            ("2024_03_05", 0.0),
            ("2024-W10", -86400.0),
            ("2024:03:05 14:30:00", 52200.0),
            ("20240305T143000Z", 52200.0),
            ("05-MAR-24 02.30.00.000000 PM", 52200.0),
            ("2024-03-05 14.30", 52200.0),
            ("2024-Mar-05", 0.0),
            ("5-March-2024", 0.0),
            ("Mar. 5, 2024", 0.0),
            ("Tue Mar  5 14:30:00 2024", 52200.0),
            ("05/Mar/2024:14:30:00 +0100", 52200.0),
            ("Tue Mar 05 14:30:00 UTC 2024", 52200.0),
            ("Tue Mar 05 14:30:00 +0000 2024", 52200.0),
            ("Tue Mar 05 2024 14:30:00 GMT+0100 (Central European Standard Time)", 52200.0),
            ("2:30 PM, 2024-03-05", 52200.0),
            ("2024-03-05 - 14:30", 52200.0),
            ("2024-03-05_14-30-00", 52200.0),
            ("20240305 14:30:00", 52200.0),
            ("5 March, 2024", 0.0),
            ("15. 3. 2024", 10.0 * 86400.0),
            ("2024. 03. 05.", 0.0),
            ("5 Sept 2024", 184.0 * 86400.0),
            ("2024M03", -4.0 * 86400.0),
            ("Mar-24", -4.0 * 86400.0),
            ("2024-03", -4.0 * 86400.0),
            ("2024-03-05T14:30:00.5+01:00", 52200.5),
            ("2024-03-05 14:30:00 UTC", 52200.0),
            ("Tue, 05 Mar 2024 14:30:00 GMT", 52200.0),
            ("Mar 5, 2024, 2:30 pm", 52200.0),
            ("14:30", 52200.0 - MARCH_5),
        ] {
            assert_eq!(parse(text).and_then(|it| it.only()), Some(MARCH_5 + after), "{text}");
        }
    }

    #[test]
    fn day_month_and_year_are_each_tried_first() {
        let all = |text| parse(text).unwrap().seconds.map(boscage_data::spell_time);
        let valid = |text| parse(text).unwrap().seconds.map(|seconds| !seconds.is_nan());
        assert_eq!(all("05.03.24"), ["2024-03-05", "2024-05-03", "2005-03-24"]);
        assert_eq!(all("5.3.2024 12:30AM")[0], "2024-03-05T00:30:00");
        assert_eq!(valid("5/3/24"), [true, true, false]);
        assert_eq!(valid("03.28.2024"), [false, true, false]);
    }

    #[test]
    fn an_offset_is_kept_apart() {
        for (zone, offset) in [
            ("", None),
            (" CST", None),
            ("Z", Some(0)),
            (" GMT", Some(0)),
            (" -0330", Some(-12_600)),
            (" +0100 CET", Some(3600)),
        ] {
            assert_eq!(parse(&format!("2024-03-05 14:30:00{zone}")).unwrap().offset, offset);
        }
    }

    #[test]
    fn other_texts_are_not_dates() {
        for text in [
            "1.2.10",
            "2024-5",
            "10-14",
            "2024-02-30",
            "31/31/2024",
            "May",
            "3/4",
            "113803",
            "14.30",
            "1000:05:03",
        ] {
            assert!(parse(text).is_none(), "{text}");
        }
    }
}
