//! The simple models of who has what: they propose items for a user, and describe each proposal.

use std::borrow::Cow;
use std::sync::OnceLock;

use nalgebra::SVector;
use serde::{Deserialize, Serialize};

use crate::affinity::{Measure, TagAffinity, TagShares};
use crate::error::Error;
use crate::history::Visitor;
use crate::interactions::{Catalogue, Interactions};
use crate::rater::Scale;
use crate::recency::{Habits, Recency};
use crate::recipe::{Recipe, Stream};
use crate::simple::{Biases, Ease, Factors, Objective, Shared, similar_items, weighted_sum};
use crate::sparse::{Cell, Sparse, Sum, at, highest};

/// The models that propose items. The last two need times.
const MODELS: [&str; 6] = ["popularity", "neighbours", "als", "ease", "trending", "sequence"];
const N_TIMELESS: usize = 4;
/// Each model proposes at least this many.
pub(crate) const DEPTH: usize = 30;

pub(crate) const N_NEIGHBOURS: usize = 50;
const COSINE_SHRINKAGE: f32 = 10.0;
const N_FACTORS: usize = 32;
const N_PASSES: usize = 10;
const EASE_RIDGE: f32 = 200.0;
/// EASE knows only this many of the most popular items.
const N_EASE_ITEMS: usize = 1280;
/// ALS proposes among this many of the most popular; all would cost the users times the items.
const N_ALS_ITEMS: usize = 4096;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Models {
    /// A row for each user, with a 1 for each item that they have had.
    seen: Sparse,

    similar: Sparse,
    factors: Factors<N_FACTORS>,
    /// It knows items by their place in the order of popularity.
    ease: Ease,
    affinity: TagAffinity,
    /// The bias of each item's ratings; empty without ratings.
    merits: Vec<f32>,
    /// Empty without times.
    ages: Ages,
    /// A file has it apart, and one of format 2 lacks it.
    #[serde(skip)]
    pub(crate) recency: Option<Recency>,
    #[serde(skip)]
    index: OnceLock<Index>,
}

/// When users were active and items were had, with the first time as 0 and the last as 1.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Ages {
    /// Each user's last time.
    users: Vec<f32>,
    /// Each item's first time.
    items: Vec<f32>,
}

impl Ages {
    fn of(data: &Interactions) -> Self {
        let times = data.with_repeats().map(|row| row.time);
        let span = times.fold((f64::MAX, f64::MIN), |(a, b), t| (a.min(t), b.max(t)));
        let (n_users, n_items) = data.catalogue.shape();
        let (mut users, mut items) = (vec![f32::NAN; n_users], vec![f32::NAN; n_items]);
        for row in data.with_repeats() {
            let time = Self::scaled(row.time, span);
            let (user, item) = (&mut users[row.user as usize], &mut items[row.item as usize]);
            (*user, *item) = (user.max(time), item.min(time));
        }
        Self { users, items }
    }

    fn scaled(time: f64, (first, last): (f64, f64)) -> f32 {
        ((time - first) / (last - first).max(f64::MIN_POSITIVE)) as f32
    }
}

/// The items in order of popularity.
#[derive(Clone, Debug)]
struct Popularity {
    /// Each item with its share of the users, highest first.
    order: Vec<Cell>,
    /// Each item's place in that order.
    places: Vec<u32>,
}

impl Popularity {
    fn of(seen: &Sparse) -> Self {
        let n_users = seen.rows().filter(|row| !row.is_empty()).count().max(1) as f32;
        let shares = seen.column_counts().into_iter().map(|count| count as f32 / n_users);
        let order = highest((0..).zip(shares), usize::MAX, |_| true);
        let mut places = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&(item, _), place)| places[item as usize] = place);
        Self { order, places }
    }

    fn place(&self, item: u32) -> u32 {
        self.places.get(item as usize).copied().unwrap_or(u32::MAX)
    }

    /// Cells with each item's place instead of its number.
    fn placed(&self, cells: &[Cell]) -> impl Iterator<Item = Cell> {
        cells.iter().map(|&(item, value)| (self.place(item), value))
    }
}

