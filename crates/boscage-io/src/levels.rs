//! Giving levels the spelling that they had in training.

use std::borrow::Cow;

use boscage_data::{Categories, ColumnKind};
use foldhash::{HashMap, HashSet};

use crate::cell::{number, word};
use crate::draft::Context;
use crate::texts::Texts;

/// The levels that a model knows for one column.
pub(crate) struct KnownLevels<'a> {
    exact: HashSet<&'a str>,
    /// `None` where two known levels have one meaning.
    by_meaning: std::sync::OnceLock<HashMap<String, Option<&'a str>>>,
}

impl<'a> KnownLevels<'a> {
    pub(crate) fn new(levels: &'a [String]) -> Self {
        Self { exact: levels.iter().map(String::as_str).collect(), by_meaning: Default::default() }
    }

    /// Reads texts as levels. One that is not known stays, to be counted as unseen.
    pub(crate) fn read(&self, texts: Texts, context: Context) -> Categories {
        texts.into_categories(|text| match self.exact.contains(text) {
            _ if context.is_declared_missing(text) => None,
            true => Some(text.into()),
            false if context.is_missing(text, ColumnKind::Categorical) => None,
            false => Some(self.alike(text).map_or(word::tidy(text), |l| l.to_owned().into())),
        })
    }

    fn alike(&self, text: &str) -> Option<&'a str> {
        let by_meaning = self.by_meaning.get_or_init(|| {
            let mut known = HashMap::default();
            for &level in &self.exact {
                let entry = known.entry(meaning(level).into_owned());
                entry.and_modify(|found| *found = None).or_insert(Some(level));
            }
            known
        });
        *by_meaning.get(&*meaning(text))?
    }
}

/// One text for the ways in which saving a file respells a level: `1`, `1.0`, `1,0`, `TRUE`.
fn meaning(text: &str) -> Cow<'_, str> {
    let text = word::tidy(text);
    match (number::parse(&text), word::boolean(&text)) {
        (Some((value, _)), _) if !number::is_id(&text) && value.abs() < 1e15 => {
            value.to_string().into()
        }
        (_, Some((truth, _))) if text.len() > 1 => u8::from(truth).to_string().into(),
        _ => text,
    }
}
