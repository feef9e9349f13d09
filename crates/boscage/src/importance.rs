//! Which columns a model relies on.

use std::fmt;

use boscage_cpu::Runner;
use boscage_explain::{HeldOut, Importance, Measure, Shuffled, Shuffling, likely_leaks};

use crate::{Error, Examples, Model, TrainingRows, with_forest};

/// The rows that [`Importances`] were measured on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Basis {
    /// The training rows, each judged by the trees that did not see it.
    OutOfBag,
    /// Other rows, judged by every tree.
    NewRows,
    /// The training rows, judged by trees that all saw them.
    TrainingRows,
    /// As many rows as training had, but not those. They were judged as new.
    Unrecognised,
    /// Rows that were judged as new, but of which some seem to be training rows.
    Familiar,
}

impl Basis {
    /// Why importances from such rows may mislead, if they may.
    pub fn caution(self) -> Option<&'static str> {
        match self {
            Self::OutOfBag | Self::NewRows => None,
            Self::TrainingRows => Some(
                "every tree saw these rows, so a column that only helped to memorise them looks \
                 important; give new rows",
            ),
            Self::Familiar => Some(
                "some of these rows seem to be training rows, on which a column that only helped \
                 to memorise them looks important; give only new rows, or the whole training table",
            ),
            Self::Unrecognised => Some(
                "these are as many rows as training had, but are taken as new; to be scored out of \
                 bag, training rows need the same order, weights and groups",
            ),
        }
    }
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::OutOfBag => "out-of-bag rows",
            Self::NewRows | Self::Unrecognised => "new rows",
            Self::TrainingRows => "training rows",
            Self::Familiar => "rows that the trees may have seen",
        })
    }
}

/// The fall in a model's score when each column, or group of columns, is shuffled.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Importances {
    /// The kind of rows.
    pub basis: Basis,
    /// The kind of score.
    pub measure: Measure,
    /// The score with nothing shuffled.
    pub score: f64,
    /// The number of rows that were scored.
    pub n_rows: usize,
    /// In the order of the model's columns. A group stands where its first column does.
    pub columns: Vec<Importance>,
}

impl Importances {
    fn new(basis: Basis, shuffled: Shuffled) -> Self {
        let Shuffled { measure, score, n_rows, columns, .. } = shuffled;
        Self { basis, measure, score, n_rows, columns }
    }

    /// The columns, the most important first.
    pub fn ranked(&self) -> Vec<&Importance> {
        let mut ranked = Vec::from_iter(&self.columns);
        ranked.sort_by(|a, b| b.mean.total_cmp(&a.mean));
        ranked
    }

    /// The first `n` of those whose importance is over twice its standard error.
    pub fn top(&self, n: usize) -> Vec<&Importance> {
        let stands_out = |column: &&Importance| column.mean > 2.0 * column.standard_error;
        let mut top = Vec::from_iter(self.columns.iter().filter(stands_out));
        top.sort_by(|a, b| b.mean.total_cmp(&a.mean));
        top.truncate(n);
        top
    }
}

impl Model {
    /// The fall in the score when each column is shuffled: out of bag if the examples are its
    /// [training rows](Self::training_rows), and otherwise on them as new rows.
    ///
    /// Unlike the [impurity importance](Self::impurity_importance), it does not favour ids or columns
    /// with many values.
    pub fn permutation_importance(
        &self,
        examples: &Examples<'_>,
        shuffling: &Shuffling,
        runner: &Runner,
    ) -> Result<Importances, Error> {
        self.check_has_target("permutation importance")?;
        let is_as_long = examples.answered_rows().count() == self.n_rows();
        let basis = match (self.training_rows(examples, runner)?, shuffling.out_of_bag) {
            (Some(rows), wanted) if wanted.unwrap_or(rows.has_bags()) => {
                return rows.shuffle(usize::MAX, shuffling, runner);
            }
            (Some(_), _) => Basis::TrainingRows,
            (None, Some(true)) => {
                let needs =
                    "the training rows, in the same order and with the same weights and groups";
                return Err(boscage_split::Error::needs("scoring out of bag", needs).into());
            }
            (None, None) if is_as_long => Basis::Unrecognised,
            (None, None) if self.is_familiar_with(examples, runner)? => Basis::Familiar,
            (None, _) => Basis::NewRows,
        };
        let data = self.code_new_rows(examples, runner)?;
        let shuffled = with_forest!(self.trees(), forest => {
            HeldOut::new(forest, &data)?.permutation_importance(shuffling, runner)?
        });
        Ok(Importances::new(basis, shuffled))
    }

    fn is_familiar_with(&self, examples: &Examples<'_>, runner: &Runner) -> Result<bool, Error> {
        if self.check_assessable(examples).is_err() {
            return Ok(false);
        }
        Ok(self.has_training_rows_in(examples, runner)?
            || self.does_too_well(examples, &self.evaluate(examples, &[], runner)?.0, runner)?)
    }
}

impl TrainingRows<'_> {
    /// Quick importances, for a fraction of the cost of the fit: the fall in [`Measure::R2`] over one
    /// shuffle, out of bag in some of the trees. `None` if too few rows are out of bag.
    pub fn quick_importance(&self, runner: &Runner) -> Result<Option<Importances>, Error> {
        // Shuffling costs about as much as growing for each tree. A wide table took long to code,
        // which pays for the further trees that it needs.
        let n_trees =
            self.model.n_trees().div_ceil(8) + self.data.n_features() / self.data.n_rows().max(250);
        let shuffling = Shuffling {
            repeats: 1,
            seed: self.model.learner().forest.seed,
            measure: Some(Measure::R2),
            max_rows: Some((self.data.n_rows() / 4).clamp(2_000, 20_000)),
            ..Shuffling::default()
        };
        match self.shuffle(n_trees, &shuffling, runner) {
            Err(Error::Setting(_) | Error::Data(boscage_data::Error::TooMany { .. })) => Ok(None),
            other => other.map(Some),
        }
    }

    /// The names of the columns that alone predict the target almost perfectly. See
    /// [`likely_leaks`], which is given the few that the trees gained most from.
    pub fn likely_leaks(&self) -> Vec<String> {
        const SUSPECTS: usize = 5;
        let gains = self.model.impurity_importance();
        let mut suspects: Vec<usize> = (0..gains.len()).filter(|&at| gains[at] > 0.0).collect();
        suspects.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
        suspects.truncate(SUSPECTS);
        let name = |column| self.model.schema().name(column).into();
        likely_leaks(&self.data, &suspects).into_iter().map(name).collect()
    }

    fn shuffle(
        &self,
        n_trees: usize,
        shuffling: &Shuffling,
        runner: &Runner,
    ) -> Result<Importances, Error> {
        if self.has_heavy_rows() {
            let needs = "trees that leave each row out, but weights put the heaviest rows in nearly \
                         every tree. Give new rows, or balance the classes within each bag \
                         (--balanced, or class_weight=\"balanced_subsample\")";
            return Err(
                boscage_split::Error::needs("importance on the training rows", needs).into()
            );
        }
        let shuffled = with_forest!(self.model.trees(), forest => {
            self.held_out(forest, n_trees, runner)?.permutation_importance(shuffling, runner)?
        });
        Ok(Importances::new(Basis::OutOfBag, shuffled))
    }
}
