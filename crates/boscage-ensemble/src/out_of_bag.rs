//! Predicting each training row from the trees that never saw it.

use std::ops::Range;

use boscage_cpu::{Cancelled, Runner};
use boscage_data::{Dataset, Row, Rows};
use boscage_sample::Sampler;
use boscage_split::Rule;
use boscage_tree::Leaves;
use ndarray::Array2;

use crate::sums::{Adder, in_blocks};
use crate::{Ensemble, Error, Forest};

impl<R: Rule, L: Leaves> Forest<R, L> {
    /// The prediction for each row of the training data, by the trees whose bags lack it; NaN for a
    /// row that is in every bag. `sampler` and `data` must be those that the forest was grown with.
    pub fn out_of_bag(
        &self,
        sampler: &(impl Sampler + ?Sized),
        data: &Dataset,
        runner: &Runner,
    ) -> Result<Array2<f64>, Error> {
        /// With more features than this, the trees read fewer values than there are to decode.
        const FEW_FEATURES: usize = 512;
        self.check_same(data.schema(), &data.target().outputs())?;
        sampler.check(data)?;
        let absent = runner.map(0..self.members().len(), |tree| {
            runner.check().map(|()| zero_bits(self.bag(tree, sampler, data).counts()))
        });
        let absent = absent.into_iter().collect::<Result<Vec<_>, _>>()?;
        let row_bytes = 8 * data.n_features().min(FEW_FEATURES);
        in_blocks(
            self,
            (data.n_rows(), self.outputs().width()),
            row_bytes,
            runner,
            |adder, buffer, range, sums| {
                let block =
                    OutOfBag { forest: self, absent: &absent, range: range.clone(), runner };
                if data.n_features() > FEW_FEATURES {
                    return block.predict(adder, &Window { data, range }, sums);
                }
                block.predict(adder, &data.decode(range, buffer), sums)
            },
        )
    }
}

/// One block of training rows.
struct OutOfBag<'a, E> {
    forest: &'a E,
    /// For each tree, a bit for each row that is out of its bag.
    absent: &'a [Vec<u64>],
    range: Range<usize>,
    runner: &'a Runner,
}

impl<E: Ensemble> OutOfBag<'_, E> {
    fn predict(
        &self,
        adder: &mut Adder<'_, E>,
        rows: &impl Rows,
        sums: &mut [f64],
    ) -> Result<(), Cancelled> {
        let mut n_trees = vec![0u32; self.range.len()];
        let mut chosen = vec![0; self.range.len()];
        for (tree, absent) in self.absent.iter().enumerate() {
            self.runner.check()?;
            let mut n_chosen = 0;
            for ((row, n_trees), in_block) in self.range.clone().zip(&mut n_trees).zip(0..) {
                let is_absent = (absent[row / 64] >> (row % 64) & 1) as u32;
                chosen[n_chosen] = in_block;
                n_chosen += is_absent as usize;
                *n_trees += is_absent;
            }
            adder.add_member(tree, rows, &chosen[..n_chosen], sums);
        }
        for (sums, n_trees) in sums.chunks_mut(self.forest.outputs().width()).zip(n_trees) {
            match n_trees {
                0 => sums.fill(f64::NAN),
                _ => self.forest.finish(sums, n_trees.into()),
            }
        }
        Ok(())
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
