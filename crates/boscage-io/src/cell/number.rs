//! Numbers as people write them.

use crate::options::Decimal;

const CURRENCIES: [&str; 19] = [
    "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "₪", "R$", "US$", "kr", "zł", "Kč", "CHF", "EUR",
    "GBP", "USD",
];

/// What a number's text says about the decimal mark of its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Clue {
    Nothing,
    /// It is a number only with this decimal mark.
    Proof(Decimal),
    /// As `1.234`: read with this decimal mark, but a thousand times as much with the other.
    Doubt(Decimal),
}

/// Whether the text is digits that a number would not keep: `007`, or more than a double holds.
pub(crate) fn is_id(text: &str) -> bool {
    let padded = is_padded(text);
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    let long = || text.len() > 15 && !text.parse::<u64>().is_ok_and(|value| value <= 1 << 53);
    is_digits(text) && (padded || long())
}

/// Whether the text is digits after a leading zero. Two are a number, as days and hours are.
pub(crate) fn is_padded(text: &str) -> bool {
    text.len() > 2 && text.starts_with('0') && is_digits(text)
}

/// The unit after a number, as in `39.1 mm`, `80 m2`, `12kg` or `1.5GB`. `12B` is a code.
pub(crate) fn unit(text: &str) -> Option<&str> {
    let (amount, rest) = text.split_at(text.find(|c: char| c.is_alphabetic() || c == '°')?);
    let is_apart = amount.ends_with([' ', '\u{a0}']);
    let without_power = rest.strip_suffix(['2', '3']).filter(|_| is_apart).unwrap_or(rest);
    let is_unit = (is_apart || amount.contains('.') || !rest.starts_with(char::is_uppercase))
        && rest.chars().count() <= 10
        && without_power.chars().all(|c| c.is_alphabetic() || "°/²³. ".contains(c))
        && !["st", "nd", "rd", "th"].contains(&rest);
    (is_unit && parse(amount.trim_end()).is_some()).then_some(rest)
}

pub(crate) fn without_unit<'a>(text: &'a str, unit: &str) -> &'a str {
    let amount = text.strip_suffix(unit).map(str::trim_end);
    amount.filter(|amount| amount.ends_with(|c: char| c.is_ascii_digit())).unwrap_or(text)
}

/// Reads a number, with any thousands separators, currency sign or percent sign.
pub(crate) fn parse(text: &str) -> Option<(f64, Clue)> {
    if let Some((value, clue)) = bare(text.as_bytes()) {
        return Some((value, clue));
    }
    if !text.bytes().any(|byte| byte.is_ascii_digit()) {
        // A spreadsheet's accounting format writes zero as `$-`.
        let is_zero = text.contains('-') && strip_currency(text).map(str::trim) == Some("-");
        return is_zero.then_some((0.0, Clue::Nothing));
    }
    let (minus_before, text) = strip_sign(text);
    let percent = text.strip_suffix('%');
    let amount = percent.or_else(|| strip_currency(text));
    let (minus_after, text) = amount.map_or((false, text), |amount| strip_sign(amount.trim()));
    let (mut digits, mut clue) = ungroup(text)?;
    if percent.is_some() {
        // Moving the point in the text, unlike dividing, gives the double nearest to the value.
        digits.push_str("e-2");
        if let Clue::Doubt(mark) = clue {
            clue = Clue::Proof(mark);
        }
    }
    let value: f64 = fast_float2::parse(digits).ok()?;
    Some((if minus_before || minus_after { -value } else { value }, clue))
}

/// Reads a number as programs write it, but with either decimal mark.
fn bare(text: &[u8]) -> Option<(f64, Clue)> {
    let Some(at) = text.iter().position(|byte| b".,".contains(byte)) else {
        return Some((fast_float2::parse(text).ok()?, Clue::Nothing));
    };
    let mark = if text[at] == b'.' { Decimal::Point } else { Decimal::Comma };
    let value = if mark == Decimal::Point {
        fast_float2::parse(text).ok()?
    } else {
        let mut copy = [0; 64];
        copy.get_mut(..text.len())?.copy_from_slice(text);
        copy[at] = b'.';
        fast_float2::parse(&copy[..text.len()]).ok()?
    };
    let whole = &text[usize::from(b"+-".contains(&text[0]))..at];
    let could_be_group = matches!(whole, [b'1'..=b'9', rest @ ..] if rest.len() < 3)
        && text.len() == at + 4
        && text[at + 1..].iter().all(u8::is_ascii_digit);
    Some((value, if could_be_group { Clue::Doubt(mark) } else { Clue::Proof(mark) }))
}

