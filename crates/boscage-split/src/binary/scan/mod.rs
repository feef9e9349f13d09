//! Counting by reading a feature's code for each row of the node.

mod dense;
mod lanes;
mod row_codes;
mod scatter;
mod sparse;

use boscage_cpu::simd::prefetch;

use self::dense::Dense;
use self::lanes::Lanes;
use self::row_codes::Extremes;
pub(super) use self::row_codes::{RowCodes, WIDEST};

use self::sparse::Positions;
use super::choice::{Choice, Test};
use super::features::{Features, WIDE};
use super::node_stats::NodeStats;
use super::orders::{Keys, Orders};
use super::search::{Counter, Entries, FeatureBins, KeyRange};
use crate::Cuts;

/// The scan's working space.
#[derive(Debug, Default)]
pub(super) struct ScanSpace {
    dense: Dense,
    extremes: Extremes,
    lanes: Lanes,

    positions: Positions,
    /// The position and the entry of each row of the node that a sparse column stores.
    hits: Vec<(usize, usize)>,
    entries: Entries,
}

/// How the feature that was loaded last is read.
#[derive(Clone, Copy)]
enum Loaded<'a> {
    Dense,
    /// With its place, and its lowest and highest code.
    ByRow(u8, Keys<'a>, u32, u32),
    Sparse,
}

/// The scan of one node.
pub(super) struct Scan<'a> {
    features: &'a Features<'a>,
    rows: &'a [u32],
    orders: &'a Orders,
    stats: &'a NodeStats,
    space: &'a mut ScanSpace,
    loaded: Loaded<'a>,
}

impl ScanSpace {
    /// The counter of a node with these rows.
    #[inline]
    pub(super) fn scan<'a>(
        &'a mut self,
        features: &'a Features<'a>,
        rows: &'a [u32],
        orders: &'a Orders,
        stats: &'a NodeStats,
    ) -> Scan<'a> {
        self.positions.forget();
        self.extremes.forget();
        Scan { features, rows, orders, stats, space: self, loaded: Loaded::Dense }
    }

    /// The [side key](Test::side_key) of each row, then a vector of padding.
    #[inline]
    pub(super) fn side_keys(
        &mut self,
        choice: &Choice,
        features: &Features<'_>,
        orders: &Orders,
        rows: &[u32],
    ) -> &[u32] {
        /// The search has just read a node's rows, and this many of them are still cached.
        const CACHED_ROWS: usize = 4096;
        let (column, row_codes) = (&features.columns[choice.feature], &features.row_codes);
        let (codes, test) = (self.dense.keys_mut(rows.len()), &choice.test);
        match (column.sparse(), row_codes.place(choice.feature)) {
            (None, Some(place)) if rows.len() <= CACHED_ROWS => {
                let (bytes, shift) = (&row_codes.bytes()[place.into()..], row_codes.shift());
                dense::gather_by(rows, codes, |row| bytes[row << shift].into());
            }
            (None, _) => dense::gather(column.codes(), rows, codes),
            (Some(layout), _) => {
                codes.fill(layout.zero_code);
                self.positions.forget();
                self.positions.visit(rows, &layout.rows, |position, entry| {
                    codes[position] = column.codes().get(entry)
                });
            }
        }
        orders.keys(choice.feature).replace(codes);
        if matches!(test, Test::Levels(_)) {
            codes.iter_mut().for_each(|key| *key = test.side_key(*key));
        }
        self.dense.padded_keys()
    }
}

impl Counter for Scan<'_> {
    #[inline]
    fn expect(&mut self, _next: usize, features: &[u32]) {
        let Features { columns, readers, stored_rows, .. } = self.features;
        let Some(feature) =
            features.get(2).filter(|_| columns.len() > WIDE).map(|&feature| feature as usize)
        else {
            return;
        };
        if let Some(stored) = stored_rows.get(feature) {
            prefetch(&stored[..stored.len().min(WIDE)]);
            features
                .get(6)
                .into_iter()
                .for_each(|&later| prefetch(&stored_rows[later as usize..][..1]));
        } else {
            readers[feature].prefetch_for(self.rows.len());
            prefetch(&columns[feature..][..1]);
        }
    }

    #[inline]
    fn load(&mut self, feature: usize, cuts: &Cuts) -> KeyRange {
        let (column, keys) = (&self.features.columns[feature], self.orders.keys(feature));
        let ScanSpace { dense, extremes, positions, hits, entries, .. } = self.space;
        if let Some(place) = self.features.row_codes.place(feature) {
            let whole = (u32::from(!column.has_missing()), column.n_levels());
            let (lowest, highest) = extremes
                .of(
                    place,
                    column.has_missing(),
                    self.features.level,
                    &self.features.row_codes,
                    self.rows,
                )
                .unwrap_or(whole);
            self.loaded = Loaded::ByRow(place, keys, lowest, highest);
            // Each key has a bin of its own, so a range that is too wide only adds empty ones.
            let has_missing = lowest == 0;
            return match column.is_categorical() && lowest < highest {
                true => KeyRange { lowest: 1, highest: column.n_levels(), has_missing },
                false => KeyRange { lowest: lowest.max(1), highest, has_missing },
            };
        }
        let Some(stored) = self.features.stored_rows.get(feature) else {
            self.loaded = Loaded::Dense;
            return dense.load(self.features.level, column, keys, self.rows);
        };
        self.loaded = Loaded::Sparse;
        hits.clear();
        positions.visit(self.rows, stored, |position, entry| hits.push((position, entry)));
        // Most columns have nothing in most nodes, and are then not read any further.
        let Some(layout) = hits.first().and_then(|_| column.sparse()) else {
            return KeyRange::CONSTANT;
        };
        entries.start(cuts);
        for &(position, entry) in hits.iter() {
            let key = column.codes().get(entry);
            self.stats.of_position(position, cuts.n_sums(), |channel, amount| {
                entries.push(key, channel, amount)
            });
        }
        entries.finish(layout.zero_code, self.stats.weight_is_implied)
    }

    fn keys(&self) -> Vec<u32> {
        match self.loaded {
            Loaded::Dense => self.space.dense.padded_keys()[..self.rows.len()].to_vec(),
            Loaded::Sparse => self.space.entries.keys().collect(),
            Loaded::ByRow(..) => {
                unreachable!("a feature that is kept by row has a bin for each key")
            }
        }
    }

    #[inline]
    fn is_full(&self) -> bool {
        self.space.dense.is_full()
    }

    #[inline]
    fn queue(&mut self, binned: &FeatureBins) {
        match self.loaded {
            Loaded::Dense => {
                self.space.dense.queue(self.features.level, self.rows.len(), binned, self.stats)
            }
            Loaded::ByRow(place, keys, lowest, highest) => {
                self.space.lanes.queue(place, lowest..highest + 1, keys, binned);
            }
            Loaded::Sparse => self.space.entries.queue(binned),
        }
    }

    #[inline]
    fn count(&mut self, cuts: &mut Cuts) {
        let ScanSpace { dense, lanes, entries, .. } = self.space;
        lanes.count(&self.features.row_codes, self.rows, self.stats, cuts);

        dense.count(self.stats, cuts);
        entries.count(cuts);
    }
}
