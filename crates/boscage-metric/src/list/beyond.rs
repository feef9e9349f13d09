//! What lists are like, apart from being right.
//!
//! These describe the lists as they would be shown, so equal scores are ordered by item.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{LEFT_OUT, List, Listed, PerUser, per_user_metric};
use crate::Metric;

/// What is known of the items, by their numbers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Catalogue {
    n_users: usize,
    n_users_by_item: Vec<u32>,
    /// 0 for the most popular item; equals are ordered as in a list.
    popularity_ranks: Vec<u32>,
    /// Of unit length, or empty; sorted by feature.
    vectors: Vec<Vec<(u32, f64)>>,
}

impl Catalogue {
    /// Sets how many of the `n_users` in the training data had each item.
    pub fn popularity(self, n_users_by_item: Vec<u32>, n_users: usize) -> Self {
        let mut items: Vec<_> = (0..n_users_by_item.len()).collect();
        items.retain(|&item| n_users_by_item[item] > 0);
        items.sort_unstable_by_key(|&item| Reverse((n_users_by_item[item], item)));
        let mut popularity_ranks = vec![u32::MAX; n_users_by_item.len()];
        items.iter().zip(0..).for_each(|(&item, rank)| popularity_ranks[item] = rank);
        Self { n_users, n_users_by_item, popularity_ranks, ..self }
    }

    /// Sets each item's features, as (feature, value) pairs that name a feature at most once.
    pub fn features(self, mut vectors: Vec<Vec<(u32, f64)>>) -> Self {
        for vector in &mut vectors {
            vector.retain(|&(_, value)| value != 0.0);
            vector.sort_unstable_by_key(|&(feature, _)| feature);
            let length = vector.iter().fold(0.0, |length, &(_, value)| libm::hypot(length, value));
            vector.iter_mut().for_each(|(_, value)| *value /= length);
        }
        Self { vectors, ..self }
    }

    fn n_users_of(&self, listed: &Listed) -> f64 {
        self.n_users_by_item.get(listed.item as usize).copied().unwrap_or(0).into()
    }

    fn is_among_most_popular(&self, listed: &Listed, k: usize) -> bool {
        let rank = self.popularity_ranks.get(listed.item as usize);
        rank.is_some_and(|&rank| rank != u32::MAX && (rank as usize) < k)
    }

    /// The cosines of all pairs, from the squared length of the vectors' sum: no loop over pairs.
    fn sum_of_cosines(&self, items: &[Listed]) -> f64 {
        let vectors = items.iter().filter_map(|listed| self.vectors.get(listed.item as usize));
        let mut entries: Vec<_> = vectors.flatten().copied().collect();
        entries.sort_by_key(|&(feature, _)| feature);
        let products = |same: &[(u32, f64)]| {
            let add = |(pairs, sum), &(_, value): &(u32, f64)| (pairs + sum * value, sum + value);
            same.iter().fold((0.0, 0.0), add).0
        };
        entries.chunk_by(|a, b| a.0 == b.0).map(products).sum()
    }
}

/// A quality of the first k places of a list. Users without a list are left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quality {
    /// The mean of −log₂ of the share of users who had the item, counting at least one user.
    Novelty,
    /// The mean share of users who had the item. Lower means less bias.
    PopularityBias,
    /// The mean cosine distance between the features of two items. It needs two items.
    Diversity,
    /// Precision at k, counting only hits outside the k most popular items. Like precision, it
    /// leaves out users with nothing relevant, and is 0 for those without a list.
    Serendipity,
}

impl Quality {
    /// The metric that is the mean of this quality over users.
    pub fn at(self, k: usize, catalogue: &Catalogue) -> Beyond<'_> {
        Beyond { quality: self, k: k.max(1), catalogue }
    }
}

/// The mean of a [`Quality`] over users. Make it with [`Quality::at`].
#[derive(Clone, Copy, Debug)]
pub struct Beyond<'c> {
    quality: Quality,
    k: usize,
    catalogue: &'c Catalogue,
}

impl PerUser for Beyond<'_> {
    fn term(&self, list: &List) -> (f64, f64) {
        let (catalogue, top) = (self.catalogue, list.top(self.k));
        let (n_items, n_users) = (top.len() as f64, catalogue.n_users as f64);
        let counts = top.iter().map(|listed| catalogue.n_users_of(listed));
        let value = match self.quality {
            Quality::Novelty if !top.is_empty() => {
                counts.map(|count| libm::log2(n_users / count.max(1.0))).sum::<f64>() / n_items
            }
            Quality::PopularityBias if !top.is_empty() => counts.sum::<f64>() / n_users / n_items,
            Quality::Diversity if top.len() > 1 => {
                1.0 - catalogue.sum_of_cosines(top) / (n_items * (n_items - 1.0) / 2.0)
            }
            Quality::Serendipity if list.n_relevant > 0 => {
                let hits = top.iter().filter(|listed| listed.grade > 0.0);
                let surprises = hits.filter(|hit| !catalogue.is_among_most_popular(hit, self.k));
                surprises.count() as f64 / self.k as f64
            }
            _ => return LEFT_OUT,
        };
        (value, 1.0)
    }
}

per_user_metric!(Beyond<'_>);

/// How much of what was asked for got an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Coverage {
    /// The share of the users with graded items who got a list of at least this length.
    Users(usize),
    /// The share of the graded (user, item) pairs that got a score.
    Predictions,
}

impl PerUser for Coverage {
    fn term(&self, list: &List) -> (f64, f64) {
        let n_graded = list.n_graded as f64;
        match *self {
            _ if list.n_graded == 0 => LEFT_OUT,
            Self::Users(k) => (f64::from(list.listed.len() >= k), 1.0),
            Self::Predictions => (list.n_graded_and_scored as f64 / n_graded, n_graded),
        }
    }
}

per_user_metric!(Coverage);

/// The share of all items that are in the first k places of some list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CatalogueCoverage {
    /// How many places of each list count.
    pub k: usize,
    /// The size of the catalogue.
    pub n_items: usize,
}

impl Metric for CatalogueCoverage {
    type Observation<'a> = &'a List;
    /// The items shown, once any list has been seen.
    type State = Option<BTreeSet<u32>>;

    fn update(&self, state: &mut Self::State, list: &List, _weight: f64) {
        state.get_or_insert_default().extend(list.top(self.k).iter().map(|listed| listed.item));
    }

    fn merge(&self, state: &mut Self::State, other: &Self::State) {
        other.iter().for_each(|items| state.get_or_insert_default().extend(items));
    }

    fn finish(&self, state: &Self::State) -> f64 {
        state.as_ref().map_or(f64::NAN, |items| items.len() as f64 / self.n_items as f64)
    }
}
