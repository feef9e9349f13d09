//! Scoring a model on its own training rows, where that can be done fairly.

use std::fmt;

use boscage_data::Topic;

use crate::uncertainty::{Calibration, Spreads};
use crate::{Basis, Error, Examples, Learner, Sampling, Training, Trees};

/// The most rows times classes that are predicted out of bag or in cross-validation.
pub const MAX_SCORED_CELLS: usize = 500_000_000;

/// Why training rows have no out-of-bag scores. It prints with what to do about that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unscored {
    /// The model has earlier trees, and it is unknown which of these rows they saw.
    OtherRows,
    /// Rows with much of the weight are in nearly every bag. The scores of the rest would mislead.
    HeavyRows,
    /// Many rows have so many duplicates that nearly every bag has one.
    Duplicates,
    /// There are over [`MAX_SCORED_CELLS`] rows times classes.
    TooLarge,
}

impl fmt::Display for Unscored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OtherRows => "earlier trees were drawn from other rows or weights",
            Self::HeavyRows => {
                "weights put the heaviest rows in nearly every tree, and a score without them would \
                 mislead. Cross-validate, or in place of class weights balance each tree's rows \
                 (--balanced, or class_weight=\"balanced_subsample\")"
            }
            Self::Duplicates => {
                "many rows have so many duplicates that nearly every tree saw one. Drop the \
                 duplicates, or use folds that keep them together, as `boscage cv` does"
            }
            Self::TooLarge => {
                return write!(f, "the rows times the classes are over {MAX_SCORED_CELLS}");
            }
        })
    }
}

impl Learner {
    /// Gives a training its out-of-bag predictions and its model their scores and
    /// calibration, or says why not.
    pub(crate) fn score_out_of_bag(
        &self,
        training: &mut Training,
        examples: &Examples<'_>,
    ) -> Result<(), Error> {
        if !self.out_of_bag || self.sampling == Sampling::AllRows {
            return Ok(());
        }
        let rows = training.rows();
        let unscored = rows.as_ref().map_or(Some(Unscored::OtherRows), |rows| rows.unscored());
        let why = |why| Topic::Score.notice(format!("there are no out-of-bag scores: {why}"));
        let notice = unscored.map(why).or_else(|| rows.as_ref()?.notice());
        let (model, mut spreads) = (&training.model, None);
        let predictions =
            match (rows.filter(|_| unscored != Some(Unscored::TooLarge)), model.trees()) {
                (None, _) => None,
                (Some(rows), Trees::Means(forest)) => {
                    let (sampler, data) = (rows.sampler()?, &rows.coded.data);
                    let found =
                        Spreads::out_of_bag(forest, model, examples, &sampler, data, &self.runner)?;
                    Some(spreads.insert(found).means())
                }
                (Some(rows), _) => Some(rows.out_of_bag(&self.runner)?),
            };
        let model = &mut training.model;
        if let (Some(predictions), None) = (&predictions, unscored) {
            model.calibration = Some(match &spreads {
                Some(spreads) => Calibration::of_numbers(spreads, model.n_trees(), examples),
                None => Calibration::of_classes(predictions, model.form(), examples),
            });
            if let [answers] = &examples.answers[..] {
                let scoring = model.scoring(answers, examples.weights.as_deref(), Basis::OutOfBag);
                model.about.out_of_bag = scoring.of(predictions.view(), &self.runner)?;
            }
        }
        training.notices.extend(notice);
        (training.out_of_bag, training.unscored) = (predictions, unscored);
        Ok(())
    }
}
