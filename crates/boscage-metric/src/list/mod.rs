//! One user's ranked list, and the metrics of such lists.

mod beyond;
mod ranking;

use std::cmp::Reverse;

use boscage_cpu::sort::ordered_bits;

pub use beyond::{Beyond, Catalogue, CatalogueCoverage, Coverage, Quality};
pub use ranking::{Gain, Ranking, RankingScore, Ties, UsersWithoutRelevant};

use crate::Error;

/// An item in a [`List`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Listed {
    /// The item's number.
    pub item: u32,
    /// Its predicted score.
    pub score: f64,
    /// Its actual grade if it is relevant, and otherwise 0.
    pub grade: f64,
}

/// What was recommended to one user, and what that user found relevant: any grade above 0.
///
/// ```
/// use boscage_metric::{List, Metric, RankingScore};
///
/// let list = List::new(&[(7, 1.0), (8, 1.0)], &[(3, 0.9), (7, 0.4)])?;
/// assert_eq!(RankingScore::ReciprocalRank.at(10).of([&list]), 0.5);
/// # Ok::<(), boscage_metric::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct List {
    listed: Vec<Listed>,
    /// The highest grades first.
    ideal: Vec<f64>,
    n_relevant: usize,
    n_graded: usize,
    n_graded_and_scored: usize,
}

impl List {
    /// A list from (item, grade) and (item, score) pairs in any order.
    pub fn new(grades: &[(u32, f64)], scores: &[(u32, f64)]) -> Result<Self, Error> {
        let by_item = |what, pairs: &[(u32, f64)]| {
            if let Some(row) = pairs.iter().position(|pair| pair.1.is_nan()) {
                return Err(Error::Value { what, row, value: f64::NAN, expected: "a number" });
            }
            let mut pairs = pairs.to_vec();
            pairs.sort_unstable_by_key(|pair| pair.0);
            match pairs.windows(2).find(|two| two[0].0 == two[1].0) {
                Some(two) => Err(Error::RepeatedItem { what, item: two[0].0 }),
                None => Ok(pairs.into_iter()),
            }
        };
        let (grades, scores) = (by_item("grade", grades)?, by_item("score", scores)?);
        let mut list = Self::default();
        list.refill(grades, scores, usize::MAX);
        Ok(list)
    }

    /// The listed items by falling score, and equal scores by falling number.
    pub fn listed(&self) -> &[Listed] {
        &self.listed
    }

    /// The first `k` of the [`listed`](Self::listed) items.
    pub fn top(&self, k: usize) -> &[Listed] {
        &self.listed[..k.min(self.listed.len())]
    }

    /// The grades of the relevant items, listed or not, highest first.
    pub fn ideal(&self) -> &[f64] {
        &self.ideal
    }

    /// The number of relevant items, listed or not.
    pub fn n_relevant(&self) -> usize {
        self.n_relevant
    }

    /// Becomes the list of other pairs, reusing its memory. Unlike [`new`](Self::new) it checks
    /// nothing: the pairs must be sorted by item, with no repeat and no NaN. It keeps the first
    /// `depth` places, at least one, and whatever ties with the last of them.
    pub fn refill(
        &mut self,
        grades: impl ExactSizeIterator<Item = (u32, f64)> + Clone,
        scores: impl Iterator<Item = (u32, f64)>,
        depth: usize,
    ) {
        let depth = depth.max(1);
        self.listed.clear();
        self.listed.extend(scores.map(|(item, score)| Listed { item, score, grade: 0.0 }));
        (self.n_graded, self.n_graded_and_scored) = (grades.len(), 0);
        let mut at = 0;
        for (item, grade) in grades.clone() {
            at += self.listed[at..].iter().take_while(|listed| listed.item < item).count();
            if let Some(listed) = self.listed.get_mut(at).filter(|listed| listed.item == item) {
                listed.grade = grade.max(0.0);
                self.n_graded_and_scored += 1;
            }
        }

        // `ideal` serves as scratch space: selecting among bare scores moves the fewest bytes.
        if self.listed.len() > depth {
            self.ideal.clear();
            self.ideal.extend(self.listed.iter().map(|listed| listed.score));
            let last = *self.ideal.select_nth_unstable_by(depth - 1, |a, b| b.total_cmp(a)).1;
            // Unlike `retain`, this has no branch to mispredict.
            let (all, mut n_kept) = (&mut self.listed[..], 0);
            for at in 0..all.len() {
                let listed = all[at];
                all[n_kept] = listed;
                n_kept += usize::from(listed.score >= last);
            }
            self.listed.truncate(n_kept);
        }
        self.listed
            .sort_unstable_by_key(|listed| Reverse((ordered_bits(listed.score), listed.item)));

        self.ideal.clear();
        self.ideal.extend(grades.map(|(_, grade)| grade).filter(|&grade| grade > 0.0));
        self.n_relevant = self.ideal.len();
        self.ideal.sort_unstable_by_key(|grade| Reverse(grade.to_bits()));
        self.ideal.truncate(depth);
    }
}

/// A metric that is a weighted mean over users.
pub trait PerUser {
    /// A user's value, and how much it counts: 0 if the user is left out.
    fn term(&self, list: &List) -> (f64, f64);
}

/// The term of a user who is left out.
pub(crate) const LEFT_OUT: (f64, f64) = (0.0, 0.0);

/// Implements [`Metric`](crate::Metric) for a [`PerUser`] type.
macro_rules! per_user_metric {
    ($metric:ty) => {
        impl $crate::Metric for $metric {
            type Observation<'a> = &'a $crate::List;
            type State = $crate::Mean;

            fn update(&self, state: &mut Self::State, list: &$crate::List, weight: f64) {
                let (value, count) = self.term(list);
                state.add(value, weight * count);
            }

            fn merge(&self, state: &mut Self::State, other: &Self::State) {
                state.merge(other);
            }

            fn finish(&self, state: &Self::State) -> f64 {
                state.value()
            }

            fn influence(&self, state: &Self::State, list: &$crate::List) -> Option<f64> {
                let (value, count) = self.term(list);
                Some(count * state.influence(value))
            }
        }
    };
}
use per_user_metric;
