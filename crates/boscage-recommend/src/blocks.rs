//! Spreading users or items over threads.

use std::ops::Range;

use boscage::Runner;
use boscage::cpu::Cancelled;

use crate::error::Error;

/// Blocks depend on the count alone, so that sums over them are the same on any number of threads.
pub(crate) const BLOCK: usize = 256;

/// The result of `work` on each block of `0..n`, in order, with one `scratch` for each thread.
pub(crate) fn in_blocks<S, T: Send>(
    n: usize,
    runner: &Runner,
    scratch: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, Range<usize>) -> T + Sync,
) -> Result<Vec<T>, Cancelled> {
    let blocks = (0..n).step_by(BLOCK).map(|start| start..n.min(start + BLOCK));
    let checked = |scratch: &mut S, block| runner.check().map(|()| work(scratch, block));
    runner.map_with(blocks, scratch, checked).into_iter().collect()
}

/// A value for each of `keys`. `work` gets a key with all its places, and returns their values.
pub(crate) fn by_key<S, T: Clone + Default + Send>(
    keys: impl Iterator<Item = u32>,
    runner: &Runner,
    scratch: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, u32, &[usize]) -> Result<Vec<T>, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let mut keyed: Vec<(u32, usize)> = keys.zip(0..).collect();
    keyed.sort_unstable();
    let groups: Vec<_> = keyed.chunk_by(|a, b| a.0 == b.0).collect();
    let targets = runner.map_with(&groups, scratch, |scratch, group| {
        runner.check()?;
        work(scratch, group[0].0, &group.iter().map(|&(_, place)| place).collect::<Vec<_>>())
    });
    let mut values = vec![T::default(); keyed.len()];
    for (group, targets) in groups.iter().zip(targets) {
        group.iter().zip(targets?).for_each(|(&(_, place), answer)| values[place] = answer);
    }
    Ok(values)
}
