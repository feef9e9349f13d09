//! Signs that rows which pass for new are training rows after all.

use std::collections::HashSet;

use boscage::{Error, Examples, Model, Runner, Scores, Task};

use super::rows;

/// Fewer rows than this can all be right by luck.
const FEWEST_ROWS: usize = 30;

/// What to tell the reader of these scores on new rows.
pub(super) fn cautions(
    model: &Model,
    examples: &Examples<'_>,
    scores: &Scores,
    runner: &Runner,
) -> Result<Vec<String>, Error> {
    let caution = match model.out_of_bag() {
        Some(kept) if is_far_better(scores, kept) => {
            "These scores are far better than those out of bag. Some of these rows may be training \
             rows; if so, go by the out-of-bag scores."
        }
        None if scores.n_rows >= FEWEST_ROWS
            && knows_by_heart(model, examples, scores, runner)? =>
        {
            "The model knows these rows by heart. If they are some of its training rows, these \
             scores say nothing of new ones: give the whole training table."
        }
        _ if examples.answered_rows().count() == model.n_rows() => {
            "This table has as many rows as training had. If they are those rows, give them with \
             the same order, weights and groups."
        }
        _ => return Ok(Vec::new()),
    };
    Ok(vec![caution.into()])
}

/// Whether every class is right, or the first tree gives many different numbers to the digit.
fn knows_by_heart(
    model: &Model,
    examples: &Examples<'_>,
    scores: &Scores,
    runner: &Runner,
) -> Result<bool, Error> {
    let first = &scores.metrics[0];
    if model.task() == Task::Classification {
        return Ok(first.value == 1.0 && first.guess < 0.95);
    }
    let sample = examples.select(&rows::sample(rows::present(examples), 1000));
    let predicted = model.member(0)?.predict_on(sample.table(), runner)?.values;
    let pairs = sample.answers()[0].to_column().to_numbers().into_iter().zip(predicted);
    let hits = pairs.filter(|(actual, predicted)| (actual - predicted).abs() < 1e-5 * first.guess);
    let distinct: HashSet<u64> = hits.map(|(actual, _)| actual.to_bits()).collect();
    Ok(distinct.len() > FEWEST_ROWS / 2 + sample.n_rows() / 5)
}

/// Whether the first metric, accuracy or RMSE, is better than chance can explain.
fn is_far_better(new: &Scores, kept: &Scores) -> bool {
    let (Some(new_score), Some(kept_score)) = (new.metrics.first(), kept.metrics.first()) else {
        return false;
    };
    let sign = if new.classes.is_empty() { -1.0 } else { 1.0 };
    // A perfect score has no error of its own, so the error is that of so many rows out of bag.
    let error = kept_score.standard_error * (1.0 + kept.n_rows as f64 / new.n_rows as f64).sqrt();
    sign * (new_score.value - kept_score.value) > 3.0 * error
}
