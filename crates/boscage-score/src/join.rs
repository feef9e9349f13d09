//! Joining tables on key columns, by sorting each and merging.
//!
//! Sorting also finds repeated keys, brings each user's rows together, and puts the rows in an
//! order that does not depend on the one they came in.

use boscage_cpu::Runner;
use boscage_cpu::bulk::{CHUNK, filled, find, mapped};
use boscage_cpu::memory::zeroed;
use boscage_cpu::sort::{sorted, sorted_within};

use crate::error::Error;
use crate::ids::{Ids, Order};
use crate::scoring::Scoring;
use crate::source::{Field, Source};

/// The partner of a row that has none.
pub(crate) const ABSENT: u32 = u32::MAX;

/// A table's keys in order, each with its row.
pub(crate) struct Sorted {
    /// Each key with its row in the low bits, which halves the bytes to move.
    words: Vec<u64>,
    n_row_bits: u32,
    /// The rows, if the keys leave no room for them.
    rows: Option<Vec<u32>>,
}

impl Sorted {
    fn new(
        n_rows: usize,
        n_key_bits: u32,
        key: impl Fn(usize) -> u64 + Copy + Sync,
        runner: &Runner,
    ) -> Self {
        let n_row_bits = n_bits(n_rows);
        if n_key_bits + n_row_bits <= u64::BITS {
            let range = (0, u64::MAX.unbounded_shr(u64::BITS - n_key_bits - n_row_bits));
            let words = sorted_within(
                range,
                n_rows,
                move |row| key(row) << n_row_bits | row as u64,
                runner,
            );
            return Self { words, n_row_bits, rows: None };
        }
        let records = sorted(n_rows, |row| (key(row), row as u64), runner);
        let (words, rows) = records.into_iter().map(|(key, row)| (key, row as u32)).unzip();
        Self { words, n_row_bits: 0, rows: Some(rows) }
    }

    pub(crate) fn len(&self) -> usize {
        self.words.len()
    }

    #[inline]
    pub(crate) fn key(&self, at: usize) -> u64 {
        self.words[at] >> self.n_row_bits
    }

    #[inline]
    pub(crate) fn row(&self, at: usize) -> u32 {
        let in_word = || (self.words[at] & ((1 << self.n_row_bits) - 1)) as u32;
        self.rows.as_ref().map_or_else(in_word, |rows| rows[at])
    }

    /// The `value` of each row, in the order of the keys.
    pub(crate) fn map_rows<T: Clone + Default + Send>(
        &self,
        runner: &Runner,
        value: impl Fn(usize) -> T + Copy + Sync,
    ) -> Vec<T> {
        let mask = (1 << self.n_row_bits) - 1;
        match &self.rows {
            Some(rows) => mapped(rows, runner, move |row| value(row as usize)),
            None => mapped(&self.words, runner, move |word| value((word & mask) as usize)),
        }
    }

    /// The place of the first key that is not `before`.
    pub(crate) fn search(&self, before: impl Fn(u64) -> bool) -> usize {
        self.words.partition_point(|word| before(word >> self.n_row_bits))
    }

    /// As [`search`](Self::search), for a place that is at or shortly after `start`.
    #[inline]
    pub(crate) fn skip(&self, start: usize, before: impl Fn(u64) -> bool) -> usize {
        start
            + self.words[start..].iter().take_while(|&word| before(word >> self.n_row_bits)).count()
    }
}

/// The bits that numbers below `n` need.
fn n_bits(n: usize) -> u32 {
    n.next_power_of_two().ilog2()
}

/// The keys of several tables, numbered alike. The first key column is the user, and the others
/// together are the item.
pub(crate) struct Keys<'t> {
    /// For each key column, the field of each table that has it.
    fields: Vec<Vec<Field<'t>>>,
    pub(crate) users: Ids,
    /// For each table, each row's item; empty if there is only one key column.
    pub(crate) items: Vec<Vec<u32>>,
    pub(crate) n_item_codes: usize,
    n_item_bits: u32,
}

