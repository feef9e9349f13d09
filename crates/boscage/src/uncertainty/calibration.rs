//! Conformal prediction on out-of-bag rows.
//!
//! Each training row gets a score, which says how badly the trees that did not see it missed. A new
//! row's interval or set is every answer that would score no worse than a given share of them.

use boscage_cpu::Runner;
use boscage_data::{Inputs, Outputs, Table, likeliest};
use boscage_sample::Rng;
use ndarray::{Array2, Array3};
use serde::{Deserialize, Serialize};

use super::Spreads;
use crate::output::Given;
use crate::{Error, Examples, Model, Predictions, Sampling, Task, Trees};

/// About this many rows are scored, which puts a coverage of 0.9 within 0.002.
const MOST_ROWS: usize = 1 << 15;

/// The coverages that are tabulated, rising. Any other is rounded up to one of them.
fn coverages() -> impl Iterator<Item = f64> {
    let parts = (50..9900).step_by(50).chain((9900..=9990).step_by(10)).chain([9995, 9999]);
    parts.map(|parts| f64::from(parts) / 1e4)
}

/// A small table of out-of-bag scores for each output.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Calibration {
    limits: Vec<Limits>,
    /// For numbers, what [`Spreads`] measures each output's squares from.
    #[serde(skip)]
    pub(crate) centres: Vec<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Limits {
    /// For each of the [`coverages`] that there were rows enough for, the score that covers it.
    scores: Vec<f64>,
    /// Added to each row's variance, since a few trees can agree by chance. 0 for classes.
    least_variance: f64,
    /// Whether no training target was below zero, so that no interval is.
    stops_at_zero: bool,
}

impl Calibration {
    /// A row's score is its error over its spread.
    pub(crate) fn of_numbers(spreads: &Spreads, n_trees: usize, examples: &Examples<'_>) -> Self {
        // One tree cannot disagree with itself.
        let fewest_trees = n_trees.min(2) as f64;
        let rows = scored_rows(examples, |row| spreads.n_trees(row) >= fewest_trees);
        let trees_a_row =
            rows.iter().map(|&row| spreads.n_trees(row)).sum::<f64>() / rows.len() as f64;
        let limits = examples.answers.iter().enumerate().filter_map(|(output, answers)| {
            let Given::Values(targets) = &answers.given else { return None };
            let rows = without_sure_rows(&rows, targets, |row| {
                (spreads.mean(row, output), spreads.variance(row, output))
            });
            let variances = rows.iter().map(|&row| spreads.variance(row, output));
            let typical = median(variances.filter(|&variance| variance > 0.0).collect());
            let least_variance = typical.map_or(1.0, |typical| typical / trees_a_row);
            let score = |row: usize| {
                let variance = spreads.variance(row, output) + least_variance;
                (targets[row] - spreads.mean(row, output)).abs() / variance.sqrt()
            };
            let stops_at_zero = targets.iter().all(|&target| target >= 0.0);
            Some(Limits { scores: tabulate(&rows, score, examples), least_variance, stops_at_zero })
        });
        Self { limits: limits.collect(), centres: spreads.centres().to_vec() }
    }

    /// A row's score is the [`doubt`] of its class.
    pub(crate) fn of_classes(
        shares: &Array2<f64>,
        form: &Outputs,
        examples: &Examples<'_>,
    ) -> Self {
        let rows = scored_rows(examples, |row| !shares[[row, 0]].is_nan());
        let limits =
            examples.answers.iter().zip(form.class_ranges()).filter_map(|(answers, range)| {
                let Given::Classes(classes) = &answers.given else { return None };
                let score = |row: usize| {
                    let shares = &shares.row(row).to_slice().unwrap_or_default()[range.clone()];
                    doubt(shares, classes[row] as usize, likeliest(shares))
                };
                let scores = tabulate(&rows, score, examples);
                Some(Limits { scores, least_variance: 0.0, stops_at_zero: false })
            });
        Self { limits: limits.collect(), centres: Vec::new() }
    }

