//! What a model knows of the columns that it was trained on.

mod levels;
mod saved;
mod words;

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::levels::LevelCounts;
use self::levels::Levels;
use self::saved::Saved;
use crate::meaning::Meanings;
use crate::table::{Cells, name_at};
use crate::text::vocabulary;
use crate::words::list;
use crate::{
    Categories, Column, ColumnKind, Error, Lookup, Meaning, Notice, Table, TimePart, Topic,
    spell_time,
};

/// The columns of a training table, what they mean, and the features made from them.
///
/// Feature `i` is column `i`. After the columns come the parts of each time column that vary,
/// and then the words of each column of text. Two schemas are equal if they give every row the
/// same features.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Saved", try_from = "Saved")]
pub struct Schema {
    names: Option<Arc<[String]>>,
    kinds: Vec<ColumnKind>,
    /// The levels of each categorical column, by rising column.
    levels: Arc<[(usize, Levels)]>,
    time_parts: Vec<(usize, TimePart)>,
    /// The words of each column of text, by rising column.
    words: Arc<[(usize, Levels)]>,
    meanings: Meanings,
    has_meanings: bool,
}

/// One column of a [`Schema`].
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnSchema {
    /// What it holds.
    pub kind: ColumnKind,
    /// What its values stand for.
    pub meaning: Meaning,
    /// If it is categorical, its levels: sorted by their text, unless it is ordered.
    pub levels: Vec<String>,
    /// If it holds times, the parts of them that are features.
    pub time_parts: Vec<TimePart>,
    /// If it is [text](Meaning::text), the words that are features, sorted.
    pub words: Vec<String>,
}

impl ColumnSchema {
    /// A column of which only the kind is known.
    pub fn of_kind(kind: ColumnKind) -> Self {
        Self {
            kind,
            meaning: Meaning::default(),
            levels: vec![],
            time_parts: vec![],
            words: vec![],
        }
    }

    fn of(table: &Table<'_>, at: usize, may_be_text: bool) -> Self {
        let mut schema = Self::of_kind(ColumnKind::Numeric);
        let meaning = &mut schema.meaning;
        *meaning = table.meaning(at).clone();
        let Cells::Columns { columns, .. } = &table.cells else {
            meaning.empty = (0..table.n_rows()).all(|row| table.number(row, at).is_nan());
            return schema;
        };
        (schema.kind, meaning.empty) = (columns[at].kind(), columns[at].is_blank());
        match &columns[at] {
            Column::Categorical(categories) => {
                let n_rows = table.n_source_rows.max(table.n_rows());
                schema.levels =
                    levels::kept(&table.name(at), categories, meaning, n_rows, may_be_text);
                schema.words = meaning.text.map_or(vec![], |by| vocabulary(categories, by));
            }
            Column::Time(times) => schema.time_parts = TimePart::varying(times),
            _ => {}
        }
        schema
    }
}

impl Schema {
    /// The schema of a table. It leaves out the levels that occur once in a column where they
    /// [are identifying](LevelCounts::are_identifying), unless that is
    /// [declared categorical](Table::make_categorical).
    pub fn of(table: &Table<'_>) -> Self {
        Self::guess(table, true)
    }

    /// The same, with any text taken for a category.
    pub fn without_words(table: &Table<'_>) -> Self {
        Self::guess(table, false)
    }

    fn guess(table: &Table<'_>, may_be_text: bool) -> Self {
        let columns = (0..table.n_columns()).map(|at| ColumnSchema::of(table, at, may_be_text));
        Self { names: table.names.clone(), ..Self::new(None, columns) }
    }

    /// The schema of some columns.
    pub fn new(names: Option<&[String]>, columns: impl IntoIterator<Item = ColumnSchema>) -> Self {
        let (mut kinds, mut levels, mut time_parts) = (Vec::new(), Vec::new(), Vec::new());
        let (mut meanings, mut words) = (Meanings::default(), Vec::new());
        for (at, column) in columns.into_iter().enumerate() {
            kinds.push(column.kind);
            meanings.set(at, column.meaning);
            if column.kind == ColumnKind::Categorical {
                levels.push((at, Levels::new(column.levels)));
            }
            words.extend((!column.words.is_empty()).then(|| (at, Levels::new(column.words))));
            time_parts.extend(column.time_parts.into_iter().map(|part| (at, part)));
        }
        let (names, levels) = (names.map(Into::into), levels.into());
        Self { names, kinds, levels, time_parts, words: words.into(), meanings, has_meanings: true }
    }

