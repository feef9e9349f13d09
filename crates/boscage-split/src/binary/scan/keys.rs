//! The keys that a node's rows have in the features that were read last.

use boscage_cpu::simd::prefetch;

use crate::binary::features::Features;
use crate::binary::orders::Orders;
use crate::binary::rows::NodeRows;
use crate::criterion::LANES;

const N_LISTS: usize = 8;

/// Keeping several spares reading the chosen feature again, and lets one pass over the rows serve them all.
#[derive(Debug, Default)]
pub(super) struct KeyLists {
    /// Each has a vector of padding.
    lists: [Vec<u32>; N_LISTS],
    /// The feature of each list plus 1, or else 0.
    owners: [u32; N_LISTS],
    n_read: usize,
}

impl KeyLists {
    /// Call this on moving to another node.
    #[inline]
    pub(super) fn forget(&mut self) {
        (self.owners, self.n_read) = ([0; N_LISTS], 0);
    }

    /// The number of a list to write a feature's keys to.
    #[inline]
    pub(super) fn claim(&mut self, feature: usize, n_rows: usize) -> usize {
        let list = self.n_read % N_LISTS;
        (self.owners[list], self.n_read) = (feature as u32 + 1, self.n_read + 1);
        if self.lists[list].len() < n_rows + LANES {
            self.lists[list].resize(n_rows + LANES, 0);
        }
        list
    }

    #[inline]
    pub(super) fn find(&self, feature: usize) -> Option<usize> {
        let matches = (0..N_LISTS)
            .fold(0u8, |bits, at| bits | u8::from(self.owners[at] == feature as u32 + 1) << at);
        (matches != 0).then(|| matches.trailing_zeros() as usize)
    }

    #[inline]
    pub(super) fn get(&self, list: usize) -> &[u32] {
        &self.lists[list % N_LISTS]
    }

    #[inline]
    pub(super) fn get_mut(&mut self, list: usize) -> &mut [u32] {
        &mut self.lists[list % N_LISTS]
    }

    /// Reads a dense feature, and returns the number of its list.
    #[inline]
    pub(super) fn read(
        &mut self,
        feature: usize,
        features: &Features<'_>,
        orders: &Orders,
        rows: &NodeRows<'_>,
    ) -> usize {
        let list = self.claim(feature, rows.len);
        let keys = self.get_mut(list);
        features.readers[feature].gather(features.by_row(feature, rows.len), rows, keys);
        orders.keys(feature).replace(features.level, &mut keys[..rows.len]);
        list
    }

    /// Reads the first few of some features by row, so that each row comes from memory once.
    #[inline(never)]
    pub(super) fn read_together(
        &mut self,
        wanted: impl Iterator<Item = usize>,
        features: &Features<'_>,
        orders: &Orders,
        rows: &NodeRows<'_>,
    ) {
        const ROWS_AT_ONCE: usize = 64;
        let wanted = wanted.filter(|&feature| !features.readers[feature].has_lanes).take(N_LISTS);
        let lists = Vec::from_iter(wanted.map(|feature| (feature, self.claim(feature, rows.len))));
        let (table, width) = (features.row_codes.bytes(), features.row_codes.width);
        for first in (0..rows.len).step_by(ROWS_AT_ONCE) {
            let end = rows.len.min(first + ROWS_AT_ONCE);
            for &row in rows.rows()[end..].iter().take(ROWS_AT_ONCE) {
                prefetch(&table[row as usize * width..][..width]);
            }
            for &(feature, list) in &lists {
                let keys = &mut self.get_mut(list)[first..];
                features.readers[feature].gather(
                    Some(&features.row_codes),
                    &rows.part(first..end),
                    keys,
                );
            }
        }
        for (feature, list) in lists {
            orders.keys(feature).replace(features.level, &mut self.get_mut(list)[..rows.len]);
        }
    }
}
