//! Conformal prediction on out-of-bag rows.
//!
//! Each training row gets a score, which says how badly the trees that did not see it missed. A new
//! row's interval or set is every answer that would score no worse than a given share of them.

use boscage_data::{Outputs, likeliest};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::{Scale, Spreads};
use crate::examples::{Examples, TargetValues, at_most};

/// About this many rows are scored, which puts a coverage of 0.9 within 0.002.
const MOST_ROWS: usize = 1 << 15;

/// The coverages that are tabulated, rising. Any other is rounded up to one of them.
pub(crate) fn coverages() -> impl Iterator<Item = f64> {
    let parts = (50..9900).step_by(50).chain((9900..=9990).step_by(10)).chain([9995, 9999]);
    parts.map(|parts| f64::from(parts) / 1e4)
}

/// A small table of out-of-bag scores for each output.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ConformalScores {
    pub(crate) limits: Vec<Limits>,
    /// For numbers, what a score is an error over.
    pub(crate) scale: Scale,
    /// For each class of each output, the scores that cover its own rows: each place among the
    /// [`coverages`] where that changes, with the score. Empty in a model of format 2.
    #[serde(default)]
    pub(crate) by_class: Vec<Vec<(u8, f64)>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Limits {
    /// For each of the [`coverages`] that there were rows enough for, the score that covers it.
    pub(crate) scores: Vec<f64>,
    /// Added to each row's variance, since a few trees can agree by chance. 0 for classes.
    pub(crate) least_variance: f64,
    /// Whether no training target was below zero, so that no interval is.
    pub(crate) stops_at_zero: bool,
}

impl ConformalScores {
    /// A row's score is its error over its spread.
    pub(crate) fn of_numbers(
        spreads: &Spreads,
        scale: Scale,
        n_trees: usize,
        examples: &Examples<'_>,
    ) -> Self {
        // One tree cannot disagree with itself.
        let fewest_trees = n_trees.min(2) as f64;
        let rows = scored_rows(examples, |row| spreads.n_trees(row) >= fewest_trees);
        let trees_a_row =
            rows.iter().map(|&row| spreads.n_trees(row)).sum::<f64>() / rows.len() as f64;
        let limits = examples.targets.iter().enumerate().filter_map(|(output, targets)| {
            let TargetValues::Values(targets) = &targets.given else { return None };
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
        Self { limits: limits.collect(), scale, by_class: Vec::new() }
    }

    /// A row's score is the [`nonconformity`] of its class.
    pub(crate) fn of_classes(
        shares: &Array2<f64>,
        form: &Outputs,
        examples: &Examples<'_>,
    ) -> Self {
        let rows = scored_rows(examples, |row| !shares[[row, 0]].is_nan());
        let (mut limits, mut by_class) = (Vec::new(), Vec::new());
        for (output, range) in form.class_ranges().enumerate() {
            let TargetValues::Classes(classes) = &examples.targets[output].given else { continue };
            let score = |row: usize| {
                let shares = &shares.row(row).to_slice().unwrap_or_default()[range.clone()];
                nonconformity(shares, classes[row] as usize, likeliest(shares))
            };
            let pooled = tabulate(&rows, score, examples);
            let most = (MOST_ROWS / range.len()).max(MOST_ROWS / 16);
            for rows in rows_by_class(examples, output, |row| !shares[[row, 0]].is_nan()) {
                // The trees that did not see a class's only row know nothing of it, so its score
                // would put a stray label in every set.
                let rows = if rows.len() > 1 { at_most(most, rows) } else { Vec::new() };
                let own = tabulate(&rows, score, examples);
                // A class with too few rows for a coverage gets its worst score, or that of all rows.
                let worst = rows.iter().map(|&row| score(row)).fold(0.0, f64::max);
                let limit =
                    |level: usize| own.get(level).copied().unwrap_or(worst.max(pooled[level]));
                let mut steps =
                    Vec::from_iter((0..pooled.len()).map(|level| (level as u8, limit(level))));
                steps.dedup_by_key(|&mut (_, limit)| limit);
                by_class.push(steps);
            }
            limits.push(Limits { scores: pooled, least_variance: 0.0, stops_at_zero: false });
        }
        Self { limits, scale: Scale::Leaves(Vec::new()), by_class }
    }

    /// The score that covers the class at a place in a prediction, at a place among the [`coverages`].
    pub(crate) fn of_class(&self, place: usize, level: usize) -> Option<f64> {
        let mut steps = self.by_class.get(place)?.iter().rev();
        steps.find(|(from, _)| usize::from(*from) <= level).map(|&(_, score)| score)
    }

    /// Whether one that was read from a file can be this model's.
    pub(crate) fn suits(&self, form: &Outputs) -> bool {
        let is_sound = |Limits { scores, least_variance, .. }: &Limits| {
            scores.len() <= coverages().count()
                && scores.is_sorted()
                && scores.iter().chain([least_variance]).all(|&number| number >= 0.0)
        };
        self.limits.iter().all(is_sound)
            && match form {
                Outputs::Classes(n_classes) => self.limits.len() == n_classes.len(),
                &Outputs::Values(width) => {
                    [self.limits.len(), self.scale.n_outputs()] == [width; 2]
                }
            }
    }
}

/// 0 for the likeliest class, which every set has, and otherwise the share of the other classes.
pub(crate) fn nonconformity(shares: &[f64], class: usize, likeliest: usize) -> f64 {
    if class == likeliest { 0.0 } else { (1.0 - shares[class]).max(0.0) }
}

/// The rows that have weight and are `usable`, or a random [`MOST_ROWS`] of them.
fn scored_rows(examples: &Examples<'_>, usable: impl Fn(usize) -> bool) -> Vec<usize> {
    let is_scored = |&row: &usize| examples.weight(row) > 0.0 && usable(row);
    at_most(MOST_ROWS, (0..examples.n_rows()).filter(is_scored).collect())
}

/// For each class of an output, its rows that have weight and are `usable`.
pub(crate) fn rows_by_class(
    examples: &Examples<'_>,
    output: usize,
    usable: impl Fn(usize) -> bool,
) -> Vec<Vec<usize>> {
    let targets = &examples.targets[output];
    let TargetValues::Classes(classes) = &targets.given else { return Vec::new() };
    let mut by_class = vec![Vec::new(); targets.output.classes.len()];
    let rows = (0..examples.n_rows()).filter(|&row| examples.weight(row) > 0.0 && usable(row));
    rows.for_each(|row| by_class[classes[row] as usize].push(row));
    by_class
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
