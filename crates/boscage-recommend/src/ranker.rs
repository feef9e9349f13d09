//! Making lists: a forest orders the items that the simple models propose.

use boscage::boost::BoostParams;
use boscage::{Model, Runner};
use serde::{Deserialize, Serialize};

use crate::blocks::{by_key, in_blocks};
use crate::candidates::{DEPTH, Models, Scratch, UserScores};
use crate::history::Visitor;
use crate::interactions::{Catalogue, Interactions};
use crate::labels::Labelled;
use crate::recipe::{self, Recipe};

use crate::error::Error;
use crate::sparse::Cell;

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
        let Labelled { features, labels, .. } = Labelled::of(data, recipe)?;
        // Whether one item is had is mostly luck, and random thresholds smooth over that.
        // The loss is the log loss, since LambdaRank did no better.
        let params = BoostParams {
            max_leaves: Some(12),
            min_leaf: 200,
            n_thresholds: Some(1),
            ..BoostParams::default()
        };
        let varies = labels.contains(&true) && labels.contains(&false);
        let forest = if varies { recipe.grow(features, labels.into(), params)? } else { None };
        Ok(Self { models: Models::fit(data, recipe)?, forest })
    }

    /// The best `k` unseen items for each of `users`, among those that are `allowed`.
    pub(crate) fn top(
        &self,
        catalogue: &Catalogue,
        users: &[Visitor<'_>],
        allowed: Option<&[bool]>,
        k: usize,
        runner: &Runner,
    ) -> Result<Vec<List>, Error> {
        let blocks = in_blocks(
            users.len(),
            runner,
            || self.models.scratch(),
            |scratch, block| {
                let (mut batch, mut candidates, depth) =
                    (Batch::new(self), Vec::new(), DEPTH.max(k));
                for user in &users[block] {
                    let simple = self.models.user_scores(catalogue, user, depth, scratch);
                    let among =
                        allowed.map(|allowed| simple.propose(depth, |item| allowed[item as usize]));
                    let items = simple.candidates(among.as_ref().unwrap_or(&simple.proposals));
                    batch.add(&simple, items.iter().copied());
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
        let score = |scratch: &mut Scratch, user, places: &[usize]| {
            let mut batch = Batch::new(self);
            let items = places.iter().map(|&place| pairs[place].1);
            batch.add(
                &self.models.user_scores(catalogue, &Visitor::known(user), DEPTH, scratch),
                items,
            );
            batch.scores()
        };
        by_key(pairs.iter().map(|pair| pair.0), runner, || self.models.scratch(), score)
    }

    /// The list of each simple model for each of `users`, made up to `k` with popular items.
    pub(crate) fn simple_lists(
        &self,
        catalogue: &Catalogue,
        users: &[u32],
        k: usize,
        runner: &Runner,
    ) -> Result<Vec<Vec<Vec<u32>>>, Error> {
        let lists = |scratch: &mut Scratch, user| {
            let proposals =
                self.models.user_scores(catalogue, &Visitor::known(user), k, scratch).proposals;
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
            |scratch, block| {
                users[block].iter().map(|&user| lists(scratch, user)).collect::<Vec<_>>()
            },
        )?;
        Ok(blocks.into_iter().flatten().collect())
    }
}

/// Pairs to be scored together, on one thread.
struct Batch<'r> {
    ranker: &'r Ranker,
    /// `None` for the pairs that wait for the forest.
    scores: Vec<Option<f64>>,
    features: Vec<f32>,
}

impl<'r> Batch<'r> {
    fn new(ranker: &'r Ranker) -> Self {
        Self { ranker, scores: Vec::new(), features: Vec::new() }
    }

    fn add(&mut self, simple: &UserScores<'_>, items: impl Iterator<Item = u32>) {
        // With times, the forest has seen what new users go on to have.
        let is_known = simple.is_known() || self.ranker.models.recency.is_some();
        for item in items {
            self.scores.push(match &self.ranker.forest {
                Some(forest) if is_known => {
                    let start = self.features.len();
                    simple.describe(item, &mut self.features);
                    self.features.truncate(start + forest.schema().n_columns());
                    None
                }
                // With too little data for a forest, the models vote by their reciprocal ranks.
                None if is_known => {
                    let votes = simple.ranks(item).map(|rank| 1.0 / f64::from(rank + 1.0));
                    Some(votes.sum::<f64>() / simple.proposals.len() as f64)
                }
                _ => Some(simple.share(item).into()),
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
