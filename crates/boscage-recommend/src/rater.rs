//! Predicting ratings: a forest corrects the biases, from what the simple models say of a pair.

use boscage::boost::BoostParams;
use boscage::{Model, Runner};
use serde::{Deserialize, Serialize};

use crate::affinity::{Measure, TagAffinity};
use crate::error::Error;
use crate::interactions::{Catalogue, Interactions};
use crate::recipe::{self, Recipe, Stream};
use crate::simple::{Biases, Factors, Objective, RatingNeighbours};
use crate::sparse::{Cell, Sparse, at};

const N_FOLDS: usize = 5;
/// The forest learns from at most this many rows. The simple models learn from all.
const MAX_ROWS: usize = 500_000;

/// The models that [`Rater::predict_each`] answers for.
pub(crate) const MODELS: [&str; 5] = ["forest", "mean", "biases", "neighbours", "als"];

/// Turns ratings into standard units and back, so that no setting depends on their scale.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Scale {
    mean: f64,
    unit: f64,
    range: (f64, f64),
}

impl Scale {
    pub(crate) fn of(data: &Interactions) -> Self {
        let ratings = data.rows.iter().filter(|row| row.is_rated()).map(|row| row.rating);
        let n_rows = ratings.clone().count() as f64;
        let mean = ratings.clone().sum::<f64>() / n_rows;
        let squares: f64 = ratings.clone().map(|rating| (rating - mean) * (rating - mean)).sum();
        let range = ratings.fold((f64::MAX, f64::MIN), |(low, high), r| (low.min(r), high.max(r)));
        Self { mean, unit: if squares > 0.0 { (squares / n_rows).sqrt() } else { 1.0 }, range }
    }

    /// The ratings in standard units, with a row for each user.
    pub(crate) fn matrix(self, data: &Interactions) -> Sparse {
        data.matrix(|row| row.is_rated().then(|| self.standard(row.rating)))
    }

    fn standard(self, rating: f64) -> f32 {
        ((rating - self.mean) / self.unit) as f32
    }

    fn rating(self, standard: f64) -> f64 {
        (self.mean + self.unit * standard).max(self.range.0).min(self.range.1)
    }
}

/// How many ratings each user or item has, and how widely their residuals spread.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Evidence {
    counts: Vec<f32>,
    spreads: Vec<f32>,
}

impl Evidence {
    fn of(residuals: &Sparse, overall: f32) -> Self {
        // Each starts from two rows of the overall spread.
        let spread = |row: &[Cell]| {
            ((squares(row) + 2.0 * overall * overall) / (row.len() as f32 + 2.0)).sqrt()
        };
        let counts = residuals.rows().map(|row| row.len() as f32).collect();
        Self { counts, spreads: residuals.rows().map(spread).collect() }
    }

    fn describe(&self, id: u32) -> [f32; 2] {
        let count = at(&self.counts, id);
        [count, if count > 0.0 { at(&self.spreads, id) } else { f32::NAN }]
    }
}

fn squares(cells: &[Cell]) -> f32 {
    cells.iter().map(|&(_, value)| f64::from(value * value)).sum::<f64>() as f32
}

/// The simple models of ratings. All but the biases are fitted to what the biases leave.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Models {
    biases: Biases,
    neighbours: RatingNeighbours,
    factors: Factors<8>,
    users: Evidence,
    items: Evidence,
    affinity: TagAffinity,
}

impl Models {
    fn fit(ratings: Sparse, catalogue: &Catalogue, recipe: &Recipe) -> Result<Self, Error> {
        let biases = Biases::fit(&ratings);
        let by_user = ratings.map(|user, item, rating| rating - biases.predict(user, item));
        let by_item = by_user.transposed();
        let spread = (squares(by_user.cells()) / by_user.cells().len().max(1) as f32).sqrt();
        let objective = Objective::Ratings { ridge: 13.3 * spread.max(1e-3) };
        let (both, rng) = ([&by_user, &by_item], recipe.rng(Stream::Factors));
        Ok(Self {
            biases,
            factors: Factors::fit(both, objective, 8, rng, &recipe.runner)?,
            users: Evidence::of(&by_user, spread),
            items: Evidence::of(&by_item, spread),
            affinity: TagAffinity::fit(both, catalogue, Measure::Mean),
            neighbours: RatingNeighbours::new(by_user),
        })
    }

