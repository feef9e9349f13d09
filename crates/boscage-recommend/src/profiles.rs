//! What a table of users or of items says of each.

use boscage::{Categories, Column, Table};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::sparse::Sparse;

/// Only the commonest tags are kept, which bounds what is stored for each user and item.
const MAX_TAGS: usize = 256;

/// The numbers and tags of each id.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Profiles {
    /// For each column, each id's value or NaN.
    numbers: Vec<Vec<f32>>,
    /// A row for each id, with a 1 for each of its tags.
    pub(crate) tags: Sparse,
    /// The columns of text that gave neither.
    pub(crate) left_out: Vec<String>,
}

impl Profiles {
    /// Reads every column but `key`. `rows` has the row of each id that has one.
    pub(crate) fn new(table: &Table<'_>, key: usize, rows: &[Option<usize>]) -> Self {
        let each = |number: &dyn Fn(usize) -> f64| {
            rows.iter().map(|row| row.map_or(f32::NAN, |row| number(row) as f32)).collect()
        };
        let others = (0..table.n_columns()).filter(|&at| at != key);
        let columns: Vec<_> = others.map(|at| (table.name(at), table.column(at))).collect();
        let (mut numbers, mut texts) = (Vec::new(), Vec::new());
        for (name, column) in &columns {
            match &**column {
                Column::Categorical(text) if has_years(text) => {
                    numbers.push(each(&|row| text.level(row).and_then(year).unwrap_or(f64::NAN)));
                }
                Column::Categorical(text) => texts.push((name, text)),
                other => numbers.push(each(&|row| other.number(row))),
            }
        }

        // A tag is a word in one of the columns.
        let words = |row: usize| {
            let cells = texts
                .iter()
                .enumerate()
                .filter_map(move |(at, (_, text))| Some((at, text.level(row)?)));
            let words =
                cells.flat_map(|(at, cell)| cell.split('|').map(move |word| (at, word.trim())));
            let mut words: Vec<_> = words.filter(|(_, word)| !word.is_empty()).collect();
            words.sort_unstable();
            words.dedup();
            words
        };
        let mut counts: HashMap<(usize, &str), usize> = HashMap::default();
        (0..table.n_rows()).flat_map(words).for_each(|word| *counts.entry(word).or_default() += 1);
        let mut common: Vec<_> = counts.into_iter().filter(|&(_, count)| count > 1).collect();
        let is_unused = |at: &usize| common.iter().all(|((column, _), _)| column != at);
        let left_out =
            (0..texts.len()).filter(is_unused).map(|at| texts[at].0.to_string()).collect();
        common.sort_unstable_by_key(|&(word, count)| (std::cmp::Reverse(count), word));
        let tag_of: HashMap<_, u32> =
            common.iter().take(MAX_TAGS).map(|&(word, _)| word).zip(0..).collect();
        let tags = |row: &Option<usize>| {
            let words = row.map(words).unwrap_or_default();
            words.into_iter().filter_map(|word| Some((*tag_of.get(&word)?, 1.0)))
        };
        Self { numbers, tags: Sparse::from_rows(tag_of.len(), rows.iter().map(tags)), left_out }
    }

    /// An id's numbers.
    pub(crate) fn numbers(&self, id: u32) -> impl Iterator<Item = f32> {
        self.numbers.iter().map(move |column| column.get(id as usize).copied().unwrap_or(f32::NAN))
    }

    /// Whether anything is known of an id.
    pub(crate) fn describes(&self, id: u32) -> bool {
        !self.tags.row(id).is_empty() || self.numbers(id).any(|number| !number.is_nan())
    }

    pub(crate) fn is_sound(&self) -> bool {
        self.tags.is_sound(self.tags.n_columns().min(MAX_TAGS))
    }
}

/// The year at the end of a title such as `Heat (1995)`.
fn year(title: &str) -> Option<f64> {
    let (_, digits) = title.trim_end().strip_suffix(')')?.rsplit_once('(')?;
    digits.parse::<u16>().ok().filter(|year| (1000..3000).contains(year)).map(f64::from)
}

fn has_years(text: &Categories) -> bool {
    let titles = (0..text.codes().len()).filter_map(|row| text.level(row));
    2 * titles.clone().filter_map(year).count() > titles.count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_give_years_and_genres_give_tags() {
        let table = Table::from_columns([
            ("id", vec![1, 2, 3].into()),
            ("title", vec!["Heat (1995) ", "Babylon 5", "Up (Oben) (2009)"].into()),
            ("genres", vec!["Crime|Drama", "Drama | Drama", "Crime|Drama|Kids"].into()),
            ("link", vec!["a", "b", "c"].into()),
        ]);
        let profiles = Profiles::new(&table.unwrap(), 0, &[Some(2), None, Some(1), Some(0)]);
        assert_eq!(format!("{:?}", profiles.numbers), "[[2009.0, NaN, NaN, 1995.0]]");
        let (drama, crime) = ((0, 1.0), (1, 1.0));
        let tags = [vec![crime, drama], vec![], vec![drama], vec![crime, drama]];
        assert_eq!(profiles.tags, Sparse::from_rows(2, tags));
        assert_eq!(profiles.left_out, ["link"]);
    }
}
