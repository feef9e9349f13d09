//! A few kilobytes from which to estimate how many of a model's training rows a table has.

use boscage_data::{Dataset, Inputs, Schema, Target};
use serde::{Deserialize, Serialize};

use super::row_hash;

const MOST_ROWS: usize = 1024;
const MOST_FEATURES: usize = 64;

/// A hash is cut to this many bits more than it takes to number the rows. Any other row then matches
/// once in about 256 tries, so that trying every possible row does not recover the training rows.
const CHECK_BITS: u32 = 8;

/// The lowest hashes of the training rows: a bottom-k sketch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sketch {
    /// Those that are hashed, with the target.
    features: Vec<usize>,
    /// The rows that had some weight.
    n_rows: usize,
    /// The sum of all their hashes, which no order changes.
    checksum: u64,
    /// The first bits of the first row's hash.
    first: u8,
    /// Rising, and cut short.
    sample: Vec<u64>,
    /// How often each of those rows occurred.
    n_copies: usize,
    /// How often a sampled row would occur by chance among as many new rows: the estimate, and
    /// the most that it is likely to be.
    by_chance: [f64; 2],
}

impl Sketch {
    /// The features to hash: of a wide table, the first few that the trees have `used`.
    pub(crate) fn features(schema: &Schema, used: impl Iterator<Item = usize>) -> Vec<usize> {
        if schema.n_features() <= MOST_FEATURES {
            return (0..schema.n_features()).collect();
        }
        let mut features = Vec::new();
        for feature in used.take(16 * MOST_FEATURES) {
            if features.len() < MOST_FEATURES && !features.contains(&feature) {
                features.push(feature);
            }
        }
        features
    }

    /// Of rows with the targets and weights of `data`, given `all` their hashes of these `features`.
    pub(crate) fn of(data: &Dataset, features: Vec<usize>, mut all: Vec<u64>) -> Self {
        row_hash::add_target(&mut all, data.target());
        let mut hashes: Vec<u64> = data.rows_with_weight().map(|row| all[row]).collect();
        let (n_rows, checksum) = (hashes.len(), hashes.iter().copied().fold(0, u64::wrapping_add));
        let first = all[0] as u8;
        boscage_cpu::sort::sort(&mut hashes, &mut all);

        // Rows that occur equally often are sampled, which nearly always means once. How many occur
        // once more tells how often they recur by chance: the Good-Turing estimate.
        let runs = || hashes.chunk_by(u64::eq);
        let mut n_with = vec![0_u32; runs().map(<[_]>::len).fold(0, usize::max) + 2];
        runs().for_each(|run| n_with[run.len()] += 1);
        let mode = (1..n_with.len() - 1).rev().max_by_key(|&times| n_with[times]).unwrap_or(0);
        let n_more = f64::from(n_with[mode + 1]);
        let rate = |n_more: f64| (mode + 1) as f64 * n_more / f64::from(n_with[mode]);
        let by_chance = [n_more, n_more + 2.0 * n_more.sqrt() + 1.0]
            .map(|n_more| rate(n_more) + 1.0 / f64::from(1 << CHECK_BITS));
        let sampled = runs().filter(|run| run.len() == mode).take(MOST_ROWS);
        let mut sample: Vec<u64> = sampled.map(|run| cut(run[0], n_rows)).collect();
        sample.dedup();
        Self { features, n_rows, checksum, first, sample, n_copies: mode, by_chance }
    }

    /// Whether one that was read from a file can be used on rows of this schema.
    pub(crate) fn suits(&self, schema: &Schema) -> bool {
        (1..=boscage_data::MAX_ROWS).contains(&self.n_rows)
            && self.features.iter().all(|&feature| feature < schema.n_features())
    }
}

fn cut(hash: u64, n_rows: usize) -> u64 {
    hash >> (n_rows.leading_zeros() + 64 - usize::BITS - CHECK_BITS)
}

/// What the rows of a table, which may come in batches, share with a [`Sketch`].
#[derive(Debug)]
pub(crate) struct Matches<'s> {
    sketch: &'s Sketch,
    /// For each row of the sample.
    n_matches: Vec<u32>,
    n_rows: usize,
    checksum: u64,
    first: Option<u8>,
}

impl<'s> Matches<'s> {
    pub(crate) fn new(sketch: &'s Sketch) -> Self {
        let n_matches = vec![0; sketch.sample.len()];
        Self { sketch, n_matches, n_rows: 0, checksum: 0, first: None }
    }

    /// Adds the rows that are `present`.
    pub(crate) fn add(
        &mut self,
        inputs: &Inputs<'_>,
        target: &Target,
        present: impl Fn(usize) -> bool,
    ) {
        let Sketch { features, sample, n_rows, .. } = self.sketch;
        let mut hashes = row_hash::of_inputs(inputs, features);
        row_hash::add_target(&mut hashes, target);
        self.first = self.first.or(hashes.first().map(|&hash| hash as u8));
        for (_, hash) in hashes.into_iter().enumerate().filter(|&(row, _)| present(row)) {
            (self.n_rows, self.checksum) = (self.n_rows + 1, self.checksum.wrapping_add(hash));
            if let Ok(at) = sample.binary_search(&cut(hash, *n_rows)) {
                self.n_matches[at] = self.n_matches[at].saturating_add(1);
            }
        }
    }

    /// Whether the table may begin as the training table did.
    pub(crate) fn begins_alike(&self) -> bool {
        self.first.is_none_or(|first| first == self.sketch.first)
    }

    /// Whether these are the training rows, in any order.
    pub(crate) fn are_all(&self) -> bool {
        (self.n_rows, self.checksum) == (self.sketch.n_rows, self.sketch.checksum)
    }

    /// The share of these rows that training had, or 0 if chance explains the matches. `None` if
    /// the sample is too thin to tell.
    pub(crate) fn share(&self) -> Option<f64> {
        let n_sampled = self.n_matches.len() as f64;
        let size = self.n_rows as f64 / self.sketch.n_rows as f64;
        let [usual, by_chance] =
            self.sketch.by_chance.map(|rate| n_sampled * -libm::expm1(-rate * size));
        let margin = 3.0 * by_chance.sqrt() + 1.0;
        let mut found = Vec::from_iter(self.n_matches.iter().copied().filter(|&count| count > 0));
        let n_found = found.len() as f64;
        if n_found > by_chance + margin {
            // The table may have each training row more often than training did, or less.
            let middle = found.len() / 2;
            let times =
                f64::from(*found.select_nth_unstable(middle).1) / self.sketch.n_copies as f64;
            return Some(((n_found - usual) / (n_sampled - usual) * times / size).min(1.0));
        }
        // What half a table of training rows would add.
        (0.5 * size.min(2.0) * (n_sampled - by_chance) > 2.0 * margin).then_some(0.0)
    }
}
