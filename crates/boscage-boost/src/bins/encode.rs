//! Target encoding: a category of many levels as ordered features.
//!
//! A free choice among the sets of many levels fits noise. So the levels are put in order once, by
//! their mean gradient, and trees put thresholds in that order. A training row's own place in it
//! comes from the other folds. The rules are still sets of levels.

use super::{Bins, Column, Edges, Feature};
use crate::rows::WORD;

/// The folds that training rows are dealt to.
pub(crate) const N_FOLDS: usize = 5;

/// More bins would let a tree tell the folds of one level apart, and so learn their targets.
const MAX_BINS: usize = 32;

impl Feature {
    /// The levels in the order of their mean gradient, with `smoothing` added to each hessian.
    /// `folds` has the fold of each training row, and `derivatives` its gradient and hessian.
    pub(crate) fn by_mean(
        &self,
        folds: &[Option<u8>],
        derivatives: impl Fn(usize) -> [f64; 2],
        smoothing: f64,
    ) -> Self {
        let mut sums = vec![[[0.0; 2]; N_FOLDS]; self.bins.len()];
        for (row, fold) in training(folds) {
            let ([gradient, hessian], sums) =
                (derivatives(row), &mut sums[self.level_bin(row)][fold]);
            *sums = [sums[0] + gradient, sums[1] + hessian];
        }
        let mean = |sums: &[[f64; 2]; N_FOLDS], left_out: usize| {
            let kept = sums.iter().enumerate().filter(|&(fold, _)| fold != left_out);
            let [gradient, hessian] =
                kept.fold([0.0; 2], |[g, h], (_, own)| [g + own[0], h + own[1]]);
            -gradient / (hessian + smoothing).max(f64::MIN_POSITIVE)
        };
        self.ranked(
            folds,
            sums.iter().map(|sums| std::array::from_fn(|fold| mean(sums, fold))).collect(),
        )
    }

    /// The levels in the order of how many other training rows have them.
    pub(crate) fn by_count(&self, folds: &[Option<u8>]) -> Self {
        let mut counts = vec![0.0; self.bins.len()];
        training(folds).for_each(|(row, _)| counts[self.level_bin(row)] += 1.0);
        let others = |&count: &f64| std::array::from_fn(|fold| count - f64::from(fold < N_FOLDS));
        self.ranked(folds, counts.iter().map(others).collect())
    }

    /// `values` has, for each level, its value in the rows of each fold and then in any other row.
    fn ranked(&self, folds: &[Option<u8>], values: Vec<[f64; N_FOLDS + 1]>) -> Self {
        let mut masses = vec![[0.0; N_FOLDS + 1]; values.len()];
        training(folds).for_each(|(row, fold)| masses[self.level_bin(row)][fold] += 1.0);
        let pairs = values.as_flattened().iter().zip(masses.as_flattened());
        let (seen, masses): (Vec<_>, Vec<_>) = pairs.filter(|(_, mass)| **mass > 0.0).unzip();
        let edges = Edges::fit(&seen, Some(&masses), 0.0, MAX_BINS);
        let bins =
            Vec::from_iter(values.iter().map(|values| values.map(|value| edges.bin_of(value))));
        let bin = |(row, fold): (usize, &Option<u8>)| {
            bins[self.level_bin(row)][fold.map_or(N_FOLDS, usize::from)]
        };
        let mut column = Vec::from_iter(folds.iter().enumerate().map(bin));
        column.resize(folds.len().next_multiple_of(WORD), 1);
        Self {
            source: self.source,
            bins: Bins::Ranks {
                of_levels: bins.iter().map(|bins| bins[N_FOLDS]).collect(),
                len: edges.n_bins(),
            },
            has_missing: false,
            column: Column::Bytes(column),
        }
    }

    fn level_bin(&self, row: usize) -> usize {
        match &self.column {
            Column::Bytes(bins) => bins[row].into(),
            Column::Wide(bins) => bins[row] as usize,
            Column::Sparse { .. } => unreachable!("only numbers are sparse"),
        }
    }
}

/// Each training row with its fold.
fn training(folds: &[Option<u8>]) -> impl Iterator<Item = (usize, usize)> {
    folds.iter().enumerate().filter_map(|(row, fold)| Some((row, usize::from((*fold)?))))
}
