//! Rows that were entered more than once, as opposed to those that are equal by chance.
//!
//! A table of coarse columns repeats rows by chance, and so will the rows that its model meets
//! later, so those repeats rightly count in a score. A duplicate only lets a tree know the answer.

use std::cmp::Reverse;
use std::hash::Hash;

use boscage_data::words::counted;
use boscage_data::{Dataset, Notice, Topic, numbers_rows};
use boscage_sample::{Bag, Rng, Sampler};
use foldhash::HashMap;

use super::row_hash;

/// So many columns are weighed one by one, and the others as one more.
const MOST_COLUMNS: usize = 32;

/// The sets of rows that are duplicates of each other, in features and target.
#[derive(Clone, Debug, Default)]
pub(crate) struct Duplicates {
    sets: Vec<Vec<usize>>,
}

impl Duplicates {
    pub(crate) fn find(data: &Dataset) -> Self {
        let n_levels = |feature: &usize| data.columns()[*feature].n_levels();
        // Rows that were entered twice are still numbered apart.
        let is_id = |at: &usize| n_levels(at) as usize >= data.n_rows() && numbers_rows(data, *at);
        let mut features = Vec::from_iter((0..data.n_features()).filter(|at| !is_id(at)));
        features.sort_by_key(|feature| Reverse(n_levels(feature)));
        let (finest, others) = features.split_at(features.len().min(MOST_COLUMNS));
        let rows: Vec<usize> = data.rows_with_weight().collect();
        let partition = |hashes: &[u64]| Partition::by(rows.iter().map(|&row| hashes[row]));

        let mut hashes = row_hash::of_coded(data, finest);
        row_hash::add_target(&mut hashes, data.target());
        let mut equal = partition(&hashes);
        if equal.sizes.len() == rows.len() || features.is_empty() {
            return Self::default();
        }
        let by_code = |&feature: &usize| {
            Partition::by(rows.iter().map(|&row| data.columns()[feature].code(row)))
        };
        let mut columns: Vec<_> = finest.iter().map(by_code).collect();
        if !others.is_empty() {
            let rest = partition(&row_hash::of_coded(data, others));
            equal = equal.within(&rest);
            columns.push(rest);
        }
        columns.sort_by_key(|column| Reverse(column.sizes.len()));
        hashes.fill(0);
        row_hash::add_target(&mut hashes, data.target());

        let is_duplicated = duplicated(&equal, &by_chance(&equal, &columns, &partition(&hashes)));
        let mut sets = vec![Vec::new(); equal.sizes.len()];
        for (&row, &part) in rows.iter().zip(&equal.parts) {
            if is_duplicated[part as usize] {
                sets[part as usize].push(row);
            }
        }
        sets.retain(|set| !set.is_empty());
        Self { sets }
    }

    /// Each has two rows or more, in rising order.
    pub(crate) fn sets(&self) -> &[Vec<usize>] {
        &self.sets
    }

    /// For each of `n_rows`, the first row of its set, or itself.
    pub(crate) fn firsts(&self, n_rows: usize) -> Vec<usize> {
        let mut firsts: Vec<usize> = (0..n_rows).collect();
        self.sets.iter().for_each(|set| set.iter().for_each(|&row| firsts[row] = set[0]));
        firsts
    }

    /// The `weights` of `n_rows`, with all that a set has on its first row; `None` if there is no set.
    pub(crate) fn merged(&self, weights: Option<&[f64]>, n_rows: usize) -> Option<Vec<f64>> {
        self.sets.first()?;
        let mut merged = weights.map_or_else(|| vec![1.0; n_rows], Vec::from);
        for set in &self.sets {
            merged[set[0]] = set.iter().map(|&row| std::mem::take(&mut merged[row])).sum();
        }
        Some(merged)
    }

    /// Counts them, and says `how` they are kept from flattering a score.
    pub(crate) fn notice(&self, how: &str) -> Option<Notice> {
        let n_extra: usize = self.sets.iter().map(|set| set.len() - 1).sum();
        let rows = counted(n_extra, "row");
        let are =
            if n_extra == 1 { "is a duplicate of another" } else { "are duplicates of others" };
        (n_extra > 0).then(|| {
            Topic::Duplicates
                .notice(format!("{rows} {are}, with the same features and target; {how}"))
        })
    }
}

/// What a tree saw: the rows of its bag, and their duplicates.
pub(crate) struct WithDuplicates<'a>(pub(crate) Box<dyn Sampler>, pub(crate) &'a Duplicates);

impl Sampler for WithDuplicates<'_> {
    fn check(&self, data: &Dataset) -> Result<(), boscage_sample::Error> {
        self.0.check(data)
    }

    fn draw(&self, data: &Dataset, tree: usize, rng: &mut Rng) -> Bag {
        let bag = self.0.draw(data, tree, rng);
        if self.1.sets.is_empty() {
            return bag;
        }
        let mut counts = bag.counts().to_vec();
        for set in &self.1.sets {
            let most = set.iter().map(|&row| counts[row]).fold(0, u32::max);
            set.iter().for_each(|&row| counts[row] = most);
        }
        Bag::new(counts)
    }
}

