//! Which columns a model relies on.

use std::borrow::Cow;

use boscage_cpu::Runner;
use boscage_data::Notice;
use boscage_explain::{Importance, Measure, Shuffled, Shuffling, likely_leaks};
use boscage_split::Error as Setting;

use crate::error::Error;
use crate::evaluate::{Diagnosis, Overlap, TrainingRows, Unscored};
use crate::examples::Examples;
use crate::model::{Model, TestRows};
use crate::scores::{Basis, Scores};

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
    /// Why they may mislead, if they may, and what was done about duplicate rows.
    pub notices: Vec<Notice>,
}

impl Importances {
    fn new(basis: Basis, shuffled: Shuffled, notice: Option<Notice>) -> Self {
        let Shuffled { measure, score, n_rows, columns, .. } = shuffled;
        Self { basis, measure, score, n_rows, columns, notices: Vec::from_iter(notice) }
    }

    /// The mean over some folds, each of which has rows of its own.
    pub(crate) fn of_folds(folds: Vec<Shuffled>) -> Option<Self> {
        let merge = |mut all: Shuffled, fold: Shuffled| {
            all.n_rows += fold.n_rows;
            let share = fold.n_rows as f64 / all.n_rows as f64;
            all.score += share * (fold.score - all.score);
            for (all, own) in all.columns.iter_mut().zip(fold.columns) {
                all.mean += share * (own.mean - all.mean);
                all.standard_error =
                    libm::hypot((1.0 - share) * all.standard_error, share * own.standard_error);
                all.repeats = vec![all.mean];
            }
            all
        };
        let usable = folds.into_iter().filter(|fold| fold.score.is_finite());
        Some(Self::new(Basis::HeldOut, usable.reduce(merge)?, None))
    }

    /// The columns, the most important first.
    pub fn ranked(&self) -> Vec<&Importance> {
        let mut ranked = Vec::from_iter(&self.columns);
        ranked.sort_by(|a, b| b.mean.total_cmp(&a.mean));
        ranked
    }

    /// The first `n` of the columns that stand out from chance, the most important first.
    ///
    /// They pass the Benjamini-Hochberg procedure over all the columns, so on a target that is
    /// noise there is seldom any, however many columns there are. On [rows that the trees
    /// saw](Basis::TrainingRows) there is none, as noise looks important there too.
    pub fn top(&self, n: usize) -> Vec<&Importance> {
        const FALSE_DISCOVERY_RATE: f64 = 0.02;
        if self.basis == Basis::TrainingRows {
            return Vec::new();
        }
        // Out of bag, two near rows each help to predict the other, so their luck counts twice.
        let variance = if self.basis == Basis::NewRows { 1.0 } else { 2.0 };
        let p_value = |column: &Importance| match column.mean / column.standard_error {
            z if column.mean > 1e-9 && z > 0.0 => 0.5 * libm::erfc(z / libm::sqrt(2.0 * variance)),
            _ => 1.0,
        };
        let mut top = Vec::from_iter(&self.columns);
        top.sort_by(|a, b| p_value(a).total_cmp(&p_value(b)));
        let step = FALSE_DISCOVERY_RATE / top.len() as f64;
        let passes = |&count: &usize| p_value(top[count - 1]) <= step * count as f64;
        top.truncate((1..=top.len()).rfind(passes).unwrap_or(0));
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
        if self.head().diagnoser().is_some() {
            return self.diagnose(examples, runner)?.importance(self, shuffling, runner);
        }
        self.targets("permutation importance")?;
        let (examples, totals) = examples.without_totals();
        let mut importances = self.shuffle(&examples, shuffling, runner)?;
        importances.notices.extend(totals);
        Ok(importances)
    }

    fn shuffle(
        &self,
        examples: &Examples<'_>,
        shuffling: &Shuffling,
        runner: &Runner,
    ) -> Result<Importances, Error> {
        let positive = shuffling.positive.or(self.positive_for(examples)?);
        let shuffling = &Shuffling { positive, ..shuffling.clone() };
        let overlap = self.overlap(examples, runner)?;
        match (&overlap, shuffling.out_of_bag) {
            (Overlap::Same(rows), wanted) if wanted.unwrap_or(rows.has_bags()) => {
                return rows.shuffle(usize::MAX, shuffling, runner);
            }
            (_, Some(true)) => {
                let needs =
                    "the training rows, in the same order and with the same weights and groups";
                return Err(Setting::needs("scoring out of bag", needs).into());
            }
            _ => {}
        }
        let data = self.code_new_rows(examples, runner)?;
        let rows = TestRows::new(&data, self.link(), runner);
        let shuffled = self.forest.permutation_importance(rows, shuffling)?;
        let so = "a column that only helped to memorise them looks important; give new rows, or \
                  the table of a forest just as it was trained on it";
        let notice = overlap.notice(so).filter(|_| shuffling.out_of_bag.is_none());
        Ok(Importances::new(overlap.basis(), shuffled, notice))
    }
}

