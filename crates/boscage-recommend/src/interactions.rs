//! Who had which item, with what is known of each.

use std::sync::Arc;

use boscage::data::words::{counted, quoted};
use boscage::{Notice, Table, Topic, data};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::ids::{IdColumn, Ids, numbers, times};
use crate::profiles::Profiles;
use crate::sparse::Sparse;

/// The names of the columns that interactions are read from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Columns {
    /// The user's id, also in a table of users or of pairs.
    pub user: String,
    /// The item's id, also in a table of items or of pairs.
    pub item: String,
    /// The rating, if there are ratings.
    pub rating: Option<String>,
    /// The time, as a date or any number that rises.
    pub time: Option<String>,
}

impl Columns {
    /// Interactions without ratings or times.
    pub fn new(user: &str, item: &str) -> Self {
        Self { user: user.into(), item: item.into(), rating: None, time: None }
    }

    /// Names the column of ratings.
    #[must_use]
    pub fn rating<'n>(self, name: impl Into<Option<&'n str>>) -> Self {
        Self { rating: name.into().map(String::from), ..self }
    }

    /// Names the column of times.
    #[must_use]
    pub fn time<'n>(self, name: impl Into<Option<&'n str>>) -> Self {
        Self { time: name.into().map(String::from), ..self }
    }

    /// All the names.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        [&self.user, &self.item].into_iter().chain(&self.rating).chain(&self.time)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interaction {
    pub(crate) user: u32,
    pub(crate) item: u32,
    /// NaN if there is none.
    pub(crate) rating: f64,
    /// 0 if there are no times.
    pub(crate) time: f64,
}

impl Interaction {
    pub(crate) fn pair(&self) -> (u32, u32) {
        (self.user, self.item)
    }

    pub(crate) fn is_rated(&self) -> bool {
        !self.rating.is_nan()
    }

    /// Whether a list should have held the item.
    pub(crate) fn is_relevant(&self, threshold: Option<f64>) -> bool {
        threshold.is_none_or(|good| self.rating >= good)
    }
}

/// The users, or the items.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Side {
    pub(crate) ids: Ids,
    pub(crate) profiles: Profiles,
}

impl Side {
    fn described(&self, table: &Table<'_>, name: &str) -> Result<Arc<Self>, Error> {
        let (key, column) = (table.position(name)?, IdColumn::read(table, name)?);
        let here = column.categories.levels().first().ok_or(data::Error::NoRows)?;
        let (ids, numbers) = self.ids.extended(&column);
        if numbers.iter().all(|&id| id as usize >= self.ids.len()) {
            let (here, there) = (here.clone(), self.ids.texts()[0].clone());
            return Err(Error::NothingShared { column: name.into(), here, there });
        }
        let mut rows = vec![None; ids.len()];
        for (row, id) in numbers.into_iter().enumerate() {
            if rows[id as usize].replace(row).is_some() {
                return Err(Error::cell(name, &table.column(key), row, "each id once"));
            }
        }
        Ok(Arc::new(Self { ids, profiles: Profiles::new(table, key, &rows) }))
    }
}

/// All that is known apart from the interactions themselves.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Catalogue {
    pub(crate) columns: Columns,
    pub(crate) users: Arc<Side>,
    pub(crate) items: Arc<Side>,
}

impl Catalogue {
    /// The numbers of users and of items.
    pub(crate) fn shape(&self) -> (usize, usize) {
        (self.users.ids.len(), self.items.ids.len())
    }

    /// The numbers of each row's user and item.
    pub(crate) fn pairs(&self, table: &Table<'_>) -> Result<Vec<(u32, u32)>, Error> {
        let users = self.users.ids.find(&IdColumn::read(table, &self.columns.user)?);
        let items = self.items.ids.find(&IdColumn::read(table, &self.columns.item)?);
        Ok(users.into_iter().zip(items).collect())
    }

    pub(crate) fn is_sound(&self) -> bool {
        self.users.profiles.is_sound() && self.items.profiles.is_sound()
    }
}

/// Which users had which items, each pair once, with any ratings, times and side tables.
#[derive(Clone, Debug)]
pub struct Interactions {
    pub(crate) catalogue: Catalogue,
    /// Sorted by user, then item.
    pub(crate) rows: Vec<Interaction>,
    /// The other rows of pairs that have several, which a split by time needs. Sorted alike.
    pub(crate) repeats: Vec<Interaction>,
}