impl<'t> Keys<'t> {
    /// `item_table`, which has no user column, gets the place after `tables`.
    pub(crate) fn new(
        scoring: &Scoring,
        tables: &[Source<'t>],
        item_table: Option<Source<'t>>,
        [user_order, item_order]: [Order; 2],
        runner: &Runner,
    ) -> Result<Self, Error> {
        let read = |(at, name): (usize, &String)| -> Result<Vec<_>, Error> {
            let tables = tables.iter().chain(item_table.iter().filter(|_| at > 0));
            let mut fields: Vec<_> =
                tables.map(|table| table.key(name, runner)).collect::<Result<_, _>>()?;
            scoring.dates.inspect(|dates| dates.read(&mut fields));
            Ok(fields)
        };
        let fields: Vec<_> = scoring.on.iter().enumerate().map(read).collect::<Result<_, _>>()?;
        let number = |fields: &[Field], order| {
            runner.check()?;
            let columns: Vec<_> = fields.iter().map(|field| &*field.column).collect();
            Ids::new(&columns, order, runner)
        };
        let users = number(&fields[0], user_order)?;
        let (mut items, mut n_item_codes) = (Vec::new(), 1);
        for fields in &fields[1..] {
            let ids = number(fields, item_order)?;
            (items, n_item_codes) = if items.is_empty() {
                (ids.codes, ids.n_codes)
            } else {
                number_pairs(&items, &ids.codes)
            };
        }
        let n_item_bits = n_bits(n_item_codes);
        Ok(Self { fields, users, items, n_item_codes, n_item_bits })
    }

    #[inline]
    pub(crate) fn user(&self, key: u64) -> u32 {
        (key >> self.n_item_bits) as u32
    }

    #[inline]
    pub(crate) fn item(&self, key: u64) -> u32 {
        (key & ((1 << self.n_item_bits) - 1)) as u32
    }

    pub(crate) fn sorted(&self, table: usize, runner: &Runner) -> Sorted {
        let (users, n_item_bits) = (&self.users.codes[table][..], self.n_item_bits);
        let items = self.items.get(table).map_or(&[][..], Vec::as_slice);
        let key = move |row: usize| {
            u64::from(users[row]) << n_item_bits | items.get(row).copied().map_or(0, u64::from)
        };
        Sorted::new(users.len(), n_bits(self.users.n_codes) + n_item_bits, key, runner)
    }

    /// As [`sorted`](Self::sorted), for a table in which no key may repeat.
    pub(crate) fn sorted_distinct(&self, table: usize, runner: &Runner) -> Result<Sorted, Error> {
        runner.check()?;
        let sorted = self.sorted(table, runner);
        match find(sorted.len().saturating_sub(1), runner, |at| {
            sorted.key(at) == sorted.key(at + 1)
        }) {
            Some(at) => {
                Err(self.repeated(0, table, [at, at + 1].map(|at| sorted.row(at) as usize)))
            }
            None => Ok(sorted),
        }
    }

    /// The error for two rows that are equal in the key columns from `first_column` on.
    pub(crate) fn repeated(&self, first_column: usize, table: usize, rows: [usize; 2]) -> Error {
        let key = self.show(first_column, table, rows[0]);
        Error::RepeatedKey { key, rows }.within(self.fields[first_column][table].table)
    }

    /// A row's key, such as `(user, item) = (u, a)`.
    pub(crate) fn show(&self, first_column: usize, table: usize, row: usize) -> String {
        let fields = self.fields[first_column..].iter().map(|fields| &fields[table]);
        let (names, ids): (Vec<_>, Vec<_>) =
            fields.map(|field| (&*field.name, field.text(row).unwrap_or_default())).unzip();
        format!("({}) = ({})", names.join(", "), ids.join(", "))
    }
}

/// Numbers the distinct pairs of two sets of columns.
fn number_pairs(firsts: &[Vec<u32>], seconds: &[Vec<u32>]) -> (Vec<Vec<u32>>, usize) {
    let pairs = |table: usize| firsts[table].iter().copied().zip(seconds[table].iter().copied());
    let mut distinct: Vec<_> = (0..firsts.len()).flat_map(pairs).collect();
    distinct.sort_unstable();
    distinct.dedup();
    let number = |pair| distinct.partition_point(|&other| other < pair) as u32;
    ((0..firsts.len()).map(|table| pairs(table).map(number).collect()).collect(), distinct.len())
}

/// For each of `actual`, the row of `predicted` with the same key, or [`ABSENT`].
pub(crate) fn partners(actual: &Sorted, predicted: &Sorted, runner: &Runner) -> Vec<u32> {
    let mut partners = zeroed(actual.len());
    runner.map(partners.chunks_mut(CHUNK).enumerate(), |(chunk, partners)| {
        let mut next = predicted.search(|key| key < actual.key(chunk * CHUNK));
        for (partner, at) in partners.iter_mut().zip(chunk * CHUNK..) {
            let wanted = actual.key(at);
            next = predicted.skip(next, |key| key < wanted);
            let is_found = next < predicted.len() && predicted.key(next) == wanted;
            *partner = if is_found { predicted.row(next) } else { ABSENT };
            next += usize::from(is_found);
        }
    });
    partners
}

/// The rows that every table has, in one order.
pub(crate) struct Shared {
    pub(crate) n_rows: usize,
    /// For each table, the actual one first, its rows; `None` if rows pair by position.
    rows: Option<Vec<Vec<u32>>>,
}

impl Shared {
    pub(crate) fn by_position(n_rows: usize) -> Self {
        Self { n_rows, rows: None }
    }

    pub(crate) fn by_key(actual: &Sorted, mut partners: Vec<Vec<u32>>, runner: &Runner) -> Self {
        partners.insert(0, actual.map_rows(runner, |row| row as u32));
        if partners[1..].iter().any(|rows| rows.contains(&ABSENT)) {
            let is_shared =
                filled(actual.len(), runner, |at| partners.iter().all(|rows| rows[at] != ABSENT));
            runner.map(&mut partners, |rows| {
                let mut is_shared = is_shared.iter();
                rows.retain(|_| is_shared.next() == Some(&true));
            });
        }
        Self { n_rows: partners[0].len(), rows: Some(partners) }
    }

    /// The row of `table` that is shared row number `at`.
    pub(crate) fn row(&self, table: usize, at: usize) -> usize {
        self.rows.as_ref().map_or(at, |rows| rows[table][at] as usize)
    }

    /// The shared rows of a column of `table`.
    pub(crate) fn gather<T>(&self, table: usize, values: &[T], runner: &Runner) -> Vec<T>
    where
        T: Copy + Default + Send + Sync,
    {
        match self.rows.as_ref().map(|rows| &rows[table]) {
            Some(rows) => mapped(rows, runner, move |row| values[row as usize]),
            None => values.to_vec(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_too_wide_to_share_a_word_join_alike() {
        let runner = Runner::new();
        for n_key_bits in [4, 64] {
            let sorted = |keys: &[u64]| {
                Sorted::new(keys.len(), n_key_bits, |row| keys[row] << (n_key_bits - 4), &runner)
            };
            assert_eq!(
                partners(&sorted(&[15, 2, 7]), &sorted(&[3, 15, 9, 2]), &runner),
                [3, ABSENT, 1]
            );
        }
    }
}
