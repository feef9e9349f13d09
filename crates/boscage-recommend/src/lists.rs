//! Lists for users, and for items.

use boscage::data::words::{counted, quoted};
use boscage::{Categories, Notice, Runner, Table, Topic};
use foldhash::HashMap;

use crate::error::Error;
use crate::history::Visitor;
use crate::ids::{IdColumn, Ids, NEW, times};
use crate::interactions::Catalogue;
use crate::ranker::List;
use crate::recommender::{Recommender, check_k};

/// Whose lists are wanted, and from what. Each table has the columns of training, by name.
#[derive(Clone, Copy, Debug, Default)]
pub struct Query<'a> {
    /// The users, each listed once in the order that they appear. By default those of the `history`,
    /// or without one all that training knew.
    pub users: Option<&'a Table<'a>>,
    /// What users, new or known, have had since training: users, items and perhaps times. Without
    /// times, the rows are taken to be in order and to be the latest.
    pub history: Option<&'a Table<'a>>,
    /// The only items to choose from, such as those in stock.
    pub candidates: Option<&'a Table<'a>>,
}

/// The lists of some users.
#[derive(Clone, Debug)]
pub struct Lists<'r> {
    catalogue: &'r Catalogue,
    users: Vec<String>,
    lists: Vec<List>,
    n_new_users: usize,
    notices: Vec<Notice>,
}

/// One place in one user's list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry<'l> {
    /// The user's id.
    pub user: &'l str,
    /// The item's id.
    pub item: &'l str,
    /// The place, from 1.
    pub rank: usize,
    /// The score, from 0 to 1, which orders this list.
    pub score: f64,
}

impl Lists<'_> {
    /// Every place of every list, in order.
    pub fn iter(&self) -> impl Iterator<Item = Entry<'_>> {
        let items = self.catalogue.items.ids.texts();
        self.users.iter().zip(&self.lists).flat_map(move |(user, list)| {
            let entry = move |(&(item, score), rank): (&(u32, f64), usize)| Entry {
                user,
                item: &items[item as usize],
                rank,
                score,
            };
            list.iter().zip(1..).map(entry)
        })
    }

    /// The number of users whom training never saw, and who have no fresh history.
    pub fn n_new_users(&self) -> usize {
        self.n_new_users
    }

    /// That number in words, and any items that training never saw.
    pub fn notices(&self) -> Vec<Notice> {
        self.notices.clone()
    }

    /// The user and item columns under their own names, `rank`, and the score as `prediction`.
    pub fn to_table(&self) -> Result<Table<'static>, Error> {
        let Catalogue { columns, items, .. } = self.catalogue;
        let users =
            (0..).zip(&self.lists).flat_map(|(user, list)| std::iter::repeat_n(user, list.len()));
        Ok(Table::from_columns([
            (&*columns.user, Categories::new(self.users.clone(), users.collect()).into()),
            (&*columns.item, items.ids.column(self.lists.iter().flatten().map(|&(item, _)| item))),
            ("rank", self.iter().map(|entry| entry.rank as f64).collect::<Vec<_>>().into()),
            ("prediction", self.iter().map(|entry| entry.score).collect::<Vec<_>>().into()),
        ])?)
    }
}

/// The text and the number of each id of a column, once, in the order that they appear.
fn distinct(ids: &Ids, column: &IdColumn) -> Vec<(String, u32)> {
    let mut unlisted: Vec<_> = column.categories.levels().iter().map(Some).collect();
    let rows = column.categories.codes().iter().zip(ids.find(column));
    rows.filter_map(|(&code, id)| Some((unlisted[code as usize].take()?.clone(), id))).collect()
}

/// Counts the items that training never saw.
fn unknown(items: &[u32], among: &str) -> Option<Notice> {
    let n_rows = items.iter().filter(|&&item| item == NEW).count();
    let message =
        format!("left out {} of {among}, whose item training never saw", counted(n_rows, "row"));
    (n_rows > 0).then(|| Topic::UnseenLevels.notice(message))
}

