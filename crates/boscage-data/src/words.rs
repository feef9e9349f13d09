//! Counts, shares and users' text as messages spell them, and truth as users do.

/// The spellings of false and true, in any letter case.
pub const BOOLEANS: [[&str; 2]; 6] = [
    ["false", "true"],
    ["falsch", "wahr"],
    ["faux", "vrai"],
    ["no", "yes"],
    ["f", "t"],
    ["n", "y"],
];

/// The truth that a text spells, and the pair in [`BOOLEANS`] that it is from.
pub fn boolean(text: &str) -> Option<(bool, usize)> {
    let at = BOOLEANS.as_flattened().iter().position(|word| word.eq_ignore_ascii_case(text))?;
    Some((at % 2 == 1, at / 2))
}

/// A whole number with commas between its thousands.
pub fn count(count: usize) -> String {
    let digits = count.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// A count and its noun: `1 row`, `1,200 classes`.
pub fn counted(n: usize, noun: &str) -> String {
    let plural = if noun.ends_with('s') { "es" } else { "s" };
    format!("{} {noun}{}", count(n), if n == 1 { "" } else { plural })
}

/// `all 891 rows`, or `a sample of 300 of the 891 rows`.
pub fn some_of(n_used: usize, n_rows: usize) -> String {
    match counted(n_rows, "row") {
        rows if n_used < n_rows => format!("a sample of {} of the {rows}", count(n_used)),
        rows if n_rows == 1 => rows,
        rows => format!("all {rows}"),
    }
}

/// A share in percent, which reads 0% or 100% only if it is.
pub fn percent(share: f64) -> String {
    match share {
        _ if share > 0.0 && share < 0.005 => "<1%".into(),
        _ if (0.995..1.0).contains(&share) => ">99%".into(),
        _ => format!("{:.0}%", 100.0 * share),
    }
}

/// A user's text in backticks, cut short if it is long.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}

/// The first few names in backticks, and how many more there are.
pub fn list(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 20;
    let quoted: Vec<_> =
        names.iter().take(SHOWN).map(|name| format!("`{}`", name.as_ref())).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => quoted.join(", "),
        more => format!("{} and {more} more", quoted.join(", ")),
    }
}

/// A number with the decimals that show three digits of `scale`, less any zeros at the end.
pub fn rounded(number: f64, scale: f64) -> String {
    if number != 0.0 && !(1e-5..1e15).contains(&number.abs().max(scale.abs())) {
        return format!("{number:.2e}");
    }
    let decimals = (2.0 - scale.abs().log10().floor()).clamp(0.0, 15.0) as usize;
    let digits = format!("{number:.decimals$}");
    digits.parse::<f64>().map_or(digits, |number| (number + 0.0).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_all_and_none_read_as_all_and_none() {
        assert_eq!(
            [0.0, 0.001, 0.5, 0.999, 1.0].map(percent),
            ["0%", "<1%", "50%", ">99%", "100%"]
        );
    }

    #[test]
    fn numbers_are_rounded_to_what_tells_them_apart() {
        assert_eq!(rounded(0.31249, 0.31249), "0.312");
        assert_eq!(rounded(-48_213.7, -48_213.7), "-48214");
        assert_eq!(rounded(1e9 + 0.25, 0.5), "1000000000.25");
        assert_eq!(rounded(-1e-9, 0.1), "0");
        assert_eq!(rounded(0.0, 0.0), "0");
        assert_eq!(rounded(3.0e-20, 1e-21), "3.00e-20");
    }
}
