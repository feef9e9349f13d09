//! Item neighbours: items are alike if the same users had them, or rated them alike.
//!
//! Comparing all the items of each user takes the square of their number. Past a budget, the users
//! with the most items take part with a sample of them.

use std::sync::OnceLock;

use boscage::Runner;
use boscage::cpu::Cancelled;
use boscage::sample::Rng;
use serde::{Deserialize, Serialize};

use crate::blocks::{by_key, in_blocks};
use crate::error::Error;
use crate::sparse::{Cell, Sparse, Sum, at, highest};

/// The comparisons that are allowed for each interaction, and the fewest in all.
const BUDGET: (usize, usize) = (100, 1 << 27);

/// The most items a user for which the comparisons fit the budget.
fn longest_affordable(by_user: &Sparse, budget: usize) -> usize {
    let cost = |limit: usize| by_user.rows().map(|row| row.len() * row.len().min(limit)).sum();
    let limits: Vec<usize> = (1..=by_user.rows().map(<[Cell]>::len).max().unwrap_or(0)).collect();
    limits.partition_point(|&limit| budget >= cost(limit)).max(1)
}

/// The matrix with long rows sampled to fit `budget`, and scaled up to make amends if `is_scaled`.
pub(super) fn thinned(by_user: &Sparse, budget: usize, is_scaled: bool) -> Sparse {
    let limit = longest_affordable(by_user, budget);
    let sample = |(user, row): (u64, &[Cell])| {
        let mut cells = row.to_vec();
        if row.len() > limit {
            let scale = if is_scaled { row.len() as f32 / limit as f32 } else { 1.0 };
            let chosen = Rng::new(user).choose(&mut cells, limit).iter();
            cells = chosen.map(|&(item, value)| (item, value * scale)).collect();
            cells.sort_unstable_by_key(|&(item, _)| item);
        }
        cells
    };
    Sparse::from_rows(by_user.n_columns(), (0..).zip(by_user.rows()).map(sample))
}

fn budget(by_user: &Sparse) -> usize {
    (BUDGET.0 * by_user.cells().len()).max(BUDGET.1)
}

fn norms(by_item: &Sparse) -> Vec<f32> {
    let norm = |row: &[Cell]| row.iter().map(|&(_, v)| f64::from(v * v)).sum::<f64>().sqrt() as f32;
    by_item.rows().map(norm).collect()
}

/// For each item, the `n` others of highest cosine, with `shrinkage` added to its denominator.
pub(crate) fn similar_items(
    [by_user, by_item]: [&Sparse; 2],
    n: usize,
    shrinkage: f32,
    runner: &Runner,
) -> Result<Sparse, Cancelled> {
    let (partners, norms) = (thinned(by_user, budget(by_user), true), norms(by_item));
    let scratch = || Sum::new(norms.len());
    let blocks = in_blocks(norms.len(), runner, scratch, |products, block| {
        let similar = |item: usize| {
            products.set(by_item.row(item as u32), &partners);
            let cosine = |(other, product): Cell| {
                (other, product / (norms[item] * norms[other as usize] + shrinkage))
            };
            highest(products.cells().map(cosine), n, |other| other != item as u32)
        };
        block.map(similar).collect::<Vec<_>>()
    })?;
    Ok(Sparse::from_rows(norms.len(), blocks.into_iter().flatten()))
}

/// Predicts a residual from the user's residuals for similar items. It stores no similarities: an
/// item's are found when it is asked about.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RatingNeighbours {
    /// The residuals, with a row for each user.
    by_user: Sparse,
    #[serde(skip)]
    index: OnceLock<Index>,
}

#[derive(Clone, Debug)]
struct Index {
    by_item: Sparse,
    partners: Sparse,
    norms: Vec<f32>,
}

impl RatingNeighbours {
    const N_NEIGHBOURS: usize = 40;
    /// Added to the denominator of a cosine, so that few shared users make a low similarity.
    const SHRINKAGE: f32 = 20.0;
    /// The weight of a neighbour that says 0.
    const DOUBT: f32 = 0.2;

    pub(crate) fn new(by_user: Sparse) -> Self {
        Self { by_user, index: OnceLock::new() }
    }

    /// For each pair, the residual and the summed similarity of the neighbours behind it.
    pub(crate) fn predict(
        &self,
        pairs: &[(u32, u32)],
        runner: &Runner,
    ) -> Result<Vec<(f32, f32)>, Error> {
        let Index { by_item, partners, norms } = self.index.get_or_init(|| {
            let by_item = self.by_user.transposed();
            let partners = thinned(&self.by_user, budget(&self.by_user), false);
            Index { norms: norms(&by_item), by_item, partners }
        });
        let (items, scratch) = (pairs.iter().map(|pair| pair.1), || Sum::new(norms.len()));
        by_key(items, runner, scratch, |products, item, places| {
            products.set(by_item.row(item), partners);
            let similarity = |other| {
                products.get(other) / (at(norms, item) * at(norms, other) + Self::SHRINKAGE)
            };
            let answer = |&place: &usize| {
                let rated = partners.row(pairs[place].0);
                let others = (0..).zip(rated).filter(|&(_, &(other, _))| other != item);
                let similar = others.map(|(at, &(other, _))| (at, similarity(other)));
                let nearest =
                    highest(similar.filter(|cell| cell.1 > 0.0), Self::N_NEIGHBOURS, |_| true);
                let weight: f32 = nearest.iter().map(|cell| cell.1).sum();
                let sum: f32 = nearest.iter().map(|&(at, s)| s * rated[at as usize].1).sum();
                (sum / (weight + Self::DOUBT), weight)
            };
            Ok(places.iter().map(answer).collect())
        })
    }

    pub(crate) fn is_sound(&self, n_items: usize) -> bool {
        self.by_user.is_sound(n_items)
    }
}