impl Interactions {
    /// Reads a table. Of the rows that repeat a pair, the latest with a rating is kept: latest by
    /// time, and then by place in the table. A row without a rating still marks its item as seen.
    pub fn new(table: &Table<'_>, columns: Columns) -> Result<Self, Error> {
        let mut positions = Vec::new();
        for name in columns.names() {
            let position = table.position(name)?;
            if positions.contains(&position) {
                return Err(Error::RepeatedColumn(name.clone()));
            }
            positions.push(position);
        }
        if table.n_rows() == 0 {
            return Err(data::Error::NoRows.into());
        }
        let (user_ids, users) = Ids::of(&IdColumn::read(table, &columns.user)?);
        let (item_ids, items) = Ids::of(&IdColumn::read(table, &columns.item)?);
        let expected = "a number between -1e100 and 1e100";
        let ratings =
            columns.rating.as_ref().map(|name| numbers(table, name, expected)).transpose()?;
        let times = columns.time.as_ref().map(|name| times(table, name)).transpose()?;

        let interaction = |row: usize| Interaction {
            user: users[row],
            item: items[row],
            rating: ratings.as_ref().map_or(f64::NAN, |ratings| ratings[row]),
            time: times.as_ref().map_or(0.0, |times| times[row]),
        };
        let side = |ids| Arc::new(Side { ids, profiles: Profiles::default() });
        let catalogue = Catalogue { columns, users: side(user_ids), items: side(item_ids) };
        Ok(Self::merged(catalogue, (0..table.n_rows()).map(interaction).collect()))
    }

    /// Keeps one of each pair's rows, as [`new`](Self::new) says, and sets the others aside.
    pub(crate) fn merged(catalogue: Catalogue, mut rows: Vec<Interaction>) -> Self {
        let mut repeats = Vec::new();
        // The repeats are put in order too, so that no sum or draw depends on that of the table.
        let key = |row: &Interaction| (row.pair(), row.is_rated());
        rows.sort_by(|a, b| key(a).cmp(&key(b)).then_with(|| a.time.total_cmp(&b.time)));
        rows.dedup_by(|later, kept| {
            let is_repeat = later.pair() == kept.pair();
            if is_repeat {
                repeats.push(std::mem::replace(kept, *later));
            }
            is_repeat
        });
        Self { catalogue, rows, repeats }
    }

    /// Every row, in an order that [`merged`](Self::merged) turns back into these.
    pub(crate) fn with_repeats(&self) -> impl Iterator<Item = &Interaction> + Clone {
        self.repeats.iter().chain(&self.rows)
    }

    pub(crate) fn place_of(&self, pair: (u32, u32)) -> Option<usize> {
        self.rows.binary_search_by_key(&pair, Interaction::pair).ok()
    }

    /// Describes the items by a table that has the item column, with each id once.
    ///
    /// Numbers and dates are features as they are. Text gives tags, with `|` between several, or a
    /// year if it mostly ends as `Heat (1995)` does.
    pub fn with_items(mut self, table: &Table<'_>) -> Result<Self, Error> {
        self.catalogue.items = self.catalogue.items.described(table, &self.columns().item)?;
        Ok(self)
    }

    /// As [`with_items`](Self::with_items), for the users.
    pub fn with_users(mut self, table: &Table<'_>) -> Result<Self, Error> {
        self.catalogue.users = self.catalogue.users.described(table, &self.columns().user)?;
        Ok(self)
    }

    /// The names of the columns.
    pub fn columns(&self) -> &Columns {
        &self.catalogue.columns
    }

    /// The number of distinct pairs.
    pub fn n_pairs(&self) -> usize {
        self.rows.len()
    }

    /// The ids of the users, with those that only the table of users has.
    pub fn users(&self) -> &[String] {
        self.catalogue.users.ids.texts()
    }

    /// The ids of the items, with those that only the table of items has.
    pub fn items(&self) -> &[String] {
        self.catalogue.items.ids.texts()
    }

    /// What a user should be told of how the tables were read.
    pub fn notices(&self) -> Vec<Notice> {
        let mut notices = Vec::new();
        if let n_rows @ 1.. = self.repeats.len() {
            let fate = match self.columns().time {
                Some(_) => "that count only as repeats",
                None => "left out",
            };
            let message = format!("rows {fate} because their pair has a later one: {n_rows}");
            notices.push(Topic::Duplicates.notice(message));
        }
        let n_unrated = self.rows.iter().filter(|row| !row.is_rated()).count();
        if let (Some(name), 1..) = (&self.columns().rating, n_unrated) {
            let (name, pairs) = (quoted(name), counted(n_unrated, "pair"));
            let message =
                format!("{name} is missing for {pairs}; such an item counts only as seen");
            notices.push(Topic::Target.notice(message));
        }
        for side in [&self.catalogue.users, &self.catalogue.items] {
            notices.extend(side.profiles.left_out.iter().map(|name| {
                let why = "is left out, because no two rows share a value";
                Topic::UnusedColumn.notice(format!("{} {why}", quoted(name)))
            }));
        }
        notices
    }

    /// The same users and items, with the pairs at the places that are kept, and no repeats.
    pub(crate) fn select(&self, is_kept: impl Fn(usize) -> bool) -> Self {
        let rows = (0..self.rows.len()).filter(|&at| is_kept(at)).map(|at| self.rows[at]).collect();
        Self { catalogue: self.catalogue.clone(), rows, repeats: Vec::new() }
    }

    /// A row for each user and a column for each item, with the values that are given.
    pub(crate) fn matrix(&self, value: impl Fn(&Interaction) -> Option<f32>) -> Sparse {
        let cells = self.rows.iter().filter_map(|row| Some((row.user, row.item, value(row)?)));
        Sparse::from_sorted(self.catalogue.shape(), cells)
    }
}
