//! A block of rows turned column by column, so that one test of a feature serves many rows.

use crate::{DenseRows, SparseMatrix};

/// A copy of some [`Rows`](crate::Rows), column by column.
#[derive(Clone, Debug)]
pub enum ByColumn {
    /// Of dense rows.
    Tiles(Tiles),
    /// Of sparse rows: a matrix with a row for each feature.
    Sparse(SparseMatrix<'static>),
}

/// Dense rows in single precision, in tiles of [`Tiles::ROWS`]. Zeros fill up the last tile.
#[derive(Clone, Debug)]
pub struct Tiles {
    strips: Vec<Strip>,
    has_missing: Vec<bool>,
}

/// One feature of the rows of a tile.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct Strip(pub [f32; Tiles::ROWS]);

impl Tiles {
    /// The rows of a tile: as many as a walk can keep in registers.
    pub const ROWS: usize = 128;

    /// The tiles of rows that have at least one feature.
    pub(crate) fn new<T: Copy + Into<f64>>(rows: DenseRows<'_, T>) -> Self {
        let n_features = rows.n_features();
        let tiles = rows.values().chunks(Self::ROWS * n_features);
        let mut strips = vec![Strip([0.0; Self::ROWS]); tiles.len() * n_features];
        let mut has_missing = vec![false; n_features];
        for (strips, tile) in strips.chunks_exact_mut(n_features).zip(tiles) {
            for (feature, Strip(values)) in strips.iter_mut().enumerate() {
                let cells = values.iter_mut().zip(tile.chunks_exact(n_features));
                cells.for_each(|(value, row)| *value = row[feature].into() as f32);
                has_missing[feature] |=
                    values.iter().fold(false, |any, value| any | value.is_nan());
            }
        }
        Self { strips, has_missing }
    }

    /// Each tile, as a strip for each feature.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &[Strip]> {
        self.strips.chunks_exact(self.has_missing.len())
    }

    /// Whether any row lacks a feature.
    #[inline]
    pub fn has_missing(&self, feature: usize) -> bool {
        self.has_missing[feature]
    }
}