    /// Whether one that was read from a file can be this model's.
    pub(crate) fn suits(&self, model: &Model) -> bool {
        let is_sound = |Limits { scores, least_variance, .. }: &Limits| {
            scores.len() <= coverages().count()
                && scores.is_sorted()
                && scores.iter().chain([least_variance]).all(|&number| number >= 0.0)
        };
        self.limits.len() == model.outputs().len()
            && self.limits.iter().all(is_sound)
            && (model.task() == Task::Classification || self.centres.len() == self.limits.len())
    }
}

/// 0 for the likeliest class, which every set has, and otherwise the share of the other classes.
fn doubt(shares: &[f64], class: usize, likeliest: usize) -> f64 {
    if class == likeliest { 0.0 } else { (1.0 - shares[class]).max(0.0) }
}

/// The rows that have weight and are `usable`, or a random [`MOST_ROWS`] of them.
fn scored_rows(examples: &Examples<'_>, usable: impl Fn(usize) -> bool) -> Vec<usize> {
    let is_scored = |&row: &usize| examples.weight(row) > 0.0 && usable(row);
    let mut rows: Vec<usize> = (0..examples.n_rows()).filter(is_scored).collect();
    if rows.len() > MOST_ROWS {
        Rng::new(0).choose(&mut rows, MOST_ROWS);
        rows.truncate(MOST_ROWS);
    }
    rows
}

/// Leaves out rows that every tree gets exactly right, such as the zeros of a table of claims. Any
/// interval covers them, and they would use up the coverage that the other rows need.
fn without_sure_rows(
    rows: &[usize],
    targets: &[f64],
    spread: impl Fn(usize) -> (f64, f64),
) -> Vec<usize> {
    /// So many are kept in any case, as a coverage of 0.99 needs.
    const FEWEST_ROWS: usize = 100;
    // Rounding is judged by the typical target, which a few huge ones do not move.
    let centre = median(rows.iter().map(|&row| targets[row]).collect()).unwrap_or(0.0);
    let distances = rows.iter().map(|&row| (targets[row] - centre).abs());
    let typical = median(distances.filter(|&distance| distance > 0.0).collect()).unwrap_or(0.0);
    let (sure, mut kept): (Vec<usize>, Vec<usize>) = rows.iter().partition(|&&row| {
        let (mean, variance) = spread(row);
        (targets[row] - mean).abs() + variance.sqrt()
            <= 1e-6 * typical.max((targets[row] - centre).abs())
    });
    kept.extend(sure.iter().take(FEWEST_ROWS.saturating_sub(kept.len())));
    kept
}

