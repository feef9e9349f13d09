//! Random rows.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

/// `len` ascending rows below `end`, in runs of `run` consecutive rows.
pub(crate) fn random(seed: u64, len: usize, end: usize, run: usize) -> Vec<u32> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut runs = rand::seq::index::sample(&mut rng, end / run, len / run).into_vec();
    runs.sort_unstable();
    runs.into_iter().flat_map(|at| at * run..(at + 1) * run).map(|row| row as u32).collect()
}

/// The rows in both lists, by binary search: the answer that the sets must give.
pub(crate) fn shared(a: &[u32], b: &[u32]) -> impl Iterator<Item = u32> {
    a.iter().copied().filter(|row| b.binary_search(row).is_ok())
}