impl Recommender {
    /// The best `k` items that each user has not had. The users are all that it knows, or those in
    /// the user column of a table, each once, in the order that they appear.
    pub fn top(
        &self,
        users: Option<&Table<'_>>,
        k: usize,
        runner: &Runner,
    ) -> Result<Lists<'_>, Error> {
        let users = users.map(Table::borrowed);
        self.top_for(Query { users: users.as_ref(), ..Query::default() }, k, runner)
    }

    /// As [`top`](Self::top), with fresh history or a choice of candidates. Nothing is fitted again.
    pub fn top_for(&self, query: Query<'_>, k: usize, runner: &Runner) -> Result<Lists<'_>, Error> {
        check_k(k)?;
        let (Catalogue { columns, users, items }, mut notices) = (&self.catalogue, Vec::new());
        // Tables may spell an id in several ways, so a user goes by their number in training or,
        // if they are new, in the history.
        let key = |user: u32, in_history: u32| (user, if user == NEW { in_history } else { NEW });
        let mut fresh = HashMap::<_, Vec<(u32, f64)>>::default();
        let mut history_ids = Ids::default();
        if let Some(table) = query.history.filter(|table| table.n_rows() > 0) {
            let (who, had) = (
                IdColumn::read(table, &columns.user)?,
                items.ids.find(&IdColumn::read(table, &columns.item)?),
            );
            let time = columns.time.as_ref().filter(|name| table.position(name).is_ok());
            let times = time.map(|name| times(table, name)).transpose()?;
            let (ids, in_history) = Ids::of(&who);
            history_ids = ids;
            let rows = users.ids.find(&who).into_iter().zip(&had).enumerate();
            for (row, (user, &item)) in rows.filter(|(_, (_, item))| **item != NEW) {
                let own = fresh.entry(key(user, in_history[row])).or_default();
                own.push((item, times.as_ref().map_or(f64::NAN, |times| times[row])));
            }
            fresh.values_mut().for_each(|own| own.sort_by(|a, b| a.1.total_cmp(&b.1)));
            notices.extend(unknown(&had, "the history"));
        }
        let mut allowed = None;
        if let Some(table) = query.candidates {
            let (found, allowed) = (
                items.ids.find(&IdColumn::read(table, &columns.item)?),
                allowed.insert(vec![false; items.ids.len()]),
            );
            found
                .iter()
                .filter(|&&item| item != NEW)
                .for_each(|&item| allowed[item as usize] = true);
            notices.extend(unknown(&found, "the candidates"));
        }

        let (asked, in_history): (Vec<(String, u32)>, _) = match query.users.or(query.history) {
            None => (users.ids.texts().iter().cloned().zip(0..).collect(), Vec::new()),
            Some(table) => {
                let column = IdColumn::read(table, &columns.user)?;
                (distinct(&users.ids, &column), distinct(&history_ids, &column))
            }
        };
        let visitor = |(at, &(_, user)): (usize, &(String, u32))| {
            let key = key(user, in_history.get(at).map_or(NEW, |found| found.1));
            Visitor { user, fresh: fresh.get(&key).map_or(&[], Vec::as_slice) }
        };
        let visitors = Vec::from_iter(asked.iter().enumerate().map(visitor));
        let n_new_users =
            visitors.iter().filter(|it| it.user == NEW && it.fresh.is_empty()).count();
        let message = format!("the most popular items go to {}", counted(n_new_users, "new user"));
        notices.extend((n_new_users > 0).then(|| Topic::UnseenLevels.notice(message)));
        Ok(Lists {
            catalogue: &self.catalogue,
            lists: self.ranker.top(&self.catalogue, &visitors, allowed.as_deref(), k, runner)?,
            users: asked.into_iter().map(|(text, _)| text).collect(),
            n_new_users,
            notices,
        })
    }

    /// Says what is wrong with a table's column of ids, if anything.
    pub fn check_ids(table: &Table<'_>, name: &str) -> Result<(), Error> {
        IdColumn::read(table, name).map(drop)
    }

    /// The `k` items nearest to each in the item column of a table, or to each that it knows: by the
    /// cosine of who has had them. The columns are the item, `similar`, `rank` and `similarity`.
    pub fn similar(&self, items: Option<&Table<'_>>, k: usize) -> Result<Table<'static>, Error> {
        check_k(k)?;
        if k > crate::candidates::N_NEIGHBOURS {
            return Err(Error::setting("k", k, "at most 50, as no more are kept for an item"));
        }
        let (name, ids) = (&self.columns().item, &self.catalogue.items.ids);
        let asked = match items {
            None => ids.texts().iter().cloned().zip(0..).collect(),
            Some(table) => distinct(ids, &IdColumn::read(table, name)?),
        };
        if let Some((text, _)) = asked.iter().find(|(_, item)| *item == NEW) {
            return Err(Error::setting("item", quoted(text), "an item of the training data"));
        }
        let nearest = |&(_, item): &(String, u32)| {
            self.ranker
                .models
                .similar(item)
                .iter()
                .take(k)
                .zip(1..)
                .map(move |(cell, rank)| (item, *cell, rank))
        };
        let rows = Vec::from_iter(asked.iter().flat_map(nearest));
        Ok(Table::from_columns([
            (&**name, ids.column(rows.iter().map(|row| row.0))),
            ("similar", ids.column(rows.iter().map(|row| row.1.0))),
            ("rank", Vec::from_iter(rows.iter().map(|row| f64::from(row.2))).into()),
            ("similarity", Vec::from_iter(rows.iter().map(|row| row.1.1)).into()),
        ])?)
    }
}
