//! Counting by reading a feature's code for each row of the node.

mod dense;
mod keys;
mod lanes;
mod row_codes;
mod scatter;
mod sparse;

use std::ops::Range;

use boscage_cpu::simd::prefetch_at;
use fearless_simd::dispatch;

use self::dense::Dense;
use self::keys::KeyLists;
use self::lanes::Lanes;
use self::row_codes::Extremes;
pub(super) use self::row_codes::{RowCodes, WIDEST, load_row, with_width};
pub(super) use self::sparse::SparseIndex;
use self::sparse::SparseNode;
use super::choice::{Choice, Test};
use super::features::{Features, WIDE};
use super::node_stats::NodeStats;
use super::orders::{Keys, Orders};
use super::rows::NodeRows;
use super::search::{Counter, Entries, FeatureBins, KeyRange};
use crate::Cuts;

/// The scan's working space.
#[derive(Debug, Default)]
pub(super) struct ScanSpace {
    /// The range of the node that the rest is about.
    node: Range<usize>,
    keys: KeyLists,
    dense: Dense,
    extremes: Extremes,
    lanes: Lanes,
    sparse: SparseNode,
    entries: Entries,
}

/// How the feature that was loaded last is read. Before the first, it is anything.
#[derive(Clone, Copy)]
enum Loaded<'a> {
    /// With the number of its list of keys.
    Dense(usize),
    /// With its place, and its lowest and highest code.
    ByRow(u8, Keys<'a>, u32, u32),
    Sparse,
}

/// The scan of one node.
pub(super) struct Scan<'a> {
    features: &'a Features<'a>,
    rows: NodeRows<'a>,
    orders: &'a Orders,
    stats: &'a NodeStats,
    space: &'a mut ScanSpace,
    loaded: Loaded<'a>,
    /// Whether its rows would leave the cache from one feature to the next.
    reads_together: bool,
}

impl ScanSpace {
    /// Call this on starting a tree.
    pub(super) fn forget(&mut self) {
        self.node = 0..0;
    }

    #[inline]
    fn move_to(
        &mut self,
        node: Range<usize>,
        features: &Features<'_>,
        rows: &[u32],
        n_wanted: usize,
    ) {
        self.node = node;
        self.keys.forget();
        self.extremes.forget();
        features.sparse.iter().for_each(|index| self.sparse.start(index, rows, n_wanted));
    }

    /// The counter of the node at a range of the list, which will try about `n_wanted` features.
    #[inline]
    pub(super) fn scan<'a>(
        &'a mut self,
        features: &'a Features<'a>,
        (node, rows): (Range<usize>, NodeRows<'a>),
        orders: &'a Orders,
        stats: &'a NodeStats,
        n_wanted: usize,
    ) -> Scan<'a> {
        const CACHED_BYTES: usize = 1 << 19;
        self.move_to(node, features, rows.rows(), n_wanted);
        let reads_together =
            rows.len <= features.most_by_row && rows.len * features.row_codes.width > CACHED_BYTES;
        Scan { features, rows, orders, stats, space: self, loaded: Loaded::Sparse, reads_together }
    }

    /// The [side key](Test::side_key) of each row, then a vector of padding.
    #[inline]
    pub(super) fn side_keys(
        &mut self,
        Choice { feature, test, .. }: &Choice,
        features: &Features<'_>,
        orders: &Orders,
        (node, rows): (Range<usize>, NodeRows<'_>),
    ) -> &[u32] {
        if node != self.node {
            self.move_to(node, features, rows.rows(), 0);
        }
        let list = match (features.index_of(*feature), self.keys.find(*feature)) {
            (None, Some(list)) => list,
            (None, None) => self.keys.read(*feature, features, orders, &rows),
            (Some(index), _) => {
                let list = self.keys.claim(*feature, rows.len);
                let keys = &mut self.keys.get_mut(list)[..rows.len];
                keys.fill(index.zero_code(*feature));
                let hits = self.sparse.hits(index, rows.rows(), *feature);
                hits.iter().for_each(|&(position, code)| keys[position as usize] = code);
                list
            }
        };
        let keys = self.keys.get_mut(list);
        if matches!(test, Test::Levels(_)) {
            keys[..rows.len].iter_mut().for_each(|key| *key = test.side_key(*key));
        }
        keys
    }
}

impl Counter for Scan<'_> {
    #[inline(always)]
    fn may_vary(&self, feature: usize) -> bool {
        feature < self.features.readers.len() || self.space.sparse.may_have(feature)
    }

    #[inline]
    fn expect(&mut self, next: usize, features: &[u32]) {
        let Features { columns, readers, sparse, .. } = self.features;
        if let Some(index) = sparse {
            self.space.sparse.expect(index, features);
        } else if self.reads_together {
            if self.space.keys.find(next).is_none() && !readers[next].has_lanes {
                let wanted = std::iter::once(next).chain(features.iter().map(|&at| at as usize));
                self.space.keys.read_together(wanted, self.features, self.orders, &self.rows);
            }
        } else if let Some(&feature) = features.get(2).filter(|_| columns.len() > WIDE) {
            readers[feature as usize].prefetch_for(self.rows.len);
            features.get(4).into_iter().for_each(|&later| prefetch_at(readers, later as usize));
        }
    }

    #[inline]
    fn load(&mut self, feature: usize, cuts: &Cuts) -> KeyRange {
        let ScanSpace { keys: lists, extremes, sparse, entries, .. } = self.space;
        if let Some(index) = self.features.index_of(feature) {
            self.loaded = Loaded::Sparse;
            let hits = sparse.hits(index, self.rows.rows(), feature);
            // Most columns have nothing in most nodes, and are then not read any further.
            if hits.is_empty() {
                return KeyRange::CONSTANT;
            }
            entries.start(cuts);
            for &(position, key) in hits {
                self.stats.of_position(position as usize, cuts.n_sums(), |channel, amount| {
                    entries.push(key, channel, amount)
                });
            }
            return entries.finish(index.zero_code(feature), self.stats.weight_is_implied);
        }
        let reader = &self.features.readers[feature];
        if let Some(place) = reader.place.filter(|_| reader.has_lanes).map(|place| place as u8) {
            let (column, keys) = (&self.features.columns[feature], self.orders.keys(feature));
            let whole = (u32::from(!column.has_missing()), column.n_levels());
            let (lowest, highest) = extremes
                .of(
                    place,
                    column.has_missing(),
                    self.features.level,
                    &self.features.row_codes,
                    self.rows.rows(),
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
        let known = if self.reads_together { lists.find(feature) } else { None };
        let list =
            known.unwrap_or_else(|| lists.read(feature, self.features, self.orders, &self.rows));
        self.loaded = Loaded::Dense(list);
        dispatch!(self.features.level, simd => dense::key_range(simd, lists.get(list), self.rows.len))
    }

    fn keys(&self) -> Vec<u32> {
        match self.loaded {
            Loaded::Dense(list) => self.space.keys.get(list)[..self.rows.len].to_vec(),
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
            Loaded::Dense(list) => {
                let keys = (self.space.keys.get(list), self.rows.len);
                self.space.dense.queue(self.features.level, keys, binned, self.stats)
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
        lanes.count(&self.features.row_codes, self.rows.rows(), self.stats, cuts);

        dense.count(self.stats, cuts);
        entries.count(cuts);
    }
}
