//! Drawing each tree's rows, at a cost that follows their number and not the table's.

use boscage_data::{Row, Rows};
use boscage_sample::{Bag, Rng, Size};
use boscage_split::{Error as Setting, MaxFeatures};
use foldhash::{HashSet, HashSetExt};

use crate::error::Error;
use crate::learner::IsolationLearner;
use crate::settings::Sampling;

/// What one tree of an isolation forest was grown on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeSample {
    /// The rows, each as often as it was drawn.
    pub rows: Vec<usize>,
    /// The features that it could split, rising; `None` if all.
    pub features: Option<Vec<usize>>,
}

/// Draws the [`TreeSample`]s of a forest.
pub(super) struct TreeSampler<'a> {
    /// The number of rows in each.
    pub(super) size: usize,
    repeats: bool,
    rows: WeightedSampler<'a>,
    features: WeightedSampler<'a>,
    n_features: usize,
}

impl<'a> TreeSampler<'a> {
    pub(super) fn new(
        learner: &IsolationLearner,
        [n_rows, n_features]: [usize; 2],
        weights: Option<&'a [f64]>,
    ) -> Result<Self, Error> {
        if n_rows == 0 {
            return Err(boscage_data::Error::NoRows.into());
        }
        weights.map(|weights| boscage_data::check_weights(weights, n_rows)).transpose()?;
        let weights = weights.filter(|weights| weights.iter().any(|&weight| weight != weights[0]));
        let n_with_weight = weights.map_or(n_rows, |all| all.iter().filter(|&&w| w > 0.0).count());
        let (size, repeats) = match learner.sampling {
            Sampling::AllRows => (Size::Count(n_rows), false),
            Sampling::Subsample(size) => (size, false),
            Sampling::Bootstrap(size) => (size, true),
            _ => {
                let needs = "a subsample, a bootstrap or all the rows";
                return Err(Setting::needs("an isolation forest", needs).into());
            }
        };
        let size = match size {
            Size::Count(count) => count,
            Size::Fraction(share) => (share * n_with_weight as f64) as usize,
        };
        Ok(Self {
            size: size.clamp(1, n_with_weight),
            repeats,
            rows: WeightedSampler::new(n_rows, weights),
            features: WeightedSampler::new(n_features, None),
            n_features: learner.max_features.unwrap_or(MaxFeatures::All).of(n_features)?,
        })
    }

    /// The sample of the tree that has this random stream.
    pub(super) fn draw(&self, tree: &Rng) -> TreeSample {
        let rng = &mut tree.child(0);
        let rows = match self.repeats {
            true => (0..self.size).map(|_| self.rows.one(rng)).collect(),
            false => self.rows.distinct(self.size, rng),
        };
        let features = (self.n_features < self.features.len).then(|| {
            let mut features = self.features.distinct(self.n_features, &mut tree.child(2));
            features.sort_unstable();
            features
        });
        TreeSample { rows, features }
    }

    /// The bag over the places of a sample's rows, in which a row's first place has its count.
    pub(super) fn bag(&self, rows: &mut [usize]) -> Bag {
        let mut counts = vec![1; rows.len()];
        if self.repeats {
            rows.sort_unstable();
            for at in (1..rows.len()).rev().filter(|&at| rows[at] == rows[at - 1]) {
                counts[at - 1] += std::mem::take(&mut counts[at]);
            }
        }
        Bag::new(counts)
    }
}

/// The numbers below `len`, to be drawn in proportion to any weights.
struct WeightedSampler<'a> {
    len: usize,
    weights: Option<&'a [f64]>,
    /// The share of the weight up to and including each.
    shares: Vec<f64>,
}

impl<'a> WeightedSampler<'a> {
    fn new(len: usize, weights: Option<&'a [f64]>) -> Self {
        let (mut shares, mut total) = (weights.unwrap_or_default().to_vec(), 0.0);
        for share in &mut shares {
            total += *share;
            *share = total;
        }
        shares.iter_mut().for_each(|share| *share /= total);
        Self { len, weights, shares }
    }

    #[inline]
    fn one(&self, rng: &mut Rng) -> usize {
        if self.weights.is_none() {
            return rng.below(self.len);
        }
        let ticket = rng.unit();
        self.shares.partition_point(|&share| share <= ticket)
    }

    /// `n` distinct numbers: each is drawn from those that are left.
    fn distinct(&self, n: usize, rng: &mut Rng) -> Vec<usize> {
        if self.weights.is_none() && self.len <= 4 * n {
            return rng.choose(&mut Vec::from_iter(0..self.len), n).to_vec();
        }
        let (mut drawn, mut seen) = (Vec::with_capacity(n), HashSet::with_capacity(n));
        let draws = std::iter::repeat_with(|| self.one(rng)).take(4 * n + 32);
        drawn.extend(draws.filter(|&number| seen.insert(number)).take(n));
        let n_lacking = n - drawn.len();
        if n_lacking > 0 {
            // A few have nearly all the weight. The rest race, each at the speed of its weight.
            let weight = |number: usize| self.weights.map_or(1.0, |weights| weights[number]);
            let rest =
                (0..self.len).filter(|&number| weight(number) > 0.0 && !seen.contains(&number));
            let time = |number| libm::log(-libm::log(rng.unit())) - libm::log(weight(number));
            let mut race: Vec<(f64, usize)> = rest.clone().map(time).zip(rest).collect();
            race.select_nth_unstable_by(n_lacking - 1, |a, b| a.0.total_cmp(&b.0));
            drawn.extend(race[..n_lacking].iter().map(|&(_, number)| number));
            drawn.sort_unstable();
        }
        drawn
    }
}

/// Some of the rows of a table.
pub(super) struct Picked<'a, R>(pub(super) &'a R, pub(super) &'a [usize]);

impl<R: Rows> Picked<'_, R> {
    /// Asks for short rows to be cached all at once, so that no node waits for its own.
    pub(super) fn prefetch(&self) {
        const MOST_BYTES: usize = 1 << 17;
        const CACHED_CELLS: usize = 1 << 17;
        let Some(table) = self.0.as_dense().filter(|table| table.values().len() > CACHED_CELLS)
        else {
            return;
        };
        let cells =
            |&row: &usize| &table.values()[row * table.n_features()..][..table.n_features()];
        if self.1.len() * size_of_val(cells(&0)) <= MOST_BYTES {
            self.1.iter().map(cells).for_each(boscage_cpu::simd::prefetch);
        }
    }
}

impl<R: Rows> Rows for Picked<'_, R> {
    fn n_rows(&self) -> usize {
        self.1.len()
    }

    #[inline(always)]
    fn row(&self, row: usize) -> impl Row {
        self.0.row(self.1[row])
    }
}