    /// A table of this schema's columns, in order, with their names and meanings.
    pub fn table<'a>(&self, columns: Vec<Column<'a>>) -> Result<Table<'a>, Error> {
        if columns.len() != self.n_columns() {
            return Err(Error::ColumnCount { found: columns.len(), expected: self.n_columns() });
        }
        let (names, meanings) = (self.names.clone(), self.meanings.clone());
        Ok(Table { names, meanings, ..Table::from_unnamed_columns(columns)? })
    }

    /// This schema's columns of a table, in order, as categories where it has those. They are fit
    /// to show and to train on: [hidden](Meaning::hides_rare) values are missing, and an ordered
    /// category has the schema's order, in which an unseen level has no place. A column of
    /// [words](Self::words) stays as it is, and only those may be shown.
    pub fn columns_of<'t>(&self, table: &'t Table<'_>) -> Result<Table<'t>, Error> {
        let positions = self.positions(table.names(), table.n_columns())?;
        let mut own = match positions {
            None => table.borrowed(),
            Some(_) if self.n_columns() == 0 => Table::without_columns(table.n_rows()),
            Some(positions) => {
                let columns = positions.iter().map(|&at| table.column(at).into_owned());
                let meanings = positions.iter().map(|&at| table.meaning(at).clone()).enumerate();
                Table { meanings: meanings.collect(), ..self.table(columns.collect())? }
            }
        };
        for column in self.categorical_columns() {
            let (meaning, cells) = (self.meaning(column), own.column(column));
            let given = cells.to_categories();
            let levels = if meaning.ordered || meaning.hides_rare && self.words(column).is_empty() {
                let code = |text: &str| self.find_level(column, text).map(|at| at as u32);
                let codes = given.map_rows(Categories::MISSING, |text| {
                    code(text).unwrap_or(Categories::MISSING)
                });
                Categories::new(self.levels(column).to_vec(), codes)
            } else {
                given.into_owned()
            };
            own.columns_mut()[column] = levels.into();
            own.set_meaning(column, meaning.clone());
        }
        Ok(own)
    }

    /// Says which columns have levels that were left out, and which are read as words.
    pub fn notices(&self) -> Vec<Notice> {
        let hiding = self.meanings.iter().filter(|(_, meaning)| meaning.hides_rare);
        let (texts, names): (Vec<_>, Vec<_>) =
            hiding.map(|(column, _)| column).partition(|&at| !self.words(at).is_empty());
        let notice = |topic: Topic, columns: Vec<usize>, say: fn(String) -> String| {
            let names = Vec::from_iter(columns.into_iter().map(|column| self.name(column)));
            (!names.is_empty()).then(|| topic.notice(say(list(&names))))
        };
        let of_names = notice(Topic::UnusedColumn, names, |names| {
            format!(
                "most values of {names} occur once, as names and ids do, so the model keeps only those \
             that recur; declare a column categorical to keep them all, or text to use its words"
            )
        });
        let of_texts = notice(Topic::ColumnKind, texts, |names| {
            format!(
                "the model keeps the words or tags of {names} that occur in several rows; leave a \
             column out if those are private"
            )
        });
        of_names.into_iter().chain(of_texts).collect()
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.kinds.len()
    }

    /// The number of features: the columns, the parts of times, and the words.
    pub fn n_features(&self) -> usize {
        self.first_word() + self.words.iter().map(|(_, words)| words.texts.len()).sum::<usize>()
    }

    /// The names of the columns, if they had any.
    pub fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    /// A feature's name: its column's, with a suffix such as `.month` for a part of a time, or
    /// `: refund` for a word.
    pub fn name(&self, feature: usize) -> Cow<'_, str> {
        let column = name_at(self.names(), self.column_of(feature));
        match self.time_part(feature) {
            Some(part) => format!("{column}.{}", part.name()).into(),
            None if let Some((_, word)) = self.word(feature) => format!("{column}: {word}").into(),
            None => column,
        }
    }

    /// What a feature holds. The parts of a time are numeric, and a word is 1 in a row that has it.
    pub fn kind(&self, feature: usize) -> ColumnKind {
        self.kinds.get(feature).copied().unwrap_or(ColumnKind::Numeric)
    }

    /// What a feature's values stand for.
    pub fn meaning(&self, feature: usize) -> &Meaning {
        self.meanings.get(feature)
    }

    /// False for a model of format 1 or 2, whose plain columns may have had any meaning.
    pub fn has_meanings(&self) -> bool {
        self.has_meanings
    }

    /// The levels of a categorical feature, sorted by their text unless it is
    /// [ordered](Meaning::ordered); empty for any other.
    ///
    /// In a [`Row`](crate::Row), such a feature's value is a position in this list.
    pub fn levels(&self, feature: usize) -> &[String] {
        self.levels_of(feature).map_or(&[], |levels| &levels.texts)
    }

    fn levels_of(&self, feature: usize) -> Option<&Levels> {
        let found = self.levels.binary_search_by_key(&feature, |(column, _)| *column);
        found.ok().map(|at| &self.levels[at].1)
    }

    /// The position of the level that is spelled just so.
    pub fn exact_level(&self, feature: usize, text: &str) -> Option<usize> {
        self.levels_of(feature)?.exactly(text)
    }

    /// The position of a level: the exact match, or else the one in another case or padding.
    pub fn find_level(&self, feature: usize, text: &str) -> Option<usize> {
        self.levels_of(feature)?.find(text)
    }

    /// A threshold in words, unless it is a plain number. For an ordered category, that is the
    /// highest level that is at most the threshold.
    pub fn spell_threshold(&self, feature: usize, threshold: f64) -> Option<String> {
        let time = || (self.kind(feature) == ColumnKind::Time).then(|| spell_time(threshold));
        let level = self.level_at_most(feature, threshold).map(String::from);
        level.or_else(|| self.meaning(feature).quantity.spell(threshold)).or_else(time)
    }

    fn level_at_most(&self, feature: usize, threshold: f64) -> Option<&str> {
        let levels = self.levels(feature);
        let level = levels.get(threshold as usize).or(levels.last());
        level.filter(|_| self.meaning(feature).ordered && threshold >= 0.0).map(String::as_str)
    }

    /// The column that a feature comes from.
    pub fn column_of(&self, feature: usize) -> usize {
        let Some(part) = feature.checked_sub(self.n_columns()) else { return feature };
        let of_time = self.time_parts.get(part).map(|&(column, _)| column);
        of_time.or_else(|| Some(self.word(feature)?.0)).expect("the schema has the feature")
    }

    /// Which part of its column's time a feature is, if it is one.
    pub fn time_part(&self, feature: usize) -> Option<TimePart> {
        Some(self.time_parts.get(feature.checked_sub(self.n_columns())?)?.1)
    }

    /// Where each column is among those of a table: by name if both have names, else by position.
    /// `None` if each is at its own position.
    pub fn positions(
        &self,
        names: Option<&[String]>,
        n_columns: usize,
    ) -> Result<Option<Vec<usize>>, Error> {
        let (Some(wanted), Some(given)) = (self.names(), names) else {
            let (found, expected) = (n_columns, self.n_columns());
            return if found == expected {
                Ok(None)
            } else {
                Err(Error::ColumnCount { found, expected })
            };
        };
        if std::ptr::eq(wanted, given) || wanted == given {
            return Ok(None);
        }
        let (among_wanted, among_given) = (Lookup::new(wanted), Lookup::new(given));
        // A column that is another's exact match cannot also stand in for one in another case.
        let find = |column: usize| {
            let found = among_given.find(&wanted[column]);
            found.filter(|&at| among_wanted.find(&given[at]) == Some(column))
        };
        let absent = (0..wanted.len()).filter(|&column| find(column).is_none());
        match absent.map(|column| &wanted[column]).collect::<Vec<_>>().as_slice() {
            [] => Ok((0..wanted.len()).map(find).collect()),
            absent => Err(Error::absent_columns(absent)),
        }
    }

    /// The positions of the categorical columns.
    pub fn categorical_columns(&self) -> impl Iterator<Item = usize> {
        self.levels.iter().map(|(column, _)| *column)
    }

    /// Whether a matrix of numbers holds the features just as they are.
    pub fn is_plain(&self) -> bool {
        self.levels.is_empty() && !self.kinds.contains(&ColumnKind::Time)
    }

    /// Whether the parts agree with each other, which a schema from a file may not.
    pub fn is_sound(&self) -> bool {
        let categorical =
            (0..self.n_columns()).filter(|&at| self.kinds[at] == ColumnKind::Categorical);
        self.names.as_ref().is_none_or(|names| names.len() == self.n_columns())
            && categorical.eq(self.categorical_columns())
            && self.levels.iter().all(|(at, levels)| levels.is_sound(self.meaning(*at).ordered))
            && self.words.is_sorted_by(|a, b| a.0 < b.0)
            && self.words.iter().all(|(at, words)| {
                words.is_sound(false)
                    && self.kind(*at) == ColumnKind::Categorical
                    && self.meaning(*at).text.is_some()
            })
            && self.meanings.iter().all(|(column, _)| column < self.n_columns())
            && self.time_parts.iter().all(|&(column, _)| self.kind(column) == ColumnKind::Time)
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        let is_alike = |(column, _)| {
            let (ours, theirs) = (self.meaning(column), other.meaning(column));
            let is_known = self.has_meanings && other.has_meanings;
            (ours.ordered, self.words(column)) == (theirs.ordered, other.words(column))
                && (!is_known || ours.quantity == theirs.quantity && ours.zone == theirs.zone)
        };
        (&self.names, &self.kinds) == (&other.names, &other.kinds)
            && self.time_parts == other.time_parts
            && self.levels.iter().all(|(at, levels)| levels.texts == other.levels(*at))
            && self.meanings.iter().chain(other.meanings.iter()).all(is_alike)
    }
}
