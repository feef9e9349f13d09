//! Words with a meaning of their own: missing values, codes and formulas.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::number;

/// Whether the text means "missing" even among other words.
#[inline]
pub(crate) fn is_missing(text: &str) -> bool {
    matches!(
        text,
        "" | "?"
            | "NA"
            | "N/A"
            | "n/a"
            | "NaN"
            | "nan"
            | "NaT"
            | "NULL"
            | "null"
            | "\\N"
            | "<NA>"
            | "#N/A"
            | "#DIV/0!"
            | "#VALUE!"
            | "#REF!"
            | "#NUM!"
            | "#NAME?"
            | "#NULL!"
    )
}

/// Whether the text means "missing" among numbers or dates.
pub(crate) fn is_no_value(text: &str) -> bool {
    const WORDS: [&str; 8] = ["na", "n/a", "n.a.", "nan", "null", "none", "nil", "missing"];
    is_missing(text)
        || text.chars().all(|c| "-–—.*?".contains(c))
        || WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Whether the text is what a sheet writes before a row of totals.
pub(crate) fn is_total(text: &str) -> bool {
    const WORDS: [&str; 5] = ["total", "totals", "grand total", "sum", "all"];
    WORDS.iter().any(|word| word.eq_ignore_ascii_case(text.trim_end_matches(':')))
}

/// Whether the text is a short code in capitals, as that of a country is.
pub(crate) fn is_code(text: &str) -> bool {
    (2..=5).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_uppercase())
}

/// Whether [`tidy`] has nothing to do but trim.
pub(crate) fn is_plain(text: &str) -> bool {
    text.is_ascii() && memchr::memchr(b'\r', text.as_bytes()).is_none()
}

/// One form for texts that differ only in how a system stores accents, spaces and line ends.
pub(crate) fn tidy(text: &str) -> Cow<'_, str> {
    let text = text.trim();
    if is_plain(text) {
        return text.into();
    }
    text.replace("\r\n", "\n").replace('\u{a0}', " ").nfc().collect::<String>().into()
}

/// Whether a spreadsheet would run the text, or [`unguard`] would take a `'` from it.
pub(crate) fn needs_guard(text: &str) -> bool {
    let rest = text.trim_start_matches('\'').trim_start();
    rest.starts_with(['=', '+', '-', '@']) && rest.len() > 1 && number::parse(rest).is_none()
}

/// Undoes the `'` that keeps a spreadsheet from running a cell.
pub(crate) fn unguard(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(text)
}
