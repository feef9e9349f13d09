//! Columns of sentences or tags, each of whose words is a feature.

mod detect;

use std::sync::LazyLock;

use foldhash::HashMap;
use icu_segmenter::{WordSegmenter, WordSegmenterBorrowed};

pub(crate) use self::detect::{detect, of_declared};
use crate::Categories;

/// How a cell of text is cut into words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tokenizer {
    /// At Unicode's word boundaries, in any script.
    Words,
    /// Into the items of `a|b` or `['a', 'b']`.
    Tags,
}

impl Tokenizer {
    /// `words` or `tags`.
    pub fn name(self) -> &'static str {
        ["words", "tags"][self as usize]
    }

    /// Calls `visit` with each word of a text, in lower case.
    pub fn split(self, text: &str, visit: impl FnMut(&str)) {
        // Phones type the curly apostrophe.
        self.split_cased(&text.to_lowercase().replace('’', "'"), visit);
    }

    fn split_cased<'t>(self, text: &'t str, mut visit: impl FnMut(&'t str)) {
        match (self, list_body(text)) {
            (Self::Words, _) => text.split_whitespace().for_each(|run| words(run, &mut visit)),
            (Self::Tags, Some(body)) => items(body).filter(|tag| !tag.is_empty()).for_each(visit),
            (Self::Tags, None) => {
                text.split('|').map(str::trim).filter(|tag| !tag.is_empty()).for_each(visit);
            }
        }
    }
}

/// The words in a run of text without spaces.
fn words<'t>(run: &'t str, mut visit: impl FnMut(&'t str)) {
    static SEGMENTER: LazyLock<WordSegmenterBorrowed<'static>> =
        LazyLock::new(|| WordSegmenter::new_auto(Default::default()));
    if run.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return visit(run);
    }
    let mut start = 0;
    for end in SEGMENTER.segment_str(run) {
        let piece = &run[std::mem::replace(&mut start, end)..end];
        let is_emoji = |it| matches!(it, '\u{2600}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}');
        if piece.chars().any(|it| it.is_alphanumeric() || is_emoji(it)) {
            visit(piece);
        }
    }
}

fn list_body(text: &str) -> Option<&str> {
    text.trim().strip_prefix('[')?.strip_suffix(']')
}

/// The items of a list as Python, NumPy or JSON prints it.
fn items(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|it: char| it == ',' || it.is_whitespace());
        let (body, end) = match rest.chars().next()? {
            quote @ ('\'' | '"') => (&rest[1..], quote),
            _ => (rest, ','),
        };
        let item;
        (item, rest) = body.split_once(end).unwrap_or((body, ""));
        Some(item.trim())
    })
}

/// The words that a model keeps of a column, sorted.
pub(crate) fn vocabulary(column: &Categories, tokenizer: Tokenizer) -> Vec<String> {
    /// A rarer word predicts little, and may identify a person.
    const FEWEST_ROWS: usize = 3;
    const MOST_WORDS: usize = 20_000;
    // Each word's rows, and the last text that had it.
    let (mut counts, mut n_texts) = (HashMap::<String, (usize, usize)>::default(), 0);
    column.count_levels(|text, n_rows| {
        n_texts += 1;
        tokenizer.split(text, |word| match counts.get_mut(word) {
            Some((_, last)) if *last == n_texts => {}
            Some(known) => *known = (known.0 + n_rows, n_texts),
            None => drop(counts.insert(word.into(), (n_rows, n_texts))),
        });
    });
    let common = counts.into_iter().filter(|(_, (n_rows, _))| *n_rows >= FEWEST_ROWS);
    let mut common = Vec::from_iter(common.map(|(word, (n_rows, _))| (!n_rows, word)));
    common.sort_unstable();
    let mut words = Vec::from_iter(common.into_iter().take(MOST_WORDS).map(|(_, word)| word));
    words.sort_unstable();
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(tokenizer: Tokenizer, text: &str) -> Vec<String> {
        let mut found = Vec::new();
        tokenizer.split(text, |word| found.push(word.to_owned()));
        found
    }

    #[test]
    fn words_are_found_in_any_script() {
        let words = |text| split(Tokenizer::Words, text);
        assert_eq!(words("Didn't ARRIVE; 3.5 stars!"), ["didn't", "arrive", "3.5", "stars"]);
        assert_eq!(words("Don’t😡 — 👍🏽!"), ["don't", "😡", "👍🏽"]);
        assert_eq!(words("Очень плохо."), ["очень", "плохо"]);
        assert_eq!(words("我喜欢这个产品"), ["我", "喜欢", "这个", "产品"]);
        assert_eq!(words("ทุกสองสัปดาห์"), ["ทุก", "สอง", "สัปดาห์"]);
    }

    #[test]
    fn a_list_has_the_same_tags_however_it_is_printed() {
        for text in
            ["Sci Fi | war|", "['sci fi', 'war']", r#"["sci fi","war"]"#, "['sci fi' 'war']"]
        {
            assert_eq!(split(Tokenizer::Tags, text), ["sci fi", "war"], "{text}");
        }
        assert_eq!(split(Tokenizer::Tags, "[3, 14]"), ["3", "14"]);
        assert!(split(Tokenizer::Tags, "[]").is_empty());
    }

    #[test]
    fn a_word_is_counted_once_in_each_row() {
        let texts = ["ha ha ha ha", "ok then", "ok then", "ok ha"].map(Some);
        let column = Categories::from_keys(texts, |text| text.to_string());
        assert_eq!(vocabulary(&column, Tokenizer::Words), ["ok"]);
    }
}