impl Diagnosis {
    /// The permutation importance of the `model` that was judged, against its pseudo-targets.
    pub fn importance(
        &self,
        model: &Model,
        shuffling: &Shuffling,
        runner: &Runner,
    ) -> Result<Importances, Error> {
        let (basis, notices) = (self.scores.basis, self.scores.notices.clone());
        let found = if basis == Basis::OutOfBag {
            TrainingRows::new(model, Cow::Borrowed(&self.relabelled)).shuffle(
                usize::MAX,
                shuffling,
                runner,
            )?
        } else {
            let rows = TestRows::new(&self.relabelled.data, model.link(), runner);
            Importances::new(basis, model.forest.permutation_importance(rows, shuffling)?, None)
        };
        Ok(Importances { notices, ..found })
    }
}

impl TrainingRows<'_> {
    /// Quick importances, for a fraction of the cost of the fit: over one shuffle, out of bag in
    /// some of the trees, or in all if no column stands out in those though the model beats guessing.
    /// `None` if too few rows are out of bag.
    pub fn quick_importance(&self, runner: &Runner) -> Result<Option<Importances>, Error> {
        const MOST_ROWS: usize = 20_000;
        // Shuffling costs about as much as growing for each tree. A wide table took long to code,
        // which pays for the further trees that it needs.
        // A small table needs more trees to tell a column from chance, and they take no time.
        let (n_rows, n_features) = (self.coded.data.n_rows(), self.coded.data.n_features());
        let n_trees =
            self.model.n_trees().div_ceil(8).max(50_000 / n_rows) + n_features / n_rows.max(250);
        let look = |n_trees, max_rows| {
            let (seed, max_rows) = (self.model.options().seed, Some(max_rows));
            let shuffling = Shuffling { repeats: 1, seed, max_rows, ..Shuffling::default() };
            match self.shuffle(n_trees, &shuffling, runner) {
                Err(Error::Setting(_) | Error::Data(boscage_data::Error::TooMany { .. })) => {
                    Ok(None)
                }
                other => other.map(Some),
            }
        };
        let max_rows = (n_rows / 4).clamp(2_000, MOST_ROWS);
        let found = look(n_trees, max_rows)?;
        // A weak signal, as of a rare class, can be lost in the sample.
        let is_sample = n_trees < self.model.n_trees() || max_rows < n_rows.min(MOST_ROWS);
        let is_empty = found.as_ref().is_some_and(|found| found.top(1).is_empty());
        if is_sample && is_empty && self.model.out_of_bag().is_some_and(Scores::beats_guessing) {
            return look(usize::MAX, MOST_ROWS);
        }
        Ok(found)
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
        let data = &self.coded.data;
        let firsts = self.coded.duplicates().firsts(data.n_rows());
        let rows = data.rows_with_weight().filter(|&row| firsts[row] == row).collect();
        likely_leaks(data, rows, &suspects).into_iter().map(name).collect()
    }

    fn shuffle(
        &self,
        n_trees: usize,
        shuffling: &Shuffling,
        runner: &Runner,
    ) -> Result<Importances, Error> {
        if let Some(why) = self.unscored().filter(|&why| why != Unscored::TooLarge) {
            let needs = format!("trees that leave each row out, but {why}; or give new rows");
            return Err(Setting::needs("importance on the training rows", needs).into());
        }
        let sampler = self.sampler()?;
        let all = self.test_rows(&sampler, runner);
        // Duplicates are one piece of evidence. As several they would shrink the standard error.
        let merged = self.coded.duplicates().merged(all.weights, all.data.n_rows());
        let rows = TestRows { n_trees, weights: merged.as_deref().or(all.weights), ..all };
        let shuffled = self.model.forest.permutation_importance(rows, shuffling)?;
        Ok(Importances::new(Basis::OutOfBag, shuffled, self.notice()))
    }
}
