//! Lengths of time, as pandas, Python, SQL and ISO 8601 write them.

use jiff::{Span, SpanRelativeTo};

use super::number::is_digits;

const DAY: f64 = 86_400.0;

/// The seconds in `1 days 02:03:04`, `26:03:04`, `P1DT2H` or `INTERVAL '1 02:03:04' DAY TO SECOND`.
pub(crate) fn parse(text: &str) -> Option<f64> {
    if let Some(interval) = text.strip_prefix("INTERVAL '") {
        let (sign, rest) = signed(interval.strip_suffix("' DAY TO SECOND")?);
        let (days, time) = rest.split_once(' ')?;
        return Some(sign * (whole(days)? * DAY + clock(time)?));
    }
    // As pandas writes ISO 8601, only the days have the sign.
    if let Some((days, time)) = text.strip_prefix("P-").and_then(|rest| rest.split_once("DT")) {
        return Some(parse(&format!("PT{time}"))? - whole(days)? * DAY);
    }
    let (sign, rest) = signed(text);
    if rest.starts_with('P') {
        let span: Span = text.parse().ok()?;
        return Some(span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.as_secs_f64());
    }
    let Some((days, time)) = rest.split_once(" day") else { return Some(sign * clock(rest)?) };
    // Only the days have the sign: an hour less than none is `-1 days +23:00:00`.
    let time = time.strip_prefix('s').unwrap_or(time).trim_start_matches([',', ' ', '+']);
    Some(sign * whole(days)? * DAY + if time.is_empty() { 0.0 } else { clock(time)? })
}

fn signed(text: &str) -> (f64, &str) {
    text.strip_prefix('-').map_or((1.0, text), |rest| (-1.0, rest))
}

fn whole(text: &str) -> Option<f64> {
    text.parse().ok().filter(|_| is_digits(text))
}

fn clock(text: &str) -> Option<f64> {
    let (hours, rest) = text.split_once(':')?;
    let (minutes, seconds) = rest.split_once(':')?;
    let sixtieth = |text: &str| {
        let (two, fraction) = text.split_once('.').unwrap_or((text, "0"));
        let fits = two.len() == 2 && is_digits(two) && is_digits(fraction);
        text.parse::<f64>().ok().filter(|&value| fits && value < 60.0)
    };
    Some(whole(hours)? * 3600.0 + sixtieth(minutes)? * 60.0 + sixtieth(seconds)?)
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn usual_spellings_give_seconds() {
        for (text, seconds) in [
            ("1 days 02:03:04.500000", 93_784.5),
            ("1 day, 2:03:04", 93_784.0),
            ("-1 days +23:00:00", -3600.0),
            ("3 days", 259_200.0),
            ("26:03:04", 93_784.0),
            ("P1DT2H3M4S", 93_784.0),
            ("P-1DT23H0M0S", -3600.0),
            ("INTERVAL '-1 02:03:04' DAY TO SECOND", -93_784.0),
        ] {
            assert_eq!(parse(text), Some(seconds), "{text}");
        }
        for text in ["P1", "Paris", "P1M", "1 daylight", "1:2:3", "12", "a day"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