/// What follows from the saved state.
#[derive(Clone, Debug)]
struct Index {
    popularity: Popularity,
    /// Each factor of the most popular items.
    head_factors: Vec<Vec<f32>>,
    trending: Vec<Cell>,
    /// For users with fresh history.
    shared: Shared<N_FACTORS>,
    tag_shares: TagShares,
}

/// One thread's sums over items: of the neighbours of all of a user's, of their last ones, and of what
/// follows those.
pub(crate) struct Scratch([Sum; 3]);

impl Models {
    pub(crate) fn fit(data: &Interactions, recipe: &Recipe) -> Result<Self, Error> {
        let runner = &recipe.runner;
        runner.begin("modelling lists", 3);
        let seen = data.matrix(|_| Some(1.0));
        let both = [&seen, &seen.transposed()];
        let similar = similar_items(both, N_NEIGHBOURS, COSINE_SHRINKAGE, runner)?;
        runner.step();

        let factors =
            Factors::fit(both, implicit(&seen), N_PASSES, recipe.rng(Stream::Factors), runner)?;
        runner.step();
        let (popularity, n_items) = (Popularity::of(&seen), seen.n_columns().min(N_EASE_ITEMS));
        let head = |row| popularity.placed(row).filter(|&(place, _)| (place as usize) < n_items);
        let ease =
            Ease::fit(&Sparse::from_rows(n_items, seen.rows().map(head)), EASE_RIDGE, runner)?;
        runner.step();
        let is_rated = data.columns().rating.is_some();
        let merits = is_rated.then(|| Biases::fit(&Scale::of(data).matrix(data)).items);
        Ok(Self {
            affinity: TagAffinity::fit(both, &data.catalogue, Measure::Lift),
            merits: merits.unwrap_or_default(),
            ages: if data.columns().time.is_some() { Ages::of(data) } else { Ages::default() },

            recency: data
                .columns()
                .time
                .as_ref()
                .map(|_| Recency::fit(data, runner))
                .transpose()?,
            index: OnceLock::new(),
            seen,
            similar,
            factors,
            ease,
        })
    }

    pub(crate) fn names(&self) -> &[&'static str] {
        &MODELS[..if self.recency.is_some() { MODELS.len() } else { N_TIMELESS }]
    }

    pub(crate) fn scratch(&self) -> Scratch {
        let n_items =
            |at| if at == 0 || self.recency.is_some() { self.seen.n_columns() } else { 0 };
        Scratch([0, 1, 2].map(|at| Sum::new(n_items(at))))
    }

    /// The items that go most with one, by the cosine of who has had them.
    pub(crate) fn similar(&self, item: u32) -> &[Cell] {
        self.similar.row(item)
    }

    fn index(&self, catalogue: &Catalogue) -> &Index {
        self.index.get_or_init(|| {
            let popularity = Popularity::of(&self.seen);
            let head = popularity.order.iter().take(N_ALS_ITEMS);
            let factor = |at| head.clone().map(|&(item, _)| self.factors.item(item)[at]).collect();
            Index {
                head_factors: (0..N_FACTORS).map(factor).collect(),
                trending: self.recency.as_ref().map(Recency::trending).unwrap_or_default(),
                shared: self.factors.shared(implicit(&self.seen)),
                tag_shares: TagShares::of(&self.seen, &catalogue.items.profiles.tags),
                popularity,
            }
        })
    }

