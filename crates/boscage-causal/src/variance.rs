//! The standard error of a row's effect, by the bootstrap of little bags.

use boscage::cpu::Cancelled;
use boscage::ensemble::LeafFold;
use boscage::{Ensemble, Runner};
use statrs::distribution::{Continuous, ContinuousCDF, Normal};

use crate::honesty::Trees;
use crate::moments::slope;

/// Gives a row its effect and the standard error of that. It has a cell for each tree's leaf.
pub(crate) struct LittleBags<'a>(pub(crate) &'a Trees);

impl LeafFold for LittleBags<'_> {
    type Cell = Option<u32>;

    fn n_cells(&self) -> usize {
        self.0.members().len()
    }

    fn n_numbers(&self) -> usize {
        2
    }

    fn add(&self, tree: usize, leaf: usize, cells: &mut [Option<u32>]) {
        cells[tree] = Some(leaf as u32);
    }

    fn finish(
        &self,
        cells: &[Option<u32>],
        numbers: &mut [f64],
        runner: &Runner,
    ) -> Result<(), Cancelled> {
        // A forest that was cut from another may begin with the second tree of a pair.
        let (mut moments, n_unpaired) = (Vec::new(), self.0.origin(0).1 % 2);
        for (leaves, numbers) in cells.chunks(self.n_cells()).zip(numbers.chunks_mut(2)) {
            runner.check()?;
            moments.clear();
            // Out of bag, the trees of a pair are present together.
            let present = self
                .0
                .members()
                .iter()
                .zip(leaves)
                .filter_map(|(tree, leaf)| Some(tree.leaves().get((*leaf)? as usize)));
            moments.extend(present.filter_map(|means| <[f64; 4]>::try_from(means).ok()));
            numbers.copy_from_slice(&estimate(&moments, n_unpaired));
        }
        Ok(())
    }
}

fn estimate(trees: &[[f64; 4]], n_unpaired: usize) -> [f64; 2] {
    let means @ [y, w, _, ww] =
        [0, 1, 2, 3].map(|at| trees.iter().map(|tree| tree[at]).sum::<f64>() / trees.len() as f64);
    let (effect, pairs) =
        (slope(means), trees.get(n_unpaired..).unwrap_or_default().as_chunks::<2>().0);
    // To first order, what one tree adds to the effect.
    let pull = |own: [f64; 4]| {
        let covariance = own[2] - w * own[0] - y * own[1] + y * w;
        (covariance - effect * (own[3] - 2.0 * w * own[1] + w * w)) / (ww - w * w)
    };
    let (mut between, mut within) = (0.0, 0.0);
    for [a, b] in pairs.iter().map(|pair| pair.map(pull)) {
        between += a.midpoint(b).powi(2) / pairs.len() as f64;
        within += ((a - b) / 2.0).powi(2) / pairs.len() as f64;
    }
    // The difference is noisy and may be negative. Under a flat prior, this is the mean of what is not.
    let (difference, noise) =
        (between - within, between.max(within) * (2.0 / pairs.len() as f64).sqrt());
    let (normal, z) = (Normal::standard(), difference / noise);
    let variance = match z {
        _ if pairs.len() < 2 => f64::NAN,
        _ if noise == 0.0 => 0.0,
        ..-20.0 => -noise / z,
        _ => difference + noise * normal.pdf(z) / normal.cdf(z),
    };
    [effect, variance.sqrt()]
}
