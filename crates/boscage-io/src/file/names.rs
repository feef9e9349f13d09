//! Finding columns by the names that a user or a model gives.

use boscage_data::Lookup;

use crate::cell::word::tidy;
use crate::error::{Problem, Result};

pub(super) struct Finder<'a> {
    names: &'a [String],
    lookup: Lookup<'a>,
    repeated: foldhash::HashSet<&'a str>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(names: &'a [String]) -> Self {
        let mut seen = foldhash::HashSet::default();
        let repeated = names.iter().map(String::as_str).filter(|&name| !seen.insert(name));
        Self { names, lookup: Lookup::new(names), repeated: repeated.collect() }
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.lookup.find(name).or_else(|| self.lookup.find(&tidy(name)))
    }

    pub(super) fn require(&self, name: &str) -> Result<usize> {
        Ok(self.find(name).ok_or_else(|| boscage_data::Error::unknown_column(name, self.names))?)
    }

    /// The columns in a list that was cut at its commas. A whole name wins over its pieces.
    pub(super) fn require_all(&self, mut list: &[String]) -> Result<Vec<usize>> {
        let most_commas =
            self.names.iter().map(|name| name.matches(',').count()).max().unwrap_or(0);
        let mut found = Vec::new();
        while let Some(first) = list.first() {
            let mut lengths = (2..=list.len().min(most_commas + 1)).rev();
            let joined =
                lengths.find_map(|length| Some((self.find(&list[..length].join(","))?, length)));
            let (at, length) = joined.map_or_else(|| self.require(first).map(|at| (at, 1)), Ok)?;
            found.push(at);
            list = &list[length..];
        }
        Ok(found)
    }

    /// Fails if a column that is to be read shares its name with another.
    pub(super) fn check_unique(&self, columns: impl IntoIterator<Item = usize>) -> Result<()> {
        let mut names = columns.into_iter().map(|at| self.names[at].as_str());
        let repeated = names.find(|name| self.repeated.contains(name));
        repeated.map_or(Ok(()), |name| Err(Problem::RepeatedName(name.into())))
    }
}
