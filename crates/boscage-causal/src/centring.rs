//! What outcome and treatment would be expected from the features alone.

use boscage::data::{Dataset, SettingError, Target};
use boscage::ensemble::ForestParams;
use boscage::split::{BinarySplitter, SplitOptions, SquaredError};
use boscage::tree::{MeanValue, TreeLimits};
use boscage::{Error, Runner};

use crate::CausalForest;
use crate::honesty::{HalfSamples, honest_forest};

const NAMES: [&str; 3] = ["centred outcome", "centred treatment", "treatment variance"];

/// For each row. Each is found out of bag, so that a row's own noise has no part in it.
pub(crate) struct Centred {
    pub(crate) outcomes: Vec<f64>,
    pub(crate) treatments: Vec<f64>,
    /// The variance of the treatment among rows like it.
    pub(crate) variances: Vec<f64>,
}

/// The outcomes and the treatments of a target, of which there must be several.
pub(crate) fn columns(data: &Dataset) -> Result<(&[f64], &[f64]), SettingError> {
    /// A quarter of the rows choose a tree's splits, and a quarter fill its leaves.
    const FEWEST: usize = 8;
    let needs = |what: &str| Err(SettingError::needs("a causal forest", what));
    let Target::Values(outputs) = data.target() else { return needs("numbers as outcomes") };
    let [outcomes, treatments] = &outputs[..] else {
        return needs("an outcome and a treatment for each row");
    };
    let first = data.rows_with_weight().next().map(|row| treatments[row]);
    if data.rows_with_weight().all(|row| Some(treatments[row]) == first) {
        return needs("rows that differ in their treatment, but all have the same");
    }
    let mut units = Vec::from_iter(
        data.rows_with_weight().map(|row| data.groups().map_or(row as u32, |groups| groups[row])),
    );
    units.sort_unstable();
    units.dedup();
    if units.len() < FEWEST {
        return needs(&format!("at least {FEWEST} rows, or groups if there are any"));
    }
    Ok((outcomes, treatments))
}

/// The two levels of a treatment, if the rows with weight have no others.
pub(crate) fn two_levels(data: &Dataset, treatments: &[f64]) -> Option<[f64; 2]> {
    let present = || data.rows_with_weight().map(|row| treatments[row]);
    let ends = [present().reduce(f64::min)?, present().reduce(f64::max)?];
    present().all(|value| ends.contains(&value)).then_some(ends)
}

/// The weighted mean of a number for each row.
pub(crate) fn mean_of(data: &Dataset, term: impl Fn(usize) -> f64) -> f64 {
    let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row]);
    let total: f64 = data.rows_with_weight().map(weight).sum();
    data.rows_with_weight().map(|row| weight(row) / total * term(row)).sum()
}

impl Centred {
    /// Those that the data has as auxiliary columns, or else those of new forests.
    pub(crate) fn of(
        data: &Dataset,
        learner: &CausalForest,
        runner: &Runner,
    ) -> Result<Self, Error> {
        /// It bounds a row's weight in the average effect.
        const LEAST_PROPENSITY: f64 = 0.01;
        if let [Some(outcomes), Some(treatments), Some(variances)] =
            NAMES.map(|name| data.auxiliary(name).map(Vec::from))
        {
            return Ok(Self { outcomes, treatments, variances });
        }
        let (outcomes, treatments) = columns(data)?;
        let expected =
            |values: &[f64], stream| out_of_bag_means(data, values, learner, stream, runner);
        let less = |values: &[f64], means: &[f64]| {
            Vec::from_iter(values.iter().zip(means).map(|(value, mean)| value - mean))
        };
        let means = expected(treatments, 1)?;
        let centred = less(treatments, &means);
        let variances = if let Some([low, high]) = two_levels(data, treatments) {
            // A floor above a rare level's own share would hide much of its rows' noise.
            let [of_low, of_high] = [low, high].map(|level| {
                LEAST_PROPENSITY
                    .min(0.75 * mean_of(data, |row| f64::from(treatments[row] == level)))
            });
            let propensity =
                |mean: &f64| ((mean - low) / (high - low)).clamp(of_high, 1.0 - of_low);
            means
                .iter()
                .map(propensity)
                .map(|chance| chance * (1.0 - chance) * (high - low).powi(2))
                .collect()
        } else {
            let squares = Vec::from_iter(centred.iter().map(|value| value * value));
            let least = 4.0 * LEAST_PROPENSITY * mean_of(data, |row| squares[row]);
            expected(&squares, 2)?.into_iter().map(|variance| variance.max(least)).collect()
        };
        Ok(Self {
            outcomes: less(outcomes, &expected(outcomes, 3)?),
            treatments: centred,
            variances,
        })
    }

    pub(crate) fn into_auxiliary(self) -> impl Iterator<Item = (&'static str, Vec<f64>)> {
        NAMES.into_iter().zip([self.outcomes, self.treatments, self.variances])
    }
}

fn out_of_bag_means(
    data: &Dataset,
    values: &[f64],
    learner: &CausalForest,
    stream: u64,
    runner: &Runner,
) -> Result<Vec<f64>, Error> {
    let data = data.with_target(Target::values(values.to_vec()))?;
    let params = ForestParams {
        n_trees: (learner.forest.n_trees / 4).max(50),
        seed: boscage::sample::Rng::new(learner.forest.seed).child(stream).bits(),
        limits: TreeLimits { min_leaf: 3, ..TreeLimits::default() },
        ..ForestParams::default()
    };
    let splitter = BinarySplitter::new(
        &data,
        SquaredError,
        SplitOptions::for_forest(learner.features_of(&data)),
    )?;
    let forest = honest_forest(&params, &splitter, &MeanValue, runner)?;
    let means = forest.out_of_bag(&HalfSamples { seed: params.seed }, &data, runner)?;
    // About one row in thirty million is in the bag of 25 pairs.
    let overall = mean_of(&data, |row| values[row]);
    Ok(means.into_iter().map(|mean| if mean.is_nan() { overall } else { mean }).collect())
}
