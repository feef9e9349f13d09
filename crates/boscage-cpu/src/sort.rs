//! The stable radix sort under the coding of columns, joins and the areas under curves.

use crate::Runner;
use crate::bulk::chunks;
use crate::memory::zeroed;

/// What can be sorted. The default is all zeros, which the system hands out untouched.
pub trait Keyed: Copy + Default + Send {
    /// What it is sorted by.
    fn key(&self) -> u64;
}

impl Keyed for u64 {
    #[inline]
    fn key(&self) -> u64 {
        *self
    }
}

/// A key, and what travels with it.
impl<K: Copy + Default + Send + Into<u64>, T: Copy + Default + Send> Keyed for (K, T) {
    #[inline]
    fn key(&self) -> u64 {
        self.0.into()
    }
}

/// Up to this many records, comparing beats another radix pass.
const FEW: usize = 32;
/// More streams than this would not stay in the cache while they are written.
const MAX_STREAM_BITS: u32 = 10;
/// A pass over a bucket that fits the cache can afford more.
const MAX_LOCAL_BITS: u32 = 14;

/// A key that orders as the number does, with both zeros equal.
#[inline]
pub fn ordered_bits(number: f64) -> u64 {
    let bits = (number + 0.0).to_bits();
    bits ^ (((bits as i64 >> 63) as u64) | 1 << 63)
}

/// The leading digit of keys that lie in a known range.
#[derive(Clone, Copy)]
struct Digit {
    low: u64,
    shift: u32,
    n_values: usize,
}

impl Digit {
    fn new((low, high): (u64, u64), n_bits: u32) -> Self {
        let span = high.saturating_sub(low);
        let shift = (u64::BITS - span.leading_zeros()).saturating_sub(n_bits.max(1));
        Self { low, shift, n_values: (span >> shift) as usize + 1 }
    }

    #[inline]
    fn of(self, key: u64) -> usize {
        ((key - self.low) >> self.shift) as usize
    }
}

fn key_range(keys: impl Iterator<Item = u64>) -> (u64, u64) {
    keys.fold((u64::MAX, 0), |(low, high), key| (low.min(key), high.max(key)))
}

/// The record of each row, sorted by key. Equal keys keep the order of their rows.
pub fn sorted<R: Keyed>(
    n_rows: usize,
    record: impl Fn(usize) -> R + Sync,
    runner: &Runner,
) -> Vec<R> {
    let range_of = |rows: std::ops::Range<usize>| key_range(rows.map(|row| record(row).key()));
    let ranges = runner.map(chunks(n_rows, 1 << 16, 32), range_of);
    sorted_within(
        key_range(ranges.into_iter().flat_map(|(low, high)| [low, high])),
        n_rows,
        &record,
        runner,
    )
}

/// As [`sorted`], for keys that are known to lie in `range`, ends included.
pub fn sorted_within<R: Keyed>(
    range: (u64, u64),
    n_rows: usize,
    record: impl Fn(usize) -> R + Copy + Sync,
    runner: &Runner,
) -> Vec<R> {
    let chunks = chunks(n_rows, 1 << 16, 32);
    let digit = Digit::new(range, (n_rows >> 12).max(1).ilog2().min(MAX_STREAM_BITS));
    let counts = runner.map(chunks.clone(), |rows| {
        // Local copies stay in registers.
        let (digit, record) = (digit, record);
        let mut counts = vec![0; digit.n_values];
        rows.for_each(|row| counts[digit.of(record(row).key())] += 1);
        counts
    });

    // Each chunk gets a piece of each bucket to fill, so threads never share a slot.
    let mut records: Vec<R> = zeroed(n_rows);
    let mut pieces: Vec<Vec<_>> = counts.iter().map(|_| Vec::new()).collect();
    let mut rest = records.as_mut_slice();
    for bucket in 0..digit.n_values {
        for (pieces, counts) in pieces.iter_mut().zip(&counts) {
            pieces.push(take(&mut rest, counts[bucket]).iter_mut());
        }
    }
    runner.map(chunks.zip(pieces), |(rows, mut pieces)| {
        for record in rows.map(record) {
            if let Some(slot) = pieces[digit.of(record.key())].next() {
                *slot = record;
            }
        }
    });

    let mut rest = records.as_mut_slice();
    let size = |bucket: usize| counts.iter().map(|counts| counts[bucket]).sum();
    let buckets: Vec<_> = (0..digit.n_values).map(|bucket| take(&mut rest, size(bucket))).collect();
    runner.map_with(buckets, Vec::new, |spare, bucket| high_digits_first(bucket, spare));
    records
}

