//! Counting by reading a feature's code for each row of the node.

mod dense;
mod sparse;

use boscage_data::CodedColumn;
use fearless_simd::Level;

use self::dense::Dense;
use self::sparse::Positions;
use super::choice::Test;
use super::orders::Orders;
use super::search::{Counter, Entries, KeyRange, Probe};
use super::tally::Tally;
use crate::Cuts;

/// The scan's working space.
#[derive(Debug, Default)]
pub(super) struct ScanSpace {
    dense: Dense,
    positions: Positions,
    entries: Entries,
}

impl ScanSpace {
    /// What [`Scan::load_side_keys`] found, then a vector of padding.
    #[inline]
    pub(super) fn side_keys(&self) -> &[u32] {
        self.dense.padded_keys()
    }
}

/// The scan of one node.
pub(super) struct Scan<'a> {
    level: Level,
    columns: &'a [CodedColumn],
    rows: &'a [u32],
    orders: &'a Orders,
    tally: &'a Tally,
    space: &'a mut ScanSpace,
    loaded_sparse: bool,
}

impl<'a> Scan<'a> {
    #[inline]
    pub(super) fn new(
        level: Level,
        columns: &'a [CodedColumn],
        rows: &'a [u32],
        orders: &'a Orders,
        tally: &'a Tally,
        space: &'a mut ScanSpace,
    ) -> Self {
        space.positions.forget();
        Self { level, columns, rows, orders, tally, space, loaded_sparse: false }
    }

    /// Works out the [side key](Test::side_key) of each row.
    #[inline]
    pub(super) fn load_side_keys(self, feature: usize, test: &Test) {
        let (column, ScanSpace { dense, positions, .. }) = (&self.columns[feature], self.space);
        let keys = dense.keys_mut(self.rows.len());
        match column.sparse() {
            None => dense::gather(column.codes(), self.rows, keys),
            Some(layout) => {
                keys.fill(layout.zero_code);
                positions.visit(self.rows, layout, |position, entry| {
                    keys[position] = column.codes().get(entry)
                });
            }
        }
        self.orders.keys(feature).replace(keys);
        if matches!(test, Test::Levels(_)) {
            keys.iter_mut().for_each(|key| *key = test.side_key(*key));
        }
    }
}

impl Counter for Scan<'_> {
    fn load(&mut self, feature: usize, cuts: &Cuts) -> KeyRange {
        let (column, keys) = (&self.columns[feature], self.orders.keys(feature));
        let ScanSpace { dense, positions, entries } = self.space;
        self.loaded_sparse = column.sparse().is_some();
        let Some(layout) = column.sparse() else {
            return dense.load(self.level, column, keys, self.rows);
        };
        entries.start(cuts);
        positions.visit(self.rows, layout, |position, entry| {
            let key = keys.of(column.codes().get(entry));
            self.tally.of_position(position, cuts.n_sums(), |channel, amount| {
                entries.push(key, channel, amount)
            });
        });
        entries.finish(keys.of(layout.zero_code), self.tally.weight_is_implied)
    }

    fn keys(&self) -> Vec<u32> {
        if self.loaded_sparse {
            self.space.entries.keys().collect()
        } else {
            self.space.dense.padded_keys()[..self.rows.len()].to_vec()
        }
    }

    fn queue(&mut self, probe: &Probe) {
        if self.loaded_sparse {
            self.space.entries.queue(probe);
        } else {
            self.space.dense.queue(self.level, self.rows.len(), probe);
        }
    }

    fn count(&mut self, cuts: &mut Cuts) {
        self.space.dense.count(self.tally, cuts);
        self.space.entries.count(cuts);
    }
}