fn strip_currency(text: &str) -> Option<&str> {
    let strip = |sign: &&str| text.strip_prefix(sign).or_else(|| text.strip_suffix(sign));
    CURRENCIES.iter().filter_map(strip).min_by_key(|rest| rest.len())
}

/// Whether the text is negative, by a sign or by brackets, and what is left of it.
fn strip_sign(text: &str) -> (bool, &str) {
    let bracketed = text.strip_prefix('(').and_then(|text| text.strip_suffix(')'));
    match bracketed.or(text.strip_prefix(['-', '−', '–'])) {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

/// Rewrites an unsigned number with a decimal point and without thousands separators.
fn ungroup(text: &str) -> Option<(String, Clue)> {
    if let Some((_, clue)) = bare(text.as_bytes()).filter(|_| !text.starts_with(['+', '-'])) {
        return Some((text.replace(',', "."), clue));
    }
    let separator = text.chars().find(|c| !c.is_ascii_digit())?;
    let (marks, clue): (&[char], _) = match separator {
        ',' => (&['.'], Clue::Proof(Decimal::Point)),
        '.' => (&[','], Clue::Proof(Decimal::Comma)),
        ' ' | '\u{a0}' | '\u{202f}' | '\u{2009}' | '\'' | '’' => (&['.', ','], Clue::Nothing),
        _ => return None,
    };
    let (whole, fraction) = text.split_once(marks).unwrap_or((text, "0"));
    let groups: Vec<_> = whole.split(separator).collect();
    let [first, middle @ .., last] = &groups[..] else { return None };
    // Indian numbers have groups of two, as in 12,34,567.
    let fits = |group: &&str| group.len() == 3 || (group.len() == 2 && separator == ',');
    let grouped = first.len() <= 3 && middle.iter().all(fits) && last.len() == 3;
    if !grouped || first.starts_with('0') || !groups.iter().chain([&fraction]).all(|g| is_digits(g))
    {
        return None;
    }
    let clue = match text.as_bytes().get(whole.len()) {
        Some(b'.') => Clue::Proof(Decimal::Point),
        Some(_) => Clue::Proof(Decimal::Comma),
        None => clue,
    };
    Some((format!("{}.{fraction}", groups.concat()), clue))
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::Clue::{Doubt, Nothing, Proof};
    use super::*;
    use crate::options::Decimal::{Comma, Point};

    #[test]
    fn numbers_are_read_with_their_clue() {
        for (text, value, clue) in [
            ("12", 12.0, Nothing),
            ("-.30", -0.3, Proof(Point)),
            ("0,125", 0.125, Proof(Comma)),
            ("1,5E3", 1500.0, Proof(Comma)),
            ("-1.234", -1.234, Doubt(Point)),
            ("$1,234", 1.234, Doubt(Comma)),
            ("1234.567", 1234.567, Proof(Point)),
            ("1,234,567", 1_234_567.0, Proof(Point)),
            ("12,34,567.5", 1_234_567.5, Proof(Point)),
            ("1.234,50 €", 1234.5, Proof(Comma)),
            ("1\u{202f}234,5", 1234.5, Proof(Comma)),
            ("CHF 1'234", 1234.0, Nothing),
            ("($1,200.00)", -1200.0, Proof(Point)),
            ("$ (1,200.00)", -1200.0, Proof(Point)),
            ("$-", 0.0, Nothing),
            ("-   €", 0.0, Nothing),
            ("R$ -3,5", -3.5, Proof(Comma)),
            ("−7", -7.0, Nothing),
            ("1.1 %", 0.011, Proof(Point)),
            ("7,925%", 0.07925, Proof(Comma)),
        ] {
            assert_eq!(parse(text), Some((value, clue)), "{text}");
        }
    }

    #[test]
    fn a_unit_is_told_from_a_code() {
        let units = ["24.5 kg/m2", "850 sq ft", "1.5GB"].map(unit);
        assert_eq!(units, ["kg/m2", "sq ft", "GB"].map(Some));
        assert_eq!(["12B", "12a2", "14 mai 2023", "2nd"].map(unit), [None; 4]);
    }

    #[test]
    fn other_texts_are_not_numbers() {
        for text in ["", ".", "-", "$", "1,2,3", "1.2.3", "01.02.2024", "12 34", "--1", "A5", "1-2"]
        {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
