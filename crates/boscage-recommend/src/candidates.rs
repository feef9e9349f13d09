//! The simple models of who has what: they propose items for a user, and describe each proposal.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::affinity::{Measure, TagAffinity};
use crate::error::Error;
use crate::interactions::{Catalogue, Interactions};
use crate::rater::Scale;
use crate::recipe::{Recipe, Stream};
use crate::simple::{Biases, Ease, Factors, Objective, similar_items, weighted_sum};
use crate::sparse::{Cell, Sparse, Sum, at, highest};

/// The models that propose items.
pub(crate) const MODELS: [&str; 4] = ["popularity", "neighbours", "als", "ease"];
/// Each model proposes at least this many.
pub(crate) const DEPTH: usize = 30;

const N_NEIGHBOURS: usize = 50;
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
        let (first, last) = times.fold((f64::MAX, f64::MIN), |(a, b), t| (a.min(t), b.max(t)));
        let (n_users, n_items) = data.catalogue.shape();
        let (mut users, mut items) = (vec![f32::NAN; n_users], vec![f32::NAN; n_items]);
        for row in data.with_repeats() {
            let time = ((row.time - first) / (last - first).max(f64::MIN_POSITIVE)) as f32;
            let (user, item) = (&mut users[row.user as usize], &mut items[row.item as usize]);
            (*user, *item) = (user.max(time), item.min(time));
        }
        Self { users, items }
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
}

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

            index: OnceLock::new(),
            seen,
            similar,
            factors,
            ease,
        })
    }

    pub(crate) fn scratch(&self) -> Sum {
        Sum::new(self.seen.n_columns())
    }

    /// What the models make of one user. Each proposes up to `depth` items.
    pub(crate) fn user_scores<'m>(
        &'m self,
        user: u32,
        depth: usize,
        near: &'m mut Sum,
    ) -> UserScores<'m> {
        let Index { popularity, head_factors } = self.index.get_or_init(|| {
            let popularity = Popularity::of(&self.seen);
            let head = popularity.order.iter().take(N_ALS_ITEMS);
            let factor = |at| head.clone().map(|&(item, _)| self.factors.item(item)[at]).collect();
            Index { head_factors: (0..N_FACTORS).map(factor).collect(), popularity }
        });
        let seen = self.seen.row(user);
        near.set(seen, &self.similar);
        let ease = self.ease.scores(popularity.placed(seen));
        let factors = self.factors.user(user);
        let rows = factors.iter().copied().zip(head_factors.iter().map(Vec::as_slice));
        let als = weighted_sum(head_factors[0].len(), rows);

        let is_unseen = |item| self.seen.get(user, item).is_none();
        let of_head = |scores: &[f32]| {
            let cells =
                popularity.order.iter().zip(scores).map(|(&(item, _), &score)| (item, score));
            highest(cells.filter(|cell| cell.1 > 0.0), depth, is_unseen)
        };
        let popular = popularity.order.iter().copied().filter(|cell| is_unseen(cell.0)).take(depth);
        let proposals = [
            popular.collect(),
            highest(near.cells(), depth, is_unseen),
            of_head(&als),
            of_head(&ease),
        ];
        UserScores { models: self, popularity, user, near, ease, proposals }
    }

    pub(crate) fn has_history(&self, user: u32) -> bool {
        !self.seen.row(user).is_empty()
    }

    pub(crate) fn is_sound(&self, catalogue: &Catalogue) -> bool {
        let n_items = catalogue.shape().1;
        self.seen.is_sound(n_items)
            && self.similar.is_sound(n_items)
            && self.ease.is_sound()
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
    popularity: &'m Popularity,
    user: u32,
    near: &'m Sum,
    ease: Vec<f32>,
    /// The best unseen items of each of [`MODELS`], best first.
    pub(crate) proposals: [Vec<Cell>; MODELS.len()],
}

impl UserScores<'_> {
    /// The items that any model proposes, the most popular first.
    pub(crate) fn candidates(&self) -> Vec<u32> {
        let mut items: Vec<_> = self.proposals.iter().flatten().map(|&(item, _)| item).collect();
        items.sort_unstable_by_key(|&item| self.popularity.place(item));
        items.dedup();
        items
    }

    /// The share of the users who have had an item.
    pub(crate) fn share(&self, item: u32) -> f32 {
        self.popularity.order.get(self.popularity.place(item) as usize).map_or(0.0, |cell| cell.1)
    }

    /// Each model's rank for an item, from 0; [`DEPTH`] for any later one.
    pub(crate) fn ranks(&self, item: u32) -> [f32; MODELS.len()] {
        let rank = |list: &Vec<Cell>| list.iter().take(DEPTH).position(|cell| cell.0 == item);
        self.proposals.each_ref().map(|list| rank(list).unwrap_or(DEPTH) as f32)
    }

    /// Adds a row of features for an item.
    pub(crate) fn describe(&self, catalogue: &Catalogue, item: u32, row: &mut Vec<f32>) {
        let (models, user) = (self.models, self.user);
        let n_seen = models.seen.row(user).len() as f32;
        let als = models.factors.predict(user, item);
        let ease = at(&self.ease, self.popularity.place(item));
        row.extend([self.share(item), self.near.get(item) / n_seen.max(1.0), als, ease, n_seen]);
        row.extend(self.ranks(item));
        if !models.merits.is_empty() {
            row.push(at(&models.merits, item));
        }
        if !models.ages.items.is_empty() {
            let time = |times: &[f32], id: u32| times.get(id as usize).copied().unwrap_or(f32::NAN);
            let debut = time(&models.ages.items, item);
            row.extend([debut, time(&models.ages.users, user) - debut]);
        }
        models.affinity.describe(catalogue, user, item, row);
    }
}
