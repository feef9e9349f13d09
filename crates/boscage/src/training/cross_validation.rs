//! Cross-validation.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use boscage_cpu::Runner;
use boscage_data::{Column, Schema};
use boscage_metric::NamedMetric;
use boscage_sample::Rng;
use boscage_split::Error as Setting;
use ndarray::Array2;

use crate::error::Error;
use crate::evaluate::{MAX_SCORED_CELLS, refuse_metrics};
use crate::examples::{Examples, TargetValues};
use crate::model::{Model, TrainingOptions};
use crate::scores::{Basis, Duplicates, Scores, Scoring};
use crate::training::Trainer;

/// How rows are dealt into folds. Each variant holds their number.
#[derive(Clone, Debug)]
pub enum Folds<'a> {
    /// At random, with each class, or each range of a numeric target, spread evenly. Duplicate
    /// rows stay in one fold.
    Stratified(usize),
    /// With each of the [`Examples::groups`] in one fold, and the folds of about one size.
    ByGroup(usize),
    /// In order of this column of times or numbers. The rows are cut into one block more than
    /// there are folds, and each block but the first is predicted from all those before it. Rows
    /// of one time stay in one block.
    InTime(usize, &'a Column<'a>),
}

pub(super) fn cross_validate(
    trainer: &impl Trainer,
    examples: &Examples<'_>,
    folds: &Folds<'_>,
    metrics: &[NamedMetric],
) -> Result<Scores, Error> {
    trainer.check_examples(examples)?;
    let TrainingOptions { seed, runner, .. } = trainer.options();
    let mut examples = examples.with_table(examples.table.borrowed())?;
    if let Folds::InTime(_, times) = folds {
        // Tuning and early stopping within a fold look forward too.
        examples = examples.times("", times)?;
    }
    let (examples, totals) = examples.without_totals();
    let mut notices = Vec::from_iter(totals);
    notices.extend(examples.check_target()?);
    let labelled = examples.labelled()?;
    let schema = Schema::of(&labelled.table);
    notices.extend(boscage_data::training_notices(&labelled.table, &schema));
    let duplicates = Duplicates::find(&labelled.code(schema, labelled.weights.clone(), &runner)?);
    notices.extend(duplicates.notice("none is scored by a model that learned from another"));
    let firsts = duplicates.firsts(labelled.n_rows());
    let fits = splits(folds, &examples, &firsts, seed)?.filter_map(|(training, held_out)| {
        let fit =
            || super::fit_unscored(trainer, trainer.options(), &labelled.select(&training), None);
        (!training.is_empty()).then(|| Ok((fit()?, held_out)))
    });
    let scores = match &labelled.targets[..] {
        [_] => pooled(&labelled, fits, metrics, &runner)?,
        _ => averaged(&labelled, fits, metrics, &runner)?,
    };
    let needs = "rows with some weight that are not duplicates of the training rows";
    let mut scores = scores.ok_or_else(|| Setting::needs("cross-validation", needs))?;
    scores.notices.splice(0..0, notices);
    Ok(scores)
}

/// For each fold, the labelled rows to learn from, and those to predict. `firsts` has the first
/// duplicate of each, or the row itself.
pub(super) fn splits<'f>(
    folds: &Folds<'_>,
    examples: &Examples<'_>,
    firsts: &'f [usize],
    seed: u64,
) -> Result<impl Iterator<Item = (Vec<usize>, Vec<usize>)> + use<'f>, Error> {
    let fold_of = folds.deal_with(examples, firsts, seed)?;
    let is_in_time = matches!(folds, Folds::InTime(..));
    let numbers = usize::from(is_in_time)..=fold_of.iter().copied().max().unwrap_or(0);
    Ok(numbers.map(move |fold| {
        let rows = |keep: &dyn Fn(usize) -> bool| {
            Vec::from_iter((0..fold_of.len()).filter(|&row| keep(fold_of[row])))
        };
        let (held_out, mut training) =
            (rows(&|own| own == fold), rows(&|own| own < fold || (own > fold && !is_in_time)));
        // Groups and times can part duplicates.
        let mut is_held_out = vec![false; firsts.len()];
        held_out.iter().for_each(|&row| is_held_out[firsts[row]] = true);
        training.retain(|&row| !is_held_out[firsts[row]]);
        (training, held_out)
    }))
}

