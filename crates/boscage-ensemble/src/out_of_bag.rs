//! Predicting each training row from the trees that never saw it.

use std::ops::Range;

use boscage_cpu::{Cancelled, Runner};
use boscage_data::{Dataset, Row, Rows};
use boscage_sample::Sampler;
use boscage_split::Rule;
use boscage_tree::Leaves;
use ndarray::Array2;

use crate::sums::{Accumulator, in_blocks};
use crate::{Ensemble, Error, Forest, LeafFold};

/// With more features than this, the trees read fewer values than there are to decode.
const FEW_FEATURES: usize = 512;

impl<R: Rule, L: Leaves> Forest<R, L> {
    /// The prediction for each row of the training data, by the trees whose bags lack it; NaN for a
    /// row that is in every bag. The forest must be [bagged](Self::is_bagged).
    ///
    /// `data` must be what it was grown on, and `sampler` must draw each tree's own rows, or more.
    /// Until the forest is saved, it remembers enough of each bag to refuse one that does not.
    pub fn out_of_bag(
        &self,
        sampler: &(impl Sampler + ?Sized),
        data: &Dataset,
        runner: &Runner,
    ) -> Result<Array2<f64>, Error> {
        let bits = self.out_of_bag_masks(usize::MAX, sampler, data, runner)?;
        let shape = (data.n_rows(), self.outputs().width());
        in_blocks(self, shape, row_bytes(data), runner, |accumulator, buffer, range, sums| {
            let out_of_bag = OutOfBag { bits: &bits, range: range.clone() };
            if data.n_features() > FEW_FEATURES {
                return self.add_out_of_bag(
                    accumulator,
                    &Window { data, range },
                    &out_of_bag,
                    sums,
                    runner,
                );
            }
            self.add_out_of_bag(accumulator, &data.decode(range, buffer), &out_of_bag, sums, runner)
        })
    }

    /// As [`out_of_bag`](Self::out_of_bag), for the numbers that `fold` makes of those trees' leaves.
    pub fn fold_out_of_bag<F: LeafFold>(
        &self,
        fold: &F,
        sampler: &(impl Sampler + ?Sized),
        data: &Dataset,
        runner: &Runner,
    ) -> Result<Array2<f64>, Error> {
        let bits = self.out_of_bag_masks(usize::MAX, sampler, data, runner)?;
        self.fold_coded(fold, Some(&bits), data, runner)
    }

    /// As [`fold_leaves`](Self::fold_leaves), for rows that are coded by the forest's schema.
    pub fn fold_data<F: LeafFold>(
        &self,
        fold: &F,
        data: &Dataset,
        runner: &Runner,
    ) -> Result<Array2<f64>, Error> {
        if data.schema() != self.schema() {
            return Err(Error::Mismatch("columns or their levels"));
        }
        self.fold_coded(fold, None, data, runner)
    }

    fn fold_coded<F: LeafFold>(
        &self,
        fold: &F,
        bits: Option<&[Vec<u64>]>,
        data: &Dataset,
        runner: &Runner,
    ) -> Result<Array2<f64>, Error> {
        let shape = (data.n_rows(), fold.n_numbers());
        let row_bytes = row_bytes(data) + fold.n_cells() * size_of::<F::Cell>();
        in_blocks(self, shape, row_bytes, runner, |_, buffer, range, numbers| {
            let out_of_bag = bits.map(|bits| OutOfBag { bits, range: range.clone() });
            let out_of_bag = out_of_bag.as_ref();
            if data.n_features() > FEW_FEATURES {
                return self.fold_block(fold, &Window { data, range }, out_of_bag, numbers, runner);
            }
            self.fold_block(fold, &data.decode(range, buffer), out_of_bag, numbers, runner)
        })
    }

    /// For each of the first `n_trees`, a bit for each row that is out of its bag.
    pub fn out_of_bag_masks(
        &self,
        n_trees: usize,
        sampler: &(impl Sampler + ?Sized),
        data: &Dataset,
        runner: &Runner,
    ) -> Result<Vec<Vec<u64>>, Error> {
        self.check_bags(sampler, data)?;
        let masks = runner.map(self.head.origins.iter().take(n_trees), |origin| {
            runner.check()?;
            let bag = origin.bag(sampler, data);
            if bag.counts().len() != data.n_rows() || !origin.is_within(&bag) {
                return Err(boscage_tree::Error::OtherBag);
            }
            Ok(zero_bits(bag.counts()))
        });
        Ok(masks.into_iter().collect::<Result<_, _>>()?)
    }

    fn add_out_of_bag(
        &self,
        accumulator: &mut Accumulator<'_, Self>,
        rows: &impl Rows,
        out_of_bag: &OutOfBag<'_>,
        sums: &mut [f64],
        runner: &Runner,
    ) -> Result<(), Cancelled> {
        let (mut n_trees, mut chosen) = (vec![0u32; rows.n_rows()], vec![0; rows.n_rows()]);
        for tree in 0..self.members().len() {
            runner.check()?;
            let chosen = out_of_bag.rows(tree, &mut chosen);
            chosen.iter().for_each(|&row| n_trees[row as usize] += 1);
            accumulator.add_member(tree, rows, None, chosen, sums);
        }
        for (sums, n_trees) in sums.chunks_mut(self.outputs().width()).zip(n_trees) {
            match n_trees {
                0 => sums.fill(f64::NAN),
                _ => self.aggregation().finish(sums, n_trees.into()),
            }
        }
        Ok(())
    }
}

fn row_bytes(data: &Dataset) -> usize {
    8 * data.n_features().min(FEW_FEATURES)
}

/// Which of a block of training rows are out of each tree's bag.
pub(crate) struct OutOfBag<'a> {
    bits: &'a [Vec<u64>],
    range: Range<usize>,
}

impl OutOfBag<'_> {
    /// Those of one tree, by their places in the block. `room` is as long as the block.
    pub(crate) fn rows<'r>(&self, tree: usize, room: &'r mut [u32]) -> &'r [u32] {
        let (bits, mut n_chosen) = (&self.bits[tree], 0);
        for (row, in_block) in self.range.clone().zip(0..) {
            room[n_chosen] = in_block;
            n_chosen += (bits[row / 64] >> (row % 64) & 1) as usize;
        }
        &room[..n_chosen]
    }
}

/// A bit for each count, set if it is 0.
fn zero_bits(counts: &[u32]) -> Vec<u64> {
    let word = |counts: &[u32]| {
        counts.iter().rev().fold(0, |word, &count| word << 1 | u64::from(count == 0))
    };
    counts.chunks(64).map(word).collect()
}

/// Some rows of a data set, read in their coded form.
struct Window<'a> {
    data: &'a Dataset,
    range: Range<usize>,
}

impl Rows for Window<'_> {
    fn n_rows(&self) -> usize {
        self.range.len()
    }

    #[inline]
    fn row(&self, row: usize) -> impl Row {
        self.data.row(self.range.start + row)
    }
}
