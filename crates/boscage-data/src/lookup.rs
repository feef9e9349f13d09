//! Finding a column or a level by its text.

use std::sync::OnceLock;

use foldhash::HashMap;

/// Finds texts in a list: the exact match, or else the one match in another letter case or padding.
pub struct Lookup<'a> {
    exact: HashMap<&'a str, usize>,
    /// `None` where several texts differ only in those.
    folded: OnceLock<HashMap<String, Option<usize>>>,
}

impl<'a> Lookup<'a> {
    /// Prepares to search `texts`.
    pub fn new(texts: &'a [impl AsRef<str>]) -> Self {
        let exact = texts.iter().enumerate().map(|(at, text)| (text.as_ref(), at)).collect();
        Self { exact, folded: OnceLock::new() }
    }

    /// The position of `text` in the list.
    pub fn find(&self, text: &str) -> Option<usize> {
        let exact = self.exact.get(text).copied();
        let all = || folded(self.exact.iter().map(|(&text, &at)| (text, at)));
        exact.or_else(|| *self.folded.get_or_init(all).get(&fold(text))?)
    }
}

/// A text without its padding and letter case.
pub(crate) fn fold(text: &str) -> String {
    text.trim().to_lowercase()
}

/// The position of each text by its [`fold`], or `None` where several have the same.
pub(crate) fn folded<'a>(
    texts: impl Iterator<Item = (&'a str, usize)>,
) -> HashMap<String, Option<usize>> {
    let mut folded = HashMap::default();
    for (text, at) in texts {
        folded.entry(fold(text)).and_modify(|found| *found = None).or_insert(Some(at));
    }
    folded
}
