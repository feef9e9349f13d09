//! Putting the rows of a column in order of their keys.

use super::Number;

/// A key and its row.
pub(super) type Entry<T> = (<T as Number>::Key, u32);

/// Sorts by key, using `spare` as working space.
pub(super) fn sort<T: Number>(entries: &mut Vec<Entry<T>>, spare: &mut Vec<Entry<T>>) {
    // Wider digits mean fewer passes, but more counters to clear and add up in each.
    if entries.len() < 4096 {
        radix::<T, 256>(entries, spare)
    } else {
        radix::<T, 2048>(entries, spare)
    }
}

fn radix<T: Number, const BASE: usize>(entries: &mut Vec<Entry<T>>, spare: &mut Vec<Entry<T>>) {
    let first: u64 = entries.first().map_or(0, |entry| entry.0.into());
    let mut varying = entries.iter().fold(0, |bits, entry| bits | (entry.0.into() ^ first));
    spare.resize(entries.len(), Entry::<T>::default());
    while varying != 0 {
        let shift = varying.trailing_zeros();
        let digit = |entry: &Entry<T>| (entry.0.into() >> shift) as usize % BASE;
        let mut starts = [0u32; BASE];
        entries.iter().for_each(|entry| starts[digit(entry)] += 1);
        starts.iter_mut().fold(0, |before, start| before + std::mem::replace(start, before));
        for entry in entries.iter() {
            let start = &mut starts[digit(entry)];
            spare[*start as usize] = *entry;
            *start += 1;
        }
        std::mem::swap(entries, spare);
        varying &= !((BASE as u64 - 1) << shift);
    }
}

/// For each key, the number of keys below it, by comparing all pairs: for a few hundred keys that
/// is quicker than sorting, as it vectorises and never branches.
#[inline(always)]
pub(super) fn count_below<T: Number>(keys: &[T::Key], below: &mut Vec<u32>) {
    const LANES: usize = 64;
    below.clear();
    for chunk in keys.chunks(LANES) {
        let mut lanes = [T::Key::default(); LANES];
        lanes[..chunk.len()].copy_from_slice(chunk);
        let mut counts = [T::Key::default(); LANES];
        for &key in keys {
            for lane in 0..LANES {
                counts[lane] = counts[lane] + (key < lanes[lane]).into();
            }
        }
        below.extend(counts[..chunk.len()].iter().map(|&count| count.into() as u32));
    }
}