/// For each distinct row, how many more like it there would be by chance.
///
/// Other rows that share its first few `columns` would share the rest too, as often as those values
/// occur. Columns depend on each other, which the product of frequencies misses and the count of such
/// neighbours shows, so the estimate is the highest over every number of first columns.
fn by_chance(equal: &Partition, columns: &[Partition], target: &Partition) -> Vec<f64> {
    let n_rows = equal.parts.len();
    let mut examples = vec![0; equal.sizes.len()];
    equal.parts.iter().enumerate().for_each(|(row, &part)| examples[part as usize] = row);
    // One neighbour that differs in a value that nearly all rows have says little.
    let odds = |chance: f64| (chance / (1.0 - chance)).min(3.0);
    let share = |column: &Partition, row| f64::from(column.size(row)) / n_rows as f64;
    let mut chances: Vec<f64> =
        examples.iter().map(|&row| columns.iter().map(|c| share(c, row)).product()).collect();
    let mut expected = vec![0.0_f64; examples.len()];
    let mut alike = Partition::by(std::iter::repeat_n((), n_rows));
    // Rows are `equal` in single precision, so their columns may still tell them apart.
    let n_neighbours =
        |alike: &Partition, row| f64::from(alike.size(row).saturating_sub(equal.size(row)));
    for column in columns {
        for ((&row, chance), expected) in examples.iter().zip(&mut chances).zip(&mut expected) {
            *expected = expected.max(n_neighbours(&alike, row) * odds(chance.min(1.0 - 1e-9)));
            *chance /= share(column, row);
        }
        alike = alike.within(column);
    }
    // Rows that differ in the target alone show that the features do not fix it. A rare target that
    // is equal as well is then no accident, however common the features are.
    for (&row, expected) in examples.iter().zip(&mut expected) {
        let (n_neighbours, share) = (n_neighbours(&alike, row), share(target, row));
        let by_features = if n_neighbours > 0.0 && share < 0.01 { 0.0 } else { *expected };
        *expected = by_features.max(n_neighbours * odds(share.min(1.0 - 1e-9)));
    }
    expected
}

/// Which distinct rows have duplicates, given how many more of each are `expected` by chance.
fn duplicated(equal: &Partition, expected: &[f64]) -> Vec<bool> {
    /// Chance is underestimated by up to 8 times on public tables whose repeats are natural.
    const TIMES_CHANCE: f64 = 10.0;
    // A row that makes up over a hundredth of the table is a kind of row.
    let largest = (equal.parts.len() / 100).max(3) as u32;
    let parts = || equal.sizes.iter().copied().zip(expected.iter().copied());
    let (mut n_rare, mut n_repeated, mut n_by_chance) = (0.0, 0.0, 0.0);
    for (size, expected) in parts().filter(|&(size, expected)| size <= largest && expected < 0.5) {
        n_rare += 1.0;
        n_repeated += f64::from(size > 1);
        n_by_chance += expected / 2.0;
    }
    let rate = -libm::log(1.0 - n_repeated / (n_rare + 1.0));
    let is_beyond_chance =
        n_repeated >= (0.01 * n_rare).max(5.0) && rate * n_rare > TIMES_CHANCE * n_by_chance;
    // Chance never repeats every row of a table equally often, however coarse its columns are.
    let fewest = equal.sizes.iter().copied().min().unwrap_or(1);
    let is_repeated_whole =
        equal.sizes.len() >= 20 && equal.sizes.iter().all(|size| size % fewest == 0);
    let is_duplicated = |(size, expected): (u32, f64)| {
        size > 1
            && (is_beyond_chance && size <= largest && expected < 1.0
                || is_repeated_whole && size == fewest)
    };
    parts().map(is_duplicated).collect()
}

/// Rows in numbered parts.
struct Partition {
    parts: Vec<u32>,
    sizes: Vec<u32>,
}

impl Partition {
    /// A part for each distinct key.
    fn by<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> Self {
        let (mut known, mut sizes) = (HashMap::default(), Vec::new());
        let part_of = |key| {
            let part = *known.entry(key).or_insert(sizes.len());
            sizes.resize(known.len(), 0);
            sizes[part] += 1;
            part as u32
        };
        Self { parts: keys.map(part_of).collect(), sizes }
    }

    /// The rows that share a part in both.
    fn within(&self, other: &Self) -> Self {
        Self::by(self.parts.iter().copied().zip(other.parts.iter().copied()))
    }

    /// The size of a row's part.
    fn size(&self, row: usize) -> u32 {
        self.sizes[self.parts[row] as usize]
    }
}
