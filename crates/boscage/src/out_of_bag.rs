//! Scoring a model on its own training rows, where that can be done fairly.

use std::fmt;

use boscage_data::Dataset;
use ndarray::{Array2, ArrayView1};

use crate::uncertainty::{Calibration, Spreads};
use crate::{Error, Examples, Learner, Sampling, Scores, Size, Training, Trees, with_forest};

/// The most rows times classes that are predicted out of bag or in cross-validation.
pub const MAX_SCORED_CELLS: usize = 500_000_000;

/// Why there are no out-of-bag scores, although they were asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unscored {
    /// The model has earlier trees, and it is unknown which of these rows they saw.
    OtherRows,
    /// Rows with much of the weight are in every bag. The scores of the rest would mislead.
    HeavyRows,
    /// There are over [`MAX_SCORED_CELLS`] rows times classes.
    TooLarge,
}

impl fmt::Display for Unscored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OtherRows => f.write_str("earlier trees were drawn from other rows or weights"),
            Self::HeavyRows => f.write_str(
                "the heaviest rows are in every tree, and a score without them would mislead",
            ),
            Self::TooLarge => write!(f, "the rows times the classes are over {MAX_SCORED_CELLS}"),
        }
    }
}

impl Learner {
    /// Whether rows with over a tenth of the weight are out of a bag with less than this `chance`.
    /// A bootstrap draws rows by their weight, so it seldom leaves heavy ones out.
    pub(crate) fn seldom_leaves_out(&self, data: &Dataset, chance: f64) -> bool {
        let (Sampling::Bootstrap(size), Some(weights)) = (self.sampling, data.weights()) else {
            return false;
        };
        let n_rows = data.weighty_rows().count() as f64;
        let n_draws = match size {
            Size::Fraction(share) => share * n_rows,
            Size::Count(count) => count as f64,
        };
        let total: f64 = weights.iter().sum();
        let least_heavy = total / n_draws.min(n_rows) * -libm::log(chance);
        weights.iter().filter(|&&weight| weight > least_heavy).sum::<f64>() > 0.1 * total
    }

    /// Gives a training its out-of-bag predictions and its model their scores and
    /// calibration, or says why not.
    pub(crate) fn score_out_of_bag(
        &self,
        training: &mut Training,
        examples: &Examples<'_>,
        data: &Dataset,
    ) -> Result<(), Error> {
        let Training { model, out_of_bag, unscored, .. } = training;
        if !self.out_of_bag || self.sampling == Sampling::AllRows {
            return Ok(());
        }
        let is_too_large = data.n_rows() * model.about.prior.len() > MAX_SCORED_CELLS;
        *unscored = model
            .about
            .bags_fingerprint
            .map_or(Some(Unscored::OtherRows), |_| is_too_large.then_some(Unscored::TooLarge));
        if unscored.is_some() {
            return Ok(());
        }
        let sampler = self.sampling.sampler();
        let mut spreads = None;
        let predictions = match model.trees() {
            Trees::Means(forest) => {
                let found =
                    Spreads::out_of_bag(forest, &model.about, &*sampler, data, &self.runner)?;
                spreads.insert(found).means()
            }
            trees => {
                with_forest!(trees, forest => forest.out_of_bag(&*sampler, data, &self.runner))?
            }
        };
        let predictions = &*out_of_bag.insert(predictions);
        *unscored = lacks_heavy_rows(predictions, data).then_some(Unscored::HeavyRows);
        model.calibration = unscored.is_none().then(|| match &spreads {
            Some(spreads) => Calibration::of_numbers(spreads, model.n_trees(), examples),
            None => Calibration::of_classes(predictions, model.form(), examples),
        });
        if let ([answers], None) = (&examples.answers[..], unscored) {
            let (weights, guess) =
                (examples.weights.as_deref(), ArrayView1::from(&model.about.prior));
            model.about.out_of_bag = Scores::new(
                answers,
                weights,
                predictions,
                guess.insert_axis(ndarray::Axis(0)),
                &[],
                &self.runner,
            )?;
        }
        Ok(())
    }
}

/// Whether the rows that have a prediction hold clearly less of the weight than of the rows.
fn lacks_heavy_rows(predictions: &Array2<f64>, data: &Dataset) -> bool {
    let Some(weights) = data.weights() else { return false };
    let mean_weight = |rows: &mut dyn Iterator<Item = usize>| {
        let (n_rows, weight) =
            rows.fold((0.0, 0.0), |(n_rows, sum), row| (n_rows + 1.0, sum + weights[row]));
        weight / n_rows
    };
    let mut predicted = data.weighty_rows().filter(|&row| !predictions[[row, 0]].is_nan());
    mean_weight(&mut predicted) < 0.9 * mean_weight(&mut data.weighty_rows())
}
