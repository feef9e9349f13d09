//! Finding which entries of a sparse column are in a node.

use boscage_cpu::simd::{prefetch, prefetch_at};
use boscage_data::Dataset;

/// The entries of a sparse matrix, by column and by row.
#[derive(Debug)]
pub(in crate::binary) struct SparseIndex {
    /// For each feature, the row and the code of each entry, by rising row; and last the code of zero.
    by_column: Lists<(u32, u32)>,
    /// For each row, the bit in a [`Filter`] of each feature that it stores.
    by_row: Lists<u16>,
}

/// Lists laid end to end.
#[derive(Debug)]
struct Lists<T> {
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T: Copy + Default> Lists<T> {
    /// From some items, each with the number of its list.
    fn new(n_lists: usize, numbered: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        // Each start is kept one place late, so that filling its list leaves the next one's.
        let mut starts = vec![0; n_lists + 2];
        numbered.clone().for_each(|(list, _)| starts[list as usize + 2] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut items = vec![T::default(); starts[n_lists + 1]];
        numbered.for_each(|(list, item)| {
            items[starts[list as usize + 1]] = item;
            starts[list as usize + 1] += 1;
        });
        Self { starts, items }
    }

    #[inline]
    fn get(&self, list: usize) -> &[T] {
        &self.items[self.starts[list]..self.starts[list + 1]]
    }
}

impl SparseIndex {
    /// The index of some of the features of `data`.
    pub(in crate::binary) fn new(data: &Dataset, features: &[u32]) -> Self {
        let entries = features.iter().flat_map(|&feature| {
            let column = &data.columns()[feature as usize];
            let (rows, zero) =
                column.sparse().map_or((&[][..], 0), |layout| (&layout.rows, layout.zero_code));
            let entries =
                rows.iter().enumerate().map(|(entry, &row)| (row, column.codes().get(entry)));
            entries.chain([(u32::MAX, zero)]).map(move |entry| (feature, entry))
        });
        let stored = entries.clone().filter(|(_, (row, _))| *row != u32::MAX);
        let bits = stored.map(|(feature, (row, _))| (row, Filter::bit(feature as usize)));
        Self {
            by_row: Lists::new(data.n_rows(), bits),
            by_column: Lists::new(data.n_features(), entries),
        }
    }

    /// The code of the rows that a feature does not store.
    #[inline]
    pub(super) fn zero_code(&self, feature: usize) -> u32 {
        self.by_column.get(feature).last().map_or(0, |&(_, code)| code)
    }
}

/// A bit for each feature that some row of a small node stores, and for those that share its bit.
#[derive(Debug, Default)]
struct Filter(Vec<u64>);

impl Filter {
    const BITS: usize = 1 << 15;

    #[inline]
    fn bit(feature: usize) -> u16 {
        (feature % Self::BITS) as u16
    }

    #[inline]
    fn passes(&self, feature: usize) -> bool {
        let bit = usize::from(Self::bit(feature));
        self.0.get(bit / 64).is_none_or(|word| word >> (bit % 64) & 1 == 1)
    }
}

/// What is known of the rows of one node.
#[derive(Debug, Default)]
pub(super) struct SparseNode {
    /// Empty if the node is too large to pay for one.
    filter: Filter,
    /// The position of each row in the node that it was last in, plus that node's `first`.
    of_row: Vec<u32>,
    /// The positions of a node are numbered on from those of the last, so that none needs clearing.
    first: u32,
    end: u32,
    has_positions: bool,
    /// The position and the code of each entry that was found last, and then anything.
    hits: Vec<(u32, u32)>,
}

impl SparseNode {
    /// Moves to a node in which about `n_features` will be looked for.
    #[inline]
    pub(super) fn start(&mut self, index: &SparseIndex, rows: &[u32], n_features: usize) {
        /// Looking for a feature in vain costs about as much as setting this many bits.
        const BITS_PER_FEATURE: usize = 16;
        self.has_positions = false;
        self.filter.0.clear();
        let per_row = index.by_row.items.len() / index.by_row.starts.len() + 1;
        if rows.len() * per_row < BITS_PER_FEATURE * n_features {
            self.filter.0.resize(Filter::BITS / 64, 0);
            for &bit in rows.iter().flat_map(|&row| index.by_row.get(row as usize)) {
                self.filter.0[usize::from(bit / 64)] |= 1 << (bit % 64);
            }
        }
    }

    /// False if none of the node's rows stores a feature.
    #[inline(always)]
    pub(super) fn may_have(&self, feature: usize) -> bool {
        self.filter.passes(feature)
    }

    /// Starts to fetch the entries of the features that are to come.
    #[inline]
    pub(super) fn expect(&self, index: &SparseIndex, features: &[u32]) {
        const MOST_ENTRIES: usize = 64;
        let ahead = |by: usize| {
            features.get(by).map(|&at| at as usize).filter(|&at| self.filter.passes(at))
        };
        if let Some(stored) = ahead(3).map(|feature| index.by_column.get(feature)) {
            prefetch(&stored[..stored.len().min(MOST_ENTRIES)]);
        }
        ahead(8).into_iter().for_each(|feature| prefetch_at(&index.by_column.starts, feature));
    }

    /// The position and the code of each of the node's `rows` that a feature stores. It walks the
    /// shorter of the two lists.
    #[inline]
    pub(super) fn hits(
        &mut self,
        index: &SparseIndex,
        rows: &[u32],
        feature: usize,
    ) -> &[(u32, u32)] {
        /// About what a binary search costs, in steps of the other loop.
        const SEARCH: usize = 16;
        let (stored, mut n_hits) = (index.by_column.get(feature), 0);
        self.hits.resize(self.hits.len().max(rows.len() + 1), (0, 0));
        if rows.len() * SEARCH < stored.len() {
            for (&row, position) in rows.iter().zip(0..) {
                let (found, code) = stored[stored.partition_point(|entry| entry.0 < row)];
                self.hits[n_hits] = (position, code);
                n_hits += usize::from(found == row);
            }
        } else {
            self.find_positions(index, rows);
            for &(row, code) in &stored[..stored.len() - 1] {
                let position = self.of_row[row as usize].wrapping_sub(self.first);
                self.hits[n_hits] = (position, code);
                n_hits += usize::from((position as usize) < rows.len());
            }
        }
        &self.hits[..n_hits]
    }

    #[inline]
    fn find_positions(&mut self, index: &SparseIndex, rows: &[u32]) {
        if std::mem::replace(&mut self.has_positions, true) {
            return;
        }
        let n_rows = index.by_row.starts.len();
        if self.of_row.len() < n_rows || self.end.checked_add(rows.len() as u32).is_none() {
            (self.of_row, self.end) = (vec![0; n_rows], 1);
        }
        (self.first, self.end) = (self.end, self.end + rows.len() as u32);
        rows.iter().zip(self.first..self.end).for_each(|(&row, at)| self.of_row[row as usize] = at);
    }
}
