//! The built-in samplers.

use std::collections::BTreeMap;
use std::fmt;

use boscage_data::Dataset;
use serde::{Deserialize, Serialize};

use crate::weighted_sampler::WeightedSampler;
use crate::{Bag, Error, Rng, Sampler};

/// How much a sampler draws.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Size {
    /// This share of what there is to draw from, rounded down, and at least one.
    Fraction(f64),
    /// Exactly this many.
    Count(usize),
}

impl Size {
    /// Counts are added up in 32-bit lanes.
    const MAX_DRAWS: usize = 500_000_000;

    fn of(self, population: usize) -> usize {
        match self {
            Self::Fraction(fraction) => ((fraction * population as f64) as usize).max(1),
            Self::Count(count) => count,
        }
    }

    fn check(self, population: usize, limit: usize) -> Result<(), Error> {
        let is_positive = match self {
            Self::Fraction(fraction) => fraction > 0.0,
            Self::Count(count) => count > 0,
        };
        if is_positive && self.of(population) <= limit {
            Ok(())
        } else {
            Err(Error::Size { size: self, limit })
        }
    }
}

impl Default for Size {
    fn default() -> Self {
        Self::Fraction(1.0)
    }
}

/// Reads a count such as `200`, or a share such as `0.5`.
impl std::str::FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, &'static str> {
        let size = text.parse().map(Self::Count).or_else(|_| text.parse().map(Self::Fraction));
        size.or(Err("expected a count, or a share such as 0.5"))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fraction(fraction) => write!(f, "a fraction of {fraction}"),
            Self::Count(count) => write!(f, "{count}"),
        }
    }
}

/// Every row once, with its weight: no sampling.
#[derive(Clone, Copy, Debug, Default)]
pub struct AllRows;

impl Sampler for AllRows {
    fn draw(&self, data: &Dataset, _tree: usize, _rng: &mut Rng) -> Bag {
        Bag::weighted(vec![1; data.n_rows()], data.weights())
    }
}

/// Rows drawn with replacement, in proportion to their weight.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bootstrap(pub Size);

impl Sampler for Bootstrap {
    fn check(&self, data: &Dataset) -> Result<(), Error> {
        self.0.check(data.rows_with_weight().count(), Size::MAX_DRAWS)
    }

    fn draw(&self, data: &Dataset, _tree: usize, rng: &mut Rng) -> Bag {
        let n_rows = data.n_rows();
        let mut counts = vec![0; n_rows];
        match data.weights() {
            None => (0..self.0.of(n_rows)).for_each(|_| counts[rng.below(n_rows)] += 1),
            Some(weights) => {
                let by_weight = WeightedSampler::new(weights.iter().copied());
                let n_draws = self.0.of(data.rows_with_weight().count());
                (0..n_draws).for_each(|_| counts[by_weight.draw(rng)] += 1);
            }
        }
        Bag::new(counts)
    }

    fn out_of_bag_chances(&self, data: &Dataset) -> Vec<f64> {
        let n_rows = data.rows_with_weight().count();
        let n_draws = self.0.of(n_rows).min(n_rows) as f64;
        let Some(weights) = data.weights() else {
            return vec![(-n_draws / n_rows as f64).exp(); n_rows];
        };
        let total: f64 = weights.iter().sum();
        weights.iter().map(|weight| (-n_draws * (weight / total)).exp()).collect()
    }
}

/// Rows drawn without replacement, all equally likely. Each keeps its weight.
#[derive(Clone, Copy, Debug)]
pub struct Subsample(pub Size);

impl Sampler for Subsample {
    fn check(&self, data: &Dataset) -> Result<(), Error> {
        let n_rows = data.rows_with_weight().count();
        self.0.check(n_rows, n_rows)
    }

    fn draw(&self, data: &Dataset, _tree: usize, rng: &mut Rng) -> Bag {
        let mut rows: Vec<usize> = data.rows_with_weight().collect();
        let n_draws = self.0.of(rows.len());
        let mut counts = vec![0; data.n_rows()];
        rng.choose(&mut rows, n_draws).iter().for_each(|&row| counts[row] = 1);
        Bag::weighted(counts, data.weights())
    }

    fn out_of_bag_chances(&self, data: &Dataset) -> Vec<f64> {
        let n_rows = data.rows_with_weight().count();
        // Even a large subsample leaves every row out equally often, so it biases no score.
        vec![(1.0 - self.0.of(n_rows) as f64 / n_rows as f64).max(0.1); data.n_rows()]
    }
}

/// A bootstrap that shares its draws equally among the classes, rounding each share up.
///
/// A class with fewer rows than draws first has a third of them set aside. Otherwise they would be in
/// every bag, and the out-of-bag scores would say nothing of that class.
///
/// For a balanced random forest that only undersamples, ask for the size of the smallest class
/// times the number of classes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Balanced(pub Size);

impl Sampler for Balanced {
    fn check(&self, data: &Dataset) -> Result<(), Error> {
        data.target()
            .as_labels()
            .ok_or_else(|| Error::Needs("one output of classes to balance".into()))?;
        Bootstrap(self.0).check(data)
    }

