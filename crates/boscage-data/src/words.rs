//! Counts, shares and users' text, as messages spell them.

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
}