/// Splits the first `n` items off a slice.
fn take<'a, T>(rest: &mut &'a mut [T], n: usize) -> &'a mut [T] {
    let (first, others) = std::mem::take(rest).split_at_mut(n);
    *rest = others;
    first
}

/// Sorts by key on this thread, with `spare` as working space. Equal keys keep their order.
///
/// # Panics
/// If there are 2³² records or more.
pub fn sort<R: Keyed>(records: &mut Vec<R>, spare: &mut Vec<R>) {
    let first = records.first().map_or(0, Keyed::key);
    let varying = records.iter().fold(0, |bits, record| bits | (record.key() ^ first));
    // A few passes without a branch beat recursion, but wide keys would need too many. Wider
    // digits mean fewer passes, and more counters to clear and add up in each.
    match varying.unbounded_shr(varying.trailing_zeros() + 33) {
        0 if records.len() < 4096 => low_digits_first::<R, 256>(records, spare, varying),
        0 => low_digits_first::<R, 2048>(records, spare, varying),
        _ => high_digits_first(records, spare),
    }
}

/// Copies records in the order of their `digit`. `ends`, all zeros, becomes where each digit ends.
#[inline(always)]
fn distribute<R: Keyed>(from: &[R], to: &mut [R], ends: &mut [u32], digit: impl Fn(u64) -> usize) {
    assert!(u32::try_from(from.len()).is_ok(), "too many records to count in 32 bits");
    from.iter().for_each(|record| ends[digit(record.key())] += 1);
    ends.iter_mut().fold(0, |start, end| start + std::mem::replace(end, start));
    for &record in from {
        let end = &mut ends[digit(record.key())];
        to[*end as usize] = record;
        *end += 1;
    }
}

/// One pass for each digit that has a `varying` bit.
fn low_digits_first<R: Keyed, const BASE: usize>(
    records: &mut Vec<R>,
    spare: &mut Vec<R>,
    mut varying: u64,
) {
    spare.resize(records.len(), R::default());
    while varying != 0 {
        let shift = varying.trailing_zeros();
        distribute(records, spare, &mut [0; BASE], |key| (key >> shift) as usize % BASE);
        std::mem::swap(records, spare);
        varying &= !((BASE as u64 - 1) << shift);
    }
}

/// Each level settles at least five bits of the key, which bounds the recursion.
fn high_digits_first<R: Keyed>(records: &mut [R], spare: &mut Vec<R>) {
    if records.len() > FEW {
        if records.is_sorted_by_key(|record| record.key()) {
            return;
        }
        let n_bits = (records.len().ilog2() + 1).min(MAX_LOCAL_BITS);
        let digit = Digit::new(key_range(records.iter().map(|record| record.key())), n_bits);
        let mut ends = vec![0; digit.n_values];
        spare.clear();
        spare.extend_from_slice(records);
        distribute(spare, records, &mut ends, |key| digit.of(key));
        let mut start = 0;
        for end in ends.into_iter().map(|end| end as usize) {
            if end - start > FEW {
                high_digits_first(&mut records[start..end], spare);
            }
            start = end;
        }
    }
    // No record is now more than `FEW` places from home.
    for next in 1..records.len() {
        let (record, mut at) = (records[next], next);
        while at > 0 && records[at - 1].key() > record.key() {
            records[at] = records[at - 1];
            at -= 1;
        }
        records[at] = record;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scramble(number: u64) -> u64 {
        let mixed = number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed ^ mixed >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    #[test]
    fn equals_a_stable_comparison_sort() {
        let shapes: [fn(u64) -> u64; 6] = [
            |x| x,
            |x| x % 7,
            |x| x >> (x % 64),
            |_| 3,
            |x| x >> 31 << 9,
            |x| (x % 3) << 62 | x >> 50,
        ];
        for n_rows in [0, 1, 32, 33, 1000, 140_000] {
            for shape in shapes {
                let record = |row: usize| (shape(scramble(row as u64)), row as u64);
                let mut expected: Vec<_> = (0..n_rows).map(record).collect();
                let mut in_place = expected.clone();
                expected.sort_by_key(|record| record.0);
                sort(&mut in_place, &mut Vec::new());
                assert_eq!(in_place, expected);
                assert_eq!(sorted(n_rows, record, &Runner::new().threads(2)), expected);
            }
        }
    }

    #[test]
    fn keys_order_as_numbers() {
        let numbers = [f64::NEG_INFINITY, -2.0, -1e-300, 0.0, 1e-300, 1.0, f64::INFINITY];
        assert!(numbers.map(ordered_bits).is_sorted_by(|a, b| a < b));
        assert_eq!(ordered_bits(-0.0), ordered_bits(0.0));
    }
}
