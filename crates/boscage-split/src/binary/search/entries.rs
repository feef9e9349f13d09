//! Counts that come as a short list, from a sparse column.

use super::bins::{FeatureBins, KeyRange};
use crate::Cuts;

#[derive(Clone, Copy, Debug)]
struct Entry {
    /// A key, until the entry is queued; then a cell.
    place: u32,
    channel: u32,
    amount: i32,
}

/// The work of a [`Counter`](super::Counter), for features whose counts are pushed one by one.
#[derive(Debug, Default)]
pub(in crate::binary) struct Entries {
    loaded: Vec<Entry>,
    queued: Vec<Entry>,
    /// For each channel, what no entry of the loaded feature has claimed.
    rest: Vec<i32>,
}

impl Entries {
    /// Starts on a feature.
    #[inline]
    pub(in crate::binary) fn start(&mut self, cuts: &Cuts) {
        self.loaded.clear();
        self.rest.clear();
        self.rest.extend(cuts.totals.iter().copied());
    }

    #[inline]
    pub(in crate::binary) fn push(&mut self, key: u32, channel: usize, amount: i32) {
        self.rest[channel] -= amount;
        self.push_unless_zero(key, channel, amount);
    }

    /// Pushing and then dropping a zero spares a branch that would often be mispredicted.
    #[inline]
    fn push_unless_zero(&mut self, key: u32, channel: usize, amount: i32) {
        self.loaded.push(Entry { place: key, channel: channel as u32, amount });
        self.loaded.truncate(self.loaded.len() - usize::from(amount == 0));
    }

    /// Ends the feature: all the rows that were not pushed have `key`.
    #[inline]
    pub(in crate::binary) fn finish(&mut self, key: u32, weight_is_implied: bool) -> KeyRange {
        for channel in usize::from(weight_is_implied)..self.rest.len() {
            self.push_unless_zero(key, channel, self.rest[channel]);
        }
        let (mut below_lowest, mut highest, mut has_missing) = (u32::MAX - 1, 0, false);
        for &Entry { place: key, .. } in &self.loaded {
            below_lowest = below_lowest.min(key.wrapping_sub(1));
            highest = highest.max(key);
            has_missing |= key == 0;
        }
        KeyRange { lowest: below_lowest + 1, highest, has_missing }
    }

    pub(in crate::binary) fn keys(&self) -> impl Iterator<Item = u32> {
        self.loaded.iter().map(|entry| entry.place)
    }

    #[inline]
    pub(in crate::binary) fn queue(&mut self, binned: &FeatureBins) {
        self.queued.extend(
            self.loaded.iter().map(|&entry| Entry { place: binned.cell(entry.place), ..entry }),
        );
    }

    #[inline]
    pub(in crate::binary) fn count(&mut self, cuts: &mut Cuts) {
        let n_cuts = cuts.n_cuts();
        let cells = cuts.cells_mut();
        for Entry { place, channel, amount } in self.queued.drain(..) {
            cells[channel as usize * n_cuts + place as usize] += amount;
        }
    }
}
