//! The features that are words.

use super::Schema;

impl Schema {
    /// The words of a column of [text](crate::Meaning::text) that are features; empty for any other.
    pub fn words(&self, column: usize) -> &[String] {
        self.words.iter().find(|(own, _)| *own == column).map_or(&[], |(_, words)| &words.texts)
    }

    /// The columns that have words.
    pub fn text_columns(&self) -> impl Iterator<Item = usize> {
        self.words.iter().map(|(column, _)| *column)
    }

    /// The number of features that come before the words.
    pub fn first_word(&self) -> usize {
        self.kinds.len() + self.time_parts.len()
    }

    /// The column and the word of a feature that is one.
    pub fn word(&self, feature: usize) -> Option<(usize, &str)> {
        let mut place = feature.checked_sub(self.first_word())?;
        self.words.iter().find_map(|(column, words)| {
            let word = words.texts.get(place);
            place = place.saturating_sub(words.texts.len());
            Some((*column, word?.as_str()))
        })
    }

    /// Calls `visit` with the feature of each known word of a cell, as often as the cell has it.
    pub fn find_words(&self, column: usize, text: &str, mut visit: impl FnMut(usize)) {
        let mut first = self.first_word();
        for (own, words) in self.words.iter() {
            if let (true, Some(tokenizer)) = (*own == column, self.meaning(column).text) {
                tokenizer.split(text, |word| {
                    words.exactly(word).into_iter().for_each(|at| visit(first + at));
                });
            }
            first += words.texts.len();
        }
    }
}