pub(super) fn median(mut values: Vec<f64>) -> Option<f64> {
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// For each coverage, the least score with that share of the weight at or below it, where the new
/// row is counted too and may score worst of all.
fn tabulate(rows: &[usize], score: impl Fn(usize) -> f64, examples: &Examples<'_>) -> Vec<f64> {
    let mut scored: Vec<_> = rows.iter().map(|&row| (score(row), examples.weight(row))).collect();
    scored.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let total: f64 = scored.iter().map(|(_, weight)| weight).sum();
    // Drawn by weight, the new row weighs this much on average.
    let new_weight: f64 = scored.iter().map(|(_, weight)| weight / total * weight).sum();
    let reached = scored.iter().scan(0.0, |reached, &(score, weight)| {
        *reached += weight;
        Some((score, *reached / (total + new_weight)))
    });
    let mut reached = reached.peekable();
    let limit = |coverage: f64| {
        while reached.next_if(|&(_, share)| share < coverage - 1e-9).is_some() {}
        reached.peek().map(|&(score, _)| score)
    };
    coverages().map_while(limit).collect()
}

impl Model {
    /// For each row and each output, the low and the high end of a range around the prediction.
    ///
    /// The target of a new row that is like those of training is in its range with a chance of about
    /// `coverage`. A range is wider where the trees disagree or their leaves are mixed.
    pub fn predict_interval(
        &self,
        table: &Table<'_>,
        coverage: f64,
        runner: &Runner,
    ) -> Result<Array3<f64>, Error> {
        let Trees::Means(forest) = self.trees() else {
            let reason = "it predicts classes; ask for sets of labels".into();
            return Err(Error::Unavailable { asked: "intervals", reason });
        };
        let limits = self.limits("coverage", coverage)?;
        let inputs = Inputs::new(self.schema(), table)?;
        let centres = self.calibration.as_ref().map_or(&[][..], |found| &found.centres);
        let spreads = Spreads::of(forest, self, centres, &inputs, runner)?;
        Ok(Array3::from_shape_fn((inputs.n_rows(), limits.len(), 2), |(row, output, end)| {
            let (score, Limits { least_variance, stops_at_zero, .. }) = limits[output];
            let reach = score * (spreads.variance(row, output) + least_variance).sqrt();
            let end = spreads.mean(row, output) + [-reach, reach][end];
            if *stops_at_zero { end.max(0.0) } else { end }
        }))
    }

    /// For each row, whether each class is in its set. See [`Predictions::sets`].
    pub fn predict_set(
        &self,
        table: &Table<'_>,
        coverage: f64,
        runner: &Runner,
    ) -> Result<Array2<bool>, Error> {
        self.limits("coverage", coverage)?;
        self.predict_on(table, runner)?.sets(coverage)
    }

    /// Says why the model cannot reach a coverage, which the caller knows by `name`.
    pub(super) fn check_coverage(&self, name: &'static str, coverage: f64) -> Result<(), Error> {
        self.limits(name, coverage).map(drop)
    }

    /// For each output, the score that gives a coverage.
    fn limits(&self, name: &'static str, coverage: f64) -> Result<Vec<(f64, &Limits)>, Error> {
        self.check_has_target("a prediction interval")?;
        let level = coverages().position(|known| known >= coverage - 1e-12);
        let level = level.filter(|_| coverage > 0.0).ok_or_else(|| {
            boscage_split::Error::setting(name, coverage, "a share above 0 and at most 0.9999")
        })?;
        let asked = if self.task() == Task::Regression { "intervals" } else { "sets of labels" };
        let Some(Calibration { limits: outputs, .. }) = &self.calibration else {
            let learner = self.learner();
            let was_asked_for = learner.out_of_bag && learner.sampling != Sampling::AllRows;
            let reason = if was_asked_for {
                "it has no out-of-bag calibration. A model has none if it was merged, grown further \
                 on other rows or saved in format version 1, or if weights put its heaviest rows in \
                 every tree; --balanced, or class_weight=\"balanced_subsample\", avoids that"
            } else {
                "it has no out-of-bag calibration. Train it again as one forest, with a bootstrap \
                 (--sampler bootstrap) and with out-of-bag scores (in Python, oob_score=True)"
            };
            return Err(Error::Unavailable { asked, reason: reason.into() });
        };
        let too_few = |n_levels: usize| {
            let reason = format!("too few rows were out of bag for a coverage of {coverage}");
            let reason = match coverages().take(n_levels).last() {
                Some(most) => format!("{reason}; they reach {most}"),
                None => reason,
            };
            Error::Unavailable { asked, reason }
        };
        let scores = outputs.iter().map(|limits| match limits.scores.get(level) {
            Some(&score) => Ok((score, limits)),
            None => Err(too_few(limits.scores.len())),
        });
        scores.collect()
    }
}

impl Predictions<'_> {
    /// In the shape of the [`values`](Self::values), whether each class is in the row's set: the
    /// likeliest, and any other that is likely enough.
    ///
    /// The class of a new row that is like those of training is in its set with a chance of about
    /// `coverage`, or more if the likeliest alone is right more often than that.
    pub fn sets(&self, coverage: f64) -> Result<Array2<bool>, Error> {
        if self.model.task() == Task::Regression {
            let reason = "it predicts numbers; ask for intervals".into();
            return Err(Error::Unavailable { asked: "sets of labels", reason });
        }
        let limits = self.model.limits("coverage", coverage)?;
        let outputs: Vec<_> = self.model.form().class_ranges().zip(limits).collect();
        let mut sets = Vec::with_capacity(self.values.len());
        for shares in self.values.as_standard_layout().rows() {
            for (range, (limit, _)) in &outputs {
                let shares = &shares.to_slice().unwrap_or_default()[range.clone()];
                let likeliest = likeliest(shares);
                sets.extend(
                    (0..shares.len()).map(|class| doubt(shares, class, likeliest) <= *limit),
                );
            }
        }
        Ok(Array2::from_shape_vec(self.values.dim(), sets).expect("the sizes are equal"))
    }
}
