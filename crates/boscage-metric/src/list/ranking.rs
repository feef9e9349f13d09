//! How well the first k places of a list hold the relevant items.

use boscage_cpu::Lazy;
use serde::{Deserialize, Serialize};

use super::{LEFT_OUT, List, Listed, PerUser, per_user_metric};

/// A score of the first k places of a list, for a user with R relevant items. Higher is better.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum RankingScore {
    /// Hits over k, even where the list is shorter.
    Precision,
    /// Hits over R.
    Recall,
    /// F-beta of the user's precision and recall.
    F(f64),
    /// 1 if there is a hit.
    HitRate,
    /// The sum of the precisions at the hits, over R. Its mean is MAP.
    AveragePrecision,
    /// The same sum over min(R, k).
    AveragePrecisionMin,
    /// 1 over the rank of the first hit. Its mean is MRR.
    ReciprocalRank,
    /// The gains, each divided by log₂(rank + 1), over the same sum for the best possible list.
    Ndcg(Gain),
}

/// What a relevant item is worth to NDCG.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Gain {
    /// Its grade.
    Linear,
    /// 2 to the power of its grade, less 1.
    Exponential,
}

/// How items with equal scores are ordered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ties {
    /// A user's value is the exact mean over all the orders.
    #[default]
    Mean,
    /// By item, descending, as trec_eval does.
    ByItem,
}

/// What becomes of a user who has no relevant item.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum UsersWithoutRelevant {
    /// The user is left out of the mean.
    #[default]
    LeaveOut,
    /// The user counts as 0.
    Zero,
}

/// The mean of a [`RankingScore`] over users. Make it with [`RankingScore::at`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ranking {
    score: RankingScore,
    k: usize,
    ties: Ties,
    without_relevant: UsersWithoutRelevant,
}

impl RankingScore {
    /// The metric that scores the first `k` places, at least one.
    pub fn at(self, k: usize) -> Ranking {
        let without_relevant = UsersWithoutRelevant::LeaveOut;
        Ranking { score: self, k: k.max(1), ties: Ties::Mean, without_relevant }
    }
}

/// Items that may come in any order.
struct Tie<'a> {
    items: &'a [Listed],
    /// The number of places before them.
    start: usize,
    /// The number of their places that are among the first k.
    n_shown: usize,
}

impl Tie<'_> {
    fn len(&self) -> f64 {
        self.items.len() as f64
    }

    fn n_relevant(&self) -> f64 {
        self.items.iter().filter(|item| item.grade > 0.0).count() as f64
    }

    /// For each place shown, the number of tied places before it, and its rank.
    fn places(&self) -> impl Iterator<Item = (f64, f64)> {
        (0..self.n_shown).map(|before| (before as f64, (self.start + before + 1) as f64))
    }
}

impl Ranking {
    /// Sets how equal scores are ordered.
    pub fn ties(self, ties: Ties) -> Self {
        Self { ties, ..self }
    }

    /// Sets what becomes of users who have no relevant item.
    pub fn users_without_relevant(self, without_relevant: UsersWithoutRelevant) -> Self {
        Self { without_relevant, ..self }
    }

    fn tied<'a>(&self, list: &'a List) -> impl Iterator<Item = Tie<'a>> {
        let runs = list.listed.chunk_by(|a, b| self.ties == Ties::Mean && a.score == b.score);
        runs.scan(0, |next, items| {
            let start = std::mem::replace(next, *next + items.len());
            (start < self.k).then(|| Tie { items, start, n_shown: items.len().min(self.k - start) })
        })
    }

    fn hits(&self, list: &List) -> f64 {
        self.tied(list).map(|tie| tie.n_relevant() * tie.n_shown as f64 / tie.len()).sum()
    }

    /// The chance of a hit, and the expected reciprocal of the first one's rank.
    fn first_hit(&self, list: &List) -> (f64, f64) {
        let Some(tie) = self.tied(list).find(|tie| tie.n_relevant() > 0.0) else {
            return (0.0, 0.0);
        };
        let (n_relevant, mut none_yet, mut reciprocal) = (tie.n_relevant(), 1.0, 0.0);
        for (before, rank) in tie.places() {
            let first_here = none_yet * n_relevant / (tie.len() - before);
            reciprocal += first_here / rank;
            none_yet -= first_here;
        }
        (1.0 - none_yet, reciprocal)
    }

    fn precisions_at_hits(&self, list: &List) -> f64 {
        let (mut sum, mut earlier_hits) = (0.0, 0.0);
        for tie in self.tied(list) {
            let n_relevant = tie.n_relevant();
            // Given a hit at one tied place, the chance of a hit at another.
            let other_hit = (n_relevant - 1.0) / (tie.len() - 1.0).max(1.0);
            let precision = |(before, rank)| (earlier_hits + 1.0 + before * other_hit) / rank;
            sum += n_relevant / tie.len() * tie.places().map(precision).sum::<f64>();
            earlier_hits += n_relevant;
        }
        sum
    }

    fn ndcg(&self, list: &List, gain: Gain) -> f64 {
        // Gains are taken relative to the best, so that a high grade cannot overflow.
        let best = list.ideal[0];
        let gain = |grade: f64| match gain {
            Gain::Linear => grade / best,
            Gain::Exponential => libm::exp2(grade - best) - libm::exp2(-best),
        };
        let found = self.tied(list).map(|tie| {
            let mean_gain = tie.items.iter().map(|item| gain(item.grade)).sum::<f64>() / tie.len();
            mean_gain * (tie.start..tie.start + tie.n_shown).map(discount).sum::<f64>()
        });
        let ideal = list.ideal.iter().take(self.k).enumerate();
        found.sum::<f64>() / ideal.map(|(place, &grade)| gain(grade) * discount(place)).sum::<f64>()
    }
}

/// 1 / log₂(rank + 1), for a place counted from 0.
fn discount(place: usize) -> f64 {
    fn compute(place: usize) -> f64 {
        1.0 / libm::log2(place as f64 + 2.0)
    }
    static FIRST: Lazy<[f64; 1000]> = Lazy::new(|| std::array::from_fn(compute));
    FIRST.get(place).copied().unwrap_or_else(|| compute(place))
}

impl PerUser for Ranking {
    fn term(&self, list: &List) -> (f64, f64) {
        let (k, n_relevant) = (self.k as f64, list.n_relevant as f64);
        let value = match self.score {
            _ if list.n_relevant == 0 => match self.without_relevant {
                UsersWithoutRelevant::LeaveOut => return LEFT_OUT,
                UsersWithoutRelevant::Zero => 0.0,
            },
            RankingScore::Precision => self.hits(list) / k,
            RankingScore::Recall => self.hits(list) / n_relevant,
            RankingScore::F(beta) => {
                (1.0 + beta * beta) * self.hits(list) / (beta * beta * n_relevant + k)
            }
            RankingScore::HitRate => self.first_hit(list).0,
            RankingScore::ReciprocalRank => self.first_hit(list).1,
            RankingScore::AveragePrecision => self.precisions_at_hits(list) / n_relevant,
            RankingScore::AveragePrecisionMin => self.precisions_at_hits(list) / n_relevant.min(k),
            RankingScore::Ndcg(gain) => self.ndcg(list, gain),
        };
        // An empty sum is -0.0, which would print with its sign.
        (value + 0.0, 1.0)
    }
}

per_user_metric!(Ranking);
