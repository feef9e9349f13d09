//! What a model knows of the columns that it was trained on.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::table::{Cells, name_at};
use crate::{Column, ColumnKind, Table, TimePart};

/// The columns of a training table, and the features made from them.
///
/// Feature `i` is column `i`. After the columns come the parts of each time column that vary.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    names: Option<Vec<String>>,
    kinds: Vec<ColumnKind>,
    /// The sorted levels of each categorical column, by rising column.
    levels: Vec<(usize, Vec<String>)>,
    time_parts: Vec<(usize, TimePart)>,
}

impl Schema {
    /// The schema of a table.
    pub fn of(table: &Table<'_>) -> Self {
        let mut schema = Self {
            names: table.names().map(<[_]>::to_vec),
            kinds: vec![ColumnKind::Numeric; table.n_columns()],
            levels: Vec::new(),
            time_parts: Vec::new(),
        };
        let Cells::Columns { columns, .. } = &table.cells else { return schema };
        for (at, column) in columns.iter().enumerate() {
            schema.kinds[at] = column.kind();
            match column {
                Column::Categorical(categories) => {
                    schema.levels.push((at, categories.sorted_levels()));
                }
                Column::Time(times) => {
                    let varying = TimePart::ALL.into_iter().filter(|part| {
                        let mut values = times.iter().map(|&t| part.of(t)).filter(|v| !v.is_nan());
                        values.next().is_some_and(|first| values.any(|value| value != first))
                    });
                    schema.time_parts.extend(varying.map(|part| (at, part)));
                }
                _ => {}
            }
        }
        schema
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.kinds.len()
    }

    /// The number of features: the columns, and the parts of times.
    pub fn n_features(&self) -> usize {
        self.kinds.len() + self.time_parts.len()
    }

    /// The names of the columns, if they had any.
    pub fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    /// A feature's name: its column's, with a suffix such as `.month` for a part of a time.
    pub fn name(&self, feature: usize) -> Cow<'_, str> {
        let column = name_at(self.names(), self.column_of(feature));
        match self.time_part(feature) {
            Some(part) => format!("{column}.{}", part.name()).into(),
            None => column,
        }
    }

    /// What a feature holds. The parts of a time are numeric.
    pub fn kind(&self, feature: usize) -> ColumnKind {
        self.kinds.get(feature).copied().unwrap_or(ColumnKind::Numeric)
    }

    /// The levels of a categorical feature, sorted by their text; empty for any other.
    ///
    /// In a [`Row`](crate::Row), such a feature's value is a position in this list.
    pub fn levels(&self, feature: usize) -> &[String] {
        let found = self.levels.binary_search_by_key(&feature, |(column, _)| *column);
        found.map_or(&[], |at| &self.levels[at].1)
    }

    /// The column that a feature comes from.
    pub fn column_of(&self, feature: usize) -> usize {
        feature.checked_sub(self.n_columns()).map_or(feature, |part| self.time_parts[part].0)
    }

    /// Which part of its column's time a feature is, if it is one.
    pub fn time_part(&self, feature: usize) -> Option<TimePart> {
        feature.checked_sub(self.n_columns()).map(|part| self.time_parts[part].1)
    }

    /// Whether a matrix of numbers holds the features just as they are.
    pub(crate) fn is_plain(&self) -> bool {
        self.levels.is_empty() && !self.kinds.contains(&ColumnKind::Time)
    }

    /// Whether the parts agree with each other, which a schema from a file may not.
    pub fn is_sound(&self) -> bool {
        let categorical =
            (0..self.n_columns()).filter(|&at| self.kinds[at] == ColumnKind::Categorical);
        self.names.as_ref().is_none_or(|names| names.len() == self.n_columns())
            && categorical.eq(self.levels.iter().map(|(column, _)| *column))
            && self.levels.iter().all(|(_, levels)| levels.is_sorted_by(|a, b| a < b))
            && self.time_parts.iter().all(|&(column, _)| self.kind(column) == ColumnKind::Time)
    }
}
