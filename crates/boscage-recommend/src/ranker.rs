//! Making lists: a forest orders the items that the simple models propose.

use boscage::{Model, Runner};
use serde::{Deserialize, Serialize};

use crate::blocks::{by_key, in_blocks};
use crate::candidates::{DEPTH, Models, UserScores};
use crate::interactions::{Catalogue, Interactions};
use crate::recipe::{self, Recipe, Stream};

use crate::error::Error;
use crate::sparse::{Cell, Sum};
use crate::split::{HeldOut, Split};

/// The share of each user's interactions that the simple models do not see, to serve as labels.
const LABEL_SHARE: f64 = 0.2;
/// The forest learns from the candidates of at most this many users.
const MAX_USERS: usize = 20_000;
const MIN_LEAF: usize = 200;
/// Leaves grow with the rows, so that a tree has at most about this many.
const MAX_LEAVES: usize = 2000;

/// One user's items with their scores, best first.
pub(crate) type List = Vec<(u32, f64)>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ranker {
    pub(crate) models: Models,
    #[serde(skip)]
    pub(crate) forest: Option<Model>,
}

impl Ranker {
    pub(crate) fn fit(data: &Interactions, recipe: &Recipe) -> Result<Self, Error> {
        let (features, labels) = labelled_candidates(data, recipe)?;
        let min_leaf = MIN_LEAF.max(labels.len() / MAX_LEAVES);
        let has_hits = labels.contains(&1.0);
        let forest = if has_hits { recipe.grow(features, labels, min_leaf)? } else { None };
        Ok(Self { models: Models::fit(data, recipe)?, forest })
    }

    /// The best `k` unseen items for each of `users`.
    pub(crate) fn top(
        &self,
        catalogue: &Catalogue,
        users: &[u32],
        k: usize,
        runner: &Runner,
    ) -> Result<Vec<List>, Error> {
        let blocks = in_blocks(
            users.len(),
            runner,
            || self.models.scratch(),
            |near, block| {
                let mut batch = Batch::new(self, catalogue);
                let mut candidates = Vec::new();
                for &user in &users[block] {
                    let simple = self.models.user_scores(user, DEPTH.max(k), near);
                    let items = simple.candidates();
                    batch.add(user, &simple, items.iter().copied());
                    candidates.push(items);
                }
                let mut scores = batch.scores()?.into_iter();
                let best = |items: Vec<u32>| {
                    let mut list: List = items.into_iter().zip(&mut scores).collect();
                    // The sort is stable, so the more popular item wins a tie.
                    list.sort_by(|a, b| b.1.total_cmp(&a.1));
                    list[..k.min(list.len())].to_vec()
                };
                Ok(candidates.into_iter().map(best).collect::<Vec<_>>())
            },
        )?;
        Ok(blocks.into_iter().collect::<Result<Vec<_>, Error>>()?.into_iter().flatten().collect())
    }

    /// The score of each pair, as in a list.
    pub(crate) fn predict(
        &self,
        catalogue: &Catalogue,
        pairs: &[(u32, u32)],
        runner: &Runner,
    ) -> Result<Vec<f64>, Error> {
        let score = |near: &mut Sum, user, places: &[usize]| {
            let mut batch = Batch::new(self, catalogue);
            let items = places.iter().map(|&place| pairs[place].1);
            batch.add(user, &self.models.user_scores(user, DEPTH, near), items);
            batch.scores()
        };
        by_key(pairs.iter().map(|pair| pair.0), runner, || self.models.scratch(), score)
    }

    /// The list of each simple model for each of `users`, made up to `k` with popular items.
    pub(crate) fn simple_lists(
        &self,
        users: &[u32],
        k: usize,
        runner: &Runner,
    ) -> Result<Vec<Vec<Vec<u32>>>, Error> {
        let lists = |near: &mut Sum, user| {
            let proposals = self.models.user_scores(user, k, near).proposals;
            let filled = |own: &Vec<Cell>| {
                let popular = proposals[0].iter().filter(|cell| own.iter().all(|c| c.0 != cell.0));
                own.iter().chain(popular).take(k).map(|&(item, _)| item).collect()
            };
            proposals.iter().map(filled).collect()
        };
        let blocks = in_blocks(
            users.len(),
            runner,
            || self.models.scratch(),
            |near, block| users[block].iter().map(|&user| lists(near, user)).collect::<Vec<_>>(),
        )?;
        Ok(blocks.into_iter().flatten().collect())
    }
}

/// Pairs to be scored together, on one thread.
struct Batch<'r> {
    ranker: &'r Ranker,
    catalogue: &'r Catalogue,
    /// `None` for the pairs that wait for the forest.
    scores: Vec<Option<f64>>,
    features: Vec<f32>,
}

impl<'r> Batch<'r> {
    fn new(ranker: &'r Ranker, catalogue: &'r Catalogue) -> Self {
        Self { ranker, catalogue, scores: Vec::new(), features: Vec::new() }
    }

    fn add(&mut self, user: u32, simple: &UserScores<'_>, items: impl Iterator<Item = u32>) {
        let is_known =
            self.ranker.models.has_history(user) || self.catalogue.users.profiles.describes(user);
        for item in items {
            self.scores.push(match self.ranker.forest {
                _ if !is_known => Some(simple.share(item).into()),
                // With too little data for a forest, the models vote by their reciprocal ranks.
                None => {
                    let votes = simple.ranks(item).map(|rank| 1.0 / f64::from(rank + 1.0));
                    Some(votes.iter().sum::<f64>() / votes.len() as f64)
                }
                Some(_) => {
                    simple.describe(self.catalogue, item, &mut self.features);
                    None
                }
            });
        }
    }

    fn scores(self) -> Result<Vec<f64>, Error> {
        let n_rows = self.scores.iter().filter(|score| score.is_none()).count();
        let predict =
            |forest| recipe::predict(forest, self.features, n_rows, &Runner::new().threads(1));
        let mut predicted =
            self.ranker.forest.as_ref().map(predict).transpose()?.into_iter().flatten();
        Ok(self.scores.into_iter().filter_map(|score| score.or_else(|| predicted.next())).collect())
    }
}

/// Rows of features for the candidates of some users, and 1 for those that were held out.
fn labelled_candidates(
    data: &Interactions,
    recipe: &Recipe,
) -> Result<(Vec<f32>, Vec<f32>), Error> {
    let split = if recipe.split_for(data).is_by_time() { Split::Latest } else { Split::PerUser };

    let HeldOut { train: kept, test: held, .. } =
        data.hold_out(split, LABEL_SHARE, recipe.rng(Stream::Labels));
    let wanted = held.matrix(|row| row.is_relevant(recipe.threshold).then_some(1.0));
    let models = Models::fit(&kept, recipe)?;
    drop((kept, held));

    let all = 0..wanted.n_rows() as u32;
    let mut users: Vec<_> = all.filter(|&user| !wanted.row(user).is_empty()).collect();
    let users = recipe.rng(Stream::Users).choose(&mut users, MAX_USERS);
    let blocks = in_blocks(
        users.len(),
        &recipe.runner,
        || models.scratch(),
        |near, block| {
            let (mut features, mut labels) = (Vec::new(), Vec::new());
            for &user in &users[block] {
                let simple = models.user_scores(user, DEPTH, near);
                for item in simple.candidates() {
                    simple.describe(&data.catalogue, item, &mut features);
                    labels.push(wanted.get(user, item).unwrap_or(0.0));
                }
            }
            (features, labels)
        },
    )?;
    let (features, labels): (Vec<_>, Vec<_>) = blocks.into_iter().unzip();
    Ok((features.concat(), labels.concat()))
}
