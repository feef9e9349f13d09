//! The best partition of a category's levels at one node.

use boscage_sample::Rng;
use fearless_simd::dispatch;

use super::evaluator::{Missing, SplitEvaluator};
use crate::binary::choice::Test;
use crate::criterion::WEIGHT;

/// Up to this many levels every partition is tried, where sorting them would not find the best.
const MAX_EXHAUSTIVE: usize = 10;

/// Scores partitions of `codes`, whose counts are the first cells of the evaluator's cuts. Missing is a
/// level like any other. With `random`, one partition is drawn instead.
pub(super) fn evaluate_subsets(
    evaluator: &mut SplitEvaluator<'_>,
    feature: usize,
    codes: Vec<u32>,
    random: Option<Rng>,
) {
    let levels = Levels::counted(evaluator, codes.len());
    let n_sums = evaluator.cuts.n_sums();
    // Breiman et al. (1984): with one mean to sort by, the best partition keeps that order.
    let has_one_mean = n_sums == 1 || (n_sums == 2 && evaluator.stats.weight_is_implied);
    let n_present = codes.iter().filter(|&&code| code > 0).count();
    let mut order: Vec<usize> = (0..codes.len()).collect();
    let partitions = match random {
        Some(mut rng) => {
            rng.shuffle(&mut order);
            Partitions::Prefixes { first: rng.below(codes.len() - 1), n_cuts: 1, order }
        }
        None if !has_one_mean && n_present <= MAX_EXHAUSTIVE => Partitions::All,
        None => {
            let scores = levels.principal_scores(if has_one_mean { 1 } else { n_sums });
            order.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
            Partitions::Prefixes { first: 0, n_cuts: codes.len() - 1, order }
        }
    };
    partitions.write_cuts(&levels, evaluator);
    let Some(cut) =
        dispatch!(evaluator.cuts.level, simd => evaluator.first_better(simd, |_| feature))
    else {
        return;
    };
    let (mut sides, mut missing) = ([Vec::new(), Vec::new()], Missing::Absent);
    for (&code, goes_left) in codes.iter().zip(partitions.goes_left(cut, codes.len())) {
        match code {
            0 => missing = if goes_left { Missing::Left } else { Missing::Right },
            _ => sides[usize::from(!goes_left)].push(code),
        }
    }
    evaluator.accept(cut, feature, Test::Levels(Box::new(sides)), missing);
}

/// For each channel, what each level of the node holds.
struct Levels(Vec<Vec<i32>>);

impl Levels {
    fn counted(evaluator: &SplitEvaluator<'_>, n_levels: usize) -> Self {
        let cuts = &*evaluator.cuts;
        let mut channels: Vec<_> =
            (0..cuts.n_channels()).map(|at| cuts.channel(at).0[..n_levels].to_vec()).collect();
        if evaluator.stats.weight_is_implied {
            let weight = |level| channels[1..=cuts.n_sums()].iter().map(|class| class[level]).sum();
            channels[WEIGHT] = (0..n_levels).map(weight).collect();
        }
        Self(channels)
    }

    /// Where each level's first `n_sums` means lie along their first principal component
    /// (Coppersmith, Hong and Hosking, 1999), found by power iteration.
    fn principal_scores(&self, n_sums: usize) -> Vec<f64> {
        const STEPS: usize = 16;
        let weights: Vec<f64> = self.0[WEIGHT].iter().map(|&weight| weight.into()).collect();
        let centred = |sums: &Vec<i32>| -> Vec<f64> {
            let mean = f64::from(sums.iter().sum::<i32>()) / weights.iter().sum::<f64>();
            sums.iter().zip(&weights).map(|(&sum, weight)| f64::from(sum) / weight - mean).collect()
        };
        let means: Vec<_> = self.0[1..=n_sums].iter().map(centred).collect();
        let dot =
            |a: &[f64], b: &[f64]| (0..a.len()).map(|at| weights[at] * a[at] * b[at]).sum::<f64>();
        let widest = means.iter().max_by(|a, b| dot(a, a).total_cmp(&dot(b, b)));
        let mut scores = widest.cloned().unwrap_or_default();
        for _ in 0..if n_sums > 1 { STEPS } else { 0 } {
            let direction: Vec<f64> = means.iter().map(|means| dot(means, &scores)).collect();
            let size = direction.iter().fold(f64::MIN_POSITIVE, |size, part| part.abs().max(size));
            scores.fill(0.0);
            for (means, part) in means.iter().zip(direction) {
                scores
                    .iter_mut()
                    .zip(means)
                    .for_each(|(score, mean)| *score += mean * (part / size));
            }
        }
        scores
    }
}

enum Partitions {
    /// Cut `i` has on its left the levels whose bits are set in `i`.
    All,
    /// Cut `i` has on its left `order[..=first + i]`.
    Prefixes { order: Vec<usize>, first: usize, n_cuts: usize },
}

impl Partitions {
    fn write_cuts(&self, levels: &Levels, evaluator: &mut SplitEvaluator<'_>) {
        let n_cuts = match self {
            Self::All => 1 << (levels.0[WEIGHT].len() - 1),
            Self::Prefixes { n_cuts, .. } => *n_cuts,
        };
        evaluator.cuts.resize(n_cuts);
        evaluator.cuts.cells_mut().fill(0);
        for (channel, amounts) in levels.0.iter().enumerate() {
            let lefts = &mut evaluator.cuts.channel_mut(channel)[..n_cuts];
            match self {
                Self::All => (1..n_cuts).for_each(|cut| {
                    lefts[cut] = lefts[cut & (cut - 1)] + amounts[cut.trailing_zeros() as usize];
                }),
                Self::Prefixes { order, first, .. } => {
                    let mut sum: i32 = order[..*first].iter().map(|&level| amounts[level]).sum();
                    for (left, &level) in lefts.iter_mut().zip(&order[*first..]) {
                        sum += amounts[level];
                        *left = sum;
                    }
                }
            }
        }
    }

    fn goes_left(&self, cut: usize, n_levels: usize) -> Vec<bool> {
        match self {
            Self::All => (0..n_levels).map(|level| cut >> level & 1 == 1).collect(),
            Self::Prefixes { order, first, .. } => {
                let mut goes_left = vec![false; n_levels];
                order[..=first + cut].iter().for_each(|&level| goes_left[level] = true);
                goes_left
            }
        }
    }
}