/// A model of one fold, and the rows that it did not learn from.
type Fit = Result<(Model, Vec<usize>), Error>;

/// The mean of what each fold's head finds.
fn averaged(
    labelled: &Examples<'_>,
    fits: impl Iterator<Item = Fit>,
    metrics: &[NamedMetric],
    runner: &Runner,
) -> Result<Option<Scores>, Error> {
    let mut found: Option<Scores> = None;
    for fit in fits {
        let (model, held_out) = fit?;
        if model.head().diagnoser().is_none() {
            labelled.only_target()?;
        }
        refuse_metrics(metrics)?;
        let fold = model.diagnose_as(Basis::HeldOut, &labelled.select(&held_out), runner)?.scores;
        let Some(all) = &mut found else {
            found = Some(fold);
            continue;
        };
        all.n_rows += fold.n_rows;
        let share = fold.n_rows as f64 / all.n_rows as f64;
        for (all, own) in all.metrics.iter_mut().zip(fold.metrics) {
            all.value += share * (own.value - all.value);
            all.guess += share * (own.guess - all.guess);
            all.standard_error =
                libm::hypot((1.0 - share) * all.standard_error, share * own.standard_error);
        }
        if let Some(diagnoser) = model.head().diagnoser() {
            diagnoser.derive(&mut all.metrics);
        }
        for notice in fold.notices {
            if all.notices.iter().all(|known| known.topic != notice.topic) {
                all.notices.push(notice);
            }
        }
    }
    Ok(found)
}

/// The scores of all the folds' predictions together.
fn pooled(
    labelled: &Examples<'_>,
    fits: impl Iterator<Item = Fit>,
    metrics: &[NamedMetric],
    runner: &Runner,
) -> Result<Option<Scores>, Error> {
    let (targets, prior) = (labelled.only_target()?, labelled.prior());
    let guesses = ndarray::aview1(&prior).insert_axis(ndarray::Axis(0));
    let (positive, first) =
        (labelled.positive_among(&targets.output, &prior)?, targets.select(&[0]));
    let scoring = Scoring {
        targets: &first,
        weights: None,
        guesses,
        positive,
        decision: &labelled.decision()?,
        basis: Basis::HeldOut,
        metrics,
        defaults: Vec::new(),
    };
    // A metric that does not suit the task fails on one row, before any training.
    scoring.clone().of(guesses, runner)?;

    let shape = (labelled.n_rows(), prior.len());
    boscage_data::Error::check_limit(
        "rows times classes to score",
        shape.0 * shape.1,
        MAX_SCORED_CELLS,
    )?;
    let (mut predictions, mut guesses) = (Array2::from_elem(shape, f64::NAN), Array2::zeros(shape));
    let mut defaults = Vec::new();
    for fit in fits {
        let (model, held_out) = fit?;
        model.check_assessable(labelled)?;
        let predicted = model.predict_on(&labelled.table.select(&held_out), runner)?.values;
        for (&row, predicted) in held_out.iter().zip(predicted.rows()) {
            predictions.row_mut(row).assign(&predicted);
            guesses.row_mut(row).assign(&ndarray::aview1(&model.metadata.prior));
        }
        defaults = model.head().default_metrics(&targets.output);
    }
    let weights = labelled.weights.as_deref();
    let scoring = Scoring { targets, weights, guesses: guesses.view(), defaults, ..scoring };
    scoring.of(predictions.view(), runner)
}

