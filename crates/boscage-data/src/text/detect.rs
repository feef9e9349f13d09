//! Telling sentences and tags from categories, names and ids.

use foldhash::{HashMap, HashSet};

use super::{Tokenizer, list_body};
use crate::{Categories, LevelCounts};

/// How to cut a column into words, if it plainly holds sentences or tags. In doubt it is left a
/// category, as the words of names and addresses must not be kept unasked.
pub(crate) fn detect(name: &str, column: &Categories, counts: LevelCounts) -> Option<Tokenizer> {
    // A category serves as well, unless new rows will often have a new level (Good-Turing).
    let is_open = counts.n_once >= 20.max(counts.n_cells / 50);
    let texts = sample(column);
    if has_lists(&texts) {
        (!is_personal(name) && are_tags(&texts)).then_some(Tokenizer::Tags)
    } else {
        (is_open && !is_personal(name) && are_sentences(&texts)).then_some(Tokenizer::Words)
    }
}

/// How to cut a column that the user says is text.
pub(crate) fn of_declared(column: &Categories) -> Tokenizer {
    if has_lists(&sample(column)) { Tokenizer::Tags } else { Tokenizer::Words }
}

/// The distinct texts of rows from all over the column.
fn sample(column: &Categories) -> Vec<&str> {
    const MOST_ROWS: usize = 2000;
    let rows = (0..column.n_rows()).step_by(column.n_rows() / MOST_ROWS + 1);
    let mut texts = Vec::from_iter(rows.filter_map(|row| column.level(row)));
    if texts.len() < MOST_ROWS / 10 && column.n_rows() > MOST_ROWS {
        // Few rows have any text.
        texts = (0..column.n_rows()).filter_map(|row| column.level(row)).take(MOST_ROWS).collect();
    }
    HashSet::from_iter(texts).into_iter().collect()
}

fn is_personal(name: &str) -> bool {
    const ENDINGS: [&str; 7] = ["name", "addre", "addresse", "author", "phone", "_id", " id"];
    let is_camel_id = ["Id", "ID"].iter().any(|id| name.trim_end_matches('s').ends_with(id));
    let name = format!(" {}", name.to_lowercase());
    // Without the plural, and the number of "address 2".
    let stem = name.trim_end_matches(|it: char| it == 's' || !it.is_alphabetic());
    let begins = [" name", " address"].iter().any(|start| stem.starts_with(start));
    is_camel_id || begins || ENDINGS.iter().any(|ending| stem.ends_with(ending))
}

fn has_lists(texts: &[&str]) -> bool {
    let count = |has: fn(&str) -> bool| texts.iter().filter(|text| has(text)).count();
    4 * count(|text| text.contains('|')) > texts.len()
        || 10 * count(|text| list_body(text).is_some()) > 9 * texts.len()
}

/// Whether the items mostly recur in other company, and are not like people's names.
fn are_tags(texts: &[&str]) -> bool {
    let mut counts = HashMap::<&str, usize>::default();
    for text in texts {
        Tokenizer::Tags.split_cased(text, |tag| *counts.entry(tag).or_default() += 1);
    }
    let total = |is_counted: fn(&str, usize) -> bool| -> usize {
        counts.iter().filter(|&(tag, &n)| is_counted(tag, n)).map(|(_, n)| n).sum()
    };
    let n_names = total(|tag, _| tag.contains('@') || tag.split(' ').filter(is_titled).count() > 1);
    2 * total(|_, n| n >= 3) > total(|_, _| true) && 2 * n_names < total(|_, _| true)
}

fn is_titled(word: &&str) -> bool {
    word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase)
}

fn are_sentences(texts: &[&str]) -> bool {
    let (mut all, mut small) = (Vec::new(), Vec::new());
    for text in texts {
        let first = all.len();
        // The parts of a path, an e-mail address or an id are no words of a sentence.
        for run in text.split_whitespace() {
            if run.is_ascii() { all.push(run) } else { super::words(run, |word| all.push(word)) }
        }
        // A name in small letters alone says nothing of how the others are written.
        if all.len() - first >= 3 && text.contains(char::is_uppercase) {
            small.extend(all[first..].iter().filter(|word| word.starts_with(char::is_lowercase)));
        }
    }
    let share = |n_words: usize| n_words as f64 / all.len() as f64;
    let length = all.len() as f64 / texts.len() as f64;
    let n_numbers = all.iter().filter(|word| word.contains(char::is_numeric)).count();
    // Names have a few particles in small letters, such as "van" and "de". Prose has many such words.
    let n_distinct = HashSet::<&str>::from_iter(small.iter().copied()).len();
    let is_cased_prose =
        n_distinct >= 8 && share(small.len()) >= if n_distinct >= 25 { 0.1 } else { 0.5 };
    let is_one_case = share(all.iter().copied().filter(is_titled).count()) < 0.2;
    (length >= 3.0 && is_cased_prose) || (length >= 5.0 && is_one_case && share(n_numbers) < 0.2)
}
