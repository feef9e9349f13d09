//! Generated tables.

use std::fmt;

use boscage_data::{Dataset, Target};
use boscage_sample::Rng;
use ndarray::{Array2, ShapeBuilder};
use serde::{Deserialize, Serialize};

use crate::Result;

/// The grid's rows and features, from thin to wide.
pub(crate) const SIZES: [(usize, usize); 5] =
    [(100_000, 10), (50_000, 50), (20_000, 300), (5_000, 2_000), (1_000, 20_000)];
pub(crate) const LEVELS: [usize; 4] = [2, 5, 20, 1_000];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shape {
    pub(crate) n_rows: usize,
    pub(crate) n_features: usize,
    pub(crate) n_levels: usize,
    /// Whether 19 cells in 20 are zero. Otherwise all levels are equally likely.
    pub(crate) is_sparse: bool,
    pub(crate) n_classes: usize,
}

pub(crate) fn grid() -> Vec<Shape> {
    let mut shapes = Vec::new();
    for is_sparse in [false, true] {
        for n_levels in LEVELS {
            let shape = |(n_rows, n_features)| Shape {
                n_rows,
                n_features,
                n_levels,
                is_sparse,
                n_classes: 2,
            };
            shapes.extend(SIZES.map(shape));
        }
    }
    shapes
}

/// Shapes of up to 20 million cells, each measure drawn evenly on a log scale.
pub(crate) fn random(n_shapes: u64, seed: u64) -> Vec<Shape> {
    let draw = |number| {
        let mut rng = Rng::new(seed).child(number);
        let is_sparse = rng.below(2) == 1;
        let mut between = |low: usize, high: usize| {
            (low as f64 * ((high + 1) as f64 / low as f64).powf(rng.unit())) as usize
        };
        let n_features = between(10, 20_000);
        let n_rows = between(300, (20_000_000 / n_features).min(200_000));
        // Mostly few levels, where the choice is hard.
        let most_levels = between(2, 1_000);
        let (n_levels, n_classes) = (between(2, most_levels), between(2, 10));
        Shape { n_rows, n_features, n_levels, is_sparse, n_classes }
    };
    (0..n_shapes).map(draw).collect()
}

impl Shape {
    /// A table whose classes are equal bands of a noisy sum of the features, the `j`th weighted `1/j`.
    pub(crate) fn generate(&self) -> Result<Dataset> {
        let mut rng = Rng::new(1);
        let cell = || match self.is_sparse {
            false => rng.below(self.n_levels) as f32,
            true if rng.below(20) > 0 => 0.0,
            true => 1.0 + rng.below(self.n_levels - 1) as f32,
        };
        let cells = Array2::from_shape_simple_fn((self.n_rows, self.n_features).f(), cell);
        let noise = (self.n_levels - 1) as f32 * if self.is_sparse { 0.1 } else { 0.5 };
        let mut sums =
            ndarray::Array1::from_shape_simple_fn(self.n_rows, || noise * rng.unit() as f32);
        for (column, j) in cells.columns().into_iter().zip(1..) {
            sums.scaled_add(1.0 / j as f32, &column);
        }
        let (mut by_sum, mut classes) = (Vec::from_iter(0..self.n_rows), vec![0; self.n_rows]);
        by_sum.sort_by(|&a, &b| sums[a].total_cmp(&sums[b]));
        for (rank, row) in by_sum.into_iter().enumerate() {
            classes[row] = (rank * self.n_classes / self.n_rows) as u32;
        }
        Ok(Dataset::new(&cells.view().into(), Target::classes(classes))?)
    }
}

/// What the size of the table does not tell.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} levels, {}", self.n_levels, if self.is_sparse { "sparse" } else { "dense" })?;
        if self.n_classes > 2 {
            write!(f, ", {} classes", self.n_classes)?;
        }
        Ok(())
    }
}
