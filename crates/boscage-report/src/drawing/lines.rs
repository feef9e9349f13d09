//! Breaking a box's words into lines.

use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

const COLUMNS: usize = 30;
const MAX_LINES: usize = 6;

/// A few short lines, which break between the shares of classes where they can. A longer text loses
/// its middle, since a test ends in its threshold.
pub(super) fn of(text: &str) -> Vec<String> {
    let mut phrases: Vec<String> = Vec::new();
    for share in text.split_inclusive("%, ") {
        match phrases.last_mut() {
            Some(last) if display_width(last) + display_width(share) <= COLUMNS => *last += share,
            _ => phrases.push(share.into()),
        }
    }
    let options = Options::new(COLUMNS).word_splitter(WordSplitter::NoHyphenation);
    let lines = phrases.iter().flat_map(|phrase| textwrap::wrap(phrase, &options));
    let mut lines: Vec<_> = lines.map(|line| left_to_right(&line)).collect();
    if lines.len() > MAX_LINES {
        lines.splice(3..lines.len() - 2, ["…".into()]);
    }
    lines
}

/// Marks the end of each name in Hebrew or Arabic. What follows would else join it and be mirrored,
/// so that `<=` would read as `=>`.
fn left_to_right(line: &str) -> String {
    let runs_left = |letter: char| matches!(letter, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}');
    let mut marked = String::new();
    for (at, letter) in line.char_indices() {
        marked.push(letter);
        let rest = &line[at + letter.len_utf8()..];
        if runs_left(letter) && rest.trim_start().starts_with(|next: char| next.is_ascii()) {
            marked.push('\u{200e}');
        }
    }
    marked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_stays_with_its_class() {
        assert_eq!(
            of("a: 50%, b: 30%, a longer name: 15%, c: 5%"),
            ["a: 50%, b: 30%,", "a longer name: 15%, c: 5%"]
        );
    }

    #[test]
    fn a_sign_after_a_hebrew_name_is_not_mirrored() {
        assert_eq!(of("גיל הלקוח <= 5"), ["גיל הלקוח\u{200e} <= 5"]);
    }
}
