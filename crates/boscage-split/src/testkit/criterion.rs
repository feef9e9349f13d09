//! The laws of [`Criterion`], checked on the splits that it meets while a tree grows.

use std::sync::Mutex;

use boscage_data::{Dataset, Outputs, Target};
use boscage_sample::{AllRows, Rng, Sampler};

use super::trace::Trace;
use crate::{BinarySplitter, Criterion, Cuts, Growth, SplitOptions, Sums};

/// Checks every law on `data`, whose target the criterion must accept.
pub fn check_criterion(criterion: &impl Criterion, data: &Dataset) {
    gains_are_not_negative(criterion, data);
    ignores_the_order_of_children(criterion, data);
    ignores_offset_if_it_says_so(criterion, data);
    ignores_tiny_outputs_if_it_shares_one_scale(criterion, data);
    scores_cuts_in_the_order_of_score(criterion, data);
}

/// A gain is not negative, up to rounding.
pub fn gains_are_not_negative(criterion: &impl Criterion, data: &Dataset) {
    for batch in batches(criterion, data) {
        let gains = batch.map(|sides| criterion.gain(sides));
        let negative = gains.iter().find(|&&gain| gain < -rounding(&gains));
        assert_eq!(negative, None, "gains_are_not_negative");
    }
}

/// The order of the children does not change the gain or the score.
pub fn ignores_the_order_of_children(criterion: &impl Criterion, data: &Dataset) {
    const LAW: &str = "ignores_the_order_of_children";
    for batch in batches(criterion, data) {
        let (gain, score) = (|sides: &[Sums<'_>]| criterion.gain(sides), scorer(criterion));
        assert_close(&batch.map(gain), &batch.map(|sides| gain(&[sides[1], sides[0]])), LAW);
        assert_close(&batch.map(&score), &batch.map(|sides| score(&[sides[1], sides[0]])), LAW);
    }
}

/// If `ignores_offset` is true, adding a constant to any numeric output does not change a gain.
pub fn ignores_offset_if_it_says_so(criterion: &impl Criterion, data: &Dataset) {
    if !criterion.ignores_offset() || matches!(data.target(), Target::Classes(_)) {
        return;
    }
    for (batch, output) in batches(criterion, data).into_iter().zip(outputs(data)) {
        let sums = batch.splits.iter().flatten().map(|(_, sums)| sums[output]);
        let offset = sums.fold(0.0, |most, sum| sum.abs().max(most));
        let moved = batch.changed(output, |sum, weight| sum + offset * weight);
        let [before, after] = [&batch, &moved].map(|batch| batch.map(|it| criterion.gain(it)));
        assert_close(&before, &after, "ignores_offset_if_it_says_so");
    }
}

/// If `shares_one_scale` is true, an output that is far smaller than another plays no part in a gain.
pub fn ignores_tiny_outputs_if_it_shares_one_scale(criterion: &impl Criterion, data: &Dataset) {
    if !criterion.shares_one_scale() || !matches!(data.target().outputs(), Outputs::Values(2..)) {
        return;
    }
    for (batch, output) in batches(criterion, data).into_iter().zip(outputs(data)) {
        let [tiny, tinier] = [1e-15, 1e-18].map(|factor| {
            batch.changed(output, |sum, _| sum * factor).map(|it| criterion.gain(it))
        });
        assert_close(&tiny, &tinier, "ignores_tiny_outputs_if_it_shares_one_scale");
    }
}

/// Each output in turn, without end.
fn outputs(data: &Dataset) -> impl Iterator<Item = usize> {
    (0..data.target().n_outputs()).cycle()
}

/// `score_cuts` forbids the cuts that `score` does, and orders the rest as it does.
pub fn scores_cuts_in_the_order_of_score(criterion: &impl Criterion, data: &Dataset) {
    const LAW: &str = "scores_cuts_in_the_order_of_score";
    for batch in batches(criterion, data) {
        assert!(!batch.allows_an_empty_side, "{LAW}: a cut with an empty side is not NaN");
        let scores = batch.map(scorer(criterion));
        assert_same_order(&scores, &batch.scores, rounding(&scores), LAW);
    }
}

fn scorer(criterion: &impl Criterion) -> impl Fn(&[Sums<'_>]) -> f64 {
    |sides| {
        let score = criterion.score(sides, criterion.gain(sides));
        if score.is_finite() { score } else { f64::NAN }
    }
}

/// How far apart two of some values may be through rounding, which may be in single precision.
fn rounding(values: &[f64]) -> f64 {
    values
        .iter()
        .filter(|value| value.is_finite())
        .fold(1e-9, |most, value| (1e-3 * value.abs()).max(most))
}

fn assert_close(expected: &[f64], found: &[f64], law: &str) {
    let rounding = rounding(expected);
    for (a, b) in expected.iter().zip(found) {
        assert!(
            (a - b).abs() <= rounding || !a.is_finite() && !b.is_finite(),
            "{law}: {a} became {b}"
        );
    }
}

fn assert_same_order(expected: &[f64], found: &[f64], rounding: f64, law: &str) {
    let mut pairs: Vec<_> = expected.iter().copied().zip(found.iter().copied()).collect();
    assert!(pairs.iter().all(|(a, b)| a.is_nan() == b.is_nan()), "{law}: other splits are NaN");
    pairs.retain(|(a, _)| !a.is_nan());
    pairs.sort_by(|a, b| a.1.total_cmp(&b.1).then(b.0.total_cmp(&a.0)));
    let mut highest = f64::NEG_INFINITY;
    for (score, _) in pairs {
        assert!(
            score >= highest - rounding,
            "{law}: a split of {score} overtakes one of {highest}"
        );
        highest = highest.max(score);
    }
}

/// Some splits of one node.
#[derive(Clone, Default)]
struct Batch {
    /// The weight and the sums of each side.
    splits: Vec<[(f64, Vec<f64>); 2]>,
    /// What `score_cuts` gave each.
    scores: Vec<f64>,
    allows_an_empty_side: bool,
}

impl Batch {
    fn map(&self, measure: impl Fn(&[Sums<'_>]) -> f64) -> Vec<f64> {
        let of_split = |sides: &[(f64, Vec<f64>); 2]| {
            measure(&sides.each_ref().map(|(weight, sums)| Sums { weight: *weight, sums }))
        };
        self.splits.iter().map(of_split).collect()
    }

    fn changed(&self, output: usize, new_sum: impl Fn(f64, f64) -> f64) -> Self {
        let mut changed = self.clone();
        for (weight, sums) in changed.splits.iter_mut().flatten() {
            sums[output] = new_sum(sums[output], *weight);
        }
        changed
    }
}

fn batches(criterion: &impl Criterion, data: &Dataset) -> Vec<Batch> {
    assert_eq!(criterion.check(data.target()), Ok(()), "the criterion refuses the data");
    let spy = Spy { criterion, batches: Mutex::default() };
    let splitter = BinarySplitter::new(data, &spy, SplitOptions::default());
    let bag = AllRows.draw(data, 0, &mut Rng::new(0));
    Trace::of(&splitter.expect("the default options suit any data"), Growth::new(&bag));
    let batches = spy.batches.into_inner().expect("one thread cannot poison a lock and go on");
    assert!(!batches.is_empty(), "the kit needs data that can be split");
    batches
}

/// A criterion that notes the cuts that it is shown.
struct Spy<'a, C> {
    criterion: &'a C,
    batches: Mutex<Vec<Batch>>,
}

impl<C: Criterion> Criterion for Spy<'_, C> {
    fn gain(&self, children: &[Sums<'_>]) -> f64 {
        self.criterion.gain(children)
    }

    fn ignores_offset(&self) -> bool {
        self.criterion.ignores_offset()
    }

    fn shares_one_scale(&self) -> bool {
        self.criterion.shares_one_scale()
    }

    fn score_cuts(&self, cuts: &Cuts, scores: &mut [f32]) {
        self.criterion.score_cuts(cuts, scores);
        let (mut batch, mut buffer) = (Batch::default(), Vec::new());
        for (cut, score) in scores.iter_mut().enumerate() {
            if let Some(sides) = cuts.sides(cut, &mut buffer) {
                batch.splits.push(sides.map(|side| (side.weight, side.sums.to_vec())));
                batch.scores.push((*score).into());
            } else {
                batch.allows_an_empty_side |= !std::mem::replace(score, f32::NAN).is_nan();
            }
        }
        self.batches.lock().iter_mut().for_each(|batches| batches.push(batch.clone()));
    }
}