    fn draw(&self, data: &Dataset, _tree: usize, rng: &mut Rng) -> Bag {
        let classes = rows_by(data, data.target().as_labels().map(|labels| &labels.classes[..]));
        let n_draws = self.0.of(data.rows_with_weight().count()).div_ceil(classes.len());
        let mut counts = vec![0; data.n_rows()];
        for mut rows in classes {
            if n_draws > rows.len() {
                let n_kept = (2 * rows.len()).div_ceil(3);
                rng.choose(&mut rows, n_kept);
                rows.truncate(n_kept);
            }
            let by_weight = WeightedSampler::new(
                rows.iter().map(|&row| data.weights().map_or(1.0, |w| w[row])),
            );
            (0..n_draws).for_each(|_| counts[rows[by_weight.draw(rng)]] += 1);
        }
        Bag::new(counts)
    }
}

/// A bootstrap of whole groups, so that out-of-bag scores are about groups never seen.
///
/// The size counts groups. Rows keep their weights.
#[derive(Clone, Copy, Debug, Default)]
pub struct ByGroup(pub Size);

impl Sampler for ByGroup {
    fn check(&self, data: &Dataset) -> Result<(), Error> {
        let groups = data.groups().ok_or_else(|| Error::Needs("a group for each row".into()))?;
        self.0.check(rows_by(data, Some(groups)).len(), Size::MAX_DRAWS)
    }

    fn draw(&self, data: &Dataset, _tree: usize, rng: &mut Rng) -> Bag {
        let groups = rows_by(data, data.groups());
        let mut times_drawn = vec![0; groups.len()];
        (0..self.0.of(groups.len())).for_each(|_| times_drawn[rng.below(groups.len())] += 1);
        let mut counts = vec![0; data.n_rows()];
        for (rows, times) in groups.iter().zip(times_drawn) {
            rows.iter().for_each(|&row| counts[row] = times);
        }
        Bag::weighted(counts, data.weights())
    }
}

/// The rows of weight above 0, grouped by their key.
fn rows_by(data: &Dataset, keys: Option<&[u32]>) -> Vec<Vec<usize>> {
    let mut rows = BTreeMap::<u32, Vec<usize>>::new();
    data.rows_with_weight()
        .for_each(|row| rows.entry(keys.map_or(0, |keys| keys[row])).or_default().push(row));
    rows.into_values().collect()
}

#[cfg(test)]
mod tests {
    use boscage_data::{Table, Target};

    use super::*;

    /// Ten rows of class 0, then ninety of class 1.
    fn data() -> Dataset {
        let classes: Vec<u32> = (0..100).map(|row| u32::from(row >= 10)).collect();
        Dataset::new(&Table::without_columns(100), Target::classes(classes)).unwrap()
    }

    fn draw(sampler: impl Sampler, data: &Dataset) -> Vec<u32> {
        sampler.check(data).unwrap();
        sampler.draw(data, 0, &mut Rng::new(3)).counts().to_vec()
    }

    #[test]
    fn a_bootstrap_draws_in_proportion_to_weight() {
        let data =
            data().with_weights((0..100).map(|row| f64::from(row % 4) * 0.1).collect()).unwrap();
        for (row, count) in draw(Bootstrap(Size::Count(1_500_000)), &data).into_iter().enumerate() {
            let expected = (row % 4 * 10_000) as f64;
            assert!((f64::from(count) - expected).abs() <= 4.0 * expected.sqrt(), "{row}: {count}");
        }
    }

    #[test]
    fn a_subsample_repeats_no_row() {
        let counts = draw(Subsample(Size::Fraction(0.3)), &data());
        assert_eq!((counts.iter().sum::<u32>(), counts.iter().max()), (30, Some(&1)));
    }

    #[test]
    fn a_balanced_bag_has_as_much_of_each_class() {
        let counts = draw(Balanced::default(), &data());
        assert_eq!([counts[..10].iter().sum::<u32>(), counts[10..].iter().sum()], [50, 50]);
    }

    #[test]
    fn a_group_is_drawn_whole() {
        let data = data().with_groups((0..100).map(|row| row % 20 * 7).collect()).unwrap();
        let counts = draw(ByGroup::default(), &data);
        assert!(counts.chunks(20).all(|counts_again| counts_again == &counts[..20]));
        assert!(counts.contains(&0) && counts.iter().sum::<u32>() == 100);
    }

    #[test]
    fn multiples_of_one_weight_become_copies() {
        let bag = Bag::weighted(vec![1, 1, 2, 1], Some(&[0.1, 0.3, 0.2, 0.0]));
        assert_eq!((bag.counts(), bag.unit(), bag.weights()), (&[1, 3, 4, 0][..], 0.1, None));
    }

    #[test]
    fn impossible_sizes_are_refused() {
        for size in
            [Size::Fraction(-0.5), Size::Fraction(f64::NAN), Size::Fraction(1e12), Size::Count(0)]
        {
            assert!(Bootstrap(size).check(&data()).is_err(), "{size}");
        }
        assert!(Subsample(Size::Count(101)).check(&data()).is_err());
        assert!(ByGroup::default().check(&data()).is_err());
    }
}