    /// What the models make of one user. Each proposes up to `depth` items.
    pub(crate) fn user_scores<'m>(
        &'m self,
        catalogue: &'m Catalogue,
        visitor: &Visitor<'_>,
        depth: usize,
        scratch: &'m mut Scratch,
    ) -> UserScores<'m> {
        let (index, user, is_fresh) =
            (self.index(catalogue), visitor.user, !visitor.fresh.is_empty());
        let (seen, [near, near_recent, following]) =
            (visitor.added_to(self.seen.row(user), |_, _| 1.0), &mut scratch.0);
        near.set(&seen, &self.similar);
        let habits = self.recency.as_ref().map(|recency| {
            let habits = recency.habits(visitor);
            near_recent.set(&habits.recent, &self.similar);
            following.set(&habits.recent, &recency.followers);
            habits
        });
        let (factors, affinities) = match is_fresh {
            true => {
                let affinities =
                    index.tag_shares.measures(&seen, &catalogue.items.profiles.tags, Measure::Lift);
                (self.factors.fold_in(&index.shared, &seen), affinities.into())
            }
            false => (self.factors.user(user), self.affinity.of_user(user).into()),
        };
        let rows = factors.iter().copied().zip(index.head_factors.iter().map(Vec::as_slice));
        let (als, ease) = (
            weighted_sum(index.head_factors[0].len(), rows),
            self.ease.scores(index.popularity.placed(&seen)),
        );
        let mut last_time = self.ages.users.get(user as usize).copied().unwrap_or(f32::NAN);
        if let Some(&(_, time)) = visitor.fresh.last() {
            // `min` and `max` pass over NaN, so an item without a time is the latest.
            let span = self.recency.as_ref().and_then(Recency::span);
            let fresh = span.map_or(1.0, |span| Ages::scaled(time, span).min(1.0));
            last_time = last_time.max(0.0).max(fresh);
        }
        let mut scores = UserScores {
            models: self,
            catalogue,
            index,
            user,
            last_time,
            sums: &scratch.0,
            proposals: Vec::new(),
            seen,
            factors,
            affinities,
            habits,
            als,
            ease,
        };
        scores.proposals = scores.propose(depth, |_| true);
        scores
    }

    pub(crate) fn is_sound(&self, catalogue: &Catalogue) -> bool {
        let n_items = catalogue.shape().1;
        self.seen.is_sound(n_items)
            && self.similar.is_sound(n_items)
            && self.ease.is_sound()
            && self.recency.as_ref().is_none_or(|recency| recency.is_sound(n_items))
            && self.affinity.is_sound(catalogue)
    }
}

/// The sparser the matrix, the more a cell must weigh to be heard among the zeros.
fn implicit(seen: &Sparse) -> Objective {
    let sparsity =
        seen.n_rows() as f32 * seen.n_columns() as f32 / seen.cells().len().max(1) as f32;
    let boost = 0.35 * sparsity.sqrt();
    Objective::Implicit { ridge: 10.0 * boost, boost }
}

/// What the simple models make of one user.
pub(crate) struct UserScores<'m> {
    models: &'m Models,
    catalogue: &'m Catalogue,
    index: &'m Index,
    user: u32,
    seen: Cow<'m, [Cell]>,
    last_time: f32,
    sums: &'m [Sum; 3],
    factors: SVector<f32, N_FACTORS>,
    affinities: Cow<'m, [Cell]>,
    habits: Option<Habits>,
    /// Of the most popular items, in that order.
    als: Vec<f32>,
    ease: Vec<f32>,
    /// The best unseen items of each of the [models](Models::names), best first.
    pub(crate) proposals: Vec<Vec<Cell>>,
}