impl Folds<'_> {
    /// By group if there are groups, and otherwise stratified.
    pub(super) fn suited_to(examples: &Examples<'_>, n_folds: usize) -> Self {
        if examples.groups.is_some() { Self::ByGroup(n_folds) } else { Self::Stratified(n_folds) }
    }

    /// The fold of each of the [`Examples::labelled_rows`]. No fold is empty.
    pub fn deal(&self, examples: &Examples<'_>, seed: u64) -> Result<Vec<usize>, Error> {
        let labelled = examples.labelled()?;
        let data = labelled.code(
            Schema::of(&labelled.table),
            labelled.weights.clone(),
            &boscage_cpu::Runner::new(),
        )?;
        self.deal_with(examples, &Duplicates::find(&data).firsts(data.n_rows()), seed)
    }

    /// `firsts` has the first duplicate of each row, or the row itself.
    fn deal_with(
        &self,
        examples: &Examples<'_>,
        firsts: &[usize],
        seed: u64,
    ) -> Result<Vec<usize>, Error> {
        let rows: Vec<usize> = examples.labelled_rows().collect();
        let mut order: Vec<usize> = (0..rows.len()).collect();
        let mut fold_of = vec![0; rows.len()];
        match *self {
            Self::Stratified(n_folds) => {
                order.retain(|&at| firsts[at] == at);
                check_count(n_folds, order.len(), "rows")?;
                Rng::new(seed).shuffle(&mut order);
                match &examples.targets[0].given {
                    TargetValues::Classes(classes) => order.sort_by_key(|&at| classes[rows[at]]),
                    TargetValues::Values(values) => {
                        order.sort_by(|&a, &b| values[rows[a]].total_cmp(&values[rows[b]]))
                    }
                }
                order
                    .into_iter()
                    .zip((0..n_folds).cycle())
                    .for_each(|(at, fold)| fold_of[at] = fold);
                (0..rows.len()).for_each(|at| fold_of[at] = fold_of[firsts[at]]);
            }
            Self::ByGroup(n_folds) => {
                let groups = examples
                    .groups
                    .as_ref()
                    .ok_or_else(|| Setting::needs("validation by group", "a group for each row"))?;
                let mut members = BTreeMap::<u32, Vec<usize>>::new();
                order
                    .into_iter()
                    .for_each(|at| members.entry(groups[rows[at]]).or_default().push(at));
                check_count(n_folds, members.len(), "groups")?;
                let mut members: Vec<_> = members.into_values().collect();
                Rng::new(seed).shuffle(&mut members);
                members.sort_by_key(|members| Reverse(members.len()));
                let mut sizes = vec![0; n_folds];
                for members in members {
                    let smallest = (0..n_folds).min_by_key(|&fold| sizes[fold]).unwrap_or(0);
                    sizes[smallest] += members.len();
                    members.into_iter().for_each(|at| fold_of[at] = smallest);
                }
            }
            Self::InTime(n_folds, times) => {
                examples.check_times(times)?;
                let time = |at: usize| times.number(rows[at]);
                order.sort_by(|&a, &b| time(a).total_cmp(&time(b)));
                let moments: Vec<_> = order.chunk_by(|&a, &b| time(a) == time(b)).collect();
                check_count(n_folds, moments.len().saturating_sub(1), "times after the first")?;
                let (mut fold, mut n_dealt) = (0, 0);
                for (number, moment) in moments.iter().enumerate() {
                    moment.iter().for_each(|&at| fold_of[at] = fold);
                    n_dealt += moment.len();
                    let is_full = n_dealt * (n_folds + 1) >= (fold + 1) * rows.len();
                    fold += usize::from(is_full || moments.len() - number - 1 <= n_folds - fold);
                }
            }
        }
        Ok(fold_of)
    }
}

fn check_count(n_folds: usize, most: usize, of_what: &str) -> Result<(), Setting> {
    let expected = || format!("at least 2, and at most the number of {of_what}, which is {most}");
    if (2..=most).contains(&n_folds) {
        Ok(())
    } else {
        Err(Setting::setting("folds", n_folds, expected()))
    }
}
