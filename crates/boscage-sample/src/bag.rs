//! The rows of one tree.

use crate::Rng;

/// How many times each row is in a tree's sample, and what each time weighs.
#[derive(Clone, Debug, PartialEq)]
pub struct Bag {
    counts: Vec<u32>,
    unit: f64,
    weights: Option<Vec<f64>>,
}

impl Bag {
    /// Rows drawn `counts` times, each draw of weight 1. Use this where the draws already follow
    /// the rows' weights.
    pub fn new(counts: Vec<u32>) -> Self {
        Self { counts, unit: 1.0, weights: None }
    }

    /// Rows drawn `counts` times, each draw with its row's weight.
    ///
    /// Small whole multiples of one weight become counts, so that weight `k` acts exactly as `k`
    /// copies do.
    pub fn weighted(mut counts: Vec<u32>, weights: Option<&[f64]>) -> Self {
        let Some(weights) = weights else { return Self::new(counts) };
        counts
            .iter_mut()
            .zip(weights)
            .for_each(|(count, &weight)| *count *= u32::from(weight > 0.0));
        let drawn = || counts.iter().zip(weights).filter(|(count, _)| **count > 0);
        let lightest = drawn().fold(f64::INFINITY, |lightest, (_, weight)| weight.min(lightest));
        let total: f64 = drawn().map(|(&count, weight)| f64::from(count) * weight).sum();
        // More copies than this would leave too few bits for the target in a fixed-point sum.
        let most_copies = (4.0 * counts.len() as f64).clamp(65536.0, 1e9);
        let is_whole = |copies: f64| (copies - copies.round()).abs() < 1e-9 * copies;
        let divides =
            |unit: &f64| total / unit <= most_copies && drawn().all(|(_, w)| is_whole(w / unit));
        let Some(unit) = [1.0, lightest].into_iter().find(divides) else {
            return Self { counts, unit: lightest, weights: Some(weights.to_vec()) };
        };
        counts.iter_mut().zip(weights).for_each(|(count, w)| *count *= (w / unit).round() as u32);
        Self { counts, unit, weights: None }
    }

    /// The count of each row. A row with count 0 is out of bag.
    #[inline]
    pub fn counts(&self) -> &[u32] {
        &self.counts
    }

    /// The weight of one count of each row, or `None` if all weigh one [`unit`](Self::unit).
    #[inline]
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The weight of the lightest count, or a whole fraction of it.
    #[inline]
    pub fn unit(&self) -> f64 {
        self.unit
    }

    /// The whole weight of a row: 0 if it is out of bag.
    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        f64::from(self.counts[row]) * self.weight_of_a_count(row)
    }

    /// What each of a row's counts weighs.
    #[inline]
    pub fn weight_of_a_count(&self, row: usize) -> f64 {
        self.weights().map_or(self.unit, |weights| weights[row])
    }

    /// The rows that are in the bag, in rising order.
    pub fn rows(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.counts).filter(|(_, count)| **count > 0).map(|(row, _)| row)
    }

    /// Deals the rows at random into two bags that share none, as an honest tree needs. The first
    /// gets `share` of them, rounded up, and the second at least one if there are two.
    ///
    /// A row keeps its count and weight. Given each row's group, it deals whole groups.
    pub fn split(&self, share: f64, groups: Option<&[u32]>, rng: &mut Rng) -> [Self; 2] {
        let group_of = |row: u32| groups.map_or(row, |groups| groups[row as usize]);
        let mut drawn = Vec::from_iter(self.rows().map(group_of));
        drawn.sort_unstable();
        drawn.dedup();
        let wanted = (share * drawn.len() as f64).ceil() as usize;
        let n_first = wanted.min(drawn.len().saturating_sub(1)).max(1);
        let mut first = rng.choose(&mut drawn, n_first).to_vec();
        if groups.is_some() {
            first.sort_unstable();
            first =
                self.rows().filter(|&row| first.binary_search(&group_of(row)).is_ok()).collect();
        }
        let none =
            Self { counts: vec![0; self.counts.len()], weights: self.weights.clone(), ..*self };
        let mut bags = [none, self.clone()];
        for row in first.into_iter().map(|row| row as usize) {
            bags[0].counts[row] = std::mem::take(&mut bags[1].counts[row]);
        }
        bags
    }
}

#[test]
fn a_split_deals_each_row_or_group_to_one_bag() {
    let bag = Bag::new((0..40).map(|row| row % 4).collect());
    let groups = Vec::from_iter((0..40).map(|row| row / 4));
    for (share, groups, n_first) in [(0.5, None, 15), (1.0, None, 29), (0.25, Some(&*groups), 9)] {
        let [first, second] = bag.split(share, groups, &mut Rng::new(0));
        assert_eq!(first.rows().count(), n_first);
        for (row, &count) in bag.counts().iter().enumerate() {
            let counts = [first.counts()[row], second.counts()[row]];
            assert!(counts == [count, 0] || counts == [0, count]);
        }
        let is_whole = |group: &[u32]| group == [0; 4] || group == [0, 1, 2, 3];
        assert_eq!(first.counts().chunks(4).all(is_whole), groups.is_some());
    }
}