    /// A row of features for each pair. It starts with the answers of the biases, the neighbours
    /// and the factors.
    fn describe(
        &self,
        catalogue: &Catalogue,
        pairs: &[(u32, u32)],
        runner: &Runner,
    ) -> Result<Vec<f32>, Error> {
        let mut rows = Vec::new();
        for (&(user, item), (near, weight)) in
            pairs.iter().zip(self.neighbours.predict(pairs, runner)?)
        {
            rows.extend([self.biases.predict(user, item), near, self.factors.predict(user, item)]);
            rows.extend([weight, at(&self.biases.users, user), at(&self.biases.items, item)]);
            rows.extend(self.users.describe(user).into_iter().chain(self.items.describe(item)));
            self.affinity.describe(catalogue, user, item, &mut rows);
        }
        Ok(rows)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Rater {
    scale: Scale,
    models: Models,
    #[serde(skip)]
    pub(crate) forest: Option<Model>,
}

impl Rater {
    /// Fits interactions of which some have a rating.
    pub(crate) fn fit(data: &Interactions, recipe: &Recipe) -> Result<Self, Error> {
        let scale = Scale::of(data);
        let (features, targets) = out_of_fold(data, scale, recipe)?;
        let params = BoostParams { max_leaves: Some(24), min_leaf: 40, ..BoostParams::default() };
        let forest = recipe.grow(features, targets.into(), params)?;
        recipe.runner.begin("modelling ratings", 1);
        let models = Models::fit(scale.matrix(data), &data.catalogue, recipe)?;
        Ok(Self { scale, models, forest })
    }

    /// For each pair, the rating that each of [`MODELS`] predicts.
    pub(crate) fn predict_each(
        &self,
        catalogue: &Catalogue,
        pairs: &[(u32, u32)],
        runner: &Runner,
    ) -> Result<Vec<[f64; MODELS.len()]>, Error> {
        let features = self.models.describe(catalogue, pairs, runner)?;
        let rows = features.chunks_exact(features.len().checked_div(pairs.len()).unwrap_or(1));
        let simple: Vec<_> = rows.map(|row| [row[0], row[1], row[2]].map(f64::from)).collect();
        let corrections = match &self.forest {
            Some(forest) => recipe::predict(forest, features, pairs.len(), runner)?,
            None => vec![0.0; pairs.len()],
        };
        let ratings = |([bias, near, factors], correction): ([f64; 3], f64)| {
            [bias + correction, 0.0, bias, bias + near, bias + factors]
                .map(|x| self.scale.rating(x))
        };
        Ok(simple.into_iter().zip(corrections).map(ratings).collect())
    }

    pub(crate) fn is_sound(&self, catalogue: &Catalogue) -> bool {
        self.models.neighbours.is_sound(catalogue.shape().1)
            && self.models.affinity.is_sound(catalogue)
    }
}

/// Rows of features, each from models that did not see its rating, and what their biases miss.
fn out_of_fold(
    data: &Interactions,
    scale: Scale,
    recipe: &Recipe,
) -> Result<(Vec<f32>, Vec<f32>), Error> {
    let mut rng = recipe.rng(Stream::Folds);
    let folds: Vec<u8> = data.rows.iter().map(|_| rng.below(N_FOLDS) as u8).collect();
    let (mut features, mut targets) = (Vec::new(), Vec::new());
    recipe.runner.begin("describing ratings", N_FOLDS);
    for fold in 0..N_FOLDS as u8 {
        let own = data.rows.iter().zip(&folds).filter(|&(row, &own)| own == fold && row.is_rated());
        let mut own: Vec<_> = own.map(|(row, _)| row).collect();
        let own = rng.choose(&mut own, MAX_ROWS - targets.len());
        if !own.is_empty() {
            let others = scale.matrix(&data.select(|at| folds[at] != fold));
            let models = Models::fit(others, &data.catalogue, recipe)?;
            let pairs: Vec<_> = own.iter().map(|row| row.pair()).collect();
            features.extend(models.describe(&data.catalogue, &pairs, &recipe.runner)?);
            let bias = |user, item| models.biases.predict(user, item);
            targets.extend(
                own.iter().map(|row| scale.standard(row.rating) - bias(row.user, row.item)),
            );
        }
        recipe.runner.step();
    }
    Ok((features, targets))
}

#[cfg(test)]
mod tests {
    use boscage::Table;
    use boscage::sample::Rng;

    use super::*;
    use crate::Columns;

    #[test]
    fn no_row_sees_its_own_rating() {
        let mut rng = Rng::new(1);
        let mut column = |n| (0..300).map(|_| rng.below(n) as f64).collect::<Vec<_>>().into();
        let table = Table::from_columns([("u", column(20)), ("i", column(25)), ("r", column(5))]);
        let items = Table::from_columns([
            ("i", (0..25).collect::<Vec<_>>().into()),
            ("genre", (0..25).map(|item| ["a", "b", "a|b"][item % 3]).collect::<Vec<_>>().into()),
        ]);
        let data = Interactions::new(&table.unwrap(), Columns::new("u", "i").rating("r")).unwrap();
        let data = data.with_items(&items.unwrap()).unwrap();
        let (scale, recipe) = (Scale::of(&data), Recipe::default());
        let rows = |data: &Interactions| {
            let (features, targets) = out_of_fold(data, scale, &recipe).unwrap();
            let bits: Vec<_> = features.iter().map(|feature| feature.to_bits()).collect();
            let rows = bits.chunks(bits.len() / targets.len()).map(<[u32]>::to_vec);
            rows.zip(targets).collect::<Vec<_>>()
        };
        let before = rows(&data);
        assert_eq!(before.len(), data.n_pairs());
        for row in (0..data.n_pairs()).step_by(23) {
            let mut changed = data.clone();
            changed.rows[row].rating += 1000.0;
            let after = rows(&changed);
            let own = (0..after.len()).max_by(|&a, &b| after[a].1.total_cmp(&after[b].1)).unwrap();
            assert_eq!(after[own].0, before[own].0);
            assert!(after.iter().zip(&before).any(|(after, before)| after.0 != before.0));
        }
    }
}
