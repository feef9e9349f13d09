//! Filling and searching long vectors on all threads.

use std::ops::Range;

use crate::Runner;
use crate::memory::zeroed;

/// The number of rows in a job that only copies or searches.
pub const CHUNK: usize = 1 << 16;

/// Cuts `0..n` into at most `max_chunks` ranges. They depend on `n` alone, so sums over them are
/// the same at any number of threads.
pub fn chunks(
    n: usize,
    min_size: usize,
    max_chunks: usize,
) -> impl Iterator<Item = Range<usize>> + Clone + Send {
    let size = n.div_ceil(max_chunks).max(min_size);
    (0..n).step_by(size).map(move |start| start..n.min(start + size))
}

/// The value at each of `0..n`.
pub fn filled<T: Clone + Default + Send>(
    n: usize,
    runner: &Runner,
    value: impl Fn(usize) -> T + Sync,
) -> Vec<T> {
    let mut values = zeroed(n);
    runner.map(values.chunks_mut(CHUNK).enumerate(), |(chunk, slots)| {
        slots.iter_mut().zip(chunk * CHUNK..).for_each(|(slot, at)| *slot = value(at));
    });
    values
}

/// `change` applied to each of `items`. Free of indices, its loop is tighter than that of [`filled`].
pub fn mapped<S: Copy + Sync, T: Clone + Default + Send>(
    items: &[S],
    runner: &Runner,
    change: impl Fn(S) -> T + Copy + Sync,
) -> Vec<T> {
    let mut changed = zeroed(items.len());
    runner.map(changed.chunks_mut(CHUNK).zip(items.chunks(CHUNK)), |(slots, items)| {
        slots.iter_mut().zip(items.iter().copied().map(change)).for_each(|(slot, new)| *slot = new);
    });
    changed
}

/// The first of `0..n` that is `wanted`.
pub fn find(n: usize, runner: &Runner, wanted: impl Fn(usize) -> bool + Sync) -> Option<usize> {
    let find = |mut range: Range<usize>| range.find(|&at| wanted(at));
    runner.map(chunks(n, CHUNK, 64), find).into_iter().flatten().next()
}