impl UserScores<'_> {
    /// Whether anything sets this user apart from any other.
    pub(crate) fn is_known(&self) -> bool {
        !self.seen.is_empty() || self.catalogue.users.profiles.describes(self.user)
    }

    /// Each model's best `depth` of the unseen items that are allowed.
    pub(crate) fn propose(&self, depth: usize, is_allowed: impl Fn(u32) -> bool) -> Vec<Vec<Cell>> {
        let Index { popularity, trending, .. } = self.index;
        let is_open = |item| {
            is_allowed(item) && self.seen.binary_search_by_key(&item, |cell| cell.0).is_err()
        };
        let of_head = |scores: &[f32]| {
            let cells =
                popularity.order.iter().zip(scores).map(|(&(item, _), &score)| (item, score));
            highest(cells.filter(|cell| cell.1 > 0.0), depth, is_open)
        };
        let first = |order: &[Cell]| {
            order.iter().copied().filter(|cell| is_open(cell.0)).take(depth).collect()
        };
        let of_sum = |at: usize| highest(self.sums[at].cells(), depth, is_open);
        let mut proposals =
            vec![first(&popularity.order), of_sum(0), of_head(&self.als), of_head(&self.ease)];
        if self.habits.is_some() {
            proposals.extend([first(trending), of_sum(2)]);
        }
        proposals
    }

    /// The items of some proposals, each once, the most popular first.
    pub(crate) fn candidates(&self, proposals: &[Vec<Cell>]) -> Vec<u32> {
        let mut items: Vec<_> = proposals.iter().flatten().map(|&(item, _)| item).collect();
        items.sort_unstable_by_key(|&item| self.index.popularity.place(item));
        items.dedup();
        items
    }

    /// The share of the users who have had an item.
    pub(crate) fn share(&self, item: u32) -> f32 {
        let popularity = &self.index.popularity;
        popularity.order.get(popularity.place(item) as usize).map_or(0.0, |cell| cell.1)
    }

    /// Each model's rank for an item, from 0; [`DEPTH`] for any later one.
    pub(crate) fn ranks(&self, item: u32) -> impl ExactSizeIterator<Item = f32> {
        let rank = move |list: &Vec<Cell>| list.iter().take(DEPTH).position(|cell| cell.0 == item);
        self.proposals.iter().map(move |list| rank(list).unwrap_or(DEPTH) as f32)
    }

    /// Adds a row of features for an item. A forest of format 2 reads only the first of them, so
    /// new ones go last.
    pub(crate) fn describe(&self, item: u32, row: &mut Vec<f32>) {
        let (models, n_seen, [near, near_recent, following]) =
            (self.models, self.seen.len() as f32, self.sums);
        let als = self.factors.dot(&models.factors.item(item));
        let ease = at(&self.ease, self.index.popularity.place(item));
        row.extend([self.share(item), near.get(item) / n_seen.max(1.0), als, ease, n_seen]);
        row.extend(self.ranks(item).take(N_TIMELESS));
        if !models.merits.is_empty() {
            row.push(at(&models.merits, item));
        }
        if !models.ages.items.is_empty() {
            let debut = models.ages.items.get(item as usize).copied().unwrap_or(f32::NAN);
            row.extend([debut, self.last_time - debut]);
        }
        models.affinity.describe_with(&self.affinities, self.catalogue, self.user, item, row);

        // Beside each model's best, scores compare between users.
        let best = |model: usize| self.proposals[model].first().map_or(f32::NAN, |cell| cell.1);
        row.extend([near.get(item) / best(1), als / best(2), ease / best(3)]);
        if let Some((recency, habits)) = models.recency.as_ref().zip(self.habits.as_ref()) {
            row.extend(self.ranks(item).skip(N_TIMELESS));
            row.extend([near_recent.get(item), following.get(item)]);
            recency.describe(habits, item, row);
        }
    }
}

#[cfg(test)]
mod tests {
    use boscage::Table;

    use super::*;
    use crate::ids::NEW;
    use crate::interactions::Columns;

    /// The last items of a user with that fresh history, and what their times say of item 3.
    fn habits(user: u32, fresh: &[(u32, f64)]) -> (Vec<u32>, Vec<f32>) {
        let table = Table::from_columns([
            ("user", vec![0, 0, 0, 1, 1, 1].into()),
            ("item", vec![0, 1, 0, 3, 2, 0].into()),
            ("time", vec![1, 2, 3, 0, 4, 5].into()),
        ])
        .unwrap();
        let data = Interactions::new(&table, Columns::new("user", "item").time("time")).unwrap();
        let models = Models::fit(&data, &Recipe::default()).unwrap();
        let (mut scratch, visitor) = (models.scratch(), Visitor { user, fresh });
        let scores = models.user_scores(&data.catalogue, &visitor, DEPTH, &mut scratch);
        let (habits, mut row) = (scores.habits.as_ref().unwrap(), vec![scores.last_time]);
        models.recency.as_ref().unwrap().describe(habits, 3, &mut row);
        (habits.recent.iter().map(|cell| cell.0).collect(), row)
    }

    #[test]
    fn a_users_rows_say_the_same_in_a_history_as_in_training() {
        let (known, new) = (habits(0, &[]), habits(NEW, &[(0, 1.0), (1, 2.0), (0, 3.0)]));
        assert_eq!(known.0, new.0);
        assert!(known.1.iter().zip(&new.1).all(|(a, b)| (a - b).abs() < 1e-5), "{known:?} {new:?}");
    }

    #[test]
    fn fresh_items_come_after_the_last_of_training() {
        assert_eq!(habits(1, &[(3, 6.0), (1, 7.0)]).0, [1, 3, 0, 2]);
        assert_eq!(habits(1, &[(1, f64::NAN)]).0, [1, 0, 2, 3]);
    }
}
